package engine

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// racePools returns the pool of a run whose suites are drawn in a race, on the cases that all of them have.
func (r *Run) racePools() []*plan.Pool {
	if !slices.ContainsFunc(r.scheduled, func(c *CaseRun) bool { return c.Rule.Drawing == plan.Raced }) {
		return nil
	}
	sides := make([][]*plan.Case, len(r.Suites))
	for _, c := range r.Suites[0].Cases {
		if slices.ContainsFunc(r.Suites, func(s *SuiteRun) bool { return s.byName[c.Case.Name] == nil }) {
			continue
		}
		for i, s := range r.Suites {
			sides[i] = append(sides[i], &s.byName[c.Case.Name].State)
		}
	}
	if len(sides[0]) == 0 {
		return nil
	}
	drawn := r.Header
	if r.Source != nil {
		drawn = r.Source.Header // the rounds are those that were run, whatever is asked now
	}
	r.race = plan.NewRace(sides, *cmp.Or(drawn.Options.Margin, new(plan.DefaultMargin)))
	r.race.Hasty = drawn.Format < runlog.Format
	pool := &plan.Pool{Rounds: r.race}
	for number := range r.scheduled {
		pool.Cases = append(pool.Cases, number)
	}
	return []*plan.Pool{pool}
}

// tellRace tells a race what it cannot read from the tallies: what a side's
// first samples cost, and which samples met a fault of their own.
func (r *Run) tellRace(record *runlog.Record) {
	if r.race == nil {
		return
	}
	if record.Sample == 0 && record.Reply != nil {
		r.race.NoteCost(record.Suite, record.CostUSD)
	}
	ownError := record.Outcome() == plan.Errored && !record.ServiceFault
	if ownError || record.Retries > record.ServiceRetries {
		r.race.NoteFault(&r.caseOf(record).State, record.Sample)
	}
}

// Race returns the rounds that the run's samples were drawn in. It is nil if
// there were none, or if the run no longer has just their samples and verdicts.
func (r *Run) Race() *plan.Race { return r.race }
