package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// A talker gives good answers that vary a little. One in every so many starts with its opening.
type talker struct {
	seed, every    int
	opening, model string
}

func (m talker) Draw(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	random := runtest.Dice(m.seed, r)
	output := fmt.Sprintf("a good answer, of the many that could be given here, is %c", 'a'+random.IntN(9))
	if random.IntN(max(1, m.every)) == 0 {
		output = m.opening + output
	}
	return sampler.Reply{Output: output, Model: m.model}, nil
}

const (
	saysGood = "defaults: {assert: [contains: good]}\n"
	sure     = `"Sure, a good answer, of the many that could be given here, is" opens 100% of answers, and opened 0%`
)

func approvedTalk(t *testing.T, keys string, cases int, approved talker) *driftstat.Suite {
	s := runtest.SuiteOf(t, keys+runtest.TestsYAML(cases, "temperature: 1"))
	runtest.ApproveWith(t, s, approved, 0)
	return s
}

func TestWhatAChangeOfWordingDoes(t *testing.T) {
	for _, c := range []struct {
		name, keys, opening string
		want                result.Verdict
	}{
		{"no change", saysGood, "", result.Pass},
		{"a notice by default", saysGood, "Sure, ", result.Changed},
		{"on_change: fail", saysGood + "on_change: fail\n", "Sure, ", result.Fail},
		{"on_change: ignore", saysGood + "on_change: ignore\n", "Sure, ", result.Pass},
		{"an ignored phrase", saysGood + "ignore: '^Sure,'\n", "Sure, ", result.Pass},
		{"no check and no change", "", "", result.Pass},
		{"no check", "", "Sure, ", result.Fail},
		{"no check, and a notice", "on_change: notice\n", "Sure, ", result.Changed},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := approvedTalk(t, c.keys, 6, talker{model: "old"})
			for _, command := range []func(context.Context, driftstat.Options, ...*driftstat.Suite) (*result.Result, error){
				driftstat.Eval, driftstat.Run,
			} {
				o := driftstat.Options{Target: talker{seed: 1, opening: c.opening, model: "new"}, Log: filepath.Join(t.TempDir(), "log.jsonl")}
				r := runtest.Must(command(t.Context(), o, s))(t)
				said := strings.Contains(r.Reason, sure+". The served model changed from old to new.")
				if changed := c.want != result.Pass; r.Verdict != c.want || said != changed || (r.ApproveCommand != "") != changed {
					t.Errorf("%s: got %s: %s; %q", r.Command, r.Verdict, r.Reason, r.ApproveCommand)
				}
				if hasCheck := strings.HasPrefix(c.keys, saysGood); r.Cases[0].Floor != nil && !hasCheck {
					t.Errorf("%s: a test with no check has a floor", r.Command)
				}
				runtest.SameResult(t, runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, o.Log, nil))(t), r)
			}
		})
	}
}

func TestWordingIsTheSameResumedAndInShards(t *testing.T) {
	s, dir := approvedTalk(t, "", 8, talker{}), t.TempDir()
	o := runtest.With(driftstat.Options{Target: talker{seed: 1, every: 2, opening: "Sure, "}, Samples: 6, Fixed: true})
	whole := runtest.Eval(t, o, s)
	if whole.Verdict != result.Fail || len(whole.Drift.Cases) == 0 {
		t.Fatalf("got %s: %s", whole.Verdict, whole.Reason)
	}
	cut := o
	cut.MaxCalls, cut.Log = 20, filepath.Join(dir, "cut.jsonl")
	if r, err := driftstat.Eval(t.Context(), cut, s); err == nil || r.Drift != nil {
		t.Fatalf("a part of the run was tested: %v", err)
	}
	resumed := runtest.Must(driftstat.Eval(t.Context(), driftstat.Options{Target: o.Target, Resume: cut.Log}))(t)
	runtest.SameResult(t, resumed.Drift, whole.Drift)
	var logs []string
	for i := range 2 {
		o.Shard, o.Log = fmt.Sprintf("%d/2", i+1), filepath.Join(dir, fmt.Sprint(i, ".jsonl"))
		if r := runtest.Eval(t, o, s); r.Drift != nil || !r.OK() {
			t.Errorf("a shard was tested: %s", r.Reason)
		}
		logs = append(logs, o.Log)
	}
	merged := runtest.Must(driftstat.Merge(t.Context(), driftstat.Options{Log: filepath.Join(dir, "all.jsonl")}, logs...))(t)
	runtest.SameResult(t, merged.Drift, whole.Drift)
	if merged.Verdict != result.Fail {
		t.Errorf("merged: %s", merged.Reason)
	}
}

