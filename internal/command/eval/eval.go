// Package eval carries out eval and run, and reports on their logs.
package eval

import (
	"context"

	"github.com/driftstat/driftstat/internal/command/history"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// Eval holds each case to its approval, or else to its minimum.
func Eval(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Result, error) {
	return evaluate(ctx, Nightly, options, suites)
}

// Run draws one sample of each case, or more where it fails.
func Run(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Result, error) {
	return evaluate(ctx, Quick, options, suites)
}

// evaluate returns what was measured, along with what stopped the run early if anything did.
func evaluate(
	ctx context.Context, command engine.Command, options settings.Options, suites []*suite.Suite,
) (*result.Result, error) {
	var r *result.Result
	command = history.Summarising(command, func(run *engine.Run) *result.Result {
		r = summary.Of(run)
		return r
	})
	session, err := engine.Start(ctx, command, options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	if r == nil {
		r = summary.Of(session.Run)
	}
	if stopped == nil {
		return checkJudge(ctx, options, session.Run, r)
	}
	r.Reason = summary.Blame(stopped, r.Verdict, r.Reason)
	return r, stopped
}

// Merge joins the logs of a run's shards, and judges them as one run.
func Merge(ctx context.Context, options settings.Options, logs []string) (*result.Result, error) {
	run, err := engine.Merge(ctx, history.Summarising(engine.Command{}, summary.Of), options, logs)
	if run == nil {
		return nil, err
	}
	if err != nil {
		return summary.Of(run), err
	}
	return checkJudge(ctx, options, run, summary.Of(run))
}

// Conclude judges a log whose samples were drawn elsewhere, and ends it with its conclusion.
func Conclude(ctx context.Context, options settings.Options, log string) (*result.Result, error) {
	run, err := engine.Conclude(ctx, history.Summarising(engine.Command{}, summary.Of), options, log)
	if err != nil {
		return nil, err
	}
	return checkJudge(ctx, options, run, summary.Of(run))
}
