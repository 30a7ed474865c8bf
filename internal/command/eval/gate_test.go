package eval_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func TestAPerfectNightStatesItsGuarantee(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood+", require: [{not_empty: true}]"))
	model := runtest.Pattern("")
	r := runtest.Eval(t, driftstat.Options{Target: model, Concurrency: 64}, s)
	c := r.Cases[0]
	if r.Verdict != result.Pass || !strings.HasPrefix(r.Reason, "All 20 cases are holding up: 100.0% passed") || model.Calls.Load() != 360 {
		t.Errorf("%s after %d calls: %s", r.Verdict, model.Calls.Load(), r.Reason)
	}
	if runtest.Brief(c) != "pass 18/18" || *c.Floor != 0.8 || c.Gate != "adaptive" || c.RequireHeld != 18 {
		t.Errorf("got %+v", c)
	}
}

func TestCasesThatSinkTogetherFailTheSuite(t *testing.T) {
	// Each case misses one sample in six, and its budget ends before that shows.
	model := runtest.Pattern(strings.Repeat(".....x", 80))
	r := runtest.Eval(t, driftstat.Options{Target: model}, runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood)))
	if r.Verdict != result.Fail || !r.Together.Failed {
		t.Fatalf("%s: %s", r.Verdict, r.Reason)
	}
	if model.Calls.Load() > 1000 {
		t.Errorf("%d calls, past the budget", model.Calls.Load())
	}
}

// findingsOf is what must not depend on how a run was carried out.
func findingsOf(r *result.Result) []any {
	outcome := []any{r.Verdict, r.Reason, fmt.Sprint(r.Summary), *r.Together}
	for _, c := range r.Cases {
		outcome = append(outcome, c.Name+" "+runtest.Brief(c), fmt.Sprint(c.PassRate))
	}
	return outcome
}

// shaky is a model with a suspect case, and some errors.
func shaky(seed int) *runtest.Scripted {
	honest := runtest.Coin(seed, runtest.OneAt(0.82, 0.94))
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		if runtest.Dice(seed+1000, r).Float64() < 0.02 {
			return "error"
		}
		return honest.Answer(r)
	}}
}

func TestARunIsTheSameHoweverItIsCarriedOut(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))
	for seed := range 2 {
		dir := t.TempDir()
		first := filepath.Join(dir, "first.jsonl")
		whole := runtest.Eval(t, driftstat.Options{Target: shaky(seed), Concurrency: 1, Log: first}, s)
		want := findingsOf(whole)
		same := func(how string, r *result.Result) {
			if got := findingsOf(r); !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n got %v\nwant %v", how, got, want)
			}
		}
		same("64 at a time", runtest.Eval(t, driftstat.Options{Target: shaky(seed), Concurrency: 64}, s))
		same("from its log", runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, first, nil))(t))

		filtered := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{Filter: "c7"}, first, nil))(t)
		if len(filtered.Cases) != 1 || runtest.Brief(filtered.Cases[0]) != runtest.Brief(whole.Cases[7]) {
			t.Errorf("one case from the log: %+v, want %s", filtered.Cases, runtest.Brief(whole.Cases[7]))
		}

		// Each attempt is interrupted after a few calls, until 50 have been.
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		o := driftstat.Options{Concurrency: 4, Log: filepath.Join(dir, "killed.jsonl")}
		for range 50 {
			ctx, kill := context.WithCancel(t.Context())
			var left atomic.Int64
			left.Store(1 + random.Int64N(15))
			o.Target = &runtest.Scripted{Answer: func(r sampler.Request) string {
				// Every later call kills too, or the others could finish the run while this one is descheduled.
				if left.Add(-1) <= 0 {
					kill()
				}
				return shaky(seed).Answer(r)
			}}
			if _, err := driftstat.Eval(ctx, runtest.With(o), s); !errors.Is(err, context.Canceled) {
				t.Fatalf("the run was not interrupted: %v", err)
			}
			kill()
			o.Resume = o.Log
		}
		o.Target = shaky(seed)
		same("resumed 50 times", runtest.Eval(t, o, s))
	}
}

func TestMergedShardsKeepTheirOwnBudgets(t *testing.T) {
	s, dir := runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood)), t.TempDir()
	want := map[string]string{}
	var logs []string
	for i := 1; i <= 4; i++ {
		logs = append(logs, filepath.Join(dir, fmt.Sprint(i, ".jsonl")))
		shard := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(3, runtest.Always(0.88)), Shard: fmt.Sprint(i, "/4"), Log: logs[i-1]}, s)
		for _, c := range shard.Cases {
			want[c.Name] = runtest.Brief(c)
		}
		if shard.Together != nil {
			t.Error("a shard tested the whole suite")
		}
	}
	merged := runtest.Must(driftstat.Merge(t.Context(), driftstat.Options{Log: filepath.Join(dir, "all.jsonl")}, logs...))(t)
	for _, c := range merged.Cases {
		if runtest.Brief(c) != want[c.Name] {
			t.Errorf("%s is %s, and was %s in its shard", c.Name, runtest.Brief(c), want[c.Name])
		}
	}
	if merged.Together == nil || merged.Verdict == result.Error {
		t.Errorf("%s: %s", merged.Verdict, merged.Reason)
	}
}

func TestStoredSamplesAllCount(t *testing.T) {
	// Sorted files exist, so the first samples must not decide.
	file := runtest.VerdictFile(t, runtest.Tally(50, 50), runtest.Tally(47, 50), runtest.Tally(30, 50), "..")
	r := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, file, nil))(t)
	for i, want := range []string{"pass 50/50", "pass 47/50", "fail 30/50", "pass 2/2"} {
		if got := runtest.Brief(r.Cases[i]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSkippedAndExcludedCasesAreNotDrawn(t *testing.T) {
	s := runtest.SuiteOf(t, `
defaults: {`+runtest.WantsGood+`}
tests:
  - {name: kept, prompt: p}
  - {name: later, prompt: p, skip: waits for the new policy}
  - {name: costly, prompt: p, tags: [slow]}
`)
	var asked sync.Map
	model := &runtest.Scripted{Answer: func(r sampler.Request) string {
		asked.Store(r.Case, true)
		return "good"
	}}
	log := filepath.Join(t.TempDir(), "log.jsonl")
	ran := runtest.Eval(t, driftstat.Options{Target: model, ExcludeTags: []string{"slow"}, Log: log}, s)
	for _, r := range []*result.Result{ran, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t)} {
		if len(r.Cases) != 1 || runtest.Warned(r.Warnings, "skipped") != "skipped: waits for the new policy" {
			t.Errorf("%d cases, and the warnings %v", len(r.Cases), r.Warnings)
		}
	}
	for name := range asked.Range {
		if name != "kept" {
			t.Errorf("%s was drawn", name)
		}
	}
	_, err := driftstat.Eval(t.Context(), runtest.With(driftstat.Options{Target: model, Filter: "later"}), s)
	runtest.WantError(t, err, "every selected test has skip:")
}
