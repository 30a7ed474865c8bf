package importer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/driftstat/driftstat/sampler"
)

// ReadPromptfooRow reads a row that promptfoo has just given. Its Reply has the cost and tokens, as they are ours.
func ReadPromptfooRow(data []byte) (Sample, error) {
	var row promptfooRow
	err := json.Unmarshal(data, &row)
	if err == nil && row.Success == nil {
		err = errors.New(`it lacks "success"`)
	}
	if err != nil {
		return Sample{}, fmt.Errorf("a row of promptfoo's cannot be read (%w); upgrade driftstat", err)
	}
	if row.Response.Cached {
		return Sample{Error: "the provider says that its reply is a cached one, so it is no new sample; " +
			"switch off that cache"}, nil
	}
	sample := row.sample()
	if sample.Reply == nil {
		return sample, nil
	}
	sample.Reply.CostUSD = sample.CostUSD
	var counted struct {
		Response struct {
			TokenUsage struct{ Prompt, Completion, Total int }
		}
	}
	_ = json.Unmarshal(data, &counted) // a provider of the user's may put anything there
	if used := counted.Response.TokenUsage; used.Prompt+used.Completion+used.Total > 0 {
		sample.Reply.Usage = &sampler.Usage{Input: used.Prompt, Output: max(used.Completion, used.Total-used.Prompt)}
	}
	return sample, nil
}

// A PromptfooTest is what a test's name is made of.
type PromptfooTest struct {
	Description json.RawMessage
	Vars        map[string]any
}

// NamePromptfooTests returns a different name for each test: its description, with its
// variables where those are needed, and then a number.
func NamePromptfooTests(tests []PromptfooTest) []string {
	names, qualifiers := make([]string, len(tests)), make([]string, len(tests))
	for i, test := range tests {
		names[i], qualifiers[i] = test.nameAndVars()
	}
	return Distinguish(names, qualifiers)
}
