package worker

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	run "github.com/driftstat/driftstat/internal/call/process"
)

// PythonScript is the worker for Python. The Python package ships it too, for [WithCaller].
//
//go:embed worker.py
var PythonScript string

//go:embed worker.cjs
var nodeScript string

// A Language is also the name of its provider, its check and its score.
type Language string

// The languages.
const (
	Python Language = "python"
	Node   Language = "node"
)

// A Spec names a function, and says how to run it.
type Spec struct {
	Language Language
	// Function is module:name or file:name. The name may have dots, as in app:agent.invoke.
	Function string
	// Dir is the suite's folder, as an absolute path. Files are relative to it, and the worker runs in it.
	Dir string
	// Interpreter, if set, is the program with its first arguments, such as [uv, run, python].
	Interpreter []string
	// Env holds NAME=value entries that are added to the environment.
	Env []string
	// IsTarget is false for a check or a score.
	IsTarget bool
}

// A location tells a worker where a function is.
type location struct {
	// Module is the name to import. If File is set, that is the file that it must come from.
	Module string `json:"module"`
	File   string `json:"file,omitempty"`
	Name   string `json:"name"`
	// Path holds the folders to search for Python's modules before all others.
	Path []string `json:"path"`
}

var (
	typeScript = []string{".ts", ".mts", ".cts", ".tsx"}
	extensions = map[Language][]string{Python: {".py"}, Node: append([]string{".js", ".mjs", ".cjs"}, typeScript...)}
)

// Example returns how a function is named, for a message.
func (l Language) Example() string {
	if l == Python {
		return "app.py:answer or app.module:answer"
	}
	return "./app.mjs:answer"
}

// File returns the path of the file that holds the function, or "" if it is in a module outside the project.
// It starts nothing. An error says that the function is misnamed, or that its file is missing.
func (s Spec) File() (string, error) {
	l, err := locate(s)
	if err != nil || l.File != "" {
		return l.File, err
	}
	for _, folder := range l.Path {
		module := filepath.Join(folder, strings.ReplaceAll(l.Module, ".", "/"))
		for _, file := range []string{filepath.Join(module, "__init__.py"), module + ".py"} {
			if exists(file) {
				return file, nil
			}
		}
	}
	return "", nil
}

