package plan

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A world fixes the outcome of every sample of some cases.
type world struct {
	rules []Rule
	rates []float64
	seed  uint64
}

func randomWorld(random *rand.Rand) world {
	w := world{seed: random.Uint64()}
	cases := 1 + random.IntN(12)
	for range cases {
		rule := Held(Reference{MinRate: 0.9}, cases)
		kind := random.IntN(6)
		if kind == 0 {
			rule = Held(approvedAt(random.IntN(61), 60), cases)
		}
		rule.Drawing, rule.Samples, rule.MaxErrorRate, rule.StopAtViolation = InRounds, 1+random.IntN(50), 0.1, true
		switch kind {
		case 1:
			rule.Kind, rule.Drawing, rule.Stopping.Enough = Observed, UntilEnough, 1+random.IntN(3)
		case 2:
			rule.Kind, rule.Drawing, rule.Stopping.RoundOne = Ungated, ToppedUp, (rule.Samples+3)/4
		}
		rule.WarmUp = random.IntN(4) == 0
		w.rules = append(w.rules, rule)
		w.rates = append(w.rates, []float64{1, 0.95, 0.88, 0.8, 0.4}[random.IntN(5)])
	}
	fit(w.rules)
	return w
}

func (w world) outcome(d Draw) Outcome {
	random := rand.New(rand.NewPCG(w.seed, uint64(d.Case)<<32|uint64(d.Index)))
	switch x := random.Float64(); {
	case x < 0.04:
		return Errored
	case x < 0.042:
		return Violated
	case random.Float64() < w.rates[d.Case]:
		return Passed
	}
	return Failed
}

func (w world) cases() (cases []*Case) {
	for i, rule := range w.rules {
		cases = append(cases, &Case{Rule: rule, Shard: i % 2})
	}
	return cases
}

func talliesOf(cases []*Case) (tallies []Tally) {
	for _, c := range cases {
		tallies = append(tallies, c.Tally)
	}
	return tallies
}

// drive runs the world with so many calls in flight, which finish in a random
// order. Now and then a call is lost, or the scheduler is rebuilt from the
// cases' exported state. It returns the tallies and the samples as they arrived.
func (w world) drive(t *testing.T, random *rand.Rand, concurrency int) (tallies []Tally, arrived []Draw) {
	cases := w.cases()
	s := NewScheduler(cases)
	var flying []Draw
	counted := map[Draw]bool{}
	for {
		for len(flying) < concurrency {
			d, ok := s.Next(Required)
			if !ok {
				d, ok = s.Next(Speculative)
			}
			if !ok {
				break
			}
			if slices.Contains(flying, d) || counted[d] {
				t.Fatalf("%+v was handed out twice", d)
			}
			flying = append(flying, d)
		}
		if len(flying) == 0 {
			break
		}
		i := random.IntN(len(flying))
		d := flying[i]
		flying = slices.Delete(flying, i, i+1)
		if concurrency > 1 && random.IntN(20) == 0 {
			s.GiveBack(d)
			continue
		}
		arrived = append(arrived, d)
		for _, c := range s.Record(d, w.outcome(d)) {
			counted[c] = true
		}
		if concurrency > 1 && random.IntN(50) == 0 {
			s = NewScheduler(cases)
		}
	}
	total := 0
	for _, c := range cases {
		total += c.Tally.Next()
		if c.Rule.Unfinished(c.Tally) {
			t.Fatalf("nothing more was handed out, yet %+v is unfinished", c)
		}
	}
	if s.Remaining() != 0 || total != len(counted) {
		t.Fatalf("%d samples remain, and %d of %d were reported as counted", s.Remaining(), len(counted), total)
	}
	return talliesOf(cases), arrived
}

func TestArrivalOrderChangesNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		w := randomWorld(random)
		want, needed := w.drive(t, random, 1)
		got, arrived := w.drive(t, random, 2+random.IntN(100))
		if !slices.Equal(got, want) {
			t.Fatalf("one at a time: %+v\nconcurrently: %+v", want, got)
		}

		// A log may hold the same samples in any order, with some that never counted.
		random.Shuffle(len(arrived), func(i, j int) { arrived[i], arrived[j] = arrived[j], arrived[i] })
		cases := w.cases()
		s := NewScheduler(cases)
		for _, d := range arrived {
			s.Record(d, w.outcome(d))
		}
		if got := talliesOf(cases); !slices.Equal(got, want) {
			t.Fatalf("drawn: %+v\nread back: %+v", want, got)
		}

		total := 0
		for _, tally := range want {
			total += tally.Next()
		}
		if len(needed) != total {
			t.Fatalf("one call at a time drew %d samples for the %d that count", len(needed), total)
		}
	}
}

func TestAReservedSampleIsNotHandedOut(t *testing.T) {
	s := NewScheduler([]*Case{{Rule: Rule{Samples: 3, Tests: 1}}})
	s.Reserve(Draw{Index: 1})
	var got []int
	for d, ok := s.Next(Required); ok; d, ok = s.Next(Required) {
		got = append(got, d.Index)
	}
	if !slices.Equal(got, []int{0, 2}) {
		t.Errorf("handed out %v", got)
	}
}

func TestAWarmUpSampleGoesAlone(t *testing.T) {
	s := NewScheduler([]*Case{{Rule: Rule{Samples: 3, Tests: 1, WarmUp: true}}})
	first, _ := s.Next(Required)
	if d, ok := s.Next(Speculative); ok {
		t.Fatalf("%+v was handed out beside the first", d)
	}
	s.Record(first, Passed)
	s.Next(Required)
	if _, ok := s.Next(Required); !ok {
		t.Error("the others do not go together")
	}
}
