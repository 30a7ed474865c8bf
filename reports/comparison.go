package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A comparison is the view of what compare returns. Of a pair it lists the cases, and of a ranking the models.
type comparison struct {
	*result.Comparison
	labels labels
	// measures and drift are a pair's.
	measures measureSet
	drift    driftView
}

func newComparison(r *result.Comparison) comparison {
	c := comparison{Comparison: r}
	c.labels = newLabels(r.Cases, c.mainDetail)
	if r.Pair != nil {
		c.measures = measureSet{All: r.Measures, Then: "baseline", Now: "candidate", label: c.labelOf}
		c.drift = driftView{Drift: r.Drift, Then: "baseline", Now: "candidate", label: c.labelOf}
	}
	return c
}

// detailOf returns one side's detail of a case, or nil.
func detailOf(c result.CaseComparison, side int) *result.Detail {
	if side >= len(c.Details) {
		return nil
	}
	return c.Details[side]
}

// mainDetail is the candidate's, or the leader's.
func (r comparison) mainDetail(c result.CaseComparison) *result.Detail {
	if r.Pair != nil {
		return detailOf(c, 1)
	}
	return detailOf(c, 0)
}

// baselineFailures returns those of a pair's first side.
func baselineFailures(c result.CaseComparison) []result.Failure {
	if len(c.SideFailures) == 0 {
		return nil
	}
	return c.SideFailures[0]
}

// direction says which way a case's samples went, whether or not that is more than noise.
func direction(c result.CaseComparison) status {
	switch {
	case c.Verdict == result.Error:
		return statusOf(result.Error)
	case c.Difference.Value < 0:
		return worse
	case c.Difference.Value > 0:
		return better
	}
	return same
}

// changeStatus is a case's verdict if it has a clear one, and otherwise its direction.
func changeStatus(c result.CaseComparison) status {
	if hasMoved(c) {
		return statusOf(c.Verdict)
	}
	return direction(c)
}

// hasMoved reports whether a case changed by more than noise, or could not be measured.
func hasMoved(c result.CaseComparison) bool {
	return c.Verdict != result.Inconclusive && c.Verdict != result.NoWorse
}

// sortedCases puts the largest changes of each status first.
func (r comparison) sortedCases() []result.CaseComparison {
	return worstFirst(r.Cases, changeStatus, func(c result.CaseComparison) float64 {
		return -math.Abs(c.Difference.Value)
	})
}

func (r comparison) warnings() *warningSet {
	return warningsOfSides(r.Warnings, mapped(r.Cases, func(c result.CaseComparison) string { return c.Name }))
}

func passedOf(c result.Counts) string { return fraction(c.Passes, c.Samples) }

func (r comparison) fields() []field[result.CaseComparison] {
	type item = result.CaseComparison
	var level stats.Estimate
	if len(r.Cases) > 0 {
		level = r.Cases[0].Difference
	}
	return []field[item]{
		{"baseline", 1, func(c item) string { return passedOf(c.Baseline) }},
		{"candidate", 1, func(c item) string { return passedOf(c.Candidate) }},
		{"errors", 3, func(c item) string { return blankIfZero(c.Baseline.Errors + c.Candidate.Errors) }},
		{"change", 0, func(c item) string { return phrase.Number("%+.1f", 100*c.Difference.Value) }},
		{intervalName(level), 2, func(c item) string { return interval("%+.0f", c.Difference, 100) }},
	}
}

func (r comparison) label(c result.CaseComparison) string {
	return r.labels.of(c.Name, r.mainDetail(c))
}

// labelOf is label for a case that is known by its name.
func (r comparison) labelOf(_, name string) string {
	if i := slices.IndexFunc(r.Cases, func(c result.CaseComparison) bool { return c.Name == name }); i >= 0 {
		return r.label(r.Cases[i])
	}
	return name
}

// runFacts leaves out the suite of a sample file, which only repeats a side's name.
func (r comparison) runFacts() []fact {
	run := r.Run
	names := mapped(r.Models, modelName)
	run.Suites = where(run.Suites, func(s string) bool { return !slices.Contains(names, s) })
	return runFacts(run, orZero(r.Log))
}

