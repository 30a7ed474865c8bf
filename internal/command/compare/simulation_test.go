package compare_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
)

// These run whole seeded comparisons through the engine, one call at a time,
// with 20 cases and a cap of 50 unless they say otherwise.

// wantRare requires count in n to be at most 5%, within three standard errors, as some twenty counts are held to it.
func wantRare(t *testing.T, count, n int) {
	t.Helper()
	if float64(count) > 0.05*float64(n)+3*math.Sqrt(0.05*0.95*float64(n)) {
		t.Errorf("%d of %d is more than 5%%", count, n)
	}
}

// duels counts the verdicts of n live comparisons, and returns their mean calls.
func duels(t *testing.T, n int, o driftstat.Options, s *driftstat.Suite, models func(seed int) *contenders) (map[result.Verdict]int, float64) {
	verdicts, calls := map[result.Verdict]int{}, 0.0
	o.NoShift = true
	o.Concurrency = 1
	for seed := range n {
		o.Target = models(seed)
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(o), s))(t)
		verdicts[r.Verdict]++
		calls += float64(r.Spend.Calls) / float64(n)
	}
	t.Logf("%v in %d; %.0f calls each", verdicts, n, calls)
	return verdicts, calls
}

func atRates(rates ...float64) func(seed int) *contenders {
	return func(seed int) *contenders { return &contenders{seed: seed, rates: rates} }
}

func TestSimulatedSequentialComparisonOfEqualModels(t *testing.T) {
	runtest.Simulation(t)
	verdicts, calls := duels(t, 400, driftstat.Options{}, contest(t, 2, 20, runtest.WantsGood), atRates(0.95, 0.95))
	wantRare(t, verdicts[result.Regressed], 400)
	if calls > 900 {
		t.Error("that is more than 900 calls")
	}
}

func TestSimulatedFallOfFivePointsIsCaught(t *testing.T) {
	runtest.Simulation(t)
	for _, c := range []struct {
		name    string
		options driftstat.Options
		least   int
	}{{"sequential", driftstat.Options{}, 372}, {"fixed", driftstat.Options{Fixed: true}, 360}} {
		t.Run(c.name, func(t *testing.T) {
			if verdicts, _ := duels(t, 400, c.options, contest(t, 2, 20, runtest.WantsGood), atRates(0.95, 0.9)); verdicts[result.Regressed] < c.least {
				t.Errorf("caught fewer than %d", c.least)
			}
		})
	}
}

func TestSimulatedBadAnswersThatArriveAsErrorsNeverImprove(t *testing.T) {
	runtest.Simulation(t)
	s := contest(t, 2, 20, "max_error_rate: 0.3, "+runtest.WantsGood)
	for _, fixed := range []bool{true, false} {
		verdicts, _ := duels(t, 100, driftstat.Options{Fixed: fixed}, s, func(seed int) *contenders {
			return &contenders{seed: seed, rates: []float64{0.97, 1}, errors: []float64{0, 0.07}}
		})
		if verdicts[result.Improved] > 0 {
			t.Errorf("fixed %v: a model that fell from 97%% to 93%% has improved", fixed)
		}
		verdicts, _ = duels(t, 100, driftstat.Options{Fixed: fixed}, s, func(seed int) *contenders {
			return &contenders{seed: seed, rates: []float64{0.97, 1}, errors: []float64{0, 0.09}}
		})
		wantRare(t, verdicts[result.Improved]+verdicts[result.NoWorse], 100)
	}
}

func TestSimulatedUnchangedModelSeldomRegressesHoweverItsRunsStopped(t *testing.T) {
	runtest.Simulation(t)
	drawn := map[string]driftstat.Options{"fixed": {Fixed: true}, "adaptive": {}}
	var pairs [][2]string
	for _, baseline := range slices.Sorted(maps.Keys(drawn)) {
		for _, candidate := range slices.Sorted(maps.Keys(drawn)) {
			pairs = append(pairs, [2]string{baseline, candidate})
		}
	}
	for _, c := range []struct {
		cases, runs int
		rate        float64
	}{{20, *runtest.SimulatedNights / 5, 0.5}, {20, *runtest.SimulatedNights / 5, 0.95}, {200, *runtest.SimulatedNights * 3 / 100, 0.5}} {
		t.Run(fmt.Sprint(c.cases, " cases at ", c.rate), func(t *testing.T) {
			s, dir := runtest.SuiteOf(t, runtest.TestsYAML(c.cases, runtest.WantsGood)), t.TempDir()
			log := func(side int, kind string) string { return filepath.Join(dir, fmt.Sprint(side, kind)) }
			regressed := make([]int, len(pairs))
			for run := range c.runs {
				for kind, o := range drawn {
					for side := range 2 {
						o.Target = runtest.Coin(2*run+side, runtest.Always(c.rate))
						o.Log = log(side, kind)
						o.Concurrency = 1
						_ = os.Remove(o.Log)
						runtest.Eval(t, o, s)
					}
				}
				for i, pair := range pairs {
					r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil, log(0, pair[0]), log(1, pair[1])))(t)
					if r.Verdict == result.Regressed {
						regressed[i]++
					}
				}
			}
			for i, pair := range pairs {
				t.Logf("%v: regressed in %d of %d", pair, regressed[i], c.runs)
				wantRare(t, regressed[i], c.runs)
			}
		})
	}
}

func TestSimulatedRankings(t *testing.T) {
	runtest.Simulation(t)
	falling := []float64{0.95, 0.9, 0.85, 0.8, 0.7}
	cheaperAndCheaper := []float64{0.016, 0.008, 0.004, 0.002, 0.001}
	for _, c := range []struct {
		name         string
		rates, costs []float64
		fixed        bool
		mostCalls    float64
		// wanted is the model that must be chosen in at least two runs of three, if any.
		wanted string
	}{
		{"falling", falling, nil, false, 1000, "m0"},
		{"falling, the worse the cheaper", falling, cheaperAndCheaper, false, 1200, "m0"},
		{"four just outside the margin", []float64{0.95, 0.899, 0.899, 0.899, 0.899}, cheaperAndCheaper, false, 3900, ""},
		{"the same, fixed", []float64{0.95, 0.899, 0.899, 0.899, 0.899}, cheaperAndCheaper, true, 5000, ""},
		{"two much cheaper ones within the margin", []float64{0.96, 0.94, 0.95}, []float64{21, 4, 1}, false, 2000, "m2"},
		{"a cheap equal", []float64{0.95, 0.95, 0.8}, cheaperAndCheaper, false, 1500, "m1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := contest(t, len(c.rates), 20, runtest.WantsGood)
			runs := 200
			if c.fixed {
				runs = 40
			}
			chosen, calls, wrong := map[string]int{}, 0, 0
			for seed := range runs {
				o := driftstat.Options{Target: &contenders{seed: seed, rates: c.rates, costs: c.costs}, Fixed: c.fixed, Concurrency: 1}
				r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(o), s))(t)
				chosen[nameOr(r.Chosen)]++
				calls += r.Spend.Calls
			}
			for i, rate := range c.rates {
				if rate < slices.Max(c.rates)-0.05-1e-9 {
					wrong += chosen[fmt.Sprint("m", i)]
				}
			}
			t.Logf("chose %v in %d; %d calls each", chosen, runs, calls/runs)
			wantRare(t, wrong, runs)
			if float64(calls/runs) > c.mostCalls || c.wanted != "" && chosen[c.wanted] < runs*2/3 {
				t.Errorf("want %q, in at most %v calls", c.wanted, c.mostCalls)
			}
		})
	}
}
