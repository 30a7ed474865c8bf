// Package cli is the driftstat command: flags in, a report and an exit code out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/version"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnmeasured  = 3
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

// Main runs driftstat for this process and returns its exit code.
func Main() int { return MainOf(rootCommand) }

// MainOf is [Main] for the command that root makes.
func MainOf(root func(Shell) *cobra.Command) int {
	ctx, stop := interruptible()
	defer stop()
	return run(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// An app is one invocation. Results go to stdout, and all else to stderr.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	progress       *progress
	// hasCaller says that the parent process serves the target.
	hasCaller bool
	// exit is the code that a command settled on. One that returns an error
	// and leaves it 0 exits by the kind of that error.
	exit int
}

// Run runs one command line of driftstat, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return run(ctx, rootCommand, args, stdin, stdout, stderr)
}

func run(
	ctx context.Context, makeRoot func(Shell) *cobra.Command, args []string, stdin io.Reader, stdout, stderr io.Writer,
) int {
	a := &app{args: args, stdin: stdin, stdout: stdout, stderr: stderr, progress: &progress{out: stderr}}
	root := makeRoot(Shell{a})
	root.Version = version.String()
	groupFlagsInHelp(root)
	root.SilenceUsage = true
	root.SilenceErrors = true
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(joinOptionalFiles(root, args))
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	a.progress.stop()
	if err == nil {
		return a.exit
	}
	a.note("%s: %v", root.Name(), err)
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case a.exit != exitOK:
		return a.exit
	case fault.KindOf(err) == fault.Fatal:
		return exitUnmeasured
	}
	return exitUsage
}

// note writes a diagnostic, which may quote text from anywhere.
func (a *app) note(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, text.Lines(fmt.Sprintf(format, args...)))
}

func rootCommand(shell Shell) *cobra.Command {
	a := shell.app
	root := &cobra.Command{
		Use:   "driftstat",
		Short: "Did it get worse, or is that noise?",
		Long: `driftstat samples each case of an LLM feature many times, checks every sample,
and says whether it got worse, with a known false-alarm rate.

Exit codes: 0 shown to be no worse; 1 shown to be worse; 2 bad usage or input;
3 could not tell, or could not measure; 130 interrupted.`,
	}
	addGroup(root, "Every day:",
		a.initCommand(),
		a.callable(a.approveCommand()),
		a.callable(a.runCommand()),
		a.callable(a.evalCommand()),
		a.compareCommand(),
	)
	addGroup(root, "Before and after a run:",
		a.planCommand(),
		a.reportCommand(),
		a.historyCommand(),
		a.mergeCommand(),
		a.calibrateCommand(),
	)
	root.AddCommand(a.mockCommand(), a.flowCommand(), a.embedCommand(), a.schemaCommand())
	return root
}

// takes refuses a number of arguments outside least to most.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if resume := cmd.Flag("resume"); len(args) == 0 && resume != nil && resume.Changed {
			return nil
		}
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
