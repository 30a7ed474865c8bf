package price

import (
	"math"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

func TestSnapshotsHaveTheirModelsPrice(t *testing.T) {
	for model, input := range map[string]float64{
		"gpt-4o": 2.5, "gpt-4o-2024-08-06": 2.5, "gpt-4o-2024-05-13": 5, "gpt-4o-mini-2024-07-18": 0.15,
		"claude-sonnet-4-6": 3, "claude-opus-4-20250514": 15, "claude-opus-4-5-20251101": 5,
	} {
		if p, ok := Table(nil).Lookup(model); !ok || p.Input != input {
			t.Errorf("%s: got %v, %v; want an input price of %v", model, p, ok, input)
		}
	}
}

func TestALookAlikeHasNoPrice(t *testing.T) {
	for _, model := range []string{
		"", "gpt-4", "gpt-4o-audio-preview", "gpt-4o-audio-preview-2024-12-17", "gpt-4o-mini-tts", "gpt-5.9", "o1-pro", "o3-pro-2025-06-10",
		"ft:gpt-4o-mini-2024-07-18:acme::abc", "gpt-4o-2024-08-06.ft-abc", "my-gpt-4o", "openai/gpt-4o", "gpt-3.5-turbo-0613",
		"claude-opus-4-9", "claude-opus-4-12345678", "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
	} {
		if p, ok := Table(nil).Lookup(model); ok {
			t.Errorf("%q has the price %v", model, p)
		}
	}
}

func TestTheSuitesPriceComesFirst(t *testing.T) {
	own := Table{"gpt-4o": {Input: 1}, "prod": {Input: 7}}
	for _, c := range []struct {
		served, configured string
		input              float64
	}{
		{"gpt-4o-2024-08-06", "gpt-4o", 1},
		{"gpt-4o-2024-08-06", "a-deployment", 1},
		{"gpt-4o-mini-2024-07-18", "prod", 7},
		{"gpt-4o-2024-05-13", "a-deployment", 5},
		{"gpt-4o-mini", "gpt-5", 0.15},
		{"", "gpt-5", 1.25},
	} {
		if p, _ := own.Lookup(c.served, c.configured); p.Input != c.input {
			t.Errorf("%+v: got %v", c, p.Input)
		}
	}
}

func TestCostChargesEachTokenOnce(t *testing.T) {
	got := Price{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15}.Cost(sampler.Usage{Input: 1000, CacheRead: 10000, CacheWrite: 2000, Output: 100, Reasoning: 60})
	if want := 0.003 + 0.003 + 0.0075 + 0.0015; math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBuiltInColumnsAreInOrder(t *testing.T) {
	for model, p := range builtIn {
		if p.CacheRead <= 0 || p.CacheRead > p.Input || p.Input > p.CacheWrite || p.CacheWrite >= p.Output && p.Output > 0 {
			t.Errorf("%s: %+v", model, p)
		}
	}
}

func TestCostFollowsTheTierAndTheReplysOwnWord(t *testing.T) {
	// A million tokens, in ten calls with short prompts.
	million := &sampler.Usage{Input: 1e6}
	for _, c := range []struct {
		reply sampler.Reply
		want  float64
	}{
		{sampler.Reply{Model: "gpt-5.5-2026-04-23"}, 5},
		{sampler.Reply{Model: "gpt-5.5-2026-04-23", Tier: "priority"}, 12.5},
		{sampler.Reply{Model: "gpt-5.5", Tier: "flex"}, 2.5},
		{sampler.Reply{Model: "gpt-6-luna", Tier: "priority"}, 0.2},
		{sampler.Reply{Model: "claude-opus-5-5", Tier: "priority"}, 4},
		{sampler.Reply{Model: "claude-opus-5-5", Tier: "fast"}, 8},
		{sampler.Reply{Model: "own", Tier: "flex"}, 7},
		{sampler.Reply{Model: "gpt-5.5", Tier: "flex", CostUSD: new(0.5)}, 0.5},
	} {
		c.reply.Usage = million
		c.reply.Calls = 10
		if got := (Table{"own": {Input: 7}}).Cost(c.reply, ""); got == nil || math.Abs(*got-c.want) > 1e-12 {
			t.Errorf("%+v does not cost %v", c.reply, c.want)
		}
	}
	if got := Table(nil).Cost(sampler.Reply{Model: "unknown", Usage: million}, ""); got != nil {
		t.Errorf("an unknown model costs %v", *got)
	}
}

func TestField(t *testing.T) {
	read := func(yaml string) (table Table, err error) {
		n, err := node.ParseYAML("s.yaml", []byte(yaml))
		if err == nil {
			err = Field(&table)(n)
		}
		return table, err
	}
	if table, err := read("m: {input: 2, output: 8}"); err != nil || table["m"] != (Price{2, 2, 2, 8}) {
		t.Errorf("got %v, %v", table, err)
	}
	for yaml, want := range map[string]string{"m: {input: 2}": "needs input and output", "m: {input: -1, output: 1}": "a number from 0", "[m]": "a map"} {
		if _, err := read(yaml); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", yaml, err, want)
		}
	}
}

func TestALongPromptCostsMore(t *testing.T) {
	for _, c := range []struct {
		model         string
		input, cached int
		calls         int
		want          float64
	}{
		{"claude-haiku-5-5", 100_000, 0, 0, 0.01 + 0.0005},
		{"claude-haiku-5-5", 60_000, 60_000, 0, 5 * (0.006 + 0.0006 + 0.0005)},
		{"claude-haiku-5-5", 120_000, 0, 2, 0.012 + 0.0005},
		{"gpt-6.3-astra", 300_000, 0, 0, 2*2.4 + 1.5*0.04},
		{"gpt-5.4-2026-03-05", 300_000, 0, 0, 2*0.75 + 1.5*0.015},
		{"gpt-5.4-mini", 300_000, 0, 0, 0.225 + 0.0045},
		{"gpt-5.2", 300_000, 0, 0, 0.525 + 0.014},
		{"gpt-35-turbo", 2000, 0, 0, 0.001 + 0.0015},
	} {
		usage := &sampler.Usage{Input: c.input, CacheRead: c.cached, Output: 1000}
		got := Table(nil).Cost(sampler.Reply{Model: c.model, Usage: usage, Calls: c.calls}, "a-deployment")
		if got == nil || math.Abs(*got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
