package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// conclude names the leader and the chosen model, and says what more it would take to choose better.
func (r *ranker) conclude() (result.Verdict, string) {
	best := r.models[r.best]
	leads := fmt.Sprintf("%s leads at %s", best.Name, r.figure(best))
	margin := points(r.Margin)
	if r.By != "" {
		margin = phrase.PlainPercent(r.Margin)
	}
	rejections := strings.Join(r.rejected, "")
	switch {
	case r.By == "" && best.Passes == 0 && !r.onRatesAlone():
		r.chosen = -1
		return result.Error, "No sample passed on any side, so there is nothing to choose by. See what driftstat eval shows."
	case r.By == "" && r.Unchecked:
		r.chosen = -1
		return result.Inconclusive, "No case has a check, so the pass rates say nothing. Add one, or use --by SCORE."
	case r.chosen < 0 && rejections != "":
		return result.Inconclusive, leads + ", but none is chosen." + rejections +
			" To settle it, rank on one score with --by, or loosen a measure under hold."
	case r.chosen < 0 && best.Standing == result.WithinMargin:
		return result.Inconclusive, leads + ", but none is chosen: each that is near the best broke a require."
	case r.chosen < 0:
		return result.Inconclusive, fmt.Sprintf("%s, but no model is shown to be within %s of the best. %s",
			leads, margin, r.whatItWouldTake(r.best))
	}
	chosen := r.models[r.chosen]
	reason := fmt.Sprintf("Choose %s: it leads at %s, and no other is better by %s or more.",
		chosen.Name, r.figure(chosen), margin)
	if r.chosen != r.best {
		reason = fmt.Sprintf("Choose %s: at %s, it is %s within %s of the best. The leader is %s, at %s.",
			chosen.Name, r.figure(chosen), r.whyNotTheLeader(), margin, best.Name, r.figure(best))
	}
	return result.Ranked, reason + rejections + r.caveats()
}

// figure gives what a model is ranked on.
func (r *ranker) figure(model result.Model) string {
	if r.By != "" {
		return phrase.MeasureName(r.By) + " " + phrase.Amount(r.By, model.Scores[r.By])
	}
	return phrase.Percent(model.PassRate.Value)
}

// caveats returns sentences on what a reader should know before taking the chosen model.
func (r *ranker) caveats() (said string) {
	if weak := r.weakCases(); len(weak) > 0 {
		said += fmt.Sprintf(" Another model does clearly better on %s: %s.",
			text.Count(len(weak), "case"), text.Some(weak, 3))
	}
	if rivals := r.unpricedRivals(); len(rivals) > 0 {
		said += fmt.Sprintf(" %s would do too, but the costs are not all known.", text.Some(rivals, 3))
	}
	if hopeful := r.cheapestUndecided(); hopeful >= 0 {
		said += fmt.Sprintf(" %s costs less, but is not shown to be within the margin. %s",
			r.models[hopeful].Name, r.whatItWouldTake(hopeful))
	}
	for _, model := range r.models {
		if model.Violations > 0 {
			said += fmt.Sprintf(" %s broke a require, so it cannot be chosen.", model.Name)
		}
	}
	return said + r.belowReference(r.chosen, r.models[r.chosen].Name)
}

// whyNotTheLeader completes "it is ... within the margin".
func (r *ranker) whyNotTheLeader() string {
	switch {
	case r.cheaper(r.chosen, r.best) && len(r.unpricedRivals()) == 0 && strings.Join(r.rejected, "") == "":
		return "the cheapest that is shown to be"
	case r.cheaper(r.chosen, r.best):
		return "cheaper than the leader, and shown to be"
	case r.models[r.best].Violations > 0:
		return "free of broken requires, and shown to be"
	}
	return "the first that is shown to be"
}

// unpricedRivals names the models that could have been chosen, had their cost and the chosen one's been known.
func (r *ranker) unpricedRivals() (names []string) {
	for i, model := range r.models {
		unpriced := model.CostPer1000USD == nil || r.models[r.chosen].CostPer1000USD == nil
		if i != r.chosen && r.eligible(i) && unpriced {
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
		open := model.Standing != result.WithinMargin && model.Violations == 0 && r.rejected[i] == ""
		if open && looksNear && r.cheaper(i, cheapest) {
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
		return "Its errors may hide bad answers; fix their cause, or set on_error: fail."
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
	case r.Population:
		return fmt.Sprintf("That would take about %.0f times as many cases, or a wider --margin.", growth)
	}
	samples := growth * math.Ceil(float64(r.models[model].Samples)/float64(len(r.measured)))
	flags := ""
	if r.race != nil && r.race.Decided {
		flags = " with --fixed"
	}
	return fmt.Sprintf("That would take about %.0f samples of each case%s, or a wider --margin.", samples, flags)
}

// weakCases names those on which the chosen model is significantly worse than another.
func (r *ranker) weakCases() (names []string) {
	chosen := r.rates(r.chosen)
	weak := make([]bool, len(r.measured))
	for other := range r.models {
		if other == r.chosen {
			continue
		}
		tests := stats.CompareRates(r.rates(other), chosen, plan.Confidence)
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
