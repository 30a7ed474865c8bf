package reports

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// How much an opened case shows.
const (
	htmlChecks   = 8
	htmlMessages = 6
	htmlGoldens  = 3
	htmlSides    = 8
)

// A caseView is what opening a case shows, in this order.
type caseView struct {
	ID, Sentence, Error string
	Command, Purpose    string
	Notes, Warnings     []string
	// Messages are the prompt's last few.
	Messages []sampler.Message
	// Expected are the goldens, and what the case said when it was approved.
	Expected []quotation
	// Edit is how the prompt differs between two sides, and ThenNow how the output does. Each may be nil.
	Edit, ThenNow *pairView
	Trend         *trendChart
	// Nights are the latest first.
	Nights []nightView
	// Sides holds one for each model that is compared, or else one with no name.
	Sides []sideView
	// Paths are those that appeared or vanished.
	Paths     []string
	Scored    []scoredView
	Distant   []diffView
	Histogram *histogramChart
	Spreads   []*spreadChart
	Facts     []figure
}

// A quotation is a text under a label.
type quotation struct{ Label, Text string }

// A scoredView lists outputs with their similarities.
type scoredView struct {
	Title, Note string
	Outputs     []result.ScoredOutput
}

func newCaseView(r row, id string, warnings []string) *caseView {
	v := &caseView{
		ID: id, Sentence: r.Sentence, Command: r.Command, Purpose: r.Purpose, Error: r.Error,
		Notes: r.Notes, Warnings: first(warnings, htmlChecks),
	}
	v.setPrompt(r.Detail)
	if r.open != nil {
		r.open(v)
	}
	return v
}

// setPrompt shows what was asked and what was expected. d may be nil.
func (v *caseView) setPrompt(d *result.Detail) {
	messages := orZero(d).Messages
	v.Messages = messages[max(0, len(messages)-htmlMessages):]
	golden := func(s string) quotation { return quotation{"Golden", s} }
	v.Expected = mapped(first(orZero(d).Goldens, htmlGoldens), golden)
}

// expectApproved shows what a case said when it was approved. a may be nil.
func (v *caseView) expectApproved(label string, a *result.Approved) {
	if a != nil && a.Typical != "" {
		label = joined(", ", label+when(a.Date != "", " on "+a.Date), a.Model)
		v.Expected = append(v.Expected, quotation{label, a.Typical})
	}
}

func (e evaluation) open(v *caseView, c result.CaseResult) {
	d := orZero(c.Detail)
	if then := orZero(c.Approved).Typical; then != "" && d.Current != nil {
		label := joined(", ", "When approved"+when(c.Approved.Date != "", " on "+c.Approved.Date), c.Approved.Model)
		v.ThenNow = newPairView(label, then, "In this run"+when(d.CurrentFailed, ", failed"), *d.Current)
	} else {
		v.expectApproved("Said when approved", c.Approved)
	}
	side := newSideView(c.Failures, d, orZero(c.Approved).Typical)
	if v.ThenNow != nil && !d.CurrentFailed {
		side.Passing = nil
	}
	v.Sides = []sideView{side}
	v.Distant = diffs(d)
	v.Facts = e.measures.facts(c.Measures)
	if threshold := thresholdOf(c.Similarity); threshold != "" {
		v.Facts = append(v.Facts, figure{"similarity threshold", threshold, thresholdOrigins[c.Similarity.Source]})
	}
	if c.Latency != nil {
		v.Facts = append(v.Facts, figure{"slowest 5%", phrase.Duration(c.Latency.P95), "or longer"})
	}
	v.Spreads = e.measures.caseCharts(c.Measures)
	v.Histogram = overCalibration("this run", d)
}

func (r comparison) open(v *caseView, c result.CaseComparison) {
	before, after := orZero(detailOf(c, 0)), orZero(detailOf(c, 1))
	if e, edited := promptEdit(before.Messages, after.Messages); edited {
		v.Edit = e.view(caseContext)
		v.Messages = where(v.Messages, func(m sampler.Message) bool { return slices.Contains(before.Messages, m) })
	}
	v.Sides = []sideView{
		newSideView(baselineFailures(c), before, "").named("Baseline", r.Baseline.Name, c.Baseline),
		newSideView(c.Failures, after, before.Passing).named("Candidate", r.Candidate.Name, c.Candidate),
	}
	if c.Similarity != nil {
		v.Facts = []figure{similarityFigure("Mean similarity", c.Similarity)}
	}
	if t := c.Trajectory; t != nil {
		v.Facts = append(v.Facts, stepsFigure(&t.Steps))
		v.Paths = pathChanges(c, true)
	}
	v.Facts = slices.Concat(v.Facts, meanFacts(" of the baseline", before), meanFacts(" of the candidate", after))
	v.Histogram = newHistogram(seriesOf("candidate", after), seriesOf("baseline", before), after.Threshold)
}

