package engine

import (
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// NewCase returns a case of the suite that no scheduler follows. Its rule must be a stored one.
func (s *SuiteRun) NewCase(c *suite.Case, rule plan.Rule) *CaseRun {
	return &CaseRun{Case: c, State: State{Rule: rule}, suite: s}
}

// Count adds a scored sample to a case that [SuiteRun.NewCase] made.
func (c *CaseRun) Count(r *runlog.Record) {
	c.Tally.Add(r.Outcome())
	c.count(r)
}
