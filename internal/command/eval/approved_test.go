package eval_test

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

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// served makes a target say which model it is.
func served(model string, target *runtest.Scripted) sampler.Target {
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
	s := runtest.SuiteIn(t, dir, runtest.TestsYAML(4, runtest.WantsGood))
	runtest.ApproveWith(t, s, served("v1", runtest.Coin(1, ratesByName(map[string]float64{"c1": 0.5, "c2": 0.3}))), 0)

	r := runtest.Eval(t, driftstat.Options{Target: served("v1", runtest.Coin(2, ratesByName(map[string]float64{"c1": 0.5, "c2": 0.3})))}, s)
	if r.Verdict != result.Pass || !strings.HasSuffix(r.Reason, "Still weak, as approved: 2 cases.") {
		t.Errorf("unchanged: %s: %s", r.Verdict, r.Reason)
	}

	// c4 is new, so its minimum holds it.
	s = runtest.SuiteIn(t, dir, runtest.TestsYAML(5, runtest.WantsGood))
	log := filepath.Join(dir, "night.jsonl")
	r = runtest.Eval(t, driftstat.Options{Log: log, Target: served("v2", runtest.Coin(3, ratesByName(map[string]float64{"c0": 0.4, "c1": 0.5, "c4": 0.4})))}, s)
	if err := os.Remove(filepath.Join(dir, "suite.baseline.json")); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*result.Result{r, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, log, nil))(t)} {
		var got []string
		for _, c := range r.Cases {
			got = append(got, fmt.Sprint(c.Verdict, " ", c.Gate, " ", c.Change))
		}
		want := []string{"fail approved newly_failing", "pass approved still_weak", "pass approved ", "pass approved ", "fail adaptive "}
		if !slices.Equal(got, want) || runtest.Warned(r.Warnings, "not_approved") == "" {
			t.Errorf("got %q", got)
		}
		broken := r.Cases[0]
		if !strings.Contains(broken.Reason, "% now, 100% when approved on ") ||
			!strings.HasSuffix(broken.Reason, "; the served model changed from v1 to v2") || !strings.HasSuffix(broken.Command, `--filter '^c0$'`) {
			t.Errorf("%s\n%s", broken.Reason, broken.Command)
		}
	}
}

func TestATypedGateOutranksAnApproval(t *testing.T) {
	dir := t.TempDir()
	weak := runtest.Coin(1, runtest.Always(0.5))
	runtest.ApproveWith(t, runtest.SuiteIn(t, dir, runtest.TestsYAML(2, runtest.WantsGood)), weak, 0)
	for _, tt := range []struct {
		typed, flag string
		want        result.Verdict
	}{
		{"", "", result.Pass},
		{"adaptive", "", result.Pass},
		{"statistical", "", result.Pass},
		{"observed", "", result.Fail},
		{"", "observed", result.Fail},
		{"observed", "adaptive", result.Pass},
	} {
		defaults := ""
		if tt.typed != "" {
			defaults = "defaults: {gate: " + tt.typed + "}"
		}
		if r := runtest.Eval(t, driftstat.Options{Target: runtest.Coin(2, runtest.Always(0.5)), Gate: tt.flag}, runtest.SuiteIn(t, dir, defaults+runtest.TestsYAML(2, runtest.WantsGood))); r.Verdict != tt.want {
			t.Errorf("%q under --gate %q: %s", tt.typed, tt.flag, r.Reason)
		}
	}
}

