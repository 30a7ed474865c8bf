package sampling

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/sampler"
)

var (
	err500    = fault.New(fault.Transient, "HTTP 500")
	err503    = fault.New(fault.Unavailable, "HTTP 503")
	err429    = fault.New(fault.Throttled, "HTTP 429")
	errClosed = fault.New(fault.Outage, "connection refused")
	err400    = fault.Refusal("HTTP 400: unknown field")
	err403    = &fault.Fault{Kind: fault.Fatal, Doubtful: true, Err: errors.New("HTTP 403")}
	errHangs  = errors.New("hangs")
)

// A trial draws some cases in turn, as the engine does, from a target that takes a second.
type trial struct {
	cases, samples, concurrency int
	// fails returns the fault for a call at the given time of the trial, or nil.
	fails   func(r sampler.Request, at time.Duration) error
	prepare func(*Job)

	mu             sync.Mutex
	drawn          []Sample
	errorsOf       map[string]int
	calls, answers int
	pauses         []error
	took           time.Duration
	err            error
}

func (tr *trial) run(t *testing.T) *trial {
	t.Helper()
	tr.errorsOf = map[string]int{}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		target := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
			tr.mu.Lock()
			err := tr.fails(r, time.Since(start))
			tr.calls++
			if err == nil {
				tr.answers++
			}
			tr.mu.Unlock()
			if errors.Is(err, errHangs) {
				<-ctx.Done()
			} else if err == nil {
				time.Sleep(time.Second)
			}
			return sampler.Reply{}, err
		})
		issued := 0
		next := func(context.Context) (Job, bool) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			request := sampler.Request{Case: fmt.Sprint("c", issued%tr.cases), Index: issued / tr.cases}
			issued++
			job := Job{Target: target, Request: request, Timeout: 10 * time.Second, Done: tr.done(request.Case)}
			if tr.prepare != nil {
				tr.prepare(&job)
			}
			return job, request.Index < tr.samples
		}
		paused := func(cause error) { tr.pauses = append(tr.pauses, cause) }
		tr.err = Draw(t.Context(), Options{Limits: health.Limits{Concurrency: tr.concurrency}, Paused: paused}, next)
		tr.took = time.Since(start)
	})
	return tr
}

func (tr *trial) done(name string) func(Sample) error {
	return func(s Sample) error {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.drawn = append(tr.drawn, s)
		if s.Err != nil {
			tr.errorsOf[name]++
		}
		return nil
	}
}

func (tr *trial) String() string {
	return fmt.Sprintf("%d cases at -j %d: %d samples, errors %v, %d calls in %v, pauses %v, stopped by %v",
		tr.cases, tr.concurrency, len(tr.drawn), tr.errorsOf, tr.calls, tr.took, tr.pauses, tr.err)
}

// wantFinished checks that every sample arrived, and that the samples account for every call and answer.
func (tr *trial) wantFinished(t *testing.T, wantErrors string) {
	t.Helper()
	var calls, answers int
	for _, s := range tr.drawn {
		calls += s.Attempts
		answers += len(s.Discarded)
		if s.Err == nil {
			answers++
		}
		if s.ServiceRetries >= s.Attempts {
			t.Errorf("more retries than attempts: %+v", s)
		}
	}
	if tr.err != nil || len(tr.drawn) != tr.cases*tr.samples || fmt.Sprint(tr.errorsOf) != "map["+wantErrors+"]" {
		t.Errorf("%v; want the errors [%s]", tr, wantErrors)
	} else if calls != tr.calls || answers != tr.answers {
		t.Errorf("%v; the samples tell of %d calls, and of %d answers out of %d", tr, calls, answers, tr.answers)
	}
}

func (tr *trial) wantStopped(t *testing.T, words string) {
	t.Helper()
	if fault.KindOf(tr.err) != fault.Fatal || !strings.Contains(tr.err.Error(), words) || len(tr.errorsOf) > 0 {
		t.Errorf("%v; want a stop with %q, and no errors", tr, words)
	}
}

func between(from, to time.Duration, err error) func(sampler.Request, time.Duration) error {
	return func(_ sampler.Request, at time.Duration) error {
		if from <= at && at < to {
			return err
		}
		return nil
	}
}

func onlyFor(name string, err error) func(sampler.Request, time.Duration) error {
	return func(r sampler.Request, _ time.Duration) error {
		if r.Case == name {
			return err
		}
		return nil
	}
}

