package eval_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
)

// A moodyJudge likes every answer that is not rude, until it turns harsh.
type moodyJudge struct {
	harsh atomic.Bool
	calls atomic.Int64
}

func (j *moodyJudge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	j.calls.Add(1)
	body, _ := io.ReadAll(r.Body)
	likes := !j.harsh.Load() && !strings.Contains(string(body), "GO AWAY")
	verdict := fmt.Sprintf(`{"reason": "So it seems.", "pass": %v}`, likes)
	if strings.Contains(string(body), "a whole number from 1") {
		verdict = fmt.Sprintf(`{"reason": "So it seems.", "score": %d}`, map[bool]int{true: 5, false: 2}[likes])
	}
	content, _ := json.Marshal(verdict)
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %s}, "finish_reason": "stop"}]}`, content)
}

// approvedUnder approves three cases that have those keys, under a judge that is in a good mood.
func approvedUnder(t *testing.T, top, keys string) (*driftstat.Suite, *moodyJudge) {
	judge := &moodyJudge{}
	server := httptest.NewServer(judge)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	s := runtest.SuiteOf(t, top+"\njudge: {provider: openai, model: judge}"+runtest.TestsYAML(3, keys))
	runtest.ApproveWith(t, s, runtest.Constant("good morning"), 20)
	return s, judge
}

const (
	judgedCheck = "assert: [{contains: good}, {rubric: It is polite.}]"
	judgedScore = "assert: [{contains: good}], scores: {polite: {rubric: It is polite., scale: 5}}"
)

func TestWasItTheJudge(t *testing.T) {
	for _, test := range []struct {
		name, keys, answer string
		harsh              bool
		want               result.Verdict
		says               string
	}{
		{"a harsher check", judgedCheck, "good morning", true, result.Error, "The judge changed: it now passes 0% of 60 approved"},
		{"a harsher score", judgedScore, "good morning", true, result.Error, "2.00 for polite, and gave 5.00"},
		{"ruder answers", judgedCheck, "good GO AWAY", false, result.Fail, "3 of 3 cases failed"},
		{"ruder by score", judgedScore, "good GO AWAY", false, result.Fail, "polite fell from 5.00 to 2.00"},
		{"another check fails too", judgedCheck, "fine morning", true, result.Fail, "3 of 3 cases failed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, judge := approvedUnder(t, "", test.keys)
			judge.harsh.Store(test.harsh)
			log := filepath.Join(t.TempDir(), "night.jsonl")
			r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant(test.answer), Log: log}, s)
			if r.Verdict != test.want || !strings.Contains(r.Reason, test.says) || r.Judge.Changed != test.harsh {
				t.Fatalf("%s: %s\n%+v", r.Verdict, r.Reason, r.Judge)
			}
			for _, c := range r.Cases {
				if c.Verdict != test.want {
					t.Errorf("%s is %s", c.Name, c.Verdict)
				}
			}
			h := runtest.Must(driftstat.ReadHistory(t.Context(), driftstat.Options{}, log))(t)
			if test.want == result.Error && (h.Verdict != result.Inconclusive || !strings.Contains(h.Reason, "judge changed")) {
				t.Errorf("its history is %s: %s", h.Verdict, h.Reason)
			}
			paid := judge.calls.Load()
			runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t), r)
			if judge.calls.Load() != paid || r.Judge.Spend.Calls != 60 {
				t.Errorf("the check took %d calls, and the report %d", r.Judge.Spend.Calls, judge.calls.Load()-paid)
			}
		})
	}
}

func TestMergeAsksTheJudgeOfAScoreThatOnlyTheWholeSuiteFails(t *testing.T) {
	s, judge := approvedUnder(t, "", judgedScore)
	judge.harsh.Store(true)
	var logs []string
	for i := range 2 {
		logs = append(logs, filepath.Join(t.TempDir(), "shard.jsonl"))
		runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good morning"), Shard: fmt.Sprint(i+1, "/2"), Log: logs[i]}, s)
	}
	r := runtest.Must(driftstat.Merge(t.Context(), driftstat.Options{Log: filepath.Join(t.TempDir(), "all.jsonl")}, logs...))(t)
	if r.Verdict != result.Error || !strings.HasPrefix(r.Reason, "The judge changed") {
		t.Errorf("%s: %s\n%+v", r.Verdict, r.Reason, r.Judge)
	}
}

func TestAJudgeThatCannotBeCheckedLeavesTheFailure(t *testing.T) {
	s, judge := approvedUnder(t, "keep_outputs: false", judgedCheck)
	if r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good morning")}, s); r.Judge != nil {
		t.Errorf("a run that passed checked its judge: %+v", r.Judge)
	}
	judge.harsh.Store(true)
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Constant("good morning")}, s)
	if r.Verdict != result.Fail || r.Judge.Skipped == "" {
		t.Errorf("%s: %s\n%+v", r.Verdict, r.Reason, r.Judge)
	}
}
