package approve

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// noteIfRed notes an eval that failed, if it is to be added. Pooling it would lower what later runs are held to.
func (a *approver) noteIfRed(ctx context.Context, file *runlog.Source) error {
	// Only an eval has a verdict of its own. Other samples are tested when they are counted.
	if !a.given.Add || runlog.IsForeign(file.Path) || file.Header == nil || file.Header.Command != runlog.Eval {
		return nil
	}
	run, err := engine.Read(ctx, settings.Options{}, file)
	if err != nil {
		return err
	}
	if concluded := summary.Of(run); concluded.Verdict == result.Fail {
		a.red = concluded.Reason
	}
	return nil
}

// refuseToAdd refuses a run that is in the approvals already, or worse than they are.
func (s *suiteApproval) refuseToAdd() error {
	added := s.where(result.Added, hasPrevious)
	if len(added) == 0 && slices.ContainsFunc(s.cases, (*approving).isIn) {
		return fmt.Errorf("%s is already part of the approval of %s; add a later run", s.out.Log, s.whole.Path)
	}
	if !slices.ContainsFunc(s.cases, hasPrevious) {
		return fmt.Errorf("%s has no approval to add to; leave out --add", s.whole.Path)
	}
	// An eval that held the cases to their approvals has tested them, on more samples than these.
	untested := slices.ContainsFunc(added, func(c *approving) bool { return !c.wasHeld })
	var worse []string
	for _, c := range s.cases {
		if c.out.Verdict == result.Fail || untested && c.out.Action == result.Added && c.isWorse() {
			worse = append(worse, c.Typed.Name)
		}
	}
	if len(worse) > 0 {
		s.red = fmt.Sprintf("%s failed: %s.", text.Count(len(worse), "case"), text.Some(worse, 3))
	} else if untested && together(added).Failed {
		s.red = "The cases are worse together than approved."
	} else if finding, shown := s.fallBeyondRates(added); len(shown) > 0 {
		s.red = phrase.Sentence(finding)
	}
	for _, c := range added {
		if s.red != "" {
			c.refuse(result.Fail, "the run is red")
		} else if !c.wasHeld && c.looksWorse() {
			c.keep("it looks worse than approved, on too few samples to be sure; see driftstat eval")
		}
	}
	return nil
}

// suspectLevel is how unlikely a drop must be, taken alone, to keep its samples out of an approval.
const suspectLevel = 0.01

// looksWorse reports a drop that an eval would have followed up with more
// samples. Among many cases, a few samples each cannot fail even a dead one.
func (c *approving) looksWorse() bool {
	return stats.CompareCase(c.previous().Count(), c.run.Tally.Count, plan.Confidence).PDrop <= suspectLevel
}
