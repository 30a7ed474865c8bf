package approve

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// refuseToAdd refuses a run that is in the approvals already, or worse than they are.
func (s *suiteApproval) refuseToAdd() error {
	var added []*engine.CaseRun
	var worse []string
	untested := false
	for _, c := range s.cases {
		if c.out.Action == result.Added {
			added = append(added, c.run)
			untested = untested || !c.batches[0].WasHeld
		}
		if c.out.Verdict == result.Fail {
			worse = append(worse, c.typed.Name)
		}
	}
	if len(added) == 0 && slices.ContainsFunc(s.cases, (*approving).isIn) {
		return fmt.Errorf("%s is already part of the approval of %s; add a later run", s.out.Log, s.whole.Path)
	}
	if !slices.ContainsFunc(s.cases, func(c *approving) bool { return c.previous != nil }) {
		return fmt.Errorf("%s has no approval to add to; leave out --add", s.whole.Path)
	}
	// An eval that held the cases to their approvals has tested them, on more samples than these.
	if untested {
		for _, c := range added {
			if c.Rule.Verdict(c.Tally) == result.Fail {
				worse = append(worse, c.Case.Name)
			}
		}
		if together := summary.Together(added); together != nil && together.Failed {
			s.red = "The cases are worse together than approved."
		}
	}
	if len(worse) > 0 {
		s.red = fmt.Sprintf("%s failed: %s.", text.Count(len(worse), "case"), text.Some(worse, 3))
	}
	for _, c := range s.cases {
		switch {
		case c.out.Action != result.Added:
		case s.red != "":
			c.refuse(result.Fail, "the run is red")
		case !c.batches[0].WasHeld && c.looksWorse():
			c.out.Action = result.Kept
			c.out.Reason = "it looks worse than approved, on too few samples to be sure; see driftstat eval"
			s.warn(s.whole, warn.About(c.typed.Name, warn.Suspect, "not added, as %s", c.out.Reason))
		}
	}
	return nil
}

// suspectLevel is how unlikely a drop must be, taken alone, to keep its samples out of an approval.
const suspectLevel = 0.01

// looksWorse reports a drop that an eval would have followed up with more
// samples. Among many cases, a few samples each cannot fail even a dead one.
func (c *approving) looksWorse() bool {
	return stats.CompareCase(c.previous.Count(), c.run.Tally.Count, plan.Confidence).PDrop <= suspectLevel
}
