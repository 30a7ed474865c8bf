package temporal

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/testenv"
)

// simulated returns the rig of a parallel test that needs no server.
func simulated(t *testing.T, prompts ...string) *rig {
	t.Parallel()
	r := newRig(t, nil, 0)
	r.suite("", prompts...)
	return r
}

// stopped checks what ended the run; "" means that it must have finished.
func (s *simulation) stopped(by string) *simulation {
	s.Helper()
	if (by == "") != (s.Stop == "") || !strings.Contains(s.Stop, by) {
		s.Fatalf("the run was stopped by %q, want %q", s.Stop, by)
	}
	return s
}

// sameAsLocal checks that run.jsonl gives the result of a local eval with these flags.
func (r *rig) sameAsLocal(flags ...string) report {
	r.Helper()
	local := r.local(append([]string{"eval", "suite.yaml", "--json"}, flags...)...)
	reported := r.local("report", "run.jsonl", "--json")
	<-local.ended
	reported.expect(r, local.ProcessState.ExitCode())
	reported.sameAs(r, local)
	return local.result(r)
}

func (r *rig) errors() []*runlog.Record {
	return slices.DeleteFunc(r.records(), func(record *runlog.Record) bool { return record.Error == "" })
}

func TestEveryGateGivesTheLocalResultAcrossHistoriesAndResumes(t *testing.T) {
	for _, gate := range []string{"observed", "adaptive", "approved"} {
		t.Run(gate, func(t *testing.T) {
			// Several cases are near their minimum, so an adaptive run takes many rounds and all its budget.
			r := simulated(t, "100", "95", "88 refusing", "86", "84", "60", "87")
			switch gate {
			case "observed":
				r.observed()
			case "approved":
				r.approve(map[string]int{"case-0": 60, "case-1": 58, "case-4": 50, "case-5": 60})
			}
			s := r.simulate(settings.Options{MaxCalls: 75}).stopped("--max-calls 75")
			histories, parts := s.histories, 1
			for ; s.Stop != ""; parts++ {
				s.stopped("--max-calls")
				s = r.simulate(settings.Options{MaxCalls: 75, Resume: r.logPath(), Concurrency: 1 + 7*parts})
				histories += s.histories
			}
			local := r.sameAsLocal()
			for _, one := range local.Cases {
				if one.Name == "case-0" && one.Gate != gate {
					t.Errorf("the gate was %v, want %s", one.Gate, gate)
				}
			}
			if parts < 3 || histories <= parts {
				t.Errorf("the run had %d parts and %d histories, too few to show anything", parts, histories)
			}
		})
	}
}

func TestRetriesInDifferentBatchesAreCountedTogether(t *testing.T) {
	r := simulated(t, "100 shaky", "100 throttled", "100")
	r.simulate(settings.Options{Fixed: true, Samples: 5}).stopped("")
	r.eachOnce(3, 5)
	want := map[string][2]int{"case-0": {1, 0}, "case-1": {2, 2}, "case-2": {0, 0}}
	for _, record := range r.records() {
		if got := [2]int{record.Retries, record.ServiceRetries}; got != want[record.Case] {
			t.Errorf("%v has %v retries and service retries, want %v", record.Key, got, want[record.Case])
		}
	}
}

func TestRetriesCountTowardsMaxCalls(t *testing.T) {
	r := simulated(t, "100 shaky", "100", "100")
	r.simulate(settings.Options{Fixed: true, MaxCalls: 41, Concurrency: 256}).stopped("--max-calls 41")
	if r.model.calls() != 41 {
		t.Errorf("%d calls were made, want 41", r.model.calls())
	}
}

func TestALonePromptThatAlwaysFailsIsAnError(t *testing.T) {
	r := simulated(t, "100 down")
	r.simulate(settings.Options{Fixed: true, Samples: 3}).stopped("")
	for _, record := range r.records() {
		if record.Retries != 5 || record.ServiceFault || !strings.Contains(record.Error, "after 6 attempts") {
			t.Errorf("the record is %+v, want an error of its own after 6 attempts", record)
		}
	}
	r.eachOnce(1, 3)
}

func TestAFaultOfOnePromptStopsOnlyItsCase(t *testing.T) {
	for _, manner := range []string{"forbidden", "down"} {
		t.Run(manner, func(t *testing.T) {
			r := simulated(t, "100 "+manner, "100", "100")
			r.simulate(settings.Options{Fixed: true, Samples: 10}).stopped("")
			if got := r.sameAsLocal("--fixed", "--samples", "10").Summary; got.Passes != 20 || got.Errors != 3 {
				t.Errorf("the summary is %+v, want 20 passes and the 3 errors that end a case", got)
			}

			// With only that case left to draw, its fault must not be taken for every call's.
			before := strings.Count(r.read("run.jsonl"), `"error":`)
			r.simulate(settings.Options{Resume: r.logPath(), RetryErrors: true}).stopped("")
			if again := strings.Count(r.read("run.jsonl"), `"error":`) - before; again < 3 {
				t.Errorf("%d redrawn errors were logged, want at least 3", again)
			}
		})
	}
}

