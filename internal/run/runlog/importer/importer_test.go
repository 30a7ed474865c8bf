package importer

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
)

// listed describes what a file holds, or else its fault.
func listed(content, choice string) string {
	results, err := Read("f", strings.NewReader(content), int64(len(content)), choice)
	if err != nil {
		return err.Error()
	} else if results == nil {
		return "not foreign"
	}
	var words []string
	if results.SampleFile != nil {
		words = append(words, string(results.SampleFile))
	}
	for _, c := range results.Columns {
		words = append(words, "["+c.Name+"]")
		for _, s := range c.Samples {
			word := fmt.Sprintf("%s/%d", s.Case, s.Index)
			if s.Reply != nil {
				word += "=" + s.Reply.Output
			}
			if s.Pass != nil {
				word += map[bool]string{true: "+", false: "-"}[*s.Pass]
			}
			for _, f := range s.Failed {
				word += "{" + f.Check + "}"
			}
			if s.Error != "" {
				word += "!" + s.Error
			}
			words = append(words, word)
		}
	}
	for _, w := range results.Warnings {
		words = append(words, w.Code)
	}
	return strings.Join(words, " ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inspectFixtures are by inspect-ai 0.3.298; testdata/inspect_log.py wrote them.
func inspectFixtures() (archive, plain string) {
	zipped := bytes.NewReader(must(os.ReadFile("testdata/inspect.json.gz")))
	return string(must(os.ReadFile("testdata/inspect.eval"))), string(must(io.ReadAll(must(gzip.NewReader(zipped)))))
}

func TestLogsThatInspectWrote(t *testing.T) {
	archive, plain := inspectFixtures()
	const sums = "[quiz] sum/0=4+ sum/1!RuntimeError('overloaded') sum/2=4+ "
	for _, content := range []string{archive, plain, "\ufeff" + plain} {
		for choice, want := range map[string]string{
			"":        sums + "capital/0=Paris.+ capital/1=It is Paris.+ capital/2=Lyon.-{includes}",
			"brevity": sums + "capital/0=Paris.+ capital/1=It is Paris.-{brevity} capital/2=Lyon.!Inspect gave the sample no score",
			"brevty":  `f: it has no scorer "brevty"; did you mean "brevity"?`,
		} {
			if got := listed(content, choice); got != want {
				t.Errorf("%q, #%s:\n got %s\nwant %s", content[:4], choice, got, want)
			}
		}
		if got := listed(content[:len(content)/2], ""); !strings.Contains(got, "cut short") {
			t.Errorf("half of a log: got %s", got)
		}
	}
}

func inspectLog(samples ...string) string {
	return `{"version":2,"status":"success","eval":{"task":"t"},"samples":[` + strings.Join(samples, ",") + `]}`
}

func scored(id int, scores string) string {
	return fmt.Sprintf(`{"id":%d,"epoch":1,"output":{"completion":"x"},"scores":%s}`, id, scores)
}

func promptfooFile(rows ...string) string {
	return `{"evalId":"e","results":{"version":3,"results":[` + strings.Join(rows, ",") + `],"stats":{}},"config":{}}`
}

func row(test, column int, testCase, rest string) string {
	return fmt.Sprintf(`{"testIdx":%d,"promptIdx":%d,"provider":{"id":"m"},"prompt":{"label":"p%[2]d"},"testCase":{%s},%s}`, test, column, testCase, rest)
}

const passed = `"success":true,"response":{"output":"x"}`

var forms = map[string]string{
	inspectLog(scored(10, `{"s":{"value":1.0}}`), scored(9, `{"s":{"value":"no"}}`), scored(8, `{"s":{"value":true}}`)): "[t] 8/0=x+ 9/0=x-{s} 10/0=x+",
	inspectLog(scored(1, `{"s":{"value":{"b":"I","a":"C"}}}`)):                                                          "[t] 1/0=x-{s.b}",
	inspectLog(scored(1, `{"stars":{"value":1}}`), scored(2, `{"stars":{"value":5}}`)):                                  "[t] 1/0=x 2/0=x",
	inspectLog(scored(1, `{"b":{"value":0}}`), scored(2, `{"a":{"value":1},"b":{"value":0}}`)):                          "[t] 1/0=x!Inspect gave the sample no score 2/0=x+",
	inspectLog(scored(1, `{"s":{"value":-Infinity}}`), scored(2, `{"s":{"value":"C","explanation":"NaN \" I"}}`)):       "[t] 1/0=x!Inspect gave the sample no score 2/0=x+",
	inspectLog(`{"id":1,"epoch":1,"error":{"message":"500"}}`, scored(1, `{"s":{"value":"C"}}`)):                        "[t] 1/0=x+",
	inspectLog(`{"id":1,"epoch":1,"invalidation":{},"scores":{"s":{"value":"C"}}}`):                                     "[t] 1/0!the sample was invalidated in Inspect",
	inspectLog(`{"id":1,"epoch":1,"output":{"choices":[{"message":{"content":[{"type":"reasoning","reasoning":"r"},` +
		`{"type":"text","text":"attachment://h"}]}}]},"attachments":{"h":"long"}}`): "[t] 1/0=long",
	strings.Replace(inspectLog(scored(1, "null")), "success", "cancelled", 1): "[t] 1/0=x unfinished",
	inspectLog():                       "f: the Inspect log holds no samples; run the task again without --no-log-samples",
	inspectLog(`{"id":1,"epoch":NaN}`): `f: the Inspect log has a JSON array, NaN or Infinity as "Epoch", which driftstat cannot read; convert it to a sample file`,
	inspectLog(`{"id":1}`):             `f: a sample lacks its "id" or "epoch"; export the log again`,

	promptfooFile(row(1, 0, `"description":"d"`, `"success":true,"response":{"output":{"a": 1},"cached":true}`), row(0, 0, `"description":"d"`, passed)): `[m] d/0=x+ d/1={"a":1}+`,
	promptfooFile(row(0, 0, "", passed), row(1, 0, "", `"success":true,"response":{"output":"x","cached":true}`)):                                        "[m] test/0=x+ test/1!promptfoo's cache served this reply before, so it is no new sample; run it with --no-cache",
	promptfooFile(row(0, 0, `"description":"d","vars":{"q":1}`, passed), row(1, 0, `"description":"d","vars":{"q":"b","__repeatIndex":0}`, passed)):      "[m] d (q=1)/0=x+ d (q=b)/0=x+",
	promptfooFile(row(0, 0, `"assert":[1]`, passed), row(1, 0, `"assert":[2]`, passed)):                                                                  "[m] test/0=x+ test (2)/0=x+",
	promptfooFile(row(0, 0, "", passed), row(0, 1, "", passed)):                                                                                          "[m (p0)] test/0=x+ [m (p1)] test/0=x+",
	promptfooFile(row(0, 0, "", `"success":false,"error":"500"`), row(1, 0, "", `"success":false,"failureReason":1,"error":"no","response":{"output":""},`+
		`"gradingResult":{"componentResults":[{"pass":true,"assertion":{"type":"a"}},{"assertion":{"type":"is-json"}}]}`)): "[m] test/0!500 test/1=-{is-json}",
	`{"version":3,"prompts":[],"results":[` + row(0, 0, "", passed) + `]}`: "[m] test/0=x+",
	promptfooFile(`{"success":true}`):                                      `f: a row lacks "success", or both "testCase" and "vars", so it is not promptfoo's; write the file with promptfoo eval -o FILE.json`,
	promptfooFile(`{"testIdx":"0"}`):                                       `f: the promptfoo results file has a JSON string as "TestIdx", which driftstat cannot read; convert it to a sample file`,

	`{"results":{"x":1},"eval":{},"Case":"a","pass":true}`: "not foreign",
	`[{"results":{}}]`: "not foreign",
	"":                 "not foreign",
	archiveOf(zip.Store, "xl/workbook.xml", "<x/>"): "not foreign",
}

func TestEachFormIsReadOrRefused(t *testing.T) {
	for content, want := range forms {
		if got := listed(content, ""); got != want {
			t.Errorf("%s:\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestPythonsNumbersSurviveAnySplit(t *testing.T) {
	const content, want = `[-1,-Infinity,NaN,"\\\"NaN",Infinity]`, `[-1, [      ],[ ],"\\\"NaN",[      ]]`
	for _, r := range []io.Reader{strings.NewReader(content), iotest.OneByteReader(strings.NewReader(content))} {
		if got := string(must(io.ReadAll(&pythonJSON{r: r, left: maxValue}))); got != want {
			t.Errorf("got %s", got)
		}
	}
}

// archiveOf takes names and contents in turn.
func archiveOf(method uint16, members ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	w.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor(zstd.WithEncoderLevel(zstd.SpeedFastest)))
	for i := 0; i < len(members); i += 2 {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: members[i], Method: method})), members[i+1]))
	}
	must(0, w.Close())
	return archive.String()
}

