// Package jinja renders Jinja templates with gonja, and adds what a prompt needs: a value that is missing
// or null is an error and never empty text, and a render is bounded. It reads no file and no environment.
package jinja

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// Limits on one template. docs/limits.md lists them.
const (
	maxSource = 1 << 20
	maxOutput = 8 << 20
	maxSteps  = 100_000
	maxDepth  = 100
	maxWidth  = 1000
)

// An Error is a fault of a template. Line counts from 1, within the template's text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// A Template may be rendered any number of times.
type Template struct {
	// Names holds each name that could be a variable, once, in order.
	Names []string
	// asText holds the names that the template treats as text somewhere.
	asText   map[string]bool
	compiled *exec.Template
}

var settings = sync.OnceValue(func() *config.Config {
	c := config.New()
	c.KeepTrailingNewline = true
	return c
})

// Names is [Template.Names] without the work of compiling. It passes over faults.
func Names(source string) []string {
	t := &Template{asText: map[string]bool{}}
	if len(source) <= maxSource {
		_, _ = t.instrument(unixLines.Replace(source))
	}
	return t.Names
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Compile returns a template, or an [*Error].
func Compile(source string) (t *Template, err error) {
	defer recoverAsError(&err)
	if len(source) > maxSource {
		return nil, &Error{1, fmt.Sprintf("the template is larger than the limit of %d MiB; "+
			"give its long texts to variables", maxSource>>20)}
	}
	t = &Template{asText: map[string]bool{}}
	source, err = t.instrument(unixLines.Replace(source))
	if err != nil {
		return nil, err
	}
	t.compiled, err = exec.NewTemplate("", settings(), oneSource(source), environment())
	if err == nil {
		return t, nil
	}
	fault := &Error{1, innermost(err)}
	if at := syntaxPlace().FindStringSubmatch(fault.Message); at != nil {
		fault.Line, _ = strconv.Atoi(at[2])
		fault.Message = strings.TrimSpace(at[1])
	}
	fault.Message, _, _ = strings.Cut(fault.Message, " (Line: ")
	fault.Message = "not valid Jinja: " + strings.TrimRight(text.Line(text.Clip(fault.Message, 200)), ".") +
		"; fix it, or put {% raw %} and {% endraw %} around what is meant as text"
	return nil, fault
}

var (
	syntaxPlace = lazy.Regexp(`^(?s:.*?)([^:]*?(?:\(Line: 0 [^)]*\))?) \(Line: ([1-9]\d*) Col`)
	renderPlace = lazy.Regexp(`^(?s:.*)at line (\d+):`)
)

// innermost returns the cause of an error, without the library's account of where it was.
func innermost(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// The library panics on such slips as a remainder by zero.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = &Error{1, fmt.Sprintf("the template cannot be worked out (%v); check its arithmetic", cause)}
	}
}

// Render returns the text, or an [*Error].
func (t *Template) Render(vars map[string]Var) (rendered string, err error) {
	defer recoverAsError(&err)
	r := &render{vars: vars, values: make(map[string]any, len(t.Names)+1)}
	for _, name := range t.Names {
		if v, ok := vars[name]; ok {
			r.values[name] = v.value(t.asText[name])
		}
	}
	r.values[renderName] = r
	err = t.compiled.Execute(r, exec.NewContext(r.values))
	if r.fault != nil {
		return "", r.fault
	} else if err == nil {
		return r.output.String(), nil
	}
	fault := &Error{Line: 1}
	if at := renderPlace().FindStringSubmatch(err.Error()); at != nil {
		fault.Line, _ = strconv.Atoi(at[1])
	}
	cause := err.Error()
	cause = cause[strings.LastIndex(cause, ": ")+1:]
	if strings.Contains(cause, "on None") {
		cause = "it looks inside a value that is missing or null"
	}
	fault.Message = "the template cannot be worked out: " + text.Line(text.Clip(strings.TrimSpace(cause), 200))
	return "", fault
}

// A render is the state of one call of Render.
type render struct {
	vars   map[string]Var
	values map[string]any
	output strings.Builder
	// made counts the bytes that were printed or stored, as a macro's do not go straight to the output.
	made         int
	steps, depth int
	// fault is the first of our own errors, which the library would bury in its own words.
	fault *Error
}

