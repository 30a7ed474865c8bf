package reports

import (
	"cmp"
	"fmt"
	"math"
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
	// unchecked says that no case has a check, so that there is no pass rate to speak of.
	unchecked bool
}

func newEvaluation(r *result.Result) evaluation {
	e := evaluation{Result: r, labels: newLabels(r.Cases, func(c result.CaseResult) *result.Detail { return c.Detail })}
	e.measures = measureSet{All: r.Measures, Then: "approved", Now: "this run", label: e.labelOf}
	e.drift = driftView{Drift: r.Drift, Then: e.measures.Then, Now: e.measures.Now, label: e.labelOf}
	e.unchecked = len(r.Cases) > 0 && len(where(r.Cases, e.heldByWording)) == len(r.Cases)
	return e
}

// hasRates is false for run, as one sample says nothing of a rate.
func (e evaluation) hasRates() bool { return e.Command != "run" && !e.unchecked }

// heldByWording reports whether a case has no gate, and needs none, as its answers are held to the approved ones.
func (e evaluation) heldByWording(c result.CaseResult) bool {
	return c.Gate == result.NoGate && e.Drift != nil && c.Passes == c.Samples
}

// move returns the measure that has moved in the suite and in this case, if one has.
func (e evaluation) move(c result.CaseResult) (whole result.Measure, own result.CaseMeasure, ok bool) {
	return e.measures.behind(when(len(e.Suites) > 1, c.Suite), c.Measures)
}

// status never shows as passed a case that nothing could have failed, or one that has a part in the suite's verdict.
func (e evaluation) status(c result.CaseResult) status {
	s := statusOf(c.Verdict)
	moved, _, hasMoved := e.move(c)
	switch {
	case c.Change == result.NewlyFailing:
		return newlyFailing
	case s.Tone != good:
		return s
	case hasMoved && moved.Verdict == result.Fail, c.Change == result.LooksWorse:
		return worse
	case e.Together != nil && e.Together.Failed && c.PassRate.Value < referenceOf(c):
		return worse
	case c.Change == result.StillWeak:
		return stillWeak
	case c.Gate == result.NoGate && !e.heldByWording(c):
		return notGated
	case c.Change == result.Fixed:
		return fixed
	case hasMoved, e.drift.holds(when(len(e.Suites) > 1, c.Suite), c.Name):
		return statusOf(result.Changed)
	}
	return s
}

// flag returns what the case's status leaves unsaid.
func (e evaluation) flag(c result.CaseResult) string {
	s := e.status(c)
	return joined(", ",
		when(c.Flaky, "flaky"),
		when(c.Change == result.StillWeak && s != stillWeak, stillWeak.Word),
		when(c.Change == result.Fixed && s != fixed, fixed.Word),
		when(c.Gate == result.NoGate && s == stillWeak, notGated.Word))
}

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
		{"approved", 1, func(c item) string { return orBlank(approvedRate(c.Approved), phrase.WholePercent) }},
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
	o.Grids = slices.Concat(e.measures.grids(), checkGrids(o.Rows), e.groupGrids())
	return o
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

// findings say how the suites stand as wholes.
func (e evaluation) findings() (sentences []string) {
	for _, s := range e.Suites {
		if s.Floor > 0 {
			sentences = append(sentences, fmt.Sprintf("Floor of %s: %s, against %s (%s): %s.",
				s.Name, phrase.Percent(s.Floor), phrase.Percent(s.PassRate.Value), interval("%.1f", s.PassRate, 100),
				statusOf(s.FloorVerdict).Word))
		}
	}
	if t := e.Together; t != nil && t.Failed {
		reference := "as the minimum"
		if slices.ContainsFunc(e.Cases, func(c result.CaseResult) bool { return c.Approved != nil }) {
			reference = "when approved"
		}
		sentences = append(sentences, fmt.Sprintf("Taken together, the cases fell: %s passed, against %s %s.",
			phrase.Percent(t.Rate), phrase.Percent(t.Reference), reference))
	}
	if e.Verdict == result.Fail {
		sentences = append(sentences, judgeFindings(e.Judge)...)
	}
	return append(sentences, e.ownChanges()...)
}

