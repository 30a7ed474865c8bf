package runlog

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

func saved(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// listed describes a file's samples and warnings, or else its fault.
func listed(path string) string {
	source, err := Open(path)
	var words []string
	if err == nil {
		err = source.Each(func(r *Record) error {
			word := fmt.Sprintf("%s%d", r.Case, r.Sample)
			if r.Reply != nil {
				word += "=" + r.Output
			}
			if r.Pass != nil {
				word += map[bool]string{true: "+", false: "-"}[*r.Pass]
			}
			if r.Error != "" {
				word += "!" + r.Error
			}
			words = append(words, word)
			return nil
		})
	}
	if err != nil {
		return strings.TrimPrefix(err.Error(), filepath.Dir(path)+string(filepath.Separator))
	}
	for _, w := range source.Warnings() {
		words = append(words, w.Code)
	}
	return strings.Join(words, " ")
}

const cleanSamples = `{"case":"é","sample":0,"output":"café","pass":true}
{"case":"é","sample":1,"output":"7","pass":false}
`

func sampleForms() map[string]string {
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanSamples) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replaced("\n", "\r\n"))
	return map[string]string{
		"clean":           cleanSamples,
		"BOM, no end":     "\ufeff" + strings.TrimSpace(cleanSamples),
		"UTF-16":          utf16,
		"CR, blank lines": replaced("\n", "\r \r"),
		"key case":        replaced(`"case"`, `"Case"`, `"pass"`, `"PASS"`),
		"decomposed name": replaced(`"é"`, "\" e\u0301 \""),
		"as text":         replaced(":0", `:"0"`, ":1", `:"1.0"`, "true", `"Yes"`, "false", `"FAIL"`),
		"as numbers":      replaced(":1", ":1.0", `"7"`, "7", "true", "1", "false", "0.0"),
		"unnumbered":      replaced(`"sample":0,`, `"error":null,`, `"sample":1,`, `"error":"a check failed",`),
		"array":           "[" + strings.Replace(strings.TrimSpace(cleanSamples), "\n", ",", 1) + "]",
		"indented":        replaced("{", "{\n  ", ",", ",\n  ", "}", "\n}"),
	}
}

