package old

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/stats"
)

// Against is what a log of eval --against keeps of the run that it was compared
// with. A log that was merged from shards may keep several.
type Against []struct {
	Path  string        `json:"path"`
	Cases []earlierCase `json:"cases"`
}

type earlierCase struct {
	Suite           string `json:"suite"`
	Name            string `json:"name"`
	Rule            Rule   `json:"rule"`
	Samples         int    `json:"samples"`
	Passes          int    `json:"passes"`
	Violations      int    `json:"violations,omitempty"`
	RoundOneSamples int    `json:"round_one_samples,omitempty"`
	RoundOnePasses  int    `json:"round_one_passes,omitempty"`
}

// Valid reports whether every count and rule is in range.
func (a Against) Valid() bool {
	within := func(part, whole int) bool { return part >= 0 && part <= whole }
	const most = 2 * suite.MaxSamples
	for _, run := range a {
		for _, c := range run.Cases {
			counts := within(c.Samples, most) && within(c.Passes, c.Samples) &&
				within(c.RoundOneSamples, c.Samples) && within(c.RoundOnePasses, c.RoundOneSamples)
			if !counts || max(c.Rule.Samples, c.Rule.Drawn.Gate.Samples) > most || !c.Rule.Upgrade().Valid() {
				return false
			}
		}
	}
	return true
}

// A Case is one of the log's own cases, with a sample or more.
type Case struct {
	Suite string
	Case  *suite.Case
	Rate  stats.CaseRate
}

// Regressed reports whether the cases were worse than in the earlier run: their
// mean, by more than noise and perhaps by the margin, or any one of them.
func (a Against) Regressed(cases []Case, margin float64) bool {
	var before, after []stats.CaseRate
	for _, c := range cases {
		earlier := cmp.Or(a.find(c.Suite, c.Case.Name), a.find(c.Suite, c.Case.Was))
		if earlier != nil && earlier.Samples > 0 {
			before = append(before, earlier.rate())
			after = append(after, c.Rate)
		}
	}
	if len(before) == 0 {
		return false
	}
	const rounding = 1 + 1e-9
	tests := stats.CompareRates(before, after, plan.Confidence)
	fell := tests.Mean.Estimate.Value < 0 && tests.Mean.PDrop <= tests.MeanLevel*rounding
	return fell && tests.Mean.Estimate.Low <= -margin || slices.Min(tests.Drops) <= tests.CaseLevel*rounding
}

// find returns the first case of that name, from the same suite if it can.
func (a Against) find(suiteName, name string) (found *earlierCase) {
	for _, run := range a {
		for i := range run.Cases {
			switch c := &run.Cases[i]; {
			case c.Name != name:
			case c.Suite == suiteName:
				return c
			case found == nil:
				found = c
			}
		}
	}
	return found
}

func (c *earlierCase) rate() stats.CaseRate {
	return c.Rule.Upgrade().Rate(plan.Tally{
		Count:      stats.Count{Passes: c.Passes, N: c.Samples},
		RoundOne:   stats.Count{Passes: c.RoundOnePasses, N: c.RoundOneSamples},
		Violations: c.Violations,
	})
}
