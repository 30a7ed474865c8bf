package plan

import (
	"sync"

	"github.com/driftstat/driftstat/stats"
)

// usualQuantile is Reference.Quantile in a suite of up to 20 cases.
const usualQuantile = 0.1

// Held returns the rule that holds a case to its reference. The caller sets how it is drawn.
//
// No rate lies below a minimum of 0, and any failure is below one of 1, so those need no test.
func Held(reference Reference, tests int) Rule {
	rule := Rule{Kind: Gate, Drawing: Fixed, Reference: reference, Tests: tests, Role: Contributes}
	switch {
	case reference.IsApproved() && (!reference.Binds || reference.MinRate < 1):
		// Among many approvals some are lucky, and their cases must still be able to pass.
		rule.Quantile = min(usualQuantile, 2/float64(tests))
	case reference.MinRate == 0:
		rule.Kind = Ungated
		rule.Role = Apart
	case reference.MinRate == 1:
		rule.Kind = Observed
		rule.Role = Apart
	}
	return rule
}

// gates shares boundaries among the many cases that have the same ones.
var gates sync.Map

// Gate returns the boundaries of a rule of the kind Gate. t matters only to a stored one.
func (r Rule) Gate(t Tally) *stats.AdaptiveGate {
	config := r.gateConfig(t)
	gate, ok := gates.Load(config)
	if !ok {
		made, err := stats.NewAdaptiveGate(config)
		if err != nil {
			panic(err) // suites, options and log headers are validated as they are read
		}
		gate, _ = gates.LoadOrStore(config, made)
	}
	return gate.(*stats.AdaptiveGate)
}

func (r Rule) gateConfig(t Tally) stats.AdaptiveConfig {
	config := stats.AdaptiveConfig{
		Baseline: r.Approved, Quantile: r.Quantile, Samples: r.Samples,
		FailAlpha: Alpha / float64(r.Tests), NoFloor: r.Role == Relies,
	}
	if !r.IsApproved() || r.Binds {
		config.MinRate, config.Binds = r.MinRate, r.Binds
	}
	// Samples that were stopped by their outcomes are judged as they would be live.
	if !r.Stopping.Early() && r.Drawing != InRounds {
		config.Fixed = r.Cap(t)
		config.Samples = config.Fixed
	} else if config.NoFloor {
		config.First = r.Stopping.RoundOne
	}
	return config
}

// Floor returns the rate that a case which passes is shown to be above, or nil if its rule shows none.
func (r Rule) Floor(t Tally) *float64 {
	if r.Kind != Gate || r.Role == Relies {
		return nil
	}
	return new(r.Gate(t).Floor())
}

// decision is what the gate makes of the samples so far.
func (r Rule) decision(t Tally) stats.Decision {
	if r.IsStored() && r.Stopping.Early() {
		return r.Gate(t).Conclude(t.Count)
	}
	return r.Gate(t).Decide(t.Count)
}

// roundsOver reports whether a case that is drawn in rounds can use no more of them.
func roundsOver(gate *stats.AdaptiveGate, t Tally) bool {
	return gate.Decide(t.Count) != stats.Undecided || gate.Next(t.N) == 0
}

// gateRounds shares one budget among a pool's cases, the worst first.
type gateRounds struct {
	budget int
	// open and states describe the cases that are not done. Each round reuses their room.
	open   []stats.AdaptiveCase
	states []*Case
}

func (*gateRounds) LookAhead() int { return 0 }

func (g *gateRounds) Grant(cases []*Case) {
	left := g.budget
	g.open, g.states = g.open[:0], g.states[:0]
	for _, c := range cases {
		left -= c.Tally.N
		if !c.done {
			g.open = append(g.open, stats.AdaptiveCase{Gate: c.gate, Count: c.Tally.Count})
			g.states = append(g.states, c)
		}
	}
	for _, i := range stats.NextRound(g.open, left) {
		g.states[i].Granted = g.open[i].Gate.Next(g.open[i].Count.N)
	}
}

// leastReserve is enough calls to show that one case has died, or that a flawless suite has not fallen.
const leastReserve = 48

// Budget returns the most samples that cases which are drawn in rounds take together.
//
// Where cases rely on the test of the suite, their first round may take all of
// their shares. A tenth is then added, to follow up those that look worst.
func Budget(rules []*Rule) int {
	shares, firstRound, relies := 0, 0, false
	for _, rule := range rules {
		shares += rule.Samples
		firstRound += rule.Stopping.RoundOne
		relies = relies || rule.Role == Relies
	}
	budget := stats.AdaptiveBudget(shares, len(rules))
	if relies {
		return max(budget, firstRound+max(leastReserve, shares/10))
	}
	return budget
}
