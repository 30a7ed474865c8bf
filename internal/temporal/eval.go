package temporal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/settings"
)

// A submitter is the eval or the fetch command.
type submitter struct {
	cli.Shell
	*cli.Delivery
	id, queue, cron string
	detach          bool
}

func evalCommand(shell cli.Shell) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval SUITE...",
		Short: "Evaluate on the workers, and report here",
		Long: `Evaluate as driftstat eval does, with the samples drawn and scored by workers.
It needs no model's key here. The limits on calls hold across all the workers.

An interrupt leaves the run going: fetch takes it up again.`,
		Example: "  driftstat-temporal eval evals/*.yaml --rpm 500\n" +
			"  driftstat-temporal eval evals/*.yaml --id nightly --schedule '0 2 * * *'",
	}
	s := &submitter{Shell: shell, Delivery: shell.Eval(cmd)}
	f := cmd.Flags()
	f.Lookup("concurrency").Usage = fmt.Sprintf(
		"the most calls in flight on all the workers together (default %d)", defaultConcurrency)
	addQueueFlag(cmd, &s.queue)
	f.StringVar(&s.id, "id", "", "call the run `ID` (default: its time, and a few letters)")
	f.BoolVar(&s.detach, "detach", false, "print the run's id and leave; fetch gets the result")
	f.StringVar(&s.cron, "schedule", "", "have Temporal start the run at the times of this `CRON` line, in UTC")
	cmd.MarkFlagsMutuallyExclusive("schedule", "resume")
	cmd.RunE = s.eval
	return cmd
}

var validID = lazy.Regexp(`^\w[\w.-]{0,99}$`)

func (s *submitter) refuseFlags(cmd *cobra.Command, options settings.Options) error {
	switch {
	case options.Concurrency > mostConcurrency:
		return fmt.Errorf("--concurrency must be at most %d for one run; split it with --shard", mostConcurrency)
	case s.id != "" && !validID().MatchString(s.id):
		return fmt.Errorf("--id must be up to 100 letters, digits, dots and dashes, not %q", s.id)
	case s.cron != "" && s.id == "":
		return errors.New("--schedule needs --id, the name to fetch its runs by")
	case !s.detach && s.cron == "":
		return nil
	}
	for _, name := range s.fetchFlags() {
		if name != "strict" && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s has no effect on a run that is left to itself; give it to fetch", name)
		}
	}
	return nil
}

// fetchFlags returns the names of the flags that say how to deliver a result.
func (s *submitter) fetchFlags() (names []string) {
	fetch := &cobra.Command{}
	s.Fetch(fetch)
	fetch.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func newRunID(started time.Time) string {
	return started.Format("20060102-150405") + "-eval-" + strings.ToLower(rand.Text()[:6])
}

func (s *submitter) eval(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	options, suites, err := s.Prepare(args)
	if err != nil {
		return err
	}
	if err := s.refuseFlags(cmd, options); err != nil {
		return err
	}
	run, err := engine.Delegate(ctx, eval.Nightly, options, suites)
	if err != nil {
		return err
	}
	j, err := newJob(run, options.Resume)
	if err != nil {
		return err
	}
	j.Scheduled = s.cron != ""
	c, err := dial(ctx, cmd.ErrOrStderr(), quiet)
	if err != nil {
		return err
	}
	defer c.Close()
	to := store{client: c, run: cmp.Or(s.id, newRunID(run.Header.Started)), queue: s.queue}
	in, err := newInput(ctx, to, j, run, options)
	if err != nil {
		return markServerError(err)
	}
	switch {
	case j.Scheduled:
		return s.startSchedule(cmd, to, in)
	case s.detach:
		return s.startDetached(cmd, to, in, options.Resume)
	}
	// The log comes first, so that a bad --out costs nothing.
	log, err := openLog(cmp.Or(options.Log, options.Resume, usualLogPath(to.run)), j)
	if err != nil {
		return err
	}
	historyID, err := submit(ctx, to, in)
	if err != nil {
		log.discard()
		return markServerError(err)
	}
	s.Note("run: %s", to.run)
	return s.collect(ctx, &historyReader{store: to, job: j, historyID: historyID}, log)
}

func (s *submitter) startSchedule(cmd *cobra.Command, to store, in input) error {
	ctx := cmd.Context()
	if err := retryServer(ctx, func() error { return schedule(ctx, to, in, s.cron) }); err != nil {
		return markServerError(err)
	}
	s.noteStaffing(ctx, to)
	s.Note("scheduled; for the latest run: driftstat-temporal fetch %s", to.run)
	return nil
}

// startDetached starts the run and prints its id. resumes is the log that it finishes, if any.
func (s *submitter) startDetached(cmd *cobra.Command, to store, in input, resumes string) error {
	if _, err := submit(cmd.Context(), to, in); err != nil {
		return markServerError(err)
	}
	s.noteStaffing(cmd.Context(), to)
	fetch := "driftstat-temporal fetch " + to.run
	if resumes != "" {
		fetch += " --out " + s.Quote(resumes)
	}
	s.Note("for the result: %s", fetch)
	_, err := fmt.Fprintln(cmd.OutOrStdout(), to.run)
	return err
}
