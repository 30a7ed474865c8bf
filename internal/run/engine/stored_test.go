package engine_test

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

func outputsFile(t testing.TB, dir string, outputs ...string) string {
	var b strings.Builder
	for i, output := range outputs {
		fmt.Fprintf(&b, `{"case":"c0","sample":%d,"output":%q}`+"\n", 10*(len(outputs)-i), output)
	}
	return runtest.WriteFile(t, dir, "outputs.jsonl", b.String())
}

func TestReplayUsesEachSampleOnceAndNeverStopsEarly(t *testing.T) {
	dir := t.TempDir()
	outputsFile(t, dir, append(runtest.Times(60, "good"), runtest.Times(10, "bad")...)...) // the bad ones have the lowest numbers
	s := runtest.SuiteIn(t, dir, "provider: replay\nconfig: {path: outputs.jsonl}"+runtest.TestsYAML(2, runtest.WantsGood))
	for samples, want := range map[int]string{0: "inconclusive 60/70", 12: "fail 2/12", 500: "inconclusive 60/70"} {
		r := runtest.Eval(t, driftstat.Options{Samples: samples, Log: filepath.Join(t.TempDir(), "log.jsonl")}, s)
		if runtest.Brief(r.Cases[0]) != want || runtest.Brief(r.Cases[1]) != "error 0/0" || r.Spend.Calls != 0 {
			t.Errorf("--samples %d: got %s and %s", samples, runtest.Brief(r.Cases[0]), runtest.Brief(r.Cases[1]))
		}
		runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, r.Log, nil))(t), r)
	}
}

func TestOutputsWithoutVerdictsNeedASuite(t *testing.T) {
	path := outputsFile(t, t.TempDir(), "good", "<think>good?</think>bad")
	_, err := driftstat.Report(t.Context(), driftstat.Options{}, path, nil)
	runtest.WantError(t, err, "add --suite")
	if r := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, path, runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood))))(t); r.Summary.Passes != 1 || r.Summary.Samples != 2 {
		t.Errorf("got %s", runtest.Brief(r.Cases[0]))
	}
	_, err = driftstat.Report(t.Context(), driftstat.Options{}, path, runtest.SuiteOf(t, "tests: [{name: other, "+runtest.WantsGood+"}]"))
	runtest.WantError(t, err, "has no sample of any test", `"c0"`)
}

func TestScoringAgainKeepsTheStoppingRule(t *testing.T) {
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	first := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.Always(0.75)), Log: log, Concurrency: 200}, s)
	runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, s))(t), first, "spend")

	lenient := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, runtest.SuiteOf(t, runtest.TestsYAML(20, "assert: [{not_empty: true}]"))))(t)
	if lenient.Summary.Passes != lenient.Summary.Samples || lenient.Summary.Samples != first.Summary.Samples || !lenient.OK() {
		t.Errorf("got %s, %+v, %v", lenient.Verdict, lenient.Summary, lenient.Warnings)
	}
}

func TestEveryCutOfALogResumesToTheSameResult(t *testing.T) {
	dir := t.TempDir()
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(3, `golden: "1", similarity: 0.75, samples: 12, min_pass_rate: 0.7`)), filepath.Join(dir, "whole.jsonl")
	whole := runtest.Eval(t, driftstat.Options{Target: runtest.Similar(1), Log: log, Strict: true}, s)
	data := string(runtest.Must(os.ReadFile(log))(t))
	for cut := strings.Index(data, "\n"); cut <= len(data); cut += 101 {
		torn := runtest.WriteFile(t, dir, "torn.jsonl", data[:cut])
		before := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, torn, nil))(t)
		if before.Summary.Samples < whole.Summary.Samples && before.Verdict != result.Error && before.Verdict != result.Fail {
			t.Errorf("cut at %d: an unfinished run is %s", cut, before.Verdict)
		}
		resumed := runtest.Eval(t, driftstat.Options{Target: runtest.Similar(1), Resume: torn})
		runtest.SameResult(t, resumed, whole, "log", "spend")
		runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, torn, nil))(t), resumed)
	}
}

func TestResumeRefusesAChangedRun(t *testing.T) {
	dir := t.TempDir()
	log, yaml := filepath.Join(dir, "log.jsonl"), "model: a"+runtest.TestsYAML(2, runtest.WantsGood)
	_, err := driftstat.Eval(t.Context(), driftstat.Options{Target: runtest.Pattern(""), Log: log, MaxCalls: 5, Samples: 40}, runtest.SuiteIn(t, dir, yaml))
	runtest.WantError(t, err, "the budget is spent")
	before := runtest.Must(os.ReadFile(log))(t)
	for _, c := range []struct {
		old, new string
		options  driftstat.Options
		want     string
	}{
		{"model: a", "model: b", driftstat.Options{}, `model was "a" and is now "b"`},
		{"c1, prompt: p", "c1, prompt: q", driftstat.Options{}, `in the test "c1", the prompt was`},
		{"contains: good", "contains: fine", driftstat.Options{}, `in the test "c0", assert was`},
		{"c1", "c9", driftstat.Options{}, `the test "c1" is gone`},
		{"", "", driftstat.Options{Samples: 45}, "samples was 40 and is now 45"},
	} {
		runtest.SuiteIn(t, dir, strings.Replace(yaml, c.old, c.new, 1))
		c.options.Target, c.options.Resume = runtest.Pattern(""), log
		_, err := driftstat.Eval(t.Context(), c.options)
		runtest.WantError(t, err, "cannot resume", c.want)
	}
	_, err = driftstat.Eval(t.Context(), driftstat.Options{Target: runtest.Pattern(""), Log: log}, runtest.SuiteIn(t, dir, yaml))
	if runtest.WantError(t, err, "will not be overwritten"); string(runtest.Must(os.ReadFile(log))(t)) != string(before) {
		t.Error("a refusal changed the log")
	}
}

func TestErroredSamplesAreDrawnAgainOnlyIfAsked(t *testing.T) {
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	runtest.Eval(t, driftstat.Options{Target: runtest.Pattern("..." + strings.Repeat("e", 50)), Log: log}, s)
	target := runtest.Pattern("")
	if r := runtest.Eval(t, driftstat.Options{Target: target, Resume: log}); runtest.Brief(r.Cases[0]) != "error 3/3+6e" || target.Calls.Load() > 0 {
		t.Errorf("got %s after %d calls", runtest.Brief(r.Cases[0]), target.Calls.Load())
	}
	r := runtest.Eval(t, driftstat.Options{Target: target, Resume: log, RetryErrors: true})
	if runtest.Brief(r.Cases[0]) != "pass 18/18" || target.Calls.Load() != 15 {
		t.Errorf("got %s after %d calls", runtest.Brief(r.Cases[0]), target.Calls.Load())
	}
	runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t), r, "spend")
}
