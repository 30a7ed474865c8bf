package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/result"
)

// A project is a folder in which the real command is run.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, server *standIn) *project {
	p := &project{T: t, dir: t.TempDir()}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HF_HUB_OFFLINE=1", "DRIFTSTAT_CACHE=" + filepath.Join(p.dir, "cache")}
	if server != nil {
		t.Cleanup(server.Close)
		p.env = append(p.env, "OPENAI_BASE_URL="+server.URL+"/v1")
	}
	return p
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyIn copies a tree of files into the project.
func (p *project) copyIn(files fs.FS) {
	p.Helper()
	check(p, os.CopyFS(p.dir, files))
}

func (p *project) write(name, content string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o666); err != nil {
		p.Fatal(err)
	}
}

func (p *project) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.Fatal(err)
	}
	return string(data)
}

// writeSuite writes suite.yaml, with cases c0, c1, ... whose prompts are their names.
func (p *project) writeSuite(top string, cases int, keys string) {
	yaml := "provider: openai\nmodel: gpt-4o\n" + top + "\ntests:\n"
	for i := range cases {
		yaml += fmt.Sprintf("  - {name: c%d, prompt: c%d, seed: 0, assert: [contains: good], %s}\n", i, i, keys)
	}
	p.write("suite.yaml", yaml)
}

type outcome struct {
	code           int
	stdout, stderr string
}

// start returns the running program, and a function that waits for it.
func (p *project) start(program string, args ...string) (*os.Process, func() outcome) {
	p.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(p.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.env, &stdout, &stderr
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	return cmd.Process, func() outcome {
		_ = cmd.Wait()
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

// finish runs driftstat, whatever its exit code.
func (p *project) finish(args ...string) outcome {
	p.Helper()
	_, wait := p.start("driftstat", args...)
	return wait()
}

// run runs driftstat, which must exit with the code.
func (p *project) run(code int, args ...string) outcome {
	p.Helper()
	o := p.finish(args...)
	if o.code != code {
		p.Fatalf("driftstat %s: exit code %d, want %d\n%.2000s\n%s", strings.Join(args, " "), o.code, code, o.stdout, o.stderr)
	}
	return o
}

func decoded[T any](p *project, o outcome) (got T) {
	p.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &got); err != nil {
		p.Fatalf("%v\n%s", err, o.stderr)
	}
	return got
}

func (p *project) result(code int, args ...string) result.Result {
	p.Helper()
	return decoded[result.Result](p, p.run(code, append(args, "--json")...))
}

func (p *project) comparison(code int, args ...string) result.Comparison {
	p.Helper()
	return decoded[result.Comparison](p, p.run(code, append(args, "--json")...))
}

func codes(warnings []result.Warning) (all string) {
	for _, w := range warnings {
		all += w.Code + " "
	}
	return all
}
