package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// questionTests each read a page as one of its readers would, on a desktop and on a phone.
var questionTests = map[string]func(*testing.T, *tab, map[string]Result){
	"on call: what is different, since when, and did we change anything": testWhatIsDifferent,
	"a lead: by how much, and in which cases":                            testByHowMuch,
	"a reviewer: what gets worse if I merge this":                        testWhatGetsWorse,
	"a manager: is all well":                                             testIsAllWell,

	"the banner agrees with a bad threshold":     testThresholdBanner,
	"the approved output is whole":               testWholeOutputs,
	"a history gives commits, outages and edits": testHistoryOfChanges,
	"labels are tied to their dots":              testTiedLabels,
	"both prompts show their edit":               testBothPrompts,
	"the banner and the counts are true":         testTrueWords,
	"an undecided case says why":                 testUndecidedCase,
	"failures are grouped, and search is exact":  testGroupsAndSearch,
}

// text returns what shows in the elements of a selector.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.value(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("|")`, selector))
}

// wantNoJargon fails if the page shows a statistical term before anything is opened.
func (b *tab) wantNoJargon(selector string) {
	b.t.Helper()
	shown := b.text(selector)
	for _, term := range []string{"floor", "permutation", "confidence", " p <", " p 0"} {
		if strings.Contains(shown, term) {
			b.t.Errorf("%q shows unasked in:\n%s", term, shown)
		}
	}
}

func testWhatIsDifferent(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("new wording", all["new wording"], func() {
		inOrder(t, b.text(".verdict.doubt"), "CHANGED", "approve it", "driftstat approve suite.yaml")
		inOrder(t, b.text(".finding"), "the served model are as they were", "It was approved on 20", "driftstat history")
		inOrder(t, b.text(".drift"), `"Sure,"`, "at the start", "2%", "31%", "ignore: [", "refunds", "Approved", "This run")
		b.want(`document.querySelector(".drift ins").innerText`, "By 2027-01-06")
		inOrder(t, b.text("#case-refunds > summary"), "changed")
		b.wantNoJargon("main")
	})
}

func testByHowMuch(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("worse score", all["worse score"], func() {
		inOrder(t, b.text(".moved.bad"), "f1 fell from 0.53 to 0.40 (-24%)", "this run", "approved", "most in", "refunds")
		b.want(`(box => box(".front").left < box(".back").left && box(".front").right < box(".back").right)(
			part => document.querySelector(".moved .spread " + part).getBoundingClientRect())`, "true")
		b.want(`document.querySelectorAll(".case.good").length`, "0")
		b.wantNoJargon("main")
		b.do(chromedp.Click(chromedp.CSS(`.moved a[href="#case-refunds"]`)))
		b.do(chromedp.WaitVisible(chromedp.CSS("#case-refunds .spread")))
	})
	b.atBothWidths("dearer", all["dearer"], func() {
		inOrder(t, b.text(".moved.bad"), "Cost per sample rose from $0.0010 to $0.0046 (4.6 times)", "most in")
	})
}

func testWhatGetsWorse(t *testing.T, b *tab, _ map[string]Result) {
	s := writeSuite(t, t.TempDir(), deskSuite)
	must(driftstat.Approve(t.Context(), optionsFor(t, desk{}, "first"), s))
	options := optionsFor(t, desk{broken: true}, "second")
	options.Filter = "^(warranty|customs)$"
	b.atBothWidths("lowered", must(driftstat.Approve(t.Context(), options, s)), func() {
		inOrder(t, b.text(".verdict.doubt"), "warranty", "Is the fall meant?")
		b.want(shownNames+"[0]", "warranty")
		inOrder(t, b.read("warranty"), "lowered", "A cracked screen is covered.", "screens are excluded")
	})
}

func testIsAllWell(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("green night", all["green night"], func() {
		inOrder(t, b.text(".verdict.good h1"), "All 6 cases are holding up: ", "% passed, against ", "% when approved.")
		b.wantNoJargon("main")
		b.do(chromedp.Click(chromedp.CSS(".basis summary")))
		inOrder(t, b.text(".basis"), "With 95% confidence", "floor")
	})
}

func testThresholdBanner(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("thresholds", all["thresholds"], func() {
		inOrder(t, b.text(".verdict:not(.good)"), "INCONCLUSIVE", "2 cases")
		b.filter("too_loose")
		b.want(shownNames, "lax")
		b.filter("pass")
		b.want(shownNames, "refunds")
	})
}

func testWholeOutputs(t *testing.T, b *tab, _ map[string]Result) {
	long := strings.Repeat("Let me think that through, step by step. ", 100)
	s := writeSuite(t, t.TempDir(), "provider: openai\nmodel: m\ntests: [{name: sum, prompt: p, assert: [contains: '42']}]")
	must(driftstat.Approve(t.Context(), optionsFor(t, runtest.Constant(long+"It is 42. "+long), "approval"), s))
	r := must(driftstat.Eval(t.Context(), optionsFor(t, runtest.Constant(long+"It is 41. "+long), "night"), s))
	b.atBothWidths("long answer", r, func() {
		b.read("sum")
		b.want(`[...document.querySelectorAll("#case-sum .then-now .text")]
			.map(e => e.innerText.length > 8000 && e.scrollHeight <= e.clientHeight + 1)`, "true,true")
		equal(t, b.text("#case-sum .then-now :is(del, ins)"), "42|41")
	})
}

