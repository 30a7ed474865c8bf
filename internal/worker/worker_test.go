package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/testenv"
)

var apps = map[Language]string{Python: "app.py", Node: "app.mjs"}

// An app is one of the files in testdata, with a pool to run it.
type app struct {
	*testing.T
	ctx      context.Context
	stop     func()
	language Language
}

func newApp(t *testing.T, language Language) app {
	program := map[Language]string{Python: "python3", Node: "node"}[language]
	if _, err := exec.LookPath(program); err != nil {
		testenv.Missing(t, "needs %s", program)
	}
	ctx, stop := WithPool(t.Context())
	t.Cleanup(stop)
	return app{t, ctx, stop, language}
}

func inBoth(t *testing.T, test func(app)) {
	t.Parallel()
	for language := range apps {
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			test(newApp(t, language))
		})
	}
}

func (a app) load(name string) *Function {
	a.Helper()
	dir, _ := filepath.Abs("testdata")
	f, err := Load(a.ctx, Spec{Language: a.language, Function: apps[a.language] + ":" + name, Dir: dir})
	if err != nil {
		a.Fatal(err)
	}
	return f
}

func (a app) call(name string, arguments Arguments) Result {
	a.Helper()
	result, err := a.load(name).Call(a.Context(), arguments, "")
	if err != nil {
		a.Fatal(err)
	}
	return result
}

// together calls f once for each set of arguments, all at once, and each with its timeout.
func (a app) together(f *Function, timeout func(i int) time.Duration, each ...Arguments) ([]Result, []error) {
	results, errs := make([]Result, len(each)), make([]error, len(each))
	var calls sync.WaitGroup
	for i, arguments := range each {
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(a.Context(), timeout(i))
			defer cancel()
			results[i], errs[i] = f.Call(ctx, arguments, "")
		})
	}
	calls.Wait()
	return results, errs
}

func ample(int) time.Duration { return time.Minute }

func firstWithin(limit time.Duration) func(int) time.Duration {
	return func(i int) time.Duration {
		if i == 0 {
			return limit
		}
		return time.Minute
	}
}

func TestValuesComeBackAsJSON(t *testing.T) {
	inBoth(t, func(a app) {
		long := strings.Repeat("é😀", 200_000)
		for _, c := range []struct{ function, text, want string }{
			{"echo", "line\none \x1e1 value 2", `"line\none \u001e1 value 2"`},
			{"echo", long, `"` + long + `"`},
			{"stream", "", `"one two"`},
			{"streamAsync", "", `"one two"`},
			{"data", "", `{"name":"café","tags":["a"]}`},
		} {
			if got := a.call(c.function, Arguments{"text": c.text}); string(got.Value) != c.want {
				a.Errorf("%s gave %.80s (%v), want %.80s", c.function, got.Value, got.Raised, c.want)
			}
		}
	})
}

func TestOneWorkerTakesCallsConcurrently(t *testing.T) {
	inBoth(t, func(a app) {
		want := string(a.call("pid", nil).Value)
		// No call returns until eight have begun.
		for _, name := range []string{"meetAsync", "meet"} {
			results, errs := a.together(a.load(name), ample, make([]Arguments, 8)...)
			for i, r := range results {
				if string(r.Value) != want {
					a.Errorf("%s ran in process %s, want %s: %v, %v", name, r.Value, want, r.Raised, errs[i])
				}
			}
		}
	})
}

