package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/jsonl"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const harnessName = "lm-evaluation-harness"

// Limits on a samples file. No real task comes near those on a line.
const (
	maxHarnessLine = 16 << 20
	maxHarnessKeys = 200_000
	maxDocuments   = 200_000
	maxMetrics     = 1000
)

// A harnessRow is one document of an lm-evaluation-harness task, under one
// filter. Each metric has a key of its own. The files of older releases lack
// "filter", "metrics" and "doc_hash".
type harnessRow map[string]json.RawMessage

func parseHarnessRow(line []byte) (harnessRow, error) {
	if bytes.Count(line, []byte(`":`)) > maxHarnessKeys {
		return nil, fmt.Errorf("more than the limit of %d keys; remove the line", maxHarnessKeys)
	}
	if !json.Valid(line) {
		line, _ = io.ReadAll(&pythonJSON{r: bytes.NewReader(line), left: maxValue}) // the line is within that
	}
	var row harnessRow
	if err := json.Unmarshal(line, &row); err != nil {
		return nil, fmt.Errorf("not a sample of %s (%s); copy the file again, or remove the line",
			harnessName, node.JSONFault(err))
	}
	return row, nil
}

// harnessKeys are those of a row that are no metric.
var harnessKeys = strings.Fields(`doc_id doc target arguments resps filtered_resps filter metrics
	doc_hash prompt_hash target_hash`)

// lowerIsBetter matches the metrics that may lie between 0 and 1, but in which 1 is no pass.
var lowerIsBetter = lazy.Regexp(
	`^(brier_score|[wct]er|bits_per_byte|.*perplexity|toxicity.*|likelihood_diff|pct_stereotype)$`)

// A harnessDoc is what has been read of one document.
type harnessDoc struct {
	hash string
	// places has its samples: one for each run that was joined into the file.
	places []int
	// runs counts its rows by their filter.
	runs map[string]int
}

type harnessReader struct {
	keeper
	samples []scoredSample
	docs    map[string]*harnessDoc
}

// readHarness reads a file that --log_samples wrote. A document is a case.
func readHarness(f file, choice string) (*Results, error) {
	r := &harnessReader{docs: map[string]*harnessDoc{}}
	err := jsonl.Each(f.path, f.raw(), maxHarnessLine, func(record jsonl.Record) error {
		if err := r.add(record.Text); err != nil {
			return record.Errorf("%w", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(r.samples) == 0 {
		return nil, errors.New("the file holds no samples; copy it again")
	}
	if err := judge(harnessName, r.samples, choice); err != nil {
		return nil, err
	}
	column := &Column{Name: harnessTask(f.path), LowerIsBetter: lowerIsBetterIn(r.samples)}
	for _, s := range r.samples {
		column.Samples = append(column.Samples, s.Sample)
	}
	return &Results{Columns: []*Column{column}}, nil
}

var harnessFileName = lazy.Regexp(`^samples_(.+)_\d{4}-\d\d-\d\dT`)

// harnessTask returns the task's name, which only the file's name holds.
func harnessTask(path string) string {
	if parts := harnessFileName().FindStringSubmatch(filepath.Base(path)); parts != nil {
		return parts[1]
	}
	return "task"
}

func (r *harnessReader) add(line []byte) error {
	row, err := parseHarnessRow(line)
	if err != nil {
		return err
	}
	// A data frame may have saved 12 as 12.0.
	name := shortName(strings.TrimSuffix(plain(row["doc_id"]), ".0"))
	if name == "" {
		return errors.New(`the line has no "doc_id"; remove it`)
	}
	hash := text.Clip(plain(row["doc_hash"]), maxLabel)
	if r.docs[name] == nil {
		if len(r.docs) == maxDocuments {
			return fmt.Errorf("more than the limit of %d documents; split the file", maxDocuments)
		}
		r.docs[name] = &harnessDoc{hash: hash, runs: map[string]int{}}
	}
	doc := r.docs[name]
	if doc.hash != hash {
		return fmt.Errorf("doc_id %s stands for two different documents; give each task's file on its own", name)
	}
	filter := doc.filterOf(row)
	run := doc.runs[filter]
	doc.runs[filter]++
	reply := row.reply()
	if run == len(doc.places) {
		doc.places = append(doc.places, len(r.samples))
		r.samples = append(r.samples, scoredSample{Sample: Sample{Case: name, Index: run, Reply: reply}})
	}
	scores, err := row.scores(filter)
	if err != nil {
		return err
	}
	sample := &r.samples[doc.places[run]]
	sample.scores = append(sample.scores, scores...)
	return r.keep(Sample{Case: name, Reply: reply}, len(filter)+sizeOf(scores))
}

// filterOf names a row's filter. An older file does not, but lists a document once for each.
func (d *harnessDoc) filterOf(row harnessRow) string {
	switch {
	case row["filter"] != nil:
		return text.Clip(plain(row["filter"]), maxLabel)
	case len(d.runs) == 0:
		return "none"
	}
	return fmt.Sprintf("filter %d", len(d.runs)+1)
}

// reply returns the generated text, or nil if the task generates none. "resps"
// has the repeats of each request. A multiple-choice task has a request for
// each choice, and its responses are likelihoods, not text.
func (row harnessRow) reply() *sampler.Reply {
	// Two of each tell one from several, and arrays leave out the rest.
	var requests [2][2]*string
	if json.Unmarshal(row["resps"], &requests) != nil || requests[0][0] == nil || requests[1][0] != nil {
		return nil
	}
	// Several repeats are scored as one answer, such as their majority.
	var filtered [1]string
	if requests[0][1] != nil && json.Unmarshal(row["filtered_resps"], &filtered) == nil {
		return &sampler.Reply{Output: filtered[0]}
	}
	return &sampler.Reply{Output: *requests[0][0]}
}

func (row harnessRow) metrics() ([]string, error) {
	if len(row) > maxMetrics || bytes.Count(row["metrics"], []byte(",")) > maxMetrics {
		return nil, fmt.Errorf("more than the limit of %d metrics; remove the line", maxMetrics)
	}
	var names []string
	if json.Unmarshal(row["metrics"], &names) == nil && names != nil {
		return names, nil
	}
	isOtherKey := func(key string) bool { return slices.Contains(harnessKeys, key) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(row)), isOtherKey), nil
}

// scores returns the row's metrics, each named with its filter as the harness does: "exact_match,strict-match".
func (row harnessRow) scores(filter string) (scores []score, err error) {
	metrics, err := row.metrics()
	for i, metric := range metrics {
		value := row[metric]
		if slices.Contains(metrics[:i], metric) || isAbsent(value) {
			continue
		}
		name := text.Clip(metric, maxLabel)
		if cmp.Or(filter, "none") != "none" {
			name += "," + filter
		}
		s := newScore(name, plain(value), "")
		s.lowerIsBetter = lowerIsBetter().MatchString(metric)
		scores = append(scores, s)
	}
	return scores, err
}
