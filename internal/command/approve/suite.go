package approve

import (
	"cmp"
	"context"
	"fmt"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A suiteApproval is one suite's part of an approval.
type suiteApproval struct {
	*approver
	// selected has the cases to approve, as typed, and whole the others too.
	whole, selected *suite.Suite
	// batches holds the samples, by case, and lost the cases whose own are gone.
	batches map[string][]*Batch
	lost    []*suite.Case
	// cases are the selected ones that have samples.
	cases []*approving
	// oldThresholds holds those that were calibrated before, even for another golden.
	oldThresholds map[string]float64
	// counted has their samples as eval would score them.
	counted *engine.Run
}

// An approving is a case on its way to being approved.
type approving struct {
	calibrating
	batches []*Batch
	// run has the resolved case and its counts. It is nil if the case lacks a golden that it was to adopt.
	run *engine.CaseRun
	// previous is nil if it had no approval.
	previous *golden.Approval
	out      result.ApprovedCase
}

// update approves the suite's cases in its baseline, and describes them.
func (s *suiteApproval) update(ctx context.Context) error {
	defer s.noteLost()
	for _, c := range s.selected.Cases {
		if batches := s.batches[c.Name]; batches != nil {
			s.cases = append(s.cases, &approving{calibrating: calibrating{typed: c, approved: true}, batches: batches})
		}
	}
	if len(s.cases) == 0 {
		return nil
	}
	var before, after *golden.Baseline
	err := golden.Update(ctx, s.whole.ApprovalPath(), func(current *golden.Baseline) (_ *golden.Baseline, err error) {
		if current == nil {
			// A target's first approval starts from the calibration that the targets share.
			current, err = approval.LoadBaseline(s.whole)
			if err != nil {
				return nil, err
			}
		}
		s.oldThresholds = thresholdsIn(current)
		before = StillValid(current, s.whole)
		after, err = s.approveIn(ctx, before)
		return after, err
	})
	if err != nil {
		return err
	}
	if after != nil {
		s.out.Baselines = append(s.out.Baselines, s.whole.BaselinePath())
		s.warn(s.whole, voidedApprovals(s.whole, before, after)...)
	}
	s.describe(cmp.Or(after, before))
	return nil
}

// thresholdsIn accepts a nil baseline.
func thresholdsIn(baseline *golden.Baseline) map[string]float64 {
	thresholds := map[string]float64{}
	if baseline != nil {
		for name, c := range baseline.Cases {
			thresholds[name] = c.Threshold
		}
	}
	return thresholds
}

// approveIn returns a copy of the baseline with the cases approved, or nil if none was.
func (s *suiteApproval) approveIn(ctx context.Context, before *golden.Baseline) (*golden.Baseline, error) {
	// next is to get only what was calibrated for the cases that are approved.
	next, draft, err := s.calibrateMissing(ctx, before)
	if err != nil {
		return nil, err
	}
	if err := s.count(ctx, draft); err != nil {
		return nil, err
	}
	for _, c := range s.cases {
		c.previous = before.Approvals[c.typed.Name]
		s.decide(c, draft)
	}
	if s.add {
		err = s.refuseToAdd()
	} else {
		s.refuseIfDead()
	}
	if err != nil {
		return nil, err
	}
	changed := false
	for _, c := range s.cases {
		if c.out.Action != result.Recorded && c.out.Action != result.Added {
			continue
		}
		name := c.typed.Name
		held := c.approval(s.selected)
		if s.add {
			held, err = c.previous.Pool(held)
			if err != nil {
				return nil, fmt.Errorf("cannot add to %s: %w", text.Quote(name), err)
			}
		}
		next.Approve(name, held)
		setEntry(next.Cases, name, draft.Cases[name])
		setEntry(next.Contradictions, name, draft.Contradictions[name])
		setEntry(next.Trajectories, name, draft.Trajectories[name])
		changed = true
	}
	if !changed {
		return nil, nil
	}
	// With nothing to measure, this only pools the tasks' similarities anew.
	next, _, err = golden.Calibrate(ctx, nil, next, nil)
	return next, err
}

// count scores and counts the samples as eval would under the baseline.
func (s *suiteApproval) count(ctx context.Context, baseline *golden.Baseline) error {
	night := *s.selected
	night.Cases = nil
	var counted []*approving
	for _, c := range s.cases {
		resolved, err := Resolved(s.selected, c.typed, baseline)
		if err != nil && s.adopt && len(resolved.Goldens) == 0 {
			continue
		}
		if err != nil {
			return err
		}
		night.Cases = append(night.Cases, resolved)
		counted = append(counted, c)
	}
	if err := Rescore(ctx, s.options, &night, baseline, s.batches); err != nil {
		return err
	}
	for i, c := range counted {
		if err := c.leaveOutOfTrajectory(ctx, s.selected, night.Cases[i]); err != nil {
			return err
		}
	}
	s.counted = CountBatches(&night, baseline, s.batches, baseline.Approvals)
	s.counted.Path = s.out.Log
	for i, c := range counted {
		c.run = s.counted.Suites[0].Cases[i]
	}
	return nil
}
