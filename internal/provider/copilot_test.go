package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const copilotHead = "provider: copilot-studio\nconfig: {base_url: '%s/v3/directline', secret: '${COPILOT_DIRECT_LINE_SECRET}', quiet: 1, poll: 1}"

// A fakeDirectLine follows the Direct Line 3.0 reference, two activities to a
// page. It greets late, and replaces the id of the sender.
type fakeDirectLine struct {
	// answer holds the agent's activities. ASKED stands for the message's id,
	// TEXT for its text, and TURN for its number in the conversation.
	answer []string
	// interfere may answer a call first.
	interfere func(http.ResponseWriter, call) bool

	mu            sync.Mutex
	conversations [][]string
}

func (d *fakeDirectLine) open(t *testing.T) (sampler.Target, *server) {
	t.Setenv("COPILOT_DIRECT_LINE_SECRET", testKey)
	s := serve(t, d.handle)
	return open(t, copilotHead, s.URL), s
}

func (d *fakeDirectLine) handle(w http.ResponseWriter, c call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var n int
	_, notFound := fmt.Sscanf(c.URL.Path, "/v3/directline/conversations/c%d/activities", &n)
	switch {
	case d.interfere != nil && d.interfere(w, c):
	case c.Header.Get("Authorization") != "Bearer "+testKey:
		respond(w, 403, `{"error": {"code": "BadArgument", "message": "Invalid token or secret"}}`)
	case c.URL.Path == "/v3/directline/conversations" && c.Method == "POST":
		respond(w, 201, fmt.Sprintf(`{"conversationId": "c%d", "token": "t", "expires_in": 1800}`, len(d.conversations)))
		d.conversations = append(d.conversations, nil)
	case notFound != nil:
		respond(w, 404, "")
	case c.Method == "POST":
		id, text := fmt.Sprintf("c%d|%d", n, len(d.conversations[n])), text.OfJSON(responsePath("text").find([]byte(c.body)))
		turn := strconv.Itoa(1 + len(d.conversations[n])/(2+len(d.answer)))
		fill := strings.NewReplacer("ASKED", id, "TEXT", strings.Trim(strconv.Quote(text), `"`), "TURN", turn)
		for _, fields := range append([]string{
			`"type": "message", "from": {"id": "replaced"}, "text": "TEXT", "timestamp": "2026-01-01T00:00:00.1000000Z"`,
			`"type": "message", "from": {"id": "bot"}, "text": "Welcome!", "replyToId": "joined"`,
		}, d.answer...) {
			d.conversations[n] = append(d.conversations[n], fmt.Sprintf(`{"id": "c%d|%d", %s}`, n, len(d.conversations[n]), fill.Replace(fields)))
		}
		respond(w, 200, `{"id": "`+id+`"}`)
	default:
		from, _ := strconv.Atoi(strings.TrimPrefix(c.URL.Query().Get("watermark"), "+&"))
		page := d.conversations[n][from:min(from+2, len(d.conversations[n]))]
		if len(page) == 0 {
			respond(w, 200, `{"activities": [], "watermark": null}`)
		} else {
			respond(w, 200, fmt.Sprintf(`{"activities": [%s], "watermark": "+&%d"}`, strings.Join(page, ","), from+len(page)))
		}
	}
}

func botSays(text string) string {
	return `"type": "message", "from": {"id": "bot", "role": "bot"}, "replyToId": "ASKED", "timestamp": "2026-01-01T00:00:02.6000000Z", "text": "` + text + `"`
}

func botEvent(name, value string) string {
	return `"type": "event", "replyToId": "ASKED", "name": "` + name + `", "value": ` + value
}

const flowFailed = "The flow failed. Error code: FlowActionException. Conversation ID: c0. Time (UTC): 1/1/2026."

var copilotAnswers = []struct {
	answer []string
	want   string
}{
	{[]string{botSays("One"), botSays("Two"), botSays("Three"), `"type": "message", "text": "Four"`}, `"output": "One\n\nTwo\n\nThree\n\nFour"`},
	{[]string{`"type": "message", "text": "Unaddressed"`}, `"output": "Unaddressed"`},
	{[]string{`"type": "message", "text": "Hello again!"`, botSays("Yes")}, `"output": "Yes"`},
	{[]string{botSays("")}, `"output": ""`},
	{[]string{`"type": "endOfConversation", "replyToId": "ASKED"`}, `"output": ""`},
	{[]string{botSays("") + `, "attachments": [{"content": {"body":[]}}]`}, `"output": "{\"body\":[]}"`},
	{[]string{botSays("Error code: E42 means a paper jam.")}, `"output": "Error code: E42 means a paper jam."`},
	{[]string{botSays(flowFailed)}, `"output": "` + flowFailed + `", "status": "error", "logs": ["FlowActionException: ` + flowFailed + `"]`},
	{[]string{botEvent("FlowError", `"refused `+testKey+`"`)}, `"output": "", "status": "error", "logs": ["FlowError: refused [redacted]"]`},
	{[]string{`"type": "trace", "replyToId": "ASKED", "valueType": "ErrorTraceData", "value": {"errorCode": "FlowActionTimedOut", "errorMessage": "Slow"}`, botSays("Sorry")},
		`"output": "Sorry", "status": "error", "logs": ["FlowActionTimedOut: Slow"]`},
	{[]string{
		botEvent("DynamicPlanStepTriggered", `{"stepId": "1", "taskDialogId": "Lookup"}`),
		botEvent("DynamicPlanStepBindUpdate", `{"stepId": "1", "arguments": {"order":7}}`),
		botEvent("DynamicPlanStepFinished", `{"stepId": "1", "taskDialogId": "Lookup", "observation": "shipped"}`), botSays("Shipped"),
	}, `"output": "Shipped", "steps": [{"action": "Lookup", "arguments": "{\"order\":7}", "result": "shipped"}]`},
}

