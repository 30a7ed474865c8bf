package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// similaritiesOf returns none unless both sides have the same goldens.
func similaritiesOf(m match) (baseline, candidate measure.Summary) {
	if !slices.Equal(m.baseline().Case.Goldens, m.candidate().Case.Goldens) {
		return baseline, candidate
	}
	return m.baseline().Digest.Measures.Of(measure.Similarity), m.candidate().Digest.Measures.Of(measure.Similarity)
}

// meanOver returns a measure's mean over the cases that have it, each weighed equally, or nil if none has.
func meanOver(cases []*sideCase, name string) *float64 {
	var sum, n float64
	for _, c := range cases {
		if own := c.Digest.Measures.Of(name); own.N > 0 {
			sum += own.Mean()
			n++
		}
	}
	return summary.Known(sum / n)
}

// meanChange compares a measure's mean over the cases that have it on both
// sides, or returns nil if none has. Its interval is Welch's, from the spread
// within each case. For a population, or where a case has a single sample, it
// is the paired t interval, from the spread between the cases.
func meanChange(
	cases []match, population bool, confidence float64, measures func(match) (baseline, candidate measure.Summary),
) *result.MeanChange {
	var change result.MeanChange
	var differences []float64
	var variance, squares float64
	paired := population
	for _, m := range cases {
		a, b := measures(m)
		if a.N == 0 || b.N == 0 {
			continue
		}
		change.Baseline += a.Mean()
		change.Candidate += b.Mean()
		differences = append(differences, b.Mean()-a.Mean())
		paired = paired || a.N == 1 || b.N == 1
		ofA := a.Variance() / float64(a.N)
		ofB := b.Variance() / float64(b.N)
		variance += ofA + ofB
		squares += ofA*ofA/float64(a.N-1) + ofB*ofB/float64(b.N-1)
	}
	n := float64(len(differences))
	if n == 0 {
		return nil
	}
	change.Baseline /= n
	change.Candidate /= n
	mean, between := stat.MeanVariance(differences, nil)
	standardError := math.Sqrt(variance) / n
	freedom := variance * variance / squares
	if paired {
		standardError = math.Sqrt(between / n)
		freedom = n - 1
	}
	// With no spread at all there is nothing to judge the noise by.
	halfWidth := math.NaN()
	if standardError > 0 {
		halfWidth = standardError * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1+confidence)/2)
	}
	change.Difference = stats.Estimate{
		Value: mean, Low: mean - halfWidth, High: mean + halfWidth, Confidence: confidence,
	}
	return &change
}
