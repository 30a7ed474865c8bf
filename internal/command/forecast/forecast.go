// Package forecast works out what a suite would cost and could catch, calling nothing.
package forecast

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// The defaults of result.Assumptions.
const (
	usualRate  = 0.98
	usualDrop  = 0.2
	usualPower = 0.8
)

// A forecaster holds what a forecast is worked out from.
type forecaster struct {
	*result.Forecast
	run *engine.Run
	// rateGiven says that approved cases too are to have the assumed rate.
	rateGiven bool
	// samples holds what a case under each rule is expected to take.
	samples  map[plan.Rule]sampleRange
	warnings []warn.Warning
}

// A sampleRange is what a case takes if it always passes, at its assumed rate, and at most.
type sampleRange struct{ fewest, expected, most float64 }

// Plan works out what Eval would do with the same options, calling nothing.
func Plan(options settings.Options, given result.Assumptions, suites []*suite.Suite) (*result.Forecast, error) {
	assume := result.Assumptions{
		Rate:  cmp.Or(given.Rate, usualRate),
		Drop:  cmp.Or(given.Drop, usualDrop),
		Power: cmp.Or(given.Power, usualPower),
	}
	if !(min(assume.Rate, assume.Drop, assume.Power) > 0 && max(assume.Rate, assume.Drop) <= 1 && assume.Power < 1) {
		return nil, fmt.Errorf("--rate and --drop must be from 0 to 1, and --power below 1, not %+v", assume)
	}
	keep, err := newSieve(options, neverFolded)
	if err != nil {
		return nil, err
	}
	return forecast(options, assume, given.Rate != 0, fold(suites, keep))
}

func forecast(
	options settings.Options, assume result.Assumptions, rateGiven bool, folded []*suite.Suite,
) (*result.Forecast, error) {
	run, err := preview(eval.Nightly, options, folded)
	if err != nil {
		return nil, err
	}
	f := &forecaster{
		Forecast: &result.Forecast{Format: result.Format, Assumptions: assume, Gates: []result.GateForecast{}},
		run:      run, rateGiven: rateGiven,
		samples: map[plan.Rule]sampleRange{}, warnings: slices.Clone(run.Warnings),
	}
	groups := groupByRule(run)
	f.addGates(groups)
	f.addFloors()
	f.addCosts()
	f.addOtherCommands(options, folded)
	f.Warnings = summary.Publish(f.warnings, f.Cases)
	return f.Forecast, nil
}

// A ruleGroup is the cases that are judged alike.
type ruleGroup struct {
	rule  plan.Rule
	cases []*engine.CaseRun
}

func groupByRule(run *engine.Run) (groups []*ruleGroup) {
	byRule := map[plan.Rule]*ruleGroup{}
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			group := byRule[c.Rule]
			if group == nil {
				group = &ruleGroup{rule: c.Rule}
				byRule[c.Rule] = group
				groups = append(groups, group)
			}
			group.cases = append(group.cases, c)
		}
	}
	return groups
}

// rateOf returns the true rate that is assumed of a case with that rule.
func (f *forecaster) rateOf(rule plan.Rule) float64 {
	if rule.IsApproved() && !f.rateGiven {
		return rule.Approved.Rate()
	}
	return f.Assumptions.Rate
}

// either returns the chance of at least one of two independent events.
func either(a, b float64) float64 { return 1 - (1-a)*(1-b) }

func (f *forecaster) addGates(groups []*ruleGroup) {
	var gated []*ruleGroup
	green := 1.0
	for _, group := range groups {
		f.Cases += len(group.cases)
		if group.rule.Kind == plan.Gate {
			gated = append(gated, group)
			continue
		}
		gate := f.gateForecast(group)
		f.Gates = append(f.Gates, gate)
		green *= math.Pow(gate.PassChance, float64(gate.Cases))
	}
	if len(gated) > 0 {
		f.addGated(gated, green)
	}
}

// gateForecast describes cases that take a fixed number of samples with no test, and adds their chances of failing.
func (f *forecaster) gateForecast(group *ruleGroup) result.GateForecast {
	rule, assume := group.rule, f.Assumptions
	failing := func(rate float64) float64 {
		_, fail := chances(rule, rate)
		return fail
	}
	dropped := max(0, rule.MinRate-assume.Drop)
	g := result.GateForecast{
		Cases: len(group.cases), Samples: rule.Samples, MinPassRate: rule.MinRate, Gate: summary.GateOf(group.cases[0]),
		Rate: assume.Rate, ExpectedSamples: float64(rule.Samples), CatchChance: failing(dropped),
	}
	g.PassChance, _ = chances(rule, assume.Rate)
	const steps = 1000
	caught := func(step int) bool { return failing(rule.MinRate*(1-float64(step)/steps)) >= assume.Power }
	if step := sort.Search(steps+1, caught); step <= steps {
		g.DetectableDrop = new(rule.MinRate * float64(step) / steps)
	}
	f.samples[rule] = sampleRange{float64(rule.Samples), g.ExpectedSamples, float64(rule.Samples)}
	anyFails := func(rate float64) float64 { return 1 - math.Pow(1-failing(rate), float64(g.Cases)) }
	f.FalseAlarmRate = either(f.FalseAlarmRate, anyFails(rule.MinRate))
	f.FailRate = either(f.FailRate, anyFails(assume.Rate))
	return g
}

// chances returns how likely a case that is held to its observed rate is to pass and to fail.
func chances(rule plan.Rule, rate float64) (pass, fail float64) {
	switch {
	case rule.MinRate == 0 || rate == 1:
		return 1, 0
	case rate == 0:
		return 0, 1
	}
	fail = distuv.Binomial{N: float64(rule.Samples), P: rate}.CDF(float64(rule.PassesNeeded(rule.Samples) - 1))
	return 1 - fail, fail
}

// simulatedRuns keeps a simulation of so many cases to a fraction of a second.
func simulatedRuns(cases int) int { return max(1, min(1000, 40_000/cases)) }

// addFloors adds the chance that a suite fails its min_suite_pass_rate, by a seeded simulation.
func (f *forecaster) addFloors() {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range f.run.Suites {
		if s.Suite.Floor == 0 || len(s.Cases) == 0 {
			continue
		}
		runs := simulatedRuns(len(s.Cases))
		failed := 0
		for range runs {
			// Cases that are alike may share a CaseRun, and so cannot each keep a tally there.
			counts := make([]stats.Count, len(s.Cases))
			for i, c := range s.Cases {
				n := cmp.Or(c.Rule.Stopping.RoundOne, c.Rule.Samples)
				counts[i] = stats.Count{Passes: passesAmong(n, f.rateOf(c.Rule), random), N: n}
				c.Tally = plan.Tally{Count: counts[i], Closed: true}
			}
			if summary.FloorVerdict(s.Cases, stats.MeanRate(counts, plan.Confidence), s.Suite.Floor) == result.Fail {
				failed++
			}
		}
		f.FailRate = either(f.FailRate, float64(failed)/float64(runs))
	}
	if f.GreenRate != nil {
		*f.GreenRate = min(*f.GreenRate, 1-f.FailRate)
	}
}

func passesAmong(n int, rate float64, random *rand.Rand) int {
	if rate == 0 || rate == 1 {
		return int(rate) * n
	}
	return int(distuv.Binomial{N: float64(n), P: rate, Src: random}.Rand())
}
