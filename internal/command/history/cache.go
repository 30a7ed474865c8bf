package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/version"
)

// cachedSummary is summarise, but keeps the summary of a finished log in driftstat's own
// folder, so that each night's history reads only the new log whole.
func cachedSummary(ctx context.Context, log runlog.Listing, intervals summary.Intervals) (*runSummary, error) {
	cached := cachePath(log.Path)
	if run, err := readSummary(cached); err == nil {
		run.Log = log.Path
		return run, nil
	}
	run, err := summarise(ctx, log.Path, intervals)
	// Failing to keep a summary only costs time.
	if err == nil && cached != "" && !run.Unfinished && run.readsBackAlike() {
		_ = os.Mkdir(filepath.Dir(cached), 0o777)
		_ = writeSummary(cached, log, run)
	}
	return run, err
}

// readsBackAlike reports whether storing the summary loses nothing. It would lose
// its warnings, and the correction of a rate that stopped early outside rounds.
func (r *runSummary) readsBackAlike() bool {
	for _, s := range r.Suites {
		for _, c := range s.Cases {
			if c.Samples > 0 && !reflect.DeepEqual(c.rate, c.storedRate()) {
				return false
			}
		}
	}
	return len(r.warnings) == 0
}

// cachePath changes with the log and with the release. It is "" for a log outside [runlog.Folder].
func cachePath(log string) string {
	info, err := os.Stat(log)
	if err != nil || !runlog.SameFile(filepath.Dir(log), runlog.Folder) {
		return ""
	}
	key := sha256.Sum256(fmt.Appendln(nil, info.Name(), info.Size(), info.ModTime().UnixNano(), version.String()))
	return filepath.Join(filepath.Dir(runlog.Folder), "cache", fmt.Sprintf("%x.json", key[:12]))
}
