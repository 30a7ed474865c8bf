package stats

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestStepsDatesWhatLasts(t *testing.T) {
	for _, test := range []struct {
		series []float64
		want   []int
	}{
		{[]float64{5, 5, 5, 3, 3}, []int{3}},
		{[]float64{5, 5.1, 4.9, 5, 3, 3.1, 2.9}, []int{4}},
		{[]float64{9, 9, 9, 9, 9, 9, 6, 6, 6, 6, 6, 6, 1, 1, 1, 1}, []int{6, 12}},
		{[]float64{5, 5, 5, 5, 5, 1}, nil},
		{[]float64{5, 5, 5, 1, 5, 5, 5}, nil},
		{[]float64{5, 5, 5, 5}, nil},
		{[]float64{5, 3, 3}, nil},
	} {
		if got := Steps(test.series, 0.01); !slices.Equal(got, test.want) {
			t.Errorf("%v has steps at %v", test.series, got)
		}
	}
}

func TestStepsKeepsItsLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const histories = 2000
	alarms, dated := 0, 0
	for range histories {
		series := make([]float64, 30)
		for i := range series {
			series[i] = random.NormFloat64()
		}
		if Steps(series, 0.01) != nil {
			alarms++
		}
		for i := range series[20:] {
			series[20+i] += 5
		}
		if slices.Contains(Steps(series, 0.01), 20) {
			dated++
		}
	}
	if alarms > histories/100 || dated < histories*95/100 {
		t.Errorf("of %d, %d steady series have a step, and %d steps are dated to the night", histories, alarms, dated)
	}
}
