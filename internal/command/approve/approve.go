// Package approve records how a suite behaves, and the thresholds that it is held to, in its baseline.
// Calibration is the stage that sets the thresholds, and can be run by itself.
package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// An approver carries out one Approve. Samples that it draws go to a log first,
// and are then approved as any stored ones are.
type approver struct {
	options settings.Options
	// These follow the options, or those of the log that is resumed.
	add, adopt, filtered bool
	// limit, unless 0, bounds the stored samples that count.
	limit  int
	suites []*suiteApproval
	// files holds those that have been opened, by path.
	files    map[string]*runlog.Source
	out      *result.Approval
	warnings []warn.Warning
	// red is why the run cannot be added to the approvals, or "".
	red string
}

// Approve records how each case behaves, in the baseline beside its suite.
func Approve(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Approval, error) {
	if options.Add && options.Adopt {
		return nil, errors.New("--adopt would change the cases that --add adds to; leave out one")
	}
	if err := probeBaselines(suites); err != nil {
		return nil, err
	}
	a := &approver{
		options: options, add: options.Add, adopt: options.Adopt, filtered: options.Settings().Filtered(),
		files: map[string]*runlog.Source{},
		out:   &result.Approval{Format: result.Format, Baselines: []string{}, Cases: []result.ApprovedCase{}},
	}
	if options.From != "" {
		return a.approveStored(ctx, suites)
	}
	if err := probeContradictions(ctx, options, suites); err != nil {
		return nil, err
	}
	if options.Log == os.DevNull {
		return a.approveWithoutLog(ctx, suites)
	}
	if info, err := os.Stat(options.Log); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, fmt.Errorf("approve reads its log again, and %s is not a file; give --out one", options.Log)
	}
	return a.approveDrawn(ctx, suites)
}

// approveWithoutLog keeps the log only for as long as it is needed.
func (a *approver) approveWithoutLog(ctx context.Context, suites []*suite.Suite) (*result.Approval, error) {
	folder, err := os.MkdirTemp("", "driftstat-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	a.options.Log = filepath.Join(folder, "approve.jsonl")
	out, err := a.approveDrawn(ctx, suites)
	if out != nil {
		out.Log = os.DevNull
	}
	return out, err
}

func (a *approver) approveDrawn(ctx context.Context, suites []*suite.Suite) (*result.Approval, error) {
	session, err := engine.Start(ctx, Command, a.options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	a.out.Run = summary.RunOf(session.Run)
	a.add = session.Header.Options.Add
	a.adopt = session.Header.Options.Adopt
	a.filtered = session.Header.Options.Filtered()
	a.out.Log = session.Path
	a.out.Spend = summary.SpendOf(session.Run)
	a.warnings = session.Warnings
	if stopped != nil {
		for _, s := range session.Suites {
			a.describeUnfinished(session.Run, s)
		}
		return a.conclude(stopped), stopped
	}
	if session.CutShort {
		return nil, errors.New("the replayed run is unfinished, so it approves nothing; finish it with --resume")
	}
	for _, s := range session.Suites {
		a.addSuite(s.Whole, s.Selected)
	}
	for _, s := range a.suites {
		err = errors.Join(err, s.read(ctx, session.Path))
	}
	if err == nil {
		err = a.record(ctx)
	}
	if err != nil && a.out.Spend.Calls == 0 && len(a.out.Baselines) == 0 {
		return nil, err
	}
	return a.conclude(err), err
}

func (a *approver) approveStored(ctx context.Context, suites []*suite.Suite) (*result.Approval, error) {
	if err := a.selectSuites(suites); err != nil {
		return nil, err
	}
	a.limit = a.options.Samples
	a.out.Run = result.Run{Filter: a.options.Filter, Tags: a.options.Tags, ExcludeTags: a.options.ExcludeTags}
	for _, s := range a.suites {
		a.out.Run.Suites = append(a.out.Run.Suites, s.whole.Path)
		a.warn(s.selected, s.selected.Warnings...)
		if err := s.readFrom(ctx, a.options.From); err != nil {
			return nil, err
		}
	}
	err := a.record(ctx)
	if err != nil && len(a.out.Baselines) == 0 {
		return nil, err
	}
	return a.conclude(err), err
}

// selectSuites takes the cases that stored samples are to approve.
func (a *approver) selectSuites(suites []*suite.Suite) error {
	o := a.options
	switch {
	case o.Resume != "" || o.Replay != "" || o.Log != "" || o.Provider != "" || len(o.Models) > 0:
		return errors.New("--from draws no samples; leave out --resume, --replay, --out, --provider and --model")
	case len(suites) == 0:
		return errors.New("no suite was given; name one")
	case len(o.Targets) > 1:
		return errors.New("--target was given twice; approve the one that eval is to be held to")
	}
	if err := cmp.Or(o.Validate(), o.RefuseShard(runlog.Approve)); err != nil {
		return err
	}
	wholes := make([]*suite.Suite, len(suites))
	for i, s := range suites {
		wholes[i] = s
		if len(o.Targets) == 0 {
			continue
		}
		variant, err := s.ForTarget(o.Targets[0])
		if err != nil {
			return err
		}
		wholes[i] = variant
	}
	selected, err := o.Settings().Select(wholes...)
	if err != nil {
		return err
	}
	for i, s := range selected {
		if len(s.Cases) > 0 {
			a.addSuite(wholes[i], s)
		}
	}
	return nil
}

func (a *approver) addSuite(whole, selected *suite.Suite) {
	a.suites = append(a.suites, &suiteApproval{
		approver: a, whole: whole, selected: selected, batches: map[string][]*Batch{},
	})
}

// record writes the suites' baselines.
func (a *approver) record(ctx context.Context) error {
	for _, s := range a.suites {
		if a.red != "" {
			break
		}
		if err := s.update(ctx); err != nil {
			return err
		}
	}
	return nil
}

// open returns a file of stored samples, which must be those of one model.
func (a *approver) open(ctx context.Context, path string) (*runlog.Source, error) {
	if file := a.files[path]; file != nil {
		return file, nil
	}
	file, err := runlog.Open(path)
	if err != nil {
		return nil, err
	}
	if file.Header != nil && file.Header.HasSides() {
		return nil, fmt.Errorf("%s holds a comparison; approve the model that you chose, without --from", path)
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

// noteIfRed notes an eval that failed, if it is to be added. Pooling it would lower what later runs are held to.
func (a *approver) noteIfRed(ctx context.Context, file *runlog.Source) error {
	// Only an eval has a verdict of its own. Other samples are tested when they are counted.
	if !a.add || runlog.IsForeign(file.Path) || file.Header == nil || file.Header.Command != runlog.Eval {
		return nil
	}
	run, err := engine.Read(ctx, settings.Options{}, file)
	if err != nil {
		return err
	}
	if night := summary.Of(run); night.Verdict == result.Fail {
		a.red = night.Reason
	}
	return nil
}

// warn raises warnings for one suite.
func (a *approver) warn(s *suite.Suite, warnings ...warn.Warning) {
	for _, w := range warnings {
		w.Suite = s.Name
		a.warnings = append(a.warnings, w)
	}
}
