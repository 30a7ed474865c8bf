package approve

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A suiteApproval is one suite's part of an approval.
type suiteApproval struct {
	*approver
	// selected has the cases to approve, as typed, and whole the others too.
	whole, selected *suite.Suite
	tests           int
	// stored is the baseline as it was at the start, and is empty if there was none.
	stored *golden.Baseline
	// previous holds what the selected cases are held to until now, under their present checks.
	previous map[string]*golden.Approval
	// draft has the thresholds that the samples are held to.
	draft *golden.Baseline
	// drawn is nil unless samples are drawn, and resumed unless their log is resumed.
	drawn   *engine.SuiteRun
	resumed map[string]*suite.Case
	// counted stands for the suite, to the cases that no engine counts.
	counted *engine.SuiteRun
	// cases are the selected ones that have samples.
	cases []*approving
	// most is how many samples a case keeps to store. grown counts the bytes taken in since it was set.
	most, grown int
}

func (a *approver) addSuite(whole, selected *suite.Suite) (*suiteApproval, error) {
	stored, err := approval.LoadBaseline(whole, selected)
	if err == nil && stored == nil {
		err = approval.RefuseLostBaseline(whole)
	}
	s := &suiteApproval{
		approver: a, whole: whole, selected: selected, tests: settings.TestsIn(selected),
		stored: stored.Clone(), draft: stored.Clone(), most: golden.MostStored,
		counted: &engine.SuiteRun{Suite: selected},
	}
	a.suites = append(a.suites, s)
	return s, err
}

// prepare finds what the selected cases are held to until now, and the thresholds that they keep.
// Under --new it leaves only the cases that are held to nothing.
func (s *suiteApproval) prepare(ctx context.Context) (err error) {
	renewal := approval.NewRenewal(s.selected, s.stored)
	if !s.given.New {
		// Old outputs that are about to be replaced are not worth a judge. Their old counts stand in.
		renewal.Batches = slices.DeleteFunc(renewal.Batches, renewal.NeedsJudge)
	}
	if err := renewal.Run(ctx, s.options, nil); err != nil {
		return err
	}
	s.previous = maps.Clone(renewal.Baseline.Approvals)
	for name, why := range renewal.Outdated {
		if s.given.New || s.given.Add || why != approval.NothingStored {
			delete(s.previous, name)
		}
	}
	if s.given.New {
		s.selected.Cases = slices.DeleteFunc(s.selected.Cases, func(c *suite.Case) bool {
			if s.resumed != nil {
				return s.resumed[c.Name] == nil
			}
			return s.previous[c.Name] != nil
		})
	}
	if s.given.Add {
		s.draft = renewal.Baseline
		for _, c := range s.selected.Cases {
			approval.ForgetOutdated(s.selected, c, s.draft)
		}
		return nil
	}
	return s.startDraft(ctx)
}

// startDraft leaves the draft only the thresholds that still suit the selected cases.
func (s *suiteApproval) startDraft(ctx context.Context) (err error) {
	// A case that is approved afresh is held to all that its golden implies, whatever its old approval was.
	clear(s.draft.Approvals)
	for _, c := range s.selected.Cases {
		approval.ForgetOutdated(s.selected, c, s.draft)
	}
	embeds := func(c *suite.Case) bool { return approval.Embeds(s.selected, c, s.draft, s.given.Adopt) }
	if slices.ContainsFunc(s.selected.Cases, embeds) {
		s.draft, err = approval.UnderEmbedder(ctx, s.options, s.selected, s.draft)
	}
	return err
}

// update approves the suite's cases in its baseline, and describes them.
func (s *suiteApproval) update(ctx context.Context) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	if err := s.decideAll(); err != nil {
		return err
	}
	after := s.stored
	var pruned map[string]*golden.Approval
	written := false
	err := golden.Update(ctx, s.whole.ApprovalPath(), func(current *golden.Baseline) (_ *golden.Baseline, err error) {
		// A target's first approval starts from the calibration that the targets share.
		next := s.stored.Clone()
		if current != nil {
			next = current.Clone()
			approval.FollowRenames(next, s.whole)
		}
		recorded, err := s.record(next)
		if err != nil {
			return nil, err
		}
		if s.given.Prune {
			pruned = prune(next, s.whole)
		}
		// Pruning also writes a file of an earlier format anew, and takes off text that is no longer to be kept.
		if !recorded && len(pruned) == 0 && (!s.given.Prune || current == nil) {
			return nil, nil
		}
		if s.whole.DropOutputs {
			dropOutputs(next)
		}
		after, written = next, true
		return next, nil
	})
	if err != nil {
		return err
	}
	if written {
		s.out.Baselines = append(s.out.Baselines, s.whole.BaselinePath())
	}
	s.describe(after, pruned)
	return nil
}

// record puts what was decided into the baseline, and reports whether that was anything.
func (s *suiteApproval) record(next *golden.Baseline) (bool, error) {
	var names []string
	for _, c := range s.cases {
		name := c.Typed.Name
		made, ok, err := c.toStore(next.Approvals[name])
		if err != nil {
			return false, fmt.Errorf("cannot add to %s: %w", text.Quote(name), err)
		}
		if !ok {
			continue
		}
		if s.draft.Cases[name] != nil {
			next.UseEmbedder(s.draft.Embedder)
		}
		next.Approve(name, made)
		next.CopyThresholds(name, s.draft)
		names = append(names, name)
	}
	next.Fit(names)
	return len(names) > 0, nil
}

// toStore returns the approval that the case is to have, if that is a new one. current is the file's, or nil.
func (c *approving) toStore(current *golden.Approval) (_ golden.Approval, ok bool, err error) {
	previous := c.of.previous[c.Typed.Name]
	switch {
	case c.renewed != nil:
		return *c.renewed, true, nil
	case c.out.Action == result.Recorded:
		return c.approval(), true, nil
	case c.out.Action == result.Added:
		// Another command may have added a run since this one began.
		if current != nil && current.Digest == previous.Digest {
			previous = current
		}
		more := c.approval()
		more.Digest = previous.Digest // deciding has found the criteria to be the same
		pooled, err := previous.Pool(more)
		return pooled, true, err
	case c.refreshes:
		refreshed, fresh := *previous, c.approval()
		refreshed.Outputs = fresh.Outputs
		refreshed.Runs = slices.Concat(previous.Runs, fresh.Runs)
		return refreshed, true, nil
	}
	return golden.Approval{}, false, nil
}

// prune removes the entries of the tests that the suite no longer has, and returns their approvals.
func prune(baseline *golden.Baseline, whole *suite.Suite) map[string]*golden.Approval {
	pruned := map[string]*golden.Approval{}
	for _, name := range approval.Orphans(whole, baseline.Names()) {
		if old := baseline.Approvals[name]; old != nil {
			pruned[name] = old
		}
		baseline.Remove(name)
	}
	return pruned
}

func dropOutputs(baseline *golden.Baseline) {
	for name, old := range baseline.Approvals {
		bare := old.WithoutTexts()
		bare.Typical = ""
		baseline.Approvals[name] = bare
	}
}
