package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A variableValue has both forms of a value: as text, and with its type.
type variableValue struct {
	text string
	tree *node.Node
}

func valueOf(n *node.Node) variableValue { return variableValue{variableText(n), n} }

// A filler fills templates for one test.
type filler struct {
	*loader
	vars map[string]variableValue
	test node.Pos
	// lenient leaves braces that name no variable as text.
	lenient bool
	// dataFile is the test's file if that holds rows of data, whose text has no logic.
	dataFile string
	// root is the key of the tree that is being filled.
	root string
}

// with returns a filler that has one more variable.
func (f filler) with(name string, value *node.Node) filler {
	f.vars = maps.Clone(f.vars)
	f.vars[name] = valueOf(value)
	return f
}

// fill returns the tree with its variables filled in. n may be nil.
func (f filler) fill(n *node.Node) (*node.Node, error) {
	if n == nil || f.lenient && len(f.vars) == 0 {
		return n, nil
	}
	f.root = n.Key
	return f.walk(n, n.Key)
}

// walk fills n. key is the one that n stands directly under, or "".
func (f filler) walk(n *node.Node, key string) (*node.Node, error) {
	if n.Kind == node.Scalar {
		return f.scalar(n, key)
	}
	copied := *n
	copied.Items = make([]*node.Node, len(n.Items))
	for i, item := range n.Items {
		itemKey := item.Key
		if n.Kind == node.List && (key == "messages" || key == "prompt") {
			itemKey = "messages"
		}
		var err error
		copied.Items[i], err = f.walk(item, itemKey)
		if err != nil {
			return nil, err
		}
	}
	return &copied, nil
}

func (f filler) scalar(n *node.Node, key string) (*node.Node, error) {
	if n.Data {
		return n, nil
	}
	if rendered, ok, err := f.render(n); ok || err != nil {
		return withText(n, rendered), err
	}
	if name := placeholder(n.Text); name != "" {
		value, ok, err := f.lookUp(n, reference{name: name})
		if err != nil && (key != "context" || !ok) {
			return nil, err
		}
		if typed := typedValue(value.tree, key); typed != nil {
			return asData(typed).Under(n.Key), f.growth.add(f.test, itemSize*typed.Count())
		} else if err != nil {
			return withText(n, ""), nil // a test may have no context
		} else if ok && key == "content" && messagesIn(value.tree) != nil {
			return nil, f.flattens(n, name)
		}
	}
	filled, err := f.fillText(n)
	if err != nil {
		return nil, err
	}
	if f.isBrokenList(n, key, filled) {
		return nil, f.test.Errorf(`%s would take %s as one text; write a list as ["a", "b"], in straight quotes, `+
			`or if one text is meant, write %[1]s: ["%[3]s"]`, key, text.Quote(filled), strings.TrimSpace(n.Text))
	}
	return withText(n, filled), nil
}

func (f filler) flattens(template *node.Node, name string) error {
	return f.test.Errorf(`{{%s}} is a list of messages, which %s would send as one text; `+
		`make "{{%[1]s}}" an item of messages, or write {{%[1]s | tojson}} if that is meant`,
		text.Line(name), template.Pos)
}

// lookUp returns the value of a placeholder in the template. ok is false if there is none, which is
// an error unless the filler is lenient. A null is an error too, as it would be sent as empty text.
func (f filler) lookUp(template *node.Node, r reference) (value variableValue, ok bool, err error) {
	value, ok = f.vars[r.name]
	problem := ""
	if !ok {
		root, steps := cutPath(r.name)
		outer, hasRoot := f.vars[root]
		var found *node.Node
		if hasRoot {
			found, problem = reach(outer.tree, steps)
		}
		switch {
		case found != nil:
			value, ok = valueOf(found), true
		case f.lenient:
			return value, false, nil
		case !hasRoot:
			return value, false, f.missing(template.PosAt(r.start), r.name)
		}
	}
	// An empty cell is empty text, as a sheet has no null.
	isCell := ok && f.dataFile != "" && !isJSON(f.dataFile) && value.tree == f.vars[r.name].tree
	if ok && value.tree.Kind == node.Null && value.text == "" && !isCell {
		problem = `it is null; give it a value such as "", or write {{` + text.Line(r.name) + ` | default('')}}`
	}
	if problem != "" {
		err = f.test.Errorf("this test has no value for {{%s}}, used at %s: %s",
			text.Line(r.name), template.PosAt(r.start), problem)
	}
	return value, ok, err
}

