package cli

import (
	"errors"
	"fmt"
	"math"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
)

func (a *app) mergeCommand() *cobra.Command {
	var options driftstat.Options
	cmd := &cobra.Command{
		Use:   "merge LOG...",
		Short: "Join the logs of shards, and judge them as one run",
		Long: `Join the logs that --shard I/N wrote, and exit as one run of the whole suite
would. A missing or unfinished shard is named, and a repeated one counts once.`,
		Example: "  driftstat merge shard-*.jsonl --out run.jsonl",
		Args:    takes(1, math.MaxInt),
	}
	cmd.Flags().StringVar(&options.Log, "out", "", "write the joined log to `FILE` (default: under .driftstat/runs)")
	addStrictFlag(cmd, &options)
	out := addOutputFlags(cmd)
	addSamplesFlag(cmd, out, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		logs := expandGlobs(args)
		if err := a.prepare(&options, out, logs...); err != nil {
			return err
		}
		result, gaps := driftstat.Merge(cmd.Context(), options, logs...)
		if result == nil {
			return gaps
		}
		if gaps == nil {
			return a.finish(out, result, nil)
		}
		gaps = fmt.Errorf("%w\nmerge again with every shard finished, or draw the rest here:\n"+
			"  driftstat %s --resume %s", gaps, result.Command, shellescape.Quote(result.Log))
		return errors.Join(a.judge(out, result), gaps)
	}
	return cmd
}
