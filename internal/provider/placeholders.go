package provider

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/suite"
)

// A use is one placeholder in a config.
type use struct {
	name string
	// key is the key, header or parameter whose value it is in.
	key string
	at  node.Pos
	// forbidden holds the characters that no value can have in this place.
	forbidden string
}

// placeholders are those of one config.
type placeholders []use

// add notes the placeholders in a tree.
func (p *placeholders) add(n *node.Node, forbidden string) {
	for _, match := range placeholder().FindAllStringSubmatch(n.Text, -1) {
		*p = append(*p, use{name: match[1], key: n.Key, at: n.Pos, forbidden: forbidden})
	}
	for _, item := range n.Items {
		p.add(item, forbidden)
	}
}

var inURL = lazy.Regexp(`(?:[?&]([\w.-]+)=)?` + placeholderSyntax)

func (p *placeholders) addURL(n *node.Node) {
	for _, match := range inURL().FindAllStringSubmatch(n.Text, -1) {
		*p = append(*p, use{name: match[2], key: match[1], at: n.Pos})
	}
}

func (p placeholders) has(names ...string) bool {
	return slices.ContainsFunc(p, func(u use) bool { return slices.Contains(names, u.name) })
}

func (u use) isVar() bool { return !slices.Contains(suite.CallPlaceholders, u.name) }

func (p placeholders) hasVars() bool { return slices.ContainsFunc(p, use.isVar) }

// namesFor returns the keys under which a placeholder is sent, as [idName] spells them.
func (p placeholders) namesFor(name string) (keys []string) {
	for _, u := range p {
		if u.name == name && u.key != "" {
			keys = append(keys, idName(u.key))
		}
	}
	return keys
}

// check refuses a placeholder that some case cannot fill.
func (p placeholders) check(o opening) error {
	if p.has("model") && o.model == "" {
		return o.errorf("the request uses {{model}}, but none is set; add model: beside the provider")
	}
	for _, u := range p {
		if u.isVar() && u.name != "vars" && !o.someCaseHasVars() {
			return u.at.Errorf("a request has no {{%s}}; %s", u.name, node.Suggest(u.name, suite.CallPlaceholders))
		}
	}
	if !p.hasVars() || !o.underTest() {
		return nil
	}
	for _, c := range o.suite.Cases {
		values := map[string]any{"vars": c.Vars.Map()}
		for _, u := range p {
			if err := u.checkFor(c, values); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u use) checkFor(c *suite.Case, values map[string]any) error {
	if !u.isVar() || c.Skip != "" {
		return nil
	}
	value, set := lookUp(values, u.name)
	switch {
	case !set:
		known := slices.Concat(slices.Sorted(maps.Keys(c.Vars.Map())), suite.CallPlaceholders)
		return u.at.Errorf("the test %q has no variable for {{%s}}; add it under that test's vars, or %s",
			c.Name, u.name, node.Suggest(strings.TrimPrefix(u.name, "vars."), known))
	case u.forbidden != "" && strings.ContainsAny(strings.TrimSpace(valueText(value)), u.forbidden):
		return u.at.Errorf("in the test %q, {{%s}} has a line break or a NUL, which cannot be sent here; "+
			"send it in JSON instead", c.Name, u.name)
	}
	return nil
}

// lookUp returns a placeholder's value: one of the call's own, or else a variable, with or
// without "vars." before it. Further dots lead into a variable that is a map or a list.
func lookUp(values map[string]any, name string) (value any, set bool) {
	if slices.Contains(suite.CallPlaceholders, name) {
		value, set = values[name]
		return value, set
	}
	vars, _ := values["vars"].(map[string]any)
	if name == "vars" {
		return orEmpty(vars), true
	}
	name = strings.TrimPrefix(name, "vars.")
	if value, set = vars[name]; set {
		return value, true
	}
	value = vars
	for step := range strings.SplitSeq(name, ".") {
		entries, _ := value.(map[string]any)
		items, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(items) {
			value = items[i]
		} else if value, set = entries[step]; !set {
			return nil, false
		}
	}
	return value, true
}

func orEmpty(vars map[string]any) map[string]any {
	if vars == nil {
		return map[string]any{}
	}
	return vars
}

func (o opening) someCaseHasVars() bool {
	return o.underTest() && slices.ContainsFunc(o.suite.Cases, func(c *suite.Case) bool { return len(c.Vars) > 0 })
}

func (o opening) someCaseHasTurns() bool {
	return o.underTest() && slices.ContainsFunc(o.suite.Cases, func(c *suite.Case) bool { return len(c.Turns) > 1 })
}

// refuseCasesWithoutPrompt is for a target that is sent no variables. place says where they could go.
func (o opening) refuseCasesWithoutPrompt(place string) error {
	for _, c := range o.suite.Cases {
		if o.underTest() && len(c.Messages) == 0 && len(c.Vars) > 0 && c.Skip == "" {
			return c.Pos.Errorf("the test %q has nothing to send; give it a prompt, or put {{vars.%s}} in %s",
				c.Name, c.Vars[0].Name, place)
		}
	}
	return nil
}
