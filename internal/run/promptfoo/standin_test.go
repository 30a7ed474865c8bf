//go:build unix

package promptfoo_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

type evaluator func(context.Context, driftstat.Options, ...*driftstat.Suite) (*result.Result, error)

// A project is the working folder: a config, and a promptfoo in node_modules that counts its starts.
type project struct{ config string }

func newProject(t *testing.T, folder, program string) project {
	t.Chdir(folder)
	if err := os.MkdirAll("node_modules/.bin", 0o777); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf("#!/bin/sh\necho >>starts\nexec '%s' \"$@\"\n", program)
	if err := os.WriteFile("node_modules/.bin/promptfoo", []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	return project{runtest.Must(filepath.Glob("promptfooconfig.*"))(t)[0]}
}

func (p project) suite(t *testing.T) *driftstat.Suite {
	return runtest.Must(driftstat.LoadSuite(p.config))(t)
}

func (project) starts() int {
	lines, _ := os.ReadFile("starts")
	return len(lines)
}

func namesIn(r *result.Result) (names []string) {
	for _, c := range r.Cases {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return names
}

// A standIn plays promptfoo and its hooks together, for tests of the scheduling that would take too long otherwise.
type standIn struct {
	Version, Grader string
	Tests           int
	Rate            float64
	// Rows, unless 0, is how many it gives before it dies.
	Rows  int
	Whole bool
}

const standInVariable = "DRIFTSTAT_TEST_STAND_IN"

func TestMain(m *testing.M) {
	var s standIn
	if json.Unmarshal([]byte(os.Getenv(standInVariable)), &s) == nil {
		s.play()
		return
	}
	os.Exit(m.Run())
}

func (s standIn) use(t *testing.T) {
	t.Setenv(standInVariable, string(runtest.Must(json.Marshal(s))(t)))
}

func standInProject(t *testing.T, s standIn) project {
	folder := t.TempDir()
	runtest.WriteFile(t, folder, "promptfooconfig.yaml", "prompts: [p]\nproviders: [echo]\n")
	s.use(t)
	return newProject(t, folder, runtest.Must(os.Executable())(t))
}

func (s standIn) play() {
	type object = map[string]any
	flag := slices.Index(os.Args, "--extension")
	if flag < 0 || s.Version == "0.50.0" {
		fmt.Println(s.Version)
		return
	}
	folder := filepath.Dir(strings.TrimPrefix(os.Args[flag+1], "file://"))
	var order struct {
		Listing, Whole bool
		Wanted         []struct {
			Test  string
			Draws []int
		}
	}
	data, _ := os.ReadFile(filepath.Join(folder, "order.json"))
	_ = json.Unmarshal(data, &order)
	file, _ := os.OpenFile(filepath.Join(folder, "events.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
	emit := func(event object) { _ = json.NewEncoder(file).Encode(event) }
	emit(object{"version": s.Version})
	if order.Listing {
		tests := object{}
		for i := range s.Tests {
			name := fmt.Sprint("t", i)
			tests[name] = object{"description": name}
			emit(object{"step": object{"test": name, "grader": "g" + s.Grader}})
		}
		emit(object{"config": object{
			"providers": []object{{"id": "echo"}}, "prompts": []object{{"raw": "p"}}, "tests": tests, "compares": s.Whole,
		}})
	}
	row := func(pass bool) object {
		return object{"success": pass, "cost": 0.01, "response": object{"output": fmt.Sprint(pass)}, "gradingResult": object{}}
	}
	rows := 0
	for _, wanted := range order.Wanted {
		for _, draw := range wanted.Draws {
			if rows++; s.Rows > 0 && rows > s.Rows {
				fmt.Println("out of memory")
				return
			}
			emit(object{"started": draw})
			emit(object{"draw": draw, "row": row(chance(project{}.starts(), draw) < s.Rate)})
		}
	}
	for ; order.Whole && rows < s.Tests; rows++ {
		emit(object{"row": row(true)})
	}
	emit(object{"finished": true})
}

func TestAHealthyNightTakesFewCallsAndStarts(t *testing.T) {
	p := standInProject(t, standIn{Tests: 20, Rate: 0.95})
	approvals, nights := testenv.Size(1, 4), 5
	var calls, starts, red int
	for range approvals {
		_ = os.Remove("promptfooconfig.baseline.json")
		runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{}), p.suite(t)))(t)
		before := p.starts()
		for range nights {
			r := runtest.Eval(t, driftstat.Options{}, p.suite(t))
			calls += r.Spend.Calls
			if r.Verdict == result.Fail {
				red++
			}
		}
		starts += p.starts() - before
	}
	n := approvals * nights
	t.Logf("%d nights: %d calls and %.1f starts on average, %d red", n, calls/n, float64(starts)/float64(n), red)
	if calls > 750*n || starts > 12*n {
		t.Error("want at most 750 calls and 12 starts")
	}
}

func loggedSamples(t *testing.T) (samples int) {
	_ = runtest.Must(runlog.Open("log.jsonl"))(t).Each(func(*runlog.Record) error {
		samples++
		return nil
	})
	return samples
}

func TestAStoppedRunLosesNoRowAndResumes(t *testing.T) {
	for name, c := range map[string]struct {
		options driftstat.Options
		rows    int
		why     string
	}{
		"calls": {options: driftstat.Options{MaxCalls: 17}, why: "--max-calls 17"},
		"cost":  {options: driftstat.Options{MaxCost: 0.17}, why: "--max-cost"},
		"crash": {rows: 17, why: "out of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p := standInProject(t, standIn{Tests: 3, Rate: 1, Rows: c.rows})
			c.options.Log, c.options.Samples, c.options.Fixed = "log.jsonl", 30, true
			_, err := driftstat.Eval(t.Context(), c.options, p.suite(t))
			runtest.WantError(t, err, c.why)
			if got := loggedSamples(t); got != 17 {
				t.Errorf("the log has %d samples", got)
			}
			standIn{Tests: 3, Rate: 1}.use(t)
			r := runtest.Eval(t, driftstat.Options{Resume: "log.jsonl"})
			if r.Verdict != result.Pass || r.Spend.Calls != 90 || loggedSamples(t) != 90 {
				t.Errorf("got %s after %d calls", r.Verdict, r.Spend.Calls)
			}
		})
	}
}

