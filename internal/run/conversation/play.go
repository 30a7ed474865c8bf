// Package conversation plays a case's turns against a target, and takes the
// resulting reply apart again for scoring. One conversation is one sample. The
// package touches nothing but the target that it is given, and its journal's file.
package conversation

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/provider/price"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// Wrap returns a target that plays the turns of the suite's conversations, a
// call for each, and passes other requests on. If the suite has none, it
// returns the target itself.
//
// The reply is that to the last turn. Its Turns are the earlier ones, and its
// usage, cost, calls and latency are those of all. The journal keeps the turns
// under number, which is the suite's place in the run.
func Wrap(target sampler.Target, s *suite.Suite, journal *Journal, number int) sampler.Target {
	p := &player{target: target, suite: s, cases: map[string]*suite.Case{}, journal: journal, number: number}
	p.keepsHistory = provider.TraitsOf(s.Target).KeepsHistory
	if p.keepsHistory {
		// The agent may have heard the turn that was under way, so such a conversation must start over.
		p.journal = &Journal{}
	}
	for _, c := range s.Cases {
		if len(c.Turns) > 1 {
			p.cases[c.Name] = c
		}
	}
	if len(p.cases) == 0 {
		return target
	}
	return p
}

type player struct {
	target       sampler.Target
	suite        *suite.Suite
	cases        map[string]*suite.Case
	journal      *Journal
	number       int
	keepsHistory bool
	// unfinished holds the progress of each sample whose call is to be retried,
	// by its sampleKey, so that no turn is paid for twice.
	unfinished sync.Map
}

type sampleKey struct {
	suite int
	name  string
	index int
}

type progress struct {
	session string
	replies []sampler.Reply
}

func (p *player) Draw(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
	c := p.cases[request.Case]
	if c == nil {
		return p.target.Draw(ctx, request)
	}
	key := sampleKey{p.number, request.Case, request.Index}
	done := progress{session: newSession()}
	if kept, ok := p.unfinished.LoadAndDelete(key); ok {
		done = kept.(progress)
	} else if kept, ok := p.journal.take(key); ok && len(kept.replies) < len(c.Turns) {
		done = kept
	}
	request.Session = done.session
	for len(done.replies) < len(c.Turns) {
		number := len(done.replies) + 1
		request.Messages = transcript(c, unmasked(done.replies))
		reply, err := p.call(ctx, request, c.Settings.Timeout())
		if err != nil {
			partial := brokenOff(done.replies, reply)
			if p.canRepeatTurn(err) {
				p.unfinished.Store(key, done)
			} else if fault.KindOf(err) != fault.Permanent {
				// The retry starts over. Without Calls, the sampler counts these turns as spend.
				partial.Calls = 0
			}
			return partial, fmt.Errorf("turn %d: %w", number, err)
		}
		// Services refuse an empty message, and that error would hide this failure.
		if number < len(c.Turns) && text.Blank(reply.Output) && len(reply.Steps) == 0 {
			reply.ModelFailure = cmp.Or(reply.ModelFailure, "the reply is empty, so the conversation cannot go on")
		}
		if reply.ModelFailure != "" {
			reply.ModelFailure = fmt.Sprintf("turn %d: %s", number, reply.ModelFailure)
			done.replies = append(done.replies, reply)
			break
		}
		done.replies = append(done.replies, reply)
		if number < len(c.Turns) {
			p.journal.noteTurn(key, done)
		}
	}
	p.journal.noteEnd(key)
	return join(done.replies), nil
}

// canRepeatTurn reports whether a retry after the error may go on from the
// same turn. An agent may have heard that turn already, unless it throttled the call.
func (p *player) canRepeatTurn(err error) bool {
	kind := fault.KindOf(err)
	if p.keepsHistory {
		return kind == fault.Throttled
	}
	return kind != fault.Permanent
}

// call draws one turn's reply, with its price and its latency.
func (p *player) call(ctx context.Context, request sampler.Request, timeout time.Duration) (sampler.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	reply, err := p.target.Draw(ctx, request)
	if fault.TimedOut(ctx, err) {
		err = fmt.Errorf("no reply within %s: %w", timeout, context.DeadlineExceeded)
	}
	reply.Latency = cmp.Or(reply.Latency, time.Since(start))
	p.suite.Price(&reply)
	return reply, err
}

// unmasked returns the replies as they came, as a model must be shown its own words.
func unmasked(replies []sampler.Reply) []sampler.Reply {
	originals := slices.Clone(replies)
	for i, reply := range replies {
		if reply.Unmasked != nil {
			originals[i] = *reply.Unmasked
		}
	}
	return originals
}

// brokenOff returns what was done, and paid for, before an error. partial came with that error.
func brokenOff(replies []sampler.Reply, partial sampler.Reply) sampler.Reply {
	if len(replies) == 0 {
		return partial
	}
	if partial.Usage != nil || partial.CostUSD != nil || len(partial.Steps) > 0 {
		replies = append(slices.Clip(replies), partial)
	}
	return join(replies)
}

// join returns the last reply with the totals of all. A total is unknown if a part of it is.
func join(replies []sampler.Reply) sampler.Reply {
	var usage *sampler.Usage
	var cost float64
	var calls int
	var latency time.Duration
	hasUsage, hasCost := true, true
	for _, reply := range replies {
		usage = price.AddUsage(usage, reply.Usage)
		hasUsage = hasUsage && reply.Usage != nil
		if reply.CostUSD == nil {
			hasCost = false
		} else {
			cost += *reply.CostUSD
		}
		calls += max(1, reply.Calls)
		latency += reply.Latency
	}
	last := len(replies) - 1
	withTotals := func(reply sampler.Reply) sampler.Reply {
		reply.Turns = replies[:last:last]
		reply.ModelFailure = replies[last].ModelFailure
		reply.Calls = calls
		reply.Latency = latency
		reply.Usage, reply.CostUSD = nil, nil
		if hasUsage {
			reply.Usage = usage
		}
		if hasCost {
			reply.CostUSD = &cost
		}
		return reply
	}
	whole := withTotals(replies[last])
	if whole.Unmasked != nil {
		whole.Unmasked = new(withTotals(*whole.Unmasked))
	}
	return whole
}

// newSession returns a random UUID, the form of id that most services accept.
func newSession() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
