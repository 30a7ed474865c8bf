package driftstat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func times(n int, letters string) []string { return slices.Repeat([]string{letters}, n) }

func TestCompareVerdicts(t *testing.T) {
	steady := times(20, tally(48, 50))
	oneDown := append(times(19, tally(48, 50)), tally(30, 50))
	for _, c := range []struct {
		name    string
		a, b    []string
		options options
		want    result.Verdict
		warning string
	}{
		{"equal", steady, steady, options{}, result.NoWorse, ""},
		{"a broad drop", steady, times(20, tally(45, 50)), options{}, result.Regressed, ""},
		{"a rise", times(20, tally(45, 50)), steady, options{}, result.Improved, ""},
		{"a real drop within the margin", times(200, tally(48, 50)), times(200, tally(47, 50)), options{}, result.NoWorse, "drop_within_margin"},
		{"the same past a narrow margin", times(200, tally(48, 50)), times(200, tally(47, 50)), options{Margin: new(0.01)}, result.Regressed, ""},
		{"one flagged case overrides the margin", steady, oneDown, options{}, result.Regressed, "below_minimum"},
		{"and overrides a rise", times(20, tally(40, 50)), append(times(19, tally(50, 50)), tally(10, 50)), options{}, result.Regressed, ""},
		{"but says little of a population", steady, oneDown, options{Population: true}, result.NoWorse, ""},
		{"a population's drop", steady, slices.Concat(times(10, tally(45, 50)), times(10, tally(42, 50))), options{Population: true}, result.Regressed, ""},
		{"few cases for a population", steady[:5], steady[:5], options{Population: true}, result.Inconclusive, "few_cases"},
		{"thin data", times(3, "...."), times(3, "...x"), options{}, result.Inconclusive, "too_little_data"},
		{"one sample each", times(5, "."), times(5, "."), options{}, result.Inconclusive, "too_little_data"},
		{"equally bad", times(20, tally(5, 50)), times(20, tally(5, 50)), options{}, result.NoWorse, "below_minimum"},
		{"errors lower no rate", times(20, tally(48, 50)+"eee"), times(20, tally(48, 50)+"eee"), options{}, result.NoWorse, "errors"},
		{"more errors could hide a drop", steady, times(20, tally(48, 50)+"eee"), options{}, result.Inconclusive, "more_errors"},
		{"or fake a rise", steady, times(20, tally(48, 48)+"ee"), options{}, result.Inconclusive, "more_errors"},
		{"but cannot undo a clear one", times(20, tally(30, 50)), times(20, tally(48, 48)+"ee"), options{}, result.Improved, "errors"},
		{"nor excuse a drop", steady, times(20, tally(40, 48)+"ee"), options{}, result.Regressed, "errors"},
		{"the baseline's errors could fake a drop", times(20, tally(46, 46)+"eeee"), times(20, tally(46, 50)), options{}, result.Regressed, "more_errors"},
		{"a case lost to errors", steady, append(times(19, tally(0, 50)), strings.Repeat("e", 50)), options{}, result.Error, ""},
		{"one error among many single samples", times(200, "."), append(times(199, "."), "e"), options{}, result.NoWorse, "errors"},
		{"many errors among them", times(200, "."), slices.Concat(times(150, "."), times(50, "e")), options{}, result.Error, ""},
		{"cases on one side only", steady, steady[:18], options{}, result.NoWorse, "unpaired"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := must(driftstat.CompareFiles(t.Context(), c.options, nil, verdictFile(t, c.a...), verdictFile(t, c.b...)))(t)
			if r.Verdict != c.want || c.warning != "" && warned(r.Warnings, c.warning) == "" {
				t.Errorf("got %s (%s), %+v, %v", r.Verdict, r.Reason, r.Difference, r.Warnings)
			}
			if c.warning == "unpaired" && !slices.Equal(r.OnlyBaseline, []string{"c18", "c19"}) {
				t.Errorf("only in the baseline: %v", r.OnlyBaseline)
			}
		})
	}
}

func TestNoSharedCaseIsAnError(t *testing.T) {
	other := writeFile(t, t.TempDir(), "other.jsonl", `{"case":"other","pass":true}`)
	if r := must(driftstat.CompareFiles(t.Context(), options{}, nil, verdictFile(t, "."), other))(t); r.Verdict != result.Error || r.PValue != nil {
		t.Errorf("got %s, p %v", r.Verdict, r.PValue)
	}
}

