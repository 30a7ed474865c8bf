// Package fault says what to do about a failed call: whether to make it again,
// and after how long. It touches nothing but the clock.
package fault

import (
	"context"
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
	// Status is the HTTP status that came with the fault, if any did. It is 200 for an error inside a success.
	Status int
	// Dropped marks a connection that the server broke after it had taken the request.
	Dropped                  bool
	Err                      error
	exhausted, crash, repeat bool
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

// Crash returns a Permanent fault that is the own failure of the application
// under test, formatted as by fmt.Errorf. By default its sample fails.
func Crash(format string, args ...any) *Fault {
	return &Fault{Kind: Permanent, crash: true, Err: fmt.Errorf(format, args...)}
}

// Repeat returns a Permanent fault for a reply that has been counted already, formatted as by fmt.Errorf.
func Repeat(format string, args ...any) *Fault {
	return &Fault{Kind: Permanent, repeat: true, Err: fmt.Errorf(format, args...)}
}

// ErrBystander is wrapped by the fault of a call that was held up by another, as in a
// process that they share. It is no timeout, even if the call's time has run out.
var ErrBystander = errors.New("held up by another call")

// TimedOut reports whether err ended a call, made under ctx, that was too slow.
func TimedOut(ctx context.Context, err error) bool {
	return err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && !errors.Is(err, ErrBystander)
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

// Crashed reports whether err is the own failure of the application under test.
func Crashed(err error) bool { return of(err).crash }

// Repeated reports whether err stands for a reply that has been counted already.
func Repeated(err error) bool { return of(err).repeat }

// Exhausted reports whether err outlasted the retries.
func Exhausted(err error) bool { return of(err).exhausted }

// OfService reports whether err is throttling, an outage or a cache, which tells nothing about the answer.
func OfService(err error) bool {
	switch KindOf(err) {
	case Throttled, Unreachable, Outage, Unavailable:
		return true
	default:
		return Repeated(err)
	}
}

// RetryAfter returns the wait that the server asked for with err, or 0.
func RetryAfter(err error) time.Duration {
	if asked := of(err).RetryAfter; asked != nil {
		return *asked
	}
	return 0
}
