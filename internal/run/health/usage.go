package health

import (
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/sampler"
)

// bytesPerToken estimates the tokens of a reply that does not count them.
const bytesPerToken = 4

// A Usage is what some attempts took.
type Usage struct {
	// Calls counts the target's calls, Replies the attempts that were answered,
	// and Priced the replies whose cost is known.
	Calls, Replies, Priced, Tokens int
	Cost                           float64
	Throttled                      bool `json:",omitempty"`
}

// Add counts one attempt, whose reply is priced already.
func (u *Usage) Add(request sampler.Request, reply sampler.Reply, err error) {
	// An attempt that is retried reports its finished calls again, so they count only in the end.
	final := err == nil || fault.KindOf(err) == fault.Permanent
	u.Calls++
	if reply.CostUSD != nil && (final || reply.Calls == 0) {
		u.Cost += *reply.CostUSD
	}
	if err != nil {
		u.Throttled = u.Throttled || fault.KindOf(err) == fault.Throttled
		if final {
			u.Calls += reply.Calls
		}
		return
	}
	u.Calls += max(0, reply.Calls-1)
	u.Replies++
	if reply.CostUSD != nil {
		u.Priced++
	}
	if reply.Usage != nil {
		u.Tokens += reply.Usage.Total()
		return
	}
	bytes := len(reply.Output)
	for _, message := range request.Messages {
		bytes += len(message.Content)
	}
	u.Tokens += bytes / bytesPerToken
}
