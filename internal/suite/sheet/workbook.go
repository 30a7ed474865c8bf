package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// Limits on a workbook. docs/limits.md lists them.
const (
	maxUnpacked = 64 << 20
	maxCells    = 4_000_000
)

var errTooLarge = fmt.Errorf("unpacked, it is larger than the limit of %d MiB; save the sheet as CSV", maxUnpacked>>20)

// IsWorkbook reports whether a file that starts so is a zip archive, as an .xlsx workbook is.
func IsWorkbook(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

// OpenWorkbook is [Open] for an .xlsx workbook, whose cells are read as the spreadsheet shows them.
// tab names one of its sheets. If it is "", the one that has a header is taken.
func OpenWorkbook(file string, data []byte, tab string, known func(string) bool, wanted string) (s *Sheet, err error) {
	at := node.Pos{File: file}
	// The library trusts the numbers in a file, and may panic on a damaged one.
	defer func() {
		if cause := recover(); cause != nil {
			s, err = nil, at.Errorf("%w", damaged(fmt.Errorf("%v", cause)))
		}
	}()
	book, err := openBook(data)
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	defer func() { _ = book.Close() }()
	tabs, err := book.tabs(tab)
	if err == nil {
		tab, err = book.choose(tabs, known, file)
	}
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	rows, err := book.rows(tab, excelize.TotalRows)
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	best := findHeader(&rowList{rows: rows}, known)
	if best.score == 0 {
		return nil, at.Errorf("%w; add a header with %s, within the first %d rows", ErrNoHeader, wanted, maxTitleRows)
	}
	s, err = newSheet(file, best)
	if err != nil {
		return nil, err
	}
	s.rows = rows[best.header.number:]
	return s, book.complete(tab, s)
}

func damaged(cause error) error {
	return fmt.Errorf("this is no .xlsx workbook, or a damaged one (%s); save it again as .xlsx or CSV",
		text.Line(text.Clip(cause.Error(), 100)))
}

type book struct {
	*excelize.File
	archive *zip.Reader
}

func openBook(data []byte) (*book, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	// The zip reader refuses an entry that is larger than it says.
	var size uint64
	for _, entry := range archive.File {
		size += min(entry.UncompressedSize64, maxUnpacked+1)
	}
	if size > maxUnpacked {
		return nil, errTooLarge
	}
	// With both limits alike, the library writes no temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: "yyyy-mm-dd",
	})
	if err == nil && len(file.GetSheetList()) == 0 {
		err = errors.New("it has no sheets")
	}
	if err != nil {
		return nil, damaged(err)
	}
	return &book{file, archive}, nil
}

// tabs returns the named sheet, or else those that are not hidden.
func (b *book) tabs(name string) ([]string, error) {
	all := b.GetSheetList()
	if name == "" {
		return slices.DeleteFunc(all, func(tab string) bool {
			visible, _ := b.GetSheetVisible(tab)
			return !visible
		}), nil
	}
	if i := slices.IndexFunc(all, func(tab string) bool { return strings.EqualFold(tab, name) }); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, fmt.Errorf("it has no sheet %s; %s", text.Quote(name), text.Line(node.Suggest(name, all)))
}

// choose returns the sheet that has a header. One word of a note does not count against a fuller header.
func (b *book) choose(tabs []string, known func(string) bool, file string) (string, error) {
	if len(tabs) == 0 {
		return "", errors.New("all its sheets are hidden; show one")
	} else if len(tabs) == 1 {
		return tabs[0], nil
	}
	scores := map[string]int{}
	best := 0
	for _, tab := range tabs {
		head, err := b.rows(tab, maxTitleRows)
		if err != nil {
			return "", err
		}
		scores[tab] = findHeader(&rowList{rows: head}, known).score
		best = max(best, scores[tab])
	}
	tabs = slices.DeleteFunc(tabs, func(tab string) bool { return scores[tab] < min(best, 2) })
	if len(tabs) > 1 && best > 0 {
		return "", fmt.Errorf("several of its sheets have a header: %s; name the one that is meant, as in %s",
			text.Line(text.Some(tabs, 5)), text.Quote(file+"#"+tabs[0]))
	}
	return tabs[0], nil
}

// rows returns a sheet's first rows, the blank ones too, so that a row's number is its place.
func (b *book) rows(tab string, most int) (rows []Row, err error) {
	reader, err := b.Rows(tab)
	if err != nil {
		return nil, damaged(err)
	}
	defer func() { _ = reader.Close() }()
	for count, size := 0, 0; len(rows) < most && reader.Next(); {
		cells, err := reader.Columns()
		if err != nil {
			return nil, damaged(err)
		}
		count += len(cells)
		if count > maxCells {
			return nil, fmt.Errorf("the sheet %s has more than the limit of %d cells; split it",
				text.Quote(tab), maxCells)
		}
		for i, cell := range cells {
			// Any number of cells may share one long text.
			size += len(cell)
			if size > maxUnpacked {
				return nil, errTooLarge
			}
			cells[i] = unixLines.Replace(cell)
		}
		rows = append(rows, Row{Line: len(rows) + 1, Cells: cells, number: len(rows) + 1})
	}
	if err := reader.Error(); err != nil {
		return nil, damaged(err)
	}
	return rows, nil
}

