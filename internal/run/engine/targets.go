package engine

import (
	"errors"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
)

// SelectEach selects each of the suites that has a chosen case, on the run's one target.
func (b *Setup) SelectEach(suites []*suite.Suite) ([]*SuiteRun, error) {
	if len(b.Given.Models) > 1 || len(b.Given.Targets) > 1 {
		return nil, errors.New("--model or --target was given twice; to compare the two, use driftstat compare")
	}
	runs, err := b.Select(suites, false)
	return slices.DeleteFunc(runs, func(s *SuiteRun) bool { return len(s.Suite.Cases) == 0 }), err
}

// Select returns copies of the suites with the run's targets and cases. If
// several models or targets are given, each suite takes the one at its place.
// With oneJudge, a suite that names no judge has the first one's target for it.
func (b *Setup) Select(suites []*suite.Suite, oneJudge bool) (runs []*SuiteRun, err error) {
	wholes := slices.Clone(suites)
	for i, s := range suites {
		if len(b.Given.Targets) > 0 {
			wholes[i], err = s.ForTarget(forSide(b.Given.Targets, i))
		}
		if err != nil {
			return nil, err
		}
	}
	selected, err := b.Given.Select(wholes...)
	if err != nil {
		return nil, err
	}
	for i, s := range selected {
		// The judge stays the same, whatever --model says.
		judge := s.Target
		if oneJudge {
			judge = wholes[0].Target
		}
		DefaultJudge(s, judge)
		if err := b.chooseTarget(s, forSide(b.Given.Models, i)); err != nil {
			return nil, err
		}
		runs = append(runs, &SuiteRun{Whole: wholes[i], Selected: s, Suite: s.Clone()})
	}
	return runs, nil
}

// forSide returns a side's own name, the one that all share, or "".
func forSide(names []string, side int) string {
	if len(names) == 0 {
		return ""
	}
	return names[min(side, len(names)-1)]
}

// DefaultJudge makes the service the suite's judge, if it needs one and names none.
func DefaultJudge(s *suite.Suite, service suite.Service) {
	if s.Judge.Provider == "" && s.HasCheck(check.Spec.NeedsJudge) {
		s.JudgeIsTarget = s.Judge.Model == ""
		s.Judge = service.Override("", s.Judge.Model)
	}
}

// chooseTarget applies the options that replace the suite's provider and model.
func (b *Setup) chooseTarget(s *suite.Suite, model string) (err error) {
	name := b.Given.Provider
	if b.Given.Replay != "" {
		name = provider.Replay
	} else if b.Options.Target != nil {
		name = "go"
	}
	s.Target = s.Target.Override(name, model)
	s.Target.Model, err = s.Target.ModelName()
	if err != nil && b.Given.Replay == "" {
		return err
	}
	traits := provider.TraitsOf(s.Target)
	for _, c := range s.Cases {
		// The log must show the seed, or a history would take each run for new evidence.
		if traits.Seed != 0 && c.Seed == nil {
			c.Seed = new(traits.Seed)
		}
		if traits.Timeout > 0 && !c.TimeoutTyped {
			c.TimeoutMS = traits.Timeout.Milliseconds()
		}
	}
	return nil
}
