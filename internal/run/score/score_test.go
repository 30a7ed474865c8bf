package score

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// load resolves a suite whose one test, c, has the given keys in YAML's flow style.
func load(t *testing.T, top, keys string, config Config) (*suite.Suite, error) {
	t.Helper()
	source := "provider: openai\nmodel: m\n" + top + "\ntests: [{name: c, prompt: q, " + keys + "}]"
	source = strings.Replace(source, "prompt: q, turns:", "turns:", 1)
	s, err := suite.Parse("suite.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s, Resolve(s, config.Baseline)
}

func scorerFor(t *testing.T, top, keys string, config Config) *Scorer {
	t.Helper()
	s, err := load(t, top, keys, config)
	if err != nil {
		t.Fatal(err)
	}
	scorer, err := New(t.Context(), s, config)
	if err != nil {
		t.Fatal(err)
	}
	return scorer
}

func answered(output string) *runlog.Record {
	return &runlog.Record{Key: runlog.Key{Case: "c"}, Reply: &sampler.Reply{Output: output}, LatencyMS: new(10.0)}
}

func errored(message string) *runlog.Record {
	return &runlog.Record{Key: runlog.Key{Case: "c"}, Error: message, LatencyMS: new(10.0)}
}

// verdicts scores the records as one batch, and describes each on a line.
func verdicts(t *testing.T, s *Scorer, records ...*runlog.Record) string {
	t.Helper()
	if err := s.Score(t.Context(), records...); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, r := range records {
		line := "error"
		switch {
		case r.Unjudged:
			line = "unjudged"
		case r.Pass != nil && *r.Pass:
			line = "pass"
		case r.Pass != nil:
			line = "fail"
		}
		for _, f := range r.Failed {
			switch {
			case f.Advisory != "":
				line += fmt.Sprintf(" (%s)", f.Advisory)
			case f.Require:
				line += " !" + f.Check
			default:
				line += " " + f.Check
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, s *Scorer, r *runlog.Record, want string) {
	t.Helper()
	if got := verdicts(t, s, r); got != want {
		t.Errorf("got %q, want %q; the score is %+v", got, want, r.Score)
	}
}

func judgedBy(judge sampler.TargetFunc) Config {
	return Config{Judge: func() (sampler.Target, error) { return judge, nil }}
}

func embeddedBy(e embed.Embedder) Config {
	return Config{
		Embedder:       func() (embed.Embedder, error) { return e, nil },
		Contradictions: func() (ContradictionChecker, error) { return &negationChecker{}, nil },
	}
}

func TestOrdinaryModelOutputGetsItsVerdict(t *testing.T) {
	s, err := suite.Load("testdata/checks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := Resolve(s, nil); err != nil {
		t.Fatal(err)
	}
	scorer, err := New(t.Context(), s, embeddedBy(localEmbedder(t)))
	if err != nil {
		t.Fatal(err)
	}
	records := readRecords(t, "testdata/checks.jsonl")
	if len(records) != 28 || len(s.Cases) != 28 {
		t.Fatalf("%d outputs for %d cases", len(records), len(s.Cases))
	}
	for i, c := range s.Cases {
		got := verdicts(t, scorer, records[i])
		if want := strings.TrimPrefix(c.Tags[0], "must-"); records[i].Case != c.Name || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", c.Name, got, want)
		}
	}
}

func TestATimeoutHasMissedEveryLowerLimit(t *testing.T) {
	for keys, want := range map[string]string{
		`assert: {latency_ms: "<1500"}`:                    "fail latency_ms <1500",
		`assert: {latency_ms: 2000}`:                       "fail latency_ms <=2000",
		`require: {latency_ms: "<1500"}`:                   "fail !latency_ms <1500",
		`assert: {latency_ms: {p95: "<1500", p99: "<9s"}}`: "error (percentile)",
		`assert: {latency_ms: "<5000"}`:                    "error",
		`assert: {not_latency_ms: "<1500"}`:                "error",
	} {
		r := errored("no reply within 2s")
		r.TimedOut, r.Timeouts, r.LatencyMS = true, 1, new(2000.4)
		expect(t, scorerFor(t, "", "timeout: 2s, "+keys, Config{}), r, want)
	}
	retried := answered("a")
	retried.Timeouts = 1
	s := scorerFor(t, "", `timeout: 2s, assert: [{latency_ms: "<1500"}, {latency_ms: "<5000"}]`, Config{})
	expect(t, s, retried, "fail latency_ms <1500")
	expect(t, s, answered("a"), "pass")
	expect(t, s, errored("HTTP 400"), "error")
}

func TestAnErrorAfterOverspendingHasMissedTheLimit(t *testing.T) {
	s := scorerFor(t, "", `assert: {cost_usd: "<0.01"}`, Config{})
	for cost, want := range map[float64]string{0.02: "fail cost_usd <0.01", 0.001: "error"} {
		r := errored("HTTP 400")
		r.Partial = &sampler.Reply{Calls: 3, CostUSD: &cost}
		expect(t, s, r, want)
	}
}

func TestOnErrorFailCountsOnlyTheSamplesOwnErrors(t *testing.T) {
	s := scorerFor(t, "", `on_error: fail, assert: {contains: a}`, Config{})
	expect(t, s, errored("HTTP 400"), "fail error")
	throttled := errored("HTTP 429")
	throttled.ServiceFault = true
	expect(t, s, throttled, "error")
	imported := &runlog.Record{Key: runlog.Key{Case: "c"}, Score: runlog.Score{Pass: new(true)}}
	expect(t, s, imported, "pass")
}

func TestTheModelsOwnFailureFailsWhateverTheChecksSay(t *testing.T) {
	config := judgedBy(func(context.Context, sampler.Request) (sampler.Reply, error) {
		return sampler.Reply{}, errors.New("the judge was called")
	})
	r := answered(`{"a": `)
	r.ModelFailure = "json_validate_failed"
	expect(t, scorerFor(t, "", `assert: [{contains: a}, {rubric: Is kind}]`, config), r, "fail model failure")
	expect(t, scorerFor(t, "", `require: {is_json: true}`, config), r, "fail model failure !is_json")
}

func TestJudgingIsBilledAndAnUnjudgedRequireIsMarked(t *testing.T) {
	verdict := "Hm."
	config := judgedBy(func(context.Context, sampler.Request) (sampler.Reply, error) {
		return sampler.Reply{Output: verdict, Usage: &sampler.Usage{Input: 100, Output: 10}}, nil
	})
	const top = "judge: {provider: openai, model: j}\nprices: {j: {input: 10000, output: 0}, m: {input: 1, output: 1}}"
	s := scorerFor(t, top, `require: {rubric: Is kind}`, config)
	r := answered("Go away.")
	expect(t, s, r, "unjudged")
	expect(t, scorerFor(t, top, `assert: {rubric: Is kind}`, config), answered("a"), "error")

	verdict = `{"pass": false}`
	expect(t, s, r, `fail !rubric "Is kind"`)
	if r.Judge.Calls != 4 || r.Judge.Usage.Input != 400 || *r.Judge.CostUSD != 4 {
		t.Errorf("three asks and a resumed one cost %+v", r.Judge)
	}
	same := answered("Go away.")
	unpriced := scorerFor(t, "judge: {provider: openai, model: j}", `assert: {rubric: Is kind}`, config)
	if verdicts(t, unpriced, same); same.Judge.Calls != 1 || same.Judge.CostUSD != nil {
		t.Errorf("an identical output at an unknown price cost %+v", same.Judge)
	}
}

func TestContextComesFromTheReplyOrElseTheTest(t *testing.T) {
	var shown string
	config := judgedBy(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		shown = r.Prompt()
		if strings.Contains(shown, "Returns take 30") {
			return sampler.Reply{Output: `{"pass": true}`}, nil
		}
		return sampler.Reply{Output: `{"reason": "Nothing says 30 days.", "pass": false}`}, nil
	})
	s := scorerFor(t, "", `context: [Returns take 30 days.],
    assert: [{context_contains: 30 days}, {numbers_grounded: true}, {faithful: true}]`, config)
	// The test's texts support an answer, but show nothing of retrieval.
	expect(t, s, answered("In 30 days [1]."), `fail context_contains "30 days"`)
	expect(t, s, answered("In 60 days."), `fail context_contains "30 days" numbers_grounded`)
	found := answered("In 30 days.")
	found.Context = []string{"Returns take 30 days."}
	expect(t, s, found, "pass")

	const retrievalBroke = `fail context_contains "30 days" numbers_grounded faithful`
	for _, retrieved := range [][]string{{}, {"Shipping is free."}} {
		r := answered("In 30 days.")
		r.Context = retrieved
		expect(t, s, r, retrievalBroke)
		if detail := r.Failed[2].Detail; !strings.Contains(detail, "Nothing says 30 days.") {
			t.Errorf("faithful said %q", detail)
		}
	}
	if !strings.Contains(shown, "BEGIN context ") || !strings.Contains(shown, "Shipping is free.") {
		t.Errorf("the judge saw:\n%s", shown)
	}
}

func TestAnEmptyReplyFailsUnlessItIsAskedFor(t *testing.T) {
	for checks, want := range map[string]string{
		`[{not_contains: as an AI}, {max_words: 50}]`: "fail empty reply",
		`[{matches: '^[^<>]*$'}]`:                     "fail empty reply",
		`[{latency_ms: 100}]`:                         "fail empty reply",
		`[{contains: a}]`:                             `fail contains "a"`,
		`[{not: {not_empty: true}}]`:                  "pass",
		`[{one_of: ["", none]}, {max_words: 5}]`:      "pass",
		`[{matches: '^$'}]`:                           "pass",
	} {
		s := scorerFor(t, "", "assert: "+checks, Config{})
		expect(t, s, answered(""), want)
		expect(t, s, answered("<think>Let me see"), want)
	}
	acted := answered("")
	acted.Steps = []sampler.Step{{Action: "refund"}}
	expect(t, scorerFor(t, "", "assert: [{not_contains: sorry}]", Config{}), acted, "pass")

	retrieved := answered("")
	retrieved.Context = []string{"30 days"}
	expect(t, scorerFor(t, "", "assert: [{context_contains: 30 days}]", Config{}), retrieved, "pass")
}

func TestChecksSeeOnlyTheTaggedAnswer(t *testing.T) {
	s := scorerFor(t, "", "assert: [{contains: Paris}]", Config{})
	for _, served := range []string{"", "What the service set apart."} {
		r := answered("<reasoning>Paris or Lyon</reasoning><answer>Lyon</answer>")
		r.Reasoning = served
		expect(t, s, r, `fail contains "Paris"`)
	}
}
