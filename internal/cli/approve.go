package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
)

func (a *app) approveCommand() *cobra.Command {
	var options driftstat.Options
	cmd := &cobra.Command{
		Use:   "approve SUITE...",
		Short: "Record how each case behaves now, for eval and run to hold it to",
		Long: `Draw samples of each case (60 for samples: 50, and 240 if one fails), calibrate
the thresholds that are missing, and store the counts and the outputs in
NAME.baseline.json beside the suite; commit that file. From then on, eval and
run ask whether a case is worse than when it was approved.

A case that is worse than its approval replaces it only if --filter names it.

--from takes stored samples instead, and calls no model. It is a file, latest
for the last eval or approve, or approved, which scores the approved outputs
under the present checks and stores the result.`,
		Example: `  driftstat approve support.yaml
  driftstat approve support.yaml --new
  driftstat approve support.yaml --filter refund
  driftstat approve support.yaml --from latest --add`,
		Args: takes(1, math.MaxInt),
	}
	cmd.Flags().StringVar(&options.From, "from", "", "approve the samples in `LOG`, or latest, or approved")
	cmd.Flags().BoolVar(&options.Add, "add", false, "pool the samples with those approved, up to about 300 a case")
	cmd.Flags().BoolVar(&options.New, "new", false, "approve only the cases that have no approval that applies")
	cmd.Flags().BoolVar(&options.Prune, "prune", false, "drop the approvals of tests that are gone, with no call")
	addAdoptFlag(cmd, &options)
	addSelectionFlags(cmd, &options)
	cmd.Flag("samples").Usage = "draw exactly this many samples of each case, with no top-up"
	addDrawingFlags(cmd, &options)
	addReplayFlag(cmd, &options)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.From == "" && cmd.Flags().Changed("from") {
			return errors.New("--from is empty; give it a log, or latest")
		}
		defer collectOften()()
		paths := expandGlobs(args)
		if err := a.prepare(&options, out, append(storedFiles(options.From), paths...)...); err != nil {
			return err
		}
		suites, err := loadSuites(paths)
		if err != nil {
			return err
		}
		result, err := driftstat.Approve(cmd.Context(), options, suites...)
		switch {
		case result == nil:
			return err
		case options.From != "" || result.Log == "":
			return errors.Join(a.judge(out, result), err)
		}
		return a.finish(out, result, err)
	}
	return cmd
}
