package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"time"
)

// A usage is what one process took, in seconds and megabytes.
type usage struct{ wall, cpu, megabytes float64 }

func (u usage) String() string {
	return fmt.Sprintf("%.2f s, %.2f CPU s, %.0f MB", u.wall, u.cpu, u.megabytes)
}

// measure runs a command, which must exit 0.
func measure(ctx context.Context, dir string, env []string, command ...string) (usage, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%.80q: %w\n%s", command, err, output[max(0, len(output)-2000):])
	}
	state := cmd.ProcessState
	if state == nil {
		return usage{}, err
	}
	return usage{
		wall:      time.Since(start).Seconds(),
		cpu:       (state.UserTime() + state.SystemTime()).Seconds(),
		megabytes: peakBytes(state) / 1e6,
	}, err
}

// measureVerdict is measure for a run of the mock model, which by chance may be failed or inconclusive.
func measureVerdict(ctx context.Context, dir string, env []string, command ...string) (usage, error) {
	used, err := measure(ctx, dir, env, command...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && (exit.ExitCode() == 1 || exit.ExitCode() == 3) {
		return used, nil
	}
	return used, err
}

// peakBytes is 0 where the system does not say. On Linux it is never below this process's own.
func peakBytes(state *os.ProcessState) float64 {
	peak := reflect.ValueOf(state.SysUsage()).Elem().FieldByName("Maxrss")
	switch {
	case !peak.IsValid():
		return 0
	case runtime.GOOS == "darwin":
		return float64(peak.Int())
	}
	return 1024 * float64(peak.Int())
}

// median takes that of each figure on its own.
func median(all []usage) usage {
	var walls, cpus, megabytes []float64
	for _, u := range all {
		walls = append(walls, u.wall)
		cpus = append(cpus, u.cpu)
		megabytes = append(megabytes, u.megabytes)
	}
	middle := func(values []float64) float64 {
		slices.Sort(values)
		return values[len(values)/2]
	}
	return usage{wall: middle(walls), cpu: middle(cpus), megabytes: middle(megabytes)}
}
