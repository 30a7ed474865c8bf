package suite

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// A ban on the wrong text never fails, and nothing would show it. So a value that could be either
// one text or several is read as the check's kind says, or is refused.

// textKeys are the checks that take one text.
var textKeys = []string{"contains", "equals", "starts_with", "ends_with", "matches"}

func takesList(key string) bool { return slices.Contains(listKeys, strings.TrimPrefix(key, "not_")) }

func isBan(key string) bool {
	return key == "contains_none" || key == "never_uses_tool" || strings.HasPrefix(key, "not_")
}

// checksText reports whether the key is a check that takes one text or several.
func checksText(key string) bool {
	return slices.Contains(textKeys, strings.TrimPrefix(key, "not_")) || key != "golden" && takesList(key)
}

// textsToCheck returns what a check makes of the file that reference names: a list has an item for each line.
func textsToCheck(reference, content *node.Node, key string) (*node.Node, error) {
	if !takesList(key) {
		if isBan(key) && key != "not_equals" && strings.Contains(content.Text, "\n") {
			return nil, reference.Errorf("%s has several lines, which %s would take as one text; to ban each line, "+
				"write contains_none, or to ban the whole, give the file to a variable and write {{name}} here",
				content.File, key)
		}
		return asData(content), nil
	}
	if slices.Contains([]string{".json", ".yaml", ".yml"}, extension(content.File)) {
		list, err := parseData(content.File, []byte(content.Text))
		if err == nil && !isTexts(list) {
			err = list.Errorf("%s takes a list of texts from this file; make it one, "+
				"or save it as .txt, one a line", key)
		}
		if err != nil {
			return nil, err
		}
		return asData(list).Under(content.Key), nil
	}
	list := listOf(content.Pos, content.Key)
	for line := range strings.Lines(content.Text) {
		if !text.Blank(line) {
			list.Items = append(list.Items, dataText(content.Pos, "", strings.TrimSpace(line)))
		}
	}
	if len(list.Items) == 1 && isBan(key) && separated().MatchString(content.Text) {
		return nil, content.Errorf("%s would take %s as one text; put each item of the list on a line of its own",
			key, text.Quote(content.Text))
	}
	return list, nil
}

// flattened puts the items of each list in place of that list.
func flattened(items []*node.Node) (flat []*node.Node) {
	for _, item := range items {
		flat = append(flat, item.OneOrMany()...)
	}
	return flat
}

var (
	// separated matches a mark between two items. A comma between digits belongs to a number.
	separated = lazy.Regexp(`\S\s*[;|\n]\s*\S|[^\d\s]\s*,\s*\S|\d\s*,(\s+\S|[^\d\s])`)
	// packed matches words that only marks separate, as no sentence has them.
	packed = lazy.Regexp(`^[\pL\d][\pL\d .&'-]*\pL([,;|]\pL[\pL\d .&'-]*)+$`)
)

// refuseJoinedBans refuses a check whose ban is one text that was probably meant as several.
// typed is the check before it was filled in for the test at the given place.
func refuseJoinedBans(filled, typed *node.Node, at node.Pos) error {
	for _, ban := range filled.Items {
		if !isBan(ban.Key) || ban.Kind != node.Scalar {
			continue
		}
		source := typed.Get(ban.Key).Text
		if source == ban.Text {
			at = ban.Pos
		}
		several := ban.Key
		switch {
		case takesList(ban.Key) && separated().MatchString(ban.Text):
		case ban.Key == "not_contains" && (packed().MatchString(ban.Text) || isListOfTexts(ban)):
			several = "contains_none"
		default:
			continue
		}
		return at.Errorf(`%s would take %s as one text; give %s a list, as in ["a", "b"], in straight quotes, `+
			`or if one text is meant, write %[3]s: [%[4]s]`, ban.Key, text.Quote(ban.Text), several, text.Quote(source))
	}
	return nil
}

// isListOfTexts reports whether a text is a list as JSON or Python writes one.
func isListOfTexts(n *node.Node) bool {
	list := structureOf(dataText(n.Pos, "", n.Text))
	return list != nil && len(list.Items) > 0 && isTexts(list)
}
