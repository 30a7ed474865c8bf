package score

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/check/reasoning"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// ModelFailure is the name under which a reply fails if its service rejected what the model wrote.
const ModelFailure = "model failure"

const notLive = "latency and cost are not checked on recorded samples; sample live to check them"

// A namedCheck is a compiled check of one case.
type namedCheck struct {
	check.Spec
	name    string
	require bool
	test    check.Check
	// basis returns its [runlog.Settled] digest.
	basis func() string
	// keepsScore marks the no_contradiction whose score the record keeps.
	keepsScore bool
}

// splitReasoning takes a model's reasoning off its output, unless the provider has done so.
// Even then the prompt may have asked for more of it, beside a tagged answer.
func splitReasoning(reply *sampler.Reply) {
	if reply.Reasoning == "" {
		reply.Output, reply.Reasoning = reasoning.Split(reply.Output)
	} else if answer, more := reasoning.SplitTagged(reply.Output); more != "" {
		reply.Output, reply.Reasoning = answer, reply.Reasoning+"\n\n"+more
	}
}

// runChecks holds an answer to its checks and snapshot.
func (s *Scorer) runChecks(ctx context.Context, a *answer) error {
	c, r := a.of, a.Record
	rejected := r.ModelFailure != ""
	if rejected {
		r.Failed = append(r.Failed, runlog.Failure{Check: ModelFailure, Detail: r.ModelFailure})
	}
	subject := s.subject(a, nil)
	waited := c.longestTimeout(r)
	skipped := 0
	for _, named := range c.checks {
		switch {
		case r.LatencyMS == nil && (named.NeedsLatency() || named.NeedsCost()):
			skipped++
			advise(r, "recording", warn.Replayed, notLive)
		case named.missedBy(waited):
			named.fail(r, timeoutDetail(waited))
		case named.FindsContradictions():
			// It runs last, as it is the slowest.
		case rejected && named.Slow():
			// The sample has failed, so nothing more is spent on it.
		default:
			if err := named.run(ctx, subject, a); err != nil {
				return err
			}
		}
	}
	if a.masked && strings.Contains(r.Output, secret.Mask) {
		advise(r, "masking", warn.Redacted, maskedDetail)
	}
	if !fails(r) && len(c.goldens) == 0 && c.Grader == "" {
		if detail := c.emptyDetail(ctx, r.Reply); detail != "" {
			r.Failed = append(r.Failed, runlog.Failure{Check: emptyReply, Detail: detail})
		}
	}
	if !rejected {
		if err := a.takeScores(ctx, subject); err != nil {
			return err
		}
	}
	switch {
	case rejected:
		r.ScoreError, r.Unjudged = "", false
	case c.isEarlierTurn:
	case s.config.Snapshots.On():
		s.checkSnapshot(c, r)
	case skipped > 0 && skipped == len(c.checks) && len(c.goldens)+len(c.earlier)+len(c.scores) == 0:
		r.ScoreError = notLive
	}
	return nil
}

// subject returns what the checks may know of an answer. known may be nil.
func (s *Scorer) subject(a *answer, known *clashes) *check.Subject {
	c, r := a.of, a.Record
	subject := &check.Subject{
		Request:             c.Request(r.Sample),
		Reply:               *r.Reply,
		Goldens:             c.Goldens,
		LatencyMS:           r.LatencyMS,
		TestContext:         c.Context,
		SimilarityThreshold: c.Threshold,
		Guessed:             s.isGuess(c),
	}
	subject.Request.Messages = a.messages
	s.suite.Price(&subject.Reply)
	if c.slow {
		subject.JudgeCalled = func(reply sampler.Reply, err error) { s.billJudge(r, reply, err) }
		subject.Similarities = func(ctx context.Context, pairs []check.ProsePair) ([]float64, error) {
			return s.proseSimilarities(ctx, a, pairs)
		}
		subject.Clash = func(ctx context.Context, spec check.Spec, reference, output string) (check.Clash, error) {
			return s.findClash(ctx, known, reference, output, s.contradictionThreshold(c, spec, r))
		}
	}
	return subject
}

// run records the check's outcome. It returns only an error that must stop the run.
func (named namedCheck) run(ctx context.Context, subject *check.Subject, a *answer) error {
	if known, ok := a.recall(named.name, named.basis); ok {
		if !known.Pass {
			named.fail(a.Record, known.Detail)
		}
		return nil
	}
	outcome, err := named.test(ctx, subject)
	if err != nil && stopsRun(ctx, err) {
		return err
	}
	if err == nil && outcome.OK && named.maskCouldHide(a) {
		err = errors.New(hiddenByMask)
	}
	if err != nil {
		a.ScoreError = fmt.Sprintf("%s: %v", named.name, err)
		a.Unjudged = a.Unjudged || named.require
		return nil
	}
	raw := unmasked(subject)
	sawSecret := raw != nil && !named.NeedsJudge() && !named.FindsContradictions()
	if sawSecret {
		outcome = named.recheckUnmasked(ctx, raw, outcome)
	}
	if !outcome.OK {
		named.fail(a.Record, outcome.Detail)
	}
	if sawSecret || named.NeedsJudge() {
		a.settle(named.name, runlog.Settled{Basis: named.basis(), Pass: outcome.OK, Detail: outcome.Detail})
	}
	a.noteJudgement(named.name, outcome.Judgement)
	if outcome.NearMiss {
		a.noteNearMiss()
	}
	if outcome.Clash != nil && named.keepsScore {
		a.Contradiction = new(outcome.Clash.Score)
	}
	return nil
}

// fail records that the sample missed the check. Missing a limit on a percentile is only counted.
func (named namedCheck) fail(r *runlog.Record, detail string) {
	if named.Percentile > 0 {
		advise(r, named.name, warn.Percentile, detail)
		return
	}
	r.Failed = append(r.Failed, runlog.Failure{Check: named.name, Detail: detail, Require: named.require})
}

// advise records something that raises a warning, and fails no sample.
func advise(r *runlog.Record, name string, code warn.Code, detail string) {
	r.Failed = append(r.Failed, runlog.Failure{Check: name, Detail: detail, Advisory: code})
}

// stopsRun reports whether a fault of scoring would hit every sample.
func stopsRun(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.KindOf(err) == fault.Fatal
}
