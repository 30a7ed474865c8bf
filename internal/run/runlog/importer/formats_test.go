package importer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const (
	graderFault = `{"pass":false,"reason":"429","metadata":{"graderError":true},"assertion":{"type":"llm-rubric"}}`
	realFailure = `{"pass":false,"reason":"no","assertion":{"type":"is-json"}}`
	realPass    = `{"pass":true,"reason":"ok","assertion":{"type":"contains"}}`
)

func graded(parts ...string) string {
	return promptfooFile(row(0, 0, "", `"success":false,"failureReason":1,"response":{"output":"x"},`+
		`"gradingResult":{"pass":false,"componentResults":[`+strings.Join(parts, ",")+`]}`))
}

// set returns an assert-set and its members, as promptfoo flattens them.
func set(pass bool, members ...string) string {
	list := strings.Join(members, ",")
	return fmt.Sprintf(`{"pass":%t,"componentResults":[%s]},%[2]s`, pass, list)
}

func because(kind, reason string) string {
	return fmt.Sprintf(`{"pass":false,"reason":%q,"assertion":{"type":%q}}`, reason, kind)
}

func ungraded(rest string) string { return promptfooFile(row(0, 0, "", `"success":false,`+rest)) }

// faultForms tell a fault of the tool from a failure of the model.
var faultForms = map[string]string{
	graded(realPass, graderFault):                          "[m] test/0=x!promptfoo's grader failed: 429",
	graded(graderFault, realFailure):                       "[m] test/0=x-{is-json}",
	graded(set(false, realPass, graderFault)):              "[m] test/0=x!promptfoo's grader failed: 429",
	graded(set(true, realPass, realFailure), graderFault):  "[m] test/0=x!promptfoo's grader failed: 429",
	graded(set(false, realPass, realFailure), graderFault): "[m] test/0=x-{is-json}",
	graded(because("llm-rubric", "Could not extract JSON from llm-rubric response")): "[m] test/0=x!promptfoo's grader failed: " +
		"Could not extract JSON from llm-rubric response",
	graded(because("similar", "API call error: 500")):            "[m] test/0=x!promptfoo's grader failed: API call error: 500",
	graded(because("javascript", "API error in the output")):     "[m] test/0=x-{javascript}",
	graded(because("javascript", "Custom function threw error")): "[m] test/0=x-{javascript}",

	ungraded(`"failureReason":0,"error":"No output","response":{}`):                        "[m] test/0=-{promptfoo's grade}",
	ungraded(`"failureReason":2,"error":"No output","response":{}`):                        "[m] test/0!No output",
	ungraded(`"error":"No output","response":{"output":""}`):                               "[m] test/0=-{promptfoo's grade}",
	ungraded(`"error":"500","response":{"output":"half","error":"500"}`):                   "[m] test/0!500",
	ungraded(`"failureReason":2,"error":"no such script","response":{"output":"x"}`):       "[m] test/0=x!no such script",
	ungraded(`"failureReason":2,"error":"Error: Expected output to contain \"a\"\nStack"`): "[m] test/0-{promptfoo's grade}",

	promptfooFile(row(0, 0, "", passed+`,"gradingResult":{"pass":true,"reason":"No assertions"}`)): "[m] test/0=x+ unchecked_samples",
	promptfooFile(row(0, 0, "", passed+`,"gradingResult":{"componentResults":[`+
		`{"pass":true,"score":0,"assertion":{"type":"llm-rubric"}}]}`)): "[m] test/0=x+ unchecked_samples",

	inspectLog(scored(1, `{"s":{"value":"I","explanation":"Grade not found in model output: GRID"}}`)): "[t] 1/0=x!the scorer s failed: " +
		"Grade not found in model output: GRID",
	inspectLog(scored(1, `{"a":{"value":NaN,"reason":"grader_failed"},"b":{"value":"C"}}`)): "[t] 1/0=x!the scorer a failed: " +
		"grader_failed",
	inspectLog(scored(1, `{"s":{"value":NaN,"reason":"refusal"}}`)):                                                        "[t] 1/0=x-{s}",
	inspectLog(`{"id":1,"epoch":1,"error":{"message":"x"},"scores":{"s":{"value":"I"}}}`):                                  "[t] 1/0-{s}",
	strings.Replace(inspectLog(scored(1, `{"s":{"value":1}}`)), `"samples"`, `"results":{"total_samples":2},"samples"`, 1): "[t] 1/0=x+ unfinished",
}

func olderRow(provider, q, rest string) string {
	return fmt.Sprintf(`{"provider":{"id":%q},"prompt":{"raw":"Say %s","label":"Say {{q}}"},"vars":{"q":%[2]q},%s}`, provider, q, rest)
}

func version2(rows ...string) string {
	return `{"results":{"version":2,"results":[` + strings.Join(rows, ",") + `],"stats":{},"table":{}},"config":{}}`
}

