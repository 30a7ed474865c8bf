package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
)

// A measureSet is a result's measures. No format knows any one of them by name.
type measureSet struct {
	All []result.Measure
	// Then and Now name the two sides, such as "approved" and "this run".
	Then, Now string
	// label names a case of a measure's Suite.
	label func(suite, name string) string
}

func measureStatus(m result.Measure) status {
	if m.Verdict == "" {
		return status{Word: when(m.Approved != nil, "not held"), Tone: neutral, rank: math.MaxInt32}
	}
	return statusOf(m.Verdict)
}

func measureLabel(m result.Measure) string { return joined("/", m.Suite, phrase.MeasureName(m.Name)) }

// moved returns those that are past their tolerance, the ones that fail first.
func (s measureSet) moved() []result.Measure {
	return worstFirst(where(s.All, result.Measure.Moved), measureStatus, func(result.Measure) float64 { return 0 })
}

// sentence says how a measure has moved. A score's name keeps its small letter.
func (s measureSet) sentence(m result.Measure) string {
	said := phrase.Moved(m, s.label)
	if measure.BuiltIn(m.Name) {
		said = phrase.Capitalised(said)
	}
	return said + "."
}

// heading is sentence for a place that lists the cases apart.
func (s measureSet) heading(m result.Measure) string {
	if !m.OnlyCases {
		m.Cases = nil
	}
	return s.sentence(m)
}

func (s measureSet) sentences() []string { return mapped(s.moved(), s.sentence) }

func (s measureSet) listing() listing[result.Measure] {
	type item = result.Measure
	amounts := func(m item) (then, now string) {
		if m.Approved == nil {
			return "", phrase.Amount(m.Name, m.Value)
		}
		return phrase.Amounts(m.Name, *m.Approved, m.Value)
	}
	l := listing[item]{noun: "measure", label: measureLabel, fields: []field[item]{
		{s.Then, 1, func(m item) string { then, _ := amounts(m); return then }},
		{s.Now, 0, func(m item) string { _, now := amounts(m); return now }},
		{"change", 2, func(m item) string { return phrase.Change(orZero(m.Approved), m.Value) }},
		{"allowed", 3, phrase.Tolerance},
	}}
	if slices.ContainsFunc(s.All, func(m item) bool { return m.Verdict != "" }) {
		l.status = measureStatus
	}
	return l
}

// sorted puts those that have moved first, and keeps the order of the rest.
func (s measureSet) sorted() []result.Measure {
	return append(s.moved(), where(s.All, func(m result.Measure) bool { return !m.Moved() })...)
}

// grids returns the table of measures, if there is any. It follows the cases unless one has moved.
func (s measureSet) grids() []grid {
	if len(s.All) == 0 {
		return nil
	}
	g := s.listing().grid("Measures", s.sorted())
	g.AfterCases = len(s.moved()) == 0
	g.Note = "Each is the mean for one sample." + when(g.HasStatus(),
		" A measure passes unless its change is both past what is allowed and more than noise.")
	return []grid{g}
}

// print gives the measures in a line or, if one has moved, in a table and with its cases.
func (s measureSet) print(p *page) {
	moved := s.moved()
	if len(s.All) > 0 && len(moved) == 0 && !p.All {
		listed := shown(p, s.All, mostNamed)
		p.say("Mean %s%s.", strings.Join(mapped(listed, s.inBrief), ", "),
			when(len(listed) < len(s.All), fmt.Sprintf(" and %d more measures", len(s.All)-len(listed))))
		return
	}
	s.listing().print(p, s.sorted(), mostRows)
	for _, m := range shown(p, moved, mostExplained) {
		p.gap()
		if m.OnlyCases {
			p.sayAny(s.sentence(m))
		} else {
			p.say("%s, most in:", strings.TrimSuffix(s.heading(m), "."))
		}
		for _, c := range shown(p, m.Cases, mostDoubtful) {
			then, now := phrase.Amounts(m.Name, c.Approved, c.Value)
			p.wrap("  ", fmt.Sprintf("%s: %s → %s", s.label(m.Suite, c.Name), then, now))
		}
	}
	p.gap()
}

// inBrief returns such as "f1 0.52 (approved 0.53)". Only a score needs its former value beside it.
func (s measureSet) inBrief(m result.Measure) string {
	if m.Approved == nil || m.Unit != "" {
		return measureLabel(m) + " " + phrase.Amount(m.Name, m.Value)
	}
	then, now := phrase.Amounts(m.Name, *m.Approved, m.Value)
	return fmt.Sprintf("%s %s (%s %s)", measureLabel(m), now, s.Then, then)
}

// behind returns the gravest measure whose move a case shares, by more than its
// tolerance, and the case's part in it. suite is "" unless there are several.
func (s measureSet) behind(suite string, own []result.CaseMeasure) (m result.Measure, c result.CaseMeasure, ok bool) {
	for _, candidate := range s.All {
		part := findMeasure(own, candidate.Name)
		if !candidate.Moved() || candidate.Suite != suite || part == nil || part.Approved == nil {
			continue
		}
		change := part.Value - *part.Approved
		shares := !candidate.OnlyCases && change*orZero(candidate.Change) > 0 &&
			math.Abs(change) > max(orZero(candidate.Tolerance)*math.Abs(*part.Approved), candidate.ToleranceAmount)
		if (part.Failed || shares) && (!ok || m.Verdict != result.Fail && candidate.Verdict == result.Fail) {
			m, c, ok = candidate, *part, true
		}
	}
	return m, c, ok
}

// findMeasure returns nil if the case lacks the named one.
func findMeasure(own []result.CaseMeasure, name string) *result.CaseMeasure {
	if i := slices.IndexFunc(own, func(m result.CaseMeasure) bool { return m.Name == name }); i >= 0 {
		return &own[i]
	}
	return nil
}

// names lists each measure once, however many suites have it.
func (s measureSet) names() []string {
	return measure.Sorted(mapped(s.All, func(m result.Measure) string { return m.Name }))
}

// cells gives a case's means under the names of the measures, for CSV. taken lists columns that stand elsewhere.
func (s measureSet) cells(names []string, own []result.CaseMeasure, taken ...string) (cells []cell) {
	for _, name := range names {
		var value, approved *float64
		if m := findMeasure(own, name); m != nil {
			value, approved = &m.Value, m.Approved
		}
		cells = append(cells, cell{name + "_mean", value}, cell{name + "_" + s.Then, approved})
	}
	return slices.DeleteFunc(cells, func(c cell) bool { return slices.Contains(taken, c.column) })
}

// facts gives a case's measures as figures.
func (s measureSet) facts(own []result.CaseMeasure) []figure {
	return mapped(own, func(m result.CaseMeasure) figure {
		f := figure{Label: phrase.MeasureName(m.Name), Value: phrase.Amount(m.Name, m.Value), Note: "mean"}
		if m.Approved != nil {
			then, now := phrase.Amounts(m.Name, *m.Approved, m.Value)
			f.Value = now
			f.Note = cmp.Or(when(then == now, "as "+s.Then), s.Then+" "+then)
		}
		return f
	})
}
