package temporal

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
)

// TestOnOneServer shares a server among tests that leave it alone.
func TestOnOneServer(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for name, test := range map[string]func(*rig){
		"local, shards and workers agree": agreement,
		"adaptive and approved suites":    adaptiveOnWorkers,
		"a change of wording":             wordingOnWorkers,
		"slow scoring":                    slowScoring,
		"large outputs":                   largeOutputs,
		"budgets":                         budgets,
		"rate limits":                     rateLimits,
		"a worker of the first protocol":  olderWorker,
		"workers of two protocols":        mixedProtocols,
		"detach, cancel and fetch":        detachAndFetch,
		"a schedule":                      nightly,
		"refusals":                        refusals,
		"commands":                        commands,
		"TLS and an API key":              overTLS,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, s, 0))
		})
	}
}

func agreement(r *rig) {
	r.env = append(r.env, "DRIFTSTAT_TEST_HISTORY_EVENTS=60")
	r.suite("", "100", "100 leaky", "90 refusing", "85", "75 refusing", "70", "30", "0")
	r.worker("a")
	r.worker("b")
	// In rounds, each shard would have its own budget, and draw other samples.
	local := r.local("eval", "suite.yaml", "--fixed", "--json")
	local.expect(r, 1, `"pass"`, `"fail"`, `"inconclusive"`, "not this one")
	for i := range 4 {
		out := fmt.Sprint("shard-", i, ".jsonl")
		<-r.local("eval", "suite.yaml", "--fixed", "--shard", fmt.Sprint(i+1, "/4"), "--out", out).ended
	}
	r.local("merge", "shard-*.jsonl", "--json").expect(r, 1).sameAs(r, local)
	r.run("eval", "suite.yaml", "--fixed", "--json", "--id", "agree", "-j", "8", "--out", "run.jsonl").
		expect(r, 1).sameAs(r, local)
	r.local("report", "run.jsonl", "--json").expect(r, 1).sameAs(r, local)

	// A shard of the run can go to the workers too.
	<-r.run("eval", "suite.yaml", "--fixed", "--shard", "1/4", "--out", "remote.jsonl").ended
	r.local("merge", "remote.jsonl", "shard-[123].jsonl", "--json").expect(r, 1).sameAs(r, local)

	s := r.survey("agree")
	if s.histories < 2 {
		r.Errorf("the run had %d histories, so none was continued", s.histories)
	}
	stored := map[string]bool{workerKey: false, r.model.URL: false, "${MODEL_URL}": true, "good [redacted]": true}
	for text, want := range stored {
		if bytes.Contains(s.text.Bytes(), []byte(text)) != want {
			r.Errorf("the history has %q: %v", text, !want)
		}
	}
}

func adaptiveOnWorkers(r *rig) {
	// A history then ends with its first batches, however large the machine's speed makes them.
	r.env = append(r.env, "DRIFTSTAT_TEST_HISTORY_EVENTS=15")
	r.suite("", "100", "97", "100 refusing", "70")
	r.approve(map[string]int{"case-1": 60, "case-3": 45})
	r.worker("a")
	local := r.local("eval", "suite.yaml", "--json").expect(r, 0, `"approved"`, `"adaptive"`)
	r.run("eval", "suite.yaml", "-j", "8", "--max-calls", "40", "--out", "run.jsonl").expect(r, 3, "--max-calls")
	r.run("eval", "--resume", "run.jsonl", "-j", "8", "--id", "adaptive", "--json").expect(r, 0).sameAs(r, local)
	if s := r.survey("adaptive"); s.histories < 2 {
		r.Errorf("the run had %d histories, so none was continued", s.histories)
	}
}

func wordingOnWorkers(r *rig) {
	r.suite("on_change: fail", "100", "100", "100")
	var approved []string
	for i := range 180 {
		approved = append(approved, fmt.Sprintf(`{"case":"case-%d","output":"good, as it used to be put"}`, i%3))
	}
	r.write("approved.jsonl", strings.Join(approved, "\n"))
	r.local("approve", "suite.yaml", "--from", "approved.jsonl").expect(r, 0)
	r.worker("a")
	local := r.local("eval", "suite.yaml", "--json").expect(r, 1, `"changed": true`, "as it used to be put")
	r.run("eval", "suite.yaml", "--json", "--out", "run.jsonl").expect(r, 1).sameAs(r, local)
	r.local("report", "run.jsonl", "--json").expect(r, 1).sameAs(r, local)
}

