package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/suite/sheet"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// maxSheet bounds a sheet of outputs, which is read whole.
const maxSheet = 64 << 20

// headings gives the folded headings that may stand for each key of a sample
// file, the best first. "answer" and "result" are not among them, as they
// could as well be what was expected.
var headings = map[string][]string{
	"case": {
		"case", "caseid", "casename", "testcase", "testid", "test", "id", "name",
		"prompt", "input", "userinput", "question",
	},
	"sample":    {"sample", "sampleindex", "repeat", "trial", "epoch"},
	"output":    {"output", "actualoutput", "modeloutput", "response", "completion"},
	"pass":      {"pass", "passed", "success", "correct", "verdict"},
	"error":     {"error"},
	"finish":    {"finish", "finishreason"},
	"reasoning": {"reasoning"},
	"status":    {"status"},
	"steps":     {"steps"},
	"context":   {"context", "retrievedcontexts", "retrievalcontext"},
	"model":     {"model"},
	"suite":     {"suite"},
}

func isHeading(cell string) bool {
	folded := text.Fold(cell)
	for _, names := range headings {
		if slices.Contains(names, folded) {
			return true
		}
	}
	return false
}

// A sheet that driftstat wrote has this column, which holds the version of its format.
const (
	formatHeading = "driftstat_format"
	sheetFormat   = 1
)

const wantedColumns = "case, and output or pass"

// readText reads a file that is not JSON. It returns nil unless that is a
// sheet of outputs, or is named like one, or is a known file.
func readText(f file, head []byte, choice string) (*Results, error) {
	extension := strings.ToLower(filepath.Ext(f.path))
	isNamedSheet := slices.Contains([]string{".csv", ".tsv", ".tab"}, extension)
	table, err := sheet.Open(f.path, head, isHeading, wantedColumns)
	if err == nil {
		_, err = columnsOf(f.path, table.Header)
	}
	if err != nil {
		known := refuseKnownText(head)
		if isNamedSheet {
			return nil, cmp.Or(known, err)
		}
		return nil, known
	}
	if choice != "" {
		return nil, errUnknown("scorer", choice, nil)
	}
	return readSheet(f)
}

// columnsOf returns the column of each key that the header has.
func columnsOf(path string, header sheet.Row) (map[string]int, error) {
	at := node.Pos{File: path, Line: header.Line}
	folded := make([]string, len(header.Cells))
	for i, cell := range header.Cells {
		folded[i] = text.Fold(cell)
	}
	columns := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(headings)) {
		best := slices.IndexFunc(headings[key], func(name string) bool { return slices.Contains(folded, name) })
		if best < 0 {
			continue
		}
		i := slices.Index(folded, headings[key][best])
		if slices.Contains(folded[i+1:], folded[i]) {
			return nil, at.Errorf("two columns are named %s; keep one, "+
				"or save each model's outputs in a file of its own", text.Quote(header.Cells[i]))
		}
		columns[key] = i
	}
	_, hasCase := columns["case"]
	_, hasOutput := columns["output"]
	_, hasPass := columns["pass"]
	if !hasCase || !hasOutput && !hasPass && len(scoreColumns(header.Cells)) == 0 {
		return nil, at.Errorf("a sheet of outputs needs the columns %s, and this has %s; rename or add them",
			wantedColumns, text.Line(text.Clip(text.Some(header.Cells, 10), maxDetail)))
	}
	return columns, nil
}

// A sheetReader writes each row as a line of a sample file.
type sheetReader struct {
	keeper
	path    string
	columns map[string]int
	scores  map[int]string
	// formatColumn is -1 unless driftstat wrote the sheet.
	formatColumn int
	lines        bytes.Buffer
	// line is the number of the line that is written next.
	line int
	// names has the first spelling of each case, by its folded form.
	names map[string]string
	// slip warns of the first name that is probably another one mistyped.
	slip []warn.Warning
}

func readSheet(f file) (*Results, error) {
	data, err := textfile.ReadAll(f.path, f.raw(), maxSheet)
	if err != nil {
		return nil, err
	}
	table, err := sheet.Open(f.path, data, isHeading, wantedColumns)
	if err != nil {
		return nil, err
	}
	return readTable(f, table)
}

// readWorkbook takes the named sheet, or the one that has a header.
func readWorkbook(f file, tab string) (*Results, error) {
	if f.size > maxSheet {
		return nil, fmt.Errorf("larger than the limit of %d MiB; save the sheet as CSV", maxSheet>>20)
	}
	data, err := io.ReadAll(f.raw())
	if err != nil {
		return nil, err
	}
	table, err := sheet.OpenWorkbook(f.path, data, tab, isHeading, wantedColumns)
	if err != nil {
		return nil, err
	}
	return readTable(f, table)
}

