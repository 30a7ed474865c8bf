package atomicfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// Lock returns a lock for a file or folder that exists. It leaves the content readable.
func Lock(path string) *flock.Flock {
	if runtime.GOOS != "windows" {
		return flock.New(path, flock.SetFlag(os.O_RDONLY))
	}
	// Windows cannot lock a folder, or read a locked file, so a temporary file stands in.
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	sum := sha256.Sum256([]byte(strings.ToLower(path)))
	return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("driftstat-%x.lock", sum[:8])))
}
