package suite

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTemplatesReachInsideValuesAndRenderJinja(t *testing.T) {
	const row = `{"inputs": {"q": "Why?", "a b": [1, "x"]}, "log": [{"content": "hi"}], "vip": false, "no": null, "id": "r"}`
	for template, want := range map[string]string{
		`{{inputs.q}} {{ inputs["a b"][-1] }} {{inputs['a b'].0}} {{log[-1].content}}`: "Why? x 1 hi",
		`{{inputs["a b"]}} {{vip}} {{$id}}`:                                            `[1,"x"] false r`,
		`Hi.{% if vip or absent %} A discount.{% endif %}`:                             "Hi.",
		`{% for m in log %}{{ loop.index }}: {{ m.content | upper }}{% endfor %}`:      "1: HI",
		`{% raw %}{{id}} {{#a}}{% endraw %} {{id}}{# a note #}`:                        "{{id}} {{#a}} r",
		`{{ no | default('') }}{{ inputs.q | lower }}`:                                 "why?",
		`{{id}} {{"answer": "yes or no"}} 100%} {#top}`:                                `r {{"answer": "yes or no"}} 100%} {#top}`,
	} {
		folder := withFile("prompt: file://p.j2", "t.jsonl", row)
		folder["p.j2"] = template
		equal(t, template, sent(folder.mustLoad(t).Cases[0]), "user: "+want)
	}
}

func TestASheetsCellsFillAnyTemplate(t *testing.T) {
	const sheet = "Who;Member;docs;a.b;x|y\nKim;FALSE;['one', 'two'];dotted;barred"
	for template, want := range map[string]string{
		"{% if member %}Dear {% endif %}{{ who }}{% for d in docs %} {{d}}{% endfor %}": "Kim one two",
		"{{docs[1]}} {{a.b}} {{x|y}}": "two dotted barred",
	} {
		equal(t, template, sent(withFile("prompt: '"+template+"'", "t.csv", sheet).mustLoad(t).Cases[0]), "user: "+want)
	}
	c := withFile("defaults: {assert: [contains_any: '{{a.list}}', not_contains: '{% endif %}']}", "t.jsonl",
		`{"prompt": "Fix {% if a %} and {{ a|b }}", "a": {"list": ["x", "y"]}}`).mustLoad(t).Cases[0]
	equal(t, "a row's own text", sent(c), "user: Fix {% if a %} and {{ a|b }}")
	equal(t, "checks", checkNames(c), `contains_any "x", "y"; not_contains "{% endif %}"`)
}

func TestATemplateThatCannotBeFilledInIsRefusedAtItsLine(t *testing.T) {
	for template, want := range map[string]string{
		"{{nope}}":            "t.jsonl:1: there is no key for {{nope}}, used at p.txt:46",
		"{{no}}":              `t.jsonl:1: this test has no value for {{no}}, used at p.txt:46: it is null`,
		"{{a.questoin}}":      `used at p.txt:46: there is no key "questoin"; did you mean "question"?`,
		"{{a.list[2]}}":       "the list has 1 item",
		"{{a.list[0]}}":       "it is null",
		"{{a.question.text}}": `it reaches into the text "q"`,
		"{{ nope | upper }}":  "t.jsonl:1: with this test's variables, p.txt:46: nope is missing or null",
		"{% if a %}":          "p.txt:46: not valid Jinja",
		"{% include 'x' %}":   "p.txt:46: the tag {% include %} is not supported",
		"{{#a}} x {{/a}}":     "p.txt:46: {{#a}} is logic of Mustache, Handlebars or Go",
		"{{#if a}} x {{/if}}": "p.txt:46: {{#if a}} is logic of",
		"{{ .Question }}":     "p.txt:46: {{ .Question }} is logic of",
	} {
		folder := withFile("prompt: file://p.txt", "t.jsonl", `{"a": {"question": "q", "list": [null]}, "no": null}`)
		folder["p.txt"] = strings.Repeat("text\n", 45) + template
		folder.wantRefusal(t, want)
	}
	files{"s.yaml": "prompt: |\n  one\n  {{nope}}\ntests: [vars: {a: b}]"}.wantRefusal(t, "used at s.yaml:3")
}

func TestATemplateOfNamesAloneIsPlainReplacement(t *testing.T) {
	pieces := []string{"{{a}}", "{{ b c }}", "\r\n", "\n", " ", "{", "}", "%", "é", "'", `"`, "\\", "|", " if ", "(", "\t"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		template := "<"
		for range 12 {
			template += pieces[random.IntN(len(pieces))] + "."
		}
		template += pieces[random.IntN(len(pieces))]
		source := `{"prompt": ` + encoded(template) + `, "tests": [{"vars": {"a": [true, 1.50], "b c": "{% x %}"}}]}`
		s, err := Parse("s.yaml", []byte(source))
		if err != nil {
			t.Fatalf("%q: %v", template, err)
		}
		want := strings.NewReplacer("{{a}}", "[true,1.50]", "{{ b c }}", "{% x %}").Replace(template)
		equal(t, template, s.Cases[0].Messages[0].Content, want)
	}
}
