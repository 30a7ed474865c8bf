//go:build linux

package promptfoo_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// allConfigs, if set, adds the tests that take too long for every commit.
const allConfigs = "DRIFTSTAT_TEST_ALL_PROMPTFOO"

func program() string { return os.Getenv("DRIFTSTAT_TEST_PROMPTFOO") }

// withoutNetwork runs the test again where there is only loopback, as promptfoo calls
// home whatever it is told. It reports whether this is that run.
func withoutNetwork(t *testing.T) bool {
	const inside = "DRIFTSTAT_TEST_NO_NETWORK"
	testenv.OnlyInCI(t, "starts promptfoo")
	if program() == "" {
		testenv.Missing(t, "needs the path of promptfoo in $DRIFTSTAT_TEST_PROMPTFOO")
	}
	if os.Getenv(inside) != "" {
		raiseLoopback(t)
		return true
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	again.Env = append(os.Environ(), inside+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	printed, err := again.CombinedOutput()
	t.Logf("%s", printed)
	if err != nil || !bytes.Contains(printed, []byte("--- PASS: "+t.Name()+" ")) {
		t.Errorf("without a network: %v", err)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket := runtest.Must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))(t)
	defer func() { _ = unix.Close(socket) }()
	request := runtest.Must(unix.NewIfreq("lo"))(t)
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}

// realProject works in a copy of a folder of testdata, whose promptfoo is the real one.
func realProject(t *testing.T, name string) project {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("testdata", name))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PROMPTFOO_CONFIG_DIR", t.TempDir())
	t.Setenv("PROMPTFOO_DISABLE_TELEMETRY", "1")
	t.Setenv("PROMPTFOO_DISABLE_UPDATE", "1")
	t.Setenv("PROMPTFOO_DISABLE_SHARING", "1")
	for _, proxy := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		t.Setenv(proxy, "")
	}
	return newProject(t, folder, program())
}

// plainVerdicts runs promptfoo as its users do, and adds its verdict on each output.
func (p project) plainVerdicts(t *testing.T, repeats int, verdicts map[string]bool) {
	file := filepath.Join(t.TempDir(), "plain.json")
	printed, _ := exec.Command(program(), "eval", "-c", p.config, "--repeat", fmt.Sprint(repeats),
		"--no-cache", "-o", file).CombinedOutput()
	var plain struct {
		Results struct {
			Results []struct {
				Success  bool
				Response struct{ Output string }
			}
		}
	}
	data, _ := os.ReadFile(file)
	if err := json.Unmarshal(data, &plain); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	for _, row := range plain.Results.Results {
		verdicts[row.Response.Output] = row.Success
	}
}

