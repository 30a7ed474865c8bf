package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// exactP tries every labelling of every case.
func exactP(cases []Sides) float64 {
	sums, observed := []float64{0}, 0.0
	for _, c := range cases {
		observed += stat.Mean(c.After, nil) - stat.Mean(c.Before, nil)
		all := slices.Concat(c.Before, c.After)
		var longer []float64
		for labels := range uint(1) << len(all) {
			if bits.OnesCount(labels) != len(c.After) {
				continue
			}
			var sides [2][]float64
			for i, x := range all {
				sides[labels>>i&1] = append(sides[labels>>i&1], x)
			}
			for _, sum := range sums {
				longer = append(longer, sum+stat.Mean(sides[1], nil)-stat.Mean(sides[0], nil))
			}
		}
		sums = longer
	}
	all := len(sums)
	return float64(len(slices.DeleteFunc(sums, func(sum float64) bool { return sum < observed-1e-9 }))) / float64(all)
}

func randomSides(cases, before, after int, draw func(after bool) float64) []Sides {
	all := make([]Sides, cases)
	for i := range all {
		for range before {
			all[i].Before = append(all[i].Before, draw(false))
		}
		for range after {
			all[i].After = append(all[i].After, draw(true))
		}
	}
	return all
}

func TestPermuteMeansAgreesWithEveryLabelling(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var logRatios []float64
	for range 150 {
		rise := float64(random.IntN(4))
		cases := randomSides(3, 1+random.IntN(4), 1+random.IntN(3), func(after bool) float64 {
			return float64(random.IntN(5)) + map[bool]float64{true: rise}[after]
		})
		got, want := PermuteMeans(cases, 200_000), exactP(cases)
		// The test stops at 20 exceedances, so each p-value is good to about a quarter.
		if got < want/2.5 || got > max(want*2.5, 1e-5) {
			t.Errorf("p is %g, and exactly %g, for %v", got, want, cases)
		}
		logRatios = append(logRatios, math.Log(got/want))
	}
	if bias := stat.Mean(logRatios, nil); math.Abs(bias) > 0.07 {
		t.Errorf("the p-values are off by a factor of %.2f on average", math.Exp(bias))
	}
}

func TestTheTailBoundIsNeverBelowTheExactP(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	bounded := 0
	for range 40 {
		cases := randomSides(4, 7, 1, func(after bool) float64 {
			return random.ExpFloat64() + map[bool]float64{true: 4}[after]
		})
		// With one shuffle, only the bound can give less than a half.
		if got := PermuteMeans(cases, 1); got < 0.5 {
			bounded++
			if want := exactP(cases); got < want {
				t.Errorf("the bound is %g, and p is %g", got, want)
			}
		}
	}
	if bounded < 30 {
		t.Errorf("only %d of 40 were bounded", bounded)
	}
}

func TestPermuteMeansIgnoresOrderAndConstantCases(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	cases := randomSides(10, 20, 5, func(bool) float64 { return random.NormFloat64() })
	want := PermuteMeans(cases, 999)
	for _, c := range cases {
		slices.Reverse(c.Before)
		slices.Reverse(c.After)
	}
	constant := Sides{Before: []float64{0.1, 0.1, 0.1}, After: []float64{0.1}}
	if got := PermuteMeans(append(cases, constant), 999); got != want {
		t.Errorf("p was %v, and is now %v", want, got)
	}
	if got := PermuteMeans([]Sides{constant}, 999); got != 1 {
		t.Errorf("a constant has the p-value %v", got)
	}
}
