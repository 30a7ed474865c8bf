package old_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// upgradedKeys are the keys of a header that take another form when they are read. The tables of verdicts hold them.
var upgradedKeys = map[string]bool{"rules": true, "against": true}

// wantKept requires what was read to be written back the same, or a field has been dropped or renamed.
func wantKept(t *testing.T, file, stored string, read any) {
	t.Helper()
	written, err := json.Marshal(read)
	check(t, err)
	var want, got map[string]any
	check(t, json.Unmarshal([]byte(stored), &want))
	check(t, json.Unmarshal(written, &got))
	if options, found := want["options"].(map[string]any); found {
		// This flag is gone. What it did is in the upgraded keys.
		delete(options, "screen")
	}
	for key := range want {
		if !upgradedKeys[key] && !cmp.Equal(want[key], got[key]) {
			t.Fatalf("%s: %s: %s", file, key, cmp.Diff(want[key], got[key]))
		}
	}
}

func readFile(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	check(t, err)
	return string(data)
}

func wantLogKept(t *testing.T, file string) {
	source, err := runlog.Open(file)
	check(t, err)
	lines := strings.Split(strings.TrimSpace(readFile(t, file)), "\n")
	wantKept(t, file, lines[0], source.Header)
	read := map[runlog.Key]json.RawMessage{}
	check(t, source.Each(func(r *runlog.Record) (err error) {
		read[r.Key], err = json.Marshal(r)
		return err
	}))
	for _, line := range lines[1:] {
		var key runlog.Key
		if json.Unmarshal([]byte(line), &key) == nil && key.Case != "" {
			wantKept(t, file, line, read[key])
		}
	}
}

func TestFrozenLogsOpenWhole(t *testing.T) {
	for folder, logs := range map[string][]string{
		"format1":        {"calibrate.jsonl", "compare.jsonl", "eval.jsonl", "run.jsonl"},
		"format2":        {"adaptive.jsonl", "approved/approve.jsonl"},
		"format3":        {"approve.jsonl", "changed.jsonl", "compare.jsonl", "judge-changed.jsonl", "run.jsonl"},
		"comparisons":    {"against.jsonl", "duel.jsonl", "ranking.jsonl"},
		"second-release": {"goldens-eval.jsonl", "agent-eval.jsonl", "rules.jsonl", "screen.jsonl"},
	} {
		t.Run(folder, func(t *testing.T) {
			inCopyOf(t, folder)
			for _, log := range logs {
				wantLogKept(t, log)
			}
		})
	}
}

// mergeMarks are the lines of a baseline that are there only for git.
var mergeMarks = regexp.MustCompile(`,"#[0-9a-f]{2}":0|,\s*"case": "\w+"`)

func TestFrozenBaselinesOpenWhole(t *testing.T) {
	for _, folder := range frozenFolders {
		t.Run(folder, func(t *testing.T) {
			inCopyOf(t, folder)
			for _, file := range filesEndingIn(t, ".baseline.json") {
				baseline, err := golden.Load(file)
				check(t, err)
				wantKept(t, file, mergeMarks.ReplaceAllString(readFile(t, file), ""), baseline)
			}
		})
	}
}
