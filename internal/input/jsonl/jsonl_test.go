package jsonl

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func split(r io.Reader) (string, error) {
	var records []string
	err := Each("f", r, 1<<20, func(r Record) error {
		records = append(records, fmt.Sprintf("%d %s%s", r.Line, strings.Join(strings.Fields(string(r.Text)), ""), strings.Repeat("!", min(1, r.Unended))))
		return nil
	})
	return strings.Join(records, " "), err
}

func TestRecordsAndTheirLines(t *testing.T) {
	for source, want := range map[string]string{
		"{a}\n\n  \n{b}\n":                   "1 {a} 4 {b}",
		"\r\n{a}\r\n{b}\r{c}":                "2 {a} 3 {b} 4 {c}!",
		"\ufeff{a}\n\ufeff{b}\n":             "1 {a} 2 {b}",
		"\r\r\n \n{a}\r\n\r\n\t\r {b}\n\n":   "4 {a} 7 {b}",
		"{a}\n[b]\n":                         "1 {a} 2 [b]",
		`[{"a":"}\""},{"b":{}}]`:             `1 {"a":"}\""} 2 {"b":{}}`,
		"\n[\r\n {a\r\n },\r\n {b}\r\n]\r\n": "3 {a} 5 {b}",
		"[\r {a\r },\r\r {b}\r]\r":           "2 {a} 5 {b}",
		"{\n a\n}\n{\n b\n}\n":               "1 {a} 4 {b}",
		"[{a},\n{b":                          "1 {a} 2 {b!",
		"[{a},\n{b,\n{c}]\n":                 "1 {a} 2 {b,{c}]",
		"[1, 2]":                             "1 1,2]",
	} {
		for _, r := range []io.Reader{strings.NewReader(source), iotest.OneByteReader(strings.NewReader(source))} {
			if got, err := split(r); err != nil || got != want {
				t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"{}\n" + strings.Repeat("x", 1<<20+1): "f:2: the line is longer than the limit of 1 MiB",
		"\x1f\x8b":                            "f: this is compressed",
	} {
		if _, err := split(strings.NewReader(source)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARecordThatIsNotUTF8IsRefusedUnlessItIsCutShort(t *testing.T) {
	for source, want := range map[string]string{
		"\"é\"\n\"caf\xe9\"\n": "f:2: the text is not UTF-8; save the file as UTF-8, or convert it",
		"\"é\"\n\"caf\xe9\"":   "f:2: the text is not UTF-8",
		"\"é\"\n\"caf\xc3":     "<nil>",
	} {
		err := Each("f", strings.NewReader(source), 1<<20, func(Record) error { return nil })
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}
