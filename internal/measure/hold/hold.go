// Package hold tests a run's measures against the approved samples, or a
// candidate's against its baseline's. docs/statistics.md gives the method. It is pure.
package hold

import (
	"cmp"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

const (
	// sharedLevel is the chance of a false alarm that the measures which can fail a
	// run share. Those that can only mark it as changed share as much again.
	sharedLevel = 0.005
	// casesShare is the part of a score's level that goes to the tests of single cases.
	casesShare = 0.2
	// reportedShuffles is enough for a p-value that can decide nothing.
	reportedShuffles = 999
	// mostMoved is how many cases are named where a measure has moved.
	mostMoved = 5
)

// A Suite is cases whose measures are tested together.
type Suite struct {
	// Name is for the results, and is "" if there is only one suite.
	Name     string
	Settings measure.Settings
	Cases    []*Case
}

// A Case holds what is known of one case's measures.
type Case struct {
	Name string
	// All describes every sample of this run. First holds those that are tested,
	// whose number must not have depended on how they turned out.
	All   *measure.Summaries
	First []measure.Values
	// Approved is empty for a case whose measures are only reported.
	Approved []measure.Values
	// Threshold is the similarity that an output needs to pass, or 0.
	Threshold float64

	// Measures is set by [Test] and [Describe].
	Measures []result.CaseMeasure
}

// Test returns each suite's measures, with a verdict for each one that is held and has approved samples.
func Test(suites ...Suite) []result.Measure {
	all := seriesOf(suites)
	// A constant cannot raise an alarm, so it takes no share of the level.
	sharing := map[bool]int{}
	for _, s := range all {
		if s.Hold.On && s.varies() {
			sharing[s.Hold.Fails]++
		}
	}
	for _, s := range all {
		if len(s.tested) > 0 {
			s.test(sharedLevel / float64(max(1, sharing[s.Hold.Fails])))
		}
	}
	return results(all)
}

// Describe is [Test] without its verdicts, for a part of a run, such as a shard.
func Describe(suites ...Suite) []result.Measure { return results(seriesOf(suites)) }

func results(all []*series) []result.Measure {
	measures := []result.Measure{}
	for _, s := range all {
		measures = append(measures, s.Result)
		for _, c := range s.cases {
			own := result.CaseMeasure{Name: s.Name, Value: measure.Round(c.value), Failed: c.failed}
			if len(c.strata) > 0 {
				own.Approved = new(measure.Round(c.approved))
			}
			if len(c.strata) > 0 && s.Result.Moved() {
				own.Spread = spreadOf([]*caseSeries{c})
			}
			c.Measures = append(c.Measures, own)
		}
	}
	return measures
}

// test gives the measure its p-value and, if it is held, its verdict.
func (s *series) test(level float64) {
	out := &s.Result
	suiteLevel := level
	if s.Case.On {
		suiteLevel = (1 - casesShare) * level
	}
	moved := s.Hold.Exceeded(*out.Approved, s.Worsening(*out.Approved, out.Value))
	shuffles := reportedShuffles
	if moved {
		shuffles = stats.ShufflesFor(suiteLevel)
	}
	out.PValue = new(s.pValue(s.tested, shuffles))
	if !s.Hold.On {
		return
	}
	out.Verdict = result.Pass
	out.Tolerance = new(s.Hold.Share)
	out.ToleranceAmount = s.Hold.Amount
	failed := s.testCases(casesShare * level / float64(len(s.tested)))
	switch {
	case moved && *out.PValue <= suiteLevel:
		out.Verdict = result.Changed
		if s.Hold.Fails && !s.onlyReworded() {
			out.Verdict = result.Fail
		}
		out.Cases = s.worst(s.tested)
	case len(failed) > 0:
		out.Verdict = result.Fail
		out.OnlyCases = true
		out.Cases = s.worst(failed)
	}
}

// onlyReworded reports whether the measure would be within its tolerance, but for the cases that were reworded.
func (s *series) onlyReworded() bool {
	var fall float64
	for _, c := range s.tested {
		if !c.reworded {
			fall += s.Worsening(c.approved, c.value) / float64(len(s.tested))
		}
	}
	isReworded := func(c *caseSeries) bool { return c.reworded }
	return slices.ContainsFunc(s.tested, isReworded) && !s.Hold.Exceeded(*s.Result.Approved, fall)
}

// testCases marks and returns the cases that their own samples show to be worse.
func (s *series) testCases(level float64) (failed []*caseSeries) {
	for _, c := range s.tested {
		if c.reworded || !s.Case.Exceeded(c.approved, s.Worsening(c.approved, c.value)) {
			continue
		}
		if s.pValue([]*caseSeries{c}, stats.ShufflesFor(level)) <= level {
			c.failed = true
			failed = append(failed, c)
		}
	}
	return failed
}

// sign is 1 if a rise is what would be reported, and -1 if a fall is.
func (s *series) sign() float64 {
	if s.Better == measure.Higher || s.Better == measure.Neither && *s.Result.Change < 0 {
		return -1
	}
	return 1
}

func (s *series) pValue(cases []*caseSeries, shuffles int) float64 {
	var sides []stats.Sides
	for _, c := range cases {
		for _, part := range c.strata {
			sides = append(sides, s.scaled(part))
		}
	}
	p := stats.PermuteMeans(sides, shuffles)
	if s.Better == measure.Neither {
		p = min(1, 2*p)
	}
	return measure.Round(p)
}

// scaled returns a stratum's values on the scale that is tested, on which larger is worse.
func (s *series) scaled(part stratum) stats.Sides {
	all := slices.Concat(part.Before, part.After)
	// A small offset gives 0 a logarithm. It is the same for both sides, so the test stays exact.
	offset := max(slices.Max(all)/1000, math.SmallestNonzeroFloat64)
	factor := s.sign() * part.weight
	for i, x := range all {
		if s.Skewed {
			x = math.Log(max(0, x) + offset)
		}
		all[i] = factor * x
	}
	return stats.Sides{Before: all[:len(part.Before)], After: all[len(part.Before):]}
}

// worst returns the few cases that moved furthest in the way that is reported.
func (s *series) worst(cases []*caseSeries) (moved []result.MovedCase) {
	distance := func(c *caseSeries) float64 { return s.sign() * (measure.Round(c.value) - measure.Round(c.approved)) }
	byDistance := func(a, b *caseSeries) int { return cmp.Compare(distance(b), distance(a)) }
	for _, c := range slices.SortedStableFunc(slices.Values(cases), byDistance) {
		if len(moved) == mostMoved || distance(c) <= 0 {
			break
		}
		moved = append(moved, result.MovedCase{
			Name: c.Name, Approved: measure.Round(c.approved), Value: measure.Round(c.value),
		})
	}
	return moved
}
