package compare_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// replying is a target that never fails.
type replying func(sampler.Request) sampler.Reply

func (f replying) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) { return f(r), nil }

// contenders answers for the targets m0, m1, ... of a suite from contest.
type contenders struct {
	seed  int
	rates []float64
	// costs, if set, has the price of each one's call, and errors the share of its calls that fail.
	costs, errors []float64
	// wait, if set, gives each call's duration.
	wait  func(sampler.Request) time.Duration
	calls atomic.Int64
}

func (c *contenders) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	c.calls.Add(1)
	if c.wait != nil {
		time.Sleep(c.wait(r))
	}
	model, _ := strconv.Atoi(r.Prompt())
	random := runtest.Dice(c.seed*len(c.rates)+model, r)
	reply := sampler.Reply{Output: "bad"}
	if random.Float64() < c.rates[model] {
		reply.Output = "good"
	}
	if c.errors != nil && random.Float64() < c.errors[model] {
		return sampler.Reply{}, errors.New("scripted fault")
	}
	if c.costs != nil {
		reply.CostUSD = &c.costs[model]
	}
	return reply, nil
}

// contest returns a suite with a named target for each model, and cases with the given keys.
func contest(t testing.TB, models, cases int, keys string) *driftstat.Suite {
	yaml := "targets:\n"
	for i := range models {
		yaml += fmt.Sprintf("  m%d: {prompt: '%d'}\n", i, i)
	}
	return runtest.SuiteOf(t, yaml+strings.ReplaceAll(runtest.TestsYAML(cases, keys), "prompt: p, ", ""))
}

func rankOf(t testing.TB, o driftstat.Options, models *contenders) *result.Comparison {
	t.Helper()
	o.Target = models
	return runtest.Must(driftstat.Compare(t.Context(), runtest.With(o), contest(t, len(models.rates), 20, runtest.WantsGood)))(t)
}

func nameOr(name *string) string {
	if name == nil {
		return "none"
	}
	return *name
}

func TestARankingChoosesTheCheapestModelNearTheBest(t *testing.T) {
	models := &contenders{rates: []float64{0.6, 1, 0.99}, costs: []float64{0.0001, 0.01, 0.002}}
	r := rankOf(t, driftstat.Options{Concurrency: 1}, models)
	if r.Verdict != result.Ranked || nameOr(r.Best) != "m1" || nameOr(r.Chosen) != "m2" || !r.OK() {
		t.Fatalf("got %s: %s", r.Verdict, r.Reason)
	}
	best, cheap, loser := r.Models[0], r.Models[1], r.Models[2]
	if *best.CostPer1000USD != 10 || *cheap.CostPer1000USD != 2 || best.Difference != nil || cheap.Difference.Low < -0.05 || cheap.Latency == nil {
		t.Errorf("got %+v and %+v", best, cheap)
	}
	if !loser.Dropped || loser.Standing != "beaten" || loser.Samples >= best.Samples || loser.Difference.High >= 0 || cheap.Dropped {
		t.Errorf("got %+v", loser)
	}
	spent := *best.CostUSD + *cheap.CostUSD + *loser.CostUSD
	if calls := int(models.calls.Load()); r.Spend.Calls != calls || r.Spend.CallsSaved != 3000-calls || spent-*r.Spend.CostUSD > 1e-9 {
		t.Errorf("%d calls cost %v; got %+v", calls, spent, r.Spend)
	}
}

func TestARankingSaysWhatMoreItWouldTake(t *testing.T) {
	r := rankOf(t, driftstat.Options{Samples: 3}, &contenders{rates: []float64{0.8, 0.8, 0.8}})
	if r.Verdict != result.Inconclusive || r.Chosen != nil || r.Best == nil || r.OK() || !strings.Contains(r.Reason, "samples of each case") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestARankingNeverChoosesByErrorsOrABrokenRequire(t *testing.T) {
	// m0 would pass 92% of the time, but its bad answers arrive as errors.
	for _, fixed := range []bool{false, true} {
		flattered := &contenders{rates: []float64{1, 0.99, 0.5}, errors: []float64{0.08, 0, 0}, costs: []float64{0.1, 1, 1}}
		s := contest(t, 3, 20, "max_error_rate: 0.3, "+runtest.WantsGood)
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: flattered, Fixed: fixed}), s))(t)
		if nameOr(r.Chosen) == "m0" || r.Verdict == result.Error || !strings.Contains(r.Reason, "errors may hide") {
			t.Errorf("fixed %v: %s %v", fixed, r.Reason, r.Warnings)
		}
	}
	rude := &contenders{rates: []float64{0.99, 1, 1}, costs: []float64{0.1, 1, 2}}
	s := contest(t, 3, 20, "require: [contains: good]")
	r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: rude, Fixed: true}), s))(t)
	if nameOr(r.Chosen) != "m1" || !strings.Contains(r.Reason, "m0 broke a require") {
		t.Errorf("got %s %v", r.Reason, r.Warnings)
	}
}

