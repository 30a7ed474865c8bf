package reports

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

var formats = map[string]func(io.Writer, Result) error{
	"table": tableWith(TableOptions{}), "full table": tableWith(TableOptions{Width: 40, All: true}),
	"CSV": CSV, "JSON": JSON, "Markdown": Markdown, "JUnit": JUnit, "HTML": HTML,
	"Slack": func(w io.Writer, r Result) error { return Slack(w, r, "") },
	"Teams": func(w io.Writer, r Result) error { return Teams(w, r, "") },
}

func TestNoFormatHoldsAControlCodeOrALogCommand(t *testing.T) {
	control := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202a}-\x{202e}]`)
	command := regexp.MustCompile(`(?m)^\s*::|##(vso)?\[`)
	for name, outcome := range everyResult(t) {
		for format, write := range formats {
			out := render(t, write, outcome)
			if found := control.FindString(out); found != "" {
				t.Errorf("the %s of %s holds %q", format, name, found)
			}
			if found := command.FindString(out); found != "" && !slices.Contains([]string{"JUnit", "HTML", "Slack", "Teams"}, format) {
				t.Errorf("the %s of %s holds %q", format, name, found)
			}
			if name == "eval" && !strings.Contains(out, "window.owned") {
				t.Errorf("the %s does not show the output at all", format)
			}
		}
	}
}

// poison overwrites every plain string that can be reached from v.
func poison(v reflect.Value, s string) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() && v.Type() == reflect.TypeFor[string]() {
			v.SetString(s)
		}
	case reflect.Pointer:
		poison(v.Elem(), s)
	case reflect.Slice:
		for i := range v.Len() {
			poison(v.Index(i), s)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			poison(v.Field(i), s)
		}
	}
}

// Fields that are added later are covered too.
func TestTextStaysTextInEveryField(t *testing.T) {
	all := deskScenes(t)
	all["history"] = simulatedHistory(12, "refunds")
	harmful := map[string]*regexp.Regexp{
		"table":    regexp.MustCompile(`(?m)^\s*::|##(vso)?\[`),
		"CSV":      regexp.MustCompile(`(?m)(^|,)"?=1\+1|^\s*::`),
		"Markdown": regexp.MustCompile(`<(a|img|/?script)\b|@\w`),
		"JUnit":    regexp.MustCompile(`<(img|/?script)|]]>`),
		"HTML":     regexp.MustCompile(`<img|<script>window|ZgotmplZ`),
	}
	inCode := regexp.MustCompile(`(?s)<code.*?</code>`)
	for name, outcome := range all {
		poison(reflect.ValueOf(outcome), hostileOutput)
		for format, harm := range harmful {
			out := render(t, formats[format], outcome)
			if format == "Markdown" {
				out = inCode.ReplaceAllString(rendered(out), "")
			}
			if found := harm.FindString(out); found != "" || strings.ContainsAny(out, "\x00\x1b\u202e") {
				t.Errorf("the %s of %s holds %q, or a control code", format, name, found)
			}
		}
	}
}

func TestEveryCSVColumnIsInTheManual(t *testing.T) {
	page := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "reports.md"))))
	for name, outcome := range everyResult(t) {
		for column := range csvRecords(t, outcome)[0] {
			if name, isMean := strings.CutSuffix(strings.NewReplacer("_approved", "_mean", "_baseline", "_mean").Replace(column), "_mean"); isMean {
				column = name
			}
			if !strings.Contains(page, "`"+column+"`") && column != "f1" {
				t.Errorf("%s, of %s, is not listed", column, name)
			}
		}
	}
}

func TestColourIsOnlyOnVerdicts(t *testing.T) {
	outcome := results(t)["eval"]
	colored := render(t, tableWith(TableOptions{Color: true}), outcome)
	uncolored := regexp.MustCompile(`\x1b\[[\d;]+m(FAIL|Failing|Could not be|Too few)|\x1b\[0m`).ReplaceAllString(colored, "$1")
	if uncolored == colored || uncolored != render(t, tableWith(TableOptions{}), outcome) {
		t.Error(colored)
	}
}

