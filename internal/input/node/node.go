// Package node holds parsed input as a tree that remembers where each value
// stood and how it was typed, whether it came from YAML, JSON or a sheet. It opens no file.
package node

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// Limits on one document.
const (
	MaxDepth  = 100
	maxValues = 2_000_000
)

// A Kind is a node's shape.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a map of keys"}[k]
}

// A Pos is a place in a file. Line is 0 where there is none.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that begins with the place.
func (p Pos) Errorf(format string, args ...any) error {
	if p.File == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// A Node is one value. Nodes may be shared, so they are not changed once built.
type Node struct {
	Pos
	Kind Kind
	// Key is the key that the node stands under, in a map.
	Key string
	// Text is a scalar as it was typed: 007 stays "007", and yes stays "yes".
	Text string
	// Bare marks a scalar typed without quotes, which may be meant as a
	// number or a truth value.
	Bare bool
	// Data marks text that is never a template, such as a sheet's cell.
	Data bool
	// TextLine is the line on which Text starts, if its line breaks are those of the file. It is 0 otherwise.
	TextLine int32
	// Items holds a list's elements or a map's entries, in order.
	Items []*Node
}

// Get returns a map's entry, or nil. n may be nil.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	for _, item := range n.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

// Under returns a copy of n that stands under key.
func (n *Node) Under(key string) *Node {
	entry := *n
	entry.Key = key
	return &entry
}

// PosAt returns the place of an offset in a scalar's text, as nearly as it is known.
func (n *Node) PosAt(offset int) Pos { return n.PosOfLine(1 + strings.Count(n.Text[:offset], "\n")) }

// PosOfLine is PosAt for a line of the text, counted from 1.
func (n *Node) PosOfLine(line int) Pos {
	if n.TextLine == 0 {
		return n.Pos
	}
	return Pos{n.File, int(n.TextLine) + line - 1}
}

// Count returns the number of values in the tree, with aliases expanded.
func (n *Node) Count() int {
	count := 1
	for _, item := range n.Items {
		count += item.Count()
	}
	return count
}

var jsonNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// Value returns the tree as encoding/json would decode it with UseNumber.
func (n *Node) Value() any { return n.valueOf((*Node).Value) }

// valueOf takes the values of the items from a function.
func (n *Node) valueOf(itemValue func(*Node) any) any {
	switch n.Kind {
	case Scalar:
		switch {
		case n.Bare && (strings.EqualFold(n.Text, "true") || strings.EqualFold(n.Text, "false")):
			return strings.EqualFold(n.Text, "true")
		case n.Bare && jsonNumber().MatchString(n.Text):
			return json.Number(n.Text)
		}
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = itemValue(item)
		}
		return list
	case Map:
		entries := make(map[string]any, len(n.Items))
		for _, item := range n.Items {
			entries[item.Key] = itemValue(item)
		}
		return entries
	}
	return nil
}

// Rewrite returns a copy of the tree with each scalar's text replaced.
func (n *Node) Rewrite(replace func(scalar *Node) (string, error)) (*Node, error) {
	rewritten := *n
	var err error
	if n.Kind == Scalar {
		rewritten.Text, err = replace(n)
		return &rewritten, err
	}
	rewritten.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		rewritten.Items[i], err = item.Rewrite(replace)
		if err != nil {
			return nil, err
		}
	}
	return &rewritten, nil
}

func refuseRepeatedKeys(n *Node) error {
	seen := make(map[string]int, len(n.Items))
	for _, item := range n.Items {
		if line, ok := seen[item.Key]; ok {
			return item.Errorf("the key %s is already set on line %d; keep one", text.Quote(item.Key), line)
		}
		seen[item.Key] = item.Line
	}
	return nil
}

func tooDeep(at Pos) error {
	return at.Errorf("nested deeper than the limit of %d levels; flatten it", MaxDepth)
}
