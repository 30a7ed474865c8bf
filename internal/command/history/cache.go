package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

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
	// A summary does not store warnings. Failing to keep one only costs time.
	if err == nil && cached != "" && !run.Unfinished && len(run.warnings) == 0 {
		_ = os.Mkdir(filepath.Dir(cached), 0o777)
		_ = writeSummary(cached, log, run)
	}
	return run, err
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
