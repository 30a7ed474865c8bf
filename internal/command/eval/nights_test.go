package eval_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/approve"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// These play seeded nights on the scheduler, with the commands' own rules. Each night has an approval of its own, so
// the figures average over lucky and unlucky ones.

// rates gives the true rate of each case, for one night's approval or run.
type rates func(seed, cases int) []float64

func steady(rate float64) rates {
	return func(_, cases int) []float64 { return slices.Repeat([]float64{rate}, cases) }
}

func oneOf(rate, others float64) rates {
	return func(seed, cases int) []float64 { return append(steady(others)(seed, cases-1), rate) }
}

// varied draws from Beta(0.81, 0.27), which was fitted to GPT-4o on LLM Stability, and lowers the mean by fall.
func varied(fall float64) rates {
	return func(seed, cases int) []float64 {
		beta := distuv.Beta{Alpha: 0.81, Beta: 0.27, Src: rand.NewPCG(uint64(seed), 7)}
		all := make([]float64, cases)
		for i := range all {
			all[i] = beta.Rand()
		}
		mean := stat.Mean(all, nil)
		for i := range all {
			all[i] *= 1 - fall/mean
		}
		return all
	}
}

type scenario struct {
	name           string
	cases, samples int
	// approved is the --samples of approve, or 0 for its default. A scenario with no rates then is not approved.
	approved  int
	then, now rates
	quick     bool
	// The shares of nights that must at least be green and red, and that may at most be red.
	green, red, mostRed float64
}

// passes tells whether a sample passes. It depends on nothing else, so the engine can be given the same ones.
func passes(seed int, rates []float64) func(plan.Draw) bool {
	return func(d plan.Draw) bool {
		source := rand.PCG{}
		source.Seed(uint64(seed)*0x9e3779b97f4a7c15+1, (uint64(d.Case)<<32|uint64(d.Index))*0xd1342543de82ef95)
		return float64(source.Uint64()>>11)/(1<<53) < rates[d.Case]
	}
}

// approvalSeed keeps the samples of a night's approval apart from its own.
const approvalSeed = 1_000_000

func (s scenario) approve(seed int) []*golden.Approval {
	approvals := make([]*golden.Approval, s.cases)
	if s.then == nil {
		return approvals
	}
	rule := plan.Rule{Kind: plan.Ungated, Drawing: plan.Fixed, Samples: s.approved}
	if s.approved == 0 {
		rule.Samples = max(6, s.samples+(s.samples+4)/5)
		rule = approve.ToppedUp(rule)
	}
	for i, c := range plan.Play(slices.Repeat([]*plan.Rule{&rule}, s.cases), passes(approvalSeed+seed, s.then(seed, s.cases))) {
		approvals[i] = &golden.Approval{Passes: c.Tally.Passes, Samples: c.Tally.N, First: c.Tally.RoundOne}
	}
	return approvals
}

func (s scenario) play(seed int) []*plan.Case {
	c := &suite.Case{Settings: suite.Defaults()}
	c.Samples = s.samples
	rules := make([]plan.Rule, s.cases)
	fitting := make([]*plan.Rule, s.cases)
	for i, approval := range s.approve(seed) {
		rules[i] = eval.FixedRule(c, approval, s.cases)
		if s.quick {
			rules[i].Samples = 1
			rules[i] = eval.UntilItPasses(rules[i])
		} else {
			rules[i] = eval.StoppingEarly(rules[i], &suite.Suite{}, c)
		}
		fitting[i] = &rules[i]
	}
	plan.Fit(fitting)
	return plan.Play(fitting, passes(seed, s.now(seed, s.cases)))
}

func scenarios() []scenario {
	all := []scenario{
		{name: "minimum, all 0.95", cases: 20, samples: 50, now: steady(0.95), green: 0.97, mostRed: 0.005},
		{name: "minimum, all 0.9", cases: 20, samples: 50, now: steady(0.9), mostRed: 0.05},
		{name: "minimum, all 0.85", cases: 20, samples: 50, now: steady(0.85), red: 0.88},
		{name: "minimum, one 0.8", cases: 20, samples: 50, now: oneOf(0.8, 0.95), red: 0.9},
		{name: "unchanged at 0.95", cases: 20, samples: 50, then: steady(0.95), now: steady(0.95), green: 0.96},
		{name: "unchanged, varied", cases: 20, samples: 50, then: varied(0), now: varied(0), green: 0.96},
		{name: "unchanged, 200 varied", cases: 200, samples: 50, then: varied(0), now: varied(0), green: 0.96},
		{name: "one 0.95 to 0.8", cases: 20, samples: 50, then: steady(0.95), now: oneOf(0.8, 0.95), red: 0.87},
		{name: "one 0.9 to 0.7", cases: 20, samples: 50, then: oneOf(0.9, 0.95), now: oneOf(0.7, 0.95), red: 0.92},
		{name: "one 1 to 0.8", cases: 20, samples: 50, then: steady(1), now: oneOf(0.8, 1), red: 0.95},
		{name: "one 1 to 0.9", cases: 20, samples: 50, then: steady(1), now: oneOf(0.9, 1)},
		{name: "one 1 to 0.9, of 300", cases: 20, samples: 50, approved: 300, then: steady(1), now: oneOf(0.9, 1), red: 0.93},
		{name: "all 0.95 to 0.9", cases: 20, samples: 50, then: steady(0.95), now: steady(0.9), red: 0.9},
		{name: "20 x 10, unchanged", cases: 20, samples: 10, then: varied(0), now: varied(0), green: 0.9, mostRed: 0.05},
		{name: "30 x 1, flawless", cases: 30, samples: 1, then: steady(1), now: steady(1), green: 1},
		{name: "600 x 1, unchanged at 0.8", cases: 600, samples: 1, then: steady(0.8), now: steady(0.8), green: 0.96},
		{name: "100 x 5, unchanged", cases: 100, samples: 5, then: varied(0), now: varied(0), green: 0.96},
		{name: "100 x 20, unchanged at 0.96", cases: 100, samples: 20, then: steady(0.96), now: steady(0.96), green: 0.96},
		{name: "500 x 1, unchanged, topped up", cases: 500, samples: 1, then: varied(0), now: varied(0), green: 0.96},
		{name: "500 x 1, one dies", cases: 500, samples: 1, then: steady(1), now: oneOf(0, 1), red: 1},
		{name: "run, 20 unchanged", cases: 20, samples: 50, quick: true, then: varied(0), now: varied(0), green: 0.97},
	}
	for _, rate := range []float64{0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.97, 0.98, 0.99, 0.995, 1} {
		all = append(all, scenario{
			name: fmt.Sprint("steady ", rate), cases: 20, samples: 50, then: steady(rate), now: steady(rate), mostRed: 0.05,
		})
	}
	for _, command := range []string{"eval", "run"} {
		for _, fall := range []float64{0, 0.03, 0.05, 0.1} {
			s := scenario{cases: 500, samples: 1, approved: 2, quick: command == "run", then: varied(0), now: varied(fall)}
			s.name = fmt.Sprintf("%s, 500 x 2 x 1, a fall of %v", command, fall)
			switch fall {
			case 0:
				s.green = 0.96
			case 0.1:
				s.red = 0.97
			}
			all = append(all, s)
		}
	}
	return all
}

