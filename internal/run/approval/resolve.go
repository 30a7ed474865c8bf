package approval

import (
	"context"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// The thresholds that let everything through, while the real ones are not known.
const (
	AnySimilarity    = -1
	AnyContradiction = 1
)

// Resolved returns a copy of the case as eval would hold it under the baseline, which may be nil.
// After an error the copy is resolved only in part.
func Resolved(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) (*suite.Case, error) {
	alone := *s
	alone.Cases = []*suite.Case{new(*c)}
	err := score.Resolve(&alone, baseline)
	return alone.Cases[0], err
}

// Lenient returns a copy of the case that is held to its own checks, and to nothing that a calibration
// sets. The baseline, which may be nil, gives only an adopted golden. A case that
// has no golden yet goes without the checks that need one.
func Lenient(s *suite.Suite, typed *suite.Case, baseline *golden.Baseline) (*suite.Case, error) {
	c := new(*typed)
	c.Goldens = Goldens(typed, baseline)
	if len(c.Goldens) == 0 {
		DropChecks(c, check.Spec.NeedsGolden)
		c.ThresholdSource = ""
	}
	c, err := Resolved(s, c, nil)
	if len(c.Goldens) > 0 && !score.ComparesFields(c) && !c.ThresholdTyped() {
		c.Threshold = AnySimilarity
	}
	if len(score.ContradictionTexts(c)) > 0 {
		c.ContradictionThreshold = AnyContradiction
	}
	score.FreeFields(c)
	return c, err
}

// DropChecks removes checks from a case, whose copies keep them.
func DropChecks(c *suite.Case, drop func(check.Spec) bool) {
	c.Assert = slices.DeleteFunc(slices.Clone(c.Assert), drop)
	c.Require = slices.DeleteFunc(slices.Clone(c.Require), drop)
}

// Goldens returns the case's own goldens, or else the one that it adopted. baseline may be nil.
func Goldens(c *suite.Case, baseline *golden.Baseline) []string {
	if len(c.Goldens) > 0 || baseline == nil {
		return c.Goldens
	}
	if calibrated := baseline.Cases[c.Name]; calibrated != nil && calibrated.Adopted != "" {
		return []string{calibrated.Adopted}
	}
	return nil
}

// Holds reports whether the baseline has an approval that was made under the case's present criteria.
func Holds(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) bool {
	if baseline == nil || baseline.Approvals[c.Name] == nil {
		return false
	}
	resolved, err := Resolved(s, c, baseline)
	approval := baseline.Approvals[c.Name]
	if approval.Checks == nil {
		return err == nil && oldDigest(s, resolved) == approval.Digest
	}
	return err == nil && slices.Equal(CriteriaOf(s, resolved).Keys(), approval.Checks)
}

// ForgetOutdated removes the thresholds that the case got for other goldens or texts than it has now.
func ForgetOutdated(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) {
	if old := baseline.Cases[c.Name]; old != nil && !old.Made(Goldens(c, baseline)) {
		delete(baseline.Cases, c.Name)
	}
	if old := baseline.Contradictions[c.Name]; old != nil && !old.Made(ContradictionTexts(s, c, baseline)) {
		delete(baseline.Contradictions, c.Name)
	}
}

// Embeds reports whether the case compares whole outputs with a golden, or with adopt is to take one.
func Embeds(s *suite.Suite, c *suite.Case, baseline *golden.Baseline, adopt bool) bool {
	if len(Goldens(c, baseline)) == 0 {
		return adopt
	}
	resolved, _ := Resolved(s, c, baseline) // what is wrong shows when the case is scored
	return !score.ComparesFields(resolved)
}

// UnderEmbedder returns a copy of the baseline without what another embedder than the suite's measured.
func UnderEmbedder(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
) (*golden.Baseline, error) {
	embedder, err := engine.OpenEmbedder(ctx, options, s)
	if err != nil {
		return nil, err
	}
	baseline = baseline.Clone()
	baseline.UseEmbedder(embedder.Identity())
	return baseline, nil
}

// Lacking returns the case with the thresholds marked that the baseline lacks for it.
// A threshold that cannot tell anything is as good as none, and so is one of format 1 or 2,
// which has no ceiling and may have been set by an outlier.
func Lacking(s *suite.Suite, c *suite.Case, baseline *golden.Baseline, adopt bool) Calibrating {
	threshold := baseline.Cases[c.Name]
	usable := threshold != nil && threshold.Ceiling != 0 && threshold.WhyBlunt() == ""
	lacking := Calibrating{Typed: c, Similarity: !usable && Embeds(s, c, baseline, adopt)}
	resolved, _ := Resolved(s, c, baseline) // what is wrong shows when the case is scored
	uncalibrated := baseline.Contradictions[c.Name] == nil && len(score.ContradictionTexts(resolved)) > 0
	lacking.Contradiction = lacking.Similarity || uncalibrated
	texts := score.PartTexts(resolved)
	lacking.Parts = lacking.Similarity || len(texts) > 0 && !baseline.PartsOf(c.Name).Made(texts)
	return lacking
}
