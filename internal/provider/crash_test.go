package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

// openUnderTest opens a suite's own target, where open gives a judge.
func openUnderTest(t *testing.T, head string, args ...any) sampler.Target {
	t.Helper()
	s, err := load(t, t.TempDir(), fmt.Sprintf(head, args...))
	if err != nil {
		t.Fatal(err)
	}
	target, err := OpenTarget(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestAnApplicationsOwnFailureIsACrash(t *testing.T) {
	for reply, want := range map[string]string{
		`500 Internal Server Error`:                   "crash",
		`500 {"error": {"type": "rate_limit_error"}}`: "crash",
		`501 {}`:                    "crash",
		`200 {"error": "KeyError"}`: "crash",
		`200 {"output": "Ye", "finish_reason": "error"}`: "crash",
		`429 {}`: "service",
		`502 {}`: "service",
		`503 {}`: "service",
		`504 {}`: "service",
		`522 {}`: "service",
		`200 {"error": {"type": "overloaded_error"}}`:   "service",
		`400 {"error": "that is not a valid question"}`: "error",
	} {
		for _, head := range []string{httpHead, "provider: agent\nconfig: {url: '%s'}"} {
			_, err := openUnderTest(t, head, inTurn(t, reply).URL).Draw(t.Context(), ask("Hi"))
			got := "error"
			if fault.Crashed(err) && fault.Attempts(err) == 1 && !fault.Doubtful(err) {
				got = "crash"
			} else if fault.OfService(err) && fault.Attempts(err) > 1 {
				got = "service"
			}
			if err == nil || got != want {
				t.Errorf("%s: got %s (%v), want %s", reply, got, err, want)
			}
		}
	}
}

func TestA500OfAHostedModelOrAJudgeIsRetried(t *testing.T) {
	s := inTurn(t, `500 {}`)
	for _, target := range []sampler.Target{openUnderTest(t, openAIHead, s.URL), open(t, httpHead, s.URL)} {
		_, err := target.Draw(t.Context(), ask("Hi"))
		wantFault(t, err, fault.Transient, "HTTP 500")
	}
}

func TestADroppedConnectionIsACrashUnlessItWasAKeptOne(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, c call) {
		if strings.Contains(c.body, "drop") {
			panic(http.ErrAbortHandler)
		}
		respond(w, 200, `{"output": "Yes"}`)
	})
	target := openUnderTest(t, httpHead, s.URL)
	for i, wantCrash := range []bool{false, true, true} {
		draw(t, target, ask("Hi"))
		_, err := target.Draw(t.Context(), ask("drop"))
		if err == nil || fault.Crashed(err) != wantCrash || fault.Doubtful(err) != wantCrash {
			t.Errorf("drop %d: %v", i+1, err)
		}
	}
}

func TestARelayedModelReplyKeepsItsReasoningApart(t *testing.T) {
	for _, body := range []string{
		`{"object": "response", "status": "completed", "reasoning": {"effort": "low"}, "text": {"format": {"type": "text"}}, "output": [
			{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Paris?"}]},
			{"type": "message", "content": [{"type": "output_text", "text": "Lyon"}]}]}`,
		`{"type": "message", "stop_reason": "end_turn", "content": [
			{"type": "thinking", "thinking": "Paris?"}, {"type": "text", "text": "Lyon"}]}`,
	} {
		reply := draw(t, openUnderTest(t, httpHead, answering(t, 200, body).URL), ask("Hi"))
		sameJSON(t, reply, `{"output": "Lyon", "reasoning": "Paris?", "finish": "stop"}`)
	}
}
