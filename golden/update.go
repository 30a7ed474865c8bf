package golden

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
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
	lock := lockFor(path)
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

// lockFor locks the file's folder, as the file itself is replaced on saving
// and a lock file would be litter. Windows cannot lock a folder, and gets a
// file among the temporary ones.
func lockFor(path string) *flock.Flock {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if runtime.GOOS != "windows" {
		return flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	sum := sha256.Sum256([]byte(strings.ToLower(path)))
	return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("driftstat-%x.lock", sum[:8])))
}
