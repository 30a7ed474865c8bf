package provider

import (
	"encoding/json"
	"testing"
)

func (p responsePath) find(raw []byte) json.RawMessage { return newDocument(raw).at(p) }

func TestPathsArePlainOrJQ(t *testing.T) {
	const reply = `{"x-answer": "a", "my key": {"7": "b"}, "n": 1.50, "big": 12345678901234567890, "none": null,
		"list": [{"type": "note", "text": "c"}, {"type": "text", "text": "d"}, {"z": 1, "a": [2.0]}]}`
	for path, want := range map[responsePath]string{
		"x-answer":               `"a"`,
		".x-answer":              `"a"`,
		"my key.7":               `"b"`,
		"list[0].text":           `"c"`,
		"list.1.text":            `"d"`,
		"n":                      `1.50`,
		"big":                    `12345678901234567890`,
		"list[2]":                `{"z": 1, "a": [2.0]}`,
		"list[-1]":               `{"z": 1, "a": [2.0]}`,
		"none":                   ``,
		"list[3]":                ``,
		"n.deeper":               ``,
		".list[:2][].text":       `["c","d"]`,
		`.none // .["x-answer"]`: `"a"`,
		`.list[] | select(.type == "text") | .text`: `"d"`,
		`[.list[].text // empty] | join("")`:        `"cd"`,
		`{text: .list[0].text}`:                     `{"text":"c"}`,
		`env | keys | .[0]`:                         ``,
	} {
		if got := path.find([]byte(reply)); string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
