package cli

import (
	"context"
	"errors"
	"math"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
)

// A Shell lends driftstat's flags, output and exit codes to another binary.
type Shell struct{ app *app }

// Note writes a diagnostic.
func (s Shell) Note(format string, args ...any) { s.app.note(format, args...) }

// Progress shows how far a stage has come.
func (s Shell) Progress(stage string, done, total int64) { s.app.progress.update(stage, done, total) }

// Quote writes a word for a command that the user may paste.
func (Shell) Quote(word string) string { return shellescape.Quote(word) }

// A Delivery is a command that ends as eval does, from a log that it wrote itself.
type Delivery struct {
	app     *app
	options driftstat.Options
	out     *output
}

// Eval gives cmd the arguments and flags of eval, but for --replay.
func (s Shell) Eval(cmd *cobra.Command) *Delivery {
	d := &Delivery{app: s.app}
	cmd.Args = takes(1, math.MaxInt)
	addEvalFlags(cmd, &d.options)
	d.out = addOutputFlags(cmd)
	return d
}

// Fetch gives cmd one argument, and the flags of eval that say where a result goes.
func (s Shell) Fetch(cmd *cobra.Command) *Delivery {
	d := &Delivery{app: s.app}
	cmd.Args = takes(1, 1)
	cmd.Flags().StringVar(&d.options.Log, "out", "", "write the run log to `FILE` (default: under .driftstat/runs)")
	addStrictFlag(cmd, &d.options)
	d.out = addOutputFlags(cmd)
	return d
}

// Prepare checks the flags and loads the suites that args names, if any. The
// options' concurrency is 0 unless it was given.
func (d *Delivery) Prepare(args []string) (options settings.Options, suites []*suite.Suite, err error) {
	o, paths := &d.options, expandGlobs(args)
	if err := d.app.prepare(o, d.out, paths...); err != nil {
		return options, nil, err
	}
	suites = make([]*suite.Suite, len(paths))
	for i, path := range paths {
		suites[i], err = suite.Load(path)
		if err != nil {
			return options, nil, err
		}
	}
	return *o, suites, nil
}

// Finish judges the log, renders it and sets the exit code. stopped is
// what ended the run early, if anything.
func (d *Delivery) Finish(ctx context.Context, log string, stopped error) error {
	outcome, err := eval.Conclude(ctx, driftstat.Options{Strict: d.options.Strict}, log)
	if err != nil {
		return fault.New(fault.Fatal, "%w", errors.Join(stopped, err))
	}
	if stopped == nil {
		return d.app.finish(d.out, outcome, nil)
	}
	if err = d.app.judge(d.out, outcome); outcome.Verdict != result.Fail {
		d.app.exit = exitUnmeasured
	}
	return errors.Join(err, stopped)
}
