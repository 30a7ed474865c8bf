package summary

import (
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// withholdIfInfallible keeps a green verdict from a run that would have been green whatever the answers.
// A shard is judged once it is merged.
func withholdIfInfallible(r *result.Result, run *engine.Run, cases []*engine.CaseRun) {
	isGreen := r.Verdict == result.Pass || r.Verdict == result.Changed
	hasFloor := slices.ContainsFunc(r.Suites, func(s result.SuiteResult) bool { return s.Floor > 0 })
	if !isGreen || hasFloor || run.Header.Options.Shard != "" || slices.ContainsFunc(cases, canFail) {
		return
	}
	var dead []*plan.Case
	for _, c := range cases {
		tally := c.Tally
		tally.Passes, tally.RoundOne.Passes = 0, 0
		dead = append(dead, &plan.Case{Rule: c.Rule, Tally: tally})
	}
	if together := plan.JudgeSuite(dead); together != nil && together.Failed {
		return
	}
	r.Verdict = result.Inconclusive
	r.Reason = "Nothing in this run could have failed, as its cases were approved with too few passes. " +
		"Fix their checks or the target, or approve more samples, with driftstat approve."
}

// canFail reports whether the case would have failed by itself, had all its samples.
func canFail(c *engine.CaseRun) bool {
	rule := c.Rule
	switch {
	case settings.HasRequire(c.Case) || len(c.Case.Percentiles()) > 0 || !rule.IsApproved():
		return true
	case rule.Kind != plan.Gate:
		return rule.MinRate > 0
	}
	most := max(c.Tally.N, rule.Samples)
	return rule.Gate(c.Tally).Conclude(stats.Count{N: most}) == stats.Fail
}

// sayIfUnapproved points an eval that has only minimums to approve, which sees far smaller falls.
func sayIfUnapproved(r *result.Result, run *engine.Run) {
	byMinimum := countCases(r, func(c result.CaseResult) bool { return c.Gate == result.AdaptiveGate })
	hasFile := slices.ContainsFunc(run.Suites, func(s *engine.SuiteRun) bool { return s.Suite.Path != "" })
	if r.Verdict == result.Pass && r.Command == runlog.Eval && hasFile && byMinimum > 0 && countCases(r, approved) == 0 {
		r.Reason += " The suite is not approved, so only its minimum holds it; see driftstat approve."
	}
}
