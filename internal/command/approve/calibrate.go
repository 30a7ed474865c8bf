package approve

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/atomicfile"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// Calibrate draws good samples of each case that has a golden or an agent, and
// writes their thresholds and trajectories to the baseline beside its suite.
// Cases that it does not reach keep what the baseline had.
func Calibrate(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Calibration, error) {
	if err := probeBaselines(suites); err != nil {
		return nil, err
	}
	selected, _ := options.Settings().Select(suites...) // starting the run reports what is wrong
	if err := probeContradictions(ctx, options, selected...); err != nil {
		return nil, err
	}
	good := goodSamples{}
	session, err := engine.Start(ctx, good.command(), options, suites)
	if err != nil {
		return nil, err
	}
	err = session.Execute(ctx)
	var all []*suiteCalibration
	for _, s := range session.Suites {
		calibration := newSuiteCalibration(session.Run, s, good)
		if err == nil {
			err = calibration.write(ctx, options)
		}
		all = append(all, calibration)
	}
	out := newCalibration(session.Run, all)
	out.Reason = summary.Blame(err, out.Verdict, out.Reason)
	return out, err
}

// probeBaselines refuses, before any call, a baseline that could not be written or that two suites share.
func probeBaselines(suites []*suite.Suite) error {
	owners := map[string]string{}
	for _, s := range suites {
		path := s.BaselinePath()
		if other, shared := owners[path]; shared {
			return fmt.Errorf("%s and %s would share the baseline %s; rename one", other, s.Path, path)
		}
		owners[path] = s.Path
		if err := atomicfile.Probe(path); err != nil {
			return err
		}
	}
	return nil
}

// probeContradictions opens the contradiction model if the suites need it. It
// is used last, but a broken one must show before any call.
func probeContradictions(ctx context.Context, options settings.Options, suites ...*suite.Suite) error {
	for _, s := range suites {
		for _, c := range s.Cases {
			resolved, _ := approval.Resolved(s, c, nil) // starting the run reports what is wrong
			adopts := options.Adopt && len(c.Goldens) == 0 && !slices.Contains(c.Off, "no_contradiction")
			if adopts || score.NeedsContradictionModel(resolved) {
				_, err := score.OpenContradictions(ctx, options.Report)
				return err
			}
		}
	}
	return nil
}

// A suiteCalibration is one suite's part of a calibration.
type suiteCalibration struct {
	run  *engine.SuiteRun
	good goodSamples
	// cases are in the run's order.
	cases []*approval.Calibrating
	// written is nil until the baseline has been written.
	written *golden.Baseline
	// voided names the approvals that it has put out of date.
	voided []warn.Warning
}

func newSuiteCalibration(run *engine.Run, s *engine.SuiteRun, good goodSamples) *suiteCalibration {
	calibration := &suiteCalibration{run: s, good: good}
	for i, drawn := range s.Cases {
		typed := s.Selected.Cases[i]
		c := &approval.Calibrating{
			Typed: typed, Similarity: needsThreshold(run, s, typed),
			Contradiction: true, Trajectory: true, Parts: true,
		}
		if measured(drawn) {
			for _, record := range slices.SortedFunc(slices.Values(good[drawn]), bySample) {
				c.Good = append(c.Good, golden.Sample{Index: record.Sample, Reply: record.Reply})
			}
		}
		calibration.cases = append(calibration.cases, c)
	}
	return calibration
}

func bySample(a, b *runlog.Record) int { return a.Sample - b.Sample }

// measured reports whether a case has all the samples that it was to have.
func measured(c *engine.CaseRun) bool { return !c.Unfinished() && c.Tally.N > 0 && !c.TooManyErrors() }

// write updates the baseline, unless no case can be calibrated.
func (s *suiteCalibration) write(ctx context.Context, options settings.Options) error {
	whole := s.run.Whole
	var before, after *golden.Baseline
	err := golden.Update(ctx, whole.BaselinePath(), func(current *golden.Baseline) (_ *golden.Baseline, err error) {
		before = current.Clone()
		approval.FollowRenames(before, whole)
		kept := before.Clone()
		for _, c := range s.cases {
			approval.ForgetOutdated(whole, c.Typed, kept)
		}
		for _, name := range approval.Orphans(whole, kept.Names()) {
			// Only approve --prune drops an approval.
			if kept.Approvals[name] == nil {
				kept.Remove(name)
			}
		}
		after, err = approval.Calibrate(ctx, options, s.run.Suite, kept, s.cases)
		if !slices.ContainsFunc(s.cases, func(c *approval.Calibrating) bool { return len(c.Good) > 0 }) {
			after = nil
		}
		return after, err
	})
	if err != nil || after == nil {
		return err
	}
	s.written = after
	s.voided = voidedApprovals(whole, before, after)
	return nil
}

