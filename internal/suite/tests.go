package suite

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/jsonl"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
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
	// The last three are opened only so that the reader can say how to save them.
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
	for item := range drain(value.OneOrMany()) {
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

// drain lets go of each test as it is read, so that a long list and its cases are not in memory together.
func drain(tests []*node.Node) iter.Seq[*node.Node] {
	const short = 1000
	return func(yield func(*node.Node) bool) {
		for i, item := range tests {
			if len(tests) > short {
				tests[i] = nil
			}
			if !yield(item) {
				return
			}
		}
	}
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
	if _, err := os.Stat(path); err == nil {
		return l.readFile(reference, path, "")
	}
	if file, part, ok := strings.Cut(typed, "#"); ok && holdsTests(file) {
		return l.readFile(reference, l.suite.Resolve(file), part)
	} else if !strings.ContainsAny(typed, "*?[{") {
		return l.readFile(reference, path, "")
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
		if err := l.readFile(reference, path, ""); err != nil {
			return err
		}
	}
	return nil
}

func isJSON(path string) bool { return slices.Contains(jsonExtensions, extension(path)) }

func holdsTests(path string) bool {
	known := slices.Concat(sheetExtensions, jsonExtensions, yamlExtensions, workbookExtensions)
	return slices.Contains(known, extension(path))
}

// readFile adds a file's tests. part, unless "", names a workbook's sheet or the key that holds the records.
func (l *loader) readFile(reference *node.Node, path, part string) error {
	if !holdsTests(path) {
		return reference.Want("a test, or the path of a .csv, .tsv, .xlsx, .jsonl or .yaml file")
	}
	isYAML := slices.Contains(yamlExtensions, extension(path))
	isWorkbook := extension(path) == ".xlsx" || extension(path) == ".xlsm"
	var data []byte
	var err error
	switch {
	case part != "" && !isWorkbook && !isYAML && !isJSON(path):
		return reference.Errorf("only a workbook, JSON or YAML has parts; leave out #%s", text.Line(part))
	case isWorkbook:
		data, err = textfile.ReadBytes(path, maxTestFile)
		l.noteRead(path)
	case isYAML:
		data, err = l.read(path, maxSuiteFile)
	default:
		data, err = l.read(path, maxTestFile)
	}
	if err != nil {
		return reference.Errorf("%w", err)
	}
	before := l.testCount
	switch {
	case isWorkbook:
		err = l.readWorkbook(path, data, part)
	case isYAML:
		err = l.readYAML(path, data, part)
	case isJSON(path):
		err = l.readJSON(path, data, part)
	case extension(path) != ".txt" || l.hasHeader(path, data):
		err = l.readSheet(path, data)
	// A pattern for any file may match a note, whose lines are no prompts.
	case extension(reference.Text) != ".txt":
		err = reference.Errorf("the pattern matches %s, which is no sheet of tests; "+
			"narrow it, or name that file by itself if it holds one prompt a line", path)
	default:
		err = l.readLines(path, data)
	}
	if err == nil && l.testCount == before {
		err = node.Pos{File: path}.Errorf("the file holds no tests; add some, or export it again")
	}
	return err
}

func (l *loader) readYAML(path string, data []byte, key string) error {
	list, err := node.ParseYAML(path, data)
	if err != nil {
		return err
	}
	if inner := list.Get("tests"); inner != nil && (len(list.Items) == 1 && key == "" || key == "tests") {
		list = inner
	} else if list.Get("tests") == nil || key != "" {
		if found, err := l.readRecords(list, key); found || err != nil {
			return err
		}
	}
	if list.Kind != node.List && list.Kind != node.Null {
		return list.Errorf(`a file of tests must be a list; ` +
			`start each test with "- ", and keep other keys in the suite`)
	}
	for item := range drain(list.Items) {
		if err := l.addTyped(item); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readJSON(path string, data []byte, key string) error {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && json.Valid(data) {
		root, err := node.ParseJSON(node.Pos{File: path, Line: 1}, data)
		if err != nil {
			return err
		}
		if found, err := l.readRecords(root, key); found || err != nil {
			return err
		}
		rows := l.newRowReader(path)
		defer rows.warnOfUnused()
		return rows.add(root)
	} else if key != "" {
		return node.Pos{File: path}.Errorf("the file is not one JSON object, so it has no key; leave out #%s",
			text.Line(key))
	}
	rows := l.newRowReader(path)
	defer rows.warnOfUnused()
	return eachJSONRow(path, data, rows.add)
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
