package stats

// A playedRun is a run that has ended.
type playedRun struct {
	cases         []AdaptiveCase
	suite         SuiteTest
	calls, rounds int
}

// playRounds plays a whole run, asking whether each sample of each case passes.
func playRounds(gates []*AdaptiveGate, passes func(caseIndex, sample int) bool) playedRun {
	run := playedRun{cases: make([]AdaptiveCase, len(gates))}
	for i, g := range gates {
		run.cases[i].Gate = g
	}
	budget := budgetOf(gates)
	for {
		round := NextRound(run.cases, budget-run.calls)
		if len(round) == 0 {
			return run
		}
		for _, i := range round {
			count := &run.cases[i].Count
			next := gates[i].Next(count.N)
			for count.N < next {
				count.add(passes(i, count.N))
				run.calls++
			}
		}
		if run.rounds == 0 {
			run.suite = judgeCases(run.cases)
		}
		run.rounds++
	}
}

func (r playedRun) decision() Decision {
	if r.suite.Failed {
		return Fail
	}
	decision := Pass
	for _, c := range r.cases {
		switch c.Gate.Decide(c.Count) {
		case Fail:
			return Fail
		case Undecided:
			decision = Undecided
		}
	}
	return decision
}

func budgetOf(gates []*AdaptiveGate) int {
	shares := 0
	for _, g := range gates {
		shares += g.config.Samples
	}
	return AdaptiveBudget(shares, len(gates))
}

func judgeCases(cases []AdaptiveCase) SuiteTest {
	var tested []SuiteCase
	for _, c := range cases {
		config := c.Gate.config
		tested = append(tested, SuiteCase{config.Baseline, config.MinRate, config.FailAlpha, c.Count})
	}
	return JudgeSuite(tested)
}
