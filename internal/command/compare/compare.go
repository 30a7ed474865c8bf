package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// fewSamples is the number below which one case's interval is too rough to clear it.
const fewSamples = 5

// atMost allows for rounding, as an exact p-value can equal its level.
func atMost(p, level float64) bool { return p <= level*(1+1e-9) }

func significant(p float64) bool { return atMost(p, plan.Alpha) }

// A comparer holds what a Comparison is worked out from.
type comparer struct {
	*result.Comparison
	baseline, candidate *side
	// shared are the cases on both sides; measured are those with samples on both.
	shared, measured []pair
	// tests are those of the measured cases.
	tests stats.Comparison
	// doubted says that the candidate's errors took away a verdict in its favour.
	doubted bool
}

// compare returns a comparison even with an error, which is an interruption of the search for a shift.
func compare(
	ctx context.Context, options settings.Options, sides []*side, given settings.Settings,
) (*result.Comparison, error) {
	c := newComparer(sides[0], sides[1], given)
	c.Spend = spendOfSides(sides)
	c.Log = logOf(sides)
	c.Run.ServedModels = servedModelsOf(sides)
	c.addModels()
	return c.Comparison, c.addShift(ctx, options)
}

func newComparer(baseline, candidate *side, given settings.Settings) *comparer {
	c := &comparer{baseline: baseline, candidate: candidate, Comparison: &result.Comparison{
		Format: result.Format, Strict: given.Strict, Margin: marginOf(given), Population: given.Population,
		Run: summary.RunOf(candidate.run), MeanLevel: plan.Alpha,
		Cases: []result.CaseComparison{}, OnlyBaseline: []string{}, OnlyCandidate: []string{},
	}}
	sides := []*side{baseline, candidate}
	for _, m := range matchCases(sides) {
		p := pair{match: m, baseline: m.sides[0], candidate: m.sides[1]}
		switch {
		case p.candidate == nil:
			c.OnlyBaseline = append(c.OnlyBaseline, p.name)
		case p.baseline == nil:
			c.OnlyCandidate = append(c.OnlyCandidate, p.name)
		default:
			c.shared = append(c.shared, p)
		}
	}
	c.measured = slices.DeleteFunc(slices.Clone(c.shared), func(p pair) bool { return !p.measured() })
	names := sideNames(sides)
	c.Baseline = result.Side{Name: names[0], Summary: summarizeSide(matchesOf(c.shared), 0)}
	c.Candidate = result.Side{Name: names[1], Summary: summarizeSide(matchesOf(c.shared), 1)}
	c.Sequential = sequentialOf(raceOf(sides))
	c.compareMeans()
	c.compareCases()
	c.Verdict, c.Reason = c.conclude()
	c.Warnings = append(sideWarnings(sides, []string{"baseline", "candidate"}, len(c.shared)), c.warnings()...)
	return c
}

func marginOf(given settings.Settings) float64 {
	if given.Margin == nil {
		return plan.DefaultMargin
	}
	return *given.Margin
}

func matchesOf(pairs []pair) []match {
	matches := make([]match, len(pairs))
	for i, p := range pairs {
		matches[i] = p.match
	}
	return matches
}

func (c *comparer) compareMeans() {
	if len(c.measured) == 0 {
		c.Difference = c.Baseline.PassRate // unknown
		return
	}
	race := raceOf([]*side{c.baseline, c.candidate})
	if race != nil && race.Finished() && !c.Population {
		c.tests = race.Duel.Comparison()
	} else {
		matches := matchesOf(c.measured)
		c.tests = c.test(summary.RatesOf(runsOf(column(matches, 0))), summary.RatesOf(runsOf(column(matches, 1))))
	}
	mean := c.tests.Mean
	c.Difference = mean.Estimate
	c.PValue = directed(mean, mean.PDrop, mean.PRise)
	c.MeanLevel = c.tests.MeanLevel
	c.DetectableDrop = summary.Known(mean.Detectable)
	c.Similarity = meanChange(c.measured, c.Population, similaritiesOf)
	c.Steps = meanChange(c.measured, c.Population, stepsOf)
}