// voidedApprovals names the approvals that held under one baseline, and cannot be scored again under the next.
func voidedApprovals(whole *suite.Suite, before, after *golden.Baseline) (warnings []warn.Warning) {
	for _, c := range whole.Cases {
		held := approval.Holds(whole, c, before)
		if held && !approval.Holds(whole, c, after) && !after.Approvals[c.Name].Outputs.HasReplies() {
			warnings = append(warnings, warn.About(c.Name, warn.StaleApproval,
				"its thresholds have changed, and %s, so eval refuses it; approve it again with --new",
				approval.NothingStored))
		}
	}
	return warnings
}

func newCalibration(run *engine.Run, suites []*suiteCalibration) *result.Calibration {
	out := &result.Calibration{
		Format: result.Format, Log: run.Path, Spend: summary.SpendOf(run), Run: summary.RunOf(run),
		Tasks: []result.CalibratedTask{},
	}
	warnings := slices.Clone(run.Warnings)
	var paths []string
	for _, s := range suites {
		label := ""
		if len(suites) > 1 {
			label = s.run.Suite.Name
		}
		warnings = append(warnings, summary.SampleWarnings(run, s.run)...)
		for i := range s.cases {
			described, doubts := s.describe(i)
			described.Suite = label
			out.Cases = append(out.Cases, described)
			warnings = append(warnings, summary.MarkSuite(s.run, doubts)...)
		}
		if s.written == nil {
			continue
		}
		warnings = append(warnings, summary.MarkSuite(s.run, s.voided)...)
		paths = append(paths, s.run.Suite.BaselinePath())
		if out.Embedder == nil && len(s.written.Cases) > 0 {
			out.Embedder = &s.written.Embedder
		}
		for _, name := range slices.Sorted(maps.Keys(s.written.Tasks)) {
			out.Tasks = append(out.Tasks, result.CalibratedTask{Name: name, Bound: s.written.Tasks[name], Suite: label})
		}
	}
	if len(paths) > 0 {
		out.Baseline = &paths[0]
	}
	if len(suites) > 1 {
		out.Baselines = paths
	}
	out.Warnings = summary.Publish(warnings, len(out.Cases))
	out.Verdict, out.Reason = concludeCalibration(out, len(paths) == len(suites))
	return out
}

// describe returns the result of the case at an index, and what is doubtful about it.
func (s *suiteCalibration) describe(i int) (result.CalibratedCase, []warn.Warning) {
	c, drawn := calibrating{s.cases[i]}, s.run.Cases[i]
	out := result.CalibratedCase{
		Name: c.Typed.Name, Task: c.Typed.Task, Verdict: result.Pass,
		Samples: drawn.Tally.N, Good: len(s.good[drawn]), Errors: drawn.Tally.Errors,
		Failures: summary.FailuresOf(drawn, drawn.UsualPath()), Detail: drawn.Detail(),
	}
	out.Detail.Goldens = c.Typed.Goldens
	switch {
	case !measured(drawn):
		out.Verdict = result.Error
		return out, nil
	case len(c.Good) == 0:
		why := "no sample passed its other checks; fix the checks or the prompt"
		if len(s.good[drawn]) > 0 {
			why = "the embedder can read none of its good samples; choose an embedder that can"
		}
		out.Verdict = result.Fail
		out.Good = 0
		return out, []warn.Warning{warn.About(out.Name, warn.NotCalibrated, "%s", why)}
	case s.written == nil:
		return out, nil
	}
	c.describe(&out, s.written)
	warnings := c.warnings(&out, s.written)
	if !c.Similarity && out.Trajectory == nil && out.Contradiction == nil && s.written.PartsOf(out.Name) == nil {
		warnings = append(warnings, warn.About(out.Name, warn.NotCalibrated, "nothing was recorded, as it has no "+
			"golden and its samples have no steps or status; add a golden, or use --adopt"))
	}
	return out, warnings
}

// concludeCalibration gives the verdict. allWritten says that every suite's baseline was written.
func concludeCalibration(c *result.Calibration, allWritten bool) (result.Verdict, string) {
	named := map[result.Verdict][]string{}
	for _, out := range c.Cases {
		named[out.Verdict] = append(named[out.Verdict], out.Name)
	}
	list := func(verdict result.Verdict, format string) string {
		if len(named[verdict]) == 0 {
			return ""
		}
		return fmt.Sprintf(format, text.Count(len(named[verdict]), "case"), text.Some(named[verdict], 3))
	}
	blunt := list(result.Inconclusive, " The threshold of %s cannot tell a good output from a bad one: %s.")
	switch {
	case len(named[result.Fail]) > 0:
		return result.Fail, list(result.Fail, "%s had no good sample: %s.") + blunt
	case c.Baseline == nil:
		return result.Error, "The calibration is unfinished, and the baseline is unchanged."
	case len(named[result.Error]) > 0:
		return result.Error, list(result.Error, "%s could not be measured: %s.") + blunt
	case !allWritten:
		return result.Error, "The calibration is unfinished, and some baselines are unchanged."
	case blunt != "":
		return result.Inconclusive, blunt[1:]
	}
	return result.Pass, fmt.Sprintf("Calibrated %s.", text.Count(len(c.Cases), "case"))
}
