package provider

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/sampler"
)

// converse says the prompts in turn, as one conversation, and returns the last answer.
func converse(t *testing.T, target sampler.Target, session string, prompts ...string) (answer string) {
	t.Helper()
	r := sampler.Request{Session: session}
	for _, prompt := range prompts {
		r.Messages = append(r.Messages, sampler.Message{Role: "user", Content: prompt})
		answer = draw(t, target, r).Output
		r.Messages = append(r.Messages, sampler.Message{Role: "assistant", Content: answer})
	}
	return answer
}

func TestWhatAServerIssuesIsSentBack(t *testing.T) {
	for name, c := range map[string]struct{ config, header, body string }{
		"in the body": {`body: {q: "{{prompt}}", conversation_id: "{{session_id}}"}`, "", `{"output": TEXT, "conversationId": "ID"}`},
		"as a number": {`body: {q: "{{prompt}}", conversation_id: "{{session_id}}"}`, "", `{"output": TEXT, "conversation_id": ID}`},
		"in a header": {`body: {q: "{{prompt}}"}, headers: {X-Thread: "{{session_id}}"}`, "X-Thread: ID", `{"output": TEXT}`},
		"in a stream": {`body: {q: "{{prompt}}", conversation_id: "{{session_id}}"}`, "", events(`{"type": "meta", "conversation_id": "ID"}` + "\n" + `{"token": TEXT}`)},
		"at a path":   {`body: {q: "{{prompt}}", conversation_id: "{{session_id}}"}, session_path: meta.id`, "", `{"output": TEXT, "meta": {"id": "ID"}}`},
		"as a cookie": {`body: {q: "{{prompt}}"}`, "Set-Cookie: connect.sid=ID; Path=/", `{"output": TEXT}`},
	} {
		t.Run(name, func(t *testing.T) {
			histories := map[string][]string{}
			s := serve(t, func(w http.ResponseWriter, call call) {
				request := newDocument([]byte(call.body))
				id := cmp.Or(request.text("conversation_id"), call.Header.Get("X-Thread"),
					strings.TrimPrefix(call.Header.Get("Cookie"), "connect.sid="))
				if histories[id] == nil {
					if id != "" && name == "at a path" {
						t.Errorf("an id that it did not issue: %s", id)
					}
					id = fmt.Sprint(len(histories) + 1)
				} else if name == "as a number" && string(request.at("conversation_id")) != id {
					t.Errorf("the id came back as text: %s", call.body)
				}
				histories[id] = append(histories[id], request.text("q"))
				fill := strings.NewReplacer("ID", id, "TEXT", valueJSON(strings.Join(histories[id], "|"))).Replace
				if header, value, ok := strings.Cut(fill(c.header), ": "); ok {
					w.Header().Set(header, value)
				}
				_, _ = io.WriteString(w, fill(c.body))
			})
			target := openUnderTest(t, "provider: http\nconfig: {url: '%s', %s}", s.URL, c.config)
			for _, session := range []string{"one", "two"} {
				if got := converse(t, target, session, "a", "b", "c"); got != "a|b|c" {
					t.Errorf("it remembers %q", got)
				}
			}
			if got := draw(t, target, ask("d")).Output; got != "d" {
				t.Errorf("a new sample heard %q", got)
			}
		})
	}
}

func TestAReplysOwnIDAndABalancersCookieNameNoConversation(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ call) {
		w.Header().Set("Set-Cookie", "AWSALB=7")
		respond(w, 200, `{"output": "Yes", "id": "r1", "thread_id": "t1"}`)
	})
	converse(t, openUnderTest(t, `provider: http`+"\n"+`config: {url: '%s', body: {q: "{{prompt}}", id: "{{session_id}}"}}`, s.URL), "ours", "a", "b")
	sameJSON(t, s.last().body, `{"q": "b", "id": "ours"}`)
	converse(t, openUnderTest(t, `provider: http`+"\n"+`config: {url: '%s', body: {q: "{{prompt}}"}}`, s.URL), "ours", "a", "b")
	if sameJSON(t, s.last().body, `{"q": "user: a\n\nassistant: Yes\n\nuser: b"}`); s.last().Header.Get("Cookie") != "AWSALB=7" {
		t.Errorf("the cookie was not sent back: %v", s.last().Header)
	}
}