// test compares samples whose number was not decided by this comparison.
func (c *comparer) test(baseline, candidate []stats.CaseRate) stats.Comparison {
	tests := stats.CompareRates(baseline, candidate, plan.Confidence)
	if c.Population {
		// Single cases then decide nothing, so they take none of the mean's false alarms.
		tests.Mean = comparePopulation(baseline, candidate, plan.Confidence)
		tests.MeanLevel = plan.Alpha
		tests.CaseLevel = plan.Alpha
	}
	return tests
}

func comparePopulation(baseline, candidate []stats.CaseRate, confidence float64) stats.Change {
	differences := make([]float64, len(baseline))
	for i := range baseline {
		differences[i] = candidate[i].Value() - baseline[i].Value()
	}
	return stats.ComparePopulation(differences, confidence)
}

// directed returns the p-value for the direction in which the change went.
func directed(change stats.Change, drop, rise float64) *float64 {
	if change.Estimate.Value > 0 {
		return &rise
	}
	return &drop
}

func (c *comparer) compareCases() {
	tested := 0
	for _, p := range c.shared {
		compared := result.CaseComparison{
			Name: p.name, Verdict: result.Error,
			Baseline: summary.CountsIn(p.baseline.run), Candidate: summary.CountsIn(p.candidate.run),
			Difference:       stats.ClopperPearson(stats.Count{}, plan.Confidence), // unknown
			Failures:         summary.FailuresOf(p.candidate.run, p.baseline.Agent.Usual),
			BaselineFailures: summary.FailuresOf(p.baseline.run, p.baseline.Agent.Usual),
			BaselineDetail:   p.baseline.run.Detail(),
			CandidateDetail:  p.candidate.run.Detail(),
		}
		if p.measured() {
			change := c.tests.Cases[tested]
			compared.Verdict = c.caseVerdict(p, tested)
			compared.Difference = change.Estimate
			compared.PValue = directed(change, change.PDrop, change.PRise)
			compared.AdjustedPValue = directed(change, c.tests.Drops[tested], c.tests.Rises[tested])
			compared.Similarity = meanChange([]pair{p}, false, similaritiesOf)
			compared.Trajectory = trajectoryChange(p)
			compared.Context = contextChange(p)
			tested++
		}
		c.Cases = append(c.Cases, compared)
	}
}

// caseVerdict judges the measured case at that place in the tests.
func (c *comparer) caseVerdict(p pair, place int) result.Verdict {
	enoughSamples := min(p.baseline.Samples, p.candidate.Samples) >= fewSamples
	switch {
	case p.baseline.run.TooManyErrors() || p.candidate.run.TooManyErrors():
		return result.Error
	case atMost(c.tests.Drops[place], c.tests.CaseLevel) || p.newlyViolated():
		return result.Regressed
	case errsMore([]*sideCase{p.candidate}, []*sideCase{p.baseline}):
		return result.Inconclusive
	case significant(c.tests.Rises[place]):
		return result.Improved
	case c.tests.Cases[place].Estimate.Low > -c.Margin && enoughSamples:
		return result.NoWorse
	}
	return result.Inconclusive
}

// named lists the shared cases whose place keep takes.
func (c *comparer) named(keep func(place int) bool) (names []string) {
	for i, p := range c.shared {
		if keep(i) {
			names = append(names, p.name)
		}
	}
	return names
}

// dropped reports whether the mean fell by more than noise, however little.
func dropped(tests stats.Comparison) bool {
	return tests.Mean.Estimate.Value < 0 && atMost(tests.Mean.PDrop, tests.MeanLevel)
}

// meanVerdict is what the mean pass rate alone shows.
func (c *comparer) meanVerdict(tests stats.Comparison) result.Verdict {
	difference := tests.Mean.Estimate
	riseLevel := plan.Alpha
	if c.Sequential != nil {
		riseLevel = tests.MeanLevel
	}
	switch {
	case dropped(tests) && difference.Low <= -c.Margin:
		return result.Regressed
	case difference.Value > 0 && atMost(tests.Mean.PRise, riseLevel):
		return result.Improved
	case difference.Low > -c.Margin:
		return result.NoWorse
	}
	return result.Inconclusive
}

// verdictCountingErrors is what the pass rates show if both sides' hidden errors were failures.
func (c *comparer) verdictCountingErrors() result.Verdict {
	cases := countable(matchesOf(c.shared))
	tests := c.test(ratesCountingErrors(column(cases, 0)), ratesCountingErrors(column(cases, 1)))
	if !c.Population && atMost(slices.Min(tests.Drops), tests.CaseLevel) {
		return result.Regressed
	}
	return c.meanVerdict(tests)
}

