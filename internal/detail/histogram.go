package detail

import "github.com/driftstat/driftstat/internal/measure"

// SimilarityBins is the number of equal bins from a similarity of 0 to one of 1.
// Those below 0 fall in the first.
const SimilarityBins = 200

// SimilarityBin returns the index of the bin that holds a similarity.
func SimilarityBin(similarity float64) int {
	const rounding = 1e-9
	return int(max(0, min(SimilarityBins-1, similarity*SimilarityBins+rounding)))
}

// SimilarityHistogram puts similarities in their bins.
func SimilarityHistogram(similarities []float64) (h measure.Histogram) {
	for _, s := range similarities {
		h.Add(SimilarityBin(s), 1)
	}
	return h
}
