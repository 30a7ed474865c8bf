package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

func TestPublishedDriftOfGPTIsReproduced(t *testing.T) {
	p, dir := newProject(t, nil), testenv.Data(t, "llmdrift-prime")
	for _, c := range []struct {
		march, june, want string
		code              int
	}{{"gpt-4-0314", "gpt-4-0613", "0.840 0.511 regressed", 1}, {"gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", "0.496 0.762 improved", 0}} {
		r := p.comparison(c.code, "compare", filepath.Join(dir, c.march+".jsonl"), filepath.Join(dir, c.june+".jsonl"))
		if got := fmt.Sprintf("%.3f %.3f %s", r.Baseline.PassRate.Value, r.Candidate.PassRate.Value, r.Verdict); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestPublishedPassHatKIsReproduced(t *testing.T) {
	r := newProject(t, nil).result(1, "report", testenv.Data(t, "tau-bench-airline/gpt-4o.jsonl"))
	if got := fmt.Sprintf("%.3f", []float64{r.Summary.PassHatK[1], r.Summary.PassHatK[2], r.Summary.PassHatK[3], r.Summary.PassHatK[4]}); got != "[0.420 0.273 0.220 0.200]" {
		t.Errorf("got %s", got)
	}
}

func TestCalibrateAndCompareOnRealTexts(t *testing.T) {
	p, dir := newProject(t, nil), testenv.Data(t, "self-instruct-davinci")
	p.env = append(p.env, needModel(t)...)
	outputs := func(version int) string { return filepath.Join(dir, fmt.Sprintf("text-davinci-%03d.jsonl", version)) }
	// One golden of the 252 is only emoji, which the embedder cannot read.
	goldens := slices.Collect(strings.Lines(readText(t, dir, "goldens.jsonl")))
	goldens = slices.DeleteFunc(goldens, func(line string) bool { return strings.Contains(line, `"task_153"`) })
	p.write("goldens.jsonl", strings.Join(goldens, ""))
	p.write("suite.yaml", fmt.Sprintf("provider: replay\nconfig: {path: %q}\ntests: goldens.jsonl\n", outputs(2)))
	calibration := decoded[result.Calibration](p, p.run(0, "calibrate", "suite.yaml", "--json"))
	if pooled := calibration.Tasks[0].Bound; len(pooled.Similarities) != 251 || pooled.Rank != 7 {
		t.Errorf("got %d similarities and rank %d", len(pooled.Similarities), pooled.Rank)
	}
	// The pooled bound is so low that refusals would pass, so each case stops at a far miss.
	near := 0
	for _, c := range calibration.Cases {
		if c.Bound != nil && c.Bound.Similarities[0] >= c.Bound.Threshold-golden.StoredSlack {
			near++
		}
	}
	for _, version := range []int{1, 3} {
		r := p.comparison(0, "compare", outputs(2), outputs(version), "--suite", "suite.yaml")
		t.Logf("threshold %.3f; against %03d: %s; %d and %d passes; %+v; similarity %+v",
			calibration.Tasks[0].Bound.Threshold, version, r.Verdict, r.Baseline.Passes, r.Candidate.Passes, r.Difference, *r.Similarity)
		if r.Baseline.Passes != near || near < 180 || near > 200 || r.Candidate.Samples != 251 || r.Similarity.Baseline < 0.5 {
			t.Errorf("got %+v", r.Baseline)
		}
	}
}

// example copies the support example into a project, as calibrate writes beside it.
func example(t *testing.T) *project {
	p := newProject(t, nil)
	p.env = append(p.env, needModel(t)...)
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "support"))); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestExampleThresholdsSpareHeldOutSamplesAndRejectOtherCases(t *testing.T) {
	p := example(t)
	calibration := decoded[result.Calibration](p, p.run(0, "calibrate", "suite.yaml", "--replay", "approval-samples.jsonl", "--json"))
	var accepted, worst float64
	for _, c := range calibration.Cases {
		accepted, worst = accepted+*c.FalseAccepts/12, max(worst, *c.FalseAccepts)
	}
	r, rejected := p.result(0, "report", "samples/SmolLM2-360M-Instruct.jsonl", "--suite", "suite.yaml"), 0
	for _, c := range r.Cases {
		for _, f := range c.Failures {
			if f.Check == "similarity" {
				rejected += f.Count
			}
		}
	}
	t.Logf("rejected %d of %d held-out samples, bad ones included; accepted %.2f%% of other cases' outputs, and %.2f%% at worst", rejected, r.Summary.Samples, 100*accepted, 100*worst)
	if r.Summary.Samples != 720 || rejected >= 36 || worst > 0.1 {
		t.Fail()
	}
}
