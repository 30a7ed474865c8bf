package hold

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// A model gives one sample of a case. now is false for an approved one.
type model func(caseIndex, sample int, now bool) measure.Values

// night has 20 cases with 60 approved samples each, and so many in this run.
func night(samples int, draw model) Suite {
	var s Suite
	for i := range 20 {
		c := &Case{Name: fmt.Sprint("case-", i), All: &measure.Summaries{}}
		for j := range 60 {
			c.Approved = append(c.Approved, draw(i, j, false))
		}
		for j := range samples {
			c.First = append(c.First, draw(i, j, true))
			c.All.Add(maps.All(c.First[j]))
		}
		s.Cases = append(s.Cases, c)
	}
	return s
}

// everything has every kind of measure: normal, tied, constant, skewed and rare.
func everything(random *rand.Rand, change func(measure.Values)) model {
	return func(i, _ int, now bool) measure.Values {
		size := float64(1+i) * math.Exp(random.NormFloat64())
		v := measure.Values{
			"f1": 0.7 + 0.1*random.NormFloat64(), "helpful": float64(5 - random.IntN(5)*random.IntN(2)), "valid": 1,
			measure.Cost: size / 1000, measure.Tokens: math.Ceil(50 * size), measure.Length: math.Ceil(200 * size),
			measure.Latency: 900 * math.Exp(random.NormFloat64()), measure.ToolCalls: float64(random.IntN(3)),
		}
		if random.IntN(50) == 0 {
			v[measure.CutShort] = 1
		}
		if now && change != nil {
			change(v)
		}
		return v
	}
}

func named(t *testing.T, measures []result.Measure, name string) result.Measure {
	t.Helper()
	i := slices.IndexFunc(measures, func(m result.Measure) bool { return m.Name == name })
	if i < 0 {
		t.Fatalf("there is no %s among %+v", name, measures)
	}
	return measures[i]
}

// The samples are those of eval's first round, and of run.
func TestErrorRates(t *testing.T) {
	fall := func(v measure.Values) { v["f1"] -= 0.07 }
	dearer := func(v measure.Values) { v[measure.Cost] *= 1.5 }
	for _, test := range []struct {
		name         string
		samples      int
		change       func(measure.Values)
		least, most  float64
		quick, whole int
	}{
		{"unchanged", 18, nil, 0, 0.01, 10, 1000},
		{"unchanged in one sample", 1, nil, 0, 0.01, 40, 2000},
		{"score falls", 18, fall, 0.95, 1, 5, 300},
		{"score falls in one sample", 1, fall, 0.4, 1, 0, 1000},
		{"cost rises by half", 18, dearer, 0.95, 1, 5, 300},
	} {
		nights := testenv.Size(test.quick, test.whole)
		if nights == 0 {
			continue
		}
		random := rand.New(rand.NewPCG(1, uint64(test.samples)))
		alarms := 0
		for range nights {
			if slices.ContainsFunc(Test(night(test.samples, everything(random, test.change))), result.Measure.Moved) {
				alarms++
			}
		}
		share := float64(alarms) / float64(nights)
		t.Logf("%s: %d of %d", test.name, alarms, nights)
		if share < test.least || share > test.most {
			t.Errorf("%s raises an alarm on %d of %d nights", test.name, alarms, nights)
		}
	}
}

