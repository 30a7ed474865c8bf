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

// readFrom takes the suite's samples from a file, or from those that a word stands for.
func (s *suiteApproval) readFrom(ctx context.Context, from string) error {
	if info, err := os.Stat(from); from == approval.FromApproved && (err != nil || info.IsDir()) {
		return s.renew(ctx)
	}
	if err := s.prepare(ctx); err != nil || len(s.selected.Cases) == 0 {
		return err
	}
	if back, isWord := runlog.Back(from); isWord {
		logs := slices.DeleteFunc(runlog.Newest(runlog.Folder), func(log runlog.Listing) bool { return !s.isIn(log) })
		if back >= len(logs) {
			return fmt.Errorf("%s holds no %s eval or approve of %s; name a log, or leave out --from",
				runlog.Folder, from, s.whole.Path)
		}
		from = logs[back].Path
	}
	return s.read(ctx, from)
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

// read takes the samples of all the selected cases from a file.
func (s *suiteApproval) read(ctx context.Context, path string) error {
	file, err := s.open(ctx, path)
	if err != nil {
		return err
	}
	found, err := s.survey(ctx, file)
	if err != nil {
		return err
	}
	if len(found.cases) == 0 {
		return fmt.Errorf("%s has no sample of the selected tests in %s; name another log, or make the names match",
			path, s.whole.Path)
	}
	var biased error
	for _, c := range s.selected.Cases {
		switch part := found.cases[c.Name]; {
		case part == nil:
			s.warnOfNoSample(c, path)
		case part.biased != nil:
			biased = part.biased
			s.warn(s.whole, warn.About(c.Name, warn.NotApproved, "it stays as it was: %v", biased))
			delete(found.cases, c.Name)
		}
	}
	if len(found.cases) == 0 {
		return biased
	}
	return s.take(ctx, found)
}

func (s *suiteApproval) warnOfNoSample(c *suite.Case, file string) {
	s.warn(s.whole, warn.About(c.Name, warn.NotApproved,
		"%s has no sample of it, so it stays as it was; approve it on samples of its own", file))
}

// open returns a file of stored samples, which must be those of one model.
func (a *approver) open(ctx context.Context, path string) (*runlog.Source, error) {
	if file := a.files[path]; file != nil {
		return file, nil
	}
	file, err := runlog.Open(path)
	switch {
	case err != nil:
		return nil, err
	case file.Header == nil:
	case file.Header.HasSides():
		return nil, fmt.Errorf("%s holds a comparison; approve the model that you chose, without --from", path)
	case a.given.Add && file.Header.Options.Shard != "":
		return nil, fmt.Errorf("%s is one shard, which cannot show whether its run was red; "+
			"add the log of driftstat merge", path)
	}
	if err := file.RefuseSeveralProviders(); err != nil {
		return nil, err
	}
	a.files[path] = file
	a.warnings = append(a.warnings, file.Warnings()...)
	if a.out.Log == "" {
		a.out.Log = path
		if file.Header != nil {
			a.out.Run.Started = file.Header.Started
		}
	}
	return file, a.noteIfRed(ctx, file)
}
