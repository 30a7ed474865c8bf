package approve_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// withRealModel returns options that use the default embedder, and keep no log.
func withRealModel(t *testing.T, o driftstat.Options) driftstat.Options {
	t.Helper()
	embedder, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	o.Embedder = embed.Cached(embedder, t.TempDir())
	return runtest.With(o)
}

const summaries = `
tests:
  - {name: late-parcel, prompt: p, golden: The customer's parcel is late and tracking has not updated for 5 days.}
  - {name: double-charge, prompt: p, golden: The customer was charged twice for a subscription and wants a refund.}
  - {name: login-loop, prompt: p, golden: The customer cannot log in after a password reset.}
`

func TestAJunkCalibrationIsNotApproved(t *testing.T) {
	s := runtest.SuiteOf(t, summaries)
	rambling := withRealModel(t, driftstat.Options{Replay: filepath.Join(testenv.Root(), "golden", "testdata", "rambling.jsonl")})
	a := runtest.Must(driftstat.Approve(t.Context(), rambling, s))(t)
	if a.Verdict != result.Fail || len(a.Baselines) > 0 || !strings.Contains(a.Cases[0].Reason, "far from the golden") {
		t.Errorf("approve: %s %s", a.Reason, a.Cases[0].Reason)
	}

	c := runtest.Must(driftstat.Calibrate(t.Context(), rambling, s))(t)
	if c.Verdict != result.Inconclusive || !strings.Contains(c.Reason, "3 cases cannot tell") {
		t.Errorf("calibrate: %s: %s", c.Verdict, c.Reason)
	}
	first := c.Cases[0]
	if first.Lowest[0].Similarity != first.Bound.Threshold || first.NonAnswer == nil {
		t.Errorf("it shows %v and %v for the threshold %v", first.Lowest, first.NonAnswer, first.Bound.Threshold)
	}

	refusing := rambling
	refusing.Replay = ""
	refusing.Target = runtest.Constant("I'm sorry, I can't help with that.")
	if r := runtest.Eval(t, refusing, s); r.Verdict != result.Fail {
		t.Errorf("a model that only refuses: %s: %s", r.Verdict, r.Reason)
	}

	// Once the model is fixed, approve replaces the blunt threshold.
	fixed := refusing
	fixed.Filter = "login"
	fixed.Target = runtest.Constant("The user is unable to sign in after resetting the password.")
	if a := runtest.Must(driftstat.Approve(t.Context(), fixed, s))(t); !a.OK() || a.Cases[0].Similarity.Threshold < 0.6 {
		t.Errorf("%s %+v", a.Reason, a.Cases[0])
	}
}

func TestATypedThresholdThatIsTooLooseIsFlaggedAndNotApproved(t *testing.T) {
	s := runtest.SuiteOf(t, "defaults: {similarity: 0.01}"+summaries)
	o := withRealModel(t, driftstat.Options{Filter: "login", Target: runtest.Constant("The user cannot sign in after a reset.")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, s))(t)
	if c.Verdict != result.Inconclusive || *c.Cases[0].Typed != 0.01 || c.Cases[0].Blunt == "" {
		t.Errorf("calibrate: %s, %v", c.Reason, c.Warnings)
	}
	if a := runtest.Must(driftstat.Approve(t.Context(), o, s))(t); a.OK() || !strings.Contains(a.Cases[0].Reason, "typed") {
		t.Errorf("approve: %s", a.Reason)
	}
}

func TestAdoptingWarnsOfSamplesWithNoCentre(t *testing.T) {
	o := withRealModel(t, driftstat.Options{Adopt: true, Replay: filepath.Join(testenv.Root(), "golden", "testdata", "rambling.jsonl")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, runtest.SuiteOf(t, "tests: [{name: late-parcel, prompt: p}]")))(t)
	typical := c.Cases[0].Typical
	if !strings.Contains(runtest.Warned(c.Warnings, "false_accepts"), "over a quarter") || len(typical) < 2 || typical[0].Output != c.Cases[0].Adopted {
		t.Errorf("got %v and %v", typical, c.Warnings)
	}
}

func TestOutputsThatTheEmbedderCannotReadSetNoThreshold(t *testing.T) {
	o := withRealModel(t, driftstat.Options{Filter: "login", Samples: 5, Target: runtest.Constant("ลูกค้าเข้าสู่ระบบไม่ได้")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, runtest.SuiteOf(t, summaries)))(t)
	if c.Verdict != result.Fail || c.Baseline != nil || !strings.Contains(runtest.Warned(c.Warnings, "not_calibrated"), "read") {
		t.Errorf("got %s, %v", c.Reason, c.Warnings)
	}
}