func TestRunDrawsAnApprovedCaseAgain(t *testing.T) {
	// A slip in the perfect case beside a pass in the hopeless one is so rare that the wording would differ.
	s := runtest.SuiteOf(t, "on_change: ignore\n"+runtest.TestsYAML(3, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Coin(1, ratesByName(map[string]float64{"c1": 0.7, "c2": 0.05})), 0)
	run := func(target *runtest.Scripted) *result.Result {
		return runtest.Must(driftstat.Run(t.Context(), runtest.With(driftstat.Options{Target: target}), s))(t)
	}
	r := run(&runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "bad", false: "good"}[r.Index == 0 && r.Case == "c0"]
	}})
	if r.Verdict != result.Pass || runtest.Brief(r.Cases[0]) != "pass 1/2" || r.Cases[2].Samples != 1 {
		t.Errorf("one slip: %s; %s", r.Reason, runtest.Brief(r.Cases[0]))
	}
	r = run(runtest.Coin(1, runtest.Always(0)))
	if runtest.Brief(r.Cases[0]) != "fail 0/2" || r.Cases[1].Verdict != result.Fail || r.Cases[1].Samples < 4 || r.Cases[2].Samples != 1 {
		t.Errorf("all dead: %s, %s, %s", runtest.Brief(r.Cases[0]), runtest.Brief(r.Cases[1]), runtest.Brief(r.Cases[2]))
	}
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
		s.random[name] = runtest.Dice(1, sampler.Request{Case: name})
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
		outputs: runtest.RecordedOutputs(t, testenv.Data(t, "llm-stability/navigate/gpt-3.5-turbo.jsonl")),
		random:  map[string]*rand.Rand{},
	}
	server := httptest.NewServer(service)
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	s := runtest.SuiteIn(t, dir, `
provider: openai
model: m
defaults:
  samples: 5
  assert: [{matches: '\b{{right}}\b'}, {not_matches: '\b{{wrong}}\b'}]
tests: cases.jsonl
`)
	runtest.ApproveWith(t, s, nil, 0)
	withChange := func(r *result.Result, change string) (names []string) {
		for _, c := range r.Cases {
			if string(c.Change) == change {
				names = append(names, c.Name)
			}
		}
		return names
	}
	for range 5 {
		r := runtest.Eval(t, driftstat.Options{}, s)
		t.Logf("unchanged: %s in %d calls. %s", r.Verdict, r.Spend.Calls, r.Reason)
		if r.Verdict != result.Pass || r.Spend.Calls > 800 || len(withChange(r, "still_weak")) != 10 {
			t.Error("want a pass in at most 800 calls, with 10 weak cases")
		}
	}
	service.outputs["q0"] = []string{"I cannot tell."}
	if r := runtest.Eval(t, driftstat.Options{}, s); r.Verdict != result.Fail || !slices.Equal(withChange(r, "newly_failing"), []string{"q0"}) {
		t.Errorf("one broken case: %s", r.Reason)
	}
	service.outputs = runtest.RecordedOutputs(t, testenv.Data(t, "llm-stability/navigate/gpt-4o-json.jsonl"))
	if r := runtest.Eval(t, driftstat.Options{}, s); r.Verdict != result.Fail {
		t.Errorf("GPT-4o: %s", r.Reason)
	}
}

func TestSamplesOfAnOldPromptDoNotLowerTheBarForANewOne(t *testing.T) {
	t.Chdir(t.TempDir())
	policy := func(days string) *driftstat.Suite {
		return runtest.SuiteIn(t, ".", "provider: echo\ntests: [{name: r, prompt: "+days+" days, assert: [contains: "+days+" days]}]")
	}
	runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{}, policy("30")))(t)
	_, err := driftstat.Eval(t.Context(), driftstat.Options{}, policy("60"))
	runtest.WantError(t, err, "most of its approved outputs fail it now", "--new")
	if renewed := runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{From: "approved"}, policy("60")))(t); renewed.OK() {
		t.Errorf("renewed: %s", renewed.Reason)
	}
	broken := runtest.SuiteIn(t, ".", "provider: echo\ntests: [{name: r, prompt: junk, assert: [contains: 30 days]}]")
	if r := runtest.Eval(t, driftstat.Options{}, broken); !strings.HasSuffix(r.Cases[0].Reason, "; the prompt changed") {
		t.Errorf("the reason is %q", r.Cases[0].Reason)
	}
}

