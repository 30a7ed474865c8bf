package stats

import (
	"cmp"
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
	for _, i := range worstFirst(cases) {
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

// worstFirst returns the indices of the cases that could use more samples.
func worstFirst(cases []AdaptiveCase) []int {
	var open []int
	evidence := make([]float64, len(cases))
	for i, c := range cases {
		if c.Gate.Next(c.Count.N) > 0 && c.Gate.Decide(c.Count) == Undecided {
			open = append(open, i)
			// Whole millionths, so that every platform sorts alike.
			evidence[i] = math.Round(1e6 * c.Gate.evidence(c.Count))
		}
	}
	slices.SortFunc(open, func(i, j int) int { return cmp.Or(cmp.Compare(evidence[i], evidence[j]), i-j) })
	return open
}
