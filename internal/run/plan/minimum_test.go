package plan_test

import (
	"math/rand/v2"
	"testing"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// nightsUnder plays runs of 20 cases that each have a default approval of their own, and
// a typed minimum. It returns the shares of the verdicts, once the first case has moved to now.
func nightsUnder(minimum float64, rateOf func(*rand.Rand) float64, now float64) map[result.Verdict]float64 {
	random := rand.New(rand.NewPCG(5, 6))
	nights := testenv.Size(100, 1000)
	shares := map[result.Verdict]float64{}
	for range nights {
		rates := make([]float64, 20)
		rules := make([]plan.Rule, len(rates))
		var pointers []*plan.Rule
		for i := range rates {
			rates[i] = rateOf(random)
			var approved stats.Count
			for ; approved.N < 60 || approved.N < 240 && approved.Passes < approved.N; approved.N++ {
				if random.Float64() < rates[i] {
					approved.Passes++
				}
			}
			reference := plan.Reference{MinRate: minimum, Approved: approved, Binds: approved.Rate() >= minimum}
			rules[i] = plan.Held(reference, len(rates))
			rules[i].Samples, rules[i].Drawing = 50, plan.InRounds
			pointers = append(pointers, &rules[i])
		}
		plan.Fit(pointers)
		if now > 0 {
			rates[0] = now
		}
		cases := plan.Play(pointers, func(d plan.Draw) bool { return random.Float64() < rates[d.Case] })
		shares[plan.Conclude(cases)] += 1 / float64(nights)
	}
	return shares
}

func TestATypedMinimumBindsWithoutFalseAlarms(t *testing.T) {
	steady := func(rate float64) func(*rand.Rand) float64 { return func(*rand.Rand) float64 { return rate } }
	spread := func(random *rand.Rand) float64 { return 1 - 0.3*random.Float64()*random.Float64() }
	for name, rateOf := range map[string]func(*rand.Rand) float64{"0.95": steady(0.95), "0.9": steady(0.9), "varied": spread} {
		shares := nightsUnder(0.9, rateOf, 0)
		t.Logf("unchanged at %s: %v", name, shares)
		// A suite that sits on its minimum is sometimes inconclusive, as it should be.
		if shares[result.Fail] > 0.05 || shares[result.Pass] < 0.94 && name != "0.9" {
			t.Errorf("unchanged at %s: %v", name, shares)
		}
	}
	shares := nightsUnder(0.99, steady(1), 0.94)
	t.Logf("from 1 to 0.94 under 0.99: %v", shares)
	if shares[result.Fail] < 0.7 {
		t.Errorf("from 1 to 0.94 under a minimum of 0.99: %v", shares)
	}
}
