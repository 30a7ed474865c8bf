package driftstat_test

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
	random := dice(c.seed*len(c.rates)+model, r)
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
	return suiteOf(t, yaml+strings.ReplaceAll(testsYAML(cases, keys), "prompt: p, ", ""))
}

func rankOf(t testing.TB, o options, models *contenders) *result.Ranking {
	t.Helper()
	o.Target = models
	return must(driftstat.Rank(t.Context(), with(o), contest(t, len(models.rates), 20, wantsGood)))(t)
}

func nameOr(name *string) string {
	if name == nil {
		return "none"
	}
	return *name
}

func TestARankingChoosesTheCheapestModelNearTheBest(t *testing.T) {
	models := &contenders{rates: []float64{0.6, 1, 0.99}, costs: []float64{0.0001, 0.01, 0.002}}
	r := rankOf(t, options{Concurrency: 1}, models)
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
	r := rankOf(t, options{Samples: 3}, &contenders{rates: []float64{0.8, 0.8, 0.8}})
	if r.Verdict != result.Inconclusive || r.Chosen != nil || r.Best == nil || !r.OK() || !strings.Contains(r.Reason, "samples of each case") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
	if r = rankOf(t, options{Samples: 3, Strict: true}, &contenders{rates: []float64{0.8, 0.8, 0.8}}); r.OK() {
		t.Error("--strict let an open ranking pass")
	}
}

func TestARankingNeverChoosesByErrorsOrABrokenRequire(t *testing.T) {
	// m0 would pass 92% of the time, but its bad answers arrive as errors.
	for _, fixed := range []bool{false, true} {
		flattered := &contenders{rates: []float64{1, 0.99, 0.5}, errors: []float64{0.08, 0, 0}, costs: []float64{0.1, 1, 1}}
		s := contest(t, 3, 20, "max_error_rate: 0.3, "+wantsGood)
		r := must(driftstat.Rank(t.Context(), with(options{Target: flattered, Fixed: fixed}), s))(t)
		if nameOr(r.Chosen) == "m0" || r.Verdict == result.Error || warned(r.Warnings, "more_errors") == "" {
			t.Errorf("fixed %v: %s %v", fixed, r.Reason, r.Warnings)
		}
	}
	rude := &contenders{rates: []float64{0.99, 1, 1}, costs: []float64{0.1, 1, 2}}
	s := contest(t, 3, 20, "require: [contains: good]")
	r := must(driftstat.Rank(t.Context(), with(options{Target: rude, Fixed: true}), s))(t)
	if nameOr(r.Chosen) != "m1" || !strings.Contains(warned(r.Warnings, "broke_require"), "m0") {
		t.Errorf("got %s %v", r.Reason, r.Warnings)
	}
}

func TestARankingWithABrokenModelShowsTheOthersAndCanBeMended(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log.jsonl")
	models := &contenders{rates: []float64{0.7, 1, 1}, errors: []float64{0, 0, 1}}
	r := rankOf(t, options{Log: log}, models)
	broken := r.Models[slices.IndexFunc(r.Models, func(m result.Model) bool { return m.Name == "m2" })]
	if r.Verdict != result.Error || r.OK() || r.Chosen != nil || broken.Standing != "unmeasured" || r.Models[0].PassRate.Value != 1 {
		t.Fatalf("got %s: %s; %+v", r.Verdict, r.Reason, r.Models)
	}
	models.errors = nil
	if r = must(driftstat.Rank(t.Context(), with(options{Target: models, Resume: log, RetryErrors: true})))(t); r.Verdict == result.Error {
		t.Errorf("after mending: %s", r.Reason)
	}
}

// spendFields depend on the calls that were made ahead of their round.
var spendFields = []string{"spend", "cost_usd", "log", "run"}

func TestRoundsDependOnNeitherConcurrencyNorResuming(t *testing.T) {
	for seed := range 6 {
		rates := [][]float64{{0.95, 0.9}, {0.95, 0.93, 0.8, 0.95}}[seed%2]
		s := contest(t, len(rates), 6, "max_error_rate: 0.3, "+wantsGood)
		run := func(o options) (any, error) {
			o.Target = &contenders{
				seed: seed, rates: rates, costs: []float64{4, 1, 1, 2}, errors: []float64{0.03, 0.03, 0.03, 0.03},
				wait: func(r sampler.Request) time.Duration {
					return time.Duration(dice(-seed, r).IntN(1000)) * time.Millisecond
				},
			}
			o.Gate = "adaptive"
			o.NoShift = true
			if len(rates) == 2 {
				return driftstat.Compare(context.Background(), with(o), s)
			}
			return driftstat.Rank(context.Background(), with(o), s)
		}
		log := filepath.Join(t.TempDir(), "log.jsonl")
		synctest.Test(t, func(t *testing.T) {
			want := must(run(options{Concurrency: 1}))(t)
			sameResult(t, must(run(options{Concurrency: 40}))(t), want, spendFields...)
			if _, err := run(options{Concurrency: 16, MaxCalls: 30, Log: log}); err == nil {
				t.Fatal("the run was not cut short")
			}
			resumed := must(run(options{Concurrency: 5, Resume: log}))(t)
			sameResult(t, resumed, want, spendFields...)
			if len(rates) == 2 {
				sameResult(t, must(driftstat.CompareFiles(t.Context(), options{NoShift: true}, nil, log))(t), resumed)
			} else {
				sameResult(t, must(driftstat.RankFiles(t.Context(), options{}, nil, log))(t), resumed)
			}
		})
	}
}

