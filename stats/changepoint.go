package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Steps returns the indexes, ascending, from which a series keeps another level for two values or more.
// It splits the series where a t-test finds the clearest step, and then each part likewise (binary
// segmentation). Each search has that chance of finding a step in steady normal noise, or less.
func Steps(series []float64, level float64) []int {
	const shortest, lasting = 4, 2
	n := len(series)
	if n < shortest || slices.Min(series) == slices.Max(series) {
		return nil
	}
	mean, variance := stat.MeanVariance(series, nil)
	total := variance * float64(n-1)
	var start int
	var explained, sum float64
	for i := 1; i <= n-lasting; i++ {
		sum += series[i-1] - mean
		if between := sum * sum * float64(n) / float64(i*(n-i)); between > explained {
			start, explained = i, between
		}
	}
	t := math.Sqrt(explained * float64(n-2) / max(total-explained, 1e-12*total))
	// Every place that was tried takes a share of the level.
	if 2*(distuv.StudentsT{Sigma: 1, Nu: float64(n - 2)}).Survival(t) > level/float64(n-lasting) {
		return nil
	}
	steps := append(Steps(series[:start], level), start)
	for _, later := range Steps(series[start:], level) {
		steps = append(steps, start+later)
	}
	return steps
}
