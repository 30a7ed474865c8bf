package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// A rowReader turns one file's rows of data into tests. A row is a flat map,
// whose keys are a test's own, variables, or of no use, in any case and spacing.
type rowReader struct {
	*loader
	path string
	// header is where a sheet names its columns; nil for JSONL.
	header *node.Pos
	// columns holds each key that was met, as it was typed.
	columns map[string]*column
	unused  []string
}

type column struct {
	folded string
	// field is the test's key that the column stands for, or "".
	field   string
	checked bool
}

func (l *loader) newRowReader(path string) *rowReader {
	return &rowReader{loader: l, path: path, columns: map[string]*column{}}
}

// nameAt returns where a cell's column is named.
func (r *rowReader) nameAt(cell *node.Node) node.Pos { return *cmp.Or(r.header, &cell.Pos) }

func (r *rowReader) add(row *node.Node) error {
	if err := r.noteColumns(row); err != nil {
		return err
	}
	vars, used, err := r.variables(row)
	if err != nil {
		return err
	}
	built, err := r.fields(row, used)
	if err != nil {
		return err
	}
	if err := r.checkUse(row, used); err != nil {
		return err
	}
	if len(vars) > 0 {
		built = extend(built, mapOf(row.Pos, "vars", vars...))
	}
	if r.header != nil {
		if err := refuseNote(row, built, r.inputsOf(row, used)); err != nil {
			return err
		}
	}
	spare := slices.DeleteFunc(slices.Clone(row.Items), func(cell *node.Node) bool {
		return r.columns[cell.Key].field != "" || used[cell]
	})
	return r.addTest(test{node: built, fromFile: true, spare: spare})
}

// inputsOf returns the cells of a row that reach its prompt.
func (r *rowReader) inputsOf(row *node.Node, used map[*node.Node]bool) []*node.Node {
	return slices.DeleteFunc(slices.Clone(row.Items), func(cell *node.Node) bool {
		field := r.columns[cell.Key].field
		return field != "prompt" && field != "messages" && field != "turns" && !used[cell]
	})
}

func (r *rowReader) noteColumns(row *node.Node) error {
	for _, cell := range row.Items {
		if r.columns[cell.Key] != nil {
			continue
		}
		if len(r.columns) == maxKeys {
			return cell.Errorf("the file has more than the limit of %d different keys; remove those that are not used",
				maxKeys)
		}
		r.columns[cell.Key] = &column{folded: text.Fold(cell.Key), field: fieldNamed(cell.Key)}
	}
	return nil
}

// cellFor returns the row's cell for one of a test's keys, if it is not empty.
func (r *rowReader) cellFor(row *node.Node, field string) *node.Node {
	for _, cell := range row.Items {
		if r.columns[cell.Key].field == field && cell.Kind != node.Null {
			return cell
		}
	}
	return nil
}

func (r *rowReader) baseOf(row *node.Node) *base {
	if cell := r.cellFor(row, "task"); cell != nil {
		return r.bases[r.task(cell.Text)]
	}
	return r.bases[nil]
}

// sharedUses returns the variables that the suite and the row's task need of the row.
func (r *rowReader) sharedUses(row *node.Node) []use {
	b := r.baseOf(row)
	var own string
	if r.cellFor(row, "prompt") != nil {
		own = "prompt"
	} else if r.cellFor(row, "messages") != nil && !r.anyTemplateUses("messages") {
		own = "messages"
	}
	hasTurns := b.turns != nil || r.cellFor(row, "turns") != nil
	var uses []use
	if hasTurns && own == "" && b.opening() != nil {
		uses = append(uses, b.opening().uses...)
	}
	if hasTurns && own == "" {
		own = "prompt"
	}
	for i, t := range b.templatesFor(own) {
		for _, u := range t.uses {
			isNearerPrompt := u.name == "prompt" && (i > 0 || own != "")
			if !isNearerPrompt {
				uses = append(uses, u)
			}
		}
	}
	for _, key := range []string{"golden", "context", "turns"} {
		// A column that the shared value refers to is no value of the row's own.
		if cell := r.cellFor(row, key); cell == nil || r.anyTemplateUses(cell.Key) {
			uses = append(uses, b.keyUses[key]...)
		}
	}
	return append(uses, b.checkUses...)
}

