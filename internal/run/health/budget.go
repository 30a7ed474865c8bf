package health

import (
	"errors"
	"fmt"
)

// ErrBudget stops a run that has reached a limit on its spending.
var ErrBudget = errors.New("the budget is spent")

// A Budget bounds one invocation's calls and cost. Every call, retries included, needs a permit from it.
type Budget struct {
	// A limit of 0 is none.
	MaxCalls int
	MaxCost  float64
	// Calls counts the permits given, and InFlight those that are not settled.
	Calls, InFlight int
	// Cost is what the target has taken, for this many Replies.
	Cost     float64
	Replies  int
	Unpriced bool
	// ScoringCost is what the judge and the embedder have taken, for this many Scored samples.
	ScoringCost float64
	Scored      int
}

// RoomFor reports whether another sample may start beside those being drawn or scored.
// Under a limit on cost, they are never more than the samples that have shown what one costs.
func (b *Budget) RoomFor(pending int) bool {
	return b.MaxCost == 0 || pending < max(1, min(b.Scored, b.Replies))
}

// Check refuses a call that would probably go past a limit.
func (b *Budget) Check() error {
	// Every reply that has come, is on its way or is asked for now will be scored.
	toScore := max(b.Scored, b.Replies+b.InFlight+1)
	scoring := b.ScoringCost * float64(toScore) / float64(max(1, b.Scored))
	expected := b.Cost + scoring + float64(b.InFlight+1)*b.Cost/float64(max(1, b.Replies))
	switch {
	case b.MaxCalls > 0 && b.Calls >= b.MaxCalls:
		return fmt.Errorf("%w: --max-calls %d", ErrBudget, b.MaxCalls)
	case b.MaxCost > 0 && b.Unpriced:
		return fmt.Errorf("%w, for all that is known: a reply came with no cost or token counts; "+
			"use --max-calls instead of --max-cost", ErrBudget)
	case b.MaxCost > 0 && expected > b.MaxCost*(1+1e-9):
		return fmt.Errorf("%w: --max-cost %v", ErrBudget, b.MaxCost)
	}
	return nil
}

// Charge gives the permit that Check has allowed.
func (b *Budget) Charge() {
	b.Calls++
	b.InFlight++
}

// Settle takes back some permits, in exchange for what they were used for.
func (b *Budget) Settle(permits int, u Usage) {
	b.InFlight -= permits
	b.Calls += u.Calls - permits
	b.Cost += u.Cost
	b.Replies += u.Priced
	b.Unpriced = b.Unpriced || u.Priced < u.Replies
}

// SettleScoring takes in what scoring some samples has cost.
func (b *Budget) SettleScoring(samples int, cost float64) {
	b.Scored += samples
	b.ScoringCost += cost
}

// WriteOff charges lost permits in full, as their calls may all have been made.
func (b *Budget) WriteOff(permits int) {
	b.InFlight -= permits
	if b.Replies > 0 {
		b.Cost += float64(permits) * b.Cost / float64(b.Replies)
		b.Replies += permits
	}
}
