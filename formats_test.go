package driftstat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// inCopyOf works in a copy of a folder of frozen files.
func inCopyOf(t *testing.T, format string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", format))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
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