const renderName = "_render"

func renderOf(context *exec.Context) *render {
	r, _ := context.Get(renderName)
	return r.(*render)
}

func (r *render) fail(line int, format string, args ...any) error {
	if r.fault == nil {
		r.fault = &Error{line, fmt.Sprintf(format, args...)}
	}
	return r.fault
}

func (r *render) Write(p []byte) (int, error) {
	if r.output.Len()+len(p) > maxOutput {
		return 0, r.tooLarge(1)
	}
	return r.output.Write(p)
}

func (r *render) tooLarge(line int) error {
	return r.fail(line, "the template makes more than the limit of %d MiB of text; shorten it", maxOutput>>20)
}

// count adds to the text that was made. What is built up in a loop is stored many times before it is printed once.
func (r *render) count(line, size int) error {
	const copies = 8
	r.made += size
	if r.made > copies*maxOutput {
		return r.tooLarge(line)
	}
	return nil
}

// step counts work, and returns an error once there is too much or it is nested too deeply.
func (r *render) step(line, count int) error {
	r.steps += count
	switch {
	case r.fault != nil:
		return r.fault
	case r.depth > maxDepth:
		return r.fail(line, "the template is nested deeper than the limit of %d levels; check its macros", maxDepth)
	case r.steps > maxSteps:
		return r.fail(line, "the template takes more than the limit of %d steps; shorten its loops", maxSteps)
	}
	return nil
}

// statements are the tags that are rendered. Those that read other files are not among them.
var statements = []string{
	"if", "for", "set", "raw", "macro", "call", "filter", "with", "block", "do", "break", "continue", "autoescape",
}

var environment = sync.OnceValue(func() *exec.Environment {
	counted := map[string]parser.ControlStructureParser{}
	for _, name := range statements {
		parse, _ := builtins.ControlStructures.Get(name)
		counted[name] = func(p, args *parser.Parser) (nodes.ControlStructure, error) {
			start := args.Current()
			parsed, err := parse(p, args)
			if err != nil && !syntaxPlace().MatchString(err.Error()) {
				return nil, p.Error(err.Error(), start)
			}
			if statement, ok := parsed.(exec.ControlStructure); ok && err == nil {
				return countedStatement{statement}, nil
			}
			return parsed, err
		}
	}
	globals := exec.EmptyContext().Update(builtins.GlobalFunctions).Update(exec.NewContext(functions()))
	// Random text would differ from one load to the next.
	globals.Set("lipsum", nil)
	allFilters := exec.NewFilterSet(map[string]exec.FilterFunction{}).Update(builtins.Filters).Update(filters())
	methods := builtins.Methods
	methods.Dict = dictMethods()
	return &exec.Environment{
		Context:           globals,
		Filters:           allFilters,
		Tests:             builtins.Tests,
		ControlStructures: exec.NewControlStructureSet(counted),
		Methods:           methods,
	}
})

type countedStatement struct{ exec.ControlStructure }

func (s countedStatement) Execute(renderer *exec.Renderer, block *nodes.ControlStructureBlock) error {
	r := renderOf(renderer.Environment.Context)
	r.depth++
	defer func() { r.depth-- }()
	if err := r.step(block.Position().Line, 1); err != nil {
		return err
	}
	if _, ok := renderer.Output.(countedOutput); !ok {
		renderer = new(*renderer)
		renderer.Output = countedOutput{renderer.Output, r}
	}
	return s.ControlStructure.Execute(renderer, block)
}

// A countedOutput bounds what a statement writes, also into the buffer of a macro or a block.
type countedOutput struct {
	io.Writer
	r *render
}

func (o countedOutput) Write(p []byte) (int, error) {
	if err := o.r.count(1, len(p)); err != nil {
		return 0, err
	}
	return o.Writer.Write(p)
}

// oneSource is a loader that has one template and can reach no other.
type oneSource string

func (s oneSource) Read(string) (io.Reader, error)         { return strings.NewReader(string(s)), nil }
func (s oneSource) Resolve(path string) (string, error)    { return path, nil }
func (s oneSource) Inherit(string) (loaders.Loader, error) { return s, nil }
