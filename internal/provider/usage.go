package provider

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// billedReply returns a reply with all that its price depends on. Any argument may be nil.
func billedReply(model, usage, tier json.RawMessage) sampler.Reply {
	var bill struct {
		Cost        json.RawMessage
		CostDetails struct {
			Upstream json.RawMessage `json:"upstream_inference_cost"`
		} `json:"cost_details"`
		OwnKey bool `json:"is_byok"`
		// Anthropic names the tier here, and its fast mode apart.
		Tier  string `json:"service_tier"`
		Speed string
	}
	_ = decodeReply(usage, &bill)
	reply := sampler.Reply{Model: text.OfJSON(model), Usage: readUsage(usage), CostUSD: readCost(bill.Cost)}
	// With the user's own key, OpenRouter's cost is only its fee.
	if upstream := readCost(bill.CostDetails.Upstream); bill.OwnKey && upstream != nil && reply.CostUSD != nil {
		*reply.CostUSD += *upstream
	}
	for _, name := range []string{text.OfJSON(tier), bill.Tier, bill.Speed} {
		if !slices.Contains(standardTiers, name) {
			reply.Tier = name
		}
	}
	return reply
}

var standardTiers = []string{"", "default", "auto", "standard", "on_demand"}

// readCost reads US dollars, or returns nil.
func readCost(raw json.RawMessage) *float64 {
	if len(raw) == 0 {
		return nil
	}
	var cost *float64
	if json.Unmarshal(raw, &cost) != nil || cost == nil || *cost < 0 {
		return nil
	}
	return cost
}

type tokenDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	Reasoning  int `json:"reasoning_tokens"`
	Thinking   int `json:"thinking_tokens"`
}

// readUsage reads token counts as OpenAI, Anthropic or driftstat spells them.
// It returns nil unless there are some, so that a cost is unknown, not zero.
func readUsage(raw json.RawMessage) *sampler.Usage {
	var u struct {
		sampler.Usage
		Prompt            int          `json:"prompt_tokens"`
		PromptDetails     tokenDetails `json:"prompt_tokens_details"`
		Completion        int          `json:"completion_tokens"`
		CompletionDetails tokenDetails `json:"completion_tokens_details"`
		Total             int          `json:"total_tokens"`
		In                int          `json:"input_tokens"`
		InDetails         tokenDetails `json:"input_tokens_details"`
		Out               int          `json:"output_tokens"`
		OutDetails        tokenDetails `json:"output_tokens_details"`
		Read              int          `json:"cache_read_input_tokens"`
		Written           int          `json:"cache_creation_input_tokens"`
	}
	if decodeReply(raw, &u) != nil {
		return nil
	}
	// OpenAI's details are a part of its input count; Anthropic's cache counts are not.
	in, out := cmp.Or(u.PromptDetails, u.InDetails), cmp.Or(u.CompletionDetails, u.OutDetails)
	usage := sampler.Usage{
		Input:      cmp.Or(u.Prompt, u.In, u.Input),
		CacheRead:  cmp.Or(in.Cached, u.Read, u.CacheRead),
		CacheWrite: cmp.Or(in.CacheWrite, u.Written, u.CacheWrite),
		Output:     cmp.Or(u.Completion, u.Out, u.Output),
		Reasoning:  cmp.Or(out.Reasoning, out.Thinking, u.Reasoning),
	}
	least := min(usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output, usage.Reasoning)
	if least < 0 || usage.Total() == 0 {
		return nil
	}
	// Some servers bill reasoning, but leave it out of the output count.
	hidden := u.Total - usage.Input - usage.Output
	if hidden > 0 && (hidden == usage.Reasoning || u.Prompt > 0 && hidden != usage.CacheRead+usage.CacheWrite) {
		usage.Output += hidden
		usage.Reasoning = max(usage.Reasoning, hidden)
	}
	if u.Prompt > 0 || in != (tokenDetails{}) {
		usage.Input = max(0, usage.Input-usage.CacheRead-usage.CacheWrite)
	}
	return &usage
}