func (r comparison) subject() string {
	if r.Pair == nil {
		return text.Some(mapped(r.Models, modelName), 5)
	}
	return r.Baseline.Name + " → " + r.Candidate.Name
}

func (r comparison) outline() *outline {
	o := &outline{
		Command: "compare", Subject: r.subject(), Verdict: r.Verdict, Reason: r.Reason,
		Run: r.runFacts(), Findings: r.findings(), Warnings: r.warnings(), charts: r.charts,
	}
	if r.Pair == nil {
		r.outlineRanking(o)
	} else {
		r.outlinePair(o)
	}
	o.Figures = append(o.Figures, spendFigures(r.Spend)...)
	return o
}

func (r comparison) outlinePair(o *outline) {
	o.Advice = r.advice()
	o.Edits = r.edits()
	o.Measures = r.measures
	o.Drift = r.drift
	o.Figures = r.figures()
	setRows(o, r.sortedCases(), r.row, r.fields())
	if !r.hasRates() {
		o.Figures = []figure{{"Cases", fmt.Sprint(len(r.Cases)), r.samplesText()}}
		setRows(o, r.sortedCases(), r.wordingRow, nil)
	}
	if sides := r.measuredSides(); len(sides) > 0 {
		o.Grids = []grid{r.sideListing().grid("Quality, cost and speed", sides)}
	}
	o.Grids = append(o.Grids, r.measures.grids()...)
}

// hasRates is false if the pass rates say nothing, as there is no check and every sample passed.
func (r comparison) hasRates() bool {
	return !r.Unchecked || r.Baseline.Passes < r.Baseline.Samples || r.Candidate.Passes < r.Candidate.Samples ||
		r.Verdict == result.Error
}

// wordingRow is that of a case which has no rate to show.
func (r comparison) wordingRow(c result.CaseComparison) row {
	out := r.row(c)
	out.Status, out.Filters, out.plot = notGated, nil, nil
	if r.drift.holds("", c.Name) {
		out.Status = statusOf(result.Changed)
	}
	out.Sentence = fmt.Sprintf("%d and %d samples, with no check.", c.Baseline.Samples, c.Candidate.Samples)
	return out
}

// findings say how the samples were drawn.
func (r comparison) findings() (sentences []string) {
	switch s := r.Sequential; {
	case s == nil:
		return nil
	case s.Rounds < s.MaxRounds:
		why := when(s.Decided, ", as the answer was clear")
		sentences = []string{fmt.Sprintf("Stopped after %d of %d rounds%s.", s.Rounds, s.MaxRounds, why)}
	default:
		sentences = []string{fmt.Sprintf("Took all %s.", text.Count(s.MaxRounds, "round"))}
	}
	if dropped := where(r.Models, func(m result.Model) bool { return m.Dropped }); len(dropped) > 0 {
		sentences = append(sentences, "Dropped early, as clearly worse: "+text.Some(mapped(dropped, modelName), 5)+".")
	}
	return sentences
}

// measuredSides returns nil unless a side's cost or speed is known, as their other figures are given elsewhere.
func (r comparison) measuredSides() []result.Model {
	if slices.ContainsFunc(r.Models, func(m result.Model) bool { return m.CostUSD != nil || m.Latency != nil }) {
		return r.Models
	}
	return nil
}

func (r comparison) figures() (figures []figure) {
	a, b := r.Baseline, r.Candidate
	if r.PValue != nil {
		rates := phrase.Percent(a.PassRate.Value) + " → " + phrase.Percent(b.PassRate.Value)
		change := phrase.Number("%+.1f points", 100*r.Difference.Value)
		figures = []figure{
			{"Pass rate", rates, r.samplesText()},
			{"Change", change, pointsInterval(r.Difference) + ", p " + pValue(r.PValue)},
		}
	}
	if r.Similarity != nil {
		figures = append(figures, similarityFigure("Similarity", r.Similarity))
	}
	if r.Steps != nil {
		figures = append(figures, stepsFigure(r.Steps))
	}
	figures = append(figures, figure{"Cases", fmt.Sprint(len(r.Cases)), r.directions()})
	if r.DetectableDrop != nil && !statusOf(r.Verdict).needsAction() {
		drop := fmt.Sprintf("%.1f points", 100**r.DetectableDrop)
		figures = append(figures, figure{"Drop it would catch", drop, "about four times in five"})
	}
	return figures
}

