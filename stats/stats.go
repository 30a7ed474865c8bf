// Package stats holds the intervals, gates and comparisons behind driftstat's
// verdicts. It touches no file, clock or network, leaves its arguments
// unchanged, and gives the same result for the same arguments.
//
// A [Gate] or an [AdaptiveGate] judges one case. A [CaseRate] estimates a rate
// however the case was stopped, for [MeanCaseRate] and [CompareRates]. A [Duel]
// and a [Race] compare models while they are being sampled.
//
// Every method assumes independent samples. docs/statistics.md explains them
// and gives their error rates.
package stats

import (
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Count is the passes among N samples; 0 ≤ Passes ≤ N.
type Count struct {
	Passes int `json:"passes"`
	N      int `json:"samples"`
}

// Rate returns Passes/N, or NaN if N is 0.
func (c Count) Rate() float64 { return float64(c.Passes) / float64(c.N) }

func (c Count) failures() int { return c.N - c.Passes }

func (c *Count) add(passed bool) {
	c.N++
	if passed {
		c.Passes++
	}
}

// An Estimate is a value with a two-sided confidence interval.
// What is unknown is NaN, which JSON shows as null.
type Estimate struct {
	Value, Low, High float64
	// Confidence is the interval's level. At 0.9, each end alone holds at 95%.
	Confidence float64
}

func unknown(confidence float64) Estimate {
	return Estimate{math.NaN(), math.NaN(), math.NaN(), confidence}
}

// MarshalJSON writes {"value", "low", "high", "confidence"}.
func (e Estimate) MarshalJSON() ([]byte, error) {
	known := func(x float64) *float64 {
		if math.IsNaN(x) {
			return nil
		}
		return &x
	}
	return json.Marshal(estimateJSON{known(e.Value), known(e.Low), known(e.High), e.Confidence})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Estimate) UnmarshalJSON(data []byte) error {
	var j estimateJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	value := func(x *float64) float64 {
		if x == nil {
			return math.NaN()
		}
		return *x
	}
	*e = Estimate{value(j.Value), value(j.Low), value(j.High), j.Confidence}
	return nil
}

type estimateJSON struct {
	Value      *float64 `json:"value"`
	Low        *float64 `json:"low"`
	High       *float64 `json:"high"`
	Confidence float64  `json:"confidence"`
}

// tail returns the probability that an interval leaves out at each end.
func tail(confidence float64) float64 { return (1 - confidence) / 2 }

func normalQuantile(confidence float64) float64 {
	return distuv.UnitNormal.Quantile(1 - tail(confidence))
}

// around returns centre ± halfWidth, widened to hold value and clipped to [floor, 1].
func around(value, centre, halfWidth, floor, confidence float64) Estimate {
	return Estimate{
		Value:      value,
		Low:        max(floor, min(value, centre-halfWidth)),
		High:       min(1, max(value, centre+halfWidth)),
		Confidence: confidence,
	}
}

// atLeast returns P(Binomial(n, p) ≥ k). It keeps tiny tails, which
// distuv.Binomial.Survival rounds to zero.
func atLeast(k, n int, p float64) float64 {
	switch {
	case k <= 0:
		return 1
	case k > n:
		return 0
	}
	return mathext.RegIncBeta(float64(k), float64(n-k+1), p)
}
