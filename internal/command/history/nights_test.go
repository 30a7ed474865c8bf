package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
)

// historyOf runs a night for each target, and reads them back.
func historyOf(t *testing.T, s *driftstat.Suite, targets ...*runtest.Scripted) *result.History {
	dir := t.TempDir()
	for night, target := range targets {
		runtest.Eval(t, driftstat.Options{Target: target, Log: filepath.Join(dir, fmt.Sprint(night, ".jsonl"))}, s)
	}
	return runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, dir))(t)
}

// nightsAt returns a model of its own for each of n nights, from the given seed on.
func nightsAt(rate float64, seed, n int) (targets []*runtest.Scripted) {
	for night := range n {
		targets = append(targets, runtest.Coin(seed+night, runtest.Always(rate)))
	}
	return targets
}

func TestAHistoryIsNoGreenerThanItsNights(t *testing.T) {
	erring := runtest.Pattern(strings.Repeat("e", 100))
	floor := "min_suite_pass_rate: 0.9\ndefaults: {min_pass_rate: 0}"
	for _, tt := range []struct {
		name, settings string
		nights         []*runtest.Scripted
		verdict        result.Verdict
		reason         string
	}{
		{"steady", "", nightsAt(0.97, 0, 6), result.Steady, "No decay"},
		{"always low", "", nightsAt(0.8, 0, 12), result.Decayed, "below the minimum throughout"},
		{"a fall", "", append(nightsAt(0.97, 0, 6), nightsAt(0.8, 6, 8)...), result.Decayed, "decayed over"},
		{"a floor that holds", floor, nightsAt(0.96, 0, 3), result.Steady, "No decay"},
		{"a fall under a floor", floor, append(nightsAt(0.96, 0, 3), nightsAt(0.8, 3, 3)...), result.Fail, "below its floor"},
		{"never a pass", "defaults: {min_pass_rate: 1, gate: observed}", nightsAt(0, 0, 3), result.Fail, "failed on the latest"},
		{"only errors", "", []*runtest.Scripted{erring, erring, erring, erring}, result.Inconclusive, "could not be measured"},
	} {
		cases := 4
		if tt.nights[0] == erring {
			cases = 1 // a fault of every case would stop the run
		}
		h := historyOf(t, runtest.SuiteOf(t, tt.settings+runtest.TestsYAML(cases, runtest.WantsGood)), tt.nights...)
		if h.Verdict != tt.verdict || !strings.Contains(h.Reason, tt.reason) || !h.OK() {
			t.Errorf("%s: %s: %s", tt.name, h.Verdict, h.Reason)
		}
	}
}

func TestHistoryKeepsSuitesOfOneNameApartUnlessOneWasMoved(t *testing.T) {
	logs := t.TempDir()
	broken := runtest.SuiteOf(t, "tests: [{name: broken, prompt: p, "+runtest.WantsGood+"}]")
	healthy := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.Always(0)), Log: filepath.Join(logs, "a.jsonl")}, broken)
	night := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(2, runtest.Always(1)), Log: filepath.Join(logs, "b.jsonl")}, healthy)

	h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{Strict: true}, logs))(t)
	if h.OK() || !strings.Contains(h.Reason, "broken") {
		t.Errorf("the other suite's run hid a failure: %s: %s", h.Verdict, h.Reason)
	}

	if err := os.Remove(night.Run.Suites[0]); err != nil {
		t.Fatal(err)
	}
	h = runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{Strict: true}, logs))(t)
	if !h.OK() || h.Cases[0].Suite != h.Cases[1].Suite {
		t.Errorf("a moved suite lost its past: %s: %s", h.Verdict, h.Reason)
	}
}

