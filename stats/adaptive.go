package stats

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

const (
	// suiteShare is the part of each case's FailAlpha that goes to the test of the whole suite.
	suiteShare = 0.2
	// clearAlpha bounds the chance that a case at or below its floor clears.
	clearAlpha = 0.05
	// fullSamples is the mean number of samples past which the checkpoints and
	// the floor stay as they are, and only the budget grows.
	fullSamples = 50
	// fewestSamples is the mean number below which the checkpoints and the floor stay as they are.
	fewestSamples = 5
	// suspectLevel is the p-value up to which a case without a floor is followed up.
	suspectLevel = 0.2
)

// checkpointBlocks are the checkpoints, in blocks of 18% of the mean number of samples.
var checkpointBlocks = []int{2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48}

// AdaptiveConfig describes an [AdaptiveGate]. It is comparable, so that cases
// with equal ones can share a gate.
type AdaptiveConfig struct {
	// Baseline, if it has a sample, is what the case is held to. A healthy case
	// is taken to have that Quantile of the rates that the baseline makes plausible.
	Baseline Count
	Quantile float64
	// MinRate, strictly between 0 and 1, is what a case without a baseline is held to.
	MinRate float64
	// Binds holds a case with a baseline to MinRate too: it also fails
	// if it is shown to be below that, and no lower rate counts as healthy.
	Binds bool
	// Samples is the mean number of samples for a case.
	Samples int
	// FailAlpha is the case's share of the false alarms, as in [GateConfig].
	// The gate spends four fifths of it, and [JudgeSuite] the rest.
	FailAlpha float64
	// Fixed, if above 0, is a number of samples that did not depend on their
	// outcomes. It is then the only checkpoint, and both tests are exact.
	Fixed int
	// NoFloor makes [Pass] claim nothing: the case is merely not worth more samples.
	NoFloor bool
	// First, if above 0, replaces the checkpoints up to it.
	First int
}

// An AdaptiveGate judges a case at a few checkpoints, against a minimum or a
// baseline. [Fail] means that the case is shown to be below that. [Pass] means
// only that it is shown to be above the gate's floor.
// It is immutable, and safe for concurrent use.
type AdaptiveGate struct {
	config AdaptiveConfig
	// good is the rate of a healthy case, which is told apart from floor.
	good, floor float64
	// At checkpoints[i] a case clears with at most clearMax[i] failures, and
	// fails with at least failMin[i].
	checkpoints, clearMax, failMin []int
}

// NewAdaptiveGate computes a gate's floor and boundaries.
func NewAdaptiveGate(c AdaptiveConfig) (*AdaptiveGate, error) {
	if !c.valid() {
		return nil, fmt.Errorf("stats: invalid adaptive gate %+v", c)
	}
	samples := max(fewestSamples, min(c.Samples, fullSamples))
	g := &AdaptiveGate{config: c, good: c.goodRate()}
	// On the arcsine scale, equal steps take equally many samples to see.
	angle := max(0, math.Asin(math.Sqrt(g.good))-1.6/math.Sqrt(float64(samples)))
	g.floor = math.Round(100*math.Sin(angle)*math.Sin(angle)) / 100

	g.checkpoints = c.checkpoints()
	for _, n := range g.checkpoints {
		failMin := sort.Search(n+1, func(failures int) bool { return g.fails(Count{n - failures, n}) })
		unclear := sort.Search(failMin, func(failures int) bool { return !g.clears(Count{n - failures, n}) })
		g.failMin = append(g.failMin, failMin)
		g.clearMax = append(g.clearMax, unclear-1)
	}
	return g, nil
}

// FirstCheckpoint returns the usual size of round one, for a mean of so many samples.
func FirstCheckpoint(samples int) int { return checkpointBlocks[0] * blockFor(samples) }

func blockFor(samples int) int { return (9*min(samples, fullSamples) + 49) / 50 }

func (c AdaptiveConfig) checkpoints() (checkpoints []int) {
	if c.Fixed > 0 {
		return []int{c.Fixed}
	}
	if c.First > 0 {
		checkpoints = []int{c.First}
	}
	for _, blocks := range checkpointBlocks {
		if n := blocks * blockFor(c.Samples); n > c.First {
			checkpoints = append(checkpoints, n)
		}
	}
	return checkpoints
}

func (c AdaptiveConfig) valid() bool {
	if (c.Baseline.N == 0 || c.Binds) && !(c.MinRate > 0 && c.MinRate < 1) {
		return false
	}
	if c.Baseline.N > 0 && !(c.Quantile > 0 && c.Quantile < 1) {
		return false
	}
	return c.Baseline.Passes >= 0 && c.Baseline.Passes <= c.Baseline.N &&
		c.Samples >= 1 && c.FailAlpha > 0 && c.FailAlpha <= 1 && c.Fixed >= 0
}

// goodRate is a little above a minimum, or the lowest rate that is plausible for a baseline.
func (c AdaptiveConfig) goodRate() float64 {
	switch {
	case c.Baseline.N == 0:
		return c.MinRate + c.MinRate*(1-c.MinRate)/2
	case c.Baseline.Passes == 0:
		return 0
	}
	good := mathext.InvRegIncBeta(float64(c.Baseline.Passes), float64(c.Baseline.failures()+1), c.Quantile)
	if c.Binds {
		return max(good, c.MinRate)
	}
	return good
}

