package approve

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

const scoredAtOnce = 128

// Rescore holds the batches' samples to the cases of a resolved suite. A check
// that they were held to already keeps its outcome: no judge is asked twice,
// and a check that saw a secret before it was masked is not undone.
// baseline may be nil.
func Rescore(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
	batches map[string][]*Batch,
) error {
	// A suite has each case once, so a case's batches take turns.
	for turn, more := 0, true; more; turn++ {
		more = false
		var jobs []rescoring
		for _, c := range s.Cases {
			if turn >= len(batches[c.Name]) {
				continue
			}
			more = true
			if batch := batches[c.Name][turn]; !batch.scoredLike(s, c) {
				jobs = append(jobs, newRescoring(batch, s, c))
			}
		}
		if err := rescoreAll(ctx, options, s, baseline, jobs); err != nil {
			return err
		}
	}
	return nil
}

// scoredLike reports whether the batch's scores are those that the case would give.
func (b *Batch) scoredLike(s *suite.Suite, c *suite.Case) bool {
	if b.scoredAs == nil || b.otherVersion || b.scoredAs.Threshold != c.Threshold || !b.sameJudge(s) {
		return false
	}
	// A log does not say whether its judge was named or was the target.
	logged := *b.scoredBy
	logged.Judge = s.Judge
	logged.JudgeIsTarget = s.JudgeIsTarget
	return approval.Digest(&logged, b.scoredAs) == approval.Digest(s, c)
}

// sameJudge reports whether the batch was judged by the model that the suite names, if it names one.
func (b *Batch) sameJudge(s *suite.Suite) bool {
	return s.Judge.Model == "" || s.Judge.Model == b.scoredBy.Judge.Model
}

// A rescoring is what it takes to hold one batch to its case.
type rescoring struct {
	batch *Batch
	// whole is the case, and rest the case without the checks that keep their outcome.
	whole, rest *suite.Case
	// kept names the failures of those checks, and says which are invariants now.
	kept map[string]bool
}

func newRescoring(batch *Batch, s *suite.Suite, c *suite.Case) rescoring {
	r := rescoring{batch: batch, whole: c, rest: new(*c), kept: map[string]bool{}}
	before := batch.scoredAs
	if before == nil || len(before.Turns) != len(c.Turns) {
		return r
	}
	sameJudge := batch.sameJudge(s)
	r.rest.Turns = slices.Clone(c.Turns)
	for i := range len(c.Turns) - 1 {
		r.keep(&r.rest.Turns[i], before.Turns[i], i+1, sameJudge)
	}
	last := lastTurn(c)
	r.keep(&last, lastTurn(before), len(c.Turns), sameJudge)
	r.rest.Assert = last.Assert
	r.rest.Require = last.Require
	return r
}

func lastTurn(c *suite.Case) suite.Turn {
	return suite.Turn{Goldens: c.Goldens, Assert: c.Assert, Require: c.Require}
}

// keep takes from a turn the checks that it had before, and notes them. number counts from 1.
func (r *rescoring) keep(turn *suite.Turn, before suite.Turn, number int, sameJudge bool) {
	sameGoldens := slices.Equal(turn.Goldens, before.Goldens)
	sameContext := slices.Equal(r.whole.Context, r.batch.scoredAs.Context)
	made := slices.Concat(before.Assert, before.Require)
	without := func(specs []check.Spec, require bool) []check.Spec {
		return slices.DeleteFunc(slices.Clone(specs), func(spec check.Spec) bool {
			hasThreshold := spec.FindsContradictions() || spec.Kind == "golden_fields"
			seesGoldens := spec.NeedsGolden() || spec.Slow()
			changed := seesGoldens && !sameGoldens || spec.NeedsJudge() && !sameJudge ||
				spec.SeesContext() && !sameContext
			outdated := r.batch.otherVersion && !spec.Slow()
			if hasThreshold || changed || outdated || !slices.ContainsFunc(made, spec.Equal) {
				return false
			}
			name := spec.String()
			if len(r.whole.Turns) > 1 && !spec.NeedsLatency() && !spec.NeedsCost() {
				name = fmt.Sprintf("turn %d: %s", number, name)
			}
			r.kept[name] = require
			return true
		})
	}
	turn.Assert = without(turn.Assert, false)
	turn.Require = without(turn.Require, true)
}

func rescoreAll(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline, jobs []rescoring,
) error {
	rest := *s
	rest.Cases = nil
	var records []*runlog.Record
	kept := map[*runlog.Record][]runlog.Failure{}
	for _, job := range jobs {
		rest.Cases = append(rest.Cases, job.rest)
		for _, record := range job.batch.Records {
			// An output that a kept check could not judge stays an error.
			if len(job.kept) > 0 && record.Reply != nil && record.Pass == nil {
				continue
			}
			records = append(records, record)
			kept[record] = job.keptFailures(record)
		}
		job.batch.scoredBy = s
		job.batch.scoredAs = job.whole
		job.batch.otherVersion = false
	}
	engine.DefaultJudge(&rest, rest.Target)
	scorer, err := score.New(ctx, &rest, score.Config{
		Baseline:    baseline,
		Stored:      true,
		Concurrency: options.Limits().Concurrency,
		Judge:       func() (sampler.Target, error) { return engine.OpenJudge(ctx, &rest) },
		Embedder:    func() (embed.Embedder, error) { return engine.OpenEmbedder(ctx, options, s) },
	})
	if err != nil {
		return err
	}
	done := 0
	for chunk := range slices.Chunk(records, scoredAtOnce) {
		if err := scorer.Score(ctx, chunk...); err != nil {
			return err
		}
		for _, record := range chunk {
			AddFailures(record, kept[record])
		}
		done += len(chunk)
		options.Report("scoring", int64(done), int64(len(records)))
	}
	return context.Cause(ctx)
}

func (r *rescoring) keptFailures(record *runlog.Record) (failures []runlog.Failure) {
	for _, failure := range record.Failed {
		if require, ok := r.kept[failure.Check]; ok {
			failure.Require = require && failure.Advisory == ""
			failures = append(failures, failure)
		}
	}
	return failures
}

// AddFailures adds missed checks to a scored record. One that could not be
// judged, or was left out, fails only for a broken invariant.
func AddFailures(record *runlog.Record, failures []runlog.Failure) {
	violated := slices.ContainsFunc(failures, func(f runlog.Failure) bool { return f.Require })
	if !violated && (record.LeftOut || record.ScoreError != "") {
		return
	}
	for _, failure := range failures {
		if !slices.Contains(record.Failed, failure) {
			record.Failed = append(record.Failed, failure)
		}
		if failure.Advisory == "" {
			record.Pass = new(false)
			record.LeftOut = false
			record.ScoreError = ""
		}
	}
}
