//go:build unix

package worker

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startGroup starts cmd, and returns a function that kills it with all its children.
//
// The group's leader is a shell that waits for the end of a pipe from this process, and then kills the group.
// So the group ends even if this process is killed while the worker is too busy to notice.
func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "read _; kill -9 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the shell that watches over a worker: %w", err)
	}
	kill = func() {
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		if cmd.Process != nil {
			// The worker may have left the group.
			_ = cmd.Process.Kill()
		}
		_ = guard.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
