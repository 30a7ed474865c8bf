package runtest

import (
	"context"
	"testing"

	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/testenv"
)

// Every golden implies no_contradiction, whose model is a large download and cannot read the made-up
// outputs of most tests. So a test finds no contradiction, unless it calls [FindContradictions].
func init() { score.ReplaceContradictions(agreeable{}) }

type agreeable struct{}

func (agreeable) Check(_ context.Context, pairs []contradiction.Pair) ([]contradiction.Finding, error) {
	return make([]contradiction.Finding, len(pairs)), nil
}

// FindContradictions gives a test the real model, or skips it outside CI. The test must not be parallel.
func FindContradictions(t testing.TB) {
	t.Helper()
	testenv.OnlyInCI(t, "runs a large model")
	before := score.ReplaceContradictions(nil)
	t.Cleanup(func() { score.ReplaceContradictions(before) })
}
