package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// promptLength is the most characters of a prompt that a result gives.
const promptLength = 500

// intervals spares the many cases that end alike from solving the same interval.
type intervals map[intervalKey]stats.Estimate

type intervalKey struct {
	rule  plan.Rule
	count stats.Count
}

// of returns the interval of the case's pass rate.
func (cache intervals) of(c *engine.CaseRun) stats.Estimate {
	key := intervalKey{c.Rule, c.Tally.Count}
	if _, ok := cache[key]; !ok {
		cache[key] = c.Rule.Interval(c.Tally)
	}
	return cache[key]
}

func newCaseResult(run *engine.Run, s *engine.SuiteRun, c *engine.CaseRun, rate stats.Estimate) result.CaseResult {
	detail := c.Detail()
	out := result.CaseResult{
		Suite: s.Suite.Name, Name: c.Case.Name, Task: c.Case.Task, Tags: c.Case.Tags,
		Prompt: text.Clip(check.Readable(c.Case.Request(0)).Prompt(), promptLength), Unnamed: c.Case.Unnamed,
		CostUSD: detail.CostUSD,
		Verdict: c.Verdict(), Flaky: flaky(c), NoCheck: !c.Case.HasCheck() && c.Approval != nil,
		Samples: c.Tally.N, Passes: c.Tally.Passes, Errors: c.Tally.Errors,
		PassRate: rate, MinPassRate: c.Case.MinPassRate,
		Similarity: SimilarityOf(c), Trajectory: trajectoryOf(c), Latency: LatencyOf(c.Digest.Measures.Of(measure.Latency)),
		Failures: FailuresOf(c, c.UsualPath()), Error: c.Digest.Error, Detail: detail,
		Retries: c.Digest.Faults.Retries, RedrawnErrors: c.Digest.Faults.Redrawn, Gate: GateOf(c),
	}
	// With no check, a floor would say only that few answers are blank.
	if c.Approval == nil || c.Case.HasCheck() {
		out.Floor = c.Rule.Floor(c.Tally)
	}
	if settings.HasRequire(c.Case) && c.Tally.Violations == 0 {
		out.RequireHeld = c.Tally.N
	}
	if c.Rule.IsApproved() {
		addApproval(&out, run, s, c)
	}
	return out
}

// GateOf says what the case's pass rate is held to.
func GateOf(c *engine.CaseRun) result.Gate {
	onlyInvariants := len(c.Case.Require) > 0 && len(c.Case.Assert)+len(c.Case.Goldens) == 0
	switch rule := c.Rule; {
	case rule.MinRate == 0 && rule.Role == plan.Apart && !onlyInvariants:
		return result.NoGate
	case rule.IsApproved():
		return result.ApprovedGate
	case rule.Kind == plan.Gate:
		return result.AdaptiveGate
	case rule.Kind == plan.Retired:
		return result.StatisticalGate
	}
	return result.ObservedGate
}

// CountsIn returns the case's samples, passes and errors.
func CountsIn(c *engine.CaseRun) result.Counts {
	return result.Counts{Samples: c.Tally.N, Passes: c.Tally.Passes, Errors: c.Tally.Errors}
}

func flaky(c *engine.CaseRun) bool {
	return c.Rule.Kind == plan.AnyPass && !c.Rule.IsStored() && c.Tally.Passes > 0 && c.Tally.Passes < c.Tally.N
}

// SimilarityOf returns nil for a case without a golden.
func SimilarityOf(c *engine.CaseRun) *result.Similarity {
	if len(c.Case.Goldens) == 0 {
		return nil
	}
	s := &result.Similarity{Threshold: c.Case.Threshold, Source: c.Case.ThresholdSource}
	if m := c.Digest.Measures.Of(measure.Similarity); m.N > 0 {
		s.Mean = new(m.Mean())
		s.Min = new(m.Min)
	}
	return s
}

func trajectoryOf(c *engine.CaseRun) *result.Trajectory {
	seen := &c.Digest.Trajectories
	if !seen.Told {
		return nil
	}
	return &result.Trajectory{MeanSteps: seen.Steps.Mean(), Statuses: seen.Statuses, Usual: c.UsualPath()}
}

// LatencyOf returns nil if there is no time, as for samples that were not drawn live.
func LatencyOf(times measure.Summary) *result.Latency {
	if times.N == 0 {
		return nil
	}
	return &result.Latency{P50: times.Percentile(50), P95: times.Percentile(95)}
}

// FailuresOf lists the checks that count against the case: broken invariants
// first, then the commonest. usual is the path to read an agent's example against.
func FailuresOf(c *engine.CaseRun, usual []string) []result.Failure {
	failures := []result.Failure{}
	limits := c.Limits()
	for _, group := range c.Digest.Failures {
		breaksLimit := func(l engine.Limit) bool { return l.Missed == group && l.Verdict != result.Pass }
		if group.Advisory != "" && !slices.ContainsFunc(limits, breaksLimit) {
			continue
		}
		failure := group.Failure
		if failure.Example.Status != "" {
			failure.Example.Usual = usual
		}
		failures = append(failures, failure)
	}
	slices.SortFunc(failures, func(a, b result.Failure) int {
		switch {
		case a.Require && !b.Require:
			return -1
		case b.Require && !a.Require:
			return 1
		}
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Check, b.Check))
	})
	return failures
}
