package driftstat_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// These run whole seeded nights through the engine: 20 cases, a cap of 50, a minimum of 0.9.
const nights = 400

// simulation marks a test as one of the long ones that -short leaves out.
func simulation(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("a long simulation")
	}
	t.Parallel()
}

// countNights returns how many of n nights end in the verdict, and their mean calls. It makes one
// call at a time, as the number of speculative calls would otherwise depend on how busy the machine is.
func countNights(t *testing.T, n int, verdict result.Verdict, target func(night int) *scripted) (int, float64) {
	s := suiteOf(t, testsYAML(20, wantsGood))
	count, calls := 0, 0.0
	for night := range n {
		model := target(night)
		if eval(t, options{Target: model, Concurrency: 1}, s).Verdict == verdict {
			count++
		}
		calls += float64(model.calls.Load()) / float64(n)
	}
	t.Logf("%s on %d of %d nights; %.1f calls a night", verdict, count, n, calls)
	return count, calls
}

// steadyAt gives each night a model of its own, which passes every case at the rate.
func steadyAt(rate float64) func(night int) *scripted {
	return func(night int) *scripted { return coin(night, always(rate)) }
}

// wantPlannedCalls requires plan's forecast for the rate to be within 5% of the calls made.
func wantPlannedCalls(t *testing.T, rate, calls float64) *result.Forecast {
	t.Helper()
	s := suiteOf(t, testsYAML(20, wantsGood))
	forecast := must(driftstat.Plan(options{}, result.Assumptions{Rate: rate}, s))(t)
	t.Logf("planned %.1f calls, made %.1f", forecast.ExpectedCalls, calls)
	if math.Abs(forecast.ExpectedCalls/calls-1) > 0.05 {
		t.Error("the forecast is off by more than 5%")
	}
	return forecast
}

func TestHealthySuiteIsRarelyRedAndCostsWhatPlanSays(t *testing.T) {
	simulation(t)
	red, calls := countNights(t, nights, result.Fail, steadyAt(0.95))
	if red >= nights/100 {
		t.Errorf("red on %d nights", red)
	}
	wantPlannedCalls(t, 0.95, calls)
}

// The promise of 5% is hardest to keep when every case is exactly at its minimum.
func TestFalseAlarmsAtTheMinimumAreAsRareAsPromised(t *testing.T) {
	simulation(t)
	const n = 2000
	red, calls := countNights(t, n, result.Fail, steadyAt(0.9))
	exact := wantPlannedCalls(t, 0.9, calls).FalseAlarmRate
	seen := float64(red) / n
	standardError := math.Sqrt(exact * (1 - exact) / n)
	t.Logf("%.2f%% of nights were red; plan says %.2f%%", 100*seen, 100*exact)
	if seen > 0.05 || exact > 0.05 || math.Abs(seen-exact) > 3*standardError {
		t.Error("want both within 5%, and within three standard errors of each other")
	}
}

func TestPlanHoldsForAFailingSuiteToo(t *testing.T) {
	simulation(t)
	_, calls := countNights(t, nights, result.Fail, steadyAt(0.5))
	wantPlannedCalls(t, 0.5, calls)
}

// wastedCalls runs a suite on a fake clock, and returns each case's calls beyond the samples that counted.
func wastedCalls(t *testing.T, cases, concurrency int, model *scripted, latency func(index int) time.Duration) []int {
	s := suiteOf(t, testsYAML(cases, wantsGood))
	var wasted []int
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		calls := map[string]int{}
		slow := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
			mu.Lock()
			calls[r.Case]++
			mu.Unlock()
			time.Sleep(latency(r.Index))
			return model.Draw(ctx, r)
		})
		for _, c := range eval(t, options{Target: slow, Concurrency: concurrency}, s).Cases {
			wasted = append(wasted, calls[c.Name]-c.Samples)
		}
	})
	return wasted
}

