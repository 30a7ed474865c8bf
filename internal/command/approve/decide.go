package approve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// decideAll says what is to become of each case's samples.
func (s *suiteApproval) decideAll() error {
	for _, c := range s.cases {
		if c.out.Action == "" {
			c.decide()
		}
	}
	switch {
	case s.given.Add && len(s.cases) > 0:
		return s.refuseToAdd()
	case s.given.Filter == "" && s.options.From != approval.FromApproved:
		s.refuseWorse()
		s.refuseMostlyDead()
		s.keepLarger()
	}
	return nil
}

// decide looks at the case by itself.
func (c *approving) decide() {
	s := c.of
	if c.run.Case == nil {
		c.out = uncounted(s.whole, c.Typed.Name)
		c.refuse(result.Fail, "it has no good sample to adopt as its golden; fix its checks or prompt")
		return
	}
	c.out = countedCase(s.whole, c.run)
	c.describeCalibration()
	if why := c.whyKept(); why != "" {
		c.keep(why)
		return
	}
	if verdict, why := c.whyRefused(); why != "" {
		c.refuse(verdict, why)
		return
	}
	if why := c.whyOutdated(); why != "" {
		c.refuseAsOutdated(why)
		return
	}
	c.out.Action = result.Recorded
	if s.given.Add {
		c.out.Action = result.Added
	}
}

func (c *approving) previous() *golden.Approval { return c.of.previous[c.Typed.Name] }

func (c *approving) refuse(verdict result.Verdict, why string) {
	c.out.Verdict = verdict
	c.out.Action = result.Refused
	c.out.Reason = why
}

func (c *approving) keep(why string) {
	c.out.Action = result.Kept
	c.out.Reason = why
}

// whyOutdated says why an approval's own log would lower the bar for a case that has been changed, or returns "".
func (c *approving) whyOutdated() string {
	s := c.of
	if s.options.From != approval.FromApproved {
		return ""
	}
	return approval.WhyUnfit(c.run.Case, s.stored, s.stored.Approvals[c.Typed.Name].Count(), c.run.Tally.Count)
}

// holds reports whether the case's previous approval was made under the criteria that these samples met.
func (c *approving) holds() bool {
	previous := c.previous()
	switch {
	case previous == nil:
		return false
	case previous.Checks == nil:
		return c.of.given.Add && approval.Holds(c.of.selected, c.Typed, c.of.draft)
	}
	return slices.Equal(previous.Checks, c.Checks)
}

// whyKept says why the case's approval has no use for the samples, or returns "".
func (c *approving) whyKept() string {
	previous := c.previous()
	if !c.of.given.Add {
		if c.holds() && slices.Index(previous.Runs, c.source.run) == 0 && len(previous.Runs) > 1 {
			return "its approval has this run already, and later ones"
		}
		return ""
	}
	switch {
	case c.run.Tally.Violations > 0:
		return ""
	case previous == nil:
		return "it has no approval to add to; approve it with --new"
	case !c.holds():
		return "its checks have changed since it was approved; renew it with --from approved"
	case c.isIn():
		return "its approval has this run already"
	case c.servedByAnother():
		return fmt.Sprintf("it was approved on %s, and another model gave these samples; "+
			"if that is meant, approve them without --add", text.Quote(previous.Model))
	case previous.Full():
		return "its approval has enough samples"
	case c.Typed.Seed != nil:
		return "it has a seed, so each run repeats the samples that it has"
	}
	return ""
}

// servedByAnother reports whether the samples name their model, and none names the approved one.
func (c *approving) servedByAnother() bool {
	approved := c.previous().Model
	return approved != "" && len(c.models) > 0 && c.models[approved] == 0
}

// isIn reports whether the samples are part of the case's approval.
func (c *approving) isIn() bool {
	return c.previous() != nil && slices.Contains(c.previous().Runs, c.source.run)
}

