package driftstat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// approveWith approves the suite on so many samples of the target, or on the default number for 0.
func approveWith(t testing.TB, s *driftstat.Suite, target sampler.Target, samples int) {
	t.Helper()
	approval := must(driftstat.Approve(t.Context(), with(options{Target: target, Samples: samples, Concurrency: 1}), s))(t)
	if !approval.OK() {
		t.Fatal(approval.Reason)
	}
}

// realRates draws the rates of 20 cases from Beta(0.81, 0.27), which was fitted to GPT-4o on LLM Stability.
func realRates(seed int) func(string) float64 {
	beta := distuv.Beta{Alpha: 0.81, Beta: 0.27, Src: rand.NewPCG(uint64(seed), 7)}
	rates := map[string]float64{}
	for i := range 20 {
		rates[fmt.Sprint("c", i)] = beta.Rand()
	}
	return func(name string) float64 { return rates[name] }
}

// Each night has an approval of its own, so the figures average over lucky and unlucky ones.
func TestNightsAgainstAnApproval(t *testing.T) {
	simulation(t)
	same := func(rates func(string) float64) func(int) func(string) float64 {
		return func(int) func(string) float64 { return rates }
	}
	for _, tt := range []struct {
		name      string
		samples   int
		then, now func(seed int) func(string) float64
		holds     func(season) bool
	}{
		{"unchanged", 60, realRates, realRates, func(s season) bool { return s.green >= 0.95 && s.red <= 0.02 }},
		{"all fall to 0.9", 60, same(always(0.95)), same(always(0.9)), func(s season) bool { return s.red >= 0.75 }},
		{"one falls to 0.9, of 60", 60, same(always(1)), same(oneAt(0.9, 1)), func(s season) bool { return s.green < 0.6 }},
		{"one falls to 0.8, of 60", 60, same(always(1)), same(oneAt(0.8, 1)), func(s season) bool { return s.red >= 0.95 }},
		{"one falls to 0.9, of 300", 300, same(always(1)), same(oneAt(0.9, 1)), func(s season) bool { return s.red >= 0.93 }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := suiteOf(t, testsYAML(20, wantsGood))
			got := playSeason(t, func(seed int) *result.Result {
				// A perfect model is approved alike every time.
				if then := tt.then(seed); seed == 0 || then("c0") < 1 || then("c1") < 1 || tt.name == "unchanged" {
					approveWith(t, s, coin(1_000_000+seed, then), tt.samples)
				}
				return eval(t, options{Target: coin(seed, tt.now(seed)), Concurrency: 1}, s)
			})
			if !tt.holds(got) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

// served makes a target say which model it is.
func served(model string, target *scripted) sampler.Target {
	return sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
		reply, err := target.Draw(ctx, r)
		reply.Model = model
		return reply, err
	})
}

func ratesByName(rates map[string]float64) func(string) float64 {
	return func(name string) float64 {
		if rate, ok := rates[name]; ok {
			return rate
		}
		return 1
	}
}

func TestAnApprovedNightTellsNewFailuresFromKnownOnes(t *testing.T) {
	dir := t.TempDir()
	s := suiteIn(t, dir, testsYAML(4, wantsGood))
	approveWith(t, s, served("v1", coin(1, ratesByName(map[string]float64{"c1": 0.5, "c2": 0.3}))), 0)

	r := eval(t, options{Target: served("v1", coin(2, ratesByName(map[string]float64{"c1": 0.5, "c2": 0.3})))}, s)
	if r.Verdict != result.Pass || !strings.HasSuffix(r.Reason, "Still weak, as approved: 2 cases.") {
		t.Errorf("unchanged: %s: %s", r.Verdict, r.Reason)
	}

	// c4 is new, so its minimum holds it.
	s = suiteIn(t, dir, testsYAML(5, wantsGood))
	log := filepath.Join(dir, "night.jsonl")
	r = eval(t, options{Log: log, Target: served("v2", coin(3, ratesByName(map[string]float64{"c0": 0.4, "c1": 0.5, "c4": 0.4})))}, s)
	if err := os.Remove(filepath.Join(dir, "suite.baseline.json")); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*result.Result{r, must(driftstat.Report(t.Context(), options{}, log, nil))(t)} {
		var got []string
		for _, c := range r.Cases {
			got = append(got, fmt.Sprint(c.Verdict, " ", c.Gate, " ", c.Change))
		}
		want := []string{"fail approved newly_failing", "clear approved still_weak", "clear approved fixed", "clear approved ", "fail adaptive "}
		if !slices.Equal(got, want) || warned(r.Warnings, "not_approved") == "" {
			t.Errorf("got %q", got)
		}
		broken := r.Cases[0]
		if !strings.Contains(broken.Reason, "% tonight, 100% when approved on ") ||
			!strings.HasSuffix(broken.Reason, "; the served model changed from v1 to v2") || !strings.HasSuffix(broken.Command, `--filter '^c0$'`) {
			t.Errorf("%s\n%s", broken.Reason, broken.Command)
		}
	}
}

func TestATypedGateOutranksAnApproval(t *testing.T) {
	dir := t.TempDir()
	weak := coin(1, always(0.5))
	approveWith(t, suiteIn(t, dir, testsYAML(2, wantsGood)), weak, 0)
	for _, tt := range []struct {
		typed, flag string
		want        result.Verdict
	}{
		{"", "", result.Pass},
		{"adaptive", "", result.Pass},
		{"statistical", "", result.Fail},
		{"observed", "", result.Fail},
		{"", "statistical", result.Fail},
		{"statistical", "adaptive", result.Pass},
	} {
		defaults := ""
		if tt.typed != "" {
			defaults = "defaults: {gate: " + tt.typed + "}"
		}
		if r := eval(t, options{Target: coin(2, always(0.5)), Gate: tt.flag}, suiteIn(t, dir, defaults+testsYAML(2, wantsGood))); r.Verdict != tt.want {
			t.Errorf("%q under --gate %q: %s", tt.typed, tt.flag, r.Reason)
		}
	}
}

func TestRunDrawsAnApprovedCaseAgain(t *testing.T) {
	s := suiteOf(t, testsYAML(3, wantsGood))
	approveWith(t, s, coin(1, ratesByName(map[string]float64{"c1": 0.7, "c2": 0.05})), 0)
	run := func(target *scripted) *result.Result {
		return must(driftstat.Run(t.Context(), with(options{Target: target}), s))(t)
	}
	r := run(pattern("x"))
	if r.Verdict != result.Pass || brief(r.Cases[0]) != "pass 1/2" || r.Cases[2].Samples != 1 || warned(r.Warnings, "too_weak") == "" {
		t.Errorf("one slip: %s; %s", r.Reason, brief(r.Cases[0]))
	}
	r = run(coin(1, always(0)))
	if brief(r.Cases[0]) != "fail 0/2" || r.Cases[1].Verdict != result.Fail || r.Cases[1].Samples < 4 || r.Cases[2].Gate != "none" {
		t.Errorf("all dead: %s, %s, %s", brief(r.Cases[0]), brief(r.Cases[1]), brief(r.Cases[2]))
	}
}

// recordedOutputs returns a sample file's outputs, by case.
func recordedOutputs(t *testing.T, path string) map[string][]string {
	outputs := map[string][]string{}
	err := must(runlog.Open(path))(t).Each(func(r *runlog.Record) error {
		outputs[r.Case] = append(outputs[r.Case], r.Output)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

// A recordedService is a chat endpoint that answers a prompt, which names a
// case, with one of that case's recorded outputs at random.
type recordedService struct {
	mu      sync.Mutex
	outputs map[string][]string
	random  map[string]*rand.Rand
}

func (s *recordedService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []sampler.Message }
	_ = json.NewDecoder(r.Body).Decode(&request)
	name := request.Messages[0].Content
	s.mu.Lock()
	if s.random[name] == nil {
		s.random[name] = dice(1, sampler.Request{Case: name})
	}
	output := s.outputs[name][s.random[name].IntN(len(s.outputs[name]))]
	s.mu.Unlock()
	message := map[string]any{"message": sampler.Message{Role: "assistant", Content: output}, "finish_reason": "stop"}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{message}})
}

func TestAnApprovedDataSetIsGreenDespiteItsKnownFailures(t *testing.T) {
	if testing.Short() {
		t.Skip("makes 6,000 calls")
	}
	dir := t.TempDir()
	other := map[string]string{"Yes": "No", "No": "Yes"}
	convertNavigate(t, "goldens.jsonl", filepath.Join(dir, "cases.jsonl"), func(r navigateRecord) any {
		return map[string]string{"id": r.ID, "prompt": r.ID, "right": r.Golden, "wrong": other[r.Golden]}
	})
	service := &recordedService{
		outputs: recordedOutputs(t, testenv.Data(t, "llm-stability/navigate/gpt-3.5-turbo.jsonl")),
		random:  map[string]*rand.Rand{},
	}
	server := httptest.NewServer(service)
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	s := suiteIn(t, dir, `
provider: openai
model: m
defaults:
  samples: 5
  assert: [{matches: '\b{{right}}\b'}, {not_matches: '\b{{wrong}}\b'}]
tests: cases.jsonl
`)
	approveWith(t, s, nil, 0)
	withChange := func(r *result.Result, change string) (names []string) {
		for _, c := range r.Cases {
			if string(c.Change) == change {
				names = append(names, c.Name)
			}
		}
		return names
	}
	for range 5 {
		r := eval(t, options{}, s)
		t.Logf("unchanged: %s in %d calls. %s", r.Verdict, r.Spend.Calls, r.Reason)
		if r.Verdict != result.Pass || r.Spend.Calls > 800 || len(withChange(r, "still_weak")) != 10 {
			t.Error("want a pass in at most 800 calls, with 10 weak cases")
		}
	}
	service.outputs["q0"] = []string{"I cannot tell."}
	if r := eval(t, options{}, s); r.Verdict != result.Fail || !slices.Equal(withChange(r, "newly_failing"), []string{"q0"}) {
		t.Errorf("one broken case: %s", r.Reason)
	}
	service.outputs = recordedOutputs(t, testenv.Data(t, "llm-stability/navigate/gpt-4o-json.jsonl"))
	if r := eval(t, options{}, s); r.Verdict != result.Fail {
		t.Errorf("GPT-4o: %s", r.Reason)
	}
}

func TestSamplesOfAnOldPromptDoNotLowerTheBarForANewOne(t *testing.T) {
	t.Chdir(t.TempDir())
	policy := func(days string) *driftstat.Suite {
		return suiteIn(t, ".", "provider: echo\ntests: [{name: r, prompt: "+days+" days, assert: [contains: "+days+" days]}]")
	}
	must(driftstat.Approve(t.Context(), options{}, policy("30")))(t)
	r := eval(t, options{}, policy("60"))
	if remedy := warned(r.Warnings, "stale_approval"); !strings.Contains(remedy, "on new samples") {
		t.Errorf("the remedy is %q", remedy)
	}
	if renewed := must(driftstat.Approve(t.Context(), options{From: "approved"}, policy("60")))(t); renewed.OK() {
		t.Errorf("renewed: %s", renewed.Reason)
	}
	broken := suiteIn(t, ".", "provider: echo\ntests: [{name: r, prompt: junk, assert: [contains: 30 days]}]")
	if r := eval(t, options{}, broken); !strings.HasSuffix(r.Cases[0].Reason, "; the prompt changed") {
		t.Errorf("the reason is %q", r.Cases[0].Reason)
	}
}

func TestEachNamedTargetHasItsOwnApproval(t *testing.T) {
	s := suiteOf(t, "targets: {one: {provider: echo}, two: {provider: echo}}"+testsYAML(1, wantsGood))
	on := func(target string, rate float64) options {
		return with(options{Targets: []string{target}, Target: coin(1, always(rate))})
	}
	must(driftstat.Approve(t.Context(), on("one", 1), s))(t)
	if r := eval(t, on("two", 1), s); r.Cases[0].Approved != nil {
		t.Error("two is held to the approval of one")
	}
	must(driftstat.Approve(t.Context(), on("two", 0.5), s))(t)
	if r := eval(t, on("two", 0.5), s); r.Verdict != result.Pass {
		t.Errorf("two, unchanged: %s", r.Reason)
	}
	if r := eval(t, on("one", 0.5), s); r.Verdict != result.Fail || !strings.HasSuffix(r.Cases[0].Command, " --target one") {
		t.Errorf("one, fallen: %s %s", r.Reason, r.Cases[0].Command)
	}
}

func TestALoneShardIsNotAddedToAnApproval(t *testing.T) {
	s, log := suiteOf(t, testsYAML(4, wantsGood)), filepath.Join(t.TempDir(), "shard.jsonl")
	approveWith(t, s, pattern(""), 0)
	eval(t, options{Target: pattern(""), Shard: "2/2", Log: log}, s)
	_, err := driftstat.Approve(t.Context(), options{From: log, Add: true}, s)
	wantError(t, err, "is one shard", "driftstat merge")
}

func TestNoApprovalIsOfferedForAMissedLimit(t *testing.T) {
	s := suiteOf(t, testsYAML(1, `assert: [{contains: good}, {latency_ms: {p95: "<60000"}}]`))
	approveWith(t, s, pattern(""), 0)
	slow := sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
		return sampler.Reply{Output: "good", Latency: 90 * time.Second}, nil
	})
	c := eval(t, options{Target: slow}, s).Cases[0]
	if c.Verdict != result.Fail || c.Command != "" || !strings.HasPrefix(c.Reason, "50 of 50 calls missed latency_ms") {
		t.Errorf("%s: %s; %s", c.Verdict, c.Reason, c.Command)
	}
	if approval := must(driftstat.Approve(t.Context(), with(options{Target: slow}), s))(t); approval.OK() {
		t.Error(approval.Reason)
	}
}

