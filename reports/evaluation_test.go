package reports

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// changed returns a copy of an evaluation whose cases may be changed.
func changed(r Result, change func(*result.Result)) *result.Result {
	copied := *r.(*result.Result)
	copied.Cases = slices.Clone(copied.Cases)
	change(&copied)
	return &copied
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAHealthyApprovedRunFitsInAFewLines(t *testing.T) {
	green := deskResults(t)["green night"]
	table := render(t, tableWith(TableOptions{Width: 200}), green)
	inOrder(t, table, "Still weak (2): customs", "tracking", "Skipped (1): returns (the policy is", "\nPASS: All 6 cases are holding up")
	if strings.Count(table, "\n") > 14 || strings.Contains(table, "refunds") || strings.Contains(table, "Any of k") {
		t.Errorf("too long:\n%s", table)
	}
	inOrder(t, render(t, tableWith(TableOptions{All: true, Width: 200}), green),
		"approved", "floor", "still weak", "refunds", "pass", "100%", "task billing", "Any of k", "Invariants held")
}

func TestARedRunKeepsNewlyFailingStillWeakAndFixedApart(t *testing.T) {
	red := deskResults(t)["red night"]
	inOrder(t, render(t, tableWith(TableOptions{}), red), "task billing: 100% → 0%",
		"Newly failing (3)", "refunds: 0% now, 100% when approved", `when approved: "You will have it within 5 days."`,
		"If this is meant, correct its checks, then:", "driftstat approve", "'^refunds$'", "Fixed (1)", "customs", "Still weak (1): tracking", "\nFAIL")
	says(t, red, wordFormats, "the served model changed from medium-01 to medium-02", "--filter '^refunds$'",
		"The served model of desk is medium-02; it was medium-01", "You will have it within 5 days.", "the policy is being rewritten")
	says(t, red, []string{"Markdown", "HTML"}, "NEWLY FAILING", "still weak", "fixed", "task billing", "tag money", "floor")
	equal(t, rowOf(t, red, "refunds", "model task tags prompt approved_rate change rate_change cost_usd gate run_verdict"),
		"medium-02,billing,money,When will I get my money back?,1,newly_failing,-1,0.05,approved,fail")
	equal(t, rowOf(t, red, "tracking", "change")+rowOf(t, red, "customs", "change"), "still_weakfixed")
	equal(t, rowOf(t, red, "returns", "verdict pass_rate reason"), "skipped,,the policy is being rewritten")
	list, failures, _ := outcomes(t, red)
	inOrder(t, list, "failure refunds: Newly failing", "skipped tracking: still weak", "skipped returns: the policy is")
	if failures != 3 {
		t.Errorf("%d failures in:\n%s", failures, list)
	}
}

func TestAnUnnamedCaseIsShownByItsPrompt(t *testing.T) {
	says(t, deskResults(t)["red night"], []string{"full table"}, "Do you")
	for _, name := range []string{"red night", "approval", "desk compare"} {
		says(t, deskResults(t)[name], []string{"Markdown"}, "<code>Do you sell gift cards?</code>")
		says(t, deskResults(t)[name], []string{"HTML"}, "<b>Do you sell gift cards?</b>")
	}
}

func TestAnUnnamedCaseIsCalibratedUnderItsPrompt(t *testing.T) {
	s := writeSuite(t, t.TempDir(), `tests: [{prompt: "Do you sell gift cards?", golden: "Yes, from $10."}]`)
	r := must(driftstat.Calibrate(t.Context(), optionsFor(t, desk{}, "calibrate"), s))
	says(t, r, []string{"full table", "HTML"}, "Do you sell gift cards?")
}

func TestPromptsFromOneTemplateAreShownByWhatDiffers(t *testing.T) {
	template := strings.Repeat("Classify the ticket with care. ", 30)
	details := mapped([]string{"My card was declined", "It is late", "It is late"}, func(s string) *result.Detail {
		return &result.Detail{Unnamed: true, Messages: []sampler.Message{{Role: "user", Content: template + s}}}
	})
	l := newLabels(details, func(d *result.Detail) *result.Detail { return d })
	got := mapped(details, func(d *result.Detail) string { return l.of("slug", d) })
	equal(t, strings.Join(got, ";"), "…My card was declined;slug;slug")
}

func TestAFaultOfRetrievalIsToldFromOneOfTheAnswer(t *testing.T) {
	red := deskResults(t)["red night"]
	says(t, red, wordFormats, "A fault of retrieval", "Parcels leave the depot", "A fault of the answer")
	inOrder(t, caseHTML(t, red, "refunds"), "A fault of retrieval", "Retrieved for sample 0", "Parcels leave")
	inOrder(t, caseHTML(t, red, "invoices"), "A fault of the answer", "Retrieved for sample 0", "account page")
	if part := caseHTML(t, red, "warranty"); strings.Contains(part, "A fault of") {
		t.Errorf("a case that retrieves nothing is blamed: %s", part)
	}
}

func TestALongOutputIsCutSoThatThePartThatDiffersStays(t *testing.T) {
	says(t, deskResults(t)["red night"], wordFormats, "Sadly, screens are excluded.")
	says(t, deskResults(t)["desk compare"], wordFormats, "Sadly, screens are excluded.", "A cracked screen is covered.")
}

func TestACaseWithoutAGateIsNeverShownAsPassed(t *testing.T) {
	s := script{"refunds": always("No."), "steady": healthy}
	suite := writeSuite(t, t.TempDir(), `{provider: openai, model: m, min_suite_pass_rate: 0.3,
		defaults: {min_pass_rate: 0, assert: [contains: 30 days]},
		tests: [{name: refunds, prompt: a}, {name: steady, prompt: b}]}`)
	r := must(driftstat.Eval(t.Context(), s.options(t), suite))
	says(t, r, wordFormats, "not gated", "No.")
	equal(t, rowOf(t, r, "refunds", "verdict gate"), "not_gated,none")
	list, failures, _ := outcomes(t, r)
	inOrder(t, list, "skipped refunds: not gated")
	colored := render(t, tableWith(TableOptions{Color: true}), r)
	if failures > 0 || strings.Contains(colored, "32mpass") || strings.Contains(render(t, HTML, r), `class="case good"`) {
		t.Errorf("%d failures, or a green case:\n%s", failures, colored)
	}
}

func TestRetriesAndAllSpendAreInEveryFormat(t *testing.T) {
	for _, name := range []string{"eval", "green night"} {
		r := changed(everyResult(t)[name], func(r *result.Result) {
			i := slices.IndexFunc(r.Cases, func(c result.CaseResult) bool { return c.Name == "refunds" })
			r.Cases[i].Retries = 17
			r.Cases[i].RedrawnErrors = 4
			r.Summary.Retries = 17
			r.Summary.RedrawnErrors = 4
			r.Spend.Judge = &result.ServiceSpend{Calls: 77, CostUSD: new(1.25)}
			r.Spend.Embedder = &result.ServiceSpend{Calls: 3, Tokens: &sampler.Usage{Input: 900}}
		})
		says(t, r, wordFormats, "17 retries, 4 redrawn errors", "Judge", "$1.25", "77 calls", "900 tokens, price unknown")
		equal(t, rowOf(t, r, "refunds", "retries redrawn_errors run_judge_cost_usd run_embedder_cost_usd"), "17,4,1.25,")
	}
}

func TestEveryFormatSaysWhichRunItIs(t *testing.T) {
	r := changed(deskResults(t)["green night"], func(r *result.Result) {
		started := time.Date(2026, 3, 3, 3, 30, 0, 0, time.FixedZone("CET", 3600))
		r.Run = result.Run{Started: started, Commit: "0123456789abcdef", Filter: "^re", Tags: []string{"money"}}
		r.Log = "runs/a.jsonl"
		r.Run.Suites = []string{"evals/desk.yaml"}
		r.Run.ServedModels = []string{"medium-01"}
	})
	for _, name := range []string{"red night", "desk compare", "approval"} {
		says(t, deskResults(t)[name], wordFormats, " UTC", "suite.yaml", "medium-0")
	}
	says(t, r, wordFormats,
		"2026-03-03 02:30 UTC", "evals/desk.yaml", "medium-01", "0123456789ab", "--filter ^re --tag money", "runs/a.jsonl")
	equal(t, rowOf(t, r, "refunds", "date suite model commit filter log"),
		"2026-03-03T02:30:00Z,desk,medium-01,0123456789abcdef,'--filter ^re --tag money,runs/a.jsonl")
}

func TestAWarningStaysWithItsSuiteAndSide(t *testing.T) {
	r := &result.Result{
		Suites:   []result.SuiteResult{{Name: "a"}, {Name: "b"}},
		Cases:    []result.CaseResult{{Suite: "a", Name: "login"}, {Suite: "b", Name: "login"}},
		Warnings: []result.Warning{{Code: "x", Suite: "b", Case: "login", Message: "beware"}, {Code: "y", Suite: "a"}},
	}
	rows := csvRecords(t, r)
	equal(t, rows[0]["warnings"]+";"+rows[1]["warnings"], "y;x")
	says(t, r, []string{"table", "Markdown", "HTML"}, "b/login:")
	if strings.Contains(caseHTML(t, r, "a/login"), "beware") || strings.Count(render(t, JUnit, r), "beware") != 1 {
		t.Error("the warning is on both cases")
	}
	says(t, &result.Comparison{
		Cases:    []result.CaseComparison{{Name: "b/login"}},
		Warnings: []result.Warning{{Code: "x", Suite: "b", Case: "login", Side: "candidate", Message: "beware"}},
	}, []string{"table", "Markdown", "HTML"}, "candidate: b/login:")
}

func TestARunThatFailsAsAWholeIsRedAndExplained(t *testing.T) {
	for want, change := range map[string]func(*result.Result){
		"Taken together, the cases fell: 88.0% passed, against 95.0% when approved": func(r *result.Result) {
			r.Together = &result.SuiteTest{Failed: true, Rate: 0.88, Reference: 0.95, PValue: 0.002}
		},
		"Floor of desk: 99.0%": func(r *result.Result) {
			r.Suites = []result.SuiteResult{{Name: "desk", Floor: 0.99, FloorVerdict: result.Fail}}
		},
	} {
		r := changed(deskResults(t)["green night"], change)
		r.Verdict = result.Fail
		r.Reason = "It sank."
		says(t, r, wordFormats, want)
		equal(t, rowOf(t, r, "refunds", "verdict run_verdict run_reason"), "pass,fail,It sank.")
		list, failures, _ := outcomes(t, r)
		if failures != 1 || !strings.Contains(list, "failure verdict: It sank.") {
			t.Errorf("%d failures in:\n%s", failures, list)
		}
	}
}

func TestTheExampleOfSimilarityIsSaidToBeTheWorst(t *testing.T) {
	says(t, results(t)["eval"], []string{"table", "Markdown", "JUnit"}, "× similarity, at worst: ")
	says(t, results(t)["eval"], []string{"HTML"}, "The worst, sample")
}
