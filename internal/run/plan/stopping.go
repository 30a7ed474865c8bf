package plan

import "github.com/driftstat/driftstat/stats"

// A Stopping says how the number of a case's samples depended on their
// outcomes, which an estimate of its rate must allow for. It is zero for a
// number that was fixed beforehand.
type Stopping struct {
	// RoundOne, if above 0, is the number that the case had whatever they came to.
	RoundOne int `json:"round_one,omitempty"`
	// Enough, if above 0, ended the samples at this many passes.
	Enough int `json:"enough,omitempty"`
	// Gate, unless zero, is the boundary of a retired rule, which ended the samples once it decided.
	Gate stats.GateConfig `json:"gate,omitzero"`
}

// Early reports whether the samples went on for as long as they left the case in doubt.
func (s Stopping) Early() bool { return s.Gate.Samples > 0 || s.RoundOne > 0 && s.Enough == 0 }

func (s Stopping) valid() bool {
	return s.RoundOne >= 0 && s.Enough >= 0 && (s.Gate == stats.GateConfig{} || s.Gate.Valid())
}

// AsStored returns the rule for so many samples that exist already, and were stopped as drawn says.
func (r Rule) AsStored(drawn Stopping, samples int) Rule {
	r.Drawing = Stored
	r.Stopping = drawn
	if !drawn.Early() {
		r.Samples = max(1, samples)
	}
	return r
}

// Rate estimates the case's pass rate without the bias of its stopping. The
// tally must have a sample.
func (r Rule) Rate(t Tally) stats.CaseRate {
	halted := r.StopAtViolation && !r.IsStored() && t.Violations > 0
	var stops func(stats.Count) bool
	switch stopping := r.Stopping; {
	case stopping.Enough > 0:
		stops = func(c stats.Count) bool { return c.Passes >= stopping.Enough }
	case stopping.RoundOne > 0 && t.RoundOne.N > 0:
		return stats.NewCaseRate(t.RoundOne, nil, halted && t.RoundOne.N == t.N)
	case stopping.Gate.Samples > 0:
		gate := stats.SharedGate(stopping.Gate)
		stops = func(c stats.Count) bool { return gate.Decide(c) != stats.Undecided }
	}
	return stats.NewCaseRate(t.Count, stops, halted)
}

// Interval estimates the case's pass rate, allowing for early stopping.
func (r Rule) Interval(t Tally) stats.Estimate {
	switch {
	case r.Kind == Retired:
		return r.Old.Interval(t)
	case r.Kind == Gate && t.N > 0 && r.Stopping.RoundOne > 0:
		return r.Gate(t).Interval(t.Count, Confidence)
	}
	return stats.ClopperPearson(t.Count, Confidence)
}
