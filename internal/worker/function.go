package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
)

const (
	// importLimit bounds the import of a function.
	importLimit = 10 * time.Minute
	// pingWait is how long a worker may take to answer a ping before it counts as frozen.
	pingWait = 2 * time.Second
)

// A Function is a loaded function. It is safe for concurrent use.
type Function struct {
	spec     Spec
	location location
	launch   launch
	team     *team
	// blocks says that a call may keep its worker from taking others. The team's lock guards it.
	blocks bool
	// signature is set by Load.
	signature signature
}

// A signature is what a worker says of a function that it has loaded.
type signature struct {
	Parameters []string `json:"parameters"`
	Required   []string `json:"required"`
	TakesAll   bool     `json:"takes_all"`
	Blocks     bool     `json:"blocks"`
	Source     string   `json:"source"`
}

// Load imports a function, in a worker that it starts if need be. ctx must come from [WithPool].
// An error says what the user must fix.
func Load(ctx context.Context, spec Spec) (*Function, error) {
	p, ok := ctx.Value(poolKey{}).(*pool)
	if !ok {
		return nil, fmt.Errorf("this command cannot run %s", spec.Function)
	}
	f := &Function{spec: spec}
	var err error
	if caller, ok := ctx.Value(callerKey{}).(*process); ok && spec.IsTarget {
		f.spec.Function = "the function"
		f.launch.caller = caller
	} else if f.location, err = locate(spec); err != nil {
		return nil, err
	} else if f.launch, err = newLaunch(spec, f.location); err != nil {
		return nil, err
	}
	f.team, err = p.teamFor(f.launch, spec.IsTarget)
	if err != nil {
		return nil, err
	}
	if known := f.team.known(f.spec.Function); known != nil {
		return known, nil
	}

	s, err := f.team.take(ctx, f, "")
	if err != nil {
		return nil, err
	}
	defer f.team.leave(s)
	described, err := f.loadInto(ctx, s.member)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(described, &f.signature); err != nil {
		return nil, err
	}
	f.team.mu.Lock()
	defer f.team.mu.Unlock()
	f.blocks = f.signature.Blocks
	f.team.functions[f.spec.Function] = f
	return f, nil
}

func (t *team) known(name string) *Function {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.functions[name]
}

// loadInto imports the function in a worker, unless it has been, and returns its signature as JSON.
func (f *Function) loadInto(ctx context.Context, m *member) (json.RawMessage, error) {
	f.team.mu.Lock()
	e := m.loads[f]
	if e == nil {
		e = m.send(request{Op: "load", Function: f.spec.Function, location: &f.location}, nil)
		m.loads[f] = e
	}
	f.team.mu.Unlock()

	if !isDone(e) {
		select {
		case <-e.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(importLimit):
			return nil, fmt.Errorf("importing %s took more than %s; "+
				"check that the module starts no server and waits for no input", f.spec.Function, importLimit)
		}
	}
	if e.err == nil && e.raised == nil {
		return e.value, nil
	}
	if died, ok := errors.AsType[*death](e.err); ok && died.calls != 1 && m.kill != nil {
		return nil, fault.New(fault.Transient, "%w, so this call was %w", died, fault.ErrBystander)
	}
	return nil, f.importError(m, e)
}

func isDone(e *exchange) bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// Name returns the function as the suite names it.
func (f *Function) Name() string { return f.spec.Function }

var (
	canFail      = regexp.MustCompile(`\b(assert|expect)`)
	returnsValue = regexp.MustCompile(`(?m)(^|[:;{)])\s*return[ \t]+[^\s;}]`)
)

// OnlyAsserts reports whether the function is written as a test is: it asserts, and returns no value.
// For any other check, a result of None or undefined is more likely a slip than a pass.
func (f *Function) OnlyAsserts() bool {
	return canFail.MatchString(f.signature.Source) && !returnsValue.MatchString(f.signature.Source)
}

// Arguments are what a function may ask for by name.
type Arguments map[string]any

// NewArguments returns a case's vars, each under its own name and all under "vars", with the sample's number and
// the given values. A given value hides a var of the same name, unless it is nil. It keeps the map of values.
func NewArguments(values, vars map[string]any, sample int) Arguments {
	for name, value := range vars {
		if values[name] == nil {
			values[name] = value
		}
	}
	if _, taken := values["sample"]; !taken {
		values["sample"] = sample
	}
	values["vars"] = vars
	if vars == nil {
		values["vars"] = map[string]any{}
	}
	return values
}

// Accepts returns an error if the function needs a parameter that the arguments lack.
func (f *Function) Accepts(arguments Arguments) error {
	for _, name := range f.signature.Required {
		if _, ok := arguments[name]; !ok {
			return fmt.Errorf("nothing fills the parameter %q of %s; add it to the test's vars, give it a default, "+
				"or rename it to one of %s",
				name, f.spec.Function, strings.Join(slices.Sorted(maps.Keys(arguments)), ", "))
		}
	}
	return nil
}

