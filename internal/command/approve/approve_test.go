package approve_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// A project is a working folder with a suite, whose runs are logged where the command would log them.
type project struct {
	*testing.T
	suite *driftstat.Suite
}

func newProject(t *testing.T, yaml string) *project {
	t.Chdir(t.TempDir())
	p := &project{T: t}
	p.edit(yaml)
	return p
}

func (p *project) edit(yaml string) { p.suite = runtest.SuiteIn(p, ".", yaml) }

func (p *project) tryApprove(o driftstat.Options) (*result.Approval, error) {
	o.Embedder = runtest.Angles{}
	return driftstat.Approve(p.Context(), o, p.suite)
}

func (p *project) approve(o driftstat.Options) *result.Approval {
	p.Helper()
	return runtest.Must(p.tryApprove(o))(p)
}

func (p *project) night(o driftstat.Options) *result.Result {
	p.Helper()
	o.Embedder = runtest.Angles{}
	return runtest.Must(driftstat.Eval(p.Context(), o, p.suite))(p)
}

func (p *project) baseline() *golden.Baseline {
	p.Helper()
	return runtest.Must(golden.Load("suite.baseline.json"))(p)
}

// wantApproved compares the baseline's approvals with a list such as "c0 59/60, c1 60/60".
func (p *project) wantApproved(want string) {
	p.Helper()
	var got []string
	if b := p.baseline(); b != nil {
		for name, a := range b.Approvals {
			got = append(got, fmt.Sprintf("%s %d/%d", name, a.Passes, a.Samples))
		}
	}
	slices.Sort(got)
	if strings.Join(got, ", ") != want {
		p.Errorf("the approvals are %q; want %q", got, want)
	}
}

func (p *project) wantHeld(r *result.Result) {
	p.Helper()
	for _, c := range r.Cases {
		if c.Approved == nil {
			p.Errorf("%s is not held to an approval: %v", c.Name, r.Warnings)
		}
	}
}

// patterns answers each case by its own pattern, and the others with "good".
func patterns(byCase map[string]string) *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string { return runtest.Pattern(byCase[r.Case]).Answer(r) }}
}

type targetFunc func(sampler.Request) sampler.Reply

func (f targetFunc) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	return f(r), nil
}

func TestApproveDrawsANumberThatFollowsTheSuite(t *testing.T) {
	for samples, want := range map[int]int{50: 60, 5: 6, 20: 24, 1000: 300} {
		p := newProject(t, fmt.Sprintf("defaults: {samples: %d}", samples)+runtest.TestsYAML(1, runtest.WantsGood))
		target := runtest.Pattern("x.x")
		a := p.approve(driftstat.Options{Target: target})
		p.wantApproved(fmt.Sprintf("c0 %d/%d", want-2, want))
		if !a.OK() || target.Calls.Load() != int64(want) || a.Spend.Calls != want {
			t.Errorf("samples: %d took %d calls: %+v", samples, target.Calls.Load(), a)
		}
	}
}

func TestApproveShowsWeakCasesAndWhatANightCatches(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(20, runtest.WantsGood))
	target := patterns(map[string]string{"c1": runtest.Tally(36, 60), "c2": runtest.Tally(0, 60)})
	a := p.approve(driftstat.Options{Target: target})
	perfect, weak, dead := a.Cases[0], a.Cases[1], a.Cases[2]
	if perfect.Weak || *perfect.Floor != 0.83 || *perfect.Catches < 0.8 || *perfect.Catches > 0.9 {
		t.Errorf("60 of 60 has the floor %v and catches %v", *perfect.Floor, *perfect.Catches)
	}
	if !weak.Weak || *weak.Floor != 0.29 || *weak.Failures[0].Example.Output != "bad" {
		t.Errorf("36 of 60 is %+v", weak)
	}
	if dead.Catches != nil || runtest.Warned(a.Warnings, "cannot_fail") == "" || !strings.Contains(a.Reason, "c1, c2") {
		t.Errorf("0 of 60 is %+v, in %q", dead, a.Reason)
	}
	night := p.night(driftstat.Options{Target: runtest.Coin(1, func(name string) float64 {
		return map[bool]float64{true: 0, false: 1}[name == "c2"]
	})})
	p.wantHeld(night)
	if night.Verdict != result.Pass || *night.Cases[0].Floor != 0.83 {
		t.Errorf("a night with the known failure: %s", night.Reason)
	}

	again := p.approve(driftstat.Options{Filter: "^c0$", Target: runtest.Pattern(runtest.Tally(30, 60))})
	if c := again.Cases[0]; len(again.Cases) != 1 || c.Previous.Passes != 60 || !strings.Contains(c.Reason, "worse") {
		t.Errorf("a deliberate drop is shown as %+v", c)
	}
	if got := len(p.baseline().Approvals); got != 20 {
		t.Errorf("--filter left %d approvals", got)
	}
}

