package approve

import (
	"context"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// shrinkAfter is about how many bytes of samples are taken in between two looks at how many the baseline has room for.
const shrinkAfter = 6 << 20

// An approving is a case on its way to being approved.
type approving struct {
	approval.Batch
	of *suiteApproval
	// scoredAs is the case that its samples are held to as they arrive, and criteria are that case's.
	scoredAs *suite.Case
	criteria approval.Criteria
	// unsettled says that those are not the final criteria, so all its samples are kept to meet the rest.
	unsettled bool
	// incomplete says that Samples lacks some, or their text. highest is the highest index in it.
	incomplete bool
	highest    int
	// first counts the samples below the index firstEnd, which it had before any top-up.
	first    stats.Count
	firstEnd int
	// models counts the samples by their served model.
	models map[string]int
	// onlyVerdicts says that some samples came with a verdict and no output.
	onlyVerdicts bool

	// run has its counts. Its Case is nil if it found no golden to adopt.
	run    *engine.CaseRun
	source provenance
	// prompt is the digest of what the samples answer.
	prompt string
	// short says that it was stopped before it had all its samples, and wasHeld that their run had an approval.
	short, wasHeld bool
	// refreshes says that it keeps a larger approval, which is to store these samples.
	refreshes bool
	// renewed is set instead of the above if its own stored samples were scored again.
	renewed *golden.Approval
	out     result.ApprovedCase
}

// addCase starts on a case. Its samples meet its thresholds as they arrive, unless they are to set some.
func (s *suiteApproval) addCase(typed *suite.Case) (_ *approving, err error) {
	c := &approving{of: s}
	c.Typed = typed
	if !s.given.Add {
		c.Calibrating = approval.Lacking(s.selected, typed, s.draft, s.given.Adopt)
		// A typed threshold is tried afresh, in case it has become too loose.
		c.Similarity = c.Similarity || typed.ThresholdTyped() && approval.Embeds(s.selected, typed, s.draft, false)
		c.Trajectory = s.draft.Trajectories[typed.Name] == nil && acts(s.selected, typed)
	}
	c.scoredAs, err = approval.Resolved(s.selected, typed, s.draft)
	logged := s.resumed[typed.Name]
	lenient := c.Similarity || c.Contradiction || c.Parts
	if logged != nil && wasLenient(logged, c.scoredAs) {
		adopted := s.draft
		if len(logged.Goldens) == 0 {
			adopted = nil
		}
		c.scoredAs, err = approval.Lenient(s.selected, typed, adopted)
		c.scoredAs.Threshold = logged.Threshold
		lenient = true
	} else if lenient {
		c.scoredAs, err = approval.Lenient(s.selected, typed, s.draft)
	}
	c.unsettled = lenient || c.Trajectory
	c.criteria = approval.CriteriaOf(s.selected, c.scoredAs)
	c.Checks = c.criteria.Keys()
	s.cases = append(s.cases, c)
	return c, err
}

// collect takes a scored sample that counts.
func (c *approving) collect(r *runlog.Record) {
	if outcome := r.Outcome(); outcome == plan.Errored || outcome == plan.LeftOut {
		return
	}
	c.countFirst(r)
	s := c.of
	switch {
	case r.Reply == nil:
		c.onlyVerdicts = c.onlyVerdicts || r.Error == "" && !r.TimedOut
	case r.Model != "":
		if c.models == nil {
			c.models = map[string]int{}
		}
		c.models[r.Model]++
	}
	// Only its samples can show that a target is an agent.
	if r.Reply != nil && trajectory.Told(r.Reply) && !c.incomplete && !s.given.Add {
		c.Trajectory = s.draft.Trajectories[c.Typed.Name] == nil
		c.unsettled = c.unsettled || c.Trajectory
	}
	if !c.unsettled && c.Samples.Len() >= s.most && r.Sample > c.highest {
		c.incomplete = true
		return
	}
	sample := c.criteria.Sample(r)
	if !c.unsettled && s.selected.DropOutputs {
		sample.Reply = nil
		c.incomplete = true
	}
	c.highest = max(c.highest, r.Sample)
	if s.grown += c.Samples.Add(sample); s.grown > shrinkAfter {
		s.shrink()
	}
}

func (c *approving) countFirst(r *runlog.Record) {
	if r.Sample >= c.firstEnd || r.Pass == nil {
		return
	}
	c.first.N++
	if *r.Pass {
		c.first.Passes++
	}
}

// shrink drops the samples that the baseline is sure to have no room for.
func (s *suiteApproval) shrink() {
	s.grown = 0
	settled := slices.DeleteFunc(slices.Clone(s.cases), func(c *approving) bool { return c.unsettled })
	var all []golden.Samples
	for _, c := range settled {
		all = append(all, c.Samples)
	}
	s.most = min(s.most, golden.MostThatFit(all))
	for _, c := range settled {
		if c.Samples.Len() > s.most {
			c.Samples = c.Samples.First(s.most)
			c.incomplete = true
		}
	}
}

// storedRun returns the empty counts of a case whose samples exist already.
func (s *suiteApproval) storedRun(c *suite.Case) *engine.CaseRun {
	return s.counted.NewCase(c, collecting(c, s.tests).AsStored(plan.Stopping{}, c.Samples))
}

// settle sets the thresholds that the cases lack, and counts their samples under those.
func (s *suiteApproval) settle(ctx context.Context) (err error) {
	var batches []*approval.Batch
	byBatch := map[*approval.Batch]*approving{}
	arrived := map[*approving]*engine.CaseRun{}
	for _, c := range s.cases {
		if !c.unsettled {
			continue
		}
		batches = append(batches, &c.Batch)
		byBatch[&c.Batch] = c
		arrived[c] = c.run
		c.run = s.storedRun(c.scoredAs)
		c.first = stats.Count{}
	}
	count := func(b *approval.Batch, r *runlog.Record) {
		byBatch[b].run.Count(r)
		byBatch[b].countFirst(r)
	}
	s.draft, err = approval.Settle(ctx, s.options, s.selected, s.draft, batches, count)
	if err != nil {
		return err
	}
	s.counted.Baseline = s.draft
	for c, before := range arrived {
		c.run.Case = c.Resolved
		if c.Resolved != nil {
			c.criteria = approval.CriteriaOf(s.selected, c.Resolved)
		}
		carryOver(c.run, before)
	}
	return nil
}

// carryOver gives a case's final counts what only its samples as they arrived could tell:
// their errors, and why they failed the checks that they met then.
func carryOver(final, arrived *engine.CaseRun) {
	final.Tally.Errors += arrived.Tally.Errors
	final.Tally.LeftOut += arrived.Tally.LeftOut
	final.Tally.Violations = max(final.Tally.Violations, arrived.Tally.Violations)
	final.Digest.Faults = arrived.Digest.Faults
	if arrived.Digest.Error != "" {
		final.Digest.Error = arrived.Digest.Error
	}
	for _, group := range arrived.Digest.Failures {
		if same := final.Digest.Group(group.Check, group.Require, group.Advisory != ""); same != nil {
			*same = *group
		} else if group.Require || group.Errored > 0 {
			final.Digest.Failures = append(final.Digest.Failures, group)
		}
	}
}