// whyRefused says why the samples cannot be approved, or returns "".
func (c *approving) whyRefused() (result.Verdict, string) {
	run := c.run
	loose := run.Case.BluntThreshold
	if c.out.Calibration != nil {
		loose = cmp.Or(loose, c.out.Calibration.Blunt)
	}
	switch {
	case run.Tally.Violations > 0:
		return result.Fail, fmt.Sprintf("%s broke a require, which is never approved; "+
			"fix it, or make the check an assert", text.Count(run.Tally.Violations, "sample"))
	case run.Digest.Faults.Unjudged > 0:
		return result.Error, "a require could not judge every output; fix the cause, then --resume"
	case run.TooManyErrors() || run.Tally.Errors > 0 && (c.short || run.Tally.N == 0):
		return result.Error, "too many samples ended in errors: " + text.Clip(run.Digest.Error, 200)
	case c.short:
		return result.Error, "the run stopped it before it had all its samples; draw new ones"
	case run.Tally.N == 0:
		return result.Error, "it has no sample that can be judged; use more samples"
	case slices.ContainsFunc(run.Limits(), func(l engine.Limit) bool { return l.Verdict == result.Fail }):
		return result.Fail, "it misses a limit on a percentile, which no approval waives; fix that, or raise the limit"
	case loose != "" && c.Typed.ThresholdTyped():
		return result.Fail, fmt.Sprintf("its typed similarity of %v cannot tell a good output from a bad one: %s; "+
			"raise it, or remove it", c.Typed.Threshold, loose)
	case loose != "":
		return result.Fail, fmt.Sprintf("its threshold of %.3f cannot tell a good output from a bad one: %s; %s",
			run.Case.Threshold, loose, bluntRemedy)
	}
	return result.Pass, ""
}

// where returns the cases that have come to the action so far, and of which is holds.
func (s *suiteApproval) where(action result.Action, is func(*approving) bool) []*approving {
	return slices.DeleteFunc(slices.Clone(s.cases), func(c *approving) bool { return c.out.Action != action || !is(c) })
}

func hasPrevious(c *approving) bool { return c.previous() != nil }

// heldToPrevious returns the case as eval would judge these samples against its previous approval.
func (c *approving) heldToPrevious(count stats.Count) *plan.Case {
	gated := *c.run.Case
	gated.Gate = suite.Adaptive
	rule := eval.FixedRule(&gated, c.previous(), c.of.tests).AsStored(plan.Stopping{}, count.N)
	return &plan.Case{Rule: rule, Tally: plan.Tally{Count: count}}
}

// isWorse reports whether the case is shown by itself to be worse than its previous approval.
func (c *approving) isWorse() bool {
	held := c.heldToPrevious(c.run.Tally.Count)
	return held.Rule.Verdict(held.Tally) == result.Fail
}

// together tests the cases as a whole against their previous approvals. Its p-value is 1 if none can be.
func together(cases []*approving) result.SuiteTest {
	var held []*plan.Case
	for _, c := range cases {
		// A top-up follows a failure, so only the first samples are a fair count.
		held = append(held, c.heldToPrevious(cmp.Or(c.first, c.run.Tally.Count)))
	}
	return *cmp.Or(plan.JudgeSuite(held), &result.SuiteTest{PValue: 1})
}

func (c *approving) fell() bool { return c.run.Tally.Rate() < c.previous().Count().Rate() }

func (c *approving) rose() bool { return c.run.Tally.Rate() > c.previous().Count().Rate() }

// died reports a case that passed no sample, and had before. Approved so, it could never fail again.
func (c *approving) died() bool { return c.run.Tally.Passes == 0 && c.fell() }

