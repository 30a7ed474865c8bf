package driftstat_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// inCopyOf works in a copy of a folder of frozen files.
func inCopyOf(t *testing.T, format string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", format))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func outcomeOf(r *result.Result) (s string) {
	for _, c := range r.Cases {
		s += fmt.Sprintf("%s %s %d/%d+%d; ", c.Name, c.Verdict, c.Passes, c.Samples, c.Errors)
	}
	return s
}

const format1Night = "returns pass 12/12+0; broken inconclusive 7/12+0; sheet pass 12/12+1; "

func TestFormat1FilesKeepTheirResults(t *testing.T) {
	inCopyOf(t, "format1")
	for file, want := range map[string]string{
		"eval.jsonl":    format1Night,
		"run.jsonl":     "returns pass 1/1+0; broken fail 0/1+0; sheet pass 1/1+0; ",
		"samples.jsonl": "a inconclusive 1/2+1; ",
	} {
		if got := outcomeOf(must(driftstat.Report(t.Context(), options{}, file, nil))(t)); got != want {
			t.Errorf("%s: got %q", file, got)
		}
	}
	c := must(driftstat.CompareFiles(t.Context(), options{NoShift: true}, nil, "compare.jsonl"))(t)
	if c.Baseline.Name != "a" || c.Candidate.Samples != 9 || c.Candidate.Passes != 6 {
		t.Errorf("got %+v", c)
	}
}

// wantKept requires what was read to be written back the same, or a field has been dropped or renamed.
func wantKept(t *testing.T, stored string, read any) {
	t.Helper()
	var want, got map[string]any
	if json.Unmarshal([]byte(stored), &want) != nil || json.Unmarshal(must(json.Marshal(read))(t), &got) != nil {
		t.Fatalf("not JSON: %s", stored)
	}
	for key := range want {
		if diff := cmp.Diff(want[key], got[key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
}

func wantLogKept(t *testing.T, file string) {
	source := must(runlog.Open(file))(t)
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(file))(t))), "\n")
	wantKept(t, lines[0], source.Header)
	read := map[runlog.Key]json.RawMessage{}
	err := source.Each(func(r *runlog.Record) error {
		read[r.Key] = must(json.Marshal(r))(t)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		var key runlog.Key
		if json.Unmarshal([]byte(line), &key) == nil && key.Case != "" {
			wantKept(t, line, read[key])
		}
	}
}

func TestFormat1FilesOpenWhole(t *testing.T) {
	inCopyOf(t, "format1")
	wantKept(t, string(must(os.ReadFile("suite.baseline.json"))(t)), must(golden.Load("suite.baseline.json"))(t))
	for _, file := range []string{"calibrate.jsonl", "compare.jsonl", "eval.jsonl", "run.jsonl"} {
		wantLogKept(t, file)
	}
}

func TestAFormat1RunResumesWithItsSuiteAndBaseline(t *testing.T) {
	if _, err := embed.Local(t.Context(), embed.LocalConfig{}); err != nil {
		testenv.Missing(t, "%v", err)
	}
	inCopyOf(t, "format1")
	t.Setenv("DRIFTSTAT_CACHE", t.TempDir())
	if got := outcomeOf(must(driftstat.Eval(t.Context(), options{Resume: "unfinished.jsonl"}))(t)); got != format1Night {
		t.Errorf("got %q", got)
	}
}

const format2Night = "steady clear 16/16+0; wobbly clear 204/256+1; broken fail 4/16+0; strict inconclusive 19/20+0; "

func TestFormat2LogsOpenWholeAndKeepTheirResults(t *testing.T) {
	inCopyOf(t, "format2")
	wantLogKept(t, "adaptive.jsonl")
	if got := outcomeOf(must(driftstat.Report(t.Context(), options{}, "adaptive.jsonl", nil))(t)); got != format2Night {
		t.Errorf("got %q", got)
	}
}

func TestAFormat2RunResumes(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		testenv.Missing(t, "%v", err)
	}
	inCopyOf(t, "format2")
	if got := outcomeOf(must(driftstat.Eval(t.Context(), options{Resume: "unfinished.jsonl"}))(t)); got != format2Night {
		t.Errorf("got %q", got)
	}
}

func TestAnAmendedLogKeepsItsFlagsAndItsComparison(t *testing.T) {
	inCopyOf(t, "format2")
	r := reportOn(t, options{}, "amended.jsonl")
	wantRegression(t, r)
	if got := outcomeOf(r); got != "falling pass 8/16+0; " || !r.Strict || r.Against.Baseline.Passes != 16 {
		t.Errorf("got %q, strict %v, against %+v", got, r.Strict, r.Against.Baseline)
	}
}
