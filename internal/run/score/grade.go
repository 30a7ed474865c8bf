package score

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// keepGrade sets aside the verdict that a record came with, before scoring replaces its score.
func (c *compiled) keepGrade(r *runlog.Record) {
	switch {
	case c.Grader == "":
		r.Grade = nil
	case r.Grade == nil && r.Error == "":
		r.Grade = r.AsGrade()
	}
}

// applyGrade adds another tool's verdict and measures to what the case's own checks found.
func (c *compiled) applyGrade(r *runlog.Record) {
	grade := r.Grade
	if grade == nil || r.Error != "" {
		return
	}
	if grade.Grader != "" && c.Grader != suite.AnyGrader && grade.Grader != c.Grader {
		r.Pass = nil
		r.ScoreError = "promptfoo graded it by other assertions than the test has now"
		return
	}
	for name, value := range grade.Measures {
		if _, taken := r.Measures[name]; !taken {
			r.SetMeasure(name, value)
		}
	}
	// Without an output nothing was scored, so the record has its verdict still.
	if r.Reply != nil {
		r.Failed = slices.Concat(grade.Failed, r.Failed)
		r.ScoreError = cmp.Or(r.ScoreError, grade.Error)
	}
}
