package sampling

import (
	"context"
	"hash/maphash"
	"sync"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// CountOnce returns a target whose repeated replies are errors. A response cache serves one
// reply many times, with its id, and that is one sample's evidence. A server whose
// ids never differ shows nothing by them.
func CountOnce(target sampler.Target) sampler.Target {
	return &onceCounter{target: target, seed: maphash.MakeSeed(), firstIndex: map[uint64]int{}}
}

type onceCounter struct {
	target sampler.Target
	seed   maphash.Seed

	mu sync.Mutex
	// firstID is the first id that was seen, and idsDiffer says that another has been.
	firstID   string
	idsDiffer bool
	// firstIndex holds the sample that first had each reply, by a hash of its case, id and output.
	firstIndex map[uint64]int
}

// shortID matches the ids of Ollama, which has only a thousand, so that they repeat by chance.
var shortID = lazy.Regexp(`^(chatcmpl-|cmpl-|resp_)\d{1,6}$`)

func (c *onceCounter) Draw(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
	reply, err := c.target.Draw(ctx, request)
	if err != nil || reply.ID == "" || !c.repeats(request, reply) || shortID().MatchString(reply.ID) {
		return reply, err
	}
	return reply, fault.Repeat("the reply %s was served before, so it is no new sample; switch off the response cache",
		text.Quote(reply.ID))
}

func (c *onceCounter) repeats(request sampler.Request, reply sampler.Reply) bool {
	key := maphash.Comparable(c.seed, [3]string{request.Case, reply.ID, reply.Output})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.firstID == "" {
		c.firstID = reply.ID
	}
	c.idsDiffer = c.idsDiffer || reply.ID != c.firstID
	first, seen := c.firstIndex[key]
	if !seen {
		c.firstIndex[key] = request.Index
	}
	// A probe of the service asks for the same sample again.
	return seen && first != request.Index && c.idsDiffer
}
