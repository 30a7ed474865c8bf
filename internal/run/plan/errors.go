package plan

import (
	"math"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// An error of a sample's own, unlike throttling or an outage, may stand in for a bad answer. So a
// pass must stand with the errors beyond the approved share counted as failures. Where that leaves
// it only in doubt, the errors must be more than chance, or one stray timeout would undo a healthy run.

const (
	// caseErrorAlpha is shared among the cases, and suiteErrorAlpha is the suite's. Each is the chance
	// that errors which come as often as they did at approval are taken to have grown.
	caseErrorAlpha  = 0.05
	suiteErrorAlpha = 0.01
	// strayErrors is how many are put down to chance in a case that has no approved share to test them against.
	strayErrors = 2
)

// excessErrors returns how many of the case's own errors are beyond its approved share. It may be negative.
func (r Rule) excessErrors(t Tally, errors int) float64 {
	share := float64(r.ApprovedErrors) / float64(max(1, r.Approved.N+r.ApprovedErrors))
	return float64(errors) - share*float64(t.N+errors)
}

// answered counts the draws that gave a sample as passes, among those and the errors.
func answered(samples, errors int) stats.Count {
	return stats.Count{Passes: samples, N: samples + errors}
}

// ErrorsUndoPass reports whether a case that passed, and had so many errors of its own, cannot be said to.
func (r Rule) ErrorsUndoPass(t Tally, errors int) bool {
	excess := int(math.Round(r.excessErrors(t, errors)))
	if excess <= 0 || r.EarlierFormat {
		return false
	}
	counted := r.countingErrors(t, excess)
	switch {
	case counted == result.Pass:
		return false
	case !r.IsApproved():
		return counted == result.Fail || excess > strayErrors && t.Passes < r.PassesNeeded(t.N+excess)
	case counted == result.Fail && r.ApprovedErrors == 0:
		return true
	}
	grown := stats.PBelow(answered(t.N, errors), answered(r.Approved.N, r.ApprovedErrors), 0)
	return grown <= caseErrorAlpha/float64(r.Tests)
}

// countingErrors returns the verdict if so many more samples had failed.
func (r Rule) countingErrors(t Tally, errors int) result.Verdict {
	if r.Kind == AnyPass {
		// The failures may have come before the pass, and used up the tries.
		return failIf(r.MinRate > 0 && t.N-t.Passes+errors >= r.Samples)
	}
	t.N += errors
	t.Errors = 0
	return r.AsStored(r.Stopping, t.N).Verdict(t)
}

// ErrorsUndoSuite is [Rule.ErrorsUndoPass] for the test of the whole suite. errors has a count for each case.
func ErrorsUndoSuite(cases []*Case, errors []int) bool {
	var now, then stats.Count
	var excess, tested float64
	for i, c := range cases {
		if c.Rule.Role == Apart || c.Rule.EarlierFormat || c.Tally.N == 0 {
			continue
		}
		now = sum(now, answered(c.Tally.N, errors[i]))
		then = sum(then, answered(c.Rule.Approved.N, c.Rule.ApprovedErrors))
		// The suite's test sees only a part of the case's samples.
		part := float64(c.Rule.Unbiased(c.Tally).N)
		excess += c.Rule.excessErrors(c.Tally, errors[i]) * part / float64(c.Tally.N)
		tested += part
	}
	if excess <= 0 || then.N > 0 && stats.PBelow(now, then, 0) > suiteErrorAlpha {
		return false
	}
	// The excess is spread over the cases, as only its sum matters to the test.
	counted := make([]*Case, len(cases))
	owed := 0.5
	for i, c := range cases {
		counted[i] = &Case{Rule: c.Rule, Tally: c.Tally}
		if c.Rule.Role != Apart {
			owed += excess * float64(c.Rule.Unbiased(c.Tally).N) / tested
			counted[i].Tally.N += int(owed)
			counted[i].Tally.RoundOne.N += int(owed)
			owed -= math.Floor(owed)
		}
	}
	return JudgeSuite(counted).Verdict != result.Pass
}

func sum(a, b stats.Count) stats.Count { return stats.Count{Passes: a.Passes + b.Passes, N: a.N + b.N} }
