package golden

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/stats"
)

// maxNegatives bounds the outputs tried against one case, which would
// otherwise grow with the square of the suite.
const maxNegatives = 2000

// foreignTexts completes "it accepts most".
const foreignTexts = "texts in the golden's language, which the embedder was not made for " +
	"(set embedder: {model: " + embed.MultilingualModel + "})"

// Controls say how well a case's threshold tells its own outputs from those
// of other cases. AUC and FalseAccepts are NaN if there were none to try.
type Controls struct {
	// Negatives is the number of other cases' outputs tried.
	Negatives int
	// AUC is the chance that the case's own output is the more similar.
	AUC float64
	// FalseAccepts is the share of the negatives that the threshold lets pass.
	FalseAccepts float64
	// Review is never nil in what [Calibrate] returns.
	Review *Review
}

// A Review holds what a person needs to judge a case's calibration.
type Review struct {
	// Lowest are a few distinct good outputs with their similarities,
	// ascending from the one that set the case's own bound.
	Lowest []Scored
	// Outliers are the good outputs that were too unlike the rest to set the threshold, ascending.
	Outliers []Scored
	// NonAnswer is the stock non-answer most similar to the golden, or nil if none was tried.
	NonAnswer *Scored
	// Refusal means that a golden declines to answer. The threshold is then
	// not tried on refusals.
	Refusal bool
	// Typical is empty unless the golden was adopted just now. It then holds
	// that output and the runners-up, each with its mean similarity to the others.
	Typical []Scored
	// NoCentre means that over a quarter of the outputs are unlike the one adopted just now.
	NoCentre bool

	trials []trial
}

// A trial sums up the similarities of one kind of wrong output. A threshold
// that accepts median accepts most of them, and one that accepts high over a tenth.
type trial struct {
	kind         string
	median, high float64
}

func (r *Review) addTrial(kind string, similarities []float64) {
	n := len(similarities)
	if n == 0 {
		return
	}
	slices.Sort(similarities)
	r.trials = append(r.trials, trial{kind, similarities[n-1-n/2], similarities[n-1-n/10]})
}

func (r *Review) addNonAnswers(kind string, scored []Scored) {
	var similarities []float64
	for _, s := range scored {
		similarities = append(similarities, s.Score)
		if r.NonAnswer == nil || s.Score > r.NonAnswer.Score {
			r.NonAnswer = &s
		}
	}
	r.addTrial(kind, similarities)
}

// WhyBlunt says why a threshold, calibrated or typed, cannot tell anything for
// this case, as in "it accepts most refusals". It returns "" if it can.
func (r *Review) WhyBlunt(threshold float64) string {
	for _, t := range r.trials {
		if Accepts(t.median, threshold) {
			return "it accepts most " + t.kind
		}
	}
	return ""
}

// WhyLoose is like WhyBlunt, but also objects to a threshold that accepts any
// stock non-answer, or over a tenth of unrelated cases' outputs.
func (r *Review) WhyLoose(threshold float64) string {
	if why := r.WhyBlunt(threshold); why != "" {
		return why
	}
	if r.NonAnswer != nil && Accepts(r.NonAnswer.Score, threshold) {
		return fmt.Sprintf("it accepts %q", r.NonAnswer.Text)
	}
	for _, t := range r.trials {
		if Accepts(t.high, threshold) {
			return "it accepts over a tenth of " + t.kind
		}
	}
	return ""
}

// tryThresholds tries each case's threshold on wrong outputs, and marks those that are blunt.
func tryThresholds(cases []measurement, junk *nonAnswers) []Controls {
	all := make([]Controls, len(cases))
	for i, m := range cases {
		var negatives, unrelated []float64
		if len(m.Similarities) > 0 {
			negatives, unrelated = m.scoreOthers(cases, junk)
			m.review.Lowest = firstDistinct(m.scored[max(1, m.Rank)-1:])
			if !m.review.Refusal {
				m.review.addNonAnswers("refusals", junk.score(stockRefusals, junk.refusals, m))
			}
			m.review.addNonAnswers("non-answers", junk.score(stockFillers, junk.fillers, m))
			m.review.addTrial("outputs of unrelated cases", unrelated)
			if m.foreign {
				m.review.addTrial(foreignTexts, []float64{foreignLevel})
			}
			m.Blunt = m.review.WhyBlunt(m.Threshold)
			// The outputs of an open question may be far from an adopted golden, but not from a written one.
			if m.Blunt == "" && m.Adopted == "" && !m.review.Refusal && m.Threshold < junk.level(FarMiss) {
				m.Blunt = "it accepts outputs that are far from the golden"
			}
		}
		accepted := 0.0
		for _, similarity := range negatives {
			if Accepts(similarity, m.Threshold) {
				accepted++
			}
		}
		all[i] = Controls{
			Negatives:    len(negatives),
			AUC:          stats.AUC(m.Similarities, negatives),
			FalseAccepts: accepted / float64(len(negatives)),
			Review:       m.review,
		}
	}
	return all
}

// scoreOthers scores other cases' outputs against the case's goldens. Cases
// that share a golden are rightly alike, and are not tried on each other.
// unrelated also leaves out the cases whose goldens say much the same.
func (m measurement) scoreOthers(cases []measurement, junk *nonAnswers) (negatives, unrelated []float64) {
	isOwn := func(hash string) bool { return slices.Contains(m.GoldenHashes, hash) }
	stride := (len(cases) + maxNegatives - 1) / maxNegatives
	for j := 0; j < len(cases); j += stride {
		other := cases[j]
		if slices.ContainsFunc(other.GoldenHashes, isOwn) {
			continue
		}
		related := m.review.Refusal && other.review.Refusal || junk.anyAlike(other.goldenVectors, m)
		for _, v := range other.controlVectors {
			similarity := Similarity(v, m.goldenVectors)
			negatives = append(negatives, similarity)
			if !related {
				unrelated = append(unrelated, similarity)
			}
		}
	}
	return negatives, unrelated
}
