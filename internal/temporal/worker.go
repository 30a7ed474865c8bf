package temporal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	functions "github.com/driftstat/driftstat/internal/worker"
)

const (
	heartbeatEvery = 2500 * time.Millisecond
	// jobLife is how long an unused job stays open.
	jobLife = 30 * time.Minute
	// stopWait is how long calls in flight may take once the worker is told to stop.
	stopWait = time.Hour
	// deadlockTimeout replaces the SDK's second, as decoding many cases or
	// working out a gate for very many samples can take longer.
	deadlockTimeout = time.Minute
)

// A Worker runs workflows, and draws and scores their samples.
type Worker struct {
	client client.Client
	queue  string
	// slots is the most calls and checks that it runs at once.
	slots  int
	policy policy

	// mu guards jobs, and the time at which each was used.
	mu   sync.Mutex
	jobs map[string]*openJob
}

// An openJob has its targets and scorers ready, and serves all of a run's tasks on one worker.
type openJob struct {
	engine *engine.Worker
	// keys holds the key of each case, by its number in the scheduler.
	keys []runlog.Key

	// life ends, by close, when the job is dropped. The workers of its functions end with it.
	life  context.Context
	close func()

	opening sync.Once
	err     error
	used    time.Time
}

func (j *openJob) key(s sample) runlog.Key {
	key := j.keys[s.Case]
	key.Sample = s.Index
	return key
}

// run works until ctx ends and the calls in flight have finished. It calls ready once it is polling.
func (w *Worker) run(ctx context.Context, ready func()) error {
	failed := make(chan error, 1)
	sdkWorker := worker.New(w.client, w.queue, worker.Options{
		Identity:                           workerIdentity(),
		MaxConcurrentActivityExecutionSize: w.slots,
		MaxConcurrentActivityTaskPollers:   min(w.slots, 8),
		MaxHeartbeatThrottleInterval:       heartbeatEvery,
		WorkerStopTimeout:                  stopWait,
		DisableEagerActivities:             true,
		DeadlockDetectionTimeout:           deadlockTimeout,
		OnFatalError:                       func(err error) { failed <- err },
	})
	w.register(sdkWorker)
	if err := sdkWorker.Start(); err != nil {
		return err
	}
	defer w.drop(func(string, *openJob) bool { return true })
	defer sdkWorker.Stop()
	ready()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// A registry is the SDK's worker, or its test environment.
type registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
	RegisterActivityWithOptions(any, activity.RegisterOptions)
}

func (w *Worker) register(r registry) {
	r.RegisterWorkflowWithOptions(evaluate, workflow.RegisterOptions{Name: evalWorkflow})
	r.RegisterWorkflowWithOptions(holdChunk, workflow.RegisterOptions{Name: chunkWorkflow})
	r.RegisterActivityWithOptions(w.keep, activity.RegisterOptions{Name: keepActivity})
	r.RegisterActivityWithOptions(w.draw, activity.RegisterOptions{Name: drawActivity})
	r.RegisterActivityWithOptions(w.score, activity.RegisterOptions{Name: scoreActivity})
}

// heartbeat sends heartbeats until stop is called. The context that it returns
// outlives a cancellation, as a call in flight is paid for.
func heartbeat(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var beating sync.WaitGroup
	beating.Go(func() {
		for fault.Sleep(ctx, heartbeatEvery) == nil {
			activity.RecordHeartbeat(ctx)
		}
	})
	return ctx, func() {
		cancel()
		beating.Wait()
	}
}

// store returns that of the activity's run.
func (w *Worker) store(ctx context.Context) store {
	return store{client: w.client, run: activity.GetInfo(ctx).WorkflowExecution.ID, queue: w.queue}
}

// keep is the activity that puts a job which came inline in chunks.
func (w *Worker) keep(ctx context.Context, data []byte) (payload, error) {
	ctx, stop := heartbeat(ctx)
	defer stop()
	return w.store(ctx).putChunks(ctx, data)
}

// open returns the job that p holds. It is opened once for all of a run's
// tasks, and before any call, so that a broken check or embedder costs nothing.
func (w *Worker) open(ctx context.Context, p payload) (*openJob, error) {
	s := w.store(ctx)
	name := s.chunkID(strings.Join(p.Chunks, ""))
	j := w.cached(name)
	j.opening.Do(func() {
		ctx, stop := functions.WithPool(ctx)
		context.AfterFunc(j.life, stop)
		j.err = j.load(ctx, s, p, w.policy)
		if j.err != nil {
			activity.GetLogger(ctx).Warn("Cannot open the job", "Error", j.err)
			w.drop(func(other string, _ *openJob) bool { return other == name })
		}
	})
	return j, j.err
}

// cached returns the job of that name, which is new if the worker has none.
func (w *Worker) cached(name string) *openJob {
	w.drop(func(_ string, j *openJob) bool { return time.Since(j.used) > jobLife })
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs == nil {
		w.jobs = map[string]*openJob{}
	}
	if w.jobs[name] == nil {
		j := &openJob{}
		j.life, j.close = context.WithCancel(context.Background())
		w.jobs[name] = j
	}
	w.jobs[name].used = time.Now()
	return w.jobs[name]
}

// drop closes and forgets the jobs that are chosen.
func (w *Worker) drop(chosen func(name string, j *openJob) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, j := range w.jobs {
		if chosen(name, j) {
			j.close()
			delete(w.jobs, name)
		}
	}
}

func (j *openJob) load(ctx context.Context, from store, p payload, allowed policy) (err error) {
	var stored job
	if err := from.unpack(ctx, p, &stored); err != nil {
		return err
	}
	if err := stored.validate(); err != nil {
		return err
	}
	if len(stored.Baselines) != len(stored.Header.Suites) {
		return errors.New("the run lacks a suite's baseline; " + sameRelease)
	}
	for _, s := range stored.Header.Suites {
		if err := allowed.admit(s); err != nil {
			return err
		}
		// A suite's paths start from its folder, or from ours if we have no such folder.
		if _, err := os.Stat(filepath.Dir(s.Path)); err != nil {
			s.Path = filepath.Base(s.Path)
		}
		s.Target.Pos.File = s.Path
		s.Judge.Pos.File = s.Path
		s.Embedder.Pos.File = s.Path
	}
	j.keys = stored.keys()
	j.engine, err = engine.OpenWorker(ctx, stored.Header, stored.Baselines)
	return err
}

// refusal is the result of a task whose job did not open. It stops the run,
// unless the Temporal server was only away.
func refusal(err error) (result, error) {
	if serverIsAway(err) {
		return result{}, err
	}
	return result{ending: ending{
		Stop:    "a worker cannot run this: " + err.Error(),
		Refused: fault.KindOf(err) != fault.Fatal,
	}}, nil
}
