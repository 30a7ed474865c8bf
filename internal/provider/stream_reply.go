package provider

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A streamed is a reply that is being put together from its events.
type streamed struct {
	format replyFormat
	// seen, if set, is shown each event that is a JSON object.
	seen func(document)

	// reply holds all but the answer, the reasoning and the tokens.
	reply     sampler.Reply
	answer    timedText
	reasoning []byte
	// usage holds the counts of tokens as the service spells them, which may come in several events.
	usage map[string]json.RawMessage
	// calls holds the name that the stream gives each of the reply's steps.
	calls []string
	// stepStart holds the lengths of the answer, the reasoning and the steps when the latest step began.
	stepStart [3]int
	// newBlock says that the next text does not continue the last, and aside that it is no answer.
	newBlock, aside bool

	// needsEnd says that the stream's protocol marks its end. complete says that
	// it has done so, and over that nothing more is to come.
	needsEnd, complete, over bool
	// understood says that some event was known. The pieces come as bare text
	// if plain is set, and in objects if wrapped is.
	understood, plain, wrapped bool
	// unknown is the data of the first event that was not known.
	unknown string
}

// read takes in a stream. A stream that reports an error or ends early is no answer, whatever came before.
func (s *streamed) read(events iter.Seq2[event, error]) (sampler.Reply, error) {
	for e, err := range events {
		if err == nil {
			err = s.take(e)
		}
		if err != nil {
			return sampler.Reply{}, err
		}
		if s.over {
			break
		}
	}
	halfAnObject := s.plain && len(s.answer.pieces) == 1 && s.answer.text[0] == '{'
	switch {
	case s.unknown != "" && !s.understood:
		return sampler.Reply{}, fault.Refusal("the reply is a stream, and no event of it holds %s: %s; "+
			"set config.response_path to where each event has its piece of the answer",
			cmp.Or(s.piecePath(), "text in a known place"), httpcall.Excerpt(s.unknown))
	case !s.complete && (s.needsEnd || !s.understood || halfAnObject):
		return sampler.Reply{}, brokenOff(nil, "the stream ended before its last event")
	}
	reply := s.reply
	reply.Output = string(s.answer.text)
	reply.Reasoning = string(s.reasoning)
	if s.usage != nil {
		billed := billedReply(nil, []byte(valueJSON(s.usage)), []byte(valueJSON(reply.Tier)))
		reply.Usage, reply.Tier, reply.CostUSD = billed.Usage, billed.Tier, cmp.Or(reply.CostUSD, billed.CostUSD)
	} else if slices.Contains(standardTiers, reply.Tier) {
		reply.Tier = ""
	}
	return reply, nil
}

// piecePath is "" unless the suite says where an event has its piece of the answer.
func (s *streamed) piecePath() responsePath {
	if s.format.answer == wholeReply {
		return ""
	}
	return s.format.answer
}

// endNames are the names and types of the events with which applications end a stream.
var endNames = []string{"end", "done", "finish", "complete", "completed", "close", "message_end"}

func (s *streamed) take(e event) error {
	switch {
	case strings.TrimSpace(e.data) == "[DONE]":
		s.complete, s.over = true, true
		return nil
	case e.name == "error":
		return streamError(e.data)
	}
	d := newDocument([]byte(e.data))
	_, isObject := d.value.(map[string]any)
	var err error
	switch {
	case isObject && (!s.plain || e.name != "" || d.at(".error // .type") != nil):
		err = s.takeObject(e.name, d)
		s.wrapped = s.understood && !s.plain
	case slices.Contains(pieceNames, e.name) && e.data != "":
		err = s.takeText(e.name, d)
	default:
		s.unknown = cmp.Or(s.unknown, e.data)
	}
	if slices.Contains(endNames, e.name) {
		s.complete, s.over = true, true
	}
	return err
}

// takeText takes an event that is no JSON object: a piece of the answer, bare or as a JSON string.
func (s *streamed) takeText(name string, d document) error {
	data := string(d.raw)
	quoted, isQuoted := d.value.(string)
	switch {
	case !s.plain && d.value == nil && strings.HasPrefix(data, `{"`) && (s.understood || s.unknown != ""):
		return brokenOff(nil, "an event of the stream is cut short: "+data)
	case s.wrapped && name != langServeData:
		// Among JSON objects, text is a remark such as "ping".
		return nil
	case isQuoted && !s.plain:
		data = quoted
	default:
		s.plain = true
	}
	s.needsEnd = s.needsEnd || name == langServeData
	s.say(data)
	return nil
}

func (s *streamed) takeObject(name string, d document) error {
	if s.seen != nil {
		s.seen(d)
	}
	kind := cmp.Or(d.text("type"), d.text("event"), name)
	if failed := d.at("error"); kind == "error" || failed != nil && httpcall.BodyFault(d.raw) != nil {
		return streamError(string(d.raw))
	}
	if path := s.piecePath(); path != "" && d.at(path) != nil {
		s.add(d.text(path))
	}
	if context := d.at(cmp.Or(s.format.context, "context")); context != nil {
		if texts, ok := readContext(context); ok {
			s.reply.Context = append(texts[:0:0], append(s.reply.Context, texts...)...)
		}
	}
	return s.takeByProtocol(name, kind, d)
}

// streamError returns the fault of an event that reports one.
func streamError(data string) error {
	if err := httpcall.BodyFault([]byte(data)); err != nil {
		return err
	}
	d := newDocument([]byte(data))
	message := cmp.Or(d.text("errorText"), d.text("message"), d.text("detail"), d.text("content"), data, "no reason")
	wrapped := map[string]any{"message": message, "code": d.text(".code // .status_code")}
	return httpcall.BodyFault([]byte(valueJSON(map[string]any{"error": wrapped})))
}

// say adds a piece of the answer that a protocol has found, unless the suite says where the pieces are.
func (s *streamed) say(piece string) {
	if s.piecePath() == "" {
		s.add(piece)
	} else {
		s.unknown = cmp.Or(s.unknown, piece)
	}
}

func (s *streamed) add(piece string) {
	s.understood = true
	switch {
	case s.aside:
		s.think(piece)
	case s.newBlock && piece != "":
		s.answer.addAfterBreak(piece)
		s.newBlock = false
	default:
		s.answer.add(piece)
	}
}

func (s *streamed) think(piece string) { s.reasoning = append(s.reasoning, piece...) }

// step returns the step that the stream calls by that name, which is new if it has not used the name before.
func (s *streamed) step(call string) *sampler.Step {
	s.understood = true
	i := slices.Index(s.calls, call)
	if i < 0 {
		i = len(s.calls)
		s.calls = append(s.calls, call)
		s.reply.Steps = append(s.reply.Steps, sampler.Step{})
	}
	s.newBlock = true
	return &s.reply.Steps[i]
}

// count takes in some counts of tokens. A later count replaces an earlier one of its name.
func (s *streamed) count(usage json.RawMessage) {
	var counts map[string]json.RawMessage
	_ = json.Unmarshal(usage, &counts)
	for name, value := range counts {
		if s.usage == nil {
			s.usage = map[string]json.RawMessage{}
		}
		if text.OfJSON(value) != "" {
			s.usage[name] = value
		}
	}
}

// finish takes the reason for the reply's end.
func (s *streamed) finish(reason string) error {
	if !finishWith(&s.reply, reason) {
		return brokenOff(nil, reason)
	}
	return nil
}
