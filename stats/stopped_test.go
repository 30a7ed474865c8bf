package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

// A caseSampler draws cases of 50 samples, stopping as eval does if it has a gate.
type caseSampler struct {
	random *rand.Rand
	gate   *Gate
	known  map[Count]CaseRate
}

func newCaseSampler(t testing.TB, seed uint64, cases int, early bool) *caseSampler {
	s := &caseSampler{random: rand.New(rand.NewPCG(seed, uint64(cases))), known: map[Count]CaseRate{}}
	if early {
		s.gate = newGate(t, defaultGate(cases))
	}
	return s
}

func (s *caseSampler) stops(c Count) bool { return s.gate != nil && s.gate.Decide(c) != Undecided }

func (s *caseSampler) rateAt(c Count) CaseRate {
	if s.gate == nil {
		return NewCaseRate(c, nil, false)
	}
	if _, ok := s.known[c]; !ok {
		s.known[c] = NewCaseRate(c, s.stops, false)
	}
	return s.known[c]
}

func (s *caseSampler) run(rates []float64) []CaseRate {
	cases := make([]CaseRate, len(rates))
	for i, rate := range rates {
		var c Count
		for c.N < 50 && !s.stops(c) {
			c.add(s.random.Float64() < rate)
		}
		cases[i] = s.rateAt(c)
	}
	return cases
}

func (r CaseRate) variance() float64 {
	if r.count.N == 1 {
		return 0
	}
	return r.value*(1-r.value)/float64(r.count.N-1) + r.excess
}

func TestStoppedEstimatesAreUnbiased(t *testing.T) {
	s := newCaseSampler(t, 1, 20, true)
	for _, rate := range []float64{0.05, 0.5, 0.7, 0.95, 0.999} {
		var mean, square, variance, all10, any5, any8 float64
		for c, chance := range endings(s.gate, rate) {
			r := s.rateAt(c)
			mean += chance * r.Value()
			square += chance * r.Value() * r.Value()
			variance += chance * r.variance()
			all10 += chance * r.PassHatK(10)
			any5 += chance * r.PassAtK(5)
			any8 += chance * r.PassAtK(8)
		}
		agree(t, fmt.Sprint("rate ", rate), mean, rate)
		agree(t, fmt.Sprint("variance at ", rate), variance, square-rate*rate)
		agree(t, fmt.Sprint("pass^10 at ", rate), all10, math.Pow(rate, 10))
		agree(t, fmt.Sprint("pass@5 at ", rate), any5, 1-math.Pow(1-rate, 5))
		agree(t, fmt.Sprint("pass@8, past the five failures that stop, at ", rate), any8, any5)
	}
}

func TestEstimatesAllowForViolationsAndOtherEnds(t *testing.T) {
	const pass, violate = 0.7, 0.1
	gate := newCaseSampler(t, 1, 20, true).stops
	for name, stops := range map[string]func(Count) bool{
		"no gate":    nil,
		"a gate":     gate,
		"three good": func(c Count) bool { return c.Passes >= 3 },
	} {
		var mean, all3 float64
		end := func(c Count, halted bool, chance float64) {
			r := NewCaseRate(c, stops, halted)
			mean += chance * r.Value()
			all3 += chance * r.PassHatK(3)
		}
		var visit func(c Count, chance float64)
		visit = func(c Count, chance float64) {
			const cutShortAt = 11
			if c.N == cutShortAt || stops != nil && stops(c) {
				end(c, false, chance)
				return
			}
			visit(Count{c.Passes + 1, c.N + 1}, chance*pass)
			visit(Count{c.Passes, c.N + 1}, chance*(1-pass-violate))
			end(Count{c.Passes, c.N + 1}, true, chance*violate)
		}
		visit(Count{}, 1)
		agree(t, name, mean, pass)
		agree(t, name, all3, pass*pass*pass)
	}
}

func TestACountThatTheRuleCannotReachIsTakenAsFixed(t *testing.T) {
	r := newCaseSampler(t, 1, 20, true).rateAt(Count{10, 50})
	if r.stopped() || r.Value() != 0.2 {
		t.Errorf("got %+v", r)
	}
}

func TestFixedCasesKeepTheirFigures(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	rates, _ := spread(20, 0.9, 1)
	a, b := draw(random, 50, rates...), draw(random, 50, rates...)
	if got, want := MeanCaseRate(fixedRates(a), 0.9), MeanRate(a, 0.9); got != want {
		t.Errorf("the mean is %+v, want %+v", got, want)
	}
	if got, want := CompareRates(fixedRates(a), fixedRates(b), 0.9).Mean, compareFixed(a, b); got != want {
		t.Errorf("the change is %+v, want %+v", got, want)
	}
	single := CompareRates(fixedRates(draw(random, 1, rates...)), fixedRates(draw(random, 1, rates...)), 0.9)
	agree(t, "the mean's level where no case can be flagged", single.MeanLevel, 0.05)
}

// simulations returns how many runs a simulation takes: all of them in CI, and a tenth elsewhere.
func simulations(runs int) int {
	return testenv.Size(runs/10, runs)
}

// simulationError is two and a half standard errors of a share.
func simulationError(share float64, runs int) float64 {
	return 2.5 * math.Sqrt(share*(1-share)/float64(runs))
}

