package suite

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftstat/driftstat/internal/testenv"
)

const (
	asking     = "prompt: 'Q: {{user_question}}'"
	cleanSheet = "id,user_question,tags,min_pass_rate,__expected\na,\"Café, or not?\",x,0.95,icontains:oui\nb,Code?,,,007\n"
	cleanJSONL = `{"id":"a","user_question":"Café, or not?","tags":["x"],"min_pass_rate":0.95,"__expected":"icontains:oui"}
{"id":"b","user_question":"Code?","tags":null,"__expected":"007"}
`
	cleanYAML = `
- {name: a, vars: {user_question: "Café, or not?"}, tags: x, min_pass_rate: 0.95, assert: [contains: oui]}
- {name: b, vars: {user_question: "Code?"}, __expected: 007}
`
)

func TestEverySavedFormGivesTheSameCases(t *testing.T) {
	in := func(e encoding.Encoding, content string) string {
		saved, _ := e.NewEncoder().String(content)
		return saved
	}
	semicolons := "ID;User Question;Tags;Min pass rate;__Expected\r\na;Café, or not?;x;0,95;icontains:oui\r\nb;Code?;;;007\r\n"
	const settings = `"gate":"adaptive","max_error_rate":0.1,"timeout_ms":120000`
	want := `[{"name":"a","tags":["x"],"messages":[{"role":"user","content":"Q: Café, or not?"}],"vars":{"user_question":"Café, or not?"},"assert":[{"kind":"contains","texts":["oui"]}],"samples":50,"min_pass_rate":0.95,` + settings +
		`},{"name":"b","messages":[{"role":"user","content":"Q: Code?"}],"vars":{"user_question":"Code?"},"assert":[{"kind":"equals","texts":["007"]}],"samples":50,"min_pass_rate":0.9,` + settings + `}]`
	for name, content := range map[string]string{
		"clean.csv":      cleanSheet,
		"bom.CSV":        "\ufeff" + cleanSheet,
		"mac.csv":        strings.ReplaceAll(cleanSheet, "\n", "\r"),
		"percent.csv":    strings.Replace(cleanSheet, "0.95", "95%", 1),
		"title.csv":      "Support tests,,,,\n,,,,\n" + cleanSheet + ",,,,\n",
		"semicolons.csv": semicolons,
		"stated.csv":     "sep=;\r\n" + semicolons,
		"unicode.txt":    in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll(semicolons, ";", "\t")),
		"tabs.tsv":       strings.ReplaceAll(semicolons, ";", "\t"),
		"clean.jsonl":    cleanJSONL,
		"keys.jsonl":     strings.NewReplacer("user_question", "UserQuestion", `"id"`, `"ID"`, "0.95", `"95%"`, "\n", "\r").Replace(cleanJSONL),
		"array.json":     "[" + strings.Replace(cleanJSONL, "\n", ",", 1) + "]",
		"clean.yaml":     cleanYAML,
		"wrapped.yml":    "tests:" + cleanYAML,
	} {
		s := withFile(asking, name, content).mustLoad(t)
		equal(t, name, encoded(s.Cases), want)
		equal(t, name+"'s warnings", warningsOf(s), "")
	}
}

func expecting(cell string) files {
	return withFile("", "t.csv", "prompt,__expected\nq,\""+strings.ReplaceAll(cell, `"`, `""`)+"\"\n")
}