// templateKeys are those of a test that may have variables.
var templateKeys = []string{"prompt", "messages", "golden", "context", "turns", "assert", "require"}

// ownUses returns the names in braces in the row's own keys, and in the files that those load.
func (r *rowReader) ownUses(row *node.Node) []use {
	var trees []*node.Node
	for _, key := range templateKeys {
		trees = append(trees, r.cellFor(row, key))
	}
	if !mentionsFile(row) {
		return usesBeside(r.path, trees...)
	}
	// This is only a look ahead: its faults come again when the test is built.
	built, _ := r.fields(row, nil)
	for _, key := range templateKeys {
		loaded, _ := r.inline(built.Get(key))
		trees = append(trees, loaded)
	}
	return usesBeside(r.path, trees...)
}

// variables returns the cells that the row's templates refer to, each under
// the name that the template spells, and the set of those cells.
func (r *rowReader) variables(row *node.Node) (vars []*node.Node, used map[*node.Node]bool, err error) {
	needed := r.sharedUses(row)
	// Braces in a row's own keys are a template only if they name another key.
	optional := r.ownUses(row)
	if len(needed)+len(optional) == 0 {
		return nil, nil, nil
	}
	byFold := map[string][]*node.Node{}
	for _, cell := range row.Items {
		folded := r.columns[cell.Key].folded
		byFold[folded] = append(byFold[folded], cell)
	}
	used = map[*node.Node]bool{}
	named := map[string]bool{"prompt": r.cellFor(row, "prompt") != nil}
	for i, u := range slices.Concat(needed, optional) {
		cells := preferExact(byFold[text.Fold(u.name)], u.name)
		root, _ := cutPath(u.name)
		// The variable that a path starts with is a use of its own.
		isOptional := i >= len(needed) || u.optional || len(byFold[text.Fold(root)]) > 0
		switch {
		case named[u.name], len(cells) == 0 && (isOptional || r.cellFor(row, "vars") != nil):
			continue
		case len(cells) == 0:
			return nil, nil, r.missing(row, u)
		case len(cells) > 1:
			return nil, nil, r.twice(cells[0], cells[1])
		}
		if err := refuseFormulaError(cells[0]); err != nil {
			return nil, nil, err
		}
		named[u.name] = true
		used[cells[0]] = true
		vars = append(vars, cells[0].Under(u.name))
	}
	return vars, used, nil
}

// preferExact returns the cells whose key is spelled just as the name, or else all.
func preferExact(cells []*node.Node, name string) []*node.Node {
	if len(cells) < 2 {
		return cells
	}
	exact := slices.DeleteFunc(slices.Clone(cells), func(cell *node.Node) bool { return cell.Key != name })
	if len(exact) == 0 {
		return cells
	}
	return exact
}

func (r *rowReader) missing(row *node.Node, u use) error {
	var keys []string
	for _, cell := range row.Items {
		keys = append(keys, text.Line(text.Clip(cell.Key, 40)))
	}
	noun := "key"
	if r.header != nil {
		noun = "column"
	}
	return r.nameAt(row).Errorf("there is no %s for {{%s}}, used at %s; add one, or rename one of %s",
		noun, text.Line(u.name), u.at, text.Some(keys, 10))
}

func (r *rowReader) twice(first, second *node.Node) error {
	return r.nameAt(second).Errorf("%s and %s name the same thing; keep one",
		text.Quote(first.Key), text.Quote(second.Key))
}

// checkUse notes each column that nothing uses, in the first row that has it.
func (r *rowReader) checkUse(row *node.Node, used map[*node.Node]bool) error {
	for _, cell := range row.Items {
		c := r.columns[cell.Key]
		if !c.checked && c.field == "" && !used[cell] && !r.anyTemplateUses(cell.Key) {
			// The user's own check may take a column of any name, such as expected.
			if err := r.refuseMisnamed(cell); err != nil && !r.checksTakeVars {
				return err
			}
			if err := r.refuseSingleBraced(cell); err != nil {
				return err
			}
			r.noteUnused(cell.Key)
		}
		c.checked = true
	}
	return nil
}

