package plan

import (
	"math"
	"slices"

	"github.com/driftstat/driftstat/stats"
)

// DefaultMargin is the drop in a mean pass rate that a comparison tolerates.
const DefaultMargin = 0.05

const (
	// raceAhead is about how many samples a race may draw past its round, so that few cases still keep calls busy.
	raceAhead = 64
	// A ranking that has its leader goes on for a side that costs at most
	// clearlyCheaper times as much, while that trails by less than hopefulShare of the margin.
	clearlyCheaper = 0.9
	hopefulShare   = 0.5
	// A side that costs under muchCheaper times as much goes on while it may be within the margin at all.
	muchCheaper = 0.5
)

// A Race draws the sides of a comparison in rounds, and ends as soon as they
// tell the answer. A round is one more pass or failure of each case on each
// side. It is the [Rounds] of one pool, and learns only from whole rounds, so a
// log that is read or resumed gives the same race again.
//
// A change to when a race ends would leave stored logs unfinished.
type Race struct {
	// Duel holds the evidence of two sides, and Ranks that of more. The other is nil.
	Duel  *stats.Duel
	Ranks *stats.Race
	// Margin is the one that the samples were drawn under.
	Margin float64
	// Hasty ends the race as the logs of earlier releases did: with no second
	// look at single cases, and no more patience for a much cheaper side.
	Hasty bool
	// Rounds counts the whole ones so far.
	Rounds, MaxRounds int
	// Decided says that the race ended with its answer.
	Decided bool

	runners []runner
	started bool
	// trailing holds the places of the cases that are drawn again, once a candidate's mean is cleared.
	trailing []int
	// strict is Duel with every sample that met a fault counted as a failure.
	strict *stats.Duel
	// faults marks the samples that met one, until their round.
	faults map[sample]bool
	// within[a][b] says that some round showed a to be within the margin of b.
	// That stays true whatever later rounds show.
	within [][]bool
}

// A sample is one of a case's, by index.
type sample struct {
	of    *Case
	index int
}

// A runner is one side of a race.
type runner struct {
	cases []*Case
	// before holds each case's tally as of the last round.
	before []Tally
	// faults counts the samples in its rounds that met one.
	rounds, faults int
	// nanoUSD sums what its priced first samples cost.
	nanoUSD          int64
	priced, unpriced int
}

// NewRace takes two sides or more, each with the same cases in the same order.
// There must be a case, and all must have the same cap. Other cases in the pool get one sample.
func NewRace(sides [][]*Case, margin float64) *Race {
	r := &Race{Margin: margin, MaxRounds: sides[0][0].Rule.Samples, faults: map[sample]bool{}}
	for _, cases := range sides {
		r.runners = append(r.runners, runner{cases: cases, before: make([]Tally, len(cases))})
		r.within = append(r.within, make([]bool, len(sides)))
	}
	if len(sides) == 2 {
		r.Duel = stats.NewDuel(len(sides[0]), margin)
		r.strict = stats.NewDuel(len(sides[0]), margin)
	} else {
		r.Ranks = stats.NewRace(len(sides), margin)
		r.Ranks.Spare = r.spares
	}
	return r
}

// NoteCost takes what a side's sample 0 of a case cost, or nil if that is unknown.
// Only those are sure to have arrived when a round is judged.
func (r *Race) NoteCost(side int, usd *float64) {
	runner := &r.runners[side]
	if usd == nil {
		runner.unpriced++
		return
	}
	runner.priced++
	runner.nanoUSD += int64(math.Round(*usd * 1e9))
}

// NoteFault marks a sample whose error or retry may stand in for a bad answer.
// It must come before the sample's outcome does.
func (r *Race) NoteFault(c *Case, index int) { r.faults[sample{c, index}] = true }

// LookAhead implements [Rounds].
func (r *Race) LookAhead() int { return max(1, raceAhead/(len(r.runners)*len(r.runners[0].cases))) }

// Grant implements [Rounds].
func (r *Race) Grant(cases []*Case) {
	if !r.started {
		r.started = true
		for _, c := range cases {
			c.Granted = 1
		}
		return
	}
	switch {
	case r.Decided:
		r.countFollowUp()
	case r.countRound():
		r.grantRound()
	case r.Decided && r.Duel != nil && r.Duel.Cleared() && !r.Hasty:
		for i := range r.runners[0].cases {
			r.followUp(i)
		}
	}
	for _, c := range cases {
		if c.Tally.N >= c.Granted && !c.Done() {
			c.Tally.Closed = true
		}
	}
}

func (r *Race) grantRound() {
	for side, runner := range r.runners {
		if r.Ranks == nil || r.Ranks.Running(side) {
			for _, c := range runner.cases {
				c.Granted = r.Rounds + 1
			}
		}
	}
}

