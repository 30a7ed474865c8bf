package old

import (
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/stats"
)

// A Rule is a case's rule as logs of formats 1 and 2 hold it.
type Rule struct {
	Samples int     `json:"samples"`
	MinRate float64 `json:"min_pass_rate"`
	// Observed and Adaptive name the gate. With neither, it is the statistical one.
	Observed bool `json:"observed,omitempty"`
	Adaptive bool `json:"adaptive,omitempty"`
	// Screen, if above 0 and below MinRate, is the rate that passes a case.
	Screen float64 `json:"screen,omitempty"`
	Tests  int     `json:"tests"`
	// EarlyPass and EarlyFail end the drawing as soon as that verdict is certain.
	EarlyPass       bool          `json:"early_pass,omitempty"`
	EarlyFail       bool          `json:"early_fail,omitempty"`
	StopAtViolation bool          `json:"stop_at_violation,omitempty"`
	Enough          int           `json:"enough,omitempty"`
	AnyPass         bool          `json:"any_pass,omitempty"`
	WarmUp          bool          `json:"warm_up,omitempty"`
	MaxErrorRate    float64       `json:"max_error_rate"`
	Stored          bool          `json:"stored,omitempty"`
	Drawn           plan.Stopping `json:"drawn,omitzero"`
	ApprovedPasses  int           `json:"approved_passes,omitempty"`
	ApprovedSamples int           `json:"approved_samples,omitempty"`
	InRounds        bool          `json:"in_rounds,omitempty"`
}

// quantile placed the rate of a healthy case, whatever the size of its suite.
const quantile = 0.1

// Upgrade returns the rule that samples and judges a case alike. It is not
// valid if the old one was out of range.
func (r Rule) Upgrade() plan.Rule {
	rule := plan.Rule{
		Drawing: plan.Fixed, Samples: r.Samples, Tests: r.Tests, MaxErrorRate: r.MaxErrorRate,
		StopAtViolation: r.StopAtViolation, WarmUp: r.WarmUp, EarlierFormat: true,
		Reference: plan.Reference{
			MinRate: r.MinRate, Approved: stats.Count{Passes: r.ApprovedPasses, N: r.ApprovedSamples},
		},
	}
	switch {
	case r.Adaptive:
		rule.Kind = plan.Gate
		rule.Quantile = quantile
		rule.Role = plan.Contributes
	case r.AnyPass:
		rule.Kind = plan.AnyPass
	case r.MinRate == 0:
		rule.Kind = plan.Ungated
	case r.Observed:
		rule.Kind = plan.Observed
	case r.Screen >= 0 && r.Screen < 1:
		rule.Kind = plan.Retired
		rule.Old = r
	}
	switch {
	case r.Stored:
		rule.Drawing = plan.Stored
		rule.Stopping = r.Drawn
	case r.InRounds:
		rule.Drawing = plan.InRounds
		rule.Stopping.RoundOne = stats.FirstCheckpoint(r.Samples)
	case r.Enough > 0:
		rule.Drawing = plan.UntilEnough
		rule.Stopping.Enough = r.Enough
	case rule.Kind == plan.Retired && r.early():
		rule.Stopping.Gate = r.gateConfig(plan.Tally{})
	}
	return rule
}

// Raced reports whether a comparison drew its sides in a race, which its rules
// did not say. fixed and population are its flags.
func Raced(sides []*suite.Suite, fixed, population bool) bool {
	replays := func(s *suite.Suite) bool { return s.Target.Provider == "replay" }
	if fixed || population || slices.ContainsFunc(sides, replays) {
		return false
	}
	asked := len(sides) > 2
	had := map[string]int{}
	for _, s := range sides {
		for _, c := range s.Cases {
			asked = asked || c.Gate == suite.Adaptive
			had[c.Name]++
		}
	}
	caps := map[int]bool{}
	for _, s := range sides {
		for _, c := range s.Cases {
			if had[c.Name] == len(sides) {
				caps[c.Samples] = true
			}
		}
	}
	return asked && len(caps) == 1 && !caps[1]
}
