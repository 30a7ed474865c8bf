package history

import (
	"github.com/driftstat/driftstat/internal/measure"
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
	// judgeChanged says that this, and no repeat, is why the night is no evidence.
	judgeChanged bool
	// approvedMeasures holds the means of the approved samples, if it was held to any.
	approvedMeasures measure.Values
	// failures holds the places of the failures among the samples, ascending.
	failures []int32
	// firstSeed and endSeed are the range of seeds that was sent; empty without a seed.
	firstSeed, endSeed int64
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

// observe returns an observation of each selected case that has a sample.
func (r *historyReader) observe(run *runSummary) map[*caseSummary]*observation {
	observed := map[*caseSummary]*observation{}
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			if !r.takes(c.of) {
				r.unselected = true
			} else if c.Drawn > 0 {
				observed[c] = r.newObservation(s, c)
			}
		}
	}
	return observed
}

func (r *historyReader) newObservation(s *suiteSummary, c *caseSummary) *observation {
	o := &observation{failures: c.Failures, approvedMeasures: c.ApprovedMeasures, CaseNight: result.CaseNight{
		Verdict: c.Verdict, Counts: c.Counts, PassRate: c.PassRate,
		MinPassRate: c.of.MinPassRate, Repeat: s.Replayed, Marks: []result.Mark{},
		Measures: c.Measures, Worse: c.Worse,
	}}
	if s.JudgeChanged {
		o.Repeat, o.judgeChanged = true, true
	}
	if r.options.MinPassRate != nil {
		o.MinPassRate = *r.options.MinPassRate
	} else if c.Approved.N > 0 {
		o.approved = c.Approved
		o.ApprovedRate = new(o.approved.Rate())
		o.approvalID = c.ApprovalID
	}
	o.ungated = o.MinPassRate == 0 && c.NoGate
	if seed := c.of.Seed; seed != nil && c.Samples > 0 {
		o.firstSeed = *seed
		o.endSeed = *seed + int64(c.Drawn)
	}
	return o
}