func TestARankingWithABrokenModelShowsTheOthersAndCanBeFixed(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log.jsonl")
	models := &contenders{rates: []float64{0.7, 1, 1}, errors: []float64{0, 0, 1}}
	r := rankOf(t, driftstat.Options{Log: log}, models)
	broken := r.Models[slices.IndexFunc(r.Models, func(m result.Model) bool { return m.Name == "m2" })]
	if r.Verdict != result.Error || r.OK() || r.Chosen != nil || broken.Standing != "unmeasured" || r.Models[0].PassRate.Value != 1 {
		t.Fatalf("got %s: %s; %+v", r.Verdict, r.Reason, r.Models)
	}
	models.errors = nil
	if r = runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: models, Resume: log, RetryErrors: true})))(t); r.Verdict == result.Error {
		t.Errorf("after the fix: %s", r.Reason)
	}
}

// spendFields depend on the calls that were made ahead of their round.
var spendFields = []string{"spend", "cost_usd", "log", "run"}

func TestRoundsDependOnNeitherConcurrencyNorResuming(t *testing.T) {
	for seed := range 6 {
		rates := [][]float64{{0.95, 0.9}, {0.95, 0.93, 0.8, 0.95}}[seed%2]
		s := contest(t, len(rates), 6, "max_error_rate: 0.3, "+runtest.WantsGood)
		run := func(o driftstat.Options) (any, error) {
			o.Target = &contenders{
				seed: seed, rates: rates, costs: []float64{4, 1, 1, 2}, errors: []float64{0.03, 0.03, 0.03, 0.03},
				wait: func(r sampler.Request) time.Duration {
					return time.Duration(runtest.Dice(-seed, r).IntN(1000)) * time.Millisecond
				},
			}
			return driftstat.Compare(context.Background(), runtest.With(o), s)
		}
		log := filepath.Join(t.TempDir(), "log.jsonl")
		synctest.Test(t, func(t *testing.T) {
			want := runtest.Must(run(driftstat.Options{Concurrency: 1}))(t)
			runtest.SameResult(t, runtest.Must(run(driftstat.Options{Concurrency: 40}))(t), want, spendFields...)
			if _, err := run(driftstat.Options{Concurrency: 16, MaxCalls: 30, Log: log}); err == nil {
				t.Fatal("the run was not cut short")
			}
			resumed := runtest.Must(run(driftstat.Options{Concurrency: 5, Resume: log}))(t)
			runtest.SameResult(t, resumed, want, spendFields...)
			runtest.SameResult(t, runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, log))(t), resumed)
		})
	}
}

func TestRoundsOfFewCasesKeepTheCallsBusy(t *testing.T) {
	s := contest(t, 2, 1, "samples: 50, "+runtest.WantsGood)
	synctest.Test(t, func(t *testing.T) {
		models := &contenders{rates: []float64{1, 1}, wait: func(sampler.Request) time.Duration { return time.Second }}
		start := time.Now()
		runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: models, Concurrency: 20, NoShift: true}), s))(t)
		if took := time.Since(start); models.calls.Load() != 100 || took > 8*time.Second {
			t.Errorf("%d calls of a second, 20 at a time, took %v", models.calls.Load(), took)
		}
	})
}

func TestWhichComparisonsStopEarly(t *testing.T) {
	for name, c := range map[string]struct {
		options driftstat.Options
		early   bool
	}{
		"by default":   {driftstat.Options{}, true},
		"fixed":        {driftstat.Options{Fixed: true}, false},
		"a population": {driftstat.Options{Population: true}, false},
	} {
		models := &contenders{rates: []float64{1, 0.5}}
		c.options.Target = models
		c.options.NoShift = true
		r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(c.options), contest(t, 2, 5, "samples: 50, "+runtest.WantsGood)))(t)
		calls := int(models.calls.Load())
		if r.Verdict != result.Regressed || calls < 500 != c.early || r.Sequential != nil != c.early || r.Spend.CallsSaved != 500-calls {
			t.Errorf("%s: %s after %d calls, %+v", name, r.Verdict, calls, r.Spend)
		}
		if nameOr(r.Chosen) != "m0" || r.Models[1].Standing != "beaten" {
			t.Errorf("%s: chose %s of %+v", name, nameOr(r.Chosen), r.Models)
		}
	}
}

