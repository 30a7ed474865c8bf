package driftstat_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

var simulatedNights = flag.Int("nights", 300, "the size of the longest simulations; the manual's figures take 1000")

const adaptiveGate = "defaults: {gate: adaptive}"

// A season is what many nights came to: the shares that were green and red, and the mean calls.
type season struct{ green, red, calls float64 }

func playSeason(t *testing.T, night func(seed int) *result.Result) season {
	var s season
	for seed := range *simulatedNights {
		r := night(seed)
		s.calls += float64(r.Spend.Calls)
		switch r.Verdict {
		case result.Pass:
			s.green++
		case result.Fail:
			s.red++
		}
	}
	n := float64(*simulatedNights)
	s = season{s.green / n, s.red / n, s.calls / n}
	t.Logf("%d nights: green %.1f%%, red %.1f%%, %.0f calls", *simulatedNights, 100*s.green, 100*s.red, s.calls)
	return s
}

// oneAt gives the case c7 a rate of its own.
func oneAt(rate, others float64) func(string) float64 {
	return func(name string) float64 {
		if name == "c7" {
			return rate
		}
		return others
	}
}

func TestAdaptiveNightsAgainstAMinimum(t *testing.T) {
	simulation(t)
	for _, tt := range []struct {
		name  string
		rates func(string) float64
		holds func(season) bool
	}{
		{"all at 0.95", always(0.95), func(s season) bool { return s.green >= 0.97 && s.red <= 0.005 && s.calls <= 710 }},
		{"all at 0.9", always(0.9), func(s season) bool { return s.red <= 0.05 }},
		{"one at 0.8", oneAt(0.8, 0.95), func(s season) bool { return s.red >= 0.9 }},
		{"all at 0.85", always(0.85), func(s season) bool { return s.red >= 0.88 }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := suiteOf(t, adaptiveGate+testsYAML(20, wantsGood))
			got := playSeason(t, func(seed int) *result.Result {
				return eval(t, options{Target: coin(seed, tt.rates), Concurrency: 1}, s)
			})
			if !tt.holds(got) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestFourShardsCatchOneCase(t *testing.T) {
	simulation(t)
	s := suiteOf(t, adaptiveGate+testsYAML(20, wantsGood))
	got := playSeason(t, func(seed int) *result.Result {
		// Only the cases' own tests count here. Merging adds that of the suite.
		night := &result.Result{Verdict: result.Pass}
		for i := 1; i <= 4; i++ {
			o := options{Target: coin(seed, oneAt(0.8, 0.95)), Shard: fmt.Sprint(i, "/4"), Concurrency: 1}
			shard := eval(t, o, s)
			night.Spend.Calls += shard.Spend.Calls
			if shard.Verdict != result.Pass && night.Verdict != result.Fail {
				night.Verdict = shard.Verdict
			}
		}
		return night
	})
	if got.red < 0.85 {
		t.Errorf("got %+v", got)
	}
}

func TestAPerfectAdaptiveNightStatesItsGuarantee(t *testing.T) {
	s := suiteOf(t, testsYAML(20, wantsGood+", require: [{not_empty: true}]"))
	model := pattern("")
	r := eval(t, options{Target: model, Gate: "adaptive", Concurrency: 64}, s)
	c := r.Cases[0]
	if r.Verdict != result.Pass || r.Reason != "No case is below 80%." || model.calls.Load() != 360 {
		t.Errorf("%s after %d calls: %s", r.Verdict, model.calls.Load(), r.Reason)
	}
	if brief(c) != "clear 18/18" || *c.Floor != 0.8 || c.Gate != "adaptive" || c.RequireHeld != 18 {
		t.Errorf("got %+v", c)
	}
}

func TestCasesThatSinkTogetherFailTheSuite(t *testing.T) {
	// Each case misses one sample in six, and its budget ends before that shows.
	model := pattern(strings.Repeat(".....x", 80))
	r := eval(t, options{Target: model}, suiteOf(t, adaptiveGate+testsYAML(20, wantsGood)))
	if r.Verdict != result.Fail || !r.Together.Failed {
		t.Fatalf("%s: %s", r.Verdict, r.Reason)
	}
	if model.calls.Load() > 1000 {
		t.Errorf("%d calls, past the budget", model.calls.Load())
	}
}

func TestAdaptiveGateNeedsFiveSamples(t *testing.T) {
	model := pattern("")
	_, err := driftstat.Eval(t.Context(), with(options{Target: model, Samples: 4}), suiteOf(t, adaptiveGate+testsYAML(2, wantsGood)))
	wantError(t, err, "too few for the adaptive gate", "at least 5")
	_, err = driftstat.Eval(t.Context(), with(options{Target: model, Gate: "adaptiv"}), suiteOf(t, testsYAML(2, wantsGood)))
	wantError(t, err, "--gate", "adaptive")
	if model.calls.Load() != 0 {
		t.Error("a call was made")
	}
}

// findingsOf is what must not depend on how a run was carried out.
func findingsOf(r *result.Result) []any {
	outcome := []any{r.Verdict, r.Reason, fmt.Sprint(r.Summary), *r.Together}
	for _, c := range r.Cases {
		outcome = append(outcome, c.Name+" "+brief(c), fmt.Sprint(c.PassRate))
	}
	return outcome
}

// shaky is a model with a suspect case, and some errors.
func shaky(seed int) *scripted {
	honest := coin(seed, oneAt(0.82, 0.94))
	return &scripted{answer: func(r sampler.Request) string {
		if dice(seed+1000, r).Float64() < 0.02 {
			return "error"
		}
		return honest.answer(r)
	}}
}

func TestAnAdaptiveRunIsTheSameHoweverItIsCarriedOut(t *testing.T) {
	s := suiteOf(t, adaptiveGate+testsYAML(20, wantsGood))
	for seed := range 2 {
		dir := t.TempDir()
		first := filepath.Join(dir, "first.jsonl")
		whole := eval(t, options{Target: shaky(seed), Concurrency: 1, Log: first}, s)
		want := findingsOf(whole)
		same := func(how string, r *result.Result) {
			if got := findingsOf(r); !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n got %v\nwant %v", how, got, want)
			}
		}
		same("64 at a time", eval(t, options{Target: shaky(seed), Concurrency: 64}, s))
		same("from its log", must(driftstat.Report(t.Context(), options{}, first, nil))(t))

		filtered := must(driftstat.Report(t.Context(), options{Filter: "c7"}, first, nil))(t)
		if len(filtered.Cases) != 1 || brief(filtered.Cases[0]) != brief(whole.Cases[7]) {
			t.Errorf("one case from the log: %+v, want %s", filtered.Cases, brief(whole.Cases[7]))
		}

		// Each attempt is interrupted after a few calls, until 50 have been.
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		o := options{Concurrency: 4, Log: filepath.Join(dir, "killed.jsonl")}
		for range 50 {
			ctx, kill := context.WithCancel(t.Context())
			var left atomic.Int64
			left.Store(1 + random.Int64N(15))
			o.Target = &scripted{answer: func(r sampler.Request) string {
				if left.Add(-1) == 0 {
					kill()
				}
				return shaky(seed).answer(r)
			}}
			if _, err := driftstat.Eval(ctx, with(o), s); !errors.Is(err, context.Canceled) {
				t.Fatalf("the run was not interrupted: %v", err)
			}
			kill()
			o.Resume = o.Log
		}
		o.Target = shaky(seed)
		same("resumed 50 times", eval(t, o, s))
	}
}

func TestMergedShardsKeepTheirOwnBudgets(t *testing.T) {
	s, dir := suiteOf(t, adaptiveGate+testsYAML(20, wantsGood)), t.TempDir()
	want := map[string]string{}
	var logs []string
	for i := 1; i <= 4; i++ {
		logs = append(logs, filepath.Join(dir, fmt.Sprint(i, ".jsonl")))
		shard := eval(t, options{Target: coin(3, always(0.88)), Shard: fmt.Sprint(i, "/4"), Log: logs[i-1]}, s)
		for _, c := range shard.Cases {
			want[c.Name] = brief(c)
		}
		if shard.Together != nil {
			t.Error("a shard tested the whole suite")
		}
	}
	merged := must(driftstat.Merge(t.Context(), options{Log: filepath.Join(dir, "all.jsonl")}, logs...))(t)
	for _, c := range merged.Cases {
		if brief(c) != want[c.Name] {
			t.Errorf("%s is %s, and was %s in its shard", c.Name, brief(c), want[c.Name])
		}
	}
	if merged.Together == nil || merged.Verdict == result.Error {
		t.Errorf("%s: %s", merged.Verdict, merged.Reason)
	}
}

func TestStoredSamplesUnderTheAdaptiveGate(t *testing.T) {
	// Sorted files exist, so the first samples must not decide.
	file := verdictFile(t, tally(50, 50), tally(47, 50), tally(30, 50), "..")
	r := must(driftstat.Report(t.Context(), options{Gate: "adaptive"}, file, nil))(t)
	for i, want := range []string{"clear 50/50", "clear 47/50", "fail 30/50", "inconclusive 2/2"} {
		if got := brief(r.Cases[i]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnAdaptiveNightTakesNoLongerThanAStatisticalOne(t *testing.T) {
	s := suiteOf(t, testsYAML(20, wantsGood))
	took := map[string]time.Duration{}
	for _, gate := range []string{"adaptive", "statistical"} {
		// The clock is a fake one, which moves only while every call is waiting.
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			for seed := range 5 {
				model := coin(seed, always(0.95))
				slow := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
					time.Sleep(200 * time.Millisecond)
					return model.Draw(ctx, r)
				})
				eval(t, options{Target: slow, Gate: gate}, s)
			}
			took[gate] = time.Since(start) / 5
		})
	}
	t.Log(took)
	if took["adaptive"] > took["statistical"] {
		t.Error("the rounds cost more time than they save")
	}
}

func TestSkippedAndExcludedCasesAreNotDrawn(t *testing.T) {
	s := suiteOf(t, `
defaults: {`+wantsGood+`}
tests:
  - {name: kept, prompt: p}
  - {name: later, prompt: p, skip: waits for the new policy}
  - {name: costly, prompt: p, tags: [slow]}
`)
	var asked sync.Map
	model := &scripted{answer: func(r sampler.Request) string {
		asked.Store(r.Case, true)
		return "good"
	}}
	log := filepath.Join(t.TempDir(), "log.jsonl")
	ran := eval(t, options{Target: model, ExcludeTags: []string{"slow"}, Log: log}, s)
	for _, r := range []*result.Result{ran, must(driftstat.Report(t.Context(), options{}, log, nil))(t)} {
		if len(r.Cases) != 1 || warned(r.Warnings, "skipped") != "skipped: waits for the new policy" {
			t.Errorf("%d cases, and the warnings %v", len(r.Cases), r.Warnings)
		}
	}
	for name := range asked.Range {
		if name != "kept" {
			t.Errorf("%s was drawn", name)
		}
	}
	_, err := driftstat.Eval(t.Context(), with(options{Target: model, Filter: "later"}), s)
	wantError(t, err, "every selected test has skip:")
}
