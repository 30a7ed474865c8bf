package suite

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

// The files have the keys and the quoting that each tool writes: DeepEval 4.3's
// save_as, ragas 0.4's to_csv, and the samples of OpenAI evals.
func TestDataSetsRunAsTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		suite string
		want  []string
	}{
		"openai-evals.jsonl": {`
prompt: "{{input}}"
defaults: {assert: [contains_any: "{{ideal}}"]}`, []string{
			`system: Be brief. | user: Is it four? null null contains_any "4", "four"`,
			`user: 1+1? | assistant: 2 | user: 2+3? null null contains_any "5"`,
			`user: 3+3? null null contains_any "6"`,
		}},
		"deepeval.json": {`
prompt: "{{input}}"
defaults: {golden: "{{expected_output}}", context: "{{context}}"}`, []string{
			`user: Capital of Peru? ["Lima."] ["Lima is the capital of Peru."] `,
			`user: Capital of Chad? ["N'Djamena."] null `,
		}},
		"ragas.csv": {`
prompt: "{{user_input}}"
defaults: {golden: "{{reference}}", context: "{{retrieved_contexts}}"}`, []string{
			`user: How long is the return window? ["You have 30 days."] ["Returns take 30` + "\u00a0" +
				`days.\nKeep the box.","It's free, says \"Help\"."] `,
			`user: Who pays? ["The shop pays."] ["We're paying."] `,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			content, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "datasets", name))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, c := range withFile(c.suite, name, string(content)).mustLoad(t).Cases {
				got = append(got, sent(c)+" "+encoded(c.Goldens)+" "+encoded(c.Context)+" "+checkNames(c))
			}
			equal(t, "cases", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		})
	}
}

// The manual fences a suite as yml if it names files of examples/datasets.
func TestTheManualsSuitesWithFilesLoad(t *testing.T) {
	block := regexp.MustCompile("(?ms)^```yml\n(.*?)^```")
	for _, name := range []string{"moving.md", "suites.md"} {
		page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
		blocks := block.FindAllSubmatch(page, -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no such suite (%v)", name, err)
		}
		for _, match := range blocks {
			if _, err := Parse(filepath.Join(testenv.Root(), "examples", "datasets", name), match[1]); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestAPlaceholderKeepsItsTypeWhereTheKeyTakesIt(t *testing.T) {
	for cell, want := range map[string]string{
		`["a", "b"]`:        `["a","b"]`,
		`['a', "b's"]`:      `["a","b's"]`,
		"['a'\n 'b']":       `["a","b"]`,
		`[1, 2]`:            `["[1, 2]"]`,
		`[citation needed]`: `["[citation needed]"]`,
		`{"a": 1}`:          `["{\"a\": 1}"]`,
		`[{"a": "b"}]`:      `["[{\"a\": \"b\"}]"]`,
		`["{{golden}}"]`:    `["{{golden}}"]`,
	} {
		sheet := "prompt,golden\nq,\"" + strings.ReplaceAll(cell, `"`, `""`) + "\""
		c := withFile(`defaults: {golden: "{{golden}}"}`, "t.csv", sheet).mustLoad(t).Cases[0]
		equal(t, cell, encoded(c.Goldens), want)
	}
	c := files{"s.yaml": `
messages: [{role: system, content: "{{list}}"}, "{{history}}"]
defaults:
  golden: ["{{list}}"]
  assert: [equals: "{{list}}", not_one_of: "{{list}}", range: "{{bounds}}"]
tests: [vars: {list: [a, b], history: [{role: user, content: "{{list}}"}], bounds: {max: 3}}]`}.mustLoad(t).Cases[0]
	equal(t, "messages", sent(c), `system: ["a","b"] | user: {{list}}`)
	equal(t, "a list's item", c.Goldens[0], `["a","b"]`)
	equal(t, "checks", checkNames(c), `equals "[\"a\",\"b\"]"; not_one_of "a", "b"; range <=3`)
}

func TestASharedGoldenMustBeFilledIn(t *testing.T) {
	const suite = `defaults: {golden: "{{ideal}}"}`
	files{"s.yaml": suite + "\ntests: [prompt: a]"}.wantRefusal(t, "s.yaml:2: this test has no variable for {{ideal}}")
	withFile(suite, "t.csv", "prompt,ideal\na,b\nc,").wantRefusal(t, "t.csv:3: a golden is empty")
	withFile(suite, "t.csv", "prompt,idea\na,b").wantRefusal(t, "there is no column for {{ideal}}")
	s := withFile(suite, "t.csv", "prompt,golden\na,own").mustLoad(t)
	equal(t, "a row's own golden", s.Cases[0].Goldens[0], "own")
	const empty = `defaults: {assert: [contains_none: "{{bad}}"]}`
	for _, cell := range []string{"[a, b]", "[“a”, “b”]", "[1, 2]"} {
		withFile(empty, "t.csv", "prompt;bad\nq;"+cell).wantRefusal(t, "t.csv:2: contains_none would take")
	}
	withFile(empty, "t.jsonl", `{"prompt":"a","bad":[]}`).wantRefusal(t, "t.jsonl:1: with this test's variables")
}

func TestARowKeepsItsNameWhenItsGoldenIsEdited(t *testing.T) {
	name := func(row string) string {
		const suite = "prompt: '{{q}}'\ndefaults: {golden: '{{a}}', context: '{{q}}'}"
		return withFile(suite, "t.csv", "q,a\n"+row).mustLoad(t).Cases[0].Name
	}
	equal(t, "after an edit of the golden", name("why,new"), name("why,old"))
	equal(t, "after an edit of the prompt", name("how,old") == name("why,old"), false)
}

func TestOtherToolsFilesAreNamed(t *testing.T) {
	config := files{"s.yaml": "prompts: [a]\nproviders: [echo]\ntests: []"}.mustLoad(t)
	equal(t, "a promptfoo config", config.Unlisted() && config.Target.Provider == Promptfoo, true)
	_, err := Parse("t.jsonl", []byte(`{"input": "a", "ideal": "b"}`))
	if err == nil || !strings.Contains(err.Error(), "t.jsonl:1: this is a data set, not a suite") {
		t.Errorf("got %v", err)
	}
}