func TestRoundsOfFewCasesKeepTheCallsBusy(t *testing.T) {
	s := contest(t, 2, 1, wantsGood)
	synctest.Test(t, func(t *testing.T) {
		models := &contenders{rates: []float64{1, 1}, wait: func(sampler.Request) time.Duration { return time.Second }}
		start := time.Now()
		must(driftstat.Compare(t.Context(), with(options{Target: models, Gate: "adaptive", Concurrency: 20, NoShift: true}), s))(t)
		if took := time.Since(start); models.calls.Load() != 100 || took > 8*time.Second {
			t.Errorf("%d calls of a second, 20 at a time, took %v", models.calls.Load(), took)
		}
	})
}

func TestWhichComparisonsStopEarly(t *testing.T) {
	for name, c := range map[string]struct {
		keys    string
		options options
		early   bool
	}{
		"by default":       {"", options{}, false},
		"adaptive by flag": {"", options{Gate: "adaptive"}, true},
		"adaptive suite":   {"gate: adaptive, ", options{}, true},
		"overridden":       {"gate: adaptive, ", options{Gate: "statistical"}, false},
		"fixed":            {"gate: adaptive, ", options{Fixed: true}, false},
		"a population":     {"gate: adaptive, ", options{Population: true}, false},
	} {
		models := &contenders{rates: []float64{1, 0.5}}
		c.options.Target = models
		c.options.NoShift = true
		r := must(driftstat.Compare(t.Context(), with(c.options), contest(t, 2, 5, c.keys+wantsGood)))(t)
		calls := int(models.calls.Load())
		if r.Verdict != result.Regressed || calls < 500 != c.early || r.Sequential != nil != c.early || r.Spend.CallsSaved != 500-calls {
			t.Errorf("%s: %s after %d calls, %+v", name, r.Verdict, calls, r.Spend)
		}
		if nameOr(r.Chosen) != "m0" || r.Models[1].Standing != "beaten" {
			t.Errorf("%s: chose %s of %+v", name, nameOr(r.Chosen), r.Models)
		}
	}
}

func TestRoundsTakeOnlySharedCasesWithOneCap(t *testing.T) {
	version := func(prompt, more string) *driftstat.Suite {
		return suiteOf(t, strings.ReplaceAll(testsYAML(5, wantsGood)+more, "prompt: p", "prompt: '"+prompt+"'"))
	}
	o := with(options{Target: &contenders{rates: []float64{1, 0.5}}, Gate: "adaptive", NoShift: true, Concurrency: 1})
	const extra = "  - {name: extra, prompt: p, samples: 7, " + wantsGood + "}\n"
	r := must(driftstat.Compare(t.Context(), o, version("0", ""), version("1", extra)))(t)
	if r.Verdict != result.Regressed || !slices.Equal(r.OnlyCandidate, []string{"extra"}) || r.Spend.Calls != 10*r.Sequential.Rounds+1 {
		t.Errorf("got %s, %v, %+v", r.Verdict, r.OnlyCandidate, r.Spend)
	}
	r = must(driftstat.Compare(t.Context(), o, version("0", extra), version("1", extra)))(t)
	if r.Spend.Calls != 514 || r.Sequential != nil || warned(r.Warnings, "not_sequential") == "" {
		t.Errorf("with two caps: %+v, %v", r.Spend, r.Warnings)
	}
}

func TestALogOfRoundsCanBeReadUnderOtherOptions(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log.jsonl")
	s := contest(t, 2, 20, wantsGood)
	live := must(driftstat.Compare(t.Context(), with(options{Target: &contenders{rates: []float64{1, 1}}, Gate: "adaptive", Log: log}), s))(t)
	read := func(o options, rescore *driftstat.Suite) *result.Comparison {
		return must(driftstat.CompareFiles(t.Context(), with(o), rescore, log))(t)
	}
	if r := read(options{Margin: new(0.01)}, nil); live.Verdict != result.NoWorse || r.Verdict != result.Inconclusive || r.Candidate.Samples != live.Candidate.Samples {
		t.Errorf("%s, and under a narrow margin %s", live.Verdict, r.Verdict)
	}
	for _, r := range []*result.Comparison{read(options{Filter: "c1"}, nil), read(options{}, s), read(options{Population: true}, nil)} {
		if r.Verdict == result.Error || r.Difference.Confidence != 0.9 {
			t.Errorf("got %s: %s", r.Verdict, r.Reason)
		}
	}
}

