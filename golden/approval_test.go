package golden_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftstat/driftstat/golden"
)

const frozenFormat2 = "testdata/format2.baseline.json"

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, path string) *golden.Baseline {
	t.Helper()
	b, err := golden.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func saved(t *testing.T, b *golden.Baseline) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "b.json")
	if err := b.Save(path); err != nil {
		t.Fatal(err)
	}
	return read(t, path)
}

func approval(runs ...string) golden.Approval {
	return golden.Approval{Passes: 57, Samples: 60, Date: "2026-03-03", Digest: "d", Runs: runs}
}

func TestCalibrateKeepsWhatItDoesNotMeasure(t *testing.T) {
	before := load(t, frozenFormat2)
	after, _, err := golden.Calibrate(t.Context(), circle{}, before, []golden.Input{onCircle("new", "0", 0.1, 0.2)})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(after.Approvals, before.Approvals) ||
		!reflect.DeepEqual(after.Contradictions, before.Contradictions) {
		t.Errorf("got:\n%s", saved(t, after))
	}
}

func TestRenameMovesEveryEntry(t *testing.T) {
	b := load(t, frozenFormat2)
	b.Rename("returns", "refunds")
	b.Rename("weak", "wobbly")
	renamed := strings.NewReplacer(`"returns"`, `"refunds"`, `"weak"`, `"wobbly"`).Replace(read(t, frozenFormat2))
	if got := saved(t, b); got != saved(t, load(t, written(t, renamed))) {
		t.Errorf("got:\n%s", got)
	}
	b.Rename("wobbly", "refunds")
	if b.Approvals["refunds"].Passes != 117 {
		t.Error("a name's own approval was replaced")
	}
}

func TestPoolTakesEachRunOnceUntilFull(t *testing.T) {
	pooled := approval("0")
	if _, err := pooled.Pool(approval("0")); err == nil {
		t.Error("the same run was added twice")
	}
	changed := approval("1")
	changed.Digest = "other"
	if _, err := pooled.Pool(changed); err == nil {
		t.Error("a run with other checks was added")
	}
	for run := 1; run < 10; run++ {
		if more, err := pooled.Pool(approval(fmt.Sprint(run))); err == nil {
			pooled = more
		}
	}
	if !pooled.Full() || fmt.Sprint(pooled.Count(), pooled.Runs) != "{285 300} [0 1 2 3 4]" {
		t.Errorf("got %+v", pooled)
	}
}

func TestTypicalIsTheCommonestOrOfMiddleLength(t *testing.T) {
	for outputs, want := range map[string]string{"": "", "a bb a ccc": "a", "ccc a bb": "bb"} {
		if got := golden.Typical(strings.Fields(outputs)); got != want {
			t.Errorf("%q: got %q, want %q", outputs, got, want)
		}
	}
}

func TestUpdatesAtOnceAllTakeEffect(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "b.json")
	const writers = 8
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			err := golden.Update(t.Context(), path, func(b *golden.Baseline) (*golden.Baseline, error) {
				if b == nil {
					b = &golden.Baseline{}
				}
				time.Sleep(time.Millisecond) // lets the others in, were there no lock
				b.Approve(fmt.Sprint(i), approval("run"))
				return b, nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if files, _ := os.ReadDir(dir); len(load(t, path).Approvals) != writers || len(files) != 1 {
		t.Errorf("%d files, and the baseline is:\n%s", len(files), read(t, path))
	}
}

func TestAnUpdateThatFailsChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b.json")
	if err := load(t, frozenFormat2).Save(path); err != nil {
		t.Fatal(err)
	}
	err := golden.Update(t.Context(), path, func(b *golden.Baseline) (*golden.Baseline, error) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := golden.Update(ctx, path, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("waiting for the lock ended with %v", err)
		}
		b.Approve("empty", golden.Approval{})
		return b, nil
	})
	if err == nil || read(t, path) != saved(t, load(t, frozenFormat2)) {
		t.Errorf("got %v, and:\n%s", err, read(t, path))
	}
}

func TestContradictionThreshold(t *testing.T) {
	for _, c := range []struct {
		name string
		high []float64
		want float64
	}{
		{"harmless outputs", []float64{0.3}, 0.5},
		{"a doubtful one", []float64{0.55, 0.7}, 0.701},
		{"a rare contradiction", []float64{0.97}, 0.5},
		{"frequent contradictions", []float64{0.91, 0.92, 0.95, 1}, 0.5},
		{"nearly one", []float64{0.8999}, 0.9},
	} {
		outputs := make([]golden.Scored, 60)
		for i, score := range c.high {
			outputs[i] = golden.Scored{Output: golden.Output{Index: i, Text: "high"}, Score: score}
		}
		got := golden.NewContradiction([]string{"golden"}, outputs, 0.05)
		if got.Threshold != c.want || got.ThresholdFor(golden.Output{Text: "fresh"}) != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got.Threshold, c.want)
		}
		if c.want == 0.701 && got.ThresholdFor(outputs[1].Output) != 0.551 {
			t.Errorf("the output that set the threshold is held to %v", got.ThresholdFor(outputs[1].Output))
		}
		if !got.Made([]string{"golden"}) || got.Made([]string{"edited"}) {
			t.Error("the text was not recognised")
		}
	}
	paragraph := []string{strings.Repeat("A sentence. ", 20)}
	if got := golden.NewContradiction(paragraph, make([]golden.Scored, 60), 0.05).Threshold; got != 0.9 {
		t.Errorf("equal outputs hold a paragraph to %v", got)
	}
}
