package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A ranking is the view of what compare returns for three sides or more.
type ranking struct {
	*result.Ranking
	labels labels
}

func newRanking(r *result.Ranking) ranking {
	return ranking{r, newLabels(r.Cases, leaderDetail)}
}

const (
	// mostDiffering is how many of the cases on which the models differ the terminal lists.
	mostDiffering = 8
	// modelTitle is the most columns that a model's name takes as a column's title.
	modelTitle = 20
)

func leaderDetail(c result.RankedCase) *result.Detail {
	if len(c.Details) == 0 {
		return nil
	}
	return c.Details[0]
}

func (r ranking) label(c result.RankedCase) string { return r.labels.of(c.Name, leaderDetail(c)) }

func modelName(m result.Model) string { return m.Name }

// standing labels a model by its place, or else by what is shown of it.
func (r ranking) standing(m result.Model) status {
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
func sideListing(change ...field[result.Model]) listing[result.Model] {
	type item = result.Model
	fields := []field[item]{
		{"pass rate", 0, func(m item) string { return phrase.Percent(m.PassRate.Value) }},
		{"90% interval", 2, func(m item) string { return interval("%.1f", m.PassRate, 100) }},
	}
	fields = append(fields, change...)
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

func (r ranking) modelListing() listing[result.Model] {
	type item = result.Model
	var level stats.Estimate
	for _, m := range r.Models {
		if m.Difference != nil {
			level = *m.Difference
		}
	}
	l := sideListing(
		field[item]{"vs best", 1, func(m item) string {
			return when(m.Difference != nil, phrase.Number("%+.1f", 100*orZero(m.Difference).Value))
		}},
		field[item]{intervalName(level), 5, func(m item) string {
			return when(m.Difference != nil, interval("%+.1f", orZero(m.Difference), 100))
		}},
	)
	l.status = r.standing
	return l
}

// caseListing has a column for each model.
func (r ranking) caseListing() listing[result.RankedCase] {
	l := listing[result.RankedCase]{noun: "case", label: r.label}
	for i, m := range r.Models {
		passed := func(c result.RankedCase) string { return passedOf(c.Counts[i]) }
		l.fields = append(l.fields, field[result.RankedCase]{shorten(text.Line(m.Name), modelTitle), i + 1, passed})
	}
	return l
}

func (r ranking) differing() []result.RankedCase {
	return where(r.Cases, func(c result.RankedCase) bool { return c.Spread > 0 })
}

func (r ranking) warnings() *warningSet {
	return warningsOfSides(r.Warnings, mapped(r.Cases, func(c result.RankedCase) string { return c.Name }))
}

// roundsSentence is "" unless the samples were drawn in rounds.
func roundsSentence(s *result.Sequential) string {
	switch {
	case s == nil:
		return ""
	case s.Rounds < s.MaxRounds:
		why := when(s.Decided, ", as the answer was clear")
		return fmt.Sprintf("Stopped after %d of %d rounds%s.", s.Rounds, s.MaxRounds, why)
	}
	return fmt.Sprintf("Took all %s.", text.Count(s.MaxRounds, "round"))
}

// findings say how the samples were drawn.
func (r ranking) findings() (sentences []string) {
	if s := roundsSentence(r.Sequential); s != "" {
		sentences = append(sentences, s)
	}
	if dropped := where(r.Models, func(m result.Model) bool { return m.Dropped }); len(dropped) > 0 {
		sentences = append(sentences, "Dropped early, as clearly worse: "+text.Some(mapped(dropped, modelName), 5)+".")
	}
	return sentences
}

func (r ranking) print(p *page) {
	p.run(runFacts(r.Run, orZero(r.Log)))
	r.modelListing().print(p, r.Models, mostRows)
	if differing := r.differing(); len(differing) > 0 {
		p.gap()
		p.say("They differ on %d of %s, most on these:", len(differing), text.Count(len(r.Cases), "case"))
		r.caseListing().print(p, differing, mostDiffering)
	}
	p.gap()
	p.sayAny(strings.Join(r.findings(), " "))
	p.sayAny(spendSentence(r.Spend))
	p.warnings(r.warnings())
	p.verdict(r.Verdict, r.Reason)
}

func (r ranking) outline() *outline {
	o := &outline{
		Command: "compare", Subject: text.Some(mapped(r.Models, modelName), 5), Verdict: r.Verdict, Reason: r.Reason,
		Run: runFacts(r.Run, orZero(r.Log)), Findings: r.findings(), Warnings: r.warnings(),
		Tests: mapped(r.Models, r.modelRow), charts: r.charts,
	}
	models := r.modelListing().grid("Models", r.Models)
	models.Note = fmt.Sprintf("The chosen model is the cheapest that is shown to be within %.4g points of the best.",
		100*r.Margin)
	for i, m := range r.Models {
		models.Rows[i].Plot = newIntervalPlot(m.PassRate, math.NaN())
	}
	o.Grids = []grid{models}
	setRows(o, r.Cases, r.caseRow, r.caseListing().fields)
	differ := fmt.Sprintf("the models differ on %d", len(r.differing()))
	o.Figures = slices.Concat(r.choiceFigures(), []figure{{"Cases", fmt.Sprint(len(r.Cases)), differ}})
	o.Figures = append(o.Figures, spendFigures(r.Spend)...)
	return o
}

// choiceFigures gives the chosen model's rate and cost, and the best one's if that is another.
func (r ranking) choiceFigures() (figures []figure) {
	add := func(title, name string) {
		for _, m := range where(r.Models, func(m result.Model) bool { return m.Name == name }) {
			cost := when(m.CostPer1000USD != nil, orBlank(m.CostPer1000USD, phrase.Dollars)+" for 1,000")
			figures = append(figures, figure{title, phrase.Percent(m.PassRate.Value), joined(", ", m.Name, cost)})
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

func (r ranking) modelRow(m result.Model) row {
	out := row{Suite: "models", Name: m.Name, Status: r.standing(m)}
	if m.Standing == result.Unmeasured {
		out.Verdict = result.Error
	}
	out.Sentence = fmt.Sprintf("%s: %s passed (%s) over %s, %s.", out.Status.Word,
		phrase.Percent(m.PassRate.Value), rateInterval(m.PassRate), text.Count(m.Samples, "sample"), faults(m.Summary))
	if d := m.Difference; d != nil {
		out.Notes = append(out.Notes, fmt.Sprintf("%+.1f points from the best (%s).", 100*d.Value, pointsInterval(*d)))
	}
	if m.CostPer1000USD != nil {
		out.Notes = append(out.Notes, "1,000 samples cost "+phrase.Dollars(*m.CostPer1000USD)+".")
	}
	return out
}

func (r ranking) caseRow(c result.RankedCase) row {
	out := row{
		Name: c.Name, Label: r.label(c), Keywords: []string{c.Name}, Status: same,
		open: func(v *caseView) { r.open(v, c) },
	}
	out.Sentence = "The models have the same pass rate."
	if c.Spread > 0 {
		out.Status = status{Word: "differs", Tone: neutral}
		out.Sentence = fmt.Sprintf("The best and the worst model are %.0f points apart.", 100*c.Spread)
	}
	return out
}