func TestSuitesThatShareANameKeepTheirOwnSamples(t *testing.T) {
	t.Chdir(t.TempDir())
	var suites []*driftstat.Suite
	for _, folder := range []string{"bad", "good"} {
		if err := os.Mkdir(folder, 0o777); err != nil {
			t.Fatal(err)
		}
		suites = append(suites, suiteIn(t, folder, "provider: echo\ntests: [{name: a, prompt: "+folder+", "+wantsGood+"}]"))
	}
	good := suites[1]
	wantPerfect := func(how string, passes, samples int) {
		if passes != samples || samples == 0 {
			t.Errorf("%s: %d of %d", how, passes, samples)
		}
	}
	both := must(driftstat.Approve(t.Context(), options{Filter: "a"}, suites...))(t)
	wantPerfect("approved together", both.Cases[1].Passes, both.Cases[1].Samples)

	night := must(driftstat.Eval(t.Context(), options{}, suites...))(t)
	rescored := must(driftstat.Report(t.Context(), options{}, night.Log, good))(t)
	wantPerfect("scored again", rescored.Summary.Passes, rescored.Summary.Samples)

	must(driftstat.Eval(t.Context(), options{}, suites[0]))(t)
	latest := must(driftstat.Approve(t.Context(), options{From: "latest"}, good))(t)
	wantPerfect("from the latest log", latest.Cases[0].Passes, latest.Cases[0].Samples)
}

