package compare

import (
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A pair judges a candidate against a baseline.
type pair struct {
	*comparer
	// tests are those of the measured cases.
	tests stats.Comparison
}

func judgePair(c *comparer) {
	p := &pair{comparer: c}
	only := func(side int) []string {
		return append([]string{}, namesWhere(c.all, func(m match) bool { return m.sides[1-side] == nil })...)
	}
	c.Pair = &result.Pair{
		Baseline:  result.Side{Name: c.models[0].Name, Summary: c.models[0].Summary},
		Candidate: result.Side{Name: c.models[1].Name, Summary: c.models[1].Summary},
		MeanLevel: plan.Alpha, OnlyBaseline: only(0), OnlyCandidate: only(1),
	}
	p.compareMeans()
	cases := p.compareCases()
	p.compareMeasures(cases)
	p.compareWording()
	c.Verdict, c.Reason = p.conclude(cases)
	p.choose()
	c.list(c.shared, []int{0, 1})
	for i := range c.Cases {
		cases[i].Failures = c.Cases[i].SideFailures[1]
		c.Cases[i].CasePair = cases[i]
	}
}

func (p *pair) compareMeans() {
	if len(p.measured) == 0 {
		p.Difference = p.Baseline.PassRate // unknown
		return
	}
	if p.race != nil && p.race.Finished() && !p.Population {
		p.tests = p.race.Duel.Comparison()
	} else {
		p.tests = p.test(p.rates(0), p.rates(1))
	}
	mean := p.tests.Mean
	p.Difference = mean.Estimate
	p.PValue = directed(mean, mean.PDrop, mean.PRise)
	p.MeanLevel = p.tests.MeanLevel
	p.DetectableDrop = summary.Known(mean.Detectable)
	p.Similarity = meanChange(p.measured, p.Population, plan.Confidence, similaritiesOf)
	p.Steps = meanChange(p.measured, p.Population, plan.Confidence, stepsOf)
}

// test compares samples whose number was not decided by this comparison.
func (p *pair) test(baseline, candidate []stats.CaseRate) stats.Comparison {
	tests := stats.CompareRates(baseline, candidate, plan.Confidence)
	if p.Population {
		// Single cases then decide nothing, so they take none of the mean's false alarms.
		tests.Mean = comparePopulation(baseline, candidate, plan.Confidence)
		tests.MeanLevel = plan.Alpha
		tests.CaseLevel = plan.Alpha
	}
	return tests
}

// directed returns the p-value for the direction in which the change went.
func directed(change stats.Change, drop, rise float64) *float64 {
	if change.Estimate.Value > 0 {
		return &rise
	}
	return &drop
}

// compareCases returns an entry for each shared case.
func (p *pair) compareCases() (cases []*result.CasePair) {
	tested := 0
	for _, m := range p.shared {
		out := &result.CasePair{
			Verdict:  result.Error,
			Baseline: summary.CountsIn(m.baseline().CaseRun), Candidate: summary.CountsIn(m.candidate().CaseRun),
			Difference: stats.ClopperPearson(stats.Count{}, plan.Confidence), // unknown
		}
		if m.measured() {
			change := p.tests.Cases[tested]
			out.Verdict = p.caseVerdict(m, tested)
			out.Difference = change.Estimate
			out.PValue = directed(change, change.PDrop, change.PRise)
			out.AdjustedPValue = directed(change, p.tests.Drops[tested], p.tests.Rises[tested])
			out.Similarity = meanChange([]match{m}, false, plan.Confidence, similaritiesOf)
			out.Trajectory = trajectoryChange(m)
			out.Context = contextChange(m)
			tested++
		}
		cases = append(cases, out)
	}
	return cases
}

// caseVerdict judges the measured case at that place in the tests.
func (p *pair) caseVerdict(m match, place int) result.Verdict {
	baseline, candidate := m.baseline(), m.candidate()
	switch {
	case baseline.TooManyErrors() || candidate.TooManyErrors():
		return result.Error
	case atMost(p.tests.Drops[place], p.tests.CaseLevel) || m.newlyViolated():
		return result.Regressed
	case errsMore(m.sides[1:], m.sides[:1]):
		return result.Inconclusive
	case significant(p.tests.Rises[place]):
		return result.Improved
	case p.tests.Cases[place].Estimate.Low > -p.Margin && min(baseline.Tally.N, candidate.Tally.N) >= fewSamples:
		return result.NoWorse
	}
	return result.Inconclusive
}

// dropped reports whether the mean fell by more than noise, however little.
func dropped(tests stats.Comparison) bool {
	return tests.Mean.Estimate.Value < 0 && atMost(tests.Mean.PDrop, tests.MeanLevel)
}

// meanVerdict is what the mean pass rate alone shows.
func (p *pair) meanVerdict(tests stats.Comparison) result.Verdict {
	difference := tests.Mean.Estimate
	riseLevel := plan.Alpha
	if p.Sequential != nil {
		riseLevel = tests.MeanLevel
	}
	switch {
	case dropped(tests) && difference.Low <= -p.Margin:
		return result.Regressed
	case difference.Value > 0 && atMost(tests.Mean.PRise, riseLevel):
		return result.Improved
	case difference.Low > -p.Margin:
		return result.NoWorse
	}
	return result.Inconclusive
}

// verdictCountingErrors is what the pass rates show if both sides' hidden errors were failures.
func (p *pair) verdictCountingErrors() result.Verdict {
	cases := countable(p.shared)
	tests := p.test(ratesCountingErrors(column(cases, 0)), ratesCountingErrors(column(cases, 1)))
	if !p.Population && atMost(slices.Min(tests.Drops), tests.CaseLevel) {
		return result.Regressed
	}
	return p.meanVerdict(tests)
}

// choose picks between the two as a ranking would. What is shown of the candidate is the verdict's to say.
func (p *pair) choose() {
	if p.Verdict == result.Error {
		return
	}
	p.leads[1][0] = lead{Estimate: p.Difference, ahead: p.Verdict == result.Improved, within: passes(p.Verdict)}
	p.leads[0][1] = lead{Estimate: reversed(p.Difference), ahead: dropped(p.tests), within: p.Difference.High < p.Margin}
	p.decide()
}

func passes(v result.Verdict) bool { return v == result.Improved || v == result.NoWorse }
