package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/driftstat/driftstat/internal/run/sampling"
)

// hurriedExit is how long a hurried run may take to end its programs, close its log and say how to resume.
const hurriedExit = 3 * time.Second

// interruptible returns a context that a signal ends. The first lets the calls in flight
// finish, as they are paid for. A second, or the loss of the terminal, ends them at once.
func interruptible() (_ context.Context, stop func()) {
	ctx, hurry := sampling.WithHurry(context.Background())
	ctx, interrupt := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Under nohup, the run is meant to outlive its terminal.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		first := <-signals
		interrupt(errInterrupted)
		if first != syscall.SIGHUP {
			<-signals
		}
		hurry()
		time.Sleep(hurriedExit)
		os.Exit(exitInterrupted)
	}()
	return ctx, func() { interrupt(nil) }
}
