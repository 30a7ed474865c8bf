package engine

import (
	"os"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/suite"
)

// Detail describes the case for a person to look into.
func (c *CaseRun) Detail() *detail.Detail {
	d := c.Digest.Detail()
	d.Messages = check.Readable(c.Case.Request(0)).Messages
	d.Unnamed = c.Case.Unnamed
	d.Goldens = c.Case.Goldens
	d.Threshold = c.Case.Threshold
	checksRetrieval := func(s check.Spec) bool { return s.Kind == detail.RetrievalCheck }
	d.Retrieval.Checked = slices.ContainsFunc(c.Case.AllChecks(), checksRetrieval)
	if b := c.suite.Baseline; b != nil && b.Cases[c.Case.Name] != nil {
		d.Calibrated = detail.SimilarityHistogram(b.Cases[c.Case.Name].Similarities)
	}
	return d
}

// RecallBaseline finds the calibration of a suite that was read from its log.
// It keeps the cases that still have the goldens and the threshold that the
// run used. The file only adds to a picture, so its faults are passed over.
func (s *SuiteRun) RecallBaseline() {
	calibrated := func(c *suite.Case) bool { return c.ThresholdSource == suite.FromCalibratedCase }
	if s.Baseline != nil || !slices.ContainsFunc(s.Suite.Cases, calibrated) {
		return
	}
	if info, err := os.Stat(s.Suite.BaselinePath()); err != nil || !info.Mode().IsRegular() {
		return
	}
	stored, _ := golden.Load(s.Suite.BaselinePath())
	if stored == nil {
		return
	}
	s.Baseline = &golden.Baseline{Cases: map[string]*golden.Case{}}
	for _, c := range s.Suite.Cases {
		old := stored.Cases[c.Name]
		if old != nil && calibrated(c) && old.Threshold == c.Threshold && old.Made(c.Goldens) {
			s.Baseline.Cases[c.Name] = old
		}
	}
}
