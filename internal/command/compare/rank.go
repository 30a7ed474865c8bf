package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/measure/hold"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A ranker chooses among the sides.
type ranker struct {
	*comparer
	// by is the measure that they are ranked on, if any, and margin is in its unit or else a share of the samples.
	by     measure.Measure
	margin float64
	// doubted marks the models whose errors took away something that was shown in their favour.
	doubted []bool
	// rejected says, for each model that a measure ruled out, why. It is "" for the others.
	rejected []string
}

func rank(c *comparer) {
	sides := len(c.sides)
	r := &ranker{comparer: c, margin: c.Margin, doubted: make([]bool, sides), rejected: make([]string, sides)}
	c.Verdict, c.Reason = result.Error, c.whyUnmeasured()
	if c.Reason == "" && c.By != "" {
		c.Reason = r.rankOnMeasure()
	}
	unsound := c.whyUnsound(namesWhere(c.shared, func(m match) bool { return !m.judgedAlike() }))
	switch {
	case c.Reason != "":
		r.summarizeApart()
	case unsound != "":
		c.Verdict, c.Reason = result.Inconclusive, unsound
	default:
		r.measureLeads()
		r.decide()
		r.rejectByMeasures()
		c.Verdict, c.Reason = r.conclude()
	}
	byDisagreement := func(a, b match) int { return cmp.Compare(disagreement(b), disagreement(a)) }
	c.list(slices.SortedStableFunc(slices.Values(c.shared), byDisagreement), c.order())
	for _, model := range c.Models {
		if model.Difference != nil && r.by.Better == measure.Lower {
			*model.Difference = reversed(*model.Difference)
		}
	}
}

// rejectByMeasures passes over each choice that a comparison with another eligible model would call regressed.
func (r *ranker) rejectByMeasures() {
	rivals := slices.DeleteFunc(r.order(), func(i int) bool { return !r.eligible(i) })
	for r.chosen >= 0 && !r.onRatesAlone() {
		for _, rival := range rivals {
			if rival != r.chosen && r.rejected[r.chosen] == "" {
				r.rejected[r.chosen] = r.whyWorse(r.chosen, rival)
			}
		}
		if r.rejected[r.chosen] == "" {
			return
		}
		r.models[r.chosen].Standing = result.Beaten
		r.pick()
	}
}

// whyWorse returns a sentence on a measure that fails when a model is held to a rival, or "".
func (r *ranker) whyWorse(model, rival int) string {
	for _, m := range hold.Test(r.heldTo(rival, model, r.sides[model].suites[0].Suite.Measures)) {
		// The choice has weighed these already.
		weighed := m.Name == measure.Cost || m.Name == measure.Tokens || m.Name == r.By
		if m.Verdict == result.Fail && !weighed {
			return fmt.Sprintf(" %s is ruled out: beside %s, %s.", r.models[model].Name, r.models[rival].Name,
				phrase.Moved(m, func(_, name string) string { return name }))
		}
	}
	return ""
}

// rankOnMeasure puts a measure in the place of the pass rate, or says why it cannot.
func (r *ranker) rankOnMeasure() (whyNot string) {
	for _, model := range r.models {
		if _, has := model.Scores[r.By]; !has {
			return fmt.Sprintf("The samples of %s have no %s to rank on. Give --by a score that every side has.",
				model.Name, r.By)
		}
	}
	r.by = r.sides[0].suites[0].Suite.Measures.Named(r.By)
	r.quality = func(m result.Model) float64 { return -r.by.Worsening(0, m.Scores[r.By]) }
	r.margin = r.Margin * math.Abs(r.models[r.order()[0]].Scores[r.By])
	return ""
}

// summarizeApart gives each model the figures of its own samples, so that one
// that could not be measured does not blank out the others.
func (r *ranker) summarizeApart() {
	for i := range r.models {
		cases := column(r.shared, i)
		r.models[i].Summary = summary.Totals(runsOf(cases))
		cases = slices.DeleteFunc(cases, func(c *sideCase) bool { return c.Tally.N == 0 })
		addMeans(&r.models[i], r.sides[i], cases, r.By)
	}
}