// wanted returns those of the arguments that the function takes.
func (f *Function) wanted(arguments Arguments) map[string]any {
	if f.signature.TakesAll && arguments != nil {
		return arguments
	}
	wanted := make(map[string]any, len(f.signature.Parameters))
	for _, name := range f.signature.Parameters {
		if value, ok := arguments[name]; ok {
			wanted[name] = value
		}
	}
	return wanted
}

// A Result is what one call left.
type Result struct {
	// Value is what the function returned, as JSON. It is empty for JavaScript's undefined.
	Value json.RawMessage
	// Raised is set instead if the function raised an exception or crashed its worker.
	Raised *Exception
	// Logs are the last lines that the call printed, followed by any traceback.
	Logs []string
	// Elapsed leaves out any wait for a worker.
	Elapsed time.Duration
}

// Call calls the function. Calls with the same session, unless that is "", go to the same worker.
//
// The deadline of ctx is put back by any time spent waiting for a worker to start, which is no fault of the call.
// An error is of kind [fault.Transient] if the worker died and another call may be the cause, and [fault.Fatal]
// if no worker can be had. The result's Logs are set even then.
func (f *Function) Call(ctx context.Context, arguments Arguments, session string) (Result, error) {
	arrived := time.Now()
	interrupted, stop := withoutDeadline(ctx)
	defer stop()
	s, err := f.team.take(interrupted, f, session)
	if err != nil {
		return Result{}, noWorker(interrupted, err)
	}
	defer f.team.leave(s)
	m := s.member
	if _, err := f.loadInto(interrupted, m); err != nil {
		return Result{}, noWorker(interrupted, err)
	}

	var expired <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		timer := time.NewTimer(deadline.Sub(arrived))
		defer timer.Stop()
		expired = timer.C
	}
	began := time.Now()
	call := request{Op: "call", Function: f.spec.Function, Args: f.wanted(arguments), Blocks: f.team.isBlocker(s)}
	e := m.send(call, func() { f.team.yielded(s) })
	select {
	case <-e.done:
		return f.resultOf(m, e, time.Since(began))
	case <-interrupted.Done():
		return Result{Logs: e.printed.take()}, context.Cause(interrupted)
	case <-expired:
		// The caller tells a timeout by ctx, whose own timer may be a moment behind.
		<-ctx.Done()
		return Result{Logs: e.printed.take()}, f.abandon(m)
	}
}

// noWorker returns the error of a call that could not be sent.
func noWorker(ctx context.Context, err error) error {
	if ctx.Err() != nil || fault.KindOf(err) == fault.Transient {
		return err
	}
	return &fault.Fault{Kind: fault.Fatal, Err: err}
}

func (t *team) isBlocker(s *seat) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.member.blocker == s
}

// withoutDeadline returns a context that ends with ctx, unless ctx ends by its deadline.
func withoutDeadline(ctx context.Context) (context.Context, func() bool) {
	interrupted, cancel := context.WithCancelCause(context.Background())
	return interrupted, context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel(context.Cause(ctx))
		}
	})
}

func (f *Function) resultOf(m *member, e *exchange, elapsed time.Duration) (Result, error) {
	result := Result{Value: e.value, Logs: append(e.printed.take(), m.stray.take()...), Elapsed: elapsed}
	if e.raised != nil {
		result.Raised = e.raised.tidied(f.spec.Dir)
		result.Logs = append(result.Logs, result.Raised.lines()...)
	}
	died, ok := errors.AsType[*death](e.err)
	switch {
	case !ok:
		return result, e.err
	case m.kill == nil:
		return result, fault.New(fault.Fatal, "the Python program that started driftstat has ended")
	case died.calls == 1:
		result.Raised = &Exception{Type: "Crash", Message: died.Error()}
		return result, nil
	case died.calls > 1:
		f.team.isolate()
	}
	return result, fault.New(fault.Transient, "%w, so this call may have been %w", died, fault.ErrBystander)
}

// abandon deals with a call that has timed out, and returns its error. Code cannot be stopped but with its
// worker, which is retired so that its other calls can finish.
func (f *Function) abandon(m *member) error {
	if m.kill == nil || !f.team.retire(m) {
		return context.DeadlineExceeded
	}
	ping := m.send(request{Op: "ping"}, nil)
	select {
	case <-ping.done:
		if ping.err == nil {
			return context.DeadlineExceeded
		}
	case <-time.After(pingWait):
	}
	f.team.isolate()
	m.kill()
	return fault.New(fault.Transient, "the worker froze, so this call may have been %w", fault.ErrBystander)
}