// followUp draws a case once more on both sides, if it trails and has not reached
// the cap. A dead case hardly moves the mean of many, and only its own samples can show it.
func (r *Race) followUp(i int) {
	if !r.Duel.Trails(i) || r.runners[0].cases[i].Granted >= r.MaxRounds {
		return
	}
	r.trailing = append(r.trailing, i)
	for _, runner := range r.runners {
		runner.cases[i].Granted++
	}
}

func (r *Race) countFollowUp() {
	drawn := r.trailing
	r.trailing = nil
	for _, i := range drawn {
		var passed []bool
		for _, runner := range r.runners {
			// A case that is short of its grant was lost to errors.
			if c := runner.cases[i]; c.Tally.N >= c.Granted {
				passed = append(passed, c.Tally.Passes > runner.before[i].Passes)
				runner.before[i] = c.Tally
			}
		}
		if len(passed) == len(r.runners) {
			r.Duel.FollowUp(i, passed[0], passed[1])
			r.followUp(i)
		}
	}
}

// countRound adds the round that is complete, and reports whether another is to follow.
func (r *Race) countRound() (goesOn bool) {
	passed := make([][]bool, len(r.runners))
	clean := make([][]bool, len(r.runners))
	for side := range r.runners {
		passed[side], clean[side] = r.takeRound(&r.runners[side])
	}
	if r.Duel != nil {
		if passed[0] == nil || passed[1] == nil {
			return false
		}
		r.Duel.Add(passed[0], passed[1])
		r.strict.Add(clean[0], clean[1])
		// A candidate that hides its bad answers in faults would win before they could be noticed.
		flattered := r.runners[1].faults > r.runners[0].faults
		r.Decided = r.Duel.Settled() && (!flattered || r.strict.Settled())
	} else {
		r.Ranks.Add(passed)
		if leader, _ := r.Ranks.Leader(); leader < 0 {
			return false
		}
		r.Decided = r.hasChoice()
	}
	r.Rounds++
	return !r.Decided && r.Rounds < r.MaxRounds
}

// takeRound returns whether each of a side's cases passed in this round, and
// whether it did so without a fault. Both are nil if the side was dropped, or
// lost a case to errors.
func (r *Race) takeRound(side *runner) (passed, clean []bool) {
	if slices.ContainsFunc(side.cases, func(c *Case) bool { return c.Tally.N <= r.Rounds }) {
		return nil, nil
	}
	side.rounds++
	for i, c := range side.cases {
		faultsBefore := side.faults
		for index := side.before[i].Next(); index < c.Tally.Next(); index++ {
			if r.faults[sample{c, index}] {
				side.faults++
				delete(r.faults, sample{c, index})
			}
		}
		passed = append(passed, c.Tally.Passes > side.before[i].Passes)
		clean = append(clean, passed[i] && side.faults == faultsBefore)
		side.before[i] = c.Tally
	}
	return passed, clean
}

// hasChoice reports whether the leader is shown to be near the best, and no
// cheaper side looks as if more rounds would show it to be so too.
func (r *Race) hasChoice() bool {
	var running []int
	for a := range r.runners {
		for b := range r.runners {
			r.within[a][b] = r.within[a][b] || r.Ranks.Within(a, b)
		}
		if r.Ranks.Running(a) {
			running = append(running, a)
		}
	}
	nearBest := func(a int) bool {
		return !slices.ContainsFunc(running, func(b int) bool { return !r.within[a][b] })
	}
	leader, _ := r.Ranks.Leader()
	if !nearBest(leader) {
		return false
	}
	lowest := r.runners[leader].cost()
	for _, side := range running {
		if cost := r.runners[side].cost(); nearBest(side) && cost < lowest {
			lowest = cost
		}
	}
	return !slices.ContainsFunc(running, func(side int) bool {
		cost, lead := r.runners[side].cost(), r.Ranks.Difference(side, leader)
		return cost < clearlyCheaper*lowest && lead.Value > -hopefulShare*r.Margin ||
			cost < muchCheaper*lowest && lead.High > -r.Margin && !r.Hasty
	})
}

// spares reports whether a side that is shown to be worse than another is still worth
// drawing, as it costs much less and looks to be within the margin.
func (r *Race) spares(side, beater int) bool {
	return !r.Hasty && r.runners[side].cost() < muchCheaper*r.runners[beater].cost() &&
		r.Ranks.Difference(side, beater).Value > -r.Margin
}

// cost is the mean for a sample, or NaN if it is unknown.
func (r *runner) cost() float64 {
	if r.unpriced > 0 {
		return math.NaN()
	}
	return float64(r.nanoUSD) / float64(r.priced)
}

// Within reports whether a ranking showed side a to be within the margin of side b.
func (r *Race) Within(a, b int) bool { return r.within[a][b] }

// Dropped reports whether a side stopped being sampled before the others.
func (r *Race) Dropped(side int) bool { return r.runners[side].rounds < r.Rounds }

// Finished reports whether the race has its answer, or has run all its rounds.
func (r *Race) Finished() bool { return r.Decided || r.Rounds == r.MaxRounds }
