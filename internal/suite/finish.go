package suite

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A finisher completes one draft. Its fillers differ in what they make of a
// {{name}} that is no variable of the test.
type finisher struct {
	*loader
	d *draft
	// own is for the test's own text, which may have braces for other reasons.
	own filler
	// templates refuses an unknown name, and so does checks unless the test has no variables.
	templates, checks filler
	// answer is the last message of a row's conversation, if it was held back.
	answer *sampler.Message
}

// finish loads the draft's files, fills its templates and completes its Case.
func (l *loader) finish(d *draft) error {
	vars := make(map[string]variableValue, len(d.vars))
	for _, name := range slices.Sorted(maps.Keys(d.vars)) {
		value, err := l.inlineVariable(d.vars[name])
		if err != nil {
			return err
		}
		vars[name] = valueOf(value)
	}
	strict := filler{vars: vars, test: d.Pos, loader: l}
	if d.fromFile {
		strict.dataFile = d.Pos.File
	}
	f := finisher{loader: l, d: d, own: strict, templates: strict, checks: strict}
	f.own.lenient = d.fromFile || len(vars) == 0
	f.checks.lenient = len(vars) == 0
	if err := f.finishCase(); err != nil {
		return err
	}
	if err := cmp.Or(f.expectAnswer(), f.finishVars(), f.refuseStrayFiles()); err != nil {
		return err
	}
	if d.Name == "" {
		d.Unnamed = true
		d.identity = l.identityOf(d)
		d.Name = d.identity.name()
	}
	return l.growth.add(d.Pos, itemSize*d.items())
}

func (f *finisher) finishCase() error {
	d := f.d
	input, err := f.inline(d.input)
	if err != nil {
		return err
	}
	if d.fromFile && input != nil && input.Key == "prompt" {
		f.checks = f.checks.with("prompt", input)
	}
	var inputErr, assertErr, requireErr error
	if d.turns == nil {
		d.Messages, inputErr = f.messages(input)
	}
	goldenErr := f.finishGoldens()
	d.Assert, assertErr = f.parseChecks(d.assert, len(d.base.assert), f.checks)
	d.Require, requireErr = f.parseChecks(d.require, len(d.base.require), f.checks)
	if d.turns != nil {
		inputErr = f.finishTurns(input)
	}
	d.takeOutOffChecks()
	d.Assert, d.Require = sameAsLast(&d.base.lastAssert, d.Assert), sameAsLast(&d.base.lastRequire, d.Require)
	return errors.Join(inputErr, goldenErr, f.finishContext(), f.finishScores(),
		f.finishAgent(d), assertErr, requireErr)
}

// sameAsLast returns the last test's checks in place of these if they are the same, which saves
// much of a case's memory. Lists of checks are therefore never changed in place.
func sameAsLast(last *[]check.Spec, specs []check.Spec) []check.Spec {
	if len(specs) != len(*last) || !reflect.DeepEqual(specs, *last) {
		*last = slices.Clip(specs)
	}
	return *last
}

// fillerFor returns the filler for a value that may be the test's own, or the
// shared one. A shared value is there to be filled in, so it is never lenient.
func (f *finisher) fillerFor(value, shared *node.Node) filler {
	if value != shared {
		return f.own
	}
	strict := f.checks
	strict.lenient = false
	return strict
}

// messages returns what the test sends, given its own input with its files loaded, or nil.
func (f *finisher) messages(input *node.Node) ([]sampler.Message, error) {
	if len(f.own.vars) > 0 {
		if err := f.refuseSingleBraces(singleBracedIn(input), usesIn(input)); err != nil {
			return nil, err
		}
	}
	own := f.own
	// A prompt in a file of its own is there to be filled in.
	if input != f.d.input && len(usesBeside(own.dataFile, f.d.input)) == 0 {
		own.lenient = false
	}
	if !f.d.fromFile {
		input = parsedIfMessages(input)
	}
	filled, err := own.fill(input)
	if err != nil {
		return nil, err
	}
	return f.wrap(filled)
}

// wrap applies the templates of the task and the suite to an input that is filled in, or nil.
func (f *finisher) wrap(input *node.Node) ([]sampler.Message, error) {
	var key string
	if input != nil {
		key = input.Key
	}
	for _, t := range f.d.base.templatesFor(key) {
		t.applied = true
		if err := f.refuseSingleBraces(t.singleBraced, t.uses); err != nil {
			return nil, err
		}
		outer := f.templates
		if input != nil {
			outer = outer.with("prompt", splitAtRoles(input))
		}
		var err error
		input, err = outer.fill(t.tree)
		if err != nil {
			return nil, err
		}
	}
	if input == nil {
		return nil, nil
	}
	c, err := f.parseMessages(splitAtRoles(input))
	if err != nil {
		return nil, err
	}
	c.holdBackAnswer(f)
	return c.messages, nil
}