func TestExpected(t *testing.T) {
	cases := map[string]string{
		"contains:Paris":           `contains "Paris" (case-sensitive)`,
		"Contains: a:b":            `contains "a:b" (case-sensitive)`,
		"icontains:Paris":          `contains "Paris"`,
		"equals: python:x":         `equals "python:x"`,
		"equals:":                  `equals ""`,
		"regex:^a+$":               `matches "^a+$"`,
		"is-json":                  "is_json",
		"not-contains:x":           `not_contains "x" (case-sensitive)`,
		"not_icontains:x":          `not_contains "x"`,
		"not-equals:x":             `not_equals "x"`,
		"not-regex:x":              `not_matches "x"`,
		"not-is-json":              "not_is_json",
		`contains-any: a, "b, c",`: `contains_any "a", "b, c" (case-sensitive)`,
		"not-icontains-all:a,b":    `not_contains_all "a", "b"`,
		"not-starts-with:a":        `not_starts_with "a" (case-sensitive)`,
		"llm-rubric: Is kind":      `rubric "Is kind"`,
		"grade: Is kind":           `rubric "Is kind"`,
		"latency(100)":             "latency_ms <=100",
		"cost(0.01)":               "cost_usd <=0.01",
		"word-count:3":             "max_words <=3; min_words >=3",
		"contains:{{prompt}}":      `contains "q" (case-sensitive)`,
	}
	for _, bare := range []string{"Paris", "12:30", "Answer: 4", "note: none", "https://example.com", "Cost: $5", "Grade: A", "python", "contains", "not-found", "f(x)", `{"a": 1}`} {
		cases[bare] = fmt.Sprintf("equals %q", bare)
	}
	for cell, want := range cases {
		equal(t, cell, checkNames(expecting(cell).mustLoad(t).Cases[0]), want)
	}
	for cell, want := range map[string]string{"similar: Hi": "[Hi] 0 ", "similar(0.8):Hi": "[Hi] 0.8 test"} {
		c := expecting(cell).mustLoad(t).Cases[0]
		equal(t, cell, fmt.Sprint(c.Goldens, c.Threshold, " ", c.ThresholdSource), want)
	}
	for cell, want := range map[string]string{
		"python:file://x.py":        `t.csv:2: driftstat does not run the check "python:"`,
		"javascript: true":          `"javascript:"`,
		"contains-json":             `"contains-json"`,
		"contains-any:":             "its value is missing",
		"cost: 5":                   "write this check as cost(LIMIT)",
		"not-word-count:5":          "word-count:NUMBER",
		"context-faithfulness(0.8)": "takes no threshold here",
		"not-similar:a":             `"not-similar:"`,
		"similar:dot:a":             `"similar:dot"`,
		"is-sql":                    `"is-sql"`,
		"file://x.js":               `"file:"`,
		"contians:a":                `unknown check "contians"; did you mean "contains"?`,
		"contains:":                 "t.csv:2: contains: every output holds the empty text",
		"regex:(":                   "t.csv:2: matches:",
		"is-json: {}":               "is-json:file://PATH",
		"similar:":                  "a golden is empty",
		"similar(8):a":              "a share from 0 to 1",
		"#N/A":                      "the spreadsheet's error #N/A",
	} {
		expecting(cell).wantRefusal(t, want)
	}
}

func TestColumns(t *testing.T) {
	for _, c := range []struct{ suite, sheet, want string }{
		{"defaults: {assert: {not_empty: true}}", "id,prompt,__expected1,__expected 2,__expected\na,q,x,,y", `a q [] not_empty; equals "x"; equals "y"`},
		{"defaults: {assert: {equals: '{{expected}}'}}", "id,prompt,Expected\na,q,x", `a q [] equals "x"`},
		{"tasks: {t: {assert: {equals: '{{x}}'}}}", "id,prompt,task,x\na,q,t,1", `a q [] equals "1"`},
		{"", "id,prompt,tags,assert\na,q,\"x, y\",\"[max_words: 5, contains: '{{id}}']\"", `a q [x y] max_words <=5; contains "{{id}}"`},
		{"", "id,messages\na,\"[{role: user, content: q}]\"", "a q [] "},
		{"prompt: '{{name}} {{temperature}} {{messages}}'", "id,name,temperature,messages\na,Bo,31,hi", "a Bo 31 hi [] "},
		{"prompt: '{{a}}/{{A}}'", "id,a,A\nx,1,2", "x 1/2 [] "},
		{"prompt: '<{{prompt}}> {{a}}'", "id,prompt,a\nx,{{a}},{{id}}", "x <{{a}}> {{id}} [] "},
		{"prompt: '<{{q}}>'", "id,q,__expected\na,,x", `a <> [] equals "x"`},
		{"tasks: {short_answer: {assert: {max_words: 5}}}", "id,prompt,task\na,q,Short Answer", "a q [] max_words <=5"},
	} {
		s := withFile(c.suite, "t.csv", c.sheet).mustLoad(t)
		got := s.Cases[0]
		equal(t, c.sheet, fmt.Sprintf("%s %s %v %s%s", got.Name, got.Messages[0].Content, got.Tags, checkNames(got), warningsOf(s)), c.want)
	}
}

func TestARowOfJSONLMayFillItsOwnKeys(t *testing.T) {
	c := withFile("", "t.jsonl", `{"prompt":"{{a}} {{b}}","a":1,"assert":{"equals":"{{a}}"},"__expected":["x{{a}}",4]}`).mustLoad(t).Cases[0]
	equal(t, "case", c.Messages[0].Content+" "+checkNames(c), `1 {{b}} equals "1"; equals "x1"; equals "4"`)
}

