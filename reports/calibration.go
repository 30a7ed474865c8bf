package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A calibration is the view of what calibrate returns.
type calibration struct {
	*result.Calibration
	labels labels
}

func newCalibration(r *result.Calibration) calibration {
	return calibration{r, newLabels(r.Cases, func(c result.CalibratedCase) *result.Detail { return c.Detail })}
}

// tooHigh labels a case whose typed threshold rejects many of its good samples.
var tooHigh = status{"too high", doubt, 4}

// thresholdInForce returns the threshold that eval will apply, or NaN. typed
// says that the suite sets it, so that the calibrated one is not used.
func thresholdInForce(c result.CalibratedCase) (threshold float64, typed bool) {
	switch {
	case c.Typed != nil:
		return *c.Typed, true
	case c.Bound != nil:
		return c.Bound.Threshold, false
	}
	return math.NaN(), false
}

// rejected counts the good samples that a case's typed threshold rejects.
func rejected(c result.CalibratedCase) int {
	threshold, typed := thresholdInForce(c)
	if !typed || c.Bound == nil {
		return 0
	}
	below, _ := slices.BinarySearch(c.Bound.Similarities, threshold)
	return below
}

func calibrationStatus(c result.CalibratedCase) status {
	s := statusOf(c.Verdict)
	switch {
	case s.needsAction():
		return s
	case c.Blunt != "":
		return tooLoose
	case c.Bound != nil && float64(rejected(c)) > max(c.Bound.Epsilon, 0.1)*float64(len(c.Bound.Similarities)):
		return tooHigh
	}
	return s
}

func (r calibration) label(c result.CalibratedCase) string {
	return joined("/", c.Suite, r.labels.of(c.Name, c.Detail))
}

func (r calibration) sortedCases() []result.CalibratedCase {
	return worstFirst(r.Cases, calibrationStatus, func(c result.CalibratedCase) float64 {
		threshold, _ := thresholdInForce(c)
		return threshold
	})
}

func (r calibration) files() []string {
	if len(r.Baselines) == 0 && r.Baseline != nil {
		return []string{*r.Baseline}
	}
	return r.Baselines
}

func (r calibration) warnings() *warningSet {
	several := slices.ContainsFunc(r.Cases, func(c result.CalibratedCase) bool { return c.Suite != "" })
	return newWarningSet(r.Warnings, several)
}

func thresholdCell(c result.CalibratedCase) string {
	threshold, typed := thresholdInForce(c)
	return when(typed, "typed ") + threeDecimals(threshold)
}

func medianCell(b *golden.Bound) string {
	if b == nil {
		return phrase.Unknown
	}
	return threeDecimals(median(b.Similarities))
}

func (r calibration) outline() *outline {
	o := &outline{
		Command: "calibrate", Subject: text.Some(r.files(), 3), Verdict: r.Verdict, Reason: r.Reason,
		Run: runFacts(r.Run, r.Log), Warnings: r.warnings(), charts: r.charts,
	}
	type item = result.CalibratedCase
	setRows(o, r.sortedCases(), r.row, []field[item]{
		{"good", 1, func(c item) string { return fraction(c.Good, c.Samples) }},
		{"threshold", 0, thresholdCell},
		{"median", 1, func(c item) string { return medianCell(c.Bound) }},
	})
	doubtful := len(where(o.Rows, func(r row) bool { return r.Status == tooLoose || r.Status == tooHigh }))
	o.Advice = joined(" ",
		when(doubtful > 0, "Fix the threshold or the golden of "+text.Count(doubtful, "case")+" first."),
		wrote(r.files()))
	goodSamples, samples := 0, 0
	for _, c := range r.Cases {
		goodSamples += c.Good
		samples += c.Samples
	}
	o.Figures = []figure{o.casesFigure(), {"Good samples", fmt.Sprint(goodSamples), fmt.Sprintf("of %d", samples)}}
	for _, t := range first(r.Tasks, 3) {
		pooled := figure{"Pooled threshold", threeDecimals(t.Bound.Threshold), "task " + taskLabel(t)}
		o.Figures = append(o.Figures, pooled)
	}
	o.Figures = append(o.Figures, spendFigures(r.Spend)...)
	return o
}

func taskLabel(t result.CalibratedTask) string { return joined("/", t.Suite, cmp.Or(t.Name, "(none)")) }

// typedNote is "" unless the suite sets the case's threshold.
func typedNote(c result.CalibratedCase) string {
	threshold, typed := thresholdInForce(c)
	if !typed || c.Bound == nil {
		return ""
	}
	return fmt.Sprintf("The suite's threshold of %.3f is in force, not the calibrated %.3f; it rejects %d of %s.",
		threshold, c.Bound.Threshold, rejected(c), text.Count(len(c.Bound.Similarities), "good sample"))
}

func (r calibration) row(c result.CalibratedCase) row {
	out := row{
		Suite: cmp.Or(c.Suite, "calibration"), Name: c.Name, Label: r.label(c), Verdict: c.Verdict,
		Status: calibrationStatus(c), Flag: when(c.Adopted != "", "adopted"), Keywords: []string{c.Name, c.Task},
		Failures: c.Failures, Detail: c.Detail, open: func(v *caseView) { openCalibrated(v, c) },
	}
	out.Explain = out.Status == tooLoose || out.Status == tooHigh
	out.Hint = cmp.Or(c.Blunt, hintOf(out.Status, c.Failures, ""))
	if out.Status == tooHigh {
		out.Hint = fmt.Sprintf("the typed threshold rejects %d of %d good samples",
			rejected(c), len(c.Bound.Similarities))
	}
	out.Sentence = fmt.Sprintf("%d of %s passed the other checks%s.",
		c.Good, text.Count(c.Samples, "sample"), errorsClause(c.Errors))
	threshold, typed := thresholdInForce(c)
	if b := c.Bound; b != nil {
		out.plot = &intervalPlot{b.Similarities[0], median(b.Similarities), slices.Max(b.Similarities), threshold}
	}
	if b := c.Bound; b != nil && !typed {
		out.Sentence += fmt.Sprintf(" With %.0f%% confidence, the threshold of %.3f rejects at most %s of good ones.",
			100*b.Confidence, b.Threshold, phrase.PlainPercent(b.Epsilon))
	}
	if c.FalseAccepts != nil && !typed {
		out.Sentence += fmt.Sprintf(" It accepts %s of other cases' outputs.", phrase.Percent(*c.FalseAccepts))
	}
	if t := c.Trajectory; t != nil {
		out.Sentence += fmt.Sprintf(" They ended with %s after %s steps, usually %s.",
			text.Some(t.Accepted, 3), stepRange(t.Steps), showPath(t.Paths[0].Actions))
	}
	contradiction := orBlank(c.Contradiction, threeDecimals)
	notes := []string{
		phrase.Sentence(c.Blunt), typedNote(c),
		when(contradiction != "", "An output contradicts the golden from a score of "+contradiction+"."),
	}
	out.Notes = where(notes, func(s string) bool { return s != "" })
	return out
}
