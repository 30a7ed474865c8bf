package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/driftstat/driftstat/internal/run/plan"
)

const (
	gateRounds     = 3
	gateCases      = 20
	gateDelay      = 200 * time.Millisecond
	scheduledCases = 10_000
)

// raceGates times a healthy night with and without early stopping, and then the scheduler alone.
func raceGates(ctx context.Context, b *bench) error {
	if err := writeSuite(b.dir, gateCases); err != nil {
		return err
	}
	gates := []string{"--fixed", "--fixed=false"}
	rounds := make([][]usage, len(gates))
	calls := make([]int64, len(gates))
	for range gateRounds {
		for i, gate := range gates {
			m := startModel(work{delay: gateDelay}, 20)
			used, err := measureVerdict(ctx, b.dir, m.settings(), b.builds[0].path, "eval", suiteName, gate, "-j", "8")
			m.Close()
			if err != nil {
				return err
			}
			rounds[i] = append(rounds[i], used)
			calls[i] += m.calls.Load()
		}
	}
	b.printf("%d cases at 0.95, replies in %v, 8 at a time\n\nflag\tmean calls\tmedian wall s\tratio\n",
		gateCases, gateDelay)
	for i, gate := range gates {
		wall := median(rounds[i]).wall
		b.printf("%s\t%d\t%.1f\t%.2f\n", gate, calls[i]/gateRounds, wall, wall/median(rounds[0]).wall)
	}
	start := time.Now()
	draws := scheduleNight()
	b.printf("\nScheduling %d draws of %d cases on one thread: %.2f s\n\n",
		draws, scheduledCases, time.Since(start).Seconds())
	return nil
}

// scheduleNight takes adaptive cases that sit at their minimum through their
// whole budget, and returns the draws.
func scheduleNight() (draws int) {
	random := rand.New(rand.NewPCG(1, 2))
	rule := plan.Held(plan.Reference{MinRate: 0.9}, scheduledCases)
	rule.Drawing = plan.InRounds
	rule.Samples = 50
	plan.Fit([]*plan.Rule{&rule})
	cases := make([]*plan.Case, scheduledCases)
	for i := range cases {
		cases[i] = &plan.Case{Rule: rule}
	}
	s := plan.NewScheduler(cases)
	for d, ok := s.Next(plan.Required); ok; d, ok = s.Next(plan.Required) {
		outcome := plan.Failed
		if random.Float64() < rule.MinRate {
			outcome = plan.Passed
		}
		s.Record(d, outcome)
		draws++
	}
	return draws
}
