package engine

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// batchWait is the longest that an output waits for others to be scored with.
const batchWait = time.Second

// A liveSource calls the targets for the samples that the scheduler wants.
type liveSource struct {
	// targets has one for each suite, or nil for one that is replayed.
	targets []sampler.Target
	// controls holds, by suite, a request that is known to have been answered before.
	controls map[int]*sampler.Request
	log      *runlog.Writer
}

// A drawing is one feeding from a liveSource.
type drawing struct {
	*pipeline
	log *runlog.Writer
	// targets are metered.
	targets     []sampler.Target
	controls    map[int]*sampler.Request
	spending    *budget
	concurrency int
	// slow carries logged samples to scoreBatches. starved tells it that the
	// sampler is waiting for their scores.
	slow    chan *runlog.Record
	starved chan struct{}

	// mu guards the run, and the counts below.
	mu      sync.Mutex
	changed sync.Cond
	// pending counts the samples that are handed out and not yet scored.
	pending int
	done    int
}

func (s liveSource) feed(ctx context.Context, p *pipeline) error {
	limits := p.options.Limits()
	d := &drawing{
		pipeline: p, log: s.log, controls: s.controls, concurrency: limits.Concurrency,
		slow: make(chan *runlog.Record, batchSize), starved: make(chan struct{}, 1),
	}
	d.changed.L = &d.mu
	d.spending = &budget{rule: health.Budget{MaxCalls: p.options.MaxCalls, MaxCost: p.options.MaxCost}}
	options := sampling.Options{Limits: limits, Admit: d.spending.admit, Spare: d.spare, Paused: d.reportPause}
	for i, drawn := range p.run.Suites {
		d.targets = append(d.targets, d.spending.meter(drawn.Suite, s.targets[i]))
	}
	for _, c := range p.run.scheduled {
		if !c.Rule.IsStored() {
			d.done += c.Tally.N
		}
	}

	drawCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var scoring sync.WaitGroup
	var scoreErr error
	scoring.Go(func() { scoreErr = d.scoreBatches(ctx, stop) })
	err := sampling.Draw(drawCtx, options, d.next)
	close(d.slow)
	scoring.Wait()
	return cmp.Or(context.Cause(ctx), scoreErr, err)
}

// next blocks until a sample is wanted, or none will be.
func (d *drawing) next(ctx context.Context) (sampling.Job, bool) {
	return d.await(ctx, d.spending.roomFor)
}

// spare is next for when every pending sample has failed, and so is no drain on the budget.
func (d *drawing) spare(ctx context.Context) (sampling.Job, bool) {
	return d.await(ctx, func(int) bool { return true })
}

func (d *drawing) await(ctx context.Context, roomFor func(pending int) bool) (sampling.Job, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ctx.Err() == nil {
		if roomFor(d.pending) {
			if draw, ok := d.nextDraw(); ok {
				d.pending++
				return d.job(draw), true
			}
		}
		if d.pending == 0 {
			break
		}
		d.waitForScores(ctx)
	}
	return sampling.Job{}, false
}

// nextDraw returns a sample that is worth starting now. The caller holds mu.
func (d *drawing) nextDraw() (plan.Draw, bool) {
	draw, ok := d.run.scheduler.Next(plan.Required)
	if !ok && d.pending < d.concurrency {
		return d.run.scheduler.Next(plan.Speculative)
	}
	return draw, ok
}

// reportPause shows an outage as a stage of its own. cause is nil once it is over.
func (d *drawing) reportPause(cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stage := "sampling"
	if cause != nil {
		stage = "waiting for the service (" + text.Clip(cause.Error(), 200) + ")"
	}
	d.report(stage)
}

func (d *drawing) report(stage string) {
	d.options.Report(stage, int64(d.done), int64(d.done+d.run.scheduler.Remaining()))
}

func (d *drawing) job(draw plan.Draw) sampling.Job {
	c := d.run.scheduled[draw.Case]
	return sampling.Job{
		Target:  d.targets[c.suite.index],
		Request: c.Case.Request(draw.Index),
		Timeout: c.Case.Timeout(),
		Service: c.suite.index,
		Control: d.controls[c.suite.index],
		Done:    func(s sampling.Sample) error { return d.arrive(runlog.NewRecord(c.key(draw.Index), s)) },
	}
}

// waitForScores waits until a sample is counted or ctx ends. The caller holds mu.
func (d *drawing) waitForScores(ctx context.Context) {
	select {
	case d.starved <- struct{}{}:
	default:
	}
	stopWatching := context.AfterFunc(ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.changed.Broadcast()
	})
	defer stopWatching()
	d.changed.Wait()
}

// arrive logs a sample before anything that could fail or take time.
func (d *drawing) arrive(record *runlog.Record) error {
	scorer := d.scorers[record.Suite]
	if scorer.Slow(record) {
		if err := d.log.Append(record); err != nil {
			return err
		}
		d.slow <- record
		return nil
	}
	scoreErr := scorer.Score(context.Background(), record)
	if scoreErr != nil {
		record.Score = runlog.Score{}
	}
	if err := cmp.Or(d.log.Append(record), scoreErr); err != nil {
		return err
	}
	d.count(record)
	return nil
}

func (d *drawing) count(records ...*runlog.Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, record := range records {
		d.spending.chargeScoring(record)
		d.run.take(record)
	}
	d.pending -= len(records)
	d.done += len(records)
	d.report("sampling")
	d.changed.Broadcast()
}

// scoreBatches scores slow samples while the sampling goes on. After a fault
// it stops the drawing; what it has not scored is in the log for a resume.
func (d *drawing) scoreBatches(ctx context.Context, stop func(error)) (err error) {
	for first := range d.slow {
		if err != nil {
			continue
		}
		batch := d.gather(first)
		err = d.score(ctx, batch)
		if err == nil {
			err = d.log.AppendScores(batch)
		}
		if err != nil {
			stop(err)
			continue
		}
		d.count(batch...)
	}
	return err
}

// gather fills a batch, until the sampler needs its scores or batchWait has passed.
func (d *drawing) gather(first *runlog.Record) []*runlog.Record {
	batch := []*runlog.Record{first}
	deadline := time.After(batchWait)
	waiting := true
	for len(batch) < batchSize && (waiting || len(d.slow) > 0) {
		select {
		case record, open := <-d.slow:
			if !open {
				return batch
			}
			batch = append(batch, record)
		case <-d.starved:
			waiting = false
		case <-deadline:
			waiting = false
		}
	}
	return batch
}
