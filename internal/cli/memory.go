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

// smallRunRoom is the further garbage, in bytes, that a small run may gather between collections.
const smallRunRoom = 8 << 20

// collectBySize is for a command that has just read its suites. It is [collectOften] if those are large.
// Otherwise the heap is so small that collecting would take a sixth of a call's CPU.
func collectBySize() (undo func()) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.HeapAlloc >= largeSuites {
		return collectOften()
	}
	// This is never touched, but counts towards the heap that may double.
	room := make([]byte, smallRunRoom)
	return func() { runtime.KeepAlive(room) }
}