func TestApproveRefusesViolationsErrorsAndADeadSuite(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(3, runtest.WantsGood+", require: [{not_contains: forbidden}]"))
	a := p.approve(driftstat.Options{Target: runtest.Pattern(runtest.Tally(0, 60))})
	if p.wantApproved(""); a.Verdict != result.Fail {
		t.Errorf("a dead suite: %s", a.Reason)
	}
	a = p.approve(driftstat.Options{Target: patterns(map[string]string{"c0": "..v", "c1": strings.Repeat("e.", 30)})})
	p.wantApproved("c2 60/60")
	if a.Verdict != result.Fail || a.Cases[0].Verdict != result.Fail || a.Cases[1].Verdict != result.Error {
		t.Errorf("got %+v", a)
	}
	// A refused case keeps the approval that it had.
	p.approve(driftstat.Options{Filter: "c2", Target: runtest.Pattern("xv")})
	p.wantApproved("c2 60/60")
}

func TestApproveCountsErrorsAsTheNightDoes(t *testing.T) {
	p := newProject(t, "tests:\n- {name: a, prompt: p, "+runtest.WantsGood+"}\n- {name: b, prompt: p, on_error: fail, "+runtest.WantsGood+"}")
	p.approve(driftstat.Options{Target: runtest.Pattern(".e.e")})
	p.wantApproved("a 60/60, b 58/60")
}

func TestAnUnfinishedRunApprovesNothingUntilItIsResumed(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, `golden: "1"`))
	target := runtest.Rising(0.95)
	stopped, err := p.tryApprove(driftstat.Options{Target: target, MaxCalls: 100})
	if p.wantApproved(""); err == nil || stopped.Verdict != result.Error {
		t.Fatalf("got %+v, %v", stopped, err)
	}
	_, err = p.tryApprove(driftstat.Options{From: "latest"})
	runtest.WantError(t, err, "unfinished", "--resume")
	for range 2 { // the second time, its thresholds are in the baseline
		runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: target, Resume: stopped.Log})))(t)
		p.wantApproved("c0 59/60, c1 59/60")
	}
	if calls := target.Calls.Load(); calls != 120 {
		t.Errorf("it took %d calls", calls)
	}
}

func TestApproveCalibratesWhatIsMissingAndKeepsTheRest(t *testing.T) {
	const first = "defaults: {samples: 5}\ntests:\n- {name: a, prompt: p, golden: '1'}\n"
	p := newProject(t, first+"- {name: typed, prompt: p, golden: '1', similarity: 0.9502, task: other}\n")
	a := p.approve(driftstat.Options{Target: runtest.Rising(0.95)})
	// The lowest sample misses the threshold that the others give.
	p.wantApproved("a 5/6, typed 4/6")
	if a.Cases[0].Calibration == nil || runtest.Warned(a.Warnings, "weak_guarantee") == "" {
		t.Errorf("got %+v", a)
	}

	// A new case of the same task, with lower similarities, moves no approved threshold.
	p.edit(first + "- {name: b, prompt: p, golden: '1'}\n")
	p.approve(driftstat.Options{Filter: "b", Target: runtest.Rising(0.9)})
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.95)}))

	a = p.approve(driftstat.Options{Filter: "a", Target: runtest.Rising(0.9497)})
	p.wantApproved("a 3/6, b 5/6")
	if p.baseline().Cases["a"].Threshold != 0.95 || runtest.Warned(a.Warnings, "threshold_too_high") == "" {
		t.Errorf("the threshold was not kept: %+v", a)
	}
}

