package driftstat_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

type options = driftstat.Options

// Each row is the first of twenty cases; the others always pass.
func TestCaseVerdicts(t *testing.T) {
	const forbids = wantsGood + ", require: [{contains_none: [forbidden]}]"
	rep := strings.Repeat
	for _, c := range []struct {
		name, keys, letters string
		options             options
		want, warning       string
	}{
		{"a perfect case passes at 33", wantsGood, "", options{}, "pass 33/33", ""},
		{"one failure passes at the cap", wantsGood, "x", options{}, "pass 49/50", ""},
		{"two failures are inconclusive", wantsGood, "xx", options{}, "inconclusive 48/50", ""},
		{"a dead case fails at 5", wantsGood, rep("x", 50), options{}, "fail 0/5", ""},
		{"samples past the deciding one are not counted", wantsGood, "xxxxx", options{Concurrency: 200}, "fail 0/5", ""},
		{"a low interval alone is suspect", wantsGood, rep("....x", 10), options{}, "inconclusive 40/50", "suspect"},
		{"fixed draws them all", wantsGood, rep("x", 13), options{Fixed: true}, "fail 37/50", ""},
		{"fixed needs 13 failures", wantsGood, rep("x", 12), options{Fixed: true}, "inconclusive 38/50", "suspect"},
		{"screen clears at 13", wantsGood, "", options{Screen: 0.7}, "clear 13/13", ""},
		{"too few samples to pass", wantsGood, "", options{Samples: 20}, "inconclusive 20/20", "cannot_pass"},
		{"too few samples for power", wantsGood, "", options{Samples: 5}, "inconclusive 5/5", "low_power"},

		{"errors are replaced", wantsGood, "e.e.eee", options{}, "pass 33/33+5e", "errors"},
		{"one error too many", wantsGood, "e.e.eeee", options{}, "error 2/2+6e", "errors"},
		{"two errors are always allowed", wantsGood + ", max_error_rate: 0", "ee", options{}, "pass 33/33+2e", ""},
		{"but not three", wantsGood + ", max_error_rate: 0", ".eee", options{}, "error 1/1+3e", ""},
		{"nothing scored", wantsGood, rep("e", 50), options{}, "error 0/0+6e", ""},
		{"a failure already reached stands", wantsGood, rep("x", 13) + rep("e", 9), options{Fixed: true}, "fail 0/13+6e", ""},
		{"a timeout is an error", wantsGood + ", timeout: 20ms", "h", options{}, "pass 33/33+1e", ""},
		{"unless it is to fail", wantsGood + ", timeout: 20ms, on_timeout: fail", "h", options{}, "pass 49/50", ""},

		{"require never passes early", forbids, "", options{}, "pass 50/50", ""},
		{"require stops at its first violation", forbids, rep(".", 40) + "v", options{}, "fail 40/41", ""},
		{"a case with require still fails early", forbids, "xxxxx", options{}, "fail 0/5", ""},

		{"observed meets its minimum exactly", wantsGood + ", gate: observed", rep("x", 5), options{}, "pass 45/50", ""},
		{"observed misses it by one", wantsGood + ", gate: observed", rep("x", 6), options{}, "fail 44/50", ""},
		{"observed judges two samples", wantsGood + ", gate: observed, samples: 2", "x", options{}, "fail 1/2", ""},
		{"observed is not misled by rounding", wantsGood + ", gate: observed, samples: 100, min_pass_rate: 0.07", rep("x", 93), options{}, "pass 7/100", ""},
		{"a minimum of 1 fails at once", wantsGood + ", min_pass_rate: 1", "...x", options{}, "fail 3/4", ""},
		{"a minimum of 1 is never shown", wantsGood + ", min_pass_rate: 1", "", options{}, "inconclusive 50/50", "no_failures_observed"},
		{"a minimum of 0 leaves only require", forbids + ", min_pass_rate: 0", rep("x", 50), options{}, "pass 0/50", ""},
	} {
		runOnFakeClock(t, c.name, func(t *testing.T) {
			first := pattern(c.letters)
			c.options.Target = &scripted{answer: func(r sampler.Request) string {
				if r.Case == "first" {
					return first.answer(r)
				}
				return "good"
			}}
			c.options.Log = filepath.Join(t.TempDir(), "log.jsonl")
			r := eval(t, c.options, suiteOf(t, testsYAML(19, wantsGood)+"  - {name: first, prompt: p, "+c.keys+"}"))
			if got := brief(r.Cases[19]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if c.warning != "" && warned(r.Warnings, c.warning) == "" {
				t.Errorf("no %s among %v", c.warning, r.Warnings)
			}
			sameResult(t, must(driftstat.Report(t.Context(), options{}, r.Log, nil))(t), r)
		})
	}
}

func TestWarningsNameTheSamplesNeeded(t *testing.T) {
	r := eval(t, options{Target: pattern(""), Samples: 20}, suiteOf(t, testsYAML(3, wantsGood)))
	if want := []result.Warning{{Code: "cannot_pass", Message: "20 samples can never show 0.9; use at least 29"}}; !slices.Equal(r.Warnings, want) {
		t.Errorf("got %v", r.Warnings)
	}
}

func TestOnlyStrictMindsAnInconclusiveCase(t *testing.T) {
	s := suiteOf(t, testsYAML(1, wantsGood))
	for _, strict := range []bool{false, true} {
		if r := eval(t, options{Target: pattern("xxx"), Strict: strict}, s); r.Verdict != result.Inconclusive || r.OK() == strict {
			t.Errorf("strict %v: %s, OK %v", strict, r.Verdict, r.OK())
		}
	}
}

func TestFailureOutranksErrorAndOneDeadCaseFailsTheSuite(t *testing.T) {
	r := eval(t, options{Target: &scripted{answer: func(r sampler.Request) string {
		return map[string]string{"c7": "bad", "c8": "error"}[r.Case] + map[bool]string{true: "good"}[r.Case != "c7" && r.Case != "c8"]
	}}}, suiteOf(t, testsYAML(50, wantsGood)))
	if r.Verdict != result.Fail || r.Cases[8].Verdict != result.Error || !strings.Contains(r.Reason, "c7") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
	if f := r.Cases[7].Failures[0]; f.Check != `contains "good"` || *f.Example.Output != "bad" {
		t.Errorf("the failure is not explained: %+v", f)
	}
}

func TestSeveralSuitesShareOneBudget(t *testing.T) {
	// Eleven failures in 50 fail a case that stands alone, but not one of twenty.
	o := options{Target: pattern(strings.Repeat("x", 11)), Fixed: true}
	one := suiteOf(t, testsYAML(1, wantsGood))
	if alone, shared := eval(t, o, one), eval(t, o, one, suiteOf(t, testsYAML(19, wantsGood))); alone.Verdict != result.Fail || shared.Verdict != result.Inconclusive {
		t.Errorf("alone %s, shared %s", alone.Verdict, shared.Verdict)
	}
}

func TestWhatCannotFailIsRefusedBeforeAnyCall(t *testing.T) {
	for yaml, want := range map[string]string{
		testsYAML(20, wantsGood+", samples: 2"):      "suite.yaml:3: the test \"c0\" could never fail: 2 samples cannot show a rate below 0.9; use at least 3",
		testsYAML(1, wantsGood+", min_pass_rate: 0"): "add a require, or min_suite_pass_rate",
		testsYAML(1, "samples: 50"):                  "suite.yaml:3: the test \"c0\" has no check",
		testsYAML(1, wantsGood+", similarity: 0.8"):  "sets a similarity but has no golden",
		"tests: [{name: a, " + wantsGood + "}]":      "has nothing to send",
	} {
		target := pattern("")
		r, err := driftstat.Eval(t.Context(), with(options{Target: target}), suiteOf(t, yaml))
		if wantError(t, err, want); r != nil || target.calls.Load() > 0 {
			t.Errorf("%s: made %d calls", want, target.calls.Load())
		}
	}
}

func TestTooFewStoredSamplesAreInconclusive(t *testing.T) {
	r := must(driftstat.Report(t.Context(), options{}, verdictFile(t, slices.Repeat([]string{"xx"}, 20)...), nil))(t)
	if r.Verdict != result.Inconclusive || !strings.Contains(warned(r.Warnings, "cannot_fail"), "use at least 3") {
		t.Errorf("got %s, %v", r.Verdict, r.Warnings)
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
		{"min_pass_rate: 0.9", 4, result.Fail}, // no case fails alone
		{"min_pass_rate: 0, gate: observed", 3, result.Fail},
		{"min_pass_rate: 0, gate: observed", 2, result.Pass},
	} {
		s := suiteOf(t, "min_suite_pass_rate: 0.95\ndefaults: {"+c.defaults+"}"+testsYAML(20, wantsGood))
		r := eval(t, options{Target: pattern(strings.Repeat("x", c.failures))}, s)
		if r.Verdict != c.want || r.Suites[0].FloorVerdict != c.want || r.Summary.Samples != 1000 {
			t.Errorf("%+v: got %s, floor %s, %d samples", c, r.Verdict, r.Suites[0].FloorVerdict, r.Summary.Samples)
		}
	}
}

func TestSummaryIsTheMeanOfTheCases(t *testing.T) {
	s := must(driftstat.Report(t.Context(), options{}, verdictFile(t, "..x", tally(30, 30)+"e"), nil))(t).Summary
	got := fmt.Sprintf("%d %d %d %.4f %d %.4f %.4f", s.Samples, s.Passes, s.Errors, s.PassRate.Value, len(s.PassHatK), s.PassHatK[2], s.PassAtK[2])
	if want := "33 32 1 0.8333 3 0.6667 1.0000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStoppedCaseHasTheExactInterval(t *testing.T) {
	// A fixed test would give 0/5 an upper bound of 0.4507 too, but 49/50 a lower one of 0.9086.
	rate := eval(t, options{Target: pattern("x")}, suiteOf(t, testsYAML(20, wantsGood))).Cases[0].PassRate
	if math.Abs(rate.Low-0.9007) > 0.002 {
		t.Errorf("got %+v", rate)
	}
}

func TestEachSampleHasItsOwnSeed(t *testing.T) {
	target := &scripted{answer: func(r sampler.Request) string {
		if r.Case == "seeded" && *r.Seed != 100+int64(r.Index) || r.Case == "plain" && r.Seed != nil {
			return "bad"
		}
		return "good"
	}}
	s := suiteOf(t, "defaults: {"+wantsGood+"}\ntests: [{name: seeded, prompt: p, seed: 100}, {name: plain, prompt: p}]")
	if r := eval(t, options{Target: target}, s); r.Summary.Passes != 66 || r.Summary.Samples != 66 {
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
		{"", "e.", "pass 1/1+1e", false},
		{"", "eee", "error 0/0+3e", false},
		{", retry: 2", ".", "pass 1/1", false},
		{", retry: 2", "xx.", "pass 1/3", true},
		{", retry: 2", "xxx", "fail 0/3", false},
		{", retry: 2, require: [{contains_none: [forbidden]}]", "v", "fail 0/1", false},
	} {
		target, log := pattern(c.letters), filepath.Join(t.TempDir(), "log.jsonl")
		r := must(driftstat.Run(t.Context(), options{Target: target, Log: log}, suiteOf(t, testsYAML(1, wantsGood+c.keys))))(t)
		if got := r.Cases[0]; brief(got) != c.want || got.Flaky != c.flaky || int(target.calls.Load()) != len(c.letters) {
			t.Errorf("%+v: got %s, flaky %v, %d calls", c, brief(got), got.Flaky, target.calls.Load())
		}
		sameResult(t, must(driftstat.Report(t.Context(), options{}, log, nil))(t), r)
	}
}

func TestEvalNeverRetriesAFailedCheck(t *testing.T) {
	if r := eval(t, options{Target: pattern("xxxxx")}, suiteOf(t, testsYAML(20, wantsGood+", retry: 9"))); brief(r.Cases[0]) != "fail 0/5" {
		t.Errorf("got %s", brief(r.Cases[0]))
	}
}

func TestInRunSimilarityIsAdvisoryUnlessTypedOrAlone(t *testing.T) {
	s := suiteOf(t, `
tests:
  - {name: advisory, prompt: p, golden: "1", `+wantsGood+`}
  - {name: typed, prompt: p, golden: "1", similarity: 0.8, `+wantsGood+`}
  - {name: alone, prompt: p, golden: "1"}`)
	r := must(driftstat.Run(t.Context(), with(options{Target: &scripted{answer: func(sampler.Request) string { return "0.5 good" }}}), s))(t)
	got := fmt.Sprint(r.Cases[0].Verdict, " ", r.Cases[1].Verdict, " ", r.Cases[2].Verdict)
	if got != "pass fail fail" || warned(r.Warnings, "low_similarity") == "" {
		t.Errorf("got %s, %v", got, r.Warnings)
	}
}