// A speculative call is made to keep the model busy, for a sample that will count only if its case stays undecided.
func TestSpeculativeCallsAreBounded(t *testing.T) {
	inOrder := func(index int) time.Duration { return time.Second + time.Duration(index) }
	for _, concurrency := range []int{1, 2, 8, 16} {
		for _, cases := range []int{1, 20} {
			for night := range 5 {
				// Only what was in flight beside the deciding sample can be wasted.
				wasted := wastedCalls(t, cases, concurrency, coin(night, always(0.5)), inOrder)
				if slices.Max(wasted) >= concurrency {
					t.Errorf("night %d, %d at a time: the cases wasted %v calls", night, concurrency, wasted)
				}
			}
		}
	}

	// While its first sample is awaited, a case that always fails is drawn no further than a perfect one would be.
	firstIsLast := func(index int) time.Duration {
		if index == 0 {
			return time.Minute
		}
		return time.Second
	}
	broken := coin(0, always(0))
	wasted := wastedCalls(t, 1, 8, broken, firstIsLast)
	if calls := broken.calls.Load(); wasted[0] == 0 || calls > 33 {
		t.Errorf("%d calls, of which %d were wasted; want some speculation, and at most 33 calls", calls, wasted[0])
	}
}

func TestOneBrokenCaseIsCaught(t *testing.T) {
	simulation(t)
	rates := func(name string) float64 {
		if name == "c3" {
			return 0.5
		}
		return 1
	}
	red, _ := countNights(t, nights, result.Fail, func(night int) *scripted { return coin(night, rates) })
	if red <= nights*99/100 {
		t.Errorf("caught on %d nights", red)
	}
}

func TestOccasionalErrorsRarelySpoilANight(t *testing.T) {
	simulation(t)
	spoiled, _ := countNights(t, nights, result.Error, func(night int) *scripted {
		model := coin(night, always(0.95))
		return &scripted{answer: func(r sampler.Request) string {
			if dice(-1-night, r).Float64() < 0.01 {
				return "error"
			}
			return model.answer(r)
		}}
	})
	if spoiled >= nights/100 {
		t.Errorf("%d nights could not be measured", spoiled)
	}
}

func TestPerfectSuiteCosts33ACase(t *testing.T) {
	for _, concurrency := range []int{1, 8, 64, 2000} {
		target := pattern("")
		r := eval(t, options{Target: target, Concurrency: concurrency}, suiteOf(t, testsYAML(20, wantsGood)))
		calls := target.calls.Load()
		if calls != 660 || r.Summary.Samples != 660 || r.Spend.Calls != 660 || r.Spend.CallsSaved != 340 {
			t.Errorf("%d at a time: %d calls, %+v", concurrency, calls, r.Spend)
		}
	}
}

func TestFailuresThatArriveLastChangeNoVerdict(t *testing.T) {
	s := suiteOf(t, testsYAML(1, wantsGood))
	for night := range 100 {
		inOrder := eval(t, options{Target: coin(night, always(0.7)), Concurrency: 1, Samples: 29}, s)

		// Each failure waits until every pass among the 29 has been answered.
		model := coin(night, always(0.7))
		var passes sync.WaitGroup
		for i := range 29 {
			if model.answer(sampler.Request{Case: "c0", Index: i}) == "good" {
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
		got := eval(t, options{Target: late, Concurrency: 64, Samples: 29}, s)
		if brief(got.Cases[0]) != brief(inOrder.Cases[0]) {
			t.Fatalf("night %d: %s, but %s in order", night, brief(got.Cases[0]), brief(inOrder.Cases[0]))
		}
	}
}

// similar draws similarities around a mean that differs from case to case.
func similar(seed int) *scripted {
	return &scripted{answer: func(r sampler.Request) string {
		mean := 0.7 + 0.2*dice(0, sampler.Request{Case: r.Case}).Float64()
		return fmt.Sprintf("%.5f", min(1, mean+0.03*dice(seed, r).NormFloat64()))
	}}
}

func TestCalibratedThresholdsSpareFreshSamplesAndEqualModels(t *testing.T) {
	simulation(t)
	const rounds = 200
	dir := t.TempDir()
	s := suiteIn(t, dir, testsYAML(10, `golden: "1"`))
	calibration, fresh := filepath.Join(dir, "calibration.jsonl"), filepath.Join(dir, "fresh.jsonl")
	var rejected, ownRejected float64
	regressed := 0
	for round := range rounds {
		_ = os.Remove(calibration)
		_ = os.Remove(fresh)
		trusted := options{Target: similar(2*round + 1), Samples: 60, Log: calibration}
		must(driftstat.Calibrate(t.Context(), with(trusted), s))(t)
		r := eval(t, options{Target: similar(2*round + 2), Samples: 60, Fixed: true, Log: fresh}, s)
		rejected += (1 - r.Summary.PassRate.Value) / rounds
		c := must(driftstat.CompareFiles(t.Context(), with(options{}), s, calibration, fresh))(t)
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
