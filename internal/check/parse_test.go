package check

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/testenv"
)

func TestItems(t *testing.T) {
	for source, want := range map[string]string{
		`[{contains: a}, {not_contains: b}]`:                `[contains "a" not_contains "b"]`,
		`{field: a, min_length: 1, max_length: 9}`:          `[min_length >=1 in "a" max_length <=9 in "a"]`,
		`{not: {equals: x, field: a}, strict: true}`:        `[not_equals "x" in "a" (strict)]`,
		`{not: {not_contains: a}}`:                          `[contains "a"]`,
		`{not_empty: true}`:                                 `[not_empty]`,
		`[{not: {not_empty: true}}, {not_not_empty: true}]`: `[not_not_empty not_not_empty]`,
		`{contains: a, equals: b, case_sensitive: true}`:    `[contains "a" (case-sensitive) equals "b"]`,
	} {
		if specs, err := parse(source, Env{}); err != nil || fmt.Sprint(specs) != want {
			t.Errorf("%s: got %v, %v; want %s", source, specs, err, want)
		}
	}
}

func expectRefusals(t *testing.T, refusals map[string]string) {
	t.Helper()
	for source, want := range refusals {
		_, err := parse("\n- {"+source+"}", Env{Dir: t.TempDir()})
		if err == nil || !strings.HasPrefix(err.Error(), "suite.yaml:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestChecksThatCannotFailOrPassAreRefused(t *testing.T) {
	const nothing = "checks nothing"
	expectRefusals(t, map[string]string{
		`contains: ""`: nothing, `not_contains: ""`: nothing, `contains_all: []`: nothing, `contains_any: [a, ""]`: nothing,
		`contains_none: []`: nothing, `starts_with: ""`: nothing, `ends_with: ""`: nothing, `one_of: []`: nothing,
		`not_empty: false`: nothing, `is_json: false`: nothing, `no_loops: false`: nothing, `rubric: " "`: nothing,
		`min_length: 0`: nothing, `min_words: 0`: nothing, `range: {}`: nothing, `required_keys: []`: nothing,
		`uses_tool: []`: nothing, `tool_order: []`: nothing, `jq: "true"`: nothing, `jq: '("a" == 1)'`: nothing,
		`json_schema: {}`: nothing, `json_schema: {name: person, schema: {type: object}}`: nothing,
		`matches: ""`: nothing, `matches: "a*"`: nothing, `matches: "yes|"`: nothing, `matches: "^.*"`: nothing,
		`matches: '\d*$'`: nothing, `matches: "(?!sorry)"`: nothing,

		`matches: "costs $5"`:        "matches nothing",
		`matches: "(?im)x^2"`:        "matches nothing",
		`range: {min: 2, max: 1}`:    "no number fits",
		`max_length: -1`:             "a whole number from 0",
		`latency_ms: 0`:              "no reply can be within",
		`cost_usd: "<0"`:             "no reply can be within",
		`jq: ".a = 1"`:               "compare with ==",
		`json_schema: false`:         "must be a JSON Schema",
		`never_uses_tool: ""`:        "a name is empty",
		`action_grammar: ""`:         "a pattern is empty",
		`no_loops: {max_repeats: 0}`: "1 or more",
	})
}

func TestBadChecksAreExplained(t *testing.T) {
	expectRefusals(t, map[string]string{
		`matches: "a("`:                      "not a valid pattern in Go's RE2 syntax (missing closing ): `a(`) or in .NET's",
		`action_grammar: "a)(b"`:             "not a valid pattern",
		`contians: a`:                        `did you mean "contains"?`,
		`not_contians: a`:                    `did you mean "not_contains"?`,
		`contains: a, feild: b`:              `did you mean "field"?`,
		`field: a`:                           "a check needs a name",
		`not: contains`:                      "a check needs a name",
		`not: {contains: a, equals: b}`:      "not takes one check",
		`contains: [a, b]`:                   "must be text",
		`contains: a, field: "b[]"`:          "is not a path",
		`contains: a, field: ""`:             "must be a path",
		`contains: a, strict: true`:          "remove strict",
		`contains: a, timeout: 5s`:           "a program or a judge",
		`max_words: 3, case_sensitive: true`: "means nothing",
		`latency_ms: 5, field: a`:            "takes no field",
		`latency_ms: ">5000"`:                "an upper limit",
		`latency_ms: "=5000"`:                "an upper limit",
		`latency_ms: "<5,000"`:               "an upper limit",
		`latency_ms: {p100: 5}`:              "not a percentile",
		`latency_ms: {p0.95: 5}`:             "not a percentile",
		`not_latency_ms: {p95: 5}`:           "cannot be negated",
		`range: {from: 1}`:                   `unknown key "from"`,
		`json_schema: {type: objekt}`:        "at '/type'",
		`json_schema: none.json`:             "no such file",
		`jq: ".a >"`:                         "not a valid jq expression",
		`jq: "input == 1"`:                   "not a usable jq expression",
		`jq: 'include "x"; .a'`:              "not a usable jq expression",
		`tool_arguments: {tool: a}`:          "either schema or jq",
		`tool_arguments: {jq: .a}`:           "give a tool",
		`command: python3 check.py`:          "a list of words",
		`command: [./none.sh]`:               "cannot run ./none.sh",
	})
}

// samples has each kind at least once, and near twins that must not share a name.
var samples = func() []string {
	long := strings.Repeat("a", 100)
	return []string{
		`not_empty: true`, `contains: a`, `contains: a, case_sensitive: true`, `contains: a, field: b`, `contains: a, field: b, strict: true`,
		`contains: ` + long, `contains: ` + long + `b`, `contains_all: [a, b]`, `contains_all: ["a, b"]`, `contains_none: a`,
		`contains_any: [a, b, c, d, e, f, g, h, i]`, `contains_any: [a, b, c, d, e, f, g, h, j]`, `starts_with: a`, `ends_with: 1`,
		`one_of: [1, true]`, `equals: a`, `equals: a, case_sensitive: false`, `matches: a`, `min_length: 1`, `max_length: 1`, `min_words: 1`,
		`max_words: 1`, `shorter_than_input: true`, `numbers_grounded: true`, `golden_numbers: true`, `is_json: true`, `is_json: true, strict: true`,
		`json_schema: {const: "<a>"}`, `json_schema: {const: b}`, `required_keys: a`, `jq: .a`, `jq: .b`, `range: {min: 0}`, `range: {max: 0}`,
		`range: {min: 0, max: 0}`, `latency_ms: 5`, `latency_ms: "<5"`, `cost_usd: 1`, `command: [go, version]`, `rubric: a`, `rubric: a, timeout: 5s`,
		`status: a`, `uses_tool: a`, `never_uses_tool: a`, `tool_order: [a, b]`, `tool_sequence: []`, `tool_arguments: {tool: a, jq: .b}`,
		`tool_arguments: {tool: a, schema: {type: object}}`, `max_steps: 0`, `no_loops: true`, `no_loops: {max_repeats: 4}`, `action_grammar: a`,
		`context_contains: a`, `faithful: true`, `golden_fields: true`, `no_contradiction: true`, `no_contradiction: a`,
		`contains: a, plain: true`, `contains: a, whole_word: true`, `python: checks:f`, `node: checks:f`,
	}
}()

func items() []string {
	items := []string{`{latency_ms: {p95: 5}}`, `{latency_ms: {p99: 5}}`}
	for _, sample := range samples {
		items = append(items, "{"+sample+"}", "{not_"+sample+"}")
	}
	return items
}

func TestEachCheckHasItsOwnName(t *testing.T) {
	names, untried := map[string]string{}, Kinds()
	for _, item := range items() {
		specs, err := parse(item, Env{})
		if err != nil {
			t.Fatal(err)
		}
		spec := stored(t, specs[0])
		if other, ok := names[spec.String()]; ok {
			t.Errorf("%s and %s are both named %s", item, other, spec)
		}
		if spec.Slow() != (slices.Contains([]string{"command", "python", "node"}, spec.Kind) || spec.NeedsJudge() || spec.FindsContradictions()) {
			t.Errorf("%s: Slow is %t", spec, spec.Slow())
		}
		names[spec.String()] = item
		untried = slices.DeleteFunc(untried, func(kind string) bool { return kind == spec.Kind })
	}
	if len(untried) > 0 {
		t.Errorf("no sample of %v", untried)
	}
}

func TestEditorSchemaAgreesWithParse(t *testing.T) {
	schema, _ := json.Marshal(Schema())
	fits, err := compileSchema(schema)
	if err != nil {
		t.Fatal(err)
	}
	bad := []string{`{}`, `{contians: a}`, `{contains: [a]}`, `{not_empty: false}`, `{range: {from: 1}}`, `{latency_ms: {mean: 1}}`,
		`{not: {contians: a}}`, `{tool_arguments: {tool: a}}`, `{max_steps: -1}`, `{one_of: []}`}
	for _, item := range slices.Concat(items(), bad, []string{`{not: {contains: a, field: b}}`}) {
		tree, _ := node.ParseYAML("", []byte(item))
		found, _ := fits(t.Context(), tree.Value())
		if _, err := parse(item, Env{}); found.holds != (err == nil) || found.holds == slices.Contains(bad, item) {
			t.Errorf("%s: the schema says %+v, and Parse %v", item, found, err)
		}
	}
}

func TestReferencePage(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "checks.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range Kinds() {
		if !strings.Contains(string(page), "\n| `"+kind+": ") {
			t.Errorf("no row for %s", kind)
		}
	}
	for _, limit := range []string{
		fmt.Sprintf("backtracks | %g s", patternTimeout.Seconds()), fmt.Sprintf("`jq` expression | %g s", jqTimeout.Seconds()),
		fmt.Sprintf("`command` | %g s", commandTimeout.Seconds()), fmt.Sprintf("judge | %g s", judgeTimeout.Seconds()),
		fmt.Sprintf("file | %d MiB", maxSchemaBytes>>20), fmt.Sprintf("| %d,000 characters", maxVariableLength/1000),
	} {
		if !strings.Contains(string(page), limit) {
			t.Errorf("the limits lack %q", limit)
		}
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(assert:.*?)```").FindAllSubmatch(page, -1) {
		tree, err := node.ParseYAML("checks.md", block[1])
		if err == nil {
			_, err = Parse(tree.Get("assert"), Env{}, func(string) string { return "" })
		}
		if err != nil {
			t.Error(err)
		}
	}
}

// exercise runs a check that calls nothing outside, which must not panic.
func exercise(t *testing.T, spec Spec, output string) {
	_ = spec.String()
	check, err := Compile(spec, Env{})
	if err != nil || spec.Slow() {
		return
	}
	s := acting(output)
	s.Request, s.Reply.Output, s.Goldens, s.LatencyMS = exchange("1 May", "").Request, output, []string{output + "1"}, new(1.0)
	if outcome, err := check(t.Context(), s); err == nil && outcome.OK != (outcome.Detail == "") {
		t.Errorf("%s on %q: %+v", spec, output, outcome)
	}
}

func FuzzParse(f *testing.F) {
	for _, item := range items() {
		f.Add(item, `{"a": [1, "-$2.5M"], "b": null}`)
	}
	f.Fuzz(func(t *testing.T, source, output string) {
		if strings.Contains(source, "schema") && strings.Contains(source, "/") {
			t.Skip("it might name a file outside the test's folder")
		}
		specs, err := parse(strings.ToValidUTF8(source, ""), Env{Dir: t.TempDir()})
		if err != nil {
			return
		}
		for _, spec := range specs {
			exercise(t, stored(t, spec), output)
		}
	})
}

func FuzzStoredSpec(f *testing.F) {
	for _, kind := range append(Kinds(), "unknown") {
		f.Add(`{"kind": "`+kind+`"}`, "a")
		f.Add(`{"kind": "`+kind+`", "texts": ["a"], "max": 1e300, "jq": ".a"}`, "a; a 1")
		f.Add(`{"kind": "`+kind+`", "texts": [], "min": -1, "schema": null, "field": "a"}`, `{"a": 1}`)
	}
	f.Fuzz(func(t *testing.T, data, output string) {
		var spec Spec
		if json.Unmarshal([]byte(data), &spec) == nil {
			exercise(t, spec, output)
		}
	})
}
