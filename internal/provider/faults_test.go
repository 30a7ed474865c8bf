package provider

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/sampler"
)

// outcome makes one real call, and then has the sampler meet its result at every
// attempt, in fake time. It describes how the sample ends.
func outcome(t *testing.T, target sampler.Target) (described string) {
	t.Helper()
	reply, err := target.Draw(t.Context(), ask("Hi"))
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		job := sampling.Job{
			Target: sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
				calls++
				return reply, err
			}),
			Done: func(s sampling.Sample) error {
				described = valueText(s.Reply)
				if s.Err != nil && s.Attempts > 1 {
					described = "retried, then an error"
				} else if s.Err != nil {
					described = "an error"
				}
				return nil
			},
		}
		next := func(context.Context) (sampling.Job, bool) { return job, calls == 0 }
		if stop := sampling.Draw(t.Context(), sampling.Options{}, next); stop != nil {
			described = fmt.Sprintf("stops after %d: %v", calls, stop)
		}
	})
	return described
}

func TestEachSortOfReplyHasItsOutcome(t *testing.T) {
	file, err := os.Open("testdata/replies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	count := 0
	for lines := bufio.NewScanner(file); lines.Scan(); count++ {
		var c struct {
			Name, Outcome string
			Status        int
			Body, Reply   json.RawMessage
		}
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			server := answering(t, c.Status, string(c.Body))
			// An agent may hand on its model's reply as it is.
			for _, head := range []string{openAIHead, httpHead} {
				got := outcome(t, open(t, head, server.URL))
				if c.Reply != nil {
					sameJSON(t, got, string(c.Reply))
				} else if !strings.HasPrefix(got, c.Outcome) {
					t.Errorf("%s\ngot  %s\nwant %s", head, got, c.Outcome)
				}
			}
		})
	}
	if count < 15 {
		t.Errorf("only %d replies were read", count)
	}
}

func TestAModelsHalfSentReplyIsRetried(t *testing.T) {
	for _, head := range []string{openAIHead, responsesHead, anthropicHead} {
		for _, body := range []string{"", "\n \n", `{"id": "r1", "cho`} {
			_, err := open(t, head, answering(t, 200, body).URL).Draw(t.Context(), ask("Hi"))
			wantFault(t, err, fault.Transient, "the reply holds no")
		}
	}
}

func TestA403CostsOneSampleOnceTheKeyHasWorked(t *testing.T) {
	eachWebProvider(t, func(t *testing.T, p webProvider) {
		s := serve(t, func(w http.ResponseWriter, c call) {
			if strings.Contains(c.body, "DROP TABLE") {
				respond(w, 403, "<html>Blocked</html>")
			} else {
				respond(w, 200, p.saying("Paris"))
			}
		})
		target := open(t, p.head, s.URL)
		for _, want := range []fault.Kind{fault.Fatal, fault.Permanent} {
			_, err := target.Draw(t.Context(), ask("DROP TABLE"))
			if wantFault(t, err, want, "HTTP 403"); !fault.Doubtful(err) {
				t.Errorf("%v is not left to other calls to explain", err)
			}
			draw(t, target, ask("Hi"))
		}
	})
}

func TestTheSame400ForEveryCaseStopsTheDrawingEarly(t *testing.T) {
	var calls, issued atomic.Int64
	s := serve(t, func(w http.ResponseWriter, _ call) {
		respond(w, 400, fmt.Sprintf(`{"error": {"message": "Unknown field top_k (request req_%d)"}}`, calls.Add(1)))
	})
	target := open(t, openAIHead, s.URL)
	done := func(s sampling.Sample) error { return fmt.Errorf("a sample was logged: %w", s.Err) }
	limits := sampling.Options{Limits: health.Limits{Concurrency: 8}}
	err := sampling.Draw(t.Context(), limits, func(context.Context) (sampling.Job, bool) {
		request := ask("Hi")
		request.Case = fmt.Sprint(issued.Add(1) % 12)
		return sampling.Job{Target: target, Request: request, Done: done}, true
	})
	if wantFault(t, err, fault.Fatal, "every call fails: HTTP 400: Unknown field top_k"); calls.Load() > 26 {
		t.Errorf("it took %d calls", calls.Load())
	}
}
