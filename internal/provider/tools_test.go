package provider

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat/internal/agent/mock"
	"github.com/driftstat/driftstat/internal/agent/mock/script"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

const weatherTools = `
tools:
  - {name: weather, description: Looks up the weather., result: sunny}
  - {name: clock, description: Tells the time., result: noon}`

// openWithTools opens a suite's own target, whose case "a" has the weather tools.
func openWithTools(t *testing.T, head string, args ...any) sampler.Target {
	t.Helper()
	s, err := load(t, t.TempDir(), fmt.Sprintf(head, args...)+weatherTools)
	if err != nil {
		t.Fatal(err)
	}
	target, err := OpenTarget(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// inTurn answers each call with the next of the bodies. One that starts with a status has it.
func inTurn(t *testing.T, bodies ...string) *server {
	var calls atomic.Int64
	return serve(t, func(w http.ResponseWriter, _ call) {
		body := bodies[min(int(calls.Add(1)), len(bodies))-1]
		status := 200
		if _, err := fmt.Sscan(body, &status); err == nil {
			_, body, _ = strings.Cut(body, " ")
		}
		respond(w, status, body)
	})
}

func sent(c call, path responsePath) string { return string(path.find([]byte(c.body))) }

func TestEveryAPIPassesTheOfficialClientsToolLoop(t *testing.T) {
	s, err := script.Read("../agent/mock/testdata/clients.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, head := range []string{openAIHead, responsesHead, anthropicHead} {
		server, err := mock.Serve(s, mock.Options{})
		if err != nil {
			t.Fatal(err)
		}
		reply := draw(t, openWithTools(t, head, server.URL()+"/v1"), ask("weather?"))
		_ = server.Close()
		if reply.Output != "It is sunny in Oslo." || reply.Status != "success" || reply.Calls != 2 || reply.Usage == nil {
			t.Errorf("%s: got %+v", head, reply)
		}
		sameJSON(t, reply.Steps, `[{"action": "weather", "arguments": "{\"city\":\"Oslo\",\"days\":2}", "result": "sunny"},
			{"action": "clock", "arguments": "{}", "result": "noon"}]`)
	}
}

const callsWeather = `{"role": "assistant", "content": null, "reasoning_content": "Look it up.", "tool_calls": [
	{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"},
	 "extra_content": {"google": {"thought_signature": "abc"}}}]}`

func completion(message string, cost float64) string {
	return fmt.Sprintf(`{"choices": [{"message": %s}], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "cost": %v}}`,
		message, cost)
}

func TestTheAssistantsMessageGoesBackWhole(t *testing.T) {
	s := inTurn(t, completion(callsWeather, 0.25), completion(`{"content": "Sunny."}`, 0.5))
	// go-openai's client would refuse tools for this name.
	head := "provider: openai\nmodel: gpt-6-sol\nconfig: {base_url: '%s', api: chat}"
	reply := draw(t, openWithTools(t, head, s.URL), ask("Hi"))
	sameJSON(t, sent(s.last(), "messages[1]"), callsWeather)
	sameJSON(t, sent(s.last(), "messages[2]"), `{"role": "tool", "tool_call_id": "c1", "content": "sunny"}`)
	if reply.Output != "Sunny." || *reply.CostUSD != 0.75 {
		t.Errorf("got %+v", reply)
	}
}

func TestALoopGoesOnFromWhereAFaultBrokeItOff(t *testing.T) {
	aborted := strings.Replace(completion(`{"content": "Su"}`, 1), `"message"`, `"finish_reason": "abort", "message"`, 1)
	s := inTurn(t, completion(callsWeather, 1), aborted, completion(`{"content": "Sunny."}`, 1))
	got := sample(t, openWithTools(t, openAIHead, s.URL), 0)
	if got.Reply.Output != "Sunny." || got.Attempts != 2 || got.Reply.Calls != 2 || len(s.seen()) != 3 {
		t.Errorf("got %+v in %d calls", got, len(s.seen()))
	}
	if *got.Reply.CostUSD != 3 || got.Reply.Usage.Input != 30 || len(got.Discarded) > 0 || sent(s.last(), "messages[3]") != "" {
		t.Errorf("the broken turn is not paid for once, or was sent back: %+v", got)
	}
}

func TestARejectedTurnFailsTheSampleAndKeepsItsSteps(t *testing.T) {
	const rejection = `400 {"error": {"message": "Bad call", "code": "tool_use_failed", "failed_generation": "<f"}}`
	reply := draw(t, openWithTools(t, openAIHead, inTurn(t, completion(callsWeather, 1), rejection).URL), ask("Hi"))
	if reply.ModelFailure == "" || reply.Output != "<f" || len(reply.Steps) != 1 || reply.Calls != 2 || *reply.CostUSD != 1 {
		t.Errorf("got %+v", reply)
	}
}

func TestAPausedTurnIsContinued(t *testing.T) {
	const searching = `[{"type": "text", "text": "It is "}, {"type": "server_tool_use", "id": "s", "name": "web_search"}]`
	paused := `{"stop_reason": "pause_turn", "usage": {"input_tokens": 9}, "content": ` + searching + `}`
	const rest = `{"stop_reason": "end_turn", "usage": {"input_tokens": 20}, "content": [{"type": "text", "text": "sunny."}]}`
	for _, opener := range []func(*testing.T, string, ...any) sampler.Target{open, openWithTools} {
		s := inTurn(t, paused, rest)
		reply := draw(t, opener(t, anthropicHead, s.URL), ask("Hi"))
		sameJSON(t, sent(s.last(), "messages"), `[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": `+searching+`}]`)
		if reply.Output != "It is sunny." || reply.Finish != "stop" || reply.Calls != 2 || reply.Usage.Input != 29 {
			t.Errorf("got %+v", reply)
		}
	}
	_, err := open(t, anthropicHead, inTurn(t, paused).URL).Draw(t.Context(), ask("Hi"))
	wantFault(t, err, fault.Permanent, "paused its turn 21 times")
}

func TestAReplyThatMissedItsSchemaFailsAndRunsNoTool(t *testing.T) {
	s := inTurn(t, `{"stop_reason": "schema_enforcement_failed", "usage": {"input_tokens": 9},
		"content": [{"type": "tool_use", "id": "t", "name": "weather", "input": {}}]}`)
	got := sample(t, openWithTools(t, anthropicHead, s.URL), 0)
	if got.Err != nil || !strings.Contains(got.Reply.ModelFailure, "schema") || got.Reply.Steps[0].Result != "" || len(s.seen()) != 1 {
		t.Errorf("got %+v in %d calls", got, len(s.seen()))
	}
}

func TestACasesToolsJoinThoseOfTheConfig(t *testing.T) {
	for head, reply := range modelAPIs {
		s := inTurn(t, reply)
		head = strings.Replace(head, "{", "{extra_body: {tools: [{type: web_search}]}, ", 1)
		draw(t, openWithTools(t, head, s.URL), ask("Hi"))
		sameJSON(t, sent(s.last(), `[.tools[] | .function.name // .name // .type]`), `["weather", "clock", "web_search"]`)
	}
}

func TestEachCallOfAToolLoopIsPricedByItsOwnLength(t *testing.T) {
	const usage = `"model": "claude-haiku-5-5", "usage": {"input_tokens": %d}`
	s := inTurn(t,
		fmt.Sprintf(`{"content": [{"type": "tool_use", "id": "t", "name": "clock", "input": {}}], `+usage+`}`, 10_000),
		fmt.Sprintf(`{"content": [{"type": "text", "text": "Noon"}], `+usage+`}`, 110_000))
	reply := draw(t, openWithTools(t, anthropicHead, s.URL), ask("Hi"))
	if got := fmt.Sprintf("%.4f", *reply.CostUSD); got != "0.0560" {
		t.Errorf("it cost %s, want 0.001 and five times 0.011", got)
	}
}
