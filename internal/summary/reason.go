package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// namesByVerdict lists the cases that have each verdict, the lowest rate first.
func namesByVerdict(r *result.Result) map[result.Verdict][]string {
	byRate := func(a, b result.CaseResult) int { return cmp.Compare(a.PassRate.Value, b.PassRate.Value) }
	named := map[result.Verdict][]string{}
	for _, c := range slices.SortedStableFunc(slices.Values(r.Cases), byRate) {
		if len(r.Suites) > 1 {
			c.Name = c.Suite + "/" + c.Name
		}
		named[c.Verdict] = append(named[c.Verdict], c.Name)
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
func conclude(r *result.Result, unfinished bool) (result.Verdict, string) {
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
		if moves := movesOf(r, result.Fail, false); moves != "" {
			failed += " Also, " + moves + "."
		}
		return result.Fail, failed
	case movesOf(r, result.Fail, true) != "":
		return result.Fail, "It is worse than when approved: " + movesOf(r, result.Fail, true) + "."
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
		return result.Inconclusive, doubtAbout(r, named[result.Inconclusive])
	case r.Together != nil && r.Together.Verdict == result.Inconclusive:
		return result.Inconclusive, doubtAboutSuite(r)
	case nearFloor != "":
		return result.Inconclusive, "No case failed, but " + nearFloor + ". More samples would settle it: raise --samples."
	case movesOf(r, result.Changed, true) != "":
		return result.Changed, "Nothing failed, but " + movesOf(r, result.Changed, true) + "."
	}
	return result.Pass, guarantee(r)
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

// doubtAboutSuite explains a run whose samples leave room for a fall of the whole suite.
func doubtAboutSuite(r *result.Result) string {
	remedy := "raise --samples"
	if countCases(r, approved) > 0 {
		remedy = "raise --samples, here and in driftstat approve"
	}
	return fmt.Sprintf("%s, and so few samples leave room for a fall of %s. More would settle it: %s.",
		suiteRates(r), fallInPoints(r), remedy)
}

// doubtAbout explains a run in which no case failed and the named ones are inconclusive, and says what would settle it.
func doubtAbout(r *result.Result, names []string) string {
	doubt := fmt.Sprintf("No case failed, but %s could not be shown to be fine: %s.",
		shareOf(r, len(names)), text.Some(names, 3))
	if slices.ContainsFunc(r.Warnings, func(w result.Warning) bool { return w.Code == warn.NotCalibrated }) {
		return doubt + " A threshold that is only a guess cannot tell whether outputs are near enough to a golden. " +
			"If they are good, settle it with driftstat approve."
	}
	unapproved := func(c result.CaseResult) bool { return c.Verdict == result.Inconclusive && !approved(c) }
	if countCases(r, unapproved) > 0 && r.Command == runlog.Eval {
		return doubt + " To settle it, raise --samples, or accept the rates as they are with driftstat approve."
	}
	return doubt + " To settle it, raise --samples, or give those cases all the calls with --filter."
}

// guarantee says what a green run shows, and what it does not.
func guarantee(r *result.Result) string {
	speaksForAll := r.Together != nil && r.Together.MaxFall != nil
	var floors []float64
	var passed, ungated, unproven int
	for _, c := range r.Cases {
		switch {
		case c.Gate == result.NoGate:
			ungated++
		case c.Floor != nil && *c.Floor == 0:
			unproven++
		case c.Floor != nil:
			floors = append(floors, *c.Floor)
		case speaksForAll && (c.Gate == result.ApprovedGate || c.Gate == result.AdaptiveGate):
		default:
			passed++
		}
	}
	var claims []string
	if speaksForAll {
		claims = append(claims, suiteRates(r), "a fall of over "+fallInPoints(r)+" is ruled out")
	}
	if len(floors) > 0 {
		claims = append(claims, floorClaim(floors, len(r.Cases)))
	}
	if passed > 0 {
		claims = append(claims, shareOf(r, passed)+" passed")
	}
	if unproven > 0 {
		claims = append(claims, text.Count(unproven, "case")+" had too little approved to show a floor")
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

// floorClaim states the floors of those of the run's cases that have one.
func floorClaim(floors []float64, cases int) string {
	subject := "no case is"
	if len(floors) < cases {
		subject = fmt.Sprintf("%d of %s are not", len(floors), text.Count(cases, "case"))
	}
	lowest, highest := slices.Min(floors), slices.Max(floors)
	from, to := phrase.WholePercent(lowest), phrase.WholePercent(highest)
	switch {
	case lowest == highest:
		return fmt.Sprintf("%s below %s", subject, from)
	case len(floors) < cases:
		return fmt.Sprintf("%s below their floors, which run from %s to %s", subject, from, to)
	}
	return fmt.Sprintf("%s below its floor; the floors run from %s to %s", subject, from, to)
}

func pronoun(n int) string {
	if n == 1 {
		return "its"
	}
	return "their"
}
