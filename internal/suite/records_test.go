package suite

import (
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestRecordsAreFoundUnderAKeyOrOnASheet(t *testing.T) {
	book := excelize.NewFile()
	_, _ = book.NewSheet("Cases")
	_ = book.SetSheetCol("Cases", "B2", &[]any{"Q", "a", "b"})
	saved, _ := book.WriteToBuffer()
	const rows = `[{"q": "a"}, {"q": "b"}]`
	for _, c := range [][3]string{
		{"t.json", "", `{"name": "set", "rows": ` + rows + ",\n" + `"features": [{"name": "q"}]}`},
		{"t.json", "", `{"data": {"examples": ` + rows + `}}`},
		{"t.json", "", `{"rows": [{"row_idx": 0, "row": {"q": "a"}}, {"row_idx": 1, "row": {"q": "b"}}]}`},
		{"t.json", "#test", `{"train": [{"q": "x"}], "test": ` + rows + `}`},
		{"t.yaml", "", "version: 2\nrows: " + rows},
		{"t.xlsx", "", saved.String()},
		{"t.xlsx", "#cases", saved.String()},
	} {
		s := files{"s.yaml": "prompt: '{{q}}'\ntests: " + c[0] + c[1], c[0]: c[2]}.mustLoad(t)
		equal(t, c[0]+c[1], allSent(s), "a/b")
	}
	s := withFile("prompt: '{{q}}'", "t.json", `{"q": "one", "docs": [{"text": "x"}]}`).mustLoad(t)
	equal(t, "a file that is one row", allSent(s), "one")
	withFile("prompt: '{{q}}'", "t.json", `{"train": `+rows+`, "test": `+rows+`}`).wantRefusal(t, `name their key, as in "t.json#train"`)
	files{"s.yaml": "tests: t.json#row", "t.json": `{"rows": []}`}.wantRefusal(t, `#row leads nowhere: there is no key "row"`)
}
