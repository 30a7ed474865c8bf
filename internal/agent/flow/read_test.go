package flow

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/testenv"
)

var templates = map[string]string{
	`{{a.b}} {{ .Data.c[0].d }} %(e)s {{- $.Data.f -}}`:                "a.b c.0.d e f",
	`{{a?}} {{now}} {{/* b */}} {{coalesce "c" d}}`:                    "",
	`{{toJSON a}} {{b | toString}} {{if gt (len c) 5}}{{d}}{{end}}`:    "a b c d",
	`{{get "a.b"}} {{get "c" (find "d" "id" "e" .Data .MissingKeys)}}`: "a.b d",
	"{{\u00a0a\u00a0}} {{toJSON\u00a0b}}":                              "a b",
	`{{if truthy "a"}}{{a}}{{else}}none{{end}} {{b}}`:                  "b",
	`{{if ne a? ""}}{{if b}}{{a}}{{end}}{{a}}{{end}}{{c}}`:             "c",
	`{{range $x := .Data.a}}{{$x.name}} {{.size}}{{end}}`:              "a",
	`print(f"{{}}", {{"a": b}}, {{a: b}}, 100%(c))`:                    "",
}

func TestTemplateReferences(t *testing.T) {
	for template, want := range templates {
		if got := fmt.Sprint(referencesIn(&node.Node{Text: template})); got != "["+want+"]" {
			t.Errorf("%s reads %s, want [%s]", template, got, want)
		}
	}
}

func FuzzTemplateAndExpression(f *testing.F) {
	for template := range templates {
		f.Add(template)
	}
	f.Add(`success and not (score >= 0.8 or kind in [a, "b c", null]) and {{x}} is truthy`)
	f.Fuzz(func(t *testing.T, source string) {
		n := &node.Node{Kind: node.Scalar, Text: source}
		for _, r := range referencesIn(n) {
			if len(r.path) == 0 || !strings.Contains(source, r.path[0]) {
				t.Errorf("it reads %q", r.path)
			}
		}
		if when, err := parseExpression(n); err == nil {
			work := budget(maxWork)
			if b := branch(&step{handlers: []*handler{{when: when}}}, &work); work >= 0 && b.chains[Succeeded].first == nil {
				t.Error("no outcome is possible")
			}
		}
	})
}

func TestBadFlowsNameLineAndRemedy(t *testing.T) {
	const start = "agent: a\nsteps:\n"
	exported := func(step string) string { return `{"bot": {"name": "a"}, "steps": [` + "\n" + step + `]}` }
	for source, want := range map[string]string{
		"suite: a":                           "f.yaml:1: not a flow",
		"agent: a":                           "has no steps",
		start + "- {key: a}":                 "f.yaml:3: the step has no action",
		start + "- {action: x, handler: []}": `f.yaml:3: unknown key "handler" in a step; did you mean "handlers"?`,
		start + "- {action: x, as: file}":    "add iterate_over",
		start + "- {key: a, action: x}\n- {key: a, action: x}":                                   "f.yaml:4: the key \"a\" already names the step on line 3",
		start + handlers("", "sucess"):                                                           `needs a test of "sucess"`,
		start + handlers("", strings.Repeat("(", maxExpression+1)):                               "f.yaml:3: the condition is longer than the limit of 64 KiB",
		start + handlers("", "score = 1"):                                                        `has "=" where`,
		start + handlers("", "(success"):                                                         "the end where it needs )",
		start + handlers("", "score > high"):                                                     "which is no number",
		exported(`{"action_type": "x", "execution_mode": {"mode": "all_at"}}`):                   "f.yaml:2: mode must be one of",
		exported(`{"action_type": "x", "result_handlers": [{"if_conditions": {"type": "Or"}}]}`): `has no "conditions"`,
		exported(`{"result_handlers": [{"if_conditions": {"type": "GreaterThen"}}]}`):            `did you mean "greaterthan"?`,
	} {
		if _, err := checkText(source, "", 0); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", source, err, want)
		}
	}
}

