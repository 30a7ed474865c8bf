package approve

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
)

// goodSamples holds the passing samples of each case of a calibration, in no order.
type goodSamples map[*engine.CaseRun][]*runlog.Record

// command returns what draws the samples to calibrate on, and keeps the good ones.
func (g goodSamples) command() engine.Command {
	return engine.Command{
		Name: runlog.Calibrate, Select: selectUnsharded, Resolve: resolveCalibration, Rule: calibrationRule,
		Scoring: scoreToCalibrate, Replayed: dropRejected,
		Counted: func(c *engine.CaseRun, record *runlog.Record) {
			if record.Outcome() == plan.Passed && record.Reply != nil {
				g[c] = append(g[c], record)
			}
		},
	}
}

// scoreToCalibrate holds replayed samples to no threshold that they helped to set before.
func scoreToCalibrate(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun, config *score.Config) error {
	config.Stored = false
	return probeEmbedder(ctx, setup, s, config)
}

func calibrationRule(setup *engine.Setup, _ *engine.SuiteRun, c *engine.CaseRun) plan.Rule {
	rule := collecting(c.Case, setup.Header.Tests)
	if setup.Given.Samples == 0 {
		// The cap leaves room for as many bad samples as good ones.
		rule.Drawing = plan.UntilEnough
		rule.Stopping.Enough = rule.Samples / 2
	}
	return rule
}

// needsThreshold reports whether a calibration measures the case's similarity:
// it has a golden to compare whole outputs with, or is to adopt one.
func needsThreshold(r *engine.Run, s *engine.SuiteRun, c *suite.Case) bool {
	return approval.Embeds(s.Suite, c, s.Baseline, r.Header.Options.Adopt)
}

// acts reports whether the case's samples are likely to have a trajectory.
func acts(s *suite.Suite, c *suite.Case) bool {
	if len(c.Tools) > 0 || c.Script != nil || slices.ContainsFunc(c.Checks(), check.Spec.NeedsTrajectory) {
		return true
	}
	return provider.TraitsOf(s.Target).HasTrajectories
}

// resolveCalibration keeps the cases that have something to calibrate. A sample
// is good, and so passes, if it meets the other checks and can be embedded.
func resolveCalibration(_ context.Context, b *engine.Setup, s *engine.SuiteRun) (err error) {
	s.Baseline, err = approval.LoadBaseline(s.Whole, s.Suite, s.Selected)
	if err != nil {
		return err
	}
	approval.KeepOldRules(b, s.Selected)
	s.Selected.Cases = slices.DeleteFunc(s.Selected.Cases, func(c *suite.Case) bool {
		resolved, _ := approval.Resolved(s.Suite, c, s.Baseline) // a golden may be new, or not adopted yet
		hasTexts := len(score.ContradictionTexts(resolved))+len(score.PartTexts(resolved)) > 0
		if needsThreshold(b.Run, s, c) || acts(s.Selected, c) || hasTexts {
			return false
		}
		b.WarnOf(s, warn.About(c.Name, warn.NotCalibrated, "it has no golden; add one, or use --adopt"))
		return true
	})
	if len(s.Selected.Cases) == 0 {
		return fmt.Errorf("%s: no test has a golden; add some, "+
			"or use --adopt to take a good sample as each one's. "+
			"For an agent, add a check on its status or steps", s.Suite.Path)
	}
	s.Suite = s.Selected.Clone()
	for _, c := range s.Suite.Cases {
		embedded := needsThreshold(b.Run, s, c)
		if b.Given.Samples == 0 {
			needed := golden.SamplesNeeded(approval.Epsilon(s.Suite, c))
			if embedded && len(c.Goldens) == 0 {
				needed++
			}
			c.Samples = 2 * needed
		}
		approval.DropChecks(c, check.Spec.NeedsGolden) // the golden may not be known yet
		if len(score.ContradictionTexts(c)) > 0 {
			c.ContradictionThreshold = approval.AnyContradiction
		}
		if !approval.ChecksStatus(c) && !provider.TraitsOf(s.Suite.Target).TextOnly {
			c.Assert = append(c.Assert, check.Spec{Kind: "status", Not: true, Texts: []string{trajectory.Timeout}})
		}
		c.Goldens = nil
		c.Provisional = !c.OldRules // for its earlier turns
		if embedded {
			c.Assert = append(c.Assert, check.Spec{Kind: "not_empty"})
		}
	}
	return nil
}
