package provider

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

type flushEachByte struct{ http.ResponseWriter }

func (w flushEachByte) Write(p []byte) (int, error) {
	for i := range p {
		_, _ = w.ResponseWriter.Write(p[i : i+1])
		w.ResponseWriter.(http.Flusher).Flush()
	}
	return len(p), nil
}

func trickling(t *testing.T, contentType, body string) *server {
	return serve(t, func(w http.ResponseWriter, _ call) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(flushEachByte{w}, body)
	})
}

// events frames each line as a server-sent event. A line may start with its name and a tab.
func events(lines string) (body string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		if name, data, named := strings.Cut(line, "\t"); named {
			body += "event: " + name + "\n"
			line = data
		}
		body += "data: " + line + "\n\n"
	}
	return body
}

const sseType = "text/event-stream; charset=utf-8"

// A protocol has a stream whose answer is whole only once the text endsWith has come.
var protocols = map[string]struct{ contentType, body, endsWith, want string }{
	"OpenAI chat": {sseType, ": keep-alive\n\n" + events(`
		{"id": "c1", "model": "m", "choices": [{"delta": {"role": "assistant", "content": "", "reasoning_content": "Hm"}}]}
		{"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "t", "function": {"name": "f", "arguments": "{\"a\""}}]}}]}
		{"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": ":1}"}}]}}]}
		{"choices": [{"delta": {"content": "Café 3"}, "finish_reason": null}]}
		{"choices": [{"delta": {"content": "0"}}]}
		{"choices": [{"delta": {}, "finish_reason": "length"}]}
		{"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
		[DONE]`), `"length"}]}`,
		`{"output": "Café 30", "reasoning": "Hm", "finish": "length", "model": "m", "response_id": "c1",
			"usage": {"input": 7, "output": 2}, "steps": [{"action": "f", "arguments": "{\"a\":1}"}]}`},
	"Responses": {sseType, events(`
		response.created	{"type": "response.created", "response": {"status": "in_progress", "error": null}}
		{"type": "response.output_item.added", "item": {"type": "message", "phase": "commentary"}}
		{"type": "response.output_text.delta", "delta": "Hm"}
		{"type": "response.output_item.added", "item": {"type": "message"}}
		{"type": "response.output_text.delta", "delta": "Café 3"}
		{"type": "response.output_text.delta", "delta": "0"}
		{"type": "response.output_text.done", "text": "Café 30"}
		{"type": "response.completed", "response": {"id": "r1", "status": "completed", "usage": {"input_tokens": 7, "output_tokens": 2}}}`),
		`2}}}`, `{"output": "Café 30", "reasoning": "Hm", "finish": "stop", "response_id": "r1", "usage": {"input": 7, "output": 2}}`},
	"Anthropic": {sseType, events(`
		message_start	{"type": "message_start", "message": {"id": "m1", "content": [], "usage": {"input_tokens": 7, "output_tokens": 1}}}
		ping	{"type": "ping"}
		{"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm"}}
		{"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}
		{"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Café 3"}}
		{"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "0"}}
		{"type": "content_block_start", "index": 2, "content_block": {"type": "tool_use", "name": "f", "input": {}}}
		{"type": "content_block_delta", "index": 2, "delta": {"type": "input_json_delta", "partial_json": "{}"}}
		{"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": null, "output_tokens": 2}}
		message_stop	{"type": "message_stop"}`), `"message_stop"}`,
		`{"output": "Café 30", "reasoning": "Hm", "finish": "tool_calls", "response_id": "m1",
			"usage": {"input": 7, "output": 2}, "steps": [{"action": "f", "arguments": "{}"}]}`},
	"Vercel, with a step that is withdrawn": {sseType, events(`
		{"type": "start"}
		{"type": "start-step"}
		{"type": "text-delta", "id": "a", "delta": "Order 4"}
		{"type": "start-step"}
		{"type": "reasoning-delta", "delta": "Hm"}
		{"type": "text-delta", "id": "b", "delta": "Wrong"}
		{"type": "tool-input-available", "toolCallId": "t", "toolName": "delete", "input": {}}
		{"type": "reset-step"}
		{"type": "text-delta", "id": "c", "delta": "Café 3"}
		{"type": "data-status", "data": {"text": "working"}}
		{"type": "text-delta", "id": "c", "delta": "0"}
		{"type": "finish"}
		[DONE]`), `"finish"}`, `{"output": "Order 4\n\nCafé 30"}`},
	"Vercel's version 4": {"text/plain", `f:{"messageId":"m"}
9:{"toolCallId":"t","toolName":"f","args":{}}
a:{"toolCallId":"t","result":"100%"}
0:"Café 3"
0:"0"
d:{"finishReason":"stop"}
`, `"stop"}`, `{"output": "Café 30", "finish": "stop", "steps": [{"action": "f", "arguments": "{}", "result": "100%"}]}`},
	"LangServe's strings, with CRLF": {sseType, strings.ReplaceAll(events(`
		metadata	{"run_id": "r"}
		data	""
		data	"Café 3"
		data	"0"`)+"event: end\n\n", "\n", "\r\n"), "event: end", `{"output": "Café 30"}`},
	"LangServe's messages": {sseType, events(`
		data	{"context": [{"page_content": "Policy"}]}
		data	{"content": "Café 3", "type": "AIMessageChunk"}
		data	{"content": [{"type": "text", "text": "0"}], "type": "AIMessageChunk"}`) + "event: end\n\n",
		"event: end", `{"output": "Café 30", "context": ["Policy"]}`},
	"Ollama": {"application/x-ndjson", `{"message": {"content": "Café 3"}, "done": false}
{"message": {"content": "0"}, "done": false}
{"message": {"content": ""}, "done": true, "done_reason": "stop"}
`, `"stop"}`, `{"output": "Café 30", "finish": "stop"}`},
}

