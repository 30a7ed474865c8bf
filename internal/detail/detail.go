// Package detail holds what reports show of a case beyond its counts.
// It is data only, so that reports need nothing of the engine.
package detail

import (
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/sampler"
)

// A Detail describes one case's counted samples, for a person to look into.
type Detail struct {
	Messages []sampler.Message
	// Unnamed says that the test has no name of its own, so its prompt describes it best.
	Unnamed bool
	Goldens []string
	// Threshold means nothing without a golden.
	Threshold float64
	// Similarities are the samples', and Calibrated those in the baseline file.
	Similarities, Calibrated measure.Histogram
	// Dissimilar counts the samples below Threshold.
	Dissimilar int
	// Distant holds a few outputs to set beside the golden: failing ones first, and then the least similar.
	Distant []Distant
	// Failing holds the first failing samples that have an output.
	Failing []*Variant
	// Passing is the first passing sample's output; "" if there is none.
	Passing string
	// Current is an output to set beside the approved one, whole: the first that
	// failed, or else the first. It is nil if there is none.
	Current *string
	// CurrentFailed says that Current is of a failing sample.
	CurrentFailed bool
	Retrieval     Retrieval
	Measures      measure.Summaries
	// CostUSD is the total of live samples; nil unless each one's is known.
	CostUSD *float64
}

// RetrievalCheck is the kind of check that looks only at what was retrieved.
const RetrievalCheck = "context_contains"

// Retrieval sorts a case's failing samples by whether the right context was retrieved for them.
type Retrieval struct {
	// Checked says that the case has a RetrievalCheck. Without one, Found shows nothing.
	Checked bool
	// Missed counts those that failed such a check, and Found the others that have a context.
	Missed, Found int
}

// KindOf returns the kind of a check from its label, such as "contains" from `turn 2: contains "a"`.
func KindOf(check string) string {
	if strings.HasPrefix(check, "turn ") {
		_, check, _ = strings.Cut(check, ": ")
	}
	if end := strings.IndexAny(check, " :"); end >= 0 {
		return check[:end]
	}
	return check
}

// A Variant is the samples that gave one output and failed the same checks.
type Variant struct {
	Output string
	Checks []string
	// Samples ascend, and there is at least one.
	Samples []int
}

// A Distant is one of the outputs that are least similar to the golden.
type Distant struct {
	Sample     int
	Similarity float64
	Passed     bool
	Output     string
}
