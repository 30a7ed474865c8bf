package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// The charts give every place as a percentage of their width or height, so
// that they stretch to any screen while their text keeps its size.

// An axis runs from low to high in four steps.
type axis struct {
	low, high float64
	Ticks     []string
	// Estimate and Limit say what a plot's point and its upright mark stand for.
	Estimate, Limit string
}

func newAxis(low, high float64, label func(float64) string) *axis {
	a := &axis{low: low, high: high}
	for step := range 5 {
		a.Ticks = append(a.Ticks, label(low+(high-low)*float64(step)/4))
	}
	return a
}

// axisToOne reaches from a round number at or below lowest.
func axisToOne(lowest float64, label func(float64) string) *axis {
	return newAxis(max(0, min(0.8, math.Floor(lowest*5)/5)), 1, label)
}

func percentLabel(x float64) string    { return fmt.Sprintf("%.0f%%", 100*x) }
func similarityLabel(x float64) string { return fmt.Sprintf("%.2f", x) }

func pointsLabel(x float64) string {
	if math.Abs(x) < 1e-9 {
		return "0"
	}
	return fmt.Sprintf("%+.0f", 100*x)
}

func (a *axis) place(x float64) float64 {
	return math.Round(1000*max(0, min(1, (x-a.low)/(a.high-a.low)))) / 10
}

// Levels returns the ticks from the top down.
func (a *axis) Levels() []string {
	levels := slices.Clone(a.Ticks)
	slices.Reverse(levels)
	return levels
}

// An intervalPlot is a point within a range, and the limit that it is held to, which is NaN if there is none.
type intervalPlot struct{ Low, Value, High, Limit float64 }

// newIntervalPlot returns nil for an unknown estimate.
func newIntervalPlot(e stats.Estimate, limit float64) *intervalPlot {
	if math.IsNaN(e.Low + e.Value + e.High) {
		return nil
	}
	return &intervalPlot{e.Low, e.Value, e.High, limit}
}

// HasLimit reports whether there is one to draw.
func (p *intervalPlot) HasLimit() bool { return !math.IsNaN(p.Limit) }

// plot places p on the axis. It returns nil if either is nil.
func (a *axis) plot(p *intervalPlot) *intervalPlot {
	if a == nil || p == nil {
		return nil
	}
	return &intervalPlot{a.place(p.Low), a.place(p.Value), a.place(p.High), a.place(p.Limit)}
}

// lowestOf returns the least that an axis must reach for the plots, of which any may be nil.
func lowestOf(plots []*intervalPlot) float64 {
	lowest := 1.0
	for _, p := range plots {
		if p != nil {
			lowest = min(lowest, p.Low)
		}
		if p != nil && p.HasLimit() {
			lowest = min(lowest, p.Limit)
		}
	}
	return lowest
}

// setAxis gives the cases' plots one axis that ends at 1.
func (s *htmlSection) setAxis(label func(float64) string, estimate, limit string) {
	s.Axis = axisToOne(lowestOf(mapped(s.Rows, func(r row) *intervalPlot { return r.plot })), label)
	s.Axis.Estimate = estimate
	s.Axis.Limit = limit
}

func (e evaluation) charts(s *htmlSection) {
	approved := len(where(e.Cases, func(c result.CaseResult) bool { return c.Approved != nil }))
	limit := joined(", or ", when(approved > 0, "approved rate"), when(approved < len(e.Cases), "minimum"))
	s.setAxis(percentLabel, "pass rate and its "+intervalName(e.Summary.PassRate), limit)
}

func (approval) charts(s *htmlSection) {
	s.setAxis(percentLabel, "pass rate and its 90% interval", "minimum")
}

func (calibration) charts(s *htmlSection) {
	s.setAxis(similarityLabel, "median and range of similarity", "threshold in force")
}

func (r comparison) charts(s *htmlSection) {
	if r.Pair == nil {
		s.Order = "largest difference first"
		s.Scatter = r.scatter()
		return
	}
	if !r.hasRates() {
		return
	}
	farthest := 0.0
	for _, row := range s.Rows {
		if p := row.plot; p != nil {
			farthest = max(farthest, -p.Low, p.High)
		}
	}
	reach := max(0.2, min(1, math.Ceil(farthest*5)/5))
	s.Axis = newAxis(-reach, reach, pointsLabel)
	s.Axis.Estimate = "change in points and its interval"
	s.Axis.Limit = "no change"
}
