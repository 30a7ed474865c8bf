package history

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// An observation is one night's samples of one case.
type observation struct {
	result.CaseNight
	// approved is empty unless the case was held to an approval.
	approved stats.Count
	// approvalID tells its approval from any other, and stays the same as runs are pooled into it.
	approvalID string
	ungated    bool
	// failures holds the places of the failures among the samples, ascending.
	failures []int32
	// firstSeed and endSeed are the range of seeds that was sent; empty without a seed.
	firstSeed, endSeed int64
	// hash tells the samples from those of any other night.
	hash uint64
}

// watched returns the rate that the case should not fall below. For an approved
// case that is the lowest that its approval makes plausible, as a lucky
// approval would otherwise look like decay ever after.
func (o *observation) watched() float64 {
	if o.approved.N == 0 {
		return o.MinPassRate
	}
	return stats.ClopperPearson(o.approved, approvedConfidence).Low
}

// approvedConfidence leaves 1% on each side.
const approvedConfidence = 0.98

// observe reads the order of each selected case's outcomes, which the run does not keep.
func (r *historyReader) observe(ctx context.Context, run *engine.Run) (map[*engine.CaseRun]*observation, error) {
	type outcome struct {
		sample int
		passed bool
	}
	type identity struct {
		runlog.Key
		output  string
		latency float64
	}
	observed := map[*engine.CaseRun]*observation{}
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			if !r.takes(c.Case) {
				r.unselected = true
			} else if c.Tally.Next() > 0 {
				observed[c] = r.newObservation(s, c)
			}
		}
	}
	outcomes := map[*engine.CaseRun][]outcome{}
	err := run.EachCounted(ctx, run.Source, func(c *engine.CaseRun, record *runlog.Record) {
		if observed[c] == nil || record.Unscored() {
			return
		}
		id := identity{Key: record.Key, latency: *cmp.Or(record.LatencyMS, new(0.0))}
		if record.Reply != nil {
			id.output = record.Output
		}
		observed[c].hash += maphash.Comparable(r.seed, id)
		if o := record.Outcome(); o != plan.Errored && o != plan.LeftOut {
			outcomes[c] = append(outcomes[c], outcome{record.Sample, o == plan.Passed})
		}
	})
	for c, list := range outcomes {
		slices.SortFunc(list, func(a, b outcome) int { return cmp.Compare(a.sample, b.sample) })
		for place, o := range list {
			if !o.passed {
				observed[c].failures = append(observed[c].failures, int32(place))
			}
		}
	}
	return observed, err
}

func (r *historyReader) newObservation(s *engine.SuiteRun, c *engine.CaseRun) *observation {
	o := &observation{CaseNight: result.CaseNight{
		Verdict: c.Verdict(), Counts: summary.CountsIn(c), PassRate: r.intervals.Of(c),
		MinPassRate: c.Case.MinPassRate, Repeat: s.Replayed(), Marks: []result.Mark{},
	}}
	if r.options.MinPassRate != nil {
		o.MinPassRate = *r.options.MinPassRate
	} else if c.Rule.IsApproved() {
		o.approved = c.Rule.Approved
		o.ApprovedRate = new(o.approved.Rate())
		o.approvalID = approvalID(c)
	}
	o.ungated = o.MinPassRate == 0 && summary.GateOf(c) == result.NoGate
	if seed := c.Case.Seed; seed != nil && c.Tally.N > 0 {
		o.firstSeed = *seed
		o.endSeed = *seed + int64(c.Tally.Next())
	}
	return o
}

func approvalID(c *engine.CaseRun) string {
	if c.Approval == nil || !c.Rule.IsApproved() {
		return ""
	}
	return fmt.Sprint(c.Approval.Digest, c.Approval.Runs[:min(1, len(c.Approval.Runs))])
}
