package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/sampler"
)

const testKey = "sk-test-0123456789abcdef"

// TestMain keeps the tests from the user's own accounts and servers.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		for _, prefix := range []string{"OPENAI_", "AZURE_", "ANTHROPIC_", "AGENT_", "AWS_", "BEDROCK_", "COPILOT_"} {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	for name, value := range map[string]string{"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull} {
		_ = os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// load reads a suite in dir that begins with head.
func load(t *testing.T, dir, head string) (*suite.Suite, error) {
	t.Helper()
	path := filepath.Join(dir, "suite.yaml")
	if err := os.WriteFile(path, []byte(head+"\ntests: [{name: a, prompt: Hi, assert: [not_empty: true]}]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return suite.Load(path)
}

func tryOpen(t *testing.T, dir, head string) (sampler.Target, error) {
	t.Helper()
	s, err := load(t, dir, head)
	if err != nil {
		return nil, err
	}
	return Open(t.Context(), s, s.Target)
}

func open(t *testing.T, head string, args ...any) sampler.Target {
	t.Helper()
	target, err := tryOpen(t, t.TempDir(), fmt.Sprintf(head, args...))
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func ask(prompt string) sampler.Request {
	return sampler.Request{Case: "a", Messages: []sampler.Message{{Role: "user", Content: prompt}}}
}

var chat = sampler.Request{Messages: []sampler.Message{
	{Role: "system", Content: "Be brief."}, {Role: "user", Content: "I am Alex."}, {Role: "assistant", Content: "Hello."}, {Role: "user", Content: "Who am I?"},
}}

const chatTranscript = "system: Be brief.\n\nuser: I am Alex.\n\nassistant: Hello.\n\nuser: Who am I?"

func draw(t *testing.T, target sampler.Target, r sampler.Request) sampler.Reply {
	t.Helper()
	reply, err := target.Draw(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// sameJSON compares a value, or JSON text, with JSON text.
func sameJSON(t *testing.T, got any, want string) {
	t.Helper()
	var a, b any
	text := valueText(got)
	if err := errors.Join(json.Unmarshal([]byte(text), &a), json.Unmarshal([]byte(want), &b)); err != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got  %s\nwant %s (%v)", text, want, err)
	}
}

func wantFault(t *testing.T, err error, kind fault.Kind, words string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, of kind %d; want %q, of kind %d", err, fault.KindOf(err), words, kind)
	}
}

type call struct {
	*http.Request
	body string
}

// A server records the calls that its handler answers.
type server struct {
	*httptest.Server
	connections atomic.Int64
	mu          sync.Mutex
	calls       []call
}

func serve(t *testing.T, handle func(http.ResponseWriter, call)) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.calls = append(s.calls, call{r, string(body)})
		s.mu.Unlock()
		handle(w, call{r, string(body)})
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *server) seen() []call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *server) last() call { return s.seen()[len(s.seen())-1] }

func respond(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func answering(t *testing.T, status int, body string) *server {
	return serve(t, func(w http.ResponseWriter, _ call) { respond(w, status, body) })
}

// A webProvider is one whose sample is one HTTP call.
type webProvider struct {
	// head takes the server's URL, and reply an answer as JSON.
	head, reply string
}

func eachWebProvider(t *testing.T, test func(*testing.T, webProvider)) {
	for name, p := range map[string]webProvider{
		"openai":    {"provider: openai\nmodel: m\nconfig: {base_url: '%s', api_key: " + testKey + "}", `{"choices": [{"message": {"content": %s}}]}`},
		"azure":     {"provider: openai\nmodel: m\nconfig: {azure_endpoint: '%s', api_key: " + testKey + "}", `{"choices": [{"message": {"content": %s}}]}`},
		"anthropic": {"provider: anthropic\nmodel: m\nconfig: {base_url: '%s', api_key: " + testKey + "}", `{"content": [{"type": "text", "text": %s}]}`},
		"http":      {"provider: http\nconfig: {url: '%s', response_path: a.b, headers: {X-Api-Key: " + testKey + "}}", `{"a": {"b": %s}}`},
		"agent":     {"provider: agent\nconfig: {url: '%s?key=" + testKey + "'}", `{"text": %s}`},
	} {
		t.Run(name, func(t *testing.T) { test(t, p) })
	}
}

func (p webProvider) saying(output string) string {
	encoded, _ := json.Marshal(output)
	return fmt.Sprintf(p.reply, encoded)
}

func TestOutputsAreCleanedAlike(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		for output, want := range map[string]string{
			"Paris":                       `{"output": "Paris"}`,
			"":                            `{"output": ""}`,
			`{"error": "not found"}`:      `{"output": "{\"error\": \"not found\"}"}`,
			"<think>Lyon?</think>\nParis": `{"output": "Paris", "reasoning": "Lyon?"}`,
			"Lyon?\n</think>\nParis":      `{"output": "Paris", "reasoning": "Lyon?"}`,
			"<think>Paris, or":            `{"output": "", "reasoning": "Paris, or"}`,
			"Use a <think> tag.":          `{"output": "Use a <think> tag."}`,
			"<think>" + testKey + "</think>It is " + testKey: `{"output": "It is [redacted]", "reasoning": "[redacted]"}`,
		} {
			sameJSON(t, draw(t, open(t, p.head, answering(t, 200, p.saying(output)).URL), ask("Hi")), want)
		}
	})
}

