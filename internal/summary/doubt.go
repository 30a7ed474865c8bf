package summary

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// moreSamples says how to get them. No flag draws more of samples that were recorded.
func moreSamples(run *engine.Run) string {
	if slices.ContainsFunc(run.Suites, (*engine.SuiteRun).Replayed) {
		return "record more samples"
	}
	return "raise --samples"
}

// doubtAboutSuite explains a run whose samples leave room for a fall of the whole suite.
func doubtAboutSuite(r *result.Result, run *engine.Run) string {
	remedy := moreSamples(run)
	if countCases(r, approved) > 0 {
		remedy += ", here and for driftstat approve"
	}
	return fmt.Sprintf("%s, and so few samples leave room for a fall of %s. More would settle it: %s.",
		suiteRates(r), fallInPoints(r), remedy)
}

// doubtAbout explains a run in which no case failed and the named ones are inconclusive, and says what would settle it.
func doubtAbout(r *result.Result, run *engine.Run, names []string) string {
	doubt := fmt.Sprintf("No case failed, but %s could not be shown to be fine: %s. ",
		shareOf(r, len(names)), text.Some(names, 3))
	if slices.ContainsFunc(r.Warnings, func(w result.Warning) bool { return w.Code == warn.NotCalibrated }) {
		return doubt + "A threshold that is only a guess cannot tell whether outputs are near enough to a golden. " +
			"If they are good, settle it with driftstat approve."
	}
	var limit string
	var byRate, exhausted, unapproved bool
	eachCase(r, run, func(s *engine.SuiteRun, c *engine.CaseRun, out *result.CaseResult) {
		switch {
		case out.Verdict != result.Inconclusive:
		case limitWith(c, result.Inconclusive) != "" && c.Rule.Verdict(c.Tally) == result.Pass:
			limit = limitWith(c, result.Inconclusive)
		default:
			byRate = true
			unapproved = unapproved || out.Approved == nil
			exhausted = exhausted || c.Rule.Drawing == plan.InRounds && c.Rule.Gate(c.Tally).Next(c.Tally.N) == 0
		}
	})
	remedy := moreSamples(run)
	switch {
	case limit != "" && !byRate:
		// No approval waives a limit.
		return doubt + limit + ", which is too many but could be chance. " +
			"To settle it, " + remedy + ", or raise the limit."
	case exhausted:
		remedy = "draw those cases alone with --filter and --fixed --samples 1000"
	}
	switch {
	case exhausted || unapproved && r.Command == runlog.Eval:
		remedy += ", or accept the rates as they are with driftstat approve"
	case remedy != "record more samples":
		remedy += ", or give those cases all the calls with --filter"
	}
	return doubt + "To settle it, " + remedy + "."
}

// limitWith names one of the case's percentile limits that has the verdict, or returns "".
func limitWith(c *engine.CaseRun, verdict result.Verdict) string {
	for _, limit := range c.Limits() {
		if limit.Verdict == verdict {
			return fmt.Sprintf("%d of %s missed %s", limit.Missed.Count, text.Count(limit.Among, "call"), limit.Spec)
		}
	}
	return ""
}
