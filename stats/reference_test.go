package stats

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"
)

// reference returns a section of values computed with SciPy and statsmodels.
func reference[Row any](t *testing.T, section string) []Row {
	t.Helper()
	return readSection[Row](t, "testdata/reference.json", section)
}

func readSection[Row any](t *testing.T, path, section string) []Row {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(data, &sections); err != nil {
		t.Fatal(err)
	}
	var rows []Row
	if err := json.Unmarshal(sections[section], &rows); err != nil || len(rows) == 0 {
		t.Fatalf("section %s: %d rows, %v", section, len(rows), err)
	}
	return rows
}

// agree holds got to 1e-8 relative, or 1e-12 absolute.
func agree(t *testing.T, what any, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= max(1e-12, 1e-8*math.Abs(want))) {
		t.Errorf("%+v: got %.15g, want %.15g", what, got, want)
	}
}

func TestIntervalsMatchReference(t *testing.T) {
	methods := map[string]func(Count, float64) Estimate{"wilson": wilson, "clopper_pearson": ClopperPearson}
	for section, method := range methods {
		for _, r := range reference[struct {
			K, N                  int
			Confidence, Low, High float64
		}](t, section) {
			e := method(Count{r.K, r.N}, r.Confidence)
			agree(t, fmt.Sprint(section, r), e.Low, r.Low)
			agree(t, fmt.Sprint(section, r), e.High, r.High)
		}
	}
}

func TestBinomialTailsMatchReference(t *testing.T) {
	for _, r := range reference[struct {
		K, N    int
		P0      float64
		Less    float64 `json:"p_less"`
		Greater float64 `json:"p_greater"`
	}](t, "binomial_one_sided") {
		agree(t, r, atLeast(r.K, r.N, r.P0), r.Greater)
		agree(t, r, atLeast(r.N-r.K, r.N, 1-r.P0), r.Less)
	}
}

func TestCompareCaseMatchesReference(t *testing.T) {
	type row struct {
		Ka, Na, Kb, Nb        int
		Less                  float64 `json:"p_less"`
		Greater               float64 `json:"p_greater"`
		Confidence, Low, High float64
	}
	for _, r := range reference[row](t, "fisher") {
		c := CompareCase(Count{r.Ka, r.Na}, Count{r.Kb, r.Nb}, 0.9)
		agree(t, r, c.PDrop, r.Less)
		agree(t, r, c.PRise, r.Greater)
	}
	for _, r := range reference[row](t, "newcombe") {
		e := CompareCase(Count{r.Ka, r.Na}, Count{r.Kb, r.Nb}, r.Confidence).Estimate
		agree(t, r, e.Low, r.Low)
		agree(t, r, e.High, r.High)
	}
}

func TestBenjaminiHochbergMatchesReference(t *testing.T) {
	for _, r := range reference[struct{ P, BH []float64 }](t, "multiplicity") {
		for i, got := range BenjaminiHochberg(r.P) {
			agree(t, r, got, r.BH[i])
		}
	}
}

func TestTheSuitesTestMatchesReference(t *testing.T) {
	for _, r := range reference[struct {
		N    int
		A, B []int
		Less float64 `json:"exact_p_less"`
		Low  float64 `json:"fixed_case_low90"`
		High float64 `json:"fixed_case_high90"`
	}](t, "stratified") {
		var a, b []Count
		for i := range r.A {
			a, b = append(a, Count{r.A[i], r.N}), append(b, Count{r.B[i], r.N})
		}
		c := compareFixed(a, b)
		agree(t, r, c.PDrop, r.Less)
		agree(t, r, c.Estimate.Low, r.Low)
		agree(t, r, c.Estimate.High, r.High)
		agree(t, r, compareFixed(b, a).PRise, r.Less)
	}
}

func TestComparePopulationMatchesReference(t *testing.T) {
	for _, r := range reference[struct {
		A, B, CI95 []float64
		Less       *float64 `json:"p_less"`
		SignFlip   float64  `json:"sign_flip_p_less"`
	}](t, "paired_t") {
		var differences []float64
		for i := range r.A {
			differences = append(differences, r.B[i]-r.A[i])
		}
		c := ComparePopulation(differences, 0.95)
		if r.Less == nil { // t is undefined
			agree(t, r, c.PDrop, r.SignFlip)
			continue
		}
		agree(t, r, c.PDrop, *r.Less)
		agree(t, r, c.Estimate.Low, max(-1, r.CI95[0]))
		agree(t, r, c.Estimate.High, min(1, r.CI95[1]))
	}
}

