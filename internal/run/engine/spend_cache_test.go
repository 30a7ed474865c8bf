package engine_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
)

// What a cachingService counts for each call, and charges for a million tokens.
const (
	promptTokens = 4000
	replyTokens  = 50
	inputPrice   = 3.0
	writePrice   = 3.75
	readPrice    = 0.3
	outputPrice  = 15.0
)

// A cachingService speaks three APIs and keeps its own bill. It caches a prompt by
// itself as OpenAI does, or when asked to as Anthropic does, and can read it only
// once a reply to it is ready.
type cachingService struct {
	mu            sync.Mutex
	cached        map[string]bool
	calls, writes int
	billed        float64
}

func (c *cachingService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages, Input json.RawMessage
		Control         any `json:"cache_control"`
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	prompt := string(request.Messages) + string(request.Input)
	asked := !strings.HasSuffix(r.URL.Path, "/messages") || request.Control != nil
	plain, written, read := c.bill(prompt, asked)
	time.Sleep(time.Millisecond) // lets calls that were started together overlap
	c.mu.Lock()
	c.cached[prompt] = asked
	c.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	details := fmt.Sprintf(`{"cached_tokens": %d, "cache_write_tokens": %d}`, read, written)
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		_, _ = fmt.Fprintf(w, `{"content": [{"type": "text", "text": "good"}], "usage": {"input_tokens": %d,
			"cache_creation_input_tokens": %d, "cache_read_input_tokens": %d, "output_tokens": %d}}`,
			plain, written, read, replyTokens)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		_, _ = fmt.Fprintf(w, `{"status": "completed", "output": [{"type": "message", "role": "assistant",
			"content": [{"type": "output_text", "text": "good"}]}],
			"usage": {"input_tokens": %d, "input_tokens_details": %s, "output_tokens": %d}}`,
			promptTokens, details, replyTokens)
	default:
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": "good"}, "finish_reason": "stop"}],
			"usage": {"prompt_tokens": %d, "prompt_tokens_details": %s, "completion_tokens": %d}}`,
			promptTokens, details, replyTokens)
	}
}

// bill charges one call, and returns its input tokens by kind.
func (c *cachingService) bill(prompt string, asked bool) (plain, written, read int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !asked:
		plain = promptTokens
	case c.cached[prompt]:
		read = promptTokens
	default:
		written = promptTokens
		c.writes++
	}
	c.calls++
	input := inputPrice*float64(plain) + writePrice*float64(written) + readPrice*float64(read)
	c.billed += (input + outputPrice*replyTokens) / 1e6
	return plain, written, read
}

// billOf evaluates five cases, and fails the test unless the run reports what it was billed.
func billOf(t *testing.T, provider, config string, cache bool) *cachingService {
	service := &cachingService{cached: map[string]bool{}}
	server := httptest.NewServer(service)
	defer server.Close()
	yaml := fmt.Sprintf(`provider: %s
model: bot
config: {base_url: %q, %s}
prompt_cache: %v
prices: {bot: {input: %v, cache_write: %v, cache_read: %v, output: %v}}
tests:
`, provider, server.URL, config, cache, inputPrice, writePrice, readPrice, outputPrice)
	for i := range 5 {
		yaml += fmt.Sprintf("  - {prompt: Question %d, gate: adaptive, %s}\n", i, runtest.WantsGood)
	}
	r, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Concurrency: 64}), runtest.SuiteOf(t, yaml))
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("prompt_cache: %v: %d calls billed $%.4f, reported $%.4f", cache, service.calls, service.billed, *r.Spend.CostUSD)
	if r.Spend.Calls != service.calls || math.Abs(*r.Spend.CostUSD-service.billed) > 1e-9 {
		t.Errorf("reported %d calls", r.Spend.Calls)
	}
	return service
}

func TestReportedSpendIsTheBillWithAndWithoutPromptCaching(t *testing.T) {
	for _, api := range []struct{ name, provider, config string }{
		{"anthropic", "anthropic", ""},
		{"chat", "openai", ""},
		{"responses", "openai", "api: responses"},
	} {
		t.Run(api.name, func(t *testing.T) {
			plain := billOf(t, api.provider, api.config, false)
			cached := billOf(t, api.provider, api.config, true)
			if cached.calls != plain.calls {
				t.Errorf("caching changed the calls from %d to %d", plain.calls, cached.calls)
			}
			if api.provider == "anthropic" && plain.writes != 0 || cached.writes != 5 {
				t.Errorf("wrote %d prompts unasked, and %d for five cases", plain.writes, cached.writes)
			}
		})
	}
}
