package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/history"
	"github.com/driftstat/driftstat/internal/text"
)

func (a *app) historyCommand() *cobra.Command {
	var options driftstat.Options
	var saveTo string
	cmd := &cobra.Command{
		Use:   "history [LOG|FOLDER]...",
		Short: "Show each case's trend over the stored runs, and warn of slow decay",
		Long: `Follow each case over the logs of driftstat eval, in .driftstat/runs unless you
name others. Evidence adds up across nights, so it finds a fall that is too
small for any one night to fail. It calls no model, and exits 0 unless --strict.`,
		Example: "  driftstat history\n  driftstat history nightly-logs/ --filter refund",
	}
	f := cmd.Flags()
	f.StringVar(&options.Filter, "filter", "", "take the cases whose name matches `PATTERN`, ignoring case")
	f.StringSliceVar(&options.Tags, "tag", nil, "take the cases with any of these `TAGS`")
	f.StringSliceVar(&options.ExcludeTags, "exclude-tag", nil, "leave out the cases with any of these `TAGS`")
	f.Var(share(func(rate float64) { options.MinPassRate = &rate }), "min-pass-rate",
		"watch for a fall below this rate instead of each case's own")
	f.BoolVar(&options.Strict, "strict", false, "exit 1 if a case is decayed, or the latest night failed")
	f.StringVar(&saveTo, "save", "",
		"only write a summary of each log to `FOLDER`, with no outputs, to read in its place")
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := expandGlobs(args)
		if saveTo != "" {
			saved, err := history.Save(cmd.Context(), paths, saveTo)
			if err == nil {
				a.note("summarised %s in %s", text.Count(saved, "run"), saveTo)
			}
			return err
		}
		if err := a.prepare(&options, out, slices.Clone(paths)...); err != nil {
			return err
		}
		result, err := driftstat.ReadHistory(cmd.Context(), options, paths...)
		if err != nil {
			return err
		}
		return a.judge(out, result)
	}
	return cmd
}
