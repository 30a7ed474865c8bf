package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/driftstat/driftstat/embed"
	_ "github.com/driftstat/driftstat/internal/runtest" // stands in for the contradiction model
	"github.com/driftstat/driftstat/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"driftstat": main}) }

// needModel returns the variables with which a command finds the default embedder, and the vectors of earlier tests.
func needModel(t testing.TB) []string {
	t.Helper()
	if _, err := embed.Local(t.Context(), embed.LocalConfig{}); err != nil {
		testenv.Missing(t, "%v", err)
	}
	home, _ := os.UserHomeDir()
	env := []string{"HF_HUB_OFFLINE=1", "HF_HOME=" + filepath.Join(home, ".cache", "huggingface")}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		env[1] = "HF_HOME=" + filepath.Join(cache, "huggingface")
	}
	for _, name := range []string{"HF_HOME", "HF_HUB_CACHE"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return append(env, "DRIFTSTAT_CACHE="+testenv.VectorCache(t))
}

func runScripts(t *testing.T, pattern string, env ...string) {
	files, _ := filepath.Glob(filepath.Join("testdata", "script", pattern))
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, "COLUMNS=200", "DRIFTSTAT_CACHE="+filepath.Join(e.WorkDir, ".cache"), "HF_HUB_OFFLINE=1", "REPO="+testenv.Root())
			e.Vars = append(e.Vars, env...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "serve": serve},
	})
}

func TestScripts(t *testing.T) { runScripts(t, "*.txtar") }

func TestScriptsWithTheRealEmbedder(t *testing.T) {
	runScripts(t, filepath.Join("model", "*.txtar"), needModel(t)...)
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// serve FILE starts a stand-in at $SERVER, which lists its calls in calls.txt.
// Each line of FILE is "words in the prompt => reply || next reply ...". The
// first line that fits answers, with its replies in turn. FILE is read for each call.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	rules, log := ts.MkAbs(args[0]), ts.MkAbs("calls.txt")
	var mu sync.Mutex
	used, calls := map[string]int{}, ""
	server := newStandIn(func(c call) string {
		mu.Lock()
		defer mu.Unlock()
		calls += fmt.Sprintln(c.Header.Get("Authorization"), c.Header.Get("X-Api-Key"), strings.TrimSpace(c.Body))
		_ = os.WriteFile(log, []byte(calls), 0o666)
		content, _ := os.ReadFile(rules)
		for line := range strings.Lines(string(content)) {
			if words, replies, _ := strings.Cut(strings.TrimSpace(line), " => "); strings.Contains(c.Prompt, words) {
				all := strings.Split(replies, " || ")
				used[line]++
				return strings.ReplaceAll(all[(used[line]-1)%len(all)], `\n`, "\n")
			}
		}
		return ""
	})
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
	ts.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
}
