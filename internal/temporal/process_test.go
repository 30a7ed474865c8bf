package temporal

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/testenv"
)

// TestMain lets the test binary stand in for driftstat-temporal, so that
// workers and submitters are real processes.
func TestMain(m *testing.M) {
	if os.Getenv("DRIFTSTAT_TEST_LOCAL") != "" {
		os.Exit(cli.Main())
	}
	if os.Getenv("DRIFTSTAT_TEST_MAIN") != "" {
		if events, err := strconv.Atoi(os.Getenv("DRIFTSTAT_TEST_HISTORY_EVENTS")); err == nil {
			historyEvents = func(int) int { return events }
		}
		os.Exit(cli.MainOf(Command))
	}
	// Simulated workers run in this process.
	if err := os.Setenv("OPENAI_API_KEY", workerKey); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A process is a program that the test started, and ends.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func launch(t testing.TB, dir string, env []string, command ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.Command(command[0], command[1:]...), ended: make(chan struct{})}
	// Nothing of the developer's own Temporal or keys may reach the process.
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "SystemRoot=" + os.Getenv("SystemRoot")}
	p.Env = append(p.Env, "HOME="+dir, "AppData="+dir)
	p.Env = append(p.Env, env...)
	p.Dir = dir
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// timeLeft is how long a test may wait: until just before go test's own
// -timeout, so that a hang is reported with its cause and a busy machine fails nothing.
func timeLeft(tb testing.TB) time.Duration {
	if r, isRig := tb.(*rig); isRig {
		tb = r.TB
	}
	if t, isTest := tb.(*testing.T); isTest {
		if deadline, ok := t.Deadline(); ok {
			return time.Until(deadline) * 9 / 10
		}
	}
	return time.Hour
}

// expect waits for the process, and checks its exit code and what it said on either stream.
func (p *process) expect(t testing.TB, exit int, says ...string) *process {
	t.Helper()
	select {
	case <-p.ended:
	case <-time.After(timeLeft(t)):
		p.kill()
	}
	output := p.stdout.String() + p.stderr.String()
	unsaid := func(s string) bool { return !strings.Contains(output, s) }
	if p.ProcessState.ExitCode() != exit || slices.ContainsFunc(says, unsaid) {
		t.Fatalf("%q: exit %d, want %d and %q\n%.1500s\n%.1500s",
			p.Args[1:], p.ProcessState.ExitCode(), exit, says, &p.stdout, &p.stderr)
	}
	return p
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeLeft(t)); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// A server is a Temporal dev server on a database file.
type server struct {
	dir, port string
	process   *process
	client    client.Client
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func newServer(t testing.TB) *server {
	t.Helper()
	testenv.OnlyInCI(t, "starts a Temporal server")
	if _, err := exec.LookPath("temporal"); err != nil {
		testenv.Missing(t, "the temporal command is not on PATH; conda-forge has it as temporalio-cli")
	}
	s := &server{dir: t.TempDir(), port: freePort(t)}
	var err error
	s.client, err = client.NewLazyClient(client.Options{HostPort: s.address(), Logger: silent})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.client.Close)
	s.start(t)
	return s
}

func (s *server) address() string { return "127.0.0.1:" + s.port }

func (s *server) start(t testing.TB) {
	t.Helper()
	s.process = launch(t, s.dir, []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"},
		"temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", s.port,
		"--db-filename", "temporal.db", "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	await(t, "the server", func() bool {
		select {
		case <-s.process.ended:
			t.Fatalf("the server ended: %s", &s.process.stderr)
		default:
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		request := &workflowservice.DescribeNamespaceRequest{Namespace: "default"}
		_, err := s.client.WorkflowService().DescribeNamespace(ctx, request)
		return err == nil
	})
}
