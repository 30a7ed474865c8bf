package stats

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func newGate(t testing.TB, c GateConfig) *Gate {
	t.Helper()
	g, err := NewGate(c)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// defaultGate is that of eval, for a suite of so many cases.
func defaultGate(cases int) GateConfig {
	return GateConfig{
		Samples: 50, MinRate: 0.9, PassAlpha: 0.05, FailAlpha: 0.05 / float64(cases), EarlyPass: true, EarlyFail: true,
	}
}

func draw(r *rand.Rand, n int, rates ...float64) []Count {
	counts := make([]Count, len(rates))
	for i, rate := range rates {
		counts[i].N = n
		for range n {
			if r.Float64() < rate {
				counts[i].Passes++
			}
		}
	}
	return counts
}

func spread(cases int, low, high float64) (rates []float64, mean float64) {
	for i := range cases {
		rates = append(rates, low+(high-low)*(float64(i)+0.5)/float64(cases))
	}
	return rates, (low + high) / 2
}

func TestAnyGateKeepsItsErrorRates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		c := GateConfig{
			Samples: 1 + r.IntN(300), MinRate: 0.05 + 0.949*r.Float64(),
			PassAlpha: 0.05, FailAlpha: 0.05 / float64(1+r.IntN(1000)),
			EarlyPass: r.IntN(2) == 0, EarlyFail: r.IntN(2) == 0,
		}
		c.PassRate = c.MinRate * []float64{1, 0.8}[r.IntN(2)]
		g := newGate(t, c)
		if pass, _ := g.Chances(c.PassRate); pass > c.PassAlpha*(1+1e-8) {
			t.Errorf("%+v passes %g at its floor", c, pass)
		}
		_, fail := g.Chances(c.MinRate)
		if fail > c.FailAlpha*(1+1e-8) {
			t.Errorf("%+v fails %g at its minimum", c, fail)
		}
		if canFail := c.Samples >= RunToShow(1-c.MinRate, c.FailAlpha); canFail != (fail > 0) {
			t.Errorf("%+v: RunToShow says it can fail: %v; its chance is %g", c, canFail, fail)
		}
	}
}

func TestStoppedIntervalsCover(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, earlyPass := range []bool{true, false} {
		config := defaultGate(20)
		config.EarlyPass = earlyPass
		g := newGate(t, config)
		intervals := map[Count]Estimate{}
		for _, rate := range []float64{0.3, 0.6, 0.75, 0.85, 0.92, 0.97} {
			const nights = 4000
			covered := 0
			for range nights {
				var c Count
				for c.N < 50 && g.Decide(c) == Undecided {
					c = Count{c.Passes + draw(r, 1, rate)[0].Passes, c.N + 1}
				}
				if _, ok := intervals[c]; !ok {
					intervals[c] = g.Interval(c, 0.9)
				}
				if e := intervals[c]; e.Low <= rate && rate <= e.High {
					covered++
				}
			}
			if covered < 0.89*nights {
				t.Errorf("early pass %v, rate %v: covered %d of %d", earlyPass, rate, covered, nights)
			}
		}
	}
}

// The suite's floor fails on the upper bound alone, so that end is held to its own level.
func TestMeanRateCovers(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	r := rand.New(rand.NewPCG(3, 3))
	const nights = 2000
	worstCoverage, worstAlarms := 1.0, 0.0
	for _, cases := range []int{1, 2, 5, 20, 100} {
		for _, n := range []int{1, 2, 10, 50} {
			for _, span := range [][2]float64{{0.5, 0.5}, {0.9, 0.9}, {0.95, 0.95}, {0.99, 0.99}, {0.8, 1}, {0, 1}} {
				rates, mean := spread(cases, span[0], span[1])
				var covered, alarms float64
				for range nights {
					if e := MeanRate(draw(r, n, rates...), 0.9); e.High < mean {
						alarms++
					} else if e.Low <= mean {
						covered++
					}
				}
				worstCoverage, worstAlarms = min(worstCoverage, covered/nights), max(worstAlarms, alarms/nights)
				if covered < 0.86*nights || alarms > 0.08*nights {
					t.Errorf("%d cases × %d in %v: covered %.3f, upper bound too low %.3f",
						cases, n, span, covered/nights, alarms/nights)
				}
			}
		}
	}
	t.Logf("worst coverage %.3f; upper bound too low at worst %.3f", worstCoverage, worstAlarms)
}