func TestACaseAFewGoodSamplesShortStillGetsItsOwnThreshold(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, `golden: "1", `+runtest.WantsGood))
	a := p.approve(driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Index < 3 {
			return "0.1 bad"
		}
		return runtest.Rising(map[string]float64{"c0": 0.95, "c1": 0.6}[r.Case]).Answer(r)
	}}})
	p.wantApproved("c0 56/60, c1 56/60")
	bound := a.Cases[0].Calibration.Bound
	if bound.Threshold != 0.9503 || bound.Epsilon != 0.052 || runtest.Warned(a.Warnings, "weak_guarantee") != "" {
		t.Errorf("got %+v, and %v", bound, a.Warnings)
	}
}

func TestApproveAdoptsAGolden(t *testing.T) {
	p := newProject(t, "tests:\n- {name: a, prompt: p}\n")
	target := runtest.Rising(0.95)
	_, err := p.tryApprove(driftstat.Options{Target: target})
	if runtest.WantError(t, err, "no check", "--adopt"); target.Calls.Load() > 0 {
		t.Error("calls were made before the refusal")
	}
	a := p.approve(driftstat.Options{Target: target, Adopt: true})
	if c := a.Cases[0]; c.Samples != 59 || c.Calibration.Adopted != c.Calibration.Typical[0].Output {
		t.Errorf("got %+v", c)
	}
	p.wantHeld(p.night(driftstat.Options{Target: target}))
}

func TestApproveHoldsAnAgentToTheTrajectoryOfItsOtherSamples(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	agent := targetFunc(func(r sampler.Request) sampler.Reply {
		steps := map[bool]int{true: 20, false: 2}[r.Index == 7]
		status := map[bool]string{true: "timeout", false: "done"}[r.Index == 9]
		return sampler.Reply{Output: "good", Status: status, Steps: slices.Repeat([]sampler.Step{{Action: "a"}}, steps)}
	})
	p.approve(driftstat.Options{Target: agent})
	p.wantApproved("c0 58/60")
	p.wantHeld(p.night(driftstat.Options{Target: agent}))
}

func TestApproveFromTakesOnlyANumberThatWasFixed(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood+", require: [{not_contains: forbidden}]"))
	from := func(log string) error {
		_, err := p.tryApprove(driftstat.Options{From: log})
		return err
	}
	runtest.WantError(t, from("latest"), "no latest eval")
	runtest.WantError(t, from(p.night(driftstat.Options{Target: runtest.Pattern("")}).Log), "stopped early", "--fixed")
	commit := runtest.Must(driftstat.Run(t.Context(), driftstat.Options{Target: runtest.Pattern("")}, p.suite))(t)
	runtest.WantError(t, from(commit.Log), "driftstat run")
	p.wantApproved("")

	p.night(driftstat.Options{Target: runtest.Pattern("x"), Fixed: true})
	if a := p.approve(driftstat.Options{From: "latest"}); a.Spend.Calls != 0 {
		t.Errorf("it claims %d calls", a.Spend.Calls)
	}
	p.wantApproved("c0 49/50, c1 49/50")

	// Only round one of a night counts, but a violation after it still refuses.
	later := "xxxx" + strings.Repeat(".", 15)
	p.night(driftstat.Options{Target: patterns(map[string]string{"c0": "e" + later + "x", "c1": later + "v"})})
	a := p.approve(driftstat.Options{From: "latest"})
	p.wantApproved("c0 14/18, c1 49/50")
	if a.Verdict != result.Fail || runtest.Warned(a.Warnings, "fewer_samples") == "" {
		t.Errorf("got %+v", a)
	}

	p.approve(driftstat.Options{From: runtest.VerdictFile(t, runtest.Tally(7, 10), runtest.Tally(9, 10))})
	p.wantApproved("c0 7/10, c1 9/10")
}

