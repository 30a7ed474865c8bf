package suite

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A base is what the defaults and a task give to each of its tests.
type base struct {
	draft
	// templates are the task's and then the suite's, where they have one.
	templates []*template
	// These are the variables that a row must have for its checks, and for
	// each key that the row does not set itself.
	checkUses []use
	keyUses   map[string][]use
	scratch   *scratch
	// lastAssert and lastRequire are the checks of its latest test.
	lastAssert, lastRequire []check.Spec
	// used is set once a test has the task.
	used bool
}

// A scratch is the one draft that the tests take in turn, as making its fields anew would take most of the time.
type scratch struct {
	draft  draft
	fields node.Fields
}

func newScratch() *scratch {
	s := new(scratch)
	s.fields = s.draft.testFields()
	return s
}

// validateShared finds the faults in defaults and tasks, even if no test uses them.
func (l *loader) validateShared() error {
	faults := []error{l.defaults.DecodeWithHints("defaults", new(draft).sharedFields(FromDefaults), home)}
	if l.tasks != nil && l.tasks.Kind != node.Null && l.tasks.Kind != node.Map {
		return l.tasks.Want("a map from task names to settings")
	}
	for _, task := range l.taskList() {
		if err := task.DecodeWithHints("a task", new(draft).taskFields(FromTask), home); err != nil {
			faults = append(faults, err)
		}
		if len(faults) > node.MaxFaults {
			break
		}
	}
	return errors.Join(faults...)
}

func (l *loader) taskList() []*node.Node {
	if l.tasks == nil || l.tasks.Kind != node.Map {
		return nil
	}
	return l.tasks.Items
}

// buildBases loads all that tests share, so that a row's columns can be matched to its variables.
func (l *loader) buildBases() error {
	var err error
	l.template, err = l.newTemplate(l.input)
	if err != nil {
		return err
	}
	if l.template != nil {
		l.noteUses(l.template.uses)
	}
	shared := &base{draft: draft{Case: Case{Settings: Defaults()}, tools: l.tools}, keyUses: map[string][]use{}}
	shared.scratch = newScratch()
	// validateShared reports the faults of the defaults and the tasks.
	_ = l.defaults.Decode("", shared.sharedFields(FromDefaults))
	if err := l.addLayer(shared, l.defaults); err != nil {
		return err
	}
	if l.template != nil {
		shared.templates = []*template{l.template}
	}
	l.bases[nil] = shared
	for _, task := range l.taskList() {
		folded := text.Fold(task.Key)
		l.taskNamed[folded] = cmp.Or(l.taskNamed[folded], task)
		l.taskNamed[task.Key] = task
		l.bases[task], err = l.taskBase(shared, task)
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) taskBase(shared *base, task *node.Node) (*base, error) {
	b := new(*shared)
	_ = task.Decode("", b.taskFields(FromTask))
	own, err := l.newTemplate(b.input)
	if err != nil {
		return nil, err
	}
	if own != nil {
		b.input = nil
		b.templates = append([]*template{own}, b.templates...)
		l.noteUses(own.uses)
	}
	return b, l.addLayer(b, task)
}

// addLayer notes the variables of the defaults or of a task, once it is decoded into b.
func (l *loader) addLayer(b *base, layer *node.Node) error {
	// Each test appends to these lists, so none may have room to spare.
	b.assert = slices.Clip(b.assert)
	b.require = slices.Clip(b.require)
	b.keyUses = maps.Clone(b.keyUses)
	for _, key := range []string{"assert", "require", "scores", "golden", "context", "turns"} {
		tree, err := l.inline(layer.Get(key))
		if err != nil {
			return err
		}
		uses := usesIn(tree)
		l.noteUses(uses)
		if key == "assert" || key == "require" || key == "scores" {
			b.checkUses = append(slices.Clip(b.checkUses), uses...)
		} else if tree != nil {
			b.keyUses[key] = uses
		}
	}
	return nil
}

func (l *loader) noteUses(uses []use) {
	for _, u := range uses {
		l.foldedUses[text.Fold(u.name)] = true
	}
}

// templatesFor returns the templates that apply to a test, innermost first.
// own is the key of the test's own input: "prompt", "messages" or "". The
// nearest input wins, unless a farther one takes it as {{prompt}}.
func (b *base) templatesFor(own string) []*template {
	var applied []*template
	for _, t := range b.templates {
		if own == "" || own == "prompt" && t.wraps {
			applied = append(applied, t)
			own = t.tree.Key
		}
	}
	return applied
}

// opening returns the template that stands before a conversation's turns, or nil.
func (b *base) opening() *template {
	if len(b.templates) > 0 && b.templates[0].opensConversation() {
		return b.templates[0]
	}
	return nil
}

// draft layers a test over its task and the defaults. The draft is valid until the next is made.
func (l *loader) draft(t test) (*draft, error) {
	var task *node.Node
	if name := t.node.Get("task"); name != nil {
		task = l.task(name.Text)
	}
	b := l.bases[task]
	b.used = true
	d := &b.scratch.draft
	*d = b.draft
	d.base = b
	d.Pos = t.node.Pos
	d.fromFile = t.fromFile
	d.vars = map[string]*node.Node{}
	d.spare = t.spare
	err := t.node.DecodeWithHints("a test", b.scratch.fields, home)
	d.Task = text.Name(d.Task)
	if task != nil {
		d.Task = task.Key
	}
	for i, tag := range d.Tags {
		d.Tags[i] = text.Name(tag)
	}
	if own := t.node.Get("max_steps"); err == nil && own != nil && d.tools == nil {
		err = own.Errorf(idleMaxSteps)
	}
	return d, err
}

// refuseUnsentPrompt refuses a prompt of the suite that is surely meant to be sent, and that no test is sent:
// a file, a target's own, or messages that ask nothing. An edit of it would pass untested.
func (l *loader) refuseUnsentPrompt() error {
	t := l.template
	if t == nil || t.applied || !mentionsFile(l.input) && !l.promptVaries && !t.opensConversation() {
		return nil
	}
	return l.input.Errorf("no test is sent this %s, as each has a nearer one; "+
		"put {{prompt}} in it to wrap theirs, or remove it", l.input.Key)
}
