package runlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyDriftstatsOwnFolderIgnoresItself(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, log := range []string{filepath.Join(Folder, "a.jsonl"), filepath.Join("logs", "b.jsonl")} {
		w, err := Create(log, &Header{})
		if err != nil {
			t.Fatal(err)
		}
		_ = w.Close()
	}
	found, _ := filepath.Glob(filepath.Join("*", ".gitignore"))
	ignored, _ := os.ReadFile(filepath.Join(ownFolder, ".gitignore"))
	if len(found) != 1 || !strings.HasSuffix(string(ignored), "\n*\n") {
		t.Errorf("found %v, with %q", found, ignored)
	}
}
