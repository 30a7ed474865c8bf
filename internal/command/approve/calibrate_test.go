package approve_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func calibrate(t *testing.T, o driftstat.Options, s *driftstat.Suite) *result.Calibration {
	t.Helper()
	return runtest.Must(driftstat.Calibrate(t.Context(), runtest.With(o), s))(t)
}

func TestCalibrationDrawsUntilItHasEnoughGoodSamples(t *testing.T) {
	oneIn := func(n int) *runtest.Scripted {
		return &runtest.Scripted{Answer: func(r sampler.Request) string {
			return map[bool]string{true: "0.9 good", false: "0.1 bad"}[r.Index%n == n-1]
		}}
	}
	for _, c := range []struct {
		keys    string
		options driftstat.Options
		want    string
	}{
		{"", driftstat.Options{Target: runtest.Ladder()}, "59/59 rank 1 at 0.8"},
		{"", driftstat.Options{Target: runtest.Ladder(), Samples: 93}, "93/93 rank 2 at 0.801"},
		{"", driftstat.Options{Target: oneIn(2)}, "59/118 rank 1 at 0.9"},
		{"", driftstat.Options{Target: oneIn(4)}, "29/118 rank 0 at 0.9"},
		{", min_pass_rate: 0.8", driftstat.Options{Target: runtest.Ladder()}, "29/29 rank 1 at 0.8"},
		{", min_pass_rate: 1", driftstat.Options{Target: runtest.Constant("0.9 good")}, "299/299 rank 1 at 0.9"},
	} {
		r := calibrate(t, c.options, runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1", `+runtest.WantsGood+c.keys)))
		got := r.Cases[0]
		bound := got.Bound.Similarities[max(1, got.Bound.Rank)-1]
		if s := fmt.Sprintf("%d/%d rank %d at %v", got.Good, got.Samples, got.Bound.Rank, bound); s != c.want || r.Spend.Calls != got.Samples {
			t.Errorf("got %s in %d calls, want %s", s, r.Spend.Calls, c.want)
		}
		if got.Bound.Threshold != 0.7 {
			t.Errorf("%s: the threshold %v does not leave its room for rewording", c.want, got.Bound.Threshold)
		}
	}
}

func TestFewSamplesTakeNoLooserCasesThreshold(t *testing.T) {
	target := &runtest.Scripted{Answer: func(r sampler.Request) string { return map[bool]string{true: "0.6", false: "0.9"}[r.Case == "c0"] }}
	r := calibrate(t, driftstat.Options{Target: target, Samples: 20}, runtest.SuiteOf(t, runtest.TestsYAML(4, `golden: "1", task: t`)))
	if b := r.Cases[1].Bound; b.Threshold != 0.7 || b.Confidence != 0.6415 || r.Tasks[0].Name != "t" || len(r.Tasks[0].Bound.Similarities) != 80 {
		t.Errorf("got %+v", b)
	}
}

func TestThresholdPrecedence(t *testing.T) {
	dir := t.TempDir()
	const calibrated = `
tasks: {typed: {similarity: 0.7}}
tests:
  - {name: test, prompt: p, golden: "1", task: typed, similarity: 0.6}
  - {name: task, prompt: p, golden: "1", task: typed}
  - {name: case, prompt: p, golden: "1", task: pooled}
`
	calibrate(t, driftstat.Options{Target: runtest.Ladder()}, runtest.SuiteIn(t, dir, calibrated))
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("0.86")}, runtest.SuiteIn(t, dir, calibrated+`
  - {name: new, prompt: p, golden: "1", task: pooled}
  - {name: extraction, prompt: p, golden: "1", task: extraction}
  - {name: other, prompt: p, golden: ["0.2", "1"], task: other}`))
	var got []string
	for _, c := range r.Cases {
		got = append(got, fmt.Sprint(c.Similarity.Source, " ", c.Similarity.Threshold, " ", c.Verdict))
	}
	want := []string{"test 0.6 pass", "task 0.7 pass", "calibrated_case 0.7 pass", "built_in 0.85 pass", "built_in 0.92 inconclusive", "built_in 0.85 pass"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAStaleBaselineIsRefused(t *testing.T) {
	dir := t.TempDir()
	calibrate(t, driftstat.Options{Target: runtest.Ladder()}, runtest.SuiteIn(t, dir, runtest.TestsYAML(1, `golden: "1"`)))
	target := runtest.Ladder()
	_, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Target: target, Embedder: runtest.Angles{Name: "2"}}), runtest.SuiteIn(t, dir, runtest.TestsYAML(1, `golden: "1"`)))
	runtest.WantError(t, err, "another embedder", "run: driftstat calibrate")
	edited := runtest.SuiteIn(t, dir, runtest.TestsYAML(1, `golden: "0.99"`))
	_, err = driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Target: target}), edited)
	if runtest.WantError(t, err, `another golden for "c0"`, "run: driftstat calibrate"); target.Calls.Load() > 0 {
		t.Error("the model was called")
	}
	calibrate(t, driftstat.Options{Target: runtest.Ladder()}, edited)
	runtest.Eval(t, driftstat.Options{Target: target}, edited)
}

