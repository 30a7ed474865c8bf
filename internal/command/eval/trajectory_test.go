package eval_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/agent/mock"
	"github.com/driftstat/driftstat/internal/agent/mock/script"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

const toolSuite = `
provider: %s
model: m
config: {base_url: %q, api_key: k}
tools:
  - name: order
    parameters: {type: object, properties: {id: {type: integer}}}
    results: [{when: {id: 7}, result: {state: shipped}}]
    result: no such order
tests: [{name: a, prompt: Where is order 7?, max_steps: 4, assert: [status: success]}]`

func TestToolLoop(t *testing.T) {
	for name, c := range map[string]struct {
		script, status, output string
		results                []string
		tokens                 int
	}{
		"the results reach the model": {`
- {tool: order, arguments: {id: "7"}, usage: {input: 10, output: 1}}
- {when: '{"state":"shipped"}', text: It has shipped., usage: {input: 20, output: 2}}`,
			"success", "It has shipped.", []string{`{"state":"shipped"}`}, 33},
		"bad calls are answered": {`
- tools: [{tool: order, arguments: {id: 8}}, {tool: refund}]
- Sorry.`, "success", "Sorry.", []string{"no such order", `error: there is no tool "refund"`}, 0},
		"a retry keeps the turns that were paid for": {`
- {tool: order, arguments: {id: 8}}
- {status: 500, retry_after: 1ms}
- {when: no such order, text: Not found.}`, "success", "Not found.", []string{"no such order"}, 0},
		"just enough steps": {"- {tool: order, times: 4}\n- Done.", "success", "Done.", slices.Repeat([]string{"no such order"}, 4), 0},
		"stuck":             {"- {tool: order, times: forever}", "timeout", "", append(slices.Repeat([]string{"no such order"}, 4), ""), 0},
	} {
		for provider, path := range map[string]string{"openai": "/v1", "anthropic": ""} {
			t.Run(provider+" "+name, func(t *testing.T) {
				server := runtest.Must(mock.Serve(runtest.Must(script.Parse(runtest.Must(node.ParseYAML("script.yaml", []byte(c.script)))(t)))(t), mock.Options{}))(t)
				defer func() { _ = server.Close() }()
				s := runtest.SuiteOf(t, fmt.Sprintf(toolSuite, provider, server.URL()+path))
				r := runtest.Must(driftstat.Run(t.Context(), driftstat.Options{Log: filepath.Join(t.TempDir(), "log.jsonl")}, s))(t)
				var reply *sampler.Reply
				if err := runtest.Must(runlog.Open(r.Log))(t).Each(func(r *runlog.Record) error { reply = r.Reply; return nil }); err != nil || reply == nil {
					t.Fatal(err, r.Cases[0].Error)
				}
				var results []string
				for _, step := range reply.Steps {
					results = append(results, step.Result)
				}
				if reply.Status != c.status || reply.Output != c.output || !slices.Equal(results, c.results) || r.OK() != (c.status == "success") {
					t.Errorf("got %+v, %s", reply, r.Verdict)
				}
				if c.tokens > 0 && reply.Usage.Total() != c.tokens {
					t.Errorf("got %+v, want %d tokens", reply.Usage, c.tokens)
				}
			})
		}
	}
}

func TestLaterSamplesAreHeldToTheCalibratedTrajectory(t *testing.T) {
	// One sample in 59 that runs away is within epsilon, and must not set the limits.
	calibrated := runtest.Agent(func(i int) (int, string) {
		if i == 9 {
			return 40, "lost"
		}
		return 3 + i%2, "pass"
	})
	for _, c := range []struct {
		keys, status string
		steps        int
		failed       string
	}{
		{"", "PASS", 6, ""},
		{"", "pass", 7, "max_steps"},
		{"", "timeout", 4, "status"},
		{"step_factor: 2", "pass", 8, ""},
		{"assert: [max_steps: 50]", "pass", 50, ""},
		{"assert: [status: [pass, timeout]]", "timeout", 4, ""},
	} {
		s := runtest.SuiteOf(t, "tests: [{name: a, prompt: p, require: [uses_tool: look], "+c.keys+"}]")
		run := func(target sampler.Target) driftstat.Options {
			return driftstat.Options{Target: target, Log: filepath.Join(t.TempDir(), "log.jsonl")}
		}
		if r := runtest.Must(driftstat.Calibrate(t.Context(), run(calibrated), s))(t); r.Cases[0].Good != 59 || len(r.Warnings) > 0 {
			t.Fatalf("got %+v", r)
		}
		r := runtest.Must(driftstat.Eval(t.Context(), run(runtest.Agent(func(int) (int, string) { return c.steps, c.status })), s))(t)
		failed := ""
		for _, f := range r.Cases[0].Failures {
			failed += strings.Fields(f.Check)[0]
		}
		if failed != c.failed || r.OK() != (c.failed == "") {
			t.Errorf("%+v: failed %q, %s", c, failed, r.Verdict)
		}
	}
}

