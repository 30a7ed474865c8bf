package reports

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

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
	case c.Gate == result.NoGate:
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
	if _, m, ok := e.move(c); ok {
		move := phrase.Move(m.Name, *m.Approved, m.Value)
		// A case that failed by its checks leads with those.
		if r.Hint == "" || !r.Status.needsAction() {
			r.Hint = joined("; ", move, r.Hint)
		}
		if !strings.Contains(c.Reason, move) {
			r.Notes = append([]string{"Its " + move + "."}, r.Notes...)
		}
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
		when(c.Gate == result.NoGate, "It is not gated: no pass rate could fail it."),
		when(floor != "" && c.Verdict == result.Pass, "It is shown to be above its floor of "+floor+"."),
		when(floor != "" && c.Verdict == result.Inconclusive, "It is not shown to be above its floor of "+floor+"."),
		when(floor != "" && statusOf(c.Verdict).needsAction(), "Its floor is "+floor+"."),
		when(c.RequireHeld > 0, "Its invariants held for "+text.Count(c.RequireHeld, "sample")+"."),
		when(repeated != "", "It took "+repeated+"."),
	}
	return where(notes, func(s string) bool { return s != "" })
}