func testHistoryOfChanges(t *testing.T, b *tab, _ map[string]Result) {
	h := simulatedHistory(40, "refunds", "steady", "lower")
	h.Cases[2].Nights[39].Worse = true
	h.Nights[30].Commit = "0123456789abcdef"
	h.Nights[30].Marks = append(h.Nights[30].Marks, result.Mark{
		Kind: result.SuiteMark, Message: "in 3 tests, the prompt changed",
		Before: "system: Follow the policy. Be brief.", After: "system: Follow the policy. Be kind.",
	})
	h.Nights[12].PassRate = stats.ClopperPearson(stats.Count{}, 0.9)
	h.Nights[12].Marks = []result.Mark{{Kind: result.OutageMark, Message: "the run measured nothing"}}
	b.atBothWidths("history of changes", h, func() {
		inOrder(t, b.read("refunds"), "probably began on 2026-01-31 (commit 0123456789ab)")
		inOrder(t, b.text(".finding"), "On 2026-01-31 (commit 0123456789ab), f1 fell from 0.53 to 0.41")
		inOrder(t, b.text(".measured .card.bad"), "f1", "DECAYED", "approved", "since the change")
		equal(t, b.text(".edit :is(del, ins)"), "brief|kind")
		inOrder(t, b.text("main"), "O outage", "2026-01-13: the run measured nothing")
		inOrder(t, b.text("#case-lower > summary"), "worse")
	})
}

func testTiedLabels(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("models", all["models"], func() {
		equal(t, b.text(".names li"), "1 large|2 medium (chosen)|3 small")
		b.want(`[...document.querySelectorAll(".model")].map(g => g.querySelector("text").textContent + g.textContent.split(":")[0])`,
			"1large,2medium,3small")
		b.want(`[...document.querySelectorAll(".names li")].map(e => e.getBoundingClientRect()).every((name, i, names) =>
			(i == 0 || name.top >= names[i - 1].bottom) &&
			[...document.querySelectorAll(".model circle")].every(dot => dot.getBoundingClientRect().right <= name.left))`, "true")
	})
}

func testBothPrompts(t *testing.T, b *tab, _ map[string]Result) {
	var logs []string
	for _, ending := range []string{"Be brief.", "Be kind."} {
		s := writeSuite(t, t.TempDir(), "provider: openai\nmodel: m\nprompt: '"+strings.Repeat("Follow the policy. ", 300)+ending+
			" {{q}}'\ndefaults: {assert: [contains: good]}\n"+
			"tests: [{name: refunds, vars: {q: one}}, {name: b, vars: {q: two}}, {name: c, vars: {q: three}}]")
		logs = append(logs, must(driftstat.Eval(t.Context(), optionsFor(t, runtest.Constant("good"), "side"), s)).Log)
	}
	b.atBothWidths("two prompts", must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, logs...)), func() {
		inOrder(t, b.text(".edit"), "The prompt changed in 3 cases", "The baseline's prompt", "The candidate's prompt")
		equal(t, b.text(".edit :is(del, ins)"), "brief|kind")
		inOrder(t, b.read("refunds"), "The baseline's prompt", "Be brief. one", "The candidate's prompt", "Be kind. one")
	})
}

func testTrueWords(t *testing.T, b *tab, all map[string]Result) {
	warned := changed(all["green night"], func(r *result.Result) {
		r.Warnings = []result.Warning{{Code: "unknown_price", Message: "add a price"}}
	})
	b.atBothWidths("warned", warned, func() { equal(t, b.text(".advice"), "Read the 1 warning before you rely on this.") })
	b.atBothWidths("eval", all["eval"], func() {
		inOrder(t, b.read("refunds"), "30 alike", "20 in these words, and 1 other wording", "10 ×")
	})
	c := all["compare"].(*result.Comparison)
	b.atBothWidths("compare", c, func() { inOrder(t, b.text(".verdict.broken"), "candidate") })
}

func testUndecidedCase(t *testing.T, b *tab, all map[string]Result) {
	r := changed(all["green night"], func(r *result.Result) {
		r.Verdict = result.Inconclusive
		r.Cases[0].Verdict = result.Inconclusive
		r.Cases[1].Passes--
	})
	b.atBothWidths("undecided", r, func() {
		inOrder(t, b.text("#case-refunds > summary"), "none failed, but it had too few samples to be sure")
		inOrder(t, b.text("#case-invoices > summary"), "in line with its approval")
	})
}

func testGroupsAndSearch(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("eval", all["eval"], func() {
		inOrder(t, b.text("main"), "Failures by check", `contains "30 days"`, "refunds", "similarity", "Cases")
	})
	// Under the worst-first order, case-17 and others whose names start alike come before case-1.
	b.atBothWidths("many", largeResult(t, 30, 50), func() {
		b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "case-1"))
		b.want(shownNames+".slice(0, 2)", "case-1,case-17")
		b.filter("fail")
		equal(t, b.text("[role=status]"), "1 of 30 cases match; the filter hides 10 more")
		b.do(chromedp.Click(chromedp.CSS(".matches button")))
		b.want(shownCases+".length", "11")
	})
}