// judgeFindings says what came of asking whether it was the judge that changed. checked may be nil.
func judgeFindings(checked *result.JudgeCheck) []string {
	if skipped := orZero(checked).Skipped; skipped != "" {
		return []string{"The judge may have changed, and could not be checked: " + skipped + "."}
	}
	return mapped(orZero(checked).Grades, func(g result.Regrade) string {
		return cmp.Or(when(g.Changed, "The judge changed too: "), "It was not the judge: ") + phrase.Regraded(g) + "."
	})
}

// bound says how far the cases of a run that passed may have fallen unseen, or is "".
func (e evaluation) bound() string {
	var floors []float64
	for _, c := range e.Cases {
		if orZero(c.Floor) > 0 {
			floors = append(floors, *c.Floor)
		}
	}
	if len(floors) == 0 || e.Verdict != result.Pass && e.Verdict != result.Changed {
		return ""
	}
	subject := cmp.Or(when(len(floors) == len(e.Cases), "every case"), "each of "+text.Count(len(floors), "case"))
	lowest, highest := phrase.WholePercent(slices.Min(floors)), phrase.WholePercent(slices.Max(floors))
	if lowest == highest {
		return fmt.Sprintf("With 95%% confidence, %s passes more than %s of the time.", subject, lowest)
	}
	return fmt.Sprintf("With 95%% confidence, %s passes more often than its floor. "+
		"A floor lies some way under the rate that the case is held to: here from %s to %s.", subject, lowest, highest)
}

// ownChanges says what is known to have changed since the approval, or that nothing has where that would be asked.
func (e evaluation) ownChanges() []string {
	sentences := e.modelChanges()
	approved := where(e.Cases, func(c result.CaseResult) bool { return c.Approved != nil })
	edited := where(approved, func(c result.CaseResult) bool { return c.Approved.PromptChanged })
	if len(edited) > 0 {
		sentences = append(sentences, "The prompt has changed since approval in "+someCases(mapped(edited, e.label))+".")
	}
	if len(sentences) > 0 || len(approved) == 0 || e.Verdict != result.Changed && e.Verdict != result.Fail {
		return sentences
	}
	if approved[0].Approved.Model == "" || len(e.Run.ServedModels) == 0 {
		return []string{"The suite's prompts are as they were when approved. The target does not say which model it used."}
	}
	return []string{"The suite's prompts and the served model are as they were when approved."}
}

// modelChanges names each suite's served model, if it is not the one that was approved.
func (e evaluation) modelChanges() (sentences []string) {
	for _, s := range e.Suites {
		i := slices.IndexFunc(e.Cases, func(c result.CaseResult) bool {
			then := orZero(c.Approved).Model
			return c.Suite == s.Name && then != "" && len(s.ServedModels) > 0 && !slices.Contains(s.ServedModels, then)
		})
		if i >= 0 {
			sentences = append(sentences, fmt.Sprintf("The served model of %s is %s; it was %s when approved.",
				s.Name, text.Some(s.ServedModels, 3), e.Cases[i].Approved.Model))
		}
	}
	return sentences
}

func (e evaluation) advice() string {
	has := func(is func(result.CaseResult) bool) bool { return slices.ContainsFunc(e.Cases, is) }
	switch {
	case e.Verdict == result.Error && orZero(e.Judge).Changed:
		return "This says nothing about quality, for better or worse."
	case e.Verdict == result.Error:
		return "This says nothing about quality yet. Fix the cause, then finish the run with --resume."
	case e.Verdict == result.Inconclusive:
		return "Nothing is shown to be worse, but do not count this run as a pass."
	case e.Verdict == result.Changed:
		return "Read what is different. If it is fine, approve it."
	case e.OK() && has(func(c result.CaseResult) bool { return c.Change == result.Fixed }):
		return "Nothing is worse. Approve the fixed cases again, so that they are held to their better rate."
	case e.OK() && len(e.warnings().Groups) > 0:
		return "Read the " + text.Count(len(e.warnings().Groups), "warning") + " before you rely on this."
	case e.OK():
		return "No action is needed."
	case has(func(c result.CaseResult) bool { return c.Change == result.NewlyFailing && c.Command != "" }):
		return "Fix the failing cases or, if the change is meant, approve it."
	case e.ApproveCommand != "":
		return "Find the cause or, if the change is meant, approve it."
	case has(func(c result.CaseResult) bool { return c.Verdict == result.Fail }):
		return "Fix the failing cases."
	}
	return "Look for a cause that the cases share, such as the model or the system prompt."
}

