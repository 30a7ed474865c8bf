package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
)

// addSamplesFlag adds --samples-csv, which lists the samples behind an evaluation.
// options says which cases and samples a report has chosen; it is nil for a new run.
func addSamplesFlag(cmd *cobra.Command, out *output, options *driftstat.Options) {
	file := &outputFile{flag: "samples-csv"}
	file.render = func(w io.Writer, rendered reports.Result) error {
		evaluation, ok := rendered.(*result.Result)
		if !ok {
			return errors.New("--samples-csv lists the samples of eval or run, and this is a comparison; leave it out")
		}
		var chosen settings.Options
		if options != nil {
			chosen = *options
		}
		// The samples of an interrupted run are listed too.
		return eval.WriteSamples(context.WithoutCancel(cmd.Context()), w, chosen, evaluation.Log)
	}
	cmd.Flags().StringVar(&file.path, file.flag, "", "also write a row for each sample to `FILE`")
	out.files = append(out.files, file)
	if cmd.Flags().Lookup("suite") != nil {
		// The log holds the old scores. eval --replay writes one with the new.
		cmd.MarkFlagsMutuallyExclusive("suite", file.flag)
	}
}
