package check

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func fenced(body string) string { return "```json\n" + body + "\n```" }

func TestOnlyAFenceAroundTheWholeOutputIsUnwrapped(t *testing.T) {
	expectAll(t, []example{
		{`is_json: true`, ` {"a": 1} `, passes, ""},
		{`is_json: true`, fenced(`{"a": 1}`), passes, ""},
		{`is_json: true`, "\n```\r\n[1]\r\n```\n", passes, ""},
		{`is_json: true`, "~~~JSON\n[1]\n~~~", passes, ""},
		{`is_json: true`, "```json {\"a\": 1}```", passes, ""},
		{`is_json: true, strict: true`, fenced(`{}`), fails, "it is in a code fence"},
		{`is_json: true, strict: true`, `{}`, passes, ""},
		{`is_json: true`, "Here it is:\n" + fenced(`{}`), fails, "which is not JSON"},
		{`is_json: true`, fenced(`{}`) + "\nEnjoy!", fails, ""},
		{`is_json: true`, fenced(`{}`) + "\n" + fenced(`{}`), fails, ""},
		{`is_json: true`, "```json\n{}", fails, ""},
		{`is_json: true`, "```", fails, ""},
		{`is_json: true`, `{"a": 1} {"a": 2}`, fails, "more text follows"},
		{`is_json: true`, `{"a": 1}}`, fails, "more text follows"},
		{`is_json: true`, `{"a": `, fails, "cut short"},
		{`is_json: true`, ``, fails, "it is empty"},
		{`is_json: true`, strings.Repeat("[", 1e6), fails, ""},
		// A fence within a string is that string's own.
		{`field: a, starts_with: "` + "```" + `"`, `{"a": "` + "```json\\n{}\\n```" + `"}`, passes, ""},
		{`field: a, starts_with: "` + "```" + `"`, fenced(`{"a": "` + "```json\\n{}\\n```" + `"}`), passes, ""},
		{`field: a, equals: b, strict: true`, fenced(`{"a": "b"}`), failsBoth, "code fence"},
	})
}

func TestFields(t *testing.T) {
	const order = `{"id": 12345678901234567890, "items": [{"name": "R&D <b>"}, {"name": "pen"}], "a.b": 1.0, "none": null, "paid": true, "tags": [], "raw": "[1]"}`
	expectAll(t, []example{
		{`field: "items[1].name", equals: pen`, order, passes, ""},
		{`field: "$.items[-1].name", equals: pen`, order, passes, ""},
		{`field: .items.0.name, equals: pen`, order, fails, `wanted the field ".items.0.name" to be "pen", got "R&D <b>"`},
		{`field: '["a.b"]', equals: 1`, order, passes, ""},
		{`field: "[0]", one_of: [1, 2]`, `[2.0]`, passes, ""},
		{`field: id, equals: 12345678901234567890`, order, passes, ""},
		{`field: id, equals: 12345678901234567891`, order, fails, ""},
		{`field: items, contains: "R&D <b>"`, order, passes, ""},
		{`field: "items[1]", equals: '{ "name": "pen" }'`, order, passes, ""},
		{`field: paid, equals: True`, order, passes, ""},
		{`field: none, equals: null`, order, passes, ""},
		{`field: none, equals: ""`, order, fails, "got null"},
		{`field: none, not_empty: true`, order, fails, "got null"},
		{`field: tags, not_empty: true`, order, fails, "got []"},
		{`field: raw, is_json: true`, order, passes, ""},
		{`field: "items[1].name", is_json: true`, order, fails, ""},
		{`field: total, contains: x`, order, failsBoth, `no key "total" in an object with "a.b", "id"`},
		{`field: "items[2]", contains: x`, order, failsBoth, `no item "2" in a list of 2`},
		{`field: items.name, contains: x`, order, failsBoth, ""},
		{`field: none.a, contains: x`, order, failsBoth, `null, which has no "a"`},
		{`field: a, contains_none: x`, "prose", failsBoth, "not JSON"},
	})
}

func TestKeysAndRanges(t *testing.T) {
	expectAll(t, []example{
		{`required_keys: [a, b.c, "d.e", "f[]"]`, `{"a": null, "b": {"c": 1}, "d.e": 2, "f[]": 3}`, passes, ""},
		{`required_keys: [a, b]`, `{"a": 1}`, fails, `which lacks "b"`},
		{`required_keys: a`, `["a"]`, failsBoth, "not an object"},
		{`required_keys: a`, `a`, failsBoth, "not JSON"},
		{`range: {min: 0, max: 1}, field: p`, `{"p": 1.0}`, passes, ""},
		{`range: {min: 0, max: 1}, field: p`, `{"p": 0}`, passes, ""},
		{`range: {min: 0, max: 1}, field: p`, `{"p": 1.01}`, fails, "to be from 0 to 1, got 1.01"},
		{`range: {min: 0, max: 1}, field: p`, `{"p": "0.5"}`, failsBoth, "not a number"},
		{`range: {max: 0}`, "-3\n", passes, ""},
		{`range: {max: 0}`, "1e999", fails, ""},
		{`range: {min: 0}`, "NaN", failsBoth, ""},
	})
}

