// Package approve records how a suite's cases behave, in the baseline beside it. Calibrate is the stage that sets
// thresholds, run by itself. Samples stream through: a case keeps its counts and the few samples that it stores.
package approve

import (
	"context"
	"errors"
	"slices"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// An approver carries out one Approve.
type approver struct {
	options settings.Options
	// given holds the options' settings, or those of the log that is resumed.
	given  settings.Settings
	suites []*suiteApproval
	// files holds those that have been opened, by path.
	files    map[string]*runlog.Source
	out      *result.Approval
	warnings []warn.Warning
	// notes are sentences that end the result's reason.
	notes []string
	// red is why the run cannot be added to the approvals, or "".
	red string
}

// Approve records how each case behaves, in the baseline beside its suite.
func Approve(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Approval, error) {
	switch {
	case options.Add && options.Adopt:
		return nil, errors.New("--adopt would change the cases that --add adds to; leave out one")
	case options.Add && options.New:
		return nil, errors.New("--new takes the cases that have no approval to add to; leave out it or --add")
	}
	if err := probeBaselines(suites); err != nil {
		return nil, err
	}
	a := &approver{
		options: options, given: options.Settings(), files: map[string]*runlog.Source{},
		out: &result.Approval{Format: result.Format, Baselines: []string{}, Cases: []result.ApprovedCase{}},
	}
	onlyPrunes := options.Prune && !options.New && !options.Add && !a.given.Filtered() && options.Resume == ""
	if options.From != "" || onlyPrunes {
		return a.approveStored(ctx, suites)
	}
	return a.approveDrawn(ctx, suites)
}

func (a *approver) approveDrawn(ctx context.Context, suites []*suite.Suite) (*result.Approval, error) {
	session, err := engine.Start(ctx, a.command(ctx), a.options, suites)
	if errors.Is(err, errNothingNew) {
		return a.finish(ctx)
	}
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	a.out.Run = summary.RunOf(session.Run)
	a.out.Log = session.Path
	a.out.Spend = summary.SpendOf(session.Run)
	a.out.Spend.CallsSaved = 0 // a top-up that was not needed is no saving
	a.warnings = append(a.warnings, session.Warnings...)
	for _, drawn := range session.Suites {
		a.warnings = append(a.warnings, summary.SampleWarnings(session.Run, drawn)...)
	}
	if stopped != nil {
		for _, s := range session.Suites {
			a.describeUnfinished(s)
		}
		return a.conclude(stopped), stopped
	}
	if session.CutShort {
		return nil, errors.New("the replayed run is unfinished, so it approves nothing; finish it with --resume")
	}
	for _, s := range a.suites {
		if err := s.takeDrawn(ctx, session.Run); err != nil {
			return nil, err
		}
	}
	return a.finish(ctx)
}

// approveStored draws nothing. Without --from it only prunes.
func (a *approver) approveStored(ctx context.Context, suites []*suite.Suite) (*result.Approval, error) {
	o := a.options
	switch {
	case o.Resume != "" || o.Replay != "" && !slices.ContainsFunc(suites, (*suite.Suite).Unlisted) ||
		o.Log != "" || o.Provider != "" || len(o.Models) > 0:
		return nil, errors.New("--from and --prune draw no samples; " +
			"leave out --resume, --replay, --out, --provider and --model")
	case len(suites) == 0:
		return nil, errors.New("no suite was given; name one")
	case len(o.Targets) > 1:
		return nil, errors.New("--target was given twice; approve the one that eval is to be held to")
	}
	if err := errors.Join(o.Validate(), o.RefuseShard(runlog.Approve)); err != nil {
		return nil, err
	}
	suites, err := listStored(ctx, o, suites)
	if err != nil {
		return nil, err
	}
	wholes, err := forTarget(suites, o.Targets)
	if err != nil {
		return nil, err
	}
	selected, err := a.given.Select(wholes...)
	if err != nil {
		return nil, err
	}
	a.out.Run = result.Run{Filter: o.Filter, Tags: o.Tags, ExcludeTags: o.ExcludeTags}
	for i, part := range selected {
		if len(part.Cases) == 0 {
			continue
		}
		a.out.Run.Suites = append(a.out.Run.Suites, part.Path)
		a.warn(part, part.Warnings...)
		s, err := a.addSuite(wholes[i], part)
		if err == nil && o.From != "" {
			err = s.readFrom(ctx, o.From)
		}
		if err != nil {
			return nil, err
		}
	}
	return a.finish(ctx)
}

// listStored gives cases to the suites that take theirs from a file: those of the file that --from means.
func listStored(ctx context.Context, options settings.Options, suites []*suite.Suite) ([]*suite.Suite, error) {
	listed := make([]*suite.Suite, len(suites))
	for i, s := range suites {
		own := options
		if s.Unlisted() && settings.Replays(s) && options.Replay == "" {
			own.Replay = fileMeant(options.From, s)
		}
		one, err := engine.ListCases(ctx, own, suites[i:i+1])
		if err != nil {
			return nil, err
		}
		listed[i] = one[0]
	}
	return listed, nil
}

// fileMeant returns the file that --from stands for, or "" if it stands for none.
func fileMeant(from string, s *suite.Suite) string {
	back, isWord := runlog.Back(from)
	switch {
	case from == approval.FromApproved:
		return ""
	case !isWord:
		return from
	}
	logs := slices.DeleteFunc(runlog.Newest(runlog.Folder), func(log runlog.Listing) bool {
		return !slices.Contains(log.Suites, runlog.SuiteLabel(s)) || log.Options.Filtered() || log.Options.Shard != ""
	})
	if back >= len(logs) {
		return ""
	}
	return logs[back].Path
}

// forTarget returns the suites as they are for the named target, if one is named.
func forTarget(suites []*suite.Suite, targets []string) (_ []*suite.Suite, err error) {
	variants := slices.Clone(suites)
	for i := 0; i < len(suites) && len(targets) > 0 && err == nil; i++ {
		variants[i], err = suites[i].ForTarget(targets[0])
	}
	return variants, err
}

// finish writes the suites' baselines, and concludes.
func (a *approver) finish(ctx context.Context) (_ *result.Approval, err error) {
	for i := 0; i < len(a.suites) && a.red == "" && err == nil; i++ {
		err = a.suites[i].update(ctx)
	}
	if err != nil && a.out.Spend.Calls == 0 && len(a.out.Baselines) == 0 {
		return nil, err
	}
	return a.conclude(err), err
}

// warn raises warnings for one suite.
func (a *approver) warn(s *suite.Suite, warnings ...warn.Warning) {
	for _, w := range warnings {
		w.Suite = s.Name
		a.warnings = append(a.warnings, w)
	}
}
