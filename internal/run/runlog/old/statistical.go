package old

import (
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// The statistical gate asked whether a case was shown to be above its minimum,
// and looked after every sample. These methods make a Rule a [plan.OldRule].

// Decided implements [plan.OldRule].
func (r Rule) Decided(t plan.Tally) bool {
	return r.early() && r.gate(t).Decide(t.Count) != stats.Undecided
}

// Verdict implements [plan.OldRule].
func (r Rule) Verdict(t plan.Tally) result.Verdict {
	limit := r.cap(t)
	gate := r.gate(t)
	best := stats.Count{Passes: t.Passes + limit - t.N, N: limit}
	canFail := limit >= stats.RunToShow(1-r.MinRate, plan.Alpha/float64(r.Tests))
	switch {
	case gate.Decide(t.Count) == stats.Fail || gate.Decide(best) == stats.Fail:
		return result.Fail
	case canFail && gate.Decide(t.Count) == stats.Pass:
		return result.Pass
	}
	return result.Inconclusive
}

// Interval implements [plan.OldRule].
func (r Rule) Interval(t plan.Tally) stats.Estimate {
	return r.gate(t).Interval(t.Count, plan.Confidence)
}

func (r Rule) early() bool { return !r.Stored && (r.EarlyPass || r.EarlyFail) }

func (r Rule) cap(t plan.Tally) int {
	if r.Stored {
		return max(1, t.N)
	}
	return r.Samples
}

func (r Rule) gate(t plan.Tally) *stats.Gate { return stats.SharedGate(r.gateConfig(t)) }

func (r Rule) gateConfig(t plan.Tally) stats.GateConfig {
	config := stats.GateConfig{
		Samples: r.cap(t), MinRate: r.MinRate, PassRate: r.MinRate,
		PassAlpha: plan.Alpha, FailAlpha: plan.Alpha / float64(r.Tests),
		EarlyPass: r.EarlyPass && !r.Stored, EarlyFail: r.EarlyFail && !r.Stored,
	}
	if r.Screen > 0 && r.Screen < r.MinRate {
		config.PassRate = r.Screen
	}
	return config
}
