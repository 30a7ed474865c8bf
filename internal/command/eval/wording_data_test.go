package eval_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/sampler"
)

// recorded answers the case c0, c1, ... with that list's outputs, in order.
type recorded [][]string

func (m recorded) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	c, err := strconv.Atoi(r.Case[1:])
	return sampler.Reply{Output: m[c][r.Index]}, err
}

// A wordingTrial approves random outputs of one public file, and draws those of others, or others of the same.
type wordingTrial struct {
	file                  string
	cases, approved, runs int
}

// A draw is so many samples a case from a file.
type draw struct {
	file    string
	samples int
}

// flagged counts, for each draw, the seeded runs whose wording changed. Each run has an approval of its own.
func (w wordingTrial) flagged(t *testing.T, draws ...draw) map[draw]int {
	files := map[string]map[string][]string{w.file: runtest.RecordedOutputs(t, testenv.Data(t, w.file))}
	for _, d := range draws {
		files[d.file] = runtest.RecordedOutputs(t, testenv.Data(t, d.file))
	}
	counts := map[draw]int{}
	for seed := range w.runs {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		shuffled := func(texts []string) []string {
			texts = slices.Clone(texts)
			random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
			return texts
		}
		names := shuffled(slices.Sorted(maps.Keys(files[w.file])))[:w.cases]
		var own recorded
		for _, name := range names {
			own = append(own, shuffled(files[w.file][name]))
		}
		s := runtest.SuiteOf(t, runtest.TestsYAML(w.cases, "temperature: 1"))
		runtest.ApproveWith(t, s, own, w.approved)
		for _, d := range draws {
			var now recorded
			for i, name := range names {
				if d.file == w.file {
					now = append(now, own[i][w.approved:])
				} else {
					now = append(now, shuffled(files[d.file][name]))
				}
			}
			o := runtest.With(driftstat.Options{Target: now, Samples: d.samples})
			if runtest.Must(driftstat.Run(t.Context(), o, s))(t).Drift.Changed {
				counts[d]++
			}
		}
	}
	for _, d := range draws {
		t.Logf("%s, %d approved and %d drawn: %d of %d", d.file, w.approved, d.samples, counts[d], w.runs)
	}
	return counts
}

func TestQuietChangesToAModelAreSeenInItsWording(t *testing.T) {
	least := map[draw]int{}
	var draws []draw
	// Each has the runs of 100 that must be flagged, at one sample a case and at ten.
	wanted := map[string][2]int{"4bit": {97, 97}, "warmer": {88, 97}, "5bit": {0, 97}, "cooler": {0, 97}, "system": {0, 40}, "8bit": {}}
	for _, variant := range slices.Sorted(maps.Keys(wanted)) {
		for i, samples := range []int{1, 10} {
			d := draw{"drift-smollm/" + variant + ".jsonl", samples}
			draws = append(draws, d)
			least[d] = wanted[variant][i]
		}
	}
	got := wordingTrial{"drift-smollm/base.jsonl", 24, 60, 100}.flagged(t, draws...)
	for _, d := range draws {
		if got[d] < least[d] {
			t.Errorf("%v: flagged %d of 100, want %d", d, got[d], least[d])
		}
	}
}

func TestHalvesOfOneModelsOutputsAreSeldomChanged(t *testing.T) {
	for _, w := range []wordingTrial{
		{"drift-smollm/base.jsonl", 24, 60, 400},
		{"noveltybench/gemini-1.5-pro.jsonl", 50, 5, 400},
		{"llm-stability/navigate/gpt-3.5-turbo.jsonl", 50, 5, 400},
	} {
		for d, got := range w.flagged(t, draw{w.file, 1}, draw{w.file, min(10, w.approved)}) {
			if got > 10 {
				t.Errorf("%v: flagged %d of 400", d, got)
			}
		}
	}
}
