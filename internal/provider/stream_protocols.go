package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
)

// langServeData names an event of LangServe that holds a piece of the answer.
const langServeData = "data"

// takeByProtocol reads an event that is a JSON object. kind is its type, or else its name.
func (s *streamed) takeByProtocol(name, kind string, d document) error {
	var take func(kind string, d document) error
	switch {
	case d.at("choices") != nil:
		take = s.takeChat
	case strings.HasPrefix(kind, "response."):
		take = s.takeResponses
	case slices.Contains(anthropicEvents, kind):
		take = s.takeAnthropic
	// An application's own stream may have a "start" or a "finish" too.
	case slices.Contains(vercelEvents, kind) || s.needsEnd && kind == "finish":
		take = s.takeVercel
	default:
		s.needsEnd = s.needsEnd || name == langServeData
		return s.takeOwn(name, kind, d)
	}
	s.needsEnd = true
	s.understood = s.understood || s.piecePath() == ""
	s.unknown = cmp.Or(s.unknown, string(d.raw))
	return take(kind, d)
}

// takeChat reads a chunk of OpenAI's chat completions.
func (s *streamed) takeChat(_ string, d document) error {
	var chunk struct {
		ID, Model, Usage json.RawMessage
		Tier             json.RawMessage `json:"service_tier"`
		Choices          []struct {
			Index  int
			Text   string
			Finish string `json:"finish_reason"`
			Delta  struct {
				chatMessage
				ToolCalls []struct {
					Index    json.Number
					ID       string
					Function struct{ Name, Arguments string }
				} `json:"tool_calls"`
			}
		}
	}
	if json.Unmarshal(d.raw, &chunk) != nil {
		return unreadable("chunk of a chat completion", d.raw)
	}
	s.reply.ID = cmp.Or(s.reply.ID, text.OfJSON(chunk.ID))
	s.reply.Model = cmp.Or(s.reply.Model, text.OfJSON(chunk.Model))
	s.reply.Tier = cmp.Or(text.OfJSON(chunk.Tier), s.reply.Tier)
	s.count(chunk.Usage)
	if len(chunk.Choices) == 0 || chunk.Choices[0].Index != 0 {
		return nil
	}
	choice := chunk.Choices[0]
	var delta turn
	choice.Delta.readInto(&delta)
	s.think(delta.Reasoning)
	s.say(delta.Output + choice.Text)
	for _, call := range choice.Delta.ToolCalls {
		// An application may relay several completions, each of which numbers its calls from 0.
		if i := slices.Index(s.calls, call.Index.String()); i >= 0 && call.ID != "" && call.Function.Name != "" {
			s.calls[i] = "finished"
		}
		step := s.step(call.Index.String())
		step.Action += call.Function.Name
		step.Arguments += call.Function.Arguments
	}
	if choice.Finish == "" {
		s.complete = s.complete && delta.Output == ""
		return nil
	}
	// The counts of tokens may still follow.
	s.complete = true
	return s.finish(choice.Finish)
}

// takeResponses reads an event of OpenAI's Responses API. The last holds the whole response.
func (s *streamed) takeResponses(kind string, d document) error {
	switch kind {
	case "response.created":
		s.complete = false
	case "response.output_item.added":
		s.aside = d.text("item.phase") == "commentary"
		s.newBlock = true
	case "response.output_text.delta", "response.refusal.delta":
		s.say(d.text("delta"))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		s.think(d.text("delta"))
	case "response.failed":
		return brokenOff(d.at("response"), "it failed")
	case "response.completed", "response.incomplete":
		s.complete = true
		s.aside = false
		if d.at(".response | .status // .output") == nil {
			return nil
		}
		whole, err := readResponse(d.at("response"))
		if len(s.answer.text) == 0 {
			s.say(whole.Output)
		}
		for i, step := range whole.Steps {
			*s.step(whole.callIDs[i]) = step
		}
		s.count(d.at("response.usage"))
		s.reply.ID, s.reply.Model, s.reply.Tier = whole.ID, whole.Model, whole.Tier
		s.reply.Finish, s.reply.ModelFailure = whole.Finish, whole.ModelFailure
		return err
	}
	return nil
}

var anthropicEvents = []string{
	"message_start", "content_block_start", "content_block_delta", "message_delta", "message_stop",
}

