package approve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// approval returns what the case's samples come to.
func (c *approving) approval() golden.Approval {
	s := c.of
	a := golden.Approval{
		Passes: c.run.Tally.Passes, Samples: c.run.Tally.N, Errors: c.run.Digest.Faults.OwnErrors,
		Date:   cmp.Or(c.source.started, time.Now()).UTC().Format(time.DateOnly),
		Digest: c.criteria.Digest(), Checks: c.Checks, Prompt: c.prompt,
		Runs: []string{c.source.run}, Log: portablePath(c.source.log),
		Outputs: c.criteria.ForStoring(s.selected, c.fairSamples(s.most)),
	}
	if c.first.N < a.Samples {
		a.First = c.first
	}
	for _, model := range slices.Sorted(maps.Keys(c.models)) {
		if c.models[model] > c.models[a.Model] {
			a.Model = model
		}
	}
	return a
}

func countedCase(s *suite.Suite, c *engine.CaseRun) result.ApprovedCase {
	return result.ApprovedCase{
		Suite: s.Name, Name: c.Case.Name, Verdict: result.Pass,
		Samples: c.Tally.N, Passes: c.Tally.Passes, Errors: c.Tally.Errors, MinPassRate: c.Case.MinPassRate,
		Similarity: summary.SimilarityOf(c), Failures: summary.FailuresOf(c, c.UsualPath()), Detail: c.Detail(),
	}
}

// uncounted describes a case that has no counts.
func uncounted(s *suite.Suite, name string) result.ApprovedCase {
	return result.ApprovedCase{
		Suite: s.Name, Name: name, Verdict: result.Pass, Failures: []result.Failure{}, Detail: &result.Detail{},
	}
}

// describeUnfinished gives what was drawn of a suite before its run stopped.
func (a *approver) describeUnfinished(s *engine.SuiteRun) {
	for _, c := range s.Cases {
		out := countedCase(s.Suite, c)
		out.Verdict = result.Error
		out.Action = result.Refused
		out.Reason = "the run is unfinished"
		// The samples may not have been held to a threshold yet.
		out.Similarity = nil
		out.Detail.Threshold = 0
		a.out.Cases = append(a.out.Cases, out)
	}
}

// describeCalibration says what was calibrated from the case's samples, if anything was.
func (c *approving) describeCalibration() {
	if !c.Lacks() {
		return
	}
	out := &result.CalibratedCase{
		Name: c.Typed.Name, Task: c.Typed.Task, Verdict: result.Pass,
		Samples: c.out.Samples + c.run.Tally.LeftOut, Errors: c.out.Errors, Failures: []result.Failure{},
	}
	calibrating{&c.Calibrating}.describe(out, c.of.draft)
	if c.Controls != nil || out.Contradiction != nil || out.Trajectory != nil || c.ByFields {
		c.out.Calibration = out
	}
}

// describe adds the suite's cases to the result, as they stand in the baseline, and the approvals that were pruned.
func (s *suiteApproval) describe(baseline *golden.Baseline, pruned map[string]*golden.Approval) {
	reach := newReach(s.whole, baseline)
	for _, c := range s.cases {
		out := &c.out
		out.Previous = approvedOf(s.stored.Approvals[out.Name])
		if held := reach.held[out.Name]; held != nil {
			out.Approved = approvedOf(held)
			out.Weak = held.Count().Rate() < out.MinPassRate
			out.Floor, out.Catches = reach.of(out.Name)
		}
		if out.Action == result.Recorded || out.Action == result.Added {
			out.Reason = strings.Join(c.remarks(baseline.Approvals[out.Name]), "; ")
			s.warn(s.whole, c.doubts()...)
		}
		s.out.Cases = append(s.out.Cases, *out)
	}
	for _, name := range slices.Sorted(maps.Keys(pruned)) {
		out := uncounted(s.whole, name)
		out.Action = result.Pruned
		out.Previous = approvedOf(pruned[name])
		s.out.Cases = append(s.out.Cases, out)
	}
	s.out.Measures = append(s.out.Measures, s.compareMeasures(baseline)...)
	s.noteWhatEvalRefuses(baseline)
}

