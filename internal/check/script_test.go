package check

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEditingAScriptChangesItsCheckButNotItsName(t *testing.T) {
	for _, command := range []string{`[go, check.py]`, `[go, -m, check]`, `[go, --rules=check.py]`} {
		parsed := func(content string) Spec {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "check.py"), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			specs, err := parse("{command: "+command+", timeout: 5s}", Env{Dir: dir})
			if err != nil {
				t.Fatal(err)
			}
			return stored(t, specs[0])
		}
		first, checkedOut, edited := parsed("exit(0)\n"), parsed("exit(0)\r\n"), parsed("exit(1)\n")
		if !first.Equal(checkedOut) || first.Equal(edited) || first.String() != edited.String() {
			t.Errorf("%s: got %#v, %#v and %#v", command, first, checkedOut, edited)
		}
	}
}
