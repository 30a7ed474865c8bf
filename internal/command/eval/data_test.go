package eval_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/testenv"
)

// navigateRecord holds the keys of both of the data set's files, except the
// published verdict, which must not reach the suite.
type navigateRecord struct {
	ID     string `json:"id,omitempty"`
	Golden string `json:"golden,omitempty"`
	Case   string `json:"case"`
	Sample int    `json:"sample"`
	Output string `json:"output"`
}

// convertNavigate copies one of the data set's files, a line at a time.
func convertNavigate(t *testing.T, name, to string, convert func(navigateRecord) any) {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, "llm-stability/navigate/"+name))
	if err != nil {
		t.Fatal(err)
	}
	var converted bytes.Buffer
	for line := range bytes.Lines(data) {
		var record navigateRecord
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		}
		if err := json.NewEncoder(&converted).Encode(convert(record)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(to, converted.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// The figures are those of Atil et al., "Non-Determinism of 'Deterministic'
// LLM Settings" (arXiv:2408.04667), for gpt-4o under a JSON schema.
func TestChecksReproducePublishedPassesPerRun(t *testing.T) {
	const suite = `
provider: replay
config: {path: samples.jsonl}
defaults:
  gate: observed
  assert:
    - {is_json: true, strict: true}
    - json_schema: {required: [Answer], properties: {Answer: {enum: ["Yes", "No"]}}}
    - {field: Answer, equals: "{{answer}}"}
tests: cases.jsonl
`
	dir := t.TempDir()
	convertNavigate(t, "gpt-4o-json.jsonl", filepath.Join(dir, "samples.jsonl"), func(r navigateRecord) any { return r })
	convertNavigate(t, "goldens.jsonl", filepath.Join(dir, "cases.jsonl"), func(r navigateRecord) any {
		return map[string]string{"id": r.ID, "answer": r.Golden}
	})
	if err := os.WriteFile(filepath.Join(dir, "navigate.yaml"), []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := driftstat.LoadSuite(filepath.Join(dir, "navigate.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := driftstat.Eval(t.Context(), driftstat.Options{Log: filepath.Join(dir, "run.jsonl")}, loaded)
	if err != nil {
		t.Fatal(err)
	}
	if s := result.Summary; s.Cases != 250 || s.Samples != 1250 || s.Passes != 931 || s.Errors != 0 {
		t.Errorf("the summary is %+v", s)
	}

	log, err := runlog.Open(result.Log)
	if err != nil {
		t.Fatal(err)
	}
	passes := make([]int, 5)
	err = log.Each(func(r *runlog.Record) error {
		if r.Pass != nil && *r.Pass {
			passes[r.Sample]++
		}
		return nil
	})
	t.Log("passes per run:", passes)
	if want := []int{186, 187, 184, 183, 191}; err != nil || !slices.Equal(passes, want) {
		t.Errorf("want %v (%v)", want, err)
	}
}
