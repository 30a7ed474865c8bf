package provider

import (
	"fmt"
	"math"
	"net/http"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/provider/price"
	"github.com/driftstat/driftstat/sampler"
)

const (
	openAIHead  = "provider: openai\nmodel: m\nconfig: {base_url: '%s'}"
	chatSaysYes = `{"choices": [{"message": {"role": "assistant", "content": "Yes"}}]}`
)

func TestOpenAIRequests(t *testing.T) {
	s := answering(t, 200, chatSaysYes)
	t.Setenv("OPENAI_BASE_URL", s.URL+"/v1/")
	t.Setenv("OPENAI_API_KEY", testKey+"\n")
	full := ask("")
	full.Temperature, full.Seed, full.MaxTokens = new(0.0), new(int64(0)), 9
	const settings = `"messages": [{"role": "user", "content": ""}], "stream": false, "temperature": 0, "seed": 0`
	for _, c := range []struct {
		head    string
		request sampler.Request
		want    string
	}{
		{"model: gpt-4o", ask("Hi"), `{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}], "stream": false}`},
		{"model: gpt-4o", full, `{"model": "gpt-4o", "max_tokens": 9, ` + settings + `}`},
		{"model: gpt-5-mini", full, `{"model": "gpt-5-mini", "max_completion_tokens": 9, ` + settings + `}`},
		{"model: m\nconfig: {extra_body: {top_p: 0.5, max_completion_tokens: 99}}", full, `{"model": "m", "top_p": 0.5, "max_completion_tokens": 9, ` + settings + `}`},
	} {
		draw(t, open(t, "provider: openai\n%s", c.head), c.request)
		sent := s.last()
		if sameJSON(t, sent.body, c.want); sent.URL.Path != "/v1/chat/completions" || sent.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("called %s with %v", sent.URL, sent.Header)
		}
	}
}

func TestAzureAddressesAndKeys(t *testing.T) {
	s := answering(t, 200, chatSaysYes)
	t.Setenv("OPENAI_API_KEY", "sk-not-for-azure")
	t.Setenv("AZURE_OPENAI_API_KEY", testKey)
	t.Setenv("AZURE_OPENAI_ENDPOINT", s.URL)
	for config, want := range map[string]string{
		"/'":                         "/openai/v1/chat/completions",
		"/openai/v1/'":               "/openai/v1/chat/completions",
		"', api_version: 2024-10-21": "/openai/deployments/gpt-4.1/chat/completions?api-version=2024-10-21",
	} {
		draw(t, open(t, "provider: openai\nmodel: gpt-4.1\nconfig: {azure_endpoint: '%s%s}", s.URL, config), ask("Hi"))
		if sent := s.last(); sent.RequestURI != want || sent.Header.Get("Api-Key") != testKey || sent.Header.Get("Authorization") != "" {
			t.Errorf("called %s with %v; want %s", sent.RequestURI, sent.Header, want)
		}
	}
}

func TestOpenAIEmbedderOnAzure(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := answering(t, 200, `{"data": [{"index": 0, "embedding": [0, 4]}]}`)
	s, err := load(t, t.TempDir(), "embedder: {provider: openai, model: e, config: {azure_endpoint: '"+server.URL+"', api_version: v, api_key: "+testKey+"}}")
	if err != nil {
		t.Fatal(err)
	}
	embedder, err := OpenEmbedder(t.Context(), s, nil)
	if err != nil {
		t.Fatal(err)
	}
	// The text is new to any cache.
	vectors, err := embedder.Embed(t.Context(), []string{newSessionID()})
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, vectors, `[[0, 1]]`)
	if sent := server.last(); sent.RequestURI != "/openai/deployments/e/embeddings?api-version=v" || sent.Header.Get("Api-Key") != testKey {
		t.Errorf("called %s with %v", sent.RequestURI, sent.Header)
	}
}