func TestAdoptTakesTheMostTypicalSampleAndHoldsItOut(t *testing.T) {
	dir := t.TempDir()
	s := runtest.SuiteIn(t, dir, "tests: [{name: bare, prompt: p}]")
	_, err := driftstat.Calibrate(t.Context(), runtest.With(driftstat.Options{Target: runtest.Ladder()}), s)
	runtest.WantError(t, err, "--adopt")

	log := filepath.Join(dir, "log.jsonl")
	target := &runtest.Scripted{Answer: func(r sampler.Request) string {
		return append([]string{" ", "1"}, runtest.Ladder().Answer(r))[min(2, r.Index)]
	}}
	c := calibrate(t, driftstat.Options{Target: target, Adopt: true, Log: log}, s).Cases[0]
	// The first good sample, "1", is the least like the others. The ladder's middle is near 0.83.
	if all := c.Bound.Similarities; !strings.HasPrefix(c.Adopted, "0.83") || len(all) != 59 || all[0] > 0.84 {
		t.Fatalf("adopted %q, with %v", c.Adopted, all)
	}
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("0.1")}, s); r.Verdict != result.Fail {
		t.Errorf("the adopted golden checks nothing: %s", r.Verdict)
	}
	// Of its own 61 samples, the golden is left out; the blank one fails.
	if r := runtest.Must(driftstat.Report(t.Context(), runtest.With(driftstat.Options{}), log, s))(t); r.Summary.Samples != 60 || r.Summary.Passes != 59 {
		t.Errorf("got %s", runtest.Brief(r.Cases[0]))
	}
	if again := calibrate(t, driftstat.Options{Target: runtest.Ladder(), Embedder: runtest.Angles{Name: "2"}}, s); again.Cases[0].Adopted != c.Adopted {
		t.Errorf("calibrating again replaced the golden with %q", again.Cases[0].Adopted)
	}
}

func TestCalibratingSomeCasesKeepsTheRest(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, `golden: "1"`))
	calibrate(t, driftstat.Options{Target: runtest.Ladder()}, s)
	calibrate(t, driftstat.Options{Target: runtest.Constant("0.7"), Filter: "c1"}, s)
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Ladder()}, s); r.Cases[0].Similarity.Threshold != 0.7 || r.Cases[1].Similarity.Threshold != 0.65 {
		t.Errorf("got %+v and %+v", r.Cases[0].Similarity, r.Cases[1].Similarity)
	}
}

func TestCalibrationsAtOnceAreAllKept(t *testing.T) {
	const cases = 4
	s := runtest.SuiteOf(t, runtest.TestsYAML(cases, `golden: "1"`))
	// None draws until all have read the baseline.
	var started, finished sync.WaitGroup
	started.Add(cases)
	for i := range cases {
		wait := sync.OnceFunc(func() {
			started.Done()
			started.Wait()
		})
		target := &runtest.Scripted{Answer: func(sampler.Request) string {
			wait()
			return "0.9"
		}}
		finished.Go(func() {
			o := runtest.With(driftstat.Options{Target: target, Filter: fmt.Sprint("c", i), Log: filepath.Join(t.TempDir(), "log")})
			if _, err := driftstat.Calibrate(t.Context(), o, s); err != nil {
				t.Error(err)
			}
		})
	}
	finished.Wait()
	for _, c := range runtest.Eval(t, driftstat.Options{Target: runtest.Constant("0.9")}, s).Cases {
		if c.Similarity.Source != "calibrated_case" {
			t.Errorf("%s lost its threshold", c.Name)
		}
	}
}