func TestAThreeMinuteOutageCostsNoSample(t *testing.T) {
	for _, cause := range []error{err500, err503, err429, errClosed, errHangs} {
		for _, size := range [][2]int{{1, 1}, {1, 8}, {20, 1}, {20, 8}, {3, 64}} {
			fails := between(2*time.Second, 182*time.Second, cause)
			tr := (&trial{cases: size[0], samples: 100, concurrency: size[1], fails: fails}).run(t)
			tr.wantFinished(t, "")
			for _, s := range tr.drawn {
				if s.ServiceRetries != s.Attempts-1 {
					t.Fatalf("%v: a retry is laid on the sample: %+v", cause, s)
				}
			}
			// Throttling has retries enough to outlast it unannounced.
			if !errors.Is(cause, err429) && (len(tr.pauses) != 2 || tr.pauses[0] == nil || tr.pauses[1] != nil) {
				t.Errorf("%v: %v", cause, tr)
			}
		}
	}
}

func TestAnOutageAtTheStartCostsNoSample(t *testing.T) {
	for _, cause := range []error{err500, err503} {
		(&trial{cases: 12, samples: 5, concurrency: 4, fails: between(0, 3*time.Minute, cause)}).run(t).wantFinished(t, "")
	}
}

func TestRandomFaultsAndAnOutageOfAnyLengthCostNoSample(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		down := between(5*time.Second, time.Duration(5+6*seed)*time.Second, err503)
		fails := func(r sampler.Request, at time.Duration) error {
			if random.Float64() < 0.2 {
				return err500
			}
			return down(r, at)
		}
		tr := (&trial{cases: 20, samples: 10, concurrency: 1 << (seed % 5), fails: fails}).run(t)
		tr.wantFinished(t, "")
	}
}

func TestALongOutageStopsTheDrawing(t *testing.T) {
	for _, from := range []time.Duration{0, 3 * time.Second} {
		tr := (&trial{cases: 12, samples: 50, concurrency: 8, fails: between(from, time.Hour, err503)}).run(t)
		tr.wantStopped(t, "still down after 5m0s: HTTP 503")
		if tr.took < 5*time.Minute || tr.took > 6*time.Minute || tr.calls-tr.answers > 130 {
			t.Error(tr)
		}
	}
}

func TestOneBadPromptIsNoOutage(t *testing.T) {
	for _, cause := range []error{err500, err503, err429, err400, err403, errHangs} {
		for _, concurrency := range []int{1, 8, 64} {
			for _, name := range []string{"c0", "c11"} {
				tr := (&trial{cases: 12, samples: 5, concurrency: concurrency, fails: onlyFor(name, cause)}).run(t)
				tr.wantFinished(t, name+":5")
				if len(tr.pauses) > 0 {
					t.Errorf("%v: %v", cause, tr)
				}
				for _, s := range tr.drawn {
					if s.ServiceFault != (s.Err != nil && errors.Is(cause, err429)) {
						t.Errorf("%v: got %+v", cause, s)
					}
				}
			}
		}
	}
}

func TestABadPromptThatAloneRemainsEnds(t *testing.T) {
	resumed := func(job *Job) { job.Control = &sampler.Request{Case: "answered"} }
	for _, cause := range []error{err500, err503, err400, err403, errHangs} {
		tr := (&trial{cases: 1, samples: 13, concurrency: 4, fails: onlyFor("c0", cause), prepare: resumed}).run(t)
		tr.wantFinished(t, "c0:13")
		if len(tr.pauses) > 0 || tr.answers > 1 {
			t.Errorf("%v: %v", cause, tr)
		}
	}
	// Without a control, only a service that says that it is down is waited for.
	for _, cause := range []error{err500, err400, errHangs} {
		(&trial{cases: 1, samples: 13, concurrency: 4, fails: onlyFor("c0", cause)}).run(t).wantFinished(t, "c0:13")
	}
}

func TestABadLastSampleEnds(t *testing.T) {
	for _, cause := range []error{err500, err400, errHangs} {
		fails := func(r sampler.Request, _ time.Duration) error {
			if r.Index == 9 {
				return cause
			}
			return nil
		}
		tr := (&trial{cases: 1, samples: 10, concurrency: 1, fails: fails}).run(t)
		tr.wantFinished(t, "c0:1")
		// Only a fault that is retried is worth a paid probe.
		if probed := tr.answers > 9; probed != errors.Is(cause, err500) || len(tr.pauses) > 0 {
			t.Errorf("%v: %v", cause, tr)
		}
	}
}