func approvedOf(a *golden.Approval) *result.Approved {
	if a == nil {
		return nil
	}
	typical := cmp.Or(a.Typical, a.Outputs.Typical())
	return &result.Approved{Passes: a.Passes, Samples: a.Samples, Date: a.Date, Model: a.Model, Typical: typical}
}

// rates sets the case's pass rate beside that of its previous approval.
func (c *approving) rates() string {
	return fmt.Sprintf("%s now, %s when last approved",
		phrase.WholePercent(c.run.Tally.Rate()), phrase.WholePercent(c.previous().Count().Rate()))
}

// remarks says what a reviewer should know of a case that has been approved as now says.
func (c *approving) remarks(now *golden.Approval) (remarks []string) {
	if then := c.of.stored.Approvals[c.Typed.Name]; then != nil {
		remarks = c.changesSince(then, now)
	}
	if c.renewed == nil && c.prompt != approval.PromptDigest(c.Typed) {
		remarks = append(remarks, "its samples answer an earlier prompt")
	}
	if c.out.Weak && c.failsMostlyOnOldCalibration() {
		remarks = append(remarks, "it fails mostly on what was calibrated earlier, so if the new outputs are good, "+
			"change its golden or run driftstat calibrate")
	}
	if c.Typed.Gate == suite.Observed {
		remarks = append(remarks, "it has gate: observed, so eval holds it to its minimum all the same")
	}
	return remarks
}

func (c *approving) changesSince(then, now *golden.Approval) (changes []string) {
	if previous := c.previous(); previous != nil && c.out.Action == result.Recorded {
		switch change := stats.CompareCase(previous.Count(), c.run.Tally.Count, plan.Confidence); {
		case change.PDrop <= plan.Alpha || c.died():
			c.out.Worse = true
			changes = append(changes, "worse: "+c.rates())
		case change.PRise <= plan.Alpha:
			changes = append(changes, "better: "+c.rates())
		}
	}
	if !approval.Holds(c.of.selected, c.Typed, c.of.stored) || then.Checks != nil && now.Digest != then.Digest {
		changes = append(changes, "its checks changed")
	}
	if now.Model != then.Model && now.Model != "" && then.Model != "" {
		changes = append(changes, fmt.Sprintf("the served model changed from %s to %s", then.Model, now.Model))
	}
	if 2*now.Samples < then.Samples && now.Passes < now.Samples {
		changes = append(changes, fmt.Sprintf("it has %d samples in place of %d", now.Samples, then.Samples))
	}
	return changes
}

// doubts reports what is doubtful about a case that has been approved.
func (c *approving) doubts() (warnings []warn.Warning) {
	add := func(code warn.Code, message string) {
		warnings = append(warnings, warn.About(c.Typed.Name, code, "%s", message))
	}
	if calibrated := c.out.Calibration; calibrated != nil {
		warnings = calibrating{&c.Calibrating}.warnings(calibrated, c.of.draft)
	}
	if c.onlyVerdicts {
		add(warn.StoredVerdicts, `some samples have no "output", so their own "pass" is approved `+
			"instead of the suite's checks; store the outputs to check them")
	}
	return warnings
}

// failsMostlyOnOldCalibration reports whether the case's commonest failure is
// that of a threshold or a trajectory that it had before these samples.
func (c *approving) failsMostlyOnOldCalibration() bool {
	if len(c.out.Failures) == 0 || c.renewed != nil {
		return false
	}
	commonest, resolved := c.out.Failures[0].Check, c.run.Case
	if strings.HasSuffix(commonest, score.Similarity) {
		return !c.Similarity && resolved.ThresholdSource == suite.FromCalibratedCase
	}
	return !c.Trajectory && slices.ContainsFunc(resolved.Assert, func(spec check.Spec) bool {
		return spec.Calibrated && strings.HasSuffix(commonest, spec.String())
	})
}
