package reports

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// deskSuite is a help desk that retrieves its policy. It has tasks, tags, a skipped test and an unnamed one.
const deskSuite = `
suite: desk
provider: openai
model: medium
defaults: {min_pass_rate: 0.9}
tests:
- name: refunds
  task: billing
  tags: [money]
  prompt: When will I get my money back?
  assert: [contains: 5 days, context_contains: 5 days]
- name: invoices
  task: billing
  prompt: Where is my invoice?
  assert: [contains: account page, context_contains: account page]
- {name: warranty, task: products, prompt: 'Is a cracked screen covered?', assert: [contains: is covered]}
- {name: tracking, task: shipping, prompt: 'Where is my parcel?', assert: [contains: email]}
- {name: customs, task: shipping, prompt: 'Who pays the duty?', assert: [contains: buyer]}
- {task: products, prompt: 'Do you sell gift cards?', assert: [contains: 'Yes'], require: [not_empty: true]}
- {name: returns, skip: the policy is being rewritten, prompt: 'Can I send it back?', assert: [contains: 'Yes']}
`

// preamble is what every answer about the warranty starts with: over 530 characters.
var preamble = strings.Repeat("Thank you for asking about our warranty, whose terms I have now read with care. ", 7)

// A desk answers deskSuite. A broken one retrieves the wrong policy for refunds,
// ignores the right one for invoices, ends its answers on the warranty wrongly, and is right about customs.
type desk struct {
	broken bool
	cost   float64
}

func (d desk) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	reply := sampler.Reply{Model: "medium-01", CostUSD: new(d.cost), Usage: &sampler.Usage{Input: 20, Output: 10}}
	say := func(context string, outputs ...string) {
		reply.Output = cycle(outputs...)(r.Index)
		if context != "" {
			reply.Context = []string{context}
		}
	}
	switch {
	case r.Case == "refunds" && d.broken:
		say("Parcels leave the depot on weekdays.", "I could not find that in our policy.")
	case r.Case == "refunds":
		say("Money is paid back within 5 days.", "You will have it within 5 days.")
	case r.Case == "invoices" && d.broken:
		say("Invoices are on the account page.", "We post it to you.", "We do not issue invoices.")
	case r.Case == "invoices":
		say("Invoices are on the account page.", "It is on your account page.")
	case r.Case == "warranty" && d.broken:
		say("", preamble+"Sadly, screens are excluded.", preamble+"Please ask the maker.", preamble+"Repairs cost $80.",
			preamble+"Sadly, screens are excluded entirely.")
	case r.Case == "warranty":
		say("", preamble+"A cracked screen is covered.")
	case r.Case == "tracking":
		say("", "The link is in your email.", "The link is in your email.", "Ask the courier.")
	case r.Case == "customs" && !d.broken:
		say("", "The buyer does.", "We do.")
	case r.Case == "customs":
		say("", "The buyer does.")
	default:
		say("", "Yes, from $10.")
	}
	if d.broken {
		reply.Model = "medium-02"
	}
	return reply, nil
}

func writeSuite(t testing.TB, dir, content string) *driftstat.Suite {
	t.Helper()
	path := filepath.Join(dir, "suite.yaml")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return must(driftstat.LoadSuite(path))
}

func optionsFor(t testing.TB, target sampler.Target, log string) driftstat.Options {
	return driftstat.Options{Target: target, Embedder: wordEmbedder{}, Log: filepath.Join(t.TempDir(), log+".jsonl")}
}

// deskResults are those of approving the help desk, and of what follows.
func deskResults(t testing.TB) map[string]Result { return once(t, "desk", deskScenes) }

func deskScenes(t testing.TB) map[string]Result {
	dir := t.TempDir()
	eval := func(d desk, fixed bool) *result.Result {
		options := optionsFor(t, d, "night")
		options.Fixed = fixed
		return must(driftstat.Eval(t.Context(), options, writeSuite(t, dir, deskSuite)))
	}
	good, broken := desk{cost: 0.001}, desk{broken: true, cost: 0.002}
	approved := must(driftstat.Approve(t.Context(), optionsFor(t, good, "approval"), writeSuite(t, dir, deskSuite)))
	before, after := eval(good, true), eval(broken, true)
	options := driftstat.Options{NoShift: true}
	return map[string]Result{
		"approval": approved, "green night": eval(good, false), "red night": eval(desk{broken: true, cost: good.cost}, true),
		"desk compare": must(driftstat.CompareFiles(t.Context(), options, nil, before.Log, after.Log)),
		"worse score":  scoredNight(t, 0.41, 0.001), "dearer": scoredNight(t, 0.53, 0.0046),
		"new wording": newWording(eval(good, false)),
		"models":      rankModels(t),
		"thresholds":  calibrateTyped(t),
	}
}

