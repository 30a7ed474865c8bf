package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/sampler"
)

func needShell(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		testenv.Missing(t, "no sh: %v", err)
	}
}

func TestCommand(t *testing.T) {
	needShell(t)
	t.Setenv("SHOP_API_KEY", "sk-0123456789")
	expectAll(t, []example{
		{`command: [grep, -q, "a b"]`, "a b", passes, ""},
		{`command: [grep, -qx, b], field: a`, `{"a": "b"}`, passes, ""},
		{`command: [grep, -qF, "$HOME; *"]`, "$HOME; *", passes, ""},
		{`command: [sh, -c, "exit 0"]`, strings.Repeat("unread ", 1e5), passes, ""},
		{`command: [sh, -c, "echo too; echo long >&2; exit 1"]`, "", fails, "got exit code 1: too long"},
		{`command: [sh, -c, "cat; exit 1"]`, strings.Repeat("a ", 1e4) + "\x1b[0m why", fails, `a \x1b[0m why`},
		{`command: [sh, -c, "echo $SHOP_API_KEY; exit 1"]`, "", fails, "exit code 1: [redacted]"},
		{`command: [sh, -c, "echo broken; exit 2"]`, "", errs, "ended with exit code 2: broken"},
		{`command: [sh, -c, "kill -9 $$"]`, "", errs, "ended with a signal"},
		{`command: [sleep, 60], timeout: 50ms`, "", errs, "did not end within 50ms"},
	})
}

func TestCommandIsToldOfItsCase(t *testing.T) {
	needShell(t)
	dir := t.TempDir()
	const script = `#!/bin/sh
echo "$DRIFTSTAT_CASE|$DRIFTSTAT_SAMPLE|$DRIFTSTAT_PROMPT|$DRIFTSTAT_GOLDEN|$DRIFTSTAT_STATUS"
cat "$DRIFTSTAT_FACTS"
printf %s "$DRIFTSTAT_FACTS" > path
exit 1`
	if err := os.WriteFile(filepath.Join(dir, "tell.sh"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	s := exchange("$(date)", "out")
	s.Request.Case, s.Request.Index, s.Goldens = "sum", 3, []string{"4", "four"}
	expect(t, Env{Dir: dir}, `command: ./tell.sh`, s, fails, `sum|3|$(date)|4|success `+
		`{"case":"sum","sample":3,"messages":[{"role":"user","content":"$(date)"}],"goldens":["4","four"],"output":"out","status":"success","steps":[],"context":[]}`)

	path, _ := os.ReadFile(filepath.Join(dir, "path"))
	if _, err := os.Stat(string(path)); len(path) == 0 || err == nil {
		t.Errorf("the facts in %q were left behind", path)
	}
	s.Request.Messages = []sampler.Message{{Role: "user", Content: strings.Repeat("😀\x00", 1e6)}}
	expect(t, Env{}, `command: [grep, -q, out]`, s, passes, "")
}

func TestASecretAmongACommandsWordsIsNeitherStoredNorShown(t *testing.T) {
	const key = "k9Zr27Lq0Xw4"
	for _, option := range []string{"--api-key, " + key, "--token=" + key, `"Authorization: Bearer ` + key + `"`} {
		specs, err := parse("command: [go, "+option+"]", Env{})
		if err != nil {
			t.Fatal(err)
		}
		back := stored(t, specs[0])
		if shown := specs[0].String() + strings.Join(back.Texts, " "); strings.Contains(shown, key) {
			t.Errorf("got %s", shown)
		}
		if _, err := Compile(back, Env{}); err == nil || !strings.Contains(err.Error(), "from the environment") {
			t.Errorf("the stored check gave %v", err)
		}
	}
}

func TestACrashedScriptPassesNoNegatedCheck(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	expect(t, Env{}, `command: [python3, -S, -c, import missing]`, answer("a"), failsBoth, "No module named")
	expect(t, Env{}, `command: [python3, -S, -c, assert 0]`, answer("a"), fails, "AssertionError")
}
