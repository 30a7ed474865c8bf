package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// badAnswersAsErrors passes three calls in four, and turns every other into an error.
func badAnswersAsErrors(seed int) *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		if runtest.Dice(seed, r).Float64() < 0.75 {
			return "good"
		}
		return "error"
	}}
}

func TestErrorsThatWereDrawnAgainStayCounted(t *testing.T) {
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood)), filepath.Join(t.TempDir(), "log.jsonl")
	r := runtest.Eval(t, driftstat.Options{Target: badAnswersAsErrors(0), Log: log, Concurrency: 1}, s)
	for seed := 1; r.Summary.Errors > 0; seed++ {
		r = runtest.Eval(t, driftstat.Options{Target: badAnswersAsErrors(seed), Resume: log, RetryErrors: true, Concurrency: 1}, s)
	}
	reported := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t)
	if r.Verdict != result.Pass || r.Cases[0].RedrawnErrors < 4 || runtest.Warned(r.Warnings, "errors") == "" {
		t.Errorf("%s with %d redrawn errors: %v", r.Verdict, r.Cases[0].RedrawnErrors, r.Warnings)
	}
	if reported.Summary.RedrawnErrors != r.Cases[0].RedrawnErrors || reported.Spend.Calls != r.Spend.Calls {
		t.Errorf("the log gives %+v and %+v, the run %+v", reported.Summary, reported.Spend, r.Spend)
	}

	strict := runtest.SuiteOf(t, "defaults: {on_error: fail}"+runtest.TestsYAML(1, runtest.WantsGood))
	if r := runtest.Eval(t, driftstat.Options{Target: badAnswersAsErrors(0), Samples: 200}, strict); r.Verdict != result.Fail {
		t.Errorf("with on_error: fail, %s", runtest.Brief(r.Cases[0]))
	}
}

func TestRetriesAreCountedAndPointedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tried sync.Map
		flaky := sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
			if _, again := tried.LoadOrStore(fmt.Sprint(r.Case, r.Index), true); !again && r.Case == "c0" && r.Index%5 == 4 {
				return sampler.Reply{}, sampler.Retryable(errors.New("HTTP 500"))
			}
			return sampler.Reply{Output: "good"}, nil
		})
		r := runtest.Eval(t, driftstat.Options{Target: flaky, Fixed: true}, runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood)))
		if r.Cases[0].Retries != 10 || r.Cases[1].Retries != 0 || r.Summary.Retries != 10 || r.Spend.Calls != 110 {
			t.Errorf("%+v in %d calls", r.Summary, r.Spend.Calls)
		}
		if r.Verdict != result.Pass || len(r.Warnings) > 0 {
			t.Errorf("got %v", r.Warnings)
		}
	})
}

func TestATimeoutMissesAPercentileLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := runtest.SuiteOf(t, "defaults: {timeout: 2s, gate: observed}"+runtest.TestsYAML(1, `assert: [{contains: good}, {latency_ms: {p95: "<1500"}}]`))
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Pattern("..h..h..h..h")}, s)
		if r.Verdict != result.Fail || len(r.Cases[0].Failures) != 1 || r.Cases[0].Failures[0].Count != 4 {
			t.Errorf("%s: %+v", runtest.Brief(r.Cases[0]), r.Cases[0].Failures)
		}
	})
}

func TestAPerfectModelOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		service := sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
			time.Sleep(time.Second)
			if since := time.Since(start); since > 10*time.Second && since < 190*time.Second {
				return sampler.Reply{}, sampler.Retryable(errors.New("HTTP 500"))
			}
			return sampler.Reply{Output: "good"}, nil
		})
		waited := false
		progress := func(stage string, _, _ int64) { waited = waited || strings.HasPrefix(stage, "waiting") }
		r := runtest.Eval(t, driftstat.Options{Target: service, Progress: progress}, runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood)))
		if r.Verdict != result.Pass || r.Summary.Errors != 0 || r.Summary.Passes != r.Summary.Samples || !waited {
			t.Errorf("%s with %+v; waited: %v", r.Verdict, r.Summary, waited)
		}
	})
}

func TestASuiteThatIsShownBelowItsMinimumFails(t *testing.T) {
	low := make([]string, 20)
	for i := range low {
		low[i] = runtest.Tally(43, 50)
	}
	for _, file := range []string{runtest.VerdictFile(t, low...), runtest.VerdictFile(t, strings.Split(strings.Repeat("x", 72), "")...)} {
		r := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, file, nil))(t)
		if r.Verdict != result.Fail || !strings.Contains(r.Reason, "against 90.0% as the minimum") {
			t.Errorf("%s: %s", r.Verdict, r.Reason)
		}
	}
}

func TestACaseWithNoGateIsNotSaidToPass(t *testing.T) {
	s := runtest.SuiteOf(t, "min_suite_pass_rate: 0.5\ndefaults: {min_pass_rate: 0}"+runtest.TestsYAML(8, runtest.WantsGood))
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(1, runtest.OneAt(0, 1))}, s)
	dead := r.Cases[7]
	if dead.Gate != "none" || len(dead.Failures) != 1 || strings.Contains(r.Reason, "passed") {
		t.Errorf("%s: %+v", r.Reason, dead)
	}
}

func TestAWarningNamesItsSuite(t *testing.T) {
	suites := []*driftstat.Suite{
		runtest.SuiteOf(t, "suite: web\ntests: [{name: login, prompt: web, "+runtest.WantsGood+"}]"),
		runtest.SuiteOf(t, "suite: app\ntests: [{name: login, prompt: app, "+runtest.WantsGood+"}]"),
	}
	model := &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Prompt() == "app" && r.Index == 0 {
			return "error"
		}
		return "good"
	}}
	r := runtest.Eval(t, driftstat.Options{Target: model}, suites...)
	for _, w := range r.Warnings {
		if w.Suite != "app" || w.Case != "login" {
			t.Errorf("got %+v", w)
		}
	}
	if runtest.Warned(r.Warnings, "errors") == "" {
		t.Error("no warning")
	}
}

func TestTheSuitesIntervalHoldsAfterEarlyStopping(t *testing.T) {
	runtest.Simulation(t)
	for _, tt := range []struct{ cases, runs int }{{20, *runtest.SimulatedNights}, {1000, *runtest.SimulatedNights / 10}} {
		s := runtest.SuiteOf(t, runtest.TestsYAML(tt.cases, runtest.WantsGood))
		t.Run(fmt.Sprint(tt.cases), func(t *testing.T) {
			for i, rate := range []float64{0.5, 0.7, 0.95} {
				covered := 0.0
				for run := range tt.runs {
					got := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(3*run+i, runtest.Always(rate)), Concurrency: 1}, s).Summary.PassRate
					if got.Low <= rate && rate <= got.High {
						covered++
					}
				}
				covered /= float64(tt.runs)
				t.Logf("at %v: covered in %.1f%% of %d runs", rate, 100*covered, tt.runs)
				// Package stats measures this closely. Here the bar allows for the fewer runs.
				if covered < 0.9-2.5*math.Sqrt(0.09/float64(tt.runs)) {
					t.Error("too seldom")
				}
			}
		})
	}
}
