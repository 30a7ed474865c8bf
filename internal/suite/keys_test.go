package suite

import (
	"strings"
	"testing"
)

func TestGateAndErrorPolicyAreLayered(t *testing.T) {
	s := files{"s.yaml": `
tasks: {strict: {on_error: fail, gate: statistical}}
tests:
- {name: plain, prompt: a}
- {name: inherits, prompt: a, task: strict}
- {name: own, prompt: a, task: strict, on_error: redraw, gate: Adaptive}`}.mustLoad(t)
	for i, want := range []Settings{
		{Gate: Adaptive},
		{Gate: Statistical, OnError: FailOnError},
		{Gate: Adaptive},
	} {
		c := s.Cases[i]
		equal(t, c.Name, Settings{Gate: c.Gate, OnError: c.OnError}, want)
	}
}

func TestACaseWithoutTheNewerKeysIsStoredWithoutThem(t *testing.T) {
	s := files{"s.yaml": "tests: [{name: a, gate: statistical, skip: false}]"}.mustLoad(t)
	equal(t, "case", encoded(s.Cases[0]),
		`{"name":"a","samples":50,"min_pass_rate":0.9,"gate":"statistical","max_error_rate":0.1,"timeout_ms":120000}`)
}

func TestParseGate(t *testing.T) {
	gate, err := ParseGate("adaptive")
	if gate != Adaptive || err != nil {
		t.Errorf("got %q, %v", gate, err)
	}
	_, err = ParseGate("strict")
	equal(t, "error", err.Error(), `--gate must be one of adaptive, statistical, observed, not "strict"`)
}

func TestFormerNamesAreUnambiguous(t *testing.T) {
	s := files{"s.yaml": "tests: [{name: a, was: ' old '}]"}.mustLoad(t)
	equal(t, "was", s.Cases[0].Was, "old")
	files{"s.yaml": "tests:\n- {name: a, was: b}\n- {name: b}"}.wantRefusal(t,
		`s.yaml:2: was names "b", which is still the name of the test at s.yaml:3`)
	files{"s.yaml": "tests:\n- {name: a, was: c}\n- {name: b, was: c}"}.wantRefusal(t,
		`s.yaml:3: the test at s.yaml:2 also was "c"`)
}

func TestOnlyMarkedColumnsSkipRenameOrGiveContext(t *testing.T) {
	data := withFile("", "t.csv", "prompt,skip,was,context,content,saw\nhi,slow,old,doc,x,y\n").mustLoad(t)
	c := data.Cases[0]
	equal(t, "from data columns", c.Skip+c.Was+strings.Join(c.Context, ""), "")
	if !strings.Contains(warningsOf(data), "name it __skip") {
		t.Errorf("warnings: %s", warningsOf(data))
	}
	marked := withFile("", "t.csv", "prompt,__skip,__was,__context\nhi,slow,old,doc\nho,FALSE,,\n").mustLoad(t)
	c = marked.Cases[0]
	equal(t, "from marked columns", encoded([]any{c.Skip, c.Was, c.Context}), `["slow","old",["doc"]]`)
	equal(t, "skip: FALSE", marked.Cases[1].Skip, "")
}

func TestContextComesFromATestOrAColumn(t *testing.T) {
	s := files{"s.yaml": "tests: [{prompt: a, context: [one, {id: 2}]}]"}.mustLoad(t)
	equal(t, "own", strings.Join(s.Cases[0].Context, "|"), `one|{"id":2}`)
	s = withFile(`defaults: {context: "{{doc}}"}`, "t.csv", "prompt,doc\nhi,text\n").mustLoad(t)
	equal(t, "column", strings.Join(s.Cases[0].Context, "|"), "text")
}

func TestSecretsAreNamesAndAValueIsNotEchoed(t *testing.T) {
	s := files{"s.yaml": "secrets: [A_B, c]\ntests: [{prompt: a}]"}.mustLoad(t)
	equal(t, "secrets", strings.Join(s.Secrets, " "), "A_B c")
	_, err := files{"s.yaml": "secrets: [sk-12345]\ntests: [{prompt: a}]"}.load(t)
	if err == nil || strings.Contains(err.Error(), "12345") {
		t.Errorf("got %v", err)
	}
}
