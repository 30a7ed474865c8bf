package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// How many sets of cases that are judged alike a forecast describes in words, and in its table.
const (
	mostGates    = 5
	mostGateRows = 12
)

func hasFloor(g result.GateForecast) bool { return g.Floor != nil }

func (p *page) forecast(f *result.Forecast) {
	assumed := phrase.PlainPercent(f.Assumptions.Rate)
	passes := "passes " + assumed + " of the time"
	reference := "minimum"
	if slices.ContainsFunc(f.Gates, func(g result.GateForecast) bool { return g.ApprovedRate != nil }) {
		reference = "approved rate or minimum"
	}
	if slices.ContainsFunc(f.Gates, func(g result.GateForecast) bool { return g.Rate == orNaN(g.ApprovedRate) }) {
		assumed = "the expected rates"
		passes = "stays as approved"
	}
	cases := cmp.Or(when(f.Cases == 1, "the case"), fmt.Sprintf("each of the %d cases", f.Cases))
	p.say("Calls: about %.0f if %s %s; %d if none ever fails; at most %d, apart from errors.",
		f.ExpectedCalls, cases, passes, f.FewestCalls, f.MaxCalls)
	p.costs(f)
	p.say("False alarms: %s of runs fail with every case exactly at its %s, and %s at %s.",
		phrase.Percent(f.FalseAlarmRate), reference, phrase.Percent(f.FailRate), assumed)
	if f.GreenRate != nil {
		p.say("Green: %s of runs pass at %s.", phrase.Percent(*f.GreenRate), assumed)
	}
	if f.SinkCatchChance != nil {
		p.say("If every case falls 5%% below its %s, %s of runs fail.", reference, phrase.Percent(*f.SinkCatchChance))
	}
	p.floors(where(f.Gates, hasFloor), f.Assumptions)
	others := where(f.Gates, func(g result.GateForecast) bool { return !hasFloor(g) })
	for _, g := range shown(p, others, mostGates) {
		p.gate(g, f.Assumptions)
	}
	if len(f.Warnings) > 0 {
		p.warnings(newWarningSet(f.Warnings, false))
	}
}

// costRange is "" if the cost is unknown.
func costRange(c *result.CostRange) string {
	switch {
	case c == nil:
		return ""
	case phrase.Dollars(c.Low) == phrase.Dollars(c.High):
		return phrase.Dollars(c.Low)
	}
	return phrase.Dollars(c.Low) + " to " + phrase.Dollars(c.High)
}

func (p *page) costs(f *result.Forecast) {
	if f.CostUSD != nil {
		p.say("Cost: %s to %s, by the length of the replies.",
			phrase.Dollars(f.CostUSD.Low), phrase.Dollars(f.CostUSD.High))
	}
	if f.CacheSavingUSD > 0 {
		p.say("Prompt caching saves up to %s of that.", phrase.Dollars(f.CacheSavingUSD))
	}
	calls := func(who string, c *result.CallForecast) string {
		if c == nil {
			return ""
		}
		expected := int(math.Round(c.Calls))
		most := when(c.MaxCalls > expected, fmt.Sprintf("at most %d", c.MaxCalls))
		return joined(", ", who+": about "+text.Count(expected, "call"), most, costRange(c.CostUSD)) + "."
	}
	p.sayAny(joined(" ", calls("Judge", f.Judge), calls("Embedder", f.Embedder)))
	p.sayAny(joined(" ", calls("For approve", f.Approve), calls("For run", f.Run)))
}

// referenceRate is the one that a fall is counted from.
func referenceRate(g result.GateForecast) float64 { return *cmp.Or(g.ApprovedRate, &g.MinPassRate) }

func (p *page) floors(gates []result.GateForecast, a result.Assumptions) {
	if len(gates) == 0 {
		return
	}
	type item = result.GateForecast
	drop := fmt.Sprintf("%.4g-point fall", 100*a.Drop)
	sizesDiffer := slices.ContainsFunc(gates, func(g item) bool { return g.Samples != gates[0].Samples })
	heldTo := func(g item) string {
		reference := cmp.Or(when(g.ApprovedRate != nil, "approved"), "minimum") + " " + phrase.Percent(referenceRate(g))
		return reference + when(sizesDiffer, fmt.Sprint(", samples: ", g.Samples))
	}
	listing[item]{noun: "held to", label: heldTo, fields: []field[item]{
		{"cases", 0, func(g item) string { return fmt.Sprint(g.Cases) }},
		{"floor", 2, func(g item) string { return orBlank(g.Floor, phrase.WholePercent) }},
		{"samples", 3, func(g item) string { return fmt.Sprintf("%.1f", g.ExpectedSamples) }},
		{"passes", 4, func(g item) string { return phrase.Percent(g.PassChance) }},
		{drop, 1, func(g item) string { return phrase.Percent(g.CatchChance) }},
		{"catches", 0, func(g item) string {
			if g.DetectableDrop == nil {
				return "none"
			}
			return phrase.WholePercent(referenceRate(g) - *g.DetectableDrop)
		}},
	}}.print(p, gates, mostGateRows)
	p.gap()
	p.say(`Each row is for one of its cases: the samples that it takes on average, how often it passes, and how often `+
		`a %s is caught. A fall to the rate under "catches" is caught %s of the time.`,
		drop, phrase.PlainPercent(a.Power))
}

// gate describes cases that show no floor: those under the observed gate, and those with too few samples.
func (p *page) gate(g result.GateForecast, a result.Assumptions) {
	p.gap()
	heldTo := cmp.Or(when(g.ApprovedRate != nil, "approved at "), "with a minimum of ")
	p.say("%s %s and up to %s:",
		text.Count(g.Cases, "case"), heldTo+phrase.PlainPercent(referenceRate(g)), text.Count(g.Samples, "sample"))
	p.wrap("  ", fmt.Sprintf("At %s, each takes %.1f samples and passes %s of the time.",
		phrase.PlainPercent(cmp.Or(g.Rate, a.Rate)), g.ExpectedSamples, phrase.Percent(g.PassChance)))
	if referenceRate(g) == 0 {
		return
	}
	p.wrap("  ", fmt.Sprintf("A fall to %s is caught %s of the time.",
		phrase.PlainPercent(max(0, referenceRate(g)-a.Drop)), phrase.Percent(g.CatchChance)))
	if g.DetectableDrop != nil {
		p.wrap("  ", fmt.Sprintf("The smallest fall caught %s of the time is to %s.",
			phrase.PlainPercent(a.Power), phrase.Percent(referenceRate(g)-*g.DetectableDrop)))
	}
}
