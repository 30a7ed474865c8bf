package eval_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// Each row is the first of twenty cases; the others always pass.
func TestCaseVerdicts(t *testing.T) {
	const forbids = runtest.WantsGood + ", require: [{contains_none: [forbidden]}]"
	rep := strings.Repeat
	for _, c := range []struct {
		name, keys, letters string
		options             driftstat.Options
		want, warning       string
	}{
		{"a perfect case passes at 18", runtest.WantsGood, "", driftstat.Options{}, "pass 18/18", ""},
		{"one failure takes it to 27", runtest.WantsGood, "x", driftstat.Options{}, "pass 26/27", ""},
		{"a dead case fails at 18", runtest.WantsGood, rep("x", 50), driftstat.Options{}, "fail 0/18", ""},
		{"more calls at once draw no more", runtest.WantsGood, rep("x", 50), driftstat.Options{Concurrency: 200}, "fail 0/18", ""},
		{"a suspect gets the others' calls", runtest.WantsGood, rep("....x", 99), driftstat.Options{}, "fail 173/216", ""},
		{"one between its floor and its minimum is inconclusive", runtest.WantsGood, rep(".......x", 99), driftstat.Options{}, "inconclusive 378/432", ""},
		{"fixed draws them all", runtest.WantsGood, rep("x", 13), driftstat.Options{Fixed: true}, "fail 37/50", ""},
		{"fixed needs 13 failures", runtest.WantsGood, rep("x", 12), driftstat.Options{Fixed: true}, "inconclusive 38/50", ""},
		{"errors are replaced", runtest.WantsGood, "e.", driftstat.Options{}, "pass 18/18+1e", ""},
		{"one error too many", runtest.WantsGood, "e.e.eeee", driftstat.Options{}, "error 2/2+6e", ""},
		{"two errors are always allowed", runtest.WantsGood + ", max_error_rate: 0, gate: observed", "ee", driftstat.Options{}, "pass 50/50+2e", ""},
		{"but not three", runtest.WantsGood + ", max_error_rate: 0", ".eee", driftstat.Options{}, "error 1/1+3e", ""},
		{"nothing scored", runtest.WantsGood, rep("e", 50), driftstat.Options{}, "error 0/0+6e", ""},
		{"a failure already reached stands", runtest.WantsGood + ", gate: observed", rep("x", 13) + rep("e", 9), driftstat.Options{}, "fail 0/13+6e", ""},
		{"a timeout is an error", runtest.WantsGood + ", timeout: 20ms", "h", driftstat.Options{}, "pass 18/18+1e", ""},
		{"unless it is to fail", runtest.WantsGood + ", timeout: 20ms, on_timeout: fail", "h", driftstat.Options{}, "pass 26/27", ""},
		{"require stops at its first violation", forbids, rep(".", 10) + "v", driftstat.Options{}, "fail 10/11", ""},
		{"statistical is held to its minimum", runtest.WantsGood + ", gate: statistical", rep("x", 50), driftstat.Options{}, "fail 0/18", ""},
		{"observed meets its minimum exactly", runtest.WantsGood + ", gate: observed", rep("x", 5), driftstat.Options{}, "pass 45/50", ""},
		{"observed misses it by one", runtest.WantsGood + ", gate: observed", rep("x", 6), driftstat.Options{}, "fail 44/50", ""},
		{"observed judges two samples", runtest.WantsGood + ", gate: observed, samples: 2", "x", driftstat.Options{}, "fail 1/2", ""},
		{"observed is not misled by rounding", runtest.WantsGood + ", gate: observed, samples: 100, min_pass_rate: 0.07", rep("x", 93), driftstat.Options{}, "pass 7/100", ""},
		{"a minimum of 1 fails on one failure", runtest.WantsGood + ", min_pass_rate: 1", "...x", driftstat.Options{}, "fail 49/50", ""},
		{"a minimum of 1 passes without one", runtest.WantsGood + ", min_pass_rate: 1", "", driftstat.Options{}, "pass 50/50", ""},
		{"a minimum of 0 leaves only require", forbids + ", min_pass_rate: 0", rep("x", 50), driftstat.Options{}, "pass 0/50", ""},
	} {
		runtest.RunOnFakeClock(t, c.name, func(t *testing.T) {
			first := runtest.Pattern(c.letters)
			c.options.Target = &runtest.Scripted{Answer: func(r sampler.Request) string {
				if r.Case == "first" {
					return first.Answer(r)
				}
				return "good"
			}}
			c.options.Log = filepath.Join(t.TempDir(), "log.jsonl")
			r := runtest.Eval(t, c.options, runtest.SuiteOf(t, runtest.TestsYAML(19, runtest.WantsGood)+"  - {name: first, prompt: p, "+c.keys+"}"))
			if got := runtest.Brief(r.Cases[19]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if c.warning != "" && runtest.Warned(r.Warnings, c.warning) == "" {
				t.Errorf("no %s among %v", c.warning, r.Warnings)
			}
			runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, r.Log, nil))(t), r)
		})
	}
}

