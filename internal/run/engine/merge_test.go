package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// shardSuite has a case for each pass rate, in percent.
func shardSuite(t *testing.T, top string, rates ...int) *driftstat.Suite {
	t.Helper()
	content := top + "\ntests:\n"
	for i, rate := range rates {
		content += fmt.Sprintf("  - {name: case-%d, prompt: '%d', assert: [contains: good]}\n", i, rate)
	}
	s, err := driftstat.ParseSuite(filepath.Join(t.TempDir(), "shop.yaml"), []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// shardTarget's replies depend only on the case and the index.
var shardTarget = sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
	var rate uint32
	_, err := fmt.Sscan(r.Prompt(), &rate)
	if crc32.ChecksumIEEE(fmt.Append(nil, r.Case, r.Index))%100 < rate {
		return sampler.Reply{Output: "good"}, err
	}
	return sampler.Reply{Output: "bad"}, err
})

func shardEval(t *testing.T, options driftstat.Options, s *driftstat.Suite) *result.Result {
	t.Helper()
	options.Log = filepath.Join(t.TempDir(), "log.jsonl")
	if options.Target == nil {
		options.Target = shardTarget
	}
	outcome, err := driftstat.Eval(t.Context(), options, s)
	if err != nil && options.MaxCalls == 0 {
		t.Fatal(err)
	}
	return outcome
}

func shardLogs(t *testing.T, s *driftstat.Suite, count int) (logs []string) {
	t.Helper()
	for i := range count {
		logs = append(logs, shardEval(t, driftstat.Options{Shard: fmt.Sprintf("%d/%d", i+1, count)}, s).Log)
	}
	return logs
}

func shardMerge(t *testing.T, logs ...string) (*result.Result, error) {
	return driftstat.Merge(t.Context(), driftstat.Options{Log: filepath.Join(t.TempDir(), "merged.jsonl")}, logs...)
}

// shardVerdicts lists what must not depend on how a run was split.
func shardVerdicts(r *result.Result) string {
	list := fmt.Sprintln(r.Verdict, r.Summary.PassRate, r.Summary.PassHatK)
	for _, c := range r.Cases {
		list += fmt.Sprintln(c.Name, c.Verdict, c.Samples, c.Passes, c.Errors, c.PassRate)
	}
	return list
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	// Each shard has a budget of its own, so the cases are those that any of the budgets can settle.
	s := shardSuite(t, "", 100, 100, 97, 100, 100, 99, 100, 100, 70, 60, 30, 0, 100)
	whole := shardEval(t, driftstat.Options{}, s)
	for _, count := range []int{1, 4, 15} {
		logs := shardLogs(t, s, count)
		slices.Reverse(logs)
		merged, err := shardMerge(t, logs...)
		if err != nil {
			t.Fatal(err)
		}
		if merged.Verdict != result.Fail || shardVerdicts(merged) != shardVerdicts(whole) {
			t.Errorf("%d shards gave\n%+v\nand one run\n%+v", count, shardVerdicts(merged), shardVerdicts(whole))
		}
	}
}

func TestShardsAreBalancedAndKeepTheWholeBudget(t *testing.T) {
	s := shardSuite(t, "defaults: {min_pass_rate: 0.3}", slices.Repeat([]int{0}, 22)...)
	// With no pass at all, the samples that a failure takes depend on the budget alone.
	want := shardEval(t, driftstat.Options{}, s).Cases[0].Samples
	if alone := shardEval(t, driftstat.Options{}, shardSuite(t, "defaults: {min_pass_rate: 0.3}", 0)).Cases[0].Samples; alone >= want {
		t.Fatalf("1 case fails after %d samples and 22 after %d, so this test shows nothing", alone, want)
	}
	seen := map[string]bool{}
	for i := range 10 {
		cases := shardEval(t, driftstat.Options{Shard: fmt.Sprint(i+1, "/10")}, s).Cases
		if len(cases) != 2 && len(cases) != 3 {
			t.Errorf("shard %d has %d cases", i+1, len(cases))
		}
		for _, c := range cases {
			if seen[c.Name] || c.Samples != want {
				t.Errorf("%s: seen before: %v; failed after %d samples, want %d", c.Name, seen[c.Name], c.Samples, want)
			}
			seen[c.Name] = true
		}
	}
	if len(seen) != 22 {
		t.Errorf("the shards hold %d cases, want 22", len(seen))
	}
}

func TestOnlyMergeAppliesTheSuiteFloor(t *testing.T) {
	s := shardSuite(t, "min_suite_pass_rate: 0.9\ndefaults: {min_pass_rate: 0}", 60, 60, 60, 60)
	if shard := shardEval(t, driftstat.Options{Shard: "1/2"}, s); !shard.OK() {
		t.Errorf("a shard: %s", shard.Reason)
	}
	if merged, err := shardMerge(t, shardLogs(t, s, 2)...); err != nil || merged.Suites[0].FloorVerdict != result.Fail {
		t.Errorf("merged: %+v, %v", merged, err)
	}
}

