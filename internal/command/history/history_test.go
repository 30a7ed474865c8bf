package history

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// historyNights simulates one case of twenty under the default gate, at one rate for each night.
func historyNights(r *rand.Rand, rates []float64) (nights []*observation) {
	rule := plan.Held(plan.Reference{MinRate: 0.9}, 20)
	rule.Drawing, rule.Samples = plan.InRounds, 50
	// What the budget leaves for one suspect among healthy cases.
	const most = 288
	for night, rate := range rates {
		o := &observation{CaseNight: result.CaseNight{Night: night, MinPassRate: rule.MinRate}}
		var tally plan.Tally
		for !rule.Done(tally) && tally.N < most {
			if r.Float64() < rate {
				tally.Add(plan.Passed)
			} else {
				o.failures = append(o.failures, int32(tally.N))
				tally.Add(plan.Failed)
			}
		}
		o.Samples, o.Passes, nights = tally.N, tally.Passes, append(nights, o)
	}
	return nights
}

func historyRates(rate float64, nights int) []float64 { return slices.Repeat([]float64{rate}, nights) }

func TestHistoryFlagsAFallWithinAWeekAndDatesIt(t *testing.T) {
	testenv.OnlyInCI(t, "is a long simulation")
	const seeds, before, fallen = 1000, 30, 30
	var delays, recoveries []int
	dated := 0
	for seed := range uint64(seeds) {
		episodes := episodesOf(historyNights(rand.New(rand.NewPCG(seed, 1)), slices.Concat(historyRates(0.95, before), historyRates(0.8, fallen), historyRates(0.95, 20))))
		if len(episodes) == 0 || episodes[len(episodes)-1].Recovered == nil {
			t.Fatalf("seed %d: %+v", seed, episodes)
		}
		delays, recoveries = append(delays, episodes[0].Night-before+1), append(recoveries, *episodes[0].Recovered-before-fallen+1)
		if off := episodes[0].Start - before; off >= -1 && off <= 1 {
			dated++
		}
	}
	slices.Sort(delays)
	slices.Sort(recoveries)
	t.Logf("flagged on night %d at the median and %d at the 95th percentile; %d of %d dated within a night; recovery seen on night %d at the median",
		delays[seeds/2], delays[seeds*95/100], dated, seeds, recoveries[seeds/2])
	if delays[seeds/2] > 7 || delays[0] < 1 || dated < seeds*85/100 || recoveries[seeds/2] > 7 || recoveries[seeds/20] < 1 {
		t.Error("too slow, too early or misdated")
	}
}

func TestHistoryLeavesASteadyYearAlone(t *testing.T) {
	testenv.OnlyInCI(t, "is a long simulation")
	for _, tt := range []struct {
		rate        float64
		seeds, most int
	}{{0.95, 500, 5}, {0.9, 200, 20}} {
		flagged := 0
		for seed := range uint64(tt.seeds) {
			if len(episodesOf(historyNights(rand.New(rand.NewPCG(seed, 2)), historyRates(tt.rate, 365)))) > 0 {
				flagged++
			}
		}
		if t.Logf("at %v, %d of %d years were flagged", tt.rate, flagged, tt.seeds); flagged > tt.most {
			t.Errorf("more than %d", tt.most)
		}
	}
}

func TestHistoryFollowsAChangedMinimum(t *testing.T) {
	for _, minimum := range []float64{0, 0.5, 1} {
		nights := historyNights(rand.New(rand.NewPCG(1, 3)), historyRates(0.7, 30))
		for _, o := range nights[10:] {
			o.MinPassRate = minimum
		}
		if episodes := episodesOf(nights); len(episodes) != 1 || episodes[0].Night >= 10 || episodes[0].Recovered == nil || *episodes[0].Recovered < 10 {
			t.Errorf("a minimum of %v from night 10: %+v", minimum, episodes)
		}
	}
}