func TestExportsInOtherSpellings(t *testing.T) {
	report, err := checkText(`{"bot": {"Name": "a"}, "steps": [
{"step": {"key": "second", "step_order": 2, "action_type": "x", "parameters": {"p": "{{merged}}", "q": "{{raw}}"}, "parameter_hydration_behaviour": {"q": "raw"}}},
{"key": "first", "step_order": 1, "action_type": "x", "output_behaviour": {"merged": "merge"}, "result_handlers": [
  {"result_handler_order": 2, "if_conditions": {"type": "is_success"}},
  {"result_handler_order": 1, "type": "final", "if_conditions": {"type": "not", "conditions": {"type": "less_than", "leaf": "{\"number\": \"n\", \"value\": 3}"}}}]}]}`, "", 9)
	if err != nil {
		t.Fatal(err)
	}
	if a := report.Agents[0]; fmt.Sprint(a.Paths) != "[first → (not n < 3) → second first → (success) → second]" || len(a.Faults) > 0 {
		t.Errorf("paths %v, faults %q", a.Paths, summarise(a.Faults))
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFolderSearchPassesOverOtherFiles(t *testing.T) {
	const flow = "agent: a\nsteps: [{action: x}]"
	files := map[string]string{
		"deep/a.yml": flow, ".hidden/b.yaml": flow, "env/pyvenv.cfg": "", "env/c.yaml": flow,
		"chart.yaml": "{{ not: yaml", "ci.yaml": "agent: linux\nsteps: [{run: make}]", "script.py": "import os",
	}
	if agents, err := Load(t.Context(), "no-python", writeFiles(t, files)); len(agents) != 1 || err != nil {
		t.Errorf("%d agents, %v", len(agents), err)
	}
	files["broken.yaml"] = flow + "\n- ["
	if _, err := Load(t.Context(), "no-python", writeFiles(t, files)); !strings.Contains(fmt.Sprint(err), "broken.yaml:") {
		t.Errorf("a broken flow gave %v", err)
	}
}

func pythonWithErdo(t *testing.T) string {
	testenv.OnlyInCI(t, "needs the Python package erdo")
	python := cmp.Or(os.Getenv("DRIFTSTAT_TEST_PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import importlib.util, sys; sys.exit(not importlib.util.find_spec('erdo'))").Run(); err != nil {
		testenv.Missing(t, "%s has no erdo package (set DRIFTSTAT_TEST_PYTHON): %v", python, err)
	}
	return python
}

func TestPythonFileAgreesWithItsExport(t *testing.T) {
	agents, err := Load(t.Context(), pythonWithErdo(t), "testdata/triage.py", examples+"/triage.json")
	if err != nil {
		t.Fatal(err)
	}
	data, _ := readData(&node.Node{Kind: node.Map})
	report, err := Check(agents, Options{Data: data, List: 9})
	if err != nil {
		t.Fatal(err)
	}
	python, export := report.Agents[0], report.Agents[1]
	if len(python.Paths) != 4 || !reflect.DeepEqual(python.Paths, export.Paths) || !reflect.DeepEqual(summarise(python.Faults), summarise(export.Faults)) {
		t.Errorf("Python gives %+v\nits export %+v", python, export)
	}
	if f := python.Faults[0]; f.File != filepath.FromSlash("testdata/triage.py") || f.Line != 22 {
		t.Errorf("the fault is placed at %s:%d", f.File, f.Line)
	}
}

func TestPythonPackagesAndFailures(t *testing.T) {
	python := pythonWithErdo(t)
	const imports = "from erdo import Agent\nfrom erdo.actions import utils\n"
	dir := writeFiles(t, map[string]string{
		"bots/__init__.py": "",
		"bots/one.py":      imports + "print('noise')\none = Agent(name='one')\none.step(utils.echo(data=1))",
		"bots/two.py":      imports + "from .one import one\ntwo = Agent(name='two')\ntwo.step(utils.echo(data=2))",
	})
	if agents, err := Load(t.Context(), python, filepath.Join(dir, "bots")); len(agents) != 2 || err != nil {
		t.Errorf("%d agents, %v", len(agents), err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	online := fmt.Sprintf("import socket\nsocket.socket().connect(('127.0.0.1', %d))", listener.Addr().(*net.TCPAddr).Port)
	_, err = Load(t.Context(), python, filepath.Join(writeFiles(t, map[string]string{"online.py": online}), "online.py"))
	if !matches([]string{fmt.Sprint(err)}, []string{"online.py:2*uses the network when it is imported"}) {
		t.Errorf("got %v", err)
	}
}
