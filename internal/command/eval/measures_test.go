package eval_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// scoredYAML has a normal score, a tied one from 1 to 5 and a constant one.
func scoredYAML(keys string) string {
	return keys + "\ndefaults: {scores: {f1: {jq: .f1}, stars: {jq: .stars}, valid: {jq: .valid}}}" +
		runtest.TestsYAML(20, "assert: [{contains: f1}]")
}

// scoring answers with an f1 of deviation 0.1 about its mean, at a skewed cost.
func scoring(seed int, f1, price float64) sampler.Target {
	return sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		dice := runtest.Dice(seed, r)
		output := fmt.Sprintf(`{"f1": %.4f, "stars": %d, "valid": 1}`, f1+0.1*dice.NormFloat64(), 5-dice.IntN(2)*dice.IntN(5))
		return sampler.Reply{Output: output, CostUSD: new(price * math.Exp(0.7*dice.NormFloat64()) / 1000)}, nil
	})
}

func measureOf(t *testing.T, r *result.Result, name string) result.Measure {
	t.Helper()
	i := slices.IndexFunc(r.Measures, func(m result.Measure) bool { return m.Name == name })
	if i < 0 {
		t.Fatalf("there is no %s among %+v", name, r.Measures)
	}
	return r.Measures[i]
}

func TestAScoreThatFellFailsHoweverTheRunIsMade(t *testing.T) {
	dir := t.TempDir()
	s := runtest.SuiteIn(t, dir, scoredYAML(""))
	runtest.ApproveWith(t, s, scoring(1, 0.7, 1), 0)
	worse := scoring(2, 0.63, 1)
	log := func(name string) string { return filepath.Join(dir, name+".jsonl") }
	whole := runtest.Eval(t, driftstat.Options{Target: worse, Log: log("whole")}, s)
	f1 := measureOf(t, whole, "f1")
	if whole.Verdict != result.Fail || !strings.Contains(whole.Reason, "f1 fell from 0.70 to 0.63") ||
		math.Abs(*f1.Change+0.07) > 0.02 || *f1.PValue > 0.001 || len(f1.Cases) != 5 || whole.ApproveCommand == "" {
		t.Fatalf("%s: %s\n%+v", whole.Verdict, whole.Reason, f1)
	}
	if healthy := runtest.Eval(t, driftstat.Options{Target: scoring(3, 0.7, 1)}, s); healthy.Verdict != result.Pass ||
		healthy.Spend.Calls != whole.Spend.Calls {
		t.Errorf("unchanged, it is %s on %d calls, and the fall took %d", healthy.Verdict, healthy.Spend.Calls, whole.Spend.Calls)
	}

	_, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Target: worse, Log: log("cut"), MaxCalls: 200}), s)
	runtest.WantError(t, err, "--max-calls")
	resumed := runtest.Eval(t, driftstat.Options{Target: worse, Resume: log("cut")}, s)
	for i := range 2 {
		shard := runtest.Eval(t, driftstat.Options{Target: worse, Shard: fmt.Sprint(i+1, "/2"), Log: log(fmt.Sprint(i))}, s)
		if m := measureOf(t, shard, "f1"); m.Verdict != "" || m.Approved == nil ||
			!strings.HasSuffix(shard.Reason, "only by driftstat merge.") {
			t.Errorf("a shard says %q, and has %+v", shard.Reason, m)
		}
	}
	// The logs alone must be enough.
	if err := os.Remove(filepath.Join(dir, "suite.baseline.json")); err != nil {
		t.Fatal(err)
	}
	merged := runtest.Must(driftstat.Merge(t.Context(), driftstat.Options{Log: log("merged")}, log("0"), log("1")))(t)
	reported := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log("whole"), nil))(t)
	for _, other := range []*result.Result{resumed, merged, reported} {
		runtest.SameResult(t, other, whole, "log", "run", "spend")
	}

	var sheet strings.Builder
	if err := eval.WriteSamples(t.Context(), &sheet, driftstat.Options{}, log("whole")); err != nil {
		t.Fatal(err)
	}
	if header, _, _ := strings.Cut(sheet.String(), "\n"); !strings.HasSuffix(header, ",scores.f1,scores.stars,scores.valid,length") {
		t.Errorf("the sheet of samples has the columns %s", header)
	}
}