func TestMeanCoversAfterStopping(t *testing.T) {
	for _, size := range []struct{ cases, runs int }{{2, 4000}, {5, 4000}, {20, 4000}, {1000, 1000}} {
		for _, rate := range []float64{0.5, 0.7, 0.95} {
			s := newCaseSampler(t, 6, size.cases, true)
			runs := simulations(size.runs)
			covered := 0.0
			for range runs {
				e := MeanCaseRate(s.run(slices.Repeat([]float64{rate}, size.cases)), 0.9)
				if e.Low <= rate && rate <= e.High {
					covered++
				}
			}
			covered /= float64(runs)
			t.Logf("%d cases at %v: covered %.1f%% of %d runs", size.cases, rate, 100*covered, runs)
			if covered < min(0.88, 0.9-simulationError(0.9, runs)) {
				t.Error("that is too few")
			}
		}
	}
}

// regressed is the verdict of compare, for a margin.
func regressed(c Comparison, margin float64) bool {
	return c.Mean.PDrop <= c.MeanLevel && c.Mean.Estimate.Low <= -margin || slices.Min(c.Drops) <= c.CaseLevel
}

// shareRegressed simulates comparisons, and returns the share that regressed.
func shareRegressed(t *testing.T, before, after []float64, early [2]bool, margin float64, runs int) float64 {
	a := newCaseSampler(t, 7, len(before), early[0])
	b := newCaseSampler(t, 8, len(after), early[1])
	share := 0.0
	for range runs {
		if regressed(CompareRates(a.run(before), b.run(after), 0.9), margin) {
			share += 1 / float64(runs)
		}
	}
	return share
}

var stoppedSides = [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}}

// A margin of 0 is the worst case, as any significant drop then counts.
func TestUnchangedModelSeldomRegresses(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	for _, size := range []struct{ cases, runs int }{{1, 2000}, {3, 2000}, {20, 1000}, {200, 200}} {
		for _, rate := range []float64{0.2, 0.5, 0.7, 0.85, 0.95} {
			rates := slices.Repeat([]float64{rate}, size.cases)
			runs := simulations(size.runs)
			var shares []float64
			for _, early := range stoppedSides {
				shares = append(shares, shareRegressed(t, rates, rates, early, 0, runs))
			}
			t.Logf("%d cases at %v, with neither, the baseline, the candidate, both stopped: %.3f",
				size.cases, rate, shares)
			if slices.Max(shares) > 0.05+simulationError(0.05, runs) {
				t.Error("that is too often")
			}
		}
	}
}

func TestDropsAreCaught(t *testing.T) {
	before := slices.Repeat([]float64{0.95}, 20)
	for _, c := range []struct {
		name  string
		after []float64
		least float64
	}{
		{"all fall to 0.9", slices.Repeat([]float64{0.9}, 20), 0.9},
		{"one falls to 0.3", append([]float64{0.3}, before[1:]...), 0.85},
	} {
		for _, early := range stoppedSides {
			runs := simulations(1000)
			caught := shareRegressed(t, before, c.after, early, 0.05, runs)
			t.Logf("%s, stopped %v: caught %.1f%%", c.name, early, 100*caught)
			if caught < c.least-simulationError(c.least, runs) {
				t.Error("that is too seldom")
			}
		}
	}
}

func TestPValueAndIntervalSpeakOfTheSameMean(t *testing.T) {
	perfect := slices.Repeat([]Count{{50, 50}}, 7)
	a := append([]Count{{50, 50}, {43, 50}, {48, 50}, {46, 50}, {41, 50}}, perfect...)
	b := append([]Count{{3, 9}, {48, 50}, {49, 50}, {47, 50}, {42, 50}}, perfect...)
	if c := compareFixed(a, b); c.Estimate.High >= 0 || c.PDrop > 0.01 || c.PRise < 0.99 {
		t.Errorf("got %+v", c)
	}
}

func TestWeightedTestMatchesEnumeration(t *testing.T) {
	a, b := []Count{{9, 10}, {3, 3}, {20, 31}}, []Count{{5, 7}, {1, 4}, {22, 29}}
	observed := meanValue(fixedRates(b)) - meanValue(fixedRates(a))
	var tail func(i int, change float64) float64
	tail = func(i int, change float64) float64 {
		if i == len(a) {
			if change/3 <= observed+1e-12 {
				return 1
			}
			return 0
		}
		null, p := hypergeometric(a[i], b[i]), 0.0
		for j, mass := range null.mass {
			candidate := Count{null.first + j, b[i].N}
			baseline := Count{a[i].Passes + b[i].Passes - candidate.Passes, a[i].N}
			p += mass * tail(i+1, change+candidate.Rate()-baseline.Rate())
		}
		return p
	}
	if got, want := compareFixed(a, b).PDrop, tail(0, 0); math.Abs(got-want) > 0.02*want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrorsThatHideFailuresShow(t *testing.T) {
	clean := slices.Repeat([]Count{{50, 50}}, 20)
	erring := slices.Repeat([]Count{{50, 53}}, 20)
	erring[0] = Count{}
	if more, fewer := MoreErrors(clean, erring), MoreErrors(erring, clean); more > 1e-9 || fewer < 0.99 {
		t.Errorf("more errors: p %v; fewer: p %v", more, fewer)
	}
	agree(t, "50 passes and 3 errors", NewCaseRate(Count{50, 50}, nil, false).CountingErrors(3).Value(), 50.0/53)
}

func BenchmarkCompareUnequalCases(b *testing.B) {
	random := rand.New(rand.NewPCG(9, 9))
	var before, after []Count
	for range 10_000 {
		before = append(before, draw(random, 1+random.IntN(50), 0.7)...)
		after = append(after, draw(random, 1+random.IntN(50), 0.7)...)
	}
	for b.Loop() {
		CompareRates(fixedRates(before), fixedRates(after), 0.9)
	}
}
