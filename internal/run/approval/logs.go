package approval

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// FromApproved is the word for the logs that each approval was made of.
const FromApproved = "approved"

// RunID is how an approval identifies a live run.
func RunID(started time.Time) string { return started.UTC().Format(time.RFC3339Nano) }

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Logs finds the logs that approvals were made of. The zero value is ready for use.
type Logs struct {
	// byRun holds the paths of the logs in [runlog.Folder], once they are listed.
	byRun map[string]string
}

// Of returns the files that may hold the approval's runs, the first run's first.
func (l *Logs) Of(approval *golden.Approval) (paths []string) {
	if l.byRun == nil {
		l.byRun = map[string]string{}
		for _, log := range runlog.Newest(runlog.Folder) {
			l.byRun[RunID(log.Started)] = log.Path
		}
	}
	for i, run := range approval.Runs {
		path := l.byRun[run]
		if path == "" && i == 0 {
			path = filepath.FromSlash(approval.Log)
		}
		if file, _ := runlog.SplitChoice(path); isRegular(file) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ApproveCommand returns the command that approves the suite, on its named target if it has one.
func ApproveCommand(s *suite.Suite) string {
	command := "driftstat approve " + shellescape.Quote(s.Path)
	if s.TargetName != "" {
		command += " --target " + shellescape.Quote(s.TargetName)
	}
	return command
}

// Renewal says how to renew an approval that no longer applies, keeping all the samples that can be kept.
func (l *Logs) Renewal(s *suite.Suite, c *suite.Case, approval *golden.Approval) string {
	command := ApproveCommand(s)
	if PromptChanged(c, approval) {
		return fmt.Sprintf("its prompt changed too, so approve it on new samples: %s --filter NAME "+
			"(add --from %s to take a good eval's, with no model call)", command, runlog.Latest)
	}
	if len(l.Of(approval)) > 0 {
		return fmt.Sprintf("renew it from its own samples, with no model call: %s --from %s", command, FromApproved)
	}
	return fmt.Sprintf("its log is not here, so renew it from a good eval, with no model call but fewer samples: "+
		"%s --filter NAME --from %s (or leave out --from to draw new ones)", command, runlog.Latest)
}
