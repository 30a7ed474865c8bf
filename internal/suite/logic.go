package suite

import (
	"errors"
	"strings"

	"github.com/driftstat/driftstat/internal/input/jinja"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// A templateKind says how much a text asks beyond {{name}}.
type templateKind int

const (
	plainTemplate templateKind = iota
	// An expressionTemplate has such as {{name | upper}}, which could also be the name of a column.
	expressionTemplate
	// A taggedTemplate has Jinja's tags or comments.
	taggedTemplate
)

var (
	jinjaTag        = lazy.Regexp(`\{%[-+]?\s*[a-z]+\b(?s:.*?)%\}|(^|[^{])\{#(?s:.*?)#\}|\{\{- *\w|\w *-\}\}`)
	jinjaExpression = lazy.Regexp(`\{\{ *([\pL\pN_(][^{}\n]*?` +
		`(\||~| (if|or|and|in|is|[-+*/%<>]|[=!<>]=|//) |\w\(|:-?\d*\])|` +
		`["'][^"'\n]*["'] *(\||~|\*|if |\.join))[^\n]*?\}\}`)
	// foreignTag matches the logic of Mustache, Handlebars and Dotprompt, and a field of a Go template.
	foreignTag = lazy.Regexp(`\{\{~? *([#^/>] *[\w.]|!|\.[A-Z]|(media|section|json|role) +[\w"'])[^{}]{0,80}\}\}`)
)

func kindOf(template string) templateKind {
	// Most texts have none of the marks, and these searches are far quicker than the patterns.
	hasTagMark := strings.Contains(template, "%}") || strings.Contains(template, "#}") ||
		strings.Contains(template, "{{-") || strings.Contains(template, "-}}")
	switch {
	case hasTagMark && jinjaTag().MatchString(template):
		return taggedTemplate
	case strings.Contains(template, "{{") && jinjaExpression().MatchString(template):
		return expressionTemplate
	}
	return plainTemplate
}

// A logic is what is worked out once for a template, however many tests fill it in.
type logic struct {
	kind templateKind
	// foreign holds the offsets of the first tag of another language, or is nil.
	foreign  []int
	compiled *jinja.Template
	fault    error
}

func (l *loader) logicOf(template string) *logic {
	known := l.logic[template]
	if known == nil {
		known = &logic{kind: kindOf(template), foreign: foreignTag().FindStringIndex(template)}
		if known.kind != plainTemplate {
			known.compiled, known.fault = jinja.Compile(template)
		}
		l.logic[template] = known
	}
	return known
}

// render returns a template with its logic worked out. ok is false for one that has none.
func (f filler) render(n *node.Node) (rendered string, ok bool, err error) {
	if n.File == f.dataFile || !strings.Contains(n.Text, "{") {
		return "", false, nil
	}
	l := f.logicOf(n.Text)
	// A check may well look for a template's tags in an output.
	mayBeText := f.root != "prompt" && f.root != "messages" && f.root != "turns"
	switch {
	case l.foreign != nil && !mayBeText && (l.kind != taggedTemplate || l.fault != nil):
		return "", false, n.PosAt(l.foreign[0]).Errorf(
			"%s is logic of Mustache, Handlebars or Go, which is not rendered; "+
				"write it in Jinja, as in {%% if name %%} and {%% endif %%}, "+
				"or put {%% raw %%} and {%% endraw %%} around text",
			text.Line(n.Text[l.foreign[0]:l.foreign[1]]))
	case l.kind == plainTemplate, l.kind == expressionTemplate && f.onlyNames(n.Text),
		l.kind == taggedTemplate && l.fault != nil && mayBeText:
		return "", false, nil
	}
	err = l.fault
	if err == nil {
		rendered, err = l.compiled.Render(f.jinjaVars(l.compiled))
	}
	if fault, ok := errors.AsType[*jinja.Error](err); ok {
		err = n.PosOfLine(fault.Line).Errorf("%w", err)
		if l.fault == nil {
			err = f.test.Errorf("with this test's variables, %w", err)
		}
		return "", false, err
	}
	return rendered, true, f.growth.add(f.test, len(rendered))
}

// onlyNames reports whether all that looks like an expression in the template is the name of a variable.
func (f filler) onlyNames(template string) bool {
	var pairs []string
	for r := range references(template) {
		if _, ok := f.vars[r.name]; ok && kindOf(template[r.start:r.end]) != plainTemplate {
			pairs = append(pairs, template[r.start:r.end], "")
		}
	}
	return pairs != nil && kindOf(strings.NewReplacer(pairs...).Replace(template)) == plainTemplate
}

func (f filler) jinjaVars(t *jinja.Template) map[string]jinja.Var {
	vars := make(map[string]jinja.Var, len(t.Names))
	for _, name := range t.Names {
		value, ok := f.vars[name]
		if !ok {
			continue
		}
		v := jinja.Var{Value: value.tree}
		if n := value.tree; n.Data && len(n.Items) == 0 && n.Kind != node.List && n.Kind != node.Map {
			v.Cell = &n.Text
			if structure := structureIn(n); structure != nil {
				v.Value = structure
			}
		}
		vars[name] = v
	}
	return vars
}
