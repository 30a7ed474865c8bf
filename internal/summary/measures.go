package summary

import (
	"slices"

	"github.com/driftstat/driftstat/internal/measure/hold"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// addMeasures holds the run's measures to the approved samples. The result must have its suites and cases.
func addMeasures(r *result.Result, run *engine.Run, suites []*engine.SuiteRun) {
	held := make([]hold.Suite, len(suites))
	for i, s := range suites {
		held[i].Settings = s.Suite.Measures
		if len(suites) > 1 {
			held[i].Name = s.Suite.Name
		}
		for _, c := range s.Cases {
			own := &hold.Case{Name: c.Case.Name, All: &c.Digest.Measures, First: c.Digest.First()}
			own.Threshold = c.Case.Threshold
			if c.Approval != nil && len(own.First) > 0 {
				own.Approved = c.Approval.Outputs.Measures()
			}
			held[i].Cases = append(held[i].Cases, own)
		}
	}
	// A run is tested once, when it is whole: a test of each part would add false alarms.
	if run.Header.Options.Shard != "" || run.Unfinished() && !run.Rejudged {
		r.Measures = hold.Describe(held...)
	} else {
		r.Measures = hold.Test(held...)
	}
	next := 0
	for i, s := range suites {
		for j, c := range s.Cases {
			out := &r.Cases[next]
			next++
			out.Measures = held[i].Cases[j].Measures
			failByMeasure(out, run, s, c)
		}
	}
	r.ApproveCommand = commandForMoves(r, run, suites)
}

func failedMeasure(m result.CaseMeasure) bool { return m.Failed }

// failByMeasure fails a case if one of its measures failed by its own test.
func failByMeasure(out *result.CaseResult, run *engine.Run, s *engine.SuiteRun, c *engine.CaseRun) {
	i := slices.IndexFunc(out.Measures, failedMeasure)
	if i < 0 {
		return
	}
	m := out.Measures[i]
	move := phrase.Move(m.Name, *m.Approved, m.Value)
	if out.Verdict == result.Fail {
		out.Reason += "; " + move
		return
	}
	out.Verdict = result.Fail
	out.Change = result.NewlyFailing
	out.Reason = "its " + move + whatChanged(out, s.Account.Models)
	if s.Suite.Path != "" {
		out.Command = ApproveCommand(run.Header.Options, approval.FilterFor(s.Suite, c.Case.Name), s.Suite.Path)
	}
}

// commandForMoves approves the suites whose wording or measures have moved as a whole. It is "" if none has.
func commandForMoves(r *result.Result, run *engine.Run, suites []*engine.SuiteRun) string {
	var paths []string
	for _, s := range suites {
		moved := func(m result.Measure) bool {
			return m.Moved() && !m.OnlyCases && (m.Suite == "" || m.Suite == s.Suite.Name)
		}
		changed := hasDrifted(r, s) || slices.ContainsFunc(r.Measures, moved)
		if changed && s.Suite.Path != "" && !slices.Contains(paths, s.Suite.Path) {
			paths = append(paths, s.Suite.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	filter := run.Header.Options.Filter
	if filter == "" && anythingFailed(r, suites) {
		filter = "." // approve takes a case that got worse only if it is named
	}
	return ApproveCommand(run.Header.Options, filter, paths...)
}

// anythingFailed reports whether a case, a measure, the wording or the cases together have failed.
func anythingFailed(r *result.Result, suites []*engine.SuiteRun) bool {
	var cases []*engine.CaseRun
	for _, s := range suites {
		cases = append(cases, s.Cases...)
	}
	together := Together(cases)
	return together != nil && together.Failed || r.Drift != nil && r.Drift.Verdict == result.Fail ||
		slices.ContainsFunc(r.Cases, func(c result.CaseResult) bool { return c.Verdict == result.Fail }) ||
		slices.ContainsFunc(r.Measures, func(m result.Measure) bool { return m.Verdict == result.Fail })
}

// movesOf says how the first few of the measures that have the verdict moved, or returns "".
func movesOf(r *result.Result, verdict result.Verdict) string {
	var moved []result.Measure
	for _, m := range r.Measures {
		if m.Verdict == verdict {
			moved = append(moved, m)
		}
	}
	if len(moved) == 0 {
		return ""
	}
	label := func(suite, name string) string {
		if suite == "" {
			return name
		}
		return suite + "/" + name
	}
	said := phrase.Moved(moved[0], label)
	var others []string
	for _, m := range moved[1:] {
		others = append(others, label(m.Suite, phrase.MeasureName(m.Name)))
	}
	if len(others) > 0 {
		said += "; " + text.Some(others, 3) + " moved too"
	}
	return said
}
