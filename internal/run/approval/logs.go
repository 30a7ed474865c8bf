package approval

import (
	"os"
	"path/filepath"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// FromApproved is the word for the samples that each approval was made of.
const FromApproved = "approved"

// RunID is how an approval identifies a live run.
func RunID(started time.Time) string { return started.UTC().Format(time.RFC3339Nano) }

// Logs finds the logs that approvals were made of. The zero value is ready for use.
type Logs struct {
	// byRun holds the paths of the logs in [runlog.Folder], once they are listed.
	byRun map[string]string
}

// Of returns the file that may hold the approval's first run, or "" if it is not here.
func (l *Logs) Of(approval *golden.Approval) string {
	if l.byRun == nil {
		l.byRun = map[string]string{}
		for _, log := range runlog.Newest(runlog.Folder) {
			l.byRun[RunID(log.Started)] = log.Path
		}
	}
	if len(approval.Runs) > 0 && l.byRun[approval.Runs[0]] != "" {
		return l.byRun[approval.Runs[0]]
	}
	path := filepath.FromSlash(approval.Log)
	file, _ := runlog.SplitChoice(path)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}
