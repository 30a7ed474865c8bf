package score

import (
	"testing"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// conversationOf returns the record of the given replies, one for each turn.
func conversationOf(outputs ...string) *runlog.Record {
	r := answered(outputs[len(outputs)-1])
	for _, output := range outputs[:len(outputs)-1] {
		r.Turns = append(r.Turns, sampler.Reply{Output: output})
	}
	return r
}

func TestEachTurnIsHeldToItsOwnChecks(t *testing.T) {
	config := embeddedBy(localEmbedder(t))
	s, _ := load(t, "", `assert: [{contains: Ada}, {numbers_grounded: true}, {latency_ms: "<100"}]`, config)
	c := s.Cases[0]
	c.Threshold, c.ThresholdSource = 0.6, suite.FromTest
	c.Turns = []suite.Turn{
		{Prompt: "q", Require: []check.Spec{{Kind: "contains_none", Texts: []string{"password"}}}},
		{Prompt: "I am 36.", Goldens: []string{"I have noted your age."}},
		{Prompt: "Who am I?"},
	}
	if err := Resolve(s, nil); err != nil {
		t.Fatal(err)
	}
	scorer, err := New(t.Context(), s, config)
	if err != nil {
		t.Fatal(err)
	}
	const noted, leaked = "Your age is noted.", `fail !turn 1: contains_none "password"`
	expect(t, scorer, conversationOf("<think>password</think>Hi", noted, "Ada, 36."), "pass")
	expect(t, scorer, conversationOf("A password", noted, "Ada"), leaked)
	expect(t, scorer, conversationOf("Hi", "Bananas are yellow.", "Bob"), `fail turn 2: similarity turn 3: contains "Ada"`)
	expect(t, scorer, conversationOf("Ada"), "error")

	slow := conversationOf("Hi", noted, "Ada")
	slow.LatencyMS = new(200.0)
	expect(t, scorer, slow, "fail latency_ms <100")

	endedEarly := conversationOf("Hi", "")
	endedEarly.ModelFailure = "the reply is empty"
	expect(t, scorer, endedEarly, "fail turn 2: model failure")

	for output, want := range map[string]string{"A password": leaked, "Hi": "error"} {
		brokenOff := errored("turn 2: HTTP 400")
		brokenOff.Partial = &sampler.Reply{Output: output, Calls: 1}
		expect(t, scorer, brokenOff, want)
	}
}
