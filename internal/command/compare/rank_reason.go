package compare

import (
	"fmt"
	"math"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// conclude names the leader and the chosen model, and says what more it would take to choose better.
func (r *ranker) conclude() (result.Verdict, string) {
	best := r.models[r.best]
	leads := fmt.Sprintf("%s leads at %s", best.Name, text.Percent(best.PassRate.Value))
	margin := points(r.margin)
	switch {
	case r.chosen < 0 && best.Standing == result.WithinMargin:
		return result.Inconclusive, leads + ", but none is chosen: each that is near the best broke a require."
	case r.chosen < 0:
		return result.Inconclusive, fmt.Sprintf("%s, but no model is shown to be within %s of the best. %s",
			leads, margin, r.whatItWouldTake(r.best))
	}
	chosen := r.models[r.chosen]
	reason := fmt.Sprintf("Choose %s: it leads at %s, and no other is better by %s or more.",
		chosen.Name, text.Percent(chosen.PassRate.Value), margin)
	if r.chosen != r.best {
		reason = fmt.Sprintf("Choose %s: at %s, it is %s within %s of the best. The leader is %s, at %s.",
			chosen.Name, text.Percent(chosen.PassRate.Value), r.whyNotTheLeader(), margin,
			best.Name, text.Percent(best.PassRate.Value))
	}
	if rivals := r.unpricedRivals(); len(rivals) > 0 {
		reason += fmt.Sprintf(" %s would do too, but the costs are not all known.", text.Some(rivals, 3))
	}
	if hopeful := r.cheapestUndecided(); hopeful >= 0 {
		reason += fmt.Sprintf(" %s costs less, but is not shown to be within the margin. %s",
			r.models[hopeful].Name, r.whatItWouldTake(hopeful))
	}
	return result.Ranked, reason
}

// whyNotTheLeader completes "it is ... within the margin".
func (r *ranker) whyNotTheLeader() string {
	if r.cheaper(r.chosen, r.best) {
		return "the cheapest that is shown to be"
	}
	if r.models[r.best].Violations > 0 {
		return "free of broken requires, and shown to be"
	}
	return "the first that is shown to be"
}

// unpricedRivals names the models that could have been chosen, had their cost and the chosen one's been known.
func (r *ranker) unpricedRivals() (names []string) {
	for i, model := range r.models {
		unpriced := model.CostPer1000USD == nil || r.models[r.chosen].CostPer1000USD == nil
		if i != r.chosen && model.Standing == result.WithinMargin && model.Violations == 0 && unpriced {
			names = append(names, model.Name)
		}
	}
	return names
}

// cheapestUndecided returns a model that more samples might put in the chosen one's place, or -1.
func (r *ranker) cheapestUndecided() int {
	cheapest := r.chosen
	for i, model := range r.models {
		looksNear := model.Difference == nil || model.Difference.Value > -r.margin
		if model.Standing != result.WithinMargin && looksNear && model.Violations == 0 && r.cheaper(i, cheapest) {
			cheapest = i
		}
	}
	if cheapest == r.chosen {
		return -1
	}
	return cheapest
}

// mostGrowth is the largest multiple of the samples that is worth advising.
const mostGrowth = 100

// whatItWouldTake says how to show that a model is within the margin, if the rates held.
func (r *ranker) whatItWouldTake(model int) string {
	if r.doubted[model] {
		return "Its errors may hide bad answers; mend them first."
	}
	growth := 2.0
	for other, l := range r.leads[model] {
		if other != model && !l.within && !r.beaten(other) {
			// An interval narrows with the square root of the samples.
			ratio := (l.Value - l.Low) / max(0, l.Value+r.margin)
			growth = max(growth, math.Ceil(ratio*ratio))
		}
	}
	switch {
	case !(growth <= mostGrowth):
		return "That would take a wider --margin."
	case r.population:
		return fmt.Sprintf("That would take about %.0f times as many cases, or a wider --margin.", growth)
	}
	samples := growth * math.Ceil(float64(r.models[model].Samples)/float64(len(r.measured)))
	flags := ""
	if r.race != nil && r.race.Decided {
		flags = " with --fixed"
	}
	return fmt.Sprintf("That would take about %.0f samples of each case%s, or a wider --margin.", samples, flags)
}

// warnings are those about the ranking itself. matches has the unshared cases too.
func (r *ranker) warnings(matches []match) (warnings []warn.Warning) {
	var unshared []string
	for _, m := range matches {
		if !m.shared() {
			unshared = append(unshared, m.name)
		}
	}
	if len(unshared) > 0 {
		warnings = append(warnings, warn.New(warn.Unpaired,
			"not every model has %s, left out here (%s); sample all on the same cases",
			text.Count(len(unshared), "case"), text.Some(unshared, 10)))
	}
	warnings = append(warnings, caseSetWarnings(r.shared, len(r.measured), r.population)...)
	for i, model := range r.models {
		add := func(code warn.Code, format string, args ...any) {
			w := warn.New(code, format, args...)
			w.Side = model.Name
			warnings = append(warnings, w)
		}
		if r.doubted[i] {
			warnings = append(warnings, moreErrors(model.Name))
		}
		if model.Violations > 0 {
			add(warn.BrokeRequire, "%s broke a require in %s, so it cannot be chosen; see driftstat eval",
				model.Name, text.Count(model.Violations, "sample"))
		}
		if i != r.chosen {
			continue
		}
		if weak := r.weakCases(); len(weak) > 0 {
			add(warn.Suspect, "%s is near the best on average, but another model does clearly better on %s (%s); "+
				"look at those before you switch", model.Name, text.Count(len(weak), "case"), text.Some(weak, 3))
		}
		if below := failing(column(r.shared, i)); len(below) > 0 {
			add(warn.BelowMinimum, "%s is below its own minimum (%s), whatever the others did; see driftstat eval",
				model.Name, text.Some(below, 3))
		}
	}
	return warnings
}

// weakCases names those on which the chosen model is significantly worse than another.
func (r *ranker) weakCases() (names []string) {
	chosen := summary.RatesOf(runsOf(column(r.measured, r.chosen)))
	weak := make([]bool, len(r.measured))
	for other := range r.models {
		if other == r.chosen {
			continue
		}
		tests := stats.CompareRates(summary.RatesOf(runsOf(column(r.measured, other))), chosen, plan.Confidence)
		for i, p := range tests.Drops {
			weak[i] = weak[i] || significant(p*float64(len(r.models)-1))
		}
	}
	for i, m := range r.measured {
		if weak[i] {
			names = append(names, m.name)
		}
	}
	return names
}

// failing names the cases that fail their own gate.
func failing(cases []*sideCase) (names []string) {
	for _, c := range cases {
		if c.run.Verdict() == result.Fail {
			names = append(names, c.Name)
		}
	}
	return names
}