func TestACaseUnderAnotherGateDoesNotSpoilItsNightForTheRest(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood)+"  - {name: c1, prompt: p, gate: statistical, "+runtest.WantsGood+"}\n")
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	p.night(driftstat.Options{Target: runtest.Pattern("")})
	a := p.approve(driftstat.Options{From: "latest", Add: true})
	p.wantApproved("c0 78/78, c1 60/60")
	if !strings.Contains(runtest.Warned(a.Warnings, "not_approved"), "stopped early") {
		t.Errorf("the warnings are %v", a.Warnings)
	}
}

func TestAnotherReleasesVerdictsAreCheckedAgain(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	log := p.night(driftstat.Options{Target: runtest.Pattern(""), Fixed: true}).Log
	older := strings.Replace(string(runtest.Must(os.ReadFile(log))(t)), `"output":"good"`, `"output":"bad"`, 1)
	p.approve(driftstat.Options{From: runtest.WriteFile(t, ".", "older.jsonl", older)})
	p.wantApproved("c0 49/50")
}

func TestAddPoolsGreenRunsOnce(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
	add := driftstat.Options{From: "latest", Add: true}
	p.night(driftstat.Options{Target: runtest.Pattern(""), Fixed: true})
	_, err := p.tryApprove(add)
	runtest.WantError(t, err, "no approval")

	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	night := p.night(driftstat.Options{Target: runtest.Pattern("")})
	p.approve(add)
	p.wantApproved("c0 78/78, c1 78/78")
	_, err = p.tryApprove(add)
	runtest.WantError(t, err, "already")
	_, err = p.tryApprove(driftstat.Options{Replay: night.Log, Add: true})
	runtest.WantError(t, err, "already")

	// The night is red for a case that the filter leaves out.
	p.night(driftstat.Options{Target: patterns(map[string]string{"c1": runtest.Tally(0, 99)})})
	for _, red := range []driftstat.Options{
		{From: "latest", Add: true, Filter: "c0"},
		{From: runtest.VerdictFile(t, runtest.Tally(20, 20), runtest.Tally(5, 20)), Add: true},
		{Target: runtest.Pattern(runtest.Tally(30, 60)), Add: true},
	} {
		if a := p.approve(red); a.OK() || !strings.Contains(a.Reason, "red run") {
			t.Errorf("%+v: %s", red, a.Reason)
		}
	}
	p.wantApproved("c0 78/78, c1 78/78")

	for range 14 {
		p.night(driftstat.Options{Target: runtest.Pattern("")})
		if a := p.approve(add); !a.OK() {
			t.Fatal(a.Reason)
		}
	}
	p.wantApproved("c0 312/312, c1 312/312")
}

func TestAddLeavesOutADeadCaseThatFewSamplesCannotFail(t *testing.T) {
	p := newProject(t, "defaults: {samples: 5}"+runtest.TestsYAML(100, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	stored := append([]string{runtest.Tally(0, 5)}, slices.Repeat([]string{runtest.Tally(5, 5)}, 99)...)
	a := p.approve(driftstat.Options{From: runtest.VerdictFile(t, stored...), Add: true})
	if dead, sound := a.Cases[0], a.Cases[1]; dead.Approved.Samples != 6 || sound.Approved.Samples != 11 {
		t.Errorf("got %+v and %+v", dead.Approved, sound.Approved)
	}
}

func TestRecordedSamplesAreInAnApprovalOnlyOnce(t *testing.T) {
	p := newProject(t, "provider: replay\nconfig: {path: recorded.jsonl}"+runtest.TestsYAML(1, runtest.WantsGood))
	record := func(output string) {
		runtest.WriteFile(t, ".", "recorded.jsonl", strings.Repeat(`{"case": "c0", "output": "`+output+`"}`+"\n", 20))
	}
	record("good")
	p.approve(driftstat.Options{Samples: 10})
	p.night(driftstat.Options{})
	for _, from := range []string{"latest", "recorded.jsonl"} {
		_, err := p.tryApprove(driftstat.Options{From: from, Add: true})
		runtest.WantError(t, err, "already")
	}
	p.wantApproved("c0 10/10")

	// A file that has since been recorded again renews nothing.
	p.approve(driftstat.Options{From: "recorded.jsonl"})
	record("bad")
	p.edit(runtest.TestsYAML(1, "assert: [{contains: goo}]"))
	if a := p.approve(driftstat.Options{From: "approved"}); a.OK() {
		t.Errorf("got %s", a.Reason)
	}
	p.wantApproved("c0 20/20")
}

// The files were written by the first release that had approve. Their digests must hold for good.
func TestAFrozenApprovalHoldsAndItsLogRenewsIt(t *testing.T) {
	runtest.InCopyOf(t, filepath.Join("format2", "approved"))
	p := &project{T: t}
	yaml := string(runtest.Must(os.ReadFile("suite.yaml"))(t))
	p.edit(yaml)
	runtest.WantKept(t, string(runtest.Must(os.ReadFile("suite.baseline.json"))(t)), p.baseline())
	runtest.WantLogKept(t, "approve.jsonl")
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.95)}))
	p.edit(strings.ReplaceAll(yaml, "contains: good", "contains: goo"))
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("calibrated 5/6, checked 6/6, talk 6/6, typed 4/6")
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.95)}))
}

