package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Shuffler deals one case's samples to its two sides at random. Shuffling
// within each case keeps the differences between cases out of a test.
type Shuffler struct {
	random *rand.Rand
	order  []int32
}

// NewShuffler returns one for n samples. Its deals depend only on the seed, which should differ between cases.
func NewShuffler(n int, seed uint64) *Shuffler {
	s := &Shuffler{random: rand.New(rand.NewPCG(seed, 0x9e3779b97f4a7c15*(seed+1))), order: make([]int32, n)}
	for i := range s.order {
		s.order[i] = int32(i)
	}
	return s
}

// Deal returns the indexes of k different samples. The next deal overwrites them.
func (s *Shuffler) Deal(k int) []int32 {
	for i := range k {
		j := i + s.random.IntN(len(s.order)-i)
		s.order[i], s.order[j] = s.order[j], s.order[i]
	}
	return s.order[:k]
}

// Sides holds the values of one case's samples, before and after a change. Neither may be empty.
type Sides struct{ Before, After []float64 }

// enoughExceeding is how many shuffles as extreme as the data end a test (Besag
// and Clifford, 1991). A large p-value is then settled in a few dozen.
const enoughExceeding = 20

// ShufflesFor returns how many shuffles a test at that level needs, to lose almost no power.
func ShufflesFor(level float64) int {
	const most = 200_000
	return int(min(most, math.Ceil(enoughExceeding/level)))
}

// PermuteMeans tests whether the sum over cases of the mean after, less the mean
// before, is larger than shuffling the labels within each case would make it.
// It returns the one-sided p-value, from at most that many shuffles. The test
// assumes nothing of the values' distribution, and ties do it no harm.
func PermuteMeans(cases []Sides, shuffles int) float64 {
	var hands []hand
	var observed, scale float64
	for i, c := range cases {
		if h, varies := newHand(c, uint64(i)); varies {
			hands = append(hands, h)
			observed += h.observed
			scale += float64(h.size) * h.variance
		}
	}
	if len(hands) == 0 {
		return 1
	}
	// A plain change needs no shuffles, and its p-value may be smaller than they could show.
	if bound := tailBound(hands, observed, scale); bound*float64(shuffles) <= 1 {
		return bound
	}
	// Equal sums may differ in their last digits when their terms come in another order.
	observed -= 1e-9 * math.Sqrt(scale)
	exceeding := 0
	for done := 1; done <= shuffles; done++ {
		var sum float64
		for _, h := range hands {
			for _, i := range h.Deal(h.size) {
				sum += h.weights[i]
			}
		}
		if sum >= observed {
			exceeding++
		}
		if exceeding == enoughExceeding {
			return enoughExceeding / float64(done)
		}
	}
	return float64(1+exceeding) / float64(1+shuffles)
}

// A hand is the smaller side of a case. The weights of its samples add up to the case's difference of means.
type hand struct {
	*Shuffler
	// weights ascend, so that the order of the samples changes nothing. Their mean is 0.
	weights            []float64
	size               int
	observed, variance float64
}

// newHand reports false for a case whose values are all the same.
func newHand(c Sides, seed uint64) (h hand, varies bool) {
	h.weights = slices.Concat(c.Before, c.After)
	slices.Sort(h.weights)
	if h.weights[0] == h.weights[len(h.weights)-1] {
		return h, false
	}
	side, factor := c.After, 1/float64(len(c.Before))+1/float64(len(c.After))
	if len(c.Before) < len(c.After) {
		side, factor = c.Before, -factor
	}
	var mean float64
	for _, x := range h.weights {
		mean += x / float64(len(h.weights))
	}
	for i, x := range h.weights {
		h.weights[i] = factor * (x - mean)
		h.variance += h.weights[i] * h.weights[i] / float64(len(h.weights))
	}
	for _, x := range slices.Sorted(slices.Values(side)) {
		h.observed += factor * (x - mean)
		// The same shuffles for all data would err the same way on every run.
		seed = seed*1_000_003 + uint64(math.Float32bits(float32(x)))
	}
	slices.Sort(h.weights)
	h.size = len(side)
	h.Shuffler = NewShuffler(len(h.weights), seed)
	return h, true
}

// tailBound is Chernoff's bound on the chance of so large a sum. It draws with
// replacement, which bounds drawing without it too (Hoeffding, 1963, theorem 4).
func tailBound(hands []hand, observed, variance float64) float64 {
	if observed < 3*math.Sqrt(variance) {
		return 1
	}
	var least float64
	// Any t gives a bound. The best is observed/variance for normal values, and near that for others.
	for _, multiple := range []float64{1. / 16, 1. / 8, 1. / 4, 1. / 2, 1, 2, 4, 16} {
		t := multiple * observed / variance
		exponent := -t * observed
		for _, h := range hands {
			largest := h.weights[len(h.weights)-1]
			var sum float64
			for _, w := range h.weights {
				sum += math.Exp(t * (w - largest))
			}
			exponent += float64(h.size) * (t*largest + math.Log(sum/float64(len(h.weights))))
		}
		least = min(least, exponent)
	}
	// Six digits are the same on every processor.
	return math.Exp(math.Ceil(max(-200, least)*1e6) / 1e6)
}
