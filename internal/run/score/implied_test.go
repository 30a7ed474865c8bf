package score

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/sampler"
)

// A negationChecker stands in for the model: texts clash if they start alike and only the output has "not".
type negationChecker struct{ read []string }

func (c *negationChecker) Check(_ context.Context, pairs []contradiction.Pair) ([]contradiction.Finding, error) {
	findings := make([]contradiction.Finding, len(pairs))
	for i, p := range pairs {
		c.read = append(c.read, p.Output)
		if strings.Contains(p.Output, "not ") && !strings.Contains(p.Reference, "not ") && p.Output[:4] == p.Reference[:4] {
			findings[i].Score = 0.99
		}
	}
	return findings, nil
}

const (
	returns       = "You can return an order within 30 days."
	returnsGolden = "golden: " + returns
	cannotReturn  = "You cannot return an order within 30 days."
)

func TestAGoldenCatchesAFlippedFactWithItsModel(t *testing.T) {
	checker := modeltest.Large(t, func() (ContradictionChecker, error) { return OpenContradictions(t.Context(), nil) })
	s := scorerFor(t, "", returnsGolden, checkedBy(t, checker))
	expect(t, s, answered("You have 30 days to return an order."), "pass")
	for _, wrong := range []string{cannotReturn, "3 days", "300 days", "30 minutes"} {
		if wrong != cannotReturn {
			wrong = strings.Replace(returns, "30 days", wrong, 1)
		}
		expect(t, s, answered(wrong), "fail no_contradiction")
	}
	s = scorerFor(t, "", `golden: '{"note": "Your refund has been approved today."}'`, checkedBy(t, checker))
	expect(t, s, answered(`{"note": "Your refund has not been approved today."}`), "fail golden_fields")
}

func TestWhatAGoldenImplies(t *testing.T) {
	config := embeddedBy(localEmbedder(t))
	const german = "Sie können eine Bestellung innerhalb von 30 Tagen zurückgeben."
	const record = `golden: '{"ok": true, "note": "Your refund has been approved today."}'`
	const negated = `{"ok": true, "note": "Your refund has not been approved today."}`
	for _, c := range []struct{ keys, output, want string }{
		{returnsGolden, cannotReturn, "fail no_contradiction"},
		{returnsGolden + ", no_contradiction: false", cannotReturn, "pass"},
		{returnsGolden + ", assert: [no_contradiction: true]", cannotReturn, "fail no_contradiction"},
		{"golden: [" + returns + ", Ask our support team.]", cannotReturn, "fail no_contradiction"},
		{"golden: " + german, strings.Replace(german, "30", "60", 1), "fail no_contradiction"},
		{`golden: '{"ok": true}'`, `{"ok": false}`, "fail golden_fields"},
		{`golden: '{"ok": true}', golden_fields: false, similarity: 0.5`, `{"ok": false}`, "pass"},
		{record, negated, "fail golden_fields"},
		{record + ", no_contradiction: false", negated, "pass"},
	} {
		expect(t, scorerFor(t, "", c.keys, config), answered(c.output), c.want)
	}

	turns := answered("Bye.")
	turns.Turns = []sampler.Reply{{Output: cannotReturn}}
	expect(t, scorerFor(t, "", "turns: [{prompt: p, "+returnsGolden+"}, q]", config), turns, "fail turn 1: no_contradiction")

	config.Baseline = golden.New()
	config.Baseline.Approvals["c"] = &golden.Approval{Samples: 60, Passes: 60}
	expect(t, scorerFor(t, "", returnsGolden, config), answered(cannotReturn), "pass")
}

func TestTheModelReadsOnlyOutputsThatPassedAllElse(t *testing.T) {
	checker := &negationChecker{}
	s := scorerFor(t, "", returnsGolden+", assert: [contains: order]", checkedBy(t, checker))
	settled := answered(cannotReturn)
	settled.Settled = map[string]runlog.Settled{"no_contradiction": {Pass: true}, Similarity: {Pass: true, Value: 0.5}}
	got := verdicts(t, s, answered(returns), answered(returns), answered("You have 30 days."), answered("Bananas, in no order."), settled)
	if len(checker.read) != 1 || *settled.Similarity != 0.5 || !*settled.Pass {
		t.Errorf("it read %q, and gave %q", checker.read, got)
	}
}

