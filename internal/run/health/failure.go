// Package health decides when a call may start, and whose fault it is when one fails:
// outages, budgets and pacing. The local drawing and Temporal's workflow both drive it.
//
// It is pure. It reads no clock, takes no lock and ranges over no map, and its
// state is plain data that survives a round trip through JSON.
package health

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/text"
)

// longestMessage bounds a failure's text, as a workflow's state may hold many.
const longestMessage = 1000

// A Failure is a fault that may lie with the service as well as with the request.
type Failure struct {
	Message string
	// Gist is a digest of the message without its ids and times, so that faults of one cause compare equal.
	Gist       uint32
	Kind       fault.Kind
	Doubtful   bool          `json:",omitempty"`
	TimedOut   bool          `json:",omitempty"`
	RetryAfter time.Duration `json:",omitempty"`
}

// FailureOf describes an error that has outlasted its retries. It returns nil
// unless other calls are needed to show whose fault that is.
func FailureOf(err error) *Failure {
	timedOut := errors.Is(err, context.DeadlineExceeded)
	retried := fault.Attempts(err) > 1 && fault.KindOf(err) != fault.Unreachable
	if !retried && !timedOut && !fault.Doubtful(err) {
		return nil
	}
	hasDigit := func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }
	words := slices.DeleteFunc(strings.Fields(err.Error()), hasDigit)
	return &Failure{
		Message:    text.Clip(err.Error(), longestMessage),
		Gist:       crc32.ChecksumIEEE([]byte(strings.Join(words, " "))),
		Kind:       fault.KindOf(err),
		Doubtful:   fault.Doubtful(err),
		TimedOut:   timedOut,
		RetryAfter: fault.RetryAfter(err),
	}
}

// Attempts returns how many calls in a row a request may take after this fault.
func (f Failure) Attempts() int { return fault.Attempts(&fault.Fault{Kind: f.Kind}) }

// ofService reports whether the fault is throttling or an outage by its own word.
func (f Failure) ofService() bool { return fault.OfService(&fault.Fault{Kind: f.Kind}) }

// isFinal reports whether the fault is neither retried nor a reason to stop the run.
func (f Failure) isFinal() bool { return f.Attempts() == 1 && f.Kind != fault.Fatal }

func (f Failure) isDoubtful() bool { return f.Doubtful }