func TestAPlanCountsTheSuitesFloor(t *testing.T) {
	s := runtest.SuiteOf(t, "min_suite_pass_rate: 0.99\ndefaults: {min_pass_rate: 0}"+runtest.TestsYAML(20, runtest.WantsGood))
	for rate, want := range map[float64]float64{0.8: 1, 1: 0} {
		if f := runtest.Must(driftstat.Plan(driftstat.Options{}, result.Assumptions{Rate: rate}, s))(t); f.FailRate != want {
			t.Errorf("at %v, %v of runs fail", rate, f.FailRate)
		}
	}
}

func TestAPlanForecastsAnAdaptiveRun(t *testing.T) {
	s := runtest.SuiteOf(t, "provider: openai\nmodel: m\nprices: {m: {input: 1, output: 1}}"+
		runtest.TestsYAML(20, "assert: [{rubric: Is it polite}]"))
	f := runtest.Must(driftstat.Plan(driftstat.Options{Gate: "adaptive"}, result.Assumptions{Rate: 0.95, Drop: 0.1}, s))(t)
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
			"defaults: {" + runtest.WantsGood + "}\ntests: [{name: a, vars: {q: one}}, {name: b, vars: {q: two}}]"
		runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(""), Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, runtest.SuiteIn(t, dir, yaml))
	}
	marks := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t).Nights[1].Marks
	if len(marks) != 1 || marks[0].Message != "in 2 tests, the prompt changed" ||
		!strings.Contains(marks[0].Before, "policy. Be brief.") || !strings.Contains(marks[0].After, "policy. Be kind.") {
		t.Errorf("got %v", marks)
	}
}

func TestAHistoryFollowsApprovedRatesAndRenames(t *testing.T) {
	dir, logs := t.TempDir(), t.TempDir()
	s := runtest.SuiteIn(t, dir, "tests: [{name: old, prompt: p, "+runtest.WantsGood+"}]")
	runtest.ApproveWith(t, s, runtest.Coin(0, runtest.Always(0.6)), 300)
	night := 0
	play := func(rate float64, nights int) *result.History {
		for range nights {
			night++
			runtest.Eval(t, driftstat.Options{Target: runtest.Coin(night, runtest.Always(rate)), Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, s)
		}
		return runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t)
	}
	// The case is below its minimum, but not below what was approved.
	if h := play(0.6, 10); h.Verdict != result.Steady || h.Cases[0].Nights[0].ApprovedRate == nil {
		t.Errorf("unchanged: %s", h.Reason)
	}
	s = runtest.SuiteIn(t, dir, "tests: [{name: new, was: old, prompt: p, "+runtest.WantsGood+"}]")
	h := play(0.2, 5)
	if h.Verdict != result.Decayed || len(h.Cases) != 1 || h.Cases[0].Name != "new" || len(h.Cases[0].Nights) != 15 {
		t.Errorf("renamed and worse: %s", h.Reason)
	}
	// Any new approval ends the decay, even one with the same counts.
	runtest.ApproveWith(t, s, runtest.Coin(0, runtest.Always(0.6)), 300)
	if h := play(0.6, 1); h.Verdict != result.Steady || h.Nights[15].Marks[0].Kind != "approval" {
		t.Errorf("approved again: %s %v", h.Reason, h.Nights[15].Marks)
	}
}

func TestAHistoryIsNotSteadyAfterARunThatStopped(t *testing.T) {
	s, logs := runtest.SuiteOf(t, runtest.TestsYAML(4, runtest.WantsGood)), t.TempDir()
	runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(""), Log: filepath.Join(logs, "1.jsonl")}, s)
	stopped := filepath.Join(logs, "2.jsonl")
	_, err := driftstat.Eval(t.Context(), driftstat.Options{Target: runtest.Pattern(""), Log: stopped, MaxCalls: 20}, s)
	runtest.WantError(t, err, "--max-calls")
	if h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t); h.Verdict != result.Inconclusive {
		t.Errorf("%s: %s", h.Verdict, h.Reason)
	}
	runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(""), Resume: stopped}, s)
	if h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs))(t); h.Verdict != result.Steady {
		t.Errorf("once it is resumed, %s: %s", h.Verdict, h.Reason)
	}
}
