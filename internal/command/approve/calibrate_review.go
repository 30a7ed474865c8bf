package approve

import (
	"sort"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// longestShown is the most characters shown of an output.
const longestShown = 2000

// bluntRemedy says what to do about a threshold that cannot tell anything.
const bluntRemedy = "read the outputs that set it, and add checks that keep the bad ones out, or a closer golden"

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
	if set := baseline.Contradictions[name]; c.Contradiction && set != nil && !set.Off {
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
	case c.ByFields: // it was measured only to adopt a golden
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

// warnings reports what the calibration lets through, or wrongly rejects, in a case that has been described.
func (c calibrating) warnings(out *result.CalibratedCase, baseline *golden.Baseline) (warnings []warn.Warning) {
	accepts := func(format string, args ...any) {
		warnings = append(warnings, warn.About(out.Name, warn.FalseAccepts, format, args...))
	}
	if t := out.Trajectory; t != nil && len(t.Accepted) > 1 {
		accepts("later samples may end with any of %s, as each was common; add a status check to allow fewer",
			text.Some(t.Accepted, 5))
	}
	if parts := baseline.PartsOf(out.Name); c.Parts && parts != nil && len(parts.Varying) > 0 {
		accepts("the values of %s vary from sample to sample, so only their type is held; "+
			"add a check if that is too little",
			text.Line(text.Some(parts.Varying, 5)))
	}
	if set := baseline.Contradictions[out.Name]; c.Contradiction && set != nil && set.Off {
		accepts("most samples contradict the one adopted, so it is not held to be a fact; " +
			"write a golden if there is one")
	}
	if out.Bound == nil || c.ByFields {
		return warnings
	}
	review, inForce := c.Controls.Review, out.Bound.Threshold
	if out.Typed != nil {
		inForce = *out.Typed
	}
	switch why := review.WhyLoose(inForce); {
	case out.Blunt != "":
	case why != "" && out.Typed != nil:
		accepts("the similarity of %v typed in the suite is loose: %s; "+
			"raise it, or remove it to use the calibrated %.3f",
			inForce, why, out.Bound.Threshold)
	case why != "":
		accepts("the threshold is loose: %s; %s", why, bluntRemedy)
	case review.NoCentre:
		accepts("over a quarter of the good samples are unlike the one adopted, so no one golden " +
			"stands for them; write one for each kind of answer, or use checks instead")
	}
	return append(warnings, c.tightnessWarnings(out)...)
}

// tightnessWarnings reports the good outputs that the threshold in force rejects.
func (c calibrating) tightnessWarnings(out *result.CalibratedCase) []warn.Warning {
	all, outliers := out.Bound.Similarities, c.Controls.Review.Outliers
	if out.Typed == nil {
		if len(outliers) == 0 {
			return nil
		}
		return []warn.Warning{warn.About(out.Name, warn.ThresholdTooHigh,
			"%s far less like the golden than the rest will fail, such as %s; "+
				"if that is a good answer, add it as a golden",
			text.Count(len(outliers), "output"), text.Quote(outliers[len(outliers)-1].Text))}
	}
	rejected := sort.Search(len(all), func(i int) bool { return golden.Accepts(all[i], *out.Typed) })
	if rejected == 0 {
		return nil
	}
	return []warn.Warning{warn.About(out.Name, warn.ThresholdTooHigh,
		"the similarity of %v typed in the suite would reject %d of %s; remove it to use the calibrated %.3f",
		*out.Typed, rejected, text.Count(len(all), "good sample"), out.Bound.Threshold)}
}
