package compare

import (
	"math"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// A caseCost is what one side's samples of a case took.
type caseCost struct {
	// usd is the sum over so many samples. samples is 0 if the price is unknown.
	usd       float64
	samples   int
	latencies measure.Summary
}

// addCostAndLatency takes cases that have a sample. It weighs their costs equally, as their pass rates are.
func addCostAndLatency(model *result.Model, s *side, cases []*sideCase) {
	var reported map[string][]runlog.Reported
	if s.run.Source != nil {
		reported = s.run.Source.Reported()
	}
	var latencies measure.Summary
	var total, sumOfMeans float64
	priced := len(cases) > 0
	for _, c := range cases {
		cost := measuredCost(c)
		if reported != nil {
			cost = reportedCost(reported[c.Case.Name])
		}
		latencies.Join(cost.latencies)
		priced = priced && cost.samples > 0
		total += cost.usd
		sumOfMeans += cost.usd / float64(cost.samples)
	}
	model.Latency = summary.LatencyOf(latencies)
	if priced {
		model.CostPer1000USD = new(wholeNanos(1000 * sumOfMeans / float64(len(cases))))
	}
	if priced && reported != nil {
		model.CostUSD = new(wholeNanos(total))
		return
	}
	var accounts []*digest.Account
	for _, part := range s.suites {
		accounts = append(accounts, &part.Account)
	}
	model.CostUSD = digest.Spend(accounts...).CostUSD
}

// wholeNanos rounds dollars as a run's accounts do, so that equal prices give equal costs.
func wholeNanos(usd float64) float64 { return math.Round(1e9*usd) / 1e9 }

func measuredCost(c *sideCase) caseCost {
	d := c.Digest.Detail()
	if d.CostUSD == nil {
		return caseCost{latencies: d.Measures.Of(measure.Latency)}
	}
	return caseCost{usd: *d.CostUSD, samples: c.Tally.N, latencies: d.Measures.Of(measure.Latency)}
}

// reportedCost passes over samples without a figure, such as those that came from the other tool's cache.
func reportedCost(samples []runlog.Reported) (cost caseCost) {
	for _, sample := range samples {
		if sample.CostUSD != nil {
			cost.usd += *sample.CostUSD
			cost.samples++
		}
		if sample.LatencyMS != nil {
			cost.latencies.AddTime(*sample.LatencyMS)
		}
	}
	return cost
}
