package suite

import (
	"strings"
	"testing"
)

func asCell(content string) string { return `"` + strings.ReplaceAll(content, `"`, `""`) + `"` }

func TestALoggedConversationIsSentAsMessagesInAnyShape(t *testing.T) {
	const want = `[{"role":"user","content":"Free?"},{"role":"assistant","content":null,"tool_calls":[{"id":"call_1","type":"function",` +
		`"function":{"name":"find","arguments":"{\"day\":5}"}}]},{"role":"tool","content":"ten","tool_call_id":"call_1"}]`
	const call = `"tool_calls":[{"name":"find","args":{"day":5},"id":"call_1"}]`
	for shape, logged := range map[string]string{
		"OpenAI": want,
		"older OpenAI": `[{"role":"user","content":"Free?","id":7},{"role":"assistant","content":null,"refusal":null,` +
			`"function_call":{"name":"find","arguments":"{\"day\":5}"}},{"role":"function","name":"find","content":"ten"}]`,
		"Responses": `[{"type":"message","role":"user","content":[{"type":"input_text","text":"Free?"}]},{"type":"reasoning"},` +
			`{"type":"function_call","call_id":"call_1","name":"find","arguments":"{\"day\":5}"},{"type":"function_call_output","call_id":"call_1","output":"ten"}]`,
		"Anthropic": `[{"role":"user","content":"Free?"},{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},` +
			`{"type":"tool_use","id":"call_1","name":"find","input":{"day":5}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"call_1","content":"ten"}]}]`,
		"LangChain":         `{"messages":[{"type":"human","content":"Free?","name":null},{"type":"ai","content":"",` + call + `},{"type":"tool","content":"ten","tool_call_id":"call_1"}]}`,
		"LangChain's dicts": `[{"type":"human","data":{"content":"Free?"}},{"type":"ai","data":{"content":"",` + call + `}},{"type":"tool","data":{"content":"ten"}}]`,
		"LangChain's dumps": `[{"lc":1,"id":["schema","HumanMessage"],"kwargs":{"content":"Free?"}},{"lc":1,"id":["AIMessage"],"kwargs":{"content":"",` +
			`"additional_kwargs":{` + call + `}}},{"lc":1,"id":["ToolMessage"],"kwargs":{"content":"ten"}}]`,
		"Python": `[{'role': 'user', 'content': 'Free?'}, {'role': 'ai', 'content': None, ` + call + `}, {'role': 'tool', 'content': 'ten'}]`,
	} {
		c := withFile("prompt: '{{input}}'", "t.csv", "input\n"+asCell(logged)).mustLoad(t).Cases[0]
		equal(t, shape+" in a cell", encoded(c.Messages), want)
		c = withFile("", "t.jsonl", `{"prompt":`+encoded(logged)+"}").mustLoad(t).Cases[0]
		equal(t, shape+" in a string", encoded(c.Messages), want)
	}
	for _, logged := range []string{
		`[["system","a"],["human","b"]]`, `[{"from":"system","value":"a"},{"from":"human","value":"b"}]`,
		`[{"role":"system","parts":[{"text":"a"}]},{"role":"user","parts":[{"text":"b"}]}]`,
	} {
		equal(t, logged, sent(withFile("", "t.jsonl", `{"messages":`+logged+"}").mustLoad(t).Cases[0]), "system: a | user: b")
	}
	s := files{"s.yaml": `prompt: '[{"role": "user", "content": "{{q}}"}]'` + "\ntests: [vars: {q: 'a \"b\"'}]"}.mustLoad(t)
	equal(t, "a template in JSON", sent(s.Cases[0]), `user: a "b"`)
}

func TestWhatLooksLikeMessagesIsNeverSentAsText(t *testing.T) {
	for logged, want := range map[string]string{
		`[{"role":"user","content":"a"},{"note":"b"}]`:                           "t.csv:2: a message needs a role and content",
		`[{"role":"user","content":"a"},{"role":"critic","content":"b"}]`:        `role must be one of`,
		`[{"role":"tool","content":"a","tool_call_id":"x"}]`:                     "this tool's result answers no call",
		`[{"role":"user","content":[{"type":"video","video":"x"}]}]`:             `a content part of the type "video" cannot be sent`,
		`[{"role":"user","content":[{"type":"image_url","image_url":"a.png"}]}]`: `this image part has "a.png" where its file should be`,
		`[{"role":"user","content":"a","images":["AAAA"]}]`:                      "a message's images is not read",
		`[{"role":"user","content":"cut sh`:                                      "this looks like a list of messages, but is not valid JSON",
		`[HumanMessage(content='a')]`:                                            "this looks like a list of messages",
	} {
		withFile("prompt: '{{input}}'", "t.csv", "input\n"+asCell(logged)).wantRefusal(t, want)
	}
	const row = `{"prompt":[{"role":"user","content":"a"}]}`
	withFile("prompt: 'Be brief. {{prompt}}'", "t.jsonl", row).wantRefusal(t, `make "{{prompt}}" an item of messages`)
	withFile("messages: [{role: user, content: '{{prompt}}'}]", "t.jsonl", row).wantRefusal(t, "would send as one text")
	s := withFile("messages: [{role: system, content: s}, '{{prompt}}']", "t.jsonl", row).mustLoad(t)
	equal(t, "the remedy", sent(s.Cases[0]), "system: s | user: a")
	s = withFile("prompt: 'Grade {{prompt | tojson}}'", "t.jsonl", row).mustLoad(t)
	equal(t, "the other remedy", sent(s.Cases[0]), `user: Grade [{"content": "a", "role": "user"}]`)
}

