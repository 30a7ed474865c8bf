package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/worker"
)

// The Python package runs a command with these two hidden flags.
const (
	// callerFlag makes the target the function that the parent process serves, on standard input and output.
	callerFlag = "caller"
	// resultFlag also writes the result to a file as JSON, beside the table.
	resultFlag = "result-file"
)

// callable lets the Python package serve the command's target.
func (a *app) callable(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.hasCaller, callerFlag, false, "")
	cmd.Flag(callerFlag).Hidden = true
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed(resultFlag) {
			// The package gives all that is printed as the report.
			a.progress.out = io.Discard
		}
		if !a.hasCaller {
			return nil
		}
		cmd.SetContext(worker.WithCaller(cmd.Context(), a.stdin, a.stdout))
		a.stdout = a.stderr
		return cmd.Flags().Set("provider", string(worker.Python))
	}
	return cmd
}
