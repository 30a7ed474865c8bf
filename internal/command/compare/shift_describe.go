package compare

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

func adjustedP(s stats.Shift) float64 { return min(s.Energy.Adjusted, s.Fall.Adjusted) }

// describe takes the suite's test, and one in tests for each trial that has outputs.
func (d *shiftDetector) describe(trials []*shiftTrial, whole stats.Shift, tests []stats.Shift) *result.Shift {
	shift := &result.Shift{PValue: 1}
	if len(tests) > 0 {
		shift.PValue = adjustedP(whole)
	}
	suiteShifted := significant(shift.PValue)
	var flagged []string
	for _, trial := range trials {
		c := trial.untested()
		if trial.outputs != nil {
			trial.addTest(&c, tests[0])
			tests = tests[1:]
		}
		if trial.outputs != nil && (c.Detected || suiteShifted) {
			before, after := trial.outputs.Witnesses()
			c.Baseline.Example = d.reader.texts[trial.distinct[before]]
			c.Candidate.Example = d.reader.texts[trial.distinct[after]]
		}
		if c.Detected {
			flagged = append(flagged, c.Name)
		}
		shift.Cases = append(shift.Cases, c)
	}
	shift.Detected = len(flagged) > 0 || suiteShifted
	cases := text.Count(len(trials), "case")
	const noCaseAlone = " across the suite, though no one case shows it alone."
	switch {
	case len(flagged) > 0:
		shift.Reason = fmt.Sprintf("The outputs have shifted in meaning in %d of %s: %s.",
			len(flagged), cases, text.Some(flagged, 3))
	case suiteShifted && significant(whole.Fall.Adjusted):
		shift.Reason = "The outputs have moved away from the goldens" + noCaseAlone
	case suiteShifted:
		shift.Reason = "The outputs have shifted in meaning" + noCaseAlone
	default:
		shift.Reason = fmt.Sprintf("No shift in meaning was detected in %s.", cases)
	}
	return shift
}

// untested describes a case whose outputs gave nothing to test.
func (t *shiftTrial) untested() result.CaseShift {
	c := result.CaseShift{
		Name: t.name, PValue: 1, AdjustedPValue: 1,
		Baseline: shiftSideOf(t.sides[0]), Candidate: shiftSideOf(t.sides[1]),
	}
	if len(t.goldens) > 0 {
		c.CosineChange = new(0.0)
	}
	return c
}

func (t *shiftTrial) addTest(c *result.CaseShift, test stats.Shift) {
	c.Energy = test.Energy.Statistic
	c.CosineChange = summary.Known(0 - test.Fall.Statistic) // negating a zero would print as -0
	c.PValue = min(test.Energy.P, test.Fall.P)
	c.AdjustedPValue = adjustedP(test)
	c.Detected = significant(c.AdjustedPValue)
	if c.Detected {
		c.Reason = t.reason(*c, test)
	}
}

func shiftSideOf(samples []int) result.ShiftSide {
	distinct := slices.Compact(slices.Sorted(slices.Values(samples)))
	return result.ShiftSide{Samples: len(samples), Distinct: len(distinct)}
}

// reason describes a shift that has been detected. It is no test of its own.
func (t *shiftTrial) reason(c result.CaseShift, test stats.Shift) string {
	const clearly = 1.5 // times the other side's spread
	before, after := t.outputs.Spreads()
	switch {
	case c.Candidate.Distinct == 1 && c.Baseline.Distinct > 1:
		return "the answers have collapsed to one"
	case significant(test.Fall.Adjusted):
		return "the answers have moved away from the golden"
	case before > clearly*after:
		return "the answers have become more alike"
	case after > clearly*before:
		return "the answers have become more varied"
	}
	return "the answers are of another kind, or in another mix"
}
