package temporal

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// A memoryClient stands in for the Temporal server, as far as it keeps histories.
type memoryClient struct {
	client.Client
	// histories holds a list of events for each workflow id.
	histories sync.Map
}

// ExecuteWorkflow only stores the workflow's input, which is all that a chunk needs.
func (c *memoryClient) ExecuteWorkflow(
	_ context.Context, options client.StartWorkflowOptions, _ any, args ...any,
) (client.WorkflowRun, error) {
	encoded, err := converter.GetDefaultDataConverter().ToPayloads(args...)
	started := &history.HistoryEvent_WorkflowExecutionStartedEventAttributes{
		WorkflowExecutionStartedEventAttributes: &history.WorkflowExecutionStartedEventAttributes{Input: encoded},
	}
	c.histories.Store(options.ID, []*history.HistoryEvent{{Attributes: started}})
	return nil, err
}

func (c *memoryClient) GetWorkflowHistory(
	_ context.Context, id, _ string, _ bool, _ enums.HistoryEventFilterType,
) client.HistoryEventIterator {
	stored, _ := c.histories.Load(id)
	events, _ := stored.([]*history.HistoryEvent)
	return &eventList{events}
}

type eventList struct{ events []*history.HistoryEvent }

func (l *eventList) HasNext() bool { return len(l.events) > 0 }

func (l *eventList) Next() (*history.HistoryEvent, error) {
	next := l.events[0]
	l.events = l.events[1:]
	return next, nil
}

// A simulation runs the real workflow and activities in the SDK's test
// environment, which needs no server and skips the time that timers take.
type simulation struct {
	*rig
	store  store
	worker *Worker
	log    *collector
	ending
	histories int
	// waited is how far the workflow's clock has moved.
	waited time.Duration
}

// simulate evaluates suite.yaml into run.jsonl. It ends a history after every few activities.
func (r *rig) simulate(options settings.Options) *simulation {
	r.Helper()
	memory := &memoryClient{}
	s := &simulation{rig: r, store: store{client: memory, run: "simulated"}, worker: &Worker{client: memory}}
	options.Concurrency = cmp.Or(options.Concurrency, 8)
	run, err := engine.Delegate(context.Background(), eval.Nightly, options, []*suite.Suite{r.loadSuite()})
	r.must(err)
	j, err := newJob(run, options.Resume)
	r.must(err)
	in, err := newInput(r.Context(), s.store, j, run, options)
	r.must(err)
	s.log, err = openLog(r.logPath(), j)
	r.must(err)
	for next := &in; next != nil; s.histories++ {
		next = s.runHistory(*next)
	}
	r.must(s.log.Close())
	return s
}

// runHistory returns the input of the next history, or nil if the run has ended.
func (s *simulation) runHistory(in input) *input {
	var sdk testsuite.WorkflowTestSuite
	sdk.SetLogger(silent)
	env := sdk.NewTestWorkflowEnvironment()
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: deadlockTimeout})
	env.SetTestTimeout(timeLeft(s.rig))
	env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: s.store.run})
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	env.SetStartTime(start.Add(s.waited))
	s.worker.register(env)

	activities := 0
	env.SetOnActivityCompletedListener(func(_ *activity.Info, value converter.EncodedValue, err error) {
		var out output
		if err == nil {
			err = value.Get(&out)
		}
		if err == nil {
			err = s.log.take(s.Context(), s.store, out)
		}
		if s.onOutput != nil {
			s.onOutput(out)
		}
		if err != nil && !neverBegan(err) {
			s.Errorf("an activity failed: %v", err)
		}
		activities++
		if activities == 5 {
			env.SetCurrentHistorySize(historyBytes + 1)
		}
	})
	env.ExecuteWorkflow(evalWorkflow, in)
	s.waited = env.Now().Sub(start)

	continued, isContinued := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !isContinued {
		s.must(env.GetWorkflowResult(&s.ending))
		return nil
	}
	var next input
	s.must(converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	return &next
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) logPath() string { return filepath.Join(r.dir, "run.jsonl") }

func (r *rig) loadSuite() *suite.Suite {
	s, err := suite.Load(filepath.Join(r.dir, "suite.yaml"))
	r.must(err)
	return s
}

// records returns the samples of run.jsonl.
func (r *rig) records() (records []*runlog.Record) {
	source, err := runlog.Open(r.logPath())
	r.must(err)
	r.must(source.Each(func(record *runlog.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

// approve writes a baseline in which the named cases passed so many of 60 samples.
func (r *rig) approve(passes map[string]int) {
	s := r.loadSuite()
	baseline := &golden.Baseline{}
	for _, c := range s.Cases {
		if passes[c.Name] > 0 {
			baseline.Approve(c.Name, golden.Approval{
				Passes: passes[c.Name], Samples: 60, Date: "2030-01-01",
				Checks: approval.CriteriaOf(s, c).Keys(), Runs: []string{"a"},
			})
		}
	}
	r.must(baseline.Save(s.BaselinePath()))
}