func TestFaultsAreClassifiedAlike(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		for _, c := range []struct {
			status int
			body   string
			kind   fault.Kind
			words  string
		}{
			{429, `{"error": {"message": "Slow down"}}`, fault.Throttled, "HTTP 429: Slow down"},
			{502, `<html>Bad gateway</html>`, fault.Transient, "Bad gateway"},
			{401, `{"error": {"message": "Incorrect key ` + testKey + `"}}`, fault.Fatal, "Incorrect key [redacted]"},
			{200, `{"error": {"message": "Upstream died"}}`, fault.Transient, "Upstream died"},
			{200, `{"error": {"message": "Busy", "code": 429}}`, fault.Throttled, "Busy"},
			{200, `<html>Back soon</html>`, fault.Unavailable, "Back soon"},
			{503, `Loading`, fault.Unavailable, "HTTP 503: Loading"},
			{407, ``, fault.Fatal, "HTTPS_PROXY"},
			{200, `{}`, fault.Permanent, "the reply holds no"},
		} {
			s := answering(t, c.status, c.body)
			_, err := open(t, p.head, s.URL).Draw(t.Context(), ask("Hi"))
			if wantFault(t, err, c.kind, c.words); len(s.seen()) != 1 {
				t.Errorf("HTTP %d took %d calls; only the sampler may retry", c.status, len(s.seen()))
			}
		}
	})
}

// sample draws through the sampler, with its retries and its timeout.
func sample(t *testing.T, target sampler.Target, timeout time.Duration) (got sampling.Sample) {
	t.Helper()
	var taken bool
	err := sampling.Draw(t.Context(), sampling.Options{Partial: true}, func(context.Context) (sampling.Job, bool) {
		defer func() { taken = true }()
		return sampling.Job{Target: target, Request: ask("Hi"), Timeout: timeout, Done: func(s sampling.Sample) error { got = s; return nil }}, !taken
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestAThrottledSampleIsDrawnAgain(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		var calls atomic.Int64
		s := serve(t, func(w http.ResponseWriter, _ call) {
			if w.Header().Set("Retry-After-Ms", "1"); calls.Add(1) < 3 {
				respond(w, 429, "")
			} else {
				respond(w, 200, p.saying("Paris"))
			}
		})
		if got := sample(t, open(t, p.head, s.URL), 0); got.Err != nil || got.Attempts != 3 || got.Reply.Output != "Paris" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		s := serve(t, func(_ http.ResponseWriter, c call) { <-c.Context().Done() })
		if got := sample(t, open(t, p.head, s.URL), 20*time.Millisecond); !errors.Is(got.Err, context.DeadlineExceeded) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		s := serve(t, func(w http.ResponseWriter, _ call) {
			for chunk, err := make([]byte, 1<<16), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		})
		_, err := open(t, p.head, s.URL).Draw(t.Context(), ask("Hi"))
		wantFault(t, err, fault.Permanent, "limit of 8 MiB")
	})
}

func TestConnectionsAreOpenedLateAndReused(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		const width = 16
		var arrived [5]sync.WaitGroup
		var calls atomic.Int64
		s := serve(t, func(w http.ResponseWriter, _ call) {
			burst := &arrived[(calls.Add(1)-1)/width]
			burst.Done()
			burst.Wait()
			respond(w, 200, p.saying("Paris"))
		})
		target := open(t, p.head, s.URL)
		if s.connections.Load() != 0 {
			t.Error("Open made a call")
		}
		for i := range arrived {
			arrived[i].Add(width)
			var burst sync.WaitGroup
			for range width {
				burst.Go(func() { _, _ = target.Draw(t.Context(), ask("Hi")) })
			}
			burst.Wait()
		}
		if n := s.connections.Load(); n > 2*width {
			t.Errorf("5 bursts of %d calls took %d connections", width, n)
		}
	})
}

