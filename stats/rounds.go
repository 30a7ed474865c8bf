package stats

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
)

const (
	// A round after the first takes a share of the calls left, and at least leastRound.
	roundShare = 16
	leastRound = 32
)

// An AdaptiveCase is a case's gate and its samples.
type AdaptiveCase struct {
	Gate  *AdaptiveGate
	Count Count
}

// AdaptiveBudget returns the calls that the cases of a run or a shard share,
// given the sum of their mean samples. Under 20 cases it adds a reserve, as
// equal shares would leave no room to follow up one suspect.
func AdaptiveBudget(shares, cases int) int {
	if cases == 0 {
		return 0
	}
	return max(shares, int(int64(shares)*int64(7*cases+60)/int64(10*cases)))
}

// NextRound returns the indices of the cases to take to their next checkpoint,
// those that look worst first. The run is over when there are none.
//
// Round one holds every case that is short of its first checkpoint. Later
// rounds choose among the undecided cases, and stay within callsLeft. Leave
// out a case that has stopped for another reason, and keep the others' order.
func NextRound(cases []AdaptiveCase, callsLeft int) []int {
	var round []int
	for i, c := range cases {
		if c.Count.N < c.Gate.Next(0) {
			round = append(round, i)
		}
	}
	if len(round) > 0 {
		return round
	}
	enough := max(leastRound, callsLeft/roundShare)
	calls := 0
	for i := range worstFirst(cases) {
		if calls >= enough {
			break
		}
		n := cases[i].Count.N
		step := cases[i].Gate.Next(n) - n
		if calls+step <= callsLeft {
			calls += step
			round = append(round, i)
		}
	}
	return round
}

// A tie is the cases that look equally bad, by index.
type tie struct {
	evidence float64
	cases    []int32
}

// worstFirst yields the indices of the cases that could use more samples. Ties keep their order.
func worstFirst(cases []AdaptiveCase) iter.Seq[int] {
	// A large suite's cases are in few different states, so only those are weighed and sorted.
	ties := map[float64]*tie{}
	tieOf := map[AdaptiveCase]*tie{}
	for i, c := range cases {
		tied, known := tieOf[c]
		if !known {
			tied = c.tieAmong(ties)
			tieOf[c] = tied
		}
		if tied != nil {
			tied.cases = append(tied.cases, int32(i))
		}
	}
	byEvidence := func(a, b *tie) int { return cmp.Compare(a.evidence, b.evidence) }
	return func(yield func(int) bool) {
		for _, tied := range slices.SortedFunc(maps.Values(ties), byEvidence) {
			for _, i := range tied.cases {
				if !yield(int(i)) {
					return
				}
			}
		}
	}
}

// tieAmong returns the case's tie, which it adds if it is new, or nil if the case can use no more samples.
func (c AdaptiveCase) tieAmong(ties map[float64]*tie) *tie {
	if c.Gate.Next(c.Count.N) == 0 || c.Gate.Decide(c.Count) != Undecided {
		return nil
	}
	// Whole millionths, so that every platform sorts alike.
	evidence := math.Round(1e6 * c.Gate.evidence(c.Count))
	tied := cmp.Or(ties[evidence], &tie{evidence: evidence})
	ties[evidence] = tied
	return tied
}
