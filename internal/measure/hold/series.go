package hold

import (
	"maps"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A series is one measure of one suite.
type series struct {
	measure.Measure
	// cases are those that have the measure, and tested those that have it on both sides.
	cases, tested []*caseSeries
	Result        result.Measure
}

// A caseSeries is one measure of one case.
type caseSeries struct {
	*Case
	// strata is empty, and approved means nothing, unless both sides have the measure.
	strata          []stratum
	approved, value float64
	samples         int
	failed          bool
	// reworded marks a similarity that may have fallen only by a fair rewording.
	reworded bool
}

// A stratum is samples that would be alike on both sides, had nothing changed.
// weight is its share of the case's samples in this run.
type stratum struct {
	stats.Sides
	weight float64
}

func seriesOf(suites []Suite) (all []*series) {
	for _, suite := range suites {
		priced := false
		for _, name := range namesIn(suite) {
			s := newSeries(suite, suite.Settings.Named(name))
			if len(s.cases) == 0 {
				continue
			}
			// Tokens stand in for a cost that is unknown, and are otherwise held only if the suite says so.
			if _, typed := suite.Settings.Holds[name]; name == measure.Tokens && priced && !typed {
				s.Hold = measure.Hold{}
			}
			priced = priced || name == measure.Cost && len(s.tested) > 0 && *s.Result.Approved > 0
			all = append(all, s)
		}
	}
	return all
}

// namesIn includes the measures that only approved samples have, as a sparse one may have fallen to 0.
func namesIn(suite Suite) []string {
	names := map[string]bool{}
	for _, c := range suite.Cases {
		for _, name := range c.All.Names() {
			names[name] = true
		}
		for _, sample := range c.Approved {
			for name := range sample {
				names[name] = true
			}
		}
	}
	return measure.Sorted(slices.Collect(maps.Keys(names)))
}

func newSeries(suite Suite, m measure.Measure) *series {
	s := &series{Measure: m}
	for _, c := range suite.Cases {
		own := newCaseSeries(c, m)
		_, typed := suite.Settings.Holds[m.Name]
		own.reworded = m.Name == measure.Similarity && !typed && own.mayBeReworded()
		if own.samples > 0 {
			s.cases = append(s.cases, own)
		}
		if len(own.strata) > 0 {
			s.tested = append(s.tested, own)
		}
	}
	averaged := s.cases
	if len(s.tested) > 0 {
		averaged = s.tested
	}
	out := result.Measure{Name: m.Name, Suite: suite.Name, Unit: string(m.Unit), Better: string(m.Better)}
	var approved, value measure.Summary
	for _, c := range averaged {
		approved.Add(c.approved)
		value.Add(c.value)
		out.Samples += c.samples
	}
	out.Value = value.Mean()
	if len(s.tested) > 0 {
		out.Approved = new(approved.Mean())
		out.Change = new(measure.Round(out.Value - *out.Approved))
		out.Spread = spreadOf(s.tested)
	}
	if len(s.tested) > 0 && *out.Approved != 0 {
		out.Ratio = new(measure.Round(out.Value / *out.Approved))
	}
	s.Result = out
	return s
}

func newCaseSeries(c *Case, m measure.Measure) *caseSeries {
	own := &caseSeries{Case: c, strata: strataOf(c, m)}
	if len(own.strata) == 0 {
		all := c.All.Of(m.Name)
		own.value, own.samples = all.Mean(), all.N
		return own
	}
	for _, part := range own.strata {
		own.samples += len(part.After)
	}
	for i := range own.strata {
		part := &own.strata[i]
		part.weight = float64(len(part.After)) / float64(own.samples)
		own.approved += part.weight * mean(part.Before)
		own.value += part.weight * mean(part.After)
	}
	return own
}

// fewWordings is the most different similarities among approved samples that say nothing of how others would score.
const fewWordings = 3

// mayBeReworded reports whether a similarity is still above a threshold that leaves room for
// rewording, where the approved outputs were too alike to show how much room that takes.
func (c *caseSeries) mayBeReworded() bool {
	if len(c.strata) == 0 || c.Threshold == 0 || c.value < c.Threshold {
		return false
	}
	return len(slices.Compact(slices.Sorted(slices.Values(c.strata[0].Before)))) <= fewWordings
}

// strataOf sets a cost beside those that had the same use of a prompt cache. A
// run's first calls miss the cache, so a short run would otherwise look dearer than a long approval.
func strataOf(c *Case, m measure.Measure) (strata []stratum) {
	var parts [2]stats.Sides
	partOf := func(sample measure.Values) *stats.Sides {
		if m.Name == measure.Cost && sample[measure.CachedTokens] > 0 {
			return &parts[1]
		}
		return &parts[0]
	}
	for _, sample := range c.Approved {
		if x, ok := m.In(sample); ok {
			part := partOf(sample)
			part.Before = append(part.Before, x)
		}
	}
	for _, sample := range c.First {
		if x, ok := m.In(sample); ok {
			part := partOf(sample)
			part.After = append(part.After, x)
		}
	}
	for _, part := range parts {
		if len(part.Before) > 0 && len(part.After) > 0 {
			strata = append(strata, stratum{Sides: part})
		}
	}
	return strata
}

func mean(values []float64) float64 {
	var s measure.Summary
	for _, x := range values {
		s.Add(x)
	}
	return s.Sum() / float64(s.N)
}

// varies reports whether any shuffle could differ from another.
func (s *series) varies() bool {
	for _, c := range s.tested {
		for _, part := range c.strata {
			differs := func(x float64) bool { return x != part.Before[0] }
			if slices.ContainsFunc(part.Before, differs) || slices.ContainsFunc(part.After, differs) {
				return true
			}
		}
	}
	return false
}

// spreadOf draws both sides of tested cases, with each case weighed equally.
func spreadOf(cases []*caseSeries) *detail.Spread {
	var all measure.Summary
	for _, c := range cases {
		for _, part := range c.strata {
			for _, x := range slices.Concat(part.Before, part.After) {
				all.Add(x)
			}
		}
	}
	// A far outlier would squeeze all the rest into one bar, so it goes in the last.
	reach := 6 * math.Sqrt(all.Variance())
	spread := &detail.Spread{Low: max(all.Min, all.Mean()-reach), High: min(all.Max, all.Mean()+reach)}
	add := func(bars *[detail.SpreadBars]float32, values []float64, weight float64) {
		for _, x := range values {
			bars[spread.Bar(x)] += float32(weight / float64(len(values)*len(cases)))
		}
	}
	for _, c := range cases {
		for _, part := range c.strata {
			add(&spread.Approved, part.Before, part.weight)
			add(&spread.Value, part.After, part.weight)
		}
	}
	return spread
}
