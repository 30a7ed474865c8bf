package engine

import (
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// State is a case's rule and tally, which only the scheduler changes.
type State = plan.Case

// A CaseRun follows one case. It keeps counts and a few examples, not samples.
type CaseRun struct {
	Case *suite.Case
	State
	// Approval is what the case is held to, or nil.
	Approval *golden.Approval
	Digest   digest.Digest

	suite  *SuiteRun
	number int
	// concluded is the verdict that its log ends with, or "".
	concluded result.Verdict
	// waiting holds the records that arrived before their turn, by index.
	waiting map[int]*runlog.Record
	// redrawing holds the errors that a later draw is to replace, by index.
	redrawing map[int][]*runlog.Record
	// expected is the number of stored records that are to come, and lastIndex
	// the highest index among them.
	expected, lastIndex int
}

// Unfinished reports whether the case lacks samples that it was to have.
func (c *CaseRun) Unfinished() bool { return c.Rule.Unfinished(c.Tally) || c.Tally.Next() < c.expected }

// TooManyErrors reports whether the case is past its limit of errors.
func (c *CaseRun) TooManyErrors() bool { return c.Tally.Errors > c.Rule.MaxErrors(c.Tally) }

// Rate estimates the pass rate without the bias of early stopping. The case must have a sample.
func (c *CaseRun) Rate() stats.CaseRate { return c.Rule.Rate(c.Tally) }

// HiddenErrors counts the errors and retries that may stand in for bad answers:
// all but those of throttling and outages.
func (c *CaseRun) HiddenErrors() int { return c.Digest.Faults.OwnErrors + c.Digest.Faults.OwnRetries }

// UsualPath returns the calibration's commonest path, or else that of the
// passing samples. It is nil if there is neither.
func (c *CaseRun) UsualPath() []string {
	if c.Case.UsualPath != nil {
		return *c.Case.UsualPath
	}
	return c.Digest.Trajectories.Passing.Usual()
}

func (c *CaseRun) key(sample int) runlog.Key {
	return runlog.Key{Suite: c.suite.index, Case: c.Case.Name, Sample: sample}
}

func (c *CaseRun) count(r *runlog.Record) {
	c.Digest.Add(r)
	for _, replaced := range c.redrawing[r.Sample] {
		c.Digest.Faults.AddRedrawn(replaced)
	}
	delete(c.redrawing, r.Sample)
}

// replace takes an error that a later draw of the same sample replaces. It
// counts as redrawn once that draw does.
func (c *CaseRun) replace(r *runlog.Record) {
	c.suite.Account.Add(r)
	if c.redrawing == nil {
		c.redrawing = map[int][]*runlog.Record{}
	}
	c.redrawing[r.Sample] = append(c.redrawing[r.Sample], r)
}

func (c *CaseRun) wait(r *runlog.Record) {
	if c.waiting == nil {
		c.waiting = map[int]*runlog.Record{}
	}
	c.waiting[r.Sample] = r
}

func (c *CaseRun) stopWaiting(sample int) *runlog.Record {
	record := c.waiting[sample]
	delete(c.waiting, sample)
	return record
}

// counted reports whether the sample of that index is in the tally.
func (c *CaseRun) counted(sample int) bool {
	if c.Rule.IsStored() {
		return sample <= c.lastIndex
	}
	return sample < c.Tally.Next()
}
