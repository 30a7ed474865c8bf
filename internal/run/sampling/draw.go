// Package sampling draws samples from targets on this machine, a bounded number at a time. It retries
// calls and waits out outages, by the rules of package health. It knows nothing of checks or verdicts.
package sampling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/sampler"
)

// A Job is one sample to draw.
type Job struct {
	Target  sampler.Target
	Request sampler.Request
	// Timeout bounds each attempt; 0 means no bound.
	Timeout time.Duration
	// Done receives the sample as soon as it arrives, on the goroutine that
	// drew it. An error stops the drawing. It is not called for a job that
	// was abandoned because the drawing stopped.
	Done func(Sample) error
	// Service numbers the targets of a drawing that has several, so that one's
	// answers do not hide another's outage.
	Service int
	// Control, if set, is a request that the target answered before this drawing
	// began, as in a resumed run. It tells an outage from a bad prompt.
	Control *sampler.Request
	// Earlier holds the counts of failed attempts that another drawing made at
	// this sample, or is nil. They count towards the bound on attempts, and into the Sample.
	Earlier *Sample
}

// Options say how a drawing makes its calls.
type Options struct {
	health.Limits
	// Admit, if set, is asked before each call, retries included. An error
	// stops the drawing once the calls in flight have finished.
	Admit func() error
	// Partial marks a drawing that sees too few of a run's calls to tell an outage, so
	// each sample is retried by itself. Otherwise an outage pauses the drawing and at
	// last stops it, and a fault of every call stops it at once; neither costs a sample.
	Partial bool
	// Paused, if set, is called with the cause when a pause begins, and with nil
	// when the service answers again.
	Paused func(cause error)
	// Spare, if set, replaces next when all of a service's jobs have failed and
	// another is wanted to show whose fault that is. It is for a next that limits
	// the jobs under way, as those that failed should not count.
	Spare func(context.Context) (Job, bool)
}

// grace is how long calls in flight, which are paid for, may still take after
// an interruption or a fatal fault.
const grace = 5 * time.Second

type hurryKey struct{}

// WithHurry returns a context with a function that, after an interruption, ends the calls in flight without grace.
func WithHurry(ctx context.Context) (_ context.Context, hurry func()) {
	hurried, hurry := context.WithCancel(context.Background())
	return context.WithValue(ctx, hurryKey{}, hurried), hurry
}

// Draw runs the jobs that next hands out, until it reports that there are no
// more. next is called concurrently; it may block, but must return once its
// context ends. Draw returns what stopped it early, if anything did.
//
// next should hand out the cases in turn. It is also called
// with a context that ends soon, to try another job while one is in
// doubt; to report none then does not end the drawing.
func Draw(ctx context.Context, options Options, next func(context.Context) (Job, bool)) error {
	calls, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	workers, starts := errgroup.WithContext(ctx)
	d := &drawer{
		options:     options,
		next:        next,
		starts:      starts,
		calls:       calls,
		abandonSoon: func() { time.AfterFunc(grace, abandon) },
		workers:     workers,
		pacer:       newPacer(options.Limits),
		services:    map[int]*service{},
		caseNumbers: map[string]int{},
	}
	d.changed.L = &d.mu
	defer context.AfterFunc(ctx, d.abandonSoon)()
	defer context.AfterFunc(starts, d.wake)()
	if hurried, ok := ctx.Value(hurryKey{}).(context.Context); ok {
		defer context.AfterFunc(hurried, abandon)()
	}

	for range max(1, options.Concurrency) {
		workers.Go(d.work)
	}
	return workers.Wait()
}

// A drawer is the state of one call to Draw.
type drawer struct {
	options Options
	next    func(context.Context) (Job, bool)
	// starts ends when no new call may start, and calls when those in flight must end.
	starts, calls context.Context
	abandonSoon   func()
	workers       *errgroup.Group
	pacer         *pacer

	// mu guards what follows, and changed announces each change to it.
	mu          sync.Mutex
	changed     sync.Cond
	services    map[int]*service
	caseNumbers map[string]int
}

func (d *drawer) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changed.Broadcast()
}

func (d *drawer) work() error {
	for d.starts.Err() == nil {
		job, ok := d.next(d.starts)
		if !ok {
			break
		}
		if err := d.run(d.begin(job)); err != nil {
			return err
		}
	}
	return context.Cause(d.starts)
}

// run draws a task's sample and hands it over. An error stops the drawing.
func (d *drawer) run(t *task) error {
	err := d.settle(t)
	if err == nil {
		err = d.deliver(t)
	}
	if fault.KindOf(err) == fault.Fatal {
		d.abandonSoon()
	}
	// A task that stops the drawing stays active, so that no other acts on its absence.
	if err == nil {
		d.end(t)
	}
	return err
}

func (d *drawer) deliver(t *task) error {
	switch {
	case t.Err != nil && d.starts.Err() != nil:
		// The stop may be what broke this call, so it is left to be drawn again.
		return context.Cause(d.starts)
	case fault.KindOf(t.Err) == fault.Fatal:
		return t.Err
	}
	return t.job.Done(t.Sample)
}

// retry calls the target until it answers, or a call fails for good, or most
// calls have failed. An error stops the drawing.
func (d *drawer) retry(t *task, most int) error {
	for {
		if err := d.attempt(t); err != nil {
			return err
		}
		if t.inARow >= min(most, fault.Attempts(t.Err)) {
			return nil
		}
		if err := fault.Wait(d.starts, t.Err, t.inARow); err != nil {
			return err
		}
	}
}

// attempt makes one call for the task. An error stops the drawing.
func (d *drawer) attempt(t *task) error {
	result, err := d.call(t.service, &t.job)
	if err == nil {
		t.record(result)
	}
	return err
}

// A call is the outcome of one attempt.
type call struct {
	reply   sampler.Reply
	err     error
	latency time.Duration
	// began and ended are by the service's clock.
	began, ended int
}

// call makes one call within the limits. An error stops the drawing.
func (d *drawer) call(s *service, job *Job) (call, error) {
	var result call
	permit, err := d.pacer.wait(d.starts)
	if err != nil {
		return result, err
	}
	var used health.Usage
	defer func() { d.pacer.finish(permit, used) }()
	if d.options.Admit != nil {
		if err := d.options.Admit(); err != nil {
			return result, err
		}
	}
	ctx := d.calls
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, job.Timeout)
		defer cancel()
	}
	result.began = d.tick(s)
	start := time.Now()
	result.reply, result.err = job.Target.Draw(ctx, job.Request)
	result.latency = cmp.Or(result.reply.Latency, time.Since(start))
	used.Add(job.Request, result.reply, result.err)
	if result.err == nil {
		d.noteAnswer(s, job, result.began)
		return result, nil
	}
	if fault.TimedOut(ctx, result.err) {
		result.err = timeoutError(job.Timeout)
	}
	result.ended = d.tick(s)
	return result, nil
}

type timeoutError time.Duration

func (t timeoutError) Error() string { return fmt.Sprintf("no reply within %s", time.Duration(t)) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

func timedOut(err error) bool { return errors.Is(err, context.DeadlineExceeded) }