// complete gives each row of a merged cell its value, and refuses a formula that was never worked out.
// Either would be read as an empty cell, and the library would hold the whole sheet as a tree to tell of them.
// It also refuses a sheet whose XML is broken, at which the library stops without a word.
func (b *book) complete(tab string, s *Sheet) error {
	var cell struct {
		Ref     string    `xml:"r,attr"`
		Type    string    `xml:"t,attr"`
		Formula *struct{} `xml:"f"`
		Value   string    `xml:"v"`
	}
	content := b.entry(b.entryOf(tab))
	hasFormulas := bytes.Contains(content, []byte("f>")) || bytes.Contains(content, []byte("<f "))
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch start, _ := token.(xml.StartElement); {
		case err != nil:
			return node.Pos{File: s.path}.Errorf("%w", damaged(err))
		case start.Name.Local == "mergeCell" && len(start.Attr) > 0:
			s.fillMerged(start.Attr[0].Value)
		case start.Name.Local == "c" && hasFormulas:
			cell.Type, cell.Formula, cell.Value = "", nil, ""
			_ = decoder.DecodeElement(&cell, &start) // a fault shows again at the next token
			_, row, _ := excelize.CellNameToCoordinates(cell.Ref)
			if cell.Formula != nil && cell.Value == "" && cell.Type != "str" && row > s.Header.number {
				return node.Pos{File: s.path, Line: row}.Errorf("the formula in %s has no value yet; "+
					"open the workbook in a spreadsheet, and save it", text.Line(cell.Ref))
			}
		}
	}
}

// fillMerged copies a merged cell, such as A2:A5, into the later rows that it spans and that hold something.
func (s *Sheet) fillMerged(area string) {
	from, to, _ := strings.Cut(area, ":")
	column, top, err := excelize.CellNameToCoordinates(from)
	_, bottom, _ := excelize.CellNameToCoordinates(to)
	first := top - s.Header.number - 1
	if err != nil || first < 0 || first >= len(s.rows) || column > min(len(s.names), len(s.rows[first].Cells)) {
		return
	}
	for i := first + 1; i < min(first+bottom-top+1, len(s.rows)); i++ {
		if row := &s.rows[i]; len(row.Cells) > 0 {
			row.Cells = padded(row.Cells, column)
			row.Cells[column-1] = cmp.Or(row.Cells[column-1], s.rows[first].Cells[column-1])
		}
	}
}

// entryOf returns the name of the archive's entry that holds a sheet.
func (b *book) entryOf(tab string) string {
	var relations struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	_ = xml.Unmarshal(b.entry("xl/_rels/workbook.xml.rels"), &relations) // the library has read it
	for _, sheet := range b.WorkBook.Sheets.Sheet {
		for _, relation := range relations.All {
			if sheet.Name == tab && sheet.ID == relation.ID {
				return path.Join("xl", strings.TrimPrefix(relation.Target, "/xl"))
			}
		}
	}
	return ""
}

// entry returns nil if the archive has none of that name.
func (b *book) entry(name string) []byte {
	content, _ := fs.ReadFile(b.archive, name)
	return content
}

// A rowList gives a workbook's rows to the search for a header.
type rowList struct {
	rows []Row
	read int
}

func (l *rowList) more() bool { return l.read < min(len(l.rows), maxTitleRows) }

func (l *rowList) next() (Row, error) {
	row := l.rows[l.read]
	l.read++
	row.Cells = trimmed(row.Cells)
	return row, nil
}

func trimmed(cells []string) []string {
	cells = slices.Clone(cells)
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func padded(cells []string, width int) []string {
	return append(cells, make([]string, max(0, width-len(cells)))...)
}

// eachOfWorkbook is Each for rows that need no splitting, and that end at their last filled cell.
func (s *Sheet) eachOfWorkbook(visit func(Row) error) (err error) {
	for _, row := range s.rows {
		plain := trimmed(row.Cells)
		if len(filled(plain)) == 0 || slices.Equal(plain, s.names) {
			continue
		}
		for i, cell := range plain {
			if cell == "" || !s.body.keepAll && !s.body.keepQuoted {
				row.Cells[i] = cell
			}
		}
		row.Cells = padded(row.Cells, len(s.names))
		row.Cells, err = s.named(row)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
