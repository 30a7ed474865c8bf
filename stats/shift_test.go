package stats

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/driftstat/driftstat/internal/testenv"
)

// meaning returns a unit vector near the given axis. Axis 0 stands for the golden.
func meaning(r *rand.Rand, axis int, noise float64) []float32 {
	v := make([]float64, 32)
	for i := range v {
		v[i] = noise * r.NormFloat64()
	}
	v[0]++
	v[axis] += 0.5
	unit, length := make([]float32, len(v)), floats.Norm(v, 2)
	for i, x := range v {
		unit[i] = float32(x / length)
	}
	return unit
}

// outputsOf draws n distinct texts a side.
func outputsOf(n int, baseline, candidate func() []float32) *Outputs {
	var vectors [][]float32
	var scores []float64
	var sides [2][]int
	for i := range 2 * n {
		v := []func() []float32{baseline, candidate}[i/n]()
		vectors, scores, sides[i/n] = append(vectors, v), append(scores, float64(v[0])), append(sides[i/n], i)
	}
	return NewOutputs(vectors, scores, sides[0], sides[1])
}

func shifts(t testing.TB, cases ...*Outputs) (suite Shift, each []Shift) {
	t.Helper()
	suite, each, err := Shifts(t.Context(), cases, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	return suite, each
}

func flagged(s Shift) bool { return min(s.Energy.Adjusted, s.Fall.Adjusted) <= 0.05 }

func TestShiftStatisticsMatchTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var vectors [][]float32
		var scores []float64
		for range 1 + r.IntN(8) {
			vectors, scores = append(vectors, meaning(r, 1, 0.3)), append(scores, r.Float64())
		}
		var sides [2][]int
		var means [2]float64
		for s := range sides {
			n := 2 + r.IntN(9)
			for range n {
				text := r.IntN(len(vectors))
				sides[s], means[s] = append(sides[s], text), means[s]+scores[text]/float64(n)
			}
		}
		mean := func(x, y int) (total float64) {
			pairs := 0.0
			for i, a := range sides[x] {
				for j, b := range sides[y] {
					if x != y || i != j {
						var squares float64
						for k := range vectors[a] {
							squares += math.Pow(float64(vectors[a][k]-vectors[b][k]), 2)
						}
						total, pairs = total+math.Sqrt(squares), pairs+1
					}
				}
			}
			return total / pairs
		}
		o := NewOutputs(vectors, scores, sides[0], sides[1])
		_, each := shifts(t, o)
		a, b := o.Spreads()
		got := []float64{each[0].Energy.Statistic, each[0].Fall.Statistic, a, b}
		want := []float64{2*mean(0, 1) - mean(0, 0) - mean(1, 1), means[0] - means[1], mean(0, 0), mean(1, 1)}
		if !floats.EqualApprox(got, want, 1e-5) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// With two texts the one-sided test of the mean is Fisher's.
func TestShiftPValuesApproachFishers(t *testing.T) {
	side := func(good int) []int {
		return slices.Concat(slices.Repeat([]int{0}, good), slices.Repeat([]int{1}, 20-good))
	}
	for _, good := range []int{15, 12, 9} {
		var cases []*Outputs
		for range 100 {
			cases = append(cases, NewOutputs([][]float32{{1, 0}, {0, 1}}, []float64{1, 0}, side(17), side(good)))
		}
		_, each := shifts(t, cases...)
		var mean float64
		for _, s := range each {
			mean += s.Fall.P / 100
		}
		want := CompareCase(Count{17, 20}, Count{good, 20}, 0.9).PDrop
		if mean < 0.93*want || mean > max(1.15*want, 0.021) {
			t.Errorf("17 against %d of 20: a mean p of %.4f; Fisher's is %.4f", good, mean, want)
		}
	}
}

func TestShiftsKeepTheirLevelAndSeeEachKindOfChange(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	r := rand.New(rand.NewPCG(3, 4))
	usual := func() []float32 { return meaning(r, 1, 0.08) }
	for _, tt := range []struct {
		name           string
		cases, n, runs int
		candidate      func() []float32
		least, most    float64
	}{
		{"no change", 1, 20, 600, usual, 0.015, 0.07},
		{"no change in many cases", 10, 5, 400, usual, 0.005, 0.07},
		{"collapse", 1, 20, 20, func() []float32 { return meaning(r, 1, 0) }, 1, 1},
		{"a new kind, as near the golden", 1, 50, 20,
			func() []float32 { return meaning(r, 1+r.IntN(10)/7, 0.08) }, 0.8, 1},
		{"further from the golden, with three samples", 40, 3, 20,
			func() []float32 { return meaning(r, 1, 0.1) }, 0.9, 1},
	} {
		detected := 0
		for range tt.runs {
			cases := make([]*Outputs, tt.cases)
			for i := range cases {
				cases[i] = outputsOf(tt.n, usual, tt.candidate)
			}
			if suite, each := shifts(t, cases...); flagged(suite) || slices.ContainsFunc(each, flagged) {
				detected++
			}
		}
		share := float64(detected) / float64(tt.runs)
		t.Logf("%s: %.3f", tt.name, share)
		if share < tt.least || share > tt.most {
			t.Errorf("%s: flagged %.3f of the time, want %v to %v", tt.name, share, tt.least, tt.most)
		}
	}
}

// coinCases have two answers, of which the first cases' candidates give only one.
func coinCases(cases, shifted int) (all []*Outputs) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range cases {
		var sides [2][]int
		for range 16 {
			a, b := r.IntN(2), r.IntN(2)
			if i < shifted {
				a, b = 0, 1
			}
			sides[0], sides[1] = append(sides[0], a), append(sides[1], b)
		}
		all = append(all, NewOutputs([][]float32{{1, 0}, {0, 1}}, []float64{1, 0}, sides[0], sides[1]))
	}
	return all
}

func TestOneShiftAmongTenThousandCasesIsFlagged(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	_, each := shifts(t, coinCases(10_000, 1)...)
	if !flagged(each[0]) || slices.ContainsFunc(each[1:], flagged) {
		t.Errorf("the shifted case: %+v; another is flagged: %v", each[0], slices.ContainsFunc(each[1:], flagged))
	}
}

func TestShiftsRepeatAndStopWhenCancelled(t *testing.T) {
	cases := coinCases(30, 2)
	suite, each := shifts(t, cases...)
	if again, eachAgain := shifts(t, cases...); again != suite || !reflect.DeepEqual(each, eachAgain) {
		t.Error("a second call gave another result")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Shifts(ctx, cases, 0.05); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWitnessesAreWhatTheOtherSideLacks(t *testing.T) {
	o := NewOutputs([][]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, nil, []int{0, 0, 0, 1}, []int{0, 0, 0, 2})
	if a, b := o.Witnesses(); a != 1 || b != 2 {
		t.Errorf("got %d and %d", a, b)
	}
}

func BenchmarkShifts(b *testing.B) {
	for name, shifted := range map[string]int{"none of 10000": 0, "one of 10000": 1, "all 10000": 10_000} {
		cases := coinCases(10_000, shifted)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				shifts(b, cases...)
			}
		})
	}
}
