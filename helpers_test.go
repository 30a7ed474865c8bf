package driftstat_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func suiteIn(t testing.TB, dir, yaml string) *driftstat.Suite {
	t.Helper()
	s, err := driftstat.LoadSuite(writeFile(t, dir, "suite.yaml", yaml))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func suiteOf(t testing.TB, yaml string) *driftstat.Suite { return suiteIn(t, t.TempDir(), yaml) }

// testsYAML lists cases c0, c1, ..., each with the given keys.
func testsYAML(n int, keys string) string {
	var b strings.Builder
	b.WriteString("\ntests:\n")
	for i := range n {
		fmt.Fprintf(&b, "  - {name: c%d, prompt: p, %s}\n", i, keys)
	}
	return b.String()
}

const wantsGood = "assert: [{contains: good}]"

// A scripted target answers by a function of the request, and counts its calls.
type scripted struct {
	answer func(sampler.Request) string
	calls  atomic.Int64
}

// The answer "error" is a fault that is not worth retrying, and "hang" never returns.
func (s *scripted) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	s.calls.Add(1)
	switch output := s.answer(r); output {
	case "error":
		return sampler.Reply{}, errors.New("scripted fault")
	case "hang":
		<-ctx.Done()
		return sampler.Reply{}, ctx.Err()
	default:
		return sampler.Reply{Output: output}, nil
	}
}

// pattern answers sample i by letter i, and "good" beyond them.
func pattern(letters string) *scripted {
	return &scripted{answer: func(r sampler.Request) string {
		if r.Index >= len(letters) {
			return "good"
		}
		return map[byte]string{'.': "good", 'x': "bad", 'e': "error", 'h': "hang", 'v': "good but forbidden"}[letters[r.Index]]
	}}
}

// dice returns the same random numbers for the same seed, case and index.
func dice(seed int, r sampler.Request) *rand.Rand {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, r.Case, "/", r.Index)
	return rand.New(rand.NewPCG(uint64(seed)*0x9e3779b97f4a7c15+1, h.Sum64()))
}

// coin passes at the rate that it is given for each case.
func coin(seed int, rate func(name string) float64) *scripted {
	return &scripted{answer: func(r sampler.Request) string {
		if dice(seed, r).Float64() < rate(r.Case) {
			return "good"
		}
		return "bad"
	}}
}

func always(rate float64) func(string) float64 { return func(string) float64 { return rate } }

// angles embeds a text that starts with a number so that the number is its
// cosine to "1". Any other text is at a right angle to that.
type angles struct {
	name string
	// fault, if set, may refuse a batch.
	fault func(texts []string) error
}

func (a angles) Identity() embed.Identity {
	return embed.Identity{Provider: "test", Model: "angles" + a.name, Fingerprint: "angles" + a.name}
}

func (a angles) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	if a.fault != nil {
		if err := a.fault(texts); err != nil {
			return nil, err
		}
	}
	for _, text := range texts {
		cosine, _ := strconv.ParseFloat(strings.Fields(text)[0], 64)
		vectors = append(vectors, []float32{float32(cosine), float32(math.Sqrt(1 - cosine*cosine))})
	}
	return vectors, nil
}

// with fills in the test's embedder, and a log that is thrown away unless one is named.
func with(o driftstat.Options) driftstat.Options {
	if o.Log == "" && o.Resume == "" {
		o.Log = os.DevNull
	}
	if o.Embedder == nil {
		o.Embedder = angles{}
	}
	return o
}

func must[T any](outcome T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}
}

func eval(t testing.TB, o driftstat.Options, suites ...*driftstat.Suite) *result.Result {
	t.Helper()
	return must(driftstat.Eval(t.Context(), with(o), suites...))(t)
}

// runOnFakeClock is t.Run for a test with short timeouts, which a busy machine would otherwise reach.
func runOnFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v; want one with %q", err, part)
		}
	}
}

// warned returns the message of the first warning with the code, or "".
func warned(warnings []result.Warning, code string) string {
	for _, w := range warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

// brief is "verdict passes/samples", with "+Ne" if there were errors.
func brief(c result.CaseResult) string {
	s := fmt.Sprintf("%s %d/%d", c.Verdict, c.Passes, c.Samples)
	if c.Errors > 0 {
		s += fmt.Sprintf("+%de", c.Errors)
	}
	return s
}

// verdictFile writes a sample file with a case for each pattern of letters.
func verdictFile(t testing.TB, patterns ...string) string {
	var b strings.Builder
	for c, letters := range patterns {
		for i, letter := range letters {
			outcome := map[rune]string{'.': `"pass":true`, 'x': `"pass":false`, 'e': `"error":"HTTP 500"`}[letter]
			fmt.Fprintf(&b, `{"case":"c%d","sample":%d,%s}`+"\n", c, i, outcome)
		}
	}
	return writeFile(t, t.TempDir(), "samples.jsonl", b.String())
}

// tally is a pattern of that many passes among n.
func tally(passes, n int) string { return strings.Repeat(".", passes) + strings.Repeat("x", n-passes) }