func TestAConfigThatRunsWholeCountsAllItsCalls(t *testing.T) {
	p := standInProject(t, standIn{Tests: 4, Rate: 1, Whole: true})
	r := runtest.Eval(t, driftstat.Options{Filter: "t2", Samples: 3, Fixed: true}, p.suite(t))
	if r.Cases[0].Samples != 3 || r.Spend.Calls != 12 || p.starts() != 4 {
		t.Errorf("got %d samples, %d calls and %d starts", r.Cases[0].Samples, r.Spend.Calls, p.starts())
	}
	r, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{MaxCalls: 11}), p.suite(t))
	if runtest.WantError(t, err, "--max-calls"); r.Spend.Calls != 8 {
		t.Errorf("made %d calls", r.Spend.Calls)
	}
}

func TestChangedAssertionsNeedANewApproval(t *testing.T) {
	p := standInProject(t, standIn{Tests: 2, Rate: 1})
	runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{Log: "old.jsonl"}, p.suite(t)))(t)
	standIn{Tests: 2, Rate: 1, Grader: "stricter"}.use(t)
	_, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{}), p.suite(t))
	runtest.WantError(t, err, "other assertions", "driftstat approve promptfooconfig.yaml --new")

	old := runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{From: "old.jsonl"}, p.suite(t)))(t)
	if old.Verdict != result.Error {
		t.Errorf("approving the old verdicts gave %s", old.Verdict)
	}
	runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{New: true}), p.suite(t)))(t)
	if r := runtest.Eval(t, driftstat.Options{}, p.suite(t)); r.Verdict != result.Pass {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestRefusals(t *testing.T) {
	p := standInProject(t, standIn{})
	own := runtest.SuiteOf(t, "provider: echo"+runtest.TestsYAML(1, runtest.WantsGood))
	for want, c := range map[string]struct {
		standIn
		options driftstat.Options
		beside  *driftstat.Suite
	}{
		"promptfoo 0.50.0 is too old":  {standIn: standIn{Version: "0.50.0"}},
		"promptfoo 0.121.3 is too old": {standIn: standIn{Version: "0.121.3", Tests: 1}},
		"finds no test":                {},
		"choose with --target":         {options: driftstat.Options{Models: []string{"m"}}},
		"leave out --provider":         {options: driftstat.Options{Provider: "openai"}},
		"cannot be drawn together":     {standIn: standIn{Tests: 1}, beside: own},
	} {
		c.use(t)
		r, err := driftstat.Eval(t.Context(), runtest.With(c.options), p.suite(t), c.beside)
		if runtest.WantError(t, err, want); r != nil {
			t.Errorf("%s: the run began", want)
		}
	}
	t.Setenv("PATH", "")
	_ = os.RemoveAll("node_modules")
	_, err := driftstat.Run(t.Context(), driftstat.Options{}, p.suite(t))
	runtest.WantError(t, err, "npm install --save-dev promptfoo")
}

// chance returns a number from 0 to 1 that depends on nothing but its parts.
func chance(parts ...any) float64 {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}
