// Package runtest has what the tests of the commands share: suites, scripted
// models and a stand-in embedder. Only tests import it.
package runtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
)

func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func SuiteIn(t testing.TB, dir, yaml string) *driftstat.Suite {
	t.Helper()
	s, err := driftstat.LoadSuite(WriteFile(t, dir, "suite.yaml", yaml))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func SuiteOf(t testing.TB, yaml string) *driftstat.Suite { return SuiteIn(t, t.TempDir(), yaml) }

// TestsYAML lists cases c0, c1, ..., each with the given keys.
func TestsYAML(n int, keys string) string {
	var b strings.Builder
	b.WriteString("\ntests:\n")
	for i := range n {
		fmt.Fprintf(&b, "  - {name: c%d, prompt: p, %s}\n", i, keys)
	}
	return b.String()
}

// WantsGood is the check that a Scripted model's "good" passes.
const WantsGood = "assert: [{contains: good}]"

// With fills in the test's embedder, and a log that is thrown away unless one is named.
func With(o driftstat.Options) driftstat.Options {
	if o.Log == "" && o.Resume == "" {
		o.Log = os.DevNull
	}
	if o.Embedder == nil {
		o.Embedder = Angles{}
	}
	return o
}

func Must[T any](outcome T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}
}

func Eval(t testing.TB, o driftstat.Options, suites ...*driftstat.Suite) *result.Result {
	t.Helper()
	return Must(driftstat.Eval(t.Context(), With(o), suites...))(t)
}

// RunOnFakeClock is t.Run for a test with short timeouts, which a busy machine would otherwise reach.
func RunOnFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v; want one with %q", err, part)
		}
	}
}

// Warned returns the message of the first warning with the code, or "".
func Warned(warnings []result.Warning, code string) string {
	for _, w := range warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

// Brief is "verdict passes/samples", with "+Ne" if there were errors.
func Brief(c result.CaseResult) string {
	s := fmt.Sprintf("%s %d/%d", c.Verdict, c.Passes, c.Samples)
	if c.Errors > 0 {
		s += fmt.Sprintf("+%de", c.Errors)
	}
	return s
}

// VerdictFile writes a sample file with a case for each pattern of letters.
func VerdictFile(t testing.TB, patterns ...string) string {
	var b strings.Builder
	for c, letters := range patterns {
		for i, letter := range letters {
			outcome := map[rune]string{'.': `"pass":true`, 'x': `"pass":false`, 'e': `"error":"HTTP 500"`}[letter]
			fmt.Fprintf(&b, `{"case":"c%d","sample":%d,%s}`+"\n", c, i, outcome)
		}
	}
	return WriteFile(t, t.TempDir(), "samples.jsonl", b.String())
}

// Tally is a pattern of that many passes among n.
func Tally(passes, n int) string { return strings.Repeat(".", passes) + strings.Repeat("x", n-passes) }
