// Package summary turns a run into the results of its cases and suites: verdicts,
// reasons and warnings. The commands share it. It draws nothing and writes nothing.
package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// Of judges a run of eval or run.
func Of(run *engine.Run) *result.Result {
	r := &result.Result{
		Format: result.Format, Command: run.Header.Command, Log: run.Path, Strict: run.Header.Options.Strict,
		Run: RunOf(run), Spend: SpendOf(run), Cases: []result.CaseResult{},
	}
	warnings := slices.Clone(run.Warnings)
	var suites []*engine.SuiteRun
	var cases []*engine.CaseRun
	solved := intervals{}
	for _, s := range run.Suites {
		if len(s.Suite.Cases) == 0 { // a filter left none
			continue
		}
		s.RecallBaseline()
		for _, c := range s.Cases {
			r.Cases = append(r.Cases, newCaseResult(run, s, c, solved.of(c)))
		}
		whole := OfSuite(s)
		if run.Header.Options.Shard != "" {
			// The floor is judged once the shards are merged.
			whole.Floor = 0
			whole.FloorVerdict = ""
		}
		r.Suites = append(r.Suites, whole)
		suites = append(suites, s)
		cases = append(cases, s.Cases...)
		warnings = append(warnings, SampleWarnings(run, s)...)
	}
	r.Summary = Totals(cases)
	r.Drift = driftOf(run)
	addMeasures(r, run, suites)
	r.Groups = groupsOf(cases, r.Cases)
	// Shards are tested together once they are merged.
	if run.Header.Options.Shard == "" {
		r.Together = Together(cases)
	}
	r.Warnings = Publish(warnings, len(cases))
	discountJudge(r, run)
	r.ApproveCommand = commandForRates(r, run, suites)
	r.Verdict, r.Reason = conclude(r, run)
	withholdForErrors(r, run, cases)
	blameJudge(r)
	withholdIfInfallible(r, run, cases)
	sayIfUnapproved(r, run)
	judgeWording(r, run, cases)
	deferToMerge(r, run)
	addOldComparison(run, r)
	return r
}

// RunOf says which run this is.
func RunOf(run *engine.Run) result.Run {
	h := run.Header
	out := result.Run{
		Started: h.Started, Commit: h.Commit,
		Filter: h.Options.Filter, Tags: h.Options.Tags, ExcludeTags: h.Options.ExcludeTags, Shard: h.Options.Shard,
	}
	for _, s := range run.Suites {
		if name := cmp.Or(s.Suite.Path, s.Suite.Name); !slices.Contains(out.Suites, name) {
			out.Suites = append(out.Suites, name)
		}
		out.ServedModels = Union(out.ServedModels, s.Account.Models)
	}
	return out
}

// Blame gives what stopped a run as the reason why it has no verdict.
func Blame(stopped error, verdict result.Verdict, reason string) string {
	if stopped == nil || verdict != result.Error {
		return reason
	}
	cause, _, _ := strings.Cut(stopped.Error(), "\n")
	return "The run stopped: " + text.Clip(cause, 300) + "."
}

// Union returns a sorted list that is not nil.
func Union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
