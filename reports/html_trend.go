package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// How many of the latest nights a sparkline, a chart and a case's table show.
// A case's chart names each of its points only if they are few.
const (
	sparkPoints = 45
	chartPoints = 400
	namedPoints = 90
	htmlNights  = 10
)

// A trendChart shows pass rates night by night. Its axis is the upright one.
type trendChart struct {
	*axis
	// Of says what the line is, and HeldTo what the dashed one is.
	Of, HeldTo string
	// These are paths: the rates, a dot on each, their intervals and what they were held to.
	Line, Dots, Band, Limit string
	Marks                   []trendMark
	// Kinds explain the marks' letters.
	Kinds []markKind
	// Episodes cover the nights of each alarm, and Points each night.
	Episodes, Points []stretch
	// Dates label a few nights, from the first to the last.
	Dates []stretch
}

type trendMark struct {
	Place         float64
	Letters, Text string
}

type markKind struct{ Letter, Name string }

// A stretch is a part of the time axis.
type stretch struct {
	Place, Width float64
	Text         string
}

type trendPoint struct {
	night int
	rate  stats.Estimate
	limit float64
	marks []result.Mark
}

type nightView struct {
	Name, Passed, Rate, Note string
	Status                   status
}

func (h history) charts(s *htmlSection) {
	var points []trendPoint
	for i, n := range h.Nights {
		points = append(points, trendPoint{night: i, rate: n.PassRate, marks: n.Marks})
	}
	s.Trend = h.trend(points, nil, chartPoints, chartPoints)
	// A chart for each measure stands for their table.
	s.Tables = nil
	s.Measured = mapped(first(h.sortedMeasures(), htmlListed), h.measureChart)
	s.MeasuresFirst = len(s.Measured) > 0 && s.Measured[0].Status.Tone != good
	// Each row's chart stands for its sparkline.
	s.Titles = s.Columns[min(1, len(s.Columns)):]
}

func (h history) caseTrend(c result.CaseHistory, most int) *trendChart {
	points := mapped(c.Nights, func(n result.CaseNight) trendPoint {
		return trendPoint{n.Night, n.PassRate, *cmp.Or(n.ApprovedRate, &n.MinPassRate), n.Marks}
	})
	return h.trend(points, c.Alarms, most, namedPoints)
}

// open lists a case's latest nights, and each earlier one on which something happened.
func (h history) open(v *caseView, c result.CaseHistory) {
	v.Trend = h.caseTrend(c, chartPoints)
	for i, n := range slices.Backward(c.Nights) {
		note := joined("; ", alarmEvents(c.Alarms, n.Night), markText(n.Marks))
		if note == "" && i < len(c.Nights)-htmlNights || len(v.Nights) == htmlNights+htmlListed {
			continue
		}
		v.Nights = append(v.Nights, nightView{
			Name: h.nightName(n.Night), Passed: passedOf(n.Counts), Rate: phrase.Percent(n.PassRate.Value),
			Note: joined("; ", note, when(n.Repeat, "no new evidence")), Status: statusOf(n.Verdict),
		})
	}
}

func alarmEvents(alarms []result.Alarm, night int) (events string) {
	for _, a := range alarms {
		events = joined("; ", events,
			when(a.Start == night && !a.Throughout, "the fall probably began"),
			when(a.Night == night, "shown to be too low"),
			when(a.Recovered != nil && *a.Recovered == night, "recovered"))
	}
	return events
}

// trend draws at most the latest few points, or returns nil if there is none.
// All charts end on the latest night, and all sparklines share one scale.
func (h history) trend(points []trendPoint, alarms []result.Alarm, most, mostNamed int) *trendChart {
	if len(points) == 0 {
		return nil
	}
	earliest, last := 0, len(h.Nights)-1
	if len(points) > most {
		points = points[len(points)-most:]
		earliest = points[0].night
	}
	nights := &axis{low: float64(earliest) - 0.5, high: float64(last) + 0.5}
	c := &trendChart{
		axis: axisToOne(0, percentLabel), Of: "pass rate and its 90% interval", HeldTo: "minimum, or approved rate",
	}
	if most != sparkPoints {
		c.axis = axisToOne(lowestRate(points), percentLabel)
		h.label(c, points, nights, mostNamed, phrase.Percent)
	}
	c.drawRates(points, nights)
	c.drawLimit(points, nights)
	for _, a := range alarms {
		end := last + 1
		if a.Recovered != nil {
			end = *a.Recovered
		}
		if s := nights.stretch(a.Start, end); s.Width > 0 {
			c.Episodes = append(c.Episodes, s)
		}
	}
	return c
}

