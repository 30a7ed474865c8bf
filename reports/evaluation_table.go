package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// How much the terminal shows of an evaluation, unless All is set.
const (
	mostSuites   = 5
	mostGroups   = 8
	mostNamed    = 10
	mostFailing  = 4
	mostDoubtful = 3
)

func (e evaluation) print(p *page) {
	for _, s := range shown(p, e.Suites, mostSuites) {
		p.say("%s: %s", s.Name, joined(" ", s.Provider, s.Model))
	}
	p.run(runFacts(e.Run, e.Log))
	cases := e.sortedCases()
	brief := e.isAdaptive() && !p.All
	if brief {
		e.printActions(p, cases)
	} else {
		e.printTable(p, cases)
	}
	// That failing answers are worded differently is no news.
	if p.All || !e.casesFirst() {
		e.drift.printChange(p)
	}
	p.gap()
	if s := e.Summary; e.hasRates() {
		p.say("Pass rate %s (%s) over %s, %s, %s.", phrase.Percent(s.PassRate.Value), rateInterval(s.PassRate),
			text.Count(s.Cases, "case"), text.Count(s.Samples, "sample"), faults(s))
	}
	p.failedChecks(mapped(cases, e.row))
	e.measures.print(p)
	if !brief {
		e.drift.printNoChange(p)
		e.printPassAtK(p)
		e.printSettings(p)
	}
	for _, finding := range e.findings() {
		p.sayAny(finding)
	}
	p.sayAny(e.bound())
	p.sayAny(spendSentence(e.Spend))
	if spent := orZero(e.Judge).Spend; spent != nil {
		p.say("%s.", service{"Checking the judge", spent}.figure())
	}
	p.warnings(e.warnings())
	if e.ApproveCommand != "" {
		p.gap()
		p.command(approvePurpose, e.ApproveCommand)
	}
	p.verdict(e.Verdict, e.Reason)
}

// printActions gives the cases that need action, and only names those that are otherwise of note.
func (e evaluation) printActions(p *page, cases []result.CaseResult) {
	with := func(s status) []result.CaseResult {
		return where(cases, func(c result.CaseResult) bool { return e.status(c) == s })
	}
	changed := func(how result.Change) []result.CaseResult {
		return where(cases, func(c result.CaseResult) bool { return c.Change == how })
	}
	if !e.OK() {
		e.printFallenGroups(p)
	}
	// A measure that fell in the whole suite is explained once, below.
	e.printSection(p, "Newly failing", where(with(newlyFailing), e.hasOwnCause), mostFailing)
	e.printSection(p, "Failing", with(statusOf(result.Fail)), mostFailing)
	e.printSection(p, "Could not be measured", with(statusOf(result.Error)), mostDoubtful)
	e.printSection(p, "Too few samples to tell", with(statusOf(result.Inconclusive)), mostDoubtful)
	e.printSection(p, "Not gated", with(notGated), mostDoubtful)
	e.printSection(p, "Fixed", changed(result.Fixed), mostDoubtful)
	p.gap()
	passed := func(c result.CaseResult) string { return fraction(c.Passes, c.Samples) }
	e.printNames(p, "Lower, on too few samples to tell", changed(result.LooksWorse), passed)
	e.printNames(p, "Still weak", changed(result.StillWeak), passed)
	e.printNames(p, "Flaky", where(cases, func(c result.CaseResult) bool { return c.Flaky }), passed)
	repeated := func(c result.CaseResult) string { return repeats(c.Retries, c.RedrawnErrors) }
	e.printNames(p, "Called again", where(cases, func(c result.CaseResult) bool { return repeated(c) != "" }), repeated)
}

// printSection explains the first few of some cases, under a title.
func (e evaluation) printSection(p *page, title string, cases []result.CaseResult, most int) {
	if len(cases) == 0 {
		return
	}
	p.gap()
	p.line(p.paint(e.status(cases[0]).Tone, fmt.Sprintf("%s (%d)", title, len(cases))))
	listed := shown(p, cases, most)
	for i, c := range listed {
		if i > 0 && len(listed[i-1].Failures) > 0 {
			p.gap()
		}
		e.explain(p, c, e.summary(c))
	}
	rest := cases[len(listed):]
	if len(rest) == 0 {
		return
	}
	p.gap()
	named := shown(p, rest, mostNamed)
	for _, c := range named {
		p.say("%s: %s", e.label(c), e.summary(c))
	}
	more := len(rest) - len(named)
	p.say("%s--all shows the outputs of every case.", when(more > 0, fmt.Sprintf("… and %d more; ", more)))
}

// summary sets a case's rate beside the one that it was held to.
func (e evaluation) summary(c result.CaseResult) string {
	return cmp.Or(c.Reason, strings.TrimSuffix(e.sentence(c), "."))
}

func (e evaluation) printNames(p *page, title string, cases []result.CaseResult, note func(result.CaseResult) string) {
	if len(cases) > 0 {
		named := func(c result.CaseResult) string { return e.label(c) + " (" + note(c) + ")" }
		p.say("%s (%d): %s.", title, len(cases), text.Some(mapped(cases, named), mostNamed))
	}
}

