package score

import (
	"context"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/sampler"
)

func TestAMissingScoreIsAnErrorAndHidesNoFailure(t *testing.T) {
	s := scorerFor(t, "", "scores: {sure: {jq: .p}}, assert: [{is_json: true}]", Config{})
	scored, lacking, broken := answered(`{"p": 0.25}`), answered(`{}`), answered(`{"p":`)
	if got := verdicts(t, s, scored, lacking, broken); got != "pass\nerror\nfail is_json" {
		t.Errorf("got %q", got)
	}
	if scored.Measures["sure"] != 0.25 || len(lacking.Measures)+len(broken.Measures) > 0 {
		t.Errorf("got %v, %v and %v", scored.Measures, lacking.Measures, broken.Measures)
	}
	if !strings.HasPrefix(lacking.ScoreError, "score sure: the jq expression gives null") {
		t.Errorf("the cause is %q", lacking.ScoreError)
	}
}

func TestAJudgedScoreIsPaidForOnce(t *testing.T) {
	calls := 0
	config := judgedBy(func(context.Context, sampler.Request) (sampler.Reply, error) {
		calls++
		return sampler.Reply{Output: `{"reason": "Mostly.", "score": 4}`}, nil
	})
	r := answered("Yes.")
	expect(t, scorerFor(t, "", "scores: {helpful: {rubric: Helps.}}", config), r, "pass")
	config.Stored = true
	r = logged(t, r)
	expect(t, scorerFor(t, "", "scores: {helpful: {rubric: Helps.}}", config), r, "pass")
	if calls != 1 || r.Measures["helpful"] != 4 || r.Judgements[ScoreKey("helpful")] != "4 of 5: Mostly." {
		t.Errorf("%d calls gave %+v", calls, r.Score)
	}
	expect(t, scorerFor(t, "", "scores: {helpful: {rubric: Helps., scale: 10}}", config), r, "pass")
	if calls != 2 {
		t.Errorf("after a new scale: %d calls", calls)
	}
}

func TestScoringAgainKeepsOnlyTheScoresThatASampleBrought(t *testing.T) {
	r := answered("a")
	r.Bring(measure.Values{"f1": 0.5})
	r.SetMeasure("removed", 1)
	expect(t, scorerFor(t, "", "assert: [{contains: a}]", Config{Stored: true}), r, "pass")
	if len(r.Measures) != 1 || r.Measures["f1"] != 0.5 {
		t.Errorf("got %v", r.Measures)
	}
}
