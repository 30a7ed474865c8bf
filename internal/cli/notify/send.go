package notify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/reports"
)

const (
	// patience bounds one service's delivery, retries included.
	patience = 20 * time.Second
	attempts = 3
	// maxReply is how much of a refusal is read.
	maxReply = 64 << 10
)

// A redirect could hand the webhook's URL to another host, as the referrer.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Send tells each service of the result, and returns a fault for each that
// it could not. No fault holds a webhook's path or query.
func (c Config) Send(ctx context.Context, result reports.Result) (faults []error) {
	for _, service := range []struct {
		name, webhook string
		render        func(io.Writer, reports.Result, string) error
	}{{"Slack", c.Slack, reports.Slack}, {"Teams", c.Teams, reports.Teams}} {
		if service.webhook == "" {
			continue
		}
		var body bytes.Buffer
		err := service.render(&body, result, jobLink())
		if err == nil {
			err = deliver(ctx, service.webhook, body.Bytes())
		}
		if err != nil {
			cause := text.Clip(strings.Join(strings.Fields(secretsOf(service.webhook).Text(err.Error())), " "), 300)
			faults = append(faults, fmt.Errorf("%s was not notified: %s; check its webhook", service.name, cause))
		}
	}
	return faults
}

func secretsOf(webhook string) *secret.Set {
	secrets := &secret.Set{}
	secrets.Add(webhook)
	secrets.AddURL(webhook)
	if u, err := url.Parse(webhook); err == nil {
		isSeparator := func(r rune) bool { return strings.ContainsRune("/?&=", r) }
		for _, part := range strings.FieldsFunc(u.EscapedPath()+"/"+u.Path+"?"+u.RawQuery, isSeparator) {
			secrets.Add(part)
		}
	}
	return secrets
}

func deliver(ctx context.Context, webhook string, body []byte) error {
	if err := httpcall.CheckURL(webhook); err != nil {
		return fmt.Errorf("the address %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %v", patience))
	defer cancel()
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		retryAfter, err := post(ctx, webhook, body)
		if retryAfter == nil || attempt == attempts || *retryAfter > time.Until(deadline) {
			return err
		}
		select {
		case <-time.After(*retryAfter):
		case <-ctx.Done():
			return err
		}
	}
}

// post makes one attempt. retryAfter is nil unless the service was too busy
// to take the message; after any other fault, a second might show it twice.
func post(ctx context.Context, webhook string, body []byte) (retryAfter *time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		return nil, nil
	}
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		retryAfter = cmp.Or(httpcall.RetryAfter(response.Header), new(time.Second))
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReply))
	cause := cmp.Or(string(reply), http.StatusText(response.StatusCode))
	return retryAfter, fmt.Errorf("HTTP %d: %s", response.StatusCode, cause)
}