// explain shows how a case failed, what it said when it was approved, and how to approve it again.
func (e evaluation) explain(p *page, c result.CaseResult, summary string) {
	r := e.row(c)
	p.sayAny(joined(" ", r.Label+":", summary))
	if c.Verdict == result.Error && c.Error != "" {
		p.wrap("  ", text.Clip(c.Error, 2*p.Width))
	}
	if c.Change != result.Fixed {
		p.failures(r)
	}
	if c.Change == result.NewlyFailing {
		p.before("when approved", r)
	}
	if c.Command != "" {
		p.command(r.Purpose, c.Command)
	}
}

// printTable lists the cases, and explains the worst of them.
func (e evaluation) printTable(p *page, all []result.CaseResult) {
	type item = result.CaseResult
	fields := append([]field[item]{{"", 1, e.flag}}, e.fields()...)
	fields = append(fields,
		field[item]{"minimum", 4, unlessAllAlike(all, e.minimum)},
		field[item]{"similarity", 5, func(c item) string {
			return when(thresholdOf(c.Similarity) != "", threeDecimals(orNaN(orZero(c.Similarity).Mean)))
		}},
		field[item]{"threshold", 6, func(c item) string { return thresholdOf(c.Similarity) }},
		field[item]{"source", 7, unlessAllAlike(all, thresholdSource)},
	)
	rows := listing[item]{"case", e.label, e.status, fields}.print(p, all, mostRows)
	e.groupListing().print(p, e.sortedGroups(), mostGroups)

	explained := 0
	for _, c := range rows {
		doubtful := c.Verdict == result.Inconclusive && c.PassRate.Value < c.MinPassRate || e.status(c) == notGated
		wanted := p.All || c.Verdict == result.Fail && explained < mostExplained || doubtful && explained < mostDoubtful
		if !wanted || !explains(c.Failures...) && c.Reason == "" {
			continue
		}
		failed := fmt.Sprintf("%d of %d samples failed", c.Samples-c.Passes, c.Samples)
		p.gap()
		e.explain(p, c, cmp.Or(c.Reason, when(c.Samples > 1 && c.Passes < c.Samples, failed)))
		explained++
	}
}

// minimum is "" for a case that was not held to its minimum.
func (e evaluation) minimum(c result.CaseResult) string {
	return when(e.hasRates() && c.Approved == nil, phrase.PlainPercent(c.MinPassRate))
}

// thresholdOf is "" for a case that is held to no similarity, as one with only golden_fields is.
func thresholdOf(s *result.Similarity) string {
	if s == nil || s.Threshold == 0 && s.Mean == nil {
		return ""
	}
	return threeDecimals(s.Threshold)
}

var thresholdSources = map[string]string{
	"test": "test", "task": "task", "defaults": "defaults",
	"calibrated_case": "calibrated", "calibrated_task": "pooled", "built_in": "built-in",
}

func thresholdSource(c result.CaseResult) string {
	return thresholdSources[orZero(c.Similarity).Source]
}

// printSettings gives what the table leaves out because all the cases share it.
func (e evaluation) printSettings(p *page) {
	minimum := commonCell(e.Cases, e.minimum)
	source := commonCell(e.Cases, thresholdSource)
	held := where(e.Cases, func(c result.CaseResult) bool { return c.RequireHeld > 0 })
	samples := 0
	for _, c := range held {
		samples += c.RequireHeld
	}
	p.sayAny(joined(" ",
		when(minimum != "", "Minimum pass rate: "+minimum+"."),
		when(source != "", "Similarity thresholds: "+source+".")))
	if samples > 0 {
		p.say("Invariants held for %s of %s.", text.Count(samples, "sample"), text.Count(len(held), "case"))
	}
}

// commonCell returns what all the cells that are not blank hold, or "" if they differ.
func commonCell[T any](items []T, cell func(T) string) (common string) {
	for _, item := range items {
		s := cell(item)
		if s != "" && common != "" && s != common {
			return ""
		}
		common = cmp.Or(common, s)
	}
	return common
}

// unlessAllAlike blanks a column that would repeat one value.
func unlessAllAlike[T any](items []T, cell func(T) string) func(T) string {
	if commonCell(items, cell) != "" {
		return func(T) string { return "" }
	}
	return cell
}

func (e evaluation) printPassAtK(p *page) {
	s := e.Summary
	ks := first([]int{1, 2, 3, 4, 5}, len(s.PassHatK))
	if len(s.PassHatK) > 5 {
		ks = []int{1, 2, 3, 5, len(s.PassHatK)}
	}
	if len(ks) < 2 || !e.hasRates() {
		return
	}
	series := func(symbol string, chances map[int]float64) string {
		chance := func(k int) string { return fmt.Sprintf("%s%d %.3f", symbol, k, chances[k]) }
		return strings.Join(mapped(ks, chance), "  ")
	}
	p.say("Any of k passes: %s", series("@", s.PassAtK))
	p.say("All of k pass:   %s", series("^", s.PassHatK))
}
