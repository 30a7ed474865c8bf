package plan

import (
	"cmp"
	"math"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A Role is a case's part in the test of the whole suite.
type Role string

const (
	// Apart leaves the case out of that test.
	Apart Role = ""
	// Contributes counts its first round in the test.
	Contributes Role = "contributes"
	// Relies does too, for a case with too few samples to be shown fine by itself.
	// The run then passes only if it rules out a fall of the suite by more than [MaxFall].
	Relies Role = "relies"
)

const (
	// MaxFall is the most that a suite which passes may have fallen, where cases rely on its test.
	MaxFall = 0.1
	// widestFloor is how far below its reference a floor may lie, and still be worth claiming.
	widestFloor = 0.25
	// decisiveError is the standard error at which nearly every fall is either shown, or shown to be within MaxFall.
	decisiveError = 0.023
	// fallenVariance is what a fall of half of MaxFall adds to the variance of a sample.
	fallenVariance = MaxFall / 2
	// unbiasedTopUp is the first draw from which a top-up raises an approved rate by under half a point.
	unbiasedTopUp = 60
)

// Fit completes the rules of a run's cases, whose numbers of samples must be
// final. It finds the cases that rely on the suite's test, and sizes the first round.
func Fit(rules []*Rule) {
	var inRounds, tested []*Rule
	for _, r := range rules {
		if r.Kind == Gate && r.floorIsTooLow() {
			r.Role = Relies
		}
		if r.Drawing == InRounds {
			r.Stopping.RoundOne = min(r.Samples, stats.FirstCheckpoint(r.Samples))
			inRounds = append(inRounds, r)
		}
		if r.Role != Apart {
			tested = append(tested, r)
		}
	}
	// A small suite gets enough samples for a flawless run to pass, however few were asked for.
	most := func(r *Rule) int {
		shares := r.Samples * len(inRounds)
		return max(stats.AdaptiveBudget(shares, len(inRounds)), shares+leastReserve) / len(inRounds)
	}
	// The size is settled beforehand, so that the suite is looked at once and its bound holds as stated.
	for grew := true; grew && standardError(tested) > decisiveError; {
		grew = false
		for _, r := range inRounds {
			if r.Role == Relies && r.Stopping.RoundOne < most(r) {
				r.Stopping.RoundOne++
				grew = true
			}
		}
	}
}

// floorIsTooLow looks at the sizes alone: it takes the approval as perfect,
// since a middling rate has a wide floor however many samples it gets.
func (r Rule) floorIsTooLow() bool {
	r.Approved.Passes = r.Approved.N
	r.Role = Contributes
	floor := r.Gate(Tally{Count: stats.Count{N: r.Samples}}).Floor()
	return r.Samples < stats.FirstCheckpoint(r.Samples) || floor == 0 || r.Expected()-floor > widestFloor+1e-9
}

// standardError is that of the suite's fall, if its cases are near their references.
func standardError(tested []*Rule) float64 {
	variance := 0.0
	for _, r := range tested {
		spread := r.Expected() * (1 - r.Expected())
		variance += (spread + fallenVariance) / float64(cmp.Or(r.Stopping.RoundOne, r.Samples))
		if r.IsApproved() {
			variance += spread / float64(r.suiteBaseline().N)
		}
	}
	return math.Sqrt(variance) / float64(len(tested))
}

// suiteBaseline returns the approved counts for the suite's test. A top-up
// leaves lucky cases as they are, which over many small approvals would look like a fall.
func (r Reference) suiteBaseline() stats.Count {
	if first := r.ApprovedFirst; first.N > 0 && first.N < unbiasedTopUp {
		return first
	}
	return r.Approved
}

// Unbiased returns the part of the tally whose size did not depend on its
// outcomes, which a test of the whole suite needs. It is empty if there is none.
func (r Rule) Unbiased(t Tally) stats.Count {
	switch {
	case r.Stopping.RoundOne > 0:
		return t.RoundOne
	case r.Stopping != Stopping{}:
		return stats.Count{}
	}
	return t.Count
}

// mostMeasured bounds the samples of a case whose measures are tested. More would add little, as an approval stores 60.
const mostMeasured = 120

// FirstRound returns how many of a case's first samples its measures are tested
// on: those that are drawn whatever their outcomes. It is 0 if there are none.
func (r Rule) FirstRound() int {
	if r.Stopping != (Stopping{}) {
		return r.Stopping.RoundOne
	}
	return mostMeasured
}

// JudgeSuite tests the cases as a whole. It returns nil if none has a part in that.
func JudgeSuite(cases []*Case) *result.SuiteTest {
	tested := make([]stats.SuiteCase, 0, len(cases))
	for _, c := range cases {
		if count := c.Rule.Unbiased(c.Tally); c.Rule.Role != Apart && count.N > 0 {
			tested = append(tested, stats.SuiteCase{
				Baseline: c.Rule.suiteBaseline(), MinRate: c.Rule.MinRate,
				FailAlpha: Alpha / float64(c.Rule.Tests), Count: count,
			})
		}
	}
	if len(tested) == 0 {
		return nil
	}
	relied := needsBound(cases)
	test, fall := stats.JudgeSuite(tested), stats.BoundFall(tested)
	out := &result.SuiteTest{
		Verdict: result.Pass, Failed: test.Failed, Rate: fall.Rate, Reference: fall.Reference, PValue: test.P,
	}
	if relied {
		out.MaxFall = &fall.Most
	}
	if test.Failed {
		out.Verdict = result.Fail
	} else if relied && fall.Most > MaxFall {
		out.Verdict = result.Inconclusive
	}
	return out
}

// needsBound reports whether a pass must rule out a fall of the suite. A quick
// run looks only for broken cases, so it needs that only if it cannot see most of them.
func needsBound(cases []*Case) bool {
	relying := 0
	for _, c := range cases {
		if c.Rule.Role == Relies && c.Rule.Kind == Gate {
			return true
		}
		if c.Rule.Role == Relies {
			relying++
		}
	}
	return 2*relying > len(cases)
}

// LooksWorse reports whether a case that relies on the suite's test is worth a
// look, though its samples are too few to fail it.
func (r Rule) LooksWorse(t Tally) bool {
	if r.Role != Relies || t.N == 0 {
		return false
	}
	return r.Expected()-t.Rate() > 0.5 || stats.PBelow(t.Count, r.Approved, r.MinRate) <= Alpha
}
