package approve

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// approval returns what the case's samples come to.
func (c *approving) approval(s *suite.Suite) golden.Approval {
	a := golden.Approval{
		Passes: c.run.Tally.Passes, Samples: c.run.Tally.N,
		Digest: approval.Digest(s, c.run.Case), Log: portablePath(c.batches[0].Log),
	}
	for _, batch := range c.batches {
		a.Prompt = batch.Prompt
		a.Runs = append(a.Runs, batch.Run)
		a.Date = max(a.Date, cmp.Or(batch.Started, time.Now()).UTC().Format(time.DateOnly))
	}
	var models, outputs, passing []string
	for _, record := range c.samples() {
		if record.Reply == nil {
			continue
		}
		models = append(models, record.Model)
		outputs = append(outputs, record.Output)
		if record.Outcome() == plan.Passed {
			passing = append(passing, record.Output)
		}
	}
	if len(passing) > 0 {
		outputs = passing
	}
	a.Model = golden.Typical(models)
	a.Typical = golden.Typical(outputs)
	return a
}

// portablePath returns a path as a committed file may hold it: below the working folder, or else "".
func portablePath(path string) string {
	if folder, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		path, _ = filepath.Rel(folder, path)
	}
	if !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func countedCase(s *suite.Suite, c *engine.CaseRun) result.ApprovedCase {
	return result.ApprovedCase{
		Suite: s.Name, Name: c.Case.Name, Verdict: result.Pass,
		Samples: c.Tally.N, Passes: c.Tally.Passes, Errors: c.Tally.Errors, MinPassRate: c.Case.MinPassRate,
		Similarity: summary.SimilarityOf(c), Failures: summary.FailuresOf(c, c.UsualPath()), Detail: c.Detail(),
	}
}

func unmeasured(s *suite.Suite, c *suite.Case, why string) result.ApprovedCase {
	return result.ApprovedCase{
		Suite: s.Name, Name: c.Name, Verdict: result.Error, Action: result.Refused, Reason: why,
		MinPassRate: c.MinPassRate, Failures: []result.Failure{}, Detail: &result.Detail{},
	}
}

// describeUnfinished gives what was drawn of a suite before its run stopped.
func (a *approver) describeUnfinished(run *engine.Run, s *engine.SuiteRun) {
	a.warnings = append(a.warnings, summary.SampleWarnings(run, s)...)
	for _, c := range s.Cases {
		out := countedCase(s.Suite, c)
		out.Verdict = result.Error
		out.Action = result.Refused
		out.Reason = "the run is unfinished"
		// The samples have not been held to a threshold yet.
		out.Similarity = nil
		out.Detail.Threshold = 0
		a.out.Cases = append(a.out.Cases, out)
	}
}

// describe adds the suite's cases to the result, as they stand in the baseline.
func (s *suiteApproval) describe(baseline *golden.Baseline) {
	s.warnings = append(s.warnings, summary.SampleWarnings(s.counted, s.counted.Suites[0])...)
	reach := newReach(s.whole, baseline)
	for _, c := range s.cases {
		out := &c.out
		out.Previous = approvedOf(c.previous)
		if ApprovalHolds(s.selected, c.typed, baseline) {
			out.Approved = approvedOf(baseline.Approvals[out.Name])
			out.Weak = baseline.Approvals[out.Name].Count().Rate() < out.MinPassRate
			out.Floor, out.Catches = reach.of(out.Name)
		}
		if out.Action == result.Recorded || out.Action == result.Added {
			out.Reason = c.sinceLast(baseline.Approvals[out.Name])
			s.warn(s.whole, c.doubts()...)
			s.warn(s.whole, reach.doubts(out.Name)...)
		}
		s.out.Cases = append(s.out.Cases, *out)
	}
	s.warn(s.whole, floorDoubts(s.whole, baseline)...)
}

func approvedOf(a *golden.Approval) *result.Approved {
	if a == nil {
		return nil
	}
	return &result.Approved{Passes: a.Passes, Samples: a.Samples, Date: a.Date, Model: a.Model, Typical: a.Typical}
}

// sinceLast says what has changed from the case's last approval to this one.
func (c *approving) sinceLast(now *golden.Approval) string {
	then := c.previous
	if then == nil {
		return ""
	}
	var changes []string
	rates := fmt.Sprintf("%.0f%% now, %.0f%% when last approved",
		100*c.run.Tally.Rate(), 100*then.Count().Rate())
	switch change := stats.CompareCase(then.Count(), c.run.Tally.Count, plan.Confidence); {
	case change.PDrop <= plan.Alpha && c.out.Action != result.Added:
		changes = append(changes, "worse: "+rates)
	case change.PRise <= plan.Alpha:
		changes = append(changes, "better: "+rates)
	}
	if now.Digest != then.Digest {
		changes = append(changes, approval.ChecksChanged)
	}
	if now.Model != then.Model && now.Model != "" && then.Model != "" {
		changes = append(changes, fmt.Sprintf("the served model changed from %s to %s", then.Model, now.Model))
	}
	return strings.Join(changes, "; ")
}