// The approved rate must be that of fresh samples, although its own set the thresholds.
func TestAnApprovalThatCalibratesRaisesFewFalseAlarms(t *testing.T) {
	runtest.Simulation(t)
	const rounds = 200
	dir := t.TempDir()
	p := &project{T: t, suite: runtest.SuiteIn(t, dir, runtest.TestsYAML(10, `golden: "1"`))}
	var approved, fresh float64
	red := 0
	for round := range rounds {
		_ = os.Remove(filepath.Join(dir, "suite.baseline.json"))
		for _, c := range p.approve(runtest.With(driftstat.Options{Target: runtest.Similar(2*round + 1)})).Cases {
			approved += float64(c.Passes) / float64(c.Samples) / 10 / rounds
		}
		night := p.night(runtest.With(driftstat.Options{Target: runtest.Similar(2*round + 2)}))
		fresh += night.Summary.PassRate.Value / rounds
		if night.Verdict == result.Fail {
			red++
		}
	}
	t.Logf("approved at %.2f%%, %.2f%% of fresh samples pass, %d of %d nights red", 100*approved, 100*fresh, red, rounds)
	if math.Abs(approved-fresh) > 0.005 || red > rounds/20 {
		t.Error("the approval is biased")
	}
}

func TestAStaleApprovalIsRenewedFromAllItsOwnLogs(t *testing.T) {
	const other = "- {name: other, prompt: p, " + runtest.WantsGood + "}\n"
	p := newProject(t, "tests:\n- {name: a, prompt: p, golden: '1', "+runtest.WantsGood+"}\n"+other)
	p.approve(driftstat.Options{Target: runtest.Rising(0.95), Log: "first.jsonl"})
	p.night(driftstat.Options{Target: runtest.Rising(0.96)})
	p.approve(driftstat.Options{From: "latest", Add: true})
	p.wantApproved("a 77/78, other 78/78")

	p.edit("tests:\n- {name: b, was: a, prompt: p, golden: '1', assert: [{not_contains: '0.9501'}]}\n" + other)
	const renewal = "driftstat approve suite.yaml --from approved"
	if got := runtest.Warned(p.night(driftstat.Options{Target: runtest.Rising(0.96)}).Warnings, "stale_approval"); !strings.Contains(got, renewal) {
		t.Errorf("the warning is %q", got)
	}
	if a := p.approve(driftstat.Options{From: "approved"}); len(a.Cases) != 1 || !a.OK() {
		t.Errorf("got %+v", a)
	}
	p.wantApproved("b 76/78, other 78/78")
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.96)}))

	p.edit("tests:\n- {name: b, was: a, prompt: p, golden: '0.99'}\n" + other)
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("b 77/78, other 78/78")
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.96)}))

	p.edit("tests:\n- {name: b, prompt: p, golden: '0.99', " + runtest.WantsGood + "}\n" + other)
	runtest.Must(0, os.Remove("first.jsonl"))(t)
	runtest.Must(0, os.RemoveAll(".driftstat"))(t)
	if got := runtest.Warned(p.night(driftstat.Options{Target: runtest.Rising(0.96)}).Warnings, "stale_approval"); !strings.Contains(got, "--from latest") {
		t.Errorf("the warning is %q", got)
	}
	if a := p.approve(driftstat.Options{From: "approved"}); a.OK() {
		t.Errorf("with no log: %s", a.Reason)
	}
	p.approve(driftstat.Options{From: "latest", Filter: "^b$"})
	p.wantApproved("b 18/18, other 78/78")
}

