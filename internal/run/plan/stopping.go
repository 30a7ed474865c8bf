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

// A RateBasis is all that an unbiased estimate of a case's pass rate rests on.
type RateBasis struct {
	stats.Count
	// Stopping is zero if the number of samples in the count did not depend on their outcomes.
	Stopping Stopping `json:"stopping,omitzero"`
	// Halted says that the last of them broke an invariant, which ended the case.
	Halted bool `json:"halted,omitempty"`
}

// RateBasis returns the samples that the case's pass rate is estimated from, and how they ended.
func (r Rule) RateBasis(t Tally) RateBasis {
	halted := r.StopAtViolation && !r.IsStored() && t.Violations > 0
	if r.Stopping.Enough == 0 && r.Stopping.RoundOne > 0 && t.RoundOne.N > 0 {
		return RateBasis{Count: t.RoundOne, Halted: halted && t.RoundOne.N == t.N}
	}
	return RateBasis{Count: t.Count, Stopping: r.Stopping, Halted: halted}
}

// Valid reports whether a basis that was read from a file can be used.
func (b RateBasis) Valid() bool { return 0 <= b.Passes && b.Passes <= b.N && b.Stopping.valid() }

// Rate estimates the pass rate without the bias of early stopping. There must be a sample.
func (b RateBasis) Rate() stats.CaseRate {
	var stops func(stats.Count) bool
	switch {
	case b.Stopping.Enough > 0:
		stops = func(c stats.Count) bool { return c.Passes >= b.Stopping.Enough }
	case b.Stopping.Gate.Samples > 0:
		gate := stats.SharedGate(b.Stopping.Gate)
		stops = func(c stats.Count) bool { return gate.Decide(c) != stats.Undecided }
	}
	return stats.NewCaseRate(b.Count, stops, b.Halted)
}

// Rate is that of the tally's [RateBasis].
func (r Rule) Rate(t Tally) stats.CaseRate { return r.RateBasis(t).Rate() }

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
