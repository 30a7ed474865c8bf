package node

import (
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

// The YAML parser holds a whole document as a tree that takes twenty times its text. So a long list
// is cut between its items, and each piece is parsed by itself.

// pieceSize is the text from which a piece ends at the next item.
const pieceSize = 64 << 10

var keyLine = lazy.Regexp(`^(\w+): *(#.*)?\n`)

// A longList is a block list that is the whole document, or the value of a key at its top.
type longList struct {
	// key is "" for the whole document.
	key string
	// cuts are the offsets of its start, of each later piece, and of its end.
	cuts []int
}

// findLongList returns the first list of several pieces, or nil.
func findLongList(source string) *longList {
	list, dash := &longList{}, ""
	offset := 0
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(content)]
		switch {
		case content == "\n", strings.HasPrefix(content, "#"):
		case list != nil && dash == "" && strings.HasPrefix(content, "- "):
			dash, list.cuts = indent+"- ", []int{offset}
		case dash != "" && strings.HasPrefix(line, dash):
			if offset-list.cuts[len(list.cuts)-1] >= pieceSize {
				list.cuts = append(list.cuts, offset)
			}
		case dash != "" && len(indent) > len(dash)-len("- "):
		case dash != "" && len(list.cuts) > 1:
			list.cuts = append(list.cuts, offset)
			return list
		default:
			list, dash = nil, ""
			if key := keyLine().FindStringSubmatch(line); key != nil {
				list = &longList{key: key[1]}
			}
		}
		offset += len(line)
	}
	if dash == "" || len(list.cuts) == 1 {
		return nil
	}
	list.cuts = append(list.cuts, offset)
	return list
}

// parseInPieces returns nil if the document has no long list, or if the pieces do not stand by themselves,
// as with an alias, a fault or a cut within quotes. Parsing it whole then gives the answer.
func parseInPieces(file, source string) *Node {
	if len(source) < pieceSize {
		return nil
	}
	found := findLongList(source)
	if found == nil {
		return nil
	}
	start, end := found.cuts[0], found.cuts[len(found.cuts)-1]
	rest := source[:start] + strings.Repeat("\n", strings.Count(source[start:end], "\n")) + source[end:]
	root, err := newYAMLBuilder(file, 0).parse(rest)
	list := root
	if err == nil && found.key != "" {
		list = root.Get(found.key)
	}
	if list == nil || list.Kind != Null || list.Text != "" {
		return nil
	}
	list.Kind = List
	line := strings.Count(source[:start], "\n")
	if found.key == "" {
		list.Line = line + 1
	}
	for i, from := range found.cuts[:len(found.cuts)-1] {
		text := source[from:found.cuts[i+1]]
		b := newYAMLBuilder(file, line)
		piece, err := b.parse(text)
		if err != nil || piece.Kind != List || len(b.anchors) > 0 || b.deepest >= MaxDepth {
			return nil
		}
		list.Items = append(list.Items, piece.Items...)
		line += strings.Count(text, "\n")
	}
	return root
}
