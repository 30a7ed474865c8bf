package eval

import (
	"context"
	"os"
	"slices"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/stats"
)

// Quick draws one sample of each case, and more only after a failure. It is driftstat run.
var Quick = engine.Command{
	Name: runlog.Run, Resolve: resolveQuick, Rule: quickRule, Scoring: scoreQuick, Wording: summary.Wording,
}

const (
	// streakAlpha is the chance that an unchanged suite has a case that fails all its tries.
	streakAlpha = 0.01
	// mostTries bounds the samples that are drawn of one approved case.
	mostTries = 20
)

// resolveQuick gives each case one sample, and one more for each retry. Every check must hold.
func resolveQuick(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
	if err := approval.Hold(ctx, setup, s); err != nil {
		return err
	}
	s.Suite.Floor = 0
	for _, c := range s.Suite.Cases {
		c.MinPassRate = 1
		c.Gate = suite.Observed
		if setup.Header.Options.Samples == 0 {
			c.Samples = 1 + c.Retry
		}
	}
	use := snapshots(setup, s)
	_, err := os.Stat(".agentcheck-snapshots")
	lacksSnapshot := func(c *suite.Case) bool { return !hasSnapshot(s.Suite, c) }
	if err == nil && use.Require && slices.ContainsFunc(s.Suite.Cases, lacksSnapshot) {
		setup.Warn(warn.New(warn.ForeignSnapshots, "driftstat cannot read .agentcheck-snapshots; "+
			"record the snapshots anew with --snapshot-update, then delete that folder"))
	}
	return refuseUnchecked(setup, s, use)
}

func quickRule(setup *engine.Setup, _ *engine.SuiteRun, c *engine.CaseRun) plan.Rule {
	rule := plan.Held(approval.Reference(c.Case, c.Approval), setup.Header.Tests)
	rule.Samples = c.Case.Samples
	rule.MaxErrorRate = c.Case.MaxErrorRate
	rule.StopAtViolation = true
	if setup.Header.Options.Samples > 0 {
		return rule
	}
	return UntilItPasses(rule)
}

// UntilItPasses draws a case until it passes or its tries run out. An approved case
// gets as many as it could not plausibly fail in a row, and its first counts for the suite.
func UntilItPasses(rule plan.Rule) plan.Rule {
	rule.Kind = plan.AnyPass
	rule.Drawing = plan.UntilEnough
	rule.Stopping = plan.Stopping{RoundOne: 1, Enough: 1}
	if !rule.IsApproved() {
		return rule
	}
	level := streakAlpha / float64(rule.Tests)
	tries := stats.FailuresInARow(rule.Approved, level, mostTries)
	rule.Samples = max(rule.Samples, tries)
	if tries == 0 {
		// No streak of failures would mean much, so the case cannot fail by itself.
		rule.MinRate = 0
		rule.Samples = 1
	}
	perfect := stats.Count{Passes: rule.Approved.N, N: rule.Approved.N}
	if stats.FailuresInARow(perfect, level, mostTries) == 0 {
		rule.Role = plan.Relies
	}
	return rule
}

func scoreQuick(_ context.Context, setup *engine.Setup, s *engine.SuiteRun, config *score.Config) error {
	config.OneSample = true
	config.Snapshots = snapshots(setup, s)
	return nil
}

// snapshots says what the run does with the suite's stored outputs. A report leaves them alone.
func snapshots(setup *engine.Setup, s *engine.SuiteRun) score.Snapshots {
	if setup.Source != nil {
		return score.Snapshots{}
	}
	given, hasFiles := setup.Given, s.Suite.GoldenFiles != ""
	update := given.UpdateSnapshots || hasFiles && given.UpdateGoldens
	return score.Snapshots{Compare: given.Snapshot || hasFiles, Require: given.Snapshot && !update, Update: update}
}

func hasSnapshot(s *suite.Suite, c *suite.Case) bool {
	_, err := os.Stat(score.SnapshotPath(s, c))
	return err == nil
}
