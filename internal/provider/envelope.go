package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const (
	chatPath   responsePath = "choices[0].message.content"
	finishPath responsePath = "choices[0].finish_reason"
)

// usualPaths are tried in order where none is set.
var usualPaths = []responsePath{"text", chatPath, "choices[0].text", "output", "reply", "completion"}

// A replyFormat says where an agent's JSON reply has its parts. An empty path stands for the usual ones.
type replyFormat struct {
	answer, context responsePath
}

func (f *replyFormat) fields() node.Fields {
	return node.Fields{"response_path": responsePathField(&f.answer), "context_path": responsePathField(&f.context)}
}

// check refuses paths that contradict each other.
func (f replyFormat) check(o opening) error {
	if f.context == wholeReply || f.context != "" && f.answer == wholeReply {
		return o.errorf(`context_path names one part of a JSON reply, so neither it nor response_path can be "."`)
	}
	return nil
}

// An envelope is an agent's JSON reply: its answer, and what it says of it.
type envelope struct {
	document
	fields map[string]json.RawMessage
	// answer is nil if the reply is a chat completion with none.
	answer json.RawMessage
	// completion is set if the answer is that of a model's reply, which the application handed on.
	completion *sampler.Reply
}

// read returns the reply in raw, for the case c, which may be nil.
func (f replyFormat) read(raw []byte, c *suite.Case) (sampler.Reply, error) {
	e, err := openEnvelope(raw, f.answer)
	if err != nil {
		return sampler.Reply{}, err
	}
	return e.replyFor(c, f.context)
}

// openEnvelope finds the answer at path, or at a usual one if path is "".
func openEnvelope(raw []byte, path responsePath) (envelope, error) {
	e := envelope{document: newDocument(bytes.TrimPrefix(raw, []byte("\uFEFF")))}
	_ = json.Unmarshal(e.raw, &e.fields)
	e.answer = e.findAnswer(path)
	if text.OfJSON(e.answer) == "" {
		if err := httpcall.BodyFault(e.raw); err != nil {
			return e, err
		}
	}
	if e.fields["choices"] != nil {
		t, err := readChatCompletion(e.raw)
		if err != nil && !fault.Doubtful(err) && (e.answer == nil || fault.KindOf(err) != fault.Unavailable) {
			return e, err
		}
		// A completion that only calls tools, or refuses, has a null answer.
		isAnswer := bytes.Equal(e.answer, e.at(chatPath)) && (e.answer != nil || path == "" || path == chatPath)
		if err == nil && isAnswer {
			e.completion = &t.Reply
		}
	}
	if read := e.relayedBy(path); read != nil {
		t, err := read(e.raw)
		e.completion = &t.Reply
		return e, err
	}
	if e.answer != nil || e.completion != nil {
		return e, nil
	}
	wanted := cmp.Or(path, "text, choices, output, reply or completion")
	return e, fmt.Errorf(`%w; set config.response_path to where the answer is, or to "." for the whole reply`,
		httpcall.Unexpected(string(wanted), e.raw))
}

// relayedBy returns the reader of a Responses object or an Anthropic message, if the reply is one and the path
// leaves its list of parts whole. Taken as JSON text, that list would show checks the model's reasoning.
func (e envelope) relayedBy(path responsePath) func([]byte) (turn, error) {
	isItem := func(kind string) bool { return kind == "message" || kind == "reasoning" || kind == "function_call" }
	switch {
	case (path == "" || path == "output") && bytes.HasPrefix(e.fields["output"], []byte("[")) &&
		(e.text("object") == "response" || isItem(e.text("output[0].type"))):
		return readResponse
	case (path == "" || path == "content") && bytes.HasPrefix(e.fields["content"], []byte("[")) &&
		(e.text("type") == "message" || e.text("role") == "assistant"):
		return func(raw []byte) (turn, error) { return readAnthropicMessage(raw, false) }
	}
	return nil
}

func (d document) findAnswer(path responsePath) json.RawMessage {
	if path != "" {
		return d.at(path)
	}
	for _, usual := range usualPaths {
		if answer := d.at(usual); answer != nil && string(answer) != "false" {
			return answer
		}
	}
	return nil
}

// replyFor refuses steps that it cannot read if c, which may be nil, checks them:
// dropped in silence, they would pass every check that forbids one.
func (e envelope) replyFor(c *suite.Case, contextPath responsePath) (sampler.Reply, error) {
	if steps := e.fields["steps"]; steps != nil && c != nil && slices.ContainsFunc(c.Checks(), check.Spec.NeedsSteps) {
		if _, ok := trajectory.ReadSteps(steps); !ok {
			return sampler.Reply{}, fmt.Errorf("steps must be %s, not %s",
				trajectory.Form, httpcall.Excerpt(string(steps)))
		}
	}
	reply := e.reply()
	if reply.ModelFailure == "" && !finishWith(&reply, reply.Finish) {
		return sampler.Reply{}, brokenOff(e.raw, reply.Finish)
	}
	context := e.fields["context"]
	if contextPath != "" {
		context = e.at(contextPath)
	}
	if context != nil {
		var ok bool
		reply.Context, ok = readContext(context)
		if !ok && contextPath != "" {
			return sampler.Reply{}, fault.Refusal(
				"the context at %s must be a text, or a list of texts or documents, not %s",
				contextPath, httpcall.Excerpt(string(context)))
		}
	}
	return reply, nil
}

// reply passes over any field of another shape than it knows, as an agent's
// API may use the same name for something else.
func (e envelope) reply() sampler.Reply {
	reply := billedReply(nil, e.fields["usage"], nil)
	reply.Output = text.OfJSON(e.answer)
	reply.Finish = e.text(finishPath)
	if e.completion != nil {
		reply = *e.completion
	}
	texts := map[string]*string{
		"status":        &reply.Status,
		"model":         &reply.Model,
		"id":            &reply.ID,
		"reasoning":     &reply.Reasoning,
		"finish_reason": &reply.Finish,
	}
	if e.completion != nil && e.fields["choices"] == nil {
		// A response's status and reasoning describe the call, not an agent.
		clear(texts)
	}
	for name, into := range texts {
		_ = json.Unmarshal(e.fields[name], into)
	}
	if steps, ok := trajectory.ReadSteps(e.fields["steps"]); ok {
		reply.Steps = steps
	}
	reply.CostUSD = cmp.Or(readCost(e.fields["cost_usd"]), reply.CostUSD)
	return reply
}
