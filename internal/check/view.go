package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// A view is the part of a sample that a test looks at.
type view struct {
	*Subject
	// text is the output, or else the value: a string as itself, null as the
	// empty text, and anything else as JSON.
	text string
	// value is the output or its field as JSON, if decoded is set.
	value   any
	decoded bool
	// original is the text before plain changed it, if it did.
	original string
}

// focus narrows the view to the JSON at a path, or says what came instead.
func (v *view) focus(field path, strict bool) (problem string) {
	root, err := DecodeJSON(v.text, strict)
	if err != nil {
		return notJSON(v.text, err)
	}
	v.value, problem = field.follow(root)
	if problem != "" {
		return problem
	}
	v.decoded = true
	switch value := v.value.(type) {
	case nil:
		v.text = ""
	case string:
		v.text = value
	default:
		v.text = encodeJSON(value)
	}
	return ""
}

func (v *view) shown() string {
	if v.decoded {
		return showJSON(v.value)
	}
	return text.Quote(cmp.Or(v.original, v.text))
}

// makePlain applies the modifier plain to the view's text.
func (v *view) makePlain() {
	if _, isText := v.value.(string); isText || !v.decoded {
		v.original, v.text = v.text, normal.Plain(v.text)
	}
}

func showJSON(value any) string {
	if s, ok := value.(string); ok {
		return text.Quote(s)
	}
	return text.Line(text.Clip(encodeJSON(value), 80))
}

func encodeJSON(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value) // jq can make NaN
	}
	return strings.TrimSuffix(encoded.String(), "\n")
}

func notJSON(output string, err error) string {
	return fmt.Sprintf("%s, which is not JSON: %s", text.Quote(output), text.Line(err.Error()))
}

// DecodeJSON reads an output that is one JSON value, with its numbers as
// json.Number and its accents composed. Unless strict, the value may stand in a code fence.
func DecodeJSON(output string, strict bool) (any, error) {
	output = text.Trim(output)
	value, err := decodeWhole(output)
	if err == nil {
		return value, nil
	}
	switch body, _, fenced := Unfence(output); {
	case !fenced:
		return nil, err
	case strict:
		return nil, errors.New("it is in a code fence")
	default:
		return decodeWhole(body)
	}
}

func decodeWhole(s string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	switch err := decoder.Decode(&value); {
	case err == io.EOF:
		return nil, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut short")
	case err != nil:
		return nil, err
	}
	if _, err := decoder.Token(); err != io.EOF {
		return nil, errors.New("more text follows the value")
	}
	if normal.IsASCII(s) && !strings.Contains(s, `\u`) {
		return value, nil
	}
	return withComposedAccents(value), nil
}

// withComposedAccents gives the keys and strings of a JSON value one encoding of their accents.
func withComposedAccents(value any) any {
	switch value := value.(type) {
	case string:
		return normal.Composed(value)
	case []any:
		for i, item := range value {
			value[i] = withComposedAccents(item)
		}
	case object:
		entries := make(object, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries[normal.Composed(key)] = withComposedAccents(value[key])
		}
		return entries
	}
	return value
}

var fenceOpening = lazy.Regexp("^(`{3,}|~{3,})[ \t]*([A-Za-z][\\w+-]*)?[ \t]*(?:\r?\n)?")

// Unfence returns the inside of a code fence that encloses the whole output,
// and the fence's language in lower case.
func Unfence(output string) (body, language string, ok bool) {
	output = text.Trim(output)
	opening := fenceOpening().FindStringSubmatch(output)
	if opening == nil {
		return "", "", false
	}
	body, ok = strings.CutSuffix(output[len(opening[0]):], opening[1])
	if !ok || strings.Contains(body, "\n"+opening[1]) {
		return "", "", false
	}
	return body, strings.ToLower(opening[2]), true
}

// A path leads into a JSON value. Each step is a key, or the index of an item.
type path []string

var pathStep = lazy.Regexp(`^(?:\.([^.\[\]]+)|\.?\[(-?\d+)\]|\.?\["([^"]*)"\])`)

// parsePath reads a.b[0] or a["b.c"], which may start with $. or a dot.
func parsePath(typed string) (path, error) {
	rest := normal.Composed(typed)
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	} else if rest != "" && rest[0] != '.' {
		rest = "." + rest
	}
	var p path
	for rest != "" {
		step := pathStep().FindStringSubmatch(rest)
		if step == nil {
			return nil, fmt.Errorf(`the field %s is not a path such as items[0].name or a["b.c"]; `+
				`for several fields at once, use jq`, text.Quote(typed))
		}
		p, rest = append(p, step[1]+step[2]+step[3]), rest[len(step[0]):]
	}
	return p, nil
}

// follow returns the value at the path's end, or says where it broke off.
func (p path) follow(value any) (found any, problem string) {
	for _, step := range p {
		switch parent := value.(type) {
		case object:
			child, ok := parent[step]
			if !ok {
				return nil, fmt.Sprintf("no key %s in %s", text.Quote(step), showKeys(parent))
			}
			value = child
		case []any:
			index, err := strconv.Atoi(step)
			if index < 0 {
				index += len(parent)
			}
			if err != nil || index < 0 || index >= len(parent) {
				return nil, fmt.Sprintf("no item %s in a list of %d", text.Quote(step), len(parent))
			}
			value = parent[index]
		default:
			return nil, fmt.Sprintf("%s, which has no %s", showJSON(value), text.Quote(step))
		}
	}
	return value, ""
}

func showKeys(o object) string {
	if len(o) == 0 {
		return "an empty object"
	}
	return "an object with " + quoteAll(slices.Sorted(maps.Keys(o)))
}
