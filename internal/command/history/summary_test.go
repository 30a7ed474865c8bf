package history_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/history"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
)

func TestSummariesGiveTheHistoryOfTheirLogs(t *testing.T) {
	logs, summaries := t.TempDir(), t.TempDir()
	for night, target := range append(nightsAt(0.97, 0, 5), nightsAt(0.8, 5, 7)...) {
		// A test is added on the way, which the history marks.
		s := runtest.SuiteOf(t, runtest.TestsYAML(3+night/6, runtest.WantsGood))
		runtest.Eval(t, driftstat.Options{Target: target, Log: filepath.Join(logs, fmt.Sprint(night, ".jsonl"))}, s)
	}
	for range 2 {
		if saved, err := history.Save(t.Context(), []string{logs}, summaries); saved != 12 || err != nil {
			t.Fatal(saved, err)
		}
	}
	read := func(paths ...string) string {
		h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, paths...))(t)
		if h.Verdict != result.Decayed || len(h.Nights) != 12 || len(h.Nights[6].Marks) == 0 {
			t.Errorf("%s over %d nights: %s", h.Verdict, len(h.Nights), h.Reason)
		}
		return string(runtest.Must(json.MarshalIndent(h, "", " "))(t))
	}
	want := read(logs)
	for _, paths := range [][]string{{summaries}, {summaries, logs}} {
		if diff := cmp.Diff(want, read(paths...)); diff != "" {
			t.Error(diff)
		}
	}
	for _, path := range runtest.Must(filepath.Glob(filepath.Join(summaries, "*")))(t) {
		if stored := string(runtest.Must(os.ReadFile(path))(t)); strings.Contains(stored, "bad") ||
			!strings.Contains(stored, `"latency":`) {
			t.Fatalf("a summary must have measures, and no output: %s", stored)
		}
	}
}

func TestASummaryOfFormatOneOpens(t *testing.T) {
	h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, "testdata/format1.summary.json"))(t)
	if h.Verdict != result.Decayed || len(h.Cases) != 2 || h.Cases[1].Nights[0].Passes != 0 ||
		*h.Cases[0].Nights[0].ApprovedRate != 1 {
		t.Errorf("got %+v", h)
	}
}

func TestADamagedOrNewerSummaryIsNamed(t *testing.T) {
	frozen := string(runtest.Must(os.ReadFile("testdata/format1.summary.json"))(t))
	for content, want := range map[string]string{
		frozen[:len(frozen)/2]: "is damaged",
		strings.Replace(frozen, `"passes":0`, `"passes":999`, 1):                    "is damaged",
		strings.Replace(frozen, `"cases":[{"verdict`, `"cases":[null,{"verdict`, 1): "is damaged",
		strings.Replace(frozen, `"format":1`, `"format":2`, 1):                      "upgrade driftstat",
	} {
		path := filepath.Join(t.TempDir(), "night.summary.json")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := driftstat.ReadHistory(t.Context(), driftstat.Options{}, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
