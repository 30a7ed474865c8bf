package engine

import (
	"context"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
)

// A Command hands the engine its cases and their rules. The engine calls its
// functions in the order in which they stand here. All but Resolve and Rule may be nil.
type Command struct {
	// Name is what the log calls it.
	Name string
	// Select returns the suites to draw. If it is nil, [Setup.SelectEach] does.
	Select func(setup *Setup, suites []*suite.Suite) ([]*SuiteRun, error)
	// Resolve gives a suite's cases the checks that they are held to, and their approvals.
	Resolve func(ctx context.Context, setup *Setup, s *SuiteRun) error
	// Rule returns how a case is sampled and judged. The header has all the suites by then.
	Rule func(setup *Setup, s *SuiteRun, c *CaseRun) plan.Rule
	// Scoring adjusts how a suite's samples are scored, before any is drawn.
	Scoring func(ctx context.Context, setup *Setup, s *SuiteRun, config *score.Config) error
	// Replayed sees each sample of a recording before it is scored.
	Replayed func(file *runlog.Source, record *runlog.Record)
	// Counted sees each sample that counts, one at a time.
	Counted func(c *CaseRun, record *runlog.Record)
	// Wording tests a finished run's answers against the approved ones. The log, which lacks those, ends with its result.
	Wording func(run *Run) *result.Drift
	// Summarise returns what else a finished run's log ends with, to be read without its samples, or nil.
	Summarise func(run *Run) any
}
