package temporal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A rig is a task queue of its own, a model, and the submitter's folder.
type rig struct {
	testing.TB
	*server
	model *model
	dir   string
	queue string
	env   []string
	// timeout is the suite's. A long one also makes the workflow slow to give a worker up.
	timeout string
	// onOutput, if set, sees each output of a simulated run.
	onOutput func(output)
}

// newRig takes a nil server for a run that is only simulated.
func newRig(t testing.TB, s *server, delay time.Duration) *rig {
	r := &rig{TB: t, server: s, dir: t.TempDir(), model: newModel(t, delay), timeout: "16m"}
	r.queue = fmt.Sprint("queue-", rand.Uint32())
	if s != nil {
		// A busy server can start a task that no worker gets. It is handed out again after 20 seconds.
		r.timeout = "160s"
		r.env = []string{"DRIFTSTAT_TEST_MAIN=1", "TEMPORAL_ADDRESS=" + s.address(), "TEMPORAL_TASK_QUEUE=" + r.queue}
	}
	return r
}

// suite writes suite.yaml, with a case for each "PERCENT [MANNER]".
func (r *rig) suite(more string, prompts ...string) {
	content := `provider: openai
model: m
config: {base_url: "${MODEL_URL}"}
prices: {m: {input: 100, output: 100}}
defaults: {seed: 0, timeout: ` + r.timeout + `, assert: [starts_with: good]}
` + more + "\ntests:\n"
	for i, prompt := range prompts {
		content += fmt.Sprintf("  - {name: case-%d, prompt: case-%[1]d %s}\n", i, prompt)
	}
	if r.server == nil {
		content = strings.Replace(content, `${MODEL_URL}"`, r.model.URL+`/simulated", api_key: "${OPENAI_API_KEY}"`, 1)
	}
	r.write("suite.yaml", content)
}

// observed puts suite.yaml under the observed gate.
func (r *rig) observed() {
	r.write("suite.yaml", strings.Replace(r.read("suite.yaml"), "defaults: {", "defaults: {gate: observed, ", 1))
}

func (r *rig) write(name, content string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) read(name string) string {
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		r.Fatal(err)
	}
	return string(content)
}

func self(t testing.TB) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (r *rig) credentials(caller string) []string {
	return []string{"OPENAI_API_KEY=" + workerKey, "OPENAI_BASE_URL=" + r.model.URL, "MODEL_URL=" + r.model.URL + "/" + caller}
}

// worker starts one in an empty folder.
func (r *rig) worker(name string, args ...string) *process {
	env := slices.Concat(r.credentials(name), r.env)
	p := launch(r, r.TempDir(), env, append([]string{self(r), "worker"}, args...)...)
	r.Cleanup(func() {
		p.kill()
		if r.Failed() {
			r.Logf("worker %s: %.3000s", name, &p.stderr)
		}
	})
	return p
}

// run starts a submitter, which has no credentials.
func (r *rig) run(args ...string) *process {
	return launch(r, r.dir, r.env, append([]string{self(r)}, args...)...)
}

// local starts the ordinary driftstat.
func (r *rig) local(args ...string) *process {
	env := append(r.credentials("local"), "DRIFTSTAT_TEST_LOCAL=1")
	return launch(r, r.dir, env, append([]string{self(r)}, args...)...)
}

// A report holds what must not depend on where a run's samples were drawn.
type report struct {
	Verdict, Reason string
	Summary         struct {
		Cases, Samples, Passes, Errors int
		PassRate                       map[string]float64 `json:"pass_rate"`
	}
	Cases []struct {
		Name, Verdict, Error          string
		Samples, Passes, Errors       int
		PassRate                      map[string]float64 `json:"pass_rate"`
		Failures, Similarity          any
		Gate, Floor, Approved, Change any
	}
}

func (p *process) result(t testing.TB) (r report) {
	t.Helper()
	if err := json.Unmarshal(p.stdout.Bytes(), &r); err != nil || len(r.Cases) == 0 {
		t.Fatalf("no result (%v): %s", err, &p.stdout)
	}
	return r
}

func (p *process) sameAs(t testing.TB, other *process) {
	t.Helper()
	// How many calls it takes to clear the service depends on what else was in flight.
	attempts := regexp.MustCompile(`after \d+ attempts`)
	got := attempts.ReplaceAllString(fmt.Sprintf("%+v", p.result(t)), "after some attempts")
	want := attempts.ReplaceAllString(fmt.Sprintf("%+v", other.result(t)), "after some attempts")
	if got != want {
		t.Errorf("%q gave\n%.3000s\nand %q\n%.3000s", p.Args[1:], got, other.Args[1:], want)
	}
}

// eachOnce checks that run.jsonl holds just the first n samples of each case, each once.
func (r *rig) eachOnce(cases, n int) {
	r.Helper()
	seen := map[string]bool{}
	for line := range strings.Lines(r.read("run.jsonl")) {
		var record struct {
			Case   string
			Sample int
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			r.Fatal(err)
		} else if record.Case == "" {
			continue
		}
		id := fmt.Sprint(record.Case, " ", record.Sample)
		if seen[id] || record.Sample >= n {
			r.Errorf("%s is logged twice, or was not wanted", id)
		}
		seen[id] = true
	}
	if len(seen) != cases*n {
		r.Errorf("the log has %d samples, want %d", len(seen), cases*n)
	}
}

// A survey describes all that Temporal holds of a run.
type survey struct {
	histories, chunks, mostEvents, mostBytes, largestEvent int
	// text has every event, and every payload expanded.
	text bytes.Buffer
}

func (r *rig) survey(id string) *survey {
	r.Helper()
	s, ctx := &survey{}, r.Context()
	t, err := findRun(ctx, r.client, id)
	if err != nil {
		r.Fatal(err)
	}
	open := func(p payload) {
		var content json.RawMessage
		s.chunks += len(p.Chunks)
		if !p.empty() {
			if err := t.unpack(ctx, p, &content); err != nil {
				r.Fatal(err)
			}
		}
		s.text.Write(content)
	}
	for next := t.historyID; next != ""; s.histories++ {
		var events, size int
		for all := r.client.GetWorkflowHistory(ctx, id, next, false, 0); all.HasNext(); events++ {
			e, err := all.Next()
			if err != nil {
				r.Fatal(err)
			}
			data, _ := e.Marshal()
			s.text.Write(data)
			size += len(data)
			s.largestEvent = max(s.largestEvent, len(data))
			next = e.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
			results := e.GetActivityTaskCompletedEventAttributes().GetResult().GetPayloads()
			inputs := e.GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads()
			for _, stored := range slices.Concat(results, inputs) {
				var held struct {
					Job, Records, Scores payload
					State                []byte
					Failure              struct{ Record payload }
				}
				if err := json.Unmarshal(stored.GetData(), &held); err != nil {
					r.Fatal(err)
				}
				open(held.Job)
				open(held.Records)
				open(held.Scores)
				open(held.Failure.Record)
				open(payload{Inline: held.State})
			}
		}
		s.mostEvents = max(s.mostEvents, events)
		s.mostBytes = max(s.mostBytes, size)
	}
	return s
}
