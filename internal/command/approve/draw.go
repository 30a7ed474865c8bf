package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
)

const (
	// The bounds on the samples that approve first draws of a case, unless it is told a number.
	fewestApproved = 6
	mostApproved   = 300
	// topUp is how many times its first samples a case gets, if any of those failed.
	topUp = 4
)

// errNothingNew ends the setting up of a run that --new leaves no case.
var errNothingNew = errors.New("every case is approved")

// Command describes the samples that approve would draw, for a forecast.
var Command = engine.Command{
	Name: runlog.Approve, Select: selectUnsharded, Rule: approvalRule,
	Resolve: func(_ context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
		setSamples(setup, s)
		return nil
	},
}

// command draws the samples to approve, and hands each to its case.
func (a *approver) command(ctx context.Context) engine.Command {
	byCase := map[*suite.Case]*approving{}
	return engine.Command{
		Name: runlog.Approve, Rule: approvalRule, Scoring: probeEmbedder, Replayed: dropRejected,
		Select: func(setup *engine.Setup, suites []*suite.Suite) ([]*engine.SuiteRun, error) {
			return a.selectToDraw(ctx, setup, suites)
		},
		Resolve: func(ctx context.Context, setup *engine.Setup, drawn *engine.SuiteRun) error {
			s := a.suites[slices.IndexFunc(a.suites, func(s *suiteApproval) bool { return s.drawn == drawn })]
			if err := s.resolveToDraw(ctx, setup); err != nil {
				return err
			}
			for i, c := range drawn.Suite.Cases {
				byCase[c] = s.cases[i]
			}
			return nil
		},
		Counted: func(run *engine.CaseRun, record *runlog.Record) {
			c := byCase[run.Case]
			if c.first.N < run.Rule.Stopping.RoundOne && run.Rule.Drawing == plan.ToppedUp {
				c.firstEnd = record.Sample + 1
			}
			c.collect(record)
		},
	}
}

// selectToDraw returns the suites that have a case to draw.
func (a *approver) selectToDraw(
	ctx context.Context, setup *engine.Setup, suites []*suite.Suite,
) (runs []*engine.SuiteRun, err error) {
	a.given = setup.Given
	all, err := selectUnsharded(setup, suites)
	if err != nil {
		return nil, err
	}
	var resumed *runlog.Header
	if a.options.Resume != "" {
		resumed, _ = runlog.ReadHeader(a.options.Resume) // resuming has read it before
	}
	for _, run := range all {
		s, err := a.addSuite(run.Whole, run.Selected)
		if err != nil {
			return nil, err
		}
		s.resumed = casesIn(resumed, run.Whole)
		if err := s.prepare(ctx); err != nil {
			return nil, err
		}
		if len(s.selected.Cases) > 0 {
			run.Suite.Cases = slices.Clone(s.selected.Cases) // resolving replaces each
			s.drawn = run
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, errNothingNew
	}
	return runs, nil
}

// casesIn returns the cases that a log has of the suite, by name. It is nil for a nil header.
func casesIn(header *runlog.Header, s *suite.Suite) map[string]*suite.Case {
	if header == nil {
		return nil
	}
	cases := map[string]*suite.Case{}
	for _, logged := range header.Suites {
		if len(header.Suites) > 1 && !runlog.SameFile(logged.Path, s.Path) {
			continue
		}
		for _, c := range logged.Cases {
			cases[c.Name] = c
		}
	}
	return cases
}

// resolveToDraw gives the cases of the run the checks that their samples meet as they arrive.
func (s *suiteApproval) resolveToDraw(ctx context.Context, setup *engine.Setup) error {
	if s.given.Add && s.resumed == nil && !slices.ContainsFunc(s.selected.Cases, s.hasRoom) {
		return fmt.Errorf("%s has no approval that could take more samples; leave out --add", s.whole.Path)
	}
	approval.KeepOldRules(setup, s.selected)
	for i, typed := range s.selected.Cases {
		c, err := s.addCase(typed)
		if err != nil {
			return err
		}
		s.drawn.Suite.Cases[i] = c.scoredAs
	}
	s.drawn.Baseline = s.draft
	setSamples(setup, s.drawn)
	return probeContradictions(ctx, s.options, s.selected)
}

func (s *suiteApproval) hasRoom(c *suite.Case) bool {
	previous := s.previous[c.Name]
	return previous != nil && !previous.Full()
}

// wasLenient reports whether a resumed log drew the case before it had the thresholds that it has as resolved.
func wasLenient(logged, resolved *suite.Case) bool {
	isCalibrated := func(spec check.Spec) bool { return spec.Calibrated }
	return logged.Threshold == approval.AnySimilarity || logged.ContradictionThreshold == approval.AnyContradiction ||
		len(logged.Goldens) < len(resolved.Goldens) ||
		slices.ContainsFunc(resolved.Assert, isCalibrated) && !slices.ContainsFunc(logged.Assert, isCalibrated)
}

// takeDrawn gives the cases what their finished run knows of them.
func (s *suiteApproval) takeDrawn(ctx context.Context, run *engine.Run) error {
	if s.drawn == nil {
		return nil
	}
	// A replay takes all that was recorded, and only a part of a run that stopped by its outcomes is a fair count.
	wasStopped := func(c *engine.CaseRun) bool { return c.Rule.IsStored() && c.Rule.Stopping != plan.Stopping{} }
	if slices.ContainsFunc(s.drawn.Cases, wasStopped) {
		s.cases = nil
		return s.read(ctx, recordingOf(run.Header, s.selected))
	}
	source := provenance{log: run.Path, run: approval.RunID(run.Header.Started), started: run.Header.Started}
	if s.drawn.Replayed() {
		recorded := provenanceOfReplay(run.Path, run.Header, s.selected)
		recorded.run = cmp.Or(recorded.run, source.run)
		source = recorded
	}
	for i, drawn := range s.drawn.Cases {
		c := s.cases[i]
		c.run = drawn
		c.source = source
		c.prompt = approval.PromptDigest(c.Typed)
		c.short = drawn.Rule.Drawing != plan.Stored && drawn.TooManyErrors()
	}
	s.cases = slices.DeleteFunc(s.cases, func(c *approving) bool {
		if c.run.Tally.Next() == 0 {
			s.warnOfNoSample(c.Typed, "the replayed file")
		}
		return c.run.Tally.Next() == 0
	})
	return nil
}

// setSamples gives each case a fifth more samples than eval does, unless their number was given.
func setSamples(setup *engine.Setup, s *engine.SuiteRun) {
	if setup.Given.Samples > 0 {
		return
	}
	for _, c := range s.Suite.Cases {
		c.Samples = min(mostApproved, max(fewestApproved, c.Samples+(c.Samples+4)/5))
	}
}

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

// probeEmbedder shows a broken embedder before any call, where the outputs are embedded only afterwards.
func probeEmbedder(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun, config *score.Config) error {
	wantsThreshold := func(c *suite.Case) bool { return needsThreshold(setup.Run, s, c) }
	if !slices.ContainsFunc(s.Selected.Cases, wantsThreshold) {
		return nil
	}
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
