package result

import "github.com/driftstat/driftstat/stats"

// A Model is one side's quality, cost and speed, over the cases that all sides have.
type Model struct {
	Name     string   `json:"name"`
	Standing Standing `json:"standing"`
	Summary
	// Difference is its pass rate less the leader's, over the rounds that both took, or with
	// By that measure's mean. It is nil for the leader. In a ranking, all these intervals hold together.
	Difference *stats.Estimate `json:"difference"`
	// Violations counts the samples that broke a require.
	Violations int `json:"violations"`
	// Similarity is the mean over the cases that have a golden; nil if none has.
	Similarity *float64 `json:"similarity"`
	// Scores holds the mean of each of the suite's scores, and of the measure that is ranked on.
	Scores map[string]float64 `json:"scores,omitempty"`
	// CostUSD is what all its samples cost, without the judge and the embedder.
	// CostPer1000USD is the cost of 1,000 samples. Both are nil if a price is unknown.
	CostUSD        *float64 `json:"cost_usd"`
	CostPer1000USD *float64 `json:"cost_per_1000_usd"`
	// Latency is nil unless the samples were drawn live, or another tool timed them.
	Latency *Latency `json:"latency_ms"`
	// Dropped says that it stopped being sampled before the others, as a clear loser.
	Dropped bool `json:"dropped"`
}

// A Standing says what is shown of a model beside the best.
type Standing string

// The standings.
const (
	// WithinMargin: it is shown to be the best, or less than the margin below it.
	WithinMargin Standing = "within_margin"
	// Beaten: another model is shown to be better, perhaps by more than the margin.
	Beaten Standing = "beaten"
	// Undecided: the samples show neither.
	Undecided Standing = "undecided"
	// Unmeasured: it has too many errors, or its run is unfinished.
	Unmeasured Standing = "unmeasured"
)

// Sequential describes samples that were drawn in rounds, until the answer was
// clear. A round is one sample of each case from each side.
type Sequential struct {
	Rounds    int `json:"rounds"`
	MaxRounds int `json:"max_rounds"`
	// Decided says that the rounds gave the answer, and did not just run out.
	Decided bool `json:"decided"`
}