func TestCSVEscapesFormulas(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\tx": "'\tx", " \n=1": "' \n=1", "＝1": "'＝1",
		"\r=1": `\r=1`, "a=1": "a=1", "a,\"b\"\n=c": "a,\"b\"\n=c", "": "",
	} {
		c := result.CaseResult{Suite: cell, Name: cell, Failures: []result.Failure{{Check: cell, Example: result.Example{Output: &cell}}}}
		row := csvRecords(t, &result.Result{Cases: []result.CaseResult{c}})[0]
		for _, column := range []string{"suite", "case", "failed_check", "example"} {
			if row[column] != want {
				t.Errorf("%q is %q under %s, want %q", cell, row[column], column, want)
			}
		}
	}
	for name, outcome := range results(t) {
		escaped := func(row map[string]string) bool { return cmp.Or(row["case"], row["model"]) == "'"+hostileName }
		if !slices.ContainsFunc(csvRecords(t, outcome), escaped) {
			t.Errorf("the CSV of %s does not escape a name", name)
		}
	}
}

func csvRecords(t *testing.T, outcome Result) (records []map[string]string) {
	rows := must(csv.NewReader(strings.NewReader(render(t, CSV, outcome))).ReadAll())
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, column := range rows[0] {
			record[column] = row[i]
		}
		records = append(records, record)
	}
	return records
}

func TestCSVHoldsPlainNumbersAndLeavesTheUnknownEmpty(t *testing.T) {
	all := results(t)
	for _, test := range []struct{ outcome, name, columns, want string }{
		{"eval", "refunds", "verdict samples passes pass_rate", "fail,50,10,0.2"},
		{"eval", "down", "verdict samples pass_rate low similarity_mean latency_p50_ms warnings", "error,0,,,,,errors"},
		{"compare", "refunds", "verdict difference shift_p_value", "regressed,-0.8,0.002"},
		{"compare", "'" + hostileName, "shift_p_value shift", "0.002,The wording changed: the answers vary less than they did."},
		{"calibrate", "refunds", "verdict good epsilon", "pass,59,0.05"},
		{"history", "refunds", "started decayed", "2026-02-09T02:00:00Z,true"},
		{"history", "steady", "decayed", "false"},
	} {
		var got []string
		for _, row := range csvRecords(t, all[test.outcome]) {
			if row["case"] == test.name {
				got = nil
				for column := range strings.FieldsSeq(test.columns) {
					got = append(got, row[column])
				}
			}
		}
		if strings.Join(got, ",") != test.want {
			t.Errorf("%s of %s in %s: got %q, want %s", test.columns, test.name, test.outcome, got, test.want)
		}
	}
}

func TestJSONKeepsTextExactlyAndGivesTheUnknownAsNull(t *testing.T) {
	out := render(t, JSON, results(t)["eval"])
	var read result.Result
	must(0, json.Unmarshal([]byte(out), &read))
	if c := read.Cases[0]; c.Name != hostileName || *c.Failures[0].Example.Output != hostileOutput || c.Latency.P50 > c.Latency.P95 {
		t.Errorf("read back %+v", c)
	}
	inOrder(t, out, `"name": "down"`, `"value": null`, `"mean": null`, `"latency_ms": null`, `"name": "refunds"`, `"p50"`, `"p95"`)
}

func TestAForecastHasNoFormWithCases(t *testing.T) {
	for _, format := range []string{"CSV", "Markdown", "JUnit", "HTML"} {
		if err := formats[format](io.Discard, &result.Forecast{}); err == nil || !strings.Contains(err.Error(), "no "+format+" form") {
			t.Errorf("%s: %v", format, err)
		}
	}
}
