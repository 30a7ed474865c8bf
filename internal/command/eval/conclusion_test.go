package eval_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
)

func linesOf(t *testing.T, log string) []string {
	return strings.Split(strings.TrimSpace(string(runtest.Must(os.ReadFile(log))(t))), "\n")
}

func concludedLog(t *testing.T) (*driftstat.Suite, *result.Result, []string) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(8, runtest.WantsGood))
	o := driftstat.Options{Target: runtest.Coin(1, runtest.OneAt(0.75, 0.95)), Log: filepath.Join(t.TempDir(), "log.jsonl")}
	r := runtest.Eval(t, o, s)
	return s, r, linesOf(t, r.Log)
}

func TestAFinishedLogIsReadByItsConclusionAndNotByItsRules(t *testing.T) {
	_, ran, lines := concludedLog(t)
	if last := lines[len(lines)-1]; !strings.HasPrefix(last, `{"conclusion":[{"case":"c0","counted":`) {
		t.Fatalf("the log ends with %s", last)
	}
	// These rules would stop the cases elsewhere, and fail none.
	lines[0] = strings.ReplaceAll(lines[0], `"tests":8`, `"tests":1000000000000000`)
	read := func(lines []string) string {
		log := runtest.WriteFile(t, t.TempDir(), "log.jsonl", strings.Join(lines, "\n"))
		return runtest.Brief(runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t).Cases[7])
	}
	want := runtest.Brief(ran.Cases[7])
	if with, without := read(lines), read(lines[:len(lines)-1]); with != want || without == want {
		t.Errorf("with its conclusion %s, and without %s; the run gave %s", with, without, want)
	}
}

func TestAConclusionDoesNotStandForSamplesThatAreGone(t *testing.T) {
	s, ran, lines := concludedLog(t)
	log := runtest.WriteFile(t, t.TempDir(), "log.jsonl", strings.Join(slices.Delete(lines, 1, 2), "\n")+"\n")
	if r := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t); runtest.Warned(r.Warnings, "unfinished") == "" && r.Verdict != result.Error {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
	o := driftstat.Options{Target: runtest.Coin(1, runtest.OneAt(0.75, 0.95)), Resume: log}
	if r := runtest.Eval(t, o, s); r.Reason != ran.Reason || r.Summary.Samples != ran.Summary.Samples {
		t.Errorf("resumed: %s", r.Reason)
	}
	before := len(linesOf(t, log))
	if runtest.Eval(t, o, s); len(linesOf(t, log)) != before {
		t.Error("resuming a finished run added to its log")
	}
}

func TestARunOfFewerSamplesThanItsSuiteKeepsItsVerdictWhenCheckedAgain(t *testing.T) {
	const samples = 2
	s := runtest.SuiteOf(t, runtest.TestsYAML(150, runtest.WantsGood))
	for _, c := range []struct {
		one, others float64
		want        result.Verdict
	}{{0.99, 0.99, result.Pass}, {0.7, 0.7, result.Fail}, {0, 1, result.Fail}} {
		target := runtest.Coin(1, runtest.OneAt(c.one, c.others))
		log := filepath.Join(t.TempDir(), "log.jsonl")
		results := map[string]*result.Result{
			"live": runtest.Eval(t, driftstat.Options{Target: target, Samples: samples, Log: log}, s),
		}
		for _, n := range []int{0, samples} {
			results[fmt.Sprint("rescored ", n)] = runtest.Must(driftstat.Report(t.Context(), driftstat.Options{Samples: n}, log, s))(t)
			results[fmt.Sprint("replayed ", n)] = runtest.Eval(t, driftstat.Options{Replay: log, Samples: n}, s)
		}
		for how, r := range results {
			if r.Verdict != c.want {
				t.Errorf("%v, %s: %s: %s", c, how, r.Verdict, r.Reason)
			}
		}
	}
}
