package sampler

import (
	"encoding/json"
	"testing"
)

func TestAMessageKeepsTheShapeOfOpenAIsChatAPI(t *testing.T) {
	for form, content := range map[string]string{
		`{"role":"user","content":"a"}`:                         "a",
		`{"role":"user","content":""}`:                          "",
		`{"role":"tool","content":"10:30","tool_call_id":"c1"}`: "10:30",
		`{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"f","arguments":"{}"}}]}`:                "[call f {}]",
		`{"role":"user","content":[{"type":"text","text":"a"},{"type":"image_url","image_url":{"url":"https://x.example/a.png","detail":"low"}}]}`: "a\n[image https://x.example/a.png]",
		`{"role":"user","content":[{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,a"}}]}`:                      "[file a.pdf e8b7be43]",
		`{"role":"user","content":[{"type":"input_audio","input_audio":{"data":"a","format":"mp3"}}]}`:                                             "[audio audio/mpeg e8b7be43]",
	} {
		var m Message
		if err := json.Unmarshal([]byte(form), &m); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(m); string(again) != form || m.Content != content {
			t.Errorf("%s came back as %s, and reads %q", form, again, m.Content)
		}
	}
}
