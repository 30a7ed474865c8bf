package compare

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A field is the sides of a comparison or a ranking, as models to choose among.
// Its lists are in the sides' order.
type field struct {
	models []result.Model
	// leads[a][b] is what is shown of a beside b. The caller sets them, and then calls decide.
	leads [][]lead
	// best and chosen are places in models, or -1.
	best, chosen int
}

// A lead is one model's pass rate less another's.
type lead struct {
	stats.Estimate
	// ahead says that it is shown to be above 0, and within above minus the margin.
	ahead, within bool
}

func reversed(e stats.Estimate) stats.Estimate {
	// Negating a zero would print as -0.
	return stats.Estimate{Value: 0 - e.Value, Low: 0 - e.High, High: 0 - e.Low, Confidence: e.Confidence}
}

func newField(sides []*side, names []string, shared []match) *field {
	f := &field{best: -1, chosen: -1}
	measured := measuredIn(shared)
	for i, s := range sides {
		model := result.Model{Name: names[i], Standing: result.Undecided, Summary: summarizeSide(shared, i)}
		cases := column(shared, i)
		if s.CutShort || unfinished(cases) || tooManyErrors(cases) {
			model.Standing = result.Unmeasured
		}
		for _, c := range cases {
			model.Violations += c.run.Tally.Violations
		}
		model.Similarity = meanSimilarity(column(measured, i))
		addCostAndLatency(&model, s, column(measured, i))
		f.models = append(f.models, model)
		f.leads = append(f.leads, make([]lead, len(sides)))
	}
	return f
}

func measuredIn(shared []match) []match {
	return slices.DeleteFunc(slices.Clone(shared), func(m match) bool { return !m.measured() })
}

// summarizeSide totals one side's measured cases, and the errors of the others too.
func summarizeSide(shared []match, side int) result.Summary {
	summary := summary.Totals(runsOf(column(measuredIn(shared), side)))
	summary.Errors = 0
	for _, c := range column(shared, side) {
		summary.Errors += c.run.Tally.Errors
	}
	return summary
}

func meanSimilarity(cases []*sideCase) *float64 {
	var sum, n float64
	for _, c := range cases {
		if c.Similarity.N > 0 {
			sum += c.Similarity.Mean
			n++
		}
	}
	return summary.Known(sum / n)
}

// beaten reports whether any model is shown to be better than that one.
func (f *field) beaten(model int) bool {
	return slices.ContainsFunc(f.leads, func(leads []lead) bool { return leads[model].ahead })
}

// nearBest reports whether a model is shown to be within the margin of every
// other that may be the best.
func (f *field) nearBest(model int) bool {
	for other, l := range f.leads[model] {
		if other != model && !l.within && !f.beaten(other) {
			return false
		}
	}
	return true
}

// order returns the models' places by falling pass rate, with the beaten ones last.
func (f *field) order() []int {
	var unbeaten, beaten []int
	for i := range f.models {
		if f.beaten(i) {
			beaten = append(beaten, i)
		} else {
			unbeaten = append(unbeaten, i)
		}
	}
	byRate := func(a, b int) int { return cmp.Compare(f.models[b].PassRate.Value, f.models[a].PassRate.Value) }
	slices.SortStableFunc(unbeaten, byRate)
	slices.SortStableFunc(beaten, byRate)
	return append(unbeaten, beaten...)
}

// decide names the best model and the chosen one, and gives each its standing.
func (f *field) decide() {
	order := f.order()
	f.best = order[0]
	for _, i := range order {
		model := &f.models[i]
		if i != f.best {
			model.Difference = &f.leads[i][f.best].Estimate
		}
		switch {
		case f.nearBest(i):
			model.Standing = result.WithinMargin
		case f.beaten(i):
			model.Standing = result.Beaten
		}
		if model.Standing == result.WithinMargin && model.Violations == 0 && (f.chosen < 0 || f.cheaper(i, f.chosen)) {
			f.chosen = i
		}
	}
}

// cheaper is false unless both costs are known.
func (f *field) cheaper(a, b int) bool {
	own, other := f.models[a].CostPer1000USD, f.models[b].CostPer1000USD
	return own != nil && other != nil && *own < *other
}

// name returns nil for the place -1.
func (f *field) name(model int) *string {
	if model < 0 {
		return nil
	}
	return new(f.models[model].Name)
}

// raceOf returns the rounds that the sides were drawn in together, or nil.
func raceOf(sides []*side) *plan.Race {
	if logOf(sides) == nil {
		return nil
	}
	return sides[0].run.Race()
}

// logOf returns the log that holds all the sides, or nil.
func logOf(sides []*side) *string {
	if sides[0].run != sides[1].run {
		return nil
	}
	return &sides[0].run.Path
}

// servedModelsOf returns the versions that answered on any side.
func servedModelsOf(sides []*side) (models []string) {
	for _, s := range sides {
		models = summary.Union(models, summary.RunOf(s.run).ServedModels)
	}
	return models
}

func spendOfSides(sides []*side) result.Spend {
	var runs []*engine.Run
	for _, s := range sides {
		runs = append(runs, s.run)
	}
	return summary.SpendOf(slices.Compact(runs)...)
}

func sequentialOf(race *plan.Race) *result.Sequential {
	if race == nil {
		return nil
	}
	return &result.Sequential{Rounds: race.Rounds, MaxRounds: race.MaxRounds, Decided: race.Decided}
}
