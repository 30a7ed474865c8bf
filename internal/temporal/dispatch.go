package temporal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/driftstat/driftstat/internal/run/plan"
)

const (
	// batchTime is the work that a batch is sized for, and so about what a lost
	// worker wastes in each slot. A slower sample is a batch of its own.
	batchTime = 2 * time.Second
	// mostInBatch bounds the samples of a batch.
	mostInBatch = 100
	// permitLife is how long a batch may wait for a worker under a rate limit,
	// so that a backlog cannot turn into a burst.
	permitLife = 5 * time.Second
	// timerSlack is how much of a rate may be saved up. Temporal's timers can be a second late.
	timerSlack = 2 * time.Second
)

// dispatch starts the batches that the scheduler wants and the limits allow.
// When none is left that could explain the held samples, it inquires into them.
func (e *evaluation) dispatch() {
	for {
		if !slices.ContainsFunc(e.Services, (*service).Suspect) {
			e.dispatchDrawing()
		}
		s := e.serviceInDoubt()
		if len(e.pending) > 0 || s == nil {
			return
		}
		e.inquire(s)
		if s.holds() {
			return
		}
		// The inquiry needed no call, and has released samples to be logged.
		e.dispatchScoring()
	}
}

func (e *evaluation) dispatchDrawing() {
	free := int(e.Pacer.Window) - e.batches
	if free <= 0 {
		return
	}
	size := e.batchSize()
	samples := e.take(plan.Required, free*size)
	// A sample that may be wasted is drawn only to keep the calls busy.
	idle := min(free*size, int(e.Pacer.Window)-e.samples) - len(samples)
	samples = append(samples, e.take(plan.Speculative, idle)...)

	// Scarce work is spread, so that workers do not idle beside a long batch.
	const spread = 4
	size = min(size, 1+len(samples)*spread/free)
	for batch := range slices.Chunk(samples, size) {
		began := e.tick()
		e.draw(task{Samples: batch}, func(r result, err error) { e.receive(batch, began, r, err) })
	}
}

// batchSize returns how many samples take about batchTime.
func (e *evaluation) batchSize() int {
	if e.DrawTime == 0 {
		return 1
	}
	fits := int(batchTime / max(e.DrawTime, e.ScoreTime))
	return max(1, min(mostInBatch, fits))
}

// take returns up to limit of the scheduler's samples, each with a permit.
func (e *evaluation) take(need plan.Need, limit int) (samples []sample) {
	for len(samples) < limit && e.mayCall() {
		draw, ok := e.scheduler.Next(need)
		if !ok {
			break
		}
		e.charge()
		samples = append(samples, e.Retries.take(draw))
	}
	return samples
}

// mayCall reports whether the limits allow another call now. If it is only a
// matter of time, it sets a timer.
func (e *evaluation) mayCall() bool {
	e.spent = nil
	if !e.Budget.RoomFor(e.Budget.InFlight + e.AwaitScores) {
		return false
	}
	if e.spent = e.Budget.Check(); e.spent != nil {
		return false
	}
	ok, wait := e.Pacer.Check(workflow.Now(e.ctx))
	if wait > 0 {
		e.sleep(max(wait, timerSlack/8))
	}
	return ok
}

// charge gives the permit that mayCall has allowed. Every call, retries included, needs one.
func (e *evaluation) charge() {
	e.Budget.Charge()
	e.Pacer.Charge()
}

// tick returns each service's clock for the start of a batch, which may call any of them.
func (e *evaluation) tick() []int {
	clocks := make([]int, len(e.Services))
	for suite, s := range e.Services {
		clocks[suite] = s.Tick()
	}
	return clocks
}

// draw starts a task whose calls are charged already, and settles what they
// took. It gives then an error only if the worker was lost.
func (e *evaluation) draw(t task, then func(result, error)) {
	// Temporal must not retry the task, as each try needs new permits.
	options := e.activityOptions(1)
	if e.Pacer.LimitsRate() {
		options.ScheduleToStartTimeout = permitLife
	}
	permit := e.Pacer.Permit()
	e.start(workflow.WithActivityOptions(e.drawing, options), drawActivity, t, func(r result, err error) {
		if err != nil && !neverBegan(err) {
			e.Budget.WriteOff(len(t.Samples))
			e.Pacer.WriteOff(len(t.Samples))
			then(result{}, err)
			return
		}
		e.Budget.Settle(len(t.Samples), r.Usage.Usage)
		e.Budget.SettleScoring(0, r.Usage.ScoringCost)
		e.Pacer.Settle(permit, len(t.Samples), r.Usage.Usage)
		then(r, nil)
	})
}

