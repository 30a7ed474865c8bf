//go:build unix

package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// awaitSpin returns the ids of the worker that runs spin and of its child.
func awaitSpin(t *testing.T, file string) []string {
	t.Helper()
	for range 3000 {
		if written, _ := os.ReadFile(file); strings.HasSuffix(string(written), "\n") {
			return strings.Fields(string(written))
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("the function did not start")
	return nil
}

func TestCloseEndsABusyWorkerAndItsChildren(t *testing.T) {
	inBoth(t, func(a app) {
		file := filepath.Join(a.TempDir(), "pids")
		f := a.load("spin")
		go func() { _, _ = f.Call(a.Context(), Arguments{"file": file}, "") }()
		pids := awaitSpin(a.T, file)
		a.stop()
		for _, pid := range pids {
			awaitEnd(a.T, pid)
		}
		if _, err := f.Call(a.Context(), nil, ""); err == nil {
			a.Error("a closed pool took a call")
		}
	})
}

func TestNoWorkerOutlivesAKilledParent(t *testing.T) {
	inBoth(t, func(a app) {
		const variable = "WORKER_TEST_PIDS"
		if file := os.Getenv(variable); file != "" {
			a.call("spin", Arguments{"file": file})
		}
		file := filepath.Join(a.TempDir(), "pids")
		parent := exec.CommandContext(a.Context(), os.Args[0], "-test.run", a.Name())
		parent.Env = append(os.Environ(), variable+"="+file)
		if err := parent.Start(); err != nil {
			a.Fatal(err)
		}
		pids := awaitSpin(a.T, file)
		_ = parent.Process.Kill()
		_ = parent.Wait()
		for _, pid := range pids {
			awaitEnd(a.T, pid)
		}
	})
}