func TestCalibrationWarnings(t *testing.T) {
	r := calibrate(t, driftstat.Options{Target: runtest.Ladder()}, runtest.SuiteOf(t, `
tests:
  - {name: strict, prompt: p, golden: "1", similarity: 0.81}
  - {name: neighbour, prompt: p, golden: "0.99"}
  - {name: hopeless, prompt: p, golden: "1", assert: [{contains: never}]}
  - {name: bare, prompt: p, `+runtest.WantsGood+`}`))
	if got := runtest.Warned(r.Warnings, "threshold_too_high"); !strings.Contains(got, "would reject 10 of 59 good samples") {
		t.Errorf("got %q", got)
	}
	for name, cause := range map[string]string{"bare": "no golden", "hopeless": "no sample passed"} {
		if !slices.ContainsFunc(r.Warnings, func(w result.Warning) bool {
			return w.Code == "not_calibrated" && w.Case == name && strings.Contains(w.Message, cause)
		}) {
			t.Errorf("nothing on %s among %v", name, r.Warnings)
		}
	}
	if r.Verdict != result.Fail || r.Baseline == nil || *r.Cases[0].FalseAccepts != 1 || *r.Cases[0].AUC != 0.5 {
		t.Errorf("got %s, %+v", r.Verdict, r.Cases[0])
	}
	same := calibrate(t, driftstat.Options{Target: runtest.Constant("0.9")}, runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1"`)))
	if len(same.Warnings) > 0 || same.Cases[0].AUC != nil {
		t.Errorf("got %v, AUC %v", same.Warnings, same.Cases[0].AUC)
	}
}

func TestAStoppedCalibrationLeavesTheBaselineAndResumes(t *testing.T) {
	dir := t.TempDir()
	s, log := runtest.SuiteIn(t, dir, runtest.TestsYAML(2, `golden: "1"`)), filepath.Join(dir, "log.jsonl")
	target := runtest.Ladder()
	r, err := driftstat.Calibrate(t.Context(), runtest.With(driftstat.Options{Target: target, MaxCalls: 70, Log: log}), s)
	runtest.WantError(t, err, "--max-calls 70")
	if _, err := os.Stat(filepath.Join(dir, "suite.baseline.json")); r.Verdict != result.Error || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %s; the baseline: %v", r.Verdict, err)
	}
	r = calibrate(t, driftstat.Options{Target: target, Resume: log}, nil)
	if !r.OK() || target.Calls.Load() != 118 {
		t.Errorf("got %s after %d calls", r.Verdict, target.Calls.Load())
	}
}

func TestAnEmptyOutputFailsSimilarityWithoutBeingEmbedded(t *testing.T) {
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant(" \n")}, runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1"`))) // angles would panic on it
	if c := r.Cases[0]; c.Verdict != result.Fail || c.Failures[0].Example.Detail != "the output is empty" || c.Similarity.Mean != nil {
		t.Errorf("got %+v", c)
	}
}

func TestAnEmbedderFaultIsAnErrorAndItsOutputsAreScoredLater(t *testing.T) {
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(2, `golden: "1", `+runtest.WantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	down := runtest.Angles{Fault: func(texts []string) error {
		if texts[0] == "1" {
			return nil
		}
		return errors.New("HTTP 500")
	}}
	// The first sample would fail its other check, which must not count either.
	target := &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "0.9 bad", false: "0.9 good"}[r.Index == 0]
	}}
	if r := runtest.Eval(t, driftstat.Options{Target: target, Embedder: down, Log: log}, s); r.Verdict != result.Error || r.Summary.Samples != 0 {
		t.Fatalf("got %s, %+v", r.Verdict, r.Summary)
	}
	r := runtest.Eval(t, driftstat.Options{Target: target, Resume: log})
	if runtest.Brief(r.Cases[0]) != "pass 26/27" || target.Calls.Load() != 54 {
		t.Errorf("got %s after %d calls", runtest.Brief(r.Cases[0]), target.Calls.Load())
	}
	runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t), r)
}