func readTable(f file, table *sheet.Sheet) (*Results, error) {
	columns, err := columnsOf(f.path, table.Header)
	if err != nil {
		return nil, err
	}
	r := &sheetReader{path: f.path, columns: columns, line: 1, names: map[string]string{}}
	r.scores = scoreColumns(table.Header.Cells)
	r.formatColumn = slices.Index(table.Header.Cells, formatHeading)
	var warnings []warn.Warning
	if r.formatColumn >= 0 {
		table.KeepAllSpaces()
	} else {
		table.KeepQuotedSpaces()
		warnings = unusedColumns(table.Header.Cells, columns)
	}
	if err := table.Each(r.add); err != nil {
		return nil, err
	}
	if r.lines.Len() == 0 {
		return nil, errors.New("the sheet has a header, but no samples; export it again")
	}
	return &Results{SampleFile: r.lines.Bytes(), Warnings: append(warnings, r.slip...)}, nil
}

// unusedColumns shows which columns count, if the sheet has others too.
func unusedColumns(header []string, columns map[string]int) []warn.Warning {
	used := slices.Collect(maps.Values(columns))
	var unused []string
	for i, name := range header {
		if !slices.Contains(used, i) && scoreNamed(name) == "" {
			unused = append(unused, text.Quote(name))
		}
	}
	if len(unused) == 0 {
		return nil
	}
	return []warn.Warning{warn.New(warn.UnusedColumn,
		"the column %s names each case, and nothing uses %s; name a column case, sample, output, pass or error "+
			"if it should count", text.Quote(header[columns["case"]]), text.Some(unused, 5))}
}

// noError holds what programs write for an absent error, in lower case.
var noError = []string{"false", "no", "0", "none", "null", "nan", "na", "n/a", "-"}

func (r *sheetReader) add(row sheet.Row) error {
	at := node.Pos{File: r.path, Line: row.Line}
	isOwn := r.formatColumn >= 0 && !text.Blank(row.Cells[r.formatColumn])
	if isOwn {
		if err := unguard(at, row.Cells, r.formatColumn); err != nil {
			return err
		}
	} else if sheet.IsTotalLabel(row.Cells[0]) && r.looksLikeTotals(row) {
		return at.Errorf("this looks like a row of totals; remove it")
	}
	sample := map[string]any{}
	for key, column := range r.columns {
		cell := row.Cells[column]
		if !isOwn && sheet.IsFormulaError(cell) {
			return at.Errorf("a cell holds the spreadsheet's error %s; "+
				"import the column as text, and save it again", cell)
		}
		switch trimmed := strings.TrimSpace(cell); {
		case key == "output":
			// An empty cell is an empty reply, which must be judged like any other.
			sample[key] = cell
		case trimmed == "", key == "error" && slices.Contains(noError, strings.ToLower(trimmed)):
		case (key == "steps" || key == "context") && trimmed[0] == '[' && json.Valid([]byte(trimmed)):
			sample[key] = json.RawMessage(trimmed)
		default:
			sample[key] = trimmed
		}
	}
	if scores := scoresIn(row.Cells, r.scores); scores != nil {
		sample["scores"] = scores
	}
	name, _ := sample["case"].(string)
	if name == "" {
		return at.Errorf("the row names no case; fill in that cell in every row, or remove the row if it is a note")
	}
	r.noteName(at, text.Name(name))
	return r.write(at, sample)
}

// unguard takes off the ' that driftstat puts before a cell that a spreadsheet would run as a formula.
func unguard(at node.Pos, cells []string, formatColumn int) error {
	version := strings.TrimSpace(cells[formatColumn])
	if n, ok := node.ParseWhole(version); !ok || n != sheetFormat {
		return at.Errorf("the sheet has the format %s, and this driftstat reads %d; upgrade driftstat",
			text.Quote(version), sheetFormat)
	}
	for i, cell := range cells {
		cells[i] = strings.TrimPrefix(cell, "'")
	}
	return nil
}

func (r *sheetReader) noteName(at node.Pos, name string) {
	folded := text.Fold(strings.TrimRight(name, "."))
	first := cmp.Or(r.names[folded], name)
	r.names[folded] = first
	if first != name && r.slip == nil {
		r.slip = append(r.slip, warn.New(warn.SimilarNames,
			"%s: %s and %s count as two cases; spell them alike if they are one",
			at, text.Quote(first), text.Quote(name)))
	}
}

// looksLikeTotals tells a row of totals from a case that is named "sum", which has a sample's cells.
func (r *sheetReader) looksLikeTotals(row sheet.Row) bool {
	if column, ok := r.columns["error"]; ok && row.Cells[column] != "" {
		return false
	}
	if column, ok := r.columns["output"]; ok {
		return row.Cells[column] == "" && !strings.EqualFold(row.Cells[0], "sum")
	}
	return !strings.EqualFold(row.Cells[0], "sum")
}

func (r *sheetReader) write(at node.Pos, sample map[string]any) error {
	// JSON may take six bytes for one, so a huge cell is refused before it is encoded.
	const maxCell = 8 << 20
	for _, value := range sample {
		if cell, ok := value.(string); ok && len(cell) > maxCell {
			return at.Errorf("a cell is larger than the limit of %d MiB; "+
				"save the outputs as a sample file", maxCell>>20)
		}
	}
	before := r.lines.Len()
	r.lines.WriteString(strings.Repeat("\n", max(0, at.Line-r.line)))
	r.line = at.Line + 1
	encoder := json.NewEncoder(&r.lines)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(sample); err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	return r.keep(Sample{}, r.lines.Len()-before)
}
