package approve

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
)

// readFrom takes the suite's samples from a file, or from the logs that a word stands for.
func (s *suiteApproval) readFrom(ctx context.Context, from string) error {
	if info, err := os.Stat(from); from == approval.FromApproved && (err != nil || info.IsDir()) {
		return s.readOwnLogs(ctx)
	}
	back, isWord := runlog.Back(from)
	if !isWord {
		return s.read(ctx, from)
	}
	logs := slices.DeleteFunc(runlog.Newest(runlog.Folder), func(log runlog.Listing) bool { return !s.isIn(log) })
	if back >= len(logs) {
		return fmt.Errorf("%s holds no %s eval or approve of %s; name a log, or leave out --from",
			runlog.Folder, from, s.whole.Path)
	}
	return s.read(ctx, logs[back].Path)
}

// isIn reports whether a log is an eval or an approval that took all the selected cases.
func (s *suiteApproval) isIn(log runlog.Listing) bool {
	if log.Command != runlog.Eval && log.Command != runlog.Approve || log.Options.Shard != "" {
		return false
	}
	takes, err := log.Options.Selector()
	if err != nil || !slices.Contains(log.Suites, runlog.SuiteLabel(s.selected)) || log.IsOfOtherFiles(s.whole.Path) {
		return false
	}
	return !slices.ContainsFunc(s.selected.Cases, func(c *suite.Case) bool { return !takes(c) })
}

// read takes the suite's samples from a file.
func (s *suiteApproval) read(ctx context.Context, path string) error {
	batches, err := s.batchesIn(ctx, path)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		return fmt.Errorf("%s has no sample of the selected tests in %s; name another log, or make the names match",
			path, s.whole.Path)
	}
	var biased error
	for _, c := range s.selected.Cases {
		switch batch := batches[c.Name]; {
		case batch == nil:
			s.warn(s.whole, warn.About(c.Name, warn.NotApproved,
				"%s has no sample of it, so it stays as it was; approve it with --filter, and without --from", path))
		case batch.Biased != nil:
			biased = batch.Biased
			s.warn(s.whole, warn.About(c.Name, warn.NotApproved, "it stays as it was: %v", biased))
		default:
			s.batches[c.Name] = []*Batch{batch}
			if batch.Prompt != approval.PromptDigest(c) {
				s.warn(s.whole, warn.About(c.Name, warn.Replayed, "the samples in %s answer another prompt than "+
					"the suite has now; if that is not meant, name another log or leave out --from", path))
			}
		}
	}
	if len(s.batches) == 0 {
		return biased
	}
	return nil
}

func (s *suiteApproval) batchesIn(ctx context.Context, path string) (map[string]*Batch, error) {
	file, err := s.open(ctx, path)
	if err != nil {
		return nil, err
	}
	switch {
	case s.add && file.Header != nil && file.Header.Options.Shard != "":
		return nil, fmt.Errorf("%s is one shard, which cannot show whether its run was red; "+
			"add the log of driftstat merge", path)
	case s.add && file.Header == nil:
		s.warn(s.whole, warn.New(warn.Approximate, "%s is no run log, so its samples are taken to be new, "+
			"and their number to have been fixed beforehand; add a run by its log, not by an export of it", path))
	}
	return ReadBatches(ctx, file, s.selected, s.limit)
}

// readOwnLogs takes, for each approval that no longer applies, the samples that it was made of.
func (s *suiteApproval) readOwnLogs(ctx context.Context) error {
	if s.add {
		return fmt.Errorf("the runs of --from %s are in the approvals already; leave out --add", approval.FromApproved)
	}
	current, err := approval.LoadBaseline(s.whole)
	if err != nil {
		return err
	}
	baseline := StillValid(current, s.whole)
	if len(baseline.Approvals) == 0 {
		return fmt.Errorf("%s has no approval to renew; leave out --from", s.whole.Path)
	}
	logs := &approval.Logs{}
	read := map[string]map[string]*Batch{}
	for _, c := range s.selected.Cases {
		held := baseline.Approvals[c.Name]
		if held == nil || ApprovalHolds(s.selected, c, baseline) {
			continue
		}
		for _, path := range logs.Of(held) {
			if read[path] == nil {
				read[path], err = s.batchesIn(ctx, path)
			}
			if err != nil {
				return err
			}
			// Other samples may have taken the file's name. A replay's log outlives the recording that identified it.
			batch := read[path][c.Name]
			if batch != nil && batch.Biased == nil && (batch.Replayed || slices.Contains(held.Runs, batch.Run)) {
				s.batches[c.Name] = append(s.batches[c.Name], batch)
			}
		}
		if s.batches[c.Name] == nil {
			s.lost = append(s.lost, c)
		} else if len(s.batches[c.Name]) < len(held.Runs) {
			s.warn(s.whole, warn.About(c.Name, warn.FewerSamples,
				"the logs of some added runs are not in %s, so it is renewed without them; add them again with --add",
				runlog.Folder))
		}
	}
	return nil
}

// noteLost reports the approvals that could not be renewed.
func (s *suiteApproval) noteLost() {
	for _, c := range s.lost {
		s.out.Cases = append(s.out.Cases, unmeasured(s.whole, c, fmt.Sprintf("the logs that it was approved from "+
			"are not here; approve it with %s --filter NAME, and --from latest if that eval was good",
			approval.ApproveCommand(s.whole))))
	}
}