// doubts reports what is doubtful about a case that has been approved.
func (c *approving) doubts() (warnings []warn.Warning) {
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, warn.About(c.typed.Name, code, format, args...))
	}
	if calibrated := c.out.Calibration; calibrated != nil {
		warnings = slices.DeleteFunc(c.warnings(calibrated), func(w warn.Warning) bool {
			return w.Code == warn.WeakGuarantee
		})
		if bound := calibrated.Bound; bound != nil && bound.Rank == 0 && calibrated.Typed == nil {
			add(warn.WeakGuarantee, "it has too few good samples for a threshold of its own, "+
				"so this one may be loose; for a firm one, run driftstat calibrate, and then approve --from approved")
		}
	}
	if c.out.Weak && c.failsMostlyOnOldCalibration() {
		add(warn.ThresholdTooHigh, "it fails mostly on what was calibrated earlier; if the new outputs are good, "+
			"change its golden or run driftstat calibrate, and then approve --from approved")
	}
	if c.previous != nil && c.out.Action == result.Recorded && 2*c.out.Samples < c.previous.Samples {
		add(warn.FewerSamples, "it is approved on far fewer samples than before, so it catches less; "+
			"pool good runs with --add, or approve it without --from")
	}
	if slices.ContainsFunc(c.samples(), hasOnlyVerdict) {
		add(warn.StoredVerdicts, `some samples have no "output", so their own "pass" is approved `+
			"instead of the suite's checks; store the outputs to check them")
	}
	for _, limit := range c.run.Limits() {
		if limit.Verdict == result.Fail {
			add(warn.Percentile, "it misses %s, which no approval waives, so eval will fail it; "+
				"mend it, or raise the limit", limit.Spec)
		}
	}
	return warnings
}

func hasOnlyVerdict(record *runlog.Record) bool {
	return record.Reply == nil && record.Pass != nil && record.Error == "" && !record.TimedOut
}

// failsMostlyOnOldCalibration reports whether the case's commonest failure is
// that of a threshold or a trajectory that it had before these samples.
func (c *approving) failsMostlyOnOldCalibration() bool {
	if len(c.out.Failures) == 0 {
		return false
	}
	commonest, resolved := c.out.Failures[0].Check, c.run.Case
	if strings.HasSuffix(commonest, score.Similarity) {
		return !c.similarity && resolved.ThresholdSource == suite.FromCalibratedCase
	}
	return !c.trajectory && slices.ContainsFunc(resolved.Assert, func(spec check.Spec) bool {
		return spec.Calibrated && strings.HasSuffix(commonest, spec.String())
	})
}

// floorDoubts warns of a suite that is approved below its min_suite_pass_rate.
func floorDoubts(whole *suite.Suite, baseline *golden.Baseline) []warn.Warning {
	mean := 0.0
	for _, held := range baseline.Approvals {
		mean += held.Count().Rate() / float64(len(baseline.Approvals))
	}
	if len(baseline.Approvals) < len(whole.Cases) || mean >= whole.Floor-1e-9 {
		return nil
	}
	return []warn.Warning{warn.New(warn.BelowMinimum, "%s is approved at %.0f%%, below its min_suite_pass_rate "+
		"of %v, which eval still holds it to; mend the weak cases, or lower it", whole.Name, 100*mean, whole.Floor)}
}

// conclude finishes the result. stopped is what ended the work early, if anything did.
func (a *approver) conclude(stopped error) *result.Approval {
	out := a.out
	out.Warnings = summary.Publish(a.warnings, len(out.Cases))
	named := map[result.Verdict][]string{}
	for _, c := range out.Cases {
		named[c.Verdict] = append(named[c.Verdict], a.label(c))
	}
	list := func(verdict result.Verdict, format string) string {
		return fmt.Sprintf(format, text.Count(len(named[verdict]), "case"), text.Some(named[verdict], 3))
	}
	switch {
	case stopped != nil:
		out.Verdict = result.Error
		out.Reason = summary.Blame(stopped, result.Error, "") + " " + a.summary()
	case a.red != "":
		out.Verdict = result.Fail
		out.Reason = fmt.Sprintf("A red run is not added. %s If the change is meant, approve it without --add.", a.red)
	case len(named[result.Fail]) > 0:
		out.Verdict = result.Fail
		out.Reason = list(result.Fail, "%s cannot be approved: %s. ") + a.summary()
	case len(named[result.Error]) > 0:
		out.Verdict = result.Error
		out.Reason = list(result.Error, "%s could not be measured: %s. ") + a.summary()
	case len(out.Baselines) == 0:
		out.Verdict = result.Pass
		out.Reason = "There was nothing to change."
	default:
		out.Verdict = result.Pass
		out.Reason = a.summary()
	}
	return out
}

// label names a case, with its suite if there are several.
func (a *approver) label(c result.ApprovedCase) string {
	if cases := a.out.Cases; cases[0].Suite != cases[len(cases)-1].Suite {
		return c.Suite + "/" + c.Name
	}
	return c.Name
}

// summary says what was approved.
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
	case cases == 0:
		return "Nothing was approved."
	case a.add:
		return fmt.Sprintf("Added %s to %s.", text.Count(samples, "sample"), text.Count(cases, "approval"))
	}
	summary := fmt.Sprintf("Approved %s on %s", text.Count(cases, "case"), text.Count(samples, "sample"))
	if len(weak) > 0 {
		summary += fmt.Sprintf(", %d of them below the minimum: %s", len(weak), text.Some(weak, 3))
	}
	return summary + "."
}