func TestUnusedColumnsWarnUnlessTheyLookMeant(t *testing.T) {
	s := withFile("", "t.csv", "prompt,date,notes,text,idx,__metadata:x,__expected\nq,1,2,3,4,5,not-contains:{{date}}").mustLoad(t)
	equal(t, "warnings", warningsOf(s), `unused_column t.csv: no prompt or check uses "notes", "text", "idx", "__metadata:x"; refer to a column as {{name}} if it should count`)
	equal(t, "a check that names a column", checkNames(s.Cases[0]), `not_contains "1" (case-sensitive)`)
	for column, want := range map[string]string{
		"expected": `did you mean "__expected"?`, "_expected2": `"__expected"?`, "__expcted": `"__expected"?`,
		"Goldn": `t.csv:1: nothing uses "Goldn"; did you mean "golden"?`, "min pas rate": `"min_pass_rate"?`, "tag": `"tags"?`, "taks": "did you mean",
		"contains": "would check nothing here", "__threshold": `driftstat has no "__threshold"`, "Prompt": `"prompt" and "Prompt" name the same thing`,
	} {
		withFile("", "t.csv", "prompt,"+column+"\nq,x").wantRefusal(t, want)
	}
	withFile("", "t.jsonl", "{\"prompt\":\"q\"}\n{\"prompt\":\"r\",\"asserts\":[]}").wantRefusal(t, `t.jsonl:2: nothing uses "asserts"; did you mean "assert"?`)
}

func TestFilesOfTestsAreRefusedByLineAndCause(t *testing.T) {
	const shared = "prompt: '{{q}}'\ndefaults: {assert: {contains: '{{a}}'}}"
	for _, c := range [][4]string{
		{shared, "t.csv", "question,a\nx,y", "t.csv:1: there is no column for {{q}}, used at s.yaml:1; add one, or rename one of question, a"},
		{shared, "t.csv", "q,a\nx,y\nz,", "t.csv:3: with this test's variables, s.yaml:2: contains: every output holds the empty text"},
		{shared, "t.csv", "q,a,q\nx,y,z", `"q" and "q" name the same thing`},
		{shared, "t.csv", "id,q,a\n1,x,y\nnote,,", `t.csv:3: the row has no "q" and no check of its own`},
		{shared, "t.csv", "q,a,samples\nx,y,9\nTotal,,9", "t.csv:3: this looks like a row of totals"},
		{shared, "t.csv", "q,a\n#REF!,y", "t.csv:2: the column \"q\" holds the spreadsheet's error #REF!"},
		{shared, "t.csv", "q;a;samples\nx;y;1.000", "t.csv:2: samples must be a whole number from 1 to 250000 (with no mark that could separate thousands)"},
		{shared, "t.csv", "q,a\n", "t.csv: the file holds no tests"},
		{shared, "t.csv", "q,a\nx,{\"k\": 1, \"l\": 2}", "t.csv:2: row 2: column 2: a cell holds a quote but is not in quotes; put the whole cell in quotes"},
		{shared, "t.xlsx", "PK\x03\x04", "t.xlsx: this is no .xlsx workbook, or a damaged one"},
		{shared, "t.xlsx", "\xd0\xcf\x11\xe0", "t.xlsx: this is an .xls workbook, or one with a password"},
		{shared, "t.csv", "PK\x03\x04", "a workbook or another zip archive"},
		{shared, "t.jsonl", `{"q":"x"}`, "t.jsonl:1: there is no key for {{a}}"},
		{"", "t.csv", "prompt,golden,__expected\nq,x,similar:y", "similar: sets this test's golden, which is already set"},
		{"", "t.csv", "prompt,assert\nq,[x", "t.csv:2: in the column assert: not valid YAML"},
		{"", "t.jsonl", "{}\n\"x\"", "t.jsonl:2: each line must be one object"},
		{"", "t.jsonl", `{"__expected":{"a":1}}`, "__expected must be text in quotes"},
		{"", "t.yaml", "- promt: a", `t.yaml:1: unknown key "promt" in a test`},
		{"", "t.yaml", "prompt: a", "t.yaml:1: a file of tests must be a list"},
	} {
		withFile(c[0], c[1], c[2]).wantRefusal(t, c[3])
	}
}

func TestSheetsAsTheirAuthorsWroteThem(t *testing.T) {
	content := func(name string) string {
		data, err := os.ReadFile(testenv.Data(t, "case-sheets/"+name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	classification, retrieval := content("classification.csv"), content("retrieval.csv")
	s := withFile("prompt: '{{text}}'", "t.csv", classification).mustLoad(t)
	equal(t, "cases", len(s.Cases), 68)
	equal(t, "the first's check", checkNames(s.Cases[0]), `contains "Billing Inquiries" (case-sensitive)`)
	withFile("prompt: '{{query}}'", "t.csv", retrieval).wantRefusal(t, `t.csv:2: driftstat does not run the check "python:"`)
}
