package drift

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/driftstat/driftstat/internal/measure"
)

// casesShare is the level of the tests of single cases, as a share of that of the suite's test.
const casesShare = 0.5

// testCases marks the cases whose own answers show a change, which the suite's
// statistics would hardly notice among many. It returns the least adjusted p-value.
func (t *trial) testCases(level float64) float64 {
	least := 1.0
	tails := tailCache{}
	for _, c := range t.tables {
		sharing := float64(len(t.tables)) / casesShare
		if sharing*tails.of(len(c.of), len(c.Now), len(c.Now), len(c.Now)) > level {
			continue // no outcome could be rare enough
		}
		if c.isReplayed() {
			continue
		}
		p := sharing * c.ownPValue(tails)
		c.changed = p <= level
		least = min(least, p)
	}
	return least
}

// isReplayed reports whether each output equals the earlier one of the same number.
func (t *table) isReplayed() bool {
	return !slices.ContainsFunc(t.Now, func(now Output) bool {
		isTwin := func(then Output) bool { return then.Sample == now.Sample && then.Text == now.Text }
		return !slices.ContainsFunc(t.Then, isTwin)
	})
}

// ownPValue asks whether this run's outputs crowd into some group of the case's answers: the least
// or the most typical ones, or those nearest to any one. The groups do not depend on which side an
// output is from, so Fisher's exact test holds for each, and Bonferroni's bound for them all.
func (t *table) ownPValue(tails tailCache) float64 {
	n := len(t.answers)
	now := make([]int, n)
	for _, a := range t.of[len(t.Then):] {
		now[a]++
	}
	var plain, near family
	order := make([]int, n)
	keys := make([]float64, n)
	// scan tries the answers whose key is at most each value in turn.
	scan := func(f *family, key func(int) float64) {
		for i := range order {
			order[i], keys[i] = i, key(i)
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		size, hits := 0, 0
		for i, a := range order[:n-1] {
			size += t.answers[a].count
			hits += now[a]
			if keys[a] != keys[order[i+1]] {
				f.add(tails.of(len(t.of), len(t.Now), size, hits))
			}
		}
	}
	for _, sign := range []float64{1, -1} {
		scan(&plain, func(a int) float64 { return sign * measure.Round(t.answers[a].likeness) })
	}
	for centre, a := range t.answers {
		plain.add(tails.of(len(t.of), len(t.Now), a.count, now[centre]))
		scan(&near, func(a int) float64 { return -float64(t.cosines[centre*n+a]) })
	}
	// The near groups are far more, and would otherwise take nearly all of the level.
	return 2 * min(plain.pValue(), near.pValue())
}

// A family is tests that share a level equally.
type family struct {
	tests int
	least float64
}

func (f *family) add(p float64) {
	if f.tests == 0 || p < f.least {
		f.least = p
	}
	f.tests++
}

func (f family) pValue() float64 {
	if f.tests == 0 {
		return 1
	}
	return float64(f.tests) * f.least
}

// A tailCache holds hypergeometric tails, which cases of one size share.
type tailCache map[[4]int]float64

// of returns the chance that a group of that size holds at least so many hits, if now of all the outputs are hits.
func (c tailCache) of(all, now, size, hits int) float64 {
	if hits*all <= size*now {
		return 1 // no more than expected
	}
	key := [4]int{all, now, size, hits}
	tail, known := c[key]
	if !known {
		ways := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
		for k := hits; k <= min(size, now); k++ {
			tail += math.Exp(ways(size, k) + ways(all-size, now-k) - ways(all, now))
		}
		c[key] = tail
	}
	return tail
}
