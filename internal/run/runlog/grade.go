package runlog

import (
	"maps"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
)

// GradeName names a failure that came with no reason.
const GradeName = "stored verdict"

// A Grade is what another tool made of a sample. The zero Grade is a pass.
type Grade struct {
	// Grader is the [suite.Case.Grader] that it was given under. If it is "", it holds under any.
	Grader string    `json:"grader,omitempty"`
	Failed []Failure `json:"failed,omitempty"`
	// Error says why there is no verdict.
	Error string `json:"error,omitempty"`
	// Measures holds what the tool measured beside its scores, such as the cost.
	Measures measure.Values `json:"measures,omitempty"`
}

// AsGrade returns the score that a sample was stored with, as a grade.
func (s *Score) AsGrade() *Grade {
	grade := &Grade{Error: s.ScoreError, Measures: maps.Clone(s.Measures)}
	for _, f := range s.Failed {
		if f.Advisory == "" {
			grade.Failed = append(grade.Failed, f)
		}
	}
	switch {
	case s.Pass == nil && grade.Error == "":
		grade.Error = "the sample has no verdict, though others have"
	case s.Pass != nil && !*s.Pass && grade.Failed == nil:
		grade.Failed = []Failure{{Check: GradeName}}
	}
	return grade
}

// Imported returns the record of another tool's sample.
func Imported(key Key, sample importer.Sample) *Record {
	r := &Record{Key: key, Reply: sample.Reply, Score: Score{Pass: sample.Pass}}
	if r.Reply == nil {
		r.Error = sample.Error
	} else {
		r.ScoreError = sample.Error // a suite can still judge the output
	}
	for _, f := range sample.Failed {
		r.Failed = append(r.Failed, Failure{Check: f.Check, Detail: f.Detail})
	}
	r.Grade = r.AsGrade()
	r.Bring(sample.Scores)
	return r
}

// noteSpend keeps what another tool's sample took, which is no spend of ours, with its grade.
func (g *Grade) noteSpend(sample importer.Sample) {
	g.Measures = measure.Values{}
	if sample.CostUSD != nil {
		g.Measures[measure.Cost] = *sample.CostUSD
	}
	if sample.LatencyMS != nil {
		g.Measures[measure.Latency] = *sample.LatencyMS
	}
}
