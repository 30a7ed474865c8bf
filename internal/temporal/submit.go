package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/settings"
)

const (
	defaultConcurrency = 256
	// mostConcurrency keeps a history within Temporal's limits; docs/scale.md has the sums.
	mostConcurrency = 1000
	// mostInlineJob bounds a job that travels in the first input.
	mostInlineJob = inputRoom / 2
)

// historyEvents is the length at which a history is ended. Each end waits for
// the batches in flight, so wider runs have longer histories. Tests replace it.
var historyEvents = func(concurrency int) int { return max(5000, 30*concurrency) }

// newInput returns the workflow's first input for a delegated run.
func newInput(ctx context.Context, to store, j *job, run *engine.Run, options settings.Options) (input, error) {
	s := newState(run, options)
	if options.Resume != "" {
		if err := s.resume(ctx, to, j.keys(), options); err != nil {
			return input{}, err
		}
	}
	encoded, err := s.encode(inputRoom)
	if err != nil {
		return input{}, err
	}
	packed, err := packJob(ctx, to, j, min(mostInlineJob, inputRoom-len(encoded)))
	return input{Job: packed, State: encoded}, err
}

func newState(run *engine.Run, options settings.Options) *state {
	concurrency := cmp.Or(options.Concurrency, defaultConcurrency)
	limits := health.Limits{
		Concurrency:       concurrency,
		RequestsPerMinute: options.RequestsPerMinute, TokensPerMinute: options.TokensPerMinute,
	}
	cases, keys := run.States()
	s := &state{
		Concurrency:   concurrency,
		HistoryEvents: historyEvents(concurrency),
		Heartbeat:     heartbeatFor(run),
		Cases:         cases,
		Retries:       retries{},
		Budget:        health.Budget{MaxCalls: options.MaxCalls, MaxCost: options.MaxCost},
		Pacer:         health.NewPacer(limits, timerSlack),
	}
	for range run.Suites {
		s.Services = append(s.Services, &service{})
	}
	for _, key := range keys {
		s.Suites = append(s.Suites, key.Suite)
	}
	return s
}

// heartbeatFor is more patient with a worker where more would be lost with it.
func heartbeatFor(run *engine.Run) time.Duration {
	wait := 4 * heartbeatEvery
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			wait = max(wait, c.Case.Timeout()/8)
		}
	}
	return min(wait, 2*time.Minute)
}

// packJob leaves the job inline if it takes at most room bytes.
func packJob(ctx context.Context, to store, j *job, room int) (payload, error) {
	if !j.Scheduled {
		return to.pack(ctx, j, room)
	}
	// A schedule outlives any chunk, so its job must be inline.
	data, err := compress(j)
	if len(data) > room {
		return payload{}, fmt.Errorf("the suites take more than %d kB compressed, the limit for a schedule; "+
			"have cron run eval --detach", room/1000)
	}
	return payload{Inline: data}, err
}

// submit starts the run, and returns the id of its first history. A run's id serves only once.
func submit(ctx context.Context, to store, in input) (historyID string, err error) {
	options := client.StartWorkflowOptions{
		ID:                    to.run,
		TaskQueue:             to.queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,

		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	started, err := to.client.ExecuteWorkflow(ctx, options, evalWorkflow, in)
	if is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return "", fmt.Errorf("there is a run %s already; fetch it, or choose another --id", to.run)
	}
	if err != nil {
		return "", err
	}
	return started.GetRunID(), nil
}

// schedule makes Temporal start the run at the times of a cron line. It
// replaces the times and the run of a schedule that has the same id, so it may be retried.
func schedule(ctx context.Context, to store, in input, cron string) error {
	spec := client.ScheduleSpec{CronExpressions: []string{cron}}
	action := &client.ScheduleWorkflowAction{ID: to.run, Workflow: evalWorkflow, Args: []any{in}, TaskQueue: to.queue}
	replace := func(current client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		updated := current.Description.Schedule
		old, ok := updated.Action.(*client.ScheduleWorkflowAction)
		if !ok || !isOurs(fmt.Sprint(old.Workflow)) {
			return nil, fmt.Errorf("the schedule %s is not driftstat's; choose another --id", to.run)
		}
		updated.Spec = &spec
		updated.Action = action
		return &client.ScheduleUpdate{Schedule: &updated}, nil
	}
	schedules := to.client.ScheduleClient()
	// After an outage, one late run is enough.
	options := client.ScheduleOptions{ID: to.run, Spec: spec, Action: action, CatchupWindow: time.Hour}
	_, err := schedules.Create(ctx, options)
	if errors.Is(err, sdk.ErrScheduleAlreadyRunning) {
		err = schedules.GetHandle(ctx, to.run).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: replace})
	}
	if is[*serviceerror.InvalidArgument](err) {
		return fmt.Errorf(`the schedule was refused (%s); give a cron line, such as "0 2 * * *"`, err.Error())
	}
	return err
}
