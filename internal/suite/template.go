package suite

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/input/jinja"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

// A text that holds only {{name}}s is filled in here, and any other template by logic.go.
// Either takes one pass, so a variable's value is never read as a template.

// A reference is one {{name}}, which stands at text[start:end].
type reference struct {
	name       string
	start, end int
}

// references yields those of a text. A name starts with a letter, a digit or
// an underscore, so that nested JSON is not taken for one.
func references(template string) iter.Seq[reference] {
	const longest = 120
	return func(yield func(reference) bool) {
		for start := 0; ; start++ {
			offset := strings.Index(template[start:], "{{")
			if offset < 0 {
				return
			}
			start += offset
			inside := template[start+2 : min(start+2+longest, len(template))]
			size := strings.IndexAny(inside, "{}")
			if size < 0 || !strings.HasPrefix(inside[size:], "}}") {
				continue
			}
			// Semantic Kernel writes {{$name}}.
			name := strings.TrimPrefix(strings.TrimSpace(inside[:size]), "$")
			first, _ := utf8.DecodeRuneInString(name)
			startsWell := first == '_' || unicode.IsLetter(first) || unicode.IsNumber(first)
			isName := startsWell && !strings.Contains(name, "\n")
			if isName && !yield(reference{name, start, start + size + 4}) {
				return
			}
		}
	}
}

// A use is a variable, and the first template that refers to it.
type use struct {
	name string
	at   node.Pos
	// optional marks a name in a template with logic, which may do without it.
	optional bool
}

// usesIn returns each variable that the trees refer to, once. A tree may be nil.
func usesIn(trees ...*node.Node) []use { return usesBeside("", trees...) }

// usesBeside is usesIn where the text of dataFile, a file of rows, has no logic.
func usesBeside(dataFile string, trees ...*node.Node) (uses []use) {
	var seen map[string]bool
	add := func(name string, at node.Pos, optional bool) {
		if seen == nil {
			seen = map[string]bool{}
		}
		seen[name] = true
		uses = append(uses, use{name, at, optional})
	}
	visit := func(n *node.Node) bool {
		if n.Data || !strings.Contains(n.Text, "{") {
			return false
		}
		hasLogic := n.File != dataFile && kindOf(n.Text) != plainTemplate
		for r := range references(n.Text) {
			if !seen[r.name] {
				add(r.name, n.PosAt(r.start), hasLogic)
			}
			if root, _ := cutPath(r.name); !seen[root] {
				add(root, n.PosAt(r.start), true)
			}
		}
		if hasLogic {
			for _, name := range jinja.Names(n.Text) {
				if !seen[name] {
					add(name, n.Pos, true)
				}
			}
		}
		return false
	}
	for _, tree := range trees {
		anyNode(tree, visit)
	}
	return uses
}

// singleBraces matches a placeholder as Python's format and LangChain write it, or a longer run of braces.
var singleBraces = lazy.Regexp(`\{+(\w+)\}`)

// singleBracedIn returns each {name} in a tree, which may be nil.
func singleBracedIn(n *node.Node) (uses []use) {
	if n == nil || n.Data {
		return nil
	}
	const most = 100
	for _, match := range singleBraces().FindAllStringSubmatchIndex(n.Text, most) {
		if !strings.HasPrefix(n.Text[match[0]:], "{{") {
			uses = append(uses, use{name: n.Text[match[2]:match[3]], at: n.PosAt(match[0])})
		}
	}
	for _, item := range n.Items {
		uses = append(uses, singleBracedIn(item)...)
	}
	return uses[:min(len(uses), most)]
}

// A template is the prompt or messages of the suite or of a task, with its files loaded.
type template struct {
	tree *node.Node
	uses []use
	// singleBraced holds each {name}, which is no placeholder but may be meant as one.
	singleBraced []use
	// wraps reports whether it takes a nearer prompt as {{prompt}}.
	wraps bool
	// applied is set once a test has used it.
	applied bool
}

// newTemplate returns nil if there is no input.
func (l *loader) newTemplate(input *node.Node) (*template, error) {
	tree, err := l.inline(input)
	if tree == nil || err != nil {
		return nil, err
	}
	tree = parsedIfMessages(tree)
	l.suite.noteSharedTexts(tree)
	t := &template{tree: tree, uses: usesIn(tree), singleBraced: singleBracedIn(tree)}
	t.wraps = slices.ContainsFunc(t.uses, func(u use) bool { return u.name == "prompt" })
	return t, nil
}

// opensConversation reports whether the template can stand before a test's
// turns: it is a list of messages that does not itself end in a question.
func (t *template) opensConversation() bool {
	if t.wraps || t.tree.Kind != node.List || len(t.tree.Items) == 0 {
		return false
	}
	role := t.tree.Items[len(t.tree.Items)-1].Get("role")
	return role == nil || !strings.EqualFold(role.Text, "user")
}

// variableText returns a scalar as typed, and a list or a map as JSON.
func variableText(n *node.Node) string {
	if n.Kind == node.Scalar || n.Kind == node.Null {
		return n.Text
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.Value())
	return strings.TrimSpace(encoded.String())
}
