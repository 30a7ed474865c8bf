package golden

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/driftstat/driftstat/internal/atomicfile"
)

// lockRetry is how often a waiting update tries the lock.
const lockRetry = 20 * time.Millisecond

// Update changes the baseline at path, so that updates made at the same time,
// by any process, all take effect. It waits its turn, reads the file, and
// saves what change returns. current is nil if there is no file yet.
// If change returns nil or an error, the file stays as it is.
//
// Baselines in one folder may share a lock, so change must not call Update.
func Update(ctx context.Context, path string, change func(current *Baseline) (*Baseline, error)) error {
	// The folder is locked, as the file itself is replaced on saving and a lock file would be litter.
	target, _ := filepath.EvalSymlinks(path) // there may be no file yet
	lock := atomicfile.Lock(filepath.Dir(cmp.Or(target, path)))
	// A file system without locks is no reason to lose a calibration, so only an interruption counts.
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer func() { _ = lock.Close() }() // the lock ends with the process anyway

	current, err := Load(path)
	if err != nil {
		return err
	}
	changed, err := change(current)
	if err != nil || changed == nil {
		return err
	}
	if current != nil {
		changed.leader = current.leader
	}
	return changed.Save(path)
}
