package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftstat/driftstat/result"
)

func perfect(call) string { return "good" }

func refuse(w http.ResponseWriter, status int, kind, message string) bool {
	w.Header().Set("Retry-After-Ms", "1")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"type": kind, "message": message}})
	return true
}

func TestPassingFaultsLowerNoScore(t *testing.T) {
	t.Parallel()
	server := newStandIn(perfect)
	// Each sample has its own run of luck, so the order of the calls changes nothing.
	var mu sync.Mutex
	dice := map[string]*rand.Rand{}
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		mu.Lock()
		defer mu.Unlock()
		if dice[c.key()] == nil {
			dice[c.key()] = rand.New(rand.NewPCG(1, math.Float64bits(c.chance())))
		}
		switch luck := dice[c.key()].Float64(); {
		case luck < 0.2:
			return refuse(w, 500, "server_error", "oops")
		case luck < 0.3:
			return refuse(w, 429, "rate_limit", "slow down")
		}
		return false
	})
	p := newProject(t, server)
	p.writeSuite("", 20, "")
	r := p.result(0, "eval", "suite.yaml", "--out", "log.jsonl")
	t.Logf("%+v in %d calls", r.Summary.PassRate, r.Spend.Calls)
	if r.Verdict != result.Pass || r.Summary.PassRate.Value != 1 || r.Summary.Samples != 360 || r.Spend.Calls != len(server.received()) || r.Spend.Calls < 460 {
		t.Errorf("got %s, %+v, %+v", r.Verdict, r.Summary, r.Spend)
	}
	if lines := strings.Count(p.read("log.jsonl"), "\n"); lines != 2+360+r.Summary.Errors {
		t.Errorf("the log has %d lines", lines)
	}
}

func TestHopelessFaultsStopTheRunAtOnce(t *testing.T) {
	const key = "sk-proj-0123456789abcdef"
	for _, c := range []struct {
		status       int
		kind, remedy string
	}{{401, "invalid_request_error", "check the API key"}, {429, "insufficient_quota", "the quota is spent"}, {404, "not_found", "check the URL"}} {
		server := newStandIn(perfect)
		server.setBefore(func(w http.ResponseWriter, call call) bool {
			return refuse(w, c.status, c.kind, "no good: "+call.Header.Get("Authorization"))
		})
		p := newProject(t, server)
		p.env = append(p.env, "OPENAI_API_KEY="+key)
		p.writeSuite("", 20, "")
		o := p.run(3, "eval", "suite.yaml", "-j", "8", "--out", "log.jsonl")
		t.Logf("HTTP %d: %d calls", c.status, len(server.received()))
		if len(server.received()) > 8 || !strings.Contains(o.stderr, c.remedy) || strings.Contains(o.stdout+o.stderr+p.read("log.jsonl"), key) {
			t.Errorf("HTTP %d: %d calls\n%s", c.status, len(server.received()), o.stderr)
		}
		server.setBefore(nil)
		if r := p.result(0, "eval", "--resume", "log.jsonl"); r.Summary.Errors > 0 {
			t.Errorf("the refused calls left %d errors", r.Summary.Errors)
		}
	}
}

func TestADeadEndpointStopsTheRun(t *testing.T) {
	t.Parallel()
	server := newStandIn(perfect)
	p := newProject(t, server)
	p.writeSuite("", 20, "")
	server.Close()
	if o := p.run(3, "eval", "suite.yaml"); !strings.Contains(o.stderr, "cannot reach the server") {
		t.Error(o.stderr)
	}
}

func TestAHungOrEndlessReplyCostsOneSample(t *testing.T) {
	t.Parallel()
	server := newStandIn(perfect)
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		// Both end when the client hangs up.
		for err := error(nil); err == nil && c.Seed < 2; {
			_, err = w.Write([]byte(strings.Repeat(" ", 1+c.Seed<<16)))
			w.(http.Flusher).Flush()
			if c.Seed == 0 {
				time.Sleep(50 * time.Millisecond)
			}
		}
		return c.Seed < 2
	})
	p := newProject(t, server)
	p.writeSuite("", 1, "timeout: 3s")
	if r := p.result(0, "eval", "suite.yaml"); r.Summary.Errors != 2 || r.Summary.Passes != 18 || len(server.received()) != 20 {
		t.Errorf("got %+v in %d calls", r.Summary, len(server.received()))
	}
}

