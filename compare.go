package driftstat

import (
	"context"

	"github.com/driftstat/driftstat/internal/command/compare"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/result"
)

// Rank samples three or more sides in rounds, and chooses the cheapest that is
// shown to be within [Options.Margin] of the best. The sides are the suites, or
// one suite's [Options.Models], [Options.Targets] or named targets. Clear losers
// stop being sampled, unless [Options.Fixed] is set.
func Rank(ctx context.Context, options Options, suites ...*Suite) (*result.Ranking, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return compare.Rank(ctx, options, unwrapAll(suites))
}

// RankFiles ranks stored samples, calling no model: a file for each of three or
// more sides, or one that holds them all, which is the log of [Rank] or
// promptfoo's results. If rescore is not nil, the outputs are held to its checks first.
func RankFiles(ctx context.Context, options Options, rescore *Suite, paths ...string) (*result.Ranking, error) {
	ctx, stop := worker.WithPool(ctx)
	defer stop()
	return compare.RankFiles(ctx, options, rescore.unwrap(), paths)
}
