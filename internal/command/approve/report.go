package approve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// noteWhatEvalRefuses notes what would keep the next eval from passing, however good its samples.
func (s *suiteApproval) noteWhatEvalRefuses(baseline *golden.Baseline) {
	names := slices.Sorted(maps.Keys(baseline.Approvals))
	if orphans := approval.Orphans(s.whole, names); len(orphans) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("The suite no longer has %s, so eval refuses it until you add --prune.",
			text.Count(len(orphans), "approved test")))
		return
	}
	mean := 0.0
	for _, name := range names {
		held := baseline.Approvals[name]
		mean += cmp.Or(held.First, held.Count()).Rate() / float64(len(names))
	}
	if len(names) >= len(s.whole.Cases) && mean < s.whole.Floor-1e-9 {
		s.notes = append(s.notes, fmt.Sprintf("At %s, %s is below its min_suite_pass_rate of %v, "+
			"which eval still holds it to.", phrase.WholePercent(mean), s.whole.Name, s.whole.Floor))
	}
}

// conclude finishes the result. stopped is what ended the work early, if anything did.
func (a *approver) conclude(stopped error) *result.Approval {
	out := a.out
	out.Warnings = summary.Publish(a.warnings, len(out.Cases))
	list := func(format string, is func(result.ApprovedCase) bool) string {
		var names []string
		for _, c := range out.Cases {
			if is(c) {
				names = append(names, a.label(c))
			}
		}
		if len(names) == 0 {
			return ""
		}
		return fmt.Sprintf(format, text.Count(len(names), "case"), text.Some(names, 3))
	}
	has := func(verdict result.Verdict) func(result.ApprovedCase) bool {
		return func(c result.ApprovedCase) bool { return c.Verdict == verdict }
	}
	refused := list("%s cannot be approved: %s.", has(result.Fail))
	broken := list("%s could not be measured: %s.", has(result.Error))
	lead := ""
	switch out.Verdict = result.Pass; {
	case stopped != nil:
		out.Verdict, lead = result.Error, summary.Blame(stopped, result.Error, "")
	case a.red != "":
		out.Verdict = result.Fail
		out.Reason = fmt.Sprintf("A red run is not added. %s If the change is meant, approve it without --add.", a.red)
		return out
	case refused != "":
		out.Verdict, lead = result.Fail, refused
	case broken != "":
		out.Verdict, lead = result.Error, broken
	}
	sentences := []string{
		lead,
		list("This lowers the bar for %s: %s.", func(c result.ApprovedCase) bool {
			return c.Worse && c.Action == result.Recorded
		}),
		a.summary(),
		list("%s never passed, and will count as a known failure: %s.", func(c result.ApprovedCase) bool {
			return c.Action == result.Recorded && c.Passes == 0
		}),
		list("Kept the approval of %s: %s.", func(c result.ApprovedCase) bool {
			return c.Action == result.Kept && c.Approved != nil
		}),
		list("Pruned %s: %s.", func(c result.ApprovedCase) bool { return c.Action == result.Pruned }),
	}
	sentences = slices.DeleteFunc(append(sentences, a.notes...), func(s string) bool { return s == "" })
	out.Reason = strings.Join(sentences, " ")
	return out
}

// label names a case, with its suite if there are several.
func (a *approver) label(c result.ApprovedCase) string {
	if cases := a.out.Cases; cases[0].Suite != cases[len(cases)-1].Suite {
		return c.Suite + "/" + c.Name
	}
	return c.Name
}

// summary says what was approved. It is "" if the cases were only kept or pruned.
func (a *approver) summary() string {
	var weak []string
	cases, samples := 0, 0
	for _, c := range a.out.Cases {
		if c.Action != result.Recorded && c.Action != result.Added {
			continue
		}
		cases++
		samples += c.Samples
		if c.Weak {
			weak = append(weak, a.label(c))
		}
	}
	switch {
	case cases == 0 && a.out.Verdict != result.Pass:
		return "Nothing was approved."
	case len(a.out.Cases) == 0:
		return "There was nothing to change."
	case cases == 0:
		return ""
	case a.given.Add:
		return fmt.Sprintf("Added %s to %s.", text.Count(samples, "sample"), text.Count(cases, "approval"))
	}
	approved := fmt.Sprintf("Approved %s on %s", text.Count(cases, "case"), text.Count(samples, "sample"))
	if len(weak) > 0 {
		approved += fmt.Sprintf(", %d of them below the minimum: %s", len(weak), text.Some(weak, 3))
	}
	return approved + "."
}
