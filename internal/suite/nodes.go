package suite

import (
	"slices"

	"github.com/driftstat/driftstat/internal/input/node"
)

// Nodes may be shared, so these functions build new ones and change none.

func scalar(at node.Pos, key, value string) *node.Node {
	return &node.Node{Pos: at, Kind: node.Scalar, Key: key, Text: value}
}

// dataText returns a scalar that is never a template.
func dataText(at node.Pos, key, value string) *node.Node {
	return &node.Node{Pos: at, Kind: node.Scalar, Key: key, Text: value, Data: true}
}

func mapOf(at node.Pos, key string, entries ...*node.Node) *node.Node {
	return &node.Node{Pos: at, Kind: node.Map, Key: key, Items: entries}
}

func listOf(at node.Pos, key string, items ...*node.Node) *node.Node {
	return &node.Node{Pos: at, Kind: node.List, Key: key, Items: items}
}

func withText(n *node.Node, value string) *node.Node {
	copied := *n
	copied.Text = value
	return &copied
}

// without returns a copy of a map that lacks the given keys.
func without(n *node.Node, keys ...string) *node.Node {
	rest := *n
	rest.Items = slices.DeleteFunc(slices.Clone(n.Items), func(entry *node.Node) bool {
		return slices.Contains(keys, entry.Key)
	})
	return &rest
}

// extend returns the test with entry's items added to those under its key.
func extend(test, entry *node.Node) *node.Node {
	joined := *entry
	own := test.Get(entry.Key)
	switch {
	case own == nil || own.Kind == node.Null:
	case entry.Kind == node.List:
		joined.Items = slices.Concat(own.OneOrMany(), entry.Items)
	case own.Kind == node.Map:
		joined.Items = slices.Concat(entry.Items, own.Items)
	default:
		return test // its own is refused later
	}
	extended := without(test, entry.Key)
	extended.Items = append(extended.Items, &joined)
	return extended
}

// asData returns a copy of the tree in which no text is a template.
func asData(n *node.Node) *node.Node {
	copied := *n
	copied.Data = true
	copied.Items = make([]*node.Node, len(n.Items))
	for i, item := range n.Items {
		copied.Items[i] = asData(item)
	}
	return &copied
}

// markAsData changes a tree that was just parsed from a cell, and that nothing else refers to yet.
func markAsData(n *node.Node, at node.Pos) {
	n.Pos = at
	n.Data = true
	for _, item := range n.Items {
		markAsData(item, at)
	}
}

func isFilled(n *node.Node) bool { return n.Text != "" || len(n.Items) > 0 }

// anyNode reports whether is holds of a node of the tree, which may be nil.
func anyNode(n *node.Node, is func(*node.Node) bool) bool {
	return n != nil && (is(n) || slices.ContainsFunc(n.Items, func(item *node.Node) bool { return anyNode(item, is) }))
}

// firstOf returns a map's entry under the first of the keys that it has and that is not null, or else nil.
func firstOf(n *node.Node, keys ...string) *node.Node {
	for _, key := range keys {
		if entry := n.Get(key); entry != nil && entry.Kind != node.Null {
			return entry
		}
	}
	return nil
}

// textAt is firstOf for a text, and returns "" if there is none.
func textAt(n *node.Node, keys ...string) string {
	if entry := firstOf(n, keys...); entry != nil {
		return entry.Text
	}
	return ""
}

// itemsAt returns the list or the one value under a key, or nil.
func itemsAt(n *node.Node, key string) []*node.Node {
	if entry := firstOf(n, key); entry != nil && isFilled(entry) {
		return entry.OneOrMany()
	}
	return nil
}