func TestAnInconclusiveRunIsNotOKAndSaysWhatWouldSettleIt(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood))
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(strings.Repeat(".......x", 99))}, s)
	if r.Verdict != result.Inconclusive || r.OK() || !strings.Contains(r.Reason, "raise --samples") {
		t.Errorf("%s, OK %v: %s", r.Verdict, r.OK(), r.Reason)
	}
}

func TestFailureOutranksErrorAndOneDeadCaseFailsTheSuite(t *testing.T) {
	r := runtest.Eval(t, driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[string]string{"c7": "bad", "c8": "error"}[r.Case] + map[bool]string{true: "good"}[r.Case != "c7" && r.Case != "c8"]
	}}}, runtest.SuiteOf(t, runtest.TestsYAML(50, runtest.WantsGood)))
	if r.Verdict != result.Fail || r.Cases[8].Verdict != result.Error || !strings.Contains(r.Reason, "c7") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
	if f := r.Cases[7].Failures[0]; f.Check != `contains "good"` || *f.Example.Output != "bad" {
		t.Errorf("the failure is not explained: %+v", f)
	}
}

func TestSeveralSuitesShareOneBudget(t *testing.T) {
	// Eleven failures in 50 fail a case that stands alone, but not one of twenty.
	o := driftstat.Options{Target: runtest.Pattern(strings.Repeat("x", 11)), Fixed: true}
	one := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood))
	if alone, shared := runtest.Eval(t, o, one), runtest.Eval(t, o, one, runtest.SuiteOf(t, runtest.TestsYAML(19, runtest.WantsGood))); alone.Cases[0].Verdict != result.Fail || shared.Cases[0].Verdict != result.Inconclusive {
		t.Errorf("alone %s, shared %s", alone.Cases[0].Verdict, shared.Cases[0].Verdict)
	}
}

func TestWhatCannotFailIsRefusedBeforeAnyCall(t *testing.T) {
	for yaml, want := range map[string]string{
		runtest.TestsYAML(1, runtest.WantsGood+", min_pass_rate: 0"): "add a require, or min_suite_pass_rate",
		runtest.TestsYAML(1, "samples: 50"):                          "suite.yaml:3: the test \"c0\" has no check",
		runtest.TestsYAML(1, runtest.WantsGood+", similarity: 0.8"):  "sets a similarity but has no golden",
		"tests: [{name: a, " + runtest.WantsGood + "}]":              "has nothing to send",
	} {
		target := runtest.Pattern("")
		r, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Target: target}), runtest.SuiteOf(t, yaml))
		if runtest.WantError(t, err, want); r != nil || target.Calls.Load() > 0 {
			t.Errorf("%s: made %d calls", want, target.Calls.Load())
		}
	}
}

func TestFewStoredSamplesAreJudgedAsAWhole(t *testing.T) {
	for _, c := range []struct {
		letters string
		cases   int
		want    result.Verdict
	}{
		{"xx", 20, result.Fail},
		{"..", 20, result.Pass},
		{"..", 2, result.Inconclusive},
	} {
		file := runtest.VerdictFile(t, slices.Repeat([]string{c.letters}, c.cases)...)
		if r := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, file, nil))(t); r.Verdict != c.want {
			t.Errorf("%+v: got %s: %s", c, r.Verdict, r.Reason)
		}
	}
}

