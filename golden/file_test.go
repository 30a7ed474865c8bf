package golden_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/sampler"
)

const frozenFormat3 = "testdata/format3.baseline.json"

func written(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "b.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// approvalOf passes the outputs that do not start with "bad".
func approvalOf(outputs ...string) golden.Approval {
	a := golden.Approval{Samples: len(outputs), Date: "2026-03-03", Digest: "d", Checks: []string{}, Runs: []string{"r"}}
	for i, output := range outputs {
		sample := golden.Sample{Index: i, Reply: &sampler.Reply{Output: output}, Failed: []string{"contains:1"}}
		if !strings.HasPrefix(output, "bad") {
			sample.Failed = nil
			a.Passes++
		}
		a.Outputs.Add(sample)
	}
	return a
}

func TestEarlierFormatsAreSavedWholeInTheNewest(t *testing.T) {
	for _, path := range []string{"../testdata/format1/suite.baseline.json", frozenFormat2} {
		old := load(t, path)
		now := load(t, written(t, saved(t, old)))
		old.Format = 3
		ignored := cmpopts.IgnoreUnexported(golden.Baseline{}, golden.Samples{})
		if diff := cmp.Diff(old, now, ignored, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

func TestFormat3OpensWhole(t *testing.T) {
	b := load(t, frozenFormat3)
	if got := saved(t, b); got != read(t, frozenFormat3) {
		t.Errorf("it was saved as:\n%s", got)
	}
	a := b.Approvals["agent"]
	all := a.Outputs.All()
	if a.Passes != 230 || a.Samples != 240 || a.Errors != 2 || len(all) != 4 || a.Outputs.Typical() != "Done <now>." {
		t.Fatalf("got %+v", a)
	}
	if all[2].Reply.Steps[0].Action != "search" || all[2].Measures["latency"] != 95.5 || all[1].Reply != nil {
		t.Errorf("the samples are %+v", all)
	}
	if b.Tasks["fact"].Threshold != 0.1 || b.Embedder.MaxTokens != 256 || b.Contradictions["returns"].Threshold != 0.613 {
		t.Errorf("got %+v", b)
	}
}

func TestAnEditorsOrAFormattersCopyReadsTheSame(t *testing.T) {
	original := read(t, frozenFormat3)
	indented, err := json.MarshalIndent(json.RawMessage(original), "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	for _, variant := range []string{"\ufeff" + strings.ReplaceAll(original, "\n", "\r\n"), string(indented)} {
		if got := saved(t, load(t, written(t, variant))); got != original {
			t.Errorf("it was saved as:\n%s", got)
		}
	}
}

func TestLoadNamesTheDamage(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{frozenFormat2, `"passes": 117,`, "", `the approval of "returns" has no passes`},
		{frozenFormat2, `"passes": 117`, `"passes": 121`, `the approval of "returns" has 121 passes in 120 samples`},
		{frozenFormat2, `"samples": 120,`, "", "run driftstat approve"},
		{frozenFormat2, "2026-03-03", "March", `the date "March", not YYYY-MM-DD`},
		{frozenFormat2, `"approvals"`, `"aprovals"`, "no approvals"},
		{frozenFormat2, `"threshold": 0.613,`, "", `the contradiction threshold of "returns"`},
		{frozenFormat2, `"threshold": 0.1,`, "", `the task "fact" has no threshold`},
		{frozenFormat2, "refusals\",\n      \"threshold\": 0.1", `","threshold":null`, `the case "returns" has no threshold`},
		{frozenFormat2, `"weak": {`, `"returns": {`, `b.json:13: the baseline has the key "returns" twice`},
		{frozenFormat2, `      "passes": 117`, "<<<<<<< HEAD", "b.json:5: the baseline has a merge conflict"},
		{frozenFormat3, `"format": 3`, `"format": 4`, "upgrade driftstat"},
		{frozenFormat3, `"format": 3,`, "", "it has no format"},
		{frozenFormat3, `"approvals"`, `"aprovals"`, "no approvals"},
		{frozenFormat3, `"passes":117,`, "", `the approval of "returns" has no passes`},
		{frozenFormat3, `"passes":230,"samples":240`, `"passes":2,"samples":3`, "stores more samples than it counts"},
		{frozenFormat3, `"passes":230`, `"passes":230,"passes":1`, `the key "passes" twice`},
		{frozenFormat3, `"weak": {`, `"retur\u006es": {`, `the key "returns" twice`},
		{frozenFormat3, `"threshold":0.1,`, "", `the case "returns" has no threshold`},
		{frozenFormat3, `"threshold":0.1,`, `"threshold":"n/a",`, "holds an unexpected string"},
		{frozenFormat3, `"count":2`, `"count":3`, "count is not the number of its samples"},
		{frozenFormat3, `"samples":[0,2]`, `"samples":[0,1]`, "the sample number 1 is repeated"},
		{frozenFormat3, `[80,95.5]`, `[80]`, `the measure "latency" needs a number, or one for each sample`},
	} {
		_, err := golden.Load(written(t, strings.Replace(read(t, c.file), c.from, c.to, 1)))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestSamplesComeBackAsTheyWereAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	replies := []*sampler.Reply{
		nil, {}, {Output: "a \"b\"\n<c>\u2028"}, {Context: []string{}}, {Context: []string{"d"}, Finish: "length"},
		{Output: "e", Turns: []sampler.Reply{{Output: "f", Steps: []sampler.Step{{Action: "g"}}}}},
	}
	for range 200 {
		want := make([]golden.Sample, 1+random.IntN(golden.MostStored))
		var samples golden.Samples
		for _, i := range random.Perm(len(want)) {
			want[i] = golden.Sample{Index: 2 * i, Reply: replies[random.IntN(len(replies))], Measures: map[string]float64{}}
			if random.IntN(4) == 0 {
				want[i].Failed = []string{"x"}
			}
			for _, name := range []string{"cost", "a \"score\""}[:random.IntN(3)] {
				want[i].Measures[name] = []float64{0, 1e-7, 3e22, -2.5}[random.IntN(4)]
			}
			samples.Add(want[i])
		}
		n := random.IntN(len(want) + 1)
		data, err := json.Marshal(samples.First(n))
		var again golden.Samples
		if err != nil || json.Unmarshal(data, &again) != nil || !reflect.DeepEqual(again.All(), want[:n]) {
			t.Fatalf("%v: %s came back as %+v", err, data, again.All())
		}
	}
}

func TestFitStoresFewerSamplesAndSparesTheCasesThatWereThere(t *testing.T) {
	b := golden.New()
	approve := func(from, to, length int) (size int) {
		var names []string
		for i := from; i < to; i++ {
			var outputs []string
			for n := range golden.MostStored {
				outputs = append(outputs, fmt.Sprint(n, strings.Repeat("x", length)))
			}
			names = append(names, fmt.Sprint(i))
			b.Approve(fmt.Sprint(i), approvalOf(outputs...))
		}
		b.Fit(names)
		return len(saved(t, b))
	}
	stored := func(name string) int { return b.Approvals[name].Outputs.Len() }
	if size := approve(0, 10, 20_000); size > 8e6 || stored("0") != 39 || stored("9") != 39 {
		t.Errorf("%d bytes hold %d samples a case", size, stored("0"))
	}
	if size := approve(10, 11, 20_000); size > 10e6 || stored("0") != 39 || stored("10") != 36 {
		t.Errorf("%d bytes hold %d old samples a case, and %d new ones", size, stored("0"), stored("10"))
	}
	if size := approve(11, 20, 20_000); size > 8e6 || stored("0") != 19 || stored("19") != 19 {
		t.Errorf("%d bytes hold %d old samples a case, and %d new ones", size, stored("0"), stored("19"))
	}
	for _, a := range b.Approvals {
		a.Outputs = golden.Samples{}
	}
	b.Approve("huge", approvalOf("a"+strings.Repeat("x", 6e6), "b"+strings.Repeat("x", 6e6), "c"))
	if b.Fit([]string{"huge"}); stored("huge") != 2 || b.Approvals["huge"].Samples != 3 {
		t.Errorf("it stores %d huge samples", stored("huge"))
	}
}

func TestPoolStoresTheFirstSamplesOfAllRuns(t *testing.T) {
	first, second := approvalOf("a", "bad"), approvalOf(slices.Repeat([]string{"b"}, 59)...)
	second.Runs = []string{"second"}
	pooled, err := first.Pool(second)
	all := pooled.Outputs.All()
	if err != nil || pooled.Samples != 61 || len(all) != 60 || all[1].Reply.Output != "bad" || all[59].Index != 59 {
		t.Errorf("got %+v, %v", pooled, err)
	}
	if first.Outputs.Len() != 2 {
		t.Error("the first approval was changed")
	}
}

func TestACaseThatAnotherEmbedderMeasuredLosesItsThreshold(t *testing.T) {
	b, _ := calibrate(t, circle{}, onCircle("a", "0", 0.1), onCircle("b", "0", 0.1), onCircle("c", "0", 0.1))
	merged := load(t, written(t, strings.Replace(saved(t, b), `"circle"`, `"square"`, 1)))
	if merged.Embedder.Fingerprint != "circle" || merged.Cases["a"] != nil || merged.Cases["b"] == nil {
		t.Errorf("got %+v", merged)
	}
}
