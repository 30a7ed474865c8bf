package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
)

func (a *app) evalCommand() *cobra.Command {
	var options driftstat.Options
	cmd := &cobra.Command{
		Use:   "eval SUITE...",
		Short: "Sample each case many times, and say whether anything got worse",
		Long: `Hold each case of an approved suite to the pass rate that it was approved with.
Every case gets a few samples, and the other calls go to those that look worst.
A suite that is not approved is held to its minimum pass rate instead. While
nothing is wrong, at most 5% of runs fail, however many cases there are. With
few samples a case, down to one, it tests the suite as a whole.`,
		Example: "  driftstat eval evals/*.yaml\n" +
			"  driftstat eval --resume .driftstat/runs/LOG.jsonl",
		Args: takes(1, math.MaxInt),
	}
	addEvalFlags(cmd, &options)
	const compareInstead = "approve the suite, or run driftstat compare previous latest afterwards"
	refuseFlag(cmd, "against", compareInstead)
	refuseFlag(cmd, "margin", compareInstead)
	refuseFlag(cmd, "no-shift", compareInstead)
	addReplayFlag(cmd, &options)
	out := addOutputFlags(cmd)
	addSamplesFlag(cmd, out, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.evaluate(cmd.Context(), driftstat.Eval, options, out, expandGlobs(args))
	}
	return cmd
}

// addEvalFlags adds those that hold wherever the samples are drawn.
func addEvalFlags(cmd *cobra.Command, o *driftstat.Options) {
	addSelectionFlags(cmd, o)
	addGateFlags(cmd, o)
	cmd.Flags().BoolVar(&o.Fixed, "fixed", false, "draw every sample, with no early stopping")
	addStrictFlag(cmd, o)
	addDrawingFlags(cmd, o)
	addShardFlag(cmd, o)
}

type evaluator func(context.Context, driftstat.Options, ...*driftstat.Suite) (*result.Result, error)

func (a *app) evaluate(
	ctx context.Context, evaluate evaluator, options driftstat.Options, out *output, paths []string,
) error {
	if err := a.prepare(&options, out, append(storedFiles(options.Replay), paths...)...); err != nil {
		return err
	}
	suites, err := loadSuites(paths)
	if err != nil {
		return err
	}
	defer collectBySize()()
	outcome, err := evaluate(ctx, options, suites...)
	if outcome == nil {
		return err
	}
	return a.finish(out, outcome, err)
}