// readStream reads a body with no server, one byte at a time.
func readStream(contentType, body string) (sampler.Reply, error) {
	reader := bufio.NewReader(iotest.OneByteReader(strings.NewReader(body)))
	cut := framingOf(&http.Response{Header: http.Header{"Content-Type": {contentType}}}, reader)
	if cut == nil {
		return sampler.Reply{}, io.ErrUnexpectedEOF
	}
	return new(streamed).read(cut(reader))
}

func TestEachProtocolIsPutTogetherFromSingleBytes(t *testing.T) {
	for name, p := range protocols {
		t.Run(name, func(t *testing.T) {
			reply, err := readStream(p.contentType, p.body)
			if err != nil {
				t.Fatal(err)
			}
			sameJSON(t, reply, p.want)
			s := trickling(t, p.contentType, p.body)
			for _, head := range []string{httpHead, httpHead + "  response_path: .", "provider: agent\nconfig: {url: '%s'}"} {
				reply := draw(t, openUnderTest(t, head, s.URL), ask("Hi"))
				if reply.FirstTextMS <= 0 {
					t.Errorf("no time to the first text: %+v", reply)
				}
				reply.FirstTextMS = 0
				sameJSON(t, reply, p.want)
			}
		})
	}
}

func TestAStreamThatIsCutAtAnyByteIsNoAnswer(t *testing.T) {
	for name, p := range protocols {
		for length := range strings.LastIndex(p.body, p.endsWith) + len(p.endsWith) {
			if reply, err := readStream(p.contentType, p.body[:length]); err == nil {
				t.Errorf("%s, cut to %q, gave %+v", name, p.body[max(0, length-30):length], reply)
			}
		}
	}
}

func TestAStreamThatReportsAnErrorIsNoAnswer(t *testing.T) {
	for failure, isCrash := range map[string]bool{
		`{"error": {"message": "It broke."}}`:                                          true,
		`{"type": "error", "errorText": "It broke."}`:                                  true,
		`{"type": "abort", "reason": "It broke."}`:                                     true,
		`{"type": "response.failed", "response": {"error": {"message": "It broke."}}}`: true,
		"error\t" + `{"status_code": 500, "message": "It broke."}`:                     true,
		"error\tIt broke.": true,
		`{"type": "error", "error": {"type": "overloaded_error", "message": "It broke."}}`:        false,
		`{"type": "error", "code": "rate_limit_exceeded", "message": "It broke.", "param": null}`: false,
	} {
		for _, start := range []string{`{"choices": [{"delta": {"content": "Yes"}}]}`, "Yes"} {
			if start == "Yes" && !strings.Contains(failure, "error") {
				continue
			}
			s := trickling(t, sseType, events(start+"\n"+failure+"\n[DONE]"))
			reply, err := openUnderTest(t, httpHead, s.URL).Draw(t.Context(), ask("Hi"))
			if err == nil || fault.Crashed(err) != isCrash || fault.OfService(err) == isCrash ||
				!strings.Contains(err.Error(), "It broke.") || reply.Output != "" {
				t.Errorf("%s after %s: got %+v, %v", failure, start, reply, err)
			}
		}
	}
}

