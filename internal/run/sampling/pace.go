package sampling

import (
	"context"
	"sync"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
)

// timerSlack is how late a sleep may end without the rate of requests falling short.
const timerSlack = 10 * time.Millisecond

// A pacer makes goroutines wait for a [health.Pacer].
type pacer struct {
	// queue is held by the goroutine whose turn is next, so that only it watches the clock.
	queue chan struct{}

	mu    sync.Mutex
	freed sync.Cond
	rule  health.Pacer
}

func newPacer(limits health.Limits) *pacer {
	p := &pacer{queue: make(chan struct{}, 1), rule: health.NewPacer(limits, timerSlack)}
	p.freed.L = &p.mu
	return p
}

// wait blocks until a call may start. Unless it fails, finish must follow.
func (p *pacer) wait(ctx context.Context) (health.Permit, error) {
	if p.rule.LimitsRate() {
		p.queue <- struct{}{}
		defer func() { <-p.queue }()
	}
	for ctx.Err() == nil {
		permit, wait := p.take()
		if wait == 0 && ctx.Err() == nil {
			return permit, nil
		} else if wait == 0 {
			p.finish(permit, health.Usage{})
		}
		_ = fault.Sleep(ctx, wait)
	}
	return health.Permit{}, context.Cause(ctx)
}

// take waits for the calls in flight to make room. It then gives a permit, or says how long to wait for one.
func (p *pacer) take() (health.Permit, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; ; p.freed.Wait() {
		if p.rule.InFlight >= int(p.rule.Window) {
			continue
		}
		ok, wait := p.rule.Check(time.Now())
		if ok {
			p.rule.Charge()
		}
		if ok || wait > 0 {
			return p.rule.Permit(), wait
		}
	}
}

func (p *pacer) finish(permit health.Permit, used health.Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule.Settle(permit, 1, used)
	p.freed.Broadcast()
}