func (e evaluation) row(c result.CaseResult) row {
	r := row{
		Suite: c.Suite, Name: c.Name, Label: e.label(c), Verdict: c.Verdict, Status: e.status(c), Flag: e.flag(c),
		Keywords: append([]string{c.Name, c.Task}, c.Tags...), Sentence: e.sentence(c), Notes: e.notes(c),
		Command: c.Command, Failures: c.Failures, Error: c.Error, Detail: c.Detail, Before: orZero(c.Approved).Typical,
		open: func(v *caseView) { e.open(v, c) },
	}
	r.Explain = r.Status == notGated && len(c.Failures) > 0
	r.Hint = joined("; ", when(r.Status.Tone == bad, faultName(c.Detail)), hintOf(r.Status, c.Failures, c.Error))
	if c.Verdict == result.Inconclusive && c.Errors == 0 {
		seen := cmp.Or(when(c.Passes == c.Samples, "none failed"), "it may be fine")
		r.Hint = joined("; ", seen+", but it had too few samples to be sure", r.Hint)
	}
	if r.Status == statusOf(result.Pass) && c.Passes < c.Samples && e.hasRates() {
		r.Hint = "in line with " + cmp.Or(when(c.Approved != nil, "its approval"), "its minimum")
	}
	r.Purpose = commandPurpose(c)
	r.Summary = c.Reason
	if _, m, ok := e.move(c); ok && !m.Failed {
		move := phrase.Move(m.Name, *m.Approved, m.Value)
		r.Hint = joined("; ", move, r.Hint)
		r.Notes = append([]string{"Its " + move + "."}, r.Notes...)
	}
	if e.hasRates() {
		r.plot = newIntervalPlot(c.PassRate, referenceOf(c))
	}
	return r
}

// commandPurpose says when to run a case's Command.
func commandPurpose(c result.CaseResult) string {
	switch {
	case c.Change == result.Fixed:
		return "To hold it there:"
	case c.Passes == 0:
		// Approved as it is, the case could never fail again.
		return "If this is meant, correct its checks, then:"
	}
	return approvePurpose
}

const approvePurpose = "If this is meant:"

// referenceOf returns the rate that a case was held to, or NaN.
func referenceOf(c result.CaseResult) float64 {
	switch {
	case c.Approved != nil:
		return *approvedRate(c.Approved)
	case c.Gate == result.NoGate:
		return math.NaN()
	}
	return c.MinPassRate
}

func (e evaluation) sentence(c result.CaseResult) string {
	if c.Samples == 0 {
		return "No sample was scored" + errorsClause(c.Errors) + "."
	}
	s := fmt.Sprintf("%d of %s passed", c.Passes, text.Count(c.Samples, "sample"))
	if e.hasRates() {
		s += fmt.Sprintf(": %s (%s)", phrase.Percent(c.PassRate.Value), rateInterval(c.PassRate))
	}
	switch {
	case c.Approved != nil:
		s += fmt.Sprintf(", against %d of %d when approved", c.Approved.Passes, c.Approved.Samples)
	case e.hasRates() && c.Gate != result.NoGate:
		s += ", against a minimum of " + phrase.PlainPercent(c.MinPassRate)
	}
	return s + errorsClause(c.Errors) + "."
}

// notes say what a case's counts do not.
func (e evaluation) notes(c result.CaseResult) []string {
	floor := orBlank(c.Floor, phrase.WholePercent)
	repeated := repeats(c.Retries, c.RedrawnErrors)
	notes := []string{
		phrase.Sentence(c.Reason),
		faultSentence(c.Detail),
		when(c.Gate == result.NoGate && !e.heldByWording(c), "It is not gated: no pass rate could fail it."),
		when(floor != "" && c.Verdict == result.Pass, "It is shown to be above its floor of "+floor+"."),
		when(floor != "" && c.Verdict == result.Inconclusive, "It is not shown to be above its floor of "+floor+"."),
		when(floor != "" && statusOf(c.Verdict).needsAction(), "Its floor is "+floor+"."),
		when(c.RequireHeld > 0, "Its invariants held for "+text.Count(c.RequireHeld, "sample")+"."),
		when(repeated != "", "It took "+repeated+"."),
	}
	return where(notes, func(s string) bool { return s != "" })
}
