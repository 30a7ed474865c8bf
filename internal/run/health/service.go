package health

import "slices"

const (
	// enoughFailures in a row, of different cases or of the same, cast doubt on a service.
	enoughFailures = 6
	// enoughCases must all fail before a service that never answered is doubted.
	enoughCases = 20
	// enoughTimeouts, of calls that began one after another, show that the service stalled.
	// A target that is only sometimes slow answers other calls in between.
	enoughTimeouts = 3
	// mostPauses bounds the outages that one sample may sit through, as it may
	// itself be what brings the service down.
	mostPauses = 3
)

// LastChances is how many more calls a sample gets once the service is known
// to be up, as its earlier ones may have met a brief outage.
const LastChances = 4

// A Service is what a run knows of one target's health. S is the driver's name for a sample.
//
// A failed call does not say whether the request or the service is at fault. Its
// sample is therefore held until a later call shows which: an answer to any request
// clears the service. When no call is under way that could, the driver calls [Service.Inquire].
type Service[S any] struct {
	// Clock orders the starts and ends of calls.
	Clock int
	// AskedAt is the clock at the start of the latest call that was answered,
	// and HeardAt that at the end of one. They are 0 if none was.
	AskedAt, HeardAt int
	// HasControl says that the driver can repeat a request that was answered, perhaps before a resume.
	HasControl bool
	// Held is in the order of failing.
	Held []Held[S]
	// Stalled says that the held timeouts were an outage, however brief.
	Stalled bool
	// Answered has a bit for each case that has had an answer.
	Answered []byte
	// OwnFaults holds, for a case with no answer, the gist of a fault that was shown to be its own.
	OwnFaults map[int]uint32
	// Inquiry is nil unless the service is being probed. No other call may start meanwhile.
	Inquiry *Inquiry
}

// A Held is a sample that has run out of retries, and awaits a ruling.
type Held[S any] struct {
	Sample  S
	Case    int
	Failure Failure
	// BeganAt and FailedAt are the clock at the start and the end of its latest call.
	BeganAt, FailedAt int
	// Pauses counts the Redraw rulings that it has had, and Last says that it has had its last chances.
	Pauses int  `json:",omitempty"`
	Last   bool `json:",omitempty"`
}

// A Ruling ends a sample's hold.
type Ruling int

const (
	// OwnFault makes the fault the sample's outcome.
	OwnFault Ruling = iota + 1
	// TryAgain gives the sample [LastChances] more calls.
	TryAgain
	// Redraw lays all the sample's failed calls on the service, and starts it afresh.
	Redraw
)

// A Release is a sample with its ruling.
type Release[S any] struct {
	Held[S]
	Ruling Ruling
}

// Tick returns the clock for the start or the end of a call.
func (s *Service[S]) Tick() int {
	s.Clock++
	return s.Clock
}

// NoteAnswer records that a call for the case, which began at the given clock, was answered.
// Its request is then the driver's control.
func (s *Service[S]) NoteAnswer(number, began int) {
	s.AskedAt = max(s.AskedAt, began)
	s.HeardAt = s.Tick()
	s.HasControl = true
	for len(s.Answered) <= number/8 {
		s.Answered = append(s.Answered, 0)
	}
	s.Answered[number/8] |= 1 << (number % 8)
	delete(s.OwnFaults, number)
}

// Hold keeps a sample until [Service.Settle] or an inquiry releases it.
func (s *Service[S]) Hold(h Held[S]) {
	s.Held = append(s.Held, h)
	inARow := s.heldWhere(func(h Held[S]) bool { return h.Failure.TimedOut && h.BeganAt > s.AskedAt })
	s.Stalled = s.Stalled || s.AskedAt > 0 && len(inARow) >= enoughTimeouts && countCases(inARow) > 1
}

// Settle releases the samples whose fault the calls so far explain.
func (s *Service[S]) Settle() []Release[S] {
	return s.release(func(h Held[S]) Ruling {
		own, blamed := s.OwnFaults[h.Case]
		switch {
		case h.Last, blamed && own == h.Failure.Gist:
			return OwnFault
		case h.Failure.TimedOut && s.AskedAt == 0:
			// The target may simply be slower than the timeout, which is a result.
			return OwnFault
		case s.AskedAt > h.FailedAt:
			return s.whenUp(h)
		}
		return 0
	})
}

// whenUp rules on a sample that failed before a call that was answered.
func (s *Service[S]) whenUp(h Held[S]) Ruling {
	switch {
	case h.Failure.TimedOut && s.Stalled:
		return s.whenDown(h)
	case h.Failure.Attempts() > 1:
		return TryAgain
	}
	return OwnFault
}

// whenDown rules on a sample that failed during an outage.
func (s *Service[S]) whenDown(h Held[S]) Ruling {
	if h.Pauses >= mostPauses {
		return OwnFault
	}
	return Redraw
}

// release ends the hold of each sample to which rule gives a ruling.
func (s *Service[S]) release(rule func(Held[S]) Ruling) (released []Release[S]) {
	var kept []Held[S]
	for _, h := range s.Held {
		ruling := rule(h)
		if ruling == 0 {
			kept = append(kept, h)
			continue
		}
		released = append(released, Release[S]{h, ruling})
		if ruling == OwnFault {
			s.blame(h)
		}
	}
	s.Held = kept
	s.Stalled = s.Stalled && len(kept) > 0
	return released
}

// blame spares the other samples of a case that has never been answered the hold.
func (s *Service[S]) blame(h Held[S]) {
	if h.Case/8 < len(s.Answered) && s.Answered[h.Case/8]&(1<<(h.Case%8)) != 0 {
		return
	}
	if s.OwnFaults == nil {
		s.OwnFaults = map[int]uint32{}
	}
	s.OwnFaults[h.Case] = h.Failure.Gist
}

// Suspect reports whether so many calls have failed since the latest answer that
// more failures would show nothing new. The driver should then start no sample.
func (s *Service[S]) Suspect() bool {
	recent := s.heldWhere(func(h Held[S]) bool { return h.FailedAt > s.HeardAt })
	cases := countCases(recent)
	enough := enoughFailures
	if !s.HasControl {
		enough = enoughCases
	}
	return s.Inquiry != nil || cases >= enough || len(recent)-cases >= enoughFailures
}

func (s *Service[S]) heldWhere(matches func(Held[S]) bool) []Held[S] {
	return slices.DeleteFunc(slices.Clone(s.Held), func(h Held[S]) bool { return !matches(h) })
}

// all reports whether every held sample's failure is so.
func (s *Service[S]) all(holds func(Failure) bool) bool {
	return !slices.ContainsFunc(s.Held, func(h Held[S]) bool { return !holds(h.Failure) })
}

func countCases[S any](held []Held[S]) int {
	cases := map[int]bool{}
	for _, h := range held {
		cases[h.Case] = true
	}
	return len(cases)
}
