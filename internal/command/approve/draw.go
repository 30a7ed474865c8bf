package approve

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
)

// The bounds on the samples that approve draws of a case, unless it is told a number.
const (
	fewestApproved = 6
	mostApproved   = 300
)

// The thresholds that let everything through, while the real ones are not known.
const (
	anySimilarity    = -1
	anyContradiction = 1
)

// Command draws the samples to approve.
var Command = engine.Command{
	Name: runlog.Approve, Select: selectUnsharded, Resolve: resolveApproval, Rule: approvalRule, Scoring: scoreLeniently,
	Replayed: dropRejected,
}

// topUp is how many times its first samples a case gets, if any of those failed.
const topUp = 4

func approvalRule(setup *engine.Setup, _ *engine.SuiteRun, c *engine.CaseRun) plan.Rule {
	rule := collecting(c.Case, setup.Header.Tests)
	if setup.Given.Samples > 0 {
		return rule
	}
	return ToppedUp(rule)
}

// ToppedUp gives more samples to a case that fails any of the rule's, since its rate is then less sure.
func ToppedUp(rule plan.Rule) plan.Rule {
	rule.Drawing = plan.ToppedUp
	rule.Stopping.RoundOne = rule.Samples
	rule.Samples *= topUp
	return rule
}

// collecting returns a rule that draws the case's samples and asks nothing of their rate.
func collecting(c *suite.Case, tests int) plan.Rule {
	return plan.Rule{
		Kind: plan.Ungated, Drawing: plan.Fixed, Samples: c.Samples, MaxErrorRate: c.MaxErrorRate, Tests: tests,
	}
}

func selectUnsharded(setup *engine.Setup, suites []*suite.Suite) ([]*engine.SuiteRun, error) {
	if err := setup.Options.RefuseShard(setup.Header.Command); err != nil {
		return nil, err
	}
	return setup.SelectEach(suites)
}

func scoreLeniently(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun, config *score.Config) error {
	config.Stored = false
	wantsThreshold := func(c *suite.Case) bool { return needsThreshold(setup.Run, s, c) }
	if !slices.ContainsFunc(s.Selected.Cases, wantsThreshold) {
		return nil
	}
	// The outputs are embedded last, but a broken embedder must show first.
	embedder, err := config.Embedder()
	if err != nil {
		return err
	}
	return score.Probe(ctx, embedder, s.Selected)
}

// dropRejected keeps an output out of the thresholds if whoever made its sample file judged it no good.
func dropRejected(file *runlog.Source, record *runlog.Record) {
	if file.Header == nil && record.Pass != nil && !*record.Pass {
		record.Reply = nil
	}
}

// approvalSamples returns how many samples approve draws of a case that eval gives so many.
func approvalSamples(samples int) int {
	return min(mostApproved, max(fewestApproved, samples+(samples+4)/5))
}

// resolveApproval readies a suite for drawing the samples to approve. They are
// logged under none of the baseline's thresholds, so that the log can be
// resumed after some of its cases were approved.
func resolveApproval(_ context.Context, b *engine.Setup, s *engine.SuiteRun) (err error) {
	s.Baseline, err = approval.LoadBaseline(s.Suite)
	if err != nil {
		return err
	}
	if b.Given.Add && !hasRoom(s.Suite, s.Baseline) {
		return fmt.Errorf("%s has no approval that could take more samples; leave out --add", s.Suite.Path)
	}
	for _, c := range s.Suite.Cases {
		if !b.Given.Adopt {
			c.Goldens = Goldens(c, s.Baseline)
		}
		if b.Given.Samples == 0 {
			c.Samples = approvalSamples(c.Samples)
		}
	}
	s.Baseline = nil
	err = engine.Refuse(s.Suite.Cases, func(c *suite.Case) string {
		if c.HasCheck() || b.Given.Adopt || acts(s.Suite, c) {
			return ""
		}
		return "has no check, so there is nothing to approve; add assert, require or golden, or use --adopt"
	})
	if err != nil {
		return err
	}
	return ResolveLeniently(s.Suite, b.Given.Adopt)
}

func hasRoom(s *suite.Suite, baseline *golden.Baseline) bool {
	return slices.ContainsFunc(s.Cases, func(c *suite.Case) bool {
		return ApprovalHolds(s, c, baseline) && !baseline.Approvals[c.Name].Full()
	})
}

// ResolveLeniently holds the suite's cases to their own checks, and to nothing
// that a calibration sets. A sample that passes those is good to calibrate on.
// With adopt, a case that has no golden goes without the checks that need one.
func ResolveLeniently(s *suite.Suite, adopt bool) error {
	for _, c := range s.Cases {
		if adopt && len(c.Goldens) == 0 {
			dropChecks(c, check.Spec.NeedsGolden)
			c.ThresholdSource = ""
		}
	}
	if _, err := score.Resolve(s, nil); err != nil {
		return err
	}
	for _, c := range s.Cases {
		if len(c.Goldens) > 0 && !score.ComparesFields(c) {
			c.Threshold = anySimilarity
		}
		if len(score.ContradictionTexts(c)) > 0 {
			c.ContradictionThreshold = anyContradiction
		}
	}
	return nil
}
