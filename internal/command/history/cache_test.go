package history_test

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
)

func TestAHistoryIsTheSameFromItsCacheAndFollowsAReplacedLog(t *testing.T) {
	t.Chdir(t.TempDir())
	s := runtest.SuiteOf(t, runtest.TestsYAML(3, runtest.WantsGood))
	night := func(name string, seed int, rate float64) {
		log := filepath.Join(runlog.Folder, name)
		_ = os.Remove(log)
		runtest.Eval(t, driftstat.Options{Target: runtest.Coin(seed, runtest.Always(rate)), Log: log}, s)
	}
	history := func() string {
		h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}))(t)
		return string(runtest.Must(json.Marshal(h))(t))
	}
	night("1.jsonl", 1, 0.95)
	night("2.jsonl", 2, 0.95)
	first := history()
	if cached := runtest.Must(filepath.Glob(".driftstat/cache/*"))(t); len(cached) != 2 {
		t.Errorf("it keeps %v", cached)
	}
	if again := history(); again != first {
		t.Errorf("at first:\n%s\nfrom the cache:\n%s", first, again)
	}
	night("2.jsonl", 3, 0.5)
	if history() == first {
		t.Error("a replaced log changes nothing")
	}
}

func TestFrozenLogsGiveTheSameHistoryTwice(t *testing.T) {
	logs := runtest.Must(zip.OpenReader(filepath.Join(testenv.Root(), "testdata", "second-release", "logs.zip")))(t)
	defer func() { _ = logs.Close() }()
	t.Chdir(t.TempDir())
	if err := os.CopyFS(runlog.Folder, logs); err != nil {
		t.Fatal(err)
	}
	var histories [2]string
	for i := range histories {
		h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}))(t)
		histories[i] = string(runtest.Must(json.Marshal(h))(t))
	}
	if histories[0] != histories[1] {
		t.Error("the cache changes the history")
	}
}