func TestEachNamedTargetHasItsOwnApproval(t *testing.T) {
	s := runtest.SuiteOf(t, "targets: {one: {provider: echo}, two: {provider: echo}}"+runtest.TestsYAML(1, runtest.WantsGood))
	on := func(target string, rate float64) driftstat.Options {
		return runtest.With(driftstat.Options{Targets: []string{target}, Target: runtest.Coin(1, runtest.Always(rate))})
	}
	runtest.Must(driftstat.Approve(t.Context(), on("one", 1), s))(t)
	if r := runtest.Eval(t, on("two", 1), s); r.Cases[0].Approved != nil {
		t.Error("two is held to the approval of one")
	}
	runtest.Must(driftstat.Approve(t.Context(), on("two", 0.5), s))(t)
	if r := runtest.Eval(t, on("two", 0.5), s); r.Verdict != result.Pass {
		t.Errorf("two, unchanged: %s", r.Reason)
	}
	if r := runtest.Eval(t, on("one", 0.5), s); r.Verdict != result.Fail || !strings.HasSuffix(r.Cases[0].Command, " --target one") {
		t.Errorf("one, fallen: %s %s", r.Reason, r.Cases[0].Command)
	}
}

func TestALoneShardIsNotAddedToAnApproval(t *testing.T) {
	s, log := runtest.SuiteOf(t, runtest.TestsYAML(4, runtest.WantsGood)), filepath.Join(t.TempDir(), "shard.jsonl")
	runtest.ApproveWith(t, s, runtest.Pattern(""), 0)
	runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(""), Shard: "2/2", Log: log}, s)
	_, err := driftstat.Approve(t.Context(), driftstat.Options{From: log, Add: true}, s)
	runtest.WantError(t, err, "is one shard", "driftstat merge")
}

func TestNoApprovalIsOfferedForAMissedLimit(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(1, `assert: [{contains: good}, {latency_ms: {p95: "<60000"}}]`))
	runtest.ApproveWith(t, s, runtest.Pattern(""), 0)
	slow := sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
		return sampler.Reply{Output: "good", Latency: 90 * time.Second}, nil
	})
	c := runtest.Eval(t, driftstat.Options{Target: slow}, s).Cases[0]
	if c.Verdict != result.Fail || c.Command != "" || !strings.HasPrefix(c.Reason, "50 of 50 calls missed latency_ms") {
		t.Errorf("%s: %s; %s", c.Verdict, c.Reason, c.Command)
	}
	if approval := runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: slow}), s))(t); approval.OK() {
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
		suites = append(suites, runtest.SuiteIn(t, folder, "provider: echo\ntests: [{name: a, prompt: "+folder+", "+runtest.WantsGood+"}]"))
	}
	good := suites[1]
	wantPerfect := func(how string, passes, samples int) {
		if passes != samples || samples == 0 {
			t.Errorf("%s: %d of %d", how, passes, samples)
		}
	}
	both := runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{Filter: "a"}, suites...))(t)
	wantPerfect("approved together", both.Cases[1].Passes, both.Cases[1].Samples)

	night := runtest.Must(driftstat.Eval(t.Context(), driftstat.Options{}, suites...))(t)
	rescored := runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, night.Log, good))(t)
	wantPerfect("scored again", rescored.Summary.Passes, rescored.Summary.Samples)

	runtest.Must(driftstat.Eval(t.Context(), driftstat.Options{}, suites[0]))(t)
	latest := runtest.Must(driftstat.Approve(t.Context(), driftstat.Options{From: "latest"}, good))(t)
	wantPerfect("from the latest log", latest.Cases[0].Passes, latest.Cases[0].Samples)
}