func neverBegan(err error) bool {
	timeout, timedOut := errors.AsType[*sdk.TimeoutError](err)
	expired := timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START
	return expired || sdk.IsCanceledError(err)
}

// receive gives the scheduler what became of each of a batch's samples. began is the tick at its start.
func (e *evaluation) receive(batch []sample, began []int, r result, err error) {
	if err != nil {
		e.lose(batch, err)
		return
	}
	e.DrawTime = blend(e.DrawTime, r.Elapsed, r.Usage.Calls)
	for _, answer := range r.Answers {
		s := e.serviceOf(answer.Case)
		s.NoteAnswer(answer.Case, began[e.Suites[answer.Case]])
		s.Control = answer
	}
	var unscored []sample
	for i, outcome := range r.Outcomes {
		if outcome == awaitsScore {
			unscored = append(unscored, sample{Case: batch[i].Case, Index: batch[i].Index})
		} else {
			e.scheduler.Record(batch[i].draw(), outcome)
			e.Budget.SettleScoring(1, 0)
		}
	}
	if len(unscored) > 0 {
		e.queueScoring(task{Samples: unscored, Records: r.Records})
		e.ScoreTime = cmp.Or(e.ScoreTime, batchTime)
	}

	undrawn := batch[len(r.Outcomes):]
	if r.Tried != nil {
		undrawn[0].Earlier = *r.Tried
	}
	if r.Failure != nil {
		e.hold(undrawn[0], *r.Failure, began[e.Suites[undrawn[0].Case]])
		undrawn = undrawn[1:]
	}
	for _, s := range undrawn {
		e.giveBack(s)
	}
	for _, s := range e.Services {
		e.release(s.Settle())
	}
}

// giveBack makes a sample wanted again, and remembers what was tried for it.
func (e *evaluation) giveBack(s sample) {
	e.scheduler.GiveBack(s.draw())
	if s.Earlier.Calls > 0 || s.Earlier.Losses > 0 {
		e.Retries.put(s)
	}
}

// lose gives back the samples of a batch whose worker was lost.
func (e *evaluation) lose(batch []sample, err error) {
	for _, s := range batch {
		s.Earlier.Losses++
		e.giveBack(s)
		if s.Earlier.Losses >= mostLosses {
			e.stopForLosses("draw one sample", err)
		}
	}
}

func (e *evaluation) stopForLosses(action string, err error) {
	cause := cmp.Or(errors.Unwrap(err), err)
	e.stop(ending{Stop: fmt.Sprintf("workers failed %d times to %s (%v); see their logs", mostLosses, action, cause)})
}

// blend moves an estimate of the time for one sample toward what n of them took.
func blend(estimate, took time.Duration, n int) time.Duration {
	if n == 0 {
		return estimate
	}
	latest := max(1, took/time.Duration(n))
	return (3*cmp.Or(estimate, latest) + latest) / 4
}

func (s *state) queueScoring(t task) {
	s.Unscored = append(s.Unscored, t)
	s.AwaitScores += len(t.Samples)
}

// dispatchScoring goes on after the run has stopped, as the samples are paid for.
func (e *evaluation) dispatchScoring() {
	for len(e.Unscored) > 0 && e.batches < e.Concurrency {
		t := e.Unscored[0]
		e.Unscored = e.Unscored[1:]
		ctx := workflow.WithActivityOptions(e.ctx, e.activityOptions(mostLosses))
		e.start(ctx, scoreActivity, t, func(r result, err error) {
			if err != nil {
				e.stopForLosses("score a batch", err)
			}
			e.AwaitScores -= len(t.Samples)
			e.Budget.SettleScoring(len(t.Samples), r.Usage.ScoringCost)
			for i, outcome := range r.Outcomes {
				e.scheduler.Record(t.Samples[i].draw(), outcome)
			}
			e.ScoreTime = blend(e.ScoreTime, r.Elapsed, len(r.Outcomes))
		})
	}
}
