package cli

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/cli/notify"
	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
)

// notices holds what a command tells others of its result, beside writing it.
// A notice that fails is a warning, and never changes the exit code.
type notices struct {
	cmd    *cobra.Command
	forced bool
	config notify.Config
}

func addNotifyFlag(cmd *cobra.Command) *notices {
	n := &notices{cmd: cmd}
	cmd.Flags().BoolVar(&n.forced, "notify", false, "tell Slack and Teams, whatever the verdict")
	return n
}

// unasked reports whether the command notifies without --notify. One that
// watches does not, as it would on every save.
func (n *notices) unasked() bool {
	watching, _ := n.cmd.Flags().GetBool("watch")
	return !watching && slices.Contains([]string{"run", "eval", "compare", "merge"}, n.cmd.Name())
}

// load reads the settings before anything is paid for.
func (n *notices) load() (err error) {
	if n.forced || n.unasked() {
		n.config, err = notify.Load(notify.File)
	}
	return err
}

func (a *app) announce(n *notices, outcome reports.Result) {
	if err := appendStepSummary(outcome); err != nil {
		a.note("warning: cannot add to GITHUB_STEP_SUMMARY: %v", err)
	}
	// A run that has changed exits 0, so the notice is how anyone learns of it.
	quiet := outcome.OK() && endingOf(outcome).verdict != result.Changed
	switch ctx := n.cmd.Context(); {
	case ctx.Err() != nil: // whoever interrupted the run knows of it
	case n.forced && !n.config.HasWebhook():
		a.note("warning: --notify has nowhere to send to; "+
			"set SLACK_WEBHOOK_URL or TEAMS_WEBHOOK_URL, or add notify to %s", notify.File)
	case n.forced || n.config.HasWebhook() && n.config.Wants(quiet):
		for _, err := range n.config.Send(ctx, outcome) {
			a.note("warning: %v", err)
		}
	}
}

// appendStepSummary shows the result on the job's page, in GitHub Actions.
func appendStepSummary(outcome reports.Result) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	summary := bytes.NewBufferString("\n")
	if err := reports.Markdown(summary, outcome); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(summary.Bytes())
	return errors.Join(err, file.Close())
}