func TestBudgetsStopARunThatCanBeResumed(t *testing.T) {
	// Each call costs $0.002.
	for _, limit := range [][]string{{"--max-calls", "50"}, {"--max-cost", "0.10"}} {
		server := newStandIn(perfect)
		p := newProject(t, server)
		p.writeSuite("prices: {gpt-4o: {input: 1, output: 10}}", 4, "")
		r := p.result(3, append([]string{"eval", "suite.yaml", "--out", "log.jsonl"}, limit...)...)
		if len(server.received()) != 50 || r.Summary.Samples != 50 || *r.Spend.CostUSD != 0.1 || r.Spend.Tokens.Total() != 55000 || r.Spend.CallsSaved != 0 {
			t.Errorf("%v: %d calls, %+v", limit, len(server.received()), r.Spend)
		}
		r = p.result(0, "eval", "--resume", "log.jsonl")
		if len(server.received()) != 72 || r.Spend.CallsSaved != 128 {
			t.Errorf("%v: %d calls in all, %+v", limit, len(server.received()), r.Spend)
		}
	}
}

func TestAFailureOutranksASpentBudget(t *testing.T) {
	p := newProject(t, newStandIn(func(c call) string { return map[bool]string{true: "bad", false: "good"}[c.Prompt == "c0"] }))
	p.writeSuite("", 4, "")
	p.run(1, "eval", "suite.yaml", "--max-calls", "70", "-j", "1")
}

func TestAChangingModelIsNoticed(t *testing.T) {
	server := newStandIn(perfect)
	p := newProject(t, server)
	p.writeSuite("", 2, "")
	if r := p.result(0, "eval", "suite.yaml"); len(r.Warnings) > 0 {
		t.Errorf("a healthy server: %v", r.Warnings)
	}
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		return json.NewEncoder(w).Encode(chatReply(c.key(), fmt.Sprint("gpt-4o-v", c.Seed/10), "good")) == nil
	})
	if got := codes(p.result(0, "eval", "suite.yaml").Warnings); got != "model_changed " {
		t.Errorf("got %s", got)
	}
}

func TestEachDistinctOutputIsEmbeddedOnceInBatches(t *testing.T) {
	server := newStandIn(func(c call) string { return fmt.Sprint("good ", c.Prompt, " ", c.Seed%25) })
	p := newProject(t, server)
	p.writeSuite(servedEmbedder, 20, "golden: good, similarity: 0.1")
	for range 2 {
		p.run(0, "eval", "suite.yaml", "--fixed")
	}
	texts := 0
	for _, request := range server.embedded {
		texts += len(request)
	}
	t.Logf("%d texts in %d requests", texts, len(server.embedded))
	if texts != 1+500 || len(server.embedded) > 40 {
		t.Fail()
	}
}

func TestPercentileLimits(t *testing.T) {
	// The first few replies cost ten times as much as the rest.
	for _, c := range []struct {
		dear int
		gate string
		want result.Verdict
	}{{2, "adaptive", result.Pass}, {4, "adaptive", result.Inconclusive}, {4, "observed", result.Fail}, {12, "adaptive", result.Fail}} {
		server := newStandIn(perfect)
		server.setBefore(func(w http.ResponseWriter, call call) bool {
			reply := chatReply(fmt.Sprint(call.Number), "gpt-4o", "good")
			reply["usage"] = object{"prompt_tokens": 10000}
			return call.Seed < c.dear && json.NewEncoder(w).Encode(reply) == nil
		})
		p := newProject(t, server)
		p.writeSuite(`defaults: {assert: [cost_usd: {p95: "<0.01"}, latency_ms: {p95: "<60000"}]}`, 1, "gate: "+c.gate)
		r := p.result(map[result.Verdict]int{result.Fail: 1, result.Inconclusive: 3}[c.want], "eval", "suite.yaml", "--out", "log.jsonl")
		if got := r.Cases[0]; got.Verdict != c.want || got.Passes != 50 || (len(got.Failures) == 0) != (c.want == result.Pass) {
			t.Errorf("%+v: got %+v", c, got)
		}
		// A recording's timings and costs are not this run's.
		r = p.result(0, "eval", "suite.yaml", "--replay", "log.jsonl")
		if r.Verdict != result.Pass || !strings.HasPrefix(codes(r.Warnings), "replayed ") {
			t.Errorf("replayed: %v", r.Warnings)
		}
	}
}
