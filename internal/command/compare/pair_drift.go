package compare

import (
	"maps"
	"slices"
	"time"

	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/measure/hold"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
)

// tested cuts a case's first samples down to those of the rounds that every case took.
// How many more it got depended on how they turned out.
func tested[Sample any](c *comparer, first []Sample) []Sample {
	if c.race == nil {
		return first
	}
	return first[:min(len(first), c.race.Rounds)]
}

// heldTo sets one side's measures against another's, as if those were approved.
func (c *comparer) heldTo(baseline, candidate int, settings measure.Settings) hold.Suite {
	held := hold.Suite{Settings: settings}
	for _, m := range c.shared {
		before, after := m.sides[baseline], m.sides[candidate]
		own := &hold.Case{Name: m.name, All: &after.Digest.Measures, First: tested(c, after.Digest.First())}
		// A number that is taken in another way is not the same number.
		if len(own.First) > 0 && !after.dropsChecks(before) {
			own.Approved = tested(c, before.Digest.First())
		}
		held.Cases = append(held.Cases, own)
	}
	return held
}

// compareMeasures holds the candidate's measures to the baseline's. cases has an entry for each shared one.
func (p *pair) compareMeasures(cases []*result.CasePair) {
	held := p.heldTo(0, 1, p.holds())
	if p.whyUnmeasured() == "" {
		p.Measures = hold.Test(held)
	} else {
		p.Measures = hold.Describe(held)
	}
	for i, own := range held.Cases {
		cases[i].Measures = own.Measures
	}
}

// holds returns the candidate's settings. Another model's price is a choice and no
// fault, so between two models a higher cost fails only if the suite holds it.
func (p *pair) holds() measure.Settings {
	settings := p.sides[1].suites[0].Suite.Measures
	if p.sides[0].sameModelAs(p.sides[1]) {
		return settings
	}
	holds := map[string]measure.Hold{}
	for _, name := range []string{measure.Cost, measure.Tokens} {
		noticed := measure.Named(name).Hold
		noticed.Fails = false
		holds[name] = noticed
	}
	maps.Copy(holds, settings.Holds)
	settings.Holds = holds
	return settings
}

func (s *side) sameModelAs(other *side) bool {
	a, b := s.suites[0], other.suites[0]
	return a.Suite.Target.Provider == b.Suite.Target.Provider && a.Suite.Target.Model == b.Suite.Target.Model &&
		slices.Equal(a.Account.Models, b.Account.Models)
}

func (p *pair) compareWording() {
	if p.given.NoShift || p.whyUnmeasured() != "" {
		return
	}
	s := drift.Suite{Settings: p.sides[1].suites[0].Suite.Wording}
	s.Days = []time.Time{p.sides[0].run.Header.Started, p.sides[1].run.Header.Started}
	outputs := func(c *sideCase) (outputs []drift.Output) {
		for _, kept := range tested(p.comparer, c.Digest.FirstOutputs()) {
			outputs = append(outputs, kept.Output)
		}
		return outputs
	}
	for _, m := range p.measured {
		s.Cases = append(s.Cases, drift.Case{
			Name: m.name, Then: outputs(m.baseline()), Now: outputs(m.candidate()),
			// A sample file's verdicts come from checks that its cases do not show.
			Unchecked: m.candidate().checks != nil && !m.candidate().Case.Measured(),
		})
	}
	p.Drift = drift.Test(s)
}

func (p *pair) hasScores() bool { return len(p.models[1].Scores) > 0 }

// whyUntested explains sides with no check that nothing else could have told apart, or returns "".
func (p *pair) whyUntested() string {
	if p.Drift != nil || p.hasScores() {
		return ""
	}
	return "No case has a check, and the wording was not tested. " +
		"Use more samples, with neither --no-shift nor on_change: ignore, or add a check."
}

// moveOf says how the first measure that has the verdict moved, or returns "".
func (p *pair) moveOf(verdict result.Verdict) string {
	i := slices.IndexFunc(p.Measures, func(m result.Measure) bool { return m.Verdict == verdict })
	if i < 0 {
		return ""
	}
	return phrase.Moved(p.Measures[i], func(_, name string) string { return name })
}

// differences returns sentences on what changed without being worse, or "".
func (p *pair) differences() (said string) {
	if p.Drift != nil && (p.Drift.Changed || p.Unchecked) {
		said = " " + p.Drift.Reason
	}
	if move := p.moveOf(result.Changed); move != "" {
		said += " " + phrase.Sentence(move)
	}
	return said
}