// measureLeads sets every model beside every other.
func (r *ranker) measureLeads() {
	rates := make([][]stats.CaseRate, len(r.sides))
	for i := range r.sides {
		rates[i] = r.rates(i)
	}
	for a := range r.sides {
		for b := range a {
			var difference stats.Estimate
			switch {
			case r.By != "":
				difference = r.measureDifference(a, b)
			case r.raced():
				difference = r.race.Ranks.Difference(a, b)
			default:
				difference = r.difference(rates[a], rates[b])
			}
			r.setLead(a, b, difference)
			r.setLead(b, a, reversed(difference))
		}
	}
}

// raced reports whether the rounds are the evidence. They are of the pass rates on these very cases.
func (r *ranker) raced() bool { return r.race != nil && !r.Population && r.By == "" }

// confidence shares Alpha among the ends of all the pairs' intervals, so that they hold together.
func (r *ranker) confidence() float64 {
	models := float64(len(r.sides))
	return 1 - 2*plan.Alpha/(models*(models-1))
}

// measureDifference estimates how much better a's mean is than b's.
func (r *ranker) measureDifference(a, b int) stats.Estimate {
	change := meanChange(r.measured, r.Population, r.confidence(), func(m match) (_, _ measure.Summary) {
		return m.sides[b].Digest.Measures.Of(r.By), m.sides[a].Digest.Measures.Of(r.By)
	})
	if change == nil {
		return stats.ClopperPearson(stats.Count{}, 1-plan.Alpha) // unknown
	}
	estimate := change.Difference
	estimate.Confidence = 1 - plan.Alpha
	// A number that never varied in so many samples is taken to be exact.
	if math.IsNaN(estimate.Low) && min(r.models[a].Samples, r.models[b].Samples) >= fewCases {
		estimate.Low, estimate.High = estimate.Value, estimate.Value
	}
	if r.by.Better == measure.Lower {
		return reversed(estimate)
	}
	return estimate
}

// difference estimates own's mean rate less other's.
func (r *ranker) difference(own, other []stats.CaseRate) stats.Estimate {
	var estimate stats.Estimate
	if r.Population {
		estimate = comparePopulation(other, own, r.confidence()).Estimate
	} else {
		estimate = stats.CompareRates(other, own, r.confidence()).Mean.Estimate
	}
	estimate.Confidence = 1 - plan.Alpha
	return estimate
}

// setLead notes what the difference shows of a beside b. If a errs more, that
// must hold with errors counted as failures too.
func (r *ranker) setLead(a, b int, difference stats.Estimate) {
	shown := lead{Estimate: difference, ahead: difference.Low > 0, within: difference.Low > -r.margin}
	if r.raced() && r.margin >= r.race.Margin {
		shown.within = shown.within || r.race.Within(a, b)
	}
	r.leads[a][b] = shown
	if !shown.within || !errsMore(column(r.shared, a), column(r.shared, b)) {
		return
	}
	if r.By != "" {
		// An error has no score that it could be counted as.
		r.leads[a][b] = lead{Estimate: difference}
		r.doubted[a] = true
		return
	}
	cases := countable(r.shared)
	counted := r.difference(ratesCountingErrors(column(cases, a)), ratesCountingErrors(column(cases, b)))
	r.leads[a][b].ahead = shown.ahead && counted.Low > 0
	r.leads[a][b].within = counted.Low > -r.margin
	r.doubted[a] = r.doubted[a] || r.leads[a][b] != shown
}

// disagreement is the sum of squares between the models' rates of a case. It
// weighs each by its samples, so a model that was dropped early counts for little.
func disagreement(m match) float64 {
	var pooled stats.Count
	for _, c := range m.sides {
		pooled.Passes += c.Tally.Passes
		pooled.N += c.Tally.N
	}
	sum := 0.0
	for _, c := range m.sides {
		if c.Tally.N > 0 {
			gap := c.Tally.Rate() - pooled.Rate()
			sum += float64(c.Tally.N) * gap * gap
		}
	}
	// Whole millionths, so that equal cases keep their order on every platform.
	return math.Round(1e6 * sum)
}
