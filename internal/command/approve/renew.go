package approve

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
)

// renew scores again the samples of each approval whose case has changed, as eval would, to store the result.
// Where an approval counts more outputs than it stores, it takes them from its log if that is here.
func (s *suiteApproval) renew(ctx context.Context) error {
	switch {
	case s.given.Add || s.given.New:
		return fmt.Errorf("--from %s takes the samples that are approved already; leave out --add and --new",
			approval.FromApproved)
	case len(s.stored.Approvals) == 0:
		return fmt.Errorf("%s has no approval to renew; leave out --from", s.whole.Path)
	}
	s.previous = s.stored.Approvals
	s.selected.Cases = slices.DeleteFunc(s.selected.Cases, func(c *suite.Case) bool {
		return s.previous[c.Name] == nil || approval.Holds(s.selected, c, s.stored)
	})
	if err := s.startDraft(ctx); err != nil {
		return err
	}
	logged, err := s.takeOwnLogs(ctx)
	if err != nil {
		return err
	}
	rest := *s.selected
	rest.Cases = slices.DeleteFunc(slices.Clone(rest.Cases), func(c *suite.Case) bool { return logged[c.Name] })
	return s.renewFromStored(ctx, &rest)
}

// takeOwnLogs takes the samples of the cases whose logs have more than their approvals store, and names them.
func (s *suiteApproval) takeOwnLogs(ctx context.Context) (taken map[string]bool, err error) {
	logs := &approval.Logs{}
	byLog := map[string][]string{}
	for _, c := range s.selected.Cases {
		old := s.previous[c.Name]
		lacksSome := old.Outputs.Len() < old.Samples && len(old.Runs) == 1
		if path := logs.Of(old); path != "" && (lacksSome || !old.Outputs.HasReplies()) {
			byLog[path] = append(byLog[path], c.Name)
		}
	}
	taken = map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(byLog)) {
		// Other samples may have taken the file's name, and then the stored outputs must do.
		file, err := s.open(ctx, path)
		if err != nil {
			continue
		}
		found, err := s.survey(ctx, file)
		if err != nil {
			continue
		}
		maps.DeleteFunc(found.cases, func(name string, part *surveyed) bool {
			// A replay's log outlives the recording that identified it.
			isOwn := found.source.replayed || slices.Contains(s.previous[name].Runs, found.source.run)
			taken[name] = taken[name] || isOwn && part.biased == nil && slices.Contains(byLog[path], name)
			return !taken[name] || !slices.Contains(byLog[path], name)
		})
		if err := s.take(ctx, found); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// renewFromStored scores the outputs that the approvals of the part's cases store.
func (s *suiteApproval) renewFromStored(ctx context.Context, part *suite.Suite) error {
	renewal := approval.NewRenewal(part, s.stored)
	runs := map[string]*engine.CaseRun{}
	err := renewal.Run(ctx, s.options, func(b *approval.Batch, r *runlog.Record) {
		if runs[r.Case] == nil {
			runs[r.Case] = s.storedRun(b.Resolved)
		}
		runs[r.Case].Count(r)
	})
	if err != nil {
		return err
	}
	s.counted.Baseline = renewal.Baseline
	for _, typed := range part.Cases {
		c := &approving{of: s, run: runs[typed.Name], out: uncounted(s.whole, typed.Name)}
		c.Typed = typed
		if c.run != nil {
			c.out = countedCase(s.whole, c.run)
		}
		if why, outdated := renewal.Outdated[typed.Name]; outdated {
			c.refuseAsOutdated(why)
		} else {
			c.renewed = renewal.Baseline.Approvals[typed.Name]
			c.out.Action = result.Recorded
			s.draft.CopyThresholds(typed.Name, renewal.Baseline)
		}
		s.cases = append(s.cases, c)
	}
	return nil
}
