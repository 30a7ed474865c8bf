package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// Together tests the cases as a whole, or returns nil if none has a part in that.
func Together(cases []*engine.CaseRun) *result.SuiteTest {
	states := make([]*plan.Case, len(cases))
	for i, c := range cases {
		states[i] = &c.State
	}
	return plan.JudgeSuite(states)
}

// addApproval says how a case stands to the approval that it was held to.
func addApproval(out *result.CaseResult, run *engine.Run, s *engine.SuiteRun, c *engine.CaseRun) {
	then := c.Rule.Approved
	out.Approved = &result.Approved{Passes: then.Passes, Samples: then.N}
	if a := c.Approval; a != nil {
		out.Approved.Date = a.Date
		out.Approved.Model = a.Model
		out.Approved.Typical = a.Typical
		out.Approved.PromptChanged = approval.PromptChanged(c.Case, a)
	}
	// run holds every case to a minimum of 1, so there only one that it cannot judge is weak.
	weak := then.Rate() < c.Case.MinPassRate
	if run.Header.Command == runlog.Run {
		weak = c.Rule.MinRate == 0 && (c.Rule.Role != plan.Relies || then.Passes == 0)
	}
	switch {
	case out.Verdict == result.Fail:
		out.Change = result.NewlyFailing
	case c.Rule.LooksWorse(c.Tally):
		out.Change = result.LooksWorse
	case !weak || c.Tally.N == 0:
		return
	case c.Rule.Kind != plan.AnyPass && isFixed(c):
		out.Change = result.Fixed
	case c.Rule.Kind != plan.AnyPass && c.Tally.Rate() >= c.Case.MinPassRate:
		return // it may be either
	default:
		out.Change = result.StillWeak
	}
	out.Reason = sinceApproval(out, s.Account.Models)
	// No approval waives an invariant or a limit.
	unwaived := limitWith(c, result.Fail)
	if c.Tally.Violations > 0 {
		unwaived = "a require broke"
	}
	if unwaived != "" {
		out.Reason = unwaived + "; " + out.Reason
	} else if out.Change != result.StillWeak && s.Suite.Path != "" {
		out.Command = ApproveCommand(run.Header.Options, approval.FilterFor(s.Suite, c.Case.Name), s.Suite.Path)
	}
}

// ApproveCommand returns the command that approves suites on the target that the run used. filter may be "".
func ApproveCommand(given settings.Settings, filter string, paths ...string) string {
	words := append([]string{"driftstat", "approve"}, paths...)
	for _, flag := range [][2]string{
		{"--filter", filter},
		{"--target", strings.Join(given.Targets, "")},
		{"-p", given.Provider},
		{"-m", strings.Join(given.Models, "")},
		{"--replay", given.Replay},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	for i, word := range words {
		words[i] = shellescape.Quote(word)
	}
	return strings.Join(words, " ")
}

// isFixed reports whether a weak case is shown to be above its minimum. The cases share the level, and
// only samples whose number was fixed count. A minimum of 1 cannot be shown, and is taken to be 99%.
func isFixed(c *engine.CaseRun) bool {
	count := c.Rule.Unbiased(c.Tally)
	failures := stats.Count{Passes: count.N - count.Passes, N: count.N}
	p := stats.PBelow(failures, stats.Count{}, 1-min(c.Case.MinPassRate, 0.99))
	return count.N > 0 && p <= plan.Alpha/float64(c.Rule.Tests)
}

// sinceApproval sets a case's rate beside its approved one, with the changes that may explain it.
func sinceApproval(c *result.CaseResult, served []string) string {
	then := c.Approved
	reason := fmt.Sprintf("%s now, %s when approved", phrase.WholePercent(float64(c.Passes)/float64(max(1, c.Samples))),
		phrase.WholePercent(float64(then.Passes)/float64(then.Samples)))
	if day, err := time.Parse(time.DateOnly, then.Date); err == nil {
		reason += " on " + day.Format("2 January 2006")
	}
	return reason + whatChanged(c, served)
}

// whatChanged returns such as "; the prompt changed", or "".
func whatChanged(c *result.CaseResult, served []string) (clauses string) {
	then := cmp.Or(c.Approved, &result.Approved{})
	if then.Model != "" && len(served) > 0 && !slices.Contains(served, then.Model) {
		clauses = fmt.Sprintf("; the served model changed from %s to %s", then.Model, strings.Join(served, ", "))
	}
	if then.PromptChanged {
		clauses += "; the prompt changed"
	}
	return clauses
}

// commandForRates corrects the command that approves whole suites, as approve takes a lower
// pass rate only for cases that --filter names. Cases that failed by theirs have commands of their own.
func commandForRates(r *result.Result, run *engine.Run, suites []*engine.SuiteRun) string {
	switch {
	case slices.ContainsFunc(suites, hasFailedCase):
		return ""
	case r.Together == nil || !r.Together.Failed || countCases(r, approved) == 0:
		return r.ApproveCommand
	}
	var paths []string
	for _, s := range suites {
		if s.Suite.Path != "" && !slices.Contains(paths, s.Suite.Path) {
			paths = append(paths, s.Suite.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return ApproveCommand(run.Header.Options, cmp.Or(run.Header.Options.Filter, "."), paths...)
}

func hasFailedCase(s *engine.SuiteRun) bool {
	return slices.ContainsFunc(s.Cases, func(c *engine.CaseRun) bool { return c.Verdict() == result.Fail })
}
