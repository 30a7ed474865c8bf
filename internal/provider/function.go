package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/sampler"
)

// statusOverloaded is Anthropic's.
const statusOverloaded = 529

// A functionTarget calls a Python or Node function in a worker.
type functionTarget struct {
	spec     worker.Spec
	function *worker.Function
	model    string
	cases    map[string]*suite.Case
}

func functionConfig(language worker.Language) func() config {
	return func() config { return &functionTarget{spec: worker.Spec{Language: language}} }
}

func (t *functionTarget) fields() node.Fields {
	return node.Fields{
		"function":    node.Text(&t.spec.Function),
		"interpreter": node.Texts(&t.spec.Interpreter),
		"env":         envField(&t.spec.Env),
	}
}

func (t *functionTarget) open(o opening) (_ sampler.Target, err error) {
	t.model = o.model
	t.cases = o.cases
	t.spec.IsTarget = o.underTest()
	isServed := t.spec.IsTarget && worker.HasCaller(o.ctx)
	if t.spec.Function == "" && !isServed {
		return nil, o.errorf("%s needs config.function, as in %s, unless a test gives the function and runs driftstat",
			t.spec.Language, t.spec.Language.Example())
	}
	o.secrets.AddEnvironment(os.Environ())
	if t.spec.Dir, err = filepath.Abs(o.suite.Resolve(".")); err != nil {
		return nil, err
	}
	if t.function, err = worker.Load(o.ctx, t.spec); err != nil {
		return nil, o.errorf("%w", err)
	}
	if !o.underTest() {
		asked := sampler.Request{Messages: []sampler.Message{{Role: "user"}}}
		if err := t.function.Accepts(t.arguments(asked)); err != nil {
			return nil, o.errorf("the judge cannot be called; add judge: with a provider and a model: %w", err)
		}
		return t, nil
	}
	for _, c := range o.suite.Cases {
		if err := t.function.Accepts(t.arguments(c.Request(0))); err != nil {
			return nil, c.Pos.Errorf("%w", err)
		}
	}
	return t, nil
}

func (t *functionTarget) arguments(r sampler.Request) worker.Arguments {
	values := requestValues(r, t.model)
	if len(r.Messages) == 0 {
		delete(values, "prompt")
		delete(values, "messages")
	}
	return worker.NewArguments(values, r.Vars, r.Index)
}

func (t *functionTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	result, err := t.function.Call(ctx, t.arguments(r), r.Session)
	var reply sampler.Reply
	if err == nil {
		reply, err = t.replyOf(result, t.cases[r.Case])
	}
	reply.Logs = append(reply.Logs, result.Logs...)
	reply.Latency = result.Elapsed
	return reply, err
}

func (t *functionTarget) replyOf(result worker.Result, c *suite.Case) (sampler.Reply, error) {
	if result.Raised != nil {
		return sampler.Reply{}, exceptionFault(result.Raised)
	}
	if len(result.Value) == 0 || string(result.Value) == "null" {
		return sampler.Reply{}, fault.Crash("%s returned nothing; return its answer", t.function.Name())
	}
	var fields map[string]json.RawMessage
	if result.Value[0] == '{' && json.Unmarshal(result.Value, &fields) == nil && fields["output"] != nil {
		if string(fields["output"]) == "null" {
			// An agent that only called tools has steps, and no text.
			fields["output"] = json.RawMessage(`""`)
			result.Value, _ = json.Marshal(fields)
		}
		return replyFormat{answer: "output"}.read(result.Value, c)
	}
	// A grammar reads the output itself where there are no steps.
	needsSteps := func(s check.Spec) bool { return s.NeedsSteps() && s.Kind != "action_grammar" }
	if c != nil && slices.ContainsFunc(c.Checks(), needsSteps) {
		return sampler.Reply{}, fmt.Errorf("the test checks the agent's steps, and %s gave none; "+
			"return a map with output and steps", t.function.Name())
	}
	return sampler.Reply{Output: text.OfJSON(result.Value)}, nil
}

// exceptionFault makes an exception the application's own failure, unless it only passes on
// that a service is throttling or down, which tells nothing about the answer.
func exceptionFault(raised *worker.Exception) error {
	switch raised.Status {
	case http.StatusTooManyRequests:
		return fault.New(fault.Throttled, "%s", raised)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded:
		return fault.New(fault.Unavailable, "%s", raised)
	}
	return fault.Crash("%s", raised)
}

// LoadFunction loads a check or a score of the suite. One in the target's language runs with the
// target's interpreter and variables.
func LoadFunction(
	ctx context.Context, s *suite.Suite, language worker.Language, name string,
) (*worker.Function, error) {
	t := &functionTarget{spec: worker.Spec{Language: language}}
	o, err := newOpening(s, s.Target)
	if s.Target.Provider == string(language) {
		if err == nil {
			err = o.decode(t.fields())
		}
		if err != nil {
			return nil, fmt.Errorf("it runs as the target does: %w", err)
		}
	}
	t.spec.Function = name
	if t.spec.Dir, err = filepath.Abs(s.Resolve(".")); err != nil {
		return nil, err
	}
	o.secrets.AddEnvironment(os.Environ())
	function, err := worker.Load(ctx, t.spec)
	return function, o.secrets.Error(err)
}
