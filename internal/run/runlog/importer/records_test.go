package importer

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestRecordsAndWorkbooksTakeTheHeadingsOfASheet(t *testing.T) {
	book := excelize.NewFile()
	_ = book.SetSheetRow("Sheet1", "A1", &[]any{"Test ID", "Response", "Passed"})
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{"a", "x", true})
	saved, _ := book.WriteToBuffer()
	for content, want := range map[string]string{
		`{"id": "a", "response": "x", "Correct": true, "trial": 1}`:              `{"case":"a","output":"x","pass":true,"sample":1}`,
		`[{"input": "a", "actual_output": "x", "expected_output": "y"}]`:         `{"case":"a","output":"x"}`,
		`{"case": "a", "completion": "x"}`:                                       `{"case":"a","output":"x"}`,
		`{"case": "a", "output": "x", "correct": "y"}`:                           "not foreign",
		`{"id": "a", "question": "q"}`:                                           "not foreign",
		`{"id": "a", "response": "x"}` + "\n" + `{"name": "a", "response": "y"}`: `f:2: the first record names its case by "id", and this one does not; give each that key`,
		saved.String(): `{"case":"a","output":"x","pass":"TRUE"}`,
	} {
		if got := strings.TrimSpace(listed(content, "")); got != want {
			t.Errorf("%.80q:\n got %s\nwant %s", content, got, want)
		}
	}
}
