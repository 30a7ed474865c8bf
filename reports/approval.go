package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// An approval is the view of what approve returns.
type approval struct {
	*result.Approval
	labels   labels
	measures measureSet
}

func newApproval(r *result.Approval) approval {
	a := approval{Approval: r, labels: newLabels(r.Cases, func(c result.ApprovedCase) *result.Detail { return c.Detail })}
	a.measures = measureSet{
		All: slices.Clone(r.Measures), Then: "before", Now: "now",
		label: func(suite, name string) string { return joined("/", suite, name) },
	}
	for i := range a.measures.All {
		a.measures.All[i].Suite = when(a.severalSuites(), r.Measures[i].Suite)
	}
	return a
}

// headline leads with a measure that this approval moves, unless a case has more to answer for.
func (a approval) headline() string {
	moved := a.measures.moved()
	if len(moved) == 0 || a.Verdict != result.Pass || a.has(lowered) {
		return a.Reason
	}
	return "With this approval, " + phrase.Moved(moved[0], a.measures.label) + ". " + a.Reason
}

// lowered marks a case whose new approval is worse than its last. It is the first thing that a reviewer should see.
var lowered = status{"lowered", doubt, 3}

// shownVerdict is not green where the bar was lowered, though the command did as it was asked.
func (a approval) shownVerdict() result.Verdict {
	if a.Verdict == result.Pass && (a.has(lowered) || len(a.measures.moved()) > 0) {
		return result.Changed
	}
	return a.Verdict
}

func (a approval) has(s status) bool {
	return slices.ContainsFunc(a.Cases, func(c result.ApprovedCase) bool { return approvalStatus(c) == s })
}

func approvalStatus(c result.ApprovedCase) status {
	switch {
	case c.Verdict == result.Error:
		return statusOf(result.Error)
	case c.Action == result.Refused:
		return refused
	case c.Worse:
		return lowered
	case c.Weak:
		return weak
	case orZero(c.Calibration).Blunt != "":
		return tooLoose
	case c.Action == result.Kept || c.Action == result.Pruned:
		return status{string(c.Action), neutral, 6}
	}
	return status{string(c.Action), good, 10}
}

func (a approval) severalSuites() bool {
	return slices.ContainsFunc(a.Cases, func(c result.ApprovedCase) bool { return c.Suite != a.Cases[0].Suite })
}

func (a approval) listing() listing[result.ApprovedCase] {
	type item = result.ApprovedCase
	several := a.severalSuites()
	return listing[item]{
		noun:   "case",
		label:  func(c item) string { return when(several, c.Suite+"/") + a.labels.of(c.Name, c.Detail) },
		status: approvalStatus,
		fields: []field[item]{
			{"passed", 1, func(c item) string { return fraction(c.Passes, c.Samples) }},
			{"errors", 2, func(c item) string { return blankIfZero(c.Errors) }},
			{"before", 3, func(c item) string {
				before := orBlank(approvedRate(c.Previous), phrase.WholePercent)
				return when(before != orBlank(approvedRate(c.Approved), phrase.WholePercent), before)
			}},
			{"approved", 0, func(c item) string { return orBlank(approvedRate(c.Approved), phrase.WholePercent) }},
			{"floor", 4, func(c item) string { return orBlank(c.Floor, phrase.WholePercent) }},
			{"catches", 1, func(c item) string {
				return cmp.Or(orBlank(c.Catches, phrase.WholePercent), when(c.Floor != nil, "none"))
			}},
			{"threshold", 5, func(c item) string { return thresholdOf(c.Similarity) }},
		},
	}
}

func (a approval) sortedCases() []result.ApprovedCase {
	rate := func(c result.ApprovedCase) float64 { return share(c.Passes, c.Samples) }
	return worstFirst(a.Cases, approvalStatus, rate)
}

// legend explains the columns, or is "" if no case has a floor.
func (a approval) legend() string {
	hasFloor := slices.ContainsFunc(a.Cases, func(c result.ApprovedCase) bool { return c.Floor != nil })
	return when(hasFloor, `A green eval shows each case to be above its floor. A fall to the rate under "catches" `+
		"fails 9 evals in 10.")
}

// wrote tells the reader to commit the files, or is "" if there is none.
func wrote(files []string) string {
	switch len(files) {
	case 0:
		return ""
	case 1:
		return "Wrote " + files[0] + "; commit it with the suite."
	}
	return "Wrote " + text.Some(files, 5) + "; commit them with the suites."
}

