package stats

import "math"

const (
	// suiteMargin is the least drop in the mean rate that fails a suite.
	suiteMargin = 0.02
	// fallConfidence is two-sided, so that [Fall.Most] is too low on at most 5% of runs.
	fallConfidence = 0.9
)

// A SuiteCase is one case's part in the test of a suite. The first three fields are as in [AdaptiveConfig].
type SuiteCase struct {
	Baseline           Count
	MinRate, FailAlpha float64
	// Count is the samples now. Their number must not have depended on their outcomes.
	Count Count
}

// A SuiteTest says whether a suite's cases have fallen together.
type SuiteTest struct {
	// Reference is the mean of the cases' minimums and baselines' rates, and
	// Rate the mean of their rates now.
	Reference, Rate float64
	// P is the one-sided p-value of the total passes. It is exact at any number of samples.
	P float64
	// Failed means that P is within the cases' shares of the false alarms, and
	// that Rate is at least 0.02 below Reference.
	Failed bool
}

// JudgeSuite tests the cases together. Cases without a sample are skipped; if all are, the rates are NaN.
func JudgeSuite(cases []SuiteCase) SuiteTest {
	known := map[SuiteCase]*distribution{}
	var nulls []*distribution
	var references, rates, level float64
	passes := 0
	for _, c := range cases {
		if c.Count.N == 0 {
			continue
		}
		if known[c] == nil {
			known[c] = c.nullPasses()
		}
		nulls = append(nulls, known[c])
		references += c.reference()
		rates += c.Count.Rate()
		level += suiteShare * c.FailAlpha
		passes += c.Count.Passes
	}
	m := float64(len(nulls))
	test := SuiteTest{Reference: references / m, Rate: rates / m}
	fall := test.Reference - test.Rate
	test.P = min(1, sumOf(nulls, negligibleToGates).sum(0, passes))
	test.Failed = test.P <= level*slack && fall*slack >= suiteMargin
	return test
}

// A Fall says how far a suite's mean rate may lie below its reference.
type Fall struct {
	// Reference and Rate are as in [SuiteTest].
	Reference, Rate float64
	// Most is the upper 95% bound of the fall in the mean true rate, from 0 to 1.
	Most float64
}

// BoundFall needs a case, and a sample of each.
func BoundFall(cases []SuiteCase) Fall {
	var references, rates, variance, steps float64
	for _, c := range cases {
		references += c.reference()
		rates += c.Count.Rate()
		variance += c.variance()
		steps += c.step()
	}
	m := float64(len(cases))
	most := (references-rates)/m + fallMargin(variance/(m*m), steps/(m*m))
	return Fall{Reference: references / m, Rate: rates / m, Most: max(0, min(1, most))}
}

// fallMargin returns how far the true fall may lie above the one seen. It is a
// score bound: a further fall of t would add t·step to the variance, so samples
// that all passed still leave doubt. Half a step allows for their being whole.
func fallMargin(variance, step float64) float64 {
	z := normalQuantile(fallConfidence)
	shift := z * z * step / 2
	return shift + math.Sqrt(shift*shift+z*z*variance) + step/2
}

func (c SuiteCase) reference() float64 {
	if c.Baseline.N > 0 {
		return c.Baseline.Rate()
	}
	return c.MinRate
}

// nullPasses returns the distribution of the passes now, if the case is unchanged.
func (c SuiteCase) nullPasses() *distribution {
	if c.Baseline.N > 0 {
		return hypergeometric(c.Baseline, c.Count)
	}
	return binomial(c.Count.N, c.MinRate)
}

// variance estimates that of the case's fall. One sample shows no spread of its
// own, so the square of the fall stands in, which errs on the high side.
func (c SuiteCase) variance() float64 {
	if c.Count.N == 1 || c.Baseline.N == 1 {
		fall := c.reference() - c.Count.Rate()
		return fall * fall
	}
	return rateVariance(c.Count) + rateVariance(c.Baseline)
}

// rateVariance is unbiased, and 0 for an empty count.
func rateVariance(c Count) float64 {
	if c.N == 0 {
		return 0
	}
	return c.Rate() * (1 - c.Rate()) / float64(c.N-1)
}

// step is what a hidden fall adds to the case's variance, for each unit of it.
// The fall may hide in the samples now, or in the failures of the baseline.
func (c SuiteCase) step() float64 {
	step := 1 / float64(c.Count.N)
	if c.Baseline.N > 0 {
		step += (1 - c.Baseline.Rate()) / float64(c.Baseline.N)
	}
	return step
}
