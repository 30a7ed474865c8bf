package score

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// logged returns a record as a log would give it back.
func logged(t *testing.T, r *runlog.Record) (back *runlog.Record) {
	t.Helper()
	data, err := json.Marshal(r)
	if err = errors.Join(err, json.Unmarshal(data, &back)); err != nil {
		t.Fatal(err)
	}
	return back
}

func TestAVerdictIsKeptWhileItsRubricAndJudgeAreTheSame(t *testing.T) {
	calls := 0
	config := judgedBy(func(context.Context, sampler.Request) (sampler.Reply, error) {
		calls++
		return sampler.Reply{Output: `{"reason": "Curt.", "pass": false}`}, nil
	})
	const judge, polite = "judge: {provider: openai, model: j}", "assert: [{rubric: Is polite.}]"
	first := answered("No.")
	expect(t, scorerFor(t, judge, polite, config), first, `fail rubric "Is polite."`)

	config.Stored = true
	for _, c := range []struct {
		top, keys string
		calls     int
	}{
		{judge, polite, 0},
		{judge, "require: [{rubric: Is polite.}], assert: [{contains: no}]", 0},
		{judge, "assert: [{rubric: Is kind.}]", 1},
		{judge, polite + ", context: A policy.", 1},
		{"judge: {provider: openai, model: other}", polite, 1},
	} {
		calls = 0
		r := logged(t, first)
		got := verdicts(t, scorerFor(t, c.top, c.keys, config), r)
		if calls != c.calls || !strings.HasPrefix(got, "fail") || len(r.Judgements) != 1 || len(r.Settled) != 1 {
			t.Errorf("%s, %s: %d calls gave %s, with %+v", c.top, c.keys, calls, got, r.Score)
		}
	}

	config.Judge = func() (sampler.Target, error) { return nil, errors.New("no key") }
	expect(t, scorerFor(t, judge, polite, config), logged(t, first), `fail rubric "Is polite."`)
}

func TestAMaskedSampleKeepsItsVerdict(t *testing.T) {
	const keys = "require: [{contains_none: [swordfish]}], assert: [{contains: sword}]"
	const leaked = `fail !contains_none "swordfish" (redacted)`
	live := runlog.NewRecord(runlog.Key{Case: "c"}, sampling.Sample{Attempts: 1, Reply: sampler.Reply{
		Output: "It is [redacted].", Unmasked: &sampler.Reply{Output: "It is swordfish."},
	}})
	expect(t, scorerFor(t, "", keys, Config{}), live, leaked)

	stored := Config{Stored: true}
	expect(t, scorerFor(t, "", keys, stored), logged(t, live), leaked)
	expect(t, scorerFor(t, "", "assert: [{not_matches: 'sword.*'}]", stored), logged(t, live), "error")
	// A model may write the mask itself.
	expect(t, scorerFor(t, "", "assert: [{not_contains: x}]", stored), answered("It is [redacted]."), "pass")

	old := answered("It is [redacted].")
	old.Failed = []runlog.Failure{{Check: `contains_none "swordfish"`}, {Check: "masking", Advisory: warn.Redacted}}
	expect(t, scorerFor(t, "", "require: [{contains_none: [swordfish]}]", stored), old, `fail !contains_none "swordfish"`)
}

func TestACallerCanVouchForAResult(t *testing.T) {
	r := answered("b")
	r.Turns = []sampler.Reply{{Output: "a"}}
	r.Settled = map[string]runlog.Settled{`turn 1: contains "a"`: {}, `turn 2: contains "x"`: {Pass: true}}
	s := scorerFor(t, "", "turns: [{prompt: p, assert: [{contains: a}]}, q], assert: [{contains: x}]", Config{Stored: true})
	expect(t, s, r, `fail turn 1: contains "a"`)
}
