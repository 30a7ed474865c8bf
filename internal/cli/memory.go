package cli

import (
	"os"
	"runtime"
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

// largeSuites is the heap, in bytes, that about 20,000 tests leave once they are read. A run takes several times that.
const largeSuites = 32 << 20

// collectOftenIfLarge is [collectOften] for a command that has just read its suites, unless those are small.
func collectOftenIfLarge() (undo func()) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.HeapAlloc < largeSuites {
		return func() {}
	}
	return collectOften()
}
