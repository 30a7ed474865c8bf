package provider

import (
	"errors"
	"net/http"

	"github.com/driftstat/driftstat/internal/call/fault"
)

// firstCDNStatus starts the statuses with which a CDN says that it could not reach the server.
const firstCDNStatus = 520

// ofApplication returns what a fault means when it comes from the user's own application. That is
// under test, so its own failure is a result: retried until it went away, it would never be seen.
func ofApplication(err error) error {
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok {
		return err
	}
	switch {
	case f.Dropped:
		// A server that is being restarted drops its calls too, so other calls must show which it was.
		crash := fault.Crash("the application dropped the connection: %w", err)
		crash.Doubtful = true
		return crash
	case f.Status == http.StatusBadGateway, f.Status == http.StatusGatewayTimeout, f.Status >= firstCDNStatus:
		if f.Kind == fault.Transient {
			return &fault.Fault{Kind: fault.Unavailable, RetryAfter: f.RetryAfter, Err: err}
		}
	case f.Status == http.StatusServiceUnavailable:
	case f.Status >= http.StatusInternalServerError, f.Status == http.StatusOK && f.Kind == fault.Transient:
		return fault.Crash("%w", err)
	}
	return err
}