func TestNights(t *testing.T) {
	nights := testenv.Size(20, 1000)
	// Few nights can show only a gross fault.
	leeway := float64(testenv.Size(15, 0)) / 100
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var green, red, wrongBound, calls float64
			for seed := range nights {
				cases := s.play(seed)
				for _, c := range cases {
					calls += float64(c.Tally.N)
				}
				switch plan.Conclude(cases) {
				case result.Fail:
					red++
				case result.Pass:
					green++
					if bound := plan.JudgeSuite(cases).MaxFall; bound != nil &&
						*bound < stat.Mean(s.then(seed, s.cases), nil)-stat.Mean(s.now(seed, s.cases), nil)-1e-9 {
						wrongBound++
					}
				}
			}
			n := float64(nights)
			t.Logf("%s: green %.1f%%, red %.1f%%, bound wrong %.1f%%, %.0f calls",
				s.name, 100*green/n, 100*red/n, 100*wrongBound/n, calls/n)
			if green/n < s.green-leeway || red/n < s.red-leeway || red/n > cmp.Or(s.mostRed, 1)+leeway ||
				wrongBound/n > 0.05+leeway {
				t.Fail()
			}
		})
	}
}

func TestTheEngineAgreesWithTheSimulatedNights(t *testing.T) {
	target := func(seed int, rates []float64) sampler.Target {
		return &runtest.Scripted{Answer: func(r sampler.Request) string {
			number, _ := strconv.Atoi(r.Case[1:])
			return map[bool]string{true: "good", false: "bad"}[passes(seed, rates)(plan.Draw{Case: number, Index: r.Index})]
		}}
	}
	for _, s := range scenarios() {
		if s.cases*s.samples > 1000 || !testenv.InCI() && !strings.Contains(s.name, "fall of 0.05") && s.name != "one 0.95 to 0.8" {
			continue
		}
		for seed := range testenv.Size(1, 2) {
			yaml := fmt.Sprintf("defaults: {samples: %d}", s.samples)
			spec := runtest.SuiteOf(t, yaml+runtest.TestsYAML(s.cases, runtest.WantsGood))
			if s.then != nil {
				runtest.ApproveWith(t, spec, target(approvalSeed+seed, s.then(seed, s.cases)), s.approved)
			}
			command := driftstat.Eval
			if s.quick {
				command = driftstat.Run
			}
			o := runtest.With(driftstat.Options{Target: target(seed, s.now(seed, s.cases))})
			r := runtest.Must(command(t.Context(), o, spec))(t)
			cases := s.play(seed)
			if want := plan.Conclude(cases); r.Verdict != want {
				t.Errorf("%s, night %d: %s, and %s when simulated: %s", s.name, seed, r.Verdict, want, r.Reason)
			}
			for i, c := range cases {
				if got := r.Cases[i]; got.Samples != c.Tally.N || got.Passes != c.Tally.Passes {
					t.Fatalf("%s, night %d: %s, and %+v when simulated", s.name, seed, runtest.Brief(got), c.Tally)
				}
			}
		}
	}
}

func TestPlanForecastsTheCallsOfANight(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
	for _, rate := range []float64{0.5, 0.95} {
		calls := 0.0
		const nights = 100
		for seed := range nights {
			for _, c := range (scenario{cases: 20, samples: 50, now: steady(rate)}).play(seed) {
				calls += float64(c.Tally.N) / nights
			}
		}
		forecast := runtest.Must(driftstat.Plan(driftstat.Options{}, result.Assumptions{Rate: rate}, s))(t)
		if math.Abs(forecast.ExpectedCalls/calls-1) > 0.05 {
			t.Errorf("at %v: %.0f calls were planned, and %.0f made", rate, forecast.ExpectedCalls, calls)
		}
		// At 0.95, one case in 22 has no failure among its first 60.
		if want := 20 * (240 - 180*math.Pow(rate, 60)); math.Abs(forecast.Approve.Calls-want) > 1 || forecast.Approve.MaxCalls != 4800 {
			t.Errorf("at %v: approve is to take %+v, want %.0f", rate, forecast.Approve, want)
		}
	}
}
