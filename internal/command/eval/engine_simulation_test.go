package eval_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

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

func TestOccasionalErrorsRarelySpoilANight(t *testing.T) {
	runtest.Simulation(t)
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
	got := runtest.PlaySeason(t, func(night int) *result.Result {
		model := runtest.Coin(night, runtest.Always(0.99))
		return runtest.Eval(t, driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
			if runtest.Dice(-1-night, r).Float64() < 0.01 {
				return "error"
			}
			return model.Answer(r)
		}}}, s)
	})
	if got.Green < 0.96 {
		t.Errorf("got %+v", got)
	}
}

func TestAPerfectSuiteCosts18ACase(t *testing.T) {
	for _, concurrency := range []int{1, 8, 2000} {
		target := runtest.Pattern("")
		s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
		r := runtest.Eval(t, driftstat.Options{Target: target, Concurrency: concurrency}, s)
		calls := target.Calls.Load()
		if calls != 360 || r.Summary.Samples != 360 || r.Spend.Calls != 360 || r.Spend.CallsSaved != 640 {
			t.Errorf("%d at a time: %d calls, %+v", concurrency, calls, r.Spend)
		}
	}
}

func TestFailuresThatArriveLastChangeNoVerdict(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood))
	for night := range 20 {
		synctest.Test(t, func(t *testing.T) {
			model := runtest.Coin(night, runtest.Always(0.8))
			late := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
				reply, err := model.Draw(ctx, r)
				if reply.Output != "good" {
					time.Sleep(time.Minute)
				}
				return reply, err
			})
			inOrder := runtest.Eval(t, driftstat.Options{Target: model, Concurrency: 1}, s).Cases[0]
			got := runtest.Eval(t, driftstat.Options{Target: late, Concurrency: 64}, s).Cases[0]
			if runtest.Brief(got) != runtest.Brief(inOrder) {
				t.Fatalf("night %d: %s, but %s in order", night, runtest.Brief(got), runtest.Brief(inOrder))
			}
		})
	}
}