func TestOnlyCasesThatMovedBeyondChanceAreFlagged(t *testing.T) {
	// The second case's drop has p = 0.028, which is to be expected among twenty.
	a := slices.Concat(times(19, tally(50, 50)), []string{tally(20, 50)})
	b := slices.Concat([]string{tally(30, 50), tally(45, 50)}, times(18, tally(50, 50)))
	r := must(driftstat.CompareFiles(t.Context(), options{}, nil, verdictFile(t, a...), verdictFile(t, b...)))(t)
	got := []result.Verdict{r.Cases[0].Verdict, r.Cases[1].Verdict, r.Cases[19].Verdict}
	if !slices.Equal(got, []result.Verdict{result.Regressed, result.Inconclusive, result.Improved}) || *r.Cases[1].PValue > 0.03 || *r.Cases[19].PValue > 1e-9 {
		t.Errorf("got %v, p %v and %v", got, *r.Cases[1].PValue, *r.Cases[19].PValue)
	}
}

// bySide answers by the prompt, which the two named targets set.
func bySide(baseline, candidate *scripted, order *[]string) *scripted {
	return &scripted{answer: func(r sampler.Request) string {
		if order != nil {
			*order = append(*order, r.Prompt())
		}
		return map[string]*scripted{"A": baseline, "B": candidate}[r.Prompt()].answer(r)
	}}
}

const twoTargets = "targets: {old: {prompt: A}, new: {prompt: B}}\n"

func TestLiveComparisonInterleavesAFixedNumber(t *testing.T) {
	var order []string
	log := filepath.Join(t.TempDir(), "log.jsonl")
	s := suiteOf(t, twoTargets+`tests: [{name: a, golden: "1"}, {name: b, golden: "1"}]`)
	o := with(options{Target: bySide(ladder(), constant("0.5"), &order), Concurrency: 1, Samples: 20, Log: log})
	r := must(driftstat.Compare(t.Context(), o, s))(t)
	if got := strings.Join(order, ""); got != strings.Repeat("AB", 40) {
		t.Errorf("drawn in the order %s", got)
	}
	if d := r.Similarity.Difference; r.Baseline.Name != "old" || d.Value > -0.309 || d.Value < -0.31 || !(d.Low < d.Value && d.High < -0.3) {
		t.Errorf("got %s, %+v", r.Baseline.Name, d)
	}
	sameResult(t, must(driftstat.CompareFiles(t.Context(), options{Embedder: o.Embedder}, nil, log))(t), r)
}

func TestOnlyANewViolationRegresses(t *testing.T) {
	s := suiteOf(t, twoTargets+"tests: [{name: a, samples: 200, require: [{contains_none: [forbidden]}]}]")
	for baseline, want := range map[string]result.Verdict{"": result.Regressed, "..v": result.NoWorse} {
		r := must(driftstat.Compare(t.Context(), with(options{Target: bySide(pattern(baseline), pattern("v"), nil)}), s))(t)
		if r.Verdict != want {
			t.Errorf("baseline %q: got %s", baseline, r.Verdict)
		}
	}
}

func TestComparingLogsSaysWhenTheyAreUnlike(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "b.jsonl")
	lenient := suiteOf(t, testsYAML(3, "assert: [{not_empty: true}]"))
	eval(t, options{Target: constant("bad"), Log: a}, lenient)
	eval(t, options{Target: constant("bad"), Log: b, Fixed: true}, suiteOf(t, testsYAML(3, wantsGood)))
	r := must(driftstat.CompareFiles(t.Context(), with(options{}), nil, a, b))(t)
	if r.Verdict != result.Regressed || warned(r.Warnings, "different_checks") == "" || !strings.Contains(warned(r.Warnings, "approximate"), "a.jsonl") {
		t.Errorf("got %s, %v", r.Verdict, r.Warnings)
	}
	r = must(driftstat.CompareFiles(t.Context(), with(options{}), lenient, a, b))(t)
	if r.Verdict != result.NoWorse || r.Candidate.Passes != 150 {
		t.Errorf("scored alike: %s, %+v", r.Verdict, r.Candidate)
	}
}

func TestTheTestAndTheIntervalSpeakOfOneMean(t *testing.T) {
	// Small cases fall while large ones hold, so the totals barely move, but the mean of the cases does.
	a := slices.Concat(times(10, tally(10, 10)), times(10, tally(250, 500)))
	b := slices.Concat(times(10, tally(8, 10)), times(10, tally(252, 500)))
	r := must(driftstat.CompareFiles(t.Context(), options{}, nil, verdictFile(t, a...), verdictFile(t, b...)))(t)
	if r.Difference.High >= 0 || *r.PValue > r.MeanLevel || r.Verdict != result.Regressed {
		t.Errorf("got %s, %+v, p %v", r.Verdict, r.Difference, *r.PValue)
	}
}