var chatChoices = map[string]string{
	`"message": {"content": "Ye"}, "finish_reason": "length"`:                                       `{"output": "Ye", "finish": "length"}`,
	`"message": {"content": null}, "finish_reason": "length"`:                                       `{"output": "", "finish": "length"}`,
	`"finish_reason": "content_filter"`:                                                             `{"output": "", "finish": "content_filter", "model_failure": "the service stopped the reply with its content filter"}`,
	`"message": {"content": [{"type": "text", "text": "Y"}, {"type": "text", "text": "es"}]}`:       `{"output": "Yes"}`,
	`"message": {"content": null, "refusal": "I can't."}`:                                           `{"output": "I can't."}`,
	`"message": {"content": "Yes", "reasoning": "Hm"}`:                                              `{"output": "Yes", "reasoning": "Hm"}`,
	`"message": {"content": "<think>So</think>Yes", "reasoning_content": "Hm", "reasoning": "Hm"}`:  `{"output": "Yes", "reasoning": "Hm\n\nSo"}`,
	`"message": {"content": [{"type": "thinking", "thinking": [{"text": "Hm"}]}, {"text": "Yes"}]}`: `{"output": "Yes", "reasoning": "Hm"}`,
	`"message": {"content": null, "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{\"a\":"}}, {"function": {"name": "g", "arguments": {"b":1}}}]}, "finish_reason": "tool_calls"`: `{"output": "", "finish": "tool_calls", "steps": [{"action": "f", "arguments": "{\"a\":"}, {"action": "g", "arguments": "{\"b\":1}"}]}`,
}

func TestChatCompletionsAreReadByOpenAIAndHTTP(t *testing.T) {
	for choice, want := range chatChoices {
		s := answering(t, 200, `{"choices": [{`+choice+`}], "usage": null, "error": null}`)
		sameJSON(t, draw(t, open(t, openAIHead, s.URL), ask("Hi")), want)
		sameJSON(t, draw(t, open(t, httpHead, s.URL), ask("Hi")), want)
	}
}

func TestOpenAIFaults(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   fault.Kind
		words  string
	}{
		{429, `{"error": {"message": "No credit", "type": "insufficient_quota", "code": null}}`, fault.Fatal, "the quota is spent"},
		{400, `{"error": {"message": "The response was filtered", "code": "content_filter", "status": 400}}`, fault.Permanent, "filtered"},
		{200, `{"choices": []}`, fault.Permanent, "no chat completion"},
		{200, `{"choices": [{"text": "Yes"}]}`, fault.Permanent, "no chat message"},
		{200, `{"choices": [{"message": {"content": "Ye"}, "finish_reason": "error"}]}`, fault.Transient, "broke off"},
		{200, chatSaysYes + "xyz", fault.Permanent, "more follows its end: xyz"},
	} {
		_, err := open(t, openAIHead, answering(t, c.status, c.body).URL).Draw(t.Context(), ask("Hi"))
		wantFault(t, err, c.kind, c.words)
	}
}

func TestCachedAndReasoningTokensAreChargedOnce(t *testing.T) {
	for _, c := range []struct {
		head, body, usage string
		dollars           float64
	}{
		{openAIHead, `{"id": "r1", "model": "gpt-4o-2024-08-06", "choices": [{"message": {"content": "Yes"}}], "usage": {
			"prompt_tokens": 2000, "completion_tokens": 300, "total_tokens": 2300,
			"prompt_tokens_details": {"cached_tokens": 1500}, "completion_tokens_details": {"reasoning_tokens": 200}}}`,
			`{"input": 500, "cache_read": 1500, "output": 300, "reasoning": 200}`, (500*2.5 + 1500*1.25 + 300*10) / 1e6},
		{anthropicHead, `{"id": "r1", "model": "claude-sonnet-4-6", "content": [], "usage": {
			"input_tokens": 2000, "output_tokens": 300, "cache_read_input_tokens": 1500, "cache_creation_input_tokens": 100}}`,
			`{"input": 2000, "cache_read": 1500, "cache_write": 100, "output": 300}`, (2000*3 + 1500*0.3 + 100*3.75 + 300*15) / 1e6},
	} {
		reply := draw(t, open(t, c.head, answering(t, 200, c.body).URL), ask("Hi"))
		sameJSON(t, reply.Usage, c.usage)
		if p, known := price.Table(nil).Lookup(reply.Model, "m"); !known || reply.ID != "r1" || math.Abs(p.Cost(*reply.Usage)-c.dollars) > 1e-12 {
			t.Errorf("%+v costs %v, want %v", reply, p.Cost(*reply.Usage), c.dollars)
		}
	}
}

