package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
)

func measureHistoryStatus(m result.MeasureHistory) status { return statusOf(m.Verdict) }

// sortedMeasures puts those that have decayed or changed first.
func (h history) sortedMeasures() []result.MeasureHistory {
	return worstFirst(h.Measures, measureHistoryStatus, func(result.MeasureHistory) float64 { return 0 })
}

func (h history) measureLabel(m result.MeasureHistory) string {
	return when(len(h.suites()) > 1, m.Suite+"/") + phrase.MeasureName(m.Name)
}

// measureListing has a sparkline of that many nights.
func (h history) measureListing(nights int) listing[result.MeasureHistory] {
	type item = result.MeasureHistory
	last := func(m item) result.MeasureNight { return m.Nights[len(m.Nights)-1] }
	return listing[item]{noun: "measure", label: h.measureLabel, status: measureHistoryStatus, fields: []field[item]{
		{"trend", 1, func(m item) string { return measureSparkline(m.Nights[max(0, len(m.Nights)-nights):]) }},
		{"latest", 0, func(m item) string { return phrase.Amount(m.Name, last(m).Value) }},
		{"approved", 2, func(m item) string {
			return when(last(m).Approved != nil, phrase.Amount(m.Name, orZero(last(m).Approved)))
		}},
	}}
}

// rangeOf returns the ends of an axis for a measure. It is at least a fifth of
// the values' size wide, so that a steady measure's noise does not fill it.
func rangeOf(nights []result.MeasureNight) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, n := range nights {
		low, high = min(low, n.Value), max(high, n.Value)
		if n.Approved != nil {
			low, high = min(low, *n.Approved), max(high, *n.Approved)
		}
	}
	margin := max((high-low)/10, (max(-low, high)/5-(high-low))/2, 1e-9)
	if low >= 0 {
		return max(0, low-margin), high + margin
	}
	return low - margin, high + margin
}

func measureSparkline(nights []result.MeasureNight) string {
	low, high := rangeOf(nights)
	bars := []rune("▁▂▃▄▅▆▇█")
	return string(mapped(nights, func(n result.MeasureNight) rune {
		return bars[min(len(bars)-1, int(float64(len(bars))*(n.Value-low)/(high-low)))]
	}))
}

// lastingChanges dates each measure's latest, with what else changed on that night.
func (h history) lastingChanges() (sentences []string) {
	for _, m := range h.sortedMeasures() {
		if len(m.Changes) == 0 {
			continue
		}
		c := m.Changes[len(m.Changes)-1]
		said := fmt.Sprintf("On %s, %s%s.", h.nightAndCommit(c.Start),
			phrase.Move(m.Name, c.Before, c.After), when(len(h.suites()) > 1, " in "+m.Suite))
		if marks := h.Nights[c.Start].Marks; len(marks) > 0 {
			said += " That night, " + markText(first(marks, 2)) + "."
		}
		sentences = append(sentences, said)
	}
	return sentences
}

// A measureChart shows one measure night by night.
type measureChart struct {
	Title  string
	Status status
	*trendChart
}

func (h history) measureChart(m result.MeasureHistory) measureChart {
	shown := m.Nights[max(0, len(m.Nights)-chartPoints):]
	low, high := rangeOf(shown)
	tick := func(x float64) string { return strings.TrimSuffix(phrase.Amount(m.Name, x), " characters") }
	nights := &axis{low: float64(shown[0].Night) - 0.5, high: float64(len(h.Nights)) - 0.5}
	c := &trendChart{axis: newAxis(low, high, tick), Of: "mean for one sample", HeldTo: "approved"}
	points := mapped(shown, func(n result.MeasureNight) trendPoint {
		p := trendPoint{night: n.Night, limit: orZero(n.Approved), marks: h.Nights[n.Night].Marks}
		p.rate.Low, p.rate.Value, p.rate.High = n.Value, n.Value, n.Value
		return p
	})
	h.label(c, points, nights, namedPoints, tick)
	c.Dates = slices.Delete(c.Dates, min(1, len(c.Dates)-1), len(c.Dates)-1)
	c.drawRates(points, nights)
	c.drawLimit(points, nights)
	if m.Verdict != result.Steady {
		c.Episodes = []stretch{nights.stretch(m.Changes[len(m.Changes)-1].Start, len(h.Nights))}
	}
	return measureChart{h.measureLabel(m), measureHistoryStatus(m), c}
}
