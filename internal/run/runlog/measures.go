package runlog

import (
	"iter"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/measure"
)

// SetMeasure stores a finite number with the sample, such as one of the suite's
// scores. From here it reaches the log, the approval and every report.
func (s *Score) SetMeasure(name string, value float64) {
	if s.Measures == nil {
		s.Measures = measure.Values{}
	}
	s.Measures[name] = value
}

// AllMeasures yields the sample's measures: those that are stored by name, and
// the built-in ones, which its other fields give. A sparse one is left out where it is 0.
func (r *Record) AllMeasures() iter.Seq2[string, float64] { return r.yieldMeasures }

func (r *Record) yieldMeasures(yield func(string, float64) bool) {
	for name, value := range r.Measures {
		if !yield(name, value) {
			return
		}
	}
	wanted := true
	give := func(name string, value float64) {
		if _, stored := r.Measures[name]; wanted && !stored {
			wanted = yield(name, value)
		}
	}
	if r.Similarity != nil {
		give(measure.Similarity, *r.Similarity)
	}
	if r.LatencyMS != nil {
		give(measure.Latency, *r.LatencyMS)
	}
	if r.Reply == nil {
		return
	}
	give(measure.Length, float64(utf8.RuneCountInString(r.Output)))
	if r.FirstTextMS > 0 {
		give(measure.FirstText, r.FirstTextMS)
	}
	if r.CostUSD != nil {
		give(measure.Cost, *r.CostUSD)
	}
	if r.Usage != nil {
		give(measure.Tokens, float64(r.Usage.Total()))
	}
	if r.Usage != nil && r.Usage.CacheRead > 0 {
		give(measure.CachedTokens, float64(r.Usage.CacheRead))
	}
	if r.Finish == "length" {
		give(measure.CutShort, 1)
	}
	if len(r.Steps) > 0 {
		give(measure.ToolCalls, float64(len(r.Steps)))
	}
}

// MeasureValues returns AllMeasures as a map, rounded as an approval stores them.
func (r *Record) MeasureValues() measure.Values {
	values := measure.Values{}
	for name, value := range r.AllMeasures() {
		values[name] = measure.Round(value)
	}
	return values
}
