package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/driftstat/driftstat/internal/call/fault"
)

// JSON sends payload, unless it is nil, as JSON and returns the reply's body.
func (c *Client) JSON(ctx context.Context, method, address string, header http.Header, payload any) ([]byte, error) {
	request, err := NewRequest(ctx, method, address, header, payload)
	if err != nil {
		return nil, err
	}
	_, body, err := c.Send(request)
	return body, err
}

// NewRequest returns a request that sends payload, unless it is nil, as JSON.
func NewRequest(ctx context.Context, method, address string, header http.Header, payload any) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fault.New(fault.Fatal, "bad request: %w", withoutURL(err))
	}
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, values := range header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	request.Host = cmp.Or(header.Get("Host"), request.Host)
	if payload == nil {
		return request, nil
	}
	return WithPayload(ctx, request, payload)
}

// WithPayload returns a request like one of [NewRequest], with another context and payload.
// The two share their address and header, which must not be changed.
func WithPayload(ctx context.Context, like *http.Request, payload any) (*http.Request, error) {
	encoded, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	request := like.WithContext(ctx)
	request.ContentLength = int64(len(encoded))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(encoded)), nil }
	request.Body, err = request.GetBody()
	return request, err
}
