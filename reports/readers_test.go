package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// readerTests each answer a question of a page's reader, in the browser.
var readerTests = map[string]func(*testing.T, *tab, map[string]Result){
	"which of a thousand cases got worse": testDirections,
	"what did each side say":              testBothSides,
	"which thresholds cannot tell":        testThresholds,
	"how do long failures end":            testEndings,
	"what is wrong with this case":        testFailingFirst,
	"is an accepted sample drawn right":   testHistogramEdge,
	"which run is it, and must I act":     testRunAndAdvice,
	"when did it change":                  testDatedHistory,
	"can I link to a case and tab to it":  testLinksAndFocus,
}

// read opens a case, and returns the text that then shows in it.
func (b *tab) read(id string) string {
	b.t.Helper()
	return b.value(fmt.Sprintf(`(c => (c.open = true, c.innerText))(document.getElementById("case-%s"))`, id))
}

// atBothWidths opens a page on a desktop and on a phone.
func (b *tab) atBothWidths(name string, r Result, test func()) {
	for _, width := range []int64{1280, phoneWidth} {
		b.open(name, render(b.t, HTML, r))
		b.do(chromedp.EmulateViewport(width, 740))
		test()
	}
}

func testDirections(t *testing.T, b *tab, _ map[string]Result) {
	dir := filepath.Dir(testenv.Data(t, "llmdrift-prime/gpt-4-0314.jsonl"))
	c := must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil,
		filepath.Join(dir, "gpt-4-0314.jsonl"), filepath.Join(dir, "gpt-4-0613.jsonl")))
	b.open("prime", render(t, HTML, c))
	for direction, cases := range map[string]string{"worse": "476", "better": "147", "same": "377"} {
		b.filter(direction)
		b.want(shownCases+".length", cases)
	}
}

func testBothSides(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("desk compare", all["desk compare"], func() {
		inOrder(t, b.read("refunds"), "When will I get my money back?", "Baseline: ", "50 of 50 passed",
			"You will have it within 5 days.", "Candidate: ", "0 of 50 passed", "I could not find that", "Parcels leave")
		b.filter("worse")
		b.want(shownNames, "refunds,invoices,warranty")
	})
}

func testThresholds(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("thresholds", all["thresholds"], func() {
		b.want(shownCases+`.slice(0, 2).map(c => c.className + " " + c.id)`, "case doubt case-lax,case doubt case-harsh")
		inOrder(t, b.read("harsh"), "too high", "Least similar good outputs", "send an order back",
			"threshold 0.990", "Threshold in force", "0.990", "set in the suite")
	})
}

func testEndings(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("red night", all["red night"], func() {
		const endings = `[...document.querySelectorAll("#case-warranty .kind mark")]
			.filter(e => e.checkVisibility()).map(e => e.innerText).join("|")`
		b.read("warranty")
		b.want(endings, "Sadly, screens are excluded.|Please ask the maker.|Repairs cost $80.")
		b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "entirely"))
		b.want(shownNames, "warranty")
		inOrder(t, b.value(endings), "excluded entirely.")
	})
}

func testFailingFirst(t *testing.T, b *tab, _ map[string]Result) {
	// The wrong output is nearer to the golden than the right ones are.
	s := script{"refunds": cycle("You have 14 days to return an order.", "Within 30 days.", "30 days.", "It is 30 days.")}
	options := s.options(t)
	options.Fixed = true
	suite := writeSuite(t, t.TempDir(), fmt.Sprintf(`{provider: openai, model: m, tests: [
		{name: refunds, prompt: 'How long?', golden: %q, similarity: 0.01, assert: [contains: 30 days]}]}`, goodOutput))
	b.atBothWidths("near miss", must(driftstat.Eval(t.Context(), options, suite)), func() {
		inOrder(t, b.read("refunds"), "How long?", goodOutput, "13 failed", "Beside the golden", "Sample 0", "failed",
			"Sample", "passed")
	})
}

func testHistogramEdge(t *testing.T, b *tab, all map[string]Result) {
	// The calibrated threshold lies just under the least similar sample, and all of them passed.
	b.open("good night", render(t, HTML, all["good night"]))
	b.read("refunds")
	b.want(`(box => box(".front").left >= box(".limit").left)(
		part => document.querySelector("#case-refunds .histogram " + part).getBoundingClientRect())`, "true")
}

func testRunAndAdvice(t *testing.T, b *tab, all map[string]Result) {
	b.atBothWidths("red night", all["red night"], func() {
		inOrder(t, b.value("document.body.innerText"), "Fix the failing cases", "started", " UTC", "suite.yaml",
			"served model", "medium-02", "log", "night.jsonl")
	})
	b.open("amber", render(t, HTML, script{"wobbly": badNight["wobbly"]}.eval(t, t.TempDir())))
	inOrder(t, b.value(`document.querySelector(".verdict.doubt").innerText`), "raise --samples", "driftstat approve")
}

func testDatedHistory(t *testing.T, b *tab, _ map[string]Result) {
	h := simulatedHistory(40, "refunds", "steady")
	h.Cases[0].Nights[3].Marks = []result.Mark{{Kind: result.SuiteMark, Message: "the prompt changed"}}
	b.atBothWidths("old change", h, func() {
		inOrder(t, b.read("refunds"), "2026-01-31, the served model was a", "dates in UTC",
			"2026-01-31", "the fall probably began", "2026-01-04", "the prompt changed")
		inOrder(t, b.value(`document.querySelectorAll("#case-refunds .night")[3].textContent`), "2026-01-04: ", "%")
		// No date or figure is squeezed onto two lines.
		b.want(`[...document.querySelectorAll("#case-refunds :is(td:not(:last-child), .cells span)")]
			.filter(e => e.getBoundingClientRect().height > 60 || e.scrollWidth > e.clientWidth + 1).length`, "0")
	})
}

func testLinksAndFocus(t *testing.T, b *tab, _ map[string]Result) {
	b.atBothWidths("many", largeResult(t, 60, 10), func() {
		b.want(`document.querySelector("#case-case-30 a").hash`, "#case-case-30")
		address, _, _ := strings.Cut(b.value("location.href"), "#")
		b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address+"#case-case-30"))
		b.want(`document.querySelector("#case-case-30 .detail").checkVisibility()`, "true")

		b.value(`document.querySelector("#case-case-30 > summary").focus()`)
		for range 3 {
			must(chromedp.Run(b.ctx, chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift))))
			b.want(`document.activeElement.getBoundingClientRect().top >=
				document.querySelector(".heads").getBoundingClientRect().bottom`, "true")
		}
	})
}