// takeAnthropic reads an event of Anthropic's Messages API.
func (s *streamed) takeAnthropic(kind string, d document) error {
	block := s.reply.ID + " " + d.text("index")
	switch kind {
	case "message_start":
		s.complete = false
		s.newBlock = true
		s.reply.ID, s.reply.Model = d.text("message.id"), d.text("message.model")
		s.count(d.at("message.usage"))
	case "content_block_start":
		s.newBlock = s.newBlock || d.text("content_block.type") != "text"
		if strings.HasSuffix(d.text("content_block.type"), "tool_use") {
			s.step(block).Action = d.text("content_block.name")
		}
		s.say(d.text("content_block.text"))
	case "content_block_delta":
		s.think(d.text("delta.thinking"))
		s.say(d.text("delta.text"))
		if arguments := d.text("delta.partial_json"); arguments != "" {
			s.step(block).Arguments += arguments
		}
	case "message_delta":
		s.count(d.at("usage"))
		return s.finish(d.text("delta.stop_reason"))
	case "message_stop":
		s.complete = true
	}
	return nil
}

var vercelEvents = []string{
	"start-step", "reset-step", "text-start", "text-delta", "reasoning-delta", "abort",
	"tool-input-available", "tool-input-error", "tool-output-available", "tool-output-error",
}

// takeVercel reads a part of the Vercel AI SDK's UI message stream.
func (s *streamed) takeVercel(kind string, d document) error {
	if fields := d.at("v4"); fields != nil {
		d = newDocument(fields)
	}
	switch kind {
	case "start-step":
		s.newBlock = true
		s.stepStart = [3]int{len(s.answer.text), len(s.reasoning), len(s.calls)}
	case "reset-step":
		s.newBlock = true
		s.answer.cut(s.stepStart[0])
		s.reasoning = s.reasoning[:s.stepStart[1]]
		s.calls = s.calls[:s.stepStart[2]]
		s.reply.Steps = s.reply.Steps[:s.stepStart[2]]
	case "text-start":
		s.newBlock = true
	case "text-delta":
		s.say(d.text(".delta // .textDelta // .text"))
	case "reasoning-delta":
		s.think(d.text("delta"))
	case "tool-input-available", "tool-input-error":
		step := s.step(d.text("toolCallId"))
		step.Action, step.Arguments = d.text("toolName"), d.text(".input // .args")
	case "tool-output-available", "tool-output-error":
		s.step(d.text("toolCallId")).Result = cmp.Or(d.text("output"), d.text("result"), d.text("errorText"))
	case "abort":
		return brokenOff(nil, cmp.Or(d.text("reason"), "it was aborted"))
	case "finish":
		s.complete = true
		return s.finish(d.text("finishReason"))
	}
	return nil
}

var (
	// pieceNames are the names and types of the events that hold a piece of the answer.
	// Any other, such as "status" or "sources", may hold text that is none.
	pieceNames = []string{"", langServeData, "message", "token", "delta", "chunk", "text", "content", "answer"}
	// piecePaths are where such an event has its piece.
	piecePaths = []responsePath{
		"token", "delta", "content", "text", "chunk", "answer", "output", "response", "message.content",
	}
)

// takeOwn reads an event of LangServe, of Ollama, or of the application's own design.
func (s *streamed) takeOwn(name, kind string, d document) error {
	s.count(d.at("usage"))
	s.reply.CostUSD = cmp.Or(readCost(d.at("cost_usd")), s.reply.CostUSD)
	if done := d.text("done"); done != "" {
		s.needsEnd = true
		s.complete = done == "true"
	}
	if slices.Contains(endNames, kind) {
		s.complete = true
	}
	s.unknown = cmp.Or(s.unknown, string(d.raw))
	if name != langServeData && !slices.Contains(pieceNames, kind) {
		return nil
	}
	for _, path := range piecePaths {
		// Content may be a list of typed parts.
		if found := d.at(path); found != nil && (found[0] == '"' || found[0] == '[' && path == "content") {
			piece, thought := readContent(found)
			s.think(thought)
			s.say(piece)
			break
		}
	}
	if reason := d.text(".finish_reason // .done_reason"); reason != "" {
		return s.finish(reason)
	}
	return nil
}