func TestANodeFunctionThatBlocksGetsMoreWorkers(t *testing.T) {
	t.Parallel()
	a := newApp(t, Node)
	_, errs := a.together(a.load("meetBlocking"), ample, slices.Repeat([]Arguments{{"folder": t.TempDir()}}, 8)...)
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

func TestCallsThatDoNotOverlapRunInTheImportsThreadAndContext(t *testing.T) {
	t.Parallel()
	a := newApp(t, Python)
	for range 50 {
		if got := a.call("query", nil); string(got.Value) != "1" {
			t.Fatal(got.Raised)
		}
	}
}

func TestEachCallKeepsWhatItPrinted(t *testing.T) {
	inBoth(t, func(a app) {
		results, _ := a.together(a.load("chatty"), ample, Arguments{"text": "0"}, Arguments{"text": "1"})
		for i, r := range results {
			if diff := cmp.Diff([]string{fmt.Sprint("before ", i), fmt.Sprint("after ", i)}, r.Logs); diff != "" {
				a.Error(diff)
			}
		}
	})
}

func TestOutputThatBypassesTheStreamsIsNoAnswer(t *testing.T) {
	inBoth(t, func(a app) {
		got := a.call("raw", nil)
		if string(got.Value) != `"answer"` {
			a.Fatalf("got %s, %v", got.Value, got.Raised)
		}
		// It travels by another pipe, and may reach the logs of a later call.
		logs := strings.Join(got.Logs, "")
		for range 500 {
			if strings.Contains(logs, "straight to the descriptorfrom a child") {
				return
			}
			time.Sleep(10 * time.Millisecond)
			logs += strings.Join(a.call("pid", nil).Logs, "")
		}
		a.Errorf("the logs are %q", logs)
	})
}

func TestAFloodOfOutputIsBounded(t *testing.T) {
	inBoth(t, func(a app) {
		got := a.call("flood", nil)
		logs := strings.Join(got.Logs, "\n")
		if string(got.Value) != `"answer"` || len(logs) > 3*outputKept || !strings.Contains(logs, "the end") {
			a.Errorf("got %s and %v, with %d bytes of logs: %.200q", got.Value, got.Raised, len(logs), logs)
		}
		if _, err := a.load("huge").Call(a.Context(), nil, ""); !errors.Is(err, errTooLarge) {
			a.Errorf("a huge value gave %v", err)
		}
		if got := a.call("echo", Arguments{"text": "still here"}); string(got.Value) != `"still here"` {
			a.Errorf("the next call gave %s", got.Value)
		}
	})
}

func TestATracebackPointsAtTheUsersLine(t *testing.T) {
	inBoth(t, func(a app) {
		source, _ := os.ReadFile(filepath.Join("testdata", apps[a.language]))
		before, _, _ := strings.Cut(string(source), " raises")
		want := fmt.Sprintf("%s:%d: ", apps[a.language], strings.Count(before, "\n")+1)
		got := a.call("fail", nil)
		if got.Raised == nil || !strings.HasPrefix(got.Raised.String(), want) || got.Raised.Assertion {
			a.Fatalf("got %v, want %s", got.Raised, want)
		}
		logs := strings.Join(got.Logs, "\n")
		if !strings.Contains(logs, apps[a.language]) || strings.Contains(logs, "<driftstat>") ||
			strings.Contains(logs, "eval") {
			a.Errorf("the traceback is\n%s", logs)
		}
	})
}

func TestAnErrorInACallbackFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	a := newApp(t, Node)
	before := a.call("pid", nil)
	if got := a.call("failLater", nil); got.Raised == nil || got.Raised.Message != "in a callback" {
		t.Errorf("got %v", got.Raised)
	}
	if after := a.call("pid", nil); string(after.Value) != string(before.Value) {
		t.Error("the worker was lost")
	}
}

func TestACrashIsBlamedOnlyOnTheCallThatCausedIt(t *testing.T) {
	inBoth(t, func(a app) {
		f := a.load("act")
		_, errs := a.together(f, ample, Arguments{"what": "crash"}, Arguments{"what": "hang"})
		for _, err := range errs {
			if fault.KindOf(err) != fault.Transient {
				a.Errorf("in a shared worker, got %v, want a fault that is tried again", err)
			}
		}
		results, errs := a.together(f, ample, Arguments{"what": "crash"}, Arguments{"what": "slow"})
		if err := errors.Join(errs...); err != nil {
			a.Fatal(err)
		}
		if crash := results[0]; crash.Raised == nil || !strings.Contains(crash.Raised.String(), "exit status 7") ||
			!slices.Contains(crash.Logs, "last words") {
			a.Errorf("the crash gave %v and %q", crash.Raised, crash.Logs)
		}
		if results[1].Raised != nil {
			a.Errorf("the other call gave %v", results[1].Raised)
		}
	})
}

