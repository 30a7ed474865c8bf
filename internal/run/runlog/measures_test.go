package runlog

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/sampler"
)

func TestMeasuresSurviveTheLog(t *testing.T) {
	r := &Record{Key: Key{Case: "a"}, LatencyMS: new(12.5), Reply: &sampler.Reply{
		Output: "café", Finish: "length", CostUSD: new(0.002), Steps: []sampler.Step{{Action: "search"}},
		Usage: &sampler.Usage{Input: 3, CacheRead: 4, Output: 5},
	}}
	r.Similarity = new(0.912345678)
	r.SetMeasure("f1", 0.5)
	written, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	read, err := parseLogLine(line{text: written})
	if err != nil {
		t.Fatal(err)
	}
	want := measure.Values{
		"f1": 0.5, "similarity": 0.912346, "cost": 0.002, "tokens": 12, "cached_tokens": 4,
		"cut_short": 1, "length": 4, "tool_calls": 1, "latency": 12.5,
	}
	if got := read.MeasureValues(); !maps.Equal(got, want) {
		t.Errorf("the measures are %v", got)
	}
}