func locate(s Spec) (location, error) {
	colon := strings.LastIndexByte(s.Function, ':')
	if colon < 1 || colon == len(s.Function)-1 || strings.ContainsAny(s.Function[colon:], " /\\()\n") {
		return location{}, fmt.Errorf("%q does not name a function; write it as in %s",
			s.Function, s.Language.Example())
	}
	l := location{Module: strings.TrimPrefix(s.Function[:colon], "file://"), Name: s.Function[colon+1:]}
	if s.Language == Python {
		l.Path = importPath(s.Dir)
	}
	if !slices.Contains(extensions[s.Language], filepath.Ext(l.Module)) {
		if strings.HasPrefix(l.Module, ".") || s.Language == Python && strings.ContainsAny(l.Module, `/\`) {
			return location{}, fmt.Errorf("the file %s must end in %s; write it as in %s",
				l.Module, strings.Join(extensions[s.Language], ", "), s.Language.Example())
		}
		return l, nil
	}
	l.File = l.Module
	if !filepath.IsAbs(l.File) {
		l.File = filepath.Join(s.Dir, l.File)
	}
	if !exists(l.File) {
		return location{}, fmt.Errorf("there is no file %s; check its path, which is relative to the suite", l.File)
	}
	if s.Language == Python {
		// A file in a package is imported as part of it, so that its relative imports work.
		l.Module = strings.TrimSuffix(filepath.Base(l.File), ".py")
		folder := filepath.Dir(l.File)
		for exists(folder, "__init__.py") && filepath.Dir(folder) != folder {
			l.Module = filepath.Base(folder) + "." + l.Module
			folder = filepath.Dir(folder)
		}
		l.Path = append([]string{folder}, l.Path...)
	}
	return l, nil
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// upwards yields dir, and then each folder above it.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

// importPath returns the folders of the suite's own project. They come before installed packages, so that a suite
// in a second checkout tests that checkout's code, and not the one that pip install -e points at.
func importPath(dir string) []string {
	path := []string{dir}
	workingDir, _ := os.Getwd()
	for folder := range upwards(dir) {
		isRoot := exists(folder, "pyproject.toml") || exists(folder, "setup.py") || exists(folder, ".git")
		if isRoot || folder == workingDir {
			path = append(path, folder)
			if exists(folder, "src") && !exists(folder, "src", "__init__.py") {
				path = append(path, filepath.Join(folder, "src"))
			}
		}
		if isRoot {
			break
		}
	}
	return slices.Compact(path)
}

// A launch is the command that starts a worker, without the arguments that run its script.
type launch struct {
	run.Command
	language Language
	// caller, if set, is a worker that runs already and stands in for the command.
	caller *process
}

func newLaunch(s Spec, l location) (launch, error) {
	c := run.Command{Args: slices.Clone(s.Interpreter), Dir: s.Dir, Env: s.Env}
	if len(c.Args) == 0 && s.Language == Python {
		c.Args = []string{findPython(c)}
	} else if len(c.Args) == 0 {
		c.Args = []string{"node"}
		if slices.Contains(typeScript, filepath.Ext(l.File)) && hasPackage(s.Dir, "tsx") {
			c.Args = append(c.Args, "--import", "tsx")
		}
	}
	path, err := run.Find(c)
	if err != nil {
		return launch{}, fmt.Errorf("no interpreter for %s: %w", s.Function, err)
	}
	c.Args[0] = path
	return launch{Command: c, language: s.Language}, nil
}

func hasPackage(dir, name string) bool {
	for folder := range upwards(dir) {
		if exists(folder, "node_modules", name) {
			return true
		}
	}
	return false
}

// findPython returns the interpreter that the user most likely means.
func findPython(c run.Command) string {
	if named := os.Getenv("DRIFTSTAT_PYTHON"); named != "" {
		return named
	}
	environments := []string{os.Getenv("VIRTUAL_ENV")}
	for folder := range upwards(c.Dir) {
		environments = append(environments, filepath.Join(folder, ".venv"), filepath.Join(folder, "venv"))
		// The .git of a second worktree is a file, and such a tree uses the environment of the one around it.
		if exists(folder, ".git", "HEAD") {
			break
		}
	}
	// The environment that driftstat is installed in is the project's, unless pipx or uv made it for driftstat alone.
	self, _ := os.Executable()
	own := filepath.Dir(filepath.Dir(self))
	if exists(own, "pyvenv.cfg") && !exists(own, "pipx_metadata.json") && !exists(own, "uv-receipt.toml") {
		environments = append(environments, own)
	}

	program, onPath := filepath.Join("bin", "python"), []string{"python3", "python"}
	if runtime.GOOS == "windows" {
		program, onPath = filepath.Join("Scripts", "python.exe"), []string{"python", "py"}
	}
	for _, environment := range environments {
		if environment != "" && exists(environment, program) {
			return filepath.Join(environment, program)
		}
	}
	for _, name := range onPath {
		c.Args = []string{name}
		if _, err := run.Find(c); err == nil {
			return name
		}
	}
	return onPath[0]
}

// pythonStart runs the script. It takes the working folder off the path first, as a file there could hide a module
// of the standard library from the script.
const pythonStart = "import os, sys; sys.path[:] = filter(None, sys.path); " +
	"exec(compile(os.environ.pop('DRIFTSTAT_WORKER'), '<driftstat>', 'exec'))"

// start starts a worker. Its script travels in the environment, so that there is no file to leave behind.
func (l launch) start() (*process, error) {
	if l.caller != nil {
		return l.caller, nil
	}
	cmd := exec.Command(l.Args[0], l.Args[1:]...)
	cmd.Dir = l.Dir
	cmd.Env = append(cmd.Environ(), l.Env...)
	if l.language == Python {
		cmd.Args = append(cmd.Args, "-u", "-c", pythonStart)
		// An optimising interpreter would drop a check's asserts.
		cmd.Env = append(cmd.Env, "DRIFTSTAT_WORKER="+PythonScript, "PYTHONOPTIMIZE=", "PYTHONIOENCODING=utf-8")
	} else {
		cmd.Args = append(cmd.Args, "-e", "eval(process.env.DRIFTSTAT_WORKER)")
		cmd.Env = append(cmd.Env, "DRIFTSTAT_WORKER="+nodeScript)
	}
	p, err := start(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", l.Args[0], cmp.Or(errors.Unwrap(err), err))
	}
	return p, nil
}