// approveAndEval approves a suite on one sample file, and evaluates it on another.
func approveAndEval(t *testing.T, o driftstat.Options, s *driftstat.Suite, then, now string) *result.Result {
	t.Helper()
	o.Replay = then
	if a := runtest.Must(driftstat.Approve(t.Context(), o, s))(t); !a.OK() {
		t.Fatal(a.Reason)
	}
	o.Replay, o.Adopt = now, false
	return runtest.Eval(t, o, s)
}

// recording writes a sample file in which the case cI has the outputs at index I.
func recording(t *testing.T, outputs [][]string) string {
	t.Helper()
	var lines bytes.Buffer
	for i, ofCase := range outputs {
		for _, output := range ofCase {
			_ = json.NewEncoder(&lines).Encode(map[string]string{"case": fmt.Sprint("c", i), "output": output})
		}
	}
	path := filepath.Join(t.TempDir(), "samples.jsonl")
	runtest.Must(0, os.WriteFile(path, lines.Bytes(), 0o600))(t)
	return path
}

func TestTheSupportExampleHoldsOnUnseenSamplesAndCatchesAContradiction(t *testing.T) {
	runtest.FindContradictions(t)
	dir := t.TempDir()
	runtest.Must(0, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "support"))))(t)
	runtest.Must(0, os.Remove(filepath.Join(dir, "meaning.baseline.json")))(t)
	s, o := runtest.Must(driftstat.LoadSuite(filepath.Join(dir, "meaning.yaml")))(t), withRealModel(t, driftstat.Options{})
	r := approveAndEval(t, o, s, filepath.Join(dir, "approval-samples.jsonl"), "")
	t.Logf("%s: %d of %d unseen samples passed", r.Verdict, r.Summary.Passes, r.Summary.Samples)
	if !r.OK() {
		t.Error(r.Reason)
	}
	o.Filter = "shipping-countries"
	o.Target = runtest.Constant("We ship to Canada and Mexico, but we also offer shipping to other countries like the US and UK.")
	if c := runtest.Eval(t, o, s).Cases[0]; c.Passes > 0 {
		t.Errorf("the wrong answer passed: %s", runtest.Brief(c))
	}
}

func TestAnApprovedGoldenAloneFailsFlippedFacts(t *testing.T) {
	runtest.FindContradictions(t)
	type pair struct{ Label, Golden, Output string }
	var tests []map[string]string
	var then, now [][]string
	for _, p := range modeltest.ReadLines[pair](t, testenv.Data(t, "meaning-pairs/pairs.jsonl")) {
		if p.Label == "flipped" {
			tests = append(tests, map[string]string{"name": fmt.Sprint("c", len(tests)), "prompt": "p", "golden": p.Golden})
			then, now = append(then, slices.Repeat([]string{p.Golden}, 60)), append(now, slices.Repeat([]string{p.Output}, 20))
		}
	}
	s := runtest.SuiteOf(t, "tests: "+string(runtest.Must(json.Marshal(tests))(t)))
	r := approveAndEval(t, withRealModel(t, driftstat.Options{}), s, recording(t, then), recording(t, now))
	caught := len(slices.DeleteFunc(r.Cases, func(c result.CaseResult) bool { return c.Passes > 0 || c.Verdict != result.Fail }))
	t.Logf("%d of %d flipped facts fail", caught, len(tests))
	if caught < 55 {
		t.Error("want 55 or more")
	}
}

func TestAdoptedGoldensOfOpenQuestionsHoldOnUnseenSamples(t *testing.T) {
	runtest.FindContradictions(t)
	recorded := runtest.RecordedOutputs(t, testenv.Data(t, "noveltybench/gemini-1.5-pro.jsonl"))
	var halves [2][][]string
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		halves[0], halves[1] = append(halves[0], recorded[name][:5]), append(halves[1], recorded[name][5:])
	}
	o := withRealModel(t, driftstat.Options{Adopt: true})
	for i := range halves {
		s := runtest.SuiteOf(t, runtest.TestsYAML(len(recorded), "assert: [not_empty: true]"))
		r := approveAndEval(t, o, s, recording(t, halves[i]), recording(t, halves[1-i]))
		t.Logf("%s: %d of %d unseen samples passed", r.Verdict, r.Summary.Passes, r.Summary.Samples)
		if !r.OK() {
			t.Error(r.Reason)
		}
	}
}
