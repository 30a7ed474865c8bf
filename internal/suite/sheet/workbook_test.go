package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook saves a book whose first sheet has these rows, once edit has seen it.
func workbook(t testing.TB, edit func(*excelize.File), rows ...[]any) []byte {
	t.Helper()
	f := excelize.NewFile()
	for i, row := range rows {
		_ = f.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row)
	}
	if edit != nil {
		edit(f)
	}
	saved, err := f.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return saved.Bytes()
}

func readWorkbook(data []byte, tab string) string {
	s, err := OpenWorkbook("f", data, tab, func(cell string) bool { return cell == "id" || cell == "q" }, "q")
	var got []string
	if err == nil {
		err = s.Each(func(row Row) error {
			got = append(got, fmt.Sprint(row.Line, ":", strings.Join(row.Cells, "|")))
			return nil
		})
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(got, " ")
}

func TestAWorkbookIsReadAsItIsShown(t *testing.T) {
	data := workbook(t, func(f *excelize.File) {
		percent, _ := f.NewStyle(&excelize.Style{NumFmt: 9})
		date, _ := f.NewStyle(&excelize.Style{NumFmt: 14})
		_ = f.SetCellStyle("Sheet1", "C5", "C5", percent)
		_ = f.SetCellStyle("Sheet1", "C7", "C7", date)
		_ = f.MergeCell("Sheet1", "A7", "A8")
		_, _ = f.NewSheet("Notes")
		_ = f.SetCellValue("Notes", "A1", "id")
	}, []any{"Our tests"}, nil, []any{" id", "q", "more"},
		[]any{7, "two\r\nlines ", 0.1 + 0.2}, []any{"007", true, 0.9}, nil,
		[]any{"m", "a", time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)}, []any{nil, "b"})
	if got, want := readWorkbook(data, ""), "4:7|two\nlines|0.3 5:007|TRUE|90% 7:m|a|2024-02-01 8:m|b|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorkbookThatCouldBeMisreadIsRefused(t *testing.T) {
	header := []any{"id", "q"}
	two := workbook(t, func(f *excelize.File) {
		_, _ = f.NewSheet("Old")
		_ = f.SetSheetRow("Old", "A1", &header)
		_ = f.SetSheetRow("Old", "A2", &[]any{"b", "y"})
	}, header, []any{"a", "x"})
	formula := workbook(t, func(f *excelize.File) { _ = f.SetCellFormula("Sheet1", "B2", "1+1") }, header, []any{"a"})
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "xl/sharedStrings.xml", UncompressedSize64: 1 << 40})
	_ = archive.Close()
	wide := workbook(t, func(f *excelize.File) {
		w, _ := f.NewStreamWriter("Sheet1")
		for row := range 250 {
			_ = w.SetRow(fmt.Sprint("XFD", row+1), []any{1})
		}
		_ = w.Flush()
	})
	repeated := workbook(t, nil, slices.Repeat([][]any{{strings.Repeat("x", 32_000)}}, 2100)...)
	for _, c := range []struct {
		data      []byte
		tab, want string
	}{
		{two, "", `f: several of its sheets have a header: Sheet1, Old; name the one that is meant, as in "f#Sheet1"`},
		{two, "old", "2:b|y"},
		{two, "Oldd", `f: it has no sheet "Oldd"; use one of Sheet1, Old`},
		{rewritten(t, formula, ` t="str"`, ""), "", "f:2: the formula in B2 has no value yet"},
		{workbook(t, nil, header, []any{"a", "x", "stray"}), "", `f:2: row 2: "stray" is in column 3, which has no name`},
		{workbook(t, nil, []any{"a"}), "", "f: no row names a column that is of use"},
		{two[:len(two)/2], "", "f: this is no .xlsx workbook, or a damaged one"},
		{rewritten(t, two, "</sheetData>", "<row"), "Old", "f: this is no .xlsx workbook, or a damaged one"},
		{bomb.Bytes(), "", "f: unpacked, it is larger than the limit of 64 MiB"},
		{repeated, "", "f: unpacked, it is larger than the limit of 64 MiB"},
		{wide, "", `f: the sheet "Sheet1" has more than the limit of 4000000 cells`},
	} {
		if got := readWorkbook(c.data, c.tab); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// rewritten returns a workbook with a text replaced in each of its entries.
func rewritten(t *testing.T, data []byte, old, replacement string) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	w := zip.NewWriter(&saved)
	for _, entry := range archive.File {
		content, _ := fs.ReadFile(archive, entry.Name)
		into, _ := w.Create(entry.Name)
		_, _ = into.Write(bytes.ReplaceAll(content, []byte(old), []byte(replacement)))
	}
	_ = w.Close()
	return saved.Bytes()
}
