package compare_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func TestCompareVerdicts(t *testing.T) {
	steady := runtest.Times(20, runtest.Tally(48, 50))
	oneDown := append(runtest.Times(19, runtest.Tally(48, 50)), runtest.Tally(30, 50))
	for _, c := range []struct {
		name    string
		a, b    []string
		options driftstat.Options
		want    result.Verdict
		// said is part of the reason, or the code of a warning.
		said string
	}{
		{"equal", steady, steady, driftstat.Options{}, result.NoWorse, ""},
		{"a broad drop", steady, runtest.Times(20, runtest.Tally(45, 50)), driftstat.Options{}, result.Regressed, ""},
		{"a rise", runtest.Times(20, runtest.Tally(45, 50)), steady, driftstat.Options{}, result.Improved, ""},
		{"a real drop within the margin", runtest.Times(200, runtest.Tally(48, 50)), runtest.Times(200, runtest.Tally(47, 50)), driftstat.Options{}, result.NoWorse, "lower --margin"},
		{"the same past a narrow margin", runtest.Times(200, runtest.Tally(48, 50)), runtest.Times(200, runtest.Tally(47, 50)), driftstat.Options{Margin: new(0.01)}, result.Regressed, ""},
		{"one flagged case overrides the margin", steady, oneDown, driftstat.Options{}, result.Regressed, "c19"},
		{"and overrides a rise", runtest.Times(20, runtest.Tally(40, 50)), append(runtest.Times(19, runtest.Tally(50, 50)), runtest.Tally(10, 50)), driftstat.Options{}, result.Regressed, ""},
		{"but says little of a population", steady, oneDown, driftstat.Options{Population: true}, result.NoWorse, ""},
		{"a population's drop", steady, slices.Concat(runtest.Times(10, runtest.Tally(45, 50)), runtest.Times(10, runtest.Tally(42, 50))), driftstat.Options{Population: true}, result.Regressed, ""},
		{"few cases for a population", steady[:5], steady[:5], driftstat.Options{Population: true}, result.Inconclusive, "at least 20 cases"},
		{"thin data", runtest.Times(3, "...."), runtest.Times(3, "...x"), driftstat.Options{}, result.Inconclusive, "To settle it"},
		{"one sample each", runtest.Times(5, "."), runtest.Times(5, "."), driftstat.Options{}, result.Inconclusive, "To settle it"},
		{"equally bad", runtest.Times(20, runtest.Tally(5, 50)), runtest.Times(20, runtest.Tally(5, 50)), driftstat.Options{}, result.NoWorse, "would fail driftstat eval"},
		{"errors lower no rate", runtest.Times(20, runtest.Tally(48, 50)+"eee"), runtest.Times(20, runtest.Tally(48, 50)+"eee"), driftstat.Options{}, result.NoWorse, "errors"},
		{"more errors could hide a drop", steady, runtest.Times(20, runtest.Tally(48, 50)+"eee"), driftstat.Options{}, result.Inconclusive, "on_error: fail"},
		{"or fake a rise", steady, runtest.Times(20, runtest.Tally(48, 48)+"ee"), driftstat.Options{}, result.Inconclusive, "on_error: fail"},
		{"but cannot undo a clear one", runtest.Times(20, runtest.Tally(30, 50)), runtest.Times(20, runtest.Tally(48, 48)+"ee"), driftstat.Options{}, result.Improved, "errors"},
		{"nor excuse a drop", steady, runtest.Times(20, runtest.Tally(40, 48)+"ee"), driftstat.Options{}, result.Regressed, "errors"},
		{"the baseline's errors could fake a drop", runtest.Times(20, runtest.Tally(46, 46)+"eeee"), runtest.Times(20, runtest.Tally(46, 50)), driftstat.Options{}, result.Regressed, "the baseline had more errors"},
		{"a case lost to errors", steady, append(runtest.Times(19, runtest.Tally(0, 50)), strings.Repeat("e", 50)), driftstat.Options{}, result.Error, ""},
		{"one error among many single samples", runtest.Times(200, "."), append(runtest.Times(199, "."), "e"), driftstat.Options{}, result.NoWorse, "errors"},
		{"many errors among them", runtest.Times(200, "."), slices.Concat(runtest.Times(150, "."), runtest.Times(50, "e")), driftstat.Options{}, result.Error, ""},
		{"a dead case on too few samples", runtest.Times(100, "....."), append(runtest.Times(99, "....."), "xxxxx"), driftstat.Options{}, result.Inconclusive, "always passing to never: c99"},
		{"which chance explains among shaky ones", append(runtest.Times(399, "..xx"), "...."), append(runtest.Times(399, "xx.."), "xxxx"), driftstat.Options{}, result.NoWorse, ""},
		{"nothing passes", runtest.Times(20, runtest.Tally(0, 50)), runtest.Times(20, runtest.Tally(0, 50)), driftstat.Options{}, result.Error, "No sample passed"},
		{"cases on one side only", steady, steady[:18], driftstat.Options{}, result.NoWorse, "unpaired"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := runtest.Must(driftstat.CompareFiles(t.Context(), c.options, nil, runtest.VerdictFile(t, c.a...), runtest.VerdictFile(t, c.b...)))(t)
			if r.Verdict != c.want || !strings.Contains(r.Reason, c.said) && runtest.Warned(r.Warnings, c.said) == "" {
				t.Errorf("got %s (%s), %+v, %v", r.Verdict, r.Reason, r.Difference, r.Warnings)
			}
			if c.said == "unpaired" && !slices.Equal(r.OnlyBaseline, []string{"c18", "c19"}) {
				t.Errorf("only in the baseline: %v", r.OnlyBaseline)
			}
		})
	}
}

