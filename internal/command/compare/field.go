package compare

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A field is the sides of a comparison, as models to choose among. Its lists are in the sides' order.
type field struct {
	models []result.Model
	// leads[a][b] is what is shown of a beside b. The caller sets them, and then calls decide.
	leads [][]lead
	// best and chosen are places in models, or -1.
	best, chosen int
	// quality is what they are ranked on. Higher is better.
	quality func(result.Model) float64
}

// A lead is one model's quality less another's.
type lead struct {
	stats.Estimate
	// ahead says that it is shown to be above 0, and within above minus the margin.
	ahead, within bool
}

func reversed(e stats.Estimate) stats.Estimate {
	// Negating a zero would print as -0.
	return stats.Estimate{Value: 0 - e.Value, Low: 0 - e.High, High: 0 - e.Low, Confidence: e.Confidence}
}

// newField takes the measure that the sides are ranked on, or "".
func newField(sides []*side, shared []match, by string) *field {
	f := &field{best: -1, chosen: -1, quality: func(m result.Model) float64 { return m.PassRate.Value }}
	names := sideNames(sides)
	for i, s := range sides {
		model := result.Model{Name: names[i], Standing: result.Undecided, Summary: summarizeSide(shared, i)}
		cases := column(shared, i)
		if s.run.CutShort || unfinished(cases) || tooManyErrors(cases) {
			model.Standing = result.Unmeasured
		}
		for _, c := range cases {
			model.Violations += c.Tally.Violations
		}
		addMeans(&model, s, column(matchesWhere(shared, match.measured), i), by)
		f.models = append(f.models, model)
		f.leads = append(f.leads, make([]lead, len(sides)))
	}
	return f
}

// addMeans gives a model its similarity, scores, cost and speed, from cases that have a sample.
func addMeans(model *result.Model, s *side, cases []*sideCase, by string) {
	model.Similarity = meanOver(cases, measure.Similarity)
	model.Scores = map[string]float64{}
	for _, c := range cases {
		for _, name := range c.Digest.Measures.Names() {
			if _, known := model.Scores[name]; !known && !measure.BuiltIn(name) {
				model.Scores[name] = measure.Round(*meanOver(cases, name))
			}
		}
	}
	if mean := meanOver(cases, by); mean != nil {
		model.Scores[by] = measure.Round(*mean)
	}
	addCostAndLatency(model, s, cases)
}

// summarizeSide totals one side's measured cases, and the errors of the others too.
func summarizeSide(shared []match, side int) result.Summary {
	summary := summary.Totals(runsOf(column(matchesWhere(shared, match.measured), side)))
	summary.Errors = 0
	for _, c := range column(shared, side) {
		summary.Errors += c.Tally.Errors
	}
	return summary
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

// order returns the models' places by falling quality, with the beaten ones last.
func (f *field) order() []int {
	var unbeaten, beaten []int
	for i := range f.models {
		if f.beaten(i) {
			beaten = append(beaten, i)
		} else {
			unbeaten = append(unbeaten, i)
		}
	}
	byQuality := func(a, b int) int { return cmp.Compare(f.quality(f.models[b]), f.quality(f.models[a])) }
	slices.SortStableFunc(unbeaten, byQuality)
	slices.SortStableFunc(beaten, byQuality)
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
	}
	f.pick()
}

// eligible reports whether a model would do.
func (f *field) eligible(model int) bool {
	return f.models[model].Standing == result.WithinMargin && f.models[model].Violations == 0
}

// pick chooses the cheapest model that would do.
func (f *field) pick() {
	f.chosen = -1
	for _, i := range f.order() {
		if f.eligible(i) && (f.chosen < 0 || f.cheaper(i, f.chosen)) {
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