func TestABadConfigIsRefusedAtOpen(t *testing.T) {
	const web = "provider: http\nconfig:\n  url: http://127.0.0.1:1\n  "
	for head, want := range map[string]string{
		"model: m":                      "no provider is set",
		"provider: antropic":            `suite.yaml:1: unknown provider "antropic"; did you mean "anthropic"?`,
		"provider: openai":              "no model is set",
		"provider: openai\nmodel: m":    "OPENAI_API_KEY is not set",
		"provider: anthropic":           "no model is set",
		"provider: anthropic\nmodel: m": "ANTHROPIC_API_KEY is not set",
		"provider: openai\nmodel: m\nconfig: {base_url: 'localhost:1'}":              "suite.yaml:3: base_url must be a URL",
		"provider: openai\nmodel: m\nconfig: {extra_body: {n: 5}}":                   "n cannot be set",
		"provider: openai\nmodel: m\nconfig: {api_version: x}":                       "add azure_endpoint",
		"provider: openai\nmodel: m\nconfig: {azure_endpoint: 'http://127.0.0.1:1'}": "AZURE_OPENAI_API_KEY is not set",
		"provider: http": "export AGENT_HTTP_URL",
		"provider: http\nconfig:\n  url: ${AGENT_HTTP_URL}": "suite.yaml:3: ${AGENT_HTTP_URL} is unset",
		"provider: agent":                                            "export AGENT_URL",
		"provider: echo\nconfig: {url: x}":                           "echo takes no config",
		web + "respons_path: a":                                      `suite.yaml:4: unknown key "respons_path" in the config of http; did you mean "response_path"?`,
		web + "response_path: a[x":                                   "must be a path",
		web + "body: {q: '{{promt}}'}":                               `suite.yaml:4: a request has no {{promt}}; did you mean "prompt"?`,
		web + "body:\n    q: {{prompt}}":                             "quote",
		web + "body: {q: hello}":                                     "never sends the prompt",
		web + "body: 'q={{prompt}}'":                                 "suite.yaml:4: not valid JSON",
		web + "body: ['{{prompt}}', '{{model}}']":                    "add model:",
		web + "method: GET":                                          "never sends the prompt",
		web + "headers: {X-Q: '{{prompt}}'}":                         "a header cannot hold the prompt",
		"provider: bedrock":                                          "export BEDROCK_AGENT_ID",
		"provider: bedrock\nconfig: {agent_id: A}":                   "export BEDROCK_AGENT_ALIAS_ID",
		"provider: copilot-studio":                                   "export COPILOT_DIRECT_LINE_SECRET",
		"provider: command":                                          "needs config.command",
		"provider: command\nconfig: {command: [absent-program]}":     `"absent-program" is not on PATH`,
		"provider: command\nconfig: {command: python3 agent.py}":     "write it as a list: [python3, agent.py]",
		"provider: command\nconfig: {command: go, shims: absent}":    "no folder of shims",
		"provider: command\nconfig: {command: go, env: [A=1]}":       "a map of names",
		"provider: command\nconfig: {command: go, response_path: a}": "add output: json",
	} {
		if _, err := tryOpen(t, t.TempDir(), head); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", head, err, want)
		}
	}
}

func TestConfigKeysAreThoseAccepted(t *testing.T) {
	keys := ConfigKeys()
	sameJSON(t, keys["http"], `["body", "context_path", "headers", "method", "response_path", "session_path", "url"]`)
	for _, name := range Names() {
		s, err := load(t, t.TempDir(), "provider: "+name+"\nconfig: {zzzzzzzzzzzz: 1}")
		if err != nil {
			t.Fatal(err)
		}
		if _, err = Open(t.Context(), s, s.Target); name == Replay {
			_, err = ReplayFile(s)
		}
		if _, listed := keys[name]; !listed || err == nil || name != Echo && !strings.HasSuffix(err.Error(), "use one of "+strings.Join(keys[name], ", ")) {
			t.Errorf("%s lists %v, but says: %v", name, keys[name], err)
		}
	}
}

func TestReplayFindsAModelsFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "small.jsonl"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for head, want := range map[string]string{
		"config: {path: small.jsonl}":     filepath.Join(dir, "small.jsonl"),
		"model: small\nconfig: {path: .}": filepath.Join(dir, "small.jsonl"),
		"model: smal\nconfig: {path: .}":  `did you mean "small"?`,
		"config: {path: absent.jsonl}":    "no samples at",
		"model: small":                    "needs config.path",
	} {
		s, err := load(t, dir, "provider: replay\n"+head)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ReplayFile(s); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %q, %v; want %s", head, got, err, want)
		}
	}
}

func TestTheManualHasEveryProviderAndKey(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "providers.md"))
	if err != nil {
		t.Fatal(err)
	}
	sections := strings.Split(string(manual), "\n## ")
	for name, keys := range ConfigKeys() {
		i := slices.IndexFunc(sections, func(section string) bool {
			heading, _, _ := strings.Cut(section, "\n")
			return slices.Contains(strings.Fields(heading), name)
		})
		if i < 0 {
			t.Fatalf("no section on %s", name)
		}
		for _, key := range keys {
			if !strings.Contains(sections[i], "`"+key+"`") {
				t.Errorf("the section on %s lacks %s", name, key)
			}
		}
	}
}
