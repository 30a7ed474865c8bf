package stats

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const adaptiveVectors = "testdata/adaptive.json"

func newAdaptive(t testing.TB, c AdaptiveConfig) *AdaptiveGate {
	t.Helper()
	g, err := NewAdaptiveGate(c)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// heldTo reads a vector's reference: a minimum, or a baseline's passes and samples.
type heldTo AdaptiveConfig

func (h *heldTo) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &h.MinRate)
	}
	return json.Unmarshal(data, &[]*int{&h.Baseline.Passes, &h.Baseline.N})
}

func (h heldTo) gate(t testing.TB, cases, samples int) *AdaptiveGate {
	h.Samples = samples
	h.FailAlpha = 0.05 / float64(cases)
	h.Quantile = 0.1
	return newAdaptive(t, AdaptiveConfig(h))
}

func TestAdaptiveGatesMatchReference(t *testing.T) {
	for _, r := range readSection[struct {
		Cases       int
		PerCase     int `json:"per_case"`
		Reference   heldTo
		Good, Floor float64
		Checkpoints []int
		ClearMax    []int `json:"clear_max"`
		FailMin     []int `json:"fail_min"`
	}](t, adaptiveVectors, "rules") {
		g := r.Reference.gate(t, r.Cases, r.PerCase)
		agree(t, r, g.good, r.Good)
		agree(t, r, g.Floor(), r.Floor)
		got := fmt.Sprint(g.checkpoints, g.clearMax, g.failMin)
		if got != fmt.Sprint(r.Checkpoints, r.ClearMax, r.FailMin) {
			t.Errorf("%+v: got %s", r, got)
		}
	}
}

func TestAdaptiveIntervalsMatchReference(t *testing.T) {
	g := heldTo{MinRate: 0.9}.gate(t, 20, 50)
	for _, r := range readSection[struct {
		Steps, Failures int
		Interval        [2]float64
	}](t, adaptiveVectors, "intervals") {
		n := g.checkpoints[r.Steps-1]
		e := g.Interval(Count{n - r.Failures, n}, 0.9)
		agree(t, r, e.Low, r.Interval[0])
		agree(t, r, e.High, r.Interval[1])
	}
}

func TestAdaptiveRunsMatchReference(t *testing.T) {
	decisions := map[string]Decision{"green": Pass, "clear": Pass, "red": Fail, "fail": Fail}
	for _, r := range readSection[struct {
		Name, Verdict  string
		PerCase        int `json:"per_case"`
		Budget, Rounds int
		SuiteP         float64 `json:"suite_p"`
		SuiteDrop      float64 `json:"suite_drop"`
		Cases          []struct {
			Reference heldTo
			Failing   []int
			Samples   int
			Verdict   string
		}
	}](t, adaptiveVectors, "nights") {
		var gates []*AdaptiveGate
		for _, c := range r.Cases {
			gates = append(gates, c.Reference.gate(t, len(r.Cases), r.PerCase))
		}
		run := playRounds(gates, func(i, sample int) bool { return !slices.Contains(r.Cases[i].Failing, sample) })
		if budgetOf(gates) != r.Budget || run.rounds != r.Rounds || run.decision() != decisions[r.Verdict] {
			t.Errorf("%s: budget %d, %d rounds, decision %d", r.Name, budgetOf(gates), run.rounds, run.decision())
		}
		agree(t, r.Name, run.suite.P, r.SuiteP)
		agree(t, r.Name, run.suite.Reference-run.suite.Rate, r.SuiteDrop)
		for i, c := range run.cases {
			if want := r.Cases[i]; c.Count.N != want.Samples || c.Gate.Decide(c.Count) != decisions[want.Verdict] {
				t.Errorf("%s, case %d: got %v, want %+v", r.Name, i, c.Count, want)
			}
		}
	}
}

