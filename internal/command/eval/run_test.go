package eval_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// Each commit draws from the example's samples that its approval did not see.
func TestRunOnTheApprovedExample(t *testing.T) {
	runtest.Simulation(t)
	s := runtest.Must(driftstat.LoadSuite(filepath.Join(testenv.Root(), "examples/support/suite.yaml")))(t)
	outputs := runtest.RecordedOutputs(t, filepath.Join(testenv.Root(), "examples/support/samples/SmolLM2-360M-Instruct.jsonl"))
	local, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	embedder := embed.Cached(local, t.TempDir())
	commit := func(seed int, dead string) *result.Result {
		model := &runtest.Scripted{Answer: func(r sampler.Request) string {
			if r.Case == dead {
				return "I have no idea."
			}
			return outputs[r.Case][runtest.Dice(seed, r).IntN(len(outputs[r.Case]))]
		}}
		return runtest.Must(driftstat.Run(t.Context(), driftstat.Options{Target: model, Embedder: embedder, Log: os.DevNull}, s))(t)
	}
	got := runtest.PlaySeason(t, func(seed int) *result.Result { return commit(seed, "") })
	perCase := got.Calls / float64(len(outputs))
	t.Logf("%.2f calls a case", perCase)
	if got.Red > 0.01 || perCase > 1.3 {
		t.Errorf("%.1f%% of commits failed, for %.2f calls a case", 100*got.Red, perCase)
	}
	for name := range outputs {
		if r := commit(0, name); r.Verdict != result.Fail {
			t.Errorf("with %s dead: %s", name, r.Reason)
		}
	}
}
