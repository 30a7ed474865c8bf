// Package sheet reads tables as spreadsheets save them: as workbooks, or with any of the usual
// separators, titles above the header, and blank rows and columns. What could
// be read in two ways is refused. It works on bytes, and opens no file.
package sheet

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// maxTitleRows is how far down the header is looked for, blank rows included.
const maxTitleRows = 50

// A Row has the line on which it starts.
type Row struct {
	Line  int
	Cells []string
	// number is the row's in a spreadsheet, where a cell may span lines.
	number int
}

// A Sheet is a table whose rows are yet to be read.
type Sheet struct {
	// Header has the names of the columns that have one.
	Header Row

	path string
	body scanner
	// names is the header with its blank cells.
	names []string
	// rows are a workbook's, below its header. It has no body.
	rows []Row
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

var separatorLine = lazy.Regexp(`^"?(?i:sep)=([,;|\t])"?[,;\t ]*\n`)

// ErrNoHeader is wrapped by the error for text in which no header was found.
var ErrNoHeader = errors.New("no row names a column that is of use")

// Open finds the separator and the header: those that give the most columns
// for which known is true. wanted names such columns, for the error if there are none.
func Open(path string, data []byte, known func(column string) bool, wanted string) (*Sheet, error) {
	source := unixLines.Replace(string(data))
	at := node.Pos{File: path, Line: 1}
	if strings.HasPrefix(source, "```") {
		return nil, at.Errorf("the table is inside a code fence; remove the ``` lines")
	} else if text.Blank(source) {
		return nil, at.Errorf("the file is empty; export it again")
	}
	start := scanner{rest: source}
	separators := ",;\t|"
	if stated := separatorLine().FindStringSubmatch(source); stated != nil {
		start = scanner{rest: source[len(stated[0]):], lines: 1}
		separators = stated[1]
	} else if strings.EqualFold(filepath.Ext(path), ".tsv") {
		separators = "\t,;|"
	}
	var best candidate
	var body scanner
	for _, separator := range []byte(separators) {
		start.separator = separator
		if c := findHeader(&titleScanner{start}, known); c.score > best.score {
			best, body = c, start
		}
	}
	if best.tooWide {
		return nil, node.Pos{File: path, Line: best.header.Line}.Errorf("%w", errTooWide)
	} else if best.score == 0 {
		first, _, _ := strings.Cut(strings.TrimSpace(source), "\n")
		return nil, at.Errorf("%w, and the first is %s; add a header with %s, within the first %d rows",
			ErrNoHeader, text.Quote(first), wanted, maxTitleRows)
	}
	for body.rows < best.header.number {
		_, _ = body.next() // a title's faults do not matter
	}
	s, err := newSheet(path, best)
	if err == nil {
		s.body = body
	}
	return s, err
}

func newSheet(path string, best candidate) (*Sheet, error) {
	s := &Sheet{path: path, names: best.header.Cells, Header: best.header}
	s.Header.Cells = filled(s.names)
	// Sorting a sheet with its header leaves tests above it.
	if above := len(filled(best.above.Cells)); 2*above > len(s.Header.Cells) {
		return nil, s.errorf(best.above, "it looks like a test, but stands above the header; "+
			"move it below, or if it is a title, put a blank row after it")
	}
	return s, nil
}

type candidate struct {
	header, above Row
	score         int
	tooWide       bool
}

// titleRows gives the rows in which a header is looked for.
type titleRows interface {
	more() bool
	next() (Row, error)
}

type titleScanner struct{ scanner }

func (s *titleScanner) more() bool { return s.rest != "" && s.rows < maxTitleRows }

func findHeader(s titleRows, known func(string) bool) (best candidate) {
	var above Row
	for s.more() {
		row, err := s.next()
		score, tooWide := 0, errors.Is(err, errTooWide)
		for _, cell := range row.Cells {
			if (err == nil || tooWide) && cell != "" && len(cell) < 200 && known(cell) {
				score++
			}
		}
		if score > best.score {
			best = candidate{row, above, score, tooWide}
		}
		above = row
	}
	return best
}

func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

// KeepQuotedSpaces makes Each leave the outer spaces of a cell that stands in quotes.
func (s *Sheet) KeepQuotedSpaces() { s.body.keepQuoted = true }

// KeepAllSpaces makes Each leave every cell as it is, for a sheet that a program wrote.
func (s *Sheet) KeepAllSpaces() { s.body.keepAll = true }

var (
	formulaError = lazy.Regexp(`^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)$`)
	totalLabel   = lazy.Regexp(`^(?i:(grand |sub)?totals?|sum|average):?$`)
)

// IsFormulaError reports whether a cell holds a spreadsheet's error, such as #REF!.
func IsFormulaError(cell string) bool {
	return strings.HasPrefix(cell, "#") && formulaError().MatchString(cell)
}

// IsTotalLabel reports whether a cell could head a row of totals.
func IsTotalLabel(cell string) bool { return totalLabel().MatchString(cell) }

// Each calls visit for each row that holds something, with one cell for each
// of the header's, until it returns an error.
func (s *Sheet) Each(visit func(Row) error) error {
	if s.body.separator == 0 {
		return s.eachOfWorkbook(visit)
	}
	// width is the number of cells in the first row. If it is more than the
	// header's, every row must end in as many separators.
	width := 0
	for body := s.body; body.rest != ""; {
		if body.skipBlankRows() {
			continue
		}
		row, err := body.next()
		if err != nil {
			return s.errorf(row, "column %d: %w", len(row.Cells)+1, err)
		}
		// Files that were joined repeat the header.
		isBlank := !slices.ContainsFunc(row.Cells, func(cell string) bool { return cell != "" })
		if isBlank || slices.Equal(row.Cells, s.names) {
			continue
		}
		if width == 0 {
			width = len(row.Cells)
		}
		if len(row.Cells) != width && max(width, len(row.Cells)) > len(s.names) {
			return s.errorf(row, "it has %s, and the first has %d under a header of %d; %s",
				text.Count(len(row.Cells), "cell"), width, len(s.names), s.quoteRemedy())
		}
		row.Cells, err = s.named(row)
		if err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// named returns the row's cells that stand under a name.
func (s *Sheet) named(row Row) ([]string, error) {
	cells := make([]string, 0, len(s.Header.Cells))
	for i, cell := range row.Cells {
		if i < len(s.names) && s.names[i] != "" {
			cells = append(cells, cell)
		} else if cell != "" && len(cells) > 0 { // before the first name stand row numbers
			return nil, s.errorf(row, "%s is in column %d, which has no name; name the column, or %s",
				text.Quote(cell), i+1, s.quoteRemedy())
		}
	}
	if len(cells) < len(s.Header.Cells) {
		return nil, s.errorf(row, "it ends before the column %s; add the missing separators, "+
			"remove it if it is a note, or %s", text.Quote(s.Header.Cells[len(cells)]), s.quoteRemedy())
	}
	return cells, nil
}

func (s *Sheet) quoteRemedy() string {
	if s.body.separator == 0 {
		return "clear the cell"
	}
	return fmt.Sprintf("put quotes around each cell that holds %q or a line break", string(s.body.separator))
}

func (s *Sheet) errorf(row Row, format string, args ...any) error {
	return node.Pos{File: s.path, Line: row.Line}.Errorf("row %d: %w", row.number, fmt.Errorf(format, args...))
}
