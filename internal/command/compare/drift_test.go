package compare_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// opening answers well, with a number of its own, after the words that each side opens with.
func opening(words ...string) replying {
	return func(r sampler.Request) sampler.Reply {
		side := int(r.Prompt()[0] - '0')
		return sampler.Reply{Output: fmt.Sprintf("%sa good answer is number %d", words[side], runtest.Dice(side, r).IntN(9))}
	}
}

func TestAChangeOfWordingIsShownAndFailsOnlyWhereItMust(t *testing.T) {
	const checked = "defaults: {assert: [contains: good]}\n"
	for _, c := range []struct {
		name, keys, opens string
		options           driftstat.Options
		want              result.Verdict
		changed           bool
	}{
		{"with a check", checked, "Sure, ", driftstat.Options{}, result.NoWorse, true},
		{"on_change: fail", checked + "on_change: fail\n", "Sure, ", driftstat.Options{}, result.Regressed, true},
		{"an ignored phrase", checked + "on_change: fail\nignore: ['Sure,']\n", "Sure, ", driftstat.Options{}, result.NoWorse, false},
		{"no check", "", "Sure, ", driftstat.Options{}, result.Regressed, true},
		{"no check and no change", "", "", driftstat.Options{}, result.NoWorse, false},
		{"no check and no test", "", "Sure, ", driftstat.Options{NoShift: true}, result.Inconclusive, false},
	} {
		s := runtest.SuiteOf(t, c.keys+"targets: {old: {prompt: '0'}, new: {prompt: '1'}}\ntests: [{name: a}, {name: b}, {name: c}, {name: d}]")
		c.options.Target = opening("", c.opens)
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(c.options), s))(t)
		said := strings.Contains(r.Reason, `"Sure, a good answer is number" opens 100% of answers, and opened 0%`)
		if r.Verdict != c.want || (r.Drift != nil && r.Drift.Changed) != c.changed || said != c.changed {
			t.Errorf("%s: got %s: %s", c.name, r.Verdict, r.Reason)
		}
	}
}

func TestBareOutputsAreComparedByTheirWording(t *testing.T) {
	file := func(name, opens string) string {
		var lines []string
		for i := range 40 {
			lines = append(lines, fmt.Sprintf(`{"case":"c%d","output":"%s%d is a number like any other"}`, i, opens, i))
		}
		return runtest.WriteFile(t, t.TempDir(), name, strings.Join(lines, "\n"))
	}
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, file("a.jsonl", ""), file("b.jsonl", "Well: ")))(t)
	if r.Verdict != result.Regressed || r.Drift.Phrases[0].Text != "Well:" {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestAResumedComparisonRemembersToLeaveTheWordingOut(t *testing.T) {
	s, log := contest(t, 2, 10, "assert: [contains: good]"), filepath.Join(t.TempDir(), "log.jsonl")
	o := driftstat.Options{Target: opening("", "Sure, "), NoShift: true, MaxCalls: 10, Log: log}
	if _, err := driftstat.Compare(t.Context(), o, s); err == nil {
		t.Fatal("the run was not cut short")
	}
	if r := runtest.Must(driftstat.Compare(t.Context(), driftstat.Options{Target: o.Target, Resume: log}))(t); r.Drift != nil || !r.OK() {
		t.Errorf("got %s, %+v", r.Verdict, r.Drift)
	}
}

// scoring gives each side an output whose f1 lies about its mean, at its price.
func scoring(means, costs []float64) replying {
	return func(r sampler.Request) sampler.Reply {
		side := int(r.Prompt()[0] - '0')
		f1 := means[side] + 0.1*runtest.Dice(side, r).NormFloat64()
		return sampler.Reply{Output: fmt.Sprintf(`{"good":%.3f}`, f1), CostUSD: &costs[side]}
	}
}

const scored = "assert: [contains: good], scores: {f1: {jq: .good}}"

func TestMeasuresAreHeldToTheBaseline(t *testing.T) {
	for _, c := range []struct {
		means, costs []float64
		models       []string
		want         result.Verdict
		moved        string
	}{
		{[]float64{0.7, 0.7}, []float64{1, 1}, nil, result.NoWorse, ""},
		{[]float64{0.7, 0.8}, []float64{2, 1}, nil, result.NoWorse, ""},
		{[]float64{0.7, 0.6}, []float64{1, 1}, nil, result.Regressed, "f1"},
		{[]float64{0.7, 0.7}, []float64{1, 2}, nil, result.Regressed, "cost"},
		{[]float64{0.7, 0.7}, []float64{1, 2}, []string{"small", "large"}, result.NoWorse, "cost"},
	} {
		o := runtest.With(driftstat.Options{Target: scoring(c.means, c.costs), Models: c.models, Targets: []string{"m0", "m1"}})
		r := runtest.Must(driftstat.Compare(t.Context(), o, contest(t, 2, 20, scored)))(t)
		moved := ""
		if i := slices.IndexFunc(r.Measures, result.Measure.Moved); i >= 0 {
			moved = r.Measures[i].Name
		}
		if r.Verdict != c.want || moved != c.moved {
			t.Errorf("%+v: got %s, with %q moved: %s", c, r.Verdict, moved, r.Reason)
		}
	}
}

func TestARankingNeverChoosesASideThatAMeasureRejects(t *testing.T) {
	for _, c := range []struct {
		means, costs []float64
		want         string
	}{{[]float64{0.8, 0.8, 0.4}, []float64{9, 5, 1}, "m1"}, {[]float64{0.4, 0.8, 0.8}, []float64{1, 9, 9}, "m1"}} {
		o := runtest.With(driftstat.Options{Target: scoring(c.means, c.costs)})
		r := runtest.Must(driftstat.Compare(t.Context(), o, contest(t, 3, 20, scored)))(t)
		if nameOr(r.Chosen) != c.want || !strings.Contains(r.Reason, "is ruled out: beside") || strings.Contains(r.Reason, "cheapest") {
			t.Errorf("%v: %s", c.means, r.Reason)
		}
	}
}

func TestSidesCanBeRankedOnAScore(t *testing.T) {
	target := scoring([]float64{0.5, 0.8, 0.79}, []float64{1, 9, 3})
	for keys, want := range map[string][2]string{
		scored: {"m1", "m2"}, "scores: {f1: {jq: .good, lower_is_better: true}}": {"m0", "m0"},
	} {
		o := runtest.With(driftstat.Options{Target: target, By: "f1", Log: filepath.Join(t.TempDir(), "log.jsonl")})
		r := runtest.Must(driftstat.Compare(t.Context(), o, contest(t, 3, 20, keys)))(t)
		last := r.Models[2]
		gap := last.Scores["f1"] - r.Models[0].Scores["f1"]
		if [2]string{nameOr(r.Best), nameOr(r.Chosen)} != want || last.Standing != result.Beaten || gap < last.Difference.Low || gap > last.Difference.High {
			t.Errorf("%s: %s %+v", keys, r.Reason, last.Difference)
		}
		runtest.SameResult(t, runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, o.Log))(t), r)
	}
	for by, want := range map[string]string{"f2": `no test of`, "cost": "--by takes"} {
		_, err := driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: target, By: by}), contest(t, 3, 1, scored))
		runtest.WantError(t, err, want)
	}
}
