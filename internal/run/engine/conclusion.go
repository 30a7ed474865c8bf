package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/warn"
)

// conclude ends the log of a finished run with each case's counted samples and verdict.
func (r *Run) conclude(log *runlog.Writer, logged []runlog.Concluded) error {
	if r.Unfinished() {
		return nil
	}
	cases := []runlog.Concluded{}
	for _, s := range r.Suites {
		for _, c := range s.Cases {
			cases = append(cases, runlog.Concluded{
				Suite: s.index, Case: c.Case.Name, Counted: c.Tally.Next(), Passes: c.Tally.Passes, Verdict: c.Verdict(),
			})
		}
	}
	if log.Appended() == 0 && logged != nil && slices.Equal(cases, logged) {
		return nil
	}
	if r.command.Wording != nil {
		r.Drift = r.command.Wording(r)
	}
	var summary any
	if r.command.Summarise != nil {
		summary = r.command.Summarise(r)
	}
	return log.Conclude(cases, r.Drift, summary)
}

// Conclude loads a log whose samples were gathered from elsewhere, and ends it with its conclusion if it is finished.
// warnings are those of the gathering.
func Conclude(
	ctx context.Context, command Command, options settings.Options, path string, warnings ...warn.Warning,
) (*Run, error) {
	log, source, err := runlog.Reopen(path)
	if err != nil {
		return nil, err
	}
	run, err := Load(ctx, command, options, source, nil)
	if err == nil {
		run.Warn(warnings...)
		err = run.conclude(log, source.Conclusion)
	}
	return run, cmp.Or(err, log.Close())
}

// takeConclusion gives the cases what their log ends with, so that their rules need not be played again.
func (l *loader) takeConclusion() {
	for _, ended := range l.Source.Conclusion {
		if ended.Suite < 0 || ended.Suite >= len(l.Suites) {
			continue
		}
		// A race is played again all the same, as its rounds are the evidence of the comparison.
		if c := l.Suites[ended.Suite].byName[ended.Case]; c != nil && c.Rule.Drawing != plan.Raced {
			c.Concluded = &ended.Counted
			c.concluded = ended.Verdict
		}
	}
}
