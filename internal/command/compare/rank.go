package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A ranker holds what a Ranking is worked out from.
type ranker struct {
	*field
	sides      []*side
	margin     float64
	population bool
	// race is nil unless the samples were drawn in rounds.
	race *plan.Race
	// shared are the cases on every side; measured are those with samples on each.
	shared, measured []match
	// doubted marks the models whose errors took away something that was shown in their favour.
	doubted []bool
}

func rank(sides []*side, given settings.Settings) *result.Ranking {
	matches := matchCases(sides)
	names := sideNames(sides)
	r := &ranker{
		sides: sides, margin: marginOf(given), population: given.Population, race: raceOf(sides),
		shared:  slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return !m.shared() }),
		doubted: make([]bool, len(sides)),
	}
	r.measured = measuredIn(r.shared)
	r.field = newField(sides, names, r.shared)
	ranking := &result.Ranking{
		Format: result.Format, Log: logOf(sides), Strict: given.Strict, Margin: r.margin,
		Sequential: sequentialOf(r.race), Spend: spendOfSides(sides),
		Verdict: result.Error, Reason: r.whyUnmeasured(),
	}
	if ranking.Log != nil {
		ranking.Run = summary.RunOf(sides[0].run)
	}
	ranking.Run.ServedModels = servedModelsOf(sides)
	if ranking.Reason == "" {
		r.measureLeads()
		r.decide()
		ranking.Verdict, ranking.Reason = r.conclude()
	} else {
		r.summarizeApart()
	}
	ranking.Best = r.name(r.best)
	ranking.Chosen = r.name(r.chosen)
	order := r.order()
	for _, i := range order {
		r.models[i].Dropped = r.race != nil && r.race.Dropped(i)
		ranking.Models = append(ranking.Models, r.models[i])
	}
	ranking.Cases = rankCases(r.shared, order)
	ranking.Warnings = append(sideWarnings(sides, names, len(r.shared)), r.warnings(matches)...)
	return ranking
}

// whyUnmeasured returns "" if the models can be ranked.
func (r *ranker) whyUnmeasured() string {
	if len(r.shared) == 0 {
		return "The models share no case."
	}
	var erring []string
	for i, s := range r.sides {
		if s.CutShort || unfinished(column(r.shared, i)) {
			return "A run is unfinished."
		}
		if r.models[i].Standing == result.Unmeasured || len(r.measured) == 0 && r.models[i].Errors > 0 {
			erring = append(erring, r.models[i].Name)
		}
	}
	if len(erring) == 0 && len(r.measured) > 0 {
		return ""
	}
	return fmt.Sprintf("Too many samples of %s ended in errors to judge, past max_error_rate. "+
		"Mend the cause, or leave out those models or cases.", text.Some(erring, 3))
}

// summarizeApart gives each model the figures of its own samples, so that one
// that could not be measured does not blank out the others.
func (r *ranker) summarizeApart() {
	for i := range r.models {
		cases := column(r.shared, i)
		r.models[i].Summary = summary.Totals(runsOf(cases))
		cases = slices.DeleteFunc(cases, func(c *sideCase) bool { return c.Samples == 0 })
		r.models[i].Similarity = meanSimilarity(cases)
		addCostAndLatency(&r.models[i], r.sides[i], cases)
	}
}

// measureLeads sets every model beside every other.
func (r *ranker) measureLeads() {
	rates := make([][]stats.CaseRate, len(r.sides))
	for i := range r.sides {
		rates[i] = summary.RatesOf(runsOf(column(r.measured, i)))
	}
	raced := r.race != nil && !r.population
	for a := range r.sides {
		for b := range a {
			var difference stats.Estimate
			if raced {
				difference = r.race.Ranks.Difference(a, b)
			} else {
				difference = r.difference(rates[a], rates[b])
			}
			r.setLead(a, b, difference)
			r.setLead(b, a, reversed(difference))
		}
	}
}

// difference estimates own's mean rate less other's. The ends of all the pairs'
// intervals share Alpha, so that they hold together.
func (r *ranker) difference(own, other []stats.CaseRate) stats.Estimate {
	models := float64(len(r.sides))
	confidence := 1 - 2*plan.Alpha/(models*(models-1))
	var estimate stats.Estimate
	if r.population {
		estimate = comparePopulation(other, own, confidence).Estimate
	} else {
		estimate = stats.CompareRates(other, own, confidence).Mean.Estimate
	}
	estimate.Confidence = 1 - plan.Alpha
	return estimate
}

// setLead notes what the difference shows of a beside b. If a errs more, that
// must hold with errors counted as failures too.
func (r *ranker) setLead(a, b int, difference stats.Estimate) {
	shown := lead{Estimate: difference, ahead: difference.Low > 0, within: difference.Low > -r.margin}
	if r.race != nil && !r.population && r.margin >= r.race.Margin {
		shown.within = shown.within || r.race.Within(a, b)
	}
	r.leads[a][b] = shown
	if !shown.within || !errsMore(column(r.shared, a), column(r.shared, b)) {
		return
	}
	cases := countable(r.shared)
	counted := r.difference(ratesCountingErrors(column(cases, a)), ratesCountingErrors(column(cases, b)))
	r.leads[a][b].ahead = shown.ahead && counted.Low > 0
	r.leads[a][b].within = counted.Low > -r.margin
	r.doubted[a] = r.doubted[a] || r.leads[a][b] != shown
}

// rankCases lists the cases with each model's counts in the given order, those that differ most first.
func rankCases(shared []match, order []int) []result.RankedCase {
	shared = slices.Clone(shared)
	slices.SortStableFunc(shared, func(a, b match) int { return cmp.Compare(disagreement(b), disagreement(a)) })
	cases := []result.RankedCase{}
	for _, m := range shared {
		ranked := result.RankedCase{Name: m.name}
		lowest, highest := 1.0, 0.0
		for _, i := range order {
			c := m.sides[i].run
			ranked.Counts = append(ranked.Counts, summary.CountsIn(c))
			ranked.Failures = append(ranked.Failures, summary.FailuresOf(c, c.UsualPath()))
			ranked.Details = append(ranked.Details, c.Detail())
			if c.Tally.N > 0 {
				lowest = min(lowest, c.Tally.Rate())
				highest = max(highest, c.Tally.Rate())
			}
		}
		ranked.Spread = max(0, highest-lowest)
		cases = append(cases, ranked)
	}
	return cases
}

// disagreement is the sum of squares between the models' rates of a case. It
// weighs each by its samples, so a model that was dropped early counts for little.
func disagreement(m match) float64 {
	var pooled stats.Count
	for _, c := range m.sides {
		pooled.Passes += c.run.Tally.Passes
		pooled.N += c.Samples
	}
	sum := 0.0
	for _, c := range m.sides {
		if c.Samples > 0 {
			gap := c.run.Tally.Rate() - pooled.Rate()
			sum += float64(c.Samples) * gap * gap
		}
	}
	// Whole millionths, so that equal cases keep their order on every platform.
	return math.Round(1e6 * sum)
}
