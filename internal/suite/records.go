package suite

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// makesTest reports whether a column gives a test what it sends or expects.
// Others, such as name and description, may as well describe a whole file.
func (l *loader) makesTest(heading string) bool {
	keys := []string{"prompt", "messages", "turns", "vars", "golden", expectedKey}
	return slices.Contains(keys, fieldNamed(heading)) || l.anyTemplateUses(heading)
}

// readRecords reads the rows that a file keeps under a key, such as rows or data.examples. If key is "",
// it looks for the one list of records. found is false for a file that has none, or that is itself a row.
func (l *loader) readRecords(root *node.Node, key string) (found bool, err error) {
	var list *node.Node
	if key == "" {
		list, err = l.findRecords(root)
	} else if value, problem := reach(root, strings.Split(key, ".")); value == nil {
		err = root.Errorf("#%s leads nowhere: %s", text.Line(key), problem)
	} else if list = value; !isRecords(list) {
		err = list.Want("a list of records")
	}
	if list == nil || err != nil {
		return false, err
	}
	rows := l.newRowReader(root.File)
	defer rows.warnOfUnused()
	for _, row := range list.Items {
		// Hugging Face's viewer numbers each row, and has its cells under a key.
		if inner := row.Get("row"); inner != nil && inner.Kind == node.Map && !l.anyTemplateUses("row") {
			row = inner
		}
		if err := rows.add(row); err != nil {
			return true, err
		}
	}
	return true, nil
}

func isRecords(n *node.Node) bool {
	isOther := func(item *node.Node) bool { return item.Kind != node.Map }
	return n.Kind == node.List && len(n.Items) > 0 && !slices.ContainsFunc(n.Items, isOther)
}

// findRecords returns nil if the map has no list of records, or if it is itself a row.
func (l *loader) findRecords(root *node.Node) (*node.Node, error) {
	hasInput := func(row *node.Node) bool {
		return slices.ContainsFunc(row.Items, func(cell *node.Node) bool { return l.makesTest(cell.Key) })
	}
	if root.Kind != node.Map {
		return nil, nil
	}
	var lists, useful []*node.Node
	for _, entry := range root.Items {
		candidates := []*node.Node{entry}
		if entry.Kind == node.Map {
			candidates = mapped(entry.Items, func(inner *node.Node) *node.Node {
				return inner.Under(entry.Key + "." + inner.Key)
			})
		}
		for _, list := range candidates {
			isInput := l.makesTest(entry.Key) || fieldNamed(entry.Key) != ""
			if isInput || !isRecords(list) {
				continue
			}
			lists = append(lists, list)
			if first := list.Items[0]; hasInput(first) || first.Get("row") != nil && hasInput(first.Get("row")) {
				useful = append(useful, list)
			}
		}
	}
	switch {
	// A row may have records of its own, such as documents, that share a key with it.
	case len(lists) == 0, hasInput(root) && (len(useful) == 0 || extension(root.File) == ".jsonl"):
		return nil, nil
	case len(useful) == 1 && !hasInput(root):
		return useful[0], nil
	case len(useful) == 0 && len(lists) == 1:
		return lists[0], nil
	case len(useful) > 0:
		lists = useful
	}
	return nil, root.Errorf("the tests could be under %s, or elsewhere in the file; name their key, as in %s",
		text.Quote(lists[0].Key), text.Quote(root.File+"#"+lists[0].Key))
}
