package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/model/simd"
)

const modelRounds = 3

// A modelFunc returns a vector or the probabilities for each input, and the time that it took.
type modelFunc func(threads int) ([][]float32, time.Duration, error)

// A modelEntry is one contender, and its best round so far.
type modelEntry struct {
	name    string
	run     modelFunc
	best    time.Duration
	results [][]float32
}

// A modelRace compares one of driftstat's models with its peers, on one thread and on two.
type modelRace[Input any] struct {
	part   string // as embedding_peers.py knows it
	inputs []Input
	// own runs driftstat's model, whose weights must be loaded: the peers' are too.
	own func() ([][]float32, time.Duration, error)
	// heading has the last columns' names: the rate, and what difference returns.
	heading    string
	difference func(a, b [][]float32) float64
	// tolerance is the difference up to which two entries did the same work.
	tolerance float64
}

func (r modelRace[Input]) run(ctx context.Context, out io.Writer, python string) error {
	peers, stop, err := startModelPeers(ctx, python, r.part, r.inputs)
	if err != nil {
		return err
	}
	defer stop()
	entries := slices.Concat(r.ownEntries(), peers)
	reference := entries[0]
	if len(peers) > 0 {
		reference = peers[0]
	}

	var report strings.Builder
	fmt.Fprintf(&report, "%s: %d inputs, best of %d rounds; errors are against %s\n\n",
		r.part, len(r.inputs), modelRounds, reference.name)
	fmt.Fprintf(&report, "threads\truntime\tdriftstat's ratio\t%s\n", r.heading)
	for _, threads := range []int{1, 2} {
		if err := r.takeTurns(entries, threads); err != nil {
			return err
		}
		for _, e := range entries {
			difference := r.difference(e.results, reference.results)
			if !(difference <= r.tolerance) && !strings.HasSuffix(e.name, "int8") {
				return fmt.Errorf("%s did not do the same work as %s: they differ by %v", e.name, reference.name, difference)
			}
			fmt.Fprintf(&report, "%d\t%s\t%.2f×\t%.1f\t%.2g\n", threads, e.name,
				e.best.Seconds()/entries[0].best.Seconds(), float64(len(r.inputs))/e.best.Seconds(), difference)
		}
	}
	return writeAligned(out, report.String()+"\n")
}

// ownEntries returns driftstat, and on a processor with AVX-512 also driftstat without it.
func (r modelRace[Input]) ownEntries() []*modelEntry {
	run := func(threads int) ([][]float32, time.Duration, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return r.own()
	}
	entries := []*modelEntry{{name: "driftstat", run: run}}
	if !simd.UsesAVX512() {
		return entries
	}
	narrow := func(threads int) ([][]float32, time.Duration, error) {
		defer simd.SuspendAVX512()()
		return run(threads)
	}
	return append(entries, &modelEntry{name: "driftstat, AVX2 only", run: narrow})
}

// takeTurns runs the entries in turn, so that a slow spell of the machine falls on all of them.
func (r modelRace[Input]) takeTurns(entries []*modelEntry, threads int) error {
	for _, e := range entries {
		e.best = math.MaxInt64
	}
	for round := 1; round <= modelRounds; round++ {
		for _, e := range entries {
			results, took, err := e.run(threads)
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			if len(results) != len(r.inputs) {
				return fmt.Errorf("%s gave %d results for %d inputs", e.name, len(results), len(r.inputs))
			}
			log.Printf("threads %d, round %d: %s: %.2f s", threads, round, e.name, took.Seconds())
			e.best, e.results = min(e.best, took), results
		}
	}
	return nil
}

// everyNth thins a data set, to keep a race short.
func everyNth[T any](all []T, n int) (some []T) {
	for part := range slices.Chunk(all, n) {
		some = append(some, part[0])
	}
	return some
}
