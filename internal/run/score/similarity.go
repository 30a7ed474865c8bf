package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// compareWithGoldens gives each answer that has goldens its similarity.
func (s *Scorer) compareWithGoldens(ctx context.Context, all []*answer) error {
	var answers []*answer
	for _, a := range all {
		switch {
		case a.ModelFailure != "" || len(a.of.goldens) == 0:
		case text.Blank(a.Output):
			a.Failed = append(a.Failed, runlog.Failure{Check: Similarity, Detail: "the output is empty"})
		case !a.recallSimilarity():
			answers = append(answers, a)
		}
	}
	if len(answers) == 0 {
		return nil
	}
	return s.embedAndJudge(ctx, answers)
}

// embedAndJudge lets one bad text cost only its own sample. If the embedder refuses
// a batch without saying which text is at fault, the batch is halved.
func (s *Scorer) embedAndJudge(ctx context.Context, answers []*answer) error {
	texts := make([]string, len(answers))
	for i, a := range answers {
		texts[i] = a.Output
	}
	vectors, err := s.embedFor(ctx, answers[0].Record, texts)
	errs := slices.Repeat([]error{err}, len(answers))
	partial, isPartial := errors.AsType[*embed.PartialError](err)
	switch half := len(answers) / 2; {
	case err == nil:
	case stopsRun(ctx, err):
		return err
	case isPartial:
		vectors, errs = partial.Vectors, partial.Errs
	case half > 0 && !fault.Exhausted(err):
		if err := s.embedAndJudge(ctx, answers[:half]); err != nil {
			return err
		}
		return s.embedAndJudge(ctx, answers[half:])
	}
	for i, a := range answers {
		if errs[i] != nil {
			a.ScoreError = errs[i].Error()
		} else {
			s.judgeSimilarity(a, vectors[i])
		}
	}
	return nil
}

var errIncomparable = errors.New("the embedder's vector cannot be compared with the golden's")

func (s *Scorer) judgeSimilarity(a *answer, vector []float32) {
	c, r := a.of, a.Record
	similarity := golden.Similarity(vector, c.goldens)
	if math.IsNaN(similarity) {
		r.ScoreError = errIncomparable.Error()
		return
	}
	threshold, judged := c.Threshold, true
	if c.ThresholdSource == suite.FromCalibratedCase && s.mayRecur(c) {
		threshold, judged = s.config.Baseline.ThresholdFor(c.Name, golden.Output{Index: r.Sample, Text: r.Output})
	}
	r.Similarity, r.LeftOut = &similarity, !judged
	least := threshold
	if c.ThresholdSource == suite.FromCalibratedCase || c.ThresholdSource == suite.FromCalibratedTask {
		least -= golden.StoredSlack
	}
	for i, goldenText := range c.Goldens {
		if len(c.Goldens) > 1 && golden.Similarity(vector, c.goldens[i:i+1]) >= min(least, similarity) {
			a.resembled = append(a.resembled, goldenText)
		}
	}
	switch missed := !golden.Accepts(similarity, least); {
	case !judged:
	case missed && (!s.isGuess(c) || similarity < golden.FarMiss):
		failSimilarity(r, threshold)
	case s.unreadable(r.Output):
		r.Failed = append(r.Failed, runlog.Failure{Check: Similarity, Detail: unreadableOutput})
	case missed:
		a.noteNearMiss()
	case s.passesUnread(c, r.Output, vector, least):
		r.Failed = append(r.Failed, runlog.Failure{Check: Similarity, Detail: unreadDifference})
	}
}

// recallSimilarity takes a similarity that the caller vouches for, and reports whether there was one.
// With several goldens the output is embedded all the same, to find those that it resembles.
func (a *answer) recallSimilarity() bool {
	if len(a.of.Goldens) > 1 {
		return false
	}
	known, ok := a.recall(Similarity, func() string { return "" })
	if !ok {
		return false
	}
	a.Similarity = &known.Value
	if !known.Pass {
		a.Failed = append(a.Failed, runlog.Failure{Check: Similarity, Detail: known.Detail})
	}
	return true
}

// NearMiss is the name under which a sample is noted for coming near a threshold that is a guess.
// It counts as a pass, so that its case fails only on far misses, but then the case cannot pass.
const NearMiss = "near miss"

// isGuess reports whether a good output may well miss the threshold, with nothing to allow for that.
func (s *Scorer) isGuess(c *compiled) bool {
	return c.Provisional && !c.ThresholdTyped() && (c.ThresholdSource != suite.FromCalibratedCase || s.config.OneSample)
}

func (a *answer) noteNearMiss() {
	advise(a.Record, NearMiss, warn.NotCalibrated, "some outputs come near its golden, and until "+
		"the case is approved it cannot be told whether that is near enough; read them, and run driftstat approve")
}

func failSimilarity(r *runlog.Record, threshold float64) {
	digits := 3
	if threshold-*r.Similarity < 0.001 {
		digits = 6
	}
	detail := fmt.Sprintf("%.*f is below the threshold of %.*f", digits, *r.Similarity, digits, threshold)
	r.Failed = append(r.Failed, runlog.Failure{Check: Similarity, Detail: detail})
}

// proseSimilarities compares an answer's prose fields with the golden's. Text that
// the embedder cannot read is like nothing.
func (s *Scorer) proseSimilarities(ctx context.Context, a *answer, pairs []check.ProsePair) ([]float64, error) {
	var texts []string
	for _, pair := range pairs {
		texts = append(texts, pair.Golden, pair.Output)
	}
	vectors, err := s.embedFor(ctx, a.Record, texts)
	if err != nil {
		return nil, err
	}
	similarities := make([]float64, len(pairs))
	for i, pair := range pairs {
		if s.unreadable(pair.Output) || s.differUnread(pair.Golden, pair.Output) {
			continue
		}
		similarities[i] = golden.Similarity(vectors[2*i+1], [][]float32{vectors[2*i]})
		if math.IsNaN(similarities[i]) {
			return nil, errIncomparable
		}
	}
	return similarities, nil
}

// mayRecur reports whether the case's samples could be the calibration's own.
// A live draw without a seed is new evidence, whatever its text.
func (s *Scorer) mayRecur(c *compiled) bool {
	return s.config.Baseline != nil && s.config.Baseline.Cases[c.Name] != nil && (s.config.Stored || c.Seed != nil)
}

// isGolden reports whether the record is the stored sample that its case adopted.
func (s *Scorer) isGolden(c *compiled, r *runlog.Record) bool {
	if !s.config.Stored || !s.mayRecur(c) {
		return false
	}
	return s.config.Baseline.Cases[c.Name].IsGolden(golden.Output{Index: r.Sample, Text: r.Output})
}
