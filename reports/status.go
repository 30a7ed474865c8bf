package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/result"
)

// A status is the label that a case or a result is shown with. It is its
// verdict, unless that would claim too much or say too little.
type status struct {
	// Word is in capitals if it needs action, so that this shows without colour.
	Word string
	Tone tone
	// rank is lowest for the gravest.
	rank int
}

// A tone decides a status's colour and sign. It is also a class of the HTML report.
type tone string

const (
	bad     tone = "bad"
	broken  tone = "broken"
	doubt   tone = "doubt"
	neutral tone = "neutral"
	good    tone = "good"
)

// The statuses that are no verdict.
var (
	newlyFailing = status{"NEWLY FAILING", bad, 0}
	refused      = status{"REFUSED", bad, 1}
	weak         = status{"weak", doubt, 4}
	tooLoose     = status{"too loose", doubt, 4}
	worse        = status{"worse", doubt, 5}
	notGated     = status{"not gated", neutral, 6}
	stillWeak    = status{"still weak", neutral, 7}
	better       = status{"better", neutral, 7}
	fixed        = status{"fixed", good, 8}
	same         = status{"same", neutral, 8}
)

// statusOf labels a verdict. One that it does not know is never shown as good.
func statusOf(v result.Verdict) status {
	word := strings.ReplaceAll(string(v), "_", " ")
	switch v {
	case result.Fail, result.Regressed, result.Decayed:
		return status{strings.ToUpper(word), bad, 1}
	case result.Error:
		return status{"ERROR", broken, 2}
	case result.Changed:
		return status{word, doubt, 3}
	case result.Improved:
		return status{word, good, 3}
	case result.NoWorse, result.Steady, result.Ranked:
		return status{word, good, 9}
	case result.Pass:
		return status{word, good, 11}
	}
	return status{word, doubt, 5}
}

func (s status) needsAction() bool { return s.Tone == bad || s.Tone == broken }

// Key names the status in the HTML report's filters.
func (s status) Key() string { return strings.ReplaceAll(strings.ToLower(s.Word), " ", "_") }

// worstFirst returns the items sorted by status, and then by ascending score.
func worstFirst[T any](items []T, statusOf func(T) status, score func(T) float64) []T {
	type ranked struct {
		index, rank int
		score       float64
	}
	order := make([]ranked, len(items))
	for i, item := range items {
		order[i] = ranked{i, statusOf(item).rank, score(item)}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(a.rank-b.rank, cmp.Compare(a.score, b.score), a.index-b.index)
	})
	return mapped(order, func(r ranked) T { return items[r.index] })
}

// A tally counts the items that have one status.
type tally struct {
	status
	Count int
}

// tallies counts the items by status, in order of first appearance.
func tallies[T any](items []T, statusOf func(T) status) (counted []tally) {
	for _, item := range items {
		s := statusOf(item)
		i := slices.IndexFunc(counted, func(t tally) bool { return t.status == s })
		if i < 0 {
			i = len(counted)
			counted = append(counted, tally{status: s})
		}
		counted[i].Count++
	}
	return counted
}

// byStatus returns such as "2 FAIL, 8 pass".
func byStatus[T any](items []T, statusOf func(T) status) string {
	phrase := func(t tally) string { return fmt.Sprintf("%d %s", t.Count, t.Word) }
	return strings.Join(mapped(tallies(items, statusOf), phrase), ", ")
}
