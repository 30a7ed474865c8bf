package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"
)

// A build is one driftstat binary.
type build struct{ name, path string }

// A bench is what the parts that measure the command share.
type bench struct {
	options
	// dir holds all that is written, and is removed at the end.
	dir string
	// builds has this tree's binary first, and then that of -beside, if any.
	builds []build
	// tables has cells that end in tabs.
	tables strings.Builder
}

// withBench makes a part of a function that fills a bench's tables.
func withBench(fill func(context.Context, *bench) error) func(context.Context, io.Writer, options) error {
	return func(ctx context.Context, out io.Writer, o options) error {
		dir, err := os.MkdirTemp("", "driftstat-bench-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		b := &bench{options: o, dir: dir}
		if err := b.findBuilds(ctx); err != nil {
			return err
		}
		if err := fill(ctx, b); err != nil {
			return err
		}
		aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		_, err = io.WriteString(aligned, b.tables.String())
		return errors.Join(err, aligned.Flush())
	}
}

func (b *bench) findBuilds(ctx context.Context) error {
	const command = "github.com/driftstat/driftstat/cmd/driftstat"
	own := filepath.Join(b.dir, "driftstat.exe")
	if _, err := measure(ctx, ".", nil, "go", "build", "-o", own, command); err != nil {
		return err
	}
	b.builds = []build{{"driftstat", own}}
	if b.beside == "" {
		return nil
	}
	other, err := exec.LookPath(b.beside)
	if err != nil {
		return err
	}
	other, err = filepath.Abs(other)
	b.builds = append(b.builds, build{b.beside, other})
	return err
}

func (b *bench) printf(format string, args ...any) { fmt.Fprintf(&b.tables, format, args...) }

// A work is a number of calls, each of which takes the server delay.
type work struct {
	cases, samples int
	delay          time.Duration
	// long makes each reply about 2 kB, and otherwise it is one sentence.
	long bool
}

func (w work) calls() int { return w.cases * w.samples }

// A contender does the work against the server at url, as a process of its own.
type contender struct {
	name   string
	rounds int
	// command may write files in dir, which is new and is where it will run.
	command func(dir, url string, w work) ([]string, error)
}

// The suite that a build is given, and the log that it leaves in its folder.
const (
	suiteName = "suite.yaml"
	logName   = "run.jsonl"
)

// contender does the work with the build's eval.
func (d build) contender(rounds int) contender {
	return contender{d.name, rounds, func(dir, _ string, w work) ([]string, error) {
		command := []string{
			d.path, "eval", suiteName, "--fixed", "--out", logName,
			"--samples", fmt.Sprint(w.samples), "-j", fmt.Sprint(concurrency),
		}
		return command, writeSuite(dir, w.cases)
	}}
}

func writeSuite(dir string, cases int) error {
	var tests []object
	for i := range cases {
		checks := []object{{"contains": wanted}}
		tests = append(tests, object{"name": fmt.Sprint("case-", i), "prompt": promptOf(i), "assert": checks})
	}
	return writeJSON(filepath.Join(dir, suiteName), object{"provider": "openai", "model": "gpt-4o-mini", "tests": tests})
}

type object = map[string]any

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// attempt has a contender do the work once, and returns the folder that it ran in too.
func (b *bench) attempt(ctx context.Context, c contender, w work) (usage, string, error) {
	m := startModel(w, 50)
	defer m.Close()
	url := m.URL + "/v1"
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return usage{}, "", err
	}
	command, err := c.command(dir, url, w)
	if err != nil {
		return usage{}, "", err
	}
	env := append(peerSettings(dir), m.settings()...)
	used, err := measureVerdict(ctx, dir, env, command...)
	if err != nil {
		return usage{}, "", err
	}
	if calls := int(m.calls.Load()); calls != w.calls() {
		return usage{}, "", fmt.Errorf("%s made %d calls, not %d", c.name, calls, w.calls())
	}
	log.Printf("%d × %d at %v: %s: %v", w.cases, w.samples, w.delay, c.name, used)
	return used, dir, nil
}