func (f filler) fillText(n *node.Node) (string, error) {
	var filled strings.Builder
	copied := 0
	for r := range references(n.Text) {
		value, ok, err := f.lookUp(n, r)
		if err != nil {
			return "", err
		} else if !ok {
			continue
		}
		if f.root == "prompt" || f.root == "messages" {
			value.text = f.markIfFile(value.text)
			if r.name == "prompt" && messagesIn(value.tree) != nil {
				return "", f.flattens(n, r.name)
			}
		}
		// A value that stands alone is shared, and adds nothing.
		if r.start == 0 && r.end == len(n.Text) {
			return value.text, nil
		}
		if err := f.growth.add(f.test, r.end-copied+len(value.text)); err != nil {
			return "", err
		}
		filled.WriteString(n.Text[copied:r.start])
		filled.WriteString(value.text)
		copied = r.end
	}
	if copied == 0 {
		return n.Text, nil
	}
	return filled.String() + n.Text[copied:], f.growth.add(f.test, len(n.Text)-copied)
}

// The keys of checks, and others, that take a list of texts or a map.
var (
	listKeys = []string{
		"golden", "contains_all", "contains_any", "contains_none", "one_of", "required_keys", "context_contains",
		"status", "uses_tool", "never_uses_tool", "tool_order", "tool_sequence", "action_grammar",
	}
	mapKeys = []string{"json_schema", "range"}
)

// typedValue returns the list or map that a value holds, if the key takes such a value. Otherwise
// it returns nil, and the value goes in as text. value may be nil.
func typedValue(value *node.Node, key string) *node.Node {
	if value == nil {
		return nil
	}
	key = strings.TrimPrefix(key, "not_")
	if key == "prompt" || key == "messages" {
		if messages := messagesIn(value); messages != nil {
			return messages
		}
	}
	var fits func(*node.Node) bool
	switch {
	case key == "prompt", key == "content":
		fits = isParts
	case key == "messages", key == "context", key == "turns":
		fits = func(*node.Node) bool { return true }
	case slices.Contains(listKeys, key):
		fits = isTexts
	case slices.Contains(mapKeys, key):
		fits = func(value *node.Node) bool { return value.Kind == node.Map }
	default:
		return nil
	}
	if structure := structureOf(value); structure != nil && fits(structure) {
		return structure
	}
	return nil
}

// isBrokenList reports whether a check's placeholder was filled with what was
// meant as a list, but cannot be read as one. A ban on that text would never fail.
func (f filler) isBrokenList(n *node.Node, key, filled string) bool {
	// JSON has lists of its own, so an answer that it gives as a string is one.
	if !isBan(key) && isJSON(f.test.File) {
		return false
	}
	looksLikeList := strings.HasPrefix(filled, "[") && strings.HasSuffix(filled, "]") && strings.Contains(filled, ",")
	return key != "golden" && takesList(key) && looksLikeList && placeholder(n.Text) != ""
}

func isTexts(n *node.Node) bool {
	isNested := func(item *node.Node) bool { return item.Kind == node.List || item.Kind == node.Map }
	return n.Kind == node.List && !slices.ContainsFunc(n.Items, isNested)
}

// placeholder returns the name in a text that is one {{name}} alone, or else "".
func placeholder(template string) string {
	template = strings.TrimSpace(template)
	for r := range references(template) {
		if r.start == 0 && r.end == len(template) {
			return r.name
		}
	}
	return ""
}

func (f filler) missing(at node.Pos, name string) error {
	remedy := "add it under the test's vars, or put {% raw %} and {% endraw %} around it if it is meant as text"
	if len(f.vars) > 0 {
		remedy = node.Suggest(name, slices.Sorted(maps.Keys(f.vars)))
	}
	return f.test.Errorf("this test has no variable for {{%s}}, used at %s; %s", text.Line(name), at, remedy)
}
