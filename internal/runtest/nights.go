package runtest

import (
	"flag"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// SimulatedNights is the size of the simulations that go through the engine.
var SimulatedNights = flag.Int("nights", 200, "the size of simulations through the engine")

// Simulation marks a test as one of the long ones that only CI runs.
func Simulation(t *testing.T) {
	t.Helper()
	testenv.OnlyInCI(t, "is a long simulation")
	t.Parallel()
}

// A Season is what many nights came to: the shares that were green and red, and the mean calls.
type Season struct{ Green, Red, Calls float64 }

func PlaySeason(t *testing.T, night func(seed int) *result.Result) Season {
	var s Season
	for seed := range *SimulatedNights {
		r := night(seed)
		s.Calls += float64(r.Spend.Calls)
		switch r.Verdict {
		case result.Pass:
			s.Green++
		case result.Fail:
			s.Red++
		}
	}
	n := float64(*SimulatedNights)
	s = Season{s.Green / n, s.Red / n, s.Calls / n}
	t.Logf("%d nights: green %.1f%%, red %.1f%%, %.0f calls", *SimulatedNights, 100*s.Green, 100*s.Red, s.Calls)
	return s
}
