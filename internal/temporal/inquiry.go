package temporal

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
)

// A service is what the workflow knows of one suite's target. No worker sees enough
// calls to tell an outage, so the workflow holds a failed sample back from the log.
type service struct {
	health.Service[heldSample]
	// Control is a sample that was answered, if the service has a control.
	Control plan.Draw
	// Losses counts the present inquiry's probes that were lost with a worker.
	Losses int
}

// A heldSample is a sample with the record that it will have if the fault is its own.
type heldSample struct {
	Sample sample
	Record payload
}

func (e *evaluation) serviceOf(number int) *service { return e.Services[e.Suites[number]] }

func (s *service) holds() bool { return len(s.Held) > 0 }

// hold keeps a failed sample from the scheduler and the log until its fault is explained.
func (e *evaluation) hold(s sample, f failure, began int) {
	service := e.serviceOf(s.Case)
	service.Hold(health.Held[heldSample]{
		Sample: heldSample{s, f.Record}, Case: s.Case, Failure: f.Failure,
		BeganAt: began, FailedAt: service.Tick(), Pauses: s.Earlier.Pauses, Last: s.Earlier.Last,
	})
}

// release carries out rulings on held samples.
func (e *evaluation) release(released []health.Release[heldSample]) {
	for _, r := range released {
		s := r.Sample.Sample
		switch r.Ruling {
		case health.OwnFault:
			e.queueScoring(task{Samples: []sample{s}, Records: r.Sample.Record, Unlogged: true})
			continue
		case health.TryAgain:
			s.Earlier.Last = true
			s.Earlier.Excused = s.Earlier.Calls - max(0, r.Failure.Attempts()-health.LastChances)
		case health.Redraw:
			s.Earlier.Pauses++
			s.Earlier.OfService = s.Earlier.Calls
			s.Earlier.Excused = s.Earlier.Calls
			s.Earlier.Timeouts = 0
		}
		e.giveBack(s)
	}
}

// serviceInDoubt returns the service to inquire into next, or nil if no sample is held.
func (e *evaluation) serviceInDoubt() *service {
	for _, first := range []func(*service) bool{(*service).Suspect, (*service).holds} {
		if i := slices.IndexFunc(e.Services, first); i >= 0 {
			return e.Services[i]
		}
	}
	return nil
}

// inquire takes one step towards a ruling on the service's held samples. Nothing may be pending.
func (e *evaluation) inquire(s *service) {
	if s.Inquiry == nil {
		s.Losses = 0
		e.follow(s.Inquire(workflow.Now(e.ctx)))
	}
	if s.Inquiry == nil {
		return
	}
	if wait := s.Inquiry.Next.Sub(workflow.Now(e.ctx)); wait > 0 {
		e.sleep(wait)
		return
	}
	if !e.mayCall() {
		return
	}
	request := s.Control
	if held := s.Probe(); held != nil {
		request = held.Sample.Sample.draw()
	}
	e.charge()
	probe := task{Samples: []sample{{Case: request.Case, Index: request.Index}}, Probe: true}
	e.draw(probe, func(r result, err error) { e.receiveProbe(s, r, err) })
}

func (e *evaluation) follow(step health.Step[heldSample]) {
	e.release(step.Released)
	if step.Stop != nil {
		e.stop(ending{Stop: step.Stop.Error()})
	}
}

func (e *evaluation) receiveProbe(s *service, r result, err error) {
	if err != nil {
		s.Losses++
		if s.Losses >= mostLosses {
			e.stopForLosses("probe the service", err)
		}
		return
	}
	if r.Tried == nil || r.Stop != "" {
		return
	}
	// A probe is no sample, so it goes into the counts of a held one.
	counts := &s.Held[0].Sample.Sample.Earlier
	counts.Calls++
	counts.OfService++
	counts.Discarded = append(counts.Discarded, r.Tried.Discarded...)

	var failed *health.Failure
	if r.Failure != nil {
		failed = &r.Failure.Failure
	}
	e.follow(s.NoteProbe(workflow.Now(e.ctx), failed))
}
