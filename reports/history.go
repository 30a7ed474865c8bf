package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A history is the view of what history returns.
type history struct{ *result.History }

// sparkNights is how many nights a sparkline shows in Markdown.
const sparkNights = 14

func latest(c result.CaseHistory) result.CaseNight { return c.Nights[len(c.Nights)-1] }

func historyStatus(c result.CaseHistory) status {
	if last := latest(c); c.Verdict == result.Inconclusive && last.ApprovedRate == nil && last.MinPassRate == 0 {
		return notGated
	}
	if c.Verdict == result.Steady && latest(c).Worse && !c.Retired {
		return worse
	}
	return statusOf(c.Verdict)
}

// sortedCases puts the lowest latest rate first, and retired cases last.
func (h history) sortedCases() []result.CaseHistory {
	return worstFirst(h.Cases, historyStatus, func(c result.CaseHistory) float64 {
		if c.Retired {
			return math.Inf(1)
		}
		return latest(c).PassRate.Value
	})
}

func (h history) suites() (names []string) {
	for _, c := range h.Cases {
		if !slices.Contains(names, c.Suite) {
			names = append(names, c.Suite)
		}
	}
	return names
}

// lastAlarm returns nil for a case that has had none.
func lastAlarm(c result.CaseHistory) *result.Alarm {
	if len(c.Alarms) == 0 {
		return nil
	}
	return &c.Alarms[len(c.Alarms)-1]
}

func historyFlag(c result.CaseHistory) string {
	if c.Retired {
		return "retired"
	}
	return when(orZero(lastAlarm(c)).Recovered != nil, "recovered")
}

// listing has a sparkline of that many nights.
func (h history) listing(nights int) listing[result.CaseHistory] {
	type item = result.CaseHistory
	several := len(h.suites()) > 1
	return listing[item]{
		noun:   "case",
		label:  func(c item) string { return when(several, c.Suite+"/") + c.Name },
		status: historyStatus,
		fields: []field[item]{
			{"trend", 0, func(c item) string { return sparkline(h.caseRates(c), nights) }},
			{"latest", 1, func(c item) string { return passedOf(latest(c).Counts) }},
			{"approved", 3, func(c item) string { return orBlank(latest(c).ApprovedRate, phrase.WholePercent) }},
			{"fell since", 2, func(c item) string {
				if alarm := lastAlarm(c); alarm != nil && c.Verdict == result.Decayed {
					return cmp.Or(when(alarm.Throughout, "throughout"), h.nightName(alarm.Start))
				}
				return ""
			}},
		},
	}
}

// figures are the latest pass rate and the span of the history.
func (h history) figures() []figure {
	last := len(h.Nights) - 1
	if last < 0 {
		return nil
	}
	rate := h.Nights[last].PassRate
	note := cmp.Or(when(math.IsNaN(rate.Value), "nothing was measured"), rateInterval(rate))
	return []figure{
		{"Latest pass rate", phrase.Percent(rate.Value), note},
		{"Nights", fmt.Sprint(len(h.Nights)), h.nightName(0) + " to " + h.nightName(last) + ", UTC"},
	}
}

func (h history) outline() *outline {
	suites := h.suites()
	o := &outline{
		Command: "history", Subject: text.Some(suites, 3), Verdict: h.Verdict, Reason: h.Reason,
		Warnings: newWarningSet(h.Warnings, len(suites) > 1), Changes: h.changes(), charts: h.charts,
		Findings: h.lastingChanges(), Edits: h.edits(),
	}
	if len(h.Nights) > 0 {
		last := h.Nights[len(h.Nights)-1]
		o.Run = where([]fact{
			{"latest run", last.Started.UTC().Format(timeLayout)},
			{"served model", text.Some(last.Models, 3)},
			{"commit", shortCommit(last.Commit)},
			{"log", text.Some(last.Logs, 1)},
		}, func(f fact) bool { return f.Value != "" })
	}
	l := h.listing(sparkNights)
	setRows(o, h.sortedCases(), func(c result.CaseHistory) row { return h.row(c, l.label(c)) }, l.fields)
	o.Figures = append(h.figures(), o.casesFigure())
	if len(h.Measures) > 0 {
		o.Grids = []grid{h.measureListing(sparkNights).grid("Measures", h.sortedMeasures())}
	}
	o.Advice = when(h.Verdict == result.Decayed, "Look at what changed on the day that each fall began.")
	return o
}

func (h history) row(c result.CaseHistory, label string) row {
	last := latest(c)
	r := row{
		Suite: c.Suite, Name: c.Name, Label: label, Verdict: c.Verdict, Status: historyStatus(c), Flag: historyFlag(c),
		spark: func() *trendChart { return h.caseTrend(c, sparkPoints) },
		open:  func(v *caseView) { h.open(v, c) },
	}
	r.Sentence = fmt.Sprintf("Sampled on %s; on %s, %d of %d passed%s%s.",
		text.Count(len(c.Nights), "night"), h.nightName(last.Night), last.Passes, last.Samples,
		heldTo(last), errorsClause(last.Errors))
	if alarm := lastAlarm(c); alarm != nil {
		r.Sentence += " " + h.alarmSentence(c, *alarm)
		r.Summary = h.alarmSentence(c, *alarm)
		r.Notes = h.changesAround(c, *alarm)
		r.Hint = when(c.Verdict == result.Decayed, strings.Join(r.Notes, " "))
	}
	return r
}

