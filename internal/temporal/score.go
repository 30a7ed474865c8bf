package temporal

import (
	"context"
	"fmt"
	"time"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// score is the activity that scores samples which Temporal has already. It
// calls no target, so Temporal may retry it.
func (w *Worker) score(ctx context.Context, t task) (result, error) {
	ctx, stop := heartbeat(ctx)
	defer stop()
	job, err := w.open(ctx, t.Job)
	if err != nil {
		return refusal(err)
	}
	records, err := job.recordsOf(ctx, w.store(ctx), t)
	if err != nil {
		return result{}, err
	}
	// A sample of a resumed log may have been judged in part before.
	paidBefore := scoringCost(records...)
	start := time.Now()
	if err := job.engine.Score(ctx, records...); err != nil {
		return result{ending: ending{Stop: err.Error()}}, nil
	}
	r := result{Elapsed: time.Since(start)}
	r.Usage.ScoringCost = max(0, scoringCost(records...)-paidBefore)
	var scores []*runlog.Record
	for _, record := range records {
		r.Outcomes = append(r.Outcomes, record.Outcome())
		scores = append(scores, &runlog.Record{Key: record.Key, Score: record.Score})
	}
	if t.Unlogged {
		countProbes(records[0], t.Samples[0].Earlier)
		r.Records, err = w.store(ctx).pack(ctx, records, t.Room)
	} else {
		r.Scores, err = w.store(ctx).pack(ctx, scores, t.Room)
	}
	return r, err
}

// recordsOf returns the records of the task's samples, which it holds in the same order.
func (j *openJob) recordsOf(ctx context.Context, s store, t task) ([]*runlog.Record, error) {
	var stored, records []*runlog.Record
	if err := s.unpack(ctx, t.Records, &stored); err != nil {
		return nil, err
	}
	for _, record := range stored {
		if len(records) < len(t.Samples) && record.Key == j.key(t.Samples[len(records)]) {
			records = append(records, record)
		}
	}
	if len(records) != len(t.Samples) {
		return nil, fmt.Errorf("the batch holds %d of its %d samples", len(records), len(t.Samples))
	}
	return records, nil
}

// countProbes adds to a held sample's record the probes that were made since it failed.
func countProbes(record *runlog.Record, tried attempts) {
	probes := tried.Calls - 1 - record.Retries
	record.Retries += probes
	record.ServiceRetries += probes
	record.Discarded = tried.Discarded
}

// scoringCost returns what the judge and the embedder have taken for the records, where it is known.
func scoringCost(records ...*runlog.Record) (usd float64) {
	for _, record := range records {
		usd += record.ScoringCost()
	}
	return usd
}
