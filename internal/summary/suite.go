package summary

import (
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// maxK is the most attempts that pass@k is given for.
const maxK = 10

// OfSuite describes one suite of a run.
func OfSuite(s *engine.SuiteRun) result.SuiteResult {
	out := result.SuiteResult{
		Name: s.Suite.Name, Provider: s.Suite.Target.Provider, Model: s.Suite.Target.Model,
		Path: s.Suite.Path, ServedModels: s.Account.Models,
		PassRate: meanRate(s.Cases), Floor: s.Suite.Floor,
	}
	if out.Floor > 0 {
		out.FloorVerdict = FloorVerdict(s.Cases, out.PassRate, out.Floor)
	}
	return out
}

// FloorVerdict holds the mean rate of the cases to min_suite_pass_rate.
func FloorVerdict(cases []*engine.CaseRun, rate stats.Estimate, floor float64) result.Verdict {
	low, high := rate.Low, rate.High
	if !slices.ContainsFunc(cases, func(c *engine.CaseRun) bool { return c.Case.Gate != suite.Observed }) {
		low, high = rate.Value, rate.Value
	}
	// A case without a sample counts for the suite in one bound, and against it in the other.
	measured := float64(len(CountsOf(cases))) / float64(len(cases))
	low *= measured
	high = high*measured + 1 - measured
	const rounding = 1e-9
	switch {
	case measured == 0:
		return result.Error
	case slices.ContainsFunc(cases, (*engine.CaseRun).Unfinished):
		return result.Inconclusive
	case high < floor-rounding:
		return result.Fail
	case low >= floor-rounding:
		return result.Pass
	}
	return result.Inconclusive
}

// CountsOf leaves out the cases that have no sample.
func CountsOf(cases []*engine.CaseRun) (counts []stats.Count) {
	for _, c := range cases {
		if c.Tally.N > 0 {
			counts = append(counts, c.Tally.Count)
		}
	}
	return counts
}

// RatesOf estimates the rates of the cases that have a sample, without the bias of early stopping.
func RatesOf(cases []*engine.CaseRun) (rates []stats.CaseRate) {
	type key struct {
		rule  plan.Rule
		tally plan.Tally
	}
	// Many cases end alike.
	known := map[key]stats.CaseRate{}
	for _, c := range cases {
		if c.Tally.N == 0 {
			continue
		}
		k := key{c.Rule, c.Tally}
		if _, ok := known[k]; !ok {
			known[k] = c.Rate()
		}
		rates = append(rates, known[k])
	}
	return rates
}

func meanRate(cases []*engine.CaseRun) stats.Estimate {
	if len(cases) == 1 {
		return cases[0].Rule.Interval(cases[0].Tally)
	}
	return stats.MeanCaseRate(RatesOf(cases), plan.Confidence)
}

// Totals sums up the cases.
func Totals(cases []*engine.CaseRun) result.Summary {
	s := result.Summary{
		Cases: len(cases), PassRate: meanRate(cases),
		PassAtK: map[int]float64{}, PassHatK: map[int]float64{},
	}
	fewest := maxK
	for _, c := range cases {
		if c.Tally.N > 0 {
			fewest = min(fewest, c.Tally.N)
		}
		s.Samples += c.Tally.N
		s.Passes += c.Tally.Passes
		s.Errors += c.Tally.Errors
		s.Retries += c.Digest.Faults.Retries
		s.RedrawnErrors += c.Digest.Faults.Redrawn
	}
	rates := RatesOf(cases)
	for k := 1; k <= maxK; k++ {
		var anyPasses, allPass float64
		for _, rate := range rates {
			anyPasses += rate.PassAtK(k)
			allPass += rate.PassHatK(k)
		}
		if len(rates) == 0 || k > fewest || math.IsNaN(allPass) {
			break
		}
		s.PassAtK[k] = anyPasses / float64(len(rates))
		s.PassHatK[k] = allPass / float64(len(rates))
	}
	return s
}

// SpendOf totals what the runs took.
func SpendOf(runs ...*engine.Run) result.Spend {
	var accounts []*digest.Account
	saved := 0
	for _, run := range runs {
		for _, s := range run.Suites {
			accounts = append(accounts, &s.Account)
			if !run.Rejudged {
				saved += callsSaved(s)
			}
		}
	}
	spend := digest.Spend(accounts...)
	spend.CallsSaved = saved
	return spend
}

// callsSaved returns how many fewer samples the suite drew than its caps allowed.
func callsSaved(s *engine.SuiteRun) int {
	if !s.StoppedEarly || s.Account.Draws == 0 {
		return 0
	}
	allowed := 0
	for _, c := range s.Cases {
		allowed += c.Tally.Next() + c.Digest.Faults.Redrawn
		// Only a verdict saves anything; samples still owed do not.
		if !c.Unfinished() && c.Rule.Verdict(c.Tally) != result.Error {
			allowed += c.Rule.Samples - c.Tally.N
		}
	}
	return max(0, allowed-s.Account.Draws)
}