// heldTo returns such as ", against a minimum of 90%".
func heldTo(n result.CaseNight) string {
	switch {
	case n.ApprovedRate != nil:
		return ", against " + phrase.WholePercent(*n.ApprovedRate) + " when approved"
	case n.MinPassRate == 0:
		return ", with no gate"
	}
	return ", against a minimum of " + phrase.PlainPercent(n.MinPassRate)
}

// changesAround lists what touched a case from the night before its fall began until it was shown.
func (h history) changesAround(c result.CaseHistory, a result.Alarm) (notes []string) {
	for _, n := range c.Nights {
		if len(n.Marks) > 0 && a.Start-1 <= n.Night && n.Night <= a.Night {
			notes = append(notes, fmt.Sprintf("On %s, %s.", h.nightName(n.Night), markText(n.Marks)))
		}
	}
	return notes
}

// nightName is a night's date in UTC, and its time if it shares the date.
func (h history) nightName(i int) string {
	date := func(i int) string { return h.Nights[i].Started.UTC().Format("2006-01-02") }
	if i > 0 && date(i-1) == date(i) || i+1 < len(h.Nights) && date(i+1) == date(i) {
		return h.Nights[i].Started.UTC().Format("2006-01-02 15:04")
	}
	return date(i)
}

// nightAndCommit adds the commit that the night ran at, if that is known.
func (h history) nightAndCommit(i int) string {
	commit := h.Nights[i].Commit
	return h.nightName(i) + when(commit != "", " (commit "+shortCommit(commit)+")")
}

// edits gives the changes of prompt, the latest first.
func (h history) edits() (edits []edit) {
	for i, night := range slices.Backward(h.Nights) {
		for _, mark := range where(night.Marks, isEdit) {
			edits = append(edits, edit{
				Title:       "On " + h.nightAndCommit(i) + ", " + mark.Message,
				BeforeLabel: "Before", Before: mark.Before, AfterLabel: "After", After: mark.After,
			})
		}
	}
	return edits
}

func isEdit(m result.Mark) bool { return m.Before != m.After }

func (h history) alarmSentence(c result.CaseHistory, a result.Alarm) string {
	s := fmt.Sprintf("A fall that probably began on %s was shown on %s; %d of %d passed in that spell",
		h.nightAndCommit(a.Start), h.nightName(a.Night), a.Passes, a.Samples)
	if a.Throughout {
		reference := cmp.Or(when(latest(c).ApprovedRate != nil, "approved rate"), "minimum")
		s = fmt.Sprintf("Below its %s throughout: %d of %d passed since %s",
			reference, a.Passes, a.Samples, h.nightName(a.Start))
	}
	if a.Recovered != nil {
		s += ", and it recovered on " + h.nightName(*a.Recovered)
	}
	return s + "."
}

// changes lists the marks that edits does not, the latest first.
func (h history) changes() (lines []string) {
	for i, night := range slices.Backward(h.Nights) {
		for _, mark := range night.Marks {
			if !isEdit(mark) {
				lines = append(lines, h.nightAndCommit(i)+": "+mark.Message)
			}
		}
	}
	return lines
}

func markText(marks []result.Mark) string {
	return strings.Join(mapped(marks, func(m result.Mark) string { return m.Message }), "; ")
}

// caseRates has a rate for each night that ran the case's suite or sampled
// it, so that one suite's cases line up. It is NaN where there is none.
func (h history) caseRates(c result.CaseHistory) (rates []float64) {
	sampled := c.Nights
	for i, night := range h.Nights {
		if len(sampled) > 0 && sampled[0].Night == i {
			rates = append(rates, sampled[0].PassRate.Value)
			sampled = sampled[1:]
		} else if slices.Contains(night.Suites, c.Suite) {
			rates = append(rates, math.NaN())
		}
	}
	return rates
}

// sparkline draws the last few rates. Its bars are the same for every case,
// and finest near 100%, where the rates that matter lie.
func sparkline(rates []float64, most int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	bounds := []float64{0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 1}
	var line strings.Builder
	for _, rate := range rates[max(0, len(rates)-most):] {
		bar := '·'
		if !math.IsNaN(rate) {
			height, _ := slices.BinarySearch(bounds, rate+1e-9)
			bar = bars[height]
		}
		line.WriteRune(bar)
	}
	return line.String()
}

func (h history) print(p *page) {
	suites := h.suites()
	p.sayAny(text.Some(suites, 3))
	l := h.listing(min(30, p.Width/4))
	l.fields = append([]field[result.CaseHistory]{{"", 3, historyFlag}}, l.fields...)
	cases := l.print(p, h.sortedCases(), mostRows)
	p.gap()
	for _, c := range cases {
		if alarm := lastAlarm(c); alarm != nil && (c.Verdict == result.Decayed || p.All) {
			p.say("%s: %s", l.label(c), h.alarmSentence(c, *alarm))
		}
	}
	h.measureListing(min(30, p.Width/4)).print(p, h.sortedMeasures(), mostRows)
	p.gap()
	for _, change := range shown(p, h.lastingChanges(), mostChanges) {
		p.sayAny(change)
	}
	p.edits(h.edits())
	p.gap()
	changes := h.changes()
	listed := shown(p, changes, mostChanges)
	for _, change := range listed {
		p.sayAny(change)
	}
	if more := len(changes) - len(listed); more > 0 {
		p.say("… and %d earlier changes; --all lists them", more)
	}
	p.gap()
	for _, f := range h.figures() {
		p.say("%s: %s (%s).", f.Label, f.Value, f.Note)
	}
	p.warnings(newWarningSet(h.Warnings, len(suites) > 1))
	p.verdict(h.Verdict, h.Reason)
}
