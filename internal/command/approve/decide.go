package approve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// decide says what is to become of a case's samples.
func (s *suiteApproval) decide(c *approving, draft *golden.Baseline) {
	if c.run == nil {
		c.out = unmeasured(s.whole, c.typed, "it has no good sample to adopt as its golden; mend its checks or prompt")
		c.out.Verdict = result.Fail
		return
	}
	c.out = countedCase(s.whole, c.run)
	c.describeCalibration(draft)
	if why := c.whyKept(s.selected, s.add); why != "" {
		c.out.Action = result.Kept
		c.out.Reason = why
		return
	}
	if why := s.whyOutdated(c); why != "" {
		c.refuse(result.Fail, why+"; approve it with --filter, on new samples or --from latest")
		return
	}
	if verdict, why := c.whyRefused(); why != "" {
		c.refuse(verdict, why)
		return
	}
	c.out.Action = result.Recorded
	if s.add {
		c.out.Action = result.Added
	}
}

// thresholdCollapse is a fall of a threshold that shows the old outputs to be far from the new golden.
const thresholdCollapse = 0.2

// whyOutdated says why stored samples would lower the bar for a case that has
// been changed on purpose, or returns "". Its present outputs may do far better.
func (s *suiteApproval) whyOutdated(c *approving) string {
	if c.previous == nil || c.run.Tally.N == 0 {
		return ""
	}
	renewing := s.options.From == approval.FromApproved
	oldPrompt := c.batches[0].Prompt != approval.PromptDigest(c.typed)
	switch {
	case oldPrompt && (renewing || c.looksWorse()):
		return "these samples answer an earlier prompt"
	case renewing && c.run.Tally.Rate() < c.previous.Count().Rate()/2:
		return "most of its old samples fail its new checks"
	case renewing && !c.typed.ThresholdTyped() && len(c.run.Case.Goldens) > 0 &&
		c.run.Case.Threshold < s.oldThresholds[c.typed.Name]-thresholdCollapse:
		return "its old samples are far from its new golden"
	}
	return ""
}

func (c *approving) refuse(verdict result.Verdict, why string) {
	c.out.Verdict = verdict
	c.out.Action = result.Refused
	c.out.Reason = why
}

// whyKept says why the case's approval has no use for the samples, or returns "".
func (c *approving) whyKept(s *suite.Suite, add bool) string {
	holds := c.previous != nil && c.previous.Digest == approval.Digest(s, c.run.Case)
	if !add {
		if holds && slices.Index(c.previous.Runs, c.batches[0].Run) == 0 && len(c.previous.Runs) > len(c.batches) {
			return "its approval has this run already, and later ones"
		}
		return ""
	}
	switch {
	case c.run.Tally.Violations > 0:
		return ""
	case c.previous == nil:
		return "it has no approval to add to; approve it without --add"
	case !holds:
		return approval.ChecksChanged + " since it was approved; renew it with --from approved"
	case c.isIn():
		return "its approval has this run already"
	case c.servedByAnother():
		return fmt.Sprintf("it was approved on %s, and another model gave these samples; "+
			"if that is meant, approve them without --add", text.Quote(c.previous.Model))
	case c.previous.Full():
		return "its approval has enough samples"
	case c.typed.Seed != nil:
		return "it has a seed, so each run repeats the samples that it has"
	}
	return ""
}

// servedByAnother reports whether the samples name their model, and none names the approved one.
func (c *approving) servedByAnother() bool {
	var served []string
	for _, record := range c.samples() {
		if record.Reply != nil && record.Model != "" {
			served = append(served, record.Model)
		}
	}
	return c.previous.Model != "" && len(served) > 0 && !slices.Contains(served, c.previous.Model)
}

// isIn reports whether the samples are part of the case's approval.
func (c *approving) isIn() bool {
	return c.previous != nil && slices.Contains(c.previous.Runs, c.batches[0].Run)
}

// whyRefused says why the samples cannot be approved, or returns "".
func (c *approving) whyRefused() (result.Verdict, string) {
	run := c.run
	blunt := run.Case.BluntThreshold
	if c.out.Calibration != nil {
		blunt = cmp.Or(blunt, c.out.Calibration.Blunt)
	}
	short := slices.ContainsFunc(c.batches, func(b *Batch) bool { return b.Short })
	switch {
	case run.Tally.Violations > 0:
		return result.Fail, fmt.Sprintf("%s broke a require, which is never approved; "+
			"mend it, or make the check an assert", text.Count(run.Tally.Violations, "sample"))
	case run.Digest.Faults.Unjudged > 0:
		return result.Error, "a require could not judge every output; mend the cause, then --resume"
	case run.TooManyErrors() || run.Tally.Errors > 0 && (short || run.Tally.N == 0):
		return result.Error, "too many samples ended in errors: " + text.Clip(run.Digest.Error, 200)
	case short:
		return result.Error, "the run stopped it before it had all its samples; draw new ones"
	case run.Tally.N == 0:
		return result.Error, "it has no sample that can be judged; use more samples"
	case slices.ContainsFunc(run.Limits(), func(l engine.Limit) bool { return l.Verdict == result.Fail }):
		return result.Fail, "it misses a limit on a percentile, which no approval waives; mend that, or raise the limit"
	case !run.Case.HasCheck():
		return result.Fail, "it has no check, so it could never fail; add assert, require or golden, or use --adopt"
	case blunt != "" && c.typed.ThresholdTyped():
		return result.Fail, fmt.Sprintf("its typed similarity of %v cannot tell a good output from a bad one: %s; "+
			"raise it, or remove it", c.typed.Threshold, blunt)
	case blunt != "":
		return result.Fail, fmt.Sprintf("its threshold of %.3f cannot tell a good output from a bad one: %s; %s",
			run.Case.Threshold, blunt, bluntRemedy)
	}
	return result.Pass, ""
}

// refuseIfDead refuses a suite in which nothing passed, as every later run would be green.
func (s *suiteApproval) refuseIfDead() {
	passed := func(c *approving) bool { return c.out.Passes > 0 }
	// Some cases, chosen on purpose, may well all be known failures.
	chosen := s.filtered || s.options.From == approval.FromApproved
	if chosen || slices.ContainsFunc(s.cases, passed) {
		return
	}
	for _, c := range s.cases {
		if c.out.Action == result.Recorded {
			c.refuse(result.Fail, "no sample of the whole suite passed, so no later run could be worse; "+
				"mend the checks or the target")
		}
	}
}