var olderForms = map[string]string{
	version2(olderRow("a", "x", passed), olderRow("b", "x", `"success":false,"error":"500"`), olderRow("a", "x", passed),
		olderRow("a", "y", `"success":false,"response":{"output":"n"},"gradingResult":{"pass":false}`)): "[a] q=x/0=x+ q=x/1=x+ " +
		"q=y/0=n-{promptfoo's grade} [b] q=x/0!500",
	version2(olderRow("a", "x", passed+`,"gradingResult":{"componentResults":[`+realPass+`]}`),
		olderRow("a", "x", passed+`,"gradingResult":{"componentResults":[{"pass":true}]}`)): "f: this older file tells tests apart " +
		`only by their variables, so several would count as the one case "q=x"; export it with a recent promptfoo`,
	`{"version":1,"results":[{"prompt":{"display":"p"},"vars":{},` + passed + `},` +
		`{"prompt":{"display":"q"},"vars":{},"success":false,"error":"no","response":{"output":"n"}}]}`: "[provider (p)] test/0=x+ " +
		"[provider (q)] test/0=n-",
	row(0, 0, "", passed) + "\n" + row(1, 0, "", passed) + "\n": "[m] test/0=x+ test/1=x+",
	row(0, 0, "", passed) + "\n{\"testIdx\":1,":                 "f: the promptfoo results file is cut short; copy or export it again",
}

// harnessLine has the keys that lm-evaluation-harness 0.4.13 writes, in its order.
func harnessLine(id int, resps, filter, metrics string) string {
	return fmt.Sprintf(`{"doc_id":%d,"doc":{"q":"?"},"target":"4","arguments":{"gen_args_0":{"arg_0":"?"}},"resps":%s,`+
		`"filtered_resps":["4"],"filter":%q,"doc_hash":"h%[1]d","prompt_hash":"p","target_hash":"t",%[4]s}`+"\n", id, resps, filter, metrics)
}

func exact(value string) string { return `"metrics":["exact_match"],"exact_match":` + value }

var (
	twoFilters = harnessLine(0, `[["It is 4"]]`, "strict", exact("0.0")) + harnessLine(1, `[["4"]]`, "strict", exact("1.0")) +
		harnessLine(0, `[["It is 4"]]`, "flexible", exact("1.0")) + harnessLine(1, `[["4"]]`, "flexible", exact("1.0"))
	oneRun = harnessLine(0, `[["4"]]`, "none", exact("1.0"))
)

var harnessForms = map[string]string{
	twoFilters: "[task] 0/0=It is 4-{exact_match,strict} 1/0=4+",
	strings.Replace(oneRun, ":0,", ":0.0,", 1): "[task] 0/0=4+",
	oneRun + oneRun: "[task] 0/0=4+ 0/1=4+",
	harnessLine(0, `[[["-1.2","False"]],[["-0.3","True"]]]`, "none", `"metrics":["acc"],"acc":0.0`): "[task] 0/0-{acc}",
	harnessLine(0, `[["5","4","4"]]`, "maj@3", exact("1")):                                          "[task] 0/0=4+",
	harnessLine(0, `[["a"]]`, "none", `"metrics":["wer","bleu"],"wer":1.0,"bleu":["a","b"]`):        "[task] 0/0=a",
	oneRun + harnessLine(1, `[["a"]]`, "none", exact("NaN")):                                        "[task] 0/0=4+ 1/0=a!lm-evaluation-harness gave the sample no score",
	`[{"doc_id":0,"resps":[["a"]],"acc":0},{"doc_id":0,"resps":[["a"]],"acc":1}]`:                   "[task] 0/0=a-{acc}",
	oneRun + strings.Replace(oneRun, "h0", "other", 1):                                              "f:2: doc_id 0 stands for two different documents; give each task's file on its own",
}

var sheetForms = map[string]string{
	"case,output,pass\na,\" x\n\",TRUE\nb,,\n": `{"case":"a","output":" x\n","pass":"TRUE"}` + "\n\n" + `{"case":"b","output":""}`,
	"Run 3\n\nCase ID;Response;Error;Notes\na;x;None;\nb;;500;": `{"case":"a","output":"x"}` + "\n" +
		`{"case":"b","error":"500","output":""}` + "\n unused_column",
	"id\tpassed\tsteps\nsum\t1\t[\"a\"]": `{"case":"sum","pass":"1","steps":["a"]}`,
	"case,output\na,caf\xe9":             "f:2: the text is not UTF-8; save the file as UTF-8, or convert it, as in iconv -f windows-1252 -t utf-8",
	"case,output\na,x\n,y":               "f:3: the row names no case; fill in that cell in every row, or remove the row if it is a note",
	"case,output,pass\na,x,1\nTotal,,1":  "f:3: this looks like a row of totals; remove it",
	"case,output\na,#NAME?":              "f:2: a cell holds the spreadsheet's error #NAME?; import the column as text, and save it again",
	"case,output\n":                      "f: the sheet has a header, but no samples; export it again",
	"case,pass\na,1\nA.,1":               `{"case":"a","pass":"1"}` + "\n" + `{"case":"A.","pass":"1"}` + "\n similar_names",
	"case,pass,output,tags,driftstat_format\ntotal,true,,,1\na,true,'-1 ,,1\na,true,''x,,1": `{"case":"total","output":"","pass":"true"}` + "\n" +
		`{"case":"a","output":"-1 ","pass":"true"}` + "\n" + `{"case":"a","output":"'x","pass":"true"}`,
	"case,output,driftstat_format\na,x,2": `f:2: the sheet has the format "2", and this driftstat reads 1; upgrade driftstat`,
	"some words":                          "not foreign",
}

