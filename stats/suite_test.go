package stats

import (
	"math/rand/v2"
	"testing"
)

func TestTheBoundOfAFallIsSeldomTooLow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	draw := func(n int, rate float64) (c Count) {
		for range n {
			c.add(random.Float64() < rate)
		}
		return c
	}
	for range 40 {
		cases, approved, samples := 1+random.IntN(40), random.IntN(8), 1+random.IntN(6)
		then := []float64{1, 0.99, 0.9, 0.5, 0.1}[random.IntN(5)]
		fall := then * []float64{0, 0.02, 0.1, 0.5}[random.IntN(4)]
		const runs = 500
		tooLow := 0
		for range runs {
			suite := make([]SuiteCase, cases)
			for i := range suite {
				suite[i] = SuiteCase{Baseline: draw(approved, then), MinRate: then, Count: draw(samples, then-fall)}
			}
			if BoundFall(suite).Most < fall {
				tooLow++
			}
		}
		// Three standard errors above 5%.
		if tooLow > runs*8/100 {
			t.Errorf("%d cases x %d x %d, from %v by %v: too low on %d of %d", cases, approved, samples, then, fall, tooLow, runs)
		}
	}
}
