package temporal

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/sampler"
)

const (
	// A batch ends early, and gives its other samples back, past batchOverrun or batchBytes.
	batchOverrun = batchTime * 3 / 2
	batchBytes   = 1 << 20
	// failureRoom bounds a failure's inline record, as the state may hold many.
	failureRoom = 1000
)

var errBatchOver = errors.New("the batch is over")

// A drawing is one batch being drawn, a sample at a time.
type drawing struct {
	job    *openJob
	task   task
	result result
	// records holds the samples drawn so far, which take about this many bytes.
	records []*runlog.Record
	bytes   int
	// tried describes the failed calls for the current sample, in any batch.
	// lastFault is the error of the latest in this one.
	tried     attempts
	lastFault error
	// failed is the record that belongs to result.Failure.
	failed *runlog.Record
}

// draw is the activity that calls the target. It makes at most one call for
// each of the task's samples, so retries leave the last samples undrawn.
func (w *Worker) draw(cancellable context.Context, t task) (result, error) {
	ctx, stop := heartbeat(cancellable)
	defer stop()
	job, err := w.open(ctx, t.Job)
	if err != nil {
		return refusal(err)
	}
	d := &drawing{job: job, task: t}
	start := time.Now()
	admit := func() error {
		full := d.result.Usage.Calls >= len(t.Samples) || d.bytes > batchBytes || time.Since(start) > batchOverrun
		if full || cancellable.Err() != nil || workerIsStopping(ctx) {
			return errBatchOver
		}
		return nil
	}
	switch {
	case !t.Probe:
		err = sampling.Draw(ctx, sampling.Options{Partial: true, Admit: admit}, d.next)
	case admit() == nil:
		err = d.probe(ctx)
	}
	if err != nil && !errors.Is(err, errBatchOver) {
		d.result.Stop = err.Error()
	}
	d.result.Elapsed = time.Since(start)
	return d.finish(ctx, w.store(ctx))
}

func workerIsStopping(ctx context.Context) bool {
	select {
	case <-activity.GetWorkerStopChannel(ctx):
		return true
	default:
		return false
	}
}

// finish puts the records in the result.
func (d *drawing) finish(ctx context.Context, s store) (result, error) {
	var err error
	if d.tried.Calls > 0 {
		d.result.Tried = &d.tried
	}
	if len(d.records) > 0 {
		d.result.Records, err = s.pack(ctx, d.records, d.task.Room)
	}
	if err == nil && d.failed != nil {
		d.result.Failure.Record, err = s.pack(ctx, []*runlog.Record{d.failed}, failureRoom)
	}
	return d.result, err
}

// next returns the job of the first sample that is not drawn yet.
func (d *drawing) next(ctx context.Context) (sampling.Job, bool) {
	if len(d.records) == len(d.task.Samples) || d.result.Failure != nil {
		return sampling.Job{}, false
	}
	s := d.task.Samples[len(d.records)]
	d.tried = s.Earlier
	d.lastFault = nil
	target, request, timeout := d.job.engine.Call(d.job.key(s))
	return sampling.Job{
		Target:  d.metered(s, target),
		Request: request,
		Timeout: timeout,
		Earlier: &sampling.Sample{
			Attempts:       s.Earlier.Calls - s.Earlier.Excused,
			ServiceRetries: s.Earlier.OfService,
			Timeouts:       s.Earlier.Timeouts,
		},
		Done: func(drawn sampling.Sample) error {
			drawn.Attempts += s.Earlier.Excused
			drawn.Discarded = slices.Concat(s.Earlier.Discarded, drawn.Discarded)
			d.arrive(context.WithoutCancel(ctx), s, drawn)
			return nil
		},
	}, true
}

// metered returns the sample's target, with its calls counted.
func (d *drawing) metered(s sample, target sampler.Target) sampler.Target {
	return sampler.TargetFunc(func(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
		reply, err := target.Draw(ctx, request)
		d.result.Usage.Add(request, reply, err)
		if err == nil {
			d.noteAnswer(s)
			return reply, nil
		}
		// A worker that is new to the run cannot know that the server did answer before.
		if fault.KindOf(err) == fault.Unreachable && d.task.Answered && !s.Earlier.Last {
			err = &fault.Fault{Kind: fault.Outage, Err: err}
		}
		d.lastFault = err
		d.tried.add(reply, err, fault.TimedOut(ctx, err))
		return reply, survivable(err)
	})
}

