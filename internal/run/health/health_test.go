package health

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

var (
	err500   = fault.New(fault.Transient, "HTTP 500")
	err400   = fault.Refusal("HTTP 400")
	errSlow  = fmt.Errorf("no reply: %w", context.DeadlineExceeded)
	midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

// calls makes one call for each error, of the cases 0, 1, 2... It returns the rulings that they lead to.
func calls(s *Service[int], errs ...error) (rulings []Ruling) {
	for number, err := range errs {
		began := s.Tick()
		if err == nil {
			s.NoteAnswer(number, began)
		} else {
			s.Hold(Held[int]{Sample: number, Case: number, Failure: *FailureOf(err), BeganAt: began, FailedAt: s.Tick()})
		}
		for _, r := range s.Settle() {
			rulings = append(rulings, r.Ruling)
		}
	}
	return rulings
}

func TestALaterAnswerShowsWhoseFaultItWas(t *testing.T) {
	for name, c := range map[string]struct {
		errs []error
		want []Ruling
	}{
		"no later answer":             {[]error{nil, err500, err400}, nil},
		"a later answer":              {[]error{err500, err400, nil}, []Ruling{TryAgain, OwnFault}},
		"a timeout before any answer": {[]error{errSlow}, []Ruling{OwnFault}},
		"two timeouts":                {[]error{nil, errSlow, errSlow, nil}, []Ruling{OwnFault, OwnFault}},
		"a stall, and then one timeout": {
			[]error{nil, errSlow, errSlow, errSlow, nil, errSlow, nil}, []Ruling{Redraw, Redraw, Redraw, OwnFault},
		},
	} {
		if got := calls(&Service[int]{}, c.errs...); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// A workflow passes its state to the next history as JSON, perhaps in the middle of an inquiry.
func TestAnInquiryEndsAlikeAcrossRoundTripsThroughJSON(t *testing.T) {
	for _, away := range []time.Duration{0, 3 * time.Minute, time.Hour} {
		s := &Service[int]{}
		calls(s, nil, err500, err500)
		step, probes := s.Inquire(midnight), 0
		for ; step.Released == nil && step.Stop == nil; probes++ {
			data, _ := json.Marshal(s)
			s = &Service[int]{}
			if err := json.Unmarshal(data, s); err != nil {
				t.Fatal(err)
			}
			var failure *Failure
			if s.Inquiry.Next.Sub(midnight) < away {
				failure = FailureOf(err500)
			}
			step = s.NoteProbe(s.Inquiry.Next, failure)
		}
		switch away {
		case 0:
			if probes != 1 || step.Released[0].Ruling != TryAgain {
				t.Errorf("a service that is up: %+v after %d probes", step, probes)
			}
		case time.Hour:
			if fault.KindOf(step.Stop) != fault.Fatal || probes > 50 {
				t.Errorf("a service that stays down: %+v after %d probes", step, probes)
			}
		default:
			if len(step.Released) != 2 || step.Released[0].Ruling != Redraw || s.Suspect() {
				t.Errorf("a service that comes back: %+v", step)
			}
		}
	}
}

func TestABudgetIsKeptWhateverIsInFlight(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := Budget{MaxCost: 1}
		var refusal error
		for refusal == nil || b.InFlight > 0 {
			if refusal == nil && b.RoomFor(b.InFlight) && random.IntN(4) > 0 {
				if refusal = b.Check(); refusal == nil {
					b.Charge()
				}
			} else if b.InFlight > 0 {
				var used Usage
				used.Add(sampler.Request{}, sampler.Reply{CostUSD: new(0.007)}, nil)
				b.Settle(1, used)
				b.SettleScoring(1, 0.003)
			}
		}
		if !errors.Is(refusal, ErrBudget) || b.Calls != 100 {
			t.Errorf("seed %d: %d calls of a cent each; %v", seed, b.Calls, refusal)
		}
	}
}

func TestOneBurstOfThrottlingHalvesTheWindowOnce(t *testing.T) {
	p := NewPacer(Limits{Concurrency: 16}, 0)
	burst := p.Permit()
	for range 16 {
		p.Charge()
		p.Settle(burst, 1, Usage{Calls: 1, Throttled: true})
	}
	p.Charge()
	if p.Settle(p.Permit(), 1, Usage{Calls: 1, Throttled: true}); p.Window != 4 {
		t.Errorf("after two bursts the window is %v, want 4", p.Window)
	}
}
