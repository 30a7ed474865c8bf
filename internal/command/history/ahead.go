package history

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// mostReaders bounds the logs that are in memory at once.
const mostReaders = 8

type readRun struct {
	run *runSummary
	err error
}

// summariseAll reads logs and stored summaries on several cores, and yields them in order until ctx ends.
func summariseAll(ctx context.Context, logs []runlog.Listing) iter.Seq2[int, readRun] {
	return func(yield func(int, readRun) bool) {
		var readers sync.WaitGroup
		defer readers.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		turns := make([]chan readRun, min(runtime.GOMAXPROCS(0), mostReaders))
		for first := range turns {
			turns[first] = make(chan readRun, 1)
			readers.Go(func() {
				for i := first; i < len(logs) && ctx.Err() == nil; i += len(turns) {
					select {
					case turns[first] <- readOne(ctx, logs[i]):
					case <-ctx.Done():
					}
				}
			})
		}
		for i := range logs {
			select {
			case read := <-turns[i%len(turns)]:
				if !yield(i, read) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

func readOne(ctx context.Context, log runlog.Listing) (read readRun) {
	if isSummary(log.Path) {
		read.run, read.err = readSummary(log.Path)
	} else {
		read.run, read.err = summarise(ctx, log.Path)
	}
	return read
}