func TestSampleFilesAsPeopleSaveThem(t *testing.T) {
	for name, content := range sampleForms() {
		want := "é0=café+ é1=7-"
		if got := listed(saved(t, content)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestASampleIsNeverCountedTwice(t *testing.T) {
	const pass, fail, errored = `{"case":"a","sample":0,"pass":true}`, `{"case":"a","sample":0,"pass":false}`, `{"case":"a","sample":0,"error":"500"}`
	cases := map[string]string{
		errored + "\n" + pass:                 "a0+",
		pass + "\n" + errored:                 "a0+ duplicate_samples",
		"[" + pass + "," + pass + "]":         "a0+ duplicate_samples",
		pass + "\n" + fail:                    `f:2: sample 0 of the case "a" is also on line 1, with another result; give each sample its own number`,
		pass + "\n" + `{"case":"a","pass":1}`: `f:2: only some samples of the case "a" have a "sample" number; number all or none`,
	}
	for _, name := range []string{"clean", "as text", "as numbers", "BOM, no end", "decomposed name"} {
		cases[cleanSamples+sampleForms()[name]] = "é0=café+ é1=7- duplicate_samples"
	}
	for content, want := range cases {
		if got := listed(saved(t, content)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", content, got, want)
		}
	}
}

var badSamples = map[string]string{
	`{"label":"a","pass":true}`:                    `f:1: the sample has no "case"`,
	`{"case":"a","answer":"x"}`:                    `f:1: the sample has no "output", "pass", "scores" or "error"`,
	`{"case":"a","sample":-1,"pass":true}`:         `f:1: "sample" must be a whole number from 0, not "-1"`,
	`{"case":"a","sample":2147483648,"pass":true}`: `"sample" must be a whole number`,
	`{"case":"a","pass":0.5}`:                      `f:1: "pass" must be true or false, not "0.5"`,
	`{"case":"a","output":NaN}`:                    "JSON has no NaN or Infinity; write null",
	"```json\n":                                    "code fence",
	"{\"case\":\n" + cleanSamples:                  "f:1: not valid JSON",
	"PK\x03\x04":                                   "save it as .xlsx",
	"\n":                                           "holds no samples",
}

func TestBadSampleFilesAreRefusedByLineAndCause(t *testing.T) {
	if got := listed(saved(t, `{"output":`+strings.Repeat("[", 10_000))); !strings.Contains(got, "limit of 10000 levels") {
		t.Errorf("deep nesting: got %s", got)
	}
	for content, want := range badSamples {
		if got := listed(saved(t, content)); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", content, got, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestLimitsRefuse(t *testing.T) {
	add := func(count int, key func(i int) Key) error {
		s := &Source{byName: map[caseKey]*Case{}}
		for i := range count {
			if err := s.addEntry(line{}, &Record{Key: key(i)}); err != nil {
				return err
			}
		}
		return nil
	}
	for want, err := range map[string]error{
		"f:2: the line is longer than the limit": eachLine("f", io.MultiReader(strings.NewReader("{}\n"), endless{}), func(line) error { return nil }),
		"limit of 200000 cases":                  add(2*suite.MaxCases+1, func(i int) Key { return Key{Case: fmt.Sprint(i)} }),
		"limit of 500000 samples":                add(2*suite.MaxSamples+1, func(i int) Key { return Key{Case: "a", Sample: i} }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drawn(index int, output string, pass *bool) *Record {
	return &Record{Key: Key{Case: "a", Sample: index}, Reply: &sampler.Reply{Output: output}, Score: Score{Pass: pass}}
}

func newLog(t testing.TB, path string) (*Writer, error) {
	t.Helper()
	cases := []*suite.Case{{Name: "a", Settings: suite.Defaults()}}
	header := &Header{Format: 1, Command: Eval, Version: "test", Tests: 1, Suites: []*suite.Suite{{Name: "s", Cases: cases}}}
	header.SetRules(header.storedRule)
	return Create(path, header)
}

// writtenLog has a sample of each kind, one of them scored later.
func writtenLog(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "runs", "f")
	w, err := newLog(t, path)
	must(t, err)
	must(t, w.Append(drawn(0, "late", nil)))
	must(t, w.Append(&Record{Key: Key{Case: "a", Sample: 1}, Error: "500"}))
	must(t, w.AppendScores([]*Record{drawn(0, "", new(false))}))
	must(t, w.Append(drawn(2, "あ😀", new(true))))
	must(t, w.Close())
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestALogGivesEachSampleOnceWithItsScore(t *testing.T) {
	log := writtenLog(t)
	for _, content := range []string{log, strings.ReplaceAll(log, "\n", "\r\n"), "\ufeff" + log} {
		if got := listed(saved(t, content)); got != "a1!500 a0=late- a2=あ😀+" {
			t.Errorf("got %s", got)
		}
	}
}

func TestALogCutAnywhereInItsLastLineCanBeContinued(t *testing.T) {
	log := writtenLog(t)
	for end := strings.LastIndex(log, "\n{") + 2; end < len(log)-1; end++ {
		path := saved(t, log[:end])
		if got := listed(path); got != "a1!500 a0=late- torn_line" {
			t.Fatalf("cut at %d: got %s", end, got)
		}
		w, _, err := Reopen(path)
		must(t, err)
		must(t, w.Append(drawn(2, "again", new(true))))
		must(t, w.Close())
		if got := listed(path); got != "a1!500 a0=late- a2=again+" {
			t.Fatalf("cut at %d and continued: got %s", end, got)
		}
	}
}

func TestDamageWithinALogIsNamedByLine(t *testing.T) {
	log := writtenLog(t)
	for _, c := range [][3]string{
		{`"error":"500"}`, `"err`, "f:3: the line is damaged"},
		{`,"error":"500"`, "", "f:3: the line is damaged (it is not a sample)"},
		{`"sample":1,`, `"sample":1,"suite_index":4,`, "f:3: the sample belongs to no suite"},
		{`"samples":50`, `"samples":0`, "f:1: the log's header is damaged"},
		{`"suites":[`, `"suites":`, "f:1: the log's header is damaged (invalid character"},
		{`"min_pass_rate":0.9`, `"min_pass_rate":null`, "f:1: the log's header is damaged (a case has no min_pass_rate)"},
		{`"format":3`, `"format":"1"`, `f:1: the log's header is damaged ("format" holds an unexpected string)`},
		{`"format":3`, `"format":99`, "f:1: this log has format 99"},
	} {
		if got := listed(saved(t, strings.Replace(log, c[0], c[1], 1))); !strings.HasPrefix(got, c[2]) {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func TestALogHasOneWriterAndIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	w, err := newLog(t, path)
	must(t, err)
	if _, _, err := Reopen(path); err == nil || !strings.Contains(err.Error(), "being written by another") {
		t.Errorf("a second writer got %v", err)
	}
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() { _ = w.Append(drawn(i, "x", new(true))) })
	}
	wg.Wait()
	must(t, w.Close())
	if _, err := newLog(t, path); err == nil || !strings.Contains(err.Error(), "will not be overwritten") {
		t.Errorf("a second log got %v", err)
	}
	if got := strings.Count(listed(path), "=x+"); got != 100 {
		t.Errorf("%d of 100 samples were kept", got)
	}
}

// fuzzSource checks that what opens can be streamed, with no sample twice.
func fuzzSource(f *testing.F) {
	path := saved(f, "")
	f.Fuzz(func(t *testing.T, content []byte) {
		must(t, os.WriteFile(path, content, 0o600))
		source, err := Open(path)
		if err != nil {
			return
		}
		seen := map[Key]bool{}
		must(t, source.Each(func(r *Record) error {
			if seen[r.Key] || r.Sample < 0 {
				t.Errorf("%+v comes twice, or has no index", r.Key)
			}
			seen[r.Key] = true
			return nil
		}))
		indexed := 0
		for _, c := range source.Cases {
			_, records := c.First(0)
			indexed += records
		}
		if indexed != len(seen) {
			t.Errorf("%d samples were indexed, and %d streamed", indexed, len(seen))
		}
	})
}

func FuzzSampleFile(f *testing.F) {
	for _, content := range sampleForms() {
		f.Add([]byte(content + content))
	}
	for content := range badSamples {
		f.Add([]byte(content))
	}
	fuzzSource(f)
}

func FuzzRunLog(f *testing.F) {
	log := writtenLog(f)
	f.Add([]byte(log))
	f.Add([]byte(log[:len(log)-9]))
	f.Add([]byte(log + `{"case":"a","sample":1,"output":"x","score_error":"down"}` + "\n" + `{"scores":[{"case":"a","sample":1,"pass":true}]}` + "\n"))
	fuzzSource(f)
}
