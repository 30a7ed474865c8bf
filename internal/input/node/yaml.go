package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/driftstat/driftstat/internal/text"
)

const (
	// maxExpansion bounds the bytes that aliases may add to a document, with
	// nodeWeight for each value beside its text.
	maxExpansion = 64 << 20
	nodeWeight   = 100
	// maxMarks bounds the parser's memory before it runs: each mark can start
	// at most two values.
	maxMarks = maxValues / 2
)

// ParseYAML parses one YAML document, with aliases and merge keys resolved.
func ParseYAML(file string, data []byte) (*Node, error) {
	// The YAML parser refuses JSON's escapes for emoji.
	if json.Valid(data) && bytes.Contains(data, []byte(`\u`)) {
		return ParseJSON(Pos{file, 1}, data)
	}
	source := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if rest, ok := strings.CutPrefix(source, "%YAML 1.2"); ok {
		source = rest // the versions differ in what a bare word means, and here it is text
	}
	if countMarks(source) > maxMarks {
		return nil, Pos{File: file}.Errorf("more than the limit of %d keys, items and other punctuation; "+
			"move the tests to a CSV or JSONL file", maxMarks)
	}
	if root := parseInPieces(file, source); root != nil {
		return root, nil
	}
	return newYAMLBuilder(file, 0).parse(source)
}

// newYAMLBuilder is for text that follows so many lines of its file.
func newYAMLBuilder(file string, linesBefore int) *yamlBuilder {
	return &yamlBuilder{file: file, linesBefore: linesBefore, anchors: map[*yaml.Node]anchor{}}
}

func (b *yamlBuilder) parse(source string) (*Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	root := &Node{Pos: Pos{b.file, 1}}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlSyntaxError(b.file, source, err)
		}
		for _, body := range document.Content {
			n, err := b.build(body, 0)
			switch {
			case err != nil:
				return nil, err
			case n.Kind == Null:
			case root.Kind != Null:
				return nil, n.Errorf("a second YAML document starts here; put it in a file of its own")
			default:
				root = n
			}
		}
	}
}

// countMarks counts the characters that can start a value or a comment.
func countMarks(source string) int {
	marks := strings.Count(source, "- ") + strings.Count(source, "-\t") + strings.Count(source, "-\n")
	for _, mark := range []string{",", ":", "?", "[", "{", "#", "\u0085", "\u2028", "\u2029"} {
		marks += strings.Count(source, mark)
	}
	return marks
}

type yamlBuilder struct {
	file        string
	linesBefore int
	anchors     map[*yaml.Node]anchor
	// size is the weight of all that was built, aliases expanded; expansion
	// is the part that aliases added.
	size, expansion int
	// deepest is the greatest depth since the innermost open anchor began.
	deepest int
}

type anchor struct {
	node         *Node
	size, height int
}

func (b *yamlBuilder) build(source *yaml.Node, depth int) (*Node, error) {
	if source.Anchor == "" {
		return b.value(source, depth)
	}
	size, deepest := b.size, b.deepest
	b.deepest = depth
	n, err := b.value(source, depth)
	b.anchors[source] = anchor{n, b.size - size, b.deepest - depth}
	b.deepest = max(b.deepest, deepest)
	return n, err
}

func (b *yamlBuilder) value(source *yaml.Node, depth int) (*Node, error) {
	n := &Node{Pos: Pos{b.file, b.linesBefore + source.Line}}
	b.deepest = max(b.deepest, depth)
	if depth > MaxDepth {
		return nil, tooDeep(n.Pos)
	}
	if source.Style&yaml.TaggedStyle != 0 && source.Tag != "!!str" {
		return nil, n.Errorf("%s is read as a YAML tag; put the text in quotes", text.Quote(source.Tag))
	}
	b.size += nodeWeight + len(source.Value)
	// The parser's tree is let go as ours grows.
	content := source.Content
	source.Content = nil
	switch source.Kind {
	case yaml.AliasNode:
		return b.alias(n.Pos, source, depth)
	case yaml.MappingNode:
		return b.mapping(n, content, depth)
	case yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(content))
		for i := range content {
			var err error
			n.Items[i], err = b.build(content[i], depth+1)
			if err != nil {
				return nil, err
			}
			content[i] = nil
		}
		return n, nil
	}
	n.Text = source.Value
	if source.Style&yaml.LiteralStyle != 0 {
		n.TextLine = int32(n.Line) + 1
	}
	if source.Tag != "!!null" {
		n.Kind, n.Bare = Scalar, source.Style == 0
	}
	return n, refuseMisleading(n.Pos, source)
}

func (b *yamlBuilder) alias(at Pos, source *yaml.Node, depth int) (*Node, error) {
	a, ok := b.anchors[source.Alias]
	if !ok {
		return nil, at.Errorf("the alias %s stands inside its own anchor; move it out", text.Quote(source.Value))
	}
	b.deepest = max(b.deepest, depth+a.height)
	if b.deepest > MaxDepth {
		return nil, tooDeep(at)
	}
	b.size += a.size
	b.expansion += a.size
	if b.expansion > maxExpansion {
		return nil, at.Errorf("aliases expand past the limit of %d MiB; use defaults or a template instead",
			maxExpansion>>20)
	}
	return a.node, nil
}

// mapping fills n from keys and values in turn.
func (b *yamlBuilder) mapping(n *Node, content []*yaml.Node, depth int) (*Node, error) {
	n.Kind = Map
	var merged []*Node
	for i := 0; i+1 < len(content); i += 2 {
		key, err := b.build(content[i], depth+1)
		if err != nil {
			return nil, err
		}
		if key.Kind == List || key.Kind == Map {
			return nil, key.Errorf("a key must be plain text; put text that starts with { or [ in quotes")
		}
		value, err := b.build(content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		content[i], content[i+1] = nil, nil
		if !key.Bare || key.Text != "<<" {
			entry := value.Under(key.Text)
			entry.Pos = key.Pos
			n.Items = append(n.Items, entry)
			continue
		}
		for _, source := range value.OneOrMany() {
			if source.Kind != Map {
				return nil, key.Errorf("<< merges maps, but this is %s", source.Kind)
			}
			merged = append(merged, source.Items...)
		}
	}
	if err := refuseRepeatedKeys(n); err != nil {
		return nil, err
	}
	if len(merged) > 0 {
		set := map[string]bool{}
		for _, entry := range n.Items {
			set[entry.Key] = true
		}
		for _, entry := range merged {
			if !set[entry.Key] {
				set[entry.Key] = true
				n.Items = append(n.Items, entry)
			}
		}
	}
	return n, nil
}
