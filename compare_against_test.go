package driftstat_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// A fall is a suite that stays above its minimum while it gets worse, and a log of it from before.
type fall struct {
	dir, before string
	suite       *driftstat.Suite
}

func newFall(t *testing.T, o options) fall {
	f := fall{dir: t.TempDir()}
	f.before = f.path("before")
	f.suite = suiteIn(t, f.dir, testsYAML(8, "min_pass_rate: 0.5, "+wantsGood))
	o.Target = coin(1, always(0.99))
	o.Log = f.before
	eval(t, o, f.suite)
	return f
}

func (f fall) path(name string) string { return filepath.Join(f.dir, name+".jsonl") }

// after returns the options of a run that regresses.
func (f fall) after(log string) options {
	return options{Target: coin(2, always(0.75)), Fixed: true, Against: f.before, NoShift: true, Log: f.path(log), Concurrency: 1}
}

func (f fall) deleteBefore(t *testing.T) {
	if err := os.Remove(f.before); err != nil {
		t.Fatal(err)
	}
}

func reportOn(t *testing.T, o options, log string) *result.Result {
	t.Helper()
	return must(driftstat.Report(t.Context(), with(o), log, nil))(t)
}

func wantRegression(t *testing.T, r *result.Result) {
	t.Helper()
	if r.Verdict != result.Fail || r.Against == nil || r.Against.Verdict != result.Regressed {
		t.Fatalf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestAReportGivesTheComparisonAgainWithoutTheBaseline(t *testing.T) {
	for name, before := range map[string]options{"fixed": {Fixed: true}, "stopped": {}, "adaptive": {Gate: "adaptive"}} {
		t.Run(name, func(t *testing.T) {
			f := newFall(t, before)
			night := eval(t, f.after("night"), f.suite)
			wantRegression(t, night)
			sameResult(t, reportOn(t, options{}, night.Log), night)

			// Another run under the same name is not the baseline.
			f.deleteBefore(t)
			eval(t, options{Target: coin(3, always(0.7)), Fixed: true, Log: f.before}, f.suite)
			sameResult(t, reportOn(t, options{}, night.Log), night)

			f.deleteBefore(t)
			sameResult(t, reportOn(t, options{}, night.Log), night)
			if r := reportOn(t, options{Filter: "c[01]"}, night.Log); len(r.Against.Cases) != 2 || len(r.Against.OnlyBaseline) > 0 {
				t.Errorf("filtered: %d cases, and left out %v", len(r.Against.Cases), r.Against.OnlyBaseline)
			}
		})
	}
}

func TestAStoredBaselineKeepsSimilaritiesPathsAndDocuments(t *testing.T) {
	dir := t.TempDir()
	agent := func(output, action string) sampler.Target {
		return replying(func(r sampler.Request) sampler.Reply {
			return sampler.Reply{Output: fmt.Sprint(output, r.Index%7), Steps: []sampler.Step{{Action: action}}, Context: []string{action}}
		})
	}
	s := suiteIn(t, dir, testsYAML(2, `golden: "1", similarity: 0.5, samples: 30`))
	before := eval(t, options{Target: agent("0.9", "search"), Fixed: true, Log: filepath.Join(dir, "a.jsonl")}, s)
	night := eval(t, options{Target: agent("0.7", "guess"), Fixed: true, Against: before.Log, Log: filepath.Join(dir, "b.jsonl")}, s)
	c := night.Against.Cases[0]
	if c.Similarity == nil || len(c.Trajectory.Vanished) != 1 || c.Context == nil || !night.Against.Shift.Detected {
		t.Fatalf("got %+v", c)
	}
	sameResult(t, reportOn(t, options{}, night.Log), night)

	if err := os.Remove(before.Log); err != nil {
		t.Fatal(err)
	}
	again := reportOn(t, options{}, night.Log)
	sameResult(t, again, night, "shift", "warnings")
	if again.Against.Shift != nil || warned(again.Against.Warnings, "shift_skipped") == "" {
		t.Errorf("without the baseline's outputs: %v", again.Against.Warnings)
	}
}

func TestAResumedRunKeepsItsBaseline(t *testing.T) {
	f := newFall(t, options{Fixed: true})
	whole := eval(t, f.after("whole"), f.suite)
	cut := f.after("cut")
	cut.MaxCalls = 100
	if r, err := driftstat.Eval(t.Context(), with(cut), f.suite); err == nil || r.Against != nil {
		t.Fatalf("the run was not cut short: %v", err)
	}
	f.deleteBefore(t)
	resumed := eval(t, options{Target: cut.Target, Resume: cut.Log, Concurrency: 1})
	wantRegression(t, resumed)
	sameResult(t, resumed, whole, "log", "run", "name")
}

func TestFlagsAddedOnResumingAreKeptInTheLog(t *testing.T) {
	f := newFall(t, options{Fixed: true})
	first := f.after("night")
	first.Against = ""
	first.MaxCalls = 50
	_, err := driftstat.Eval(t.Context(), with(first), f.suite)
	wantError(t, err, "--max-calls")

	again := options{Target: first.Target, Resume: first.Log, Concurrency: 1}
	second := again
	second.Against = f.before
	second.Strict = true
	second.NoShift = true
	second.MaxCalls = 100
	_, err = driftstat.Eval(t.Context(), with(second), f.suite)
	wantError(t, err, "--max-calls")

	f.deleteBefore(t)
	night := eval(t, again)
	wantRegression(t, night)
	if !night.Strict {
		t.Error("--strict was lost")
	}
	sameResult(t, reportOn(t, options{}, first.Log), night)
}

func TestMergedShardsAreComparedAsOneRun(t *testing.T) {
	for _, ownBaselines := range []bool{false, true} {
		f := newFall(t, options{Fixed: true})
		whole := eval(t, f.after("whole"), f.suite)
		var logs []string
		for i, shard := range []string{"1/2", "2/2"} {
			o := f.after(fmt.Sprint("shard", i))
			o.Shard = shard
			if ownBaselines {
				o.Against = f.path(fmt.Sprint("before", i))
				eval(t, options{Target: coin(1, always(0.99)), Fixed: true, Shard: shard, Log: o.Against}, f.suite)
			}
			logs = append(logs, eval(t, o, f.suite).Log)
		}
		f.deleteBefore(t)
		merged := must(driftstat.Merge(t.Context(), options{Log: f.path("merged")}, logs...))(t)
		wantRegression(t, merged)
		sameResult(t, merged.Against.Baseline.Summary, whole.Against.Baseline.Summary, "pass_rate", "pass_at_k", "pass_hat_k")
		if got, want := *merged.Against.PValue, *whole.Against.PValue; got/want < 0.999 || got/want > 1.001 {
			t.Errorf("p is %v, and %v without shards", got, want)
		}
		sameResult(t, reportOn(t, options{}, merged.Log), merged)
	}
}

func TestALogThatKeepsNoBaselineSaysWhenItIsMissing(t *testing.T) {
	f := newFall(t, options{Fixed: true})
	night := eval(t, f.after("night"), f.suite)
	header, rest, _ := strings.Cut(string(must(os.ReadFile(night.Log))(t)), "\n")
	header = regexp.MustCompile(`"against":\[.*"no_shift":true\}\]`).ReplaceAllString(header, `"unknown":0`)
	old := writeFile(t, f.dir, "old.jsonl", header+"\n"+rest)
	wantRegression(t, reportOn(t, options{NoShift: true}, old))

	f.deleteBefore(t)
	r := reportOn(t, options{}, old)
	if r.Against != nil || warned(r.Warnings, "comparison_missing") == "" || !strings.Contains(r.Reason, "is missing") {
		t.Errorf("got %q, %v", r.Reason, r.Warnings)
	}
}

func TestADamagedBaselineInAHeaderIsRefused(t *testing.T) {
	f := newFall(t, options{Fixed: true})
	log := string(must(os.ReadFile(eval(t, f.after("night"), f.suite).Log))(t))
	start := strings.Index(log, `"against":[`)
	for _, edit := range [][2]string{{`"passes":`, `"passes":9`}, {`"cases":[`, `"cases":[null,`}, {`"tests":`, `"tests":-`}, {`"count":`, `"count":-`}, {`"names":[`, `"names":[1,`}} {
		damaged := writeFile(t, f.dir, "damaged.jsonl", log[:start]+strings.Replace(log[start:], edit[0], edit[1], 1))
		_, err := driftstat.Report(t.Context(), options{}, damaged, nil)
		wantError(t, err, "damaged.jsonl", "header is damaged")
	}
}

func TestARenamedCaseIsComparedWithItsFormerSelf(t *testing.T) {
	f := newFall(t, options{Fixed: true})
	renamed := suiteOf(t, "tests: [{name: new, was: c0, prompt: p, min_pass_rate: 0.5, "+wantsGood+"}]")
	wantRegression(t, eval(t, f.after("night"), renamed))
}

func TestNoNumberInAStoredBaselineCanCrashAReport(t *testing.T) {
	inCopyOf(t, "comparisons")
	log := string(must(os.ReadFile("against.jsonl"))(t))
	start := strings.Index(log, `"against":[`)
	firstCase := log[start : start+strings.Index(log[start:], `"name":"b"`)]
	refused := 0
	for _, place := range regexp.MustCompile(`:[0-9.]+`).FindAllStringIndex(firstCase, -1) {
		for _, number := range []string{"-1", "0", "1", "9999", "1e30"} {
			writeFile(t, ".", "changed.jsonl", log[:start+place[0]+1]+number+log[start+place[1]:])
			r, err := driftstat.Report(t.Context(), options{}, "changed.jsonl", nil)
			if err != nil {
				wantError(t, err, "header is damaged")
				refused++
			} else if _, err := json.Marshal(r); err != nil {
				t.Errorf("%s at %d: %v", number, place[0], err)
			}
		}
	}
	if refused == 0 {
		t.Error("no change was refused")
	}
}
