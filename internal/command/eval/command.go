package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
)

// Nightly holds each case to its reference, and gives the calls to those that look worst.
var Nightly = engine.Command{Name: runlog.Eval, Resolve: resolveNightly, Rule: nightlyRule, Wording: summary.Wording}

func resolveNightly(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
	if err := Resolve(ctx, setup, s); err != nil {
		return err
	}
	if err := refuseUnchecked(setup, s, score.Snapshots{}); err != nil {
		return err
	}
	if len(s.Approvals) > 0 && setup.Given.MinPassRate != nil {
		return fmt.Errorf("%s is approved, so its cases are held to their approvals and not to --min-pass-rate; "+
			"leave that out, or add --gate observed", s.Suite.Path)
	}
	return engine.Refuse(s.Suite.Cases, func(c *suite.Case) string {
		if c.MinPassRate == 0 && s.Suite.Floor == 0 && s.Approvals[c.Name] == nil && !settings.HasRequire(c) {
			return "has min_pass_rate: 0, so it cannot fail; add a require, or min_suite_pass_rate"
		}
		return ""
	})
}

// Resolve gives the suite's cases their thresholds and approvals, for a command that draws many samples of each.
func Resolve(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
	if err := approval.Hold(ctx, setup, s); err != nil {
		return err
	}
	stored := func(c *suite.Case) bool { return hasSnapshot(s.Suite, c) }
	if s.Suite.GoldenFiles != "" && slices.ContainsFunc(s.Suite.Cases, stored) {
		setup.Warn(warn.New(warn.NoGolden, "the files in %s are compared only by driftstat run; "+
			"to hold many samples to one, give its text as the case's golden", s.Suite.GoldenFiles))
	}
	return nil
}

// refuseUnchecked refuses the cases that nothing could fail.
func refuseUnchecked(setup *engine.Setup, s *engine.SuiteRun, snapshots score.Snapshots) error {
	return engine.Refuse(s.Suite.Cases, func(c *suite.Case) string {
		held := s.Approvals[c.Name]
		switch {
		case c.HasCheck() || snapshots.Require || snapshots.Update || snapshots.Compare && hasSnapshot(s.Suite, c):
			return ""
		case held == nil && hasSnapshot(s.Suite, c):
			return "has no check but its stored output; use driftstat run, with --snapshot for a YAML suite"
		case held == nil:
			return "has no check and no approval, so it cannot fail; add assert, require or golden, " +
				"or hold it to its present answers with " + approval.Command(setup.Given, s.Suite, "--new")
		case len(c.Scores) > 0:
			return ""
		case s.Suite.Wording.OnChange == drift.Ignore:
			return "has no check, so under on_change: ignore it cannot fail; remove that, or add assert, require or golden"
		case !held.Outputs.HasReplies():
			return "has no check, and its approval holds no answers, so it cannot fail; " +
				"add assert, require or golden, or approve it without keep_outputs: false"
		}
		return ""
	})
}

// FixedRule holds a case to its reference, on all of its samples. held may be nil.
func FixedRule(c *suite.Case, held *golden.Approval, tests int) plan.Rule {
	rule := plan.Rule{Kind: plan.Observed, Drawing: plan.Fixed, Reference: approval.Reference(c, nil), Tests: tests}
	if c.Gate != suite.Observed || c.MinPassRate == 0 {
		reference := approval.Reference(c, held)
		reference.Binds = held != nil && approval.MeetsTypedMinimum(c, held.Count())
		rule = plan.Held(reference, tests)
	}
	rule.Samples = c.Samples
	rule.MaxErrorRate = c.MaxErrorRate
	return rule
}

// StoppingEarly lets a fixed rule stop as soon as the case's verdict is certain.
func StoppingEarly(rule plan.Rule, s *suite.Suite, c *suite.Case) plan.Rule {
	// A suite's minimum needs a number of samples that was fixed beforehand, which the gate's first round is.
	rule.StopAtViolation = rule.Kind == plan.Gate || s.Floor == 0
	// A limit on a percentile needs all the samples that it can get.
	if rule.Kind == plan.Gate && len(c.Percentiles()) == 0 {
		rule.Drawing = plan.InRounds
	}
	return rule
}

func nightlyRule(setup *engine.Setup, s *engine.SuiteRun, c *engine.CaseRun) plan.Rule {
	held := c.Approval
	if c.Case.Gate == suite.Observed {
		held = nil
	}
	rule := FixedRule(c.Case, held, setup.Header.Tests)
	if setup.Header.Options.Fixed || s.Replayed() {
		return rule
	}
	return StoppingEarly(rule, s.Suite, c.Case)
}
