package suite

import (
	"fmt"
	"strings"
	"testing"
)

const layered = `
suite: shop
min_suite_pass_rate: 95%
defaults: {samples: 20, temperature: 0, timeout: 15s, assert: {not_empty: yes}}
tasks:
  fact: {samples: 30, similarity: 0.8, require: [{contains: 007}]}
tests:
  - {name: plain, prompt: a}
  - {name: tasked, task: fact, prompt: b, golden: [x, y]}
  - {id: own, task: fact, samples: 40, similarity: 0.7, seed: 5, gate: Observed, prompt: c, assert: [{equals: yes}]}
`

func TestATestIsLayeredOverItsTaskAndTheDefaults(t *testing.T) {
	s := files{"s.yaml": layered}.mustLoad(t)
	equal(t, "suite", fmt.Sprint(s.Name, " ", s.Floor, warningsOf(s)), "shop 0.95")
	for i, want := range []string{
		`plain 20 0 15000 adaptive 0  [] not_empty`,
		`tasked 30 0 15000 adaptive 0.8 task [x y] contains "007"; not_empty`,
		`own 40 0 15000 observed 0.7 test [] contains "007"; not_empty; equals "yes"`,
	} {
		c := s.Cases[i]
		got := fmt.Sprintln(c.Name, c.Samples, *c.Temperature, c.TimeoutMS, c.Gate, c.Threshold, c.ThresholdSource, c.Goldens, checkNames(c))
		equal(t, "case", strings.TrimSpace(got), want)
	}
	equal(t, "the third sample's seed", *s.Cases[2].Request(2).Seed, 7)
}

func TestUnquotedValuesMeanTheTextAsTyped(t *testing.T) {
	for _, typed := range []string{"yes", "off", "007", "1e3", "0x10", "1.10", "2024-01-02", "12:30", "null", "a\tb"} {
		c := files{"s.yaml": strings.ReplaceAll("prompt: '{{v}}'\ntests:\n- name: V\n  vars:\n    v: V\n  golden: V\n  assert:\n  - equals: V\n", "V", typed)}.mustLoad(t).Cases[0]
		equal(t, typed, encoded([]string{c.Name, c.Messages[0].Content, c.Goldens[0], c.Assert[0].Texts[0]}), encoded([]string{typed, typed, typed, typed}))
	}
}

var badSuites = map[string]string{
	"tests:\n- vars:\n    q: x\n    assert:\n    - contains: y": "s.yaml:4: assert is indented under vars, where it would check nothing; move it directly under the test",
	"tests:\n- prompt: a\n  asert: []":                          `s.yaml:3: unknown key "asert" in a test; did you mean "assert"?`,
	"tests:\n- prompt: a\n  contains: b":                        `s.yaml:3: "contains" does not belong in a test; move it into a list under assert or require`,
	"tests:\n- prompt: a\nassert: []":                           `s.yaml:3: "assert" does not belong in a suite; move it under defaults, a task or a test`,
	"tests:\n- prompt: a\n  model: b":                           `s.yaml:3: "model" does not belong in a test; move it to the top level`,
	"tests:\n- assert:\n  - contians: b":                        `s.yaml:3: unknown key "contians" in a check; did you mean "contains"?`,
	"tests:\n- assert:\n  - contains: ''":                       "s.yaml:3: contains: every output holds the empty text",
	"tests:\n- assert:\n  - contains: “b”":                      "s.yaml:3: the curly quotes",
	"tests:\n- assert:\n  -":                                    "a check needs a name and a value",
	"tests:\n- prompt: Where is order #12?":                     `s.yaml:2: "#12?" is read as a comment`,
	"tests:\n- {name: a}\n- {name: a}":                          `s.yaml:3: the name "a" is already used at s.yaml:2`,
	"tests:\n- {name: a, id: b}":                                "id is another word for name",
	"tests:\n- {prompt: a, messages: []}":                       "prompt and messages are both set",
	"tests:\n- messages: [{role: user}]":                        "a message needs a role and content",
	"tests:\n- messages: [{role: bot, content: a}]":             `role must be one of system, developer, user, assistant, tool, not "bot"`,
	"tests:\n- messages: [{role: user, content: a, nme: b}]":    `unknown key "nme" in a message`,
	"tests:\n- golden: ''":                                      "a golden is empty",
	"tests:\n- similarity: 0":                                   "lets almost any output pass",
	"tests:\n- min_pass_rate: 90":                               `s.yaml:2: min_pass_rate must be a share from 0 to 1, such as 0.9 or 90%, not "90"`,
	"tests:\n- samples: 250001":                                 "samples must be a whole number from 1 to 250000",
	"tests:\n  prompt: a":                                       `start each test with "- "`,
	"tests:\n- just words":                                      "must be a test, or the path of a .csv",
	"tests: gone.csv":                                           "s.yaml:1: gone.csv: no such file",
	"tasks: {a: {sample: 1}}\ntests: [{prompt: a}]":             `unknown key "sample" in a task; did you mean "samples"?`,
	"format: 2": "reads suites of format 1",
	"":          "s.yaml:1: the suite has no tests",
	"prompt: '{{question}}'\ntests:\n- vars: {qestion: a}": `s.yaml:3: this test has no variable for {{question}}, used at s.yaml:1; did you mean "qestion"?`,
}