func TestMergeCountsARepeatedShardOnce(t *testing.T) {
	s := shardSuite(t, "", 0, 0)
	unfinished := shardEval(t, driftstat.Options{Shard: "1/2", MaxCalls: 1}, s).Log
	logs := shardLogs(t, s, 2)
	lucky := shardEval(t, driftstat.Options{Shard: "1/2", Target: sampler.TargetFunc(func(context.Context, sampler.Request) (sampler.Reply, error) {
		return sampler.Reply{Output: "good"}, nil
	})}, s).Log
	merged, err := shardMerge(t, lucky, unfinished, logs[0], logs[1], logs[0])
	if err != nil {
		t.Fatal(err)
	}
	if want := shardEval(t, driftstat.Options{}, s); shardVerdicts(merged) != shardVerdicts(want) {
		t.Errorf("got %+v, want %+v", shardVerdicts(merged), shardVerdicts(want))
	}
	if !strings.Contains(fmt.Sprint(merged.Warnings), "shard 1/2 was given 4 times, and only "+logs[0]) {
		t.Errorf("warnings: %v", merged.Warnings)
	}
}

func TestMergeCommand(t *testing.T) {
	good, bad := shardSuite(t, "", 100, 100, 100), shardSuite(t, "", 0, 0, 0)
	logs, failing := shardLogs(t, good, 3), shardLogs(t, bad, 3)
	third := func(options driftstat.Options, s *driftstat.Suite) []string {
		return []string{logs[0], logs[1], shardEval(t, options, s).Log}
	}
	doubtful := shardEval(t, driftstat.Options{Shard: "1/1", Samples: 1, Fixed: true}, shardSuite(t, "", 100)).Log
	for _, c := range []struct {
		args []string
		exit int
		says string
	}{
		{logs, 0, "PASS: "},
		{failing, 1, "3 of 3 cases failed"},
		{[]string{doubtful}, 3, "raise --samples"},
		{[]string{doubtful, "--strict"}, 1, "raise --samples"},
		{logs[:2], 3, "shard 3/3 is missing"},
		{failing[1:2], 1, "shards 1/3, 3/3 are missing"},
		{third(driftstat.Options{Shard: "3/3", MaxCalls: 5}, good), 3, "shard 3/3 is unfinished"},
		{third(driftstat.Options{Shard: "3/3"}, bad), 2, `in the test "case-0", the prompt was`},
		{third(driftstat.Options{Shard: "3/3"}, shardSuite(t, "suite: other", 100, 100, 100)), 2, "the list of suites was"},
		{third(driftstat.Options{Shard: "3/3", Fixed: true}, good), 2, "fixed was unset and is now true"},
		{third(driftstat.Options{Shard: "3/4"}, good), 2, "the number of shards was 3 and is now 4"},
		{third(driftstat.Options{}, good), 2, "is not the log of a shard"},
		{[]string{logs[0], "--out", logs[0]}, 2, "will not be overwritten"},
	} {
		var output bytes.Buffer
		out := filepath.Join(t.TempDir(), "merged.jsonl")
		exit := cli.Run(t.Context(), append([]string{"merge", "--out", out}, c.args...), nil, &output, &output)
		if exit != c.exit || !strings.Contains(output.String(), c.says) {
			t.Errorf("exit %d, want %d and %q:\n%s", exit, c.exit, c.says, &output)
		}
		if _, err := os.Stat(out); (err != nil) != (c.exit == 2) {
			t.Errorf("%q: the merged log: %v", c.says, err)
		}
	}
}

func TestAMergedLogWithAGapCanBeResumed(t *testing.T) {
	s := shardSuite(t, "", 100, 80, 50, 100)
	partial, err := shardMerge(t, shardLogs(t, s, 2)[0])
	if err == nil {
		t.Fatal("no shard was missed")
	}
	resumed, err := driftstat.Eval(t.Context(), driftstat.Options{Resume: partial.Log, Target: shardTarget}, s)
	if want := shardEval(t, driftstat.Options{}, s); err != nil || shardVerdicts(resumed) != shardVerdicts(want) {
		t.Errorf("got %+v, %v; want %+v", resumed, err, shardVerdicts(want))
	}
}

func TestALeftoverGreenShardDoesNotHideALaterFailure(t *testing.T) {
	s := shardSuite(t, "", 0, 0)
	leftover := shardEval(t, driftstat.Options{Shard: "1/1", Target: runtest.Pattern("")}, s).Log
	merged, err := shardMerge(t, leftover, shardLogs(t, s, 1)[0])
	if err != nil || merged.Verdict != result.Fail {
		t.Errorf("%s, %v", merged.Reason, err)
	}
}
