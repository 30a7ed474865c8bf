package plan

// Rounds decides how many samples each of a pool's cases gets, where that
// depends on the others too. It must look at nothing but their tallies.
type Rounds interface {
	// Grant is called whenever every case is done or has all the samples that
	// it was granted. It raises Granted for those that go on, and may end a case
	// by setting Tally.Closed. If it raises none, all are closed.
	Grant(cases []*Case)
	// LookAhead returns how many samples past a case's grant may be drawn speculatively.
	LookAhead() int
}

// A Pool is a set of cases that are drawn in rounds. A round starts only when
// the last is complete, so no grant depends on the order in which samples arrive.
type Pool struct {
	Rounds Rounds
	// Cases holds their places in the scheduler.
	Cases []int

	states []*Case
	// short counts the cases that still lack samples of this round.
	short int
	over  bool
	// ungranted is what is left of the gate's budget after this round.
	ungranted int
}

// gatePools returns, for each shard, a pool of the cases that the gate draws in rounds.
func gatePools(cases []*Case) (pools []*Pool) {
	byShard := map[int]*Pool{}
	rules := map[*Pool][]*Rule{}
	for i, c := range cases {
		if c.gate == nil {
			continue
		}
		if byShard[c.Shard] == nil {
			byShard[c.Shard] = &Pool{}
			pools = append(pools, byShard[c.Shard])
		}
		pool := byShard[c.Shard]
		pool.Cases = append(pool.Cases, i)
		rules[pool] = append(rules[pool], &c.Rule)
	}
	for _, pool := range pools {
		pool.Rounds = &gateRounds{budget: Budget(rules[pool])}
	}
	return pools
}

// startRounds starts the pool's next round if the last is complete, and goes on
// while samples that have arrived already complete that one too. pool may be nil.
func (s *Scheduler) startRounds(pool *Pool) {
	for pool != nil && pool.short == 0 && !pool.over {
		pool.Rounds.Grant(pool.states)
		pool.over = true
		for _, c := range pool.states {
			if !c.done && !c.Tally.Closed && c.Tally.N < c.Granted {
				pool.over = false
			}
		}
		for _, i := range pool.Cases {
			c := s.cases[i]
			if c.done {
				continue
			}
			c.Tally.Closed = c.Tally.Closed || pool.over
			if c.Tally.Closed || c.Tally.N < c.Granted {
				s.advance(i)
			}
		}
		pool.noteUngranted()
	}
}

func (p *Pool) noteUngranted() {
	p.ungranted = 0
	if rounds, ok := p.Rounds.(*gateRounds); ok && !p.over {
		p.ungranted = rounds.budget
		for _, c := range p.states {
			p.ungranted -= c.Granted
		}
		p.ungranted = max(0, p.ungranted)
	}
}
