package eval_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

const nights = 400

// countNights returns how many of n nights end in the verdict, and their mean calls. It makes one
// call at a time, as the number of speculative calls would otherwise depend on how busy the machine is.
func countNights(t *testing.T, n int, verdict result.Verdict, target func(night int) *runtest.Scripted) (int, float64) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
	count, calls := 0, 0.0
	for night := range n {
		model := target(night)
		if runtest.Eval(t, driftstat.Options{Target: model, Concurrency: 1}, s).Verdict == verdict {
			count++
		}
		calls += float64(model.Calls.Load()) / float64(n)
	}
	t.Logf("%s on %d of %d nights; %.1f calls a night", verdict, count, n, calls)
	return count, calls
}

func TestOccasionalErrorsRarelySpoilANight(t *testing.T) {
	runtest.Simulation(t)
	spoiled, _ := countNights(t, nights, result.Error, func(night int) *runtest.Scripted {
		model := runtest.Coin(night, runtest.Always(0.95))
		return &runtest.Scripted{Answer: func(r sampler.Request) string {
			if runtest.Dice(-1-night, r).Float64() < 0.01 {
				return "error"
			}
			return model.Answer(r)
		}}
	})
	if spoiled >= nights/100 {
		t.Errorf("%d nights could not be measured", spoiled)
	}
}

func TestPerfectSuiteCosts33ACase(t *testing.T) {
	for _, concurrency := range []int{1, 8, 64, 2000} {
		target := runtest.Pattern("")
		r := runtest.Eval(t, driftstat.Options{Target: target, Concurrency: concurrency}, runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood)))
		calls := target.Calls.Load()
		if calls != 660 || r.Summary.Samples != 660 || r.Spend.Calls != 660 || r.Spend.CallsSaved != 340 {
			t.Errorf("%d at a time: %d calls, %+v", concurrency, calls, r.Spend)
		}
	}
}

func TestFailuresThatArriveLastChangeNoVerdict(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood))
	for night := range 100 {
		inOrder := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(night, runtest.Always(0.7)), Concurrency: 1, Samples: 29}, s)

		// Each failure waits until every pass among the 29 has been answered.
		model := runtest.Coin(night, runtest.Always(0.7))
		var passes sync.WaitGroup
		for i := range 29 {
			if model.Answer(sampler.Request{Case: "c0", Index: i}) == "good" {
				passes.Add(1)
			}
		}
		late := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
			reply, err := model.Draw(ctx, r)
			if reply.Output == "good" {
				passes.Done()
			} else {
				passes.Wait()
			}
			return reply, err
		})
		got := runtest.Eval(t, driftstat.Options{Target: late, Concurrency: 64, Samples: 29}, s)
		if runtest.Brief(got.Cases[0]) != runtest.Brief(inOrder.Cases[0]) {
			t.Fatalf("night %d: %s, but %s in order", night, runtest.Brief(got.Cases[0]), runtest.Brief(inOrder.Cases[0]))
		}
	}
}

func TestCalibratedThresholdsSpareFreshSamplesAndEqualModels(t *testing.T) {
	runtest.Simulation(t)
	const rounds = 200
	dir := t.TempDir()
	s := runtest.SuiteIn(t, dir, runtest.TestsYAML(10, `golden: "1"`))
	calibration, fresh := filepath.Join(dir, "calibration.jsonl"), filepath.Join(dir, "fresh.jsonl")
	var rejected, ownRejected float64
	regressed := 0
	for round := range rounds {
		_ = os.Remove(calibration)
		_ = os.Remove(fresh)
		trusted := driftstat.Options{Target: runtest.Similar(2*round + 1), Samples: 60, Log: calibration}
		runtest.Must(driftstat.Calibrate(t.Context(), runtest.With(trusted), s))(t)
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Similar(2*round + 2), Samples: 60, Fixed: true, Log: fresh}, s)
		rejected += (1 - r.Summary.PassRate.Value) / rounds
		c := runtest.Must(driftstat.CompareFiles(t.Context(), runtest.With(driftstat.Options{}), s, calibration, fresh))(t)
		ownRejected += (1 - c.Baseline.PassRate.Value) / rounds
		if c.Verdict == result.Regressed {
			regressed++
		}
	}
	t.Logf("rejected %.2f%% of fresh samples and %.2f%% of the calibration's", 100*rejected, 100*ownRejected)
	t.Logf("an equal model regressed in %d of %d", regressed, rounds)
	if rejected >= 0.05 || math.Abs(ownRejected-rejected) > 0.005 || regressed > rounds*6/100 {
		t.Fail()
	}
}