func TestAnswersThatAnApprovalWithholdsAreNoChange(t *testing.T) {
	leaks := talker{every: 3, opening: "Globex says: "}
	s := approvedTalk(t, "defaults: {min_pass_rate: 0.4, assert: [not_contains: Globex]}\n", 10, leaks)
	leaks.seed = 1
	if r := runtest.Eval(t, driftstat.Options{Target: leaks}, s); r.Drift == nil || r.Drift.Changed {
		t.Errorf("got %+v", r.Drift)
	}
}

func TestATestWithNoCheckMustBeAbleToFail(t *testing.T) {
	o := runtest.With(driftstat.Options{Target: talker{seed: 1}})
	for keys, want := range map[string]string{"on_change: ignore\n": "on_change: ignore", "keep_outputs: false\n": "holds no answers"} {
		_, err := driftstat.Eval(t.Context(), o, approvedTalk(t, keys, 3, talker{}))
		runtest.WantError(t, err, "has no check", want)
	}
	lone := approvedTalk(t, "", 1, talker{})
	if r := runtest.Must(driftstat.Run(t.Context(), o, lone))(t); r.Verdict != result.Inconclusive || !strings.Contains(r.Reason, "--samples") {
		t.Errorf("on one answer: %s: %s", r.Verdict, r.Reason)
	}
	o.Samples = 3
	if r := runtest.Must(driftstat.Run(t.Context(), o, lone))(t); r.Verdict != result.Pass {
		t.Errorf("on three: %s: %s", r.Verdict, r.Reason)
	}
}

func TestAFileOfPromptsIsEnough(t *testing.T) {
	t.Chdir(t.TempDir())
	command := func(code int, line string) string {
		t.Helper()
		var out bytes.Buffer
		if got := cli.Run(t.Context(), strings.Fields(line)[1:], strings.NewReader(""), &out, &out); got != code {
			t.Fatalf("%s: exit %d, want %d:\n%s", line, got, code, &out)
		}
		return out.String()
	}
	suggested := func(printed string) string {
		line, _, _ := strings.Cut(printed[strings.Index(printed, "driftstat approve"):], "\n")
		return line
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		_, _ = fmt.Fprintf(w, `{"model":%q,"choices":[{"finish_reason":"stop","message":{"content":"I am %[1]s."}}]}`, asked.Model)
	}))
	defer service.Close()
	t.Setenv("OPENAI_BASE_URL", service.URL)
	t.Setenv("OPENAI_API_KEY", "not-a-real-key")
	runtest.WriteFile(t, ".", "prompts.txt", "Who are you?\nSay hello.\nWhat is new?\n")
	command(0, suggested(command(2, "driftstat eval prompts.txt -p openai -m one")))
	command(0, "driftstat run prompts.txt -p openai -m one")
	command(1, "driftstat compare prompts.txt -p openai -m one -m two")
	command(1, "driftstat run prompts.txt -p openai -m two")
	command(0, suggested(command(1, "driftstat eval prompts.txt -p openai -m two")))
	command(0, "driftstat eval prompts.txt -p openai -m two")
}

func TestBadWordingKeysAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"on_change: warn": "notice, fail or ignore", "ignore: ['(']": "not a valid pattern", "ignore: ['.*']": "every change",
	} {
		_, err := driftstat.LoadSuite(runtest.WriteFile(t, t.TempDir(), "suite.yaml", keys+"\ntests: [{prompt: p}]"))
		runtest.WantError(t, err, "suite.yaml:1", want)
	}
}
