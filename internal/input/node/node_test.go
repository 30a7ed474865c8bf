package node

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.60q: got error %v, want %q", input, err, want)
	}
}

func TestYAMLKeepsTextAsTyped(t *testing.T) {
	cases := map[string]string{
		"a: |\r\n  one\r\n  two\r\n":  "one\ntwo\n",
		"a: >-\r  one\r  two\r":       "one two",
		"a: |-\n  end  \n":            "end  ",
		"a: \"x\ty\"\nb: 1":           "x\ty",
		"a:\tx":                       "x",
		"a: !!str 5":                  "5",
		"a: x # note":                 "x",
		"a: '“x”'":                    "“x”",
		"a: 'order #12'":              "order #12",
		`a: '\bx'`:                    `\bx`,
		"%YAML 1.2\n---\na: x\n---\n": "x",
		`{"a": "\ud83d\ude00"}`:       "😀",
		"b: &v x\na: *v":              "x",
		"b: &m {a: x}\n<<: *m":        "x",
		"b: &m {a: x}\n<<: *m\na: y":  "y",
	}
	for _, typed := range []string{"yes", "No", "007", "1e3", "0x10", "0o7", "1_000", "1.10", "+1", ".inf", "12:30", "2024-01-02", "null", "~", "TRUE", "x\ty", "C#", "“a” or “b”"} {
		cases["a: "+typed] = typed
	}
	for source, want := range cases {
		root, err := ParseYAML("f", []byte(source))
		if err != nil || root.Get("a").Text != want {
			t.Errorf("%q: got %+v, %v; want %q", source, root.Get("a"), err, want)
		}
	}
}

var badYAML = map[string]string{
	"a:\n\tb: c":              "f:2: not valid YAML: found character that cannot start any token; indent with spaces",
	"a: 1\nb: x: y":           "f:2: not valid YAML: mapping values are not allowed in this context; check the indentation, and quote",
	"a: 1\nb: \"x\nc: 2\n":    "f:2: not valid YAML: a quote opens here",
	"a: 1\nb: \"\\d+\"":       "backslash in single quotes",
	"a: 1\nb: \"\\bx\\b\"":    `f:2: in double quotes, \b is a backspace`,
	"a: 1\nb: {{x}}":          "f:2: a key must be plain text",
	"a: 1\nb: {{x}} y":        "starts with {{ in quotes",
	"a: 1\nb: *x":             "starts with * in quotes",
	"a: 1\nb: !x":             "f:2: \"!x\" is read as a YAML tag",
	"a: 1\nb: \x1b":           "f:2: not valid YAML",
	"a: 1\nb:\u00a0x\nc: 2":   "no-break space",
	"a:\u00a0x\nc: 2":         "no-break space",
	"a:\n\u00a0\u00a0b: 2":    "f:2: \"\\u00a0\\u00a0b\" is read as one text",
	"a: 1\n“b”: x":            "f:2: the curly quotes of “b”",
	"a: 1\nb: ‘x’":            "f:2: the curly quotes",
	"a: 1\nb: order #12\nc: ": `f:2: "#12" is read as a comment`,
	"```yaml\na: 1\n```":      "code fence",
	"a: 1\na: 2":              `f:2: the key "a" is already set on line 1`,
	"a: 1\n---\nb: 2":         "f:3: a second YAML document",
	"a: &x [*x]":              "inside its own anchor",
	"<<: 1":                   "<< merges maps",
}

func TestYAMLFaultsNameLineAndRemedy(t *testing.T) {
	for source, want := range badYAML {
		_, err := ParseYAML("f", []byte(source))
		wantError(t, source, err, want)
	}
}

func nested(depth int, inside string) string {
	return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
}

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x]\n"
	for i := range 30 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		nested(MaxDepth+1, "x"):                                 "limit of 100 levels",
		nested(50_000, ""):                                      "limit of 100 levels",
		strings.Repeat("- ", 50_000) + "x":                      "limit of 100 levels",
		"a: &a " + nested(60, "x") + "\nb: " + nested(60, "*a"): "f:2: nested deeper",
		laughs:                              "aliases expand past the limit of 64 MiB",
		strings.Repeat("- x\n", maxMarks+1): "limit of 1000000 keys, items",
	} {
		_, err := ParseYAML("f", []byte(source))
		wantError(t, source, err, want)
	}
	for source, want := range map[string]string{
		nested(MaxDepth+1, ""):                          "limit of 100 levels",
		nested(1, strings.Repeat("[],", maxValues)+"0"): "limit of 2000000 values",
	} {
		_, err := ParseJSON(Pos{"f", 1}, []byte(source))
		wantError(t, source, err, want)
	}
	deepest := []byte(nested(MaxDepth, "1"))
	if _, err := ParseYAML("f", deepest); err != nil {
		t.Error(err)
	}
	if _, err := ParseJSON(Pos{}, deepest); err != nil {
		t.Error(err)
	}
}

