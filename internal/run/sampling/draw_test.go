package sampling

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/sampler"
)

// drawAll draws n samples of the target. In a synctest bubble its waits take no real time.
func drawAll(ctx context.Context, limits health.Limits, n int, target sampler.TargetFunc) ([]Sample, error) {
	var mu sync.Mutex
	var samples []Sample
	var issued atomic.Int64
	err := Draw(ctx, Options{Limits: limits, Partial: true}, func(context.Context) (Job, bool) {
		index := int(issued.Add(1)) - 1
		return Job{Target: target, Request: sampler.Request{Index: index}, Timeout: time.Minute, Done: func(s Sample) error {
			mu.Lock()
			defer mu.Unlock()
			samples = append(samples, s)
			return nil
		}}, index < n
	})
	return samples, err
}

func TestRetriesAreBoundedAndLeftOutOfLatency(t *testing.T) {
	for _, c := range []struct {
		fault           *fault.Fault
		faults, calls   int
		failed, stopped bool
		atLeast         time.Duration
	}{
		{fault: fault.New(fault.Transient, "500"), faults: 3, calls: 4, atLeast: 4*time.Second + 875*time.Millisecond},
		{fault: fault.New(fault.Transient, "500"), faults: 99, calls: 6, failed: true},
		{fault: fault.New(fault.Throttled, "429"), faults: 99, calls: 10, failed: true},
		{fault: &fault.Fault{Kind: fault.Throttled, RetryAfter: new(time.Minute), Err: errors.New("429")}, faults: 1, calls: 2, atLeast: 62 * time.Second},
		{fault: &fault.Fault{Kind: fault.Throttled, RetryAfter: new(time.Hour), Err: errors.New("429")}, faults: 1, calls: 1, stopped: true},
		{fault: fault.New(fault.Permanent, "400"), faults: 1, calls: 1, failed: true},
		{fault: fault.New(fault.Unreachable, "refused"), faults: 99, calls: 3, stopped: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, start := 0, time.Now()
			samples, err := drawAll(t.Context(), health.Limits{Concurrency: 1}, 1, func(context.Context, sampler.Request) (sampler.Reply, error) {
				time.Sleep(time.Second)
				if calls++; calls <= c.faults {
					return sampler.Reply{}, c.fault
				}
				return sampler.Reply{}, nil
			})
			if calls != c.calls || (err != nil) != c.stopped || (len(samples) == 0) != c.stopped || time.Since(start) < c.atLeast {
				t.Fatalf("%+v: %d calls in %v, %v", c, calls, time.Since(start), err)
			}
			if !c.stopped && ((samples[0].Err != nil) != c.failed || samples[0].Latency != time.Second || samples[0].Attempts != calls) {
				t.Errorf("%+v: got %+v", c, samples[0])
			}
		})
	}
}

func TestConcurrencyBacksOffUnderThrottlingAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var inFlight, refused, peak int
		start := time.Now()
		samples, err := drawAll(t.Context(), health.Limits{Concurrency: 32}, 3000, func(context.Context, sampler.Request) (sampler.Reply, error) {
			mu.Lock()
			defer mu.Unlock()
			if busy := time.Since(start) < time.Minute; busy && inFlight == 4 {
				refused++
				return sampler.Reply{}, fault.New(fault.Throttled, "429")
			}
			inFlight++
			peak = max(peak, inFlight)
			mu.Unlock()
			time.Sleep(time.Second)
			mu.Lock()
			inFlight--
			return sampler.Reply{}, nil
		})
		// Thirty-two callers that never slowed down would be refused some hundreds of times.
		if err != nil || len(samples) != 3000 || refused > 100 || peak != 32 {
			t.Errorf("%d samples, %d refusals, at most %d at once; %v", len(samples), refused, peak, err)
		}
	})
}

func TestRatesAreCapped(t *testing.T) {
	for _, limits := range []health.Limits{{Concurrency: 8, RequestsPerMinute: 60}, {Concurrency: 8, TokensPerMinute: 6000}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := drawAll(t.Context(), limits, 300, func(context.Context, sampler.Request) (sampler.Reply, error) {
				return sampler.Reply{Usage: &sampler.Usage{Input: 60, Output: 40}}, nil
			})
			if took := time.Since(start); err != nil || took < 285*time.Second || took > 310*time.Second {
				t.Errorf("%+v: 300 calls of 100 tokens took %v; %v", limits, took, err)
			}
		})
	}
}

func TestAnInterruptionWaitsBrieflyForCallsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		samples, err := drawAll(ctx, health.Limits{Concurrency: 2}, 10, func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
			return sampler.Reply{}, fault.Sleep(ctx, []time.Duration{3 * time.Second, 30 * time.Second}[r.Index])
		})
		if !errors.Is(err, context.DeadlineExceeded) || len(samples) != 1 || samples[0].Err != nil {
			t.Errorf("got %+v, %v", samples, err)
		}
	})
}

func TestATimeoutIsNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		samples, _ := drawAll(t.Context(), health.Limits{}, 1, func(ctx context.Context, _ sampler.Request) (sampler.Reply, error) {
			<-ctx.Done()
			return sampler.Reply{}, fault.New(fault.Transient, "broken pipe")
		})
		if s := samples[0]; !errors.Is(s.Err, context.DeadlineExceeded) || s.Attempts != 1 || s.Err.Error() != "no reply within 1m0s" {
			t.Errorf("got %+v", s)
		}
	})
}

func TestRetriesAreCountedByTheirCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		noWait := &fault.Fault{Kind: fault.Throttled, RetryAfter: new(time.Duration), Err: errors.New("429")}
		faults := []error{noWait, noWait, sampler.Retryable(errors.New("reset")), err503, nil}
		start := time.Now()
		samples, err := drawAll(t.Context(), health.Limits{}, 1, func(context.Context, sampler.Request) (sampler.Reply, error) {
			next := faults[0]
			faults = faults[1:]
			return sampler.Reply{Usage: &sampler.Usage{Input: 1}}, next
		})
		if s := samples[0]; err != nil || s.Err != nil || s.Attempts != 5 || s.ServiceRetries != 3 || len(s.Discarded) != 4 {
			t.Errorf("got %+v, %v", s, err)
		}
		// Half of 250 ms, doubled three times: a Retry-After of 0 does not shorten the waits.
		if took := time.Since(start); took < 1875*time.Millisecond {
			t.Errorf("four retries took %v", took)
		}
	})
}

func TestEarlierAttemptsCountTowardsTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got Sample
		calls := 0
		job := Job{
			Target:  sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) { calls++; return sampler.Reply{}, err503 }),
			Earlier: &Sample{Attempts: 4, ServiceRetries: 1},
			Done:    func(s Sample) error { got = s; return nil },
		}
		err := Draw(t.Context(), Options{Partial: true}, func(context.Context) (Job, bool) { return job, calls == 0 })
		if err != nil || calls != 2 || got.Attempts != 6 || got.ServiceRetries != 2 || !got.ServiceFault {
			t.Errorf("%d calls gave %+v, %v", calls, got, err)
		}
	})
}
