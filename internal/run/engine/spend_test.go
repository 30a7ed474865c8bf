package engine_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
)

func judgedSuite(t *testing.T, service http.Handler, prices string) *driftstat.Suite {
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	return runtest.SuiteOf(t, "provider: openai\nmodel: bot\njudge: {provider: openai, model: judge}\nprices: {"+prices+"}"+
		runtest.TestsYAML(20, "assert: [{rubric: Is it polite}]"))
}

func TestMaxCostCoversTheJudge(t *testing.T) {
	for _, limit := range []float64{0.01, 0.25, 3} {
		var service runtest.BillingService
		s := judgedSuite(t, &service, "bot: {input: 10, output: 10}, judge: {input: 10, output: 10}")
		r, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Concurrency: 64, MaxCost: limit}), s)
		runtest.WantError(t, err, "--max-cost")
		billed := float64(service.Answers.Load()+service.Verdicts.Load()) / 100
		t.Logf("a limit of $%v: billed $%v", limit, billed)
		if billed > limit+0.02+1e-9 || billed < limit-0.02-1e-9 {
			t.Errorf("a limit of $%v was billed $%v", limit, billed)
		}
		if reported := *r.Spend.CostUSD + *r.Spend.Judge.CostUSD; math.Abs(reported-billed) > 1e-9 {
			t.Errorf("reported $%v of $%v", reported, billed)
		}
		if r.Spend.Calls != int(service.Answers.Load()) || r.Spend.Judge.Calls != int(service.Verdicts.Load()) {
			t.Errorf("reported %+v and %+v", r.Spend, r.Spend.Judge)
		}
	}
}

func TestMaxCostWarnsOfAJudgeWithNoPrice(t *testing.T) {
	s := judgedSuite(t, new(runtest.BillingService), "bot: {input: 10, output: 10}")
	r, _ := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{MaxCost: 0.05}), s)
	if runtest.Warned(r.Warnings, "unknown_price") == "" || r.Spend.Judge.CostUSD != nil {
		t.Errorf("got %v and %+v", r.Warnings, r.Spend.Judge)
	}
}
