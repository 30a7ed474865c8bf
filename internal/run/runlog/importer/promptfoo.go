package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

const promptfooKind = "promptfoo results file"

// A promptfooTest gathers the rows with one description, variables and assertions.
type promptfooTest struct {
	name, vars string
	// first is its lowest testIdx.
	first int
	// checks is a digest of the assertions that an older row was graded by.
	checks [sha256.Size]byte
}

type promptfooSample struct {
	Sample
	test  *promptfooTest
	order int
}

type promptfooColumn struct {
	provider, id, prompt string
	order                int
	samples              []promptfooSample
}

// A columnKey has the promptIdx, or for an older row the provider and the prompt.
type columnKey struct {
	index             int
	id, label, prompt string
}

type promptfooReader struct {
	keeper
	tests   map[[sha256.Size]byte]*promptfooTest
	columns map[columnKey]*promptfooColumn
	// replies holds the outputs that each test has had in each column, to tell those that a cache repeats.
	replies map[promptfooReply]bool
	// These count rows: all, and passes that nothing vouches for.
	rows, unchecked int
	// pooled names a test whose rows are in fact of several tests, or is "".
	pooled string
}

func newPromptfooReader() *promptfooReader {
	return &promptfooReader{
		tests: map[[sha256.Size]byte]*promptfooTest{}, columns: map[columnKey]*promptfooColumn{},
		replies: map[promptfooReply]bool{},
	}
}

var replySeed = maphash.MakeSeed()

type promptfooReply struct {
	column *promptfooColumn
	test   *promptfooTest
	output uint64
}

func readPromptfoo(s *stream, choice string) (*Results, error) {
	r := newPromptfooReader()
	if err := s.object(r.field(s, true)); err != nil {
		return nil, explain(promptfooKind, err)
	}
	return r.finish(choice)
}

// readPromptfooLines reads what promptfoo writes to a .jsonl file: a row on each line.
func readPromptfooLines(s *stream, choice string) (*Results, error) {
	r := newPromptfooReader()
	for {
		err := r.readRow(s)
		if errors.Is(err, io.EOF) {
			return r.finish(choice)
		}
		if err != nil {
			return nil, explain(promptfooKind, err)
		}
	}
}

func (r *promptfooReader) finish(choice string) (*Results, error) {
	if len(r.columns) == 0 {
		return nil, errors.New(`it has "results", but no promptfoo rows among them; ` +
			"write it with promptfoo eval -o FILE.json")
	}
	if r.pooled != "" {
		return nil, fmt.Errorf("this older file tells tests apart only by their variables, so several would count "+
			"as the one case %s; export it with a recent promptfoo", text.Quote(r.pooled))
	}
	r.nameTests()
	results := &Results{Columns: r.finishColumns(), Warnings: r.warnings()}
	if choice == "" {
		return results, nil
	}
	var names []string
	for _, c := range results.Columns {
		if c.Name == choice {
			results.Columns = []*Column{c}
			return results, nil
		}
		names = append(names, c.Name)
	}
	return nil, errUnknown("provider", choice, names)
}

func (r *promptfooReader) warnings() (warnings []warn.Warning) {
	if r.unchecked > 0 {
		warnings = append(warnings, warn.New(warn.UncheckedSamples,
			"promptfoo passed %s that had no assertion, or that its grader scored 0; "+
				"add assertions with a threshold, or judge the outputs with --suite",
			text.Count(r.unchecked, "sample")))
	}
	return warnings
}

// field reads the rows in "results", which an exported file nests in another "results".
func (r *promptfooReader) field(s *stream, outer bool) func(key string) error {
	return func(key string) error {
		if key != "results" {
			return s.skip()
		}
		delim, err := s.open()
		switch {
		case err != nil:
			return err
		case delim == '{' && outer:
			return s.members(r.field(s, false))
		case delim != '[':
			return errors.New(`its "results" are not promptfoo's list of rows; ` +
				"write it with promptfoo eval -o FILE.json")
		}
		return s.elements(func() error { return r.readRow(s) })
	}
}

func (r *promptfooReader) readRow(s *stream) error {
	var row promptfooRow
	if err := s.value(&row); err != nil {
		return err
	}
	if row.Success == nil || row.TestCase == nil && row.Vars == nil {
		return errors.New(`a row lacks "success", or both "testCase" and "vars", so it is not promptfoo's; ` +
			"write the file with promptfoo eval -o FILE.json")
	}
	if row.passedUnchecked() {
		r.unchecked++
	}
	order := r.rows
	if row.TestIdx != nil {
		order = *row.TestIdx
	}
	r.rows++
	sample := row.sample()
	test := r.testOf(&row, order)
	size := len(test.name) + len(test.vars)
	c := r.columnOf(&row)
	reply := promptfooReply{c, test, maphash.Bytes(replySeed, row.Response.Output)}
	if row.Response.Cached && r.replies[reply] {
		sample = Sample{Error: "promptfoo's cache served this reply before, so it is no new sample; run it with --no-cache"}
	}
	r.replies[reply] = true
	if len(c.samples) == 0 {
		size += len(c.provider) + len(c.id) + len(c.prompt)
	}
	c.samples = append(c.samples, promptfooSample{sample, test, order})
	return r.keep(sample, size)
}

