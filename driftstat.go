// Package driftstat tells whether an LLM feature got worse, or is just noisy.
//
// It samples each case of a suite many times, checks every sample, and gives
// verdicts with a known false-alarm rate. [Approve] records how the cases
// behave when they are good, and [Eval] holds a model to that, or to a minimum
// pass rate. [Calibrate] derives similarity thresholds, and [Compare] sets two
// versions side by side. [Report] and [CompareFiles] do the same from stored
// samples, and [ReadHistory] follows stored runs over time. Package reports
// renders the results.
//
// The functions that draw samples append each to a run log as it arrives. If
// they are stopped partway, they return what was measured along with the
// error, and [Options.Resume] finishes the run. An error with no result means
// that no sample was drawn.
package driftstat

import (
	"context"

	"github.com/driftstat/driftstat/internal/command/approve"
	"github.com/driftstat/driftstat/internal/command/compare"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/command/forecast"
	"github.com/driftstat/driftstat/internal/command/history"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/result"
)

// Eval holds each case to its approval, or else to its minimum pass rate.
// One false-alarm budget covers all the suites.
func Eval(ctx context.Context, options Options, suites ...*Suite) (*result.Result, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return eval.Eval(ctx, options, unwrapAll(suites))
}

// Run draws one sample of each case, and every check must hold. A case with
// retry gets that many more tries, and is flaky if it needed one.
func Run(ctx context.Context, options Options, suites ...*Suite) (*result.Result, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return eval.Run(ctx, options, unwrapAll(suites))
}

// Approve records how each case behaves now, in the baseline beside its suite.
// [Eval] and [Run] then hold the case to that. It draws a number of samples
// that is fixed beforehand, or takes those of [Options.From], and calibrates
// missing thresholds from them. An unfinished run approves nothing.
func Approve(ctx context.Context, options Options, suites ...*Suite) (*result.Approval, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return approve.Approve(ctx, options, unwrapAll(suites))
}

// Calibrate draws good samples of each case that has a golden or an agent, and
// writes their similarity thresholds and trajectories to the baseline beside each suite.
// Cases that it does not reach keep what the baseline had.
func Calibrate(ctx context.Context, options Options, suites ...*Suite) (*result.Calibration, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return approve.Calibrate(ctx, options, unwrapAll(suites))
}

// Compare samples its sides in turn: the suites, or one suite's [Options.Models],
// [Options.Targets] or named targets. Of two, it tells whether the second is
// worse than the first. Of more, it chooses the cheapest that is shown to be within
// [Options.Margin] of the best. It stops as soon as it can tell, unless [Options.Fixed] is set.
func Compare(ctx context.Context, options Options, suites ...*Suite) (*result.Comparison, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return compare.Compare(ctx, options, unwrapAll(suites))
}

// CompareFiles is [Compare] for stored samples, and calls no model. It takes a file
// for each side, or one that holds them all: the log of a comparison, or promptfoo's
// results. If rescore is not nil, the outputs are held to its checks first.
func CompareFiles(ctx context.Context, options Options, rescore *Suite, paths ...string) (*result.Comparison, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return compare.Files(ctx, options, rescore.unwrap(), paths)
}

// Report judges the samples in a run log, a sample file or another tool's
// results, calling no model. If rescore is not nil, their outputs are held to
// its checks first.
func Report(ctx context.Context, options Options, path string, rescore *Suite) (*result.Result, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return eval.Report(ctx, options, path, rescore.unwrap())
}

// Merge joins the logs of a run's shards in a new log, [Options.Log], and
// judges it as one run. Of the other options it reads only Strict and Progress.
//
// It refuses logs of different suites or options, and counts a repeated shard
// once. If a shard is missing or unfinished, it returns what was measured along
// with an error that names the shard.
func Merge(ctx context.Context, options Options, logs ...string) (*result.Result, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return eval.Merge(ctx, options, logs)
}

// ReadHistory follows each case over the logs of [Eval] in the given files and
// folders, or else in .driftstat/runs. It calls no model. Of the options it
// heeds Filter, Tags, MinPassRate, Strict and Progress.
func ReadHistory(ctx context.Context, options Options, paths ...string) (*result.History, error) {
	return history.Read(ctx, options, paths)
}

// Plan works out what Eval would do with the same options, calling nothing.
func Plan(options Options, assume Assumptions, suites ...*Suite) (*result.Forecast, error) {
	return forecast.Plan(options, assume, unwrapAll(suites))
}
