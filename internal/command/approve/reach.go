package approve

import (
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/stats"
)

// catchingPower is the chance with which a drop must fail a case to count as caught.
const catchingPower = 0.9

// A reach works out what an eval of one approved suite can catch.
type reach struct {
	// cases and rules are by name. A case that eval holds to no approval has no rule.
	cases map[string]*suite.Case
	rules map[string]plan.Rule
	// spare is the budget that is left when every case is as approved.
	spare float64
	// means and catches are shared among the many cases that have the same rule.
	means   map[plan.Rule]float64
	catches map[plan.Rule]*float64
}

func newReach(whole *suite.Suite, baseline *golden.Baseline) *reach {
	r := &reach{
		cases: map[string]*suite.Case{}, rules: map[string]plan.Rule{},
		means: map[plan.Rule]float64{}, catches: map[plan.Rule]*float64{},
	}
	selected, err := settings.Settings{}.Select(whole)
	if err != nil {
		return r // every case is skipped
	}
	night := selected[0]
	night.Target.Provider = "" // a suite of recorded samples is described as if it were live
	tests := settings.TestsIn(night)
	rules := make([]*plan.Rule, len(night.Cases))
	for i, c := range night.Cases {
		r.cases[c.Name] = c
		var held *golden.Approval
		if !typesOtherGate(c) && ApprovalHolds(night, c, baseline) {
			held = baseline.Approvals[c.Name]
		}
		rules[i] = new(eval.StoppingEarly(eval.FixedRule(c, held, tests), night, c))
	}
	plan.Fit(rules)
	var inRounds []plan.Rule
	for i, rule := range rules {
		if rule.IsApproved() {
			r.rules[night.Cases[i].Name] = *rule
		}
		if rule.Drawing == plan.InRounds {
			inRounds = append(inRounds, *rule)
		}
	}
	budget := plan.Budget(inRounds)
	r.spare = float64(budget)
	for _, c := range night.Cases {
		rule := r.rules[c.Name]
		if rule.Drawing != plan.InRounds {
			continue
		}
		if _, ok := r.means[rule]; !ok {
			r.means[rule] = gateFor(rule).MeanSamples(rule.Approved.Rate(), budget)
		}
		r.spare -= r.means[rule]
	}
	return r
}

func typesOtherGate(c *suite.Case) bool { return c.Gate != suite.Adaptive }

func gateFor(rule plan.Rule) *stats.AdaptiveGate { return rule.Gate(plan.Tally{}) }

// of returns the named case's floor, and the highest rate at which eval catches it. Either may be nil.
func (r *reach) of(name string) (floor, catches *float64) {
	rule, held := r.rules[name]
	if !held {
		return nil, nil
	}
	if _, ok := r.catches[rule]; !ok {
		r.catches[rule] = summary.Known(gateFor(rule).Catches(catchingPower, int(r.spare+r.means[rule])))
	}
	return rule.Floor(plan.Tally{}), r.catches[rule]
}

// doubts reports an approved case that eval will not hold to its approval, or cannot fail.
func (r *reach) doubts(name string) []warn.Warning {
	c := r.cases[name]
	_, catches := r.of(name)
	switch {
	case c == nil:
	case typesOtherGate(c):
		return []warn.Warning{warn.About(name, warn.ApprovalUnused,
			"it has gate: %s, so its approval does not apply; remove that line, or give eval --gate adaptive", c.Gate)}
	case catches == nil && r.rules[name].Role != plan.Relies:
		return []warn.Warning{warn.About(name, warn.CannotFail,
			"it has too few approved passes for any drop to fail it; mend it, or approve it on more samples")}
	}
	return nil
}
