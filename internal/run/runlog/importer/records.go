package importer

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/input/jsonl"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// keysOf returns the record's own key for each key of a sample file that it has, by the headings of a sheet.
func keysOf[Value any](record map[string]Value) map[string]string {
	byFold := make(map[string]string, len(record))
	for _, own := range slices.Sorted(maps.Keys(record)) {
		byFold[text.Fold(own)] = own
	}
	keys := map[string]string{}
	for key, names := range headings {
		if best := slices.IndexFunc(names, func(name string) bool { return byFold[name] != "" }); best >= 0 {
			keys[key] = byFold[names[best]]
		}
	}
	return keys
}

// readRecords reads outputs whose keys are a sheet's headings, such as id and response. It returns nil for
// a sample file, which is streamed, and for a file whose first record, of the given shape, is no sample.
func readRecords(f file, first shape, choice string) (*Results, error) {
	keys := keysOf(first)
	has := func(key string) bool { return keys[key] != "" && first[keys[key]] != 'n' }
	result := keys["output"]
	if !has("output") {
		result = keys["pass"]
	}
	isSampleFile := keys["case"] == "case" && (result == "" || result == "output" || result == "pass" || has("error"))
	// The response of a batch is a whole reply of the service, and no output.
	if isSampleFile || first.has("custom_id") || !has("case") || !has("output") && !has("pass") && !has("error") {
		return nil, nil
	}
	if choice != "" {
		return nil, errUnknown("scorer", choice, nil)
	}
	r := &sheetReader{path: f.path, line: 1}
	err := jsonl.Each(f.path, f.raw(), maxSheet, func(line jsonl.Record) error {
		var record map[string]json.RawMessage
		if err := json.Unmarshal(line.Text, &record); err != nil {
			return line.Errorf("not valid JSON: %s; %s", node.JSONFault(err), node.JSONRemedy(line.Text))
		}
		sample := map[string]any{}
		found := keysOf(record)
		for key, own := range found {
			sample[key] = record[own]
		}
		for _, key := range []string{"score", "scores"} {
			if record[key] != nil {
				sample[key] = record[key]
			}
		}
		// Were another key to name this record's case, its samples would be split or mixed.
		if text.Fold(found["case"]) != text.Fold(keys["case"]) {
			return line.Errorf("the first record names its case by %s, and this one does not; give each that key",
				text.Quote(keys["case"]))
		}
		return r.write(line.Pos, sample)
	})
	return &Results{SampleFile: r.lines.Bytes()}, err
}
