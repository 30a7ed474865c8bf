package driftstat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
)

// historyOf runs a night for each target, and reads them back.
func historyOf(t *testing.T, s *driftstat.Suite, targets ...*scripted) *result.History {
	dir := t.TempDir()
	for night, target := range targets {
		eval(t, options{Target: target, Log: filepath.Join(dir, fmt.Sprint(night, ".jsonl"))}, s)
	}
	return must(driftstat.ReadHistory(t.Context(), options{}, dir))(t)
}

// nightsAt returns a model of its own for each of n nights, from the given seed on.
func nightsAt(rate float64, seed, n int) (targets []*scripted) {
	for night := range n {
		targets = append(targets, coin(seed+night, always(rate)))
	}
	return targets
}

func TestAHistoryIsNoGreenerThanItsNights(t *testing.T) {
	erring := pattern(strings.Repeat("e", 100))
	floor := "min_suite_pass_rate: 0.9\ndefaults: {min_pass_rate: 0}"
	for _, tt := range []struct {
		name, settings string
		nights         []*scripted
		verdict        result.Verdict
		reason         string
	}{
		{"steady", "", nightsAt(0.97, 0, 6), result.Steady, "No decay"},
		{"always low", "", nightsAt(0.8, 0, 12), result.Decayed, "below the minimum throughout"},
		{"a fall", "", append(nightsAt(0.97, 0, 6), nightsAt(0.8, 6, 8)...), result.Decayed, "decayed over"},
		{"a floor that holds", floor, nightsAt(0.96, 0, 3), result.Steady, "No decay"},
		{"a fall under a floor", floor, append(nightsAt(0.96, 0, 3), nightsAt(0.8, 3, 3)...), result.Fail, "below its floor"},
		{"never a pass", "defaults: {min_pass_rate: 1, gate: observed}", nightsAt(0, 0, 3), result.Fail, "failed on the latest"},
		{"only errors", "", []*scripted{erring, erring, erring, erring}, result.Inconclusive, "could not be measured"},
	} {
		cases := 4
		if tt.nights[0] == erring {
			cases = 1 // a fault of every case would stop the run
		}
		h := historyOf(t, suiteOf(t, tt.settings+testsYAML(cases, wantsGood)), tt.nights...)
		if h.Verdict != tt.verdict || !strings.Contains(h.Reason, tt.reason) || !h.OK() {
			t.Errorf("%s: %s: %s", tt.name, h.Verdict, h.Reason)
		}
	}
}

func TestHistoryKeepsSuitesOfOneNameApartUnlessOneWasMoved(t *testing.T) {
	logs := t.TempDir()
	broken := suiteOf(t, "tests: [{name: broken, prompt: p, "+wantsGood+"}]")
	healthy := suiteOf(t, testsYAML(2, wantsGood))
	eval(t, options{Target: coin(1, always(0)), Log: filepath.Join(logs, "a.jsonl")}, broken)
	night := eval(t, options{Target: coin(2, always(1)), Log: filepath.Join(logs, "b.jsonl")}, healthy)

	h := must(driftstat.ReadHistory(t.Context(), options{Strict: true}, logs))(t)
	if h.OK() || !strings.Contains(h.Reason, "broken") {
		t.Errorf("the other suite's run hid a failure: %s: %s", h.Verdict, h.Reason)
	}

	if err := os.Remove(night.Run.Suites[0]); err != nil {
		t.Fatal(err)
	}
	h = must(driftstat.ReadHistory(t.Context(), options{Strict: true}, logs))(t)
	if !h.OK() || h.Cases[0].Suite != h.Cases[1].Suite {
		t.Errorf("a moved suite lost its past: %s: %s", h.Verdict, h.Reason)
	}
}

func TestAPlanCountsTheSuitesFloor(t *testing.T) {
	s := suiteOf(t, "min_suite_pass_rate: 0.99\ndefaults: {min_pass_rate: 0}"+testsYAML(20, wantsGood))
	for rate, want := range map[float64]float64{0.8: 1, 1: 0} {
		if f := must(driftstat.Plan(options{}, result.Assumptions{Rate: rate}, s))(t); f.FailRate != want {
			t.Errorf("at %v, %v of runs fail", rate, f.FailRate)
		}
	}
}