func TestAnApplicationsOwnStreams(t *testing.T) {
	for _, c := range []struct{ contentType, body, config, want string }{
		{sseType, "data: You have\n\ndata:  3\n\ndata: 0\ndata: {}\n\ndata: {}", "", "You have 30\n{}{}"},
		{"text/plain", events(`"You have 3"` + "\n" + `"0"`), "", "You have 30"},
		{sseType, events(`{"type": "status", "content": "Searching"}
			{"type": "token", "content": "You have 3"}
			ping
			{"type": "token", "content": "0"}
			{"type": "done", "content": "You have 30"}`), "", "You have 30"},
		{sseType, events(`{"v": {"t": "You have 3"}, "text": "no"}` + "\n" + `{"v": {"t": "0"}}`), "response_path: v.t", "You have 30"},
		{"text/plain; charset=utf-8", "You have 30", "", "You have 30"},
		{"text/plain", `{"days": 30}`, "response_path: .", `{"days": 30}`},
		{"text/plain", `{"output": "You have 30"}`, "", "You have 30"},
	} {
		target := openUnderTest(t, httpHead+"  %s", trickling(t, c.contentType, c.body).URL, c.config)
		if got := draw(t, target, ask("Hi")).Output; got != c.want {
			t.Errorf("%q gave %q", c.body, got)
		}
	}
}

func TestAStreamWithNoKnownTextSaysWhatToSet(t *testing.T) {
	for config, body := range map[string]string{
		"":                   events(`{"v": "Yes"}` + "\n[DONE]"),
		"response_path: .":   events(`{"v": "Yes"}`),
		"response_path: a.b": protocols["Anthropic"].body[:strings.Index(protocols["Anthropic"].body, `data: {"type": "content_block_start", "index": 2`)],
	} {
		_, err := openUnderTest(t, httpHead+"  %s", trickling(t, sseType, body).URL, config).Draw(t.Context(), ask("Hi"))
		wantFault(t, err, fault.Permanent, "to where each event has its piece")
	}
}

func TestAnApplicationThatOnceMarkedItsEndMustAlways(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, c call) {
		w.Header().Set("Content-Type", sseType)
		_, _ = io.WriteString(w, events(`{"token": "Yes"}`))
		if strings.Contains(c.body, "whole") {
			_, _ = io.WriteString(w, events("[DONE]"))
			// The end does not wait for the server to close the stream.
			w.(http.Flusher).Flush()
			<-c.Context().Done()
		}
	})
	target := openUnderTest(t, httpHead, s.URL)
	draw(t, target, ask("whole"))
	if _, err := target.Draw(t.Context(), ask("short")); !fault.Crashed(err) {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstTextIsTheAnswers(t *testing.T) {
	for pieces, want := range map[string]float64{
		"Yes|.": 1000, "| |\n|Yes": 4000, "<think>Yes|</think>|\n|Yes|.": 4000, "|<think>Hm": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			var answer timedText
			start := time.Now()
			for piece := range strings.SplitSeq(pieces, "|") {
				time.Sleep(time.Second)
				answer.add(piece)
			}
			if got := answer.firstTextMS(start); got != want {
				t.Errorf("%q: got %v ms, want %v", pieces, got, want)
			}
		})
	}
}

func FuzzStream(f *testing.F) {
	for _, p := range protocols {
		f.Add(p.contentType, p.body)
	}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		if reply, err := readStream(contentType, body); err != nil && reply.Output != "" {
			t.Errorf("an answer came with %v", err)
		}
	})
}