func TestApproveMakesNoSlowCheckTwice(t *testing.T) {
	const counted = `{command: [sh, -c, "echo >> calls; grep -q good"]}`
	p := newProject(t, "defaults: {samples: 5}"+runtest.TestsYAML(1, "golden: '1', assert: ["+counted+"]"))
	p.approve(driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "0.95 bad", false: "0.95 good"}[r.Index == 3]
	}}})
	p.wantApproved("c0 5/6")
	p.edit("defaults: {samples: 5}" + runtest.TestsYAML(1, "golden: '1', assert: [{contains: '9'}, "+counted+"]"))
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("c0 5/6")
	if calls := len(runtest.Must(os.ReadFile("calls"))(t)); calls != 6 {
		t.Errorf("the command ran %d times for 6 samples", calls)
	}
}

func TestApproveKeepsTheFailuresOfEachTurn(t *testing.T) {
	p := newProject(t, "tests:\n- {name: a, golden: '1', assert: [{not_contains: late}], "+
		"turns: [{prompt: one, "+runtest.WantsGood+"}, {prompt: two}]}\n")
	p.approve(driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		switch first := len(r.Messages) == 1; {
		case first && r.Index < 3:
			return "bad"
		case !first && r.Index == 5:
			return "0.95 late"
		}
		return "0.95 good"
	}}})
	p.wantApproved("a 56/60")
}

func TestSkippedCasesKeepTheirApprovalAndOtherGatesAreNamed(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(3, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	p.edit("tests:\n- {name: c0, prompt: p, skip: later, " + runtest.WantsGood + "}\n" +
		"- {name: c1, prompt: p, gate: observed, " + runtest.WantsGood + "}\n")
	a := p.approve(driftstat.Options{Target: runtest.Pattern("x")})
	p.wantApproved("c0 60/60, c1 59/60")
	if !strings.Contains(runtest.Warned(a.Warnings, "approval_unused"), "observed") || a.Cases[0].Floor != nil {
		t.Errorf("got %+v", a)
	}
}

func TestCalibrateKeepsApprovalsAndNamesThoseThatItVoids(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, `golden: "1"`))
	p.approve(driftstat.Options{Target: runtest.Rising(0.95)})
	options := runtest.With(driftstat.Options{Target: runtest.Rising(0.9), Filter: "c1"})
	c := runtest.Must(driftstat.Calibrate(t.Context(), options, p.suite))(t)
	if len(c.Warnings) != 1 || c.Warnings[0].Code != "stale_approval" || c.Warnings[0].Case != "c1" {
		t.Errorf("the warnings are %v", c.Warnings)
	}
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("c0 59/60, c1 60/60")
}

func TestSeveralSuitesEachGetTheirBaseline(t *testing.T) {
	var suites []*driftstat.Suite
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		path := runtest.WriteFile(t, dir, name+".yaml", runtest.TestsYAML(1, `golden: "1"`))
		suites = append(suites, runtest.Must(driftstat.LoadSuite(path))(t))
	}
	want := []string{filepath.Join(dir, "a.baseline.json"), filepath.Join(dir, "b.baseline.json")}
	options := runtest.With(driftstat.Options{Target: runtest.Rising(0.95)})
	c := runtest.Must(driftstat.Calibrate(t.Context(), options, suites...))(t)
	if !slices.Equal(c.Baselines, want) || c.Cases[1].Suite != "b" {
		t.Errorf("got %+v", c)
	}
	a := runtest.Must(driftstat.Approve(t.Context(), options, suites...))(t)
	if !slices.Equal(a.Baselines, want) || a.Cases[1].Suite != "b" || a.Cases[1].Calibration != nil {
		t.Errorf("got %+v", a)
	}
}
