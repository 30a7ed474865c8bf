package approve

import (
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/stats"
)

// catchingPower is the chance with which a drop must fail a case to count as caught.
const catchingPower = 0.9

// A reach works out what an eval of one approved suite can catch.
type reach struct {
	// unchecked marks the cases that have no check. A floor would say only that few of their answers are blank.
	unchecked map[string]bool
	// held has the approvals that suit their cases, and rules those of the cases that eval holds to one, by name.
	held  map[string]*golden.Approval
	rules map[string]plan.Rule
	// spare is the budget that is left when every case is as approved.
	spare float64
	// means and catches are shared among the many cases that have the same rule.
	means   map[plan.Rule]float64
	catches map[plan.Rule]*float64
}

func newReach(whole *suite.Suite, baseline *golden.Baseline) *reach {
	r := &reach{
		held: map[string]*golden.Approval{}, rules: map[string]plan.Rule{},
		means: map[plan.Rule]float64{}, catches: map[plan.Rule]*float64{},
	}
	selected, err := settings.Settings{}.Select(whole)
	if err != nil {
		return r // every case is skipped
	}
	all := selected[0]
	all.Target.Provider = "" // a suite of recorded samples is described as if it were live
	tests := settings.TestsIn(all)
	rules := make([]*plan.Rule, len(all.Cases))
	r.unchecked = map[string]bool{}
	for i, c := range all.Cases {
		r.unchecked[c.Name] = !c.HasCheck() && baseline.Cases[c.Name] == nil
		if approval.Holds(all, c, baseline) {
			r.held[c.Name] = baseline.Approvals[c.Name]
		}
		held := r.held[c.Name]
		if c.Gate == suite.Observed {
			held = nil
		}
		rules[i] = new(eval.StoppingEarly(eval.FixedRule(c, held, tests), all, c))
	}
	plan.Fit(rules)
	var inRounds []*plan.Rule
	for i, rule := range rules {
		if rule.IsApproved() && rule.Kind == plan.Gate {
			r.rules[all.Cases[i].Name] = *rule
		}
		if rule.Drawing == plan.InRounds {
			inRounds = append(inRounds, rule)
		}
	}
	budget := plan.Budget(inRounds)
	r.spare = float64(budget)
	for _, c := range all.Cases {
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

func gateFor(rule plan.Rule) *stats.AdaptiveGate { return rule.Gate(plan.Tally{}) }

// of returns the named case's floor, and the highest rate at which eval catches it. Either may be nil.
func (r *reach) of(name string) (floor, catches *float64) {
	rule, held := r.rules[name]
	if !held || r.unchecked[name] {
		return nil, nil
	}
	if _, ok := r.catches[rule]; !ok {
		r.catches[rule] = summary.Known(gateFor(rule).Catches(catchingPower, int(r.spare+r.means[rule])))
	}
	return rule.Floor(plan.Tally{}), r.catches[rule]
}
