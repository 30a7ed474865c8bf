package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// An openAIChat is a model behind the chat completions API.
type openAIChat struct {
	endpoint
	model string
	// extra holds the config's own fields for each request's body.
	extra map[string]any
	// maxTokens is the older name of the limit, which a reasoning model refuses whatever it is deployed as.
	maxTokens feature
}

func (c *openAIChat) turn(ctx context.Context, q question) (turn, error) {
	request := c.request(q)
	renamed := request
	renamed.MaxCompletionTokens = q.MaxTokens
	if q.MaxTokens == 0 || c.extra["max_completion_tokens"] != nil || takesMaxCompletionTokens().MatchString(c.model) {
		return c.send(ctx, q, renamed)
	}
	request.MaxTokens = q.MaxTokens // Ollama knows only this name
	return c.maxTokens.try(
		func() (turn, error) { return c.send(ctx, q, request) },
		func() (turn, error) { return c.send(ctx, q, renamed) },
		func(err error) bool { return strings.Contains(err.Error(), "max_completion_tokens") },
	)
}

func (c *openAIChat) send(ctx context.Context, q question, request chatRequest) (turn, error) {
	raw, err := c.postWith(ctx, request, c.extra)
	if err != nil {
		return turn{}, err
	}
	t, err := readChatCompletion(raw)
	if err == nil && len(q.tools) > 0 && len(t.Steps) > 0 {
		t.echo = []any{assistantMessage(raw, t)}
	}
	return t, err
}

// A chatRequest has those of go-openai's fields that are sent, some in forms that it lacks. Its
// client is not used: that refuses settings by the model's name whatever the server, and takes an
// error inside a 200 for an answer.
type chatRequest struct {
	Model               string                               `json:"model"`
	MaxTokens           int                                  `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                                  `json:"max_completion_tokens,omitempty"`
	ResponseFormat      *openai.ChatCompletionResponseFormat `json:"response_format,omitempty"`
	Tools               []openai.Tool                        `json:"tools,omitempty"`
	Messages            []any                                `json:"messages"`
	// Stream is sent as false, since some servers stream unless told not to.
	Stream bool `json:"stream"`
	// Temperature is a pointer, so that 0 is sent.
	Temperature  *float64 `json:"temperature,omitempty"`
	Seed         *int64   `json:"seed,omitempty"`
	CacheControl any      `json:"cache_control,omitempty"`
}

// A textMessage is a message without a body. It encodes alike, but in one pass.
type textMessage sampler.Message

// These models refuse max_tokens, while some servers ignore its successor.
var takesMaxCompletionTokens = lazy.Regexp(`^(o[134]|gpt-[5-9])`)

// schemaName is the name that OpenAI wants a schema to have.
const schemaName = "reply"

// request leaves out the limit on tokens.
func (c *openAIChat) request(q question) chatRequest {
	request := chatRequest{Model: c.model, Temperature: q.Temperature, Seed: q.Seed}
	request.Messages = make([]any, len(q.Messages))
	for i := range q.Messages {
		m := &q.Messages[i]
		request.Messages[i] = m
		if m.Body == nil {
			request.Messages[i] = (*textMessage)(m)
		}
	}
	for _, t := range q.earlier {
		request.Messages = append(request.Messages, t.echo...)
		for i, id := range t.callIDs {
			result := map[string]string{"role": "tool", "tool_call_id": id, "content": t.Steps[i].Result}
			request.Messages = append(request.Messages, result)
		}
	}
	for _, tool := range q.tools {
		function := functionOf(tool)
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &function})
	}
	if q.Schema != nil {
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type: openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{
				Name: schemaName, Schema: q.Schema, Strict: true,
			},
		}
	}
	// OpenAI caches by itself. A gateway hands these marks on to Anthropic.
	if q.cache && strings.Contains(c.model, "claude") {
		request.CacheControl = cacheEverything
		if first := q.Messages[0]; first.Role == "system" && first.Content != "" {
			request.Messages[0] = map[string]any{"role": first.Role, "content": cachedText(first.Content)}
		}
	}
	return request
}

func functionOf(tool suite.Tool) openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}
}

// assistantMessage returns a completion's message whole, to be sent back:
// DeepSeek wants its reasoning again, and Gemini each call's signature. It
// fills in only what a lax server leaves out and a strict one demands.
func assistantMessage(raw []byte, t turn) map[string]any {
	var completion struct {
		Choices []struct{ Message map[string]any }
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	// It has been read once already, and has a message with t's steps.
	_ = decoder.Decode(&completion)
	message := completion.Choices[0].Message
	message["role"] = openai.ChatMessageRoleAssistant
	calls, _ := message["tool_calls"].([]any)
	for i, item := range calls[:min(len(calls), len(t.Steps))] {
		call, _ := item.(map[string]any)
		if function, ok := call["function"].(map[string]any); ok {
			call["type"] = openai.ToolTypeFunction
			function["arguments"] = cmp.Or(t.Steps[i].Arguments, "{}")
		}
	}
	return message
}