func (r *promptfooReader) columnOf(row *promptfooRow) *promptfooColumn {
	prompt := cmp.Or(row.Prompt.Label, row.Prompt.Display)
	key := columnKey{index: -1, id: row.Provider.ID, label: row.Provider.Label, prompt: shortName(prompt)}
	order := len(r.columns)
	if row.PromptIdx != nil {
		order = *row.PromptIdx
		key = columnKey{index: order}
	}
	if r.columns[key] == nil {
		r.columns[key] = &promptfooColumn{
			provider: cmp.Or(row.Provider.Label, row.Provider.ID, "provider"),
			id:       row.Provider.ID,
			prompt:   text.Clip(prompt, maxLabel),
			order:    order,
		}
	}
	return r.columns[key]
}

// testOf tells tests apart by content, as rows carry no id and testIdx changes with each repeat.
func (r *promptfooReader) testOf(row *promptfooRow, order int) *promptfooTest {
	test := cmp.Or(row.TestCase, &promptfooTestCase{Vars: row.Vars})
	// promptfoo adds variables of its own to each call.
	maps.DeleteFunc(test.Vars, func(name string, _ any) bool {
		return strings.HasPrefix(name, "__") || name == "_conversation"
	})
	description := strings.TrimSpace(plain(test.Description))
	identity, _ := json.Marshal([]any{description, test.Vars, test.Assert})
	key := sha256.Sum256(identity)
	found := r.tests[key]
	if found == nil {
		found = &promptfooTest{first: order}
		found.name, found.vars = PromptfooTest{test.Description, test.Vars}.nameAndVars()
		r.tests[key] = found
	}
	found.first = min(found.first, order)
	if row.TestCase == nil && row.GradingResult != nil && len(row.GradingResult.ComponentResults) > 0 {
		checks := row.GradingResult.digest()
		found.checks = cmp.Or(found.checks, checks)
		if found.checks != checks {
			r.pooled = found.name
		}
	}
	return found
}

// rowNumber matches what promptfoo calls a sheet's row that has no description. It would name another once rows move.
var rowNumber = lazy.Regexp(`^Row #\d+$`)

// nameAndVars returns the test's name before any other test is known, and its variables as text.
func (t PromptfooTest) nameAndVars() (name, vars string) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
		value, _ := json.Marshal(t.Vars[name])
		pairs = append(pairs, name+"="+plain(value))
	}
	vars = shortName(strings.Join(pairs, ", "))
	description := shortName(plain(t.Description))
	if rowNumber().MatchString(description) {
		return cmp.Or(vars, description), vars
	}
	return cmp.Or(description, vars, "test"), vars
}

// shortName ends a name that it cuts with a hash, so that two files cut it alike and it stays distinct.
func shortName(name string) string {
	short := strings.Join(strings.Fields(name), " ")
	if clipped := text.Clip(short, maxLabel); clipped != short {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s %x", clipped, sum[:3])
	}
	return short
}

// nameTests adds the variables to a description that several tests share.
func (r *promptfooReader) nameTests() {
	tests := slices.SortedFunc(maps.Values(r.tests), func(a, b *promptfooTest) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.name, b.name), cmp.Compare(a.vars, b.vars))
	})
	var names, qualifiers []string
	for _, t := range tests {
		names = append(names, t.name)
		qualifiers = append(qualifiers, t.vars)
	}
	for i, name := range Distinguish(names, qualifiers) {
		tests[i].name = name
	}
}

// finishColumns names the columns, and numbers each test's repeats in the order in which they were asked for.
func (r *promptfooReader) finishColumns() (columns []*Column) {
	var names, prompts []string
	inOrder := slices.SortedFunc(maps.Values(r.columns), func(a, b *promptfooColumn) int {
		return cmp.Compare(a.order, b.order)
	})
	for _, c := range inOrder {
		column := &Column{Model: c.id}
		repeats := map[*promptfooTest]int{}
		slices.SortStableFunc(c.samples, func(a, b promptfooSample) int { return cmp.Compare(a.order, b.order) })
		for _, s := range c.samples {
			s.Case = s.test.name
			s.Index = repeats[s.test]
			repeats[s.test]++
			column.Samples = append(column.Samples, s.Sample)
		}
		columns = append(columns, column)
		names = append(names, c.provider)
		prompts = append(prompts, strings.Join(strings.Fields(c.prompt), " "))
	}
	for i, name := range Distinguish(names, prompts) {
		columns[i].Name = name
	}
	return columns
}

// Distinguish makes names unique: by their qualifiers where those differ, and then by numbers.
func Distinguish(names, qualifiers []string) (unique []string) {
	qualifierOf, needed := map[string]string{}, map[string]bool{}
	for i, name := range names {
		if other, seen := qualifierOf[name]; seen && other != qualifiers[i] {
			needed[name] = true
		}
		qualifierOf[name] = qualifiers[i]
	}
	uses := map[string]int{}
	for i, name := range names {
		if needed[name] && qualifiers[i] != "" {
			name += " (" + qualifiers[i] + ")"
		}
		uses[name]++
		for uses[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, uses[name])
			uses[name]++
		}
		unique = append(unique, name)
	}
	return unique
}
