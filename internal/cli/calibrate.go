package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
)

func (a *app) calibrateCommand() *cobra.Command {
	var options driftstat.Options
	cmd := &cobra.Command{
		Use:   "calibrate SUITE...",
		Short: "Derive similarity thresholds from a model that you trust",
		Long: `Draw about 60 good samples of each case that has a golden, and set its
similarity threshold so that it rarely rejects one. The thresholds go to
NAME.baseline.json beside the suite; commit that file.`,
		Example: "  driftstat calibrate support.yaml\n  driftstat calibrate support.yaml --adopt",
		Args:    takes(1, math.MaxInt),
	}
	addAdoptFlag(cmd, &options)
	addSelectionFlags(cmd, &options)
	addDrawingFlags(cmd, &options)
	addReplayFlag(cmd, &options)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := expandGlobs(args)
		if err := a.prepare(&options, out, paths...); err != nil {
			return err
		}
		suites, err := loadSuites(paths)
		if err != nil {
			return err
		}
		result, err := driftstat.Calibrate(cmd.Context(), options, suites...)
		if result == nil {
			return err
		}
		return a.finish(out, result, err)
	}
	return cmd
}

func addAdoptFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().BoolVar(&o.Adopt, "adopt", false, "take a typical good sample as the golden where a case has none")
}
