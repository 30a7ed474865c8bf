package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// namesByVerdict lists the cases that have each verdict, the lowest rate first.
func namesByVerdict(r *result.Result) map[result.Verdict][]string {
	cases := make([]*result.CaseResult, len(r.Cases))
	for i := range r.Cases {
		cases[i] = &r.Cases[i]
	}
	slices.SortStableFunc(cases, func(a, b *result.CaseResult) int {
		return cmp.Compare(a.PassRate.Value, b.PassRate.Value)
	})
	named := map[result.Verdict][]string{}
	for _, c := range cases {
		name := c.Name
		if len(r.Suites) > 1 {
			name = c.Suite + "/" + name
		}
		named[c.Verdict] = append(named[c.Verdict], name)
	}
	return named
}

// FloorWith describes the last suite whose floor has the verdict, or returns "".
func FloorWith(r *result.Result, verdict result.Verdict, relation string) string {
	for _, s := range slices.Backward(r.Suites) {
		if s.FloorVerdict == verdict {
			return fmt.Sprintf("the mean pass rate of %s, %s, %s its floor of %s",
				s.Name, phrase.Percent(s.PassRate.Value), relation, phrase.Percent(s.Floor))
		}
	}
	return ""
}

// conclude gives the gravest verdict that applies, and says why.
func conclude(r *result.Result, run *engine.Run) (result.Verdict, string) {
	unfinished := run.Unfinished() && !run.Rejudged
	named := namesByVerdict(r)
	share := func(v result.Verdict) string { return shareOf(r, len(named[v])) }
	belowFloor := FloorWith(r, result.Fail, "is below")
	nearFloor := FloorWith(r, result.Inconclusive, "may be either side of")
	byMeasure := countCases(r, func(c result.CaseResult) bool { return slices.ContainsFunc(c.Measures, failedMeasure) })
	switch {
	case len(r.Cases) == 0:
		return result.Pass, "This shard has no case."
	case len(named[result.Fail]) > byMeasure:
		failed := fmt.Sprintf("%s failed: %s.", share(result.Fail), text.Some(named[result.Fail], 3))
		failedWhole := func(m result.Measure) bool { return m.Verdict == result.Fail && !m.OnlyCases }
		if i := slices.IndexFunc(r.Measures, failedWhole); i >= 0 {
			failed += " Also, " + phrase.Move(r.Measures[i].Name, *r.Measures[i].Approved, r.Measures[i].Value) + "."
		}
		return result.Fail, failed
	case movesOf(r, result.Fail) != "":
		return result.Fail, "It is worse than when approved: " + movesOf(r, result.Fail) + "."
	case belowFloor != "":
		return result.Fail, "The suite failed: " + belowFloor + "."
	case !unfinished && r.Together != nil && r.Together.Failed:
		return result.Fail, "The suite as a whole fell, though no one case shows it: " + suiteRates(r) + "."
	case unfinished:
		return result.Error, "The run is unfinished, and no case has failed so far."
	case len(named[result.Error]) > 0:
		return result.Error, fmt.Sprintf("%s could not be measured: %s.",
			share(result.Error), text.Some(named[result.Error], 3))
	case len(named[result.Inconclusive]) > 0:
		return result.Inconclusive, doubtAbout(r, run, named[result.Inconclusive])
	case r.Together != nil && r.Together.Verdict == result.Inconclusive:
		return result.Inconclusive, doubtAboutSuite(r, run)
	case nearFloor != "":
		return result.Inconclusive, "No case failed, but " + nearFloor + ". To settle it, " + moreSamples(run) + "."
	case movesOf(r, result.Changed) != "":
		return result.Changed, "Nothing failed, but " + movesOf(r, result.Changed) + "."
	}
	return result.Pass, guarantee(r)
}

// deferToMerge keeps a shard that passed from claiming what only the whole run can show.
func deferToMerge(r *result.Result, run *engine.Run) {
	if run.Header.Options.Shard != "" && r.Verdict == result.Pass && len(r.Cases) > 0 {
		r.Reason = "No case of this shard failed by its own pass rate. " +
			"The suite as a whole, its measures and its wording are judged only by driftstat merge."
	}
}

