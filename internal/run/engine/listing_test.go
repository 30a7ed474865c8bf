package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// A format is a file's start and end, and a row with the case, the sample from 1, the output, the verdict as 0 or 1,
// the score f1, and the verdict as true or false.
type format struct{ extension, start, row, between, end string }

var resultFormats = map[string]format{
	"sample file": {".jsonl", "", `{"case": "%d", "sample": %d, "output": %q, "pass": %d, "scores": {"f1": %v}}%.0s`, "\n", "\n"},
	"sheet":       {".csv", "case,sample,output,pass,scores.f1\n", "%d,%d,%s,%d,%v%.0s", "\n", "\n"},
	"promptfoo": {".json", `{"results": {"results": [`, `{"testCase": {"description": "%[1]d"}, "response": {"output": %[3]q},
		"success": %[6]s, "namedScores": {"f1": %[5]v}, "gradingResult": {"reason": "r"}}`, ",", "]}}"},
	"Inspect": {".json", `{"status": "success", "eval": {"task": "t"}, "samples": [`, `{"id": %d, "epoch": %d,
		"output": {"completion": %q}, "scores": {"match": {"value": %d}, "f1": {"value": %v}}}%.0s`, ",", "]}"},
	"harness": {".jsonl", "", `{"doc_id": %[1]d, "resps": [[%[3]q]], "filter": "none", "metrics": ["acc", "f1"], ` +
		`"acc": %[4]d, "f1": %[5]v}`, "\n", "\n"},
}

// write stores 40 samples of each case, of which so many fail.
func (f format) write(t *testing.T, cases, failing int, f1 float64, output string) string {
	var rows []string
	for c := range cases {
		for i := range 40 {
			pass := min(1, max(0, i-failing+1))
			rows = append(rows, fmt.Sprintf(f.row, c, i+1, output, pass, f1+float64(i%5)/100, fmt.Sprint(pass == 1)))
		}
	}
	return runtest.WriteFile(t, t.TempDir(), "results"+f.extension, f.start+strings.Join(rows, f.between)+f.end)
}

func approveFile(t *testing.T, s *driftstat.Suite, options driftstat.Options) {
	t.Helper()
	approval := runtest.Must(driftstat.Approve(t.Context(), options, s))(t)
	if approval.Verdict != result.Pass {
		t.Fatalf("approve: %s", approval.Reason)
	}
}

func TestAnyToolsResultsAreGated(t *testing.T) {
	for name, f := range resultFormats {
		t.Run(name, func(t *testing.T) {
			s := runtest.SuiteOf(t, "provider: replay")
			approveFile(t, s, runtest.With(driftstat.Options{Replay: f.write(t, 6, 1, 0.8, "in thirty days")}))
			for _, night := range []struct {
				file    string
				verdict result.Verdict
				reason  string
			}{
				{f.write(t, 6, 2, 0.8, "in thirty days"), result.Pass, ""},
				{f.write(t, 6, 20, 0.8, "in thirty days"), result.Fail, ""},
				{f.write(t, 6, 1, 0.5, "in thirty days"), result.Fail, "f1"},
				{f.write(t, 6, 1, 0.8, "never say yes"), result.Changed, ""},
			} {
				r := runtest.Eval(t, driftstat.Options{Replay: night.file}, s)
				if r.Verdict != night.verdict || !strings.Contains(r.Reason, night.reason) || len(r.Cases) != 6 {
					t.Errorf("got %s, want %s: %s", r.Verdict, night.verdict, r.Reason)
				}
			}
			fewer := runtest.With(driftstat.Options{Replay: f.write(t, 5, 1, 0.8, "in thirty days")})
			_, err := driftstat.Eval(t.Context(), fewer, s)
			runtest.WantError(t, err, "approves 1 test", "--prune --replay "+fewer.Replay)
			approveFile(t, s, driftstat.Options{Prune: true, Replay: fewer.Replay})
			if r := runtest.Eval(t, fewer, s); r.Verdict != result.Pass {
				t.Errorf("after pruning: %s", r.Reason)
			}
		})
	}
}

