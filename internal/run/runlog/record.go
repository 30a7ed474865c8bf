// Package runlog writes and reads stored samples: driftstat's own run logs,
// and sample files from any source. docs/files.md describes both. It touches
// only those files, and judges nothing.
package runlog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// A Key identifies a sample.
type Key struct {
	// Suite indexes the header's suites.
	Suite  int    `json:"suite_index,omitempty"`
	Case   string `json:"case"`
	Sample int    `json:"sample"`
}

// A Record is one sample. It is logged as it arrives, with its score if that
// takes no time; otherwise the score follows in a line of its own.
type Record struct {
	Key
	// Reply is nil after an error, and for a sample known only by its verdict.
	*sampler.Reply
	// LatencyMS is nil unless the sample was drawn live.
	LatencyMS *float64 `json:"latency_ms,omitempty"`
	// Retries counts the attempts before the last, and ServiceRetries those of
	// them that met throttling or an outage.
	Retries        int `json:"retries,omitempty"`
	ServiceRetries int `json:"service_retries,omitempty"`
	// Timeouts counts the attempts that timed out, the last included.
	Timeouts int    `json:"timeouts,omitempty"`
	Error    string `json:"error,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	// Crashed says that the error was the own failure of the application under test.
	Crashed bool `json:"crashed,omitempty"`
	// ServiceFault says that the error was throttling, an outage or a cache, and so tells nothing of the answer.
	ServiceFault bool `json:"service_fault,omitempty"`
	// Masked says that the reply held a secret, which is not stored.
	Masked bool `json:"masked,omitempty"`
	// Discarded holds replies that were paid for and are no sample, such as a probe's.
	Discarded []sampler.Reply `json:"discarded,omitempty"`
	// Partial is what was done, and paid for, before the error.
	Partial *sampler.Reply `json:"partial,omitempty"`
	// Printed holds the logs of a call that has no reply, such as a function's traceback.
	Printed []string `json:"printed,omitempty"`
	// Brought holds the scores that came with the sample from a file, which scoring it again keeps.
	Brought measure.Values `json:"brought,omitempty"`
	// Lacks says why one of those is missing, if one is.
	Lacks string `json:"lacks,omitempty"`
	// Grade is another tool's verdict, which scoring the sample again keeps if its case has a grader.
	Grade *Grade `json:"grade,omitempty"`
	Score
}

// Bring gives the record scores that were taken elsewhere.
func (r *Record) Bring(scores measure.Values) { r.Brought, r.Measures = scores, maps.Clone(scores) }

// A Score is what the checks made of a sample. The zero Score is none.
type Score struct {
	Pass       *bool     `json:"pass,omitempty"`
	Failed     []Failure `json:"failed,omitempty"`
	Similarity *float64  `json:"similarity,omitempty"`
	// Measures holds the suite's scores, and any other number that no field does. See [Record.AllMeasures].
	Measures measure.Values `json:"measures,omitempty"`
	// Judgements are a judge's verdicts and reasons, by check.
	Judgements map[string]string `json:"judgements,omitempty"`
	// Settled holds the results that could not be had again for nothing: a judge's, and those on a reply
	// that is stored masked. Scoring the sample again keeps them. A key is a failure's name, or "score NAME".
	Settled map[string]Settled `json:"settled,omitempty"`
	// LeftOut marks a sample that cannot fairly be judged, such as the one
	// adopted as the golden.
	LeftOut bool `json:"left_out,omitempty"`
	// ScoreError is a fault of the embedder or a check, not of the sample.
	ScoreError string `json:"score_error,omitempty"`
	// Unjudged, beside a ScoreError, says that a require could not judge this
	// output. The case cannot pass until it has.
	Unjudged bool `json:"unjudged,omitempty"`
	// Contradiction is how strongly the output contradicts its golden, from 0 to 1.
	Contradiction *float64 `json:"contradiction,omitempty"`
	// Judge and Embedder are what scoring the sample has cost so far.
	Judge    *Spent `json:"judge,omitempty"`
	Embedder *Spent `json:"embedder,omitempty"`
}

// Settled is the result of one check or score on a sample.
type Settled struct {
	// Basis is a digest of the check and of its judge. The result is kept only while that
	// is the same. If it is "", whoever set the result vouches for it.
	Basis string `json:"basis,omitempty"`
	Pass  bool   `json:"pass,omitempty"`
	// Detail says why the check failed.
	Detail string `json:"detail,omitempty"`
	// Value is a score's.
	Value float64 `json:"value,omitempty"`
}

// Spent is what one service took to score a sample.
type Spent struct {
	Calls int            `json:"calls"`
	Usage *sampler.Usage `json:"usage,omitempty"`
	// CostUSD is nil if the price is unknown.
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// A Failure is one check that did not hold.
type Failure struct {
	Check  string `json:"check"`
	Detail string `json:"detail,omitempty"`
	// Require marks an invariant.
	Require bool `json:"require,omitempty"`
	// Advisory, if set, is the warning that this raises instead of failing the sample.
	Advisory warn.Code `json:"advisory,omitempty"`
}

// Unscored reports whether the record has an output that awaits its score.
func (r *Record) Unscored() bool {
	return r.Reply != nil && r.Pass == nil && !r.LeftOut && r.ScoreError == ""
}

// ScoringCost returns what the judge and the embedder took, as far as that is known.
func (s *Score) ScoringCost() (cost float64) {
	for _, spent := range []*Spent{s.Judge, s.Embedder} {
		if spent != nil && spent.CostUSD != nil {
			cost += *spent.CostUSD
		}
	}
	return cost
}

// Outcome returns what a scored record came to.
func (r *Record) Outcome() plan.Outcome {
	switch {
	case r.LeftOut:
		return plan.LeftOut
	case r.Pass == nil:
		return plan.Errored
	case *r.Pass:
		return plan.Passed
	case slices.ContainsFunc(r.Failed, func(f Failure) bool { return f.Require }):
		return plan.Violated
	}
	return plan.Failed
}

// NewRecord returns the record of a live sample.
func NewRecord(key Key, s sampling.Sample) *Record {
	r := &Record{
		Key: key, LatencyMS: new(float64(s.Latency.Microseconds()) / 1000),
		Retries: s.Attempts - 1, ServiceRetries: s.ServiceRetries, Timeouts: s.Timeouts, Discarded: s.Discarded,
	}
	if s.Err == nil {
		r.Reply, r.Masked = &s.Reply, s.Reply.Unmasked != nil
		return r
	}
	r.Error = cmp.Or(s.Err.Error(), "the target failed")
	r.TimedOut = errors.Is(s.Err, context.DeadlineExceeded)
	r.Crashed = fault.Crashed(s.Err)
	r.ServiceFault = s.ServiceFault
	if s.Reply.Calls > 0 {
		r.Partial = &s.Reply
	} else {
		r.Printed = s.Reply.Logs
	}
	return r
}

// scoresLine carries the scores of samples logged earlier.
type scoresLine struct {
	Scores []keyedScore `json:"scores"`
}

type keyedScore struct {
	Key
	Score
}
