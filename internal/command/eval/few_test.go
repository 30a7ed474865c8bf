package eval_test

import (
	"context"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// primeAnswers returns, as a target, one model's recorded answers to the first 500 questions. Its
// output says whether the authors' rule took the answer as right.
func primeAnswers(t *testing.T, model string) sampler.Target {
	type record struct {
		Case, Output string
		Pass         bool
	}
	answers := map[string]string{}
	for _, r := range modeltest.ReadLines[record](t, testenv.Data(t, "llmdrift-prime/"+model+".jsonl")) {
		answers["c"+r.Case[1:]] = r.Output + map[bool]string{true: " [right]"}[r.Pass]
	}
	return &runtest.Scripted{Answer: func(r sampler.Request) string { return answers[r.Case] }}
}

func TestOneSampleACaseSeesThePublishedDriftOfGPT4(t *testing.T) {
	march, june := primeAnswers(t, "gpt-4-0314"), primeAnswers(t, "gpt-4-0613")
	s := runtest.SuiteOf(t, "defaults: {samples: 1}"+runtest.TestsYAML(500, `assert: [{contains: "[right]"}]`))
	runtest.ApproveWith(t, s, march, 2)
	for name, command := range map[string]func(context.Context, driftstat.Options, ...*driftstat.Suite) (*result.Result, error){
		"eval": driftstat.Eval, "run": driftstat.Run,
	} {
		same := runtest.Must(command(t.Context(), runtest.With(driftstat.Options{Target: march}), s))(t)
		worse := runtest.Must(command(t.Context(), runtest.With(driftstat.Options{Target: june}), s))(t)
		t.Logf("%s: March, %d calls: %s June, %d calls: %s", name, same.Spend.Calls, same.Reason, worse.Spend.Calls, worse.Reason)
		if !same.OK() || worse.Verdict != result.Fail || same.Spend.Calls != 500 || worse.Spend.Calls != 500 {
			t.Fail()
		}
	}
}

func TestFewSamplesSpeakOfTheSuiteAndListWhatLooksWorse(t *testing.T) {
	s := runtest.SuiteOf(t, "defaults: {samples: 1}"+runtest.TestsYAML(200, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Pattern(""), 2)
	r := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(0, runtest.OneAt(0, 1))}, s)
	if !r.OK() || !strings.Contains(r.Reason, "99.5% passed, against 100.0% when approved; a fall of over 3 points is ruled out") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
	if c := r.Cases[7]; c.Change != result.LooksWorse || c.Floor != nil || r.Cases[6].Change != "" {
		t.Errorf("got %+v", c)
	}
}

func TestTooFewSamplesToBoundTheFallAreInconclusive(t *testing.T) {
	s := runtest.SuiteOf(t, "defaults: {samples: 1}"+runtest.TestsYAML(5, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Pattern(""), 2)
	o := runtest.With(driftstat.Options{Target: runtest.Pattern(""), Fixed: true})
	for _, r := range []*result.Result{runtest.Eval(t, o, s), runtest.Must(driftstat.Run(t.Context(), o, s))(t)} {
		if r.Verdict != result.Inconclusive || !strings.Contains(r.Reason, "raise --samples") {
			t.Errorf("%s is %s: %s", r.Command, r.Verdict, r.Reason)
		}
	}
	runtest.ApproveWith(t, s, runtest.Pattern(""), 10)
	o.Samples = 10
	for _, r := range []*result.Result{runtest.Eval(t, o, s), runtest.Must(driftstat.Run(t.Context(), o, s))(t)} {
		if !r.OK() {
			t.Errorf("with more samples, %s is %s: %s", r.Command, r.Verdict, r.Reason)
		}
	}
}

func TestOneSmallApprovalDoesNotKeepRunFromPassing(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(6, runtest.WantsGood))
	o := runtest.With(driftstat.Options{Target: runtest.Pattern(""), Filter: "c[0-4]"})
	runtest.Must(driftstat.Approve(t.Context(), o, s))(t)
	o.Filter, o.Samples = "c5", 2
	runtest.Must(driftstat.Approve(t.Context(), o, s))(t)
	o.Filter, o.Samples = "", 0
	if r := runtest.Must(driftstat.Run(t.Context(), o, s))(t); !r.OK() {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
}
