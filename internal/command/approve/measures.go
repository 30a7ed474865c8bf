package approve

import (
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/measure/hold"
	"github.com/driftstat/driftstat/result"
)

// mostCompared bounds the samples a side that are unpacked to compare two approvals of a large suite.
const mostCompared = 30_000

// compareMeasures sets the measures of the new approvals beside those that they replace, for
// whoever reviews them. Nothing fails here, so one that is past its tolerance is Changed.
func (s *suiteApproval) compareMeasures(baseline *golden.Baseline) []result.Measure {
	replaced := hold.Suite{Name: s.whole.Name, Settings: s.whole.Measures}
	each := max(2, mostCompared/max(1, len(s.cases)))
	for _, c := range s.cases {
		then, now := s.stored.Approvals[c.out.Name], baseline.Approvals[c.out.Name]
		if c.out.Action != result.Recorded || then == nil || now == nil || then.Outputs.IsZero() {
			continue
		}
		replaced.Cases = append(replaced.Cases, &hold.Case{
			Name: c.out.Name, All: &c.run.Digest.Measures,
			First: now.Outputs.First(each).Measures(), Approved: then.Outputs.First(each).Measures(),
		})
	}
	measures := hold.Test(replaced)
	for i, m := range measures {
		if m.Verdict == result.Fail {
			measures[i].Verdict = result.Changed
		}
	}
	return measures
}
