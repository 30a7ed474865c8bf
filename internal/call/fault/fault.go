// Package fault says what to do about a failed call: whether to make it again,
// and after how long. It touches nothing but the clock.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// A Kind says what a fault calls for.
type Kind int

const (
	// Permanent costs this sample; trying again would not help. Any error
	// that is not a [Fault] is of this kind.
	Permanent Kind = iota
	// Transient is worth trying again. It may lie with the request or the service.
	Transient
	// Throttled is worth trying again, more slowly.
	Throttled
	// Unreachable is a server that never answered. It is tried again briefly,
	// and then becomes Fatal.
	Unreachable
	// Outage is Unreachable with more patience, for a server that did answer.
	Outage
	// Fatal would hit every call, so it stops the run.
	Fatal
	// Unavailable is a server that says that it is down. It is tried again as
	// Transient is, but tells nothing about the answer.
	Unavailable
)

// A Fault is an error of a known kind.
type Fault struct {
	Kind Kind
	// Doubtful marks a Permanent or Fatal fault whose kind is a guess: only other
	// calls can show whether it hits one request or all.
	Doubtful bool
	// RetryAfter is the wait that the server asked for, if it did.
	RetryAfter *time.Duration
	Err        error
	exhausted  bool
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// New returns a fault of the given kind, formatted as by fmt.Errorf.
func New(kind Kind, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Refusal returns a Permanent fault that is Doubtful, formatted as by fmt.Errorf.
func Refusal(format string, args ...any) *Fault {
	return &Fault{Kind: Permanent, Doubtful: true, Err: fmt.Errorf(format, args...)}
}

// of returns the fault in err, or else a Permanent one.
func of(err error) Fault {
	if f, ok := errors.AsType[*Fault](err); ok {
		return *f
	}
	return Fault{Kind: Permanent, Err: err}
}

// KindOf returns the kind of err.
func KindOf(err error) Kind { return of(err).Kind }

// Doubtful reports whether only other calls can show if err hits one request or all.
func Doubtful(err error) bool { return of(err).Doubtful }

// Exhausted reports whether err outlasted the retries.
func Exhausted(err error) bool { return of(err).exhausted }

// OfService reports whether err is throttling or an outage, which tells nothing about the answer.
func OfService(err error) bool {
	switch KindOf(err) {
	case Throttled, Unreachable, Outage, Unavailable:
		return true
	default:
		return false
	}
}

// RetryAfter returns the wait that the server asked for with err, or 0.
func RetryAfter(err error) time.Duration {
	if asked := of(err).RetryAfter; asked != nil {
		return *asked
	}
	return 0
}
