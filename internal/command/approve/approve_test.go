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

func (p *project) tryNight(o driftstat.Options) (*result.Result, error) {
	o.Embedder = runtest.Angles{}
	return driftstat.Eval(p.Context(), o, p.suite)
}

func (p *project) night(o driftstat.Options) *result.Result {
	p.Helper()
	return runtest.Must(p.tryNight(o))(p)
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

func TestApproveTopsUpACaseThatFailsUnlessGivenANumber(t *testing.T) {
	for samples, first := range map[int]int{50: 60, 5: 6, 20: 24, 1000: 300} {
		p := newProject(t, fmt.Sprintf("defaults: {samples: %d}", samples)+runtest.TestsYAML(2, runtest.WantsGood))
		target := patterns(map[string]string{"c1": "x.x"})
		a := p.approve(driftstat.Options{Target: target})
		p.wantApproved(fmt.Sprintf("c0 %d/%d, c1 %d/%d", first, first, 4*first-2, 4*first))
		if !a.OK() || target.Calls.Load() != int64(5*first) || a.Spend.Calls != 5*first {
			t.Errorf("samples: %d took %d calls: %s", samples, target.Calls.Load(), a.Reason)
		}
		topped := p.baseline().Approvals["c1"]
		if topped.First.N != first || topped.First.Passes != first-2 || topped.Outputs.Len() != min(60, first) {
			t.Errorf("it has the first count %v, and stores %d", topped.First, topped.Outputs.Len())
		}

		// Its log gives the very same approval.
		before := runtest.Must(os.ReadFile("suite.baseline.json"))(t)
		runtest.Must(0, os.Remove("suite.baseline.json"))(t)
		p.approve(driftstat.Options{From: a.Log})
		if after := runtest.Must(os.ReadFile("suite.baseline.json"))(t); string(after) != string(before) {
			t.Errorf("drawn:\n%.900s\nfrom its log:\n%.900s", before, after)
		}
	}
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("x"), Samples: 2})
	p.wantApproved("c0 1/2")
}

func TestAThresholdThatIsKnownTopsUpToo(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, `golden: "1"`))
	p.approve(driftstat.Options{Target: runtest.Rising(0.95)})
	p.approve(driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "0.2", false: "0.96"}[r.Index == 5]
	}}})
	p.wantApproved("c0 239/240")
}

func TestApproveShowsWeakCasesAndWhatANightCatches(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(20, runtest.WantsGood))
	target := patterns(map[string]string{"c1": runtest.Tally(36, 60), "c2": runtest.Tally(0, 60)})
	a := p.approve(driftstat.Options{Target: target, Samples: 60})
	perfect, weak, dead := a.Cases[0], a.Cases[1], a.Cases[2]
	if perfect.Weak || *perfect.Floor != 0.83 || *perfect.Catches < 0.8 || *perfect.Catches > 0.9 {
		t.Errorf("60 of 60 has the floor %v and catches %v", *perfect.Floor, *perfect.Catches)
	}
	if !weak.Weak || *weak.Floor != 0.29 || *weak.Failures[0].Example.Output != "bad" {
		t.Errorf("36 of 60 is %+v", weak)
	}
	if dead.Catches != nil || !strings.Contains(a.Reason, "c1, c2") || !strings.Contains(a.Reason, "known failure: c2") {
		t.Errorf("0 of 60 is %+v, in %q", dead, a.Reason)
	}
	night := p.night(driftstat.Options{Target: runtest.Coin(1, func(name string) float64 {
		return 1 - map[string]float64{"c1": 0.4, "c2": 1}[name]
	})})
	p.wantHeld(night)
	if night.Verdict != result.Pass || *night.Cases[0].Floor != 0.83 {
		t.Errorf("a night with the known failure: %s", night.Reason)
	}

	again := p.approve(driftstat.Options{Filter: "^c0$", Target: runtest.Pattern(runtest.Tally(30, 60))})
	if c := again.Cases[0]; len(again.Cases) != 1 || !c.Worse || !strings.HasPrefix(again.Reason, "This lowers the bar") {
		t.Errorf("a deliberate drop is shown as %+v", c)
	}
	if got := len(p.baseline().Approvals); got != 20 {
		t.Errorf("--filter left %d approvals", got)
	}
}

func TestApproveRefusesViolationsErrorsAndADeadSuite(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(3, runtest.WantsGood+", require: [{not_contains: forbidden}]"))
	a := p.approve(driftstat.Options{Target: runtest.Constant("bad")})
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
	p.wantApproved("a 60/60, b 238/240")
	if errors := p.baseline().Approvals["a"].Errors; errors != 2 {
		t.Errorf("it records %d errors", errors)
	}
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
		p.wantApproved("c0 60/60, c1 60/60")
	}
	if calls := target.Calls.Load(); calls != 120 {
		t.Errorf("it took %d calls", calls)
	}
}

