// Package digest keeps what reports need of a case's samples: counts, sums and
// a few examples, in a space that does not grow with their number. It touches
// no file and no service.
package digest

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// What is kept of an example: characters of its output, and retrieved texts and their characters.
const (
	maxExample    = 2000
	mostContext   = 5
	contextLength = 500
)

// storedVerdict stands for the check behind a sample that came with only its verdict.
const storedVerdict = "stored verdict"

// A Digest describes a case's counted samples. It does not depend on the
// order in which they were added.
type Digest struct {
	// Keep is how many of the first samples will be tested against others, such
	// as the approved ones. It is 0 if none will. Set it before adding any.
	// The answers of the first KeepOutputs of those are kept too.
	Keep, KeepOutputs int
	Measures          measure.Summaries

	Trajectories Trajectories
	Failures     []*FailureGroup
	// Error is the message of the first errored sample.
	Error     string
	Faults    Faults
	Documents Documents

	errorSample  int
	first        firstSamples
	firstOutputs []Output
	builder      detailBuilder
}

// A FailureGroup is the samples that missed one check. Its example is the
// least similar for the similarity check, and otherwise the first.
type FailureGroup struct {
	result.Failure
	// Advisory is set if missing the check does not fail a sample.
	Advisory warn.Code
	// Errored counts the samples among them that are errors: calls that timed
	// out, and so missed a limit on a percentile of latency.
	Errored int
	// rank is the example's similarity, where that chose it.
	rank float64
}

// Add takes a scored sample that counts.
func (d *Digest) Add(r *runlog.Record) {
	outcome := r.Outcome()
	d.Faults.add(r)
	switch outcome {
	case plan.LeftOut:
		return
	case plan.Errored:
		if d.Error == "" || r.Sample < d.errorSample {
			d.Error = cmp.Or(r.Error, r.ScoreError)
			d.errorSample = r.Sample
		}
		for _, f := range r.Failed {
			if f.Advisory == warn.Percentile {
				d.addFailure(r, f).Errored++
			}
		}
		return
	}
	passed := outcome == plan.Passed
	d.Measures.Add(r.AllMeasures())
	d.first.add(r, d.Keep)
	d.addOutput(r)
	if r.Reply != nil {
		d.Trajectories.add(r.Reply, passed)
		d.Documents.Add(r.Reply)
	}
	if !passed && len(r.Failed) == 0 {
		d.addFailure(r, runlog.Failure{Check: storedVerdict})
	}
	for i, f := range r.Failed {
		if !slices.Contains(r.Failed[:i], f) {
			d.addFailure(r, f)
		}
	}
	d.addDetail(r, passed)
}

// Group returns the samples that missed a check, or nil if none did.
func (d *Digest) Group(check string, require, advisory bool) *FailureGroup {
	for _, g := range d.Failures {
		if g.Check == check && g.Require == require && (g.Advisory != "") == advisory {
			return g
		}
	}
	return nil
}

func (d *Digest) addFailure(r *runlog.Record, f runlog.Failure) *FailureGroup {
	group := d.Group(f.Check, f.Require, f.Advisory != "")
	if group == nil {
		group = &FailureGroup{Failure: result.Failure{Check: f.Check, Require: f.Require}, Advisory: f.Advisory}
		d.Failures = append(d.Failures, group)
	}
	group.Count++
	rank := 0.0
	if f.Check == score.Similarity && r.Similarity != nil {
		rank = *r.Similarity
	}
	if group.Count == 1 || cmp.Or(cmp.Compare(rank, group.rank), r.Sample-group.Example.Sample) < 0 {
		group.Example = exampleOf(r, f)
		group.rank = rank
	}
	return group
}

func exampleOf(r *runlog.Record, f runlog.Failure) result.Example {
	example := result.Example{Sample: r.Sample, Detail: f.Detail}
	if r.Reply == nil {
		return example
	}
	example.Output = new(text.Clip(r.Output, maxExample))
	for _, retrieved := range r.Context[:min(len(r.Context), mostContext)] {
		example.Context = append(example.Context, text.Clip(retrieved, contextLength))
	}
	if trajectory.Told(r.Reply) {
		example.Path = trajectory.Path(r.Steps)
		example.Status = text.Clip(trajectory.Status(r.Reply), statusLength)
	}
	return example
}
