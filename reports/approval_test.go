package reports_test

import (
	"strings"
	"testing"

	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
)

func TestAnApprovalThatLowersACaseLeadsWithIt(t *testing.T) {
	approved := func(name string, passes int) result.ApprovedCase {
		return result.ApprovedCase{
			Name: name, Verdict: result.Pass, Action: result.Recorded, Samples: 60, Passes: passes,
			Approved: &result.Approved{Passes: passes, Samples: 60}, Detail: &result.Detail{},
		}
	}
	known, fallen := approved("known", 20), approved("fallen", 50)
	known.Weak, fallen.Worse = true, true
	var out strings.Builder
	err := reports.Table(&out, &result.Approval{Verdict: result.Pass, Cases: []result.ApprovedCase{known, fallen}}, reports.TableOptions{})
	got := out.String()
	if err != nil || strings.Index(got, "fallen") > strings.Index(got, "known") || !strings.Contains(got, "lowered") || strings.Contains(got, "PASS") {
		t.Errorf("%v:\n%s", err, got)
	}
}
