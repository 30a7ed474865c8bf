package suite

import (
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// A path reaches inside a variable, as in {{inputs.question}} or {{messages[-1]["content"]}}.
// A variable whose own name is spelled so comes first.

var pathStep = lazy.Regexp(`^(?:\.([\pL\pN_-]+)|\[ *(-?\d+) *\]|\[ *"([^"]*)" *\]|\[ *'([^']*)' *\])`)

// cutPath returns the variable that a name starts with, and the keys and indexes after it.
// A name that is no path is returned whole.
func cutPath(name string) (root string, steps []string) {
	start := strings.IndexAny(name, ".[")
	if start <= 0 {
		return name, nil
	}
	for rest := name[start:]; rest != ""; {
		step := pathStep().FindStringSubmatch(rest)
		if step == nil {
			return name, nil
		}
		steps = append(steps, strings.Join(step[1:], ""))
		rest = rest[len(step[0]):]
	}
	return name[:start], steps
}

// reach returns what the steps lead to, or says where they end.
func reach(value *node.Node, steps []string) (found *node.Node, problem string) {
	for _, step := range steps {
		inner := structureIn(value)
		index, err := strconv.Atoi(step)
		switch {
		case inner == nil && value.Kind == node.Null:
			return nil, "it reaches into a null"
		case inner == nil:
			return nil, "it reaches into the text " + text.Quote(value.Text)
		case inner.Kind == node.Map && inner.Get(step) == nil:
			var keys []string
			for _, entry := range inner.Items {
				keys = append(keys, text.Line(text.Clip(entry.Key, 40)))
			}
			return nil, "there is no key " + text.Quote(step) + "; " + node.Suggest(step, keys)
		case inner.Kind == node.Map:
			value = inner.Get(step)
		case err != nil:
			return nil, text.Quote(step) + " is asked of a list; give an index first, as in [0]"
		case index < -len(inner.Items) || index >= len(inner.Items):
			return nil, "the list has " + text.Count(len(inner.Items), "item")
		default:
			value = inner.Items[(index+len(inner.Items))%len(inner.Items)]
		}
	}
	return value, ""
}