func TestARunLogIsGatedByItsVerdicts(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log.jsonl")
	live := runtest.SuiteOf(t, "provider: echo\ntests: [{name: a, prompt: good, assert: [contains: good]}, "+
		"{name: b, prompt: bad, assert: [contains: good]}]")
	runtest.Eval(t, driftstat.Options{Log: log, Samples: 9, Fixed: true}, live)
	r := runtest.Eval(t, driftstat.Options{Replay: log}, runtest.SuiteOf(t, "provider: replay"))
	for _, c := range r.Cases {
		if want := map[string]int{"a": 9}[c.Name]; c.Passes != want || c.Samples != 9 {
			t.Errorf("%s: %s", c.Name, runtest.Brief(c))
		}
	}
	if r.Verdict != result.Fail {
		t.Errorf("got %s", r.Verdict)
	}
}

func TestASuitesOwnChecksAddToTheFilesVerdicts(t *testing.T) {
	dir, f := t.TempDir(), resultFormats["Inspect"]
	file := f.write(t, 3, 4, 0.8, "in thirty days")
	approveFile(t, runtest.SuiteIn(t, dir, "provider: replay"), driftstat.Options{From: file})
	// The approved outputs are scored again under the new check, and keep their own failures.
	s := runtest.SuiteIn(t, dir, "provider: replay\ndefaults: {assert: [contains: thirty]}\nhold: {f1: off}")
	r := runtest.Eval(t, driftstat.Options{Replay: f.write(t, 3, 4, 0.1, "in thirty days")}, s)
	if r.Verdict == result.Fail || r.Cases[0].Passes != 36 || r.Together.Reference != 0.9 {
		t.Errorf("got %s", r.Reason)
	}
	if r := runtest.Eval(t, driftstat.Options{Replay: f.write(t, 3, 0, 0.8, "in sixty days")}, s); r.Cases[0].Passes != 0 {
		t.Errorf("got %s", r.Reason)
	}
	s = runtest.SuiteOf(t, "provider: replay\nhold: {f2: 5%}")
	_, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Replay: file}), s)
	runtest.WantError(t, err, `suite.yaml:2`, `"f2"`, "f1")
}

func TestAFileOfResultsIsNewEvidenceOnce(t *testing.T) {
	s, f, dir := runtest.SuiteOf(t, "provider: replay"), resultFormats["sheet"], t.TempDir()
	var logs []string
	for night, failing := range []int{1, 2, 2} {
		logs = append(logs, filepath.Join(dir, fmt.Sprint(night, ".jsonl")))
		runtest.Eval(t, driftstat.Options{Replay: f.write(t, 1, failing, 0.8, "a"), Log: logs[night]}, s)
	}
	var repeats []bool
	for _, night := range runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, logs...))(t).Cases[0].Nights {
		repeats = append(repeats, night.Repeat)
	}
	if !slices.Equal(repeats, []bool{false, false, true}) {
		t.Errorf("got %v", repeats)
	}
}

func TestABenchmarkWithOneSampleACaseIsGatedAsAWhole(t *testing.T) {
	write := func(right int) string {
		return runtest.VerdictFile(t, strings.Split(runtest.Tally(right, 1000), "")...)
	}
	s := runtest.SuiteOf(t, "provider: replay")
	approveFile(t, s, runtest.With(driftstat.Options{Replay: write(400)}))
	for right, want := range map[int]result.Verdict{398: result.Pass, 300: result.Fail} {
		if r := runtest.Eval(t, driftstat.Options{Replay: write(right)}, s); r.Verdict != want {
			t.Errorf("%d: got %s: %s", right, r.Verdict, r.Reason)
		}
	}
}

func TestRealResultsNeedNoTypedTest(t *testing.T) {
	inspect, promptfoo := testenv.Data(t, "inspect-logs/log_streaming.eval"), testenv.Data(t, "promptfoo-results/results.json")
	for _, c := range []struct{ path, target, want string }{
		{inspect, "", "3/4"}, {promptfoo, "", "9/12"}, {promptfoo, "candidate", "10/14"}, {promptfoo + "#candidate", "", "10/14"},
	} {
		s := runtest.SuiteOf(t, fmt.Sprintf("provider: replay\nconfig: {path: %q}", c.path))
		options := driftstat.Options{Targets: strings.Fields(c.target), Log: os.DevNull}
		approveFile(t, s, options)
		r := runtest.Eval(t, options, s)
		if got := fmt.Sprint(r.Summary.Passes, "/", r.Summary.Samples); got != c.want || r.Together.Reference != r.Together.Rate {
			t.Errorf("%s %s: got %s: %s", c.path, c.target, got, r.Reason)
		}
	}
}
