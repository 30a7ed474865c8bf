package sampling

import (
	"context"
	"fmt"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

func TestARepeatedReplyCountsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		reply   func(r sampler.Request) sampler.Reply
		counted int
	}{
		"a cache":  {func(r sampler.Request) sampler.Reply { return sampler.Reply{ID: r.Case} }, 3},
		"no ids":   {func(sampler.Request) sampler.Reply { return sampler.Reply{} }, 30},
		"one id":   {func(sampler.Request) sampler.Reply { return sampler.Reply{ID: "x"} }, 30},
		"new ids":  {func(r sampler.Request) sampler.Reply { return sampler.Reply{ID: fmt.Sprint(r.Case, r.Index)} }, 30},
		"Ollama's": {func(r sampler.Request) sampler.Reply { return sampler.Reply{ID: fmt.Sprint("chatcmpl-", r.Index%2)} }, 30},
		"new answers under the prompt's id": {func(r sampler.Request) sampler.Reply {
			return sampler.Reply{ID: r.Case, Output: fmt.Sprint(r.Index)}
		}, 30},
	} {
		target := CountOnce(sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
			return c.reply(r), nil
		}))
		counted := 0
		for i := range 30 {
			_, err := target.Draw(t.Context(), sampler.Request{Case: fmt.Sprint("c", i%3), Index: i / 3})
			if err == nil {
				counted++
			} else if !fault.OfService(err) || fault.Attempts(err) > 1 {
				t.Errorf("%s: %v is retried, or laid on the sample", name, err)
			}
		}
		if _, err := target.Draw(t.Context(), sampler.Request{Case: "c0"}); counted != c.counted || err != nil {
			t.Errorf("%s: %d counted, want %d; a probe gave %v", name, counted, c.counted, err)
		}
	}
}