// scoredNight holds twenty cases to an approval in which their f1 was about 0.53, at $0.001 a sample.
func scoredNight(t testing.TB, f1, cost float64) *result.Result {
	target := func(seed int, f1, cost float64) sampler.Target {
		return sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
			random := runtest.Dice(seed, r)
			output := fmt.Sprintf(`{"f1": %.3f}`, f1+0.1*random.NormFloat64())
			return sampler.Reply{Output: output, CostUSD: new(cost * (0.5 + random.Float64()))}, nil
		})
	}
	tests := strings.Replace(runtest.TestsYAML(20, "assert: [contains: f1]"), "c7", "refunds", 1)
	s := writeSuite(t, t.TempDir(), "suite: desk\nprovider: openai\nmodel: m\ndefaults: {scores: {f1: {jq: .f1}}}"+tests)
	must(driftstat.Approve(t.Context(), optionsFor(t, target(1, 0.53, 0.001), "approval"), s))
	return must(driftstat.Eval(t.Context(), optionsFor(t, target(2, f1, cost), "night"), s))
}

// newWording gives a run that passed a change of wording, with a date in its answers.
func newWording(r *result.Result) *result.Result {
	r.Verdict, r.Reason, r.ApproveCommand = result.Changed, "The answers changed.", "driftstat approve suite.yaml"
	r.Drift = &result.Drift{
		Changed: true, Verdict: result.Changed, PValue: 0.001, Tested: 6, Reason: r.Reason, Ignore: `\d{4}-\d\d-\d\d`,
		Phrases: []result.DriftPhrase{{Text: "Sure,", Place: result.AtStart, Approved: 0.02, Value: 0.31}},
		Cases:   []result.DriftCase{{Name: "refunds", Then: preamble + "In 5 days.", Now: preamble + "By 2027-01-06."}},
	}
	return r
}

// rankModels ranks three models, each a tenth of the price of the last. Only the cheapest makes mistakes.
func rankModels(t testing.TB) Result {
	var logs []string
	for i, model := range []string{"large", "medium", "small"} {
		s := writeSuite(t, t.TempDir(), fmt.Sprintf(`{suite: desk, provider: openai, model: %s, tests: [
			{name: refunds, prompt: 'When?', assert: [contains: 5 days]},
			{name: invoices, prompt: 'Where?', assert: [contains: days]}]}`, model))
		target := sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
			reply := sampler.Reply{Output: "In 5 days.", CostUSD: new([]float64{0.01, 0.001, 0.0001}[i])}
			if model == "small" && r.Index%2 == 0 {
				reply.Output = "In 9 days."
			}
			return reply, nil
		})
		options := optionsFor(t, target, model)
		options.Fixed = true
		options.Samples = 100
		logs = append(logs, must(driftstat.Eval(t.Context(), options, s)).Log)
	}
	return must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, logs...))
}

// calibrateTyped calibrates a sound threshold, and two typed ones that are of no use.
func calibrateTyped(t testing.TB) Result {
	s := writeSuite(t, t.TempDir(), fmt.Sprintf(`{suite: desk, provider: openai, model: m, tests: [
		{name: refunds, prompt: a, golden: %[1]q},
		{name: lax, prompt: b, golden: %[1]q, similarity: 0.05},
		{name: harsh, prompt: c, golden: %[1]q, similarity: 0.99}]}`, goodOutput))
	target := script{"refunds": healthy, "lax": healthy, "harsh": healthy}
	return must(driftstat.Calibrate(t.Context(), optionsFor(t, target, "calibration"), s))
}

// wordFormats are those that give a result in words.
var wordFormats = []string{"table", "Markdown", "JUnit", "HTML"}

// says fails unless each of the formats holds each phrase, whatever its wrapping and escapes.
func says(t *testing.T, r Result, names []string, phrases ...string) {
	t.Helper()
	for _, name := range names {
		out := render(t, formats[name], r)
		if name == "Markdown" {
			out = rendered(out)
		}
		out = strings.NewReplacer("<del>", "", "</del>", "", "<ins>", "", "</ins>", "").Replace(out)
		out = strings.Join(strings.Fields(html.UnescapeString(out)), " ")
		for _, phrase := range phrases {
			if !strings.Contains(out, phrase) {
				t.Errorf("the %s lacks %q:\n%s", name, phrase, out[max(0, len(out)-3000):])
			}
		}
	}
}

// rowOf returns some columns of a case's row in the CSV, joined by commas.
func rowOf(t *testing.T, r Result, name, columns string) string {
	t.Helper()
	for _, row := range csvRecords(t, r) {
		if row["case"] == name || row["case"] == "" && row["model"] == name {
			return strings.Join(mapped(strings.Fields(columns), func(c string) string { return row[c] }), ",")
		}
	}
	t.Fatalf("the CSV has no row for %s", name)
	return ""
}
