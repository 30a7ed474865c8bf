package provider

import (
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
)

const (
	responsesHead   = "provider: openai\nmodel: m\nconfig: {base_url: '%s', api: responses}"
	yesItem         = `{"type": "message", "content": [{"type": "output_text", "text": "Yes"}]}`
	responseSaysYes = `{"status": "completed", "error": null, "output": [` + yesItem + `]}`
)

func TestResponsesRequests(t *testing.T) {
	s := answering(t, 200, responseSaysYes)
	full := ask("Hi")
	full.Temperature, full.Seed, full.MaxTokens = new(0.7), new(int64(7)), 99
	const extra = `{reasoning_effort: low, reasoning: {summary: auto}, max_completion_tokens: 5,
    response_format: {type: json_schema, json_schema: {name: n, schema: {}}}}`
	draw(t, open(t, "provider: openai\nmodel: m\nconfig: {base_url: '%s', api: responses, extra_body: %s}", s.URL, extra), full)
	sameJSON(t, s.last().body, `{"model": "m", "input": [{"role": "user", "content": "Hi"}], "store": false,
		"temperature": 0.7, "max_output_tokens": 99, "reasoning": {"effort": "low", "summary": "auto"},
		"text": {"format": {"type": "json_schema", "name": "n", "schema": {}}}}`)

	const azure = "provider: openai\nmodel: m\nconfig: {azure_endpoint: '%s', api_version: v, api_key: k, api: responses}"
	if draw(t, open(t, azure, s.URL), ask("Hi")); s.last().RequestURI != "/openai/v1/responses" {
		t.Errorf("called %s", s.last().RequestURI)
	}
}

func TestResponsesReplies(t *testing.T) {
	const thought = `{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}`
	const remark = `{"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "So"}]}`
	for body, want := range map[string]string{
		`"status": "completed", "output": [` + thought + `,` + remark + `,` + yesItem + `]`: `
			{"output": "Yes", "reasoning": "Hm\n\nSo", "finish": "stop"}`,
		`"status": "completed", "output": [` + yesItem + `, {"type": "web_search_call"}, ` + yesItem + `]`: `
			{"output": "Yes\n\nYes", "finish": "stop"}`,
		`"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": [` + thought + `]`: `
			{"output": "", "reasoning": "Hm", "finish": "length"}`,
		`"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []`: `
			{"output": "", "finish": "content_filter", "model_failure": "the service stopped the reply with its content filter"}`,
		`"status": "completed", "output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No"}]}]`: `
			{"output": "No", "finish": "stop"}`,
		`"id": "r", "model": "m1", "service_tier": "flex", "output": [], "usage": {"input_tokens": 9, "output_tokens": 5,
			"input_tokens_details": {"cached_tokens": 4}, "output_tokens_details": {"reasoning_tokens": 3}}`: `
			{"output": "", "finish": "stop", "response_id": "r", "model": "m1", "service_tier": "flex",
			 "usage": {"input": 5, "cache_read": 4, "output": 5, "reasoning": 3}}`,
	} {
		sameJSON(t, draw(t, open(t, responsesHead, answering(t, 200, "{"+body+"}").URL), ask("Hi")), want)
	}
	for body, kind := range map[string]fault.Kind{
		`{"status": "failed", "error": {"code": "server_error", "message": "failed"}, "output": []}`:   fault.Transient,
		`{"status": "failed", "error": {"code": "invalid_prompt", "message": "failed"}, "output": []}`: fault.Permanent,
		`{"status": "failed", "output": [` + yesItem + `]}`:                                            fault.Transient,
	} {
		_, err := open(t, responsesHead, answering(t, 200, body).URL).Draw(t.Context(), ask("Hi"))
		wantFault(t, err, kind, "failed")
	}
}

func TestAResponseThatUsedEveryTokenWasCutShort(t *testing.T) {
	s := answering(t, 200, `{"status": "completed", "output": [`+yesItem+`], "usage": {"output_tokens": 12}}`)
	request := ask("Hi")
	for limit, want := range map[int]string{0: "stop", 12: "length", 13: "stop"} {
		request.MaxTokens = limit
		if got := draw(t, open(t, responsesHead, s.URL), request).Finish; got != want {
			t.Errorf("with a limit of %d, the finish is %s", limit, got)
		}
	}
}

func TestReasoningItemsGoBackWithTheirCalls(t *testing.T) {
	const items = `{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "abc"},
		{"type": "function_call", "call_id": "c1", "name": "weather", "arguments": "{}"}`
	s := inTurn(t, `{"status": "completed", "output": [`+items+`]}`, responseSaysYes)
	draw(t, openWithTools(t, responsesHead, s.URL), ask("Hi"))
	sameJSON(t, sent(s.last(), "input"), `[{"role": "user", "content": "Hi"}, `+items+`,
		{"type": "function_call_output", "call_id": "c1", "output": "sunny"}]`)
	if sent(s.last(), "tools[0].name") != `"weather"` || sent(s.last(), "tools[0].strict") != "false" {
		t.Errorf("offered %s", sent(s.last(), "tools"))
	}
}

func TestTheAPIIsChosenByWhatTheModelNeeds(t *testing.T) {
	const head = "provider: openai\nmodel: %s\nconfig: {base_url: '%s', %s}"
	const chat, responses = "/chat/completions", "/responses"
	for _, c := range []struct{ model, config, plain, withTools string }{
		{"gpt-5.5", "", chat, chat},
		{"gemini-2.5-pro", "", chat, chat},
		{"gpt-oss-20b", "", chat, chat},
		{"gpt-5.5-pro", "", responses, responses},
		{"o3-pro-2025-06-10", "", responses, responses},
		{"gpt-5.1-codex-max", "", responses, responses},
		{"gpt-5.6-luna", "", chat, responses},
		{"gpt-6.1-sol", "", chat, responses},
		{"gpt-6-luna", "extra_body: {reasoning_effort: none}", chat, chat},
		{"gpt-5.5-pro", "api: chat", chat, chat},
	} {
		s := answering(t, 200, responseSaysYes[:len(responseSaysYes)-1]+","+chatSaysYes[1:])
		draw(t, open(t, head, c.model, s.URL, c.config), ask("Hi"))
		draw(t, openWithTools(t, head, c.model, s.URL, c.config), ask("Hi"))
		if calls := s.seen(); len(calls) != 2 || calls[0].URL.Path != c.plain || calls[1].URL.Path != c.withTools {
			t.Errorf("%+v: called %s and %s", c, calls[0].URL, s.last().URL)
		}
	}

	// A gateway that serves the model over chat alone.
	s := inTurn(t, "404 not found", chatSaysYes)
	target := openWithTools(t, head, "gpt-6-sol", s.URL, "")
	draw(t, target, ask("Hi"))
	if draw(t, target, ask("Hi")); len(s.seen()) != 3 || s.last().URL.Path != chat {
		t.Errorf("%d calls, the last to %s", len(s.seen()), s.last().URL)
	}
}