func TestEachMeasureHasItsToleranceAndVerdict(t *testing.T) {
	for _, test := range []struct {
		name, hold    string
		before, after float64
		want          result.Verdict
	}{
		{"f1", "", 0.53, 0.41, result.Fail},
		{"f1", "", 0.53, 0.51, result.Pass},
		{"f1", "2%", 0.53, 0.51, result.Fail},
		{"f1", "off", 0.53, 0.1, ""},
		{"f1", "", 0.53, 0.9, result.Pass},
		{"f1", "", -2, -2.5, result.Fail},
		{"edits", "", 2, 3, result.Fail},
		{"edits", "", 0, 1, result.Fail},
		{"edits", "", 3, 2, result.Pass},
		{measure.Similarity, "", 0.9, 0.84, result.Fail},
		{measure.Cost, "", 0.01, 0.013, result.Fail},
		{measure.Cost, "", 0.01, 0.012, result.Pass},
		{measure.Cost, "", 0, 0.012, result.Fail},
		{measure.Tokens, "", 100, 130, result.Fail},
		{measure.CutShort, "", 0, 1, result.Fail},
		{measure.Length, "", 100, 130, result.Changed},
		{measure.Length, "", 100, 70, result.Changed},
		{measure.Length, "", 100, 120, result.Pass},
		{measure.ToolCalls, "", 2, 0, result.Changed},
		{measure.Latency, "", 300, 700, result.Changed},
		{measure.Latency, "", 20, 200, result.Pass},
		{measure.Latency, "50%", 300, 500, result.Fail},
		{measure.Latency, "1s", 300, 900, result.Pass},
	} {
		s := night(1, func(_, _ int, now bool) measure.Values {
			x := map[bool]float64{false: test.before, true: test.after}[now]
			if x == 0 && measure.Named(test.name).Sparse {
				return nil
			}
			return measure.Values{test.name: x}
		})
		s.Settings.LowerIsBetter = []string{"edits"}
		if test.hold != "" {
			hold, err := measure.ParseHold(test.name, test.hold)
			if err != nil {
				t.Fatal(err)
			}
			s.Settings.Holds = map[string]measure.Hold{test.name: hold}
		}
		got := named(t, Test(s), test.name)
		if got.Verdict != test.want || *got.Approved != test.before || got.Value != test.after {
			t.Errorf("%+v: %q, from %v to %v", test, got.Verdict, *got.Approved, got.Value)
		}
	}
}

func TestOneCaseFailsByItsOwnTest(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	s := night(18, func(i, _ int, now bool) measure.Values {
		if i == 7 && now {
			return measure.Values{"f1": 0.45 + 0.1*random.NormFloat64()}
		}
		return measure.Values{"f1": 0.7 + 0.1*random.NormFloat64()}
	})
	got := named(t, Test(s), "f1")
	if got.Verdict != result.Fail || !got.OnlyCases || len(got.Cases) != 1 || got.Cases[0].Name != "case-7" {
		t.Errorf("f1 is %+v", got)
	}
	for i, c := range s.Cases {
		if c.Measures[0].Failed != (i == 7) {
			t.Errorf("%s has %+v", c.Name, c.Measures[0])
		}
	}
}

func TestAColdPromptCacheIsNoRiseInCost(t *testing.T) {
	cached := func(price float64) model {
		return func(_, sample int, now bool) measure.Values {
			v := measure.Values{measure.Cost: 0.01, measure.Tokens: 5000}
			if sample >= 8 {
				v[measure.Cost], v[measure.CachedTokens] = 0.002, 4900
			}
			if now {
				v[measure.Cost] *= price
			}
			return v
		}
	}
	for _, samples := range []int{1, 18} {
		measures := Test(night(samples, cached(1)))
		if slices.ContainsFunc(measures, result.Measure.Moved) || named(t, measures, measure.Tokens).Verdict != "" {
			t.Errorf("with %d samples: %+v", samples, measures)
		}
	}
	if got := named(t, Test(night(18, cached(1.5))), measure.Cost); got.Verdict != result.Fail || *got.Ratio != 1.5 {
		t.Errorf("a dearer model gives %+v", got)
	}
}

func TestWithoutApprovedSamplesAMeasureIsOnlyReported(t *testing.T) {
	s := night(2, func(i, sample int, _ bool) measure.Values { return measure.Values{"f1": float64(i + sample)} })
	for _, c := range s.Cases {
		c.Approved = nil
	}
	got := named(t, Test(s), "f1")
	if got.Value != 10 || got.Samples != 40 || got.Approved != nil || got.PValue != nil || got.Verdict != "" {
		t.Errorf("f1 is %+v", got)
	}
}