// refuseWorse keeps a fall out of the approvals, unless its cases are named. It then replaces
// none: to keep just those that drew well would raise the bar above the model's own rate.
func (s *suiteApproval) refuseWorse() {
	replacing := s.where(result.Recorded, hasPrevious)
	worse := func(c *approving) bool { return c.isWorse() || c.died() && c.looksWorse() }
	all := together(slices.DeleteFunc(slices.Clone(replacing), worse))
	// On a few samples a case, some die by chance, but about as many others then rise.
	diedForReal := all.PValue <= plan.Alpha || !slices.ContainsFunc(replacing, (*approving).rose)
	for _, c := range replacing {
		switch {
		case all.Failed && c.fell():
			c.refuseAsWorse("it and others are worse together than approved: "+c.rates(), ".")
		case worse(c) || c.died() && diedForReal:
			c.refuseAsWorse("it is worse than approved: "+c.rates(), approval.FilterFor(s.whole, c.Typed.Name))
		}
	}
	isRefused := func(c *approving) bool { return c.out.Worse }
	if !slices.ContainsFunc(replacing, isRefused) {
		finding, shown := s.fallBeyondRates(replacing)
		for _, c := range shown {
			c.refuseAsWorse(finding, ".")
		}
	}
	if slices.ContainsFunc(replacing, isRefused) {
		for _, c := range s.where(result.Recorded, hasPrevious) {
			c.keep("")
		}
	}
}

func (c *approving) refuseAsWorse(finding, filter string) {
	c.refuse(result.Fail, finding)
	c.out.Worse = true
	c.out.Command = c.of.again(filter)
}

// refuseAsOutdated refuses old samples that do not suit a case which has been changed.
func (c *approving) refuseAsOutdated(why string) {
	c.refuse(result.Fail, why+", so it needs new samples")
	c.out.Command = approval.Command(c.of.given, c.of.whole, "--new")
}

// again returns this command, for the cases that the filter takes.
func (s *suiteApproval) again(filter string) string {
	flags := []string{"--filter", filter}
	if s.given.Adopt {
		flags = append(flags, "--adopt")
	}
	// The samples that were just paid for need not be drawn again.
	if log := portablePath(s.out.Log); log != "" && (s.drawn == nil || !s.drawn.Replayed()) {
		flags = append(flags, "--from", log)
	} else if s.options.From != "" {
		flags = append(flags, "--from", s.options.From)
	}
	return approval.Command(s.given, s.whole, flags...)
}

// refuseMostlyDead refuses a first approval in which most cases never passed. Their checks or their
// target are then more likely at fault than they are known failures, and no later run could fail them.
func (s *suiteApproval) refuseMostlyDead() {
	isFirst := func(c *approving) bool { return !hasPrevious(c) }
	first := s.where(result.Recorded, isFirst)
	dead := s.where(result.Recorded, func(c *approving) bool { return isFirst(c) && c.run.Tally.Passes == 0 })
	// A benchmark may have one sample of each case, and a low score is then no sign of a fault.
	isBenchmark := s.whole.Recording != "" && len(dead) < len(first)
	if 2*len(dead) <= len(first) || isBenchmark {
		return
	}
	filter := "."
	if len(first) == 1 {
		filter = approval.FilterFor(s.whole, dead[0].Typed.Name)
	}
	for _, c := range first {
		if c.run.Tally.Passes > 0 {
			c.keep("most of the cases never passed, so none is approved")
			continue
		}
		c.refuse(result.Fail, "it never passed, like most of the cases, so no later run could be worse; "+
			"fix the checks or the target")
		c.out.Command = s.again(filter)
	}
}

// keepLarger lets an unchanged case keep an approval of more samples, which catches more.
func (s *suiteApproval) keepLarger() {
	for _, c := range s.where(result.Recorded, (*approving).holds) {
		previous := c.previous()
		// The cases share the level, or each approval would let in a few lucky ones.
		rise := stats.CompareCase(previous.Count(), c.run.Tally.Count, plan.Confidence).PRise
		isBetter := rise <= plan.Alpha/float64(s.tests)
		changed := isBetter || c.servedByAnother() || previous.Prompt != c.prompt
		if changed || previous.Samples <= c.run.Tally.N {
			continue
		}
		c.keep(fmt.Sprintf("it is unchanged, and keeps its approval of %d samples; "+
			"to replace that, name it by --filter", previous.Samples))
		// Its answers may be worded otherwise now, which is a reason to approve.
		c.refreshes = !c.isIn() && c.run.Tally.N >= previous.Outputs.Len()
	}
}
