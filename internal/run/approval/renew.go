package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/stats"
)

// NothingStored is why an approval without outputs cannot be scored again.
const NothingStored = "its approval stores no outputs to score again"

// thresholdCollapse is a fall of a threshold that shows the old outputs to be far from the new golden.
const thresholdCollapse = 0.2

// belowMinimumLevel is how unlikely the old outputs must be at a typed minimum, to be below it.
// It is low since all the cases of a suite are asked, and one is enough to refuse the run.
const belowMinimumLevel = 0.001

// A Renewal brings a suite's approvals up to date with its checks, by scoring their stored outputs again.
type Renewal struct {
	// Baseline is a copy, in which the approvals and thresholds are renewed once Run returns.
	Baseline *golden.Baseline
	// Batches are the approvals that are to be scored again.
	Batches []*Batch
	// Outdated says, by case, why an approval cannot be renewed. It stays in Baseline as it was.
	Outdated map[string]string

	suite  *suite.Suite
	stored *golden.Baseline
}

// NewRenewal finds the approvals of the suite's cases, as typed, whose criteria have changed. It calls nothing.
func NewRenewal(s *suite.Suite, stored *golden.Baseline) *Renewal {
	r := &Renewal{Baseline: stored.Clone(), Outdated: map[string]string{}, suite: s, stored: stored}
	for _, c := range s.Cases {
		approval := r.Baseline.Approvals[c.Name]
		if approval == nil || Holds(s, c, r.Baseline) {
			continue
		}
		ForgetOutdated(s, c, r.Baseline)
		if approval.Outputs.Len() == 0 {
			r.Outdated[c.Name] = NothingStored
			continue
		}
		r.Batches = append(r.Batches, &Batch{
			Calibrating: Calibrating{Typed: c}, Samples: approval.Outputs, Checks: approval.Checks,
		})
	}
	return r
}

// NeedsJudge reports whether scoring the batch again would call a judge.
func (r *Renewal) NeedsJudge(b *Batch) bool {
	resolved, _ := Resolved(r.suite, b.Typed, r.Baseline) // what is wrong shows when the case is scored
	isJudged := func(c criterion) bool { return c.spec.NeedsJudge() }
	return b.Samples.HasReplies() && slices.ContainsFunc(CriteriaOf(r.suite, resolved).beyond(b.Checks), isJudged)
}

// Judged counts the calls that Run made to a judge.
func (r *Renewal) Judged() (calls int) {
	for _, b := range r.Batches {
		calls += b.judged
	}
	return calls
}

// Run scores the batches, and calibrates them afresh where a golden changed. It calls no target. visit may be nil.
func (r *Renewal) Run(ctx context.Context, options settings.Options, visit Visitor) (err error) {
	s := r.suite
	if slices.ContainsFunc(r.Batches, func(b *Batch) bool { return Embeds(s, b.Typed, r.Baseline, false) }) {
		r.Baseline, err = UnderEmbedder(ctx, options, s, r.Baseline)
		if err != nil {
			return err
		}
	}
	for _, b := range r.Batches {
		if b.Samples.HasReplies() {
			b.Calibrating = Lacking(s, b.Typed, r.Baseline, false)
		}
	}
	before := r.Baseline
	settled, err := Settle(ctx, options, s, before, r.Batches, visit)
	if err != nil {
		return err
	}
	r.Baseline = settled.Clone()
	for _, b := range r.Batches {
		name := b.Typed.Name
		if why := r.whyOutdated(b); why != "" {
			r.Outdated[name] = why
			r.Baseline.CopyThresholds(name, before)
		} else {
			r.Baseline.Approve(name, r.renewed(b))
		}
	}
	return nil
}

