package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

const (
	notKey    = "not"
	notPrefix = "not_"
)

// modifiers are the keys that may stand beside a check.
var modifiers = map[string]struct {
	set    func(*Spec) node.Setter
	schema object
	about  string
}{
	"field": {setField, typed("string"), "Aims the check at one field of a JSON output, such as items[0].name."},
	"strict": {func(s *Spec) node.Setter { return node.Bool(&s.Strict) },
		typed("boolean"), "Refuses JSON that is wrapped in a code fence."},
	"case_sensitive": {func(s *Spec) node.Setter { return node.Optional(&s.CaseSensitive, node.Bool) },
		typed("boolean"), "Says whether upper and lower case differ."},
	"plain": {func(s *Spec) node.Setter { return node.Bool(&s.Plain) },
		typed("boolean"), "Ignores Markdown emphasis, outer space and a final stop, so that **Yes**. is Yes."},
	"whole_word": {func(s *Spec) node.Setter { return node.Optional(&s.WholeWord, node.Bool) },
		typed("boolean"), "True finds a text only as whole words. False finds a number even within a longer one."},
	"timeout": {func(s *Spec) node.Setter { return node.Milliseconds(&s.TimeoutMS) },
		typed("integer", "string"), `The time limit of a command or a rubric, such as 15000 or "15s".`},
}

func setField(s *Spec) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.Scalar || text.Blank(n.Text) {
			return n.Want(`a path such as "items[0].name"`)
		}
		s.Field = n.Text
		return nil
	}
}

// Parse reads the value of assert or require: one check or a list of them.
// home says where a key that is no check belongs, if it knows.
func Parse(list *node.Node, env Env, home func(key string) string) ([]Spec, error) {
	if list.Kind == node.Null {
		return nil, nil
	}
	p := parser{env, home}
	var specs []Spec
	var faults []error
	for _, item := range list.OneOrMany() {
		found, err := p.item(item, Spec{})
		specs, faults = append(specs, found...), append(faults, err)
	}
	return specs, errors.Join(faults...)
}

type parser struct {
	env  Env
	home func(key string) string
}

// item reads a map of checks and modifiers. base holds the modifiers and the
// negation of the maps around it.
func (p parser) item(item *node.Node, base Spec) ([]Spec, error) {
	var checks []*node.Node
	var faults []error
	if item.Kind == node.Map {
		for _, entry := range item.Items {
			if modifier, ok := modifiers[entry.Key]; ok {
				faults = append(faults, modifier.set(&base)(entry))
			} else {
				checks = append(checks, entry)
			}
		}
	}
	if len(checks) == 0 {
		return nil, item.Errorf(`a check needs a name and a value, such as "contains: refund" or "not_empty: true"; ` +
			`field and other modifiers go in the same item`)
	}
	var specs []Spec
	for _, entry := range checks {
		found, err := p.entry(entry, base)
		specs, faults = append(specs, found...), append(faults, err)
	}
	return specs, errors.Join(faults...)
}

func (p parser) entry(n *node.Node, spec Spec) ([]Spec, error) {
	if n.Key == notKey {
		spec.Not = !spec.Not
		specs, err := p.item(n, spec)
		if len(specs) > 1 {
			return nil, n.Errorf("not takes one check; give each its own item")
		}
		return specs, err
	}
	spec.Kind = n.Key
	if _, ok := kinds[n.Key]; !ok {
		spec.Kind, spec.Not = strings.TrimPrefix(n.Key, notPrefix), !spec.Not
	}
	k, ok := kinds[spec.Kind]
	if !ok {
		return nil, p.unknown(n)
	}
	on := true
	if spec.has(impliedByGolden) && !spec.Not && spec.Field == "" && node.Bool(&on)(n) == nil && !on {
		return []Spec{{Kind: spec.Kind, Off: true}}, nil
	}
	if spec.CaseSensitive != nil && k.letters != irrelevant && *spec.CaseSensitive == (k.letters == heeded) {
		spec.CaseSensitive = nil
	}
	if !spec.wholeWord() && (spec.Bans() || !spec.has(partial)) {
		spec.WholeWord = nil
	}
	specs, err := k.value.read(n, spec, p.env)
	if err != nil {
		return nil, err
	}
	for i, spec := range specs {
		if _, err := Compile(spec, p.env); err != nil {
			return nil, n.Errorf("%s: %w", n.Key, err)
		}
		specs[i] = spec.withScript(p.env)
	}
	return specs, nil
}

func (p parser) unknown(n *node.Node) error {
	if place := p.home(n.Key); place != "" {
		return n.Errorf("%q does not belong in a check; move it %s", n.Key, place)
	}
	known := append(Kinds(), notKey)
	for name := range kinds {
		known = append(known, notPrefix+name)
	}
	for name := range modifiers {
		known = append(known, name)
	}
	slices.Sort(known)
	if text.Nearest(n.Key, known) == "" {
		known = Kinds()
	}
	return n.Errorf("unknown key %s in a check; %s", text.Quote(n.Key), node.Suggest(n.Key, known))
}
