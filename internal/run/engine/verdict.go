package engine

import (
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/result"
)

// A Limit is a bound on a percentile of a case's latency or cost.
type Limit struct {
	check.Spec
	// Verdict is Fail if too many samples are shown to miss it, Inconclusive
	// if too many were seen to, and otherwise Pass.
	Verdict result.Verdict
	// Missed is nil if no sample missed it.
	Missed *digest.FailureGroup
	// Among is the number of calls that those are among.
	Among int
}

// Limits judges the case's percentile limits.
func (c *CaseRun) Limits() (limits []Limit) {
	for _, spec := range c.Case.Percentiles() {
		limit := Limit{Spec: spec, Verdict: result.Pass, Missed: c.Digest.Group(spec.String(), false, true)}
		if limit.Missed != nil {
			// A call that timed out is no sample, but it did miss the limit.
			limit.Among = c.Tally.N + limit.Missed.Errored
			limit.Verdict = c.Rule.JudgeLimit(c.Tally, spec.Percentile/100, limit.Missed.Count, limit.Missed.Errored)
		}
		limits = append(limits, limit)
	}
	return limits
}

// Verdict judges the case by its rule and its limits. It is not green while a
// require could not judge an output, or a threshold cannot tell good from bad.
func (c *CaseRun) Verdict() result.Verdict {
	if c.concluded != "" && c.Tally.Next() == *c.Concluded {
		return c.concluded
	}
	verdict := c.Rule.Verdict(c.Tally)
	for _, limit := range c.Limits() {
		if limit.Verdict == result.Fail || limit.Verdict == result.Inconclusive && verdict == result.Pass {
			verdict = limit.Verdict
		}
	}
	switch {
	case verdict != result.Fail && c.Digest.Faults.Unjudged > 0:
		return result.Error
	case verdict == result.Pass && (c.Case.BluntThreshold != "" || c.Digest.Group(score.NearMiss, false, true) != nil):
		return result.Inconclusive
	}
	return verdict
}