func TestOldSamplesDoNotRenewACaseThatTheyNoLongerSuit(t *testing.T) {
	for before, after := range map[string]string{
		wantsGood:     "assert: [{contains: better}]",
		`golden: "1"`: `golden: "0.1"`,
	} {
		t.Chdir(t.TempDir())
		o := options{Embedder: angles{}}
		drawn := o
		drawn.Target = rising(0.9)
		must(driftstat.Approve(t.Context(), drawn, suiteIn(t, ".", testsYAML(1, before))))(t)
		o.From = "approved"
		renewed := must(driftstat.Approve(t.Context(), o, suiteIn(t, ".", testsYAML(1, after))))(t)
		if renewed.OK() || !strings.Contains(renewed.Cases[0].Reason, "its old samples") {
			t.Errorf("%s: %s %s", after, renewed.Reason, renewed.Cases[0].Reason)
		}
	}
}

func TestApproveShowsTheOutliersThatSetAThreshold(t *testing.T) {
	model := &scripted{answer: func(r sampler.Request) string {
		if r.Index%7 == 0 {
			return fmt.Sprint("0.25", r.Index, " off topic")
		}
		return fmt.Sprint("0.95", r.Index, " on topic")
	}}
	approval := must(driftstat.Approve(t.Context(), with(options{Target: model}), suiteOf(t, testsYAML(1, `golden: "1"`))))(t)
	if message := warned(approval.Warnings, "false_accepts"); !strings.Contains(message, "off topic") {
		t.Errorf("got %v", approval.Warnings)
	}
}