// refuseSingleBraces refuses a prompt that has a variable only as {name}.
// Every test would send the same text, with no question in it.
func (f *finisher) refuseSingleBraces(singleBraced, uses []use) error {
	for _, u := range singleBraced {
		_, isVariable := f.own.vars[u.name]
		if isVariable && !slices.ContainsFunc(uses, func(other use) bool { return other.name == u.name }) {
			return singleBracedError(u)
		}
	}
	return nil
}

func singleBracedError(u use) error {
	return u.at.Errorf("{%s} would be sent as text; to fill in the variable, write {{%[1]s}}, "+
		"or else rename it", u.name)
}

// resolve loads a value's files and fills it in. value may be nil.
func (f *finisher) resolve(value *node.Node, with filler) (*node.Node, error) {
	loaded, err := f.inline(value)
	if err != nil {
		return nil, err
	}
	return with.fill(loaded)
}

func (f *finisher) finishGoldens() error {
	d := f.d
	filled, err := f.resolve(d.golden, f.fillerFor(d.golden, d.base.golden))
	if filled == nil || err != nil {
		return err
	}
	at := filled.Pos
	if d.golden == d.base.golden {
		at = d.Pos
	}
	d.Goldens, err = parseGoldens(filled, at)
	return err
}

// parseGoldens reads a value that is filled in, or nil. at is the place to blame for an empty one.
func parseGoldens(value *node.Node, at node.Pos) ([]string, error) {
	if value == nil {
		return nil, nil
	}
	var goldens []string
	if err := node.Texts(&goldens)(value); err != nil {
		return nil, err
	}
	if len(goldens) == 0 || slices.ContainsFunc(goldens, text.Blank) {
		return nil, at.Errorf("a golden is empty, so nothing can be similar to it; give its text or remove the key")
	}
	return goldens, nil
}

// finishContext takes a text, or a list of texts and documents. A document is kept as JSON.
func (f *finisher) finishContext() error {
	d := f.d
	filled, err := f.resolve(d.context, f.fillerFor(d.context, d.base.context))
	if filled == nil || err != nil {
		return err
	}
	for _, item := range filled.OneOrMany() {
		document := variableText(item)
		if item.Kind != node.Null && !text.Blank(document) {
			d.Context = append(d.Context, document)
		}
	}
	return nil
}

// parseChecks takes lists of checks, of which the first so many are shared with other tests.
func (l *loader) parseChecks(lists []*node.Node, shared int, f filler) ([]check.Spec, error) {
	var all []check.Spec
	var faults []error
	for i, list := range lists {
		if list.Kind == node.Null {
			continue
		}
		for _, item := range list.OneOrMany() {
			specs, err := l.parseCheck(item, f, i < shared)
			all = append(all, specs...)
			if err == nil {
				continue
			}
			faults = append(faults, err)
			if len(faults) > node.MaxFaults || l.growth.spent() {
				return nil, errors.Join(faults...)
			}
		}
	}
	return all, errors.Join(faults...)
}

// parseCheck parses a check without variables once, however many tests share it.
func (l *loader) parseCheck(item *node.Node, f filler, isShared bool) ([]check.Spec, error) {
	if specs, ok := l.fixedChecks[item]; ok {
		return specs, nil
	}
	loaded, err := l.inline(item)
	if err != nil {
		return nil, err
	}
	filled, err := f.fill(loaded)
	if err != nil {
		return nil, err
	}
	if err := refuseJoinedBans(filled, loaded, f.test); err != nil {
		return nil, err
	}
	specs, err := check.Parse(listOf(item.Pos, "", filled), l.checkEnv(), home)
	isFixed := len(usesIn(loaded)) == 0
	switch {
	case err == nil && isFixed && isShared:
		l.fixedChecks[item] = specs
	case err != nil && !isFixed && item.File != f.test.File:
		err = f.test.Errorf("with this test's variables, %w", err)
	}
	return specs, err
}

func (l *loader) checkEnv() check.Env { return check.Env{Dir: l.suite.Resolve("."), ReadFile: l.read} }