func TestAFewHealthyCasesAreClearedByDefault(t *testing.T) {
	for _, c := range []struct {
		cases int
		rate  float64
	}{{1, 1}, {1, 0.97}, {4, 0.97}} {
		o := runtest.With(driftstat.Options{Target: &contenders{rates: []float64{c.rate, c.rate}}, Log: filepath.Join(t.TempDir(), "log.jsonl")})
		s := contest(t, 2, c.cases, runtest.WantsGood)
		r := runtest.Must(driftstat.Compare(t.Context(), o, s))(t)
		if r.Verdict != result.NoWorse || r.Spend.Calls > 1000 {
			t.Errorf("%+v: after %d calls: %s", c, r.Spend.Calls, r.Reason)
		}
		if again := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, s, o.Log))(t); again.Candidate.Samples < r.Candidate.Samples {
			t.Errorf("%+v: scored again, %d of %d samples are left", c, again.Candidate.Samples, r.Candidate.Samples)
		}
	}
}

func TestRoundsTakeOnlySharedCasesWithOneCap(t *testing.T) {
	version := func(prompt, more string) *driftstat.Suite {
		return runtest.SuiteOf(t, strings.ReplaceAll(runtest.TestsYAML(5, runtest.WantsGood)+more, "prompt: p", "prompt: '"+prompt+"'"))
	}
	o := runtest.With(driftstat.Options{Target: &contenders{rates: []float64{1, 0.5}}, NoShift: true, Concurrency: 1})
	const extra = "  - {name: extra, prompt: p, samples: 7, " + runtest.WantsGood + "}\n"
	r := runtest.Must(driftstat.Compare(t.Context(), o, version("0", ""), version("1", extra)))(t)
	if r.Verdict != result.Regressed || !slices.Equal(r.OnlyCandidate, []string{"extra"}) || r.Spend.Calls != 10*r.Sequential.Rounds+1 {
		t.Errorf("got %s, %v, %+v", r.Verdict, r.OnlyCandidate, r.Spend)
	}
	r = runtest.Must(driftstat.Compare(t.Context(), o, version("0", extra), version("1", extra)))(t)
	if r.Spend.Calls != 514 || r.Sequential != nil {
		t.Errorf("with two caps: %+v, %v", r.Spend, r.Warnings)
	}
}

func TestALogOfRoundsCanBeReadUnderOtherOptions(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log.jsonl")
	s := contest(t, 2, 20, runtest.WantsGood)
	live := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: &contenders{rates: []float64{1, 1}}, Log: log}), s))(t)
	read := func(o driftstat.Options, rescore *driftstat.Suite) *result.Comparison {
		return runtest.Must(driftstat.CompareFiles(t.Context(), runtest.With(o), rescore, log))(t)
	}
	if r := read(driftstat.Options{Margin: new(0.01)}, nil); live.Verdict != result.NoWorse || r.Verdict != result.Inconclusive || r.Candidate.Samples != live.Candidate.Samples {
		t.Errorf("%s, and under a narrow margin %s", live.Verdict, r.Verdict)
	}
	for _, r := range []*result.Comparison{read(driftstat.Options{Filter: "c1"}, nil), read(driftstat.Options{}, s), read(driftstat.Options{Population: true}, nil)} {
		if r.Verdict == result.Error || r.Difference.Confidence != 0.9 {
			t.Errorf("got %s: %s", r.Verdict, r.Reason)
		}
	}
}

func TestStoredRunsAreRankedWithTheCasesThatDifferMost(t *testing.T) {
	good := runtest.Times(10, runtest.Tally(50, 50))
	paths := []string{
		runtest.VerdictFile(t, append(runtest.Times(9, runtest.Tally(49, 50)), runtest.Tally(5, 50))...),
		runtest.VerdictFile(t, append(good, runtest.Tally(50, 50))...),
		runtest.VerdictFile(t, runtest.Times(10, runtest.Tally(40, 50))...),
	}
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, paths...))(t)
	if nameOr(r.Chosen) != paths[1] || r.Models[1].Name != paths[0] || r.Models[0].CostUSD != nil || r.Sequential != nil {
		t.Errorf("got %s; %+v", r.Reason, r.Models)
	}
	if c := r.Cases[0]; c.Name != "c9" || c.Spread != 0.9 || c.Counts[1].Passes != 5 || !strings.Contains(runtest.Warned(r.Warnings, "unpaired"), "c10") {
		t.Errorf("got %+v, %v", c, r.Warnings)
	}
}