func TestAUCMatchesMannWhitney(t *testing.T) {
	for _, r := range reference[struct {
		A, B []float64
		U    float64 `json:"u_b"`
	}](t, "mann_whitney") {
		agree(t, r, AUC(r.B, r.A), r.U/float64(len(r.A)*len(r.B)))
	}
}

func TestPassKMatchesReference(t *testing.T) {
	for _, r := range reference[struct {
		Passes, N, K int
		At           float64 `json:"pass_at_k"`
		Hat          float64 `json:"pass_hat_k"`
	}](t, "pass_k") {
		agree(t, r, PassAtK(Count{r.Passes, r.N}, r.K), r.At)
		agree(t, r, PassHatK(Count{r.Passes, r.N}, r.K), r.Hat)
	}
}

func TestToleranceRankMatchesReference(t *testing.T) {
	for _, r := range reference[struct {
		N              int
		Epsilon, Gamma float64
		Rank           int `json:"tolerance_rank"`
	}](t, "order_statistic_ranks") {
		if got := ToleranceRank(r.N, r.Epsilon, r.Gamma); got != r.Rank {
			t.Errorf("%+v: got %d", r, got)
		}
	}
}

type gateRow struct {
	N, Cases       int
	MinRate        float64 `json:"min_pass_rate"`
	Floor, Alpha   float64
	P, Green, Fail []float64
}

func (r gateRow) check(t *testing.T, early bool) *Gate {
	t.Helper()
	g := newGate(t, GateConfig{
		Samples: r.N, MinRate: r.MinRate, PassRate: r.Floor,
		PassAlpha: r.Alpha, FailAlpha: r.Alpha / float64(r.Cases), EarlyPass: early, EarlyFail: early,
	})
	for i, p := range r.P {
		pass, fail := g.Chances(p)
		agree(t, fmt.Sprint(g.config, " passes at ", p), pass, r.Green[i])
		agree(t, fmt.Sprint(g.config, " fails at ", p), fail, r.Fail[i])
	}
	return g
}

func TestFixedGateMatchesReference(t *testing.T) {
	for _, r := range reference[struct {
		gateRow
		PassMax int `json:"pass_max_failures"`
		FailMin int `json:"fail_min_failures"`
	}](t, "gate_fixed_n") {
		g := r.check(t, false)
		if passMax, failMin := g.bounds(r.N); passMax != r.PassMax || failMin != r.FailMin {
			t.Errorf("%+v: bounds %d, %d; want %d, %d",
				g.config, passMax, failMin, r.PassMax, r.FailMin)
		}
	}
}

func TestSequentialGateMatchesReference(t *testing.T) {
	intervals := 0
	for _, r := range reference[struct {
		gateRow
		PassMax []int     `json:"green_max_failures"`
		FailMin []int     `json:"fail_min_failures"`
		Mean    []float64 `json:"expected_samples"`
		Stopped []struct {
			N, Failures int
			Verdict     string
			Low, High   float64
		} `json:"stopped_intervals_90"`
	}](t, "gate_sequential") {
		g := r.check(t, true)
		for i := range r.PassMax {
			if passMax, failMin := g.bounds(i + 1); passMax != r.PassMax[i] || failMin != r.FailMin[i] {
				t.Errorf("%+v at %d: bounds %d, %d; want %d, %d",
					g.config, i+1, passMax, failMin, r.PassMax[i], r.FailMin[i])
			}
		}
		for i, p := range r.P {
			agree(t, fmt.Sprint(g.config, " mean samples at ", p), g.MeanSamples(p), r.Mean[i])
		}
		for _, s := range r.Stopped {
			intervals++
			c := Count{s.N - s.Failures, s.N}
			e := g.Interval(c, 0.9)
			agree(t, s, e.Low, s.Low)
			agree(t, s, e.High, s.High)
			if want := map[string]Decision{"green": Pass, "fail": Fail}[s.Verdict]; g.Decide(c) != want {
				t.Errorf("%+v: decided %v", s, g.Decide(c))
			}
		}
	}
	if intervals == 0 {
		t.Error("the reference holds no stopped interval")
	}
}

// compareFixed is the suite's test alone, for fixed samples and a 90% interval.
func compareFixed(a, b []Count) Change {
	return compareMeans(fixedRates(a), fixedRates(b), 0.9, tail(0.9))
}