func TestARowsFinalAnswerIsHeldBack(t *testing.T) {
	const asked = `{"messages":[{"role":"user","content":"q"},`
	for _, c := range [][3]string{
		{"", asked + `{"role":"assistant","content":"a","weight":1}]}`, `user: q ["a"] `},
		{"", asked + `{"role":"assistant","content":"a"}],"golden":"own"}`, `user: q ["own"] `},
		{"messages: ['{{messages}}']", asked + `{"role":"assistant","content":"a"}]}`, `user: q ["a"] `},
		{"", asked + `{"role":"assistant","tool_calls":[{"function":{"name":"f"}}]}],"tools":[{"type":"function","function":{"name":"f"}}]}`, `user: q null uses_tool "f"`},
		{"", asked + `{"role":"assistant","content":"{","prefix":true}]}`, `user: q | assistant: { null `},
		{"messages: [{role: user, content: '{{q}}'}, {role: assistant, content: '{'}]", `{"q":"q"}`, `user: q | assistant: { null `},
	} {
		got := withFile(c[0], "t.jsonl", c[1]).mustLoad(t).Cases[0]
		equal(t, c[1], sent(got)+" "+encoded(got.Goldens)+" "+checkNames(got), c[2])
	}
}

const (
	pngFile = "\x89PNG\r\n\x1a\n"
	pngURL  = "data:image/png;base64,iVBORw0KGgo="
)

func TestImagesAndDocumentsBecomeParts(t *testing.T) {
	const want = `[{"role":"user","content":[{"type":"text","text":"See "},{"type":"image_url","image_url":{"url":"` + pngURL + `"}}]}]`
	const see = "{type: text, text: 'See '}, "
	for _, test := range []string{
		"{prompt: 'See {{a}}', vars: {a: 'file://a.png'}}",
		"{prompt: 'See {{a.b}}', vars: {a: {b: '" + pngURL + "'}}}",
		"{prompt: 'See {% for x in a %}{{x}}{% endfor %}', vars: {a: ['file://a.png']}}",
		"{prompt: [" + see + "'file://a.png']}",
		"{messages: [{role: user, content: [" + see + "{type: image_url, image_url: {url: 'file://a.png'}}]}]}",
		"{messages: [{role: user, content: [" + see + "{type: image_url, image_url: {url: 'data:image/png;base64,{{a}}'}}]}], vars: {a: 'file://a.png'}}",
		"{messages: [{role: user, content: '{{a}}'}], vars: {a: [" + see + "{type: input_image, image_url: '" + pngURL + "'}]}}",
		"{messages: [{role: user, content: [" + see + "{type: image, source: {type: base64, media_type: image/png, data: iVBORw0KGgo=}}]}]}",
	} {
		equal(t, test, encoded(files{"s.yaml": "tests: [" + test + "]", "a.png": pngFile}.mustLoad(t).Cases[0].Messages), want)
	}
	folder := withFile("prompt: '{{doc}}'", "t.csv", "doc\nfile://terms")
	folder["terms"] = "%PDF-1.4"
	c := folder.mustLoad(t).Cases[0]
	const url = "data:application/pdf;base64,JVBERi0xLjQ="
	equal(t, "a PDF", encoded(c.Messages), `[{"role":"user","content":[{"type":"file","file":{"filename":"terms","file_data":"`+url+`"}}]}]`)
	equal(t, "its variable", encoded(c.Vars), `{"doc":"`+url+`"}`)
}

func TestAFileThatCannotBeSentIsRefused(t *testing.T) {
	for test, want := range map[string]string{
		"{prompt: a, golden: 'file://a.png'}":                   "can be sent only in a prompt or messages",
		"{turns: ['{{a}}'], vars: {a: 'file://a.png'}}":         "can be sent only in a prompt or messages",
		"{messages: [{role: system, content: 'file://a.png'}]}": "a system message cannot hold an image",
		"{prompt: 'file://a.docx'}":                             "a.docx is not text, nor a PNG",
		"{prompt: 'file://text.pdf'}":                           "text.pdf is not text, nor a PNG",
	} {
		files{"s.yaml": "tests: [" + test + "]", "a.png": pngFile, "a.docx": "PK\x03\x04", "text.pdf": "version 1"}.wantRefusal(t, want)
	}
}