func TestAHangCostsOnlyItsOwnCall(t *testing.T) {
	inBoth(t, func(a app) {
		f := a.load("act")
		results, errs := a.together(f, firstWithin(100*time.Millisecond), Arguments{"what": "hang"}, Arguments{"what": "slow"})
		if !errors.Is(errs[0], context.DeadlineExceeded) || errs[1] != nil {
			a.Fatalf("got %v", errs)
		}
		next := a.call("act", Arguments{"what": "nothing"})
		if next.Raised != nil || string(next.Value) == string(results[1].Value) {
			a.Errorf("the next call gave %v in process %s, which holds the hung call", next.Raised, next.Value)
		}
		awaitEnd(a.T, string(results[1].Value))
	})
}

func TestACallThatFreezesItsWorkerTimesOutAlone(t *testing.T) {
	inBoth(t, func(a app) {
		f := a.load("act")
		calls := []Arguments{{"what": "freeze"}, {"what": "slow"}}
		_, errs := a.together(f, firstWithin(400*time.Millisecond), calls...)
		if fault.KindOf(errs[0]) != fault.Transient || fault.KindOf(errs[1]) != fault.Transient {
			a.Errorf("in a shared worker, got %v, want faults that are tried again", errs)
		}
		_, errs = a.together(f, firstWithin(400*time.Millisecond), calls...)
		if !errors.Is(errs[0], context.DeadlineExceeded) || errs[1] != nil {
			a.Errorf("the second time, got %v", errs)
		}
	})
}

func TestAConversationStaysWithItsWorker(t *testing.T) {
	inBoth(t, func(a app) {
		f := a.load("act")
		turn := func() (string, error) {
			result, err := f.Call(a.Context(), Arguments{"what": "nothing"}, "talk")
			return string(result.Value), err
		}
		first, _ := turn()
		a.together(f, firstWithin(time.Millisecond), Arguments{"what": "hang"})
		if second, err := turn(); second != first {
			a.Errorf("the second turn ran in process %s, and the first in %s: %v", second, first, err)
		}
		awaitEnd(a.T, first)
		if _, err := turn(); fault.KindOf(err) != fault.Transient {
			a.Errorf("a turn after the worker's end gave %v, want a fault that starts the conversation again", err)
		}
	})
}

func TestAnInterruptEndsACall(t *testing.T) {
	inBoth(t, func(a app) {
		f := a.load("act")
		ctx, cancel := context.WithCancel(a.Context())
		time.AfterFunc(20*time.Millisecond, cancel)
		if _, err := f.Call(ctx, Arguments{"what": "hang"}, ""); !errors.Is(err, context.Canceled) {
			a.Errorf("got %v", err)
		}
	})
}

func TestOnlyAFunctionWrittenAsATestMayReturnNothing(t *testing.T) {
	inBoth(t, func(a app) {
		for name, want := range map[string]bool{"asserts": true, "forgets": false, "searches": false} {
			if got := a.load(name).OnlyAsserts(); got != want {
				a.Errorf("%s: got %t", name, got)
			}
		}
		if got := a.call("asserts", Arguments{"output": "bad"}); got.Raised == nil || !got.Raised.Assertion {
			a.Errorf("a failed assert gave %v", got.Raised)
		}
	})
}

func TestArguments(t *testing.T) {
	vars := map[string]any{"output": "a column", "context": "a column", "sample": "blood", "tier": "gold"}
	got := NewArguments(map[string]any{"output": "the answer", "context": nil}, vars, 3)
	want := Arguments{"output": "the answer", "context": "a column", "sample": "blood", "tier": "gold", "vars": vars}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	err := newApp(t, Python).load("echo").Accepts(NewArguments(map[string]any{"prompt": "hi"}, nil, 0))
	if err == nil || !strings.Contains(err.Error(), `"text"`) || !strings.Contains(err.Error(), "prompt, sample, vars") {
		t.Errorf("a missing parameter gave %v", err)
	}
}

// awaitEnd fails the test unless the process ends soon. A zombie has ended.
func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	for range 600 {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		if len(state) == 0 || state[0] == 'Z' {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Errorf("process %s is still running", pid)
}
