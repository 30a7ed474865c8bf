package reports

import (
	"slices"
	"strings"
	"testing"
)

var briefFormats = slices.Concat(wordFormats, []string{"Slack", "Teams"})

func TestAScoreThatFellIsInEveryFormat(t *testing.T) {
	r := deskResults(t)["worse score"]
	says(t, r, briefFormats, "f1 fell from 0.53 to 0.40 (-24%)", "most in ")
	says(t, r, wordFormats, "driftstat approve ")
	says(t, r, []string{"table", "Markdown", "HTML"}, "-5%", "+25%", "$0.0010")
	if list, failures, _ := outcomes(t, r); failures == 0 || !strings.Contains(list, "f1 fell") {
		t.Errorf("%d failures in:\n%s", failures, list)
	}
	means := strings.Split(rowOf(t, r, "refunds", "f1_approved f1_mean"), ",")
	if !strings.HasPrefix(means[0], "0.5") || means[1] >= means[0] || means[1] < "0.3" {
		t.Errorf("the CSV gives %v", means)
	}
}

func TestNoCaseThatHasAPartInAFailureIsShownAsPassed(t *testing.T) {
	o := must(viewOf(deskResults(t)["dearer"], "HTML")).outline()
	inOrder(t, o.Reason, "cost per sample rose from $0.0010 to $0.004", " times)")
	for _, r := range o.Rows {
		if r.Status != worse || !strings.HasPrefix(r.Hint, "cost per sample rose") {
			t.Errorf("%s is %q, with the hint %q", r.Name, r.Status.Word, r.Hint)
		}
	}
}

func TestAChangeOfWordingIsInEveryFormat(t *testing.T) {
	r := deskResults(t)["new wording"]
	says(t, r, []string{"table", "Markdown", "JUnit"}, `"Sure," opens 31% of answers, and opened 2%`)
	says(t, r, []string{"table", "Markdown", "HTML"}, `ignore: ['\d{4}-\d\d-\d\d']`)
	says(t, r, []string{"table", "Markdown", "HTML", "Slack", "Teams"}, "In 5 days.", "By 2027-01-06.")
	says(t, r, briefFormats, "driftstat approve suite.yaml", "the served model are as they were")
	if _, failures, errors := outcomes(t, r); failures+errors > 0 {
		t.Error("a change fails in JUnit, though the command exits 0")
	}
}