func TestHoldSetsHowFarAMeasureMayMove(t *testing.T) {
	for keys, want := range map[string]result.Verdict{
		"": result.Fail, "hold: {cost: 100%}": result.Pass, "hold: {cost: off}": result.Pass, "hold: {cost: 10%}": result.Fail,
	} {
		s := runtest.SuiteOf(t, scoredYAML(keys))
		runtest.ApproveWith(t, s, scoring(1, 0.7, 1), 20)
		if r := runtest.Eval(t, driftstat.Options{Target: scoring(2, 0.7, 1.6)}, s); r.Verdict != want {
			t.Errorf("with %q, %s: %s", keys, r.Verdict, r.Reason)
		}
	}
}

func TestAFairRewordingOfIdenticalOutputsIsChangedAndNotFailed(t *testing.T) {
	for _, test := range []struct {
		keys     string
		approved sampler.Target
		want     result.Verdict
	}{
		{"", runtest.Constant("0.9800 good"), result.Changed},
		{"hold: {similarity: 5%}", runtest.Constant("0.9800 good"), result.Fail},
		{"", runtest.Rising(0.97), result.Fail},
	} {
		s := runtest.SuiteOf(t, test.keys+runtest.TestsYAML(2, "golden: '1', similarity: 0.8, no_contradiction: false"))
		runtest.ApproveWith(t, s, test.approved, 0)
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("0.8700 good")}, s)
		if r.Verdict != test.want || measureOf(t, r, "similarity").Verdict != test.want {
			t.Errorf("with %q, want %s and got %s: %s", test.keys, test.want, r.Verdict, r.Reason)
		}
	}
}

func TestLongerAnswersAreChangedAndNotFailed(t *testing.T) {
	s := runtest.SuiteOf(t, "on_change: ignore"+runtest.TestsYAML(5, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Constant("good"), 0)
	for _, strict := range []bool{false, true} {
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good, and more"), Strict: strict}, s)
		if r.Verdict != result.Changed || r.OK() == strict || !strings.Contains(r.Reason, "length rose from 4 to 14 characters") {
			t.Errorf("strict is %v, and OK %v; %s: %s", strict, r.OK(), r.Verdict, r.Reason)
		}
	}
}

func TestTheCommandForASuiteThatFellNamesItsCases(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(40, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Coin(1, runtest.Always(0.95)), 0)
	lower := runtest.Coin(2, runtest.Always(0.87))
	r := runtest.Must(driftstat.Run(t.Context(), runtest.With(driftstat.Options{Target: lower, Samples: 8}), s))(t)
	if !r.Together.Failed || !strings.HasSuffix(r.ApproveCommand, "suite.yaml --filter .") {
		t.Fatalf("%s, with the command %q", r.Reason, r.ApproveCommand)
	}
	if a := runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: lower, Filter: "."}), s))(t); !a.OK() {
		t.Error(a.Reason)
	}
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("all is bad now")}, s); r.ApproveCommand != "" {
		t.Errorf("cases that failed have commands of their own, and the run has %q", r.ApproveCommand)
	}
}

// Each night has an approval of its own.
func TestMeasuresThroughTheEngine(t *testing.T) {
	testenv.OnlyInCI(t, "is a long simulation")
	const nights = 100
	red := map[string]int{}
	for night := range nights {
		s := runtest.SuiteOf(t, scoredYAML(""))
		runtest.ApproveWith(t, s, scoring(10*night, 0.7, 1), 0)
		for name, target := range map[string]sampler.Target{
			"unchanged": scoring(10*night+1, 0.7, 1), "lower": scoring(10*night+2, 0.63, 1), "dearer": scoring(10*night+3, 0.7, 1.5),
		} {
			options := runtest.With(driftstat.Options{Target: target})
			if runtest.Eval(t, options, s).Verdict == result.Fail {
				red[name]++
			}
			if runtest.Must(driftstat.Run(t.Context(), options, s))(t).Verdict == result.Fail {
				red[name+" run"]++
			}
		}
	}
	t.Logf("red, of %d: %v", nights, red)
	if red["unchanged"] > 5 || red["unchanged run"] > 5 || red["lower"] < 95 || red["lower run"] < 40 || red["dearer"] < 95 {
		t.Error("too many false alarms, or too few true ones")
	}
}
