package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/suite"
)

func TestASchemasPropertiesAreSentInTheirOrder(t *testing.T) {
	const schema = "{type: object, properties: {why: {properties: {z: {}, a: {}}}, answer: {}}}"
	const sent = `"properties":{"why":{"properties":{"z":{},"a":{}}},"answer":{}}`
	const tools = "tools: [{name: look, result: found, parameters: " + schema + "}]\n"
	const format = "response_format: {type: json_schema, json_schema: {schema: " + schema + "}}"
	const ownTool = "tools: [{type: function, function: {name: own, parameters: " + schema + "}}]"
	s := answering(t, 400, "{}")
	for head, times := range map[string]int{
		tools + "provider: openai\nconfig: {base_url: '%s', extra_body: {" + format + ", " + ownTool + "}}":                 3,
		tools + "provider: openai\nconfig: {base_url: '%s', api: responses, extra_body: {" + format + ", " + ownTool + "}}": 3,
		tools + "provider: anthropic\nconfig: {base_url: '%s', extra_body: {output_config: " + schema + "}}":                2,
		"provider: http\nconfig: {url: '%s', body: {prompt: '{{prompt}}', schema: " + schema + "}}":                         1,
	} {
		source := fmt.Sprintf(head, s.URL) + "\nmodel: m\ntests: [{name: a, prompt: Hi}]\n"
		loaded, err := suite.Parse(t.TempDir()+"/s.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		target, err := OpenTarget(t.Context(), loaded)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = target.Draw(t.Context(), loaded.Cases[0].Request(0))
		if body := s.last().body; strings.Count(body, sent) != times {
			t.Errorf("%s\nsent %s", head, body)
		}
	}
}
