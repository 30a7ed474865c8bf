// Package promptfoo drives the user's own promptfoo as a source of samples. It never reads a config or imitates
// a check: an extension, hooks.cjs, asks promptfoo what it would run, and then lets through the calls that are wanted.
// It starts that one program, and writes only to a temporary folder.
package promptfoo

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/process"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

//go:embed hooks.cjs
var hooks []byte

// oldest is the first release that the hooks are known to work with.
const oldest = "0.121.20"

const install = "npm install --save-dev promptfoo"

// environment switches off all that would repeat a reply, send one elsewhere, or change the user's own records.
var environment = []string{
	"PROMPTFOO_CACHE_ENABLED=false",
	"PROMPTFOO_DISABLE_SHARING=1",
	"PROMPTFOO_DISABLE_TELEMETRY=1",
	"PROMPTFOO_DISABLE_UPDATE=1",
	"PROMPTFOO_DISABLE_DEBUG_LOG=1",
	"PROMPTFOO_DISABLE_ERROR_LOG=1",
	// These would turn failures into errors, and take outputs and reasons off the rows.
	"PROMPTFOO_SHORT_CIRCUIT_TEST_FAILURES=false",
	"PROMPTFOO_STRIP_RESPONSE_OUTPUT=false",
	"PROMPTFOO_STRIP_GRADING_RESULT=false",
	"NO_COLOR=1",
}

const (
	// stepTimeout bounds a call and its grading, unless the user has set a bound. Without one, a
	// promptfoo that runs one call at a time also holds all its rows back until the end.
	stepTimeout = 10 * time.Minute
	// grace is how long the calls in flight, which are paid for, may take after a stop.
	grace = 5 * time.Second
	// pollEvery is how often the events are read.
	pollEvery = 20 * time.Millisecond
	// maxPrinted bounds what promptfoo and the user's code may print in one start.
	maxPrinted = 256 << 20
)

// An order tells the hooks what one start is for.
type order struct {
	Parent int `json:"parent"`
	// Folder is the config's.
	Folder string `json:"folder"`
	// Listing has each step reported and none sent. Whole has each sent once, wanted or not.
	Listing bool     `json:"listing"`
	Whole   bool     `json:"whole"`
	Wanted  []wanted `json:"wanted"`
	// flags are added to the command.
	flags []string
}

// An event is a line that the hooks wrote. It has one field, or Row with Draw.
type event struct {
	Version  *string
	Config   *listedConfig
	Step     *listedStep
	Started  *int
	Draw     *int
	Row      json.RawMessage
	Unsent   string
	Finished bool
}

// A Config is a promptfoo config, and the program that runs it.
type Config struct {
	path, program string
	secrets       secret.Set
	// steps has what each case of each target stands for. See [Config.List].
	steps map[Case]step
	// whole is the number of steps in a config whose tests cannot be drawn apart, and otherwise 0.
	whole int
	// compares says that an assertion compares outputs.
	compares bool
}

// Open finds promptfoo: in the nearest node_modules at or above the config, or else on the PATH.
func Open(path string) (*Config, error) {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	var candidates []string
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		candidates = append(candidates, filepath.Join(folder, "node_modules", ".bin", "promptfoo"))
	}
	c := &Config{path: path}
	c.secrets.AddEnvironment(os.Environ())
	for _, candidate := range append(candidates, "promptfoo") {
		if c.program, err = process.Find(process.Command{Args: []string{candidate}}); err == nil {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s is a promptfoo config, but promptfoo is neither in node_modules nor on the PATH; "+
		"install it: %s", path, install)
}

