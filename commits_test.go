package driftstat_test

import (
	"os"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// Each commit draws from the example's samples that its approval did not see.
func TestRunOnTheApprovedExample(t *testing.T) {
	simulation(t)
	s := must(driftstat.LoadSuite("examples/support/suite.yaml"))(t)
	outputs := recordedOutputs(t, "examples/support/samples/SmolLM2-360M-Instruct.jsonl")
	local, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	embedder := embed.Cached(local, t.TempDir())
	commit := func(seed int, dead string) *result.Result {
		model := &scripted{answer: func(r sampler.Request) string {
			if r.Case == dead {
				return "I have no idea."
			}
			return outputs[r.Case][dice(seed, r).IntN(len(outputs[r.Case]))]
		}}
		return must(driftstat.Run(t.Context(), options{Target: model, Embedder: embedder, Log: os.DevNull}, s))(t)
	}
	got := playSeason(t, func(seed int) *result.Result { return commit(seed, "") })
	perCase := got.calls / float64(len(outputs))
	t.Logf("%.2f calls a case", perCase)
	if got.red > 0.01 || perCase > 1.3 {
		t.Errorf("%.1f%% of commits failed, for %.2f calls a case", 100*got.red, perCase)
	}
	for name := range outputs {
		if r := commit(0, name); r.Verdict != result.Fail {
			t.Errorf("with %s dead: %s", name, r.Reason)
		}
	}
}