func TestTheSuitesTestRaisesFewFalseAlarmsAndSeesWhatItClaims(t *testing.T) {
	testenv.OnlyInCI(t, "runs a full-size simulation")
	r := rand.New(rand.NewPCG(4, 4))
	const nights = 300
	for _, size := range [][2]int{{1, 50}, {5, 10}, {20, 1}, {20, 10}, {200, 1}, {20, 50}} {
		for _, low := range []float64{0.6, 0.98} {
			rates, _ := spread(size[0], low, 1)
			var alarms, caught, claims float64
			for range nights {
				a := draw(r, size[1], rates...)
				same := compareFixed(a, draw(r, size[1], rates...))
				if same.PDrop <= 0.05 {
					alarms++
				}
				if math.IsNaN(same.Detectable) {
					continue
				}
				claims++
				dropped := make([]float64, len(rates))
				for i, rate := range rates {
					dropped[i] = rate * (1 - same.Detectable/meanValue(fixedRates(a)))
				}
				if compareFixed(a, draw(r, size[1], dropped...)).PDrop <= 0.05 {
					caught++
				}
			}
			if alarms > 0.08*nights || caught < 0.72*claims || claims == 0 {
				t.Errorf("%v from %v: %v false alarms in %d; caught %v of %v detectable drops",
					size, low, alarms, nights, caught, claims)
			}
		}
	}
}

func TestTooFewSamplesCanDetectNothing(t *testing.T) {
	three := []Count{{1, 1}, {1, 1}, {1, 1}}
	if got := compareFixed(three, three).Detectable; !math.IsNaN(got) {
		t.Errorf("three samples claim to detect %v", got)
	}
}

func TestUnanimousCasesStillCarryDoubt(t *testing.T) {
	few, many := ComparePopulation(make([]float64, 5), 0.9), ComparePopulation(make([]float64, 60), 0.9)
	if few.Estimate.Low > -0.4 || many.Estimate.Low < -0.05 || many.Estimate.Low >= 0 {
		t.Errorf("5 cases: %+v; 60 cases: %+v", few, many)
	}
}

func TestRunToShow(t *testing.T) {
	for rate, want := range map[float64]int{0: 1, 0.9: 29, 0.95: 59, 0.99: 299} {
		if got := RunToShow(rate, 0.05); got != want {
			t.Errorf("rate %v: got %d, want %d", rate, got, want)
		}
	}
}

func TestUnknownIsNullInJSON(t *testing.T) {
	data, err := json.Marshal(ClopperPearson(Count{}, 0.9))
	if want := `{"value":null,"low":null,"high":null,"confidence":0.9}`; err != nil || string(data) != want {
		t.Fatalf("got %s, %v", data, err)
	}
	var e Estimate
	if err := json.Unmarshal(data, &e); err != nil || !math.IsNaN(e.Low) || e.Confidence != 0.9 {
		t.Errorf("read back %+v, %v", e, err)
	}
}

func TestInvalidGateIsRefused(t *testing.T) {
	config := GateConfig{Samples: 5, MinRate: 0.5, PassRate: 0.7, PassAlpha: 0.05, FailAlpha: 0.05}
	if _, err := NewGate(config); err == nil {
		t.Error("a pass rate above the minimum was accepted")
	}
}

func BenchmarkGateAt100000(b *testing.B) {
	config := defaultGate(20)
	config.Samples = 100_000
	for b.Loop() {
		g := newGate(b, config)
		g.Interval(Count{90_000, 100_000}, 0.9)
	}
}
