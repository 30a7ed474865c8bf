package suite

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// holdsUp checks what the rest of driftstat relies on in a loaded suite.
func holdsUp(t *testing.T, s *Suite, err error) {
	t.Helper()
	if err != nil {
		if strings.Contains(err.Error(), "%!w(") {
			t.Errorf("a malformed message: %v", err)
		}
		return
	}
	var stored Suite
	if err := json.Unmarshal([]byte(encoded(s)), &stored); err != nil || len(stored.Cases) == 0 {
		t.Fatalf("the suite does not survive the log: %v", err)
	}
	for _, c := range stored.Cases {
		if c.Name == "" || c.Samples < 1 || c.Samples > MaxSamples || c.MinPassRate < 0 || c.MinPassRate > 1 {
			t.Errorf("a case is out of range: %s", encoded(c))
		}
	}
}

func FuzzSuite(f *testing.F) {
	f.Add(layered)
	f.Add(asking + "\ntargets: {a: {model: x}, b: {temperature: 1}}\ntests:" + cleanYAML)
	for source := range badSuites {
		f.Add(source)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, source string) {
		// A path could lead out of the test's folder.
		if strings.ContainsAny(source, `/\`) {
			t.Skip()
		}
		s, err := Parse(dir+"/s.yaml", []byte(source))
		holdsUp(t, s, err)
	})
}

func fuzzFile(f *testing.F, name string) {
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(dir+"/"+name, content, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, suite := range []string{"", asking} {
			s, err := Parse(dir+"/s.yaml", []byte(suite+"\ntests: "+name))
			holdsUp(t, s, err)
		}
	})
}

func FuzzSheetOfTests(f *testing.F) {
	f.Add([]byte(cleanSheet))
	f.Add([]byte("Title\n\nprompt;__expected1;__expected2;assert;samples\n{{x}};similar(0,8):a;not-regex:b+;[max_words: 5];9\n"))
	f.Add([]byte("\xff\xfep\x00r\x00o\x00m\x00p\x00t\x00\n\x00x\x00"))
	fuzzFile(f, "t.csv")
}

func FuzzJSONLTests(f *testing.F) {
	f.Add([]byte(cleanJSONL))
	f.Add([]byte(`[{"prompt":"{{a}}","a":[1],"vars":{"b":2},"assert":{"equals":"{{b}}"},"__expected":["is-json",4]}]`))
	fuzzFile(f, "t.jsonl")
}

func FuzzTemplate(f *testing.F) {
	f.Add("Say {{a}} and {{ a }}, not {{b}} or {{{a}}} {{\"x\"}}", "{{a}}")
	f.Fuzz(func(t *testing.T, template, value string) {
		fill := func(value string) (string, error) {
			filled, err := filler{vars: map[string]variableValue{"a": valueOf(scalar(Case{}.Pos, "", value))}, lenient: true, loader: newLoader(new(Suite)), dataFile: ""}.fill(scalar(Case{}.Pos, "", template))
			if err != nil {
				return "", err
			}
			return filled.Text, nil
		}
		// A value is put in as it is, whatever it holds.
		const marker = "\x00"
		marked, _ := fill(marker)
		got, err := fill(value)
		if want := strings.ReplaceAll(marked, marker, value); err == nil && !strings.Contains(template, marker) && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if strings.Contains(marked, "{{a}}") {
			t.Errorf("%q is left unfilled", marked)
		}
	})
}

func FuzzLoadedFile(f *testing.F) {
	f.Add([]byte(`[{"role":"user","content":"{{a}}"}]`))
	f.Add([]byte("- {role: system, content: 'file://p.yaml'}\n- '{{a}}'\n- file://p.yaml\n"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		// A path could lead out of the test's folder.
		if strings.ContainsAny(strings.ReplaceAll(string(content), "file://p", ""), `/\`) {
			t.Skip()
		}
		if err := os.WriteFile(dir+"/p.yaml", content, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"prompt", "messages", "golden", "turns"} {
			s, err := Parse(dir+"/s.yaml", []byte("tests: [{vars: {a: [x]}, "+key+": 'file://p.yaml'}]"))
			holdsUp(t, s, err)
		}
	})
}

func FuzzListInACell(f *testing.F) {
	f.Add(`['a', "it's", 'b\n\xa0']`)
	f.Add(`[{'role': 'user', 'content': None}]`)
	f.Fuzz(func(t *testing.T, cell string) {
		structureOf(dataText(Case{}.Pos, "", cell))
		// Go quotes valid text in a way that Python reads too, with escapes that JSON lacks.
		cell = strings.ToValidUTF8(cell, "")
		list := structureOf(dataText(Case{}.Pos, "", fmt.Sprintf("[%+q, 'x']", cell)))
		if list == nil || list.Items[0].Text != cell {
			t.Errorf("%q came back as %+v", cell, list)
		}
	})
}
