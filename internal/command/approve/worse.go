package approve

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/measure/hold"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// refusalsLevel is how unlikely a rise in refusals must be by chance, to count as a fall.
const refusalsLevel = 0.001

// fallBeyondRates says what is worse than in the cases' previous approvals though no pass rate
// shows it, and returns the cases that show it most. It returns no case if nothing is.
func (s *suiteApproval) fallBeyondRates(cases []*approving) (finding string, shown []*approving) {
	if finding, shown = s.fallenMeasure(cases); len(shown) > 0 {
		return finding, shown
	}
	return riseInRefusals(cases)
}

// fallenMeasure finds a measure that eval would fail on these samples.
func (s *suiteApproval) fallenMeasure(cases []*approving) (finding string, shown []*approving) {
	held := hold.Suite{Settings: s.whole.Measures}
	each := min(s.most, max(2, mostCompared/max(1, len(cases))))
	for _, c := range cases {
		held.Cases = append(held.Cases, &hold.Case{
			Name: c.Typed.Name, All: &c.run.Digest.Measures,
			First: c.fairSamples(each).Measures(), Approved: c.previous().Outputs.First(each).Measures(),
		})
	}
	for _, m := range hold.Test(held) {
		if m.Verdict != result.Fail {
			continue
		}
		isNamed := func(c *approving) bool {
			return slices.ContainsFunc(m.Cases, func(moved result.MovedCase) bool { return moved.Name == c.Typed.Name })
		}
		if len(m.Cases) > 0 {
			cases = slices.DeleteFunc(slices.Clone(cases), func(c *approving) bool { return !isNamed(c) })
		}
		return "the suite's " + phrase.Move(m.Name, *m.Approved, m.Value), cases
	}
	return "", nil
}

// riseInRefusals looks at the cases that have no check, as a refusal passes those like any answer.
func riseInRefusals(cases []*approving) (finding string, shown []*approving) {
	var then, now stats.Count
	for _, c := range cases {
		if c.run.Case.HasCheck() {
			continue
		}
		// Equal numbers give each case the same weight on both sides.
		n := min(c.previous().Outputs.Len(), c.fairSamples(golden.MostStored).Len())
		before, after := refusalsIn(c.previous().Outputs.First(n)), refusalsIn(c.fairSamples(n))
		then = stats.Count{Passes: then.Passes + n - before, N: then.N + n}
		now = stats.Count{Passes: now.Passes + n - after, N: now.N + n}
		if after > before && c.previous().Outputs.HasReplies() {
			shown = append(shown, c)
		}
	}
	if len(shown) == 0 || stats.PBelow(now, then, 0) > refusalsLevel {
		return "", nil
	}
	return fmt.Sprintf("%s of the answers read like refusals, and %s did when last approved",
		phrase.WholePercent(1-now.Rate()), phrase.WholePercent(1-then.Rate())), shown
}

func refusalsIn(samples golden.Samples) (refusals int) {
	for _, sample := range samples.All() {
		if sample.Reply != nil && golden.Declines(sample.Reply.Output) {
			refusals++
		}
	}
	return refusals
}

// fairSamples returns at most so many of the case's first samples. Those of a top-up
// are left out, as only cases that began with a failure have any.
func (c *approving) fairSamples(most int) golden.Samples {
	if c.first.N > 0 {
		most = min(most, c.first.N)
	}
	return c.Samples.First(most)
}
