package compare

import (
	"slices"

	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/stats"
)

// A match is one case on each side, or nil for a side that lacks it.
type match struct {
	name  string
	sides []*sideCase
}

// matchCases matches cases by name, in the order in which the sides first have
// them. A name that several of a side's suites use is told apart by its suite's.
func matchCases(sides []*side) []match {
	ambiguous := map[string]bool{}
	for _, s := range sides {
		seen := map[string]bool{}
		for _, c := range s.cases {
			ambiguous[c.name] = ambiguous[c.name] || seen[c.name]
			seen[c.name] = true
		}
	}
	var matches []match
	// places lists the matches of each name: suites can share a name too.
	places := map[string][]int{}
	for i, s := range sides {
		uses := map[string]int{}
		for _, c := range s.cases {
			name := c.name
			if ambiguous[name] {
				name = c.suite.Name + "/" + name
			}
			if uses[name] == len(places[name]) {
				places[name] = append(places[name], len(matches))
				matches = append(matches, match{name: name, sides: make([]*sideCase, len(sides))})
			}
			matches[places[name][uses[name]]].sides[i] = c
			uses[name]++
		}
	}
	return matches
}

// shared reports whether every side has the case.
func (m match) shared() bool { return !slices.Contains(m.sides, nil) }

// measured reports whether every side has a sample of a shared case.
func (m match) measured() bool {
	return !slices.ContainsFunc(m.sides, func(c *sideCase) bool { return c.Tally.N == 0 })
}

// dropsChecks reports whether a case is known to lack a check or a threshold that another was held to.
func (c *sideCase) dropsChecks(other *sideCase) bool {
	return c.checks != nil && slices.ContainsFunc(other.checks, func(key string) bool {
		return !slices.Contains(c.checks, key)
	})
}

// judgedAlike reports whether all sides were held to the same checks, as far as is known.
func (m match) judgedAlike() bool {
	return !slices.ContainsFunc(m.sides, func(c *sideCase) bool { return slices.ContainsFunc(m.sides, c.dropsChecks) })
}

// namesWhere lists the cases of which is holds.
func namesWhere(matches []match, is func(match) bool) (names []string) {
	for _, m := range matches {
		if is(m) {
			names = append(names, m.name)
		}
	}
	return names
}

func matchesWhere(matches []match, is func(match) bool) []match {
	return slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return !is(m) })
}

// column returns one side's cases.
func column(matches []match, side int) []*sideCase {
	cases := make([]*sideCase, len(matches))
	for i, m := range matches {
		cases[i] = m.sides[side]
	}
	return cases
}

// baseline and candidate are the sides of a pair.
func (m match) baseline() *sideCase  { return m.sides[0] }
func (m match) candidate() *sideCase { return m.sides[1] }

// newlyViolated reports whether the candidate broke an invariant that the baseline kept.
func (m match) newlyViolated() bool {
	return slices.ContainsFunc(m.candidate().Digest.Failures, func(broken *digest.FailureGroup) bool {
		sameCheck := func(group *digest.FailureGroup) bool { return group.Check == broken.Check }
		return broken.Require && !slices.ContainsFunc(m.baseline().Digest.Failures, sameCheck)
	})
}

func unfinished(cases []*sideCase) bool {
	return slices.ContainsFunc(cases, func(c *sideCase) bool { return c.Unfinished() })
}

// tooManyErrors reports whether the cases bear more errors than they may, singly or together.
func tooManyErrors(cases []*sideCase) bool {
	whole := plan.Rule{Drawing: plan.Stored}
	var total plan.Tally
	for _, c := range cases {
		if c.TooManyErrors() {
			return true
		}
		// A case that stopped early was allowed the errors of its whole cap.
		total.N += max(c.Tally.N, c.Rule.Cap(c.Tally)-c.Tally.Errors)
		total.Errors += c.Tally.Errors
		whole.MaxErrorRate = max(whole.MaxErrorRate, c.Rule.MaxErrorRate)
	}
	return total.Errors > whole.MaxErrors(total)
}

// errsMore reports whether own's calls end in errors significantly more often
// than other's. Bad answers that arrive as errors would then flatter its rate.
func errsMore(own, other []*sideCase) bool {
	if hiddenErrors(own) == 0 {
		return false
	}
	answered := func(cases []*sideCase) (counts []stats.Count) {
		for _, c := range cases {
			counts = append(counts, stats.Count{Passes: c.Tally.N, N: c.Tally.N + c.HiddenErrors()})
		}
		return counts
	}
	return significant(stats.MoreErrors(answered(other), answered(own)))
}

func hiddenErrors(cases []*sideCase) (errors int) {
	for _, c := range cases {
		errors += c.HiddenErrors()
	}
	return errors
}

// ratesCountingErrors returns the cases' rates if their hidden errors were
// failures. Each case must have a sample or such an error.
func ratesCountingErrors(cases []*sideCase) []stats.CaseRate {
	rates := make([]stats.CaseRate, len(cases))
	for i, c := range cases {
		if c.Tally.N == 0 {
			rates[i] = stats.NewCaseRate(stats.Count{N: c.HiddenErrors()}, nil, false)
		} else {
			rates[i] = c.Rate().CountingErrors(c.HiddenErrors())
		}
	}
	return rates
}

// countable returns the shared cases that have a rate on every side once errors count as failures.
func countable(shared []match) []match {
	return slices.DeleteFunc(slices.Clone(shared), func(m match) bool {
		return slices.ContainsFunc(m.sides, func(c *sideCase) bool { return c.Tally.N+c.HiddenErrors() == 0 })
	})
}
