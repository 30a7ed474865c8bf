package cli

import (
	"os"
	"runtime/debug"
)

// collectOften is for a command whose heap is mostly a large suite's cases, which live to the end, where
// doubling would waste as much again. It yields to GOGC, and returns the function that undoes it.
func collectOften() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(30)
	return func() { debug.SetGCPercent(before) }
}
