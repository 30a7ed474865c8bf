package conversation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

const chatSuite = `
provider: openai
model: m
config: {base_url: %s, api_key: none-needed}
tests:
- name: remembers
  turns:
  - My order is 4417.
  - Thanks.
  - {prompt: "Which order is it?", assert: [contains: "4417"]}
  - Goodbye.
  assert: [not_empty: true]
`

// serve runs a model that repeats the oldest of the last few messages, and
// returns the suite that tests it. onCall gets each call's number.
func serve(t *testing.T, memory int, onCall func(int64) (answer bool)) *driftstat.Suite {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []sampler.Message }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || !onCall(calls.Add(1)) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		oldest := request.Messages[max(0, len(request.Messages)-memory)]
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, oldest.Content)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "chat.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, chatSuite, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := driftstat.LoadSuite(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func options(t *testing.T) driftstat.Options {
	log := filepath.Join(t.TempDir(), "run.jsonl")
	return driftstat.Options{Samples: 3, Gate: "observed", Fixed: true, Concurrency: 1, Log: log}
}

func outcome(t *testing.T, r *result.Result, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	c := r.Cases[0]
	words := []string{fmt.Sprintf("%s %d/%d", c.Verdict, c.Passes, c.Samples)}
	for _, failure := range c.Failures {
		words = append(words, failure.Check)
	}
	return strings.Join(words, "; ")
}

const forgot = `fail 0/3; turn 3: contains "4417"`

func TestAConversationThatLosesAFactFailsOnTheTurnThatNeedsIt(t *testing.T) {
	for memory, want := range map[int]string{99: "pass 3/3", 1: forgot} {
		r, err := driftstat.Eval(t.Context(), options(t), serve(t, memory, func(int64) bool { return true }))
		if got := outcome(t, r, err); got != want {
			t.Errorf("with a memory of %d: got %s, want %s", memory, got, want)
		}
	}
}

func TestARunThatStopsWithinAConversationResumesToTheSameResult(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := serve(t, 1, func(call int64) bool {
		const secondTurnOfSecondSample = 6
		if call == secondTurnOfSecondSample {
			stop()
		}
		return call != secondTurnOfSecondSample
	})
	first := options(t)
	if _, err := driftstat.Eval(ctx, first, s); err == nil {
		t.Fatal("the run was not stopped")
	}
	r, err := driftstat.Eval(t.Context(), driftstat.Options{Resume: first.Log})
	if got := outcome(t, r, err); got != forgot {
		t.Errorf("got %s", got)
	}
}
