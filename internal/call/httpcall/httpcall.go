// Package httpcall makes one HTTP call to a model service, with a bounded
// reply, and turns whatever goes wrong into a classified fault.
package httpcall

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/driftstat/driftstat/internal/call/fault"
)

// MaxReply is the largest reply, in bytes, that one sample may have.
const MaxReply = 8 << 20

// A Client is safe for concurrent use. It never retries.
type Client struct {
	http     http.Client
	maxReply int64
	// answered tells an outage, which may pass, from a wrong address.
	answered atomic.Bool
	// admitted tells a refusal of one request from a key that may do nothing.
	admitted atomic.Bool
	// watchesDrops is set by [Client.WatchDrops], and singleUse once a kept connection has broken under it.
	watchesDrops bool
	singleUse    atomic.Bool
}

// New returns a client that keeps its connections open and refuses a reply
// of more than maxReply bytes.
func New(maxReply int64) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns = 0
	transport.MaxIdleConnsPerHost = 4096
	transport.OnProxyConnectResponse = checkTunnel
	return &Client{maxReply: maxReply, http: http.Client{Transport: transport, CheckRedirect: checkRedirect}}
}

// checkRedirect stays on one server, as keys travel in headers that net/http would
// hand to any host. A POST that turns into a GET would lose the prompt.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const mostRedirects = 5
	first := via[0]
	sameServer := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if !sameServer || next.Method != first.Method || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// checkTunnel classifies a proxy's refusal to connect to an https server, which
// net/http would report as a bare status text.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	switch {
	case response.StatusCode == http.StatusOK:
		return nil
	case response.StatusCode == http.StatusProxyAuthRequired:
		return fault.New(fault.Fatal, "the proxy answered %s; %s", response.Status, proxyRemedy)
	case response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests:
		return fault.New(fault.Unavailable, "the proxy answered %s", response.Status)
	default:
		return fault.New(fault.Fatal, "the proxy answered %s; check HTTPS_PROXY and NO_PROXY", response.Status)
	}
}

// WatchDrops makes the client mark a connection that the server broke as [fault.Fault.Dropped].
// A server may close a kept connection just as it is used again, which is no fault of that
// request. After one such break, each call gets a connection of its own, so that a break means something.
func (c *Client) WatchDrops() { c.watchesDrops = true }

// Send makes the request and returns a 2xx response with its whole body.
func (c *Client) Send(request *http.Request) (*http.Response, []byte, error) {
	response, err := c.Open(request)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	return response, body, nil
}

// Open makes the request and returns a 2xx response, whose body the caller must close.
// The body is bounded, and the errors of reading it are classified.
func (c *Client) Open(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	// fresh says that the request went over a connection that was opened for it.
	var fresh atomic.Bool
	if c.watchesDrops {
		trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { fresh.Store(!info.Reused) }}
		request = request.WithContext(httptrace.WithClientTrace(ctx, trace))
		request.Close = c.singleUse.Load()
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.broken(TransportFault(ctx, err, c.answered.Load()), fresh.Load())
	}
	c.answered.Store(true)
	if response.StatusCode/100 != 2 {
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(io.LimitReader(response.Body, c.maxReply))
		return nil, statusFault(response, body, c.admitted.Load())
	}
	c.admitted.Store(true)
	response.Body = &boundedBody{ReadCloser: response.Body, ctx: ctx, client: c}
	return response, nil
}

// broken notes a connection that broke. taken says that the server surely had the request.
func (c *Client) broken(err error, taken bool) error {
	f, ok := errors.AsType[*fault.Fault](err)
	if ok && c.watchesDrops && f.Kind == fault.Transient {
		f.Dropped = taken
		if !taken {
			c.singleUse.Store(true)
		}
	}
	return err
}

type boundedBody struct {
	io.ReadCloser
	ctx    context.Context
	client *Client
	read   int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	switch limit := b.client.maxReply; {
	case b.read > limit:
		return 0, fmt.Errorf("the reply is larger than the limit of %d MiB; set max_tokens", limit>>20)
	case err != nil && !errors.Is(err, io.EOF):
		return n, b.client.broken(TransportFault(b.ctx, err, true), true)
	}
	return n, err
}

// CheckURL says why address cannot be called, without repeating it.
func CheckURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("must be a URL that starts with http:// or https://")
	}
	return nil
}

// Join adds path to the path of base, keeping its query. base has passed [CheckURL].
func Join(base, path string) string {
	base, query, hasQuery := strings.Cut(base, "?")
	base = strings.TrimRight(base, "/") + path
	if hasQuery {
		return base + "?" + query
	}
	return base
}

// TransportFault classifies a call that got no whole response. answered says
// whether the server has ever given one.
func TransportFault(ctx context.Context, err error, answered bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = withoutURL(err)
	if classified, ok := errors.AsType[*fault.Fault](err); ok {
		return classified
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.Fatal,
			"%w; check the address and its certificate, or name your own CA in SSL_CERT_FILE", err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fault.New(fault.Fatal, "%w; check the address, which may need http://", err)
	}
	if strings.Contains(err.Error(), "invalid header field") {
		return fault.New(fault.Fatal, "%w; look for a line break inside the key", err)
	}
	operation, ok := errors.AsType[*net.OpError](err)
	if ok && operation.Op == "remote error" && !answered {
		return fault.New(fault.Fatal, "the server refuses the TLS connection: %w; check the address", err)
	}
	if ok && (operation.Op == "dial" || operation.Op == "proxyconnect") {
		err = fmt.Errorf("cannot reach the server: %w", err)
		if answered {
			return &fault.Fault{Kind: fault.Outage, Err: err}
		}
		return &fault.Fault{Kind: fault.Unreachable, Err: err}
	}
	return &fault.Fault{Kind: fault.Transient, Err: err}
}

// withoutURL drops the URL that net/http puts in its errors, as it may hold a key.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