func TestEachToolsFormIsReadOrRefused(t *testing.T) {
	for _, table := range []map[string]string{faultForms, olderForms, harnessForms, sheetForms} {
		for content, want := range table {
			if got := strings.TrimSpace(listed(content, "")); got != want {
				t.Errorf("%s:\n got %s\nwant %s", content, got, want)
			}
		}
	}
	if got := listed(twoFilters, "exact_match,flexible"); got != "[task] 0/0=It is 4+ 1/0=4+" {
		t.Errorf("a chosen filter: got %s", got)
	}
}

func TestCostAndLatencyAreKeptOnlyWhereTheyWereMeasured(t *testing.T) {
	for content, want := range map[string]string{
		promptfooFile(row(0, 0, "", passed+`,"cost":0.5,"latencyMs":20`)):                                "[0.5,20]",
		promptfooFile(row(0, 0, "", passed+`,"cost":0,"latencyMs":20`)):                                  "[null,20]",
		promptfooFile(row(0, 0, "", `"success":true,"response":{"cached":true},"cost":1,"latencyMs":2`)): "[null,null]",
		inspectLog(`{"id":1,"epoch":1,"total_time":1.5}`):                                                "[null,1500]",
	} {
		s := must(Read("f", strings.NewReader(content), int64(len(content)), "")).Columns[0].Samples[0]
		if got := string(must(json.Marshal([]*float64{s.CostUSD, s.LatencyMS}))); got != want {
			t.Errorf("%s: got %s", content, got)
		}
	}
}

func TestKnownFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"description: x\nprompts: [a]\nproviders: [echo]\ntests: []":   "a promptfoo config",
		`{"prompts":["a"],"providers":["echo"]}`:                       "a promptfoo config",
		"evalId: e\nresults:\n  version: 3":                            "promptfoo's results as YAML",
		"q,[echo] {{q}}\nhi,[PASS] hi":                                 "promptfoo's results as CSV",
		`{"id":"b","custom_id":"a","response":{"status_code":200}}`:    "an OpenAI batch",
		`{"custom_id":"a","result":{"type":"succeeded"}}`:              "an Anthropic batch",
		`{"custom_id":"a","method":"POST","body":{}}`:                  "the input of a batch",
		`{"results":{"gsm8k":{}},"group_subtasks":{},"configs":{}}`:    "--log_samples",
		`{"spec":{"eval_name":"x"}}`:                                   "a record of OpenAI evals",
		`{"testCases":[]}`:                                             "a test run of DeepEval",
		`{"input":[],"ideal":"4"}`:                                     "a data set of OpenAI evals",
		`[{"input":"a","expected_output":"b"}]`:                        "a data set of DeepEval",
		"provider: echo\ntests:\n- prompt: a":                          "this is a suite",
		"prompt,__expected\na,b":                                       "a sheet of tests",
		`<?xml version="1.0"?><testsuites/>`:                           "a JUnit report",
		`{"case":"a","output":"x","input":"b","ideal":"c","spec":"d"}`: "not foreign",
	} {
		if got := listed(content, ""); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", content, got, want)
		}
	}
	const sheet = "question,answer\na,b"
	_, err := Read("f.csv", strings.NewReader(sheet), int64(len(sheet)), "")
	if err == nil || !strings.Contains(err.Error(), "f.csv:1: a sheet of outputs needs the columns") {
		t.Errorf("got %v", err)
	}
}

func TestOversizedSheetsAndLinesAreRefused(t *testing.T) {
	mib := strings.Repeat("x", 1<<20)
	for want, content := range map[string]string{
		"f: larger than the limit of 64 MiB":            "case,output\n" + strings.Repeat("a,"+mib+"\n", 64),
		"f:2: a cell is larger than the limit of 8 MiB": "case,output\na," + strings.Repeat(mib, 9),
		"f:2: the line is longer than the limit of 16":  oneRun + strings.Repeat(mib, 17),
		"limit of 1000 metrics":                         harnessLine(0, "[]", "none", `"metrics":[`+strings.Repeat(`"a",`, 1001)+`"a"]`),
	} {
		if got := listed(content, ""); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
}

func FuzzHarnessSamples(f *testing.F) {
	seed(f, `"doc_id"`)
	fuzzRead(f)
}

func FuzzSheetOfOutputs(f *testing.F) {
	for content := range sheetForms {
		f.Add([]byte(content))
	}
	fuzzRead(f)
}
