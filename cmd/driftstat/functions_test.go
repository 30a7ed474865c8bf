//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/result"
)

// The two applications behave alike. Each has a check, and a score.
var applications = map[string]struct{ file, source string }{
	"python": {"app.py", `
import os, signal
calls, heard = 0, {}

def answer(case, sample):
    global calls
    calls += 1
    if calls == int(os.environ.get("KILL_AT", 0)):
        os.kill(os.getppid(), signal.SIGKILL)
    print("noise")
    if case == "crashes" and sample % 2:
        os._exit(1)
    if case == "raises":
        raise KeyError("tier")
    return "bad" if case == "flaky" and sample % 3 == 0 else "good"

def chat(prompt, session_id):
    heard.setdefault(session_id, []).append(prompt)
    return {"output": " ".join(heard[session_id]), "context": [prompt], "steps": [{"action": "recall"}],
            "usage": {"input_tokens": 3, "output_tokens": 4}}

def is_good(output): return output == "good"
def letters(output): return len(output)
`},
	"node": {"app.mjs", `
let calls = 0;
const heard = {};

export async function answer({ case: name, sample }) {
  if (++calls === Number(process.env.KILL_AT)) process.kill(process.ppid, "SIGKILL");
  console.log("noise");
  if (name === "crashes" && sample % 2) process.exit(1);
  if (name === "raises") throw new TypeError("tier");
  return name === "flaky" && sample % 3 === 0 ? "bad" : "good";
}

export function chat({ prompt, session_id }) {
  (heard[session_id] ??= []).push(prompt);
  return { output: heard[session_id].join(" "), context: [prompt], steps: [{ action: "recall" }],
    usage: { input_tokens: 3, output_tokens: 4 } };
}

export const is_good = ({ output }) => output === "good";
export const letters = ({ output }) => output.length;
`},
}

// inBothLanguages runs a test on a project whose suite.yaml has the given cases of the function answer.
func inBothLanguages(t *testing.T, cases []string, test func(p *project, language, file string)) {
	t.Parallel()
	for language, app := range applications {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			p := newPythonProject(t)
			p.write(app.file, app.source)
			suite := fmt.Sprintf("provider: %s\nconfig: {function: %s:answer}\n"+
				"defaults: {assert: [%[1]s: %[2]s:is_good], scores: {letters: {%[1]s: %[2]s:letters}}}\ntests:\n",
				language, app.file)
			for _, name := range cases {
				suite += fmt.Sprintf("  - {name: %s, vars: {case: %[1]s}}\n", name)
			}
			p.write("suite.yaml", suite)
			test(p, language, app.file)
		})
	}
}

func TestTheStartersForFunctionsRun(t *testing.T) {
	inBothLanguages(t, nil, func(p *project, language, _ string) {
		for line := range strings.Lines(p.run(0, "init", "--"+language).stdout) {
			if suggested, ok := strings.CutPrefix(line, "  driftstat "); ok {
				p.run(0, strings.Fields(suggested)...)
			}
		}
		if !strings.Contains(p.read("smoke/example.baseline.json"), "billing, urgent") {
			p.Error("the function's answer was not approved")
		}
	})
}

func TestAKilledRunOfAFunctionResumesToTheSameResult(t *testing.T) {
	inBothLanguages(t, []string{"fine", "flaky", "raises"}, func(p *project, _, _ string) {
		unbroken := p.result(1, "eval", "suite.yaml")
		args, env := []string{"eval", "suite.yaml", "--out", "log.jsonl"}, p.env
		for _, call := range []string{"9", "20"} {
			p.env = append(env, "KILL_AT="+call)
			p.run(-1, args...)
			args = []string{"eval", "--resume", "log.jsonl"}
		}
		p.env = env
		resumed := p.result(1, args...)
		for i, c := range resumed.Cases {
			if want := unbroken.Cases[i]; c.Verdict != want.Verdict || c.Passes != want.Passes ||
				c.Samples != want.Samples || c.Errors != 0 {
				p.Errorf("resumed: %+v\nunbroken: %+v", c, want)
			}
		}
		if resumed.Reason != unbroken.Reason {
			p.Errorf("resumed: %s\nunbroken: %s", resumed.Reason, unbroken.Reason)
		}
	})
}