var badJSON = map[string]string{
	`{"a": 1,}`:           "remove the comma",
	`{"a": NaN}`:          "write null",
	`{'a': 1}`:            "json.dumps",
	`{“a”: 1}`:            "curly quotes",
	"// note":             "remove the comment",
	"```json":             "code fence",
	`{"a": "x`:            "cut short",
	`{} {}`:               "more text follows",
	"{\"a\":1,\n\"a\":2}": `f:2: the key "a" is already set on line 1`,
}

func TestJSONFaultsNameTheRemedy(t *testing.T) {
	for source, want := range badJSON {
		_, err := ParseJSON(Pos{"f", 1}, []byte(source))
		wantError(t, source, err, want)
	}
}

func TestNumbersAsPeopleTypeThem(t *testing.T) {
	read := func(typed, as string) (any, error) {
		n := &Node{Kind: Scalar, Key: "k", Text: typed}
		var share float64
		var whole int64
		err := map[string]Setter{"share": Share(&share), "number": Number(&share, 0, 2), "whole": Int(&whole, 0, 1e6), "time": Milliseconds(&whole)}[as](n)
		return share + float64(whole), err
	}
	for as, cases := range map[string]map[string]float64{
		"share":  {"0.9": 0.9, "0,9": 0.9, "90%": 0.9, "90\u00a0%": 0.9, "99,9%": 0.999, "9.00E-01": 0.9, "9,00E-01": 0.9, ".9": 0.9, "0,900": 0.9, "1.000": 1},
		"number": {"1,25": 1.25, "1.250": 1.25},
		"whole":  {"50": 50, "050": 50, "50.0": 50, "50,00": 50, "5E+01": 50},
		"time":   {"15000": 15000, "15000.0": 15000, "15 s": 15000, "1,5s": 1500, "1.500s": 1500, "1m30s": 90000},
	} {
		for typed, want := range cases {
			if got, err := read(typed, as); err != nil || got != want {
				t.Errorf("%s %q: got %v, %v; want %v", as, typed, got, err, want)
			}
		}
	}
	const ambiguous = "separate thousands"
	for as, cases := range map[string]map[string]string{
		"share":  {"90": "such as 0.9 or 90%", "NaN": "a share", "0x1p-1": "a share", "": "a share", "1,000": ambiguous},
		"number": {"1,250": ambiguous, "Inf": "a number"},
		"whole":  {"1.000": ambiguous, "1,000": ambiguous, "1.5": "a whole number", "0x10": "a whole number", "1e99": "a whole number"},
		"time":   {"15,000": ambiguous, "15.000": ambiguous, "15.000ms": ambiguous, "1,500s": ambiguous, "0": "a time"},
	} {
		for typed, want := range cases {
			_, err := read(typed, as)
			wantError(t, typed, err, want)
		}
	}
}

func depthOf(n *Node) (depth int) {
	for _, item := range n.Items {
		depth = max(depth, 1+depthOf(item))
	}
	return depth
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &x {b: [1, 'two', \"3\"]}\nc:\n  <<: *x\n  d: |\n    text\n? e\n: - null # f\n"))
	for source := range badYAML {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := ParseYAML("f", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		if _, err := json.Marshal(n.Value()); err != nil || depthOf(n) > MaxDepth {
			t.Errorf("depth %d, %v", depthOf(n), err)
		}
	})
}

// FuzzJSON holds the reader to encoding/json.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1, 2.50, -1e3, true, null, "\u00e9"], "b": {}}`))
	for source := range badJSON {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := ParseJSON(Pos{"f", 1}, data)
		if refused := err != nil && strings.Contains(err.Error(), "not valid JSON"); refused == json.Valid(data) && (refused || err == nil) {
			t.Fatalf("got %v, but json.Valid says %v", err, json.Valid(data))
		} else if err != nil {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(n.Value(), want) {
			t.Errorf("got %#v, want %#v (%v)", n.Value(), want, err)
		}
	})
}