func TestFaultsNameFileLineAndRemedy(t *testing.T) {
	for source, want := range badSuites {
		files{"s.yaml": source}.wantRefusal(t, want)
	}
}

func TestFaultsAreListedTogetherButNotEndlessly(t *testing.T) {
	_, err := files{"s.yaml": "tests:\n" + strings.Repeat("- promt: a\n", 50)}.load(t)
	lines := strings.Split(fmt.Sprint(err), "\n")
	equal(t, "lines", len(lines), 11)
	equal(t, "the last", lines[len(lines)-1], "there may be more")
}

func TestUnnamedTestsKeepTheirNamesWhenRowsMoveOrColumnsAreAdded(t *testing.T) {
	before := withFile("prompt: '{{q}}'", "t.csv", "q\nfirst\nsecond\nsecond\n").mustLoad(t).Cases
	after := withFile("prompt: 'Say {{q}}'", "t.csv", "notes,q\nx,second\ny,first\n").mustLoad(t).Cases
	equal(t, "names", after[1].Name+" "+after[0].Name, before[0].Name+" "+before[1].Name)
	equal(t, "unnamed", before[0].Unnamed, true)
	equal(t, "a repeat", before[2].Name, before[1].Name+"-2")
}

func TestTemplates(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	for source, want := range map[string]string{
		"prompt: '{{a}} {{ b }}'\ntests: [vars: {a: 1, b: {c: [007, 2]}}]":           `1 {"c":["007",2]}`,
		"prompt: '{{a}}'\ntests: [vars: {a: '{{b}} ${SECRET} file://s.yaml', b: x}]": "{{b}} ${SECRET} file://s.yaml",
		"prompt: 'Say: {{prompt}}'\ntests: [prompt: hi]":                             "Say: hi",
		"prompt: unused\ntests: [prompt: '{{own}}']":                                 "{{own}}",
		`tests: [{prompt: '{"a":{"b":{{{n}}}}} {{"c"}}', vars: {n: 1}}]`:             `{"a":{"b":{1}}} {{"c"}}`,
		"messages: [{role: user, content: '{{é}}'}]\ntests: [vars: {é: x}]":          "x",
	} {
		equal(t, source, files{"s.yaml": source}.mustLoad(t).Cases[0].Messages[0].Content, want)
	}
	s := files{"s.yaml": "defaults: {assert: {equals: '{{a}}'}}\ntests: [vars: {a: x}, vars: {a: y}]"}.mustLoad(t)
	equal(t, "a shared check", checkNames(s.Cases[0])+" "+checkNames(s.Cases[1]), `equals "x" equals "y"`)
}