func TestNoSharedCaseIsAnError(t *testing.T) {
	other := runtest.WriteFile(t, t.TempDir(), "other.jsonl", `{"case":"other","pass":true}`)
	if r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, runtest.VerdictFile(t, "."), other))(t); r.Verdict != result.Error || r.PValue != nil {
		t.Errorf("got %s, p %v", r.Verdict, r.PValue)
	}
}

func TestOnlyCasesThatMovedBeyondChanceAreFlagged(t *testing.T) {
	// The second case's drop has p = 0.028, which is to be expected among twenty.
	a := slices.Concat(runtest.Times(19, runtest.Tally(50, 50)), []string{runtest.Tally(20, 50)})
	b := slices.Concat([]string{runtest.Tally(30, 50), runtest.Tally(45, 50)}, runtest.Times(18, runtest.Tally(50, 50)))
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, runtest.VerdictFile(t, a...), runtest.VerdictFile(t, b...)))(t)
	got := []result.Verdict{r.Cases[0].Verdict, r.Cases[1].Verdict, r.Cases[19].Verdict}
	if !slices.Equal(got, []result.Verdict{result.Regressed, result.Inconclusive, result.Improved}) || *r.Cases[1].PValue > 0.03 || *r.Cases[19].PValue > 1e-9 {
		t.Errorf("got %v, p %v and %v", got, *r.Cases[1].PValue, *r.Cases[19].PValue)
	}
}

// bySide answers by the prompt, which the two named targets set.
func bySide(baseline, candidate *runtest.Scripted, order *[]string) *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		if order != nil {
			*order = append(*order, r.Prompt())
		}
		return map[string]*runtest.Scripted{"A": baseline, "B": candidate}[r.Prompt()].Answer(r)
	}}
}

const twoTargets = "targets: {old: {prompt: A}, new: {prompt: B}}\n"

func TestLiveComparisonInterleavesAFixedNumber(t *testing.T) {
	var order []string
	log := filepath.Join(t.TempDir(), "log.jsonl")
	s := runtest.SuiteOf(t, twoTargets+`tests: [{name: a, golden: "1"}, {name: b, golden: "1"}]`)
	o := runtest.With(driftstat.Options{Target: bySide(runtest.Ladder(), runtest.Constant("0.5"), &order), Concurrency: 1, Samples: 20, Fixed: true, Log: log})
	r := runtest.Must(driftstat.Compare(t.Context(), o, s))(t)
	if got := strings.Join(order, ""); got != strings.Repeat("AB", 40) {
		t.Errorf("drawn in the order %s", got)
	}
	if d := r.Similarity.Difference; r.Baseline.Name != "old" || d.Value > -0.309 || d.Value < -0.31 || !(d.Low < d.Value && d.High < -0.3) {
		t.Errorf("got %s, %+v", r.Baseline.Name, d)
	}
	runtest.SameResult(t, runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{Embedder: o.Embedder}, nil, log))(t), r)
}

func TestOnlyANewViolationRegresses(t *testing.T) {
	s := runtest.SuiteOf(t, twoTargets+"tests: [{name: a, samples: 200, require: [{contains_none: [forbidden]}]}]")
	for baseline, want := range map[string]result.Verdict{"": result.Regressed, "..v": result.NoWorse} {
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: bySide(runtest.Pattern(baseline), runtest.Pattern("v"), nil)}), s))(t)
		if r.Verdict != want {
			t.Errorf("baseline %q: got %s", baseline, r.Verdict)
		}
	}
}