func TestABadPromptDuringAnOutageEnds(t *testing.T) {
	down := between(2*time.Second, time.Minute, err503)
	fails := func(r sampler.Request, at time.Duration) error {
		if r.Case == "c1" {
			return err500
		}
		return down(r, at)
	}
	(&trial{cases: 2, samples: 10, concurrency: 2, fails: fails}).run(t).wantFinished(t, "c1:10")
}

func TestAFaultOfEveryCallStopsTheDrawingEarly(t *testing.T) {
	for _, cause := range []error{err400, err403} {
		for _, from := range []time.Duration{0, 3 * time.Second} {
			for _, concurrency := range []int{1, 8} {
				tr := (&trial{cases: 12, samples: 50, concurrency: concurrency, fails: between(from, time.Hour, cause)}).run(t)
				tr.wantStopped(t, "every call fails: "+cause.Error())
				if tr.calls-tr.answers > 18+concurrency || tr.took > 10*time.Second {
					t.Error(tr)
				}
			}
		}
	}
}

func TestFaultsThatDifferByCaseStopNothing(t *testing.T) {
	fails := func(r sampler.Request, _ time.Duration) error {
		return fault.Refusal("%s", map[string]string{"c0": "too long", "c1": "no such city"}[r.Case])
	}
	(&trial{cases: 2, samples: 9, concurrency: 2, fails: fails}).run(t).wantFinished(t, "c0:9 c1:9")
}

func TestOneServicesAnswersDoNotHideAnothersOutage(t *testing.T) {
	down := between(2*time.Second, 182*time.Second, err500)
	fails := func(r sampler.Request, at time.Duration) error {
		if r.Case == "c0" {
			return nil
		}
		return down(r, at)
	}
	sides := func(job *Job) {
		if job.Request.Case != "c0" {
			job.Service = 1
		}
	}
	(&trial{cases: 2, samples: 200, concurrency: 4, fails: fails, prepare: sides}).run(t).wantFinished(t, "")
}

func TestSlowCallsAreNotDrawnAgain(t *testing.T) {
	for _, concurrency := range []int{1, 8} {
		fails := func(r sampler.Request, _ time.Duration) error {
			if r.Index%7 == 3 {
				return errHangs
			}
			return nil
		}
		tr := (&trial{cases: 1, samples: 70, concurrency: concurrency, fails: fails}).run(t)
		tr.wantFinished(t, "c0:10")
		for _, s := range tr.drawn {
			if s.Attempts != 1 || (s.Timeouts == 1) != (s.Err != nil) || s.ServiceFault {
				t.Errorf("got %+v", s)
			}
		}
	}
}

func TestASpareJobClearsTheServiceWhenNextHoldsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := make(chan error, 2)
		jobThat := func(name string, err error) Job {
			target := sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) { return sampler.Reply{}, err })
			done := func(s Sample) error { results <- s.Err; return nil }
			return Job{Target: target, Request: sampler.Request{Case: name}, Done: done}
		}
		issued := 0
		next := func(context.Context) (Job, bool) { issued++; return jobThat("bad", err403), issued == 1 }
		spare := func(context.Context) (Job, bool) { return jobThat("good", nil), true }
		if err := Draw(t.Context(), Options{Spare: spare}, next); err != nil || len(results) != 2 {
			t.Errorf("%d samples, stopped by %v", len(results), err)
		}
	})
}

func TestTimeoutsWithinAnOutageAreNotTheSamples(t *testing.T) {
	for _, concurrency := range []int{1, 4, 8, 32} {
		for _, length := range []time.Duration{25 * time.Second, 40 * time.Second, 3 * time.Minute} {
			fails := between(2*time.Second, 2*time.Second+length, errHangs)
			tr := (&trial{cases: 3, samples: 60, concurrency: concurrency, fails: fails}).run(t)
			tr.wantFinished(t, "")
			for _, s := range tr.drawn {
				if s.Timeouts > 0 {
					t.Fatalf("%v for %v: %+v", tr, length, s)
				}
			}
		}
	}
}

func TestATargetThatIsOftenSlowKeepsItsTimeouts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fails := func(sampler.Request, time.Duration) error {
		if random.Float64() < 0.2 {
			return errHangs
		}
		return nil
	}
	tr := (&trial{cases: 10, samples: 100, concurrency: 8, fails: fails}).run(t)
	timeouts := 0
	for _, s := range tr.drawn {
		timeouts += s.Timeouts
	}
	if timeouts < 150 {
		t.Errorf("%d of 1000 samples timed out, want about 200; %v", timeouts, tr)
	}
}
