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

// A scatterChart plots models' pass rates against their cost. Its axis is the upright one.
type scatterChart struct {
	*axis
	Costs  *axis
	Points []scatterPoint
	// Unpriced names the models that could not be placed.
	Unpriced string
}

// A scatterPoint is one model. Its heights are measured from the top.
type scatterPoint struct {
	Name, Title       string
	Tone              tone
	X, Y, Top, Bottom float64
	// Number stands in its dot and before its name. LabelY is the height of
	// the name, which stands beside the chart, at the end of a line from the dot.
	Number int
	LabelY float64
}

// scatter returns nil unless two models have a known cost.
func (r comparison) scatter() *scatterChart {
	placed := func(m result.Model) bool { return m.CostPer1000USD != nil && !math.IsNaN(m.PassRate.Low) }
	models := first(where(r.Models, placed), htmlListed)
	if len(models) < 2 {
		return nil
	}
	lowest := slices.Min(mapped(models, func(m result.Model) float64 { return m.PassRate.Low }))
	costs, scale := costAxis(mapped(models, func(m result.Model) float64 { return *m.CostPer1000USD }))
	c := &scatterChart{axis: axisToOne(lowest, percentLabel), Costs: costs}
	c.Unpriced = text.Some(mapped(where(r.Models, func(m result.Model) bool { return !placed(m) }), modelName), 5)
	height := func(rate float64) float64 { return math.Round(10*(100-c.place(rate))) / 10 }
	for _, m := range models {
		s := r.standing(m)
		p := scatterPoint{
			Name: shorten(m.Name, 24) + when(s.Tone == good, " (chosen)"), Tone: s.Tone,
			Title: fmt.Sprintf("%s: %s at %s",
				m.Name, phrase.Percent(m.PassRate.Value), phrase.Dollars(*m.CostPer1000USD)),
			X: costs.place(scale(*m.CostPer1000USD)),
			Y: height(m.PassRate.Value), Top: height(m.PassRate.High), Bottom: height(m.PassRate.Low),
		}
		c.Points = append(c.Points, p)
	}
	c.placeLabels()
	return c
}

// placeLabels numbers the points from the top, and gives each name a line of its own, as near to its dot as can be.
func (c *scatterChart) placeLabels() {
	slices.SortStableFunc(c.Points, func(a, b scatterPoint) int {
		return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(b.X, a.X))
	})
	lineHeight := min(8, 100/float64(len(c.Points)))
	free := 0.0
	for i := range c.Points {
		p := &c.Points[i]
		p.Number = i + 1
		p.LabelY = math.Round(10*min(max(p.Y, free), 100-lineHeight*float64(len(c.Points)-1-i))) / 10
		free = p.LabelY + lineHeight
	}
}

// costAxis starts at 0, or is logarithmic if the costs are far apart. scale turns a cost into a value on it.
func costAxis(costs []float64) (a *axis, scale func(float64) float64) {
	const farApart = 10
	least, most := slices.Min(costs), slices.Max(costs)
	if least > 0 && most > farApart*least {
		// Each of the four steps multiplies by a whole power of 10, or by its square root.
		low := math.Floor(math.Log10(least))
		step := math.Ceil((math.Log10(most)-low)/2) / 2
		a = newAxis(low, low+4*step, func(x float64) string { return phrase.Dollars(roundTo(math.Pow(10, x), 2)) })
		a.Estimate = "cost of 1,000 samples, on a log scale"
		return a, math.Log10
	}
	step := 1.0
	if most > 0 {
		unit := math.Pow(10, math.Floor(math.Log10(most/4)))
		step = unit * math.Ceil(most/4/unit)
	}
	a = newAxis(0, 4*step, phrase.Dollars)
	a.Estimate = "cost of 1,000 samples"
	return a, func(cost float64) float64 { return cost }
}

// roundTo keeps that many significant digits of a positive x.
func roundTo(x float64, digits int) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x))-float64(digits-1))
	return unit * math.Round(x/unit)
}
