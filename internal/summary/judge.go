package summary

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// eachCase calls visit with each of the run's cases and its result, in order.
func eachCase(r *result.Result, run *engine.Run, visit func(*engine.SuiteRun, *engine.CaseRun, *result.CaseResult)) {
	next := 0
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			visit(s, c, &r.Cases[next])
			next++
		}
	}
}

// JudgeSuspects returns, by suite, the approved cases in which a judge's grades have helped to fail the run.
func JudgeSuspects(r *result.Result, run *engine.Run) map[*engine.SuiteRun][]*engine.CaseRun {
	suspects := map[*engine.SuiteRun][]*engine.CaseRun{}
	if r.Verdict != result.Fail {
		return suspects
	}
	fell := r.Together != nil && r.Together.Failed
	eachCase(r, run, func(s *engine.SuiteRun, c *engine.CaseRun, out *result.CaseResult) {
		byCheck := (fell || out.Verdict == result.Fail) && slices.ContainsFunc(out.Failures, judgedIn(c.Case))
		byScore := slices.ContainsFunc(c.Case.Scores, func(score check.Score) bool {
			return score.By.NeedsJudge() && scoreFailed(r, out, score.Name)
		})
		if c.Approval != nil && (byCheck || byScore) {
			suspects[s] = append(suspects[s], c)
		}
	})
	return suspects
}

// judgedIn returns a test of whether a failure is that of one of the case's judged checks, in any turn.
func judgedIn(c *suite.Case) func(result.Failure) bool {
	return func(f result.Failure) bool {
		return slices.ContainsFunc(c.AllChecks(), func(spec check.Spec) bool {
			return spec.NeedsJudge() && strings.HasSuffix(f.Check, spec.String())
		})
	}
}

// scoreFailed reports whether the named score failed in the case, or in its suite as a whole.
func scoreFailed(r *result.Result, c *result.CaseResult, name string) bool {
	return slices.ContainsFunc(c.Measures, func(m result.CaseMeasure) bool { return m.Name == name && m.Failed }) ||
		slices.ContainsFunc(r.Measures, func(m result.Measure) bool {
			return m.Name == name && m.Verdict == result.Fail && !m.OnlyCases && (m.Suite == "" || m.Suite == c.Suite)
		})
}

// discountJudge turns each failure that a changed judge accounts for into an error. The others stand.
func discountJudge(r *result.Result, run *engine.Run) {
	checked := run.Header.JudgeCheck
	if checked == nil || run.Rescored || checked.RunSamples < r.Summary.Samples {
		return
	}
	r.Judge = checked
	changed := func(suite, score string) bool {
		return slices.ContainsFunc(checked.Grades, func(g result.Regrade) bool {
			return g.Changed && g.Score == score && (suite == "" || g.Suite == suite)
		})
	}
	for i, m := range r.Measures {
		if m.Verdict == result.Fail && changed(m.Suite, m.Name) {
			r.Measures[i].Verdict = result.Error
			r.Measures[i].Cases = nil
		}
	}
	if !slices.ContainsFunc(r.Measures, result.Measure.Moved) && (r.Drift == nil || !r.Drift.Changed) {
		r.ApproveCommand = ""
	}
	eachCase(r, run, func(s *engine.SuiteRun, c *engine.CaseRun, out *result.CaseResult) {
		for i, m := range out.Measures {
			out.Measures[i].Failed = m.Failed && !changed(out.Suite, m.Name)
		}
		byRate := c.Verdict() == result.Fail && (!changed(out.Suite, "") || failsWithoutJudge(c, out))
		if out.Verdict == result.Fail && !byRate && !slices.ContainsFunc(out.Measures, failedMeasure) {
			out.Verdict, out.Change, out.Command = result.Error, "", ""
			out.Reason = "its judge changed; " + out.Reason
		}
	})
	if t := r.Together; t != nil && t.Failed && changed("", "") {
		t.Verdict, t.Failed = result.Error, false
	}
	for i, s := range r.Suites {
		if s.FloorVerdict == result.Fail && changed(s.Name, "") {
			r.Suites[i].FloorVerdict = result.Error
		}
	}
}

// failsWithoutJudge reports whether a case that failed would have done so by its other checks alone.
func failsWithoutJudge(c *engine.CaseRun, out *result.CaseResult) bool {
	others := slices.DeleteFunc(slices.Clone(out.Failures), judgedIn(c.Case))
	count := stats.Count{Passes: out.Samples, N: out.Samples}
	for _, f := range others {
		count.Passes = max(0, count.Passes-f.Count)
	}
	broke := slices.ContainsFunc(others, func(f result.Failure) bool { return f.Require })
	return broke || limitWith(c, result.Fail) != "" || count.Passes == 0 ||
		stats.PBelow(count, c.Rule.Approved, c.Rule.MinRate) <= plan.Alpha/float64(c.Rule.Tests)
}

// blameJudge gives a changed judge as the verdict's reason, unless something else failed too.
func blameJudge(r *result.Result) {
	if r.Judge == nil || r.Verdict == result.Fail {
		return
	}
	if i := slices.IndexFunc(r.Judge.Grades, func(g result.Regrade) bool { return g.Changed }); i >= 0 {
		r.Verdict = result.Error
		r.Reason = "The judge changed: " + phrase.Regraded(r.Judge.Grades[i]) + ". " +
			"Pin the judge to the model that it was, or approve again if its new grades are right."
	}
}
