package plan

import "github.com/driftstat/driftstat/stats"

// What a sample is while it has no outcome.
const (
	// undrawn has not been handed out, or was given back.
	undrawn Outcome = 0x80 + iota
	// handedOut is being drawn, or awaits its score.
	handedOut
)

// A Need says how surely a sample will count.
type Need int

const (
	// Required samples count whatever the ones before them come to.
	Required Need = iota
	// Speculative samples count unless the case is decided first. They are
	// worth drawing only while calls would otherwise stand idle.
	Speculative
)

// A Draw names one sample, by its case's place in the scheduler and its index in the case.
type Draw struct{ Case, Index int }

// A Case is the scheduler's state for one case. Its exported fields are the
// whole of that state: a scheduler that is built from copies goes on alike.
type Case struct {
	Rule  Rule
	Tally Tally
	// Ahead holds the samples from Tally.Next() on that have been handed out,
	// or have arrived before their turn.
	Ahead []Outcome
	// Shard tells apart the cases of shards that were run apart, each with its own budget.
	Shard int
	// Granted is the number of passes and failures that a case in a pool may reach.
	Granted int
	// Concluded, unless nil, is the number of outcomes that a finished log says were counted.
	// The case then takes just those, and its rule stops nothing.
	Concluded *int `json:",omitempty"`

	// pool is nil for a case that its rule alone stops.
	pool *Pool
	// gate is set for a rule that is drawn InRounds.
	gate *stats.AdaptiveGate
	// done, short and remaining are as advance last found them. short says that
	// the case lacks samples of its pool's round.
	done, short bool
	remaining   int
	// taken is a number of samples at the start of Ahead of which none is undrawn.
	taken int
	// wanted is the rule's answer for each Need, unless stale.
	wanted [2]int
	stale  bool
	queued [2]bool
}

// Done reports whether the case takes no more samples.
func (c *Case) Done() bool { return c.done }

func (c *Case) noteIfDone() {
	switch t := &c.Tally; {
	case c.Concluded != nil && !c.Rule.IsStored():
		t.Closed = t.Next() >= *c.Concluded
		c.done = t.Closed
	case c.gate != nil && !t.Closed && t.Errors+t.Violations == 0:
		c.done = roundsOver(c.gate, *t) // the usual way, which spares looking the gate up
	default:
		c.done = c.Rule.Done(*t)
	}
}

// A Scheduler hands out draws and takes their outcomes back, in any order. It
// counts each case's outcomes by index, so the tallies do not depend on that
// order. It is not safe for concurrent use.
type Scheduler struct {
	cases []*Case
	// queues take the cases in turn, so that all are sampled evenly in time.
	queues    [2][]int
	pools     []*Pool
	remaining int
	counted   []Draw
}

// NewScheduler takes charge of the cases, and hands out their samples in that
// order. It pools the gate's cases itself; pools are for other kinds of round.
func NewScheduler(cases []*Case, pools ...*Pool) *Scheduler {
	s := &Scheduler{cases: cases}
	for _, c := range cases {
		*c = Case{
			Rule: c.Rule, Tally: c.Tally, Ahead: c.Ahead, Shard: c.Shard, Granted: c.Granted, Concluded: c.Concluded,
		}
		if c.Rule.Drawing == InRounds && c.Concluded == nil {
			c.gate = c.Rule.Gate(c.Tally)
		}
		c.noteIfDone()
	}
	s.pools = append(gatePools(cases), pools...)
	for _, pool := range s.pools {
		for _, i := range pool.Cases {
			cases[i].pool = pool
			pool.states = append(pool.states, cases[i])
		}
	}
	for i, c := range cases {
		if !c.Rule.IsStored() {
			s.advance(i)
		}
	}
	for _, pool := range s.pools {
		s.startRounds(pool)
		pool.noteUngranted()
	}
	return s
}

// Remaining returns the most passes and failures that the run may still take.
// It is 0 exactly when every case is done.
func (s *Scheduler) Remaining() int {
	remaining := s.remaining
	for _, pool := range s.pools {
		remaining += pool.ungranted
	}
	return remaining
}

// Next hands out a sample of the given need. If there is none, outcomes must
// come back first, or the run is over.
func (s *Scheduler) Next(need Need) (Draw, bool) {
	for len(s.queues[need]) > 0 {
		i := s.queues[need][0]
		s.queues[need] = s.queues[need][1:]
		c := s.cases[i]
		c.queued[need] = false
		if c.stale {
			c.wanted[Required], c.wanted[Speculative] = c.wants()
			c.stale = false
		}
		for c.taken < len(c.Ahead) && c.Ahead[c.taken] != undrawn {
			c.taken++
		}
		if c.taken < c.wanted[need] {
			draw := Draw{Case: i, Index: c.Tally.Next() + c.taken}
			c.set(draw.Index, handedOut)
			s.enqueue(i)
			return draw, true
		}
	}
	return Draw{}, false
}

