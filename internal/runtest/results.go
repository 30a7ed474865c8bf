package runtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/sampler"
)

func Times(n int, letters string) []string { return slices.Repeat([]string{letters}, n) }

// SameResult compares results by their JSON, but for timings and the fields named.
func SameResult(t testing.TB, got, want any, ignored ...string) {
	t.Helper()
	decoded := func(outcome any) (fields map[string]any) {
		if err := json.Unmarshal(Must(json.Marshal(outcome))(t), &fields); err != nil {
			t.Fatal(err)
		}
		return fields
	}
	skip := cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return name == "latency_ms" || slices.Contains(ignored, name) })
	skipTimes := cmpopts.IgnoreSliceElements(func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["name"] == measure.Latency
	})
	if diff := cmp.Diff(decoded(want), decoded(got), skip, skipTimes); diff != "" {
		t.Errorf("the results differ (-want +got):\n%s", diff)
	}
}

// ApproveWith approves the suite on so many samples of the target, or on the default number for 0.
func ApproveWith(t testing.TB, s *driftstat.Suite, target sampler.Target, samples int) {
	t.Helper()
	approval := Must(driftstat.Approve(t.Context(), With(driftstat.Options{Target: target, Samples: samples, Concurrency: 1}), s))(t)
	if !approval.OK() {
		t.Fatal(approval.Reason)
	}
}

// InCopyOf works in a copy of a folder of frozen files.
func InCopyOf(t *testing.T, format string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "testdata", format))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

// WantKept requires what was read to be written back the same, or a field has been dropped or renamed.
func WantKept(t *testing.T, stored string, read any) {
	t.Helper()
	var want, got map[string]any
	if json.Unmarshal([]byte(stored), &want) != nil || json.Unmarshal(Must(json.Marshal(read))(t), &got) != nil {
		t.Fatalf("not JSON: %s", stored)
	}
	for key := range want {
		if diff := cmp.Diff(want[key], got[key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
}

func WantLogKept(t *testing.T, file string) {
	source := Must(runlog.Open(file))(t)
	lines := strings.Split(strings.TrimSpace(string(Must(os.ReadFile(file))(t))), "\n")
	WantKept(t, lines[0], source.Header)
	read := map[runlog.Key]json.RawMessage{}
	err := source.Each(func(r *runlog.Record) error {
		read[r.Key] = Must(json.Marshal(r))(t)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		var key runlog.Key
		if json.Unmarshal([]byte(line), &key) == nil && key.Case != "" {
			WantKept(t, line, read[key])
		}
	}
}
