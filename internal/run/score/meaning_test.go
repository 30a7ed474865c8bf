package score

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

func localEmbedder(t *testing.T) embed.Embedder {
	t.Helper()
	e, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func readRecords(t *testing.T, path string) (records []*runlog.Record) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		r := new(runlog.Record)
		if err := json.Unmarshal(line, r); err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("got %v, want %q in it", err, part)
		}
	}
}

func TestGoldenFields(t *testing.T) {
	const note = "The refund was approved and will arrive in 5 days."
	s := scorerFor(t, "", `similarity: 0.7, assert: {golden_fields: true},
    golden: '{"ok": true, "amount": 20, "kind": "refund", "items": [{"id": 1}], "note": "`+note+`"}'`,
		embeddedBy(localEmbedder(t)))
	const good = `{"note": "` + note + `", "items": [{"id": 1.0}], "kind": "refund", "amount": 2e1, "ok": true}`
	for _, c := range []struct{ from, to, detail string }{
		{"", "", ""},
		{good, "```json\n" + good + "\n```", ""},
		{note, "Your refund is approved, and it should reach you within 5 days.", ""},
		{"true", "false", `the field "ok" as false, not true`},
		{"2e1", `"20"`, `the field "amount" as "20", not 20`},
		{`"refund"`, `"Refunds"`, `the field "kind"`},
		{"1.0", "2", `the field "items[0].id" as 2, not 1`},
		{`{"id": 1.0}`, "", `the field "items" with 0 items, not 1`},
		{`"ok"`, `"okay"`, `the field "ok" missing, the field "okay" that the golden lacks`},
		{"5 days", "50 days", `the field "note" with 50 days in place of 5 days`},
		{"5 days", "nine days", `with nine days in place of 5 days`},
		{"5 days", "5 weeks", `with 5 weeks in place of 5 days`},
		{"5 days", "five days", ""},
		{"5 days", "a few days, in one payment", ""},
		{note, "Our shops open early on weekdays.", "is below the threshold of 0.700"},
		{note, "", `the field "note" as ""`},
		{good, "Sure: " + good, "which is not JSON"},
	} {
		r := answered(strings.Replace(good, c.from, c.to, 1))
		if c.detail == "" {
			expect(t, s, r, "pass")
			continue
		}
		expect(t, s, r, "fail golden_fields")
		if len(r.Failed) > 0 && !strings.Contains(r.Failed[0].Detail, c.detail) {
			t.Errorf("got %q, want %q", r.Failed[0].Detail, c.detail)
		}
	}
}

func TestGoldenFieldsWithoutProseNeedNoEmbedder(t *testing.T) {
	s := scorerFor(t, "", `golden: ['{"a": 1}', '{"a": 2}'], assert: {golden_fields: true}`, Config{})
	expect(t, s, answered(`{"a": 2}`), "pass")
	expect(t, s, answered(`{"a": 3}`), "fail golden_fields")
}

func TestGoldensAreReviewedBeforeAnyCall(t *testing.T) {
	_, err := load(t, "", `golden: Paris, assert: {golden_fields: true}`, Config{})
	wantError(t, err, "suite.yaml:4", "not JSON")
	_, err = load(t, "", `golden: Wir liefern leider nicht in die Schweiz., assert: {no_contradiction: true}`, Config{})
	wantError(t, err, "suite.yaml:4", "only English")
}

func TestTextThatTheEmbedderCannotRead(t *testing.T) {
	config := embeddedBy(localEmbedder(t))
	const thai = "คุณสามารถคืนสินค้าได้ภายในสามสิบวัน"
	s, _ := load(t, "", "golden: "+thai, config)
	_, err := New(t.Context(), s, config)
	wantError(t, err, "suite.yaml:4", "embedder:\n  model: sentence-transformers/paraphrase-multi")
	wantError(t, Probe(t.Context(), localEmbedder(t), s), "cannot read")

	loose := scorerFor(t, "", "golden: Thanks 👍, similarity: 0.01", config)
	expect(t, loose, answered("Thanks 👍"), "pass")
	r := answered("Thanks " + thai)
	expect(t, loose, r, "fail similarity")
	if r.Failed[0].Detail != unreadableOutput {
		t.Errorf("got %q", r.Failed[0].Detail)
	}
	const german = "Wir liefern leider nicht in die Schweiz."
	expect(t, scorerFor(t, "", "golden: "+german, config), answered(german), "pass")
}

