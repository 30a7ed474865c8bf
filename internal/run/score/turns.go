package score

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/conversation"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// An answer is one reply that is being scored. A sample has one, or one for each turn of a
// conversation. The last is on the sample's own record, and each earlier one on a scratch record.
type answer struct {
	*runlog.Record
	// of is the case, or the turn, that the reply is held to.
	of *compiled
	// messages are all that was sent for the reply.
	messages []sampler.Message
	// prefix names the turn of a conversation, as the names of its failures will.
	prefix string
	past   past
	// masked says that some turn of the sample held a secret.
	masked bool
	// resembled holds those of several goldens that the output is similar to.
	resembled []string
	// unscored says why one of the scores could not be taken.
	unscored string
}

// earlierCases returns a case for each turn of c but the last. None gets
// the scores or the calibrated thresholds of the last.
func earlierCases(c *suite.Case) []*suite.Case {
	cases := conversation.EarlierCases(c)
	for i, turn := range cases {
		turn.ContradictionThreshold, turn.Scores = 0, nil
		switch {
		case len(turn.Goldens) == 0:
			turn.Threshold, turn.ThresholdSource = 0, ""
		case c.Turns[i].Threshold == 0 && !c.ThresholdTyped():
			turn.Threshold, turn.ThresholdSource = golden.BuiltIn(c.Task), suite.FromBuiltIn
		}
	}
	return cases
}

// answersIn readies a record that has a reply for scoring. What earlier attempts
// to score it cost stays on it. It returns nothing if there is nothing to check.
func (s *Scorer) answersIn(r *runlog.Record) []*answer {
	c := s.cases[r.Case]
	splitReasoning(r.Reply)
	before, kept := r.Score, pastOf(r)
	r.Score = runlog.Score{LeftOut: s.isGolden(c, r), Measures: maps.Clone(r.Brought)}
	if !s.config.Stored {
		r.Judge, r.Embedder = before.Judge, before.Embedder
	}
	if r.LeftOut {
		return nil
	}
	if len(c.earlier) == 0 {
		return []*answer{{Record: r, of: c, messages: c.Messages, past: kept, masked: r.Masked}}
	}
	exchanges, err := conversation.Split(c.Case, *r.Reply)
	if err != nil {
		r.ScoreError = err.Error()
		return nil
	}
	answers := make([]*answer, len(exchanges))
	for i, exchange := range exchanges {
		a := &answer{Record: r, of: c.turn(i), messages: exchange.Messages, past: kept, masked: r.Masked}
		a.prefix = inTurn(i, "")
		if i < len(exchanges)-1 {
			reply := exchange.Reply
			reply.Turns = r.Turns[:i]
			splitReasoning(&reply)
			a.Record = &runlog.Record{Key: r.Key, Reply: &reply}
		}
		answers[i] = a
	}
	return answers
}

// turn returns what the turn of an index is held to.
func (c *compiled) turn(index int) *compiled {
	if index < len(c.earlier) {
		return c.earlier[index]
	}
	return c
}

func inTurn(index int, s string) string { return fmt.Sprintf("turn %d: %s", index+1, s) }

// joinTurns gathers the scores of a conversation's answers on the last, and names the turn of each failure.
func joinTurns(answers []*answer) {
	whole := answers[len(answers)-1]
	var failed []runlog.Failure
	for i, a := range answers {
		for _, f := range a.Failed {
			if f.Advisory == "" && !a.of.limitsSpend(f.Check) {
				f.Check = inTurn(i, f.Check)
			}
			if !slices.Contains(failed, f) {
				failed = append(failed, f)
			}
		}
		if a == whole {
			break
		}
		whole.Judgements = merged(whole.Judgements, a.Judgements)
		whole.Settled = merged(whole.Settled, a.Settled)
		whole.Judge = addSpent(whole.Judge, a.Judge)
		whole.Embedder = addSpent(whole.Embedder, a.Embedder)
		if a.ScoreError != "" && whole.ModelFailure == "" {
			whole.ScoreError = cmp.Or(whole.ScoreError, inTurn(i, a.ScoreError))
			whole.Unjudged = whole.Unjudged || a.Unjudged
		}
	}
	whole.Failed = failed
}

// merged adds the entries of more to all, and returns it. Either may be nil.
func merged[V any](all, more map[string]V) map[string]V {
	if all == nil {
		return more
	}
	maps.Copy(all, more)
	return all
}

// limitsSpend reports whether the named check is on latency or cost, which are the whole conversation's.
func (c *compiled) limitsSpend(name string) bool {
	return slices.ContainsFunc(c.checks, func(named namedCheck) bool {
		return named.name == name && (named.NeedsLatency() || named.NeedsCost())
	})
}

// checkFinishedTurns holds the turns before an error to their quick invariants. The
// conversation will be drawn again, which must not undo what it had broken already.
func (c *compiled) checkFinishedTurns(ctx context.Context, r *runlog.Record) {
	partial := *r.Partial
	partial.ModelFailure = r.Error // so that Split takes a conversation that ended early
	exchanges, _ := conversation.Split(c.Case, partial)
	for i, exchange := range exchanges[:min(len(exchanges), len(c.earlier))] {
		if text.Blank(exchange.Reply.Output) {
			continue // the turn that broke off
		}
		turn := c.earlier[i]
		subject := &check.Subject{Reply: exchange.Reply, Goldens: turn.Goldens, TestContext: c.Context}
		subject.Request.Messages = exchange.Messages
		splitReasoning(&subject.Reply)
		scratch := runlog.Record{Reply: &subject.Reply}
		for _, named := range turn.checks {
			if named.require && !named.Slow() {
				_ = named.run(ctx, subject, &answer{Record: &scratch, of: turn}) // the sample is an error already
			}
		}
		for _, f := range scratch.Failed {
			f.Check = inTurn(i, f.Check)
			r.Failed = append(r.Failed, f)
		}
	}
}
