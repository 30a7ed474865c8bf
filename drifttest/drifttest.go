// Package drifttest holds a Go function to a suite from within go test, with
// the gate of driftstat eval.
package drifttest

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// Eval samples answer on each case of the suite file, and fails the test
// with driftstat's table unless it is shown to be no worse. answer is
// called concurrently; its errors are never counted as failures.
func Eval(
	t testing.TB, suitePath string, answer func(ctx context.Context, prompt string) (string, error),
) *result.Result {
	t.Helper()
	suite, err := driftstat.LoadSuite(suitePath)
	if err != nil {
		t.Fatal(err)
	}
	target := sampler.TargetFunc(func(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
		output, err := answer(ctx, r.Prompt())
		return sampler.Reply{Output: output}, err
	})
	return EvalSuite(t, suite, driftstat.Options{Target: target})
}

// EvalSuite is Eval with every option. Unless they name a log, it goes among
// the test's artifacts, which go test -artifacts keeps.
func EvalSuite(t testing.TB, suite *driftstat.Suite, options driftstat.Options) *result.Result {
	t.Helper()
	if options.Log == "" && options.Resume == "" {
		options.Log = filepath.Join(t.ArtifactDir(), "run-"+strings.ToLower(rand.Text()[:6])+".jsonl")
	}
	outcome, stopped := driftstat.Eval(t.Context(), options, suite)
	if outcome == nil {
		t.Fatal(stopped)
	}
	var table strings.Builder
	if err := reports.Table(&table, outcome, reports.TableOptions{}); err != nil {
		t.Fatal(err)
	}
	switch {
	case stopped != nil:
		t.Errorf("%v\n%s", stopped, &table)
	case !outcome.OK():
		t.Errorf("\n%s", &table)
	default:
		t.Logf("\n%s", &table)
	}
	return outcome
}
