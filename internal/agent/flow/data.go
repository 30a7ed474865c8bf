package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A value is what is known of a part of the state.
type value struct {
	shape  shape
	fields map[string]*value
	items  []*value
	// scalar is set for a single value that real data gave.
	scalar *scalar
	// doubt, if set, says why reading the value cannot be vouched for.
	doubt string
	// below, if set, is what every key of anything gives.
	below *value
	// label names one of several values.
	label string
}

type shape int

const (
	// anything has every key.
	anything shape = iota
	single
	object
	list
	// several stands for each of its items in turn.
	several
)

var unknown = &value{}

// Data is the state that agents start with.
type Data struct {
	file  string
	value *value
}

// LoadData reads a JSON or YAML map of keys.
func LoadData(path string) (*Data, error) {
	n, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	return readData(n)
}

func readData(n *node.Node) (*Data, error) {
	if n.Kind != node.Map {
		return nil, n.Errorf(`the data must be a map of keys, such as {"query": "..."}, not %s`, n.Kind)
	}
	return &Data{n.File, valueOf(n, func(*node.Node) *value { return nil })}, nil
}

// valueOf converts a tree. fill returns what a template in it gives, or nil for plain text.
func valueOf(n *node.Node, fill func(*node.Node) *value) *value {
	switch n.Kind {
	case node.Map:
		v := &value{shape: object, fields: map[string]*value{}}
		for _, item := range n.Items {
			v.fields[item.Key] = valueOf(item, fill)
		}
		return v
	case node.List:
		v := &value{shape: list}
		for _, item := range n.Items {
			v.items = append(v.items, valueOf(item, fill))
		}
		return v
	}
	if v := fill(n); v != nil {
		return v
	}
	return &value{shape: single, scalar: &scalars(n)[0]}
}

// generate makes data from an agent's parameter definitions.
func generate(a *Agent) *value {
	v := &value{shape: object, fields: map[string]*value{"resources": unknown}}
	if len(a.parameters) == 0 {
		v.fields["query"] = &value{shape: single}
	}
	for _, p := range a.parameters {
		field := &value{shape: single}
		if p.structured {
			doubt := "the definition of " + p.key + " does not say what it holds; give an example with --data"
			field = &value{below: &value{doubt: doubt}}
		}
		if !p.required {
			field.doubt = p.key + " is optional; end the reference with ?, or check with --data"
		}
		v.fields[p.key] = field
	}
	return v
}

// lookup returns the value at a path below v, or says what is lacking.
// name is what messages call v.
func (v *value) lookup(name string, path []string) (found *value, lack string) {
	if len(path) == 0 {
		return v, ""
	}
	var next *value
	switch v.shape {
	case anything:
		return cmp.Or(v.below, v), ""
	case several:
		found = &value{shape: several, doubt: v.doubt}
		for _, item := range v.items {
			one, lack := item.lookup(item.label, path)
			if one == nil {
				return nil, lack
			}
			found.items = append(found.items, one.labelled(item.label+"."+strings.Join(path, ".")))
		}
		return found, ""
	case single:
		return nil, name + " is a single value"
	case list:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(v.items) {
			return nil, name + " is a list of " + text.Count(len(v.items), "item")
		}
		next = v.items[i]
	default:
		next = v.fields[path[0]]
		if next == nil {
			return nil, v.offers(name)
		}
	}
	return next.lookup(strings.TrimPrefix(name+"."+path[0], "."), path[1:])
}

func (v *value) offers(name string) string {
	name = cmp.Or(name, "it")
	if len(v.fields) == 0 {
		return name + " has no keys"
	}
	return fmt.Sprintf("%s has %s", name, text.Some(slices.Sorted(maps.Keys(v.fields)), 8))
}

func (v *value) labelled(label string) *value {
	named := *v
	named.label = label
	return &named
}

// elements returns the items of a list, or of each of several; ok is false
// if the value may be no list.
func (v *value) elements(name string) (items []*value, ok bool) {
	if v.shape != list && v.shape != several {
		return nil, false
	}
	for i, item := range v.items {
		if v.shape == list {
			items = append(items, item.labelled(fmt.Sprint(name, ".", i)))
		} else if inner, ok := item.elements(item.label); ok {
			items = append(items, inner...)
		} else {
			return nil, false
		}
	}
	return items, true
}