// describingKeys keep their meaning when a template uses their column too.
var describingKeys = []string{"id", "name", "task", "tags", "prompt", "golden", expectedKey}

// fields returns the test that the row's own keys make. A cell that is used as
// a variable is no longer a setting, as in "It is {{temperature}} outside".
func (r *rowReader) fields(row *node.Node, used map[*node.Node]bool) (*node.Node, error) {
	built := mapOf(row.Pos, "")
	first := map[string]*node.Node{}
	hasID := slices.ContainsFunc(row.Items, func(cell *node.Node) bool { return r.columns[cell.Key].field == "id" })
	for _, cell := range row.Items {
		field := r.columns[cell.Key].field
		isVariable := used[cell] && !slices.Contains(describingKeys, field)
		// Beside an id, a name is only a label.
		if field == "" || isVariable || field == "name" && hasID {
			continue
		}
		if other := first[field]; other != nil && field != expectedKey {
			return nil, r.twice(other, cell)
		}
		first[field] = cell
		// The shared value takes the cell in, with its type.
		isShared := field == "golden" && used[cell] && r.sharesGolden(row, cell)
		if cell.Kind == node.Null || isShared {
			continue
		}
		if err := refuseFormulaError(cell); err != nil {
			return nil, err
		}
		entry, err := structured(cell.Under(field))
		if err != nil {
			return nil, err
		}
		if field == expectedKey {
			entry = r.fillExpected(entry, row)
		}
		built.Items = append(built.Items, entry)
	}
	return expandExpected(built)
}

// sharesGolden reports whether the golden of the defaults or the task refers to the cell.
func (r *rowReader) sharesGolden(row, cell *node.Node) bool {
	folded := r.columns[cell.Key].folded
	return slices.ContainsFunc(r.baseOf(row).keyUses["golden"], func(u use) bool { return text.Fold(u.name) == folded })
}

// fillExpected puts the row's other cells into a check that names them, as promptfoo does.
func (r *rowReader) fillExpected(entry, row *node.Node) *node.Node {
	if !slices.ContainsFunc(entry.OneOrMany(), func(n *node.Node) bool { return strings.Contains(n.Text, "{{") }) {
		return entry
	}
	filled, _ := entry.Rewrite(func(n *node.Node) (string, error) {
		var pairs []string
		for reference := range references(n.Text) {
			if cell := row.Get(reference.name); cell != nil {
				r.columns[cell.Key].checked = true
				pairs = append(pairs, n.Text[reference.start:reference.end], variableText(cell))
			}
		}
		// A value must not be read as the check's name.
		if len(pairs) > 0 && strings.HasPrefix(n.Text, pairs[0]) {
			return "equals:" + strings.NewReplacer(pairs...).Replace(n.Text), nil
		}
		return strings.NewReplacer(pairs...).Replace(n.Text), nil
	})
	return filled
}

// refuseSingleBraced refuses an unused column that a shared prompt has as {name}.
func (r *rowReader) refuseSingleBraced(cell *node.Node) error {
	for _, b := range r.bases {
		for _, t := range b.templates {
			for _, u := range t.singleBraced {
				if text.Fold(u.name) == r.columns[cell.Key].folded {
					return singleBracedError(u)
				}
			}
		}
	}
	return nil
}

func (r *rowReader) noteUnused(heading string) {
	name := text.Quote(heading)
	if folded := text.Fold(heading); slices.Contains(markedKeys, folded) {
		name += " (name it __" + folded + " to make it the test's " + folded + ")"
	}
	r.unused = append(r.unused, name)
}

// warnOfUnused tells of the columns that no test used. Each test is sent and checked as the suite says.
func (r *rowReader) warnOfUnused() {
	if len(r.unused) == 0 || r.takesVars() {
		return
	}
	r.suite.Warnings = append(r.suite.Warnings, warn.New(warn.UnusedColumn,
		"%s: no prompt or check uses %s; refer to a column as {{name}} if it should count",
		r.path, text.Some(r.unused, 5)))
}
