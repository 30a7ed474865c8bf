package reports

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/result"
)

const histogramBars = 20

// A series is a set of similarities. below counts those under the threshold,
// which the bin that holds it cannot show.
type series struct {
	Name  string
	bins  measure.Histogram
	below int
}

func seriesOf(name string, d result.Detail) series { return series{name, d.Similarities, d.Dissimilar} }

// A histogramChart shows the shares of one set of similarities over those of
// another. One bar ends, and the next begins, at the threshold.
type histogramChart struct {
	*axis
	Front, Back histogramSeries
	// Threshold is its place, and ThresholdText is "" if there is none.
	Threshold     float64
	ThresholdText string

	// edge is the similarity at which bar 0 begins.
	edge float64
}

type histogramSeries struct {
	Name, Path string
	Count      int
}

// newHistogram returns nil if front is empty.
func newHistogram(front, back series, threshold float64) *histogramChart {
	if len(front.bins) == 0 {
		return nil
	}
	c := &histogramChart{}
	lowest := float64(front.bins[0].Index) / detail.SimilarityBins
	if len(back.bins) > 0 {
		lowest = min(lowest, float64(back.bins[0].Index)/detail.SimilarityBins)
	}
	if threshold > 0 {
		lowest = min(lowest, threshold-0.01)
		c.ThresholdText = threeDecimals(threshold)
		c.edge = threshold
	}
	c.axis = axisToOne(lowest, similarityLabel)
	c.Threshold = c.place(c.edge)
	frontShares, backShares := c.shares(front), c.shares(back)
	tallest := slices.Max(slices.AppendSeq(slices.Collect(maps.Values(frontShares)), maps.Values(backShares)))
	c.Front = histogramSeries{front.Name, c.barPath(frontShares, tallest, 0.2), front.bins.Total()}
	c.Back = histogramSeries{back.Name, c.barPath(backShares, tallest, 0), back.bins.Total()}
	return c
}

// overCalibration draws a case's similarities, under that name, over those in its baseline file.
func overCalibration(name string, d result.Detail) *histogramChart {
	return newHistogram(seriesOf(name, d), series{Name: "calibration", bins: d.Calibrated}, d.Threshold)
}

func (c *histogramChart) barWidth() float64 { return (c.high - c.low) / histogramBars }

// shares returns the share of the series in each bar. Bars below the threshold have negative numbers.
func (c *histogramChart) shares(s series) map[int]float64 {
	shares := map[int]float64{}
	total := float64(s.bins.Total())
	below := s.below
	for _, b := range s.bins {
		count := int(b.Count)
		if int(b.Index) == detail.SimilarityBin(c.edge) && c.edge > 0 {
			left := max(0, min(count, below))
			shares[-1] += float64(left) / total
			shares[0] += float64(count-left) / total
			continue
		}
		centre := (float64(b.Index) + 0.5) / detail.SimilarityBins
		shares[int(math.Floor((centre-c.edge)/c.barWidth()))] += float64(count) / total
		below -= count
	}
	return shares
}

// barPath draws bars that are inset on each side by a share of their width. One sample among many still shows.
func (c *histogramChart) barPath(shares map[int]float64, tallest, inset float64) string {
	var path strings.Builder
	for _, bar := range slices.Sorted(maps.Keys(shares)) {
		if shares[bar] == 0 {
			continue
		}
		left := c.place(c.edge + float64(bar)*c.barWidth())
		// A bar at the end of the axis keeps some width.
		width := max(1.5, c.place(c.edge+float64(bar+1)*c.barWidth())-left)
		height := max(2, 94*shares[bar]/tallest)
		fmt.Fprintf(&path, "M%.4g 100v-%.0fh%.3gV100", left+inset*width, height, (1-2*inset)*width)
	}
	return path.String()
}
