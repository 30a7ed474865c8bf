package conversation

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// invoke draws one sample as a process of its own would, and leaves the journal as a kill does.
func invoke(t *testing.T, log string, resumed bool, m *model, index int) (reply sampler.Reply, journal *Journal) {
	c := threeTurns()
	if err := os.WriteFile(log, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	journal = &Journal{}
	journal.Open(log, resumed)
	t.Cleanup(func() { journal.Close(false) })
	s := &suite.Suite{Target: suite.Service{Provider: m.provider}, Cases: []*suite.Case{c}}
	synctest.Test(t, func(t *testing.T) { reply, _ = Wrap(m, s, journal, 0).Draw(t.Context(), c.Request(index)) })
	return reply, journal
}

func killedAt(call int) func(int, *sampler.Reply) error {
	return func(n int, _ *sampler.Reply) error {
		if n == call {
			return context.Canceled
		}
		return nil
	}
}

func TestAResumedRunPaysForNoTurnTwice(t *testing.T) {
	for _, c := range []struct {
		provider string
		resumed  bool
		calls    int
	}{{"openai", true, 1}, {"openai", false, 3}, {"bedrock", true, 3}} {
		log := filepath.Join(t.TempDir(), "run.jsonl")
		invoke(t, log, false, &model{provider: c.provider, change: killedAt(2)}, 0)
		invoke(t, log, true, &model{provider: c.provider, change: killedAt(2)}, 0)
		m := &model{provider: c.provider}
		reply, journal := invoke(t, log, c.resumed, m, 0)
		if len(m.requests) != c.calls || contents(m.requests[c.calls-1].Messages) != "s a A b B c" ||
			*reply.CostUSD != 0.75 || reply.Latency != 3*time.Second {
			t.Errorf("%+v: %d calls gave %+v", c, len(m.requests), reply)
		}
		journal.Close(true)
		if _, err := os.Stat(log + ".turns"); err == nil {
			t.Error("a finished run left its journal")
		}
	}
}

func TestAStoredJournalGivesItsOpenConversations(t *testing.T) {
	for index, calls := range []int{1, 3, 3} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
			t.Fatal(err)
		}
		m := &model{provider: "openai"}
		if invoke(t, filepath.Join(dir, "format1.jsonl"), true, m, index); len(m.requests) != calls {
			t.Errorf("sample %d took %d calls, want %d", index, len(m.requests), calls)
		}
	}
}
