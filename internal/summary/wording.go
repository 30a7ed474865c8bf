package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// Wording tests the run's first answers against the approved ones. It returns nil if
// they are too few, and for a part of a run, as a test of each part would add false alarms.
func Wording(run *engine.Run) *result.Drift {
	if run.Header.Options.Shard != "" || run.Unfinished() && !run.Rejudged {
		return nil
	}
	drawn := slices.DeleteFunc(slices.Clone(run.Suites), func(s *engine.SuiteRun) bool { return len(s.Suite.Cases) == 0 })
	suites := make([]drift.Suite, len(drawn))
	for i, s := range drawn {
		suites[i].Settings = s.Suite.Wording
		suites[i].Days = daysOf(run, s)
		if len(drawn) > 1 {
			suites[i].Name = s.Suite.Name
		}
		for _, c := range s.Cases {
			if c.Approval != nil && c.Approval.Outputs.HasReplies() && s.Suite.Wording.OnChange != drift.Ignore {
				suites[i].Cases = append(suites[i].Cases, answersOf(s, c))
			}
		}
	}
	return drift.Test(suites...)
}

// daysOf returns the day of the run, and those of the suite's approvals.
func daysOf(run *engine.Run, s *engine.SuiteRun) []time.Time {
	days := []time.Time{run.Header.Started}
	for _, held := range s.Approvals {
		if day, err := time.Parse(time.DateOnly, held.Date); err == nil && !slices.Contains(days, day) {
			days = append(days, day)
		}
	}
	return days
}

// answersOf leaves out those of this run that an approval would not store, so that both sides are chosen alike.
func answersOf(s *engine.SuiteRun, c *engine.CaseRun) drift.Case {
	answers := drift.Case{Name: c.Case.Name, Unchecked: !c.Case.Measured()}
	for _, sample := range c.Approval.Outputs.All() {
		if sample.Reply != nil {
			answers.Then = append(answers.Then, drift.NewOutput(sample.Index, sample.Reply.Output))
		}
	}
	criteria := approval.CriteriaOf(s.Suite, c.Case)
	for _, kept := range c.Digest.FirstOutputs() {
		record := &runlog.Record{Reply: &sampler.Reply{Output: kept.Text}}
		record.Failed, record.Pass = kept.Failed, new(len(kept.Failed) == 0)
		if !kept.Masked && !criteria.Withholds(record) {
			answers.Now = append(answers.Now, kept.Output)
		}
	}
	return answers
}

// driftOf prefers what the run concluded, as an ordinary log lacks the approved answers.
func driftOf(run *engine.Run) *result.Drift {
	switch {
	case run.Drift != nil:
		return run.Drift
	case run.Source != nil && run.Source.Drift != nil && !run.Rescored:
		return run.Source.Drift
	}
	return Wording(run)
}

// hasDrifted reports whether the suite's wording changed.
func hasDrifted(r *result.Result, s *engine.SuiteRun) bool {
	d := r.Drift
	return d != nil && d.Changed && (len(d.Suites) == 0 || slices.Contains(d.Suites, s.Suite.Name))
}

// judgeWording lets the wording bear on a result that has its verdict by all else.
func judgeWording(r *result.Result, run *engine.Run, cases []*engine.CaseRun) {
	hasMore := func(c *engine.CaseRun) bool { return c.Case.Measured() || c.Approval == nil }
	onlyWording := !slices.ContainsFunc(cases, hasMore) && !run.Header.Options.Snapshot && run.Header.Options.Shard == ""
	if onlyWording && r.Verdict == result.Inconclusive && r.Summary.Passes == r.Summary.Samples && r.Summary.Errors == 0 {
		waiveRates(r)
		r.Verdict, r.Reason = conclude(r, run)
	}
	isGreen := r.Verdict == result.Pass || r.Verdict == result.Changed
	switch d := r.Drift; {
	case d == nil && onlyWording && isGreen:
		r.Verdict = result.Inconclusive
		r.Reason = "No case has a check, and the answers are too few for a change of wording to show. " +
			"More would settle it: raise --samples, here or in driftstat approve."
	case d == nil || r.Verdict == result.Fail:
	case d.Verdict == result.Fail:
		r.Verdict = result.Fail
		r.Reason = d.Reason + knownCauses(r)
	case d.Changed && r.Verdict == result.Changed:
		r.Reason += " " + d.Reason + knownCauses(r)
	case d.Changed && r.Verdict == result.Pass:
		r.Verdict = result.Changed
		r.Reason = "Nothing failed. " + d.Reason + knownCauses(r)
	case onlyWording && r.Verdict == result.Pass:
		r.Reason = d.Reason
	}
}

// waiveRates drops the doubt about pass rates that have no check behind them.
func waiveRates(r *result.Result) {
	r.Together = nil
	for i := range r.Cases {
		if c := &r.Cases[i]; c.Verdict == result.Inconclusive {
			c.Verdict, c.Reason, c.Floor = result.Pass, "", nil
		}
	}
}

// knownCauses returns sentences on how the prompts and the served model differ from the approved ones, or "".
func knownCauses(r *result.Result) (said string) {
	edited := countCases(r, func(c result.CaseResult) bool { return approved(c) && c.Approved.PromptChanged })
	if edited > 0 {
		said = fmt.Sprintf(" The prompt changed in %s.", text.Count(edited, "case"))
	}
	served := r.Run.ServedModels
	for _, c := range r.Cases {
		if approved(c) && c.Approved.Model != "" && len(served) > 0 && !slices.Contains(served, c.Approved.Model) {
			return said + fmt.Sprintf(" The served model changed from %s to %s.", c.Approved.Model, strings.Join(served, ", "))
		}
	}
	return said
}
