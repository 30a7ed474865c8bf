package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

const (
	// mostDiffering is how many of the cases on which the models differ the terminal lists.
	mostDiffering = 8
	// modelTitle is the most columns that a model's name takes as a column's title.
	modelTitle = 20
)

func modelName(m result.Model) string { return m.Name }

// standing labels a model by its place, or else by what is shown of it.
func (r comparison) standing(m result.Model) status {
	best := r.Best != nil && *r.Best == m.Name
	switch {
	case r.Chosen != nil && *r.Chosen == m.Name:
		return status{Word: when(best, "best, ") + "chosen", Tone: good}
	case m.Standing == result.Unmeasured:
		return status{Word: "UNMEASURED", Tone: broken}
	case m.Violations > 0:
		return status{Word: when(best, "best, ") + "broke require", Tone: bad}
	case best:
		return status{Word: "best", Tone: neutral}
	case m.Standing == result.Undecided:
		return status{Word: "undecided", Tone: doubt}
	}
	return status{Word: strings.ReplaceAll(string(m.Standing), "_", " "), Tone: neutral}
}

// sideListing shows each side's quality, cost and speed. change goes after the pass rate.
func (r comparison) sideListing(change ...field[result.Model]) listing[result.Model] {
	type item = result.Model
	fields := []field[item]{
		{"pass rate", 0, func(m item) string { return phrase.Percent(m.PassRate.Value) }},
		{"90% interval", 2, func(m item) string { return interval("%.1f", m.PassRate, 100) }},
	}
	fields = slices.Concat(fields, r.scoreFields(), change)
	fields = append(fields, []field[item]{
		{"errors", 3, func(m item) string { return blankIfZero(m.Errors) }},
		{"retries", 7, func(m item) string { return blankIfZero(m.Retries) }},
		{"similarity", 6, func(m item) string { return orBlank(m.Similarity, threeDecimals) }},
		{"$/1,000", 0, func(m item) string { return orBlank(m.CostPer1000USD, phrase.Dollars) }},
		{"median", 3, func(m item) string { return when(m.Latency != nil, phrase.Duration(orZero(m.Latency).P50)) }},
		{"p95", 4, func(m item) string { return when(m.Latency != nil, phrase.Duration(orZero(m.Latency).P95)) }},
	}...)
	return listing[item]{noun: "model", label: modelName, fields: fields}
}

func (r comparison) scoreNames() (names []string) {
	for _, m := range r.Models {
		names = slices.AppendSeq(names, maps.Keys(m.Scores))
	}
	return measure.Sorted(names)
}

// scoreFields has a column for the measure that is ranked on, or else for each of the first few scores.
func (r comparison) scoreFields() (fields []field[result.Model]) {
	const mostScores = 2
	names, optional := first(r.scoreNames(), mostScores), 3
	if r.By != "" {
		names, optional = []string{r.By}, 0
	}
	for _, name := range names {
		cell := func(m result.Model) string {
			mean, has := m.Scores[name]
			return when(has, phrase.Amount(name, mean))
		}
		fields = append(fields, field[result.Model]{shorten(text.Line(name), modelTitle), optional, cell})
	}
	return fields
}

// differenceScale returns the format of a difference from the best, and what to multiply it by.
func (r comparison) differenceScale() (format string, scale float64) {
	if r.By != "" {
		return "%+.3g", 1
	}
	return "%+.1f", 100
}

func (r comparison) modelListing() listing[result.Model] {
	type item = result.Model
	var level stats.Estimate
	for _, m := range r.Models {
		if m.Difference != nil {
			level = *m.Difference
		}
	}
	format, scale := r.differenceScale()
	l := r.sideListing(
		field[item]{"vs best", 1, func(m item) string {
			return when(m.Difference != nil, phrase.Number(format, scale*orZero(m.Difference).Value))
		}},
		field[item]{intervalName(level), 5, func(m item) string {
			return when(m.Difference != nil, interval(format, orZero(m.Difference), scale))
		}},
	)
	l.status = r.standing
	return l
}

