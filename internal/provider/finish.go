package provider

import (
	"cmp"
	"strings"

	"github.com/driftstat/driftstat/sampler"
)

// The reasons for a reply's end, as every provider's replies spell them.
const (
	finishStop      = "stop"
	finishLength    = "length"
	finishFiltered  = "content_filter"
	finishToolCalls = "tool_calls"
)

// An ending is what a service's finish reason means.
type ending struct {
	// finish is the common spelling, if there is one.
	finish string
	// brokenOff marks a reply that the server, not the model, ended.
	brokenOff bool
	// failure says why the service stopped the model, if it did.
	failure string
}

var filtered = ending{finish: finishFiltered, failure: "the service stopped the reply with its content filter"}

// endings holds the finish reasons of all services, in lower case. Any other is kept as it came.
var endings = map[string]ending{
	"end_turn":      {finish: finishStop},
	"stop_sequence": {finish: finishStop},
	"tool-calls":    {finish: finishToolCalls},
	"tool_use":      {finish: finishToolCalls},

	"max_tokens":                    {finish: finishLength},
	"max_output_tokens":             {finish: finishLength},
	"model_length":                  {finish: finishLength},
	"model_context_window_exceeded": {finish: finishLength},

	"refusal":            filtered,
	"content_filter":     filtered,
	"content-filter":     filtered,
	"safety":             filtered,
	"recitation":         filtered,
	"prohibited_content": filtered,

	"error":                        {brokenOff: true},
	"abort":                        {brokenOff: true},
	"aborted":                      {brokenOff: true},
	"network_error":                {brokenOff: true},
	"insufficient_system_resource": {brokenOff: true},

	"schema_enforcement_failed": {failure: "the service discarded the model's output, which broke its schema"},
	"function_call_filter":      {failure: "the model wrote a malformed tool call"},
	"malformed_function_call":   {failure: "the model wrote a malformed tool call"},
	"unexpected_tool_call":      {failure: "the model called a tool that it was not offered"},
}

// finishWith notes a service's finish reason in the reply. It returns false if
// the server broke the reply off, which makes it no sample.
func finishWith(reply *sampler.Reply, reason string) bool {
	// Gemini adds a detail after a colon.
	name, _, _ := strings.Cut(strings.ToLower(reason), ":")
	e := endings[name]
	reply.Finish = cmp.Or(e.finish, reason)
	reply.ModelFailure = e.failure
	return !e.brokenOff
}
