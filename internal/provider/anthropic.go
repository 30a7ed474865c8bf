package provider

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const (
	anthropicURL     = "https://api.anthropic.com"
	anthropicVersion = "2023-06-01"
	// anthropicMaxTokens is sent where the suite sets none, as the API needs
	// one. Thinking counts towards it.
	anthropicMaxTokens = 8192
)

type anthropicChat struct {
	endpoint
	model string
	extra map[string]any
}

type anthropicConfig struct {
	base, key string
	header    http.Header
	extra     map[string]any
}

func newAnthropicConfig() config { return &anthropicConfig{header: http.Header{}} }

func (c *anthropicConfig) fields() node.Fields {
	return node.Fields{
		"base_url":     urlField(&c.base),
		"api_key":      node.Text(&c.key),
		"headers":      headersField(c.header),
		"extra_body":   extraBodyField(&c.extra, "model", "messages", "stream", "temperature"),
		"prompt_cache": node.Bool(new(bool)),
	}
}

func (c *anthropicConfig) open(o opening) (sampler.Target, error) {
	t := &anthropicChat{model: o.model, extra: c.extra}
	header := c.header
	base, err := o.address(c.base, "ANTHROPIC_BASE_URL", anthropicURL)
	if err != nil {
		return nil, err
	}
	base = strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1")
	setDefault(header, "X-Api-Key", o.credential(c.key, anthropicKey, base))
	setDefault(header, "Anthropic-Version", anthropicVersion)
	if o.model == "" {
		return nil, o.errorf("no model is set; add model: beside the provider")
	}
	if base == anthropicURL && header.Get("X-Api-Key") == "" && header.Get("Authorization") == "" {
		return nil, o.errorf("ANTHROPIC_API_KEY is not set; " +
			"export it, or set config.base_url to a server that needs no key")
	}
	t.endpoint = newEndpoint(httpcall.Join(base, "/v1/messages"), header)
	return o.toolLoop(t), nil
}

func (t *anthropicChat) turn(ctx context.Context, q question) (turn, error) {
	raw, err := t.post(ctx, t.body(q))
	if err != nil {
		return turn{}, err
	}
	return readAnthropicMessage(raw, len(q.tools) > 0)
}

// body leaves out the seed, which the API does not have.
func (t *anthropicChat) body(q question) map[string]any {
	body := map[string]any{"model": t.model, "max_tokens": anthropicMaxTokens}
	if q.cache {
		body["cache_control"] = cacheEverything
	}
	maps.Copy(body, t.extra)
	var system string
	var messages []any
	for _, m := range q.Messages {
		// A later system message stays in its place, as it may speak of what came before it.
		if (m.Role == "system" || m.Role == "developer") && len(messages) == 0 {
			system = paragraphs(system, m.Content)
		} else {
			messages = appendAnthropic(messages, m)
		}
	}
	for _, earlier := range q.earlier {
		messages = append(messages, anthropicMessages(earlier)...)
	}
	body["messages"] = messages
	if system != "" && q.cache {
		body["system"] = cachedText(system)
	} else if system != "" {
		body["system"] = system
	}
	var tools []any
	for _, tool := range q.tools {
		offered := map[string]any{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters}
		tools = append(tools, offered)
	}
	if tools != nil {
		given, _ := t.extra["tools"].([]any)
		body["tools"] = append(tools, given...)
	}
	if q.MaxTokens > 0 {
		body["max_tokens"] = q.MaxTokens
	}
	if q.Temperature != nil {
		body["temperature"] = *q.Temperature
	}
	if q.Schema != nil {
		config := map[string]any{}
		if given, ok := body["output_config"].(map[string]any); ok {
			maps.Copy(config, given)
		}
		config["format"] = map[string]any{"type": "json_schema", "schema": q.Schema}
		body["output_config"] = config
	}
	return body
}

// anthropicMessages returns the model's turn, and then the results of its calls.
func anthropicMessages(t turn) []any {
	if t.paused || len(t.callIDs) == 0 {
		return t.echo
	}
	var results []any
	for i, id := range t.callIDs {
		result := map[string]any{"type": "tool_result", "tool_use_id": id, "content": t.Steps[i].Result}
		results = append(results, result)
	}
	return append(slices.Clip(t.echo), map[string]any{"role": "user", "content": results})
}

type anthropicBlock struct {
	Type, Text, Thinking string
	// These describe a tool call.
	ID, Name string
	Input    json.RawMessage
}

// readAnthropicMessage reads a reply. Its steps are the calls of our tools if any were
// offered, and else those of any tool. Beside an error, the turn holds what was billed.
func readAnthropicMessage(raw []byte, toolsOffered bool) (turn, error) {
	var m struct {
		ID                    string
		StopReason            string `json:"stop_reason"`
		Model, Usage, Content json.RawMessage
	}
	var blocks []anthropicBlock
	err := json.Unmarshal(raw, &m)
	if err == nil && m.Content != nil {
		err = json.Unmarshal(m.Content, &blocks)
	}
	if err != nil || blocks == nil && m.StopReason == "" {
		return turn{}, unreadable("message", raw)
	}
	billed := turn{Reply: billedReply(m.Model, m.Usage, nil)}
	t := billed
	if !finishWith(&t.Reply, m.StopReason) {
		return billed, brokenOff(raw, m.StopReason)
	}
	t.ID = m.ID
	t.paused = m.StopReason == "pause_turn"
	// Thinking must go back with its signature, so the content is kept whole.
	t.echo = []any{map[string]any{"role": "assistant", "content": m.Content}}
	for i, block := range blocks {
		switch {
		case block.Type == "text" && i > 0 && blocks[i-1].Type == "text":
			t.Output += block.Text // citations cut one sentence into several blocks
		case block.Type == "text":
			t.Output = afterBreak(t.Output, block.Text)
		case block.Type == "thinking":
			t.Reasoning = paragraphs(t.Reasoning, block.Thinking)
		case block.Type == "tool_use" || !toolsOffered && strings.HasSuffix(block.Type, "tool_use"):
			t.Steps = append(t.Steps, sampler.Step{Action: block.Name, Arguments: text.OfJSON(block.Input)})
			t.callIDs = append(t.callIDs, block.ID)
		}
	}
	return t, nil
}
