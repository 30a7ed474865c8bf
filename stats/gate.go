package stats

import (
	"fmt"
	"math"
	"sort"
	"sync"
)

// A Decision is what a [Gate] makes of the samples so far.
type Decision int

// The decisions. Undecided at the cap means inconclusive.
const (
	Undecided Decision = iota
	Pass
	Fail
)

// GateConfig describes a [Gate].
type GateConfig struct {
	// Samples is the cap, at least 1.
	Samples int
	// MinRate, in (0, 1], is the rate that a failing case is shown to be below.
	MinRate float64
	// PassRate, in (0, MinRate], is the rate that a passing case is shown to
	// be above. Zero means MinRate; a lower one screens with fewer samples.
	PassRate float64
	// PassAlpha bounds the chance that a case at or below PassRate passes,
	// and FailAlpha the chance that one at or above MinRate fails.
	PassAlpha, FailAlpha float64
	// EarlyPass and EarlyFail allow that decision before the cap.
	// With neither, the gate is the exact binomial test.
	EarlyPass, EarlyFail bool
}

// A Gate decides whether a case's pass rate is above or below a minimum,
// looking after every sample without raising its error rates.
// It is immutable, and safe for concurrent use.
type Gate struct {
	config GateConfig
	// After n samples a case passes with at most passMax[n] failures, and
	// fails with at least failMin[n]. Both are nil if nothing is decided early.
	passMax, failMin []int
	// The same at the cap.
	lastPassMax, lastFailMin int
}

// slack keeps rounding from refusing an error budget that is met exactly.
const slack = 1 + 1e-9

// Valid reports whether [NewGate] takes the configuration.
func (c GateConfig) Valid() bool {
	probability := func(x float64) bool { return x > 0 && x <= 1 }
	return c.Samples >= 1 && probability(c.MinRate) && c.PassRate >= 0 && c.PassRate <= c.MinRate &&
		probability(c.PassAlpha) && probability(c.FailAlpha)
}

var sharedGates sync.Map

// SharedGate is [NewGate] for the many cases that have the same boundaries. The configuration must be valid.
func SharedGate(c GateConfig) *Gate {
	gate, ok := sharedGates.Load(c)
	if !ok {
		made, err := NewGate(c)
		if err != nil {
			panic(err)
		}
		gate, _ = sharedGates.LoadOrStore(c, made)
	}
	return gate.(*Gate)
}

// NewGate computes a gate's boundaries.
func NewGate(c GateConfig) (*Gate, error) {
	if c.PassRate == 0 {
		c.PassRate = c.MinRate
	}
	if !c.Valid() {
		return nil, fmt.Errorf("stats: invalid gate %+v", c)
	}
	g := &Gate{config: c}
	// Passing spends its budget evenly. Failing spends it late, which keeps
	// nearly all the power of a fixed test against shallow drops.
	if c.EarlyPass {
		g.passMax = spend(c.Samples, 1-c.PassRate, c.PassAlpha, 1)
		g.lastPassMax = g.passMax[c.Samples]
	} else {
		g.lastPassMax = lowerCritical(c.Samples, 1-c.PassRate, c.PassAlpha)
	}
	// Many failures are few passes, so the same lower boundary serves.
	if c.EarlyFail {
		g.failMin = spend(c.Samples, c.MinRate, c.FailAlpha, 2)
		for n, passes := range g.failMin {
			g.failMin[n] = n - passes
		}
		g.lastFailMin = g.failMin[c.Samples]
	} else {
		g.lastFailMin = c.Samples - lowerCritical(c.Samples, c.MinRate, c.FailAlpha)
	}
	return g, nil
}

// bounds returns the most failures that pass, and the fewest that fail,
// after n samples. Failing wins where they overlap.
func (g *Gate) bounds(n int) (passMax, failMin int) {
	passMax, failMin = -1, n+1
	if n == g.config.Samples {
		passMax, failMin = g.lastPassMax, g.lastFailMin
	} else if n < g.config.Samples {
		if g.passMax != nil {
			passMax = g.passMax[n]
		}
		if g.failMin != nil {
			failMin = g.failMin[n]
		}
	}
	return min(passMax, failMin-1), failMin
}

// Decide judges the first c.N samples. Call it after each sample, in the
// order in which they were requested, and stop at the first decision.
func (g *Gate) Decide(c Count) Decision { return boundary(g.bounds).decide(c) }

// Interval returns the exact interval for the rate of a case that stopped at
// c, ordering outcomes by when and on which side they stopped.
func (g *Gate) Interval(c Count, confidence float64) Estimate {
	if c.N == 0 || !g.early() {
		return ClopperPearson(c, confidence)
	}
	return boundary(g.bounds).interval(c, confidence)
}

// Chances returns how likely a case with the given true rate is to pass and to fail.
func (g *Gate) Chances(rate float64) (pass, fail float64) {
	n := g.config.Samples
	if g.early() {
		return boundary(g.bounds).chances(rate, n)
	}
	passMax, failMin := g.bounds(n)
	return atLeast(n-passMax, n, rate), atLeast(failMin, n, 1-rate)
}

// MeanSamples returns the samples that a case with the given true rate takes on average.
func (g *Gate) MeanSamples(rate float64) (mean float64) {
	return boundary(g.bounds).meanSamples(rate, g.config.Samples)
}

func (g *Gate) early() bool { return g.passMax != nil || g.failMin != nil }

// spend returns, for each n up to limit, the largest count of an event of
// chance p at which to stop, such that the chance of having stopped by n is
// at most alpha·(n/limit)^power. It is -1 where no count is rare enough.
func spend(limit int, p, alpha, power float64) []int {
	boundary := make([]int, limit+1)
	boundary[0] = -1
	live, spent := certainZero(), 0.0
	for n := 1; n <= limit; n++ {
		live.addTrial(p)
		budget := alpha * math.Pow(float64(n)/float64(limit), power) * slack
		for len(live.mass) > 0 && spent+live.mass[0] <= budget {
			spent += live.removeUpTo(live.first)
		}
		boundary[n] = live.first - 1
	}
	return boundary
}

// lowerCritical returns the largest k with P(Binomial(n, p) ≤ k) ≤ alpha, or -1.
func lowerCritical(n int, p, alpha float64) int {
	return sort.Search(n+1, func(k int) bool { return atLeast(n-k, n, 1-p) > alpha*slack }) - 1
}

// bisect returns the point in [0, 1] from which above holds.
func bisect(above func(float64) bool) float64 {
	low, high := 0.0, 1.0
	for high-low > 1e-12 {
		middle := (low + high) / 2
		if above(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return (low + high) / 2
}
