// Package measure describes the named numbers that a sample has, such as its
// cost or a score: their units, their directions, how far each may move, and
// their summaries. It is pure.
//
// A name that this package does not know is a score, for which higher is better.
// So a number needs a row in the table below only if it is something else.
package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/driftstat/driftstat/internal/text"
)

// Values holds one sample's measures by name. Every value is finite.
type Values map[string]float64

// The names of the built-in measures.
const (
	Similarity   = "similarity"
	Cost         = "cost"
	Tokens       = "tokens"
	CachedTokens = "cached_tokens"
	CutShort     = "cut_short"
	Length       = "length"
	ToolCalls    = "tool_calls"
	Latency      = "latency"
	FirstText    = "first_text"
)

// A Unit says what a measure counts, and so how it is shown. A score has none.
type Unit string

// The units.
const (
	USD          Unit = "usd"
	Milliseconds Unit = "ms"
	Characters   Unit = "characters"
	Count        Unit = "count"
	// Share is 1 for a sample of which something is true, and otherwise 0.
	Share Unit = "share"
)

// A Direction says which way a measure is better.
type Direction string

// The directions. A measure that is better Neither way is held in both.
const (
	Higher  Direction = "higher"
	Lower   Direction = "lower"
	Neither Direction = "neither"
)

// A Measure describes one named number.
type Measure struct {
	Name   string
	Unit   Unit
	Better Direction
	// Skewed marks one that is never negative and has a long tail, so that its logarithm is tested.
	Skewed bool
	// Sparse marks one that is usually 0, and is then left out of a sample's Values.
	Sparse bool
	// Hold says how far the suite's mean may move from the approved one. Case
	// says the same of a single case's.
	Hold, Case Hold
}

// A Hold says how much worse than approved is too much. The zero Hold only reports.
type Hold struct {
	// On says that the measure is held at all.
	On bool `json:"on,omitempty"`
	// Share is of the approved mean, and Amount is in the measure's unit. A change must exceed both.
	Share  float64 `json:"share,omitempty"`
	Amount float64 `json:"amount,omitempty"`
	// Fails says that such a change fails the run. Otherwise its verdict is "changed".
	Fails bool `json:"fails,omitempty"`
}

func failsPast(share float64) Hold { return Hold{On: true, Share: share, Fails: true} }

// score describes similarity, and every name that builtIn lacks.
func score(name string) Measure {
	return Measure{Name: name, Better: Higher, Hold: failsPast(0.05), Case: failsPast(0.2)}
}

// builtIn is in the order in which reports list the measures, after the suite's own scores.
var builtIn = []Measure{
	score(Similarity),
	{Name: Cost, Unit: USD, Better: Lower, Skewed: true, Hold: failsPast(0.25)},
	{Name: Tokens, Unit: Count, Better: Lower, Skewed: true, Hold: failsPast(0.25)},
	{Name: CachedTokens, Unit: Count, Better: Neither, Sparse: true},
	{Name: CutShort, Unit: Share, Better: Lower, Sparse: true, Hold: failsPast(0)},
	{Name: Length, Unit: Characters, Better: Neither, Skewed: true, Hold: Hold{On: true, Share: 0.25}},
	{Name: ToolCalls, Unit: Count, Better: Neither, Sparse: true, Hold: Hold{On: true, Share: 0.25}},
	// Latency depends on the machine and the hour, so it fails a run only if the suite says so.
	{Name: Latency, Unit: Milliseconds, Better: Lower, Skewed: true, Hold: Hold{On: true, Share: 1, Amount: 250}},
	{Name: FirstText, Unit: Milliseconds, Better: Lower, Skewed: true, Hold: Hold{On: true, Share: 1, Amount: 250}},
}

// place is -1 for a suite's own score.
func place(name string) int {
	for i := range builtIn {
		if builtIn[i].Name == name {
			return i
		}
	}
	return -1
}

// Named returns the measure of that name, before a suite's [Settings] apply.
func Named(name string) Measure {
	if i := place(name); i >= 0 {
		return builtIn[i]
	}
	return score(name)
}

// BuiltIn reports whether the name is not free for a suite's own score.
func BuiltIn(name string) bool { return place(name) >= 0 }

// BuiltInNames lists the built-in measures.
func BuiltInNames() (names []string) {
	for _, m := range builtIn {
		names = append(names, m.Name)
	}
	return names
}

// Sorted returns the different names in the order of reports: the suite's own scores, and then the built-in ones.
func Sorted(names []string) []string {
	order := func(a, b string) int { return cmp.Or(place(a)-place(b), strings.Compare(a, b)) }
	return slices.Compact(slices.SortedFunc(slices.Values(names), order))
}

const longestName = 60

// CheckName says why a suite cannot give a score that name, or returns nil.
func CheckName(name string) error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case BuiltIn(name):
		return fmt.Errorf("%s is a built-in measure; give the score another name, such as %s_score", name, name)
	case text.Blank(name) || len(name) > longestName || strings.ContainsFunc(name, odd):
		return fmt.Errorf("%s cannot name a score; use a word or two, of up to %d bytes", text.Quote(name), longestName)
	}
	return nil
}

// In returns the measure's value in a sample, and whether the sample has one.
func (m Measure) In(sample Values) (float64, bool) {
	value, ok := sample[m.Name]
	return value, ok || m.Sparse
}

// Column returns the measure's values in the samples that have one.
func (m Measure) Column(samples []Values) (values []float64) {
	for _, sample := range samples {
		if value, ok := m.In(sample); ok {
			values = append(values, value)
		}
	}
	return values
}
