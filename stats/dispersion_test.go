package stats

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat/internal/testenv"
)

// overdispersedShare returns how often the test rejects at 1%, for nights that the gate stops.
func overdispersedShare(gate *Gate, cases, nights, repetitions int, rate, correlation float64) float64 {
	r, rejected := rand.New(rand.NewPCG(uint64(cases), uint64(nights))), 0
	for range repetitions {
		groups := make([][]Count, cases)
		for i := range cases * nights {
			tonight, c := rate, Count{}
			if size := 1/correlation - 1; correlation > 0 {
				tonight = distuv.Beta{Alpha: rate * size, Beta: (1 - rate) * size, Src: r}.Rand()
			}
			for c.N < 50 && gate.Decide(c) == Undecided {
				c.add(r.Float64() < tonight)
			}
			groups[i%cases] = append(groups[i%cases], c)
		}
		if _, p := Overdispersion(groups); p <= 0.01 {
			rejected++
		}
	}
	return float64(rejected) / float64(repetitions)
}

func TestOverdispersionKeepsItsLevelUnderEarlyStopping(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	gate := newGate(t, defaultGate(20))
	for _, size := range []struct{ cases, nights, repetitions int }{
		{1, 5, 1000}, {1, 30, 1000}, {1, 365, 300}, {20, 30, 200}, {200, 3, 200},
	} {
		for _, rate := range []float64{0.99, 0.95, 0.9, 0.7, 0.5} {
			share := overdispersedShare(gate, size.cases, size.nights, size.repetitions, rate, 0)
			t.Logf("%+v at %v: %.3f", size, rate, share)
			if share > 0.02 {
				t.Errorf("%+v at %v: %.3f false alarms at a level of 0.01", size, rate, share)
			}
		}
	}
	for _, tt := range []struct {
		cases              int
		correlation, least float64
	}{{1, 0.05, 0.6}, {20, 0.02, 0.95}} {
		power := overdispersedShare(gate, tt.cases, 30, 200, 0.95, tt.correlation)
		t.Logf("%+v: power %.3f", tt, power)
		if power < tt.least {
			t.Errorf("%+v: power %.3f", tt, power)
		}
	}
}