func wantVerdicts(t *testing.T, log string, verdicts map[string]bool) (samples int) {
	t.Helper()
	err := runtest.Must(runlog.Open(log))(t).Each(func(r *runlog.Record) error {
		samples++
		if r.Reply == nil || r.Pass == nil {
			return fmt.Errorf("%s has the error %s%s", r.Case, r.Error, r.ScoreError)
		}
		if want, known := verdicts[r.Output]; !known || want != *r.Pass {
			return fmt.Errorf("%s: %q passes: %v; plain promptfoo has %v", r.Case, r.Output, *r.Pass, verdicts)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return samples
}

// A config is a folder of testdata.
type config struct {
	cases []string
	// whole marks one that takes a start for each sample.
	everyCommit, whole bool
	// samples, unless 0, is what its unchanged night needs to be conclusive.
	samples int
}

func TestRequestsAndVerdictsAreThoseOfPlainPromptfoo(t *testing.T) {
	for name, c := range map[string]config{
		"checks": {cases: []string{"by a rubric", "in JavaScript", "in Python"}, everyCommit: true},
		"matrix": {everyCommit: true, cases: []string{
			"any city (country=France) [polite.txt]", "any city (country=France) [prompt 1]",
			"any city (country=Japan) [polite.txt]", "any city (country=Japan) [prompt 1]",
			"city=Lima, country=Peru [polite.txt]", "city=Lima, country=Peru [prompt 1]",
		}},
		"conversation": {cases: []string{"capital", "greeting"}, everyCommit: true, whole: true},
		"best":         {cases: []string{"country=France"}, whole: true},
		"javascript":   {cases: []string{"country=France", "country=Japan"}},
		"python":       {cases: []string{"country=Kenya", "country=Peru"}, samples: 100},
		"exec":         {cases: []string{"question=file://questions/france.txt", "question=file://questions/peru.txt"}, samples: 100},
		"http":         {cases: []string{"country=France", "country=Japan", "country=Kenya"}},
		"transforms":   {cases: []string{"one", "two"}},
		"scenarios": {cases: []string{
			"formal (city=Nairobi, country=Kenya, style=formally)", "formal (city=Paris, country=France, style=formally)",
			"own provider",
			"plain (city=Nairobi, country=Kenya, style=plainly)", "plain (city=Paris, country=France, style=plainly)",
		}},
	} {
		if !c.everyCommit && os.Getenv(allConfigs) == "" {
			continue
		}
		for phase, test := range map[string]func(*testing.T, *trial){"green": testUnchanged, "red": testBroken} {
			t.Run(name+"_"+phase, func(t *testing.T) {
				if withoutNetwork(t) {
					test(t, startTrial(t, name, c))
				}
			})
		}
	}
}

// A trial holds what plain promptfoo sends and decides for a config, on right answers and on wrong ones.
type trial struct {
	config
	project  project
	model    *model
	plain    map[string]int
	verdicts map[string]bool
}

func startTrial(t *testing.T, name string, c config) *trial {
	tr := &trial{config: c, model: startModel(t), project: realProject(t, name), verdicts: map[string]bool{}}
	if c.whole {
		tr.plain = tr.model.during("", 1, func() { tr.project.plainVerdicts(t, 1, tr.verdicts) })
		maps.Copy(tr.plain, tr.model.during("", 0, func() { tr.project.plainVerdicts(t, 1, tr.verdicts) }))
	} else {
		tr.plain = tr.model.during(inTurn, 0, func() { tr.project.plainVerdicts(t, 2, tr.verdicts) })
	}
	return tr
}

func testUnchanged(t *testing.T, tr *trial) {
	if tr.whole {
		tr.gate(t, "", 1, driftstat.Run, 0, result.Pass)
		return
	}
	tr.model.during("approved", 0.95, func() {
		approval := runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{Samples: 30}, tr.project.suite(t)))(t)
		wantVerdicts(t, approval.Log, tr.verdicts)
	})
	tr.gate(t, "night", 0.95, driftstat.Eval, cmp.Or(tr.samples, 20), result.Pass)
	if _, err := os.Stat("results.json"); err == nil {
		t.Error("the config's outputPath was written")
	}
}

func testBroken(t *testing.T, tr *trial) {
	if tr.whole {
		tr.gate(t, "", 0, driftstat.Run, 0, result.Fail)
	} else if starts := tr.gate(t, fading, 0, driftstat.Eval, 20, result.Fail); starts < 3 {
		t.Error("there was no later round")
	}
}

// gate runs a command against a model that is right at that rate, and returns how often it started promptfoo.
func (tr *trial) gate(t *testing.T, seed string, rate float64, command evaluator, samples int, want result.Verdict) int {
	var r *result.Result
	before := tr.project.starts()
	sent := tr.model.during(seed, rate, func() {
		r = runtest.Must(command(t.Context(), driftstat.Options{Samples: samples}, tr.project.suite(t)))(t)
	})
	logged, starts := wantVerdicts(t, r.Log, tr.verdicts), tr.project.starts()-before
	t.Logf("%s after %d samples and %d starts", r.Verdict, logged, starts)
	// A busy machine changes the latency, which leaves a run green.
	onlySlower := r.Verdict == result.Changed && want == result.Pass && strings.Contains(r.Reason, "latency")
	if r.Verdict != want && !onlySlower || !slices.Equal(namesIn(r), tr.cases) {
		t.Errorf("got %s (%s) for %q", r.Verdict, r.Reason, namesIn(r))
	}
	for request := range sent {
		if tr.plain[request] == 0 {
			t.Errorf("plain promptfoo does not send %s", request)
		}
	}
	maps.DeleteFunc(sent, func(request string, _ int) bool { return strings.Contains(request, `"judge"`) })
	if len(sent) != len(tr.cases) || sum(sent) != logged {
		t.Errorf("%d calls, with %d different requests, gave %d samples", sum(sent), len(sent), logged)
	}
	return starts
}

// Each of these takes too long for every commit.
func TestRealUses(t *testing.T) {
	if os.Getenv(allConfigs) == "" {
		return
	}
	for name, test := range map[string]func(*testing.T){
		"edits": testEdits, "compare": testCompare, "interrupt": testInterrupt, "night": testNight, "faults": testFaults,
	} {
		t.Run(name, func(t *testing.T) {
			if withoutNetwork(t) {
				test(t)
			}
		})
	}
}

func testEdits(t *testing.T) {
	m, p := startModel(t), realProject(t, "http")
	m.during("", 1, func() {
		runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{Samples: 20}, p.suite(t)))(t)
		rows := slices.Collect(strings.Lines(string(runtest.Must(os.ReadFile("tests.csv"))(t))))
		slices.Reverse(rows[1:])
		runtest.WriteFile(t, ".", "tests.csv", strings.Join(rows, ""))
		config := string(runtest.Must(os.ReadFile(p.config))(t))
		runtest.WriteFile(t, ".", p.config, strings.Replace(config, "What is", "Tell me", 1))
		r := runtest.Must(driftstat.Run(t.Context(), driftstat.Options{}, p.suite(t)))(t)
		// Each answer ends in a digest of its request, so the wording follows the prompt.
		if r.Verdict != result.Changed || len(r.Warnings) > 0 || r.Together.Reference != 1 {
			t.Errorf("got %s, with %v", r.Reason, r.Warnings)
		}
	})
}

