package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A chatCompletion is a reply of OpenAI's chat API. Compatible servers differ
// in the types of its raw fields.
type chatCompletion struct {
	ID          json.RawMessage `json:"id"`
	Model       json.RawMessage `json:"model"`
	Usage       json.RawMessage `json:"usage"`
	Error       json.RawMessage `json:"error"`
	ServiceTier json.RawMessage `json:"service_tier"`
	Choices     []struct {
		Message      *chatMessage    `json:"message"`
		FinishReason json.RawMessage `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
}

type chatMessage struct {
	Content          json.RawMessage `json:"content"`
	Refusal          json.RawMessage `json:"refusal"`
	Reasoning        json.RawMessage `json:"reasoning"`
	ReasoningContent json.RawMessage `json:"reasoning_content"`
	ToolCalls        []struct {
		ID       string
		Function struct {
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

// readChatCompletion returns the first choice. Beside an error, the turn holds what was billed.
func readChatCompletion(raw []byte) (turn, error) {
	var c chatCompletion
	if decodeReply(raw, &c) != nil || len(c.Choices) == 0 {
		return turn{}, unreadable("chat completion", raw)
	}
	choice := c.Choices[0]
	billed := turn{Reply: billedReply(c.Model, c.Usage, c.ServiceTier)}
	t := billed
	t.ID = text.OfJSON(c.ID)
	if choice.Message != nil {
		choice.Message.readInto(&t)
	}
	if choice.Error != nil {
		wrapped, _ := json.Marshal(map[string]json.RawMessage{"error": choice.Error})
		if err := httpcall.BodyFault(wrapped); err != nil {
			return billed, err
		}
	}
	reason := text.OfJSON(choice.FinishReason)
	if !finishWith(&t.Reply, reason) {
		return billed, brokenOff(raw, reason)
	}
	if t.Output != "" || len(t.Steps) > 0 {
		return t, nil
	}

	// An empty answer is a sample only if the model really gave it.
	if err := httpcall.BodyFault(raw); err != nil {
		return billed, err
	}
	stopped := t.Finish == finishLength || t.Finish == finishFiltered || t.ModelFailure != ""
	if choice.Message == nil && !stopped {
		return billed, httpcall.Unexpected("chat message", raw)
	}
	// A minimal server gives neither a finish reason nor counts, even for a real answer.
	accounts := choice.FinishReason != nil || text.OfJSON(c.Usage) != ""
	if accounts && reason == "" && t.Reasoning == "" && (t.Usage == nil || t.Usage.Output == 0) {
		return billed, brokenOff(raw, "it is empty, with no finish reason and no tokens")
	}
	return t, nil
}

func (m *chatMessage) readInto(t *turn) {
	output, thinking := readContent(m.Content)
	t.Output = cmp.Or(output, text.OfJSON(m.Refusal))
	t.Reasoning = cmp.Or(text.OfJSON(m.ReasoningContent), text.OfJSON(m.Reasoning), thinking)
	for _, call := range m.ToolCalls {
		step := sampler.Step{Action: call.Function.Name, Arguments: text.OfJSON(call.Function.Arguments)}
		t.Steps = append(t.Steps, step)
		t.callIDs = append(t.callIDs, call.ID)
	}
}

// readContent reads a message's content: text, or a list of typed parts.
func readContent(content json.RawMessage) (output, thinking string) {
	if !bytes.HasPrefix(content, []byte("[")) {
		return text.OfJSON(content), ""
	}
	var parts []struct {
		Type, Text, Refusal string
		Thinking            json.RawMessage
	}
	if json.Unmarshal(content, &parts) != nil {
		return text.OfJSON(content), ""
	}
	for _, part := range parts {
		if part.Type == "thinking" || strings.HasPrefix(part.Type, "reasoning") {
			thought, _ := readContent(part.Thinking)
			thinking = paragraphs(thinking, thought, part.Text)
		} else {
			output += part.Text + part.Refusal
		}
	}
	return output, thinking
}
