package suite

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
)

// structureOf returns the list or map that a value holds, or else nil. A
// sheet's cell can hold one only as text: as JSON, or as Python prints it. A
// list with a bare number in it is taken for text, such as "[1]" in a citation.
func structureOf(value *node.Node) *node.Node {
	if value.Kind == node.Scalar && !value.Data {
		return nil
	}
	parsed := structureIn(value)
	isBare := func(item *node.Node) bool { return item.Bare }
	if parsed != nil && parsed != value && parsed.Kind == node.List && slices.ContainsFunc(parsed.Items, isBare) {
		return nil
	}
	return parsed
}

// structureIn is structureOf for a value that is known to be meant as one, whatever text holds it.
func structureIn(value *node.Node) *node.Node {
	if value.Kind == node.List || value.Kind == node.Map {
		return value
	}
	typed := strings.TrimSpace(value.Text)
	if !strings.HasPrefix(typed, "[") && !strings.HasPrefix(typed, "{") {
		return nil
	}
	data := []byte(typed)
	if !json.Valid(data) {
		data = pythonToJSON(typed)
	}
	parsed, err := node.ParseJSON(value.Pos, data)
	if err != nil {
		return nil
	}
	markAsData(parsed, value.Pos)
	return parsed
}

var pythonWords = strings.NewReplacer("None", "null", "True", "true", "False", "false")

// pythonToJSON rewrites the strings and constants of a Python literal. The
// result is valid JSON only if the text was such a literal.
func pythonToJSON(literal string) []byte {
	var converted []byte
	for {
		start := strings.IndexAny(literal, `'"`)
		if start < 0 {
			return append(converted, pythonWords.Replace(literal)...)
		}
		between := literal[:start]
		// NumPy prints an array without commas.
		if len(converted) > 0 && between != "" && strings.TrimSpace(between) == "" {
			between = ","
		}
		value, rest, ok := cutPythonString(literal[start:])
		if !ok {
			return nil
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		converted = append(converted, pythonWords.Replace(between)...)
		converted = append(converted, quoted...)
		literal = rest
	}
}

// cutPythonString reads the quoted string that the text starts with.
func cutPythonString(literal string) (value, rest string, ok bool) {
	quote := literal[0]
	rest = literal[1:]
	var decoded strings.Builder
	for rest != "" && rest[0] != quote {
		r, _, after, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "", "", false
		}
		decoded.WriteRune(r)
		rest = after
	}
	if rest == "" {
		return "", "", false
	}
	return decoded.String(), rest[1:], true
}
