package plan

import "github.com/driftstat/driftstat/result"

// Play carries out a whole run with no target, in which passes says what each
// sample comes to. It returns the cases as they ended, in the rules' order.
func Play(rules []*Rule, passes func(d Draw) bool) []*Case {
	states := make([]Case, len(rules))
	cases := make([]*Case, len(rules))
	for i, rule := range rules {
		states[i].Rule = *rule
		cases[i] = &states[i]
	}
	s := NewScheduler(cases)
	for {
		draw, ok := s.Next(Required)
		if !ok {
			return cases
		}
		// The case gets all that it is sure to need at once, which is far quicker than taking turns.
		for range cases[draw.Case].wanted[Required] {
			outcome := Failed
			if passes(draw) {
				outcome = Passed
			}
			s.Record(draw, outcome)
			draw.Index++
		}
	}
}

// Conclude returns the gravest verdict among the cases' rules and the test of the suite.
func Conclude(cases []*Case) result.Verdict {
	verdicts := map[result.Verdict]bool{}
	for _, c := range cases {
		verdicts[c.Rule.Verdict(c.Tally)] = true
	}
	if whole := JudgeSuite(cases); whole != nil {
		verdicts[whole.Verdict] = true
	}
	for _, verdict := range []result.Verdict{result.Fail, result.Error, result.Inconclusive} {
		if verdicts[verdict] {
			return verdict
		}
	}
	return result.Pass
}
