package plan

import (
	"encoding/json"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A Kind is the question that a rule asks of a case's samples.
type Kind string

const (
	// Gate asks whether the case is worse than its reference: its approval if it has one, else its minimum.
	Gate Kind = "gate"
	// Observed asks whether at least the share MinRate of the samples passed.
	Observed Kind = "observed"
	// AnyPass asks whether any sample passed.
	AnyPass Kind = "any_pass"
	// Ungated asks nothing of the pass rate, so only a require can fail the case.
	Ungated Kind = "ungated"
	// Retired leaves the question, and when to stop, to [Rule.Old].
	Retired Kind = "retired"
)

// A Drawing says how many samples a case gets.
type Drawing string

const (
	// Fixed draws Samples.
	Fixed Drawing = "fixed"
	// InRounds shares a budget among the cases, the worst first. Samples is the case's share, and no cap.
	InRounds Drawing = "rounds"
	// UntilEnough draws until Stopping.Enough have passed, and at most Samples.
	UntilEnough Drawing = "until_enough"
	// ToppedUp draws Stopping.RoundOne, and goes on to Samples if any of those failed.
	ToppedUp Drawing = "topped_up"
	// Raced draws a sample of each side in turn until a [Race] ends, and at most Samples.
	Raced Drawing = "raced"
	// Stored draws nothing. The samples exist already, and all count, in any order.
	Stored Drawing = "stored"
)

// A Rule says how one case is sampled and judged. Run logs store its JSON form.
type Rule struct {
	Kind    Kind    `json:"kind"`
	Drawing Drawing `json:"drawing"`
	// Samples counts passes and failures. Errors are replaced.
	Samples int `json:"samples"`
	// Stopping says how the number of samples depends on their outcomes, or did when stored ones were drawn.
	Stopping Stopping `json:"stopping,omitzero"`
	// StopAtViolation ends the drawing when a require breaks.
	StopAtViolation bool `json:"stop_at_violation,omitempty"`
	// WarmUp draws the first sample alone, so that the others find its prompt cached.
	WarmUp bool `json:"warm_up,omitempty"`
	// MaxErrorRate is the share of Samples that may end in errors.
	MaxErrorRate float64 `json:"max_error_rate"`
	// EarlierFormat marks a rule from the log of an earlier release. Errors within that share never
	// undo its pass, and it does not look ahead to samples that are yet to come.
	EarlierFormat bool `json:"errors_aside,omitempty"`

	Reference
	// Tests is the number of tests that share Alpha for false alarms.
	Tests int `json:"tests"`
	// Role is the case's part in the test of the whole suite.
	Role Role `json:"role,omitempty"`

	// Old is set only for the kind Retired.
	Old OldRule `json:"-"`
}

// A Reference is what a case's pass rate is held to.
type Reference struct {
	MinRate float64 `json:"min_pass_rate"`
	// Approved, if it has a sample, takes the place of MinRate.
	Approved stats.Count `json:"approved,omitzero"`
	// Binds says that MinRate holds beside Approved.
	Binds bool `json:"min_binds,omitempty"`
	// ApprovedFirst is the part of Approved that was drawn before its top-up, if it had one.
	ApprovedFirst stats.Count `json:"approved_first,omitzero"`
	// ApprovedErrors counts the approval's draws that ended in errors of their own, beside its samples.
	ApprovedErrors int `json:"approved_errors,omitempty"`
	// Quantile places the rate of a healthy case among those that its approval makes plausible.
	Quantile float64 `json:"quantile,omitempty"`
}

// IsApproved reports whether the case is held to an approval.
func (r Reference) IsApproved() bool { return r.Approved.N > 0 }

// Expected returns the approved rate, or else the minimum.
func (r Reference) Expected() float64 {
	if r.IsApproved() {
		return r.Approved.Rate()
	}
	return r.MinRate
}

// An OldRule is a rule of an earlier release, which only that release's logs
// hold. It must be comparable, and its JSON form is the one that they have.
type OldRule interface {
	// Decided reports whether the rule stops the case short of its cap.
	Decided(Tally) bool
	// Verdict is Pass, Fail or Inconclusive. It is Fail only if the samples to come could not change that.
	Verdict(Tally) result.Verdict
	Interval(Tally) stats.Estimate
}

// MarshalJSON keeps a retired rule in the form that it came in.
func (r Rule) MarshalJSON() ([]byte, error) {
	if r.Old != nil {
		return json.Marshal(r.Old)
	}
	type plain Rule
	return json.Marshal(plain(r))
}

// Valid reports whether a rule that was read from a file can be applied.
func (r Rule) Valid() bool {
	for _, count := range []stats.Count{r.Approved, r.ApprovedFirst} {
		if count.Passes < 0 || count.Passes > count.N {
			return false
		}
	}
	inRange := r.Samples >= 1 && r.Tests >= 1 && r.MinRate >= 0 && r.MinRate <= 1
	return inRange && r.Stopping.valid() && r.kindIsValid() && r.drawingIsValid()
}

func (r Rule) kindIsValid() bool {
	switch r.Kind {
	case Gate:
		if r.IsApproved() {
			return r.Quantile > 0 && r.Quantile < 1 && (!r.Binds || r.MinRate > 0 && r.MinRate < 1)
		}
		return r.MinRate > 0 && r.MinRate < 1
	case Retired:
		return r.Old != nil
	}
	return r.Kind == Observed || r.Kind == AnyPass || r.Kind == Ungated
}

func (r Rule) drawingIsValid() bool {
	switch r.Drawing {
	case InRounds:
		return r.Kind == Gate && r.Stopping.RoundOne > 0
	case UntilEnough:
		return r.Stopping.Enough > 0
	case ToppedUp:
		return r.Stopping.RoundOne > 0
	}
	return r.Drawing == Fixed || r.Drawing == Raced || r.Drawing == Stored
}