func TestAPlanForecastsAnAdaptiveRun(t *testing.T) {
	s := suiteOf(t, "provider: openai\nmodel: m\nprices: {m: {input: 1, output: 1}}"+
		testsYAML(20, "assert: [{rubric: Is it polite}]"))
	f := must(driftstat.Plan(options{Gate: "adaptive"}, result.Assumptions{Rate: 0.95, Drop: 0.1}, s))(t)
	// The figures are those of TestAdaptiveNightsAgainstAMinimum.
	if f.FewestCalls != 360 || f.MaxCalls != 1000 || f.ExpectedCalls < 660 || f.ExpectedCalls > 700 {
		t.Errorf("from %d to %d calls, and %v expected", f.FewestCalls, f.MaxCalls, f.ExpectedCalls)
	}
	if g := f.Gates[0]; *f.GreenRate < 0.98 || f.FalseAlarmRate > 0.03 || *g.Floor != 0.8 || g.CatchChance < 0.88 || g.CatchChance > 0.98 {
		t.Errorf("green %v, false alarms %v, and %+v", *f.GreenRate, f.FalseAlarmRate, g)
	}
	if f.Judge.Calls != f.ExpectedCalls || f.Judge.CostUSD.Low <= f.CostUSD.Low || f.Run.Calls != 20 {
		t.Errorf("the judge takes %+v, and run %+v", f.Judge, f.Run)
	}
}

func TestAHistoryMarksOneEditOfALongPromptOnce(t *testing.T) {
	dir, logs := t.TempDir(), t.TempDir()
	for night, ending := range []string{"Be brief.", "Be kind."} {
		yaml := "messages: [{role: system, content: " + strings.Repeat("Follow the policy. ", 20) + ending + "}, {role: user, content: '{{q}}'}]\n" +
			"defaults: {" + wantsGood + "}\ntests: [{name: a, vars: {q: one}}, {name: b, vars: {q: two}}]"
		eval(t, options{Target: pattern(""), Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, suiteIn(t, dir, yaml))
	}
	marks := must(driftstat.ReadHistory(t.Context(), options{}, logs))(t).Nights[1].Marks
	if len(marks) != 1 || !strings.HasPrefix(marks[0].Message, "in 2 tests, the prompt was …") || !strings.Contains(marks[0].Message, "Be kind.") {
		t.Errorf("got %v", marks)
	}
}

func TestAHistoryFollowsApprovedRatesAndRenames(t *testing.T) {
	dir, logs := t.TempDir(), t.TempDir()
	s := suiteIn(t, dir, "tests: [{name: old, prompt: p, "+wantsGood+"}]")
	approveWith(t, s, coin(0, always(0.6)), 300)
	night := 0
	play := func(rate float64, nights int) *result.History {
		for range nights {
			night++
			eval(t, options{Target: coin(night, always(rate)), Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, s)
		}
		return must(driftstat.ReadHistory(t.Context(), options{}, logs))(t)
	}
	// The case is below its minimum, but not below what was approved.
	if h := play(0.6, 10); h.Verdict != result.Steady || h.Cases[0].Nights[0].ApprovedRate == nil {
		t.Errorf("unchanged: %s", h.Reason)
	}
	s = suiteIn(t, dir, "tests: [{name: new, was: old, prompt: p, "+wantsGood+"}]")
	h := play(0.2, 5)
	if h.Verdict != result.Decayed || len(h.Cases) != 1 || h.Cases[0].Name != "new" || len(h.Cases[0].Nights) != 15 {
		t.Errorf("renamed and worse: %s", h.Reason)
	}
	// Any new approval ends the decay, even one with the same counts.
	approveWith(t, s, coin(0, always(0.6)), 300)
	if h := play(0.6, 1); h.Verdict != result.Steady || h.Nights[15].Marks[0].Kind != "approval" {
		t.Errorf("approved again: %s %v", h.Reason, h.Nights[15].Marks)
	}
}

func TestAHistoryIsNotSteadyAfterARunThatStopped(t *testing.T) {
	s, logs := suiteOf(t, testsYAML(4, wantsGood)), t.TempDir()
	eval(t, options{Target: pattern(""), Log: filepath.Join(logs, "1.jsonl")}, s)
	stopped := filepath.Join(logs, "2.jsonl")
	_, err := driftstat.Eval(t.Context(), options{Target: pattern(""), Log: stopped, MaxCalls: 20}, s)
	wantError(t, err, "--max-calls")
	if h := must(driftstat.ReadHistory(t.Context(), options{}, logs))(t); h.Verdict != result.Inconclusive {
		t.Errorf("%s: %s", h.Verdict, h.Reason)
	}
	eval(t, options{Target: pattern(""), Resume: stopped}, s)
	if h := must(driftstat.ReadHistory(t.Context(), options{}, logs))(t); h.Verdict != result.Steady {
		t.Errorf("once it is resumed, %s: %s", h.Verdict, h.Reason)
	}
}
