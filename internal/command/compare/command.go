// Package compare sets two or more sides against one another: models, targets, suites or stored runs.
package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// newCommand returns what draws the sides in turn, with every case held to the same thresholds.
func newCommand() engine.Command {
	rounds := 0
	rule := func(setup *engine.Setup, s *engine.SuiteRun, c *engine.CaseRun) plan.Rule {
		if s == setup.Suites[0] && c == s.Cases[0] && setup.Source == nil {
			rounds = mostRounds(setup)
		}
		rule := eval.FixedRule(c.Case, c.Approval, setup.Header.Tests)
		if rounds > 0 {
			rule.Drawing = plan.Raced
			rule.Samples = rounds
		}
		return rule
	}
	return engine.Command{Name: runlog.Compare, Select: selectSides, Resolve: eval.Resolve, Rule: rule}
}

func selectSides(setup *engine.Setup, suites []*suite.Suite) ([]*engine.SuiteRun, error) {
	if err := setup.Options.RefuseShard(runlog.Compare); err != nil {
		return nil, err
	}
	sides := comparedSuites(setup.Given, suites)
	switch {
	case len(sides) < 2:
		return nil, errors.New("a comparison needs two sides; " +
			"give two suites, or one suite and --model or --target twice")
	case len(sides) > mostSides:
		return nil, fmt.Errorf("%d sides are more than the limit of %d; rank them in groups", len(sides), mostSides)
	}
	for _, names := range [][]string{setup.Given.Models, setup.Given.Targets} {
		if len(names) > 1 && len(names) != len(sides) {
			return nil, fmt.Errorf("there are %d sides, but --model or --target was given %d times; "+
				"give it once for all, or once for each", len(sides), len(names))
		}
	}
	runs, err := setup.Select(sides, true)
	if err != nil {
		return nil, err
	}
	for i, s := range runs {
		if len(s.Suite.Cases) == 0 {
			return nil, fmt.Errorf("no test of %s is selected; widen --filter or --tag", s.Suite.Path)
		}
		if err := refuseUnknownScore(s.Suite, setup.Given.By); err != nil {
			return nil, err
		}
		sides[i] = s.Selected
	}
	baselines, err := sharedBaselines(sides)
	for i, baseline := range baselines {
		runs[i].Baseline = baseline
	}
	return runs, err
}

// refuseUnknownScore refuses to rank a suite on a measure that its samples will not have. name may be "".
func refuseUnknownScore(s *suite.Suite, name string) error {
	gives := func(c *suite.Case) bool {
		return slices.ContainsFunc(c.Scores, func(score check.Score) bool { return score.Name == name }) ||
			name == measure.Similarity && len(c.Goldens) > 0
	}
	if name == "" || settings.Replays(s) || slices.ContainsFunc(s.Cases, gives) {
		return nil
	}
	return fmt.Errorf("--by: no test of %s has a score named %s; add it under scores", s.Path, text.Quote(name))
}

// enoughPairs is about how many samples a side it takes to clear an unchanged model that passes 95% of them.
const enoughPairs = 500

// mostRounds returns the cap of a comparison that stops as soon as it can tell, or 0 for one that
// draws every sample. Every round takes all the shared cases, so they must have one cap.
func mostRounds(setup *engine.Setup) int {
	h := setup.Header
	// Rounds are evidence about the pass rates of these very cases: not about a score, or a population of cases.
	if h.Options.Fixed || h.Options.Population || h.Options.By != "" || slices.ContainsFunc(h.Suites, settings.Replays) {
		return 0
	}
	shared := sharedCases(h)
	otherCap := func(c *suite.Case) bool { return c.Samples != shared[0].Samples }
	if len(shared) == 0 || shared[0].Samples == 1 || slices.ContainsFunc(shared, otherCap) {
		return 0
	}
	if h.Options.Samples > 0 || slices.ContainsFunc(shared, func(c *suite.Case) bool { return c.SamplesTyped }) {
		return shared[0].Samples
	}
	// On the default number of samples, a few cases would seldom give any verdict.
	return max(shared[0].Samples, enoughPairs*len(h.Suites)/len(shared))
}

// sharedCases returns every side's copy of the cases that all sides have.
func sharedCases(h *runlog.Header) (shared []*suite.Case) {
	sides := map[string]int{}
	for _, s := range h.Suites {
		for _, c := range s.Cases {
			sides[c.Name]++
		}
	}
	for _, s := range h.Suites {
		for _, c := range s.Cases {
			if sides[c.Name] == len(h.Suites) {
				shared = append(shared, c)
			}
		}
	}
	return shared
}

// mostSides bounds a ranking, whose work grows with the square of its sides.
const mostSides = 50

// comparedSuites returns a new list with the suite of each side. There must be a suite.
func comparedSuites(given settings.Settings, suites []*suite.Suite) []*suite.Suite {
	first := suites[0]
	// A resumed run names its one suite again for each side.
	otherFile := func(s *suite.Suite) bool { return s.Path != first.Path }
	oneFile := len(suites) == 1 || len(suites) == len(first.Variants) && !slices.ContainsFunc(suites, otherFile)
	switch {
	case oneFile && len(given.Models) < 2 && len(given.Targets) == 0 && len(first.Variants) > 1:
		return slices.Clone(first.Variants)
	case len(suites) == 1:
		return slices.Repeat(suites, max(1, len(given.Models), len(given.Targets)))
	}
	return slices.Clone(suites)
}