func TestComparingLogsSaysWhenTheyAreUnlike(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "b.jsonl")
	lenient := runtest.SuiteOf(t, runtest.TestsYAML(3, "assert: [{not_empty: true}]"))
	runtest.Eval(t, driftstat.Options{Target: runtest.Constant("bad"), Log: a, Fixed: true}, lenient)
	runtest.Eval(t, driftstat.Options{Target: runtest.Constant("bad"), Log: b, Fixed: true}, runtest.SuiteOf(t, runtest.TestsYAML(3, runtest.WantsGood)))
	r := runtest.Must(driftstat.CompareFiles(t.Context(), runtest.With(driftstat.Options{}), nil, a, b))(t)
	if r.Verdict != result.Regressed || runtest.Warned(r.Warnings, "different_checks") == "" {
		t.Errorf("got %s, %v", r.Verdict, r.Warnings)
	}
	r = runtest.Must(driftstat.CompareFiles(t.Context(), runtest.With(driftstat.Options{}), nil, b, a))(t)
	if r.Verdict != result.Inconclusive || !strings.Contains(r.Reason, "--suite") {
		t.Errorf("a candidate with easier checks: %s: %s", r.Verdict, r.Reason)
	}
	r = runtest.Must(driftstat.CompareFiles(t.Context(), runtest.With(driftstat.Options{}), lenient, a, b))(t)
	if r.Verdict != result.NoWorse || r.Candidate.Passes != 150 {
		t.Errorf("scored alike: %s, %+v", r.Verdict, r.Candidate)
	}
}

func TestARunThatStoppedEarlyIsLabelled(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "b.jsonl")
	s := runtest.SuiteOf(t, runtest.TestsYAML(3, runtest.WantsGood))
	runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good"), Log: a}, s)
	runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good"), Log: b, Fixed: true}, s)
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, a, b))(t)
	if !strings.Contains(runtest.Warned(r.Warnings, "approximate"), "a.jsonl") {
		t.Errorf("got %v", r.Warnings)
	}
}

func TestADeadCaseAmongManyRegresses(t *testing.T) {
	for _, size := range [][2]int{{100, 1}, {300, 6}} {
		target := replying(func(r sampler.Request) sampler.Reply {
			if number, _ := strconv.Atoi(r.Case[1:]); r.Prompt() == "1" && number < size[1] {
				return sampler.Reply{Output: "bad"}
			}
			return sampler.Reply{Output: "good"}
		})
		o := runtest.With(driftstat.Options{Target: target, Concurrency: 1, Log: filepath.Join(t.TempDir(), "log.jsonl")})
		r := runtest.Must(driftstat.Compare(t.Context(), o, contest(t, 2, size[0], runtest.WantsGood)))(t)
		if r.Verdict != result.Regressed || r.Cases[0].Verdict != result.Regressed || r.Spend.Calls > 20*size[0] {
			t.Errorf("%v: %s after %d calls: %s", size, r.Verdict, r.Spend.Calls, r.Reason)
		}
		runtest.SameResult(t, runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, o.Log))(t), r)
	}
}

func TestTwoSidesFarBelowTheirApprovalAreAnError(t *testing.T) {
	s := contest(t, 2, 20, runtest.WantsGood)
	o := runtest.With(driftstat.Options{Target: runtest.Constant("good"), Targets: []string{"m0"}})
	runtest.Must(driftstat.Approve(t.Context(), o, s))(t)
	for want, rates := range map[result.Verdict][]float64{
		result.Error: {0.4, 0.5}, result.Improved: {0.4, 1}, result.NoWorse: {1, 1}, result.Regressed: {0.5, 0.1},
	} {
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: &contenders{rates: rates}}), s))(t)
		if r.Verdict != want || want == result.Error && !strings.Contains(r.Reason, "below its own approval") {
			t.Errorf("%v: got %s: %s", rates, r.Verdict, r.Reason)
		}
	}
}

func TestTheTestAndTheIntervalSpeakOfOneMean(t *testing.T) {
	// Small cases fall while large ones hold, so the totals barely move, but the mean of the cases does.
	a := slices.Concat(runtest.Times(10, runtest.Tally(10, 10)), runtest.Times(10, runtest.Tally(250, 500)))
	b := slices.Concat(runtest.Times(10, runtest.Tally(8, 10)), runtest.Times(10, runtest.Tally(252, 500)))
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, runtest.VerdictFile(t, a...), runtest.VerdictFile(t, b...)))(t)
	if r.Difference.High >= 0 || *r.PValue > r.MeanLevel || r.Verdict != result.Regressed {
		t.Errorf("got %s, %+v, p %v", r.Verdict, r.Difference, *r.PValue)
	}
}

