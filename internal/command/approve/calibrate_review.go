package approve

import (
	"slices"
	"sort"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

const (
	// tooManyFalseAccepts is the share of other cases' outputs past which a
	// threshold is of little use.
	tooManyFalseAccepts = 0.1
	// longestShown is the most characters shown of an output.
	longestShown = 2000
	// bluntRemedy says what to do about a threshold that cannot tell anything.
	bluntRemedy = "read the outputs that set it, and add checks that keep the bad ones out, or a closer golden"
)

// A calibrating is a case whose calibration is being described.
type calibrating struct{ *approval.Calibrating }

// describe adds to out what the case's good samples have set in the baseline.
func (c calibrating) describe(out *result.CalibratedCase, baseline *golden.Baseline) {
	name := c.Typed.Name
	out.Good = c.GoodCount
	if c.GoodCount == 0 {
		return
	}
	if c.Trajectory {
		out.Trajectory = baseline.Trajectories[name]
	}
	if set := baseline.Contradictions[name]; c.Contradiction && set != nil {
		out.Contradiction = new(set.Threshold)
	}
	if c.Controls == nil {
		return
	}
	recorded, review := baseline.Cases[name], c.Controls.Review
	out.Adopted = recorded.Adopted
	out.AUC = summary.Known(c.Controls.AUC)
	out.FalseAccepts = summary.Known(c.Controls.FalseAccepts)
	out.Lowest = shownOutputs(review.Lowest...)
	out.Typical = shownOutputs(review.Typical...)
	if review.NonAnswer != nil {
		out.NonAnswer = &shownOutputs(*review.NonAnswer)[0]
	}
	if len(recorded.Similarities) > 0 {
		out.Bound = &recorded.Bound
	}
	switch {
	case score.ComparesFields(c.Typed): // it was measured only to adopt a golden
	case c.Typed.ThresholdTyped():
		out.Typed = new(c.Typed.Threshold)
		out.Blunt = review.WhyBlunt(c.Typed.Threshold)
	default:
		out.Blunt = recorded.WhyBlunt()
	}
	if out.Blunt != "" {
		out.Verdict = result.Inconclusive
	}
}

func shownOutputs(scored ...golden.Scored) (shown []result.ScoredOutput) {
	for _, s := range scored {
		shown = append(shown, result.ScoredOutput{
			Sample: s.Index, Output: text.Clip(s.Text, longestShown), Similarity: s.Score,
		})
	}
	return shown
}

// warnings reports what is doubtful about a case that has been described.
func (c calibrating) warnings(out *result.CalibratedCase) (warnings []warn.Warning) {
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, warn.About(out.Name, code, format, args...))
	}
	if t := out.Trajectory; t != nil && len(t.Accepted) > 1 {
		add(warn.SeveralStatuses, "later samples may end with any of %s, as each was common; "+
			"add a status check to allow fewer", text.Some(t.Accepted, 5))
	}
	if out.Contradiction != nil && *out.Contradiction > contradiction.DefaultThreshold {
		add(warn.ContradictsGolden, "many good samples seem to contradict the golden, so no_contradiction now lets "+
			"more through; read them, and mend the golden or the prompt")
	}
	if c.Controls == nil {
		return warnings
	}
	if c.Controls.Review.NoCentre {
		add(warn.NoCentre, "over a quarter of the good samples are unlike the one adopted, so no one golden "+
			"stands for them; write one for each kind of answer, or use checks instead")
	}
	if out.Bound == nil {
		add(warn.WeakGuarantee,
			"its only good sample became the golden, so it has no threshold of its own; calibrate on more samples")
		return warnings
	}
	if score.ComparesFields(c.Typed) {
		return warnings
	}
	return slices.Concat(warnings, boundWarnings(out), c.loosenessWarnings(out), c.tightnessWarnings(out))
}

func boundWarnings(out *result.CalibratedCase) (warnings []warn.Warning) {
	bound := out.Bound
	all := bound.Similarities
	if bound.Rank == 0 {
		warnings = append(warnings, warn.About(out.Name, warn.WeakGuarantee,
			"%s give only %.0f%% confidence, not 95%%, that the threshold rejects at most %s of good ones; "+
				"use at least %d", text.Count(len(all), "good sample"), 100*bound.Confidence,
			text.Percent(bound.Epsilon), golden.SamplesNeeded(bound.Epsilon)))
	}
	if len(all) > 1 && golden.Accepts(bound.Threshold, all[len(all)-1]) {
		warnings = append(warnings, warn.About(out.Name, warn.IdenticalOutputs,
			"the good samples were all alike, so any rewording will fail; "+
				"raise the temperature, or type a similarity in the suite"))
	}
	return warnings
}

// outlierGap is how far below the median similarity a threshold may lie before it is put down to outliers.
const outlierGap = 0.4

// loosenessWarnings reports a threshold that lets wrong outputs through.
func (c calibrating) loosenessWarnings(out *result.CalibratedCase) (warnings []warn.Warning) {
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, warn.About(out.Name, code, format, args...))
	}
	review, typed := c.Controls.Review, out.Typed != nil
	if out.FalseAccepts != nil && *out.FalseAccepts > tooManyFalseAccepts {
		add(warn.FalseAccepts, "the threshold accepts over %.0f%% of other cases' outputs; "+
			"add checks that keep bad samples out, or a closer golden", 100*tooManyFalseAccepts)
	} else if why := review.WhyLoose(out.Bound.Threshold); why != "" && !typed && out.Blunt == "" {
		add(warn.FalseAccepts, "the threshold is loose: %s; %s", why, bluntRemedy)
	}
	all := out.Bound.Similarities
	if median := all[len(all)/2]; median-out.Bound.Threshold > outlierGap && !typed && len(review.Lowest) > 0 {
		add(warn.FalseAccepts, "its threshold of %.3f was set by outputs far from the usual %.3f, such as %s, "+
			"and all like them now pass; if they are bad, add a check that fails them, or type a similarity",
			out.Bound.Threshold, median, text.Quote(review.Lowest[0].Text))
	}
	if why := review.WhyLoose(c.Typed.Threshold); why != "" && typed {
		add(warn.ThresholdTooLow, "the similarity of %v typed in the suite is too loose: %s; raise it, "+
			"or remove it to use the calibrated %.3f", c.Typed.Threshold, why, out.Bound.Threshold)
	} else if out.Blunt != "" {
		add(warn.BluntThreshold, "its threshold cannot tell a good output from a bad one: %s; %s",
			out.Blunt, bluntRemedy)
	}
	return warnings
}

// tightnessWarnings reports a typed threshold that rejects good outputs.
func (c calibrating) tightnessWarnings(out *result.CalibratedCase) []warn.Warning {
	all, typed := out.Bound.Similarities, c.Typed.Threshold
	rejected := sort.Search(len(all), func(i int) bool { return golden.Accepts(all[i], typed) })
	if !c.Typed.ThresholdTyped() || rejected == 0 {
		return nil
	}
	return []warn.Warning{warn.About(out.Name, warn.ThresholdTooHigh,
		"the similarity of %v typed in the suite would reject %d of %s; remove it to use the calibrated %.3f",
		typed, rejected, text.Count(len(all), "good sample"), out.Bound.Threshold)}
}
