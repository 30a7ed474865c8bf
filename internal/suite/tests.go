package suite

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/jsonl"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A test is one entry of tests:, inline or a row of a file.
type test struct {
	node     *node.Node
	fromFile bool
	// spare is as in a draft.
	spare []*node.Node
}

var (
	sheetExtensions = []string{".csv", ".tsv", ".tab", ".txt"}
	jsonExtensions  = []string{".jsonl", ".ndjson", ".json"}
	yamlExtensions  = []string{".yaml", ".yml"}
	// Workbooks are opened only so that the reader can say how to save them.
	workbookExtensions = []string{".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
)

// readTests reads the value of tests: a path, or a list of tests and paths.
func (l *loader) readTests(value *node.Node) error {
	if value == nil || value.Kind == node.Null {
		return nil
	}
	if value.Kind == node.Map {
		return value.Want(`a list (start each test with "- ") or the path of a file`)
	}
	for _, item := range value.OneOrMany() {
		read := l.addTyped
		if item.Kind == node.Scalar {
			read = l.readFiles
		}
		if err := read(item); err != nil {
			return err
		}
	}
	return nil
}

// addTyped takes a test that was written in YAML, where every key must be known.
func (l *loader) addTyped(item *node.Node) error {
	if item.Kind != node.Map {
		return item.Want("a test, with keys such as prompt and assert")
	}
	expanded, err := expandExpected(item)
	if err != nil {
		return err
	}
	return l.addTest(test{node: expanded})
}

// readFiles reads the file that a reference names, or each that it matches as a glob.
func (l *loader) readFiles(reference *node.Node) error {
	typed := strings.TrimPrefix(reference.Text, filePrefix)
	path := l.suite.Resolve(typed)
	if _, err := os.Stat(path); err == nil || !strings.ContainsAny(typed, "*?[{") {
		return l.readFile(reference, path)
	}
	l.suite.globs = append(l.suite.globs, typed)
	paths, err := l.suite.glob(typed)
	if err != nil {
		return reference.Errorf("the pattern %s cannot be used: %w; fix it", text.Quote(typed), err)
	}
	if len(paths) == 0 {
		return reference.Errorf("no .csv, .tsv, .jsonl or .yaml file of tests matches %s; "+
			"check the pattern, which is relative to the suite", text.Quote(typed))
	}
	// Two patterns may match one file, and a pattern may match the suite's prompts.
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return l.isRead[path] }) {
		if err := l.readFile(reference, path); err != nil {
			return err
		}
	}
	return nil
}

func holdsTests(path string) bool {
	known := slices.Concat(sheetExtensions, jsonExtensions, yamlExtensions, workbookExtensions)
	return slices.Contains(known, extension(path))
}

func (l *loader) readFile(reference *node.Node, path string) error {
	if !holdsTests(path) {
		return reference.Want("a test, or the path of a .csv, .tsv, .jsonl or .yaml file")
	}
	read, limit := l.readSheet, maxTestFile
	switch {
	case slices.Contains(yamlExtensions, extension(path)):
		read, limit = l.readYAML, maxSuiteFile
	case slices.Contains(jsonExtensions, extension(path)):
		read = l.readJSONL
	}
	data, err := l.read(path, limit)
	if err != nil {
		return reference.Errorf("%w", err)
	}
	if extension(path) == ".txt" && !l.hasHeader(path, data) {
		// A pattern for any file may match a note, whose lines are no prompts.
		if extension(reference.Text) != ".txt" {
			return reference.Errorf("the pattern matches %s, which is no sheet of tests; "+
				"narrow it, or name that file by itself if it holds one prompt a line", path)
		}
		read = l.readLines
	}
	before := l.testCount
	err = read(path, data)
	if err == nil && l.testCount == before {
		err = node.Pos{File: path}.Errorf("the file holds no tests; add some, or export it again")
	}
	return err
}

func (l *loader) readYAML(path string, data []byte) error {
	list, err := node.ParseYAML(path, data)
	if err != nil {
		return err
	}
	if inner := list.Get("tests"); inner != nil && len(list.Items) == 1 {
		list = inner
	}
	if list.Kind != node.List && list.Kind != node.Null {
		return list.Errorf(`a file of tests must be a list; start each test with "- ", and keep other keys in the suite`)
	}
	for _, item := range list.Items {
		if err := l.addTyped(item); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readJSONL(path string, data []byte) error {
	rows := l.newRowReader(path)
	if err := eachJSONRow(path, data, rows.add); err != nil {
		return err
	}
	rows.warnOfUnused()
	return nil
}

func eachJSONRow(path string, data []byte, visit func(*node.Node) error) error {
	return jsonl.Each(path, bytes.NewReader(data), maxTestFile, func(record jsonl.Record) error {
		row, err := node.ParseJSON(record.Pos, record.Text)
		if err != nil {
			return err
		}
		if row.Kind != node.Map {
			return record.Errorf(`each line must be one object, such as {"id": "a", "prompt": "..."}, not %s`,
				text.Quote(string(record.Text)))
		}
		return visit(row)
	})
}