func TestPromptfooProvidersAreRankedOnTheirOwnCosts(t *testing.T) {
	var rows []string
	for i, provider := range []string{"large", "small", "poor"} {
		for test := range 200 {
			rows = append(rows, fmt.Sprintf(`{"provider":{"id":%q},"promptIdx":%d,"testIdx":%d,"vars":{"q":%d},"success":%v,`+
				`"response":{"output":"x"},"gradingResult":{"pass":%[5]v},"cost":%v,"latencyMs":%d}`,
				provider, i, test, test, i < 2 || test%2 == 0, []float64{0.01, 0.002, 0.001}[i], 900-300*i))
		}
	}
	path := runtest.WriteFile(t, t.TempDir(), "results.json", `{"evalId":"e","results":{"version":3,"results":[`+strings.Join(rows, ",")+`]}}`)
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, path))(t)
	if m := r.Models[1]; nameOr(r.Chosen) != "small" || *m.CostPer1000USD != 2 || *m.CostUSD != 0.4 || m.Latency.P95 != 600 || r.Spend.Calls != 0 {
		t.Errorf("got %s; %+v", r.Reason, m)
	}
}

func TestPublishedRatesOfFourGPTVersionsAreRanked(t *testing.T) {
	paths := runtest.Must(filepath.Glob(filepath.Join(testenv.Data(t, "llmdrift-prime"), "gpt-*.jsonl")))(t)
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{}, nil, paths...))(t)
	var got []string
	for _, m := range r.Models {
		got = append(got, fmt.Sprintf("%s %.1f", m.Name, 100*m.PassRate.Value))
	}
	want := []string{"gpt-4-0314 84.0", "gpt-3.5-turbo-0613 76.2", "gpt-4-0613 51.1", "gpt-3.5-turbo-0301 49.6"}
	if !slices.Equal(got, want) || nameOr(r.Chosen) != "gpt-4-0314" {
		t.Errorf("got %v: %s", got, r.Reason)
	}
}

func TestSidesMustBeNamedOnceOrEach(t *testing.T) {
	s := contest(t, 3, 1, runtest.WantsGood)
	o := runtest.With(driftstat.Options{Target: &contenders{rates: []float64{1, 1, 1}}, Targets: []string{"m0", "m1", "m2"}, Models: []string{"a", "b"}})
	o.Log = filepath.Join(t.TempDir(), "log.jsonl")
	_, err := driftstat.Compare(t.Context(), o, s)
	runtest.WantError(t, err, "3 sides", "2 times")
	if _, err := os.Stat(o.Log); err == nil {
		t.Error("a refused comparison left a log")
	}
}

func TestAChosenModelThatCollapsesOnOneCaseIsNamed(t *testing.T) {
	even := runtest.VerdictFile(t, runtest.Times(100, runtest.Tally(19, 20))...)
	spiky := runtest.VerdictFile(t, append(runtest.Times(99, runtest.Tally(20, 20)), runtest.Tally(0, 20))...)
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{Margin: new(0.1)}, nil, even, spiky, runtest.VerdictFile(t, runtest.Times(100, runtest.Tally(5, 20))...)))(t)
	if nameOr(r.Chosen) != spiky || !strings.Contains(r.Reason, "better on 1 case: c99") || !strings.Contains(r.Reason, even+" would do too") {
		t.Errorf("got %s %v", r.Reason, r.Warnings)
	}
}

func TestARankingGoesOnForAMuchCheaperModel(t *testing.T) {
	for seed := range 6 {
		r := rankOf(t, driftstat.Options{}, &contenders{seed: seed, rates: []float64{0.96, 0.94, 0.95}, costs: []float64{21, 4, 1}})
		dropped := !slices.ContainsFunc(r.Models, func(m result.Model) bool { return m.Name != "m0" && !m.Dropped })
		if nameOr(r.Chosen) == "m0" && r.Sequential.Rounds < r.Sequential.MaxRounds && !dropped {
			t.Errorf("seed %d: after %d rounds: %s", seed, r.Sequential.Rounds, r.Reason)
		}
	}
}

func TestAModelIsNotCalledTheCheapestBesideAnUnpricedOne(t *testing.T) {
	target := replying(func(r sampler.Request) sampler.Reply {
		return sampler.Reply{Output: "good", CostUSD: map[string]*float64{"0": new(2.0), "1": new(1.0)}[r.Prompt()]}
	})
	r := runtest.Must(driftstat.Compare(t.Context(), runtest.With(driftstat.Options{Target: target}), contest(t, 3, 20, runtest.WantsGood)))(t)
	if nameOr(r.Chosen) != "m1" || strings.Contains(r.Reason, "cheapest") || !strings.Contains(r.Reason, "m2 would do too") {
		t.Error(r.Reason)
	}
}