func TestCopilotGathersAnAnswerOverPages(t *testing.T) {
	for _, c := range copilotAnswers {
		target, _ := (&fakeDirectLine{answer: c.answer}).open(t)
		sameJSON(t, draw(t, target, ask("Hi")), `{"response_id": "c0", "finish": "stop", `+c.want+`}`)
	}
}

func TestCopilotTakesTurnsInANewConversation(t *testing.T) {
	target, s := (&fakeDirectLine{answer: []string{botSays("TURN: TEXT")}}).open(t)
	if len(s.seen()) > 0 {
		t.Error("Open made a call")
	}
	for _, id := range []string{"c0", "c1"} {
		if got := draw(t, target, chat); got.Output != "2: Who am I?" || got.ID != id || got.Latency != 5*time.Second {
			t.Errorf("got %+v", got)
		}
	}
	if got := text.OfJSON(responsePath("text").find([]byte(s.seen()[1].body))); got != "Be brief.\n\nI am Alex." {
		t.Errorf("began with %q", got)
	}
}

func TestCopilotWaitsOutAPauseAndAThrottledPoll(t *testing.T) {
	polls := 0
	d := &fakeDirectLine{answer: []string{botSays("One moment"), botSays("More"), botSays("Done")}}
	d.interfere = func(w http.ResponseWriter, c call) bool {
		if c.Method == "GET" {
			polls++
		}
		w.Header().Set("Retry-After", "0")
		switch polls {
		case 3:
			respond(w, 429, "")
		case 4, 5:
			respond(w, 200, `{"activities": []}`)
		}
		return polls >= 3 && polls <= 5
	}
	_, s := d.open(t)
	got := draw(t, open(t, strings.Replace(copilotHead, "quiet: 1", "quiet: 500", 1), s.URL), ask("Hi"))
	if got.Output != "One moment\n\nMore\n\nDone" || len(d.conversations) != 1 {
		t.Errorf("got %q in %d conversations", got.Output, len(d.conversations))
	}
}

func TestCopilotFaults(t *testing.T) {
	for _, c := range []struct {
		call   string
		status int
		body   string
		kind   fault.Kind
		words  string
	}{
		{"POST conversations", 429, "", fault.Throttled, "HTTP 429"},
		{"POST conversations", 403, `{"error": {"message": "No ` + testKey + `"}}`, fault.Fatal, "No [redacted]; check the API key and what it may use; an agent in Europe"},
		{"POST conversations", 200, `{"error": {"message": "Down"}}`, fault.Transient, "Down"},
		{"POST conversations", 200, ``, fault.Permanent, "no conversation"},
		{"POST activities", 502, `{"error": {"code": "BotError", "message": "Bot returned an error"}}`, fault.Transient, "Bot returned"},
		{"GET activities", 200, `<html>`, fault.Permanent, "no activities"},
	} {
		target, _ := (&fakeDirectLine{interfere: func(w http.ResponseWriter, got call) bool {
			method, path, _ := strings.Cut(c.call, " ")
			hit := got.Method == method && strings.HasSuffix(got.URL.Path, path)
			if hit {
				respond(w, c.status, c.body)
			}
			return hit
		}}).open(t)
		_, err := target.Draw(t.Context(), ask("Hi"))
		wantFault(t, err, c.kind, c.words)
	}
	for code, kind := range map[string]fault.Kind{"GenAIToolPlannerRateLimitReached": fault.Throttled, "SystemError": fault.Transient, "EnforcementMessageC2": fault.Fatal} {
		target, _ := (&fakeDirectLine{answer: []string{botSays(strings.Replace(flowFailed, "FlowActionException", code, 1))}}).open(t)
		_, err := target.Draw(t.Context(), ask("Hi"))
		wantFault(t, err, kind, code)
	}
}

func TestCopilotRefusesASharedConversation(t *testing.T) {
	d := &fakeDirectLine{answer: []string{botSays("Yes")}}
	target, _ := d.open(t)
	draw(t, target, ask("Hi"))
	d.mu.Lock()
	d.conversations = nil
	d.mu.Unlock()
	_, err := target.Draw(t.Context(), ask("Hi"))
	wantFault(t, err, fault.Fatal, "same conversation twice")
}

func TestCopilotTakesNoGreetingForAnAnswer(t *testing.T) {
	target, _ := new(fakeDirectLine).open(t)
	if got := sample(t, target, 100*time.Millisecond); !errors.Is(got.Err, context.DeadlineExceeded) {
		t.Errorf("got %+v", got)
	}
}

func FuzzCopilotTurn(f *testing.F) {
	for _, c := range copilotAnswers {
		f.Add("[{" + strings.Join(c.answer, "}, {") + "}]")
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var page []activity
		_ = json.Unmarshal([]byte(raw), &page)
		turn, reply := copilotTurn{id: "ASKED", user: "us", sent: time.Now()}, sampler.Reply{}
		if turn.add(page); turn.answered() && turn.addTo(&reply) == nil && reply.Latency < 0 {
			t.Errorf("%s took %v", raw, reply.Latency)
		}
	})
}