// conclude gives the first verdict that applies, and says why.
func (c *comparer) conclude() (result.Verdict, string) {
	before, after := column(matchesOf(c.shared), 0), column(matchesOf(c.shared), 1)
	switch {
	case len(c.shared) == 0:
		return result.Error, "The two sides share no case."
	case unfinished(before) || unfinished(after) || c.baseline.CutShort || c.candidate.CutShort:
		return result.Error, "A run is unfinished."
	case len(c.measured) == 0 || tooManyErrors(before) || tooManyErrors(after):
		return result.Error, fmt.Sprintf("Too many samples ended in errors to judge: %d of the baseline's and "+
			"%d of the candidate's, past max_error_rate. --filter can leave their cases out.",
			c.Baseline.Errors, c.Candidate.Errors)
	}
	verdict, reason := c.judge()
	if (verdict == result.Improved || verdict == result.NoWorse) && errsMore(after, before) {
		counted := c.verdictCountingErrors()
		c.doubted = counted != verdict && counted != result.Improved
	}
	if c.doubted {
		return result.Inconclusive, fmt.Sprintf("The pass rate went %s, but the candidate's calls ended in errors "+
			"more often (%d against %d), enough to change the verdict if they hide bad answers.",
			c.movement(), hiddenErrors(after), hiddenErrors(before))
	}
	return verdict, reason
}

// judge concludes from sides that could be measured, leaving their errors aside.
func (c *comparer) judge() (result.Verdict, string) {
	flagged := c.named(func(i int) bool { return c.Cases[i].Verdict == result.Regressed })
	violated := c.named(func(i int) bool { return c.shared[i].newlyViolated() })
	verdict := c.meanVerdict(c.tests)
	switch {
	case verdict == result.Regressed:
		return verdict, "The pass rate fell " + c.movement() + ", which is more than noise."
	case len(violated) > 0:
		return result.Regressed, fmt.Sprintf("A require is newly violated in %s: %s.",
			text.Count(len(violated), "case"), text.Some(violated, 3))
	// Among many cases some always move, which says nothing of their population.
	case len(flagged) > 0 && !c.Population:
		return result.Regressed, fmt.Sprintf("%s got worse: %s.",
			text.Count(len(flagged), "case"), text.Some(flagged, 3))
	case verdict == result.Improved:
		return verdict, "The pass rate rose " + c.movement() + ", which is more than noise."
	case verdict == result.NoWorse:
		return verdict, fmt.Sprintf("The pass rate went %s; any drop is within the margin of %s.",
			c.movement(), points(c.Margin))
	}
	reason := fmt.Sprintf("The pass rate went %s; these samples neither show a drop nor rule out one of %s.",
		c.movement(), points(c.Margin))
	// The interval may then exclude 0, which would otherwise look like a contradiction.
	if c.Difference.Value < 0 && significant(c.tests.Mean.PDrop) {
		reason += fmt.Sprintf(" A drop needs p of %.2g or less, as other tests share the 5%% of false alarms.",
			c.MeanLevel)
	}
	return verdict, reason
}

func (c *comparer) movement() string {
	return "from " + text.Percent(c.Baseline.PassRate.Value) + " to " + text.Percent(c.Candidate.PassRate.Value)
}

func points(difference float64) string { return fmt.Sprintf("%.3g points", 100*difference) }

// addModels gives each side's figures, and chooses between the two as a ranking would.
func (c *comparer) addModels() {
	names := []string{c.Baseline.Name, c.Candidate.Name}
	f := newField([]*side{c.baseline, c.candidate}, names, matchesOf(c.shared))
	if c.Verdict != result.Error {
		// What is shown of the candidate is the verdict's to say.
		passed := c.Verdict == result.Improved || c.Verdict == result.NoWorse
		f.leads[1][0] = lead{Estimate: c.Difference, ahead: c.Verdict == result.Improved, within: passed}
		f.leads[0][1] = lead{
			Estimate: reversed(c.Difference), ahead: dropped(c.tests), within: c.Difference.High < c.Margin,
		}
		f.decide()
	}
	c.Models = f.models
	c.Chosen = f.name(f.chosen)
}
