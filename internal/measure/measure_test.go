package measure

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSummaryIsTheSameInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		values := make([]float64, 2+random.IntN(200))
		scale := math.Pow(10, float64(random.IntN(24)-12))
		for i := range values {
			values[i] = scale * math.Exp(3*random.NormFloat64())
		}
		var forwards, first, second Summary
		for _, x := range values {
			forwards.AddTime(x)
		}
		random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		for i, x := range values {
			[]*Summary{&first, &second}[i%2].AddTime(x)
		}
		first.Join(second)
		figures := func(s Summary) []float64 {
			return []float64{float64(s.N), s.Sum(), s.Mean(), s.Variance(), s.Min, s.Max, s.Percentile(95)}
		}
		if !slices.Equal(figures(forwards), figures(first)) {
			t.Fatalf("%v in one order, and %v in another", figures(forwards), figures(first))
		}
	}
}

func TestSummaryFigures(t *testing.T) {
	var s Summary
	if !math.IsNaN(s.Mean()) || !math.IsNaN(s.Variance()) || !math.IsNaN(s.Percentile(50)) {
		t.Error("an empty summary has figures")
	}
	for ms := 1; ms <= 1000; ms++ {
		s.AddTime(float64(ms))
	}
	if s.Mean() != 500.5 || s.Sum() != 500500 || s.Min != 1 || s.Max != 1000 || Round(s.Variance()) != 83416.7 {
		t.Errorf("mean %v, sum %v, variance %v, from %v to %v", s.Mean(), s.Sum(), s.Variance(), s.Min, s.Max)
	}
	for p, want := range map[int]float64{50: 500, 95: 950, 100: 1000} {
		if got := s.Percentile(p); math.Abs(got/want-1) > 0.01 {
			t.Errorf("p%d is %v, not within 1%% of %v", p, got, want)
		}
	}
}

func TestASampleWithoutASparseMeasureHasZero(t *testing.T) {
	samples := []Values{{"f1": 1}, {"f1": 0.5, CutShort: 1}, {Cost: 2}, {}}
	var s Summaries
	for _, sample := range samples {
		s.Add(maps.All(sample))
	}
	if got := s.Names(); !slices.Equal(got, []string{"f1", Cost, CutShort}) {
		t.Errorf("the names are %v", got)
	}
	if cut, f1 := s.Of(CutShort), s.Of("f1"); cut.Mean() != 0.25 || cut.Min != 0 || f1.Mean() != 0.75 {
		t.Errorf("cut short is %+v, and f1 %+v", cut, f1)
	}
	if got := Named(CutShort).Column(samples); !slices.Equal(got, []float64{0, 1, 0, 0}) {
		t.Errorf("the column is %v", got)
	}
}

func TestParseHold(t *testing.T) {
	for typed, want := range map[string]Hold{
		"off": {}, "2%": failsPast(0.02), " 50 % ": failsPast(0.5), "0": failsPast(0),
		"1.5s": {On: true, Amount: 1500, Fails: true},
	} {
		if got, err := ParseHold(Latency, typed); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "0.05", "-5%", "NaN%", "inf%", "on", "2s", "5%%"} {
		if _, err := ParseHold("f1", typed); err == nil || !strings.Contains(err.Error(), "such as 10%") {
			t.Errorf("%q gives %v", typed, err)
		}
	}
}

func TestSettingsChangeAMeasure(t *testing.T) {
	s := Settings{LowerIsBetter: []string{"errors"}, Holds: map[string]Hold{"f1": {}, "bleu": failsPast(0.5)}}
	if m := s.Named("errors"); m.Worsening(1, 3) != 2 || !m.Hold.Exceeded(1, 0.06) || m.Hold.Exceeded(1, 0.04) {
		t.Errorf("errors is %+v", m)
	}
	if m := s.Named("f1"); m.Hold.On || m.Case.On {
		t.Errorf("f1 is still held: %+v", m)
	}
	if m := s.Named("bleu"); m.Case.Exceeded(1, 0.4) {
		t.Errorf("one case is held more tightly than its suite: %+v", m)
	}
	if hold := s.Named(Latency).Hold; hold.Exceeded(100, 200) || hold.Exceeded(1000, 900) || !hold.Exceeded(200, 300) {
		t.Errorf("latency is held by %+v", hold)
	}
}

func TestCheckName(t *testing.T) {
	for name, ok := range map[string]bool{"f1": true, "tone ü": true, Cost: false, "": false, "a\nb": false} {
		if err := CheckName(name); (err == nil) != ok {
			t.Errorf("%q gives %v", name, err)
		}
	}
}