// renewed returns the batch's approval under its new criteria.
//
// An approval may count more samples than it stores, and nothing says how the rest would
// fare now. So where the pass rate could have moved, it counts only the stored ones.
func (r *Renewal) renewed(b *Batch) golden.Approval {
	approval := *r.stored.Approvals[b.Typed.Name]
	criteria := CriteriaOf(r.suite, b.Resolved)
	if !slices.Equal(keysWhere(approval.Checks, movesRate), keysWhere(b.Checks, movesRate)) {
		approval.Errors = approval.Errors * b.Samples.Len() / approval.Samples
		approval.Passes = b.Samples.Passes()
		approval.Samples = b.Samples.Len()
		if first := approval.First.N; first > 0 && first < approval.Samples {
			approval.First.Passes = b.Samples.First(first).Passes()
		} else {
			approval.First = stats.Count{}
		}
	}
	approval.Checks = b.Checks
	approval.Digest = criteria.Digest()
	approval.Outputs = criteria.ForStoring(r.suite, b.Samples)
	return approval
}

// whyOutdated says why the batch's samples cannot stand for its changed case, or returns "".
func (r *Renewal) whyOutdated(b *Batch) string {
	old := r.stored.Approvals[b.Typed.Name]
	samples := b.Samples.All()
	brokeRequire := func(sample golden.Sample) bool {
		return len(keysWhere(sample.Failed, movesRate)) < len(sample.Failed)
	}
	switch {
	case slices.ContainsFunc(samples, brokeRequire):
		return "some of its approved outputs break a require now"
	case b.unscored >= b.Samples.Len() && !old.Outputs.HasReplies():
		return NothingStored
	case b.unscored >= b.Samples.Len():
		return "its approved outputs cannot be scored again (" + text.Clip(cmp.Or(b.fault, "too few"), 200) + ")"
	case errorsCountOtherwise(old, b.Checks):
		return "its errors would count otherwise than when it was approved"
	}
	then := stats.Count{Passes: old.Outputs.Passes(), N: old.Outputs.Len()}
	return WhyUnfit(b.Resolved, r.stored, then, stats.Count{Passes: b.Samples.Passes(), N: b.Samples.Len()})
}

// errorsCountOtherwise reports an approval that had errors or timeouts, under another rule for them.
func errorsCountOtherwise(old *golden.Approval, checks []string) bool {
	isRule := func(key string) bool { return strings.HasPrefix(key, errorsKey) }
	if slices.Equal(keysWhere(old.Checks, isRule), keysWhere(checks, isRule)) {
		return false
	}
	return old.Errors > 0 || slices.ContainsFunc(old.Outputs.All(), func(sample golden.Sample) bool {
		return slices.ContainsFunc(sample.Failed, func(key string) bool { return !slices.Contains(old.Checks, key) })
	})
}

// WhyUnfit says why old outputs would set too low a bar for a resolved case that has been changed on
// purpose, or returns "". They passed as then says under the stored baseline, and pass as now says.
func WhyUnfit(c *suite.Case, stored *golden.Baseline, then, now stats.Count) string {
	old := stored.Cases[c.Name]
	switch {
	case now.Rate() < then.Rate()/2:
		return "most of its approved outputs fail it now"
	case MeetsTypedMinimum(c, then) && stats.PBelow(now, stats.Count{}, c.MinPassRate) <= belowMinimumLevel:
		return "its approved outputs are below its min_pass_rate now"
	case c.BluntThreshold != "" && old != nil && old.Threshold == c.Threshold:
		return ""
	case c.BluntThreshold != "",
		old != nil && c.ThresholdSource == suite.FromCalibratedCase && c.Threshold < old.Threshold-thresholdCollapse:
		return "its approved outputs are far from its new golden"
	}
	return ""
}

// MeetsTypedMinimum reports whether the suite gives the case a minimum, and the count reaches it.
// An approval that does leaves the minimum in force. One that does not was accepted as weak.
func MeetsTypedMinimum(c *suite.Case, count stats.Count) bool {
	return c.MinTyped && c.MinPassRate > 0 && count.Rate() >= c.MinPassRate-1e-9
}
