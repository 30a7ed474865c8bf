package suite

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/suite/sheet"
	"github.com/driftstat/driftstat/internal/text"
)

// isSheet reports whether a file's name says that it is a table.
func isSheet(path string) bool {
	tables := slices.Concat(sheetExtensions, workbookExtensions)
	return extension(path) != ".txt" && slices.Contains(tables, extension(path))
}

var testsLine = lazy.Regexp(`(?m)^tests:`)

// holdsOnlyPrompts reports whether a file that stands where a suite would is plain text, and no YAML under that name.
func holdsOnlyPrompts(path string, data []byte) bool {
	return extension(path) == ".txt" && !testsLine().Match(data)
}

// buildFromPrompts makes the suite that has nothing but the named file of tests.
func buildFromPrompts(path string) (*Suite, error) {
	root := mapOf(node.Pos{File: path}, "", scalar(node.Pos{}, "tests", filepath.Base(path)))
	s, err := build(path, root, nil)
	if err == nil {
		s.loaded = slices.DeleteFunc(s.loaded, func(file string) bool { return file == filepath.Clean(path) })
	}
	return s, err
}

// isBare reports whether the suite is itself its file of tests, so that it can have no template and no encoding key.
func (l *loader) isBare() bool {
	return l.tests != nil && l.tests.File == "" && l.tests.Kind == node.Scalar
}

// promptHeadings are the folded headings that a bare sheet may have for its prompts, the best first.
var promptHeadings = []string{
	"prompt", "prompts", "input", "userinput", "question", "questions", "query", "instruction",
}

// namePromptColumn makes the best of a bare sheet's headings its prompt.
func namePromptColumn(path string, header sheet.Row) error {
	folded := make([]string, len(header.Cells))
	for i, heading := range header.Cells {
		folded[i] = text.Fold(heading)
		if field := fieldNamed(heading); field == "messages" || field == "turns" {
			return nil
		}
	}
	for _, heading := range promptHeadings {
		if i := slices.Index(folded, heading); i >= 0 {
			header.Cells[i] = "prompt"
			return nil
		}
	}
	return node.Pos{File: path, Line: header.Line}.Errorf("no column holds the prompts; name that column prompt")
}

// hasHeader tells a sheet that was saved as text from a list of prompts. Words of a prompt
// may happen to be keys, such as name and task, so only a column that makes a test counts.
func (l *loader) hasHeader(path string, data []byte) bool {
	const longestHead = 1 << 20
	head := data[:min(len(data), longestHead)]
	if _, err := sheet.Open(path, head, l.makesTest, ""); !errors.Is(err, sheet.ErrNoHeader) {
		return true
	}
	// Prompts seldom hold a tab, and a spreadsheet puts one in its first line.
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return slices.ContainsFunc(strings.Split(string(first), "\t"), l.isKnownHeading) && bytes.ContainsRune(first, '\t')
}

// readLines makes a test of each line that is not blank. A line is sent as it is typed.
func (l *loader) readLines(path string, data []byte) error {
	at := node.Pos{File: path}
	for line := range strings.Lines(unixLines.Replace(string(data))) {
		at.Line++
		prompt := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if text.Blank(prompt) {
			continue
		}
		if strings.Contains(prompt, "\x00") {
			return at.Errorf("this is not text; save the file as UTF-8, with one prompt a line")
		}
		if err := l.addTest(test{node: mapOf(at, "", dataText(at, "prompt", prompt)), fromFile: true}); err != nil {
			return err
		}
	}
	return nil
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
