package suite

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/agent/mock/script"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/provider/price"
)

// format is the newest version of the suite format; a suite may state it.
const format = 1

// Load reads and validates a suite. Its ${VAR}s are not expanded until a
// provider is opened, so that stored samples can be scored without them.
func Load(path string) (*Suite, error) { return LoadSome(path, nil) }

// A Sieve is shown each case of a suite as it is read, and says whether to keep it.
type Sieve func(*Suite, *Case) bool

// LoadSome is Load for a caller that need not hold every case. All are validated. keep may be nil.
func LoadSome(path string, keep Sieve) (*Suite, error) {
	if isSheet(path) {
		return buildFromPrompts(path)
	}
	data, err := readSuite(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, keep)
}

// encodingLine finds the key in a file that cannot be parsed until it is decoded.
var encodingLine = lazy.Regexp(`(?m)^encoding: *["']?([\w.:-]+)`)

// readSuite reads the suite's own file: as UTF-8 if it is that, as the
// encoding key may be there for its sheets alone, and else as the key says.
func readSuite(path string) ([]byte, error) {
	data, err := textfile.Read(path, maxSuiteFile)
	if err == nil || isHarness(path) || holdsOnlyPrompts(path, data) {
		return data, err
	}
	stated := encodingLine().FindSubmatch(data)
	if stated == nil {
		return nil, offerEncodingKey(err)
	}
	encoding, err := textfile.Named(string(stated[1]))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return encoding.Read(path, maxSuiteFile)
}

// Parse is Load for a file's content.
func Parse(path string, data []byte) (*Suite, error) { return parse(path, data, nil) }

func parse(path string, data []byte, keep Sieve) (*Suite, error) {
	if isPromptfooFile(path) {
		return promptfooSuite(path), nil
	}
	if isHarness(path) {
		return buildHarness(path, data)
	}
	if holdsOnlyPrompts(path, data) {
		return buildFromPrompts(path)
	}
	root, err := node.ParseYAML(path, data)
	if err != nil {
		return nil, err
	}
	if isPromptfooConfig(root) {
		return promptfooSuite(path), nil
	}
	return build(path, root, keep)
}

// A loader holds a suite's sections while its tests are built.
type loader struct {
	suite                         *Suite
	defaults, tasks, tests, tools *node.Node
	// input is the suite's own prompt or messages, and template is made of it. Both may be nil.
	input    *node.Node
	template *template
	// promptVaries says that input is a named target's own.
	promptVaries bool
	encoding     textfile.Encoding
	attached     attachments
	growth       growth
	// keep is nil if every case is kept.
	keep  Sieve
	names names
	// faults are those of the tests so far, and testCount how many there were.
	faults    []error
	testCount int
	// targetTakesVars and checksTakeVars say that the user's own code is given each test's variables.
	targetTakesVars, checksTakeVars bool
	// unlisted has the first test of each task that is not under tasks, and untasked the first with no task.
	unlisted   []*Case
	isUnlisted map[string]bool
	untasked   *Case
	// idleMaxSteps is the first test that has max_steps from its task or the defaults, and no tools.
	idleMaxSteps *Case

	scoring scoring

	// The rest is worked out once, as every test asks for it.
	isRead    map[string]bool
	files     map[string]*loadedFile
	taskNamed map[string]*node.Node
	// bases has an entry for each task, and one under nil for tests without a task.
	bases map[*node.Node]*base
	// foldedUses holds the variables of all that the tests share.
	foldedUses  map[string]bool
	logic       map[string]*logic
	fixedChecks map[*node.Node][]check.Spec
	toolsAt     map[*node.Node][]Tool
	scriptAt    map[*node.Node]*script.Script
}

func newLoader(s *Suite) *loader {
	return &loader{
		suite:       s,
		names:       names{taken: map[string]node.Pos{}, made: map[string]node.Pos{}, number: numberer{}},
		isRead:      map[string]bool{},
		isUnlisted:  map[string]bool{},
		files:       map[string]*loadedFile{},
		taskNamed:   map[string]*node.Node{},
		bases:       map[*node.Node]*base{},
		foldedUses:  map[string]bool{},
		logic:       map[string]*logic{},
		fixedChecks: map[*node.Node][]check.Spec{},
		toolsAt:     map[*node.Node][]Tool{},
		scriptAt:    map[*node.Node]*script.Script{},
	}
}

// build makes a suite from a parsed file.
func build(path string, root *node.Node, keep Sieve) (*Suite, error) {
	if targets := root.Get("targets"); targets != nil {
		return buildTargets(path, root, targets, keep)
	}
	return buildVariant(path, root, false, keep)
}

// buildVariant makes the suite for one target. promptVaries says that the prompt is a named target's own.
func buildVariant(path string, root *node.Node, promptVaries bool, keep Sieve) (*Suite, error) {
	name := filepath.Base(path)
	s := &Suite{Name: strings.TrimSuffix(name, filepath.Ext(name)), Path: path}
	s.Target.Pos = node.Pos{File: path}
	l := newLoader(s)
	l.promptVaries = promptVaries
	l.keep = keep
	if err := root.DecodeWithHints("a suite", l.fields(), home); err != nil {
		return nil, firstFaults(err)
	}
	if err := errors.Join(l.validateShared(), l.buildCases()); err != nil {
		return nil, firstFaults(err)
	}
	if err := l.readHolds(); err != nil {
		return nil, firstFaults(err)
	}
	return s, nil
}

