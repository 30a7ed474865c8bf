package suite

import (
	"encoding/json"
	"testing"
)

func TestCodeIsGivenEveryColumn(t *testing.T) {
	const rows = `{"text": "a", "n": 1.50, "more": {"doc": null}}` + "\n" + `{"text": "b", "n": 2, "more": []}`
	for suite, want := range map[string]string{
		"prompt: '{{text}}'": `{"text":"a"}`,
		"provider: python":   `{"more":{"doc":null},"n":1.50,"text":"a"}`,
		"provider: http\nconfig: {body: {q: '{{vars.text}}'}}":    `{"more":{"doc":null},"n":1.50,"text":"a"}`,
		"prompt: '{{text}}'\ndefaults: {assert: [command: [sh]]}": `{"more":{"doc":null},"n":1.50,"text":"a"}`,
	} {
		s := withFile(suite, "t.jsonl", rows).mustLoad(t)
		var logged Case
		if err := json.Unmarshal([]byte(encoded(s.Cases[0])), &logged); err != nil {
			t.Fatal(err)
		}
		equal(t, suite, encoded(logged.Request(0).Vars), want)
		equal(t, suite+" warns", len(s.Warnings) > 0, want == `{"text":"a"}`)
		equal(t, suite+" names a row by its content", s.Cases[1].Name == s.Cases[0].Name+"-2", false)
	}
	s := withFile("provider: node", "t.csv", "text,tier\nhello,").mustLoad(t)
	equal(t, "a sheet with no prompt", encoded(s.Cases[0].Vars), `{"text":"hello","tier":""}`)
}

func TestAVariableLoadsFilesAtAnyDepth(t *testing.T) {
	s := files{"s.yaml": "tests: [vars: {a: {doc: 'file://d.txt', url: 'file://host/x'}}]", "d.txt": "text"}.mustLoad(t)
	equal(t, "vars", encoded(s.Cases[0].Vars), `{"a":{"doc":"text","url":"file://host/x"}}`)
}
