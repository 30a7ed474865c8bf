package suite

import (
	"testing"

	"github.com/driftstat/driftstat/internal/check"
)

func TestScoresAreLayeredByName(t *testing.T) {
	s := files{"s.yaml": `
hold: {sure: 2%, latency: "off"}
defaults: {scores: {sure: {jq: .p}, slips: {jq: .n, lower_is_better: true}}}
tasks: {chat: {scores: {sure: {rubric: "Is sure of {{topic}}."}}}}
tests:
- {name: plain, prompt: a}
- {name: own, prompt: a, task: chat, vars: {topic: tents}, scores: {slips: null}}`}.mustLoad(t)
	equal(t, "plain", encoded(s.Cases[0].Scores), `[{"name":"sure","by":{"kind":"jq","jq":".p"}},`+
		`{"name":"slips","by":{"kind":"jq","jq":".n"},"lower_is_better":true}]`)
	equal(t, "own", encoded(s.Cases[1].Scores),
		`[{"name":"sure","by":{"kind":"rubric","texts":["Is sure of tents."]},"scale":5}]`)
	equal(t, "measures", encoded(s.Measures),
		`{"lower_is_better":["slips"],"holds":{"latency":{},"sure":{"on":true,"share":0.02,"fails":true}}}`)
	if !s.HasCheck(check.Spec.NeedsJudge) {
		t.Error("a judged score needs no judge")
	}
}

func TestBadScoresAndHoldsAreRefused(t *testing.T) {
	const test = "tests: [{prompt: a, scores: {f1: {jq: .f}}}]\n"
	for source, want := range map[string]string{
		test + "hold: {f2: 5%}":                  `s.yaml:2: no score or measure is named "f2"`,
		test + "hold: {f1: 0.05}":                "write a percentage",
		test + "hold: 5%":                        "a map from measures",
		"tests: [{prompt: a, scores: [jq: .f]}]": "a map from names to scores",
		"tests:\n- {prompt: a, scores: {f1: {jq: .f}}}\n- {prompt: b, scores: {f1: {jq: .f, lower_is_better: true}}}": "s.yaml:3: the score f1 has another lower_is_better at s.yaml:2",
	} {
		files{"s.yaml": source}.wantRefusal(t, want)
	}
}

func TestAnImpliedCheckIsTurnedOffAsAKeyOrAnItem(t *testing.T) {
	s := files{"s.yaml": `
defaults: {golden_fields: false}
tests:
- {prompt: a, golden: b, no_contradiction: false}
- {prompt: b, golden: b, assert: [no_contradiction: false]}`}.mustLoad(t)
	for _, c := range s.Cases {
		equal(t, c.Name, encoded([]any{c.Off, len(c.Assert)}), `[["golden_fields","no_contradiction"],0]`)
	}
}
