package importer

import (
	"bytes"
	"errors"
	"slices"

	"github.com/driftstat/driftstat/internal/lazy"
)

// Files that are easily taken for results are named, each with the way forward.

const (
	promptfooConfig = "this is a promptfoo config, not its results; " +
		"give it to driftstat eval, which runs it"
	dataSet = "which holds tests and no outputs; name it under tests: in a suite, as docs/moving.md shows, " +
		"and run driftstat eval"
	toSamples = "; convert it to a sample file, and judge that with --suite: "
)

// knownJSON is tried in order. A file matches if its first object has all the keys.
var knownJSON = []struct {
	keys    []string
	message string
}{
	{[]string{"custom_id", "response"}, "this is the output of an OpenAI batch" + toSamples +
		"jq -c '{case: .custom_id, output: .response.body.choices[0].message.content, " +
		"error: (.error // .response.body.error).message}'"},
	{[]string{"custom_id", "result"}, "this is the output of an Anthropic batch" + toSamples +
		`jq -c '{case: .custom_id, output: ([.result.message.content[]?.text] | join("")), ` +
		`error: (.result.type | if . == "succeeded" then null else . end)}'`},
	{[]string{"custom_id"}, "this is the input of a batch, which holds requests; give a file of outputs"},
	{[]string{"results", "configs"}, "this is the summary of " + harnessName + ", which has no samples; " +
		"run it with --log_samples, and give a samples_*.jsonl file"},
	{[]string{"prompts", "providers"}, promptfooConfig},
	{[]string{"spec"}, "this is a record of OpenAI evals; convert its matches to a sample file: " +
		`jq -c 'select(.type == "match") | {case: .sample_id, pass: .data.correct}'`},
	{[]string{"testcases"}, "this is a test run of DeepEval; convert it to a sample file: " +
		"jq -c '.testCases[] | {case: .name, output: .actualOutput, pass: .success}'"},
	{[]string{"input", "ideal"}, "this is a data set of OpenAI evals, " + dataSet},
	{[]string{"input", "expected_output"}, "this is a data set of DeepEval, to be named under tests: in a suite, " +
		`as docs/moving.md shows; to score its stored outputs, give each a "case" and an "output"`},
	{[]string{"user_input"}, "this is a data set of ragas, to be named under tests: in a suite, " +
		`as docs/moving.md shows; to score its stored outputs, give each a "case" and an "output"`},
}

func refuseKnownJSON(first shape) error {
	lacks := func(key string) bool { return !first.has(key) }
	for _, known := range knownJSON {
		if !slices.ContainsFunc(known.keys, lacks) {
			return errors.New(known.message)
		}
	}
	return nil
}

var (
	promptfooKeys = lazy.Regexp(`(?m)^(providers|defaultTest):`)
	suiteKeys     = lazy.Regexp(`(?m)^tests:`)
	promptfooYAML = lazy.Regexp(`(?m)^evalId:`)
	promptfooCSV  = lazy.Regexp(`\[(PASS|FAIL)\] |Grader Reason`)
)

// refuseKnownText is for the start of a file that is neither JSON nor a sheet of outputs.
func refuseKnownText(head []byte) error {
	const exportJSON = "; write them with promptfoo eval -o results.json, and give that file"
	switch {
	case head[0] == '<' && bytes.Contains(head, []byte("<testsuite")):
		return errors.New("this is a JUnit report, which has no samples; give the run's log, or the tool's own results")
	case head[0] == '<':
		return errors.New("this is HTML or XML, which has no samples; give the run's log, or the tool's own results")
	case promptfooYAML().Match(head):
		return errors.New("these are promptfoo's results as YAML" + exportJSON)
	case promptfooKeys().Match(head):
		return errors.New(promptfooConfig)
	case suiteKeys().Match(head):
		return errors.New("this is a suite, not stored samples; " +
			"run driftstat eval on it, and give the log that it writes")
	case promptfooCSV().Match(head):
		return errors.New("these are promptfoo's results as CSV" + exportJSON)
	case bytes.Contains(head, []byte("__expected")):
		return errors.New("this is a sheet of tests, " + dataSet)
	}
	return nil
}
