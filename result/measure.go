package result

import "github.com/driftstat/driftstat/internal/detail"

// A Measure describes a named number that each sample has: one of the suite's
// scores, or similarity, cost, tokens, cached_tokens, cut_short, length, tool_calls or latency.
type Measure struct {
	Name string `json:"name"`
	// Suite is "" unless the result has several.
	Suite string `json:"suite,omitempty"`
	// Unit is "usd", "ms", "characters", "count" or "share", or "" for a score.
	Unit string `json:"unit,omitempty"`
	// Better is "higher", "lower" or "neither".
	Better string `json:"better"`
	// Value is the mean for one sample, with each case weighed equally. Approved
	// is the same of the approved samples, or in a comparison of the baseline's.
	// It is nil if there are none; otherwise both are of the samples that were tested.
	Approved *float64 `json:"approved"`
	Value    float64  `json:"value"`
	// Samples counts those behind Value.
	Samples int `json:"samples"`
	// Change is Value less Approved, and Ratio is Value over Approved, unless that is 0.
	Change *float64 `json:"change"`
	Ratio  *float64 `json:"ratio,omitempty"`
	// PValue is the chance of so large a move for the worse, had nothing changed.
	// It is nil for a measure that was not tested.
	PValue *float64 `json:"p_value"`
	// Verdict is Fail or Changed if the move is more than noise and past the
	// tolerance, and otherwise Pass. It is "" for a measure that is only reported.
	Verdict Verdict `json:"verdict"`
	// Tolerance is the share of Approved by which it may get worse; nil if it is
	// not held. A move must also exceed ToleranceAmount, which is in its unit.
	Tolerance       *float64 `json:"tolerance,omitempty"`
	ToleranceAmount float64  `json:"tolerance_amount,omitempty"`
	// Cases gives the few that moved most, the worst first, if the verdict is Fail or Changed.
	// OnlyCases says that they failed by their own tests, and the suite's mean did not.
	Cases     []MovedCase `json:"cases,omitempty"`
	OnlyCases bool        `json:"only_cases,omitempty"`
	// Spread is for package reports: its contents may change in any version.
	Spread *detail.Spread `json:"-"`
}

// Moved reports whether the measure is shown to be past its tolerance.
func (m Measure) Moved() bool { return m.Verdict == Fail || m.Verdict == Changed }

// A MovedCase gives one case's means of a measure.
type MovedCase struct {
	Name     string  `json:"name"`
	Approved float64 `json:"approved"`
	Value    float64 `json:"value"`
}

// A CaseMeasure is a [Measure] of one case.
type CaseMeasure struct {
	Name     string   `json:"name"`
	Approved *float64 `json:"approved,omitempty"`
	Value    float64  `json:"value"`
	// Failed says that the case's own test showed it to be past its tolerance.
	Failed bool `json:"failed,omitempty"`
	// Spread is for package reports, and nil unless the measure moved.
	Spread *detail.Spread `json:"-"`
}