func TestJSONSchema(t *testing.T) {
	const person = `json_schema: {type: object, required: [name], properties: {age: {type: integer, minimum: 0}, mail: {format: email}}}`
	expectAll(t, []example{
		{person, fenced(`{"name": "a", "age": 3}`), passes, ""},
		{person, `{"age": -1}`, fails, "at '/age': minimum: got -1, want 0, missing property 'name'"},
		{person, `{"name": "a", "mail": "none"}`, fails, "email"},
		{person, `name: a`, failsBoth, "not JSON"},
		{`json_schema: '{"type": "array"}', field: a`, `{"a": []}`, passes, ""},
		{`json_schema: {$ref: "#/$defs/n", $defs: {n: {type: number}}}`, `"1"`, fails, "got string, want number"},
		{`json_schema: {$schema: "http://json-schema.org/draft-07/schema#", items: [{type: number}]}`, `["a"]`, fails, ""},
	})
	if outcome, _ := compile(t, `json_schema: {maximum: 1}`, Env{})(t.Context(), answer("1e9999999")); outcome.OK {
		t.Error("a huge number passed")
	}
}

func TestSchemaFileIsInlined(t *testing.T) {
	for name, content := range map[string]string{"s.json": "\ufeff" + `{"required": ["a"]}`, "s.yaml": "required: [a]"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		specs, err := parse("json_schema: "+name, Env{Dir: dir})
		if err != nil || string(specs[0].Schema) != `{"required":["a"]}` {
			t.Errorf("%s: got %v, %v", name, specs, err)
		}
	}
}

func TestSchemaLoadsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "other.json")
	if err := os.WriteFile(file, []byte(`{"type": "object"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		`"` + server.URL + `"`:                            "fetches no schema",
		`{$ref: "` + server.URL + `"}`:                    "copy that part into $defs",
		`{$schema: "` + server.URL + `", type: object}`:   "follows no reference",
		`{$ref: other.json}`:                              `refers to "other.json"`,
		`{$ref: "file://` + filepath.ToSlash(file) + `"}`: "follows no reference",
	} {
		if _, err := parse("json_schema: "+source, Env{Dir: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestJQ(t *testing.T) {
	t.Setenv("DRIFTSTAT_TEST_SECRET", "hidden")
	const cart = `{"total": 3.0, "prices": [1, 2], "id": 9007199254740993}`
	expectAll(t, []example{
		{`jq: ".total == (.prices | add)"`, fenced(cart), passes, ""},
		{`jq: ".id == 9007199254740992"`, cart, fails, ""},
		{`jq: ".total > 5"`, cart, fails, `to satisfy ".total > 5", got false for {"id"`},
		{`jq: ".[] > 0", field: prices`, cart, passes, ""},
		{`jq: ".prices[] > 1"`, cart, fails, ""},
		{`jq: ".prices[] < 2"`, cart, fails, ""},
		{`jq: ".[] > 1"`, `[]`, failsBoth, "no result"},
		{`jq: ".prices | length"`, cart, failsBoth, "the result 2, which is neither true nor false"},
		{`jq: ".missing[] > 1"`, cart, failsBoth, "cannot iterate over: null"},
		{`jq: ".a"`, "prose", failsBoth, "not JSON"},
		{`jq: "env == {} and $ENV == {}"`, cart, passes, ""},
	})
}

func TestRunawayJQIsAnError(t *testing.T) {
	testenv.OnlyInCI(t, "runs until its time limit")
	endless := compile(t, `not_jq: "try until(false; .) catch true"`, Env{})
	if _, err := endless(t.Context(), answer("1")); !errors.Is(err, errJQTime) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compile(t, `jq: .a`, Env{})(ctx, answer("{}")); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interruption: got %v", err)
	}
}

// A suite's defaults are parsed once for each of its cases.
func BenchmarkParse(b *testing.B) {
	for name, source := range map[string]string{
		"contains":    `contains: a`,
		"jq":          `jq: ".items | all(.price > 0)"`,
		"json_schema": `json_schema: {type: object, required: [a], properties: {a: {type: string}, b: {type: array, items: {type: number}}}}`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := parse(source, Env{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
