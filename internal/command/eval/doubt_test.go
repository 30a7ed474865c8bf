package eval_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func TestAnInconclusiveRunSaysWhatWouldSettleIt(t *testing.T) {
	sometimesSlow := sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		if r.Index < 4 {
			return sampler.Reply{Output: "good", Latency: 3 * time.Second}, nil
		}
		return sampler.Reply{Output: "good", Latency: time.Millisecond}, nil
	})
	// The case c7 passes 7 times in 8, which neither fails nor passes at any checkpoint.
	borderline := &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Case == "c7" && r.Index%8 == 0 {
			return "bad"
		}
		return "good"
	}}
	timed := runtest.SuiteOf(t, runtest.TestsYAML(1, "assert: [{contains: good}, {latency_ms: {p95: '<2000'}}]"))
	recorded := runtest.VerdictFile(t, runtest.Tally(42, 50))
	for want, r := range map[string]*result.Result{
		"too many but could be chance. To settle it, raise --samples, or raise the limit.": runtest.Eval(
			t, driftstat.Options{Target: sometimesSlow}, timed),
		"--filter and --fixed --samples 1000": runtest.Eval(
			t, driftstat.Options{Target: borderline}, runtest.SuiteOf(t, runtest.TestsYAML(20, runtest.WantsGood))),
		"record more samples": runtest.Must(driftstat.Report(t.Context(), driftstat.Options{}, recorded, nil))(t),
	} {
		if r.Verdict != result.Inconclusive || !strings.Contains(r.Reason, want) {
			t.Errorf("want %q in %s: %s", want, r.Verdict, r.Reason)
		}
	}
}
