package score

import (
	"context"
	"fmt"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// scoreError scores a sample that has no reply. It fails only for what is certain, or where its
// case says that errors count; otherwise it stays an error, which moves no pass rate.
func (c *compiled) scoreError(ctx context.Context, r *runlog.Record) {
	if r.Error == "" && !r.TimedOut && r.Partial == nil {
		return // another tool's sample, known only by its verdict
	}
	r.Score = runlog.Score{}
	if r.Partial != nil && len(c.earlier) > 0 {
		c.checkFinishedTurns(ctx, r)
	}
	waited := c.longestTimeout(r)
	for _, named := range c.checks {
		switch {
		case named.missedBy(waited):
			named.fail(r, timeoutDetail(waited))
		case r.Partial == nil:
		case named.require && named.FailsForGood() && len(r.Partial.Turns) == len(c.earlier), named.overspentBy(r):
			_ = named.run(ctx, &check.Subject{Reply: *r.Partial}, &answer{Record: r, of: c}) // these checks cannot err
		}
	}
	switch {
	case r.TimedOut && c.TimeoutFails:
		r.Failed = append(r.Failed, runlog.Failure{Check: "timeout", Detail: r.Error})
	case r.Crashed && !c.RedrawsCrashes:
		r.Failed = append(r.Failed, runlog.Failure{Check: "crash", Detail: r.Error})
	case c.OnError == suite.FailOnError && !r.ServiceFault:
		r.Failed = append(r.Failed, runlog.Failure{Check: "error", Detail: r.Error})
	}
	if fails(r) {
		r.Pass = new(false)
	}
}

// longestTimeout returns the milliseconds for which an attempt at a live sample
// went unanswered, or 0 if none timed out.
func (c *compiled) longestTimeout(r *runlog.Record) float64 {
	switch {
	case r.LatencyMS == nil:
		return 0
	case r.TimedOut:
		return *r.LatencyMS
	case r.Timeouts > 0:
		return float64(c.TimeoutMS)
	}
	return 0
}

// missedBy reports whether the check is a limit on latency that ran out while a call went unanswered.
func (named namedCheck) missedBy(waitedMS float64) bool {
	return named.NeedsLatency() && !named.Not && *named.Max <= waitedMS
}

func timeoutDetail(waitedMS float64) string {
	return fmt.Sprintf("a call timed out after %.0f ms, and so missed this limit", waitedMS)
}

// overspentBy reports whether the check is a limit on cost that an errored sample had passed already.
func (named namedCheck) overspentBy(r *runlog.Record) bool {
	live := r.LatencyMS != nil
	return live && named.NeedsCost() && !named.Not && r.Partial.CostUSD != nil && *r.Partial.CostUSD > *named.Max
}