// Reserve keeps a sample from being handed out, as its outcome is on its way.
func (s *Scheduler) Reserve(d Draw) { s.cases[d.Case].set(d.Index, handedOut) }

// GiveBack makes a sample that was handed out wanted again, under the same index.
func (s *Scheduler) GiveBack(d Draw) {
	c := s.cases[d.Case]
	if c.set(d.Index, undrawn) {
		c.taken = 0
		s.enqueue(d.Case)
	}
}

// Record takes a sample's outcome, whether or not it was handed out. It returns
// the samples that were counted as a result, in a slice that the next call
// reuses. A sample past the one that ended its case is never counted.
func (s *Scheduler) Record(d Draw, outcome Outcome) (counted []Draw) {
	s.counted = s.counted[:0]
	c := s.cases[d.Case]
	if c.Rule.IsStored() {
		c.addStored(d.Index, outcome)
		s.counted = append(s.counted, d)
	} else if c.set(d.Index, outcome) {
		s.advance(d.Case)
		s.startRounds(c.pool)
	}
	return s.counted
}

// set notes the state of a sample, and reports whether the sample can still count.
func (c *Case) set(index int, state Outcome) bool {
	place := index - c.Tally.Next()
	// No rule reaches further, even if errors replace as many samples again.
	if place < 0 || place > 2*c.Rule.Samples+lookAhead || c.done {
		return false
	}
	for len(c.Ahead) <= place {
		c.Ahead = append(c.Ahead, undrawn)
	}
	c.Ahead[place] = state
	return true
}

// wants returns how many samples, from Tally.Next() on, are worth drawing for each Need.
func (c *Case) wants() (required, speculative int) {
	switch {
	case c.done:
		return 0, 0
	case c.pool == nil:
		required = c.Rule.wanted(c.Tally)
		speculative = required
	default:
		required = max(0, c.Granted-c.Tally.N)
		speculative = min(c.remaining, required+c.pool.Rounds.LookAhead())
	}
	if c.Rule.WarmUp && c.Tally.Next() == 0 {
		return min(1, required), min(1, speculative)
	}
	return required, speculative
}

// addStored counts a sample that may come in any order. Ahead keeps the first
// few by index, from which round one is counted.
func (c *Case) addStored(index int, outcome Outcome) {
	c.Tally.Add(outcome)
	if c.Rule.Stopping.RoundOne == 0 || index >= lookAhead {
		return
	}
	for len(c.Ahead) <= index {
		c.Ahead = append(c.Ahead, undrawn)
	}
	c.Ahead[index] = outcome
	var first Tally
	for i := 0; i < len(c.Ahead) && first.N < c.Rule.Stopping.RoundOne; i++ {
		first.Add(c.Ahead[i])
	}
	c.Tally.RoundOne = first.Count
}

// advance counts the case's outcomes whose turn has come, and notes what it still lacks.
func (s *Scheduler) advance(i int) {
	c := s.cases[i]
	c.done = c.done || c.Tally.Closed
	mayCount := func() bool { return !c.done && (c.pool == nil || c.Tally.N < c.Granted) }
	for len(c.Ahead) > 0 && c.Ahead[0] < undrawn && mayCount() {
		s.counted = append(s.counted, Draw{Case: i, Index: c.Tally.Next()})
		c.Tally.Add(c.Ahead[0])
		if c.Tally.N <= c.Rule.Stopping.RoundOne {
			c.Tally.RoundOne = c.Tally.Count
		}
		c.Ahead = c.Ahead[1:]
		c.taken = max(0, c.taken-1)
		c.noteIfDone()
	}
	c.stale = true

	s.remaining -= c.remaining
	c.remaining = 0
	switch {
	case c.done:
		c.Ahead = nil
	case c.gate != nil:
		c.remaining = c.Granted - c.Tally.N // its pool counts the rest of the budget
	default:
		c.remaining = max(1, c.Rule.lacks(c.Tally))
	}
	if !c.done {
		s.enqueue(i)
	}
	s.remaining += c.remaining

	if c.pool != nil && c.short != mayCount() {
		c.short = !c.short
		if c.short {
			c.pool.short++
		} else {
			c.pool.short--
		}
	}
}

func (s *Scheduler) enqueue(i int) {
	c := s.cases[i]
	for need := range s.queues {
		if !c.queued[need] {
			c.queued[need] = true
			s.queues[need] = append(s.queues[need], i)
		}
	}
}
