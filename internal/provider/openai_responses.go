package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/sashabaranov/go-openai"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// An openAIResponses is a model behind the Responses API.
type openAIResponses struct {
	endpoint
	model string
	// extra holds the config's own fields for each request's body.
	extra map[string]any
}

func (m *openAIResponses) turn(ctx context.Context, q question) (turn, error) {
	raw, err := m.postWith(ctx, m.request(q), m.extra)
	if err != nil {
		return turn{}, err
	}
	t, err := readResponse(raw)
	// Ollama calls a response completed even when the limit cut it short.
	if t.Finish == finishStop && q.MaxTokens > 0 && t.Usage != nil && t.Usage.Output >= q.MaxTokens {
		t.Finish = finishLength
	}
	return t, err
}

// request leaves out the seed, which the API does not have.
func (m *openAIResponses) request(q question) openai.CreateResponseRequest {
	var input []any
	for _, message := range q.Messages {
		input = append(input, responsesItems(message)...)
	}
	for _, t := range q.earlier {
		input = append(input, t.echo...)
		for i, id := range t.callIDs {
			input = append(input, openai.ResponseFunctionCallOutput{
				Type: "function_call_output", CallID: id, Output: t.Steps[i].Result,
			})
		}
	}
	request := openai.CreateResponseRequest{Model: m.model, Input: input, MaxOutputTokens: q.MaxTokens}
	if m.extra["store"] == nil {
		// The service would otherwise keep every sample for a month.
		request.Store = new(false)
	}
	if q.Temperature != nil {
		request.Temperature = new(float32(*q.Temperature))
	}
	for _, tool := range q.tools {
		offered := openai.NewResponseFunctionTool(functionOf(tool))
		// This API is strict by default, and would make optional arguments required.
		offered.Parameters["strict"] = false
		request.Tools = append(request.Tools, offered)
	}
	if q.Schema != nil {
		format := &openai.ResponseTextFormat{Type: "json_schema", Name: schemaName, Schema: q.Schema, Strict: true}
		request.Text = &openai.ResponseTextConfig{Format: format}
	}
	return request
}

// responsesFields respells the fields of a chat request for the Responses API,
// so that one config serves models of both.
func responsesFields(chat map[string]any) map[string]any {
	fields := maps.Clone(chat)
	nest := func(parent, name string, value any) {
		inner := map[string]any{name: value}
		if given, ok := fields[parent].(map[string]any); ok {
			maps.Copy(inner, given)
		}
		fields[parent] = inner
	}
	for name, value := range chat {
		switch name {
		case "max_tokens", "max_completion_tokens":
			fields["max_output_tokens"] = value
		case "reasoning_effort":
			nest("reasoning", "effort", value)
		case "verbosity":
			nest("text", "verbosity", value)
		case "response_format":
			nest("text", "format", flattened(value, "json_schema"))
		case "tools":
			tools, _ := value.([]any)
			var flat []any
			for _, tool := range tools {
				flat = append(flat, flattened(tool, "function"))
			}
			fields[name] = flat
			continue
		case "tool_choice":
			fields[name] = flattened(value, "function")
			continue
		default:
			continue
		}
		delete(fields, name)
	}
	return fields
}

// flattened moves the entries of an object's inner object up into it.
func flattened(value any, inner string) any {
	object, _ := value.(map[string]any)
	entries, ok := object[inner].(map[string]any)
	if !ok {
		return value
	}
	flat := maps.Clone(object)
	delete(flat, inner)
	maps.Copy(flat, entries)
	return flat
}

type response struct {
	ID, Status   string
	Model, Usage json.RawMessage
	ServiceTier  json.RawMessage         `json:"service_tier"`
	Incomplete   struct{ Reason string } `json:"incomplete_details"`
	Output       []json.RawMessage
}

type responseItem struct {
	Type, Phase, Name string
	CallID            string `json:"call_id"`
	// Summary is that of a reasoning item.
	Content, Summary, Arguments json.RawMessage
}

// readResponse reads a reply of the Responses API. Beside an error, the turn holds what was billed.
func readResponse(raw []byte) (turn, error) {
	var r response
	if json.Unmarshal(raw, &r) != nil || r.Output == nil && r.Status == "" {
		return turn{}, unreadable("response", raw)
	}
	billed := turn{Reply: billedReply(r.Model, r.Usage, r.ServiceTier)}
	if err := httpcall.BodyFault(raw); err != nil {
		return billed, err
	}
	t := billed
	t.ID = r.ID
	for _, encoded := range r.Output {
		// An item of a built-in tool may have fields of other types, and says nothing of the answer.
		var item responseItem
		_ = json.Unmarshal(encoded, &item)
		item.readInto(&t)
		// Reasoning items must go back with the calls that they led to.
		t.echo = append(t.echo, encoded)
	}
	switch {
	case r.Status == "incomplete":
		if !finishWith(&t.Reply, cmp.Or(r.Incomplete.Reason, finishLength)) {
			return billed, brokenOff(raw, r.Incomplete.Reason)
		}
	case r.Status != "completed" && r.Status != "":
		return billed, brokenOff(raw, "its status is "+r.Status)
	case len(t.Steps) > 0:
		t.Finish = finishToolCalls
	default:
		t.Finish = finishStop
	}
	return t, nil
}

func (item responseItem) readInto(t *turn) {
	said, thought := readContent(item.Content)
	switch {
	case item.Type == "function_call":
		t.Steps = append(t.Steps, sampler.Step{Action: item.Name, Arguments: text.OfJSON(item.Arguments)})
		t.callIDs = append(t.callIDs, item.CallID)
	case item.Type == "reasoning":
		summary, _ := readContent(item.Summary)
		t.Reasoning = paragraphs(t.Reasoning, summary, thought, said)
	case item.Type == "message" && item.Phase == "commentary":
		// The model's remarks on its way to the answer.
		t.Reasoning = paragraphs(t.Reasoning, said)
	case item.Type == "message":
		t.Output = afterBreak(t.Output, said)
	}
}