func TestAdaptiveGateRefusesNonsense(t *testing.T) {
	for _, c := range []AdaptiveConfig{
		{MinRate: 1, Samples: 50, FailAlpha: 0.05},
		{MinRate: math.NaN(), Samples: 50, FailAlpha: 0.05},
		{MinRate: 0.9, Samples: 0, FailAlpha: 0.05},
		{MinRate: 0.9, Samples: 50},
		{Baseline: Count{7, 6}, Samples: 50, FailAlpha: 0.05},
	} {
		if _, err := NewAdaptiveGate(c); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestAnyAdaptiveGateKeepsItsErrorRates(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		c := AdaptiveConfig{
			MinRate:   0.05 + 0.949*r.Float64(),
			Samples:   5 + r.IntN(60),
			FailAlpha: 0.05 / float64(1+r.IntN(1000)),
			Fixed:     r.IntN(2) * r.IntN(200),
		}
		g := newAdaptive(t, c)
		if pass, _ := g.Chances(g.Floor(), 1000); g.Floor() > 0 && pass > 0.05*slack {
			t.Errorf("%+v clears %g at its floor", c, pass)
		}
		if _, fail := g.Chances(c.MinRate, 1000); fail > 0.8*c.FailAlpha*slack {
			t.Errorf("%+v fails %g at its minimum", c, fail)
		}
	}
}

// Conclude must keep to the case's share wherever a statistical gate stopped the samples.
func TestConcludeAfterAnotherGateKeepsItsErrorRate(t *testing.T) {
	for _, rate := range []float64{0.3, 0.6, 0.8, 0.9, 0.97} {
		for _, limit := range []int{20, 50, 200} {
			const share = 0.05 / 20
			stopper := newGate(t, GateConfig{
				Samples: limit, MinRate: 0.9, PassAlpha: 0.05, FailAlpha: share, EarlyPass: true, EarlyFail: true,
			})
			g := heldTo{MinRate: rate}.gate(t, 20, 50)
			failed := 0.0
			for c, chance := range endings(stopper, rate) {
				if g.Conclude(c) == Fail {
					failed += chance
				}
			}
			if failed > 0.8*share {
				t.Errorf("at %v with a cap of %d, %g fail", rate, limit, failed)
			}
		}
	}
	g := heldTo{MinRate: 0.9}.gate(t, 20, 50)
	for c, want := range map[Count]Decision{{0, 5}: Fail, {33, 33}: Pass, {17, 17}: Undecided, {}: Undecided} {
		if g.Conclude(c) != want || g.Decide(c) != Undecided {
			t.Errorf("%v: concluded %d, decided %d", c, g.Conclude(c), g.Decide(c))
		}
	}
}

// endings returns the chance of each count at which the gate stops.
func endings(g *Gate, rate float64) map[Count]float64 {
	ends := map[Count]float64{}
	live := map[Count]float64{{}: 1}
	for len(live) > 0 {
		next := map[Count]float64{}
		for c, chance := range live {
			if c.N == g.config.Samples || g.Decide(c) != Undecided {
				ends[c] = chance
				continue
			}
			next[Count{c.Passes + 1, c.N + 1}] += chance * rate
			next[Count{c.Passes, c.N + 1}] += chance * (1 - rate)
		}
		live = next
	}
	return ends
}

func TestSuiteTestTakesOnlyItsCasesShare(t *testing.T) {
	judge := func(tests int) SuiteTest {
		c := AdaptiveCase{heldTo{MinRate: 0.9}.gate(t, tests, 50), Count{15, 18}}
		return judgeCases(append(slices.Repeat([]AdaptiveCase{c}, 10), AdaptiveCase{Gate: c.Gate}))
	}
	if alone, shared := judge(10), judge(100); !alone.Failed || shared.Failed {
		t.Errorf("alone %+v, among other tests %+v", alone, shared)
	}
	if empty := judgeCases(nil); empty.Failed || empty.P != 1 {
		t.Errorf("without a case: %+v", empty)
	}
}

func TestFailuresInARowIsFishersTest(t *testing.T) {
	const alpha = 0.01 / 12
	for passes := range 61 {
		baseline := Count{passes, 60}
		want := 0
		for n := 20; n > 0 && CompareCase(baseline, Count{0, n}, 0.9).PDrop <= alpha; n-- {
			want = n
		}
		if got := FailuresInARow(baseline, alpha, 20); got != want {
			t.Errorf("%v: got %d, want %d", baseline, got, want)
		}
	}
}
