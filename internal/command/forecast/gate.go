package forecast

import (
	"math/rand/v2"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// sinkShare is the part of its rate that every case loses in a forecast's sinking suite.
const sinkShare = 0.05

// A simulation is what many runs came to: the shares that passed and failed, and their mean calls.
type simulation struct{ pass, fail, calls float64 }

// simulate plays seeded runs in which each case has the true rate that its rule is given.
func simulate(rules []*plan.Rule, rateOf func(plan.Rule) float64) (mean simulation) {
	rates := make([]float64, len(rules))
	for i, rule := range rules {
		rates[i] = rateOf(*rule)
	}
	random := rand.New(rand.NewPCG(1, 2))
	runs := simulatedRuns(len(rules))
	for range runs {
		cases := plan.Play(rules, func(d plan.Draw) bool { return random.Float64() < rates[d.Case] })
		for _, c := range cases {
			mean.calls += float64(c.Tally.N)
		}
		switch plan.Conclude(cases) {
		case result.Pass:
			mean.pass++
		case result.Fail:
			mean.fail++
		}
	}
	n := float64(runs)
	return simulation{mean.pass / n, mean.fail / n, mean.calls / n}
}

// addGated describes the cases under the gate. They share a budget, so whole runs
// are simulated. othersGreen is the chance that all the other cases pass.
func (f *forecaster) addGated(groups []*ruleGroup, othersGreen float64) {
	rules := make([]*plan.Rule, 0, f.Cases)
	var inRounds []*plan.Rule
	var fixed, shares float64
	for _, group := range groups {
		for range group.cases {
			rules = append(rules, &group.rule)
			if group.rule.Drawing == plan.InRounds {
				inRounds = append(inRounds, &group.rule)
				shares += float64(group.rule.Samples)
			} else {
				fixed += float64(group.rule.Samples)
			}
		}
	}
	budget := float64(plan.Budget(inRounds))
	usual := simulate(rules, f.rateOf)
	f.GreenRate = new(usual.pass * othersGreen)
	f.FailRate = either(f.FailRate, usual.fail)
	f.FalseAlarmRate = either(f.FalseAlarmRate, simulate(rules, plan.Rule.Expected).fail)
	sunk := func(rule plan.Rule) float64 { return rule.Expected() * (1 - sinkShare) }
	f.SinkCatchChance = new(simulate(rules, sunk).fail)

	// Each case is forecast as if it had all the calls that the others leave over.
	limit := int(budget + fixed - usual.calls + usual.calls/float64(len(rules)))
	first := len(f.Gates)
	alone := 0.0
	for _, group := range groups {
		g := f.gatedForecast(group, limit)
		f.Gates = append(f.Gates, g)
		alone += float64(g.Cases) * g.ExpectedSamples
	}
	// Where the budget binds they take fewer together than they would alone.
	for i, group := range groups {
		g := &f.Gates[first+i]
		g.ExpectedSamples *= usual.calls / alone
		most := float64(g.Samples)
		if group.rule.Drawing == plan.InRounds {
			most *= budget / shares
		}
		fewest := group.rule.Gate(plan.Tally{}).MeanSamples(1, limit)
		f.samples[group.rule] = sampleRange{fewest, g.ExpectedSamples, most}
	}
}

// gatedForecast describes cases to each of which the budget may leave up to limit samples.
func (f *forecaster) gatedForecast(group *ruleGroup, limit int) result.GateForecast {
	rule := group.rule
	gate := rule.Gate(plan.Tally{})
	reference, rate := rule.Expected(), f.rateOf(rule)
	g := result.GateForecast{
		Cases: len(group.cases), Samples: rule.Samples, MinPassRate: rule.MinRate, Gate: summary.GateOf(group.cases[0]),
		Floor: rule.Floor(plan.Tally{}), Rate: rate, ExpectedSamples: gate.MeanSamples(rate, limit),
	}
	if rule.IsApproved() {
		g.ApprovedRate = &reference
	}
	g.PassChance, _ = gate.Chances(rate, limit)
	_, g.CatchChance = gate.Chances(max(0, reference-f.Assumptions.Drop), limit)
	if rule.Role == plan.Relies {
		g.PassChance = 1 // what is in doubt then is the suite, not the case
	}
	g.DetectableDrop = summary.Known(reference - gate.Catches(f.Assumptions.Power, limit))
	return g
}