// PBelow returns the one-sided p-value that c has a lower rate than the baseline,
// by Fisher's test. Without a baseline, it is the binomial test against minRate.
func PBelow(c, baseline Count, minRate float64) float64 {
	if baseline.N == 0 {
		return atLeast(c.failures(), c.N, 1-minRate)
	}
	return hypergeometric(baseline, c).sum(0, c.Passes)
}

func (g *AdaptiveGate) pBelow(c Count) float64 {
	p := PBelow(c, g.config.Baseline, g.config.MinRate)
	if g.config.Binds {
		return min(p, PBelow(c, Count{}, g.config.MinRate))
	}
	return p
}

// fails splits the gate's part of FailAlpha evenly among the checkpoints.
func (g *AdaptiveGate) fails(c Count) bool {
	return g.pBelow(c) <= (1-suiteShare)*g.config.FailAlpha/float64(len(g.checkpoints))*slack
}

// clears holds at any stop by Ville's inequality, unless the gate is fixed.
func (g *AdaptiveGate) clears(c Count) bool {
	if g.config.NoFloor {
		canFail := g.fails(Count{N: g.checkpoints[len(g.checkpoints)-1]})
		return !canFail || g.pBelow(c) > suspectLevel
	}
	if c.N == g.config.Fixed && g.floor > 0 {
		return atLeast(c.Passes, c.N, g.floor) <= clearAlpha*slack
	}
	return g.evidence(c) >= -math.Log(clearAlpha*slack)
}

// evidence is lowest for the cases that look worst. With a floor, it is the log
// likelihood ratio of the good rate to that.
func (g *AdaptiveGate) evidence(c Count) float64 {
	if g.config.NoFloor {
		return math.Log(g.pBelow(c))
	}
	if g.floor == 0 {
		return math.Inf(1)
	}
	// The conversions forbid a fused multiply-add, which only some processors have.
	return float64(float64(c.Passes)*math.Log(g.good/g.floor)) +
		float64(float64(c.failures())*math.Log((1-g.good)/(1-g.floor)))
}

func (g *AdaptiveGate) bounds(n int) (clearMax, failMin int) {
	i, found := slices.BinarySearch(g.checkpoints, n)
	if !found {
		return -1, n + 1
	}
	return g.clearMax[i], g.failMin[i]
}

// Floor returns the rate that a case that passes is shown to be above, to two
// decimals. At 0, passing claims nothing.
func (g *AdaptiveGate) Floor() float64 { return g.floor }

// Next returns the first checkpoint past n samples, or 0 if there is none.
// Next(0) is the size of round one.
func (g *AdaptiveGate) Next(n int) int {
	i, _ := slices.BinarySearch(g.checkpoints, n+1)
	if i == len(g.checkpoints) {
		return 0
	}
	return g.checkpoints[i]
}

// Decide judges the first c.N samples, in the order in which they were
// requested. Between checkpoints it is [Undecided].
func (g *AdaptiveGate) Decide(c Count) Decision { return boundary(g.bounds).decide(c) }

// Conclude judges samples that have ended, at a checkpoint or not: those cut
// short, or stopped by another gate. Call it once, on all of them. At a
// checkpoint it equals Decide, and elsewhere it asks for as much evidence.
func (g *AdaptiveGate) Conclude(c Count) Decision {
	switch {
	case c.N == 0:
		return Undecided
	case g.fails(c):
		return Fail
	case g.clears(c):
		return Pass
	}
	return Undecided
}

// Interval returns the interval for the rate of a case that this gate stopped
// at c. It is approximate for a case that the budget stopped.
func (g *AdaptiveGate) Interval(c Count, confidence float64) Estimate {
	if c.N <= g.checkpoints[0] || g.config.Fixed > 0 {
		return ClopperPearson(c, confidence)
	}
	return boundary(g.bounds).interval(c, confidence)
}

// Chances returns how likely a case with the given true rate is to clear and
// to fail, if the budget leaves it up to limit samples.
func (g *AdaptiveGate) Chances(rate float64, limit int) (pass, fail float64) {
	return boundary(g.bounds).chances(rate, g.lastWithin(limit))
}

// MeanSamples returns the samples that a case with the given true rate takes
// on average, if the budget leaves it up to limit.
func (g *AdaptiveGate) MeanSamples(rate float64, limit int) float64 {
	return boundary(g.bounds).meanSamples(rate, g.lastWithin(limit))
}

// Catches returns the highest true rate at which a case fails with the given
// chance, if the budget leaves it up to limit samples. It is NaN if even a
// case that never passes would not fail.
func (g *AdaptiveGate) Catches(power float64, limit int) float64 {
	missed := func(rate float64) bool {
		_, fail := g.Chances(rate, limit)
		return fail < power
	}
	if missed(0) {
		return math.NaN()
	}
	return bisect(missed)
}

// lastWithin returns the last checkpoint within limit. Round one is always drawn.
func (g *AdaptiveGate) lastWithin(limit int) int {
	within := sort.Search(len(g.checkpoints), func(i int) bool { return g.checkpoints[i] > limit })
	return g.checkpoints[max(0, within-1)]
}

// FailuresInARow returns how many failures in a row show, at level alpha,
// that a case is worse than its baseline, by Fisher's test. It is 0 if that
// takes more than limit.
func FailuresInARow(baseline Count, alpha float64, limit int) int {
	p := 1.0
	for n := 1; n <= limit; n++ {
		p *= float64(baseline.failures()+n) / float64(baseline.N+n)
		if p <= alpha*slack {
			return n
		}
	}
	return 0
}