func TestAServerEmbedderIsBilledAndOneLongTextErrsAlone(t *testing.T) {
	var requests, tokens atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var data []string
		for i, input := range request.Input {
			if len(input) > 100 {
				http.Error(w, `{"error": {"message": "input is too large to process"}}`, http.StatusInternalServerError)
				return
			}
			data = append(data, fmt.Sprintf(`{"index": %d, "embedding": [1, 0]}`, i))
		}
		requests.Add(1)
		tokens.Add(int64(len(data)))
		_, _ = fmt.Fprintf(w, `{"data": [%s], "usage": {"prompt_tokens": %d}}`, strings.Join(data, ","), len(data))
	}))
	defer server.Close()
	e, err := embed.OpenAI(embed.OpenAIConfig{Model: "e", BaseURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	s := scorerFor(t, "prices: {e: {input: 1000000, output: 0}}", "golden: a", embeddedBy(e))
	records := []*runlog.Record{answered("b"), answered(strings.Repeat("c", 200)), answered("d")}
	if got := verdicts(t, s, records...); got != "pass\nerror\npass" || !strings.Contains(records[1].ScoreError, "max_tokens") {
		t.Errorf("got %q and %q", got, records[1].ScoreError)
	}
	var total *runlog.Spent
	for _, r := range records {
		total = addSpent(total, r.Embedder)
	}
	if total == nil || total.Calls != int(requests.Load()) || total.CostUSD == nil || *total.CostUSD != float64(tokens.Load()) {
		t.Errorf("%d requests with %d tokens were billed as %+v", requests.Load(), tokens.Load(), total)
	}
}

// A scriptedChecker gives each output the score that it spells, against any reference but "lenient".
type scriptedChecker struct{ err error }

func (c *scriptedChecker) Check(_ context.Context, pairs []contradiction.Pair) ([]contradiction.Finding, error) {
	if c.err != nil {
		return nil, c.err
	}
	findings := make([]contradiction.Finding, len(pairs))
	for i, p := range pairs {
		findings[i] = contradiction.Finding{Reference: p.Reference, Output: p.Output, NotEnglish: p.Output == "nein"}
		if p.Reference != "lenient" {
			_, _ = fmt.Sscan(p.Output, &findings[i].Score)
		}
	}
	return findings, nil
}

func checkedBy(t *testing.T, c ContradictionChecker) Config {
	config := embeddedBy(localEmbedder(t))
	config.Contradictions = func() (ContradictionChecker, error) { return c, nil }
	return config
}

func TestNoContradiction(t *testing.T) {
	checker := &scriptedChecker{}
	config := checkedBy(t, checker)
	s := scorerFor(t, "", `require: {no_contradiction: facts}`, config)
	const failed = `fail !no_contradiction "facts"`
	clash := answered("0.95")
	if got := verdicts(t, s, answered("0.7"), clash, answered("nein")); got != "pass\n"+failed+"\n"+failed {
		t.Errorf("got %q", got)
	}
	if !s.Slow(clash) || *clash.Contradiction != 0.95 || !strings.Contains(clash.Failed[0].Detail, `"0.95" contradicts "facts"`) {
		t.Errorf("got %+v", clash.Score)
	}
	expect(t, scorerFor(t, "", `assert: {no_contradiction: facts, field: a}`, config), answered(`{"a": "0.95"}`),
		`fail no_contradiction "facts" in "a"`)
	expect(t, scorerFor(t, "", `golden: ["0.95", lenient], assert: {no_contradiction: true}`, config), answered("0.95"), "pass")

	checker.err = errors.New("the weights are damaged")
	r := answered("0.1")
	expect(t, s, r, "unjudged")
	checker.err = nil
	expect(t, s, r, "pass")
}

func TestACalibratedContradictionThresholdAppliesToItsOwnTexts(t *testing.T) {
	config := checkedBy(t, &scriptedChecker{})
	typed, _ := load(t, "", `assert: {no_contradiction: facts}`, config)
	good := []golden.Output{{Text: "0.1"}, {Index: 1, Text: "0.6"}, {Index: 2, Text: "0.99"}}
	calibrated, err := CalibrateContradiction(t.Context(), config.Contradictions, typed.Cases[0], false, good, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	config.Baseline = &golden.Baseline{
		Contradictions: map[string]*golden.Contradiction{"c": calibrated},
	}
	const failed = `fail no_contradiction "facts"`
	s := scorerFor(t, "", `assert: {no_contradiction: facts}`, config)
	expect(t, s, answered("0.6"), "pass")
	expect(t, s, answered("0.7"), failed)
	expect(t, scorerFor(t, "", `assert: {no_contradiction: edited}`, config), answered("0.7"), "pass")

	config.Stored = true
	itsOwn := answered("0.6")
	itsOwn.Sample = 1
	expect(t, scorerFor(t, "", `assert: {no_contradiction: facts}`, config), itsOwn, failed)
}

func TestAnEditedGoldenSuggestsTheStoredSamples(t *testing.T) {
	t.Chdir(t.TempDir())
	config := Config{Baseline: &golden.Baseline{Cases: map[string]*golden.Case{"c": {GoldenHashes: []string{"old"}}}}}
	s, err := load(t, "", "golden: Paris.", config)
	wantError(t, err, "another golden", "add --replay")

	path := filepath.Join(runlog.Folder, "first.jsonl")
	header := &runlog.Header{Format: runlog.Format, Command: "calibrate", Tests: 1, Suites: []*suite.Suite{s}}
	header.SetRules(func(int, int) plan.Rule {
		return plan.Held(plan.Reference{MinRate: 0.9}, 1).AsStored(plan.Stopping{}, 1)
	})
	log, err := runlog.Create(path, header)
	if err != nil {
		t.Fatal(err)
	}
	_ = log.Close()
	_, err = load(t, "", "golden: Paris.", config)
	wantError(t, err, "with no new call, run: driftstat calibrate suite.yaml --replay "+path)
}

func TestABluntThresholdReachesItsCase(t *testing.T) {
	e := localEmbedder(t)
	input := golden.Input{Name: "c", Goldens: []string{"Paris."}, Epsilon: 0.05, Outputs: []golden.Output{{Text: "Paris!"}}}
	b, _, err := golden.Calibrate(t.Context(), e, nil, []golden.Input{input})
	if err != nil {
		t.Fatal(err)
	}
	b.Cases["c"].Blunt = "it accepts most refusals"
	for keys, want := range map[string]string{"golden: Paris.": b.Cases["c"].Blunt, "golden: Paris., similarity: 0.8": ""} {
		if s, err := load(t, "", keys, Config{Baseline: b}); err != nil || s.Cases[0].BluntThreshold != want {
			t.Errorf("%s: got %q, %v", keys, s.Cases[0].BluntThreshold, err)
		}
	}
}

func TestNoContradictionWithItsModel(t *testing.T) {
	checker := modeltest.Large(t, func() (ContradictionChecker, error) { return OpenContradictions(t.Context(), nil) })
	s := scorerFor(t, "", `golden: We ship only to Canada and Mexico., similarity: 0.5, assert: {no_contradiction: true}`,
		checkedBy(t, checker))
	expect(t, s, answered("Our shipping covers just Canada and Mexico."), "pass")
	expect(t, s, answered("We do not ship to Canada or Mexico."), "fail no_contradiction")
}

func TestHalfReadSentencesDoNotPassForEachOther(t *testing.T) {
	config := embeddedBy(localEmbedder(t))
	for golden, output := range map[string]string{
		"我的猫很小。":   "我的车很小。",
		"我的名字是小明。": "我的手很小。",
		"他是中国人。":   "北京是中国的首都。",
		"我的家是大山。":  "我爱我家。",
	} {
		s := scorerFor(t, "", "similarity: 0.6, golden: "+golden, config)
		expect(t, s, answered(golden), "pass")
		expect(t, s, answered(output), "fail similarity")
		both := scorerFor(t, "", "similarity: 0.6, golden: ["+golden+", "+output+"]", config)
		expect(t, both, answered(output), "pass")
	}
	english := scorerFor(t, "", "similarity: 0.6, golden: The word is 谢谢.", config)
	expect(t, english, answered("The word is 多谢."), "pass")
}

func TestAnEmptyContextIsToldFromAMissingOne(t *testing.T) {
	wants := scorerFor(t, "", "assert: [context_contains: a]", Config{})
	bans := scorerFor(t, "", "assert: [not_context_contains: a]", Config{})
	for detail, context := range map[string][]string{"nothing was retrieved": {}, "set context_path": nil} {
		r := answered("x")
		r.Context = context
		expect(t, wants, r, `fail context_contains "a"`)
		if !strings.HasSuffix(r.Failed[0].Detail, detail) {
			t.Errorf("got %q, want %q", r.Failed[0].Detail, detail)
		}
	}
	expect(t, bans, answered("x"), `fail not_context_contains "a"`)
	r := answered("x")
	r.Context = []string{}
	expect(t, bans, r, "pass")
}
