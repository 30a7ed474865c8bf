package runlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// broughtBy describes each sample of a file: its outcome, its scores and its fault.
func broughtBy(t *testing.T, name, content string, alone bool) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	source, err := runlog.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if alone {
		source.TakeScoresAlone()
	}
	var lines []string
	if source.NeedsChecks() {
		lines = append(lines, "needs checks")
	}
	if source.Header != nil {
		lines = append(lines, source.Header.Suites[0].Measures.LowerIsBetter...)
	}
	err = source.Each(func(r *runlog.Record) error {
		outcome := "?"
		if r.Pass != nil {
			outcome = fmt.Sprint(*r.Pass)
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprint(outcome, " ", r.Measures, " ", r.ScoreError)))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func TestSamplesBringTheirScores(t *testing.T) {
	for _, c := range []struct {
		name, content string
		alone         bool
		want          string
	}{
		{"s.jsonl", `{"case": "a", "pass": true, "scores": {"f1": 0.5, "cost": "2"}}
{"case": "a", "pass": true, "scores": {"f1": null, "cost": 1}}
{"case": "a", "pass": true, "scores": {"cost": 1}}
{"case": "a", "pass": false}
{"case": "b", "pass": true, "scores": {"f1": "n/a"}}
{"case": "c", "pass": true, "score": "A"}`, false, `true map[cost_score:2 f1:0.5]
? map[cost_score:1] its score f1 is null, which is not a number
? map[cost_score:1] it lacks the score f1, which other samples of its case have
false map[]
? map[] its score f1 is "n/a", which is not a number
true map[]`},
		{"s.jsonl", `{"case": "a", "score": 0}`, true, "true map[score:0]"},
		{"s.jsonl", `{"case": "a", "output": "x", "score": 1}`, false, "needs checks\n? map[score:1]"},
		{"s.jsonl", `{"case": "a", "output": "x"}`, true, "needs checks\n? map[]"},
		{"s.csv", "case;pass;scores.f1;BLEU score\na;yes;0,5;30\na;yes;NaN;31\n", false,
			"true map[BLEU score:30 f1:0.5]\n? map[BLEU score:31] its score f1 is \"NaN\", which is not a number"},
		{"s.csv", "case,score\na,4\n", true, "true map[score:4]"},
		{"s.jsonl", `{"doc_id": 0, "resps": [["a"]], "acc": 1, "f1": 0.5, "wer": 0.25}`, false,
			"wer\ntrue map[f1:0.5 wer:0.25]"},
		{"s.jsonl", `{"doc_id": 0, "resps": [["a"]], "f1": 0.5}`, false, "false map[f1:0.5]"},
		{"s.jsonl", `{"doc_id": 0, "resps": [["a"]], "bleu": 31}`, true, "true map[bleu:31]"},
		{"s.jsonl", `{"testCase": {}, "success": true, "response": {"output": "a"}, "namedScores": {"tone": 0.75}}`, false,
			"true map[tone:0.75]"},
	} {
		if got := broughtBy(t, c.name, c.content, c.alone); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.content, got, c.want)
		}
	}
}