func TestRetriesThatMayHideBadAnswersCountLikeErrors(t *testing.T) {
	dir := t.TempDir()
	s := suiteOf(t, testsYAML(20, wantsGood))
	before := eval(t, options{Target: coin(1, always(0.97)), Fixed: true, Log: filepath.Join(dir, "a.jsonl")}, s)
	after := eval(t, options{Target: constant("good"), Fixed: true, Log: filepath.Join(dir, "b.jsonl")}, s)
	log := string(must(os.ReadFile(after.Log))(t))
	for retries, want := range map[string]result.Verdict{
		`"retries":5,`: result.Inconclusive, `"retries":5,"service_retries":5,`: result.Improved,
	} {
		retried := writeFile(t, dir, "c.jsonl", strings.ReplaceAll(log, `"sample":1,`, `"sample":1,`+retries))
		if r := must(driftstat.CompareFiles(t.Context(), options{NoShift: true}, nil, before.Log, retried))(t); r.Verdict != want {
			t.Errorf("with %s got %s", retries, r.Reason)
		}
	}
}

func TestBothSidesAreHeldToOneCalibration(t *testing.T) {
	const tests = `tests: [{name: a, prompt: p, golden: "1"}, {name: b, prompt: p, golden: "%s"}]`
	version := func(golden string, calibratedOn *scripted) *driftstat.Suite {
		s := suiteOf(t, fmt.Sprintf(tests, golden))
		if calibratedOn != nil {
			must(driftstat.Calibrate(t.Context(), with(options{Target: calibratedOn}), s))(t)
		}
		return s
	}
	// The built-in threshold would fail this model's every output.
	model := constant("0.6")
	for name, sides := range map[string][]*driftstat.Suite{
		"the copy has no file":     {version("1", model), version("1", nil)},
		"the baseline has no file": {version("1", nil), version("1", model)},
		"each has its own":         {version("1", model), version("1", constant("0.99"))},
		"one golden differs":       {version("1", model), version("0.6", nil)},
	} {
		r := must(driftstat.Compare(t.Context(), with(options{Target: model}), sides...))(t)
		if r.Baseline.Passes != 100 || r.Candidate.Passes != 100 {
			t.Errorf("%s: %s", name, r.Reason)
		}
	}
}

func TestWarningsSayWhichSideTheyConcern(t *testing.T) {
	r := must(driftstat.CompareFiles(t.Context(), options{}, nil, verdictFile(t, "..e", "...", "..e"), verdictFile(t, "...", "..e", "..e")))(t)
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
		documents := []string{"terms", fmt.Sprint("at random ", dice(int(r.Prompt()[0]), r).IntN(3))}
		if r.Case == "refund" {
			documents = append(documents, map[string]string{"A": "30 days", "B": "shipping rates"}[r.Prompt()])
		}
		return sampler.Reply{Output: "good", Context: documents}
	})
	s := suiteOf(t, twoTargets+"tests: [{name: refund, "+wantsGood+"}, {name: other, "+wantsGood+"}]")
	r := must(driftstat.Compare(t.Context(), with(options{Target: target}), s))(t)
	sameResult(t, r.Cases[0].Context, result.ContextChange{
		Appeared: []result.DocumentChange{{Text: "shipping rates", Candidate: 50}},
		Vanished: []result.DocumentChange{{Text: "30 days", Baseline: 50}},
	})
	if r.Cases[1].Context != nil || r.Verdict != result.NoWorse || !strings.Contains(warned(r.Warnings, "context_changed"), "(refund)") {
		t.Errorf("got %s, %+v, %v", r.Verdict, r.Cases[1].Context, r.Warnings)
	}
}

func TestAComparisonOfLogsNamesEveryServedModel(t *testing.T) {
	s := suiteOf(t, testsYAML(2, wantsGood))
	var logs []string
	for _, model := range []string{"bot-01", "bot-02", "bot-03"} {
		target := replying(func(sampler.Request) sampler.Reply { return sampler.Reply{Output: "good", Model: model} })
		logs = append(logs, eval(t, options{Target: target, Log: filepath.Join(t.TempDir(), model+".jsonl")}, s).Log)
	}
	two := must(driftstat.CompareFiles(t.Context(), options{NoShift: true}, nil, logs[:2]...))(t)
	three := must(driftstat.RankFiles(t.Context(), options{NoShift: true}, nil, logs...))(t)
	if got := fmt.Sprint(two.Run.ServedModels, three.Run.ServedModels); got != "[bot-01 bot-02] [bot-01 bot-02 bot-03]" {
		t.Error(got)
	}
}