// stretch covers the nights from start to just before end.
func (a *axis) stretch(start, end int) stretch {
	from, to := a.place(float64(start)-0.5), a.place(float64(end)-0.5)
	return stretch{Place: from, Width: math.Round(10*(to-from)) / 10}
}

func lowestRate(points []trendPoint) float64 {
	lowest := 1.0
	for _, p := range points {
		if p.limit > 0 {
			lowest = min(lowest, p.limit)
		}
		if !math.IsNaN(p.rate.Low) {
			lowest = min(lowest, p.rate.Low)
		}
	}
	return lowest
}

// label dates the chart's axis, its marks and its points.
func (h history) label(c *trendChart, points []trendPoint, nights *axis, mostNamed int, show func(float64) string) {
	earliest, last := int(math.Round(nights.low+0.5)), len(h.Nights)-1
	steps := min(4, last-earliest)
	for step := range steps + 1 {
		night := earliest + (last-earliest)*step/max(1, steps)
		c.Dates = append(c.Dates, stretch{Place: nights.place(float64(night)), Text: h.nightName(night)})
	}
	for _, p := range points {
		name := h.nightName(p.night) + ": "
		if len(points) <= mostNamed {
			s := nights.stretch(p.night, p.night+1)
			s.Text = name + joined("; ", show(p.rate.Value), markText(p.marks))
			c.Points = append(c.Points, s)
		}
		if len(p.marks) > 0 {
			mark := trendMark{nights.place(float64(p.night)), c.letters(p.marks), name + markText(p.marks)}
			c.Marks = append(c.Marks, mark)
		}
	}
	c.Marks = c.Marks[max(0, len(c.Marks)-htmlListed):]
}

// letters returns one for each kind among the marks, and adds those kinds to the legend.
func (c *trendChart) letters(marks []result.Mark) (letters string) {
	for _, m := range marks {
		name := m.Kind + when(m.Kind != result.OutageMark, " changed")
		kind := markKind{strings.ToUpper(m.Kind[:min(1, len(m.Kind))]), name}
		if !slices.Contains(c.Kinds, kind) {
			c.Kinds = append(c.Kinds, kind)
		}
		if !strings.Contains(letters, kind.Letter) {
			letters += kind.Letter
		}
	}
	return letters
}

func (c *trendChart) at(nights *axis, night, rate float64) string {
	return fmt.Sprintf("%v %.0f", nights.place(night), 100-c.place(rate))
}

func (c *trendChart) drawRates(points []trendPoint, nights *axis) {
	var line, tops, bottoms []string
	for _, p := range where(points, func(p trendPoint) bool { return !math.IsNaN(p.rate.Value + p.rate.Low) }) {
		line = append(line, c.at(nights, float64(p.night), p.rate.Value))
		tops = append(tops, c.at(nights, float64(p.night), p.rate.High))
		bottoms = append(bottoms, c.at(nights, float64(p.night), p.rate.Low))
	}
	if len(line) == 0 {
		return
	}
	slices.Reverse(bottoms)
	c.Line = "M" + strings.Join(line, " ")
	c.Band = "M" + strings.Join(slices.Concat(tops, bottoms), " ")
	dots := line
	if len(line) > sparkPoints {
		dots = line[len(line)-1:]
	}
	c.Dots = "M" + strings.Join(dots, "h0M") + "h0"
}

// drawLimit draws a level line for each stretch of nights that had the same limit.
func (c *trendChart) drawLimit(points []trendPoint, nights *axis) {
	for i, p := range points {
		if p.limit == 0 {
			continue
		}
		if i == 0 || p.limit != points[i-1].limit {
			c.Limit += "M" + c.at(nights, float64(p.night)-0.5, p.limit)
		}
		if i == len(points)-1 || p.limit != points[i+1].limit {
			c.Limit += "L" + c.at(nights, float64(p.night)+0.5, p.limit)
		}
	}
}