func TestOldSamplesDoNotRenewACaseThatTheyNoLongerSuit(t *testing.T) {
	for before, after := range map[string]string{
		runtest.WantsGood: "assert: [{contains: better}]",
		`golden: "1"`:     `golden: "0.1"`,
	} {
		t.Chdir(t.TempDir())
		o := driftstat.Options{Embedder: runtest.Angles{}}
		drawn := o
		drawn.Target = runtest.Rising(0.9)
		runtest.Must(driftstat.Approve(t.Context(), drawn, runtest.SuiteIn(t, ".", runtest.TestsYAML(1, before))))(t)
		o.From = "approved"
		renewed := runtest.Must(driftstat.Approve(t.Context(), o, runtest.SuiteIn(t, ".", runtest.TestsYAML(1, after))))(t)
		if renewed.OK() || !strings.Contains(renewed.Cases[0].Reason, "its approved outputs") {
			t.Errorf("%s: %s %s", after, renewed.Reason, renewed.Cases[0].Reason)
		}
	}
}

func TestAWeakCaseIsFixedOnlyWhenShownAboveItsMinimum(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(12, runtest.WantsGood))
	runtest.ApproveWith(t, s, runtest.Pattern(runtest.Tally(48, 60)), 60)
	for passes, want := range map[int]result.Change{60: result.Fixed, 57: "", 50: result.StillWeak} {
		r := runtest.Eval(t, driftstat.Options{Target: runtest.Pattern(runtest.Tally(passes, 60)), Samples: 60, Fixed: true}, s)
		if got := r.Cases[0].Change; got != want {
			t.Errorf("%d of 60 is %q", passes, got)
		}
	}
}

func TestATypedMinimumThatTheApprovalMetStillBinds(t *testing.T) {
	slips := runtest.Pattern(strings.Repeat(runtest.Tally(16, 17), 30))
	for _, tt := range []struct {
		minimum  string
		approved *runtest.Scripted
		want     result.Verdict
	}{
		{"0.99", runtest.Pattern(""), result.Fail},
		{"1", runtest.Pattern(""), result.Fail},
		{"0.9", runtest.Pattern(""), result.Pass},
		{"0.99", slips, result.Pass},
	} {
		s := runtest.SuiteOf(t, runtest.TestsYAML(1, runtest.WantsGood+", min_pass_rate: "+tt.minimum))
		runtest.ApproveWith(t, s, tt.approved, 0)
		if r := runtest.Eval(t, driftstat.Options{Target: slips}, s); r.Verdict != tt.want {
			t.Errorf("94%% under %s: %s: %s", tt.minimum, r.Verdict, r.Reason)
		}
		if again := runtest.Must(driftstat.Approve(t.Context(), runtest.With(driftstat.Options{Target: slips}), s))(t); again.OK() != (tt.want == result.Pass) {
			t.Errorf("approving 94%% under %s: %s", tt.minimum, again.Reason)
		}
	}
}

func TestARunInWhichNothingCanFailDoesNotPass(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(3, runtest.WantsGood))
	dead := runtest.With(driftstat.Options{Target: runtest.Coin(1, ratesByName(map[string]float64{"c0": 0}))})
	runtest.Must(driftstat.Approve(t.Context(), dead, s))(t)
	for filter, want := range map[string]result.Verdict{"": result.Pass, "c0": result.Inconclusive} {
		dead.Filter = filter
		for _, command := range []func(context.Context, driftstat.Options, ...*driftstat.Suite) (*result.Result, error){driftstat.Eval, driftstat.Run} {
			if r := runtest.Must(command(t.Context(), dead, s))(t); r.Verdict != want {
				t.Errorf("%s --filter %q: %s: %s", r.Command, filter, r.Verdict, r.Reason)
			}
		}
	}
}

func TestASuiteThatIsNotApprovedSaysSo(t *testing.T) {
	s := runtest.SuiteOf(t, runtest.TestsYAML(2, runtest.WantsGood))
	says := func() bool {
		return strings.Contains(runtest.Eval(t, driftstat.Options{Target: runtest.Pattern("")}, s).Reason, "driftstat approve")
	}
	before := says()
	if runtest.ApproveWith(t, s, runtest.Pattern(""), 0); !before || says() {
		t.Errorf("before approving, it says so: %v", before)
	}
}
