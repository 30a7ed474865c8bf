package drift

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
)

const (
	// The labellings grow in batches, to two and a half times as many. Unchanged answers seldom need a second.
	firstLabellings = 100
	mostLabellings  = 50_000
	// enoughExceeding is how many labellings as extreme as the true one settle that it is nothing rare.
	enoughExceeding = 20
	// labellingsAtLevel is how many of them may be as extreme, in a test that only just rejects.
	labellingsAtLevel = 5
	// tie is the difference below which two statistics count as equal.
	tie = 1e-9
)

// A trial is the permutation test of one suite. A labelling says which of each case's
// outputs are this run's: the first is the true one, and the others are shuffled.
type trial struct {
	cases  []Case
	remove func(string) string
	tables []*table
	habits []habit
	// For each habit, offsets has its offset, scales 1 over its standard deviation,
	// and changes its change under the last labelling.
	offsets, scales, changes []float64

	// z holds each habit's standardised change under the true labelling.
	z []float64
	// For each labelling, squares sums the habits' squared z, and largest is the greatest of those squares.
	squares, largest []float64
}

func newTrial(s Suite) *trial {
	t := &trial{cases: s.Cases, remove: s.remover()}
	b := &builder{remove: t.remove}
	for _, c := range s.Cases {
		if table := b.table(c); table != nil {
			t.tables = append(t.tables, table)
		}
	}
	t.habits = b.keepHabits(t.tables)
	t.changes = make([]float64, len(t.habits))
	for _, h := range t.habits {
		t.offsets = append(t.offsets, h.offset)
		t.scales = append(t.scales, 1/math.Sqrt(h.variance))
	}
	t.label(func(c *table) []int32 { return c.hand })
	for i, change := range t.changes {
		t.z = append(t.z, change*t.scales[i])
	}
	return t
}

// label takes both statistics under one more labelling.
func (t *trial) label(handOf func(*table) []int32) {
	changes := t.changes
	copy(changes, t.offsets)
	for _, c := range t.tables {
		hand := handOf(c)
		c.distances = append(c.distances, c.distance(hand))
		weight := c.sign * c.weight()
		for _, output := range hand {
			for _, phrase := range c.answers[c.of[output]].phrases {
				changes[phrase] += weight
			}
		}
	}
	var squares, largest float64
	for i, change := range changes {
		z := change * t.scales[i]
		squares += z * z
		if z*z > largest {
			largest = z * z
		}
	}
	t.squares = append(t.squares, squares)
	t.largest = append(t.largest, largest)
}

// pValue shuffles until the p-value is plainly large, or is fine enough for a test at that level.
func (t *trial) pValue(level float64) float64 {
	if len(t.tables) == 0 {
		return 1
	}
	for labellings := firstLabellings; ; labellings += labellings * 3 / 2 {
		for len(t.squares) < labellings {
			t.label(func(c *table) []int32 { return c.shuffler.Deal(len(c.hand)) })
		}
		p := t.combine()
		n := float64(labellings)
		// If none of half as many is as extreme, the other half would hardly ever undo that.
		unrivalled := p*n < 1+tie && 2*n*level >= labellingsAtLevel-tie
		if unrivalled || p*n >= enoughExceeding || n*level >= labellingsAtLevel-tie || labellings >= mostLabellings {
			return max(p, t.leastPValue())
		}
	}
}

// leastPValue is the chance that a shuffle deals just the true hands. Shuffles that
// happen to do so less often must not make one odd answer look like a change.
func (t *trial) leastPValue() float64 {
	var logChance float64
	for _, c := range t.tables {
		held := make([]float64, len(c.answers))
		for _, output := range c.hand {
			held[c.of[output]]++
		}
		for i, a := range c.answers {
			logChance += combin.LogGeneralizedBinomial(float64(a.count), held[i])
		}
		logChance -= combin.LogGeneralizedBinomial(float64(len(c.of)), float64(len(c.hand)))
	}
	return math.Exp(logChance)
}

// combine joins the two statistics by the sum of their -ln p, and ranks that among the same labellings.
func (t *trial) combine() float64 {
	strangeness := t.strangeness()
	// Answers that are too like the earlier ones have changed too, unless they are those very answers.
	if !t.repeatsSamples() {
		for i, s := range strangeness {
			strangeness[i] = math.Abs(s)
		}
	}
	combined := tails(strangeness)
	for i, p := range tails(t.squares) {
		combined[i] = -math.Log(combined[i]) - math.Log(p)
	}
	return tails(combined)[0]
}

// strangeness sums the cases' standardised distances, for each labelling.
func (t *trial) strangeness() []float64 {
	sums := make([]float64, len(t.squares))
	for _, c := range t.tables {
		mean, scale := c.standard()
		for i, distance := range c.distances {
			sums[i] += (distance - mean) * scale
		}
	}
	return sums
}

// standard returns the distances' mean, and 1 over their standard deviation, or 0 if they are all the same.
func (t *table) standard() (mean, scale float64) {
	mean, deviation := stat.PopMeanStdDev(t.distances, nil)
	if deviation > tie {
		scale = 1 / deviation
	}
	return mean, scale
}

// repeatsSamples reports whether outputs equal the earlier one of the same number far more
// often than chance allows, as those of a replay or of a seeded model do.
func (t *trial) repeatsSamples() bool {
	const deviations = 3
	var excess, variance float64
	for _, c := range t.tables {
		for _, now := range c.Now {
			twin := slices.IndexFunc(c.Then, func(then Output) bool { return then.Sample == now.Sample })
			if twin < 0 {
				continue
			}
			equal := where(c.Then, func(then Output) bool { return then.Text == now.Text })
			chance := float64(len(equal)) / float64(len(c.Then))
			if c.Then[twin].Text == now.Text {
				excess++
			}
			excess -= chance
			variance += chance * (1 - chance)
		}
	}
	return excess > deviations*math.Sqrt(variance)+tie
}

// tails returns, for each value, the share of the values that are at least as large.
func tails(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	shares := make([]float64, len(values))
	for i, value := range values {
		smaller := sort.SearchFloat64s(sorted, value-tie*max(1, math.Abs(value)))
		shares[i] = float64(len(values)-smaller) / float64(len(values))
	}
	return shares
}
