package temporal

import (
	"context"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
)

// resume counts what the resumed log holds, and queues the outputs that it
// could not score. keys holds the key of each of the state's cases.
func (s *state) resume(ctx context.Context, to store, keys []runlog.Key, options settings.Options) error {
	source, err := runlog.Open(options.Resume)
	if err != nil {
		return err
	}
	numbers := make(map[runlog.Key]int, len(keys))
	for number, key := range keys {
		numbers[key] = number
	}
	scheduler := plan.NewScheduler(s.Cases)
	redraw := engine.RedrawsOf(ctx, options, source)
	batch := &unscoredBatch{state: s, store: to}
	err = source.Each(func(record *runlog.Record) error {
		number, inRun := numbers[runlog.Key{Suite: record.Suite, Case: record.Case}]
		if !inRun || redraw(record) {
			return nil
		}
		draw := plan.Draw{Case: number, Index: record.Sample}
		if record.Reply != nil {
			s.Services[record.Suite].Control = draw
			s.Services[record.Suite].HasControl = true
		}
		if stageOf(record) == unscored {
			scheduler.Reserve(draw)
			return batch.add(ctx, draw, record)
		}
		scheduler.Record(draw, record.Outcome())
		return nil
	})
	if err != nil {
		return err
	}
	return batch.flush(ctx)
}

// An unscoredBatch gathers logged outputs into scoring tasks.
type unscoredBatch struct {
	state   *state
	store   store
	samples []sample
	records []*runlog.Record
	bytes   int
}

func (b *unscoredBatch) add(ctx context.Context, draw plan.Draw, record *runlog.Record) error {
	b.samples = append(b.samples, sample{Case: draw.Case, Index: draw.Index})
	b.records = append(b.records, record)
	b.bytes += sizeOf(record)
	if b.bytes > batchBytes || len(b.records) == mostInBatch {
		return b.flush(ctx)
	}
	return nil
}

// flush queues what has been gathered. The records go in chunks, to keep the state small.
func (b *unscoredBatch) flush(ctx context.Context) error {
	if len(b.records) == 0 {
		return nil
	}
	records, err := b.store.pack(ctx, b.records, 0)
	if err != nil {
		return err
	}
	b.state.queueScoring(task{Samples: b.samples, Records: records})
	*b = unscoredBatch{state: b.state, store: b.store}
	return nil
}
