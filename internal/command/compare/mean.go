package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// moments sums up a number that each of a case's samples has, such as its similarity.
type moments struct {
	N    int     `json:"n"`
	Mean float64 `json:"mean"`
	// Variance is 0 with fewer than two values.
	Variance float64 `json:"variance"`
}

func momentsOf(m measure.Summary) moments {
	switch m.N {
	case 0:
		return moments{}
	case 1:
		return moments{N: 1, Mean: m.Mean()}
	}
	return moments{N: m.N, Mean: m.Mean(), Variance: m.Variance()}
}

// similaritiesOf returns none unless both sides have the same goldens.
func similaritiesOf(p pair) (baseline, candidate moments) {
	if p.baseline.Goldens != p.candidate.Goldens {
		return moments{}, moments{}
	}
	return p.baseline.Similarity, p.candidate.Similarity
}

// meanChange compares a measure's mean over the pairs that have it on both
// sides, or returns nil if none has. Its interval is Welch's, from the spread
// within each case. For a population, or where a case has a single sample, it
// is the paired t interval, from the spread between the cases.
func meanChange(pairs []pair, population bool, measures func(pair) (baseline, candidate moments)) *result.MeanChange {
	var change result.MeanChange
	var differences []float64
	var variance, squares float64
	paired := population
	for _, p := range pairs {
		a, b := measures(p)
		if a.N == 0 || b.N == 0 {
			continue
		}
		change.Baseline += a.Mean
		change.Candidate += b.Mean
		differences = append(differences, b.Mean-a.Mean)
		paired = paired || a.N == 1 || b.N == 1
		ofA := a.Variance / float64(a.N)
		ofB := b.Variance / float64(b.N)
		variance += ofA + ofB
		squares += ofA*ofA/float64(a.N-1) + ofB*ofB/float64(b.N-1)
	}
	cases := float64(len(differences))
	if cases == 0 {
		return nil
	}
	change.Baseline /= cases
	change.Candidate /= cases
	mean, between := stat.MeanVariance(differences, nil)
	standardError := math.Sqrt(variance) / cases
	freedom := variance * variance / squares
	if paired {
		standardError = math.Sqrt(between / cases)
		freedom = cases - 1
	}
	// With no spread at all there is nothing to judge the noise by.
	halfWidth := math.NaN()
	if standardError > 0 {
		halfWidth = standardError * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-plan.Alpha)
	}
	change.Difference = stats.Estimate{
		Value: mean, Low: mean - halfWidth, High: mean + halfWidth, Confidence: plan.Confidence,
	}
	return &change
}
