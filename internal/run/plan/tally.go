package plan

import "github.com/driftstat/driftstat/stats"

// An Outcome is what one sample came to.
type Outcome uint8

// The outcomes. Violated is a failure that also broke an invariant.
const (
	Passed Outcome = iota
	Failed
	Violated
	Errored
	LeftOut
)

// A Tally counts a case's outcomes. Unless the rule is Stored they must be
// added by sample index, and only until the rule is done: failures tend to
// arrive late or early, so arrival order would bias the verdict.
type Tally struct {
	stats.Count
	Violations, Errors, LeftOut int
	// RoundOne counts the first Stopping.RoundOne samples.
	RoundOne stats.Count
	// Closed says that the case's pool gives it no more samples.
	Closed bool
}

// Add counts the next sample.
func (t *Tally) Add(o Outcome) {
	switch o {
	case Passed:
		t.Passes++
		t.N++
	case Violated:
		t.Violations++
		t.N++
	case Failed:
		t.N++
	case Errored:
		t.Errors++
	case LeftOut:
		t.LeftOut++
	}
}

// Next returns the index of the sample to be added next.
func (t Tally) Next() int { return t.N + t.Errors + t.LeftOut }
