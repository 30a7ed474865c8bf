//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat/internal/testenv"
)

const (
	inFlight       = 4
	servedEmbedder = "embedder: {provider: openai, model: letters}"
)

// mixed passes 95% of samples, but only half of those of c1.
func mixed(c call) string {
	rate := 0.95
	if c.Prompt == "c1" {
		rate = 0.5
	}
	if c.chance() < rate {
		return fmt.Sprint("good ", c.Seed%7)
	}
	return "bad"
}

func sameOutcome(p *project, got, want outcome) {
	p.Helper()
	skip := cmpopts.IgnoreMapEntries(func(name string, _ any) bool {
		return slices.Contains([]string{"log", "spend", "latency_ms", "started"}, name)
	})
	timings := cmpopts.IgnoreSliceElements(func(element any) bool {
		measure, _ := element.(object)
		return measure["name"] == "latency"
	})
	if diff := cmp.Diff(decoded[object](p, want), decoded[object](p, got), skip, timings); diff != "" || got.code != want.code {
		p.Errorf("exit code %d, want %d; the results differ by (-unbroken +resumed):\n%s", got.code, want.code, diff)
	}
}

// signalAt runs driftstat, and signals it as the server receives its nth call.
func signalAt(p *project, server *standIn, n int, signal os.Signal, args ...string) outcome {
	started := make(chan *os.Process, 1)
	var calls atomic.Int64
	send := sync.OnceFunc(func() { _ = (<-started).Signal(signal) })
	server.setBefore(func(http.ResponseWriter, call) bool {
		// Later calls wait here too, so the run gets no further however late the signal is sent.
		if calls.Add(1) >= int64(n) {
			send()
		}
		return false
	})
	defer server.setBefore(nil)
	process, wait := p.start("driftstat", args...)
	started <- process
	return wait()
}

// repeats counts the calls that ask again for a sample.
func repeats(calls []call) int {
	distinct := map[string]bool{}
	for _, c := range calls {
		distinct[c.key()] = true
	}
	return len(calls) - len(distinct)
}

func TestAKilledRunResumesToTheSameResult(t *testing.T) {
	for _, c := range []struct {
		kills int
		keys  string
		args  []string
	}{
		{testenv.Size(10, 50), "", []string{"eval", "suite.yaml", "--samples", "60", "--strict"}},
		{testenv.Size(10, 50), "", []string{"eval", "suite.yaml", "--samples", "80", "--min-pass-rate", "0.93"}},
		{10, "golden: good 0, similarity: 0.5", []string{"eval", "suite.yaml", "--min-pass-rate", "0.7"}},
		{5, "golden: good 0", []string{"calibrate", "suite.yaml", "--samples", "20"}},
		{5, "", []string{"compare", "suite.yaml", "-m", "a", "-m", "b", "--samples", "10", "--margin", "0.2"}},
	} {
		t.Run(strings.Join(c.args, " "), func(t *testing.T) {
			t.Parallel()
			server := newStandIn(mixed)
			p := newProject(t, server)
			p.writeSuite(servedEmbedder, 20, c.keys)
			common := []string{"--json", "-j", fmt.Sprint(inFlight)}
			_, wait := p.start("driftstat", slices.Concat(c.args, common)...)
			unbroken, before := wait(), len(server.received())

			random, args := rand.New(rand.NewPCG(1, 2)), slices.Concat(c.args, common, []string{"--out", "log.jsonl"})
			for kill := range c.kills {
				if o := signalAt(p, server, 1+random.IntN(16), os.Kill, args...); o.code != -1 {
					t.Fatalf("kill %d came too late: exit code %d\n%s", kill, o.code, o.stderr)
				}
				// The log alone says what to do.
				args = slices.Concat([]string{c.args[0], "--resume", "log.jsonl"}, common)
			}
			sameOutcome(p, p.run(unbroken.code, args...), unbroken)
			calls := server.received()[before:]
			t.Logf("%d calls unbroken; %d with %d kills, of which %d repeats", before, len(calls), c.kills, repeats(calls))
			if repeats(calls) > c.kills*inFlight {
				t.Errorf("more calls were repeated than were in flight")
			}
		})
	}
}

func TestAnInterruptedRunKeepsItsCallsInFlightAndSaysHowToResume(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		server := newStandIn(mixed)
		p := newProject(t, server)
		p.writeSuite("", 20, "")
		unbroken, before := p.run(1, "eval", "suite.yaml", "--json", "--fixed"), len(server.received())
		o := signalAt(p, server, 30, signal, "eval", "suite.yaml", "--json", "--fixed", "--out", "my log.jsonl")
		_, command, _ := strings.Cut(o.stderr, "to finish the run:\n")
		if o.code != 130 || strings.TrimSpace(command) != "driftstat eval suite.yaml --json --fixed --resume 'my log.jsonl'" {
			t.Fatalf("%v: exit code %d\n%s", signal, o.code, o.stderr)
		}
		_, wait := p.start("sh", "-c", command)
		sameOutcome(p, wait(), unbroken)
		if repeats(server.received()[before:]) > 0 {
			t.Errorf("%v lost a sample", signal)
		}
	}
}

func TestAFullDiskStopsTheRunAndLosesOnlyCallsInFlight(t *testing.T) {
	server := newStandIn(mixed)
	p := newProject(t, server)
	p.writeSuite("", 10, "samples: 40")
	unbroken, before := p.run(1, "eval", "suite.yaml", "--json", "--fixed"), len(server.received())
	_, wait := p.start("sh", "-c", "ulimit -f 20; exec driftstat eval suite.yaml --fixed -j 4 --out log.jsonl")
	if o := wait(); o.code != 3 || !strings.Contains(o.stderr, "cannot write the run log") || !strings.Contains(o.stderr, "--resume log.jsonl") {
		t.Fatalf("exit code %d\n%s", o.code, o.stderr)
	}
	sameOutcome(p, p.run(1, "eval", "--resume", "log.jsonl", "--json"), unbroken)
	if repeats(server.received()[before:]) > inFlight {
		t.Errorf("%d calls were repeated", repeats(server.received()[before:]))
	}
}

func TestTwoProcessesCannotWriteOneLog(t *testing.T) {
	server := newStandIn(mixed)
	p := newProject(t, server)
	p.writeSuite("", 1, "")
	reached, release := make(chan bool), make(chan bool)
	server.setBefore(func(_ http.ResponseWriter, c call) bool {
		if c.Number == 1 {
			reached <- true
			<-release
		}
		return false
	})
	_, wait := p.start("driftstat", "eval", "suite.yaml", "--out", "log.jsonl")
	<-reached
	_, second := p.start("driftstat", "eval", "--resume", "log.jsonl")
	o := second()
	close(release)
	if o.code != 2 || !strings.Contains(o.stderr, "being written by another driftstat") || wait().code != 0 {
		t.Errorf("exit code %d\n%s", o.code, o.stderr)
	}
}
