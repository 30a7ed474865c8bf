package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

const histogramBins = 16

func (r calibration) print(p *page) {
	if r.Embedder != nil {
		p.say("embedder: %s", r.Embedder.Model)
	}
	p.run(runFacts(r.Run, r.Log))
	all := r.sortedCases()
	rows := r.printThresholds(p, all)
	r.printPaths(p, all)
	for _, c := range shown(p, rows, mostExplained) {
		p.doubtsAbout(r.row(c), c)
	}
	p.gap()
	for _, c := range rows {
		p.adopted(r.label(c), c)
	}
	p.gap()
	p.guarantee(all)
	p.sayAny(spendSentence(r.Spend))
	p.warnings(r.warnings())
	p.verdict(r.Verdict, joined(" ", r.Reason, wrote(r.files())))
}

// printThresholds lists the cases that were embedded, and then their tasks. It returns the cases listed.
func (r calibration) printThresholds(p *page, cases []result.CalibratedCase) []result.CalibratedCase {
	// One axis for all, so that their shapes can be compared.
	lowest := 0.9
	for _, task := range r.Tasks {
		lowest = min(lowest, math.Floor(10*task.Bound.Similarities[0])/10)
	}
	axis := fmt.Sprintf("%-*.1f1.0", histogramBins-3, lowest)

	type item = result.CalibratedCase
	l := listing[item]{noun: "case", label: r.label, fields: []field[item]{
		{"good", 2, func(c item) string { return fraction(c.Good, c.Samples) }},
		{"threshold", 0, thresholdCell},
		{"median", 5, func(c item) string { return medianCell(c.Bound) }},
		{axis, 3, func(c item) string { return histogram(c.Bound, lowest) }},
		{"others rejected", 1, func(c item) string { return phrase.Percent(1 - orNaN(c.FalseAccepts)) }},
		{"AUC", 4, func(c item) string { return threeDecimals(orNaN(c.AUC)) }},
	}}
	if slices.ContainsFunc(cases, func(c item) bool { return calibrationStatus(c).Tone != good }) {
		l.status = calibrationStatus
	}
	listed := l.print(p, where(cases, func(c item) bool { return c.Trajectory == nil || c.Bound != nil }), mostRows)

	type task = result.CalibratedTask
	listing[task]{noun: "task", label: taskLabel, fields: []field[task]{
		{"good", 2, func(t task) string { return fmt.Sprint(len(t.Bound.Similarities)) }},
		{"threshold", 0, func(t task) string { return threeDecimals(t.Bound.Threshold) }},
		{"median", 5, func(t task) string { return medianCell(t.Bound) }},
		{axis, 3, func(t task) string { return histogram(t.Bound, lowest) }},
	}}.print(p, r.Tasks, mostRows)
	return listed
}

// doubtsAbout explains a case that has no good sample, or whose threshold is of no use.
func (p *page) doubtsAbout(r row, c result.CalibratedCase) {
	if c.Verdict == result.Fail && explains(c.Failures...) {
		p.gap()
		p.say("%s: no good sample", r.Label)
		p.failures(r)
	}
	if !r.Explain && (!p.All || len(c.Lowest) == 0) {
		return
	}
	p.gap()
	p.sayAny(joined(" ", r.Label+":", phrase.Sentence(c.Blunt), typedNote(c)))
	p.thresholdSetters(c)
}

// thresholdSetters shows the least similar good outputs, and the most similar non-answer.
func (p *page) thresholdSetters(c result.CalibratedCase) {
	for _, s := range c.Lowest {
		p.quote("  ", fmt.Sprintf("good, at %.3f", s.Similarity), s.Output)
	}
	if s := c.NonAnswer; s != nil {
		p.quote("  ", fmt.Sprintf("no answer, at %.3f", s.Similarity), s.Output)
	}
}

// adopted shows the golden that was taken from a case's samples, if one was.
func (p *page) adopted(label string, c result.CalibratedCase) {
	if c.Adopted == "" {
		return
	}
	p.say("%s: adopted golden %s", label, text.Quote(c.Adopted))
	for _, s := range c.Typical {
		if p.All && s.Output != c.Adopted {
			p.quote("  ", "runner-up", s.Output)
		}
	}
}

// histogram draws the similarities from lowest to 1 as a line of bars. b may be nil.
func histogram(b *golden.Bound, lowest float64) string {
	if b == nil {
		return "-"
	}
	counts := make([]int, histogramBins)
	for _, x := range b.Similarities {
		counts[max(0, min(histogramBins-1, int((x-lowest)/(1-lowest)*histogramBins)))]++
	}
	bars := []rune("·▁▂▃▄▅▆▇█")
	tallest := slices.Max(counts)
	return string(mapped(counts, func(count int) rune { return bars[(count*(len(bars)-1)+tallest-1)/tallest] }))
}

// guarantee states the weakest among the cases that have the full one.
func (p *page) guarantee(cases []result.CalibratedCase) {
	full, epsilon := 0, 0.0
	for _, c := range cases {
		if _, typed := thresholdInForce(c); !typed && c.Bound != nil && c.Bound.Rank > 0 {
			full++
			epsilon = max(epsilon, c.Bound.Epsilon)
		}
	}
	if full > 0 {
		p.say("For %d of %s, the threshold rejects at most %.3g%% of good samples, with 95%% confidence.",
			full, text.Count(len(cases), "case"), 100*epsilon)
	}
}