// survivable turns a fault that would stop the drawing, though it may hit only
// one request, into one that ends only its sample. The workflow rules on it.
func survivable(err error) error {
	switch {
	case fault.KindOf(err) == fault.Outage:
		return &fault.Fault{Kind: fault.Unavailable, Err: err}
	case fault.KindOf(err) == fault.Fatal && fault.Doubtful(err):
		return &fault.Fault{Kind: fault.Permanent, Err: err}
	}
	return err
}

func (d *drawing) noteAnswer(s sample) {
	ofCase := func(answer plan.Draw) bool { return answer.Case == s.Case }
	if !slices.ContainsFunc(d.result.Answers, ofCase) {
		d.result.Answers = append(d.result.Answers, s.draw())
	}
}

// add counts one failed call.
func (a *attempts) add(reply sampler.Reply, err error, timedOut bool) {
	a.Calls++
	switch {
	case timedOut:
		a.Timeouts++
	case fault.OfService(err):
		a.OfService++
	}
	// A target that took several calls reports them itself, with its final reply.
	if reply.Calls == 0 && (reply.Usage != nil || reply.CostUSD != nil) {
		a.Discarded = append(a.Discarded, spendOf(reply))
	}
}

// spendOf returns only what the reply cost.
func spendOf(r sampler.Reply) sampler.Reply {
	return sampler.Reply{Model: r.Model, Usage: r.Usage, Tier: r.Tier, CostUSD: r.CostUSD, Calls: r.Calls}
}

// arrive takes a sample that has been answered, or has run out of retries.
func (d *drawing) arrive(ctx context.Context, s sample, drawn sampling.Sample) {
	if drawn.Err == nil {
		d.keep(ctx, runlog.NewRecord(d.job.key(s), drawn))
		return
	}
	timedOut := errors.Is(drawn.Err, context.DeadlineExceeded)
	cause := d.lastFault
	if timedOut {
		cause = drawn.Err
	}
	if fault.Exhausted(drawn.Err) {
		// The sampler's message does not count the excused attempts.
		drawn.Err = fault.GiveUp(survivable(cause), drawn.Attempts)
	}
	// A record reaches the log only if the service was up.
	drawn.ServiceFault = fault.KindOf(cause) == fault.Throttled || fault.Repeated(cause)
	record := runlog.NewRecord(d.job.key(s), drawn)
	inDoubt := health.FailureOf(cause)
	if inDoubt == nil {
		d.keep(ctx, record)
		return
	}
	d.failed = record
	d.result.Failure = &failure{Failure: *inDoubt}
}

// keep adds a sample to the result, and scores it if that takes no time. Any
// other is left to a scoring activity, which starts once Temporal has the sample.
func (d *drawing) keep(ctx context.Context, record *runlog.Record) {
	outcome := awaitsScore
	if !d.job.engine.Slow(record) && d.job.engine.Score(ctx, record) == nil {
		outcome = record.Outcome()
		d.result.Usage.ScoringCost += scoringCost(record)
	} else {
		record.Score = runlog.Score{}
	}
	d.records = append(d.records, record)
	d.result.Outcomes = append(d.result.Outcomes, outcome)
	d.bytes += sizeOf(record)
	d.tried = attempts{}
}

// probe makes one call, to see whether the service answers. An error stops the run.
func (d *drawing) probe(ctx context.Context) error {
	s := d.task.Samples[0]
	target, request, timeout := d.job.engine.Call(d.job.key(s))
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	reply, err := d.metered(s, target).Draw(ctx, request)
	if err == nil {
		d.tried = attempts{Calls: 1, Discarded: []sampler.Reply{spendOf(reply)}}
		return nil
	}
	cause := d.lastFault
	if ctx.Err() != nil {
		cause = fault.New(fault.Permanent, "no reply within %s: %w", timeout, ctx.Err())
	}
	if inDoubt := health.FailureOf(cause); inDoubt != nil {
		d.result.Failure = &failure{Failure: *inDoubt}
		d.result.Outage = inDoubt.Message
	} else if fault.KindOf(cause) != fault.Permanent {
		return fault.GiveUp(cause, 1)
	}
	return nil
}

// sizeOf returns about how many bytes a record takes.
func sizeOf(record *runlog.Record) int {
	if record.Reply == nil {
		return 0
	}
	bytes := len(record.Output) + len(record.Reasoning)
	for _, step := range record.Steps {
		bytes += len(step.Arguments) + len(step.Result)
	}
	return bytes
}
