package history_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/history"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

func historyJSON(t *testing.T, paths ...string) string {
	t.Helper()
	h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, paths...))(t)
	return string(runtest.Must(json.MarshalIndent(h, "", " "))(t))
}

func endsWithSummary(log string) bool {
	summary, _ := runlog.ReadSummary[json.RawMessage](log)
	return summary != nil
}

func replaceIn(t *testing.T, path, old, replacement string) {
	t.Helper()
	before := runtest.Must(os.ReadFile(path))(t)
	after := bytes.Replace(before, []byte(old), []byte(replacement), 1)
	if err := os.WriteFile(path, after, 0o666); err != nil || bytes.Equal(before, after) {
		t.Fatalf("%s lacks %s: %v", path, old, err)
	}
}

func TestALogsSummaryAndASavedOneGiveTheHistoryOfItsSamples(t *testing.T) {
	const halting = "require: [contains: good]"
	for name, c := range map[string]struct {
		checks  string
		options []driftstat.Options
	}{
		"in rounds": {runtest.WantsGood, []driftstat.Options{{}}},
		"fixed":     {runtest.WantsGood, []driftstat.Options{{Fixed: true}}},
		"halted":    {halting, []driftstat.Options{{}}},
		"filtered":  {runtest.WantsGood, []driftstat.Options{{Filter: "1"}}},
		"sharded":   {runtest.WantsGood, []driftstat.Options{{Shard: "1/2"}, {Shard: "2/2"}}},
	} {
		t.Run(name, func(t *testing.T) {
			folder, saved := t.TempDir(), t.TempDir()
			s := runtest.SuiteOf(t, runtest.TestsYAML(5, c.checks))
			var logs []string
			for night, rate := range []float64{0.97, 0.9, 0.6} {
				for _, options := range c.options {
					options.Target = runtest.Coin(night, runtest.Always(rate))
					options.Log = filepath.Join(folder, fmt.Sprint(len(logs), ".jsonl"))
					runtest.Eval(t, options, s)
					logs = append(logs, options.Log)
				}
			}
			if len(c.options) > 1 {
				merged := driftstat.Options{Log: filepath.Join(folder, "merged.jsonl")}
				runtest.Must(driftstat.Merge(t.Context(), merged, logs[:2]...))(t)
				logs = append(logs, merged.Log)
			}
			fromEndings := historyJSON(t, folder)
			runtest.Must(history.Save(t.Context(), []string{folder}, saved))(t)
			for _, log := range logs {
				if !endsWithSummary(log) {
					t.Fatalf("%s has no summary", log)
				}
				replaceIn(t, log, `"summary":{`, `"unread":{`)
			}
			want := historyJSON(t, folder)
			if diff := cmp.Diff(want, fromEndings) + cmp.Diff(want, historyJSON(t, saved)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestASummaryIsNotTakenFromALogThatHasChanged(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	for old, replacement := range map[string]string{
		`"pass":true`:         `"pass":false`,
		`"min_pass_rate":0.9`: `"min_pass_rate":0.8`,
		`"sample":3,`:         `"sample":3`,
		"}]}}}\n":             "}]}}}\n{\"amend\":{\"strict\":true}}\n",
	} {
		log := filepath.Join(t.TempDir(), "night.jsonl")
		runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.Always(1)), Log: log}, s)
		if !endsWithSummary(log) {
			t.Fatal("the log has no summary")
		}
		replaceIn(t, log, old, replacement)
		if endsWithSummary(log) {
			t.Errorf("the summary outlasts %s", replacement)
		}
	}
}

// Their cases stopped early under a gate, which a night's pass rate must allow for.
func TestSummariesOfFrozenLogsGiveTheirNights(t *testing.T) {
	logs := runtest.Must(zip.OpenReader(filepath.Join(testenv.Root(), "testdata", "second-release", "logs.zip")))(t)
	defer func() { _ = logs.Close() }()
	t.Chdir(t.TempDir())
	if err := os.CopyFS("logs", logs); err != nil {
		t.Fatal(err)
	}
	runtest.Must(history.Save(t.Context(), []string{"logs"}, "saved"))(t)
	want := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, "logs"))(t)
	got := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, "saved"))(t)
	want.Warnings, got.Warnings = nil, nil // those of reading a log are not saved
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestAHistoryIsNotSteadyIfItsLatestLogCannotBeRead(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	for old, replacement := range map[string]string{`{"format":`: `x{"format":`, `"budget":`: ``, `"sample":3,`: `"sample":3`} {
		folder := t.TempDir()
		var log string
		for night, rate := range []float64{1, 0} {
			log = filepath.Join(folder, fmt.Sprint(night, ".jsonl"))
			runtest.Eval(t, driftstat.Options{Target: runtest.Coin(night, runtest.Always(rate)), Log: log}, s)
		}
		replaceIn(t, log, old, replacement)
		h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, folder))(t)
		if h.Verdict != result.Inconclusive || runtest.Warned(h.Warnings, "unreadable_log") == "" {
			t.Errorf("with %q for %s: %s: %v", replacement, old, h.Verdict, h.Warnings)
		}
	}
}

func TestAnEarlyCopyOfALogDoesNotReplaceItsSavedSummary(t *testing.T) {
	log, saved := filepath.Join(t.TempDir(), "night.jsonl"), t.TempDir()
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.Always(1)), Log: log}, s)
	runtest.Must(history.Save(t.Context(), []string{log}, saved))(t)
	want := historyJSON(t, saved)
	lines := bytes.SplitAfter(runtest.Must(os.ReadFile(log))(t), []byte("\n"))
	early := runtest.WriteFile(t, t.TempDir(), "night.jsonl", string(bytes.Join(lines[:5], nil)))
	runtest.Must(history.Save(t.Context(), []string{early}, saved))(t)
	if diff := cmp.Diff(want, historyJSON(t, saved)); diff != "" {
		t.Error(diff)
	}
}

func TestTheSummaryInALogOfFormatThreeOpens(t *testing.T) {
	const frozen = "testdata/format3.jsonl"
	log := runtest.WriteFile(t, t.TempDir(), "night.jsonl", string(runtest.Must(os.ReadFile(frozen))(t)))
	if !endsWithSummary(log) {
		t.Fatal("its summary is not taken")
	}
	fromSummary := historyJSON(t, log)
	replaceIn(t, log, `"summary":{`, `"unread":{`)
	if diff := cmp.Diff(historyJSON(t, log), fromSummary); diff != "" {
		t.Error(diff)
	}
}
