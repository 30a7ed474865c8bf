package summary

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// ownErrors counts the case's errors that may stand in for bad answers. It leaves
// out those that the user has had drawn again, after fixing their cause.
func ownErrors(c *engine.CaseRun) int { return min(c.Digest.Faults.OwnErrors, c.Tally.Errors) }

// withholdForErrors takes a pass from each case, and from the run, that would not stand
// if its errors were failures. cases are those of r, in order, and r has its verdict.
// A run that never reached its target is an error as a whole.
func withholdForErrors(r *result.Result, run *engine.Run, cases []*engine.CaseRun) {
	if slices.ContainsFunc(run.Suites, func(s *engine.SuiteRun) bool { return s.Suite.Target.StandIn }) {
		r.Verdict, r.Reason = result.Error, suite.StandInCause+"."
		return
	}
	if r.Summary.Errors == 0 || run.Header.Provisional() {
		return
	}
	green := []result.Verdict{result.Pass, result.Changed}
	states := make([]*plan.Case, len(cases))
	errors := make([]int, len(cases))
	var undone []string
	total, worst := 0, 0
	for i, c := range cases {
		states[i] = &c.State
		errors[i] = ownErrors(c)
		total += errors[i]
		if errors[i] > errors[worst] {
			worst = i
		}
		if slices.Contains(green, r.Cases[i].Verdict) && c.Rule.ErrorsUndoPass(c.Tally, errors[i]) {
			r.Cases[i].Verdict = result.Inconclusive
			undone = append(undone, c.Case.Name)
		}
	}
	subject := text.Some(undone, 3)
	if undone == nil && r.Together != nil && plan.ErrorsUndoSuite(states, errors) {
		subject = "the suite"
	} else if undone == nil {
		return
	}
	if slices.Contains(green, r.Verdict) {
		r.Verdict = result.Inconclusive
		r.Reason = fmt.Sprintf("%s ended in errors, and %s would not pass if those were failures (%s). "+
			"Fix the cause, or accept that share of errors with driftstat approve.",
			text.Count(total, "call"), subject, text.Clip(cases[worst].Digest.Error, 200))
	}
}
