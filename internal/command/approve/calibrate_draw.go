package approve

import (
	"context"
	"fmt"
	"maps"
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
		Scoring: scoreLeniently, Replayed: dropRejected,
		Counted: func(c *engine.CaseRun, record *runlog.Record) {
			if record.Outcome() == plan.Passed && record.Reply != nil {
				g[c] = append(g[c], record)
			}
		},
	}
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

// Epsilon returns the share of a case's good samples that its threshold may reject.
func Epsilon(s *suite.Suite, c *suite.Case) float64 {
	for _, rate := range []float64{c.MinPassRate, s.Floor} {
		if rate > 0 {
			return golden.Epsilon(rate)
		}
	}
	return golden.Epsilon(suite.Defaults().MinPassRate)
}

// needsThreshold reports whether a calibration measures the case's similarity:
// it has a golden to compare whole outputs with, or is to adopt one.
func needsThreshold(r *engine.Run, s *engine.SuiteRun, c *suite.Case) bool {
	if len(c.Goldens) > 0 {
		return !score.ComparesFields(c)
	}
	return r.Header.Options.Adopt || len(Goldens(c, s.Baseline)) > 0
}

// Goldens returns the case's own goldens, or else the one that it adopted. baseline may be nil.
func Goldens(c *suite.Case, baseline *golden.Baseline) []string {
	if len(c.Goldens) > 0 || baseline == nil {
		return c.Goldens
	}
	if calibrated := baseline.Cases[c.Name]; calibrated != nil && calibrated.Adopted != "" {
		return []string{calibrated.Adopted}
	}
	return nil
}

// acts reports whether the case's samples are likely to have a trajectory.
func acts(s *suite.Suite, c *suite.Case) bool {
	if len(c.Tools) > 0 || c.Script != nil || slices.ContainsFunc(c.Checks(), check.Spec.NeedsTrajectory) {
		return true
	}
	return provider.TraitsOf(s.Target).HasTrajectories
}

// ChecksStatus reports whether the case says which status it wants. If it
// does not, an agent that is stuck is no model to follow.
func ChecksStatus(c *suite.Case) bool {
	return slices.ContainsFunc(c.Checks(), func(spec check.Spec) bool { return spec.Kind == "status" })
}

// resolveCalibration keeps the cases that have something to calibrate. A sample
// is good, and so passes, if it meets the other checks and can be embedded.
func resolveCalibration(_ context.Context, b *engine.Setup, s *engine.SuiteRun) (err error) {
	s.Baseline, err = approval.LoadBaseline(s.Suite)
	if err != nil {
		return err
	}
	s.Selected.Cases = slices.DeleteFunc(s.Selected.Cases, func(c *suite.Case) bool {
		switch {
		case needsThreshold(b.Run, s, c) || acts(s.Selected, c) || len(score.ContradictionTexts(c)) > 0:
			return false
		case len(c.Goldens) > 0:
			b.WarnOf(s, warn.About(c.Name, warn.NoGolden, "not calibrated, as golden_fields needs no threshold"))
		default:
			b.WarnOf(s, warn.About(c.Name, warn.NoGolden,
				"not calibrated, as it has no golden; add one, or use --adopt"))
		}
		return true
	})
	if len(s.Selected.Cases) == 0 {
		return fmt.Errorf("%s: no test has a golden that needs a threshold; add some, "+
			"or use --adopt to take a good sample as each one's. "+
			"For an agent, add a check on its status or steps", s.Suite.Path)
	}
	s.Suite = s.Selected.Clone()
	for _, c := range s.Suite.Cases {
		embedded := needsThreshold(b.Run, s, c)
		if b.Given.Samples == 0 {
			needed := golden.SamplesNeeded(Epsilon(s.Suite, c))
			if embedded && len(c.Goldens) == 0 {
				needed++
			}
			c.Samples = 2 * needed
		}
		dropChecks(c, check.Spec.NeedsGolden) // the golden may not be known yet
		if len(score.ContradictionTexts(c)) > 0 {
			c.ContradictionThreshold = anyContradiction
		}
		if !ChecksStatus(c) && !provider.TraitsOf(s.Suite.Target).TextOnly {
			c.Assert = append(c.Assert, check.Spec{Kind: "status", Not: true, Texts: []string{trajectory.Timeout}})
		}
		c.Goldens = nil
		if embedded {
			c.Assert = append(c.Assert, check.Spec{Kind: "not_empty"})
		}
	}
	return nil
}

// dropChecks removes checks from a case, whose copies keep them.
func dropChecks(c *suite.Case, drop func(check.Spec) bool) {
	c.Assert = slices.DeleteFunc(slices.Clone(c.Assert), drop)
	c.Require = slices.DeleteFunc(slices.Clone(c.Require), drop)
}

// StillValid returns a copy of the baseline under the names that the suite's
// cases have now. It lacks the cases that the suite has dropped, and the
// thresholds of those with another golden. baseline may be nil.
func StillValid(baseline *golden.Baseline, whole *suite.Suite) *golden.Baseline {
	kept := &golden.Baseline{
		Approvals:      map[string]*golden.Approval{},
		Cases:          map[string]*golden.Case{},
		Contradictions: map[string]*golden.Contradiction{},
		Trajectories:   map[string]*golden.Trajectory{},
	}
	if baseline == nil {
		return kept
	}
	kept.Embedder = baseline.Embedder
	kept.Tasks = baseline.Tasks
	maps.Copy(kept.Approvals, baseline.Approvals)
	maps.Copy(kept.Cases, baseline.Cases)
	maps.Copy(kept.Contradictions, baseline.Contradictions)
	maps.Copy(kept.Trajectories, baseline.Trajectories)
	approval.FollowRenames(kept, whole)

	inSuite := map[string]bool{}
	for _, c := range whole.Cases {
		inSuite[c.Name] = true
		if old := kept.Cases[c.Name]; old != nil && !old.Made(Goldens(c, kept)) {
			delete(kept.Cases, c.Name)
		}
	}
	keepOnly(kept.Approvals, inSuite)
	keepOnly(kept.Cases, inSuite)
	keepOnly(kept.Contradictions, inSuite)
	keepOnly(kept.Trajectories, inSuite)
	return kept
}

func keepOnly[Entry any](entries map[string]Entry, names map[string]bool) {
	maps.DeleteFunc(entries, func(name string, _ Entry) bool { return !names[name] })
}

// Resolved returns a copy of the case as eval would hold it under the baseline.
func Resolved(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) (*suite.Case, error) {
	alone := *s
	alone.Cases = []*suite.Case{new(*c)}
	_, err := score.Resolve(&alone, baseline)
	return alone.Cases[0], err
}

// ApprovalHolds reports whether the baseline has an approval that applies to the case.
func ApprovalHolds(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) bool {
	if baseline == nil || baseline.Approvals[c.Name] == nil {
		return false
	}
	resolved, err := Resolved(s, c, baseline)
	return err == nil && approval.Digest(s, resolved) == baseline.Approvals[c.Name].Digest
}