func TestSuiteFloor(t *testing.T) {
	for _, c := range []struct {
		defaults string
		failures int
		want     result.Verdict
	}{
		{"min_pass_rate: 0", 0, result.Pass},
		{"min_pass_rate: 0", 3, result.Inconclusive}, // 0.94, whose upper bound is above the floor
		{"min_pass_rate: 0", 4, result.Fail},
		{"min_pass_rate: 0, gate: observed", 3, result.Fail},
		{"min_pass_rate: 0, gate: observed", 2, result.Pass},
	} {
		s := runtest.SuiteOf(t, "min_suite_pass_rate: 0.95\ndefaults: {"+c.defaults+"}"+runtest.TestsYAML(20, runtest.WantsGood))
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(strings.Repeat("x", c.failures))}, s)
		if r.Verdict != c.want || r.Suites[0].FloorVerdict != c.want || r.Summary.Samples != 1000 {
			t.Errorf("%+v: got %s, floor %s, %d samples", c, r.Verdict, r.Suites[0].FloorVerdict, r.Summary.Samples)
		}
	}
}

func TestSummaryIsTheMeanOfTheCases(t *testing.T) {
	s := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, runtest.VerdictFile(t, "..x", runtest.Tally(30, 30)+"e"), nil))(t).Summary
	got := fmt.Sprintf("%d %d %d %.4f %d %.4f %.4f", s.Samples, s.Passes, s.Errors, s.PassRate.Value, len(s.PassHatK), s.PassHatK[2], s.PassAtK[2])
	if want := "33 32 1 0.8333 3 0.6667 1.0000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachSampleHasItsOwnSeed(t *testing.T) {
	target := &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Case == "seeded" && *r.Seed != 100+int64(r.Index) || r.Case == "plain" && r.Seed != nil {
			return "bad"
		}
		return "good"
	}}
	s := runtest.SuiteOf(t, "defaults: {"+runtest.WantsGood+"}\ntests: [{name: seeded, prompt: p, seed: 100}, {name: plain, prompt: p}]")
	if r := runtest.Eval(t, driftstat.Options{Target: target}, s); r.Summary.Passes != 36 || r.Summary.Samples != 36 {
		t.Errorf("got %+v", r.Summary)
	}
}

func TestRunJudgesOneSampleAndItsRetries(t *testing.T) {
	for _, c := range []struct {
		keys, letters, want string
		flaky               bool
	}{
		{"", ".", "pass 1/1", false},
		{"", "x", "fail 0/1", false},
		{"", "e.", "inconclusive 1/1+1e", false},
		{"", "eee", "error 0/0+3e", false},
		{", retry: 2", ".", "pass 1/1", false},
		{", retry: 2", "xx.", "pass 1/3", true},
		{", retry: 2", "xxx", "fail 0/3", false},
		{", retry: 2, require: [{contains_none: [forbidden]}]", "v", "fail 0/1", false},
	} {
		target, log := runtest.Pattern(c.letters), filepath.Join(t.TempDir(), "log.jsonl")
		r := runtest.Must(driftstat.Run(t.Context(), driftstat.Options{Target: target, Log: log}, runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood+c.keys))))(t)
		if got := r.Cases[0]; runtest.Brief(got) != c.want || got.Flaky != c.flaky || int(target.Calls.Load()) != len(c.letters) {
			t.Errorf("%+v: got %s, flaky %v, %d calls", c, runtest.Brief(got), got.Flaky, target.Calls.Load())
		}
		runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t), r)
	}
}

func TestEvalNeverRetriesAFailedCheck(t *testing.T) {
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Pattern("xxxxx")}, runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood+", retry: 9"))); r.Cases[0].Passes != r.Cases[0].Samples-5 {
		t.Errorf("got %s", runtest.Brief(r.Cases[0]))
	}
}

func TestInRunANearMissFailsOnlyATypedThreshold(t *testing.T) {
	s := runtest.SuiteOf(t, `
tests:
  - {name: guessed, prompt: p, golden: "1", `+runtest.WantsGood+`}
  - {name: typed, prompt: p, golden: "1", similarity: 0.8, `+runtest.WantsGood+`}
  - {name: alone, prompt: p, golden: "1"}`)
	r := runtest.Must(driftstat.Run(t.Context(), runtest.With(driftstat.Options{Target: &runtest.Scripted{Answer: func(sampler.Request) string { return "0.5 good" }}}), s))(t)
	got := fmt.Sprint(r.Cases[0].Verdict, " ", r.Cases[1].Verdict, " ", r.Cases[2].Verdict)
	if got != "inconclusive fail inconclusive" || runtest.Warned(r.Warnings, "not_calibrated") == "" {
		t.Errorf("got %s, %v", got, r.Warnings)
	}
}
