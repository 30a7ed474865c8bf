package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// ErrBudget stops a run that has reached a limit on its spending.
var ErrBudget = errors.New("the budget is spent")

// A Ledger bounds one invocation's calls to its targets. Its keeper takes
// finished calls off InFlight, and adds what they cost.
type Ledger struct {
	MaxCalls                 int
	MaxCost                  float64
	Calls, InFlight, Replies int
	Cost                     float64
	Unpriced                 bool
	// Reserved is what the judge and the embedder have cost, or are expected to.
	Reserved float64 `json:",omitempty"`
}

// Admit lets a call start, unless it would probably go past a limit.
func (l *Ledger) Admit() error {
	expected := l.Cost + l.Reserved + float64(l.InFlight+1)*l.Cost/float64(max(1, l.Replies))
	switch {
	case l.MaxCalls > 0 && l.Calls >= l.MaxCalls:
		return fmt.Errorf("%w: --max-calls %d", ErrBudget, l.MaxCalls)
	case l.MaxCost > 0 && l.Unpriced:
		return fmt.Errorf("%w, for all that is known: a reply came with no cost or token counts; "+
			"use --max-calls instead of --max-cost", ErrBudget)
	case l.MaxCost > 0 && expected > l.MaxCost*(1+1e-9):
		return fmt.Errorf("%w: --max-cost %v", ErrBudget, l.MaxCost)
	}
	l.Calls++
	l.InFlight++
	return nil
}

// A budget is a Ledger that is safe for concurrent use.
type budget struct {
	mu sync.Mutex
	Ledger
	// scored counts the replies that have been scored, and scoring is what that cost.
	scored  int
	scoring float64
}

// roomFor reports whether another sample may start beside those pending. Under
// a limit on cost, they are never more than the samples whose whole cost is known.
func (b *budget) roomFor(pending int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.MaxCost == 0 || pending < max(1, b.scored)
}

// chargeScoring adds what the judge and the embedder took for a scored record.
func (b *budget) chargeScoring(r *runlog.Record) {
	if r.Reply == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.scored++
	for _, spent := range []*runlog.Spent{r.Judge, r.Embedder} {
		if spent != nil && spent.CostUSD != nil {
			b.scoring += *spent.CostUSD
		}
	}
}

func (b *budget) admit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Every reply that has come, is on its way or is asked for now will be scored.
	toScore := max(b.scored, b.Replies+b.InFlight+1)
	b.Reserved = b.scoring * float64(toScore) / float64(max(1, b.scored))
	return b.Admit()
}

// FurtherCalls returns the calls that an attempt made beside the one that was
// admitted. They are charged only if it is final, as a retry reports them again.
func FurtherCalls(reply sampler.Reply, err error) (calls int, final bool) {
	switch {
	case err == nil:
		return max(0, reply.Calls-1), true
	case fault.KindOf(err) == fault.Permanent:
		return reply.Calls, true
	}
	return 0, false
}

// meter returns the suite's target, with its replies priced and charged to the budget.
func (b *budget) meter(s *suite.Suite, target sampler.Target) sampler.Target {
	return sampler.TargetFunc(func(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
		reply, err := target.Draw(ctx, request)
		s.Price(&reply)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.InFlight--
		further, final := FurtherCalls(reply, err)
		b.Calls += further
		if final && reply.CostUSD != nil {
			b.Cost += *reply.CostUSD
			b.Replies++
		} else if err == nil {
			b.Unpriced = true
		}
		return reply, err
	})
}

// refuseUnpriced refuses a run that needs costs which it could not work out.
func refuseUnpriced(s *suite.Suite, maxCost float64) error {
	_, known := s.Prices.Lookup(s.Target.Model)
	// The other providers may report their own costs.
	needsTable := s.Target.Provider == "openai" || s.Target.Provider == "anthropic"
	if known || !needsTable || maxCost == 0 && !s.HasCheck(check.Spec.NeedsCost) {
		return nil
	}
	return s.Target.Pos.Errorf("the price of %q is unknown, so its cost cannot be limited; "+
		"add it to the suite, in US dollars for a million tokens:\n"+
		"  prices: {%[1]q: {input: 2.5, output: 10}}", s.Target.Model)
}

// warnOfUnpricedScoring names the judges and paid embedders that a limit on cost cannot cover.
func (b *Setup) warnOfUnpricedScoring() {
	if b.Options.MaxCost == 0 {
		return
	}
	for _, s := range b.Suites {
		warnIfUnpriced := func(role string, service suite.Service) {
			if _, known := s.Suite.Prices.Lookup(service.Model); !known {
				b.Warn(warn.New(warn.UnknownPrice, "the price of the %s %q is unknown, so --max-cost covers it "+
					"only if its replies give their cost; add it under prices:",
					role, cmp.Or(service.Model, service.Provider)))
			}
		}
		if s.Suite.HasCheck(check.Spec.NeedsJudge) {
			warnIfUnpriced("judge", s.Suite.Judge)
		}
		hasGolden := slices.ContainsFunc(s.Selected.Cases, func(c *suite.Case) bool { return len(c.Goldens) > 0 })
		if hasGolden && b.Options.Embedder == nil && cmp.Or(s.Suite.Embedder.Provider, "local") != "local" {
			warnIfUnpriced("embedder", s.Suite.Embedder)
		}
	}
}
