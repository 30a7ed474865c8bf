package reports

import (
	"encoding/xml"
	"os/exec"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

func TestJUnitMeetsTheSchema(t *testing.T) {
	schema := testenv.Data(t, "junit-xsd/junit-10.xsd")
	if _, err := exec.LookPath("xmllint"); err != nil {
		testenv.Missing(t, "xmllint is not on the PATH")
	}
	validate := func(document string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "xmllint", "--noout", "--nonet", "--schema", schema, "-")
		cmd.Stdin = strings.NewReader(document)
		return cmd.CombinedOutput()
	}
	for name, got := range everyResult(t) {
		if out, err := validate(render(t, JUnit, got)); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
	if _, err := validate(`<testsuites><testcase name="a"/></testsuites>`); err == nil {
		t.Error("a wrong document is accepted too")
	}
}

// outcomes lists each test case that did not pass, as "kind name: message".
func outcomes(t *testing.T, got Result) (list string, failures, errors int) {
	var document struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name     string `xml:"name,attr"`
			Children []struct {
				XMLName xml.Name
				Message string `xml:"message,attr"`
			} `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	must(0, xml.Unmarshal([]byte(render(t, JUnit, got)), &document))
	for _, c := range document.Cases {
		if first := c.Children[0]; first.Message != "" {
			list += first.XMLName.Local + " " + c.Name + ": " + first.Message + "\n"
		}
	}
	return list, document.Failures, document.Errors
}

func TestJUnitTellsFailureFromError(t *testing.T) {
	list, failures, errors := outcomes(t, results(t)["eval"])
	inOrder(t, list, "failure "+hostileName,
		`failure refunds: 10 of 50 samples passed: 20.0% (90% interval 11.3 to 31.6), against a minimum of 90%. For example, "You have 14 days to return an order." failed contains`,
		"error down: ", "the <server> is down", "skipped wobbly: inconclusive: 42 of 50")
	if failures != 3 || errors != 1 || strings.Contains(list, "steady") {
		t.Errorf("%d failures and %d errors in:\n%s", failures, errors, list)
	}
}

func TestJUnitIsRedJustWhenTheResultIs(t *testing.T) {
	all := everyResult(t)
	wobbly := script{"wobbly": badNight["wobbly"]}.eval(t, t.TempDir())
	strict, floor, strictHistory := *wobbly, *all["good night"].(*result.Result), *all["history"].(*result.History)
	strict.Strict, floor.Verdict, strictHistory.Strict = true, result.Fail, true
	all["inconclusive"], all["strict"], all["below its floor"], all["strict history"] = wobbly, &strict, &floor, &strictHistory
	all["unfinished"], all["regressed overall"] = &result.Result{Verdict: result.Error}, &result.Comparison{Verdict: result.Regressed, Pair: &result.Pair{}}
	for name, got := range all {
		if list, failures, errors := outcomes(t, got); (failures+errors == 0) != got.OK() {
			t.Errorf("%s: OK is %v, with:\n%s", name, got.OK(), list)
		}
	}
}
