package reports

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
	"github.com/driftstat/driftstat/stats"
)

// Text that does harm wherever it is not kept as text.
const (
	hostileName   = "=x|`<b>\"&@team</script>"
	hostileOutput = `=1+1 </script><script>window.owned=1</script><img src="http://127.0.0.1:1/x.png"> ` +
		"\x1b[2J\x00\a\u009b\u202e\ufffe\r]]> ```\n::error::x ##vso[task.complete]\n```\n@team [a](http://127.0.0.1:1/)"
	goodOutput = "You have 30 days to return an order."
)

// A script gives each case's output for a sample; "" stands for an error.
type script map[string]func(sample int) string

func always(output string) func(int) string { return func(int) string { return output } }

func cycle(outputs ...string) func(int) string {
	return func(sample int) string { return outputs[sample%len(outputs)] }
}

var healthy = cycle(goodOutput, "You have 30 days to return your order.", "You have 30 days to send an order back.")

// badNight has a case of each verdict.
var badNight = script{
	"steady": healthy,
	"refunds": cycle(goodOutput, "You have 14 days to return an order.", "Sorry, I cannot help with that.",
		"You have 14 days to return your order!", "You have 14 days to return an order."),
	"wobbly":    cycle(append(slices.Repeat([]string{goodOutput}, 5), "Soon.")...),
	"down":      always(""),
	hostileName: always(hostileOutput),
	"返品の期限についてのとても長い質問の名前がここに入ります": cycle(goodOutput, goodOutput, strings.Repeat("返品はできません。", 30)),
}

func goodNight() script {
	s := script{}
	for name := range badNight {
		s[name] = healthy
	}
	return s
}

func (s script) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	if output := s[r.Case](r.Index); output != "" {
		return sampler.Reply{Output: output, CostUSD: new(0.001), Usage: &sampler.Usage{Input: 20, Output: 10}}, nil
	}
	return sampler.Reply{}, errors.New("the <server> is down\x1b[31m")
}

// wordEmbedder hashes words to dimensions, so texts that share words are similar.
type wordEmbedder struct{}

func (wordEmbedder) Identity() embed.Identity {
	return embed.Identity{Provider: "test", Model: "words", Fingerprint: "words"}
}

