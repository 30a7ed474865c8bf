package suite

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
)

// Vars are a case's variables, in order of name. As JSON they are an object.
// A list takes a fraction of the memory that a map for each case would.
type Vars []Var

// A Var has a value as encoding/json would decode it with UseNumber.
type Var struct {
	Name  string
	Value any
}

// Map returns nil if there are no variables.
func (v Vars) Map() map[string]any {
	if len(v) == 0 {
		return nil
	}
	values := make(map[string]any, len(v))
	for _, each := range v {
		values[each.Name] = each.Value
	}
	return values
}

// MarshalJSON writes an object.
func (v Vars) MarshalJSON() ([]byte, error) { return json.Marshal(v.Map()) }

// UnmarshalJSON reads an object.
func (v *Vars) UnmarshalJSON(data []byte) error {
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&values); err != nil {
		return err
	}
	*v = nil
	for _, name := range slices.Sorted(maps.Keys(values)) {
		*v = append(*v, Var{name, values[name]})
	}
	return nil
}

// codeKeys name the user's own code, as a provider, a check or a score.
var codeKeys = []string{"python", "node", "command"}

// CallPlaceholders are the names in a target's config that each call fills itself. Any other is a variable.
var CallPlaceholders = []string{
	"max_tokens", "messages", "model", "prompt", "seed", "session_id", "temperature", "ui_messages",
}

// namesVariable reports whether a text in a target's config has a placeholder for a variable.
func namesVariable(setting string) bool {
	for _, rest := range strings.Split(setting, "{{")[1:] {
		name, _, closed := strings.Cut(rest, "}}")
		if closed && !slices.Contains(CallPlaceholders, strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}

// noteWhatTakesVars finds whether code is given the variables. Each column of a file is then one, used or not.
func (l *loader) noteWhatTakesVars() {
	target := l.suite.Target
	l.targetTakesVars = target.Provider == "python" || target.Provider == "node" ||
		anyNode(target.Config.tree, func(n *node.Node) bool {
			readsJSON := target.Provider == "command" && n.Key == "input" && n.Text == "json"
			return readsJSON || namesVariable(n.Text)
		})
	isCode := func(n *node.Node) bool { return slices.Contains(codeKeys, strings.TrimPrefix(n.Key, "not_")) }
	l.checksTakeVars = anyNode(l.defaults, isCode) || anyNode(l.tasks, isCode)
}

func (l *loader) takesVars() bool { return l.targetTakesVars || l.checksTakeVars }

// finishVars gives the case its variables, with their files loaded.
func (f *finisher) finishVars() error {
	d := f.d
	trees := make(map[string]*node.Node, len(f.own.vars))
	if f.takesVars() {
		for _, cell := range d.spare {
			trees[cell.Key] = cell
		}
	}
	for name, value := range f.own.vars {
		trees[name] = value.tree
	}
	if len(trees) == 0 {
		return nil
	}
	d.Vars = make(Vars, 0, len(trees))
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		if err := f.growth.add(d.Pos, itemSize*(trees[name].Count()-1)); err != nil {
			return err
		}
		d.Vars = append(d.Vars, Var{name, mapStrings(valueOfVariable(trees[name]), f.attached.withURLs)})
	}
	return nil
}

// valueOfVariable gives an empty cell as empty text, as a sheet has no null.
func valueOfVariable(n *node.Node) any {
	if n.Kind == node.Null && n.Data {
		return ""
	}
	return n.Value()
}
