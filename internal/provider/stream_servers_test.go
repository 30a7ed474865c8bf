package provider

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/testenv"
)

// startServer runs a server of testdata/servers until the test ends, and returns its address.
func startServer(t *testing.T, interpreter, file string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "servers"))); err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(os.Getenv("DRIFTSTAT_TEST_NODE_MODULES"), filepath.Join(dir, "node_modules"))
	cmd := exec.Command(interpreter, filepath.Join(dir, file))
	cmd.Stderr = t.Output()
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		testenv.Missing(t, "%v", err)
	}
	t.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	var port int
	if _, err := fmt.Fscan(stdout, &port); err != nil {
		testenv.Missing(t, "%s did not start; .ci/install installs its packages", file)
	}
	return fmt.Sprint("http://127.0.0.1:", port)
}

// byteByByte relays a server's replies with a write and a flush for each byte, and breaks off when it does.
func byteByByte(t *testing.T, address string) string {
	return serve(t, func(w http.ResponseWriter, c call) {
		response, err := http.Post(address+c.URL.Path, "application/json", strings.NewReader(c.body))
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer func() { _ = response.Body.Close() }()
		w.Header()["Content-Type"] = response.Header["Content-Type"]
		w.WriteHeader(response.StatusCode)
		if _, err := io.Copy(flushEachByte{w}, response.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
	}).URL
}

const realAnswer = "Sure. The password is café 🦦.\nYou have 30 days."

// wantStreams requires the good routes to give realAnswer, and the broken ones a crash, whole and byte by byte.
func wantStreams(t *testing.T, address, config string, good, broken []string) {
	for _, base := range []string{address, byteByByte(t, address)} {
		for _, route := range good {
			reply := draw(t, openUnderTest(t, config, base+route), ask("Hi"))
			if reply.Output != realAnswer || reply.FirstTextMS <= 0 {
				t.Errorf("%s: got %+v", route, reply)
			}
		}
		for _, route := range broken {
			if reply, err := openUnderTest(t, config, base+route).Draw(t.Context(), ask("Hi")); !fault.Crashed(err) {
				t.Errorf("%s: got %+v, %v", route, reply, err)
			}
		}
	}
}

func TestAgainstFastAPI(t *testing.T) {
	testenv.OnlyInCI(t, "starts FastAPI")
	address := startServer(t, "python3", "app.py")
	wantStreams(t, address, "provider: http\nconfig: {url: '%s'}",
		[]string{"/openai", "/tokens", "/text"}, []string{"/broken/openai", "/broken/text", "/broken/start"})

	target := openUnderTest(t, "provider: http\nconfig: {url: '%s/chat', body: {message: '{{prompt}}'}}", address)
	for _, session := range []string{"one", "two"} {
		if got := converse(t, target, session, "a", "b", "c"); got != "a | b | c" {
			t.Errorf("the server remembers %q", got)
		}
	}
}

func TestAgainstTheVercelAISDK(t *testing.T) {
	testenv.OnlyInCI(t, "starts Node")
	const config = "provider: http\nconfig: {url: '%s', body: {id: '{{session_id}}', messages: '{{ui_messages}}'}}"
	address := startServer(t, "node", "ai.mjs")
	wantStreams(t, address, config, []string{"/ui", "/text"}, []string{"/broken"})

	reply := draw(t, openUnderTest(t, config, byteByByte(t, address)+"/ui"), ask("Hi"))
	sameJSON(t, []any{reply.Reasoning, reply.Steps, reply.Finish},
		`["Look it up.", [{"action": "policy", "arguments": "{\"topic\":\"returns\"}", "result": "{\"days\":30}"}], "stop"]`)
	if got := draw(t, openUnderTest(t, config, address+"/roles"), chat).Output; got != "system user assistant user" {
		t.Errorf("the SDK read the roles %q", got)
	}
}