func (r comparison) openRanked(v *caseView, c result.CaseComparison) {
	for i, d := range first(c.Details, htmlSides) {
		if i == 0 {
			v.setPrompt(d)
		}
		v.Sides = append(v.Sides, newSideView(c.SideFailures[i], orZero(d), "").named("", r.Models[i].Name, c.Counts[i]))
	}
}

func openApproved(v *caseView, c result.ApprovedCase) {
	d := orZero(c.Detail)
	if c.Calibration != nil {
		v.addCalibration(*c.Calibration, d)
	} else {
		v.Facts = similarityFacts(c.Similarity)
		v.Histogram = overCalibration("these samples", d)
	}
	if then, now := orZero(c.Previous).Typical, orZero(c.Approved).Typical; then != "" && now != "" && then != now {
		v.ThenNow = newPairView("When last approved, on "+c.Previous.Date, then, "As approved now", now)
	} else {
		v.expectApproved("Said when last approved", c.Previous)
	}
	v.Sides = []sideView{newSideView(c.Failures, d, "")}
	v.Facts = append(v.Facts, meanFacts("", d)...)
}

func openCalibrated(v *caseView, c result.CalibratedCase) {
	d := orZero(c.Detail)
	v.addCalibration(c, d)
	if len(c.Failures) > 0 {
		v.Sides = []sideView{newSideView(c.Failures, d, "")}
	}
	v.Facts = append(v.Facts, meanFacts("", d)...)
}

// addCalibration shows the threshold that is in force, and the outputs that set it.
func (v *caseView) addCalibration(c result.CalibratedCase, d result.Detail) {
	if c.Adopted != "" {
		v.Expected = []quotation{{"Golden, adopted from the samples", c.Adopted}}
	}
	add := func(title, note string, outputs ...result.ScoredOutput) {
		if len(outputs) > 0 {
			v.Scored = append(v.Scored, scoredView{title, note, outputs})
		}
	}
	add("Least similar good outputs", "the first set the calibrated threshold", c.Lowest...)
	if c.NonAnswer != nil {
		add("Most similar non-answer", "a threshold below this lets it pass", *c.NonAnswer)
	}
	add("Most typical outputs", "by mean similarity to the others; the first was adopted", c.Typical...)
	b := c.Bound
	if b == nil {
		return
	}
	threshold, typed := thresholdInForce(c)
	v.Facts = []figure{
		{"Threshold in force", threeDecimals(threshold), cmp.Or(when(typed, "set in the suite"), "calibrated")},
		{"Median similarity", threeDecimals(median(b.Similarities)), "least " + threeDecimals(b.Similarities[0])},
		{"AUC", threeDecimals(orNaN(c.AUC)), "against other cases' outputs"},
	}
	below, _ := slices.BinarySearch(b.Similarities, threshold)
	now := series{"good samples", detail.SimilarityHistogram(b.Similarities), below}
	v.Histogram = newHistogram(now, series{Name: "last calibration", bins: d.Calibrated}, threshold)
}

var thresholdOrigins = map[string]string{
	"test": "set on the test", "task": "set on the task", "defaults": "set in the defaults",
	"calibrated_case": "calibrated", "calibrated_task": "pooled from its task", "built_in": "built in",
}

func similarityFacts(s *result.Similarity) []figure {
	if thresholdOf(s) == "" {
		return nil
	}
	return []figure{
		{"Mean similarity", threeDecimals(orNaN(s.Mean)), "least " + threeDecimals(orNaN(s.Min))},
		{"Threshold", threeDecimals(s.Threshold), thresholdOrigins[s.Source]},
	}
}

// meanFacts gives the mean of each measure of some samples, apart from the one that has figures of its own.
func meanFacts(whose string, d result.Detail) (facts []figure) {
	for _, name := range d.Measures.Names() {
		if name != measure.Similarity {
			mean := phrase.Amount(name, d.Measures.Of(name).Mean())
			facts = append(facts, figure{phrase.MeasureName(name) + whose, mean, "mean"})
		}
	}
	return facts
}
