// Package history follows each case over the logs of eval. It calls no model.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// Read follows each case over the logs of eval, or their summaries, in the given files and folders.
func Read(ctx context.Context, options settings.Options, paths []string) (*result.History, error) {
	logs, faults, err := list(paths)
	if err != nil {
		return nil, err
	}
	r, err := newHistoryReader(options)
	if err != nil {
		return nil, err
	}
	// A file whose header cannot be read may be of any night.
	r.unread = len(faults) > 0
	for i, read := range summariseAll(ctx, logs) {
		if read.err != nil {
			faults = append(faults, read.err)
			r.unread = r.unread || logs[len(logs)-1].Started.Sub(logs[i].Started) <= shardSpan
		} else {
			r.take(logs[i], read.run)
		}
		options.Report("reading logs", int64(i+1), int64(len(logs)))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(r.cases) == 0 && r.unselected {
		return nil, settings.ErrNoCase
	}
	if len(r.cases) == 0 {
		none := fmt.Errorf("no log of driftstat eval was found in %s; run one, or name the folder that holds the logs",
			cmp.Or(text.Some(paths, 3), runlog.Folder))
		return nil, errors.Join(append(faults[:min(5, len(faults))], none)...)
	}
	for _, err := range faults {
		r.warnings = append(r.warnings, warn.New(warn.UnreadableLog, "a file was left out: %v", err))
	}
	return r.conclude(), nil
}

func (r *historyReader) conclude() *result.History {
	r.placeMarks()
	h := &result.History{Format: result.Format, Strict: r.options.Strict}
	for _, n := range r.nights {
		if len(n.rates) == 0 {
			n.Marks = append(n.Marks, result.Mark{Kind: result.OutageMark, Message: "the run measured nothing"})
		}
		n.PassRate = stats.MeanCaseRate(n.rates, plan.Confidence)
		h.Nights = append(h.Nights, n.Night)
	}
	var stretches [][][]stats.Count
	for _, c := range r.cases {
		r.warnOfRepeats(c)
		episodes := episodesOf(c.nights)
		trend := c.trend(episodes)
		h.Cases = append(h.Cases, trend)
		stretches = append(stretches, c.stretches(episodes))
	}
	r.warnOfDispersion(stretches)
	h.Measures = r.measureHistories()
	h.Warnings = summary.Publish(r.warnings, len(r.cases))
	h.Verdict, h.Reason = r.verdictOn(h)
	return h
}

// verdictOn gives the gravest verdict that applies, and says why.
func (r *historyReader) verdictOn(h *result.History) (result.Verdict, string) {
	named := map[result.Verdict][]string{}
	fell := false
	for i, c := range h.Cases {
		// A case with no gate is judged by its suite's floor.
		byFloor := r.cases[i].latest().ungated && c.Verdict == result.Inconclusive
		if !c.Retired && !byFloor {
			named[c.Verdict] = append(named[c.Verdict], c.Name)
		}
		fell = fell || c.Verdict == result.Decayed && !c.Alarms[len(c.Alarms)-1].Throughout
	}
	var failures, doubts, changes, unfinished []string
	for _, label := range slices.Sorted(maps.Keys(r.suites)) {
		s := r.suites[label]
		if s.unfinished != "" {
			unfinished = append(unfinished, s.unfinished)
		}
		switch s.verdict {
		case result.Fail:
			failures = append(failures, s.reason+since(h, s))
		case result.Changed:
			changes = append(changes, s.reason+since(h, s))
		case result.Inconclusive:
			doubts = append(doubts, s.reason)
		}
	}
	cases, nights := text.Count(len(h.Cases), "case"), text.Count(len(h.Nights), "night")
	count := func(v result.Verdict) string { return text.Count(len(named[v]), "case") }
	some := func(v result.Verdict) string { return text.Some(named[v], 3) }
	switch decayed := len(named[result.Decayed]); {
	case fell:
		return result.Decayed, fmt.Sprintf("%d of %s decayed over %s: %s.",
			decayed, cases, nights, some(result.Decayed))
	case decayed > 0:
		return result.Decayed, fmt.Sprintf("%d of %s stayed below the minimum throughout %s: %s.",
			decayed, cases, nights, some(result.Decayed))
	case lastingMove(h, result.Decayed) != "":
		return result.Decayed, lastingMove(h, result.Decayed)
	case len(named[result.Fail]) > 0:
		return result.Fail, fmt.Sprintf("No decay shows yet over %s, but %s failed on the latest night: %s.",
			nights, count(result.Fail), some(result.Fail))
	case len(failures) > 0:
		return result.Fail, fmt.Sprintf("On the latest of %s, %s.", nights, failures[0])
	case r.unread:
		return result.Inconclusive, "A log that may be the latest could not be read; repair it, or remove it."
	case len(unfinished) > 0:
		return result.Inconclusive, fmt.Sprintf("The latest run is unfinished; finish it with --resume %s.",
			shellescape.Quote(unfinished[0]))
	case slices.Contains(doubts, judgeChanged):
		return result.Inconclusive, fmt.Sprintf("On the latest of %s, %s.", nights, judgeChanged)
	case len(named[result.Error]) > 0:
		return result.Inconclusive, fmt.Sprintf("%s could not be measured on the latest of %s: %s.",
			count(result.Error), nights, some(result.Error))
	case len(named[result.Inconclusive]) > 0:
		return result.Inconclusive, fmt.Sprintf("No decay shows yet over %s, "+
			"but %s looked low on the latest night: %s.", nights, count(result.Inconclusive), some(result.Inconclusive))
	case len(doubts) > 0:
		return result.Inconclusive, fmt.Sprintf("On the latest of %s, %s.", nights, doubts[0])
	case lastingMove(h, result.Changed) != "":
		return result.Changed, lastingMove(h, result.Changed)
	case len(changes) > 0:
		return result.Changed, fmt.Sprintf("On the latest of %s, %s.", nights, changes[0])
	case slices.ContainsFunc(h.Cases, func(c result.CaseHistory) bool { return len(c.Alarms) > 0 }):
		return result.Steady, fmt.Sprintf("No decay shows now in %s over %s, though some did earlier.", cases, nights)
	}
	return result.Steady, fmt.Sprintf("No decay shows in %s over %s.", cases, nights)
}

// since dates a suite's latest verdict, if earlier nights had it too.
func since(h *result.History, s *suiteTrail) string {
	if s.streak < 2 {
		return ""
	}
	return fmt.Sprintf("; each night has ended so since %s", dayOf(h.Nights[s.streakStart]))
}

func (c *caseTrail) latest() *observation { return c.nights[len(c.nights)-1] }

func (c *caseTrail) trend(episodes []episode) result.CaseHistory {
	trend := result.CaseHistory{
		Suite: c.suite.label, Name: c.name, Verdict: result.Steady,
		Retired: c.suite.known[c.name] == nil, Alarms: []result.Alarm{},
		Nights: make([]result.CaseNight, 0, len(c.nights)),
	}
	for _, o := range c.nights {
		trend.Nights = append(trend.Nights, o.CaseNight)
	}
	for _, e := range episodes {
		trend.Alarms = append(trend.Alarms, e.Alarm)
	}
	switch latest := c.latest(); {
	case trend.Retired:
	case len(episodes) > 0 && episodes[len(episodes)-1].Recovered == nil:
		trend.Verdict = result.Decayed
	case latest.Verdict == result.Fail || latest.Verdict == result.Error:
		trend.Verdict = latest.Verdict
	case latest.ungated || latest.PassRate.High < latest.watched():
		trend.Verdict = result.Inconclusive
	}
	return trend
}