func (r comparison) samplesText() string {
	a, b := r.Baseline, r.Candidate
	both := func(x, y int, noun string) string { return fmt.Sprintf("%d and %d %s", x, y, noun) }
	return joined(", ",
		both(a.Samples, b.Samples, "samples"),
		both(a.Errors, b.Errors, "errors"),
		when(a.Retries+b.Retries > 0, both(a.Retries, b.Retries, "retries")),
		when(a.RedrawnErrors+b.RedrawnErrors > 0, both(a.RedrawnErrors, b.RedrawnErrors, "redrawn errors")))
}

// directions returns such as "476 worse, 147 better, 377 same".
func (r comparison) directions() string {
	return byStatus(worstFirst(r.Cases, direction, func(result.CaseComparison) float64 { return 0 }), direction)
}

func similarityFigure(label string, s *result.MeanChange) figure {
	note := intervalName(s.Difference) + " of the change " + interval("%+.3f", s.Difference, 1)
	return figure{label, fmt.Sprintf("%.3f → %.3f", s.Baseline, s.Candidate), note}
}

func stepsFigure(s *result.MeanChange) figure {
	return figure{"Steps", fmt.Sprintf("%.1f → %.1f", s.Baseline, s.Candidate), stepsChange(s)}
}

func (r comparison) advice() string {
	switch r.Verdict {
	case result.Regressed:
		return "Do not ship the candidate before reading where it is worse."
	case result.Error:
		return "This says nothing about the candidate yet. Fix the cause, and compare again."
	case result.Inconclusive:
		return "These samples cannot say whether the candidate is safe to ship."
	}
	if r.drift.Shows() || slices.ContainsFunc(r.Measures, result.Measure.Moved) {
		return "The candidate is no worse, but it answers differently. Read what changed before you ship it."
	}
	return "Nothing in these cases speaks against shipping the candidate" +
		when(len(r.Warnings) > 0, ", apart from the warnings below") + "."
}

func (r comparison) row(c result.CaseComparison) row {
	out := row{
		Suite: r.subject(), Name: c.Name, Label: r.label(c), Keywords: []string{c.Name},
		Status: changeStatus(c), Filters: []status{direction(c)},
		Flag: when(c.Context != nil, "context changed"), Failures: c.Failures, Detail: detailOf(c, 1),
		Before: orZero(detailOf(c, 0)).Passing,
		plot:   newIntervalPlot(c.Difference, 0),
		open:   func(v *caseView) { r.open(v, c) },
	}
	// Most single cases are inconclusive, and only the comparison as a whole can be strict.
	if hasMoved(c) {
		out.Verdict = c.Verdict
	}
	if direction(c) == worse {
		out.Hint = commonestFailure(c.Failures)
	}
	out.Sentence = fmt.Sprintf("%s passed in the baseline and %s in the candidate",
		passedOf(c.Baseline), passedOf(c.Candidate))
	if c.PValue != nil {
		out.Sentence += fmt.Sprintf(": %s points (%s %s), adjusted p %s", phrase.Number("%+.1f", 100*c.Difference.Value),
			intervalName(c.Difference), interval("%+.0f", c.Difference, 100), pValue(c.AdjustedPValue))
	}
	out.Sentence += errorsClause(c.Baseline.Errors+c.Candidate.Errors) + "."
	if out.Status == worse || out.Status == better {
		out.Sentence += " On its own, that may be noise."
	}
	if fault := faultSentence(detailOf(c, 1)); fault != "" {
		out.Notes = []string{fault}
	}
	out.Notes = append(out.Notes, contextChanges(c)...)
	return out
}

// contextChanges describes the documents that one side retrieves more often.
func contextChanges(c result.CaseComparison) (lines []string) {
	add := func(verb string, documents []result.DocumentChange) {
		for _, d := range first(documents, mostPaths) {
			lines = append(lines, fmt.Sprintf("%s (%s → %s samples): %q", verb,
				fraction(d.Baseline, c.Baseline.Samples), fraction(d.Candidate, c.Candidate.Samples), d.Text))
		}
	}
	add("Retrieved less often", orZero(c.Context).Vanished)
	add("Retrieved more often", orZero(c.Context).Appeared)
	return lines
}
