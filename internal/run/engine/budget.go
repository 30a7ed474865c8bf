package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// A budget is a [health.Budget] that is safe for concurrent use.
type budget struct {
	mu   sync.Mutex
	rule health.Budget
}

func (b *budget) roomFor(pending int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rule.RoomFor(pending)
}

// chargeScoring adds what the judge and the embedder took for a scored record.
func (b *budget) chargeScoring(r *runlog.Record) {
	if r.Reply == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rule.SettleScoring(1, r.ScoringCost())
}

func (b *budget) admit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.rule.Check()
	if err == nil {
		b.rule.Charge()
	}
	return err
}

// meter returns the suite's target, with its replies priced and charged to the budget.
func (b *budget) meter(s *suite.Suite, target sampler.Target) sampler.Target {
	return sampler.TargetFunc(func(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
		reply, err := target.Draw(ctx, request)
		s.Price(&reply)
		var used health.Usage
		used.Add(request, reply, err)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.rule.Settle(1, used)
		return reply, err
	})
}

// refuseUnpriced refuses a run that needs costs which it could not work out.
func refuseUnpriced(s *suite.Suite, maxCost float64) error {
	_, known := s.Prices.Lookup(s.Target.Model)
	if known || !provider.TraitsOf(s.Target).NeedsPrices || maxCost == 0 && !s.HasCheck(check.Spec.NeedsCost) {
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
