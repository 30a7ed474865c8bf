package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

const (
	// fewSamples is the number below which one case's interval is too rough to clear it.
	fewSamples = 5
	// fewCases is the number below which the paired t test is doubtful.
	fewCases = 20
)

// atMost allows for rounding, as an exact p-value can equal its level.
func atMost(p, level float64) bool { return p <= level*(1+1e-9) }

func significant(p float64) bool { return atMost(p, plan.Alpha) }

// A comparer holds what a Comparison is worked out from.
type comparer struct {
	*result.Comparison
	*field
	sides []*side
	given settings.Settings
	// race is nil unless the samples were drawn in rounds.
	race *plan.Race
	// all are the cases of any side, shared those of every side, and measured those with samples on each.
	all, shared, measured []match
}

// compare judges two sides as a pair, and ranks more.
func compare(sides []*side, given settings.Settings) *result.Comparison {
	c := &comparer{sides: sides, given: given, all: matchCases(sides), Comparison: &result.Comparison{
		Format: result.Format, Run: runOf(sides), Spend: spendOf(sides), By: given.By,
		Strict: given.Strict, Margin: *cmp.Or(given.Margin, new(plan.DefaultMargin)), Population: given.Population,
	}}
	c.shared = matchesWhere(c.all, match.shared)
	c.measured = matchesWhere(c.shared, match.measured)
	mayFail := func(own *sideCase) bool { return own.checks == nil || own.Case.HasCheck() }
	c.Unchecked = len(c.shared) > 0 && !slices.ContainsFunc(column(c.shared, len(sides)-1), mayFail)
	c.field = newField(sides, c.shared, c.By)
	if run := sides[0].run; run == sides[1].run {
		c.Log = &run.Path
		c.race = run.Race()
	}
	if c.race != nil {
		c.Sequential = &result.Sequential{Rounds: c.race.Rounds, MaxRounds: c.race.MaxRounds, Decided: c.race.Decided}
	}
	labels := []string{"baseline", "candidate"}
	if len(sides) == 2 && c.By == "" {
		judgePair(c)
	} else {
		labels = sideNames(sides)
		rank(c)
	}
	c.Best = c.name(c.best)
	c.Chosen = c.name(c.chosen)
	c.Warnings = append(sideWarnings(sides, labels, len(c.shared)), c.warnings()...)
	return c.Comparison
}

// runOf describes the last side's run, with the versions that answered on any side.
func runOf(sides []*side) result.Run {
	run := summary.RunOf(sides[len(sides)-1].run)
	for _, s := range sides {
		run.ServedModels = summary.Union(run.ServedModels, summary.RunOf(s.run).ServedModels)
	}
	return run
}

func spendOf(sides []*side) result.Spend {
	var runs []*engine.Run
	for _, s := range sides {
		runs = append(runs, s.run)
	}
	return summary.SpendOf(slices.Compact(runs)...)
}

// list gives the result its models and cases, with the sides in that order.
func (c *comparer) list(cases []match, order []int) {
	for _, i := range order {
		c.models[i].Dropped = c.race != nil && c.race.Dropped(i)
		c.Models = append(c.Models, c.models[i])
	}
	c.Cases = []result.CaseComparison{}
	for _, m := range cases {
		out := result.CaseComparison{Name: m.name}
		lowest, highest := math.Inf(1), 0.0
		for _, i := range order {
			own := m.sides[i]
			out.Counts = append(out.Counts, summary.CountsIn(own.CaseRun))
			// A path is unusual if it is not that of the baseline, or of the leader.
			out.SideFailures = append(out.SideFailures, summary.FailuresOf(own.CaseRun, m.sides[order[0]].UsualPath()))
			out.Details = append(out.Details, own.Detail())
			if own.Tally.N > 0 {
				lowest = min(lowest, own.Tally.Rate())
				highest = max(highest, own.Tally.Rate())
			}
		}
		out.Spread = max(0, highest-lowest)
		c.Cases = append(c.Cases, out)
	}
}

