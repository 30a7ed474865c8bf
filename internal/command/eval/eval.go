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

// summarising makes a command end its log with a summary. The function returns
// the result of its one run, which is worked out once for the summary and the caller.
func summarising(command engine.Command) (engine.Command, func(*engine.Run) *result.Result) {
	var r *result.Result
	resultOf := func(run *engine.Run) *result.Result {
		if r == nil {
			r = summary.Of(run)
		}
		return r
	}
	return history.Summarising(command, resultOf), resultOf
}

// evaluate returns what was measured, along with what stopped the run early if anything did.
func evaluate(
	ctx context.Context, command engine.Command, options settings.Options, suites []*suite.Suite,
) (*result.Result, error) {
	command, resultOf := summarising(command)
	session, err := engine.Start(ctx, command, options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	r := resultOf(session.Run)
	if stopped == nil {
		return checkJudge(ctx, options, session.Run, r)
	}
	r.Reason = summary.Blame(stopped, r.Verdict, r.Reason)
	return r, stopped
}

// Merge joins the logs of a run's shards, and judges them as one run.
func Merge(ctx context.Context, options settings.Options, logs []string) (*result.Result, error) {
	command, resultOf := summarising(engine.Command{})
	run, err := engine.Merge(ctx, command, options, logs)
	if run == nil {
		return nil, err
	}
	if err != nil {
		return resultOf(run), err
	}
	return checkJudge(ctx, options, run, resultOf(run))
}

// Conclude judges a log whose samples were drawn elsewhere, and ends it with its conclusion.
func Conclude(ctx context.Context, options settings.Options, log string) (*result.Result, error) {
	command, resultOf := summarising(engine.Command{})
	run, err := engine.Conclude(ctx, command, options, log)
	if err != nil {
		return nil, err
	}
	return checkJudge(ctx, options, run, resultOf(run))
}
