package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/worker"
)

// functionSpec returns what names a python or node check's function.
func functionSpec(spec Spec, dir string) worker.Spec {
	dir, _ = filepath.Abs(dir)
	return worker.Spec{Language: worker.Language(spec.Kind), Function: spec.Texts[0], Dir: dir}
}

// functionFiles returns the file that holds the function, if that is in the project.
func functionFiles(spec Spec, env Env) []string {
	file, _ := functionSpec(spec, env.Dir).File()
	return []string{file}
}

// A function is a Python or Node function that is ready to be called on a sample.
type function struct {
	loaded  *worker.Function
	spec    Spec
	model   string
	secrets secret.Set
}

// prepareFunction imports the function, if env can. Otherwise it only checks its name and its file.
func prepareFunction(spec Spec, env Env) (*function, error) {
	f := &function{spec: spec, model: env.Model}
	named := functionSpec(spec, env.Dir)
	if _, err := named.File(); err != nil || env.LoadFunction == nil {
		return f, err
	}
	var err error
	if f.loaded, err = env.LoadFunction(named.Language, named.Function); err != nil {
		return nil, err
	}
	f.secrets.AddEnvironment(os.Environ())
	f.secrets.AddNamed(env.Secrets)
	return f, f.loaded.Accepts(f.arguments(&view{Subject: &Subject{Request: env.Request}}))
}

func (f *function) arguments(v *view) worker.Arguments {
	steps := make([]map[string]any, len(v.Reply.Steps))
	for i, step := range v.Reply.Steps {
		var arguments any = step.Arguments
		if json.Valid([]byte(step.Arguments)) {
			arguments = json.RawMessage(step.Arguments)
		}
		steps[i] = map[string]any{"action": step.Action, "arguments": arguments, "result": step.Result}
	}
	values := map[string]any{
		"output": v.text, "steps": steps, "context": notNull(v.context()),
		"golden": nil, "model": nil, "prompt": nil, "messages": nil,
	}
	if len(v.Goldens) > 0 {
		values["golden"] = v.Goldens[0]
	}
	if f.model != "" {
		values["model"] = f.model
	}
	if len(v.Request.Messages) > 0 {
		values["prompt"] = v.Request.Prompt()
		values["messages"] = v.Request.Messages
	}
	return worker.NewArguments(values, v.Request.Vars, v.Request.Index)
}

// call returns an error unless the function returned or raised. A call that another one cut short is made again.
func (f *function) call(ctx context.Context, v *view) (result worker.Result, err error) {
	if f.loaded == nil {
		return result, errors.New("this command runs no functions")
	}
	limit := f.spec.timeout(commandTimeout)
	err = fault.Retry(ctx, func() error {
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		result, err = f.loaded.Call(limited, f.arguments(v), "")
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("the function did not return within %s; give it a longer timeout", limit)
		}
		return err
	})
	return result, f.secrets.Error(err)
}

// shown returns the function's words as they may be stored.
func (f *function) shown(words string) string {
	return text.Line(text.Clip(strings.Join(strings.Fields(f.secrets.Text(words)), " "), longestDetail))
}

// unwanted returns the error for an exception, or for a value that is not of the wanted form.
func (f *function) unwanted(result worker.Result, wanted string) error {
	if result.Raised != nil {
		return errors.New(f.shown(result.Raised.String()))
	}
	value := cmp.Or(string(result.Value), "undefined")
	if value == "null" && f.spec.Kind == string(worker.Python) {
		value = "None"
	}
	return fmt.Errorf("the function must return %s, but returned %s", wanted, f.shown(value))
}

func compileFunction(spec Spec, env Env) (test, error) {
	f, err := prepareFunction(spec, env)
	return test{"pass the function", func(ctx context.Context, v *view) (finding, error) {
		result, err := f.call(ctx, v)
		if err != nil {
			return finding{}, err
		}
		var verdict struct {
			Pass   *bool
			Reason json.RawMessage
		}
		switch value := string(result.Value); {
		case result.Raised != nil && result.Raised.Assertion:
			return finding{got: f.shown(result.Raised.String())}, nil
		case result.Raised != nil:
		case value == "true" || value == "false":
			return finding{holds: value == "true"}, nil
		case (value == "" || value == "null") && f.loaded.OnlyAsserts():
			return finding{holds: true}, nil
		case json.Unmarshal(result.Value, &verdict) == nil && verdict.Pass != nil:
			return finding{holds: *verdict.Pass, got: f.shown(text.OfJSON(verdict.Reason))}, nil
		}
		return finding{}, f.unwanted(result, "a boolean, or a map with pass and reason")
	}}, err
}

func measureByFunction(score Score, env Env) (meter, error) {
	f, err := prepareFunction(score.By, env)
	return func(ctx context.Context, v *view) (Reading, error) {
		result, err := f.call(ctx, v)
		if err != nil {
			return Reading{}, err
		}
		var value *float64
		if json.Unmarshal(result.Value, &value) != nil || value == nil {
			return Reading{}, f.unwanted(result, "a number")
		}
		return Reading{Value: *value}, nil
	}, err
}
