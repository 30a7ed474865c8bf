package cli

import (
	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/reports"
)

func (a *app) reportCommand() *cobra.Command {
	var options driftstat.Options
	var suitePath string
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Show stored samples in any format, with no model call",
		Long: `Show a run log, a sample file, promptfoo's results or an Inspect log in any
format. The words latest and previous stand for the last two logs. It calls no
model, apart from the judge and the embedder of a --suite. Its exit code is that
of the verdict.`,
		Example: "  driftstat report latest --format csv\n  driftstat report outputs.jsonl --suite support.yaml",
		Args:    takes(1, 1),
	}
	cmd.Flags().StringVar(&suitePath, "suite", "", "hold the stored outputs to the checks of `SUITE` first")
	addSelectionFlags(cmd, &options)
	addGateFlags(cmd, &options)
	addStrictFlag(cmd, &options)
	addShiftFlag(cmd, &options)
	out := addOutputFlags(cmd)
	addSamplesFlag(cmd, out, &options)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := a.resolveLogs(args, runlog.Eval, runlog.Run, runlog.Compare, runlog.Approve)
		if err != nil {
			return err
		}
		if err := a.prepare(&options, out, append(storedFiles(args...), suitePath)...); err != nil {
			return err
		}
		suite, err := loadOptionalSuite(suitePath)
		if err != nil {
			return err
		}
		var result reports.Result
		if runlog.Command(args[0]) == runlog.Compare {
			result, err = driftstat.CompareFiles(cmd.Context(), options, suite, args[0])
		} else {
			result, err = driftstat.Report(cmd.Context(), options, args[0], suite)
		}
		if err != nil {
			return err
		}
		return a.judge(out, result)
	}
	return cmd
}
