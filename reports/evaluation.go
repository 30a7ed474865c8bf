package reports

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// An evaluation is the view of what eval and run return.
type evaluation struct {
	*result.Result
	labels   labels
	measures measureSet
	drift    driftView
	// unchecked says that no case has a check and no sample failed, so that there is no pass rate to speak of.
	unchecked bool
}

func newEvaluation(r *result.Result) evaluation {
	e := evaluation{Result: r, labels: newLabels(r.Cases, func(c result.CaseResult) *result.Detail { return c.Detail })}
	e.measures = measureSet{All: r.Measures, Then: "approved", Now: "this run", label: e.labelOf}
	e.drift = driftView{Drift: r.Drift, Then: e.measures.Then, Now: e.measures.Now, label: e.labelOf}
	hasRate := func(c result.CaseResult) bool { return !c.NoCheck || c.Passes < c.Samples }
	e.unchecked = len(r.Cases) > 0 && !slices.ContainsFunc(r.Cases, hasRate)
	return e
}

// hasRates is false for run, as one sample says nothing of a rate.
func (e evaluation) hasRates() bool { return e.Command != "run" && !e.unchecked }

func (e evaluation) sortedCases() []result.CaseResult {
	return worstFirst(e.Cases, e.status, func(c result.CaseResult) float64 { return c.PassRate.Value })
}

// label names a case, with its suite if the result has several.
func (e evaluation) label(c result.CaseResult) string {
	return when(len(e.Suites) > 1, c.Suite+"/") + e.labels.of(c.Name, c.Detail)
}

// labelOf is label for a case that is known by its name. suite is "" unless there are several.
func (e evaluation) labelOf(suite, name string) string {
	for _, c := range e.Cases {
		if c.Name == name && (suite == "" || c.Suite == suite) {
			return e.label(c)
		}
	}
	return name
}

func (e evaluation) warnings() *warningSet { return newWarningSet(e.Warnings, len(e.Suites) > 1) }

func approvedRate(a *result.Approved) *float64 {
	if a == nil {
		return nil
	}
	return new(share(a.Passes, a.Samples))
}

// fields are the columns that follow a case's name and status in every table.
func (e evaluation) fields() []field[result.CaseResult] {
	type item = result.CaseResult
	return append([]field[item]{
		{"passed", 0, func(c item) string { return fraction(c.Passes, c.Samples) }},
		{"errors", 2, func(c item) string { return blankIfZero(c.Errors) }},
		{"retries", 4, func(c item) string { return blankIfZero(c.Retries) }},
		{"redrawn", 4, func(c item) string { return blankIfZero(c.RedrawnErrors) }},
		{"rate", 3, func(c item) string { return when(e.hasRates(), phrase.Percent(c.PassRate.Value)) }},
		{intervalName(e.Summary.PassRate), 1, func(c item) string {
			return when(e.hasRates(), interval("%.1f", c.PassRate, 100))
		}},
		{"approved", 1, func(c item) string {
			return when(!e.unchecked, orBlank(approvedRate(c.Approved), phrase.WholePercent))
		}},
		{"floor", 2, func(c item) string { return orBlank(c.Floor, phrase.WholePercent) }},
	}, e.scoreFields()...)
}

// scoreFields has a column for each of the suite's first few scores.
func (e evaluation) scoreFields() (fields []field[result.CaseResult]) {
	const mostScores, longestTitle = 2, 12
	for _, name := range e.measures.names() {
		if measure.BuiltIn(name) || len(fields) == mostScores {
			break
		}
		title := text.Clip(text.Line(name), longestTitle)
		fields = append(fields, field[result.CaseResult]{title, 3, func(c result.CaseResult) string {
			m := findMeasure(c.Measures, name)
			return when(m != nil, phrase.Amount(name, orZero(m).Value))
		}})
	}
	return fields
}

func (e evaluation) outline() *outline {
	o := &outline{
		Command: "eval", Verdict: e.Verdict, Reason: e.Reason, Advice: e.advice(),
		Run: runFacts(e.Run, e.Log), Findings: e.findings(), Warnings: e.warnings(), Measures: e.measures,
		Approve: e.ApproveCommand, Drift: e.drift, Bound: e.bound(),
	}
	// A log names its own command, so even that is not taken on trust.
	if e.Command == "run" {
		o.Command = "run"
	}
	suiteName := func(s result.SuiteResult) string { return s.Name + when(s.Model != "", " ("+s.Model+")") }
	o.Subject = text.Some(mapped(e.Suites, suiteName), 3)
	// Opening a case gives its interval and its floor.
	plain := where(e.fields(), func(f field[result.CaseResult]) bool {
		return f.title != "floor" && f.title != intervalName(e.Summary.PassRate)
	})
	setRows(o, e.sortedCases(), e.row, plain)
	s := e.Summary
	if e.hasRates() {
		o.Figures = []figure{{"Pass rate", phrase.Percent(s.PassRate.Value), rateInterval(s.PassRate)}}
		o.charts = e.charts
	}
	o.Figures = append(o.Figures, o.casesFigure(), figure{"Samples", fmt.Sprint(s.Samples), faults(s)})
	if k := min(5, len(s.PassHatK)); e.hasRates() && k > 1 && !e.isAdaptive() {
		o.Figures = append(o.Figures, figure{
			fmt.Sprintf("All of %d tries pass", k), phrase.Percent(s.PassHatK[k]),
			fmt.Sprintf("any of %d: %s", k, phrase.Percent(s.PassAtK[k])),
		})
	}
	o.Figures = append(o.Figures, spendFigures(e.Spend)...)
	if spent := orZero(e.Judge).Spend; spent != nil {
		o.Figures = append(o.Figures, service{"Checking the judge", spent}.figure())
	}
	o.CasesFirst = e.casesFirst()
	measures := e.measures.grids()
	for i := range measures {
		measures[i].AfterCases = measures[i].AfterCases || o.CasesFirst
	}
	o.Grids = slices.Concat(measures, checkGrids(o.Rows), e.groupGrids())
	return o
}

// casesFirst reports whether a case needs action for a cause of its own.
func (e evaluation) casesFirst() bool {
	return slices.ContainsFunc(e.Cases, func(c result.CaseResult) bool {
		return statusOf(c.Verdict).needsAction() && e.hasOwnCause(c)
	})
}

// hasOwnCause is false for a case that only shares the move of a measure in its whole suite.
func (e evaluation) hasOwnCause(c result.CaseResult) bool {
	whole, _, moved := e.move(c)
	return !moved || whole.OnlyCases || c.Passes < c.Samples
}

// faults returns such as "2 errors, 5 retries".
func faults(s result.Summary) string {
	return joined(", ", text.Count(s.Errors, "error"), repeats(s.Retries, s.RedrawnErrors))
}

// repeats counts the calls that were made again, or returns "".
func repeats(retries, redrawn int) string {
	return joined(", ",
		when(retries > 0, retriesText(retries)),
		when(redrawn > 0, text.Count(redrawn, "redrawn error")))
}

// isAdaptive reports whether the result is free of the statistical and observed gates.
func (e evaluation) isAdaptive() bool {
	adaptive := func(c result.CaseResult) bool { return c.Gate == result.AdaptiveGate || c.Approved != nil }
	other := func(c result.CaseResult) bool { return !adaptive(c) && c.Gate != result.NoGate }
	return slices.ContainsFunc(e.Cases, adaptive) && !slices.ContainsFunc(e.Cases, other)
}

const approvePurpose = "If this is meant:"