func testCompare(t *testing.T) {
	m, p := startModel(t), realProject(t, "matrix")
	sent := m.during("", 1, func() {
		c := runtest.Must(driftstat.Compare(t.Context(), driftstat.Options{Samples: 3, NoShift: true}, p.suite(t)))(t)
		t.Logf("%s after %d starts", c.Reason, p.starts())
	})
	if len(sent) != 12 || sum(sent) != 36 {
		t.Errorf("got %d calls, with %d different requests", sum(sent), len(sent))
	}
}

func testInterrupt(t *testing.T) {
	m, p := startModel(t), realProject(t, "exec")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := driftstat.Options{Samples: 40, Fixed: true, Log: "log.jsonl"}
	options.Progress = func(stage string, done, _ int64) {
		if stage == "sampling" && done == 5 {
			interrupt()
		}
	}
	sent := m.during("", 1, func() {
		_, err := driftstat.Eval(ctx, options, p.suite(t))
		if before := loggedSamples(t); !errors.Is(err, context.Canceled) || before < 5 || before > 40 {
			t.Errorf("got %v after %d samples", err, before)
		}
		runtest.Eval(t, driftstat.Options{Resume: "log.jsonl"})
	})
	if logged := loggedSamples(t); logged != 80 || sum(sent) != 80 {
		t.Errorf("%d calls gave %d samples", sum(sent), logged)
	}
}

func testNight(t *testing.T) {
	m, p := startModel(t), realProject(t, "http")
	rows := "country,__expected\n"
	for i := range 20 {
		rows += fmt.Sprintf("France (%d),contains: Paris\n", i)
	}
	runtest.WriteFile(t, ".", "tests.csv", rows)
	m.during("approved", 0.95, func() { runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{}, p.suite(t)))(t) })
	before := p.starts()
	var r *result.Result
	calls := sum(m.during("night", 0.95, func() { r = runtest.Eval(t, driftstat.Options{}, p.suite(t)) }))
	t.Logf("%s after %d calls and %d starts", r.Verdict, calls, p.starts()-before)
	if !r.OK() || calls != r.Spend.Calls || calls > 750 {
		t.Errorf("%d calls were counted: %s", r.Spend.Calls, r.Reason)
	}
}

func testFaults(t *testing.T) {
	p := realProject(t, "http")
	const start = "prompts: ['{{q}}']\ntests: [{vars: {q: a}, assert: [{type: contains, value: a}]}]\n"
	for config, want := range map[string]string{
		start + "providers: [nonesuch]":                                              "nonesuch",
		strings.Replace(start, "{{q}}", "{{q | nonesuch}}", 1) + "providers: [echo]": "cannot make a test's prompt",
	} {
		runtest.WriteFile(t, ".", p.config, config)
		r, err := driftstat.Eval(t.Context(), driftstat.Options{}, p.suite(t))
		t.Log(err)
		if runtest.WantError(t, err, want); r != nil {
			t.Error("the run began")
		}
	}
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}
