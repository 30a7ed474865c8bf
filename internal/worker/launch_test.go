package worker

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	run "github.com/driftstat/driftstat/internal/call/process"
	"github.com/driftstat/driftstat/internal/testenv"
)

// project writes the files into a new folder, and returns it.
func project(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFunctionsAreFoundAsProjectsLayThemOut(t *testing.T) {
	t.Parallel()
	root := project(t, map[string]string{
		"pyproject.toml":       "",
		"top.py":               "def f(): return 'top'",
		"src/shop/__init__.py": "",
		"src/shop/words.py":    "WORD = 'package'",
		"src/shop/app.py":      "from .words import WORD\nclass Agent:\n  def ask(self): return WORD\nagent = Agent()",
		"evals/queue.py":       "def f(): return 'named as in the standard library'",
		"evals/a/checks.py":    "def f(): return 'a'",
		"evals/b/checks.py":    "def f(): return 'b'",
		"evals/common.cjs":     "const all = {word: 'common', f() { return this.word }}; module.exports = all",
		"evals/compiled.js":    "exports.__esModule = true; exports.default = () => 'compiled'",
		"evals/with space.mjs": "export default () => 'default'",

		"node_modules/bot/index.js": "exports.f = () => 'installed'",
	})
	for language, functions := range map[Language][][2]string{
		Python: {
			{"top:f", "top"}, {"shop.app:agent.ask", "package"}, {"../src/shop/app.py:agent.ask", "package"},
			{"queue.py:f", "named as in the standard library"}, {"a/checks.py:f", "a"}, {"file://b/checks.py:f", "b"},
		},
		Node: {
			{"common.cjs:f", "common"}, {"./compiled.js:default", "compiled"}, {"./with space.mjs:default", "default"},
			{"bot:f", "installed"},
		},
	} {
		a := newApp(t, language)
		for _, c := range functions {
			f, err := Load(a.ctx, Spec{Language: language, Function: c[0], Dir: filepath.Join(root, "evals")})
			if err != nil {
				t.Error(err)
				continue
			}
			if got, err := f.Call(t.Context(), nil, ""); string(got.Value) != `"`+c[1]+`"` {
				t.Errorf("%s gave %s, %v, %v", c[0], got.Value, got.Raised, err)
			}
		}
	}
	file, _ := Spec{Language: Python, Function: "shop.app:agent.ask", Dir: filepath.Join(root, "evals")}.File()
	if file != filepath.Join(root, "src", "shop", "app.py") {
		t.Errorf("the module's file is %q", file)
	}
}

func TestAFailedImportNamesItsCause(t *testing.T) {
	t.Parallel()
	root := project(t, map[string]string{
		"needs.py":   "\nimport not_installed",
		"syntax.py":  "\n\ndef f(:",
		"exits.py":   "import os\nprint('no key')\nos._exit(3)",
		"fine.py":    "def answer(): pass",
		"needs.mjs":  "import 'not-installed'",
		"syntax.mjs": "\n\nexport function f( {",
		"throws.mjs": "\nthrow new Error('no key')",
		"fine.mjs":   "export function answer() {}",
	})
	for _, c := range []struct {
		language Language
		function string
		want     []string
	}{
		{Python, "needs:f", []string{"needs.py:2: ModuleNotFoundError", "not_installed", "virtual environment"}},
		{Python, "syntax.py:f", []string{"syntax.py:3: SyntaxError"}},
		{Python, "exits:f", []string{"exit status 3", "no key"}},
		{Python, "fine:anser", []string{"no attribute 'anser'"}},
		{Python, "fine.answer", []string{"does not name a function", "app.py:answer"}},
		{Python, "gone.py:f", []string{"there is no file", "relative to the suite"}},
		{Node, "needs.mjs:f", []string{"not-installed"}},
		{Node, "syntax.mjs:f", []string{"syntax.mjs:3", "SyntaxError"}},
		{Node, "throws.mjs:f", []string{"throws.mjs:2: Error: no key"}},
		{Node, "fine.mjs:anser", []string{"no function anser; it exports answer"}},
		{Node, "./fine:answer", []string{"must end in .js"}},
	} {
		a := newApp(t, c.language)
		_, err := Load(a.ctx, Spec{Language: c.language, Function: c.function, Dir: root})
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v, want %q in it", c.function, err, want)
			}
		}
	}
}

func TestTheInterpreterIsTheOneThatTheUserMeans(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the environments are laid out as on Unix")
	}
	root := project(t, map[string]string{
		".venv/bin/python": "", "active/bin/python": "", "named": "", "evals/app.py": "",
		"worktree/.git": "gitdir: elsewhere", "clone/.git/HEAD": "", "path/python3": "",
	})
	t.Setenv("PATH", filepath.Join(root, "path"))
	t.Setenv("DRIFTSTAT_PYTHON", "")
	t.Setenv("VIRTUAL_ENV", "")
	want := func(dir, program string) {
		t.Helper()
		got := findPython(run.Command{Dir: filepath.Join(root, dir)})
		if strings.TrimPrefix(got, root+"/") != program {
			t.Errorf("in %s, got %s, want %s", dir, got, program)
		}
	}
	want("evals", ".venv/bin/python")
	want("worktree", ".venv/bin/python")
	want("clone", "python3")
	t.Setenv("VIRTUAL_ENV", filepath.Join(root, "active"))
	want("evals", "active/bin/python")
	t.Setenv("DRIFTSTAT_PYTHON", "python3.13")
	want("evals", "python3.13")

	l, err := newLaunch(Spec{Language: Python, Dir: root, Interpreter: []string{"./named", "-X", "dev"}}, location{})
	if err != nil || strings.Join(l.Args, " ") != root+"/named -X dev" {
		t.Errorf("the suite's interpreter gave %q, %v", l.Args, err)
	}
}

func TestTypeScriptRunsThroughTheProjectsLoader(t *testing.T) {
	testenv.OnlyInCI(t, "needs the tsx package")
	root := project(t, map[string]string{
		"words.ts": "export enum Word { Yes = 'yes' }",
		"app.ts": "import { Word } from './words'\ntype Input = { fail: boolean }\n" +
			"export async function f({ fail }: Input): Promise<Word> {\n  if (fail) throw new Error('no')\n  return Word.Yes\n}",
	})
	if err := os.Symlink(os.Getenv("DRIFTSTAT_TEST_NODE_MODULES"), filepath.Join(root, "node_modules")); err != nil {
		t.Fatal(err)
	}
	f, err := Load(newApp(t, Node).ctx, Spec{Language: Node, Function: "./app.ts:f", Dir: root})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := f.Call(t.Context(), Arguments{"fail": false}, ""); string(got.Value) != `"yes"` {
		t.Errorf("got %s, %v, %v", got.Value, got.Raised, err)
	}
	if got, _ := f.Call(t.Context(), Arguments{"fail": true}, ""); got.Raised == nil || got.Raised.Place != "app.ts:4" {
		t.Errorf("the failure is %v", got.Raised)
	}
}