func (a approval) print(p *page) {
	p.run(runFacts(a.Run, a.Log))
	l := a.listing()
	cases := a.sortedCases()
	l.print(p, cases, mostRows)
	isDoubtful := func(c result.ApprovedCase) bool { return approvalStatus(c).rank <= weak.rank }
	doubtful := where(cases, isDoubtful)
	listed := shown(p, doubtful, mostExplained)
	for _, c := range listed {
		r := a.row(c)
		p.gap()
		p.say("%s: %s", l.label(c), joined(" ", r.Sentence, approvalReason(c)))
		p.failures(r)
		if c.Command != "" {
			p.command(approvePurpose, c.Command)
		}
		if calibrated := orZero(c.Calibration); calibrated.Blunt != "" {
			p.thresholdSetters(calibrated)
		}
	}
	if more := len(doubtful) - len(listed); more > 0 {
		p.gap()
		p.say("… and %d more like these; --all shows them", more)
	}
	p.gap()
	changed := where(cases, func(c result.ApprovedCase) bool { return c.Reason != "" && !isDoubtful(c) })
	for _, c := range shown(p, changed, mostChanges) {
		p.say("%s: %s", l.label(c), c.Reason)
	}
	for _, c := range shown(p, cases, mostRows) {
		p.adopted(l.label(c), orZero(c.Calibration))
	}
	p.gap()
	if len(a.measures.moved()) > 0 {
		a.measures.print(p)
	}
	p.sayAny(a.legend())
	p.sayAny(spendSentence(a.Spend))
	p.warnings(newWarningSet(a.Warnings, a.severalSuites()))
	p.verdict(a.shownVerdict(), joined(" ", a.headline(), wrote(a.Baselines)))
}

func (a approval) outline() *outline {
	o := &outline{
		Command: "approve", Subject: text.Some(a.Baselines, 3), Verdict: a.shownVerdict(), Reason: a.headline(),
		Run: runFacts(a.Run, a.Log), Warnings: newWarningSet(a.Warnings, a.severalSuites()), charts: a.charts,
		Measures: a.measures, Grids: a.measures.grids(),
	}
	l := a.listing()
	setRows(o, a.sortedCases(), func(c result.ApprovedCase) row {
		r := a.row(c)
		r.Label = l.label(c)
		return r
	}, l.fields)
	o.Advice = joined(" ",
		when(a.has(lowered), "Is the fall meant? Later runs are held to the lower rate, so read those cases first."),
		when(len(a.measures.moved()) > 0, "Later runs are held to the new measures, so check that their change is meant."),
		when(a.has(weak), "Read the weak cases: failures like theirs will no longer turn a run red."),
		wrote(a.Baselines))
	if legend := a.legend(); legend != "" {
		o.Findings = []string{legend}
	}
	var total result.Counts
	for _, c := range a.Cases {
		total.Samples += c.Samples
		total.Passes += c.Passes
		total.Errors += c.Errors
	}
	passed := fmt.Sprintf("%d passed, %s", total.Passes, text.Count(total.Errors, "error"))
	o.Figures = []figure{o.casesFigure(), {"Samples", fmt.Sprint(total.Samples), passed}}
	o.Figures = append(o.Figures, spendFigures(a.Spend)...)
	return o
}

// approvalReason adds why a threshold is too loose to the case's reason, unless that says so already.
func approvalReason(c result.ApprovedCase) string {
	cause := orZero(c.Calibration).Blunt
	return joined(" ", phrase.Sentence(c.Reason), when(!strings.Contains(c.Reason, cause), phrase.Sentence(cause)))
}

func (a approval) row(c result.ApprovedCase) row {
	r := row{
		Suite: c.Suite, Name: c.Name, Verdict: c.Verdict, Status: approvalStatus(c), Explain: c.Weak || c.Worse,
		Command: c.Command, Purpose: approvePurpose, Keywords: []string{c.Name}, Failures: c.Failures, Detail: c.Detail,
		open: func(v *caseView) { openApproved(v, c) },
	}
	isBlunt := orZero(c.Calibration).Blunt != ""
	r.Flag = joined(", ",
		when(isBlunt && r.Status != tooLoose, tooLoose.Word), when(orZero(c.Calibration).Adopted != "", "adopted"))
	r.Hint = cmp.Or(c.Reason, when(r.Status == tooLoose, orZero(c.Calibration).Blunt), hintOf(r.Status, c.Failures, ""))
	r.Sentence = fmt.Sprintf("%d of %s passed%s%s.", c.Passes, text.Count(c.Samples, "sample"),
		when(c.Weak, ", and it is approved below its minimum of "+phrase.PlainPercent(c.MinPassRate)), errorsClause(c.Errors))
	if c.Action == result.Pruned {
		r.Sentence = "The suite no longer has it, so its approval was removed."
	}
	notes := []string{
		approvalReason(c),
		faultSentence(c.Detail),
		when(c.Floor != nil, "A green eval will show it to be above "+orBlank(c.Floor, phrase.WholePercent)+"."),
		when(c.Catches != nil, "A fall to "+orBlank(c.Catches, phrase.WholePercent)+" will fail 9 evals in 10."),
		when(c.Floor != nil && c.Catches == nil, "No fall can be caught reliably."),
	}
	r.Notes = where(notes, func(s string) bool { return s != "" })
	if c.Samples > 0 {
		r.plot = newIntervalPlot(stats.ClopperPearson(stats.Count{Passes: c.Passes, N: c.Samples}, 0.9), c.MinPassRate)
	}
	return r
}