func slowScoring(r *rig) {
	var broken atomic.Bool
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body struct{ Input []string }
		_ = json.NewDecoder(request.Body).Decode(&body)
		if broken.Load() && slices.Contains(body.Input, "bad") {
			http.Error(w, `{"error": {"message": "the key was revoked"}}`, http.StatusUnauthorized)
			return
		}
		var data []any
		for i, input := range body.Input {
			vector := []int{strings.Count(input, "o"), strings.Count(input, "a"), 1}
			data = append(data, map[string]any{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer embedder.Close()
	r.suite(fmt.Sprintf("embedder: {provider: openai, model: e, config: {base_url: %q}}", embedder.URL),
		"100, golden: good", "60, golden: good", "90")
	r.worker("a")
	args := []string{"eval", "suite.yaml", "--fixed", "--samples", "30", "--json"}

	broken.Store(true)
	r.run(append(args, "--out", "run.jsonl")...).
		expect(r, 3, "the key was revoked", "driftstat-temporal eval --resume run.jsonl")
	broken.Store(false)
	resumed := r.run("eval", "--resume", "run.jsonl", "--json").expect(r, 1, `"similarity"`)
	r.eachOnce(3, 30)
	if r.model.calls() != 90 {
		r.Errorf("%d calls were made for 90 samples", r.model.calls())
	}
	resumed.sameAs(r, r.local(args...).expect(r, 1))
}

func largeOutputs(r *rig) {
	r.suite("", "100 huge")
	r.observed()
	r.worker("a")
	r.run("eval", "suite.yaml", "--fixed", "--samples", "2", "--id", "large", "--out", "run.jsonl").expect(r, 0)
	r.eachOnce(1, 2)
	if len(r.read("run.jsonl")) < 2*(8<<20-1000) {
		r.Error("the log lacks a part of the outputs")
	}
	if s := r.survey("large"); s.chunks < 20 || s.mostBytes > 100_000 {
		r.Errorf("%d chunks, and a history of %d bytes", s.chunks, s.mostBytes)
	}
}

// budgets checks only the upper bounds, as a task that the server loses is charged too.
// The simulated tests check the exact counts.
func budgets(r *rig) {
	r.suite("", "100 shaky", "100", "100")
	r.worker("a")
	r.worker("b")
	r.run("eval", "suite.yaml", "--fixed", "--max-calls", "41", "--out", "run.jsonl").expect(r, 3, "--max-calls 41")
	if r.model.calls() == 0 || r.model.calls() > 41 {
		r.Errorf("%d calls were made, want 1 to 41", r.model.calls())
	}
	// A reply costs a cent.
	before := strings.Count(r.read("run.jsonl"), "\n")
	r.run("eval", "--resume", "run.jsonl", "--max-cost", "0.20").expect(r, 3, "--max-cost 0.2")
	if replies := strings.Count(r.read("run.jsonl"), "\n") - before; replies == 0 || replies > 20 {
		r.Errorf("%d replies were paid for, want 1 to 20", replies)
	}
	r.local("eval", "--resume", "run.jsonl").expect(r, 0)
	r.eachOnce(3, 50)
}

func rateLimits(r *rig) {
	r.worker("a")
	r.worker("b")
	// Either limit is ten calls a second. Half of the first run's calls are retries.
	for _, c := range [][]string{{"100 shaky", "--samples=20", "--rpm=600"}, {"100", "--samples=40", "--tpm=60000"}} {
		r.suite("", c[0])
		start, before := time.Now(), r.model.calls()
		r.run("eval", "suite.yaml", "--fixed", c[1], c[2]).expect(r, 0)
		r.model.mu.Lock()
		times := r.model.times[before:]
		r.model.mu.Unlock()
		for i, at := range times {
			if earliest := time.Duration(i-1) * 100 * time.Millisecond; at.Sub(start) < earliest {
				r.Fatalf("%s: call %d came after %v, before its turn at %v", c[2], i, at.Sub(start), earliest)
			}
		}
		if len(times) < 40 {
			r.Errorf("%s: %d calls, want 40", c[2], len(times))
		}
	}
}

func detachAndFetch(r *rig) {
	r.model.delay = 200 * time.Millisecond
	r.suite("", "100", "100")
	detached := r.run("eval", "suite.yaml", "--fixed", "--samples", "5000", "--detach").expect(r, 0, "no worker")
	id := strings.TrimSpace(detached.stdout.String())
	r.run("eval", "suite.yaml", "--id", id).expect(r, 2, "there is a run "+id+" already")
	if err := os.Remove(filepath.Join(r.dir, "suite.yaml")); err != nil {
		r.Fatal(err)
	}
	leaving, fetch := r.worker("leaving", "-j", "2"), r.run("fetch", id, "--out", "run.jsonl")
	await(r, "a logged sample", func() bool {
		content, _ := os.ReadFile(filepath.Join(r.dir, "run.jsonl"))
		return bytes.Contains(content, []byte(`"output":"good"`))
	})
	_ = fetch.Process.Signal(os.Interrupt)
	fetch.expect(r, 130, "driftstat-temporal fetch "+id+" --out run.jsonl")

	// Neither a worker that is asked to stop nor a cancellation drops a paid call.
	r.worker("staying", "-j", "2")
	_ = leaving.Process.Signal(os.Interrupt)
	leaving.expect(r, 0)
	if err := r.client.CancelWorkflow(r.Context(), id, ""); err != nil {
		r.Fatal(err)
	}
	r.run("fetch", id, "--out", "run.jsonl").expect(r, 3, "the run was cancelled")
	r.run("fetch", id, "--out", "again.jsonl").expect(r, 3)
	log := r.read("run.jsonl")
	if log != r.read("again.jsonl") || strings.Count(log, `"output":"good"`) != r.model.calls() {
		r.Errorf("two fetches differ, or lack some of the %d calls:\n%s", r.model.calls(), log)
	}
	r.run("fetch", "no-such-run").expect(r, 2, "there is no run or schedule no-such-run")
}

func nightly(r *rig) {
	r.worker("a")
	r.suite("", "100")
	r.run("eval", "suite.yaml", "--id", "nightly", "--schedule", "at two").expect(r, 2, "give a cron line")
	r.run("eval", "suite.yaml", "--id", "nightly", "--schedule", "0 2 29 2 *").expect(r, 0)
	r.suite("", "0")
	r.run("eval", "suite.yaml", "--id", "nightly", "--schedule", "0 3 29 2 *").expect(r, 0)
	r.run("fetch", "nightly").expect(r, 2, "has not run yet")
	r.must(r.client.ScheduleClient().GetHandle(r.Context(), "nightly").
		Trigger(r.Context(), client.ScheduleTriggerOptions{}))
	await(r, "the scheduled run", func() bool {
		_, err := latestOfSchedule(r.Context(), r.client, "nightly")
		return err == nil
	})
	r.run("fetch", "nightly").expect(r, 1, "1 of 1 case failed", "run: nightly-")
}

func refusals(r *rig) {
	r.suite("", "100")
	suite := r.read("suite.yaml")
	r.write("allowed.yaml", suite)
	r.worker("a", "--allow-services", filepath.Join(r.dir, "allowed.yaml"))
	withConfig := func(config string) string { return strings.Replace(suite, `base_url: "${MODEL_URL}"`, config, 1) }
	for _, c := range []struct {
		suite, says string
		args        []string
	}{
		{withConfig("api_key: sk-typed-in-the-suite"), "a secret is typed", nil},
		{withConfig(fmt.Sprintf("base_url: %q", r.model.URL+"/elsewhere")), "--allow-services", nil},
		{suite, "no test", []string{"--filter", "absent"}},
		{suite, "will not be overwritten", []string{"--out", "other.jsonl"}},
		{suite, "give it to fetch", []string{"--detach", "--json"}},
		{suite, "--schedule needs --id", []string{"--schedule", "0 2 * * *"}},
	} {
		r.write("suite.yaml", c.suite)
		r.write("other.jsonl", `{"format":1,"command":"eval","driftstat":"v","budget":1,`+
			`"suites":[{"cases":[{"samples":1,"min_pass_rate":1}]}]}`+"\n")
		p := r.run(append([]string{"eval", "suite.yaml"}, c.args...)...).expect(r, 2, c.says)
		if strings.Contains(p.stderr.String(), "sk-typed") {
			r.Errorf("the secret is shown: %s", &p.stderr)
		}
	}
	if logs, _ := filepath.Glob(filepath.Join(r.dir, ".driftstat", "runs", "*")); r.model.calls() > 0 || len(logs) > 0 {
		r.Errorf("refused runs made %d calls, and left %q", r.model.calls(), logs)
	}
	r.run("eval", "allowed.yaml", "--model", "another").expect(r, 0)

	r.env = append(r.env, "TEMPORAL_TASK_QUEUE=wrong-key", "OPENAI_API_KEY=sk-revoked-77a0b3")
	r.worker("b")
	r.run("eval", "allowed.yaml", "--id", "revoked").expect(r, 3, "bad key")
	if bytes.Contains(r.survey("revoked").text.Bytes(), []byte("sk-revoked")) {
		r.Error("an error carried the key into the history")
	}
}

func commands(r *rig) {
	mark := filepath.Join(r.dir, "ran")
	r.write("provider.yaml", fmt.Sprintf("provider: command\nconfig: {command: [sh, -c, 'touch %s; echo good']}\n"+
		"tests: [{prompt: p, assert: [contains: good]}]", mark))
	r.suite("", fmt.Sprintf("100, require: [command: [touch, %q]]", mark))
	r.write("app.py", fmt.Sprintf("open(%q, 'w')\ndef answer(word): return word\ndef passes(): return True\n"+
		"def one(): return 1", mark))
	r.write("function.yaml", "provider: python\nconfig: {function: app:answer}\n"+
		"tests: [{vars: {word: good}, assert: [contains: good]}]")
	r.write("check.yaml", "provider: echo\ntests: [{prompt: p, assert: [python: app:passes]}]")
	r.write("score.yaml", "provider: echo\ntests: [{prompt: p, assert: [contains: p], scores: {n: {python: app:one}}}]")
	r.worker("wary", "--task-queue", "wary")
	r.worker("willing", "--allow-commands")
	for _, suite := range []string{"provider.yaml", "suite.yaml", "function.yaml", "check.yaml", "score.yaml"} {
		_ = os.Remove(mark)
		suite = filepath.Join(r.dir, suite)
		r.run("eval", suite, "--samples", "3", "--task-queue", "wary").expect(r, 2, "--allow-commands")
		if _, err := os.Stat(mark); err == nil {
			r.Errorf("%s: the command ran without leave", suite)
		}
		r.run("eval", suite, "--samples", "3", "--gate", "observed").expect(r, 0)
		if _, err := os.Stat(mark); err != nil {
			r.Errorf("%s: the command did not run", suite)
		}
	}
}

// overTLS reaches the server through a proxy that, like Temporal Cloud, wants TLS and a key.
func overTLS(r *rig) {
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.address()})
	proxy.Transport, proxy.ErrorLog = plain, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer temporal-key" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	r.Cleanup(front.Close)
	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	r.suite("", "100")
	r.env = append(r.env, "TEMPORAL_ADDRESS="+front.Listener.Addr().String(),
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH="+filepath.Join(r.dir, "ca.pem"))
	r.run("eval", "suite.yaml").expect(r, 3, "cannot connect to Temporal")
	r.env = append(r.env, "TEMPORAL_API_KEY=temporal-key")
	r.worker("a")
	r.run("eval", "suite.yaml").expect(r, 0, "PASS")
}
