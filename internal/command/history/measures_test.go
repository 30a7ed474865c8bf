package history_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// scoring gives each case an f1 of its own, about that mean.
func scoring(seed int, f1 float64) *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		own := 0.2 * (float64(r.Case[1]-'0') - 1.5)
		return fmt.Sprintf(`{"f1": %.4f}`, f1+own+0.03*runtest.Dice(seed, r).NormFloat64())
	}}
}

func TestAHistoryDatesALastingChangeOfAScore(t *testing.T) {
	yaml := "on_change: ignore\ndefaults: {scores: {f1: {jq: .f1}}}" + runtest.TestsYAML(4, "assert: [{contains: f1}]")
	s, logs, nights := runtest.SuiteOf(t, yaml), t.TempDir(), 0
	runtest.ApproveWith(t, s, scoring(100, 0.53), 0)
	after := func(filter string, levels ...float64) *result.History {
		for _, f1 := range levels {
			nights++
			log := filepath.Join(logs, fmt.Sprint(nights, ".jsonl"))
			runtest.Eval(t, driftstat.Options{Target: scoring(nights, f1), Filter: filter, Log: log}, s)
		}
		return runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t)
	}
	after("", 0.53, 0.53, 0.53)
	if h := after("c0", 0.53, 0.53); h.Verdict != result.Steady || len(h.Measures[0].Changes) > 0 {
		t.Errorf("nights of the lowest case alone give %s, and %+v", h.Verdict, h.Measures[0])
	}
	if h := after("", 0.48); h.Verdict != result.Fail || !h.Cases[3].Nights[3].Worse {
		t.Errorf("one bad night gives %s: %s", h.Verdict, h.Reason)
	}
	h := after("", 0.48, 0.48)
	f1 := h.Measures[0]
	if h.Verdict != result.Decayed || len(f1.Changes) != 1 || f1.Changes[0].Start != 5 ||
		!strings.Contains(h.Reason, "f1 fell from 0.53 to 0.48") {
		t.Errorf("%s: %s\n%+v", h.Verdict, h.Reason, f1)
	}
	runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: scoring(101, 0.48), Filter: "."}), s))(t)
	if h := after("", 0.48); h.Verdict != result.Steady || len(h.Measures[0].Changes) != 1 {
		t.Errorf("once it is approved, %s: %s", h.Verdict, h.Reason)
	}
}

func TestAHistoryKeepsANightOfOutage(t *testing.T) {
	s, logs := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood)), t.TempDir()
	for night := range 3 {
		ctx, stop := context.WithCancel(t.Context())
		var target sampler.Target = runtest.Pattern("")
		if night == 1 {
			target = sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
				stop()
				return sampler.Reply{}, ctx.Err()
			})
		}
		_, _ = driftstat.Eval(ctx, driftstat.Options{Target: target, Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, s)
		stop()
	}
	h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t)
	if len(h.Nights) != 3 || h.Verdict != result.Steady {
		t.Fatalf("%d nights, and %s: %s", len(h.Nights), h.Verdict, h.Reason)
	}
	if n := h.Nights[1]; n.Verdict != result.Error || len(n.Marks) != 1 || n.Marks[0].Kind != result.OutageMark {
		t.Errorf("the outage is %+v", n)
	}
}
