package provider

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/sampler"
)

const loggedMessages = `[
	{"role":"system","content":"Be brief."},
	{"role":"user","content":[{"type":"text","text":"See"},
		{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}},
		{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,BBBB"}}]},
	{"role":"assistant","content":null,"tool_calls":[
		{"id":"c1","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}},
		{"id":"c2","type":"function","function":{"name":"g","arguments":"{}"}}]},
	{"role":"tool","content":"one","tool_call_id":"c1"},
	{"role":"tool","content":"two","tool_call_id":"c2"}]`

func TestFilesAndToolCallsReachEachAPIInItsOwnShape(t *testing.T) {
	var request sampler.Request
	if err := json.Unmarshal([]byte(loggedMessages), &request.Messages); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ head, key, want string }{
		{"provider: openai\nmodel: m\nconfig: {base_url: %s}", "messages", loggedMessages},
		{"provider: http\nconfig: {url: %s}", "messages", loggedMessages},
		{"provider: http\nconfig: {url: %s, body: {history: '{{messages}}'}}", "history", loggedMessages},
		{"provider: openai\nmodel: m\nconfig: {base_url: %s, api: responses}", "input", `[
			{"role":"system","content":"Be brief."},
			{"role":"user","content":[{"type":"input_text","text":"See"},
				{"type":"input_image","image_url":"data:image/png;base64,AAAA","detail":"auto"},
				{"type":"input_file","filename":"a.pdf","file_data":"data:application/pdf;base64,BBBB"}]},
			{"type":"function_call","call_id":"c1","name":"f","arguments":"{\"a\":1}"},
			{"type":"function_call","call_id":"c2","name":"g","arguments":"{}"},
			{"type":"function_call_output","call_id":"c1","output":"one"},
			{"type":"function_call_output","call_id":"c2","output":"two"}]`},
		{"provider: anthropic\nmodel: m\nconfig: {base_url: %s}", "messages", `[
			{"role":"user","content":[{"type":"text","text":"See"},
				{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}},
				{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"BBBB"}}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{"a":1}},
				{"type":"tool_use","id":"c2","name":"g","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":[{"type":"text","text":"one"}]},
				{"type":"tool_result","tool_use_id":"c2","content":[{"type":"text","text":"two"}]}]}]`},
	} {
		server := answering(t, 200, "{}")
		_, _ = open(t, c.head, server.URL).Draw(t.Context(), request) // only the request matters
		var body map[string]any
		if err := json.Unmarshal([]byte(server.last().body), &body); err != nil {
			t.Fatal(err)
		}
		sameJSON(t, body[c.key], c.want)
	}
}

func TestAFileThatTheTargetWouldNotSeeIsRefused(t *testing.T) {
	const url = "http://127.0.0.1:1"
	for head, want := range map[string]string{
		"provider: agent\nconfig: {url: " + url + "}":                           "give the file's content as text",
		"provider: http\nconfig: {url: " + url + ", body: {q: '{{prompt}}'}}":   `put "{{messages}}" in the config's body`,
		"provider: http\nconfig: {url: " + url + ", body: {q: '{{messages}}'}}": "<nil>",
		"provider: command\nconfig: {command: [go]}":                            "add input: json",
		"provider: command\nconfig: {command: [go], input: json}":               "<nil>",
		"provider: anthropic\nmodel: m\nconfig: {base_url: " + url + "}":        "send a transcript",
	} {
		s, err := load(t, t.TempDir(), head)
		if err != nil {
			t.Fatal(err)
		}
		sound := sampler.Part{Kind: sampler.AudioPart, MediaType: "audio/wav", Data: "AAAA"}
		s.Cases[0].Messages[0] = sampler.NewMessage("user", sampler.Body{Parts: []sampler.Part{sound}})
		if _, err := OpenTarget(t.Context(), s); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", head, err)
		}
	}
}
