package driftstat_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
)

// sameResult compares results by their JSON, but for timings and the fields named.
func sameResult(t testing.TB, got, want any, ignored ...string) {
	t.Helper()
	decoded := func(outcome any) (fields map[string]any) {
		if err := json.Unmarshal(must(json.Marshal(outcome))(t), &fields); err != nil {
			t.Fatal(err)
		}
		return fields
	}
	skip := cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return name == "latency_ms" || slices.Contains(ignored, name) })
	if diff := cmp.Diff(decoded(want), decoded(got), skip); diff != "" {
		t.Errorf("the results differ (-want +got):\n%s", diff)
	}
}

func outputsFile(t testing.TB, dir string, outputs ...string) string {
	var b strings.Builder
	for i, output := range outputs {
		fmt.Fprintf(&b, `{"case":"c0","sample":%d,"output":%q}`+"\n", 10*(len(outputs)-i), output)
	}
	return writeFile(t, dir, "outputs.jsonl", b.String())
}

func TestReplayUsesEachSampleOnceAndNeverStopsEarly(t *testing.T) {
	dir := t.TempDir()
	outputsFile(t, dir, append(times(60, "good"), times(10, "bad")...)...) // the bad ones have the lowest numbers
	s := suiteIn(t, dir, "provider: replay\nconfig: {path: outputs.jsonl}"+testsYAML(2, wantsGood))
	for samples, want := range map[int]string{0: "inconclusive 60/70", 12: "fail 2/12", 500: "inconclusive 60/70"} {
		r := eval(t, options{Samples: samples, Log: filepath.Join(t.TempDir(), "log.jsonl")}, s)
		if brief(r.Cases[0]) != want || brief(r.Cases[1]) != "error 0/0" || r.Spend.Calls != 0 {
			t.Errorf("--samples %d: got %s and %s", samples, brief(r.Cases[0]), brief(r.Cases[1]))
		}
		sameResult(t, must(driftstat.Report(t.Context(), options{}, r.Log, nil))(t), r)
	}
}

func TestOutputsWithoutVerdictsNeedASuite(t *testing.T) {
	path := outputsFile(t, t.TempDir(), "good", "<think>good?</think>bad")
	_, err := driftstat.Report(t.Context(), options{}, path, nil)
	wantError(t, err, "add --suite")
	if r := must(driftstat.Report(t.Context(), options{}, path, suiteOf(t, testsYAML(1, wantsGood))))(t); r.Summary.Passes != 1 || r.Summary.Samples != 2 {
		t.Errorf("got %s", brief(r.Cases[0]))
	}
	_, err = driftstat.Report(t.Context(), options{}, path, suiteOf(t, "tests: [{name: other, "+wantsGood+"}]"))
	wantError(t, err, "has no sample of any test", `"c0"`)
}

func TestScoringAgainKeepsTheStoppingRule(t *testing.T) {
	s, log := suiteOf(t, testsYAML(20, wantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	first := eval(t, options{Target: coin(1, always(0.75)), Log: log, Concurrency: 200}, s)
	sameResult(t, must(driftstat.Report(t.Context(), options{}, log, s))(t), first, "spend")

	lenient := must(driftstat.Report(t.Context(), options{}, log, suiteOf(t, testsYAML(20, "assert: [{not_empty: true}]"))))(t)
	if lenient.Summary.Passes != lenient.Summary.Samples || lenient.Verdict != result.Inconclusive || warned(lenient.Warnings, "unfinished") == "" {
		t.Errorf("got %s, %+v, %v", lenient.Verdict, lenient.Summary, lenient.Warnings)
	}
}

func TestEveryCutOfALogResumesToTheSameResult(t *testing.T) {
	dir := t.TempDir()
	s, log := suiteOf(t, testsYAML(3, `golden: "1", similarity: 0.75, samples: 12, min_pass_rate: 0.7`)), filepath.Join(dir, "whole.jsonl")
	whole := eval(t, options{Target: similar(1), Log: log, Strict: true}, s)
	data := string(must(os.ReadFile(log))(t))
	for cut := strings.Index(data, "\n"); cut <= len(data); cut += 101 {
		torn := writeFile(t, dir, "torn.jsonl", data[:cut])
		before := must(driftstat.Report(t.Context(), options{}, torn, nil))(t)
		if before.Summary.Samples < whole.Summary.Samples && before.Verdict != result.Error && before.Verdict != result.Fail {
			t.Errorf("cut at %d: an unfinished run is %s", cut, before.Verdict)
		}
		resumed := eval(t, options{Target: similar(1), Resume: torn})
		sameResult(t, resumed, whole, "log", "spend")
		sameResult(t, must(driftstat.Report(t.Context(), options{}, torn, nil))(t), resumed)
	}
}

func TestResumeRefusesAChangedRun(t *testing.T) {
	dir := t.TempDir()
	log, yaml := filepath.Join(dir, "log.jsonl"), "model: a"+testsYAML(2, wantsGood)
	_, err := driftstat.Eval(t.Context(), options{Target: pattern(""), Log: log, MaxCalls: 5, Samples: 40}, suiteIn(t, dir, yaml))
	wantError(t, err, "the budget is spent")
	before := must(os.ReadFile(log))(t)
	for _, c := range []struct {
		old, new string
		options  options
		want     string
	}{
		{"model: a", "model: b", options{}, `model was "a" and is now "b"`},
		{"c1, prompt: p", "c1, prompt: q", options{}, `in the test "c1", the prompt was`},
		{"contains: good", "contains: fine", options{}, `in the test "c0", assert was`},
		{"c1", "c9", options{}, `the test "c1" is gone`},
		{"", "", options{Samples: 45}, "samples was 40 and is now 45"},
	} {
		suiteIn(t, dir, strings.Replace(yaml, c.old, c.new, 1))
		c.options.Target, c.options.Resume = pattern(""), log
		_, err := driftstat.Eval(t.Context(), c.options)
		wantError(t, err, "cannot resume", c.want)
	}
	_, err = driftstat.Eval(t.Context(), options{Target: pattern(""), Log: log}, suiteIn(t, dir, yaml))
	if wantError(t, err, "will not be overwritten"); string(must(os.ReadFile(log))(t)) != string(before) {
		t.Error("a refusal changed the log")
	}
}

func TestErroredSamplesAreDrawnAgainOnlyIfAsked(t *testing.T) {
	s, log := suiteOf(t, testsYAML(1, wantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	eval(t, options{Target: pattern("..." + strings.Repeat("e", 50)), Log: log}, s)
	target := pattern("")
	if r := eval(t, options{Target: target, Resume: log}); brief(r.Cases[0]) != "error 3/3+6e" || target.calls.Load() > 0 {
		t.Errorf("got %s after %d calls", brief(r.Cases[0]), target.calls.Load())
	}
	r := eval(t, options{Target: target, Resume: log, RetryErrors: true})
	if brief(r.Cases[0]) != "pass 33/33" || target.calls.Load() != 30 {
		t.Errorf("got %s after %d calls", brief(r.Cases[0]), target.calls.Load())
	}
	sameResult(t, must(driftstat.Report(t.Context(), options{}, log, nil))(t), r, "spend")
}
