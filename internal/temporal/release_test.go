package temporal

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

var update = flag.Bool("update", false, "record the history of this protocol again")

func historyPath(protocol string) string {
	return filepath.Join("testdata", "history-"+protocol+".json.gz")
}

// storedHistory returns the history of a finished run under that protocol.
func storedHistory(t testing.TB, protocol string) *history.History {
	t.Helper()
	file, err := os.Open(historyPath(protocol))
	if err != nil {
		t.Fatalf("%v; record it with: go test -run StoredHistoryReplays -update", err)
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := client.HistoryFromJSON(unzipped, client.HistoryJSONOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

// recordHistory records a run with both gates, retries, errors and timers.
func recordHistory(t *testing.T) {
	r := newRig(t, newServer(t), 0)
	r.suite("", "100", "0")
	r.observed()
	r.write("observed.yaml", r.read("suite.yaml"))
	r.suite("", "100 shaky", "90 refusing", "100 forbidden")
	r.worker("a")
	r.run("eval", "observed.yaml", "suite.yaml", "--samples=10", "-j=4", "--rpm=1200", "--id=stored").expect(r, 1)

	var recorded history.History
	for events := r.client.GetWorkflowHistory(t.Context(), "stored", "", false, 0); events.HasNext(); {
		e, err := events.Next()
		r.must(err)
		recorded.Events = append(recorded.Events, e)
	}
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&recorded)
	r.must(err)
	data, err = compress(withoutHost(data))
	r.must(err)
	r.must(os.WriteFile(historyPath(protocol), data, 0o600))
}

// withoutHost takes this machine's name out of a history's identities and task queues.
func withoutHost(data []byte) json.RawMessage {
	host, _ := os.Hostname()
	return []byte(strings.NewReplacer("@"+host+"@", "@host@", `"`+host+":", `"host:`).Replace(string(data)))
}

// A failure here means that runs in progress would not survive an upgrade.
// Undo the change, or raise the protocol and record a history for the new one.
func TestAStoredHistoryReplays(t *testing.T) {
	if *update {
		recordHistory(t)
	}
	options := worker.WorkflowReplayerOptions{DisableDeadlockDetection: true}
	replayer, err := worker.NewWorkflowReplayerWithOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	replayer.RegisterWorkflowWithOptions(evaluate, workflow.RegisterOptions{Name: evalWorkflow})
	if err := replayer.ReplayWorkflowHistory(silent, storedHistory(t, protocol)); err != nil {
		t.Fatal(err)
	}
}

func TestFinishedRunsOfEveryProtocolCanBeFetched(t *testing.T) {
	for protocol, want := range map[string]struct{ cases, passes, samples int }{
		"v1": {cases: 3, passes: 24, samples: 27},
		"v2": {cases: 5, passes: 22, samples: 26},
	} {
		t.Run(protocol, func(t *testing.T) {
			r := newRig(t, nil, 0)
			memory := &memoryClient{}
			memory.histories.Store("stored", storedHistory(t, protocol).GetEvents())
			h, err := findRun(t.Context(), memory, "stored")
			r.must(err)
			log, err := openLog(r.logPath(), h.job)
			r.must(err)
			end, err := h.follow(t.Context(), func(out output) error { return log.take(t.Context(), h.store, out) })
			r.must(err)
			r.must(log.Close())
			result := r.local("report", "run.jsonl", "--json").expect(r, 1).result(r)
			got := result.Summary
			if end.Stop != "" || result.Verdict != "fail" ||
				got.Cases != want.cases || got.Passes != want.passes || got.Samples != want.samples {
				t.Errorf("the run ended with %+v and gives %s, %+v; want fail, %+v", end, result.Verdict, got, want)
			}
		})
	}
}

// firstProtocolWorker stands in for a worker of the first release. Its
// workflow starts one activity, and waits for it.
func (r *rig) firstProtocolWorker() worker.Worker {
	w := worker.New(r.client, r.queue, worker.Options{DeadlockDetectionTimeout: deadlockTimeout})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context) error {
		e := evaluation{state: state{Heartbeat: heartbeatEvery}}
		ctx = workflow.WithActivityOptions(ctx, e.activityOptions(1))
		return workflow.ExecuteActivity(ctx, "driftstat.draw.v1").Get(ctx, nil)
	}, workflow.RegisterOptions{Name: evalPrefix + "v1"})
	w.RegisterActivityWithOptions(func(context.Context) error {
		return activity.ErrResultPending
	}, activity.RegisterOptions{Name: "driftstat.draw.v1"})
	r.must(w.Start())
	return w
}

func olderWorker(r *rig) {
	r.suite("", "100")
	old := r.firstProtocolWorker()
	r.run("eval", "suite.yaml", "--id", "newer", "--out", "run.jsonl").
		expect(r, 3, "another release", sameRelease, "driftstat-temporal fetch newer --out run.jsonl")

	// The run has lost nothing, and goes on once the workers are upgraded.
	old.Stop()
	r.worker("upgraded")
	await(r, "the upgraded worker", func() bool {
		staff, _ := store{client: r.client, queue: r.queue}.staffing(r.Context())
		return staff.ours
	})
	r.run("fetch", "newer", "--out", "run.jsonl").expect(r, 0, "PASS")
}

// mixedProtocols lets an old worker take the tasks of a run that a new one leads.
func mixedProtocols(r *rig) {
	r.suite("", "100")
	mixed := worker.New(r.client, r.queue, worker.Options{DeadlockDetectionTimeout: deadlockTimeout})
	mixed.RegisterWorkflowWithOptions(evaluate, workflow.RegisterOptions{Name: evalWorkflow})
	mixed.RegisterActivityWithOptions(func() error { return nil }, activity.RegisterOptions{Name: "driftstat.draw.v1"})
	keep := (&Worker{client: r.client, queue: r.queue}).keep
	mixed.RegisterActivityWithOptions(keep, activity.RegisterOptions{Name: keepActivity})
	r.must(mixed.Start())
	defer mixed.Stop()
	r.run("eval", "suite.yaml", "--out", "run.jsonl").expect(r, 3, mixedWorkers, "eval --resume run.jsonl")
}
