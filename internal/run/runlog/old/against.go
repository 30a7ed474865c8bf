package old

import (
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

// A Case is the pass rate of a case that has a sample. Was is its former name, if any.
type Case struct {
	Suite, Name, Was string
	Rate             stats.CaseRate
}

// Cases returns those of the earlier run that have a sample.
func (a Against) Cases() (cases []Case) {
	for _, run := range a {
		for _, c := range run.Cases {
			tally := plan.Tally{
				Count:      stats.Count{Passes: c.Passes, N: c.Samples},
				RoundOne:   stats.Count{Passes: c.RoundOnePasses, N: c.RoundOneSamples},
				Violations: c.Violations,
			}
			if c.Samples > 0 {
				cases = append(cases, Case{Suite: c.Suite, Name: c.Name, Rate: c.Rule.Upgrade().Rate(tally)})
			}
		}
	}
	return cases
}

// Regressed reports whether a run's cases were worse than the earlier run's: their
// mean, by more than noise and perhaps by the margin, or any one of them.
func Regressed(earlier, now []Case, margin float64) bool {
	byName := map[string][]Case{}
	for _, c := range earlier {
		byName[c.Name] = append(byName[c.Name], c)
	}
	var before, after []stats.CaseRate
	for _, c := range now {
		namesakes := slices.Concat(byName[c.Name], byName[c.Was])
		if len(namesakes) > 0 {
			sameSuite := slices.IndexFunc(namesakes, func(other Case) bool { return other.Suite == c.Suite })
			before = append(before, namesakes[max(0, sameSuite)].Rate)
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
