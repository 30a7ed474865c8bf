package summary

import (
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// SampleWarnings reports what is amiss with a suite's samples, whatever they are used for.
func SampleWarnings(run *engine.Run, s *engine.SuiteRun) (warnings []warn.Warning) {
	unfinished := 0
	for _, c := range s.Cases {
		if c.Unfinished() {
			unfinished++
		}
		warnings = append(warnings, MarkSuite(s, faultWarnings(s, c))...)
		warnings = append(warnings, MarkSuite(s, replyWarnings(c))...)
	}
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, MarkSuite(s, []warn.Warning{warn.New(code, format, args...)})...)
	}
	switch cases := text.Count(unfinished, "case"); {
	case unfinished > 0 && run.Rejudged:
		add(warn.Unfinished,
			"the samples of %s ran out before a decision; record with --fixed to judge them again in full", cases)
	case unfinished > 0:
		add(warn.Unfinished, "the run stopped with %s unfinished; finish it with --resume %s", cases, run.Path)
	}
	if models := s.Account.Models; len(models) > 1 {
		add(warn.ModelChanged, "the served model changed within the run (%s); pin a dated version",
			strings.Join(models, ", "))
	}
	if s.Replayed() && s.StoppedEarly {
		warnings = append(warnings, Approximate(run))
	}
	return warnings
}

// MarkSuite marks the warnings as those of one suite.
func MarkSuite(s *engine.SuiteRun, warnings []warn.Warning) []warn.Warning {
	for i := range warnings {
		warnings[i].Suite = s.Suite.Name
	}
	return warnings
}

// faultWarnings reports a case's errors. Those that could hide failures have cost it its pass already.
func faultWarnings(s *engine.SuiteRun, c *engine.CaseRun) (warnings []warn.Warning) {
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, warn.About(c.Case.Name, code, format, args...))
	}
	faults := c.Digest.Faults
	if c.Tally.Errors > 0 {
		remedy := "--resume with --retry-errors"
		if s.Replayed() {
			remedy = "record them again"
		}
		add(warn.Errors, "some samples ended in errors and are not counted (%s); fix the cause, then %s",
			text.Clip(c.Digest.Error, 300), remedy)
	}
	if faults.Unjudged > 0 {
		add(warn.Unjudged, "a require could not judge %s, so the case cannot pass; fix the cause, then --resume",
			text.Count(faults.Unjudged, "output"))
	}
	if faults.Redrawn > 0 && faults.OwnErrors > c.Tally.Errors {
		add(warn.Errors, "--retry-errors replaced %s, which no longer count against it; "+
			"if they were bad answers, start a new run", text.Count(faults.Redrawn, "error"))
	}
	return warnings
}

// replyWarnings reports what is doubtful about the replies that a case did get.
func replyWarnings(c *engine.CaseRun) (warnings []warn.Warning) {
	add := func(code warn.Code, message string) {
		warnings = append(warnings, warn.About(c.Case.Name, code, "%s", message))
	}
	if flaky(c) && !c.Rule.IsApproved() {
		add(warn.Flaky, "flaky: it passed only on a retry; see how often it fails with driftstat eval")
	}
	warnings = append(warnings, advisories(c)...)
	return warnings
}

// advisories reports the checks that were missed without failing a sample.
func advisories(c *engine.CaseRun) (warnings []warn.Warning) {
	for _, g := range c.Digest.Failures {
		if g.Advisory != "" && g.Advisory != warn.Percentile {
			warnings = append(warnings, warn.About(c.Case.Name, g.Advisory, "%s", g.Example.Detail))
		}
	}
	slices.SortFunc(warnings, func(a, b warn.Warning) int { return strings.Compare(a.Message, b.Message) })
	return warnings
}

// Approximate warns of figures that cannot allow for how the samples were stopped.
func Approximate(run *engine.Run) warn.Warning {
	return warn.New(warn.Approximate,
		"the samples of %s were drawn with early stopping, so the figures are approximate; record with --fixed",
		run.Path)
}

// Publish lists each warning once. One that concerns every case is given for
// the whole run instead.
func Publish(warnings []warn.Warning, cases int) []result.Warning {
	// ofRun is the warning as it is given for all the cases.
	ofRun := func(w warn.Warning) warn.Warning { return warn.Warning{Code: w.Code, Message: w.Message, Side: w.Side} }
	seen := map[warn.Warning]bool{}
	concerned := map[warn.Warning]int{}
	for _, w := range warnings {
		// A skipped case is none of the run's, so it keeps its name.
		if !seen[w] && w.Case != "" && w.Code != warn.Skipped {
			concerned[ofRun(w)]++
		}
		seen[w] = true
	}
	clear(seen)
	published := []warn.Warning{}
	for _, w := range warnings {
		if cases > 1 && concerned[ofRun(w)] == cases {
			w = ofRun(w)
		}
		if !seen[w] {
			seen[w] = true
			published = append(published, w)
		}
	}
	return published
}

// Known returns nil for NaN, which JSON cannot hold.
func Known(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}