func (l *loader) fields() node.Fields {
	s := l.suite
	return s.Target.fields().With(node.Fields{
		"format": func(n *node.Node) error {
			if n.Text != fmt.Sprint(format) {
				return n.Errorf("this driftstat reads suites of format %d; upgrade it, or remove the key", format)
			}
			return nil
		},
		"suite":               node.Text(&s.Name),
		"description":         node.Text(new(string)),
		"min_suite_pass_rate": node.Share(&s.Floor),
		"keep_outputs":        s.setKeepOutputs,
		"secrets":             s.setSecrets,
		"encoding":            l.setEncoding,
		"hold":                node.Keep(&l.scoring.hold),
		"on_change":           s.setOnChange,
		"ignore":              s.setIgnore,
		"defaults":            node.Keep(&l.defaults),
		"tasks":               node.Keep(&l.tasks),
		"tests":               node.Keep(&l.tests),
		"tools":               node.Keep(&l.tools),
		"prompt":              keepInput(&l.input),
		"messages":            keepInput(&l.input),
		"embedder":            s.Embedder.set,
		"judge":               s.Judge.set,
		"prices":              price.Field(&s.Prices),
		"targets":             node.Keep(new(*node.Node)), // build has dealt with it
	})
}

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (s *Suite) setSecrets(list *node.Node) error {
	for _, item := range list.OneOrMany() {
		if !variableName().MatchString(item.Text) {
			// The item is not quoted, as it may be the secret itself.
			return item.Errorf("secrets takes the names of environment variables, such as [DB_PASS]; " +
				"give the bare name, not its value")
		}
		s.Secrets = append(s.Secrets, item.Text)
	}
	return nil
}

func (l *loader) setEncoding(n *node.Node) error {
	encoding, err := textfile.Named(n.Text)
	if err != nil {
		return n.Errorf("%w", err)
	}
	l.encoding = encoding
	return nil
}

// buildCases finishes each test as it is read, so that a large file is never held as a tree.
func (l *loader) buildCases() error {
	if err := l.buildBases(); err != nil {
		return err
	}
	l.noteWhatTakesVars()
	if l.tests == nil && l.suite.Target.Provider == replay {
		return l.addPattern()
	}
	if err := l.readTests(l.tests); err != nil && !errors.Is(err, errEnoughFaults) {
		l.faults = append(l.faults, err)
	}
	if len(l.faults) > 0 {
		return errors.Join(append(l.faults, l.names.faults...)...)
	}
	if l.testCount == 0 {
		at := node.Pos{File: l.suite.Path, Line: 1}
		return at.Errorf("the suite has no tests; list them under tests:, or name a file of them there")
	}
	return errors.Join(errors.Join(l.names.faults...), l.names.refuseFormer(),
		l.refuseIdleMaxSteps(), l.refuseLostTasks(), l.refuseUnsentPrompt())
}

var errEnoughFaults = errors.New("there are enough faults to list")

// addTest makes a case of the test, or notes its faults. It returns an error only if reading must stop.
func (l *loader) addTest(t test) error {
	l.testCount++
	if l.testCount > MaxCases {
		return tooManyTests(t.node.Pos)
	}
	d, err := l.draft(t)
	if err == nil {
		err = l.finish(d)
	}
	if err != nil {
		l.faults = append(l.faults, err)
		// Its name may be a fault too, which is best listed now.
		if d.Name != "" {
			l.names.add(new(d.Case))
		}
		if len(l.faults) > node.MaxFaults || l.growth.spent() {
			return errEnoughFaults
		}
		return nil
	}
	// A copy lets the draft and its tree go.
	c := new(d.Case)
	l.names.add(c)
	if l.keep == nil || l.keep(l.suite, c) {
		l.suite.Cases = append(l.suite.Cases, c)
	}
	l.noteTask(c)
	if c.MaxSteps > 0 && d.tools == nil {
		l.idleMaxSteps = cmp.Or(l.idleMaxSteps, c)
	}
	return nil
}

// home says where a key belongs, for one that stands elsewhere.
func home(key string) string {
	switch {
	case slices.Contains(check.Kinds(), key):
		return "into a list under assert or require"
	case new(draft).sharedFields("")[key] != nil:
		return "under defaults, a task or a test"
	case key == "prompt" || key == "messages":
		return "to the top level, or under a task or a test"
	case new(draft).testFields()[key] != nil:
		return "directly under a test"
	case (&loader{suite: &Suite{}}).fields()[key] != nil:
		return "to the top level"
	}
	return ""
}

// firstFaults lists each fault once, and only the first few.
func firstFaults(err error) error {
	var lines []string
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if len(lines) == node.MaxFaults {
			lines = append(lines, "there may be more")
			break
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (s *Suite) setKeepOutputs(n *node.Node) error {
	keep := true
	err := node.Bool(&keep)(n)
	s.DropOutputs = !keep
	return err
}