func TestComparisonOfStepsAndPaths(t *testing.T) {
	file := func(paths ...string) string {
		path, lines := filepath.Join(t.TempDir(), "samples.jsonl"), ""
		for _, steps := range paths {
			lines += `{"case": "a", "pass": true, "steps": [` + steps + "]}\n"
		}
		if err := os.WriteFile(path, []byte(lines), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const one, two, three = `"GO /a"`, `"GO /a", {"action": "READ"}`, `"GO /b", "READ", "READ"`
	r := runtest.Must(driftstat.CompareFiles(t.Context(), driftstat.Options{NoShift: true}, nil, file(one, one, two, two), file(two, three, three, three)))(t)
	// scipy.stats.ttest_ind([2, 3, 3, 3], [1, 1, 2, 2], equal_var=False).confidence_interval(0.9)
	if d := r.Steps.Difference; fmt.Sprintf("%.4f %.4f %.4f", d.Value, d.Low, d.High) != "1.2500 0.5052 1.9948" {
		t.Errorf("got %+v", d)
	}
	// Three of eight samples fall on one side of four in C(4,3)/C(8,3) of the splits, and two in C(4,2)/C(8,2).
	c := r.Cases[0].Trajectory
	if got := fmt.Sprintf("%.4v %.4v", c.Appeared, c.Vanished); got != "[{[GO READ READ] 0003 0.07143}] [{[GO] 0002 0.2143}]" {
		t.Errorf("got %s", got)
	}
}

func scriptedSuite(t *testing.T, replies, keys string) *driftstat.Suite {
	server := runtest.Must(mock.Serve(runtest.Must(script.Parse(runtest.Must(node.ParseYAML("script.yaml", []byte(replies)))(t)))(t), mock.Options{}))(t)
	t.Cleanup(func() { _ = server.Close() })
	return runtest.SuiteOf(t, fmt.Sprintf(`
provider: openai
model: m
prices: {m: {input: 1000000, output: 0}}
config: {base_url: %s/v1}
tools: [{name: look, result: nothing}, {name: delete, result: gone}]
tests: [{prompt: p, %s}]`, server.URL(), keys))
}

func TestChecksSeeEveryStepOfAToolLoop(t *testing.T) {
	const forbidden = "require: [never_uses_tool: delete]"
	for name, c := range map[string]struct {
		replies, keys string
		want          result.Verdict
		calls         int
		cost          float64
	}{
		"past the default limit": {"- {tool: look, times: forever, usage: {input: 1}}", "assert: [max_steps: 12]", result.Fail, 13, 13},
		"past the limit":         {"- {tools: [{tool: look}, {tool: delete}], usage: {input: 1}}", "max_steps: 1, " + forbidden, result.Fail, 1, 1},
		"before an error":        {"- {tool: delete, usage: {input: 1}}\n- {status: 400}", forbidden, result.Fail, 2, 1},
		"an error alone":         {"- {tool: look, usage: {input: 1}}\n- {status: 400}", forbidden, result.Error, 4, 1}, // two more draws find the script used up,
	} {
		r := runtest.Must(driftstat.Run(t.Context(), driftstat.Options{Log: os.DevNull}, scriptedSuite(t, c.replies, c.keys)))(t)
		if r.Verdict != c.want || r.Spend.Calls != c.calls || *r.Spend.CostUSD != c.cost {
			t.Errorf("%s: %s after %d calls and $%v", name, r.Verdict, r.Spend.Calls, *r.Spend.CostUSD)
		}
	}
	_, err := driftstat.Run(t.Context(), driftstat.Options{Log: os.DevNull}, scriptedSuite(t, "- Hello.", "max_steps: 3, assert: [max_steps: 5]"))
	if !strings.Contains(fmt.Sprint(err), "cannot fail") {
		t.Errorf("got %v", err)
	}
}

func TestABudgetCountsEveryTurn(t *testing.T) {
	s := scriptedSuite(t, "- {tool: look, times: forever}", "max_steps: 3, assert: [status: timeout]")
	if r, err := driftstat.Eval(t.Context(), driftstat.Options{Log: os.DevNull, MaxCalls: 7, Concurrency: 1}, s); err == nil || r.Spend.Calls != 8 {
		t.Errorf("%v after %d calls; want two loops of four", err, r.Spend.Calls)
	}
}

func TestCalibratedStepsLeaveSimilarityTheOnlyCheckOfARun(t *testing.T) {
	answering := func(output string) driftstat.Options {
		return runtest.With(driftstat.Options{Samples: 1, Target: sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
			return sampler.Reply{Output: output, Status: "done"}, nil
		})})
	}
	s := runtest.SuiteOf(t, `tests: [{prompt: p, golden: "1"}]`)
	runtest.Must(driftstat.Calibrate(t.Context(), answering("0.9"), s))(t)
	if r := runtest.Must(driftstat.Run(t.Context(), answering("0.1"), s))(t); r.Verdict != result.Fail {
		t.Errorf("got %s", r.Verdict)
	}
}