// start runs promptfoo once, and visits each event as it is written. After ctx ends or visit fails, no
// call starts, and the events of those in flight are still visited. It returns the end of what was printed.
func (c *Config) start(ctx context.Context, o order, visit func(event) error) (printed string, err error) {
	folder, err := os.MkdirTemp("", "driftstat-promptfoo-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	events, err := c.prepare(folder, o)
	if err != nil {
		return "", err
	}
	defer func() { _ = events.Close() }()

	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		_ = os.WriteFile(filepath.Join(folder, "stop"), nil, 0o600) // if this fails, the kill still follows
		time.AfterFunc(grace, kill)
	})()
	var result process.Result
	var runErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result, runErr = process.Run(running, c.command(folder, o))
	}()
	follow(bufio.NewReader(events), ended, func(line []byte) {
		var e event
		err := json.Unmarshal(line, &e)
		if err == nil && e.Version != nil {
			err = refuseOld(*e.Version)
		}
		if err = cmp.Or(err, visit(e)); err != nil {
			stop(err)
		}
	})
	return c.secrets.Text(lastLines(result.Stdout + result.Stderr)), cmp.Or(context.Cause(ctx), runErr)
}

// prepare writes the hooks and their order, and returns the file that they will add their events to.
func (c *Config) prepare(folder string, o order) (_ *os.File, err error) {
	o.Parent = os.Getpid()
	if o.Folder, err = filepath.Abs(filepath.Dir(c.path)); err != nil {
		return nil, err
	}
	data, err := json.Marshal(o)
	err = cmp.Or(err,
		os.WriteFile(filepath.Join(folder, "order.json"), data, 0o600),
		os.WriteFile(filepath.Join(folder, "hooks.cjs"), hooks, 0o600))
	if err != nil {
		return nil, err
	}
	return os.Create(filepath.Join(folder, "events.jsonl"))
}

func (c *Config) command(folder string, o order) process.Command {
	path, _ := filepath.Abs(c.path) // prepare has found the working folder
	args := []string{
		c.program, "eval", "--config", path, "--no-cache", "--no-share", "--no-table",
		"--no-progress-bar", "--extension", "file://" + filepath.Join(folder, "hooks.cjs") + ":beforeAll",
		// This takes the place of the config's own outputPath, which each start would overwrite.
		"--output", filepath.Join(folder, "unused.jsonl"),
	}
	timeout := cmp.Or(os.Getenv("PROMPTFOO_EVAL_TIMEOUT_MS"), strconv.FormatInt(stepTimeout.Milliseconds(), 10))
	env := append(slices.Clone(environment), "PROMPTFOO_EVAL_TIMEOUT_MS="+timeout)
	if c.compares {
		// The hooks are shown the final verdicts only if those are saved, so promptfoo gets a database of its own.
		env = append(env, "PROMPTFOO_CONFIG_DIR="+folder)
	} else {
		args = append(args, "--no-write")
	}
	return process.Command{Args: append(args, o.flags...), Env: env, MaxOutput: maxPrinted}
}

// follow visits each whole line of a growing file, until its writer has ended.
func follow(file *bufio.Reader, ended <-chan struct{}, visit func(line []byte)) {
	var line []byte
	for last := false; ; {
		part, err := file.ReadBytes('\n')
		line = append(line, part...)
		if err == nil {
			visit(line)
			line = nil
			continue
		}
		if last {
			return
		}
		select {
		case <-ended:
			last = true
		case <-time.After(pollEvery):
		}
	}
}

// lastLines returns where a program says why it failed, without a stack trace.
func lastLines(printed string) string {
	const most = 12
	lines := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool {
		return text.Blank(line) || strings.HasPrefix(strings.TrimSpace(line), "at ")
	})
	lines = lines[max(0, len(lines)-most):]
	for i, line := range lines {
		lines[i] = "  " + text.Line(text.Clip(line, 300))
	}
	return strings.Join(lines, "\n")
}

var release = lazy.Regexp(`(?m)^(\d+)\.(\d+)\.(\d+)`)

// numbersOf returns the three numbers of the version that starts a line, or nil.
func numbersOf(version string) (numbers []int) {
	parts := release().FindStringSubmatch(version)
	for i := 1; i < len(parts); i++ {
		number, _ := strconv.Atoi(parts[i])
		numbers = append(numbers, number)
	}
	return numbers
}

// refuseOld passes a version that it cannot read.
func refuseOld(version string) error {
	if numbers := numbersOf(version); numbers == nil || slices.Compare(numbers, numbersOf(oldest)) >= 0 {
		return nil
	}
	return fmt.Errorf("promptfoo %s is too old, as driftstat needs %s or later; upgrade it: %s@latest",
		release().FindString(version), oldest, install)
}
