package approve_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// A shell runs commands in a project whose model is served on loopback. The
// model passes a prompt at the rate that it is given for it, or else always.
type shell struct {
	*project
	rates atomic.Pointer[map[string]float64]
	calls atomic.Int64
	// said holds all that the last command said.
	said string
}

func newShell(t *testing.T, cases int) *shell {
	s := &shell{project: newProject(t, promptsYAML(0, cases))}
	s.answerAt(nil)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	return s
}

func promptsYAML(from, to int) string {
	yaml := "provider: openai\nmodel: m\ndefaults: {samples: 20, assert: [{contains: good}]}\ntests:\n"
	for i := from; i < to; i++ {
		yaml += fmt.Sprintf("- {name: c%d, prompt: '%d'}\n", i, i)
	}
	return yaml
}

func (s *shell) answerAt(rates map[string]float64) { s.rates.Store(&rates) }

func (s *shell) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []sampler.Message }
	_ = json.NewDecoder(r.Body).Decode(&request)
	answer := "good"
	rate, isGiven := (*s.rates.Load())[request.Messages[0].Content]
	if call := s.calls.Add(1); isGiven && runtest.Dice(int(call), sampler.Request{}).Float64() >= rate {
		answer = "bad"
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}]}`, answer)
}

// run runs a command whose words have no spaces, and returns the calls that it made.
func (s *shell) run(wantExit int, command string) int64 {
	s.Helper()
	before := s.calls.Load()
	var out bytes.Buffer
	words := strings.Fields(strings.ReplaceAll(command, "'", ""))
	exit := cli.Run(s.Context(), append(words[1:], "--json"), nil, &out, &out)
	if s.said = out.String(); exit != wantExit {
		s.Fatalf("%s exits %d, not %d:\n%.3000s", command, exit, wantExit, s.said)
	}
	return s.calls.Load() - before
}

// suggested returns the first command that the last one suggested.
func (s *shell) suggested() string {
	s.Helper()
	found := regexp.MustCompile(`: "?((?:driftstat approve|mv) [^"\n]+)`).FindStringSubmatch(s.said)
	if found == nil {
		s.Fatalf("no command is suggested in:\n%.3000s", s.said)
	}
	return found[1]
}

func TestAWorseCaseMustBeNamed(t *testing.T) {
	s := newShell(t, 3)
	s.run(0, "driftstat approve suite.yaml")
	s.answerAt(map[string]float64{"0": 0})
	s.run(1, "driftstat approve suite.yaml")
	naming := s.suggested()
	s.wantApproved("c0 24/24, c1 24/24, c2 24/24")
	s.run(1, "driftstat eval suite.yaml")
	if calls := s.run(0, naming); calls != 0 {
		t.Errorf("%s made %d calls", naming, calls)
	}
	s.wantApproved("c0 0/96, c1 24/24, c2 24/24")
	s.run(0, "driftstat eval suite.yaml")
}

func TestAFallOfAllCasesMustBeNamedToo(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(10, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	fallen := driftstat.Options{Target: runtest.Pattern(strings.Repeat(runtest.Tally(14, 15), 16))}
	for _, yaml := range []string{runtest.WantsGood, "assert: [{contains: goo}]"} {
		p.edit(runtest.TestsYAML(10, yaml))
		a := p.approve(fallen)
		if a.OK() || len(a.Baselines) > 0 || !strings.Contains(a.Cases[0].Reason, "worse together") {
			t.Errorf("%s: %s", yaml, a.Reason)
		}
	}
	fallen.Filter = "."
	if a := p.approve(fallen); !a.OK() {
		t.Error(a.Reason)
	}
}

func TestARefusedRunReplacesNoApproval(t *testing.T) {
	for name, rates := range map[string][2]func(string) float64{
		"a fall of the suite": {runtest.Always(0.75), runtest.Always(0.55)},
		"one dead case":       {runtest.Always(1), runtest.OneAt(0, 1)},
	} {
		p := newProject(t, runtest.TestsYAML(300, runtest.WantsGood))
		p.approve(driftstat.Options{Target: runtest.Coin(1, rates[0]), Samples: 2})
		committed := p.file("suite.baseline.json")
		if a := p.approve(driftstat.Options{Target: runtest.Coin(2, rates[1]), Samples: 2}); a.OK() || p.file("suite.baseline.json") != committed {
			t.Errorf("%s: %s", name, a.Reason)
		}
		if a := p.approve(driftstat.Options{Target: runtest.Coin(3, rates[0]), Samples: 2}); !a.OK() {
			t.Errorf("unchanged, after %s: %s", name, a.Reason)
		}
	}
}

func TestAFirstApprovalIsRefusedIfMostCasesAreDead(t *testing.T) {
	s := newShell(t, 3)
	s.answerAt(map[string]float64{"0": 0, "1": 0})
	s.run(1, "driftstat approve suite.yaml")
	s.wantApproved("")
	s.run(0, s.suggested())
	s.wantApproved("c0 0/96, c1 0/96, c2 24/24")
}

func TestAnUnchangedCaseKeepsALargerApproval(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern(""), Samples: 300})
	p.night(driftstat.Options{Target: runtest.Pattern("")})
	committed := p.file("suite.baseline.json")
	if a := p.approve(driftstat.Options{From: "latest"}); !a.OK() || p.file("suite.baseline.json") != committed {
		t.Errorf("from a night: %s", a.Reason)
	}
	// Its answers may have been reworded, so the outputs are renewed.
	p.approve(driftstat.Options{Target: runtest.Constant("good again")})
	if p.wantApproved("c0 300/300"); p.baseline().Approvals["c0"].Outputs.Typical() != "good again" {
		t.Error("it stores the old outputs")
	}
	p.edit(strings.Replace(runtest.TestsYAML(1, runtest.WantsGood), "prompt: p", "prompt: q", 1))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	p.wantApproved("c0 60/60")
}

func TestNewApprovesOnlyWhatHasNoApproval(t *testing.T) {
	s := newShell(t, 2)
	s.run(0, "driftstat approve suite.yaml")
	s.edit(promptsYAML(0, 4))
	s.run(0, "driftstat eval suite.yaml")
	if calls := s.run(0, s.suggested()); calls != 48 {
		t.Errorf("two new cases took %d calls", calls)
	}
	if calls := s.run(0, "driftstat approve suite.yaml --new"); calls != 0 || !strings.Contains(s.said, "nothing to change") {
		t.Errorf("no new case took %d calls: %s", calls, s.said)
	}
	s.wantApproved("c0 24/24, c1 24/24, c2 24/24, c3 24/24")
}

func TestNewIsResumedWithItsOwnCases(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(3, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern(""), Filter: "c0"})
	broken := patterns(map[string]string{"c2": strings.Repeat("e", 60)})
	a := p.approve(driftstat.Options{Target: broken, New: true})
	p.wantApproved("c0 60/60, c1 60/60")
	p.approve(driftstat.Options{Target: runtest.Pattern(""), Resume: a.Log, RetryErrors: true})
	p.wantApproved("c0 60/60, c1 60/60, c2 60/60")
}

func TestAnApprovalWithoutATestIsRefusedUntilItIsPruned(t *testing.T) {
	s := newShell(t, 4)
	s.run(0, "driftstat approve suite.yaml")
	s.edit(promptsYAML(2, 4))
	s.run(0, "driftstat approve suite.yaml")
	for _, command := range []string{"driftstat run suite.yaml", "driftstat eval suite.yaml --filter c3"} {
		if calls := s.run(2, command); calls != 0 || !strings.Contains(s.said, "(c0, c1)") {
			t.Errorf("%s made %d calls: %s", command, calls, s.said)
		}
	}
	if calls := s.run(0, s.suggested()); calls != 0 {
		t.Errorf("pruning made %d calls", calls)
	}
	s.wantApproved("c2 24/24, c3 24/24")
	s.run(0, "driftstat eval suite.yaml")
}

func TestAnUnnamedTestKeepsItsApprovalWhenTheSharedPromptChanges(t *testing.T) {
	suite := func(prompt string) string {
		return "prompt: '" + prompt + "'\ndefaults: {golden: '{{answer}}'}\ntests: [{vars: {question: a, answer: '1'}}]"
	}
	p := newProject(t, suite("{{question}}"))
	night := driftstat.Options{Target: runtest.Rising(0.95)}
	p.approve(night)
	for _, prompt := range []string{"Be brief. {{question}}", "{{question}} Hint: {{answer}}"} {
		p.edit(suite(prompt))
		p.wantHeld(p.night(night))
	}
}

func TestABaselineThatWasLeftBehindIsRefused(t *testing.T) {
	for _, moved := range []string{"shop.yaml", "evals/suite.yaml"} {
		s := newShell(t, 2)
		s.run(0, "driftstat approve suite.yaml")
		runtest.Must(0, os.Mkdir("evals", 0o777))(t)

		// A copy is another suite.
		runtest.WriteFile(t, ".", moved, s.file("suite.yaml"))
		s.run(0, "driftstat eval "+moved)
		runtest.Must(0, os.Remove("suite.yaml"))(t)
		s.run(2, "driftstat approve "+moved)
		s.run(2, "driftstat eval "+moved)
		mv := strings.Fields(s.suggested())
		runtest.Must(0, os.Rename(mv[1], mv[2]))(t)
		if s.run(0, "driftstat eval "+moved); !strings.Contains(s.said, `"gate": "approved"`) {
			t.Errorf("%s is not held to its approval", moved)
		}
	}
}

func TestTheCommandThatARedRunGivesApprovesIt(t *testing.T) {
	s := newShell(t, 3)
	s.run(0, "driftstat approve suite.yaml")
	s.answerAt(map[string]float64{"0": 0.1, "1": 0.1, "2": 0.1})
	s.run(1, "driftstat eval suite.yaml")
	var red result.Result
	if err := json.NewDecoder(strings.NewReader(s.said[strings.Index(s.said, "{"):])).Decode(&red); err != nil {
		t.Fatal(err)
	}
	for _, c := range red.Cases {
		s.run(0, c.Command)
	}
}

func TestApprovalsFromBeforeTheTargetsWereNamedArePrunedToo(t *testing.T) {
	s := newShell(t, 2)
	s.run(0, "driftstat approve suite.yaml")
	s.edit("targets: {one: {model: m}, two: {model: n}}\n" + promptsYAML(1, 2))
	s.run(2, "driftstat eval suite.yaml")
	s.run(0, s.suggested())
	s.run(0, "driftstat eval suite.yaml")
}

func TestAReplayedNightApprovesOnlyItsFirstRound(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	log := p.night(driftstat.Options{Target: runtest.Pattern("xx")}).Log
	p.approve(driftstat.Options{Replay: log})
	p.wantApproved("c0 16/18")
}

func TestAFallThatNoPassRateShowsMustBeNamedToo(t *testing.T) {
	answering := func(output, finish string) sampler.Target {
		return targetFunc(func(sampler.Request) sampler.Reply { return sampler.Reply{Output: output, Finish: finish} })
	}
	const scored = "assert: [{is_json: true}], scores: {q: {jq: .q}}"
	for want, tt := range map[string]struct {
		keys        string
		good, worse sampler.Target
	}{
		"q fell from 0.80 to 0.10": {scored, answering(`{"q": 0.8}`, ""), answering(`{"q": 0.1}`, "")},
		"cut short":                {runtest.WantsGood, answering("good", ""), answering("good", "length")},
		"read like refusals":       {"tags: [bare]", answering("We ship.", ""), answering("Sorry, no.", "")},
	} {
		p := newProject(t, runtest.TestsYAML(2, tt.keys))
		p.approve(driftstat.Options{Target: tt.good})
		committed := p.file("suite.baseline.json")
		a := p.approve(driftstat.Options{Target: tt.worse})
		if a.OK() || !strings.Contains(a.Cases[0].Reason, want) {
			t.Errorf("want %q, got %s %s", want, a.Reason, a.Cases[0].Reason)
		}
		if added := p.approve(driftstat.Options{From: a.Log, Add: true}); added.OK() || p.file("suite.baseline.json") != committed {
			t.Errorf("%s, added: %s", want, added.Reason)
		}
		if red := p.night(driftstat.Options{Target: tt.worse}); !strings.Contains(red.ApproveCommand, "--filter .") {
			t.Errorf("%s: eval suggests %q", want, red.ApproveCommand)
		}
		if named := p.approve(driftstat.Options{From: a.Log, Filter: "."}); !named.OK() {
			t.Errorf("%s, named: %s", want, named.Reason)
		}
	}
}

func TestAChangeOfWordingAloneNeedsNoNaming(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, "tags: [bare]"))
	p.approve(driftstat.Options{Target: runtest.Constant("We ship worldwide.")})
	if a := p.approve(driftstat.Options{Target: runtest.Constant("Yes, to every country.")}); !a.OK() {
		t.Error(a.Reason)
	}
}