func TestAFaultOfEveryCallStopsTheRunEarly(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			r := simulated(t, slices.Repeat([]string{"100"}, 12)...)
			r.model.intercept = func(w http.ResponseWriter, _ string, _ int) bool {
				refuse(w, status, "no such parameter")
				return true
			}
			r.simulate(settings.Options{}).stopped("every call fails").stopped("no such parameter")
			if r.model.calls() > 40 || len(r.records()) > 0 {
				t.Errorf("%d calls were made and %d samples logged", r.model.calls(), len(r.records()))
			}
		})
	}
}

// outage makes the model unavailable after some answers, until the flag is cleared.
func (r *rig) outage(after int) (down *atomic.Bool, answers *atomic.Int32) {
	down, answers = new(atomic.Bool), new(atomic.Int32)
	down.Store(true)
	r.model.intercept = func(w http.ResponseWriter, _ string, before int) bool {
		if before >= after && down.Load() {
			refuse(w, http.StatusServiceUnavailable, "down for maintenance")
			return true
		}
		answers.Add(1)
		return false
	}
	return down, answers
}

func TestAnOutagePausesTheRunAndCostsNoSample(t *testing.T) {
	for name, after := range map[string]int{"from the start": 0, "half way": 30} {
		t.Run(name, func(t *testing.T) {
			r := simulated(t, "100", "100", "100")
			down, answers := r.outage(after)
			// The waits between this many probes come to over three minutes.
			probes := 0
			r.onOutput = func(out output) {
				if out.Outage != "" {
					probes++
					down.Store(probes < 28)
				}
			}
			s := r.simulate(settings.Options{Fixed: true, Samples: 20}).stopped("")
			r.eachOnce(3, 20)
			if len(r.errors()) > 0 || s.waited < 3*time.Minute {
				t.Errorf("%d errors were logged, after a pause of %v", len(r.errors()), s.waited)
			}
			paid := 0
			for _, record := range r.records() {
				paid += 1 + len(record.Discarded)
				if record.Retries != record.ServiceRetries {
					t.Errorf("%v has %d retries, but %d are the service's",
						record.Key, record.Retries, record.ServiceRetries)
				}
			}
			if paid != int(answers.Load()) {
				t.Errorf("the log accounts for %d of %d replies", paid, answers.Load())
			}
		})
	}
}

func TestALongOutageStopsTheRunResumably(t *testing.T) {
	r := simulated(t, "100", "100", "100")
	down, _ := r.outage(30)
	s := r.simulate(settings.Options{Fixed: true, Samples: 20}).stopped("still down").stopped("down for maintenance")
	if len(r.errors()) > 0 || len(r.records()) != 30 || s.waited < fault.Patience {
		t.Errorf("%d samples and %d errors were logged, in %v", len(r.records()), len(r.errors()), s.waited)
	}
	down.Store(false)
	r.simulate(settings.Options{Resume: r.logPath()}).stopped("")
	r.eachOnce(3, 20)
}

func TestAServiceThatGoesAwayIsWaitedFor(t *testing.T) {
	testenv.OnlyInCI(t, "backs off for half a minute")
	r := simulated(t, "100", "100", "100")
	var closing sync.Once
	r.onOutput = func(out output) {
		if !out.Records.empty() {
			closing.Do(r.model.Close)
		}
	}
	s := r.simulate(settings.Options{Fixed: true}).stopped("still down")
	if len(r.errors()) > 0 || len(r.records()) == 0 || s.waited < fault.Patience {
		t.Errorf("%d samples and %d errors were logged, in %v", len(r.records()), len(r.errors()), s.waited)
	}
}

func TestATimeoutMissesALatencyLimit(t *testing.T) {
	r := simulated(t, "100")
	r.timeout = "50ms"
	r.suite("", "100")
	r.write("suite.yaml", strings.Replace(r.read("suite.yaml"), "starts_with: good", `latency_ms: "<10"`, 1))
	// No call is ever answered, however slow the machine.
	ended := make(chan struct{})
	defer close(ended)
	r.model.intercept = func(http.ResponseWriter, string, int) bool {
		<-ended
		return true
	}
	r.simulate(settings.Options{Fixed: true, Samples: 4}).stopped("")
	r.eachOnce(1, 4)
	for _, record := range r.records() {
		if !record.TimedOut || record.Timeouts != 1 || record.Outcome() != plan.Failed {
			t.Errorf("the record is %+v, want a failure by one timeout", record)
		}
	}
}

func TestTheJudgeCountsTowardsMaxCost(t *testing.T) {
	r := simulated(t, "100", "100")
	judged := strings.NewReplacer(
		"starts_with: good", "rubric: Is good",
		"prices: {", "judge: {provider: openai, model: judge, config: {base_url: "+r.model.URL+"/judge, api_key: '${OPENAI_API_KEY}'}}\n"+
			"prices: {judge: {input: 100, output: 100}, ")
	r.write("suite.yaml", judged.Replace(r.read("suite.yaml")))
	r.simulate(settings.Options{Fixed: true, MaxCost: 0.40, Concurrency: 64}).stopped("--max-cost 0.4")
	if r.model.calls() != 40 || len(r.records()) != 20 {
		t.Errorf("%d calls of a cent gave %d samples, want 40 and 20", r.model.calls(), len(r.records()))
	}
}
