package golden_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/golden"
)

// FuzzBaseline checks that a baseline which loads can be saved, and then stays as it is.
func FuzzBaseline(f *testing.F) {
	const bound = `"threshold":0.8,"epsilon":0.05,"confidence":0.95,"rank":1,"similarities":[0.8,0.9]`
	const seed = `{"format":1,"embedder":{},"tasks":{"":{` + bound + `}},` +
		`"cases":{"a":{"golden_hashes":["ab"],"adopted":"[\n x]",` + bound + `,"fingerprints":["1","2"]}}}`
	f.Add([]byte(seed))
	f.Add([]byte(`{"format":2,"approvals":{"a":{"passes":1,"samples":2,"date":"2026-03-03","runs":["r"]}}}`))
	frozen, _ := os.ReadFile(frozenFormat3)
	f.Add(frozen)
	f.Add([]byte("\ufeff" + seed[:90]))
	f.Add([]byte(`{"format":1,"cases":{"a":null}}`))
	path := filepath.Join(f.TempDir(), "s.baseline.json")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := golden.Load(path)
		if err != nil {
			if !strings.HasPrefix(err.Error(), path) || string(content) == seed {
				t.Errorf("got %v", err)
			}
			return
		}
		first := saved(t, loaded)
		if again := saved(t, load(t, written(t, first))); again != first {
			t.Errorf("saved %s, and then %s", first, again)
		}
	})
}
