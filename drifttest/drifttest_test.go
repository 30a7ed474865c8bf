package drifttest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/drifttest"
)

// A spy keeps what a test would have failed with.
type spy struct {
	testing.TB
	failure string
}

func (s *spy) Errorf(format string, args ...any) { s.failure = fmt.Sprintf(format, args...) }

func TestAGoodFunctionPasses(t *testing.T) {
	result := drifttest.Eval(t, "testdata/suite.yaml", func(_ context.Context, prompt string) (string, error) {
		return strings.ToUpper(prompt), nil
	})
	if result.Summary.Passes != 18 {
		t.Errorf("got %+v", result.Summary)
	}
}

func TestABadFunctionFailsWithTheTable(t *testing.T) {
	s := &spy{TB: t}
	drifttest.Eval(s, "testdata/suite.yaml", func(_ context.Context, prompt string) (string, error) { return prompt, nil })
	for _, want := range []string{"greeting: 0 of 18", `equals "HELLO"`, `"hello"`, "FAIL: 1 of 1 case failed"} {
		if !strings.Contains(s.failure, want) {
			t.Errorf("no %q in:\n%s", want, s.failure)
		}
	}
}