// whyUnmeasured returns "" if the sides can be judged.
func (c *comparer) whyUnmeasured() string {
	if len(c.shared) == 0 {
		return "The sides share no case. Cases are matched by name."
	}
	var erring []string
	for i, model := range c.models {
		if c.sides[i].run.CutShort || unfinished(column(c.shared, i)) {
			return "A run is unfinished."
		}
		if model.Standing == result.Unmeasured || len(c.measured) == 0 && model.Errors > 0 {
			erring = append(erring, fmt.Sprintf("%d of %s", model.Errors, model.Name))
		}
	}
	if len(erring) == 0 && len(c.measured) > 0 {
		return ""
	}
	return fmt.Sprintf("Too many samples ended in errors to judge, past max_error_rate: %s. "+
		"Fix the cause, or leave out those cases with --filter.", text.Some(erring, 3))
}

// onRatesAlone reports whether this is the log of a comparison that an earlier release
// judged. It keeps its verdict, which rested on nothing but the pass rates.
func (c *comparer) onRatesAlone() bool {
	run := c.sides[0].run
	return c.Log != nil && run.Header.Format < runlog.Format && !run.Rejudged
}

// whyUnsound says why no side can be cleared on these cases, or returns "".
// unlike names the cases whose checks may flatter the side in question.
func (c *comparer) whyUnsound(unlike []string) string {
	switch {
	case c.onRatesAlone():
		return ""
	case len(unlike) > 0:
		return fmt.Sprintf("The sides were held to different checks or thresholds (%s). "+
			"To score them alike, give the samples to driftstat compare with --suite.", text.Some(unlike, 3))
	case c.Population && len(c.measured) < fewCases:
		return fmt.Sprintf("A population needs at least %d cases, and here are %d. Add some, or leave out --population.",
			fewCases, len(c.measured))
	}
	return ""
}

// warnings say which cases the verdict leaves out, or may be too harsh on.
func (c *comparer) warnings() (warnings []warn.Warning) {
	if names := namesWhere(c.all, func(m match) bool { return !m.shared() }); len(names) > 0 {
		warnings = append(warnings, warn.New(warn.Unpaired,
			"not every side has %s, left out here (%s); sample all on the same cases",
			text.Count(len(names), "case"), text.Some(names, 10)))
	}
	unlike := namesWhere(c.shared, func(m match) bool { return !m.judgedAlike() })
	if len(unlike) > 0 && c.Verdict != result.Inconclusive {
		warnings = append(warnings, warn.New(warn.DifferentChecks,
			"the sides were held to different checks or thresholds (%s); give --suite to score them alike",
			text.Some(unlike, 3)))
	}
	return warnings
}

// rates returns one side's, of the measured cases.
func (c *comparer) rates(side int) []stats.CaseRate {
	return summary.RatesOf(runsOf(column(c.measured, side)))
}

// belowReference returns a sentence on where a side fails by itself, whatever the others did, or "".
func (c *comparer) belowReference(side int, subject string) string {
	below := namesWhere(c.shared, func(m match) bool { return m.sides[side].Verdict() == result.Fail })
	for _, s := range c.sides[side].suites {
		if summary.OfSuite(s).FloorVerdict == result.Fail {
			below = append(below, "the minimum of "+s.Suite.Name)
		}
	}
	if len(below) == 0 {
		return ""
	}
	return fmt.Sprintf(" By itself, %s would fail driftstat eval on %s.", subject, text.Some(below, 3))
}

func comparePopulation(baseline, candidate []stats.CaseRate, confidence float64) stats.Change {
	differences := make([]float64, len(baseline))
	for i := range baseline {
		differences[i] = candidate[i].Value() - baseline[i].Value()
	}
	return stats.ComparePopulation(differences, confidence)
}

func points(difference float64) string { return phrase.Number("%.3g points", 100*difference) }
