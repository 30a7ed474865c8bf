package score

import (
	"context"
	"fmt"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// A namedScore is a compiled score of one case.
type namedScore struct {
	check.Score
	read  check.Meter
	basis func() string
}

// ScoreKey returns the key under which a record's Settled and Judgements hold a score.
func ScoreKey(name string) string { return "score " + name }

// takeScores gives an answer its scores. It returns only an error that must stop the run.
func (a *answer) takeScores(ctx context.Context, subject *check.Subject) error {
	for _, score := range a.of.scores {
		key := ScoreKey(score.Name)
		if known, ok := a.recall(key, score.basis); ok {
			a.SetMeasure(score.Name, known.Value)
			continue
		}
		delete(a.Measures, score.Name)
		reading, err := score.read(ctx, subject)
		if err != nil && stopsRun(ctx, err) {
			return err
		}
		if err != nil {
			a.unscored = fmt.Sprintf("%s: %v", key, err)
			continue
		}
		a.SetMeasure(score.Name, reading.Value)
		a.noteJudgement(key, reading.Judgement)
		if score.By.NeedsJudge() {
			a.settle(key, runlog.Settled{Basis: score.basis(), Value: reading.Value})
		}
	}
	return nil
}

// noteMissingScore makes an error of a sample that lacks a score. One that failed a check stays a
// failure, or else broken JSON, which has no score either, would never lower a pass rate.
func (a *answer) noteMissingScore() {
	if len(a.of.scores) == 0 {
		a.unscored = a.Lacks
	}
	if a.unscored != "" && a.ScoreError == "" && !fails(a.Record) {
		a.ScoreError = a.unscored
	}
}