func TestADeadEmbedderShowsBeforeAnyCall(t *testing.T) {
	target := runtest.Ladder()
	o, s := runtest.With(driftstat.Options{Target: target, Adopt: true, Embedder: runtest.Angles{Fault: func([]string) error { return errors.New("down") }}}), runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1"`))
	_, evalErr := driftstat.Eval(t.Context(), o, s)
	_, calibrateErr := driftstat.Calibrate(t.Context(), o, runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood)))
	if evalErr == nil || calibrateErr == nil || target.Calls.Load() > 0 {
		t.Errorf("got %v and %v after %d calls", evalErr, calibrateErr, target.Calls.Load())
	}
}

func TestATextThatTheEmbedderRefusesCostsOnlyItsSample(t *testing.T) {
	o := runtest.With(driftstat.Options{Fixed: true, Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "poison", false: "0.9"}[r.Index == 7]
	}}})
	o.Embedder = runtest.Angles{Fault: func(texts []string) error {
		return map[bool]error{true: errors.New("bad input")}[slices.Contains(texts, "poison")]
	}}
	if c := runtest.Must(driftstat.Eval(t.Context(), o, runtest.SuiteOf(t, `tests: [{prompt: p, golden: "1"}]`)))(t).Cases[0]; c.Passes != 50 || c.Errors != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestAnOutlierIsAnApprovedFailureAndSetsNoThreshold(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1"`))
	target := &runtest.Scripted{Answer: func(r sampler.Request) string { return map[bool]string{true: "0.45", false: "0.95"}[r.Index == 7] }}
	a := runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: target}), s))(t)
	if c := a.Cases[0]; c.Passes != c.Samples-1 || !strings.Contains(runtest.Warned(a.Warnings, "threshold_too_high"), `"0.45"`) {
		t.Errorf("approved %d of %d, with %v", c.Passes, c.Samples, a.Warnings)
	}
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("0.45")}, s); r.Cases[0].Passes > 0 {
		t.Errorf("got %s", runtest.Brief(r.Cases[0]))
	}
}

func TestANearMissOfAGuessIsInconclusiveUntilItIsApproved(t *testing.T) {
	s, near := runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: "1"`)), driftstat.Options{Target: runtest.Constant("0.8")}
	quick := runtest.Must(driftstat.Run(t.Context(), runtest.With(near), s))(t)
	for _, r := range []*result.Result{runtest.Eval(t, near, s), quick} {
		if r.Verdict != result.Inconclusive || !strings.HasSuffix(r.Reason, "settle it with driftstat approve.") {
			t.Errorf("%s: %s: %s", r.Command, r.Verdict, r.Reason)
		}
	}
	runtest.Must(driftstat.Approve(t.Context(), runtest.With(near), s))(t)
	if r := runtest.Eval(t, near, s); r.Verdict != result.Pass {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
}

func TestApprovingAJSONGoldenFreesOnlyItsIDs(t *testing.T) {
	answering := func(amount, firstID int) driftstat.Options {
		return driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
			return fmt.Sprintf(`{"id": %d, "amount": %d}`, firstID+r.Index, amount)
		}}}
	}
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, `golden: '{"id": 1, "amount": 20}'`))
	a := runtest.Must(driftstat.Approve(t.Context(), runtest.With(answering(20, 100)), s))(t)
	if c := a.Cases[0]; c.Passes != c.Samples || !strings.Contains(runtest.Warned(a.Warnings, "false_accepts"), "values of id vary") {
		t.Errorf("approved %d of %d, with %v", c.Passes, c.Samples, a.Warnings)
	}
	for amount, want := range map[int]bool{20: true, 900: false} {
		if r := runtest.Eval(t, answering(amount, 500), s); (r.Cases[0].Verdict == result.Pass) != want {
			t.Errorf("%d: %s", amount, r.Reason)
		}
	}
}
