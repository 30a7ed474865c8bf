package approve_test

import (
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/reports"
)

func TestAnApprovalLeadsWithTheMeasuresThatItLowers(t *testing.T) {
	s := runtest.SuiteOf(t, "defaults: {scores: {f1: {jq: .f1}}}"+runtest.TestsYAML(3, "assert: [{contains: f1}]"))
	runtest.ApproveWith(t, s, runtest.Constant(`{"f1": 0.53}`), 0)
	for _, want := range []string{"CHANGED: With this approval, f1 fell from 0.53 to 0.41", "PASS: Approved"} {
		options := runtest.With(driftstat.Options{Filter: ".", Target: runtest.Constant(`{"f1": 0.41}`)})
		approved := runtest.Must(driftstat.Approve(t.Context(), options, s))(t)
		var table strings.Builder
		if err := reports.Table(&table, approved, reports.TableOptions{Width: 200}); err != nil {
			t.Fatal(err)
		}
		if !approved.OK() || !strings.Contains(table.String(), want) {
			t.Errorf("want %q in:\n%s", want, &table)
		}
	}
}
