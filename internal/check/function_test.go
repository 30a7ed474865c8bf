package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/sampler"
)

const pythonChecks = `
import os, re, time
def polite(output): return "please" in output
def reasoned(output): return {"pass": False, "reason": "too short\nby far"}
def asserts(output):
    assert "please" in output, "no please"
def forgets(output): "please" in output
def matches(output): return re.search("please", output)
def raises(output): raise KeyError(os.environ["SHOP_API_KEY"])
def hangs(): time.sleep(1000)
def crashes(): os._exit(1)
def sees(output, golden, context, steps, prompt, tier, vars, sample, model):
    seen = [output, golden, context[0], steps[0]["arguments"]["id"], prompt, tier + 1, vars["tier"], sample, model]
    return {"pass": False, "reason": " ".join(map(str, seen))}
def needs(answer): return True
def words(output): return len(output.split())
def nan(): return float("nan")
`

const nodeChecks = `
import assert from "node:assert";
export const polite = async ({ output }) => output.includes("please");
export function asserts({ output }) { assert(output.includes("please"), "no please"); }
export function forgets({ output }) { output.includes("please"); }
export const words = ({ output }) => output.split(" ").length;
export const nan = () => NaN;
`

func functionEnv(t *testing.T) Env {
	for _, program := range []string{"python3", "node"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	dir := t.TempDir()
	for name, source := range map[string]string{"checks.py": pythonChecks, "checks.mjs": nodeChecks} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := worker.WithPool(t.Context())
	t.Cleanup(stop)
	return Env{Dir: dir, LoadFunction: func(language worker.Language, name string) (*worker.Function, error) {
		return worker.Load(ctx, worker.Spec{Language: language, Function: name, Dir: dir})
	}}
}

func TestAFunctionAsACheck(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "sk-0123456789abcdefghij")
	env := functionEnv(t)
	for _, e := range []example{
		{"python: checks.py:polite", "yes please", passes, ""},
		{"python: checks:polite", "no", fails, `got "no"`},
		{"python: checks:polite, field: a", `{"a": "no", "b": "please"}`, fails, ""},
		{"python: checks:reasoned", "no", fails, "got too short by far"},
		{"python: checks:asserts", "yes please", passes, ""},
		{"python: checks:asserts", "no", fails, "checks.py:6: AssertionError: no please"},
		{"python: checks:forgets", "no", errs, "returned None"},
		{"python: checks:matches", "no", errs, "returned None"},
		{"python: checks:words", "no", errs, "must return a boolean"},
		{"python: checks:raises", "no", errs, "checks.py:9: KeyError: '[redacted]'"},
		{"python: checks:hangs, timeout: 50ms", "no", errs, "within 50ms"},
		{"python: checks:crashes", "no", errs, "exit status 1"},
		{"node: checks.mjs:polite", "yes please", passes, ""},
		{"node: checks.mjs:asserts", "yes please", passes, ""},
		{"node: checks.mjs:asserts", "no", fails, "checks.mjs:4: AssertionError: no please"},
		{"node: checks.mjs:forgets", "no", errs, "returned undefined"},
	} {
		expect(t, env, e.check, answer(e.output), e.want, e.detail)
	}

	s := exchange("the prompt", "the output")
	s.Goldens = []string{"the golden"}
	s.Reply.Context = []string{"the context"}
	s.Reply.Steps = []sampler.Step{{Action: "find", Arguments: `{"id": 7}`}}
	s.Request.Vars, s.Request.Index = map[string]any{"tier": 2, "output": "a column"}, 5
	env.Request, env.Model = s.Request, "small"
	expect(t, env, "python: checks:sees", s, fails, "got the output the golden the context 7 the prompt 3 2 5 small")
}

func TestAFunctionThatCannotBeCalledDoesNotCompile(t *testing.T) {
	env := functionEnv(t)
	for name, want := range map[string]string{
		"checks:needs": `parameter "answer"`, "checks:absent": "no attribute 'absent'", "absent.py:f": "there is no file",
		"'a' in output": "does not name a function",
	} {
		if _, err := Compile(Spec{Kind: "python", Texts: []string{name}}, env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", name, err, want)
		}
	}
}

func TestEditingAFunctionChangesItsCheck(t *testing.T) {
	env := Env{Dir: functionEnv(t).Dir}
	for _, source := range []string{"{python: checks:polite}", "{python: checks.py:polite}"} {
		before, _ := parse(source, env)
		if err := os.WriteFile(filepath.Join(env.Dir, "checks.py"), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		if after, err := parse(source, env); err != nil || after[0].Equal(before[0]) {
			t.Errorf("%s is the same check after an edit: %v", source, err)
		}
	}
}

func TestAFunctionAsAScore(t *testing.T) {
	env := functionEnv(t)
	for kind, file := range map[string]string{"python": "checks.py:", "node": "checks.mjs:"} {
		for name, want := range map[string]float64{"words": 3, "polite": 0, "nan": 0} {
			meter, err := CompileScore(Score{Name: name, By: Spec{Kind: kind, Texts: []string{file + name}}}, env)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := meter(t.Context(), answer("one two three")); got.Value != want || (err == nil) != (want > 0) {
				t.Errorf("%s %s gave %v, %v", kind, name, got.Value, err)
			}
		}
	}
}

func TestAJudgeIsShownTheVariablesOfATestWithNoPrompt(t *testing.T) {
	s := answer("billing")
	s.Request.Vars = map[string]any{"text": "Charged twice", "tier": 2}
	if _, data := (question{}).messages(&view{Subject: s}); !strings.Contains(data, "\ntext: Charged twice\ntier: 2\n") {
		t.Errorf("the judge is shown\n%s", data)
	}
}