func TestRetriesThatMayHideBadAnswersCountLikeErrors(t *testing.T) {
	dir := t.TempDir()
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
	before := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.Always(0.97)), Fixed: true, Log: filepath.Join(dir, "a.jsonl")}, s)
	after := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good"), Fixed: true, Log: filepath.Join(dir, "b.jsonl")}, s)
	log := string(runtest.Must(os.ReadFile(after.Log))(t))
	for retries, want := range map[string]result.Verdict{
		`"retries":5,`: result.Inconclusive, `"retries":5,"service_retries":5,`: result.Improved,
	} {
		retried := runtest.WriteFile(t, dir, "c.jsonl", strings.ReplaceAll(log, `"sample":1,`, `"sample":1,`+retries))
		if r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil, before.Log, retried))(t); r.Verdict != want {
			t.Errorf("with %s got %s", retries, r.Reason)
		}
	}
}

func TestBothSidesAreHeldToOneCalibration(t *testing.T) {
	const tests = `tests: [{name: a, prompt: p, golden: "1"}, {name: b, prompt: p, golden: "%s"}]`
	version := func(golden string, calibratedOn *runtest.Scripted) *driftstat.Suite {
		s := runtest.SuiteOf(t, fmt.Sprintf(tests, golden))
		if calibratedOn != nil {
			runtest.Must(driftstat.Calibrate(t.Context(), runtest.With(driftstat.Options{Target: calibratedOn}), s))(t)
		}
		return s
	}
	// The built-in threshold would fail this model's every output.
	model := runtest.Constant("0.6")
	for name, sides := range map[string][]*driftstat.Suite{
		"the copy has no file":     {version("1", model), version("1", nil)},
		"the baseline has no file": {version("1", nil), version("1", model)},
		"each has its own":         {version("1", model), version("1", runtest.Constant("0.99"))},
		"one golden differs":       {version("1", model), version("0.6", nil)},
	} {
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: model, Fixed: true}), sides...))(t)
		if r.Baseline.Passes != 100 || r.Candidate.Passes != 100 {
			t.Errorf("%s: %s", name, r.Reason)
		}
	}
}

func TestWarningsSayWhichSideTheyConcern(t *testing.T) {
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, runtest.VerdictFile(t, "..e", "...", "..e"), runtest.VerdictFile(t, "...", "..e", "..e")))(t)
	var got []string
	for _, w := range r.Warnings {
		if w.Code == "errors" {
			got = append(got, w.Case+" "+w.Side)
		}
	}
	if want := []string{"c0 baseline", "c2 ", "c1 candidate"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAComparisonSaysWhereTheRetrievedDocumentsChanged(t *testing.T) {
	target := replying(func(r sampler.Request) sampler.Reply {
		documents := []string{"terms", fmt.Sprint("at random ", runtest.Dice(int(r.Prompt()[0]), r).IntN(3))}
		if r.Case == "refund" {
			documents = append(documents, map[string]string{"A": "30 days", "B": "shipping rates"}[r.Prompt()])
		}
		return sampler.Reply{Output: "good", Context: documents}
	})
	s := runtest.SuiteOf(t, twoTargets+"tests: [{name: refund, "+runtest.WantsGood+"}, {name: other, "+runtest.WantsGood+"}]")
	r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: target, Fixed: true}), s))(t)
	runtest.SameResult(t, r.Cases[0].Context, result.ContextChange{
		Appeared: []result.DocumentChange{{Text: "shipping rates", Candidate: 50}},
		Vanished: []result.DocumentChange{{Text: "30 days", Baseline: 50}},
	})
	if r.Cases[1].Context != nil || r.Verdict != result.NoWorse {
		t.Errorf("got %s, %+v, %v", r.Verdict, r.Cases[1].Context, r.Warnings)
	}
}

func TestAComparisonOfLogsNamesEveryServedModel(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	var logs []string
	for _, model := range []string{"bot-01", "bot-02", "bot-03"} {
		target := replying(func(sampler.Request) sampler.Reply { return sampler.Reply{Output: "good", Model: model} })
		logs = append(logs, runtest.Eval(t, driftstat.Options{Target: target, Log: filepath.Join(t.TempDir(), model+".jsonl")}, s).Log)
	}
	two := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil, logs[:2]...))(t)
	three := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil, logs...))(t)
	if got := fmt.Sprint(two.Run.ServedModels, three.Run.ServedModels); got != "[bot-01 bot-02] [bot-01 bot-02 bot-03]" {
		t.Error(got)
	}
}
