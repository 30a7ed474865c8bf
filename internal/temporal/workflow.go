package temporal

import (
	"cmp"
	"errors"
	"slices"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/driftstat/driftstat/internal/run/plan"
)

const (
	// mostLosses bounds the tries at one sample's drawing, and at its scoring.
	mostLosses = 5
	// longestActivity is only a backstop: calls and checks have their own
	// timeouts, and heartbeats find a lost worker.
	longestActivity = 7 * 24 * time.Hour
	// inlineBytes is shared by the batches in flight. It keeps a workflow task
	// within Temporal's 4 MB, and what follows historyBytes within its 50 MB.
	inlineBytes = 1_500_000
	// historyBytes is the size at which a history is ended.
	historyBytes = 16 << 20
)

// An evaluation is one history of the workflow.
type evaluation struct {
	state
	ending
	job       payload
	scheduler *plan.Scheduler

	// ctx outlives a cancellation, so that paid samples still come in.
	// drawing ends when the run stops, and withdraws the batches not yet begun.
	ctx, drawing workflow.Context
	stopDrawing  workflow.CancelFunc

	// pending holds the activities and the timer that are running, in the order of their start.
	pending []pending
	// batches and samples count what is in flight.
	batches, samples int
	sleeping         bool
	// spent is the budget that refused the latest permit, if one did.
	spent error
}

// A pending is a future, and what to do once it is ready.
type pending struct {
	workflow.Future
	then func()
}

// evaluate is the workflow. When its history grows long it lets the batches in
// flight finish, and continues as a new one.
func evaluate(ctx workflow.Context, in input) (ending, error) {
	e := &evaluation{}
	e.ctx, _ = workflow.NewDisconnectedContext(ctx)
	e.drawing, e.stopDrawing = workflow.WithCancel(e.ctx)
	if err := e.load(in); err != nil {
		return ending{Stop: err.Error()}, nil
	}
	newlyCancelled := func() bool { return ctx.Err() != nil && e.Stop == "" }
	for {
		if newlyCancelled() {
			e.stop(ending{Stop: "the run was cancelled"})
		}
		if e.finished() {
			e.stopDrawing()
		}
		info := workflow.GetInfo(ctx)
		long := info.GetCurrentHistoryLength() > e.HistoryEvents || info.GetCurrentHistorySize() > historyBytes
		e.dispatchScoring()
		if !long && !e.finished() && e.Stop == "" {
			e.dispatch()
		}
		if len(e.pending) == 0 {
			return e.end(ctx, long)
		}
		err := workflow.Await(e.ctx, func() bool {
			return newlyCancelled() || slices.ContainsFunc(e.pending, pending.IsReady)
		})
		if err != nil {
			return ending{}, err
		}
		e.handleReady()
	}
}

func (e *evaluation) load(in input) error {
	if err := expand(in.State, &e.state); err != nil {
		return err
	}
	e.scheduler = plan.NewScheduler(e.Cases)
	if len(in.Job.Inline) == 0 {
		e.job = in.Job
		return nil
	}
	// Every task names the job, so it is put in chunks rather than sent with each.
	ctx := workflow.WithActivityOptions(e.ctx, e.activityOptions(mostLosses))
	err := workflow.ExecuteActivity(ctx, keepActivity, in.Job.Inline).Get(e.ctx, &e.job)
	if unknownActivity(err) {
		return errors.New(mixedWorkers)
	}
	return err
}

func (e *evaluation) finished() bool { return e.scheduler.Remaining() == 0 }

// end ends the history, once nothing is pending.
func (e *evaluation) end(ctx workflow.Context, long bool) (ending, error) {
	switch {
	case e.finished():
		return ending{}, nil
	case e.Stop != "":
		return e.ending, nil
	case long:
		data, err := e.encode(inputRoom)
		if err != nil {
			return ending{Stop: err.Error()}, nil
		}
		return ending{}, workflow.NewContinueAsNewError(ctx, evalWorkflow, input{Job: e.job, State: data})
	case e.spent != nil:
		return ending{Stop: e.spent.Error()}, nil
	}
	return ending{}, errors.New("the run is unfinished, but the scheduler wants no sample")
}

func (e *evaluation) handleReady() {
	all := e.pending
	e.pending = nil
	for _, p := range all {
		if p.IsReady() {
			p.then()
		} else {
			e.pending = append(e.pending, p)
		}
	}
}

// stop ends the drawing. The first reason stands.
func (e *evaluation) stop(why ending) {
	e.ending = cmp.Or(e.ending, why)
	e.stopDrawing()
}

// sleep wakes the workflow after d, unless a timer is running already.
func (e *evaluation) sleep(d time.Duration) {
	if e.sleeping {
		return
	}
	e.sleeping = true
	e.pending = append(e.pending, pending{workflow.NewTimer(e.drawing, d), func() { e.sleeping = false }})
}

func (e *evaluation) activityOptions(tries int32) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		StartToCloseTimeout: longestActivity,
		HeartbeatTimeout:    e.Heartbeat,
		WaitForCancellation: true,
		RetryPolicy:         &sdk.RetryPolicy{MaximumAttempts: tries},
	}
}

// start runs an activity under ctx's options, and later gives its result to then.
func (e *evaluation) start(ctx workflow.Context, activity string, t task, then func(result, error)) {
	t.Job = e.job
	t.Answered = e.Pacer.Answered
	t.Room = min(chunkSize/4, inlineBytes/e.Concurrency)
	e.batches++
	e.samples += len(t.Samples)
	future := workflow.ExecuteActivity(ctx, activity, t)
	e.pending = append(e.pending, pending{future, func() {
		e.batches--
		e.samples -= len(t.Samples)
		var r result
		err := future.Get(e.ctx, &r)
		if unknownActivity(err) {
			e.stop(ending{Stop: mixedWorkers})
		}
		then(r, err)
		if r.Stop != "" {
			e.stop(r.ending)
		}
	}})
}
