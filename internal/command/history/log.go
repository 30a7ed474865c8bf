package history

import (
	"context"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// mostSummarised bounds the cases of a log that ends with its summary, which must fit on one line.
const mostSummarised = 20_000

// Summarising makes a command end the log of an eval with its summary, so that
// a history need not read the samples. judge returns a finished run's result.
func Summarising(command engine.Command, judge func(*engine.Run) *result.Result) engine.Command {
	counted := countedSamples{}
	command.Counted = counted.add
	command.Summarise = func(run *engine.Run) any {
		// A summary would lose the warning.
		repeats := slices.ContainsFunc(run.Warnings, func(w warn.Warning) bool { return w.Code == warn.Duplicates })
		if run.Header.Command != runlog.Eval || len(counted) > mostSummarised || repeats {
			return nil
		}
		ending := newSummary(run, judge(run), counted)
		ending.Log, ending.Commit = "", ""
		for _, s := range ending.Suites {
			s.Suite = nil
		}
		return ending
	}
	return command
}

// summarise returns the summary that a log ends with, or else makes one from its samples.
func summarise(ctx context.Context, path string) (*runSummary, error) {
	if run := endingOf(path); run != nil {
		return run, nil
	}
	source, err := runlog.Open(path)
	if err != nil {
		return nil, err
	}
	counted := countedSamples{}
	run, err := engine.Load(ctx, engine.Command{Counted: counted.add}, settings.Options{}, source, nil)
	if err != nil {
		return nil, err
	}
	out := newSummary(run, summary.Of(run), counted)
	out.warnings = source.Warnings()
	return out, nil
}

// endingOf returns nil unless the log ends with a summary that is true of it.
func endingOf(path string) *runSummary {
	run, header := runlog.ReadSummary[runSummary](path)
	if run == nil || len(run.Suites) != len(header.Suites) || slices.Contains(run.Suites, nil) {
		return nil
	}
	run.Log, run.Commit = path, header.Commit
	for i, s := range run.Suites {
		s.Suite = header.Suites[i]
		if !s.link() {
			return nil
		}
	}
	return run
}