func TestAGuessedThresholdFailsOnlyAFarMiss(t *testing.T) {
	config := embeddedBy(localEmbedder(t))
	const near, far = "The limit is 30 days.", "I'm sorry, I can't help with that."
	for keys, wrap := range map[string]string{returnsGolden: "%s", `golden: '{"a": "` + returns + `"}'`: `{"a": %q}`} {
		config.Baseline = nil
		s := scorerFor(t, "", keys, config)
		expect(t, s, answered(fmt.Sprintf(wrap, returns)), "pass")
		expect(t, s, answered(fmt.Sprintf(wrap, near)), "pass (not_calibrated)")
		for output, s := range map[string]*Scorer{far: s, near: scorerFor(t, "", keys+", similarity: 0.85", config)} {
			if got := verdicts(t, s, answered(fmt.Sprintf(wrap, output))); !strings.HasPrefix(got, "fail") {
				t.Errorf("%s on %q: %s", keys, output, got)
			}
		}
	}
}

// withParts returns a scorer whose parts were calibrated on the replies.
func withParts(t *testing.T, keys string, reply func(i int) *sampler.Reply) *Scorer {
	t.Helper()
	config := embeddedBy(localEmbedder(t))
	s, err := load(t, "", keys, config)
	if err != nil {
		t.Fatal(err)
	}
	var replies []*sampler.Reply
	for i := range 60 {
		replies = append(replies, reply(i))
	}
	parts, err := CalibrateParts(t.Context(), config.Embedder, s.Cases[0], replies, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	config.Baseline = golden.New()
	config.Baseline.SetParts("c", s.Cases[0].Goldens, parts)
	return scorerFor(t, "", keys, config)
}

func TestFieldsThatVaryAreHeldOnlyToTheirType(t *testing.T) {
	const form = `{"id": %v, "ok": %v, "amount": %v, "note": %q}`
	const wording = "The limit is 30 days."
	s := withParts(t, "golden: '"+fmt.Sprintf(form, 1, true, 20, returns)+"'", func(i int) *sampler.Reply {
		// The flag and the amount are often wrong, which does not make them ids.
		return &sampler.Reply{Output: fmt.Sprintf(form, 100+i, i%2 == 0, []int{20, 20, 30, 40}[i%4], wording)}
	})
	for output, want := range map[string]string{
		fmt.Sprintf(form, 7, true, 20, wording):     "pass",
		fmt.Sprintf(form, `"7"`, true, 20, wording): "fail golden_fields",
		fmt.Sprintf(form, 7, false, 20, wording):    "fail golden_fields",
		fmt.Sprintf(form, 7, true, 30, wording):     "fail golden_fields",
		fmt.Sprintf(form, 7, true, 20, "Sorry."):    "fail golden_fields",
	} {
		expect(t, s, answered(output), want)
	}
}

func TestAnEarlierTurnGetsItsOwnThreshold(t *testing.T) {
	said := func(first string) *sampler.Reply {
		return &sampler.Reply{Output: "Bye.", Turns: []sampler.Reply{{Output: first}}}
	}
	const good = "Returns are open for 30 days."
	s := withParts(t, "turns: [{prompt: p, "+returnsGolden+"}, q]", func(int) *sampler.Reply { return said(good) })
	for first, want := range map[string]string{good: "pass", "What is your order number?": "fail turn 1: similarity"} {
		r := answered("")
		r.Reply = said(first)
		expect(t, s, r, want)
	}
}

func TestAnAdoptedGoldenThatMostSamplesContradictImpliesNoCheck(t *testing.T) {
	for adopted, want := range map[bool]string{true: "pass", false: "fail no_contradiction"} {
		config := embeddedBy(localEmbedder(t))
		s, _ := load(t, "", returnsGolden, config)
		outputs := []golden.Output{{Text: returns}, {Text: cannotReturn}, {Text: cannotReturn}}
		calibrated, err := CalibrateContradiction(t.Context(), config.Contradictions, s.Cases[0], adopted, outputs, 0.05)
		if err != nil {
			t.Fatal(err)
		}
		config.Baseline = golden.New()
		config.Baseline.Contradictions["c"] = calibrated
		expect(t, scorerFor(t, "", returnsGolden, config), answered(cannotReturn), want)
	}
}
