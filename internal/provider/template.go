package provider

import (
	"encoding/json"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

const placeholderSyntax = `\{\{\s*([\pL\pN_][\pL\pN_.-]*)\s*\}\}`

var (
	placeholder = lazy.Regexp(placeholderSyntax)
	// Strings come first, so that a placeholder inside one is passed over.
	stringOrPlaceholder = lazy.Regexp(`"(?:[^"\\]|\\.)*"|` + placeholderSyntax)
)

// bodyTree returns a body template as a tree, parsing one typed as JSON text.
// Values are put into the tree, never into the text, so they cannot break it.
func bodyTree(n *node.Node) (*node.Node, error) {
	if n.Kind == node.Null {
		return nil, n.Want("a map, a list, or JSON as text")
	} else if n.Kind != node.Scalar {
		return n, nil
	}
	quoted := stringOrPlaceholder().ReplaceAllStringFunc(n.Text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return `"` + match + `"`
	})
	return node.ParseJSON(n.Pos, []byte(quoted))
}

// fillBody returns a JSON value with its placeholders filled. A string that is
// one placeholder takes the value's own type; if that is unset, so is its key.
func fillBody(template any, values map[string]any) (filled any, set bool) {
	switch t := template.(type) {
	case string:
		if match := placeholder().FindStringSubmatch(t); match != nil && match[0] == t {
			return lookUp(values, match[1])
		}
		return fillText(t, values, asItIs), true
	case []any:
		list := make([]any, len(t))
		for i, item := range t {
			list[i], _ = fillBody(item, values)
		}
		return list, true
	case map[string]any:
		entries := make(map[string]any, len(t))
		for key, item := range t {
			if value, set := fillBody(item, values); set {
				entries[key] = value
			}
		}
		return entries, true
	case node.Properties:
		entries, _ := fillBody(t.Values, values)
		return node.Properties{Names: t.Names, Values: entries.(map[string]any)}, true
	}
	return template, true
}

// fillText fills placeholders in one pass, so a value is never read as a template.
func fillText(template string, values map[string]any, escape func(string) string) string {
	return placeholder().ReplaceAllStringFunc(template, func(match string) string {
		value, _ := lookUp(values, strings.Trim(match, "{} \t\r\n\f"))
		return escape(valueText(value))
	})
}

func asItIs(s string) string { return s }

// valueText returns a string as it is, "" for nil, and any other value as JSON.
func valueText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return valueJSON(value)
}

// valueJSON returns a value as JSON, with <, > and & as they are.
func valueJSON(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(encoded.String())
}
