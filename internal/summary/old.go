package summary

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/runlog/old"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/result"
)

// addOldComparison gives the log of an earlier release's eval --against the verdict that its comparison gave it.
func addOldComparison(run *engine.Run, r *result.Result) {
	if r.Verdict == result.Fail {
		return
	}
	switch earlier := run.Header.Options.Against; OldComparison(run) {
	case result.Fail:
		r.Verdict = result.Fail
		r.Reason = fmt.Sprintf("It regressed against %s.", earlier)
	case result.Inconclusive:
		r.Verdict = result.Inconclusive
		r.Reason = fmt.Sprintf("The run was compared with %s, and that log is missing. Put it back to settle it.", earlier)
	}
}

// OldComparison is Fail if the run regressed against the one that --against
// named, Inconclusive if that one cannot be read, and otherwise Pass.
func OldComparison(run *engine.Run) result.Verdict {
	h := run.Header
	if h.Options.Against == "" || run.Rejudged || run.Unfinished() {
		return result.Pass
	}
	earlier := h.Against.Cases()
	if h.Against == nil {
		// The first release kept only the name.
		path := earlierLog(h)
		if path == "" {
			return result.Pass
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return result.Inconclusive
		}
		source, err := runlog.Open(path)
		if err != nil {
			return result.Inconclusive
		}
		compared, err := engine.Read(context.Background(), settings.Options{}, source)
		if err != nil {
			return result.Inconclusive
		}
		earlier = oldCases(compared)
	}
	if old.Regressed(earlier, oldCases(run), *cmp.Or(h.Options.Margin, new(plan.DefaultMargin))) {
		return result.Fail
	}
	return result.Pass
}

// earlierLog returns the file that --against stood for, or "" for a word that no log answered to.
func earlierLog(h *runlog.Header) string {
	back, isWord := runlog.Back(h.Options.Against)
	if !isWord {
		return h.Options.Against
	}
	own := runlog.Listing{Command: runlog.Eval, Options: h.Options, Suites: runlog.SuiteLabels(h.Suites)}
	logs := slices.DeleteFunc(runlog.Newest(runlog.Folder), func(log runlog.Listing) bool {
		return !log.Started.Before(h.Started) || !log.Covers(own)
	})
	if back >= len(logs) {
		return ""
	}
	return logs[back].Path
}

func oldCases(run *engine.Run) (cases []old.Case) {
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			if c.Tally.N > 0 {
				cases = append(cases, old.Case{Suite: s.Suite.Name, Name: c.Case.Name, Was: c.Case.Was, Rate: c.Rate()})
			}
		}
	}
	return cases
}