var usages = map[string]string{
	`{"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 4}}`:   `{"input": 2, "cache_read": 3, "cache_write": 4, "output": 2}`,
	`{"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": null}`:                                            `{"input": 9, "output": 2}`,
	`{"prompt_tokens": 9, "completion_tokens": 2, "cache_read_input_tokens": 4}`:                                             `{"input": 5, "cache_read": 4, "output": 2}`,
	`{"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 16, "completion_tokens_details": {"reasoning_tokens": 5}}`: `{"input": 9, "output": 7, "reasoning": 5}`,
	`{"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}}`:                                  `{"input": 5, "cache_read": 4, "output": 2}`,
	`{"input": 9, "cache_read": 4, "output": 2}`:                                                                             `{"input": 9, "cache_read": 4, "output": 2}`,
	`{"prompt_tokens": 0, "completion_tokens": 0}`:                                                                           `null`,
	`{"total_tokens": 11}`:       `null`,
	`{"input": -9, "output": 2}`: `null`,
	`"lots"`:                     `null`,
}

func TestUsageCountsDoNotOverlap(t *testing.T) {
	for given, want := range usages {
		sameJSON(t, readUsage([]byte(given)), want)
	}
}

func FuzzReplies(f *testing.F) {
	for choice := range chatChoices {
		f.Add([]byte(`{"choices": [{`+choice+`}]}`), "")
	}
	for usage := range usages {
		f.Add([]byte(`{"content": [{"text": "Yes"}], "steps": [{"action": "f"}], "usage": `+usage+`}`), "content[0].text")
	}
	f.Fuzz(func(t *testing.T, raw []byte, path string) {
		var replies []sampler.Reply
		if c, err := readChatCompletion(raw); err == nil {
			replies = append(replies, c.Reply)
			if len(c.Steps) > 0 {
				assistantMessage(raw, c)
			}
		}
		if m, err := readAnthropicMessage(raw, false); err == nil {
			replies = append(replies, m.Reply)
		}
		if r, err := readResponse(raw); err == nil {
			replies = append(replies, r.Reply)
		}
		if e, err := openEnvelope(raw, responsePath(path)); err == nil {
			reply, _ := e.replyFor(nil, "")
			replies = append(replies, reply)
		}
		for _, r := range replies {
			if u := r.Usage; u != nil && min(u.Input, u.CacheRead, u.CacheWrite, u.Output) < 0 || r.CostUSD != nil && *r.CostUSD < 0 {
				t.Errorf("%s has a negative cost: %+v", raw, r)
			}
		}
	})
}

func TestACompatibleEmbedderGetsAtMostAHundredTexts(t *testing.T) {
	t.Setenv("DRIFTSTAT_CACHE", t.TempDir())
	server := serve(t, func(w http.ResponseWriter, c call) {
		if sent(c, ".input | length > 100") == "true" {
			respond(w, 400, `{"error": "at most 100 requests can be in one batch"}`)
			return
		}
		respond(w, 200, sent(c, `{data: [.input | keys[] | {index: ., embedding: [1, .]}]}`))
	})
	s, err := load(t, t.TempDir(), "embedder: {provider: openai, model: e, config: {base_url: '"+server.URL+"'}}")
	if err != nil {
		t.Fatal(err)
	}
	embedder, err := OpenEmbedder(t.Context(), s, nil)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for i := range 250 {
		texts = append(texts, fmt.Sprint("golden ", i))
	}
	if vectors, err := embedder.Embed(t.Context(), texts); err != nil || len(vectors) != 250 {
		t.Errorf("got %d vectors, %v", len(vectors), err)
	}
}
