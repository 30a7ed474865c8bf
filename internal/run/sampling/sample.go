package sampling

import (
	"time"

	"github.com/driftstat/driftstat/sampler"
)

// A Sample is the outcome of one request: a reply, or an error.
type Sample struct {
	Reply sampler.Reply
	// Err is the fault that outlasted the retries. It wraps
	// context.DeadlineExceeded after a timeout.
	Err error
	// Latency is the last attempt's, without queueing or back-off.
	Latency time.Duration
	// Attempts counts the calls made for this sample, the last one included.
	Attempts int
	// ServiceRetries is how many of the Attempts-1 retries were due to throttling
	// or an outage. The others were due to faults that may be the sample's own.
	ServiceRetries int
	// Timeouts is how many attempts timed out, the last one included, but none
	// that did so within an outage.
	Timeouts int
	// ServiceFault says that Err lay with the service, through throttling or an
	// outage, and so tells nothing about the answer.
	ServiceFault bool
	// Discarded holds replies that were paid for and are no sample: that of a
	// probe of the service, or one that it broke off. They count only as spend.
	Discarded []sampler.Reply
}
