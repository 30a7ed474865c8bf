package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A message has the shape of OpenAI's chat API. These functions give it the shapes of the other two.
// Neither of those has a place for the speaker's name.

// responsesItems returns the Responses API's input items for a message.
func responsesItems(m sampler.Message) (items []any) {
	if m.Body == nil {
		return []any{m}
	}
	if m.Role == "tool" {
		output := responsesContent(m)
		return []any{map[string]any{"type": "function_call_output", "call_id": m.Body.ToolCallID, "output": output}}
	}
	if len(m.Body.Parts) > 0 {
		items = append(items, map[string]any{"role": m.Role, "content": responsesContent(m)})
	}
	for _, call := range m.Body.ToolCalls {
		items = append(items, map[string]any{
			"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	return items
}

func responsesContent(m sampler.Message) any {
	if !hasFile(m) {
		return textOf(m)
	}
	var parts []any
	for _, p := range m.Body.Parts {
		part := map[string]string{"type": "input_" + p.Kind}
		switch {
		case p.Kind == sampler.TextPart:
			part["text"] = p.Text
		case p.Kind == sampler.ImagePart:
			part["image_url"], part["detail"] = p.Source(), cmp.Or(p.Detail, "auto")
		case p.Kind == sampler.AudioPart:
			part["audio_url"] = p.Source()
		case p.FileID != "":
			part["file_id"] = p.FileID
		case p.URL != "":
			part["file_url"] = p.URL
		default:
			part["filename"], part["file_data"] = p.Name, p.Source()
		}
		parts = append(parts, part)
	}
	return parts
}

func hasFile(m sampler.Message) bool {
	isMedia := func(p sampler.Part) bool { return p.Kind != sampler.TextPart }
	return m.Body != nil && slices.ContainsFunc(m.Body.Parts, isMedia)
}

// textOf joins the parts of a message that has no file.
func textOf(m sampler.Message) string {
	return sampler.NewMessage(m.Role, sampler.Body{Parts: m.Parts()}).Content
}

// An anthropicTurn is a message whose content is blocks.
type anthropicTurn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
	// answersCalls marks a user's turn that holds the results of tool calls.
	answersCalls bool
}

// appendAnthropic adds a message. The results of an assistant's calls must share one turn of the user's.
func appendAnthropic(messages []any, m sampler.Message) []any {
	if m.Body == nil {
		return append(messages, m)
	}
	blocks := anthropicBlocks(m.Body.Parts)
	for _, call := range m.Body.ToolCalls {
		blocks = append(blocks, map[string]any{
			"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments),
		})
	}
	if m.Role != "tool" {
		return append(messages, &anthropicTurn{Role: m.Role, Content: blocks})
	}
	result := map[string]any{"type": "tool_result", "tool_use_id": m.Body.ToolCallID, "content": blocks}
	if len(messages) > 0 {
		if last, ok := messages[len(messages)-1].(*anthropicTurn); ok && last.answersCalls {
			last.Content = append(last.Content, result)
			return messages
		}
	}
	return append(messages, &anthropicTurn{Role: "user", Content: []any{result}, answersCalls: true})
}

func anthropicBlocks(parts []sampler.Part) []any {
	blocks := []any{}
	for _, p := range parts {
		source := map[string]string{"type": "base64", "media_type": p.MediaType, "data": p.Data}
		if p.URL != "" {
			source = map[string]string{"type": "url", "url": p.URL}
		} else if p.FileID != "" {
			source = map[string]string{"type": "file", "file_id": p.FileID}
		}
		switch {
		case p.Kind == sampler.ImagePart:
			blocks = append(blocks, map[string]any{"type": "image", "source": source})
		case p.Kind == sampler.FilePart:
			blocks = append(blocks, map[string]any{"type": "document", "source": source})
		// The service refuses an empty text.
		case p.Text != "":
			blocks = append(blocks, map[string]any{"type": "text", "text": p.Text})
		}
	}
	return blocks
}

// A textTarget is the config of a provider that may have no place for a file.
type textTarget interface {
	// remedyFor says what to do about a kind of part that would be lost, and is "" for one that is sent.
	remedyFor(kind string) string
}

const takesOnlyText = "give the file's content as text, or call the application with the http provider"

func (*agentTarget) remedyFor(string) string   { return takesOnlyText }
func (*bedrockTarget) remedyFor(string) string { return takesOnlyText }
func (*copilotTarget) remedyFor(string) string { return takesOnlyText }

func (*anthropicConfig) remedyFor(kind string) string {
	if kind == sampler.AudioPart {
		return "send a transcript"
	}
	return ""
}

func (t *httpTarget) remedyFor(string) string {
	sendsAll := t.body == nil && t.method != http.MethodGet
	if sendsAll || t.used.has("messages") || t.used.hasVars() {
		return ""
	}
	return `put "{{messages}}" in the config's body, or the variable that holds the file`
}

func (t *commandTarget) remedyFor(string) string {
	if t.input == "json" || t.used.has("messages") || t.used.hasVars() {
		return ""
	}
	return "add input: json to the config"
}

// refuseLostFiles refuses a case whose image or document the target would never see.
func (o opening) refuseLostFiles(c config) error {
	target, ok := c.(textTarget)
	if !ok || !o.underTest() {
		return nil
	}
	for _, each := range o.suite.Cases {
		for _, m := range each.Messages {
			for _, part := range cmp.Or(m.Body, &sampler.Body{}).Parts {
				if remedy := target.remedyFor(part.Kind); part.Kind != sampler.TextPart && remedy != "" {
					return each.Pos.Errorf("the test has a content part, %s, that %s would not be sent; %s",
						text.Line(text.Clip(part.String(), 100)), o.service.Provider, remedy)
				}
			}
		}
	}
	return nil
}