func TestOversizedInputIsRefused(t *testing.T) {
	padded := func(size int) string { return `{"id":1,"epoch":1,"x":"` + strings.Repeat("x", size) + `"}` }
	huge, large := padded(2*maxValue), padded(maxValue/2)
	for content, want := range map[*string]string{
		new(inspectLog(huge)): "larger than the limit of 64 MiB",
		new(archiveOf(zstd.ZipMethodWinZip, inspectHeader, "{}", "samples/1.json", huge)):                                                    `"samples/1.json" unpacks to more than`,
		new(archiveOf(zstd.ZipMethodWinZip, inspectHeader, "{}", "samples/1.json", large, "samples/2.json", large, "samples/3.json", large)): `"samples/3.json" unpacks to more than`,
	} {
		if got := listed(*content, ""); !strings.Contains(got, want) {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
	if k := keeper(maxKept - 300); k.keep(Sample{}, 0) != nil || k.keep(Sample{}, 0) == nil {
		t.Error("what is kept is not bounded")
	}
}

func TestADamagedMemberIsRefused(t *testing.T) {
	archive := archiveOf(zip.Store, inspectHeader, "{}", "samples/1.json", scored(1, `{"s":{"value":"I"}}`))
	if got := listed(strings.Replace(archive, `"I"`, `"C"`, 1), ""); !strings.Contains(got, "checksum") {
		t.Errorf("got %s", got)
	}
}

// fuzzRead checks the promises of Results, on which the log that is made of them relies.
func fuzzRead(f *testing.F) {
	f.Fuzz(func(t *testing.T, content []byte) {
		results, err := Read("f", bytes.NewReader(content), int64(len(content)), "")
		if err != nil || results == nil {
			return
		}
		for line := range bytes.Lines(results.SampleFile) {
			if len(line) > 1 && !json.Valid(line) {
				t.Errorf("%q is no line of a sample file", line)
			}
		}
		seen := map[string]bool{}
		once := func(key string) {
			if seen[key] {
				t.Errorf("%s comes twice", key)
			}
			seen[key] = true
		}
		for _, c := range results.Columns {
			if once(fmt.Sprintf("%q", c.Name)); len(c.Samples) == 0 {
				t.Errorf("%s has no sample", c.Name)
			}
			for _, s := range c.Samples {
				if once(fmt.Sprintf("%q %q %d", c.Name, s.Case, s.Index)); s.Case == "" || s.Index < 0 || s.Reply == nil && s.Pass == nil && s.Error == "" {
					t.Errorf("%+v is no sample", s)
				}
			}
		}
	})
}

func seed(f *testing.F, word string) {
	for _, table := range []map[string]string{forms, faultForms, olderForms, harnessForms} {
		for content := range table {
			if strings.Contains(content, word) {
				f.Add([]byte(content))
			}
		}
	}
}

func FuzzPromptfoo(f *testing.F) {
	seed(f, `"results"`)
	fuzzRead(f)
}

func FuzzInspectJSON(f *testing.F) {
	seed(f, `"eval"`)
	fuzzRead(f)
}

func FuzzInspectArchive(f *testing.F) {
	for _, method := range []uint16{zip.Store, zip.Deflate, zstd.ZipMethodWinZip} {
		f.Add([]byte(archiveOf(method, inspectStart, inspectLog(), "samples/1.json", scored(1, `{"s":{"value":"C"}}`))))
	}
	fuzzRead(f)
}
