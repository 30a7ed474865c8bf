package health

import (
	"errors"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
)

const (
	// controlCalls must all fail to show that the service is at fault.
	controlCalls = 3
	// controlEvery says which of a pause's probes repeat the control request.
	controlEvery = 4
	// The wait between probes doubles from the first to the longest.
	firstProbeWait   = 250 * time.Millisecond
	longestProbeWait = 8 * time.Second
)

// An Inquiry probes a service, one call at a time. It first repeats the control
// request. If that keeps failing, the run pauses until a probe is answered.
type Inquiry struct {
	// Failed counts the probes that have failed.
	Failed int
	// Next is when the next probe is due.
	Next time.Time
	// PausedAt is zero until the service is taken to be down. Cause is then its latest fault.
	PausedAt time.Time
	Cause    string
}

// Paused reports whether the run is waiting for the service to come back.
func (q *Inquiry) Paused() bool { return q != nil && !q.PausedAt.IsZero() }

// A Step is what an inquiry wants of the driver. If it is zero, that is a probe.
type Step[S any] struct {
	// Released holds all the held samples, and ends the inquiry.
	Released []Release[S]
	// Stop is the Fatal fault that ends the run.
	Stop error
}

// Inquire rules on the held samples, or starts an inquiry. Some sample must be
// held, and no call may be under way.
func (s *Service[S]) Inquire(now time.Time) Step[S] {
	first := s.Held[0].Failure
	oneCase := countCases(s.Held) == 1
	switch {
	case s.HasControl && len(s.Held) < enoughFailures && s.all(Failure.isFinal) && !s.Stalled:
		// A few final faults at the end of a run are not worth a paid call.
		return s.end(ownFault)
	case s.HasControl:
		s.Inquiry = &Inquiry{Next: now}
		return Step[S]{}
	case s.all(Failure.isDoubtful):
		alike := s.all(func(f Failure) bool { return f.Gist == first.Gist })
		if first.Kind == fault.Fatal || alike && !oneCase {
			return everyCallFails[S](first)
		}
		return s.end(ownFault)
	case oneCase && !first.ofService():
		// One prompt that fails, with no word of an outage, shows nothing about the service.
		return s.end(ownFault)
	}
	s.Inquiry = &Inquiry{Next: now.Add(probeWait(first, controlCalls)), PausedAt: now, Cause: first.Message}
	return Step[S]{}
}

// Probe returns the held sample whose request the next probe makes, or nil for the control.
// In a pause the held samples take turns, as their answers may be kept. If they
// are few they may all be bad prompts, so the control is tried too.
func (s *Service[S]) Probe() *Held[S] {
	turn := s.Inquiry.Failed
	if !s.Inquiry.Paused() {
		return nil
	}
	if s.HasControl && countCases(s.Held) < enoughFailures {
		if turn%controlEvery == 0 {
			return nil
		}
		turn -= turn / controlEvery
	}
	return &s.Held[turn%len(s.Held)]
}

// NoteProbe takes in a probe's outcome, which is nil unless it failed in a way that is in doubt.
func (s *Service[S]) NoteProbe(now time.Time, f *Failure) Step[S] {
	q := s.Inquiry
	switch {
	case f == nil && q.Paused():
		return s.end(s.whenDown)
	case f == nil:
		return s.end(s.whenUp)
	case q.Paused() && now.Sub(q.PausedAt) >= fault.Patience:
		return Step[S]{Stop: fault.StillDown(errors.New(f.Message), fault.Patience)}
	}
	q.Failed++
	q.Next = now.Add(probeWait(*f, q.Failed))
	q.Cause = f.Message
	// A request that was answered in time, and now is not, needs no second opinion.
	if !q.Paused() && (q.Failed == controlCalls || f.TimedOut) {
		if f.Doubtful && s.all(Failure.isDoubtful) {
			return everyCallFails[S](*f)
		}
		q.PausedAt = now
	}
	return Step[S]{}
}

// probeWait returns the wait after so many failed probes, of which f is the latest.
func probeWait(f Failure, failed int) time.Duration {
	const mostDoublings = 10
	wait := min(longestProbeWait, firstProbeWait<<min(failed-1, mostDoublings))
	return max(wait, min(f.RetryAfter, fault.Patience))
}

func (s *Service[S]) end(rule func(Held[S]) Ruling) Step[S] {
	s.Inquiry = nil
	return Step[S]{Released: s.release(rule)}
}

func ownFault[S any](Held[S]) Ruling { return OwnFault }

func everyCallFails[S any](f Failure) Step[S] {
	return Step[S]{Stop: fault.New(fault.Fatal, "every call fails: %s", f.Message)}
}
