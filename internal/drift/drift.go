// Package drift tests whether answers are worded as earlier ones were, and says
// what changed. It needs no check and no model. docs/drift.md gives the method. It is pure.
package drift

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// level is the chance that the test of a whole suite calls unchanged answers changed. A run's suites share it.
const level = 0.01

// An Action is what a suite's on_change key says to do when its wording changes.
type Action string

// The actions.
const (
	Notice Action = "notice"
	Fail   Action = "fail"
	Ignore Action = "ignore"
)

// Settings is what a suite says of the test. A log's header stores it.
type Settings struct {
	// OnChange is "" unless it was typed.
	OnChange Action `json:"on_change,omitempty"`
	// Ignore holds patterns in Go's syntax. The text that they match is passed over.
	Ignore []string `json:"ignore,omitempty"`
}

// An Output is one sample's answer.
type Output struct {
	Sample int
	Text   string
}

// NewOutput keeps as much of an answer as the test and its report use.
func NewOutput(sample int, answer string) Output {
	const longest = 4000
	return Output{Sample: sample, Text: text.Clip(answer, longest)}
}

// MostOutputs returns how many outputs of each case are worth keeping, in a run of so many cases.
func MostOutputs(cases int) int {
	const fewest, most, inAll = 2, 20, 20_000
	return min(most, max(fewest, inAll/max(1, cases)))
}

// A Case holds the earlier answers and this run's, each by ascending sample.
// How many there are must not have depended on what they say.
type Case struct {
	Name      string
	Then, Now []Output
	// Unchecked says that nothing but its wording could fail it, which then does so by default.
	Unchecked bool
}

// A Suite is cases whose wording is tested together.
type Suite struct {
	// Name is for the result, and is "" if there is only one suite.
	Name     string
	Settings Settings
	Cases    []Case
	// Days are those on which the answers were given. An answer may name its own without being different.
	Days []time.Time
}

// byAction splits a suite that has no on_change into the cases that a change fails, and the others.
func (s Suite) byAction() []Suite {
	if s.Settings.OnChange != "" {
		return []Suite{s}
	}
	failed, noticed := s, s
	failed.Settings.OnChange = Fail
	failed.Cases = where(s.Cases, func(c Case) bool { return c.Unchecked })
	noticed.Cases = where(s.Cases, func(c Case) bool { return !c.Unchecked })
	return []Suite{failed, noticed}
}

// Test returns nil if no suite has enough answers for any change to be shown.
func Test(suites ...Suite) *result.Drift {
	var tested []Suite
	for _, s := range suites {
		s.Cases = where(s.Cases, func(c Case) bool { return min(len(c.Then), len(c.Now)) > 0 })
		tested = append(tested, where(s.byAction(), func(part Suite) bool {
			return part.Settings.OnChange != Ignore && canShowChange(part.Cases)
		})...)
	}
	if len(tested) == 0 {
		return nil
	}
	// The result leads with a suite whose change would fail the run.
	fails := func(s Suite) bool { return s.Settings.OnChange == Fail }
	tested = slices.Concat(where(tested, fails), slices.DeleteFunc(slices.Clone(tested), fails))

	d := &result.Drift{PValue: 1, Verdict: result.Pass, Phrases: []result.DriftPhrase{}, Cases: []result.DriftCase{}}
	sharing := float64(len(tested))
	for _, s := range tested {
		t := newTrial(s)
		p := sharing * min(t.pValue(level/sharing), t.testCases(level/sharing))
		d.PValue = min(d.PValue, measure.Round(p))
		d.Tested += len(s.Cases)
		if p <= level*(1+1e-9) {
			addChange(d, s, t.describe())
		}
	}
	d.Reason = cmp.Or(d.Reason, fmt.Sprintf("No change of wording was seen in %s.", text.Count(d.Tested, "case")))
	return d
}

func addChange(d *result.Drift, s Suite, found description) {
	if !d.Changed {
		d.Changed = true
		d.Verdict = result.Changed
		if s.Settings.OnChange == Fail {
			d.Verdict = result.Fail
		}
		d.Reason = found.sentence(s.Name)
	}
	if s.Name != "" && !slices.Contains(d.Suites, s.Name) {
		d.Suites = append(d.Suites, s.Name)
	}
	d.Ignore = cmp.Or(d.Ignore, found.ignore)
	for _, p := range found.phrases {
		p.Suite = s.Name
		d.Phrases = append(d.Phrases, p)
	}
	for _, c := range found.cases {
		c.Suite = s.Name
		d.Cases = append(d.Cases, c)
	}
}

// canShowChange reports whether the answers can be dealt in so many ways that the most extreme is rare enough.
func canShowChange(cases []Case) bool {
	var logWays float64
	for _, c := range cases {
		logWays += combin.LogGeneralizedBinomial(float64(len(c.Then)+len(c.Now)), float64(len(c.Now)))
	}
	// A deal and its mirror image are equally extreme.
	return logWays >= math.Log(2/level)
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
