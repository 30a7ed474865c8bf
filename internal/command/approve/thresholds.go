package approve

import (
	"context"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
)

// calibrateMissing returns two copies of the baseline: what can be kept of it
// under the suite's embedder, and that with the thresholds that the cases lacked.
// Samples that are added to an approval calibrate nothing.
func (s *suiteApproval) calibrateMissing(
	ctx context.Context, before *golden.Baseline,
) (kept, draft *golden.Baseline, err error) {
	var embedder embed.Embedder
	if !s.add && slices.ContainsFunc(s.cases, func(c *approving) bool { return s.embeds(c.typed, before) }) {
		embedder, err = engine.OpenEmbedder(ctx, s.options, s.selected)
		if err != nil {
			return nil, nil, err
		}
	}
	kept, _, err = golden.Calibrate(ctx, embedder, before, nil)
	if err != nil || s.add {
		return kept, kept, err
	}
	lenient := *s.selected
	lenient.Cases = nil
	var lacking []*approving
	for _, c := range s.cases {
		s.findMissing(c, kept)
		if c.similarity || c.contradiction || c.trajectory {
			withGolden := *c.typed
			withGolden.Goldens = Goldens(c.typed, kept)
			lenient.Cases = append(lenient.Cases, &withGolden)
			lacking = append(lacking, c)
		}
	}
	if err := ResolveLeniently(&lenient, s.adopt); err != nil {
		return nil, nil, err
	}
	if err := Rescore(ctx, s.options, &lenient, nil, s.batches); err != nil {
		return nil, nil, err
	}
	var cases []*calibrating
	for _, c := range lacking {
		c.good = c.goodSamples()
		cases = append(cases, &c.calibrating)
	}
	draft, err = deriveThresholds(ctx, s.options, embedder, s.selected, kept, cases)
	return kept, draft, err
}

// embeds reports whether the case compares whole outputs with a golden, or is to adopt one.
func (s *suiteApproval) embeds(c *suite.Case, baseline *golden.Baseline) bool {
	if len(Goldens(c, baseline)) == 0 {
		return s.adopt
	}
	return !score.ComparesFields(c)
}

// findMissing notes what the baseline lacks for the case. A threshold that
// cannot tell anything is as good as none. A typed one is tried afresh.
func (s *suiteApproval) findMissing(c *approving, baseline *golden.Baseline) {
	name := c.typed.Name
	threshold := baseline.Cases[name]
	holds := threshold != nil && len(threshold.Similarities) > 0 && threshold.WhyBlunt() == ""
	c.similarity = s.embeds(c.typed, baseline) && (!holds || c.typed.ThresholdTyped())

	texts := contradictionTexts(c.typed, baseline)
	made := baseline.Contradictions[name] != nil && baseline.Contradictions[name].Made(texts)
	c.contradiction = !made && (len(texts) > 0 || c.similarity)

	told := func(record *runlog.Record) bool { return record.Reply != nil && trajectory.Told(record.Reply) }
	c.trajectory = baseline.Trajectories[name] == nil && slices.ContainsFunc(c.samples(), told)
}

// samples returns those that count, errors among them.
func (c *approving) samples() (records []*runlog.Record) {
	for _, batch := range c.batches {
		records = append(records, batch.Records[:batch.Counted]...)
	}
	return records
}

// goodSamples returns those to calibrate on, once they are scored leniently.
func (c *approving) goodSamples() (good []*runlog.Record) {
	for _, batch := range c.batches {
		for _, record := range batch.Records[:batch.Counted] {
			if record.Outcome() != plan.Passed || record.Reply == nil || batch.Disowned[record.Sample] {
				continue
			}
			if ChecksStatus(c.typed) || !strings.EqualFold(trajectory.Status(record.Reply), trajectory.Timeout) {
				good = append(good, record)
			}
		}
	}
	return good
}

// leaveOutOfTrajectory also holds each sample that helped to set the case's
// trajectory to the one that the others give, as the scorer does for thresholds.
func (c *approving) leaveOutOfTrajectory(ctx context.Context, s *suite.Suite, resolved *suite.Case) error {
	if !c.trajectory || len(c.good) < 2 {
		return nil
	}
	type shape struct {
		status string
		steps  int
	}
	failures := map[shape][]runlog.Failure{}
	for i, record := range c.good {
		key := shape{trajectory.Status(record.Reply), len(record.Steps)}
		if _, ok := failures[key]; !ok {
			others := repliesOf(slices.Concat(c.good[:i], c.good[i+1:]))
			theirs := golden.NewTrajectory(others, Epsilon(s, c.typed))
			missed, err := missedTrajectory(ctx, s, c.typed, resolved.Goldens, theirs, record)
			if err != nil {
				return err
			}
			failures[key] = missed
		}
		if record.Outcome() == plan.Passed {
			AddFailures(record, failures[key])
		}
	}
	return nil
}

// missedTrajectory returns the checks that a trajectory gives the case, and the record misses.
func missedTrajectory(
	ctx context.Context, s *suite.Suite, typed *suite.Case, goldens []string,
	t *golden.Trajectory, record *runlog.Record,
) (missed []runlog.Failure, err error) {
	c := *typed
	c.Goldens = goldens
	held, err := Resolved(s, &c, &golden.Baseline{Trajectories: map[string]*golden.Trajectory{c.Name: t}})
	if err != nil {
		return nil, err
	}
	for _, spec := range held.Assert {
		if !spec.Calibrated {
			continue
		}
		test, err := check.Compile(spec, check.Env{})
		if err != nil {
			return nil, err
		}
		outcome, err := test(ctx, &check.Subject{Reply: *record.Reply})
		if err != nil {
			return nil, err
		}
		if !outcome.OK {
			missed = append(missed, runlog.Failure{Check: spec.String(), Detail: outcome.Detail})
		}
	}
	return missed, nil
}

// describeCalibration says what was calibrated from the case's samples, if anything was.
func (c *approving) describeCalibration(draft *golden.Baseline) {
	out := &result.CalibratedCase{
		Name: c.typed.Name, Task: c.typed.Task, Verdict: result.Pass,
		Samples: c.out.Samples + c.run.Tally.LeftOut, Errors: c.out.Errors, Failures: []result.Failure{},
	}
	c.describe(out, draft)
	if c.controls != nil || out.Contradiction != nil || out.Trajectory != nil {
		c.out.Calibration = out
	}
}
