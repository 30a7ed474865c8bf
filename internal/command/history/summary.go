package history

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A runSummary is all that a history needs of one run. It is stored and shared, so it must hold
// no output and no error's message.
type runSummary struct {
	// Log is where the run's log was.
	Log        string          `json:"log"`
	Commit     string          `json:"commit,omitempty"`
	Unfinished bool            `json:"unfinished,omitempty"`
	Suites     []*suiteSummary `json:"suites"`
	// warnings are those of reading the log.
	warnings []warn.Warning
}

type suiteSummary struct {
	// Suite is as the log's header has it, so that a history can say what changed.
	Suite *suite.Suite `json:"suite"`
	// Cases has an entry for each of the suite's cases, in order.
	Cases []*caseSummary `json:"cases"`
	// Models are the versions that were served, and Skipped the tests that the suite skips.
	Models   []string `json:"models,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
	Replayed bool     `json:"replayed,omitempty"`
	// Verdict is that of the suite's floor, or of its cases together. Reason explains it unless it is green.
	Verdict result.Verdict `json:"verdict,omitempty"`
	Reason  string         `json:"reason,omitempty"`
}

type caseSummary struct {
	Verdict result.Verdict `json:"verdict"`
	result.Counts
	PassRate stats.Estimate `json:"pass_rate"`
	// Drawn counts all the case's samples, those that were left out included.
	Drawn int `json:"drawn"`
	// Unbiased counts the samples whose number did not depend on their outcomes.
	Unbiased stats.Count `json:"unbiased"`
	// Failures holds the places of the failures among the passes and failures, ascending.
	Failures []int32 `json:"failures,omitempty"`
	// Measures holds the mean of each.
	Measures measure.Values `json:"measures,omitempty"`
	// Approved is empty unless the case was held to an approval. ApprovalID tells that approval
	// from any other, and stays the same as runs are pooled into it.
	Approved   stats.Count `json:"approved,omitzero"`
	ApprovalID string      `json:"approval_id,omitempty"`
	NoGate     bool        `json:"no_gate,omitempty"`
	// Hash tells the samples from those of any other run.
	Hash uint64 `json:"hash,string"`

	// of is the case, and rate its part in the night's pass rate if it has a sample.
	of   *suite.Case
	rate stats.CaseRate
}

// summarise reads a run's log.
func summarise(ctx context.Context, path string, intervals summary.Intervals) (*runSummary, error) {
	source, err := runlog.Open(path)
	if err != nil {
		return nil, err
	}
	run, err := engine.Read(ctx, settings.Options{}, source)
	if err != nil {
		return nil, err
	}
	out := &runSummary{Log: path, Commit: run.Header.Commit, Unfinished: run.Unfinished()}
	cases := map[*engine.CaseRun]*caseSummary{}
	for _, s := range run.Suites {
		summarised := &suiteSummary{
			Suite: s.Suite, Models: s.Account.Models, Skipped: skippedIn(run, s), Replayed: s.Replayed(),
		}
		for _, c := range s.Cases {
			cases[c] = summariseCase(c, intervals)
			summarised.Cases = append(summarised.Cases, cases[c])
		}
		out.Suites = append(out.Suites, summarised)
	}
	if !out.Unfinished && run.Header.Options.Shard == "" && !run.Header.Options.Filtered() {
		out.judgeSuites(run)
	}
	err = addSamples(ctx, run, cases)
	out.warnings = source.Warnings()
	return out, err
}

func skippedIn(run *engine.Run, s *engine.SuiteRun) (names []string) {
	for _, w := range run.Warnings {
		if w.Code == warn.Skipped && w.Suite == s.Suite.Name {
			names = append(names, w.Case)
		}
	}
	return names
}

func summariseCase(c *engine.CaseRun, intervals summary.Intervals) *caseSummary {
	out := &caseSummary{
		Verdict: c.Verdict(), Counts: summary.CountsIn(c), PassRate: intervals.Of(c), Drawn: c.Tally.Next(),
		Unbiased: c.Tally.Count, NoGate: summary.GateOf(c) == result.NoGate, of: c.Case,
	}
	if c.Rule.Stopping.RoundOne > 0 && c.Tally.RoundOne.N > 0 {
		out.Unbiased = c.Tally.RoundOne
	}
	if c.Tally.N > 0 {
		out.rate = c.Rate()
	}
	if c.Rule.IsApproved() {
		out.Approved = c.Rule.Approved
	}
	if c.Rule.IsApproved() && c.Approval != nil {
		out.ApprovalID = fmt.Sprint(c.Approval.Digest, c.Approval.Runs[:min(1, len(c.Approval.Runs))])
	}
	return out
}

// addSamples reads the order of each case's outcomes, which the run does not keep, and its measures.
func addSamples(ctx context.Context, run *engine.Run, cases map[*engine.CaseRun]*caseSummary) error {
	type outcome struct {
		sample int
		passed bool
	}
	type measured struct {
		of   *caseSummary
		name string
	}
	outcomes := map[*caseSummary][]outcome{}
	sums, counts := map[measured]float64{}, map[measured]float64{}
	hash := fnv.New64a()
	err := run.EachCounted(ctx, run.Source, func(counted *engine.CaseRun, record *runlog.Record) {
		if record.Unscored() {
			return
		}
		c := cases[counted]
		hash.Reset()
		_, _ = fmt.Fprint(hash, record.Key, *cmp.Or(record.LatencyMS, new(0.0)))
		if record.Reply != nil {
			_, _ = hash.Write([]byte(record.Output))
		}
		c.Hash += hash.Sum64()
		if o := record.Outcome(); o != plan.Errored && o != plan.LeftOut {
			outcomes[c] = append(outcomes[c], outcome{record.Sample, o == plan.Passed})
			for name, value := range record.AllMeasures() {
				sums[measured{c, name}] += value
				counts[measured{c, name}]++
			}
		}
	})
	for c, list := range outcomes {
		slices.SortFunc(list, func(a, b outcome) int { return cmp.Compare(a.sample, b.sample) })
		for place, o := range list {
			if !o.passed {
				c.Failures = append(c.Failures, int32(place))
			}
		}
		c.Measures = measure.Values{}
	}
	for m, sum := range sums {
		m.of.Measures[m.name] = sum / counts[m]
	}
	return err
}

// judgeSuites notes what failed beyond single cases, in a run of whole suites.
func (r *runSummary) judgeSuites(run *engine.Run) {
	var cases []*engine.CaseRun
	for _, s := range run.Suites {
		cases = append(cases, s.Cases...)
	}
	together := summary.Together(cases)
	regressed := summary.OldComparison(run) == result.Fail
	for i, s := range r.Suites {
		whole := &result.Result{Suites: []result.SuiteResult{summary.OfSuite(run.Suites[i])}}
		s.Verdict = whole.Suites[0].FloorVerdict
		switch {
		case s.Verdict == result.Fail:
			s.Reason = summary.FloorWith(whole, result.Fail, "is below")
		case together != nil && together.Failed:
			s.Verdict = result.Fail
			s.Reason = fmt.Sprintf("the cases fell together, from %s to %s",
				text.Percent(together.Reference), text.Percent(together.Rate))
		case regressed:
			s.Verdict = result.Fail
			s.Reason = "the run regressed against " + run.Header.Options.Against
		case s.Verdict == result.Inconclusive:
			s.Reason = summary.FloorWith(whole, result.Inconclusive, "may be either side of")
		}
	}
}
