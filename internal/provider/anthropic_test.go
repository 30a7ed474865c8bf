package provider

import (
	"slices"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

const anthropicHead = "provider: anthropic\nmodel: m\nconfig: {base_url: '%s'}"

func TestAnthropicRequests(t *testing.T) {
	s := answering(t, 200, `{"content": [{"type": "text", "text": "Alex"}]}`)
	t.Setenv("ANTHROPIC_API_KEY", testKey)
	for _, base := range []string{s.URL, s.URL + "/v1/"} {
		t.Setenv("ANTHROPIC_BASE_URL", base)
		draw(t, open(t, "provider: anthropic\nmodel: claude-sonnet-4-6"), ask("Hi"))
		sent := s.last()
		sameJSON(t, sent.body, `{"model": "claude-sonnet-4-6", "max_tokens": 8192, "messages": [{"role": "user", "content": "Hi"}]}`)
		if sent.URL.Path != "/v1/messages" || sent.Header.Get("X-Api-Key") != testKey || sent.Header.Get("Anthropic-Version") != "2023-06-01" {
			t.Errorf("called %s with %v", sent.URL, sent.Header)
		}
	}
	full := chat
	full.Temperature, full.Seed, full.MaxTokens = new(0.0), new(int64(7)), 9
	draw(t, open(t, "provider: anthropic\nmodel: m\nconfig: {extra_body: {top_k: 5}}"), full)
	sameJSON(t, s.last().body, `{"model": "m", "max_tokens": 9, "temperature": 0, "top_k": 5, "system": "Be brief.", "messages": [
		{"role": "user", "content": "I am Alex."}, {"role": "assistant", "content": "Hello."}, {"role": "user", "content": "Who am I?"}]}`)
}

func TestAnthropicReplies(t *testing.T) {
	for body, want := range map[string]string{
		`"content": [{"type": "thinking", "thinking": "Hm", "signature": "x"}, {"type": "redacted_thinking", "data": "x"},
			{"type": "text", "text": "Y"}, {"type": "text", "text": "es"}], "stop_reason": "end_turn"`: `{"output": "Yes", "reasoning": "Hm", "finish": "stop"}`,
		`"content": [{"type": "text", "text": "Order 44"}, {"type": "web_search_tool_result"},
			{"type": "text", "text": "30 days"}], "stop_reason": "end_turn"`: `{"output": "Order 44\n\n30 days", "finish": "stop"}`,
		`"content": [{"type": "tool_use", "id": "t", "name": "f", "input": {"a":1}}], "stop_reason": "tool_use"`: `{"output": "", "finish": "tool_calls", "steps": [{"action": "f", "arguments": "{\"a\":1}"}]}`,
		`"content": [{"type": "text", "text": "Ye"}], "stop_reason": "max_tokens"`:                               `{"output": "Ye", "finish": "length"}`,
		`"content": [], "stop_reason": "model_context_window_exceeded"`:                                          `{"output": "", "finish": "length"}`,
		`"content": [], "stop_reason": "refusal"`:                                                                `{"output": "", "finish": "content_filter", "model_failure": "the service stopped the reply with its content filter"}`,
	} {
		s := answering(t, 200, `{"type": "message", "role": "assistant", `+body+`}`)
		sameJSON(t, draw(t, open(t, anthropicHead, s.URL), ask("Hi")), want)
	}
}

func TestAnthropicFaults(t *testing.T) {
	for _, c := range []struct {
		status int
		error  string
		kind   fault.Kind
		words  string
	}{
		{529, `"type": "overloaded_error", "message": "Overloaded"`, fault.Throttled, "Overloaded"},
		{200, `"type": "overloaded_error", "message": "Overloaded"`, fault.Throttled, "Overloaded"},
		{429, `"type": "rate_limit_error", "message": "Capped", "details": {"error_code": "enforced_spend_limit_reached"}`, fault.Fatal, "quota"},
		{400, `"type": "invalid_request_error", "message": "You have reached your specified API usage limits."`, fault.Fatal, "quota"},
		{400, `"type": "invalid_request_error", "message": "Your credit balance is too low"`, fault.Fatal, "quota"},
		{400, `"type": "invalid_request_error", "message": "prompt is too long"`, fault.Permanent, "too long"},
		{404, `"type": "not_found_error", "message": "model: m"`, fault.Fatal, "the model's name"},
	} {
		s := answering(t, c.status, `{"type": "error", "error": {`+c.error+`}}`)
		_, err := open(t, anthropicHead, s.URL).Draw(t.Context(), ask("Hi"))
		wantFault(t, err, c.kind, c.words)
	}
}

func TestALaterSystemMessageStaysInItsPlace(t *testing.T) {
	s := inTurn(t, modelAPIs[anthropicHead])
	request := chat
	request.Messages = slices.Insert(slices.Clone(chat.Messages), 3, sampler.Message{Role: "system", Content: "Now in French."})
	draw(t, open(t, anthropicHead, s.URL), request)
	sameJSON(t, sent(s.last(), `{system, roles: [.messages[].role]}`),
		`{"system": "Be brief.", "roles": ["user", "assistant", "system", "user"]}`)
}