func TestApproveCalibratesWhatIsMissingAndKeepsTheRest(t *testing.T) {
	const first = "defaults: {samples: 5}\ntests:\n- {name: a, prompt: p, golden: '1'}\n" +
		"- {name: typed, prompt: p, golden: '1', similarity: 0.6502, task: other}\n"
	p := newProject(t, first)
	a := p.approve(driftstat.Options{Target: spaced(0.65)})
	p.wantApproved("a 6/6, typed 23/24")
	threshold := p.baseline().Cases["a"].Threshold
	if a.Cases[0].Calibration == nil || a.Cases[0].Calibration.Bound.Rank != 0 {
		t.Errorf("got %+v", a)
	}

	// A new case of the same task, with lower similarities, moves no approved threshold.
	p.edit(first + "- {name: b, prompt: p, golden: '1'}\n")
	p.approve(driftstat.Options{New: true, Target: spaced(0.62)})
	p.wantHeld(p.night(driftstat.Options{Target: spaced(0.65)}))

	a = p.approve(driftstat.Options{Filter: "^a$", Target: spaced(threshold - 0.007), Samples: 6})
	p.wantApproved("a 3/6, b 6/6, typed 23/24")
	if p.baseline().Cases["a"].Threshold != threshold || !strings.Contains(a.Cases[0].Reason, "calibrated earlier") {
		t.Errorf("the threshold was not kept: %+v", a)
	}
}

// spaced gives each sample its own similarity to "1", too far from the next for a threshold's slack to matter.
func spaced(lowest float64) *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		return fmt.Sprintf("%.4f good", lowest+float64(r.Index%100)/400)
	}}
}

func TestACaseAFewGoodSamplesShortStillGetsItsOwnThreshold(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, `golden: "1", `+runtest.WantsGood))
	a := p.approve(driftstat.Options{Samples: 60, Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Index < 3 {
			return "0.1 bad"
		}
		return spaced(map[string]float64{"c0": 0.65, "c1": 0.6}[r.Case]).Answer(r)
	}}})
	p.wantApproved("c0 56/60, c1 56/60")
	bound := a.Cases[0].Calibration.Bound
	if bound.Threshold != 0.6575 || bound.Confidence != 0.9462 || len(a.Warnings) > 0 {
		t.Errorf("got %+v, and %v", bound, a.Warnings)
	}
}

func TestApproveAdoptsAGolden(t *testing.T) {
	p := newProject(t, "tests:\n- {name: a, prompt: p}\n")
	target := runtest.Rising(0.95)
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
	a := p.approve(driftstat.Options{From: "latest", Filter: "c"})
	p.wantApproved("c0 14/18, c1 49/50")
	if a.Verdict != result.Fail || !strings.Contains(a.Cases[0].Reason, "18 samples in place of 50") {
		t.Errorf("got %+v", a)
	}

	p.approve(driftstat.Options{Filter: "c", From: runtest.VerdictFile(t, runtest.Tally(7, 10), runtest.Tally(9, 10))})
	p.wantApproved("c0 7/10, c1 9/10")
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
	p.edit("keep_outputs: false" + runtest.TestsYAML(1, runtest.WantsGood))
	p.approve(driftstat.Options{From: "recorded.jsonl"})
	record("goo")
	p.edit("keep_outputs: false" + runtest.TestsYAML(1, "assert: [{contains: goo}]"))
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
	p.wantHeld(p.night(driftstat.Options{Target: runtest.Rising(0.95)}))
	p.edit(strings.ReplaceAll(yaml, "contains: good", "contains: goo"))
	_, err := p.tryNight(driftstat.Options{Target: runtest.Rising(0.95)})
	runtest.WantError(t, err, "stores no outputs", "driftstat approve suite.yaml --from approved")
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("calibrated 6/6, checked 6/6, talk 6/6, typed 4/6")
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

func TestApproveMakesNoSlowCheckTwice(t *testing.T) {
	const counted = `{command: [sh, -c, "echo >> calls; grep -q good"]}`
	p := newProject(t, "defaults: {samples: 5}"+runtest.TestsYAML(1, "golden: '1', assert: ["+counted+"]"))
	p.approve(driftstat.Options{Samples: 6, Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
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
	p.wantApproved("a 236/240")
}

func TestSkippedCasesKeepTheirApprovalAndOtherGatesAreNamed(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	p.edit("tests:\n- {name: c0, prompt: p, skip: later, " + runtest.WantsGood + "}\n" +
		"- {name: c1, prompt: p, gate: observed, " + runtest.WantsGood + "}\n")
	a := p.approve(driftstat.Options{Target: runtest.Pattern("x")})
	p.wantApproved("c0 60/60, c1 239/240")
	if !strings.Contains(a.Cases[0].Reason, "observed") || a.Cases[0].Floor != nil {
		t.Errorf("got %+v", a)
	}
}

func TestCalibrateNamesOnlyTheApprovalsThatCannotBeScoredAgain(t *testing.T) {
	for keep, voided := range map[string]int{"true": 0, "false": 1} {
		p := newProject(t, "keep_outputs: "+keep+runtest.TestsYAML(2, `golden: "1"`))
		p.approve(driftstat.Options{Target: spaced(0.65)})
		options := runtest.With(driftstat.Options{Target: spaced(0.6), Filter: "c1"})
		c := runtest.Must(driftstat.Calibrate(t.Context(), options, p.suite))(t)
		if len(c.Warnings) != voided {
			t.Errorf("the warnings are %v", c.Warnings)
		}
		if _, err := p.tryNight(driftstat.Options{Target: spaced(0.65)}); (err != nil) != (voided > 0) {
			t.Errorf("keep_outputs: %s gives %v", keep, err)
		}
		p.approve(driftstat.Options{From: "approved"})
		p.wantApproved("c0 59/60, c1 60/60")
	}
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