func TestAFunctionsCrashFailsOnlyItsOwnSamples(t *testing.T) {
	inBothLanguages(t, []string{"fine", "crashes", "raises"}, func(p *project, _, file string) {
		r := p.result(1, "eval", "suite.yaml", "--fixed", "--samples", "6", "--gate", "observed", "--out", "log.jsonl")
		for i, passes := range []int{6, 3, 0} {
			if c := r.Cases[i]; c.Passes != passes || c.Samples != 6 || c.Errors != 0 {
				p.Errorf("%s: %d of %d passed, with %d errors", c.Name, c.Passes, c.Samples, c.Errors)
			}
		}
		if c := r.Cases[2]; c.Prompt != "case: raises" || !strings.HasPrefix(c.Failures[0].Example.Detail, file+":") {
			p.Errorf("the prompt is %q, and the failure %+v", c.Prompt, c.Failures)
		}
		for _, want := range []string{`"logs":["noise"]`, `"printed":["noise","`, `"letters":4`} {
			if !strings.Contains(p.read("log.jsonl"), want) {
				p.Errorf("the log lacks %s", want)
			}
		}
	})
}

func TestAFailedImportExitsTwoBeforeAnyCall(t *testing.T) {
	inBothLanguages(t, []string{"fine"}, func(p *project, _, file string) {
		suite := p.read("suite.yaml")
		for _, name := range []string{"answer", "is_good", "letters"} {
			p.write("suite.yaml", strings.Replace(suite, ":"+name, ":absent", 1))
			if o := p.run(2, "eval", "suite.yaml"); !strings.Contains(o.stderr, "cannot import "+file+":absent") {
				p.Errorf("%s: %s", name, o.stderr)
			}
		}
		if logs, _ := filepath.Glob(filepath.Join(p.dir, ".driftstat", "runs", "*")); len(logs) > 0 {
			p.Errorf("it left %v", logs)
		}
	})
}

func TestAFunctionHoldsAConversation(t *testing.T) {
	inBothLanguages(t, nil, func(p *project, language, file string) {
		p.write("suite.yaml", fmt.Sprintf("provider: %s\nconfig: {function: %s:chat}\n"+
			"tests: [{turns: [one, two], assert: [equals: one two, context_contains: two, uses_tool: recall]}]", language, file))
		r := p.result(0, "eval", "suite.yaml", "--fixed", "--samples", "40")
		if c := r.Cases[0]; c.Verdict != result.Pass || c.Passes != 40 || r.Spend.Tokens.Total() != 40*2*7 {
			p.Errorf("got %+v and %+v", c, r.Spend.Tokens)
		}
	})
}

func TestEachCheckoutsSuiteImportsItsOwnCode(t *testing.T) {
	p := newPythonProject(t)
	for folder, answer := range map[string]string{".": "bad", "main": "good"} {
		for _, inside := range []string{"src/shop", "evals"} {
			check(t, os.MkdirAll(filepath.Join(p.dir, folder, inside), 0o777))
		}
		p.write(folder+"/pyproject.toml", "")
		p.write(folder+"/src/shop/__init__.py", "def answer(): return '"+answer+"'")
		p.write(folder+"/evals/suite.yaml", "provider: python\nconfig: {function: shop:answer}\n"+
			"tests: [{name: a, assert: [equals: good]}]")
	}
	// This is what pip install -e does.
	p.env = append(p.env, "PYTHONPATH="+filepath.Join(p.dir, "src"))
	p.run(0, "run", "main/evals/suite.yaml")
	p.run(1, "run", "evals/suite.yaml")
}
