package runlog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestASampleIsInTheFileOnceAppendReturns(t *testing.T) {
	const writers, each = 16, 40
	path := filepath.Join(t.TempDir(), "run.jsonl")
	w, err := Create(path, &Header{})
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			for sample := range each {
				err := w.Append(&Record{Key: Key{Case: fmt.Sprint(i), Sample: sample}})
				logged, _ := os.ReadFile(path)
				line := fmt.Appendf(nil, `{"case":"%d","sample":%d}`+"\n", i, sample)
				if found := bytes.Count(logged, line); err != nil || found != 1 {
					t.Errorf("the log has %s %d times: %v", line, found, err)
				}
			}
		})
	}
	all.Wait()
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}
