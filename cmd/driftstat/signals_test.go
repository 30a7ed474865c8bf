//go:build unix

package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAHurriedRunEndsItsProgramsAndSaysHowToResume(t *testing.T) {
	// Under nohup a child would inherit an ignored SIGHUP. It does not inherit a handled one.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	for _, signals := range [][]os.Signal{{os.Interrupt, syscall.SIGTERM}, {syscall.SIGHUP}} {
		p := newProject(t, nil)
		p.write("agent.sh", `[ -f quick ] || { : >started.$$; exec sleep 60; }; echo good`)
		p.write("suite.yaml", "provider: command\nconfig: {command: [sh, agent.sh]}\n"+
			"tests: [{name: a, prompt: Hi, assert: [contains: good]}]")
		running, wait := p.start("driftstat", "eval", "suite.yaml", "-j", "3")
		var started []string
		for deadline := time.Now().Add(time.Minute); len(started) < 3 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
			started, _ = filepath.Glob(filepath.Join(p.dir, "started.*"))
		}
		for _, signal := range signals {
			check(t, running.Signal(signal))
		}
		o := wait()
		for _, name := range started {
			if pid, _ := strconv.Atoi(filepath.Ext(name)[1:]); syscall.Kill(pid, 0) == nil {
				t.Errorf("%v left the process %d running", signals, pid)
			}
		}
		_, command, advised := strings.Cut(o.stderr, "to finish the run:\n")
		if o.code != 130 || !advised {
			t.Fatalf("%v: exit code %d\n%s", signals, o.code, o.stderr)
		}
		p.write("quick", "")
		_, wait = p.start("sh", "-c", command)
		if o := wait(); o.code != 0 {
			t.Errorf("%s: exit code %d\n%s", command, o.code, o.stdout)
		}
	}
}
