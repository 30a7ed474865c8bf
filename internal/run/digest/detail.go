package digest

import (
	"slices"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
)

// A detailBuilder gathers a Detail, in a bounded space.
type detailBuilder struct {
	similarities measure.Histogram
	distant      []detail.Distant
	failing      firstFailures
	cost         Cost
	// dissimilar counts the samples below the similarity threshold.
	dissimilar int
	retrieval  detail.Retrieval
	// passing is the output of passingSample, the first that passed, if hasPassing.
	passing       string
	passingSample int
	hasPassing    bool
	// current is nil unless there is an approved output to set it beside.
	current *wholeOutput
}

// missed reports whether a sample failed a check of that kind, in any turn.
func missed(r *runlog.Record, kind string) bool {
	return slices.ContainsFunc(r.Failed, func(f runlog.Failure) bool { return detail.KindOf(f.Check) == kind })
}

func (d *Digest) addDetail(r *runlog.Record, passed bool) {
	b := &d.builder
	if r.Similarity != nil {
		b.similarities.Add(detail.SimilarityBin(*r.Similarity), 1)
		if missed(r, score.Similarity) {
			b.dissimilar++
		}
	}
	if r.Reply == nil {
		return
	}
	if r.LatencyMS != nil {
		b.cost.add(r.CostUSD)
	} else {
		b.cost.add(nil)
	}
	if r.Similarity != nil {
		b.distant = keepDistant(b.distant, r, passed)
	}
	if d.Keep > 0 {
		b.current = keepCurrent(b.current, r, passed)
	}
	if passed {
		b.addPassing(r)
		return
	}
	if b.failing.wants(r.Sample) {
		b.failing.add(r.Sample, r.Output, d.failedChecks(r))
	}
	if missed(r, detail.RetrievalCheck) {
		b.retrieval.Missed++
	} else if len(r.Context) > 0 {
		b.retrieval.Found++
	}
}

func (b *detailBuilder) addPassing(r *runlog.Record) {
	if !b.hasPassing || r.Sample < b.passingSample {
		b.passing = withoutMiddle(r.Output, outputLength)
		b.passingSample = r.Sample
		b.hasPassing = true
	}
}

// failedChecks names the checks that failed a sample, sharing the groups' strings.
func (d *Digest) failedChecks(r *runlog.Record) (checks []string) {
	if len(r.Failed) == 0 {
		return []string{storedVerdict}
	}
	for _, f := range r.Failed {
		if f.Advisory == "" && !slices.Contains(checks, f.Check) {
			checks = append(checks, d.Group(f.Check, f.Require, false).Check)
		}
	}
	return checks
}

// Detail describes the samples. The caller adds what the case itself says.
func (d *Digest) Detail() *detail.Detail {
	b := &d.builder
	out := &detail.Detail{
		Similarities: b.similarities,
		Distant:      b.distant,
		Failing:      b.failing.variants,
		Measures:     d.Measures,
		Dissimilar:   b.dissimilar,
		Passing:      b.passing,
		Retrieval:    b.retrieval,
	}
	if b.current != nil {
		out.Current, out.CurrentFailed = &b.current.output, !b.current.passed
	}
	if b.cost.priced > 0 {
		out.CostUSD = b.cost.USD()
	}
	return out
}