func shareOf(r *result.Result, cases int) string {
	return fmt.Sprintf("%d of %s", cases, text.Count(len(r.Cases), "case"))
}

func countCases(r *result.Result, is func(result.CaseResult) bool) (n int) {
	for _, c := range r.Cases {
		if is(c) {
			n++
		}
	}
	return n
}

func approved(c result.CaseResult) bool { return c.Approved != nil }

// referenceWord says what the cases in the suite's test were held to.
func referenceWord(r *result.Result) string {
	byMinimum := countCases(r, func(c result.CaseResult) bool { return c.Gate == result.AdaptiveGate })
	switch {
	case byMinimum == 0:
		return "when approved"
	case countCases(r, approved) == 0:
		return "as the minimum"
	}
	return "by their approvals and minimums"
}

func suiteRates(r *result.Result) string {
	return fmt.Sprintf("%s passed, against %s %s",
		phrase.Percent(r.Together.Rate), phrase.Percent(r.Together.Reference), referenceWord(r))
}

// fallInPoints rounds the bound up, so that it stays true.
func fallInPoints(r *result.Result) string {
	return text.Count(max(1, int(math.Ceil(100**r.Together.MaxFall))), "point")
}

// guarantee says what a green run shows, and what it does not.
func guarantee(r *result.Result) string {
	speaksForAll := r.Together != nil && r.Together.MaxFall != nil
	var floored, passed, ungated, unproven int
	for _, c := range r.Cases {
		switch {
		case c.Gate == result.NoGate:
			ungated++
		case c.Floor != nil && *c.Floor == 0:
			unproven++
		case c.Floor != nil:
			floored++
		case speaksForAll && (c.Gate == result.ApprovedGate || c.Gate == result.AdaptiveGate):
		default:
			passed++
		}
	}
	var claims []string
	switch {
	case speaksForAll:
		claims = append(claims, "the suite is holding up: "+suiteRates(r))
		claims = append(claims, "a fall of over "+fallInPoints(r)+" is ruled out")
	case floored > 0 && r.Together != nil:
		claims = append(claims, holdingUp(r, floored)+": "+suiteRates(r))
	case floored > 0:
		claims = append(claims, holdingUp(r, floored))
	}
	if passed > 0 {
		claims = append(claims, shareOf(r, passed)+" passed")
	}
	if unproven > 0 {
		claims = append(claims, text.Count(unproven, "case")+" passed too rarely when approved for a fall to show")
	}
	if floor := FloorWith(r, result.Pass, "meets"); floor != "" && ungated > 0 {
		claims = append(claims, floor)
	}
	if ungated > 0 {
		claims = append(claims, text.Count(ungated, "case")+" had no gate of "+pronoun(ungated)+" own")
	}
	sentence := strings.Join(claims, "; ") + "."
	sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
	if weak := countCases(r, func(c result.CaseResult) bool { return c.Change == result.StillWeak }); weak > 0 {
		sentence += fmt.Sprintf(" Still weak, as approved: %s.", text.Count(weak, "case"))
	}
	if worse := countCases(r, func(c result.CaseResult) bool { return c.Change == result.LooksWorse }); worse > 0 {
		sentence += fmt.Sprintf(" Lower, on too few samples to tell: %s.", text.Count(worse, "case"))
	}
	return sentence
}

// holdingUp is the plain claim for cases that are shown to be above their floors. Reports give the floors apart.
func holdingUp(r *result.Result, cases int) string {
	switch {
	case cases < len(r.Cases) && cases == 1:
		return shareOf(r, cases) + " is holding up"
	case cases < len(r.Cases):
		return shareOf(r, cases) + " are holding up"
	case cases == 1:
		return "the case is holding up"
	}
	return fmt.Sprintf("all %d cases are holding up", cases)
}

func pronoun(n int) string {
	if n == 1 {
		return "its"
	}
	return "their"
}