func (wordEmbedder) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, s := range texts {
		vector, present := make([]float32, 64), map[uint32]bool{}
		for word := range strings.FieldsSeq(s) {
			present[crc32.ChecksumIEEE([]byte(word))%64] = true
		}
		for i := range present {
			vector[i] = float32(1 / math.Sqrt(float64(len(present))))
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suite writes the script's cases to a suite in dir.
func (s script) suite(dir string) *driftstat.Suite {
	content := "suite: shop\nprovider: openai\nmodel: scripted\ndefaults: {assert: [contains: 30 days]}\ntests:\n"
	for _, name := range slices.Sorted(maps.Keys(s)) {
		content += fmt.Sprintf("- {name: %s, prompt: 'How long <do> I have?', golden: %s}\n", must(json.Marshal(name)), goodOutput)
	}
	path := filepath.Join(dir, "shop.yaml")
	must(0, os.WriteFile(path, []byte(content), 0o666))
	return must(driftstat.LoadSuite(path))
}

func (s script) options(t testing.TB) driftstat.Options {
	return driftstat.Options{Target: s, Embedder: wordEmbedder{}, Log: filepath.Join(t.TempDir(), "night.jsonl")}
}

func (s script) eval(t testing.TB, dir string) *result.Result {
	options := s.options(t)
	options.Fixed = true
	return must(driftstat.Eval(t.Context(), options, s.suite(dir)))
}

// made holds the fixtures that have been made, as many tests read each.
var made = map[string]map[string]Result{}

// once returns a copy of the named set of results, which it makes on first use. Their files are soon gone.
func once(t testing.TB, name string, create func(testing.TB) map[string]Result) map[string]Result {
	if made[name] == nil {
		made[name] = create(t)
	}
	return maps.Clone(made[name])
}

// results returns one of each kind, by name, each with the cases of badNight.
func results(t testing.TB) map[string]Result { return once(t, "shop", shopResults) }

// everyResult adds those of the help desk.
func everyResult(t testing.TB) map[string]Result {
	all := results(t)
	maps.Copy(all, deskResults(t))
	return all
}

// shopResults has a bad night after a good one.
func shopResults(t testing.TB) map[string]Result {
	dir, good := t.TempDir(), goodNight()
	calibration := must(driftstat.Calibrate(t.Context(), good.options(t), good.suite(dir)))
	before, after := good.eval(t, dir), badNight.eval(t, dir)
	comparison := must(driftstat.CompareFiles(t.Context(), driftstat.Options{Embedder: wordEmbedder{}}, nil, before.Log, after.Log))
	comparison.Drift = &result.Drift{
		Changed: true, PValue: 0.002, Verdict: result.Changed, Reason: "The wording changed: the answers vary less than they did.",
		Cases: []result.DriftCase{{Name: hostileName, Then: goodOutput, Now: hostileOutput}},
	}
	other := script{"steady": badNight["wobbly"]}
	for name, outputs := range good {
		if other[name] == nil {
			other[name] = outputs
		}
	}
	logs := []string{before.Log, after.Log, other.eval(t, dir).Log}
	ranked := must(driftstat.CompareFiles(t.Context(), driftstat.Options{Embedder: wordEmbedder{}}, nil, logs...))
	ranked.Models[2].Name = hostileName
	approvedDir := t.TempDir()
	must(driftstat.Approve(t.Context(), good.options(t), good.suite(approvedDir)))
	return map[string]Result{
		"eval": after, "compare": comparison, "calibrate": calibration, "good night": before,
		"ranking":         ranked,
		"history":         simulatedHistory(40, slices.Sorted(maps.Keys(badNight))...),
		"run":             must(driftstat.Run(t.Context(), badNight.options(t), badNight.suite(dir))),
		"bad calibration": must(driftstat.Calibrate(t.Context(), badNight.options(t), badNight.suite(t.TempDir()))),
		"bad approval":    must(driftstat.Approve(t.Context(), badNight.options(t), badNight.suite(t.TempDir()))),
		"newly failing":   must(driftstat.Eval(t.Context(), badNight.options(t), badNight.suite(approvedDir))),
	}
}

// simulatedHistory has the case "refunds" decay when the model changes, ten nights from the end.
func simulatedHistory(nights int, names ...string) *result.History {
	h := &result.History{Format: 1, Verdict: result.Decayed, Reason: "1 case has decayed: refunds."}
	random, fall := rand.New(rand.NewPCG(1, 2)), nights-10
	for i := range nights {
		h.Nights = append(h.Nights, result.Night{
			Started: time.Date(2026, 1, 1+i, 2, 0, 0, 0, time.UTC), Suites: []string{"shop"},
			PassRate: stats.ClopperPearson(stats.Count{Passes: 285 + random.IntN(10) - 12*min(1, i/fall), N: 300}, 0.9),
		})
	}
	h.Nights[fall].Marks = []result.Mark{{Kind: result.ModelMark, Message: "the served model was a and is now " + hostileName}}
	f1 := result.MeasureHistory{Suite: "shop", Name: "f1", Verdict: result.Decayed}
	f1.Changes = []result.MeasureChange{{Start: fall, Before: 0.53, After: 0.41}}
	for i := range nights {
		value := 0.53 - 0.12*float64(min(1, i/fall)) + 0.01*math.Sin(float64(i*i))
		f1.Nights = append(f1.Nights, result.MeasureNight{Night: i, Value: value, Approved: new(0.53)})
	}
	h.Measures = []result.MeasureHistory{f1}
	var rates [51]stats.Estimate
	for passes := range rates {
		rates[passes] = stats.ClopperPearson(stats.Count{Passes: passes, N: 50}, 0.9)
	}
	for _, name := range names {
		c := result.CaseHistory{Suite: "shop", Name: name, Verdict: result.Steady}
		for i, night := range h.Nights {
			counts := result.Counts{Samples: 50, Passes: 50 - random.IntN(4)}
			if name == "refunds" && i >= fall {
				counts.Passes -= 9
			}
			n := result.CaseNight{Night: i, Verdict: result.Inconclusive, Counts: counts, PassRate: rates[counts.Passes], MinPassRate: 0.9, Marks: night.Marks}
			if name == "down" && i%9 == 3 {
				n.Verdict, n.Counts, n.PassRate = result.Error, result.Counts{Errors: 6}, stats.ClopperPearson(stats.Count{}, 0.9)
			}
			c.Nights = append(c.Nights, n)
		}
		if name == "refunds" {
			c.Verdict, c.Alarms = result.Decayed, []result.Alarm{{Night: fall + 3, Start: fall, Counts: result.Counts{Samples: 500, Passes: 395}}}
		}
		h.Cases = append(h.Cases, c)
	}
	return h
}

// largeResult judges a sample file of that many cases, every tenth of which
// always fails; the others fail one sample in ten. Each output is different and long.
func largeResult(t testing.TB, cases, samples int) *result.Result {
	var file strings.Builder
	for c := range cases {
		for s := range samples {
			pass, output := c%10 != 7 && s%10 != 9, ""
			if !pass {
				output = fmt.Sprint(c, " ", s, strings.Repeat(" <a> & \\u0007b", 40))
			}
			fmt.Fprintf(&file, `{"case":"case-%d","sample":%d,"pass":%v,"output":"%s"}`+"\n", c, s, pass, output)
		}
	}
	path := filepath.Join(t.TempDir(), "large.jsonl")
	must(0, os.WriteFile(path, []byte(file.String()), 0o666))
	return must(driftstat.Report(t.Context(), driftstat.Options{}, path, nil))
}

func render(t testing.TB, format func(io.Writer, Result) error, got Result) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, got); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func tableWith(options TableOptions) func(io.Writer, Result) error {
	return func(w io.Writer, got Result) error { return Table(w, got, options) }
}

// inOrder fails unless s holds the parts, each after the last.
func inOrder(t testing.TB, s string, parts ...string) {
	t.Helper()
	rest := s
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order in:\n%s", part, s[:min(len(s), 6000)])
			return
		}
	}
}
