package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// measureHistories follows each measure of each suite.
func (r *historyReader) measureHistories() []result.MeasureHistory {
	all := []result.MeasureHistory{}
	for _, label := range slices.Sorted(maps.Keys(r.suites)) {
		s := r.suites[label]
		cases := slices.DeleteFunc(slices.Clone(r.cases), func(c *caseTrail) bool { return c.suite != s })
		names := measureNames(cases)
		for _, name := range names {
			m := s.settings.Measures.Named(name)
			// As on a single night, tokens stand in only for a cost that is unknown.
			if _, typed := s.settings.Measures.Holds[name]; name == measure.Tokens && !typed {
				m.Hold.On = !slices.Contains(names, measure.Cost)
			}
			// The latest night has told a rewording from a fall.
			if name == measure.Similarity && s.verdict == result.Changed {
				m.Hold.Fails = false
			}
			all = append(all, follow(label, m, cases))
		}
	}
	return all
}

func measureNames(cases []*caseTrail) []string {
	names := map[string]bool{}
	for _, c := range cases {
		for _, o := range c.nights {
			for name := range o.Measures {
				names[name] = true
			}
		}
	}
	return measure.Sorted(slices.Collect(maps.Keys(names)))
}

// A measuredNight totals the cases that had a measure on one night.
type measuredNight struct {
	// offsets are the cases' distances from their own usual values.
	offsets measure.Summary
	// approved and held are the two means of the cases that were held to approved samples.
	approved, held measure.Summary
	repeat         bool
}

// follow gives a measure's level on each night. Each case counts by its distance from its own usual
// value, so that a night which lacks some cases, or has new ones, is no step.
func follow(suite string, m measure.Measure, cases []*caseTrail) result.MeasureHistory {
	nights := map[int]*measuredNight{}
	var usuals measure.Summary
	for _, c := range cases {
		var own measure.Summary
		for _, o := range c.nights {
			if value, ok := m.In(o.Measures); ok && o.Samples > 0 {
				own.Add(value)
			}
		}
		if own.N == 0 {
			continue
		}
		usual := own.Sum() / float64(own.N)
		usuals.Add(usual)
		for _, o := range c.nights {
			if value, ok := m.In(o.Measures); ok && o.Samples > 0 {
				nights[o.Night] = cmp.Or(nights[o.Night], &measuredNight{})
				nights[o.Night].add(o, m.Name, value, usual)
			}
		}
	}
	out := result.MeasureHistory{Suite: suite, Name: m.Name, Verdict: result.Steady}
	var fresh []result.MeasureNight
	var latest *measuredNight
	for _, index := range slices.Sorted(maps.Keys(nights)) {
		latest = nights[index]
		level := usuals.Sum()/float64(usuals.N) + latest.offsets.Sum()/float64(latest.offsets.N)
		// Adding 0 turns a negative zero into the plain one.
		n := result.MeasureNight{Night: index, Value: measure.Round(math.Round(level*1e12)/1e12) + 0}
		if latest.approved.N > 0 {
			n.Approved = new(latest.approved.Mean())
		}
		out.Nights = append(out.Nights, n)
		if !latest.repeat {
			fresh = append(fresh, n)
		}
	}
	out.Changes = lastingChanges(m, fresh)
	if len(out.Changes) > 0 && latest.isWorse(m, out.Changes) {
		out.Verdict = result.Changed
		if m.Hold.Fails {
			out.Verdict = result.Decayed
		}
	}
	return out
}

func (n *measuredNight) add(o *observation, name string, value, usual float64) {
	n.offsets.Add(value - usual)
	n.repeat = n.repeat || o.Repeat
	if approved, ok := o.approvedMeasures[name]; ok {
		n.approved.Add(approved)
		n.held.Add(value)
	}
}

// isWorse reports whether the latest night is past the measure's tolerance: from
// its approval, which may have accepted the changes, or else from its first level.
func (n *measuredNight) isWorse(m measure.Measure, changes []result.MeasureChange) bool {
	good, now := changes[0].Before, changes[len(changes)-1].After
	if n.approved.N > 0 {
		good, now = n.approved.Mean(), n.held.Mean()
	}
	return m.Hold.Exceeded(good, m.Worsening(good, now))
}

// lastingChanges returns the steps, for better or worse, by which a measure has left its last
// reported level by more than its tolerance. Small steps add up, so a slow decline shows too.
func lastingChanges(m measure.Measure, nights []result.MeasureNight) []result.MeasureChange {
	series := make([]float64, len(nights))
	for i, n := range nights {
		series[i] = n.Value
	}
	levelOf := func(from, to int) float64 {
		var s measure.Summary
		for _, value := range series[from:to] {
			s.Add(value)
		}
		return s.Mean()
	}
	hold := m.Hold
	if !hold.On {
		hold = measure.Named(m.Name).Hold
	}
	changes := []result.MeasureChange{}
	bounds := append(stats.Steps(series, datingLevel), len(series))
	level := levelOf(0, bounds[0])
	for i, start := range bounds[:len(bounds)-1] {
		if next := levelOf(start, bounds[i+1]); hold.Exceeded(level, math.Abs(next-level)) {
			changes = append(changes, result.MeasureChange{Start: nights[start].Night, Before: level, After: next})
			level = next
		}
	}
	return changes
}

// lastingMove describes the latest change of the first measure that has the verdict, or returns "".
func lastingMove(h *result.History, verdict result.Verdict) string {
	i := slices.IndexFunc(h.Measures, func(m result.MeasureHistory) bool { return m.Verdict == verdict })
	if i < 0 {
		return ""
	}
	m := h.Measures[i]
	change := m.Changes[len(m.Changes)-1]
	return fmt.Sprintf("On %s, %s, and it has not come back.",
		dayOf(h.Nights[change.Start]), phrase.Move(m.Name, change.Before, change.After))
}

func dayOf(n result.Night) string { return n.Started.UTC().Format("2006-01-02") }
