package compare

import (
	"fmt"
	"math"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// farBelow is how much lower than approved a side's pass rate must be, for the side to be taken as broken.
const farBelow = 0.25

// conclude gives the first verdict that applies, and says why. cases has an entry for each shared one.
func (p *pair) conclude(cases []*result.CasePair) (result.Verdict, string) {
	if why := p.whyUnmeasured(); why != "" {
		return result.Error, why
	}
	if why := p.whyRegressed(cases); why != "" {
		return result.Regressed, why
	}
	if why := p.whyBroken(); why != "" && !p.onRatesAlone() {
		return result.Error, why
	}
	verdict := p.meanVerdict(p.tests)
	if why := p.whyInDoubt(verdict); why != "" {
		return result.Inconclusive, why
	}
	if p.Unchecked {
		return result.NoWorse, "No case has a check, and no measure got worse." + p.differences()
	}
	reason := fmt.Sprintf("The pass rate went %s; any drop is within the margin of %s.", p.movement(), points(p.Margin))
	if verdict == result.Improved {
		reason = "The pass rate rose " + p.movement() + ", which is more than noise."
	} else if dropped(p.tests) {
		reason += " This one is more than noise, so lower --margin if it matters."
	}
	return verdict, reason + p.differences() + p.belowReference(1, "the candidate")
}

// whyRegressed returns "" unless the candidate is shown to be worse.
func (p *pair) whyRegressed(cases []*result.CasePair) string {
	if why := p.whyRatesFell(cases); why != "" {
		if errsMore(column(p.shared, 0), column(p.shared, 1)) && p.verdictCountingErrors() != result.Regressed {
			why += " But the baseline had more errors, and if they hide bad answers it is no better."
		}
		return why
	}
	if p.onRatesAlone() {
		return ""
	}
	if move := p.moveOf(result.Fail); move != "" {
		return "It is worse than the baseline: " + move + "."
	}
	switch {
	case p.Drift == nil || p.Drift.Verdict != result.Fail:
		return ""
	case p.sides[1].suites[0].Suite.Wording.OnChange == "":
		return "With no check, any change counts as worse." + p.differences()
	}
	return "Under on_change: fail, any change counts as worse." + p.differences()
}

func (p *pair) whyRatesFell(cases []*result.CasePair) string {
	var flagged []string
	for i, m := range p.shared {
		if cases[i].Verdict == result.Regressed {
			flagged = append(flagged, m.name)
		}
	}
	violated := namesWhere(p.shared, match.newlyViolated)
	switch {
	case p.meanVerdict(p.tests) == result.Regressed:
		return "The pass rate fell " + p.movement() + ", which is more than noise."
	case len(violated) > 0:
		return fmt.Sprintf("A require is newly violated in %s: %s.",
			text.Count(len(violated), "case"), text.Some(violated, 3))
	// Among many cases some always move, which says nothing of their population.
	case len(flagged) > 0 && !p.Population:
		return fmt.Sprintf("%s got worse: %s.", text.Count(len(flagged), "case"), text.Some(flagged, 3))
	}
	return ""
}

// whyBroken returns "" unless both sides are so bad that one being no worse than the other means nothing.
func (p *pair) whyBroken() string {
	const remedy = "Check that the baseline runs the version that you mean, as driftstat eval would show."
	if p.Baseline.Passes == 0 && p.Candidate.Passes == 0 {
		return "No sample passed on either side, so nothing could get worse. " + remedy
	}
	var approved, baseline, candidate []stats.CaseRate
	for _, m := range p.measured {
		if own := m.baseline(); own.Approval != nil {
			approved = append(approved, stats.NewCaseRate(own.Approval.Count(), nil, false))
			baseline = append(baseline, own.Rate())
			candidate = append(candidate, m.candidate().Rate())
		}
	}
	fall := func(rates []stats.CaseRate) (change float64, isFar bool) {
		mean := stats.CompareRates(approved, rates, plan.Confidence).Mean
		return -mean.Estimate.Value, mean.Estimate.Value < -farBelow && significant(mean.PDrop)
	}
	if len(approved) == 0 {
		return ""
	}
	// A candidate that is back at the approved rate has fixed the baseline, and is rightly called better.
	change, baselineFell := fall(baseline)
	if _, candidateFell := fall(candidate); !baselineFell || !candidateFell {
		return ""
	}
	return fmt.Sprintf("The baseline is %s below its own approval, and the candidate is far below it too. %s",
		points(change), remedy)
}

// whyInDoubt returns "" if the candidate may be cleared, given what the mean pass rate shows.
func (p *pair) whyInDoubt(byMean result.Verdict) string {
	laxer := namesWhere(p.shared, func(m match) bool { return m.candidate().dropsChecks(m.baseline()) })
	if why := p.whyUnsound(laxer); why != "" {
		return why
	}
	if p.Unchecked {
		return p.whyUntested()
	}
	if !passes(byMean) {
		return p.whatItWouldTake()
	}
	before, after := column(p.shared, 0), column(p.shared, 1)
	if errsMore(after, before) {
		if counted := p.verdictCountingErrors(); counted != byMean && counted != result.Improved {
			return fmt.Sprintf("The pass rate went %s, but the candidate's calls ended in errors more often (%d against %d), "+
				"enough to change the verdict. Fix their cause, or set on_error: fail if they are bad answers.",
				p.movement(), hiddenErrors(after), hiddenErrors(before))
		}
	}
	if dead := p.deadCases(); len(dead) > 0 && !p.Population && !p.onRatesAlone() {
		return fmt.Sprintf("The pass rate went %s, but %s went from always passing to never: %s. "+
			"More samples would settle it: raise --samples.", p.movement(), text.Count(len(dead), "case"), text.Some(dead, 3))
	}
	return ""
}

// deadCases names those that the baseline always passed and the candidate never did, unless chance would explain one.
func (p *pair) deadCases() (names []string) {
	var chance float64
	for _, m := range p.measured {
		before, after := m.baseline().Tally.Count, m.candidate().Tally.Count
		// Only a case with just so many passes could have split in that way.
		if before.Passes+after.Passes != before.N {
			continue
		}
		always, never := stats.Count{Passes: before.N, N: before.N}, stats.Count{N: after.N}
		chance += stats.CompareCase(always, never, plan.Confidence).PDrop
		if after.Passes == 0 {
			names = append(names, m.name)
		}
	}
	if !atMost(chance, plan.Alpha/2) {
		return nil
	}
	return names
}

// whatItWouldTake explains samples that neither show a drop nor rule one out.
func (p *pair) whatItWouldTake() string {
	reason := fmt.Sprintf("The pass rate went %s; these samples neither show a drop nor rule out one of %s.",
		p.movement(), points(p.Margin))
	// The interval may then exclude 0, which would otherwise look like a contradiction.
	if p.Difference.Value < 0 && significant(p.tests.Mean.PDrop) {
		reason += fmt.Sprintf(" A drop needs p of %.2g or less, as other tests share the 5%% of false alarms.", p.MeanLevel)
	}
	more := "samples"
	if p.Population {
		more = "cases"
	}
	// An interval narrows with the square root of the samples, until it leaves out either no drop or the margin.
	d := p.Difference
	ratio := (d.Value - d.Low) / max(d.Value+p.Margin, -d.Value)
	if !(ratio*ratio <= mostGrowth) {
		return reason + " To settle it, use more " + more + ", or a wider --margin."
	}
	return fmt.Sprintf("%s To settle it, use about %.0f times as many %s, or a wider --margin.",
		reason, max(2, math.Ceil(ratio*ratio)), more)
}

func (p *pair) movement() string {
	return "from " + phrase.Percent(p.Baseline.PassRate.Value) + " to " + phrase.Percent(p.Candidate.PassRate.Value)
}
