package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Change is a candidate's rate less a baseline's.
type Change struct {
	Estimate Estimate
	// PDrop and PRise are one-sided p-values against no change.
	PDrop, PRise float64
	// Detectable is the smallest drop that the test would catch about four
	// times in five; NaN if even a fall to zero could go unnoticed.
	Detectable float64
}

// CompareCase compares one case: Fisher's exact test, with Newcombe's interval.
// Both counts must have a sample.
func CompareCase(a, b Count, confidence float64) Change {
	baseline, candidate := wilson(a, confidence), wilson(b, confidence)
	d := b.Rate() - a.Rate()
	change := Change{Estimate: Estimate{
		Value:      d,
		Low:        max(-1, d-math.Hypot(candidate.Value-candidate.Low, baseline.High-baseline.Value)),
		High:       min(1, d+math.Hypot(candidate.High-candidate.Value, baseline.Value-baseline.Low)),
		Confidence: confidence,
	}}
	change.PDrop, change.PRise = hypergeometric(a, b).tails(b.Passes)
	change.Detectable = detectable(fixedRates([]Count{a}), fixedRates([]Count{b}), 0, tail(confidence))
	return change
}

func wilson(c Count, confidence float64) Estimate {
	z, n, rate := normalQuantile(confidence), float64(c.N), c.Rate()
	shrink := 1 + z*z/n
	halfWidth := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n)) / shrink
	return around(rate, (rate+z*z/(2*n))/shrink, halfWidth, 0, confidence)
}

// compareMeans gives the drop that a test at the given level could detect.
func compareMeans(a, b []CaseRate, confidence, level float64) Change {
	centre, variance := meanChange(a, b)
	halfWidth := normalQuantile(confidence) * math.Sqrt(variance)
	change := Change{
		Estimate:   around(meanValue(b)-meanValue(a), centre, halfWidth, -1, confidence),
		Detectable: detectable(a, b, variance, level),
	}
	if anyStopped(a) || anyStopped(b) {
		change.PDrop, change.PRise = normalTest(a, b, variance)
	} else {
		change.PDrop, change.PRise = exactTest(countsOf(a), countsOf(b))
	}
	return change
}

// meanChange returns the centre and the variance of the interval for the mean change.
func meanChange(a, b []CaseRate) (centre, variance float64) {
	if !oneSampleEach(countsOf(a)) || !oneSampleEach(countsOf(b)) {
		meanA, varianceA := shrunkMean(a)
		meanB, varianceB := shrunkMean(b)
		return meanB - meanA, varianceA + varianceB
	}
	// Only the cases that flipped carry information.
	gains, losses, k := 1.0, 1.0, float64(len(a)+2)
	for i := range a {
		gains += max(0, b[i].value-a[i].value)
		losses += max(0, a[i].value-b[i].value)
	}
	centre = (gains - losses) / k
	return centre, ((gains+losses)/k - centre*centre) / k
}

// standardErrorsToDetect is how far a true change must lie from zero to be
// significant four times in five: 2.49 at a level of 5%.
func standardErrorsToDetect(level float64) float64 {
	return distuv.UnitNormal.Quantile(1-level) + distuv.UnitNormal.Quantile(0.8)
}

// detectable solves for the drop, shared by the cases in proportion to their
// rates, that the test would catch. The variance is that under the
// drop, as a perfect baseline has next to none, but at least the one observed.
func detectable(a, b []CaseRate, observedVariance, level float64) float64 {
	countsA, countsB := countsOf(a), countsOf(b)
	logPOfCollapse := 0.0
	for i, c := range countsA {
		logPOfCollapse += logChoose(c.N, c.Passes) - logChoose(c.N+countsB[i].N, c.Passes)
	}
	if logPOfCollapse > math.Log(level*slack) {
		return math.NaN()
	}
	k, mean := float64(len(a)), meanValue(a)
	// An exact test steps by whole samples, which costs it about one.
	step := 1 / float64(min(total(countsA).N, total(countsB).N))
	z := standardErrorsToDetect(level)
	return mean * bisect(func(share float64) bool {
		var variance float64
		for i := range a {
			pooled := a[i].shrunk(k) * (1 - share/2)
			variance += pooled * (1 - pooled) * weight(countsA[i], countsB[i])
		}
		return share*mean >= z*math.Sqrt(max(observedVariance, variance/(k*k)))+step
	})
}

// BenjaminiHochberg adjusts p-values so that flagging those at or below a
// level keeps the expected share of false flags below it.
func BenjaminiHochberg(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	adjusted, smallest := make([]float64, len(p)), 1.0
	for rank, i := range slices.Backward(order) {
		smallest = min(smallest, p[i]*float64(len(p))/float64(rank+1))
		adjusted[i] = smallest
	}
	return adjusted
}
