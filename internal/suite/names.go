package suite

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A names follows those of a suite's cases.
type names struct {
	// taken holds the place of the latest test that was given each name, and made the names that were made.
	taken, made map[string]node.Pos
	number      numberer
	// renamed holds the cases that have a former name.
	renamed []*Case
	faults  []error
}

// add notes a repeated name as a fault, and numbers an unnamed test that is like an earlier one.
func (n *names) add(c *Case) {
	if c.Was != "" {
		n.renamed = append(n.renamed, c)
	}
	if c.Unnamed {
		c.Name = n.number.next(c.Name)
		n.made[c.Name] = c.Pos
		return
	}
	if first, taken := n.taken[c.Name]; taken && len(n.faults) <= node.MaxFaults {
		err := c.Pos.Errorf("the name %s is already used at %s; rename one", text.Quote(c.Name), first)
		n.faults = append(n.faults, err)
	}
	n.taken[c.Name] = c.Pos
}

// A numberer counts the uses of each name.
type numberer map[string]int

// next returns the name, with a number if it is a repeat.
func (n numberer) next(name string) string {
	n[name]++
	if n[name] > 1 {
		return fmt.Sprintf("%s-%d", name, n[name])
	}
	return name
}

// refuseFormer refuses a was that would give one past to two tests.
func (n *names) refuseFormer() error {
	claimed := map[string]node.Pos{}
	for _, c := range n.renamed {
		if at := cmp.Or(n.taken[c.Was], n.made[c.Was]); at != (node.Pos{}) {
			return c.Pos.Errorf("was names %s, which is still the name of the test at %s; "+
				"remove was, or rename that test", text.Quote(c.Was), at)
		}
		if at, ok := claimed[c.Was]; ok {
			return c.Pos.Errorf("the test at %s also was %s; keep was on one of them", at, text.Quote(c.Was))
		}
		claimed[c.Was] = c.Pos
	}
	return nil
}

// onlyGrades reports whether a variable goes into the shared golden or context
// and nowhere else. Editing it then leaves the test's name alone.
func (d *draft) onlyGrades(variable string) bool {
	has := func(uses []use) bool {
		return slices.ContainsFunc(uses, func(u use) bool { return u.name == variable })
	}
	b := d.base
	if !has(b.keyUses["golden"]) && !has(b.keyUses["context"]) || d.input != nil && mentionsFile(d.input) {
		return false
	}
	inTemplate := slices.ContainsFunc(b.templates, func(t *template) bool { return has(t.uses) })
	return !inTemplate && !has(b.checkUses) && !has(b.keyUses["turns"]) && !has(usesIn(d.input))
}

// An identity is an unnamed test's own input. Unlike a row number, a name that is made of it still pairs the
// test with its past after rows move. A file counts by its path, so the name also outlasts an edit of the file.
type identity struct {
	// own is the test's prompt and turns.
	own []string
	// parts are its variables and the other cells of its row, in order of key.
	parts []namePart
}

type namePart struct {
	key, text string
	// counts says that the part goes into the name, which depends on what the shared templates use.
	counts bool
}

func (l *loader) identityOf(d *draft) *identity {
	id := new(identity)
	if d.input != nil {
		id.own = append(id.own, variableText(d.input))
	}
	if d.turns != nil && d.turns.File == d.Pos.File && len(d.vars) == 0 {
		id.own = append(id.own, variableText(d.turns))
	}
	for key, value := range d.vars {
		id.parts = append(id.parts, namePart{key, variableText(value), !d.onlyGrades(key)})
	}
	// A test with no prompt asks with its variables alone.
	onlyVars := l.targetTakesVars && len(d.Messages) == 0
	for _, cell := range d.spare {
		id.parts = append(id.parts, namePart{strings.ToLower(cell.Key), variableText(cell), onlyVars})
	}
	slices.SortFunc(id.parts, func(a, b namePart) int { return strings.Compare(a.key, b.key) })
	return id
}

// name returns the test's name. For the parts under the flipped keys, it counts those that do not, and the reverse.
func (id *identity) name(flipped ...string) string {
	content := slices.Clone(id.own)
	for _, part := range id.parts {
		if part.counts != slices.Contains(flipped, part.key) {
			content = append(content, part.text)
		}
	}
	whole := strings.Join(content, "\n")
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(text.Clip(whole, 28)), isSeparator)
	sum := sha256.Sum256([]byte(whole))
	return strings.Join(append(words, fmt.Sprintf("%x", sum[:3])), "-")
}
