package provider

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

func judging() sampler.Request {
	r := ask("Hi")
	r.Schema = json.RawMessage(`{"type": "object"}`)
	return r
}

// modelAPIs holds, for the head of each API, a reply that says Yes.
var modelAPIs = map[string]string{
	openAIHead:    chatSaysYes,
	responsesHead: responseSaysYes,
	anthropicHead: `{"content": [{"type": "text", "text": "Yes"}]}`,
}

func TestASchemaIsSentUntilTheServerRefusesIt(t *testing.T) {
	for head, want := range map[string][2]string{
		openAIHead: {"response_format",
			`{"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": {"type": "object"}}}`},
		responsesHead: {"text.format", `{"type": "json_schema", "name": "reply", "strict": true, "schema": {"type": "object"}}`},
		anthropicHead: {"output_config.format", `{"type": "json_schema", "schema": {"type": "object"}}`},
	} {
		field := responsePath(want[0])
		for _, refusal := range []string{
			`422 {"detail": "Extra inputs are not permitted"}`,
			`400 {"error": {"message": "No response_format here", "code": "unsupported_parameter"}}`,
		} {
			s := inTurn(t, refusal, modelAPIs[head])
			target := open(t, head, s.URL)
			draw(t, target, judging())
			draw(t, target, judging())
			sameJSON(t, sent(s.seen()[0], field), want[1])
			if len(s.seen()) != 3 || sent(s.last(), field) != "" {
				t.Errorf("%d calls, the last with %s", len(s.seen()), s.last().body)
			}
		}

		// Once it has worked, a refusal is the request's own.
		s := inTurn(t, modelAPIs[head], `400 {"error": "no"}`, modelAPIs[head])
		target := open(t, head, s.URL)
		draw(t, target, judging())
		_, err := target.Draw(t.Context(), judging())
		wantFault(t, err, fault.Permanent, "HTTP 400")
	}
}

const claudeOverChat = "provider: openai\nmodel: claude-x\nconfig: {base_url: '%s'}"

func TestPromptCachingMarksTheSharedSystemPromptAndTheEnd(t *testing.T) {
	const marks = `[path(.. | select(. == {type: "ephemeral"})), (.prompt_cache_key // empty)] | sort`
	for _, c := range []struct{ head, reply, want string }{
		{anthropicHead, modelAPIs[anthropicHead], `[["cache_control"], ["system", 0, "cache_control"]]`},
		{claudeOverChat, chatSaysYes, `[["cache_control"], ["messages", 0, "content", 0, "cache_control"]]`},
		// A key for each prompt would keep cases from sharing their system prompt.
		{openAIHead, chatSaysYes, `[]`},
		{responsesHead, responseSaysYes, `[]`},
	} {
		s := inTurn(t, c.reply)
		draw(t, open(t, c.head, s.URL), chat)
		sameJSON(t, sent(s.last(), marks), `[]`)
		for _, head := range []string{c.head + "\nprompt_cache: true", strings.Replace(c.head, "{", "{prompt_cache: true, ", 1)} {
			draw(t, open(t, head, s.URL), chat)
			sameJSON(t, sent(s.last(), marks), c.want)
		}
	}
}

func TestOnlyARefusalOfCachingSwitchesItOff(t *testing.T) {
	const head = claudeOverChat + "\nprompt_cache: true"
	s := inTurn(t, `400 {"error": "unknown field cache_control"}`, chatSaysYes)
	if draw(t, open(t, head, s.URL), chat); strings.Contains(s.last().body, "cache_control") {
		t.Error(s.last().body)
	}
	_, err := open(t, head, inTurn(t, `400 {"error": "no"}`, chatSaysYes).URL).Draw(t.Context(), ask("Hi"))
	wantFault(t, err, fault.Permanent, "HTTP 400")
}

func TestARenamedReasoningModelGetsTheLimitUnderItsNewName(t *testing.T) {
	s := inTurn(t, `400 {"error": {"code": "unsupported_parameter", "message":
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}}`,
		chatSaysYes)
	target := open(t, openAIHead, s.URL)
	request := ask("Hi")
	request.MaxTokens = 9
	draw(t, target, request)
	draw(t, target, request)
	if sameJSON(t, sent(s.last(), `[.max_tokens, .max_completion_tokens] | tojson | fromjson`), `[null, 9]`); len(s.seen()) != 3 {
		t.Errorf("it took %d calls", len(s.seen()))
	}
}

func TestCacheSaving(t *testing.T) {
	for _, c := range []struct {
		provider, model string
		tokens          int
		samples         float64
		want            string
	}{
		// 50 sends at $3 a million, against one write at $3.75 and 49 reads at $0.30.
		{"anthropic", "claude-sonnet-4-6", 10_000, 50, "1.3155"},
		{"anthropic", "claude-sonnet-4-6", 10_000, 1, "-0.0075"},
		{"anthropic", "claude-haiku-4-5", 4000, 50, "0.0000"},
		{"openai", "gpt-5.5", 2000, 11, "0.0900"},
		{"openai", "unknown", 2000, 11, "0.0000"},
		{"http", "gpt-5.5", 2000, 11, "0.0000"},
	} {
		s := &suite.Suite{Target: suite.Service{Provider: c.provider, Model: c.model}}
		if got := fmt.Sprintf("%.4f", CacheSaving(s, c.tokens, c.samples)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
