package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
)

// A movedView shows a measure that is past its tolerance: by how much, and in which cases.
type movedView struct {
	Status         status
	Heading, Basis string
	Then, Now      string
	Chart          *spreadChart
	Cases          []movedCaseView
}

type movedCaseView struct {
	// ID is "" for a case that the page has no room for.
	ID, Label, Then, Now, Change string
}

// A spreadChart draws a measure's values in this run over the approved ones.
type spreadChart struct {
	*axis
	Name        string
	Front, Back histogramSeries
}

// movedViews takes the ids of the cases by their labels.
func (s measureSet) movedViews(ids map[string]string) []movedView {
	return mapped(first(s.moved(), htmlChecks), func(m result.Measure) movedView {
		v := movedView{Status: measureStatus(m), Then: s.Then, Now: s.Now, Chart: s.chart(m.Name, m.Spread)}
		if !m.OnlyCases {
			v.Basis = fmt.Sprintf("A permutation test within each case, on %d samples of %s, gives p %s.",
				m.Samples, s.Now, pValue(m.PValue))
		}
		v.Heading = s.heading(m)
		for _, c := range m.Cases {
			label := s.label(m.Suite, c.Name)
			then, now := phrase.Amounts(m.Name, c.Approved, c.Value)
			v.Cases = append(v.Cases, movedCaseView{ids[label], label, then, now, phrase.Change(c.Approved, c.Value)})
		}
		return v
	})
}

// chart returns nil without a spread, and for a share, whose only values are 0 and 1.
func (s measureSet) chart(name string, spread *detail.Spread) *spreadChart {
	if spread == nil || measure.Named(name).Unit == measure.Share {
		return nil
	}
	tallest := max(slices.Max(spread.Approved[:]), slices.Max(spread.Value[:]))
	path := func(shares []float32, inset float64) string {
		const width = 100.0 / detail.SpreadBars
		var path strings.Builder
		for i, share := range shares {
			if share > 0 {
				height := max(2, 94*share/tallest)
				fmt.Fprintf(&path, "M%.4g 100v-%.0fh%.3gV100", (float64(i)+inset)*width, height, (1-2*inset)*width)
			}
		}
		return path.String()
	}
	tick := func(x float64) string { return strings.TrimSuffix(phrase.Amount(name, x), " characters") }
	across := newAxis(spread.Low, spread.High, tick)
	across.Ticks = []string{across.Ticks[0], across.Ticks[2], across.Ticks[4]}
	return &spreadChart{
		axis: across, Name: phrase.MeasureName(name),
		Front: histogramSeries{Name: s.Now, Path: path(spread.Value[:], 0.2)},
		Back:  histogramSeries{Name: s.Then, Path: path(spread.Approved[:], 0)},
	}
}

// caseCharts draws those of a case's measures that have moved.
func (s measureSet) caseCharts(own []result.CaseMeasure) (charts []*spreadChart) {
	for _, m := range own {
		if chart := s.chart(m.Name, m.Spread); chart != nil && len(charts) < 2 {
			charts = append(charts, chart)
		}
	}
	return charts
}