// caseListing has a column for each model.
func (r comparison) caseListing() listing[result.CaseComparison] {
	l := listing[result.CaseComparison]{noun: "case", label: r.label}
	for i, m := range r.Models {
		passed := func(c result.CaseComparison) string { return passedOf(c.Counts[i]) }
		l.fields = append(l.fields, field[result.CaseComparison]{shorten(text.Line(m.Name), modelTitle), i + 1, passed})
	}
	return l
}

func (r comparison) differing() []result.CaseComparison {
	return where(r.Cases, func(c result.CaseComparison) bool { return c.Spread > 0 })
}

func (r comparison) printRanking(p *page) {
	p.run(r.runFacts())
	r.modelListing().print(p, r.Models, mostRows)
	if differing := r.differing(); len(differing) > 0 {
		p.gap()
		p.say("They differ on %d of %s, most on these:", len(differing), text.Count(len(r.Cases), "case"))
		r.caseListing().print(p, differing, mostDiffering)
	}
	p.gap()
}

func (r comparison) outlineRanking(o *outline) {
	o.Tests = mapped(r.Models, r.modelRow)
	models := r.modelListing().grid("Models", r.Models)
	margin := phrase.Number("%.4g points", 100*r.Margin)
	if r.By != "" {
		margin = phrase.PlainPercent(r.Margin)
	}
	models.Note = "Of the models that are shown to be within " + margin + " of the best, " +
		"the cheapest is chosen, as far as their costs are known."
	for i, m := range r.Models {
		models.Rows[i].Plot = newIntervalPlot(m.PassRate, math.NaN())
	}
	o.Grids = []grid{models}
	setRows(o, r.Cases, r.caseRow, r.caseListing().fields)
	differ := fmt.Sprintf("the models differ on %d", len(r.differing()))
	o.Figures = slices.Concat(r.choiceFigures(), []figure{{"Cases", fmt.Sprint(len(r.Cases)), differ}})
}

// choiceFigures gives the chosen model's rate and cost, and the best one's if that is another.
func (r comparison) choiceFigures() (figures []figure) {
	add := func(title, name string) {
		for _, m := range where(r.Models, func(m result.Model) bool { return m.Name == name }) {
			cost := when(m.CostPer1000USD != nil, orBlank(m.CostPer1000USD, phrase.Dollars)+" for 1,000")
			value := phrase.Percent(m.PassRate.Value)
			if r.By != "" {
				value = r.By + " " + phrase.Amount(r.By, m.Scores[r.By])
			}
			figures = append(figures, figure{title, value, joined(", ", m.Name, cost)})
		}
	}
	if r.Chosen != nil {
		add("Chosen", *r.Chosen)
	}
	if r.Best != nil && *r.Best != orZero(r.Chosen) {
		add("Best", *r.Best)
	}
	return figures
}

func (r comparison) modelRow(m result.Model) row {
	out := row{Suite: "models", Name: m.Name, Status: r.standing(m)}
	if m.Standing == result.Unmeasured {
		out.Verdict = result.Error
	}
	out.Sentence = fmt.Sprintf("%s: %s passed (%s) over %s, %s.", out.Status.Word,
		phrase.Percent(m.PassRate.Value), rateInterval(m.PassRate), text.Count(m.Samples, "sample"), faults(m.Summary))
	if d := m.Difference; d != nil {
		format, scale := r.differenceScale()
		out.Notes = append(out.Notes, fmt.Sprintf("%s %s from the best (%s %s).",
			phrase.Number(format, scale*d.Value), cmp.Or(r.By, "points"), intervalName(*d), interval(format, *d, scale)))
	}
	if m.CostPer1000USD != nil {
		out.Notes = append(out.Notes, "1,000 samples cost "+phrase.Dollars(*m.CostPer1000USD)+".")
	}
	return out
}

func (r comparison) caseRow(c result.CaseComparison) row {
	out := row{
		Name: c.Name, Label: r.label(c), Keywords: []string{c.Name}, Status: same,
		open: func(v *caseView) { r.openRanked(v, c) },
	}
	out.Sentence = "The models have the same pass rate."
	if c.Spread > 0 {
		out.Status = status{Word: "differs", Tone: neutral}
		out.Sentence = fmt.Sprintf("The best and the worst model are %.0f points apart.", 100*c.Spread)
	}
	return out
}