func TestStoredRunsAreRankedWithTheCasesThatDifferMost(t *testing.T) {
	good := times(10, tally(50, 50))
	paths := []string{
		verdictFile(t, append(times(9, tally(49, 50)), tally(5, 50))...),
		verdictFile(t, append(good, tally(50, 50))...),
		verdictFile(t, times(10, tally(40, 50))...),
	}
	r := must(driftstat.RankFiles(t.Context(), options{}, nil, paths...))(t)
	if nameOr(r.Chosen) != paths[1] || r.Models[1].Name != paths[0] || r.Models[0].CostUSD != nil || r.Sequential != nil {
		t.Errorf("got %s; %+v", r.Reason, r.Models)
	}
	if c := r.Cases[0]; c.Name != "c9" || c.Spread != 0.9 || c.Counts[1].Passes != 5 || !strings.Contains(warned(r.Warnings, "unpaired"), "c10") {
		t.Errorf("got %+v, %v", c, r.Warnings)
	}
	_, err := driftstat.CompareFiles(t.Context(), options{}, nil, paths...)
	wantError(t, err, "RankFiles")
	_, err = driftstat.RankFiles(t.Context(), options{}, nil, paths[:2]...)
	wantError(t, err, "CompareFiles")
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
	path := writeFile(t, t.TempDir(), "results.json", `{"evalId":"e","results":{"version":3,"results":[`+strings.Join(rows, ",")+`]}}`)
	r := must(driftstat.RankFiles(t.Context(), options{}, nil, path))(t)
	if m := r.Models[1]; nameOr(r.Chosen) != "small" || *m.CostPer1000USD != 2 || *m.CostUSD != 0.4 || m.Latency.P95 != 600 || r.Spend.Calls != 0 {
		t.Errorf("got %s; %+v", r.Reason, m)
	}
}

func TestPublishedRatesOfFourGPTVersionsAreRanked(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(testenv.Data(t, "llmdrift-prime"), "gpt-*.jsonl")))(t)
	r := must(driftstat.RankFiles(t.Context(), options{}, nil, paths...))(t)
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
	s := contest(t, 3, 1, wantsGood)
	o := with(options{Target: &contenders{rates: []float64{1, 1, 1}}, Targets: []string{"m0", "m1", "m2"}, Models: []string{"a", "b"}})
	_, err := driftstat.Rank(t.Context(), o, s)
	wantError(t, err, "3 sides", "2 times")
	o.Log = filepath.Join(t.TempDir(), "log.jsonl")
	_, err = driftstat.Compare(t.Context(), o, s)
	wantError(t, err, "Rank")
	if _, err := os.Stat(o.Log); err == nil {
		t.Error("a refused comparison left a log")
	}
}

func TestAChosenModelThatCollapsesOnOneCaseIsNamed(t *testing.T) {
	even := verdictFile(t, times(100, tally(19, 20))...)
	spiky := verdictFile(t, append(times(99, tally(20, 20)), tally(0, 20))...)
	r := must(driftstat.RankFiles(t.Context(), options{Margin: new(0.1)}, nil, even, spiky, verdictFile(t, times(100, tally(5, 20))...)))(t)
	if nameOr(r.Chosen) != spiky || !strings.Contains(warned(r.Warnings, "suspect"), "(c99)") || !strings.Contains(r.Reason, even+" would do too") {
		t.Errorf("got %s %v", r.Reason, r.Warnings)
	}
}

// A change to when rounds end, or to what a header keeps of a baseline, must leave these as they are.
func TestFrozenComparisonsKeepTheirResults(t *testing.T) {
	inCopyOf(t, "comparisons")
	for _, log := range []string{"duel.jsonl", "ranking.jsonl", "against.jsonl"} {
		wantLogKept(t, log)
	}
	duel := must(driftstat.CompareFiles(t.Context(), options{NoShift: true}, nil, "duel.jsonl"))(t)
	ranking := must(driftstat.RankFiles(t.Context(), options{}, nil, "ranking.jsonl"))(t)
	night := reportOn(t, options{}, "against.jsonl")
	got := fmt.Sprintf("%s in %d; %s in %d, %s in %d; %s, %s from %d", duel.Verdict, duel.Sequential.Rounds,
		nameOr(ranking.Chosen), ranking.Sequential.Rounds, ranking.Models[2].Name, ranking.Models[2].Samples,
		night.Verdict, night.Against.Verdict, night.Against.Baseline.Passes)
	if want := "regressed in 3; large in 21, poor in 12; fail, regressed from 12"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
