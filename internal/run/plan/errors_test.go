package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// greenNights plays nights of 20 perfect cases, each with its own approval of 60 samples, and
// returns the share that pass. Calls end in errors at one rate when approved, and at another since.
func greenNights(whenApproved float64, since func(number int) float64) float64 {
	nights := testenv.Size(200, 1000)
	random := rand.New(rand.NewPCG(1, 2))
	errorsAmong := func(samples int, rate float64) (errors int) {
		for range samples {
			for random.Float64() < rate {
				errors++
			}
		}
		return errors
	}
	green := 0
	for range nights {
		rules := make([]Rule, 20)
		fitted := make([]*Rule, len(rules))
		for i := range rules {
			approved := Reference{Approved: stats.Count{Passes: 60, N: 60}, ApprovedErrors: errorsAmong(60, whenApproved)}
			rules[i] = Held(approved, len(rules))
			rules[i].Drawing, rules[i].Samples = InRounds, 50
			fitted[i] = &rules[i]
		}
		Fit(fitted)
		cases := Play(fitted, func(Draw) bool { return true })
		passes := Conclude(cases) == result.Pass
		errors := make([]int, len(cases))
		for i, c := range cases {
			errors[i] = errorsAmong(c.Tally.N, since(i))
			passes = passes && !c.Rule.ErrorsUndoPass(c.Tally, errors[i])
		}
		if passes && !ErrorsUndoSuite(cases, errors) {
			green++
		}
	}
	return float64(green) / float64(nights)
}

func TestOnlyErrorsBeyondTheApprovedShareUndoAPass(t *testing.T) {
	for _, c := range []struct{ approved, all, one, least, most float64 }{
		{0.003, 0.003, 0.003, 0.96, 1},
		{0.01, 0.01, 0.01, 0.96, 1},
		{0.05, 0.05, 0.05, 0.96, 1},
		{0, 0.15, 0.15, 0, 0},
		{0, 0.05, 0.05, 0, 0.02},
		{0.02, 0.1, 0.1, 0, 0.05},
		{0, 0, 0.3, 0, 0.15},
	} {
		green := greenNights(c.approved, func(number int) float64 {
			if number == 7 {
				return c.one
			}
			return c.all
		})
		if t.Logf("%+v: %.3f", c, green); green < c.least || green > c.most {
			t.Errorf("%+v: %.3f of the nights are green", c, green)
		}
	}
}

func TestErrorsUndoAPassWithoutAnApproval(t *testing.T) {
	for _, c := range []struct {
		rule                    Rule
		passes, samples, errors int
		undone                  bool
	}{
		{Rule{Kind: Observed, Samples: 20}, 19, 20, 1, false},
		{Rule{Kind: Observed, Samples: 20}, 18, 20, 1, true},
		{Rule{Kind: AnyPass, Samples: 1}, 1, 1, 1, true},
		{Rule{Kind: AnyPass, Samples: 2}, 1, 1, 1, false},
		{Rule{Kind: Gate, Samples: 50}, 50, 50, 2, false},
		{Rule{Kind: Gate, Samples: 50}, 45, 50, 5, true},
	} {
		c.rule.MinRate, c.rule.Tests = 0.9, 1
		if c.rule.ErrorsUndoPass(Tally{Count: stats.Count{Passes: c.passes, N: c.samples}}, c.errors) != c.undone {
			t.Errorf("%+v", c)
		}
	}
}
