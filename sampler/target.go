// Package sampler holds what a model or an agent of your own must implement: [Target].
//
// A call ends in one of three ways:
//
//   - an answer: a [Reply];
//   - a failure whatever the checks say: a Reply with ModelFailure set;
//   - an error, which is neither a pass nor a failure. One that is [Retryable] is waited out.
package sampler

import (
	"context"
	"encoding/json"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
)

// A Target is the model or agent under test. It is called concurrently, and
// each call must start a fresh conversation, unless its request has a Session.
type Target interface {
	// Draw returns one reply. An error means that no reply could be had, and
	// never counts as a failure; a reply beside it is what was done until then.
	// Draw must return soon after ctx ends.
	Draw(ctx context.Context, request Request) (Reply, error)
}

// TargetFunc makes a function a [Target].
type TargetFunc func(context.Context, Request) (Reply, error)

// Draw calls f.
func (f TargetFunc) Draw(ctx context.Context, request Request) (Reply, error) { return f(ctx, request) }

// Retryable marks an error of a [Target] as one that may pass, such as a lost
// connection, so that the call is made again. It returns nil for nil.
func Retryable(err error) error {
	if err == nil {
		return nil
	}
	return &fault.Fault{Kind: fault.Transient, Err: err}
}

// A Request asks for one sample.
type Request struct {
	Case string
	// Index counts the case's samples from 0.
	Index int
	// Messages is shared among the case's samples: do not change it.
	Messages []Message
	// Vars holds the case's variables as JSON values, or is nil if it has none. It is shared too.
	Vars map[string]any
	// Temperature and Seed are nil, and MaxTokens 0, unless the suite sets
	// them. Seed already differs from sample to sample.
	Temperature *float64
	Seed        *int64
	MaxTokens   int
	// Session, if set, names the conversation that this request continues: all but
	// its last user message have been sent under that name already.
	Session string
	// Schema, if set, is a JSON Schema for the output: an object whose properties
	// are all required, with additionalProperties false. A target that cannot
	// enforce it ignores it, so the messages must ask for that form too.
	Schema json.RawMessage
}

// Prompt returns the last user message.
func (r Request) Prompt() string {
	for i := len(r.Messages) - 1; i >= 0; i-- {
		if r.Messages[i].Role == "user" {
			return r.Messages[i].Content
		}
	}
	return ""
}

// A Reply is a target's answer. Only Output is needed.
type Reply struct {
	Output string `json:"output"`
	// Reasoning is stored, but neither checked nor embedded.
	Reasoning string `json:"reasoning,omitempty"`
	// Finish says why the reply ended; "length" means that it was cut short.
	Finish string `json:"finish,omitempty"`
	// ModelFailure, if set, says why the service rejected what the model wrote,
	// such as broken JSON. The sample fails whatever its checks say. Output
	// holds the rejected text, if the service gave it.
	ModelFailure string `json:"model_failure,omitempty"`
	// Context holds the texts that the target retrieved for its answer. It is
	// empty if it found none, and nil if it does not say.
	Context []string `json:"context,omitzero"`
	// Model is the version that the service says it used.
	Model string `json:"model,omitempty"`
	// ID is the service's name for this reply. A repeated one suggests a cache.
	ID    string `json:"response_id,omitempty"`
	Usage *Usage `json:"usage,omitempty"`
	// Tier is the service tier that was billed, such as "flex"; "" is the standard one.
	Tier string `json:"service_tier,omitempty"`
	// CostUSD, if nil, is worked out from Usage where the price is known.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// Steps are the actions that an agent took, in order.
	Steps []Step `json:"steps,omitempty"`
	// Status is how an agent says that it ended, such as "success" or "timeout".
	Status string `json:"status,omitempty"`
	// Logs are lines that explain the reply, such as an agent's error events.
	// They are stored, but not checked.
	Logs []string `json:"logs,omitempty"`
	// FirstTextMS, unless 0, is how many milliseconds a streamed answer took to begin.
	FirstTextMS float64 `json:"first_text_ms,omitempty"`
	// Calls is the number of requests behind the reply, if there were several.
	Calls int `json:"calls,omitempty"`
	// Turns are the replies to the earlier turns of a conversation, in order. This
	// reply is the last turn's, with the usage, cost and calls of all.
	Turns []Reply `json:"turns,omitempty"`
	// Unmasked is the reply as it came, if secrets were masked in this one. It
	// is never stored, and only checks that send it nowhere read it.
	Unmasked *Reply `json:"-"`
	// Latency, unless 0, replaces the time that Draw took. It is for a target
	// that does more than wait for the answer, such as polling.
	Latency time.Duration `json:"-"`
}

// A Step is one action of an agent, such as a tool call.
type Step struct {
	Action string `json:"action"`
	// Arguments are as the agent gave them: usually JSON, but perhaps malformed.
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
}

// Usage counts tokens. The input counts do not overlap, as each has its own
// price. Reasoning is a part of Output.
type Usage struct {
	Input      int `json:"input"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Output     int `json:"output"`
	Reasoning  int `json:"reasoning,omitempty"`
}

// Total returns all the tokens used.
func (u Usage) Total() int { return u.Input + u.CacheRead + u.CacheWrite + u.Output }
