package history

import (
	"slices"

	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// dispersionLevel is strict, as a history is looked at again every night.
const dispersionLevel = 0.01

func (c *caseTrail) warning(code warn.Code, format string, args ...any) warn.Warning {
	w := warn.About(c.name, code, format, args...)
	w.Suite = c.suite.label
	return w
}

// warnOfRepeats also marks the nights that repeat a seed.
func (r *historyReader) warnOfRepeats(c *caseTrail) {
	if slices.ContainsFunc(c.nights, func(o *observation) bool { return o.Repeat && !o.judgeChanged }) {
		r.warnings = append(r.warnings, c.warning(warn.RepeatedDraws,
			"replayed nights are shown, but are no new evidence of decay; sample the model to get some"))
	}
	if c.markRepeatedSeeds() {
		r.warnings = append(r.warnings, c.warning(warn.RepeatedDraws,
			"nights that repeat a seed are shown, but are no new evidence of decay; "+
				"remove the seed, or move it on by more than the samples each night"))
	}
}

// markRepeatedSeeds reports whether any night sent a seed that an earlier, counted one had sent.
func (c *caseTrail) markRepeatedSeeds() (found bool) {
	var counted []*observation
	for _, o := range c.nights {
		if o.Repeat || o.firstSeed == o.endSeed {
			continue
		}
		o.Repeat = slices.ContainsFunc(counted, func(old *observation) bool {
			return o.firstSeed < old.endSeed && old.firstSeed < o.endSeed
		})
		if o.Repeat {
			found = true
		} else {
			counted = append(counted, o)
		}
	}
	return found
}

// stretches splits a case's nights wherever its rate is known to have had cause to change.
func (c *caseTrail) stretches(episodes []episode) (groups [][]stats.Count) {
	split := true
	last := -1
	lastBroken := false
	for _, o := range c.nights {
		within := slices.IndexFunc(episodes, func(e episode) bool { return e.holds(o.Night) })
		// A night on which the case broke outright is taken for a real change, not for noise.
		broken := o.Verdict == result.Fail && o.PassRate.Value < o.watched()/4
		split = split || len(o.Marks) > 0 || within != last || broken != lastBroken
		lastBroken = broken
		last = within
		if o.Repeat || o.Samples == 0 {
			continue
		}
		if split {
			groups = append(groups, nil)
			split = false
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], stats.Count{Passes: o.Passes, N: o.Samples})
	}
	return groups
}

// warnOfDispersion spends half the level on the cases together, and half on them one by one.
func (r *historyReader) warnOfDispersion(stretches [][][]stats.Count) {
	const message = "nights vary more than independent samples would (a correlation of about %v within a night), " +
		"so false alarms are likelier than stated; " +
		"switch off response caches, pin the model's version, and look for what else changes between nights"
	for i, c := range r.cases {
		if correlation, p := stats.Overdispersion(stretches[i]); p <= dispersionLevel/2/float64(len(r.cases)) {
			r.warnings = append(r.warnings, c.warning(warn.Overdispersed, message, correlation))
			stretches[i] = nil
		}
	}
	if correlation, p := stats.Overdispersion(slices.Concat(stretches...)); p <= dispersionLevel/2 {
		r.warnings = append(r.warnings, warn.New(warn.Overdispersed, message, correlation))
	}
}
