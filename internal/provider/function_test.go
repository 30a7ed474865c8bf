package provider

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/sampler"
)

const pythonApp = `
import json, os
class Refused(Exception):
    def __init__(self, status): self.status_code = status
def gives(prompt): return json.loads(prompt)
def raises(prompt): raise Refused(int(prompt))
def sees(**everything): return everything
def leaks():
    print("key", os.environ["SHOP_API_KEY"])
    raise ValueError(os.environ["SHOP_API_KEY"])
def needs(question): pass
def mode(): return os.environ.get("MODE")
`

const nodeApp = `
export const gives = ({ prompt }) => JSON.parse(prompt);
export async function raises({ prompt }) { throw Object.assign(new Error("refused"), { status: Number(prompt) }); }
export const sees = (everything) => everything;
export function forgets() {}
`

func functionSuite(t *testing.T, source string) *suite.Suite {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"app.py": pythonApp, "app.mjs": nodeApp, "suite.yaml": source} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, program := range []string{"python3", "node"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	s, err := suite.Load(filepath.Join(dir, "suite.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func tryFunction(t *testing.T, function, check string) (sampler.Target, error) {
	t.Helper()
	provider := "python"
	if strings.Contains(function, ".mjs") {
		provider = "node"
	}
	ctx, stop := worker.WithPool(t.Context())
	t.Cleanup(stop)
	return OpenTarget(ctx, functionSuite(t, "provider: "+provider+"\nmodel: m\nconfig: {function: '"+function+"'}\n"+
		"tests: [{name: a, prompt: Hi, assert: ["+check+"]}]"))
}

func openFunction(t *testing.T, function string) sampler.Target {
	t.Helper()
	target, err := tryFunction(t, function, "not_empty: true")
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestWhatAFunctionReturns(t *testing.T) {
	const whole = `{"output": "Done", "status": "success", "steps": [{"action": "f"}], "context": ["a"], "cost_usd": 0.5}`
	for _, file := range []string{"app.py", "app.mjs"} {
		target := openFunction(t, file+":gives")
		for returned, want := range map[string]string{
			`"<think>Hm</think> Yes"`:                      `{"output": "Yes", "reasoning": "Hm"}`,
			`"{\"output\": \"only text\"}"`:                `{"output": "{\"output\": \"only text\"}"}`,
			whole:                                          whole,
			`{"text": "no", "output": "yes"}`:              `{"output": "yes"}`,
			`{"output": null, "steps": [{"action": "f"}]}`: `{"output": "", "steps": [{"action": "f"}]}`,
			`{"output": "a", "usage": {"input_tokens": 3, "output_tokens": 4}}`: `{"output": "a", "usage": {"input": 3, "output": 4}}`,
			`{"text": "é", "error": "none"}`:                                    `{"output": "{\"text\":\"é\",\"error\":\"none\"}"}`,
			`[1, true]`:                                                         `{"output": "[1,true]"}`,
		} {
			sameJSON(t, draw(t, target, ask(returned)), want)
		}
	}
}

func TestWhatAFunctionIsGiven(t *testing.T) {
	for _, file := range []string{"app.py", "app.mjs"} {
		r := ask("Hi")
		r.Index, r.Session, r.Seed, r.Vars = 3, "talk", new(int64(45)), map[string]any{"tier": 2}
		sameJSON(t, draw(t, openFunction(t, file+":sees"), r).Output, `{"prompt": "Hi", "model": "m", "sample": 3, "seed": 45,
			"messages": [{"role": "user", "content": "Hi"}], "session_id": "talk", "tier": 2, "vars": {"tier": 2}}`)
	}
}

func TestAnExceptionFailsTheSampleUnlessAServiceIsDown(t *testing.T) {
	for _, file := range []string{"app.py", "app.mjs"} {
		target := openFunction(t, file+":raises")
		for status, kind := range map[string]fault.Kind{
			"0": fault.Permanent, "400": fault.Permanent, "500": fault.Permanent, "429": fault.Throttled, "503": fault.Unavailable,
		} {
			_, err := target.Draw(t.Context(), ask(status))
			wantFault(t, err, kind, file+":")
			if fault.Crashed(err) != (kind == fault.Permanent) {
				t.Errorf("%s with status %s: Crashed is %t", file, status, fault.Crashed(err))
			}
		}
	}
	if _, err := openFunction(t, "app.mjs:forgets").Draw(t.Context(), ask("")); !fault.Crashed(err) {
		t.Errorf("undefined gave %v", err)
	}
	if _, err := openFunction(t, "app.py:gives").Draw(t.Context(), ask("null")); !fault.Crashed(err) {
		t.Errorf("None gave %v", err)
	}
}

func TestAFunctionsSecretsAreMasked(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	t.Setenv("SHOP_API_KEY", key)
	reply, err := openFunction(t, "app:leaks").Draw(t.Context(), ask(""))
	stored := err.Error() + valueText(reply)
	if strings.Contains(stored, key) || !strings.Contains(stored, "Traceback") || !strings.Contains(stored, `"key [`) {
		t.Errorf("got %s", stored)
	}
}

func TestAFunctionThatCannotWorkIsRefused(t *testing.T) {
	for function, want := range map[string]string{
		"": "needs config.function", "app:needs": `nothing fills the parameter "question"`, "absent:f": "No module named",
	} {
		if _, err := tryFunction(t, function, "not_empty: true"); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "suite.yaml:") {
			t.Errorf("%q gave %v, want %q with its line", function, err, want)
		}
	}
	target, _ := tryFunction(t, "app:gives", "never_uses_tool: delete")
	_, err := target.Draw(t.Context(), ask(`"Deleted."`))
	wantFault(t, err, fault.Permanent, "return a map with output and steps")
}

func TestChecksRunAsTheTargetDoes(t *testing.T) {
	ctx, stop := worker.WithPool(t.Context())
	defer stop()
	s := functionSuite(t, "provider: python\nconfig: {function: app:gives, env: {MODE: test}}\n"+
		"tests: [{prompt: Hi, assert: [python: app:mode]}]")
	f, err := LoadFunction(ctx, s, worker.Python, "app:mode")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := f.Call(ctx, nil, ""); string(got.Value) != `"test"` {
		t.Errorf("got %s, %v", got.Value, err)
	}
}
