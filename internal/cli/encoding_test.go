package cli_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/cli"
)

func TestInputThatIsNotUTF8IsRefused(t *testing.T) {
	flowFolder(t)
	const word = "caf\xe9"
	flowWrite(t, "flow.yaml", "agent: "+word+"\nsteps: [{key: a, action: x}]")
	flowWrite(t, "state.yaml", "query: "+word)
	flowWrite(t, "script.yaml", "- "+word)
	flowWrite(t, "samples.jsonl", `{"case": "a", "output": "`+word+`"}`)
	flowWrite(t, "outputs.csv", "case,output,"+word+"\na,b,c")
	flowWrite(t, "promptfoo.json", `{"results": {"results": [{"response": {"output": "`+word+`"}}]}}`)
	flowWrite(t, "texts.txt", word)
	for command, place := range map[string]string{
		"flow flow.yaml":                       "flow.yaml",
		"flow analyser.yaml --data state.yaml": "state.yaml",
		"mock script.yaml":                     "script.yaml",
		"mock samples.jsonl":                   "samples.jsonl",
		"report samples.jsonl":                 "samples.jsonl",
		"report outputs.csv":                   "outputs.csv",
		"report promptfoo.json":                "promptfoo.json",
		"embed texts.txt -p none":              "texts.txt",
		"embed -p none":                        "standard input",
	} {
		var stdout, stderr bytes.Buffer
		code := cli.Run(t.Context(), strings.Fields(command), strings.NewReader(word), &stdout, &stderr)
		want := place + ":1: the text is not UTF-8; save the file as UTF-8, or convert it"
		if code != 2 || !strings.Contains(strings.Join(strings.Fields(stderr.String()), " "), want) {
			t.Errorf("%s: exit %d, %q", command, code, &stderr)
		}
	}
}
