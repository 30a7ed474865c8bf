package history

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// A runSummary is all that a history needs of one run. It is stored and shared, so it must hold
// no output and no error's message.
type runSummary struct {
	// Log is where the run's log was.
	Log        string          `json:"log,omitempty"`
	Commit     string          `json:"commit,omitempty"`
	Unfinished bool            `json:"unfinished,omitempty"`
	Suites     []*suiteSummary `json:"suites"`
	// warnings are those of reading the log.
	warnings []warn.Warning
}

type suiteSummary struct {
	// Suite is as the log's header has it, so that a history can say what changed.
	// The summary that a log ends with does not repeat it.
	Suite *suite.Suite `json:"suite,omitempty"`
	// Cases has an entry for each of the suite's cases, in order. A shard has only its
	// own, and then Places holds the place of each among the suite's.
	Cases  []*caseSummary `json:"cases"`
	Places []int          `json:"places,omitempty"`
	// Models are the versions that were served, and Skipped the tests that the suite skips.
	Models   []string `json:"models,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
	Replayed bool     `json:"replayed,omitempty"`
	// JudgeChanged says that the run's grades are no evidence, as its judge graded approved outputs worse too.
	JudgeChanged bool `json:"judge_changed,omitempty"`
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
	// Unbiased gives the case's part in the night's pass rate.
	Unbiased plan.RateBasis `json:"unbiased"`
	// Failures holds the places of the failures among the passes and failures, ascending.
	Failures []int32 `json:"failures,omitempty"`
	// Measures holds the mean of each, and ApprovedMeasures the means that they were held to.
	Measures         measure.Values `json:"measures,omitempty"`
	ApprovedMeasures measure.Values `json:"approved_measures,omitempty"`
	// Worse says that the case has a part in a failure of its suite as a whole.
	Worse bool `json:"worse,omitempty"`
	// Approved is empty unless the case was held to an approval. ApprovalID tells that approval
	// from any other, and stays the same as runs are pooled into it.
	Approved   stats.Count `json:"approved,omitzero"`
	ApprovalID string      `json:"approval_id,omitempty"`
	NoGate     bool        `json:"no_gate,omitempty"`
	// Hash tells the samples from those of any other run.
	Hash uint64 `json:"hash,string"`

	of *suite.Case
}

// newSummary takes a run, its result, and the samples that were counted in it.
func newSummary(run *engine.Run, judged *result.Result, counted countedSamples) *runSummary {
	out := &runSummary{Log: run.Path, Commit: run.Header.Commit, Unfinished: run.Unfinished()}
	results := judged.Cases
	for _, s := range run.Suites {
		summarised := &suiteSummary{
			Suite: s.Suite, Places: placesOf(s), Models: s.Account.Models, Skipped: skippedIn(run, s),
			Replayed: s.Replayed(),
		}
		summarised.JudgeChanged = judged.Judge != nil && slices.ContainsFunc(judged.Judge.Grades,
			func(g result.Regrade) bool { return g.Changed && g.Suite == s.Suite.Name })
		for i, c := range s.Cases {
			own := summariseCase(c, counted[c])
			own.take(judged, results[i], s.Suite.Measures)
			summarised.Cases = append(summarised.Cases, own)
		}
		results = results[len(s.Cases):]
		out.Suites = append(out.Suites, summarised)
	}
	if !out.Unfinished && run.Header.Options.Shard == "" && !run.Header.Options.Filtered() {
		out.judgeSuites(run, judged)
	}
	return out
}

// placesOf returns nil if the run has all the suite's cases.
func placesOf(s *engine.SuiteRun) (places []int) {
	if len(s.Cases) == len(s.Suite.Cases) {
		return nil
	}
	for place, c := range s.Suite.Cases {
		if len(places) < len(s.Cases) && s.Cases[len(places)].Case == c {
			places = append(places, place)
		}
	}
	return places
}

// link joins each case of a stored summary to the suite's, and reports whether the summary is sound.
func (s *suiteSummary) link() bool {
	if s == nil || s.Suite == nil || slices.Contains(s.Suite.Cases, nil) {
		return false
	}
	taken := s.Suite.Cases
	if s.Places != nil || len(s.Cases) == 0 {
		taken = nil
	}
	for _, place := range s.Places {
		if place < 0 || place >= len(s.Suite.Cases) {
			return false
		}
		taken = append(taken, s.Suite.Cases[place])
	}
	if len(taken) != len(s.Cases) {
		return false
	}
	for i, c := range s.Cases {
		if c == nil || !c.valid() {
			return false
		}
		c.of = taken[i]
	}
	return true
}

func (c *caseSummary) valid() bool {
	isCount := func(c stats.Count) bool { return 0 <= c.Passes && c.Passes <= c.N }
	isOutside := func(place int32) bool { return place < 0 || int(place) >= c.Samples }
	return isCount(stats.Count{Passes: c.Passes, N: c.Samples}) && isCount(c.Approved) && c.Unbiased.Valid() &&
		(c.Unbiased.N > 0) == (c.Samples > 0) && slices.IsSorted(c.Failures) &&
		!slices.ContainsFunc(c.Failures, isOutside)
}

func skippedIn(run *engine.Run, s *engine.SuiteRun) (names []string) {
	for _, w := range run.Warnings {
		if w.Code == warn.Skipped && w.Suite == s.Suite.Name {
			names = append(names, w.Case)
		}
	}
	return names
}

// summariseCase accepts nil samples, for a case that has none.
func summariseCase(c *engine.CaseRun, samples *caseSamples) *caseSummary {
	out := &caseSummary{
		Counts: summary.CountsIn(c), Drawn: c.Tally.Next(), Unbiased: c.Rule.RateBasis(c.Tally),
		NoGate: summary.GateOf(c) == result.NoGate, of: c.Case,
	}
	if samples != nil {
		out.Failures, out.Hash = samples.failures(), samples.hash
	}
	if c.Rule.IsApproved() {
		out.Approved = c.Rule.Approved
	}
	if c.Rule.IsApproved() && c.Approval != nil {
		out.ApprovalID = fmt.Sprint(c.Approval.Digest, c.Approval.Runs[:min(1, len(c.Approval.Runs))])
	}
	return out
}

// take copies what the run concluded of the case.
func (c *caseSummary) take(run *result.Result, own result.CaseResult, settings measure.Settings) {
	c.Verdict, c.PassRate = own.Verdict, own.PassRate
	reference := own.MinPassRate
	if c.Approved.N > 0 {
		reference = c.Approved.Rate()
	}
	c.Worse = run.Together != nil && run.Together.Failed && own.PassRate.Value < reference
	c.Measures, c.ApprovedMeasures = measure.Values{}, measure.Values{}
	for _, m := range own.Measures {
		c.Measures[m.Name] = m.Value
		if m.Approved == nil {
			continue
		}
		c.ApprovedMeasures[m.Name] = *m.Approved
		held := settings.Named(m.Name)
		failed := func(whole result.Measure) bool {
			isSame := whole.Name == m.Name && isOf(whole.Suite, own.Suite)
			return isSame && whole.Verdict == result.Fail && !whole.OnlyCases
		}
		exceeded := held.Hold.Exceeded(*m.Approved, held.Worsening(*m.Approved, m.Value))
		c.Worse = c.Worse || exceeded && slices.ContainsFunc(run.Measures, failed)
	}
}

// isOf reports whether a part of a result belongs to the suite. A part names its suite only if the result has several.
func isOf(named, suite string) bool { return named == "" || named == suite }

const judgeChanged = "the judge changed, so that run is left out of the evidence"

// judgeSuites notes what failed beyond single cases, in a run of whole suites.
func (r *runSummary) judgeSuites(run *engine.Run, judged *result.Result) {
	together := judged.Together
	regressed := summary.OldComparison(run) == result.Fail
	for i, s := range r.Suites {
		whole := &result.Result{Suites: []result.SuiteResult{summary.OfSuite(run.Suites[i])}}
		s.Verdict = whole.Suites[0].FloorVerdict
		moved := func(verdict result.Verdict) string { return moveIn(judged, s.Suite.Name, verdict) }
		switch {
		case s.JudgeChanged && judged.Verdict == result.Error:
			s.Verdict, s.Reason = result.Inconclusive, judgeChanged
		case moved(result.Fail) != "":
			s.Verdict, s.Reason = result.Fail, moved(result.Fail)
		case s.Verdict == result.Fail:
			s.Reason = summary.FloorWith(whole, result.Fail, "is below")
		case together != nil && together.Failed:
			s.Verdict = result.Fail
			s.Reason = fmt.Sprintf("the cases fell together, from %s to %s",
				phrase.Percent(together.Reference), phrase.Percent(together.Rate))
		case regressed:
			s.Verdict = result.Fail
			s.Reason = "the run regressed against " + run.Header.Options.Against
		case s.Verdict == result.Inconclusive:
			s.Reason = summary.FloorWith(whole, result.Inconclusive, "may be either side of")
		case moved(result.Changed) != "":
			s.Verdict, s.Reason = result.Changed, moved(result.Changed)
		}
	}
}

// moveIn says what gave the suite that verdict, of its measures and its wording, or returns "". It quotes no output.
func moveIn(r *result.Result, suite string, verdict result.Verdict) string {
	for _, m := range r.Measures {
		if m.Verdict == verdict && !m.OnlyCases && isOf(m.Suite, suite) {
			return phrase.Move(m.Name, *m.Approved, m.Value)
		}
	}
	if d := r.Drift; d != nil && d.Verdict == verdict && (len(d.Suites) == 0 || slices.Contains(d.Suites, suite)) {
		return "the answers were worded differently from the approved ones"
	}
	return ""
}
