package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
)

// An endpoint is an address that takes JSON by POST.
type endpoint struct {
	client *httpcall.Client
	url    string
	header http.Header
	// template, once made, is a request whose address and header all that are posted share.
	template *atomic.Pointer[http.Request]
}

func newEndpoint(url string, header http.Header) endpoint {
	return endpoint{httpcall.New(httpcall.MaxReply), url, header, new(atomic.Pointer[http.Request])}
}

// post makes one call, and returns the body of a success.
func (e endpoint) post(ctx context.Context, body any) ([]byte, error) {
	if e.template.Load() == nil {
		template, err := httpcall.NewRequest(context.Background(), http.MethodPost, e.url, e.header, struct{}{})
		if err != nil {
			return nil, err
		}
		e.template.Store(template)
	}
	request, err := httpcall.WithPayload(ctx, e.template.Load(), body)
	if err != nil {
		return nil, err
	}
	_, reply, err := e.client.Send(request)
	return reply, err
}

// postWith is post with further fields, of which those that the body sets itself are left out.
// Tools of both are joined.
func (e endpoint) postWith(ctx context.Context, body any, further map[string]any) ([]byte, error) {
	if len(further) == 0 {
		return e.post(ctx, body)
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	var own map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &own); err != nil {
		return nil, err
	}
	all := make(map[string]any, len(further)+len(own))
	for name, value := range further {
		all[name] = value
	}
	for name, value := range own {
		all[name] = value
	}
	var offered []json.RawMessage
	if given, ok := further["tools"].([]any); ok && json.Unmarshal(own["tools"], &offered) == nil {
		var tools []any
		for _, tool := range offered {
			tools = append(tools, tool)
		}
		all["tools"] = append(tools, given...)
	}
	return e.post(ctx, all)
}

// decodeReply is json.Unmarshal in a third of the time. Raw fields are parts of raw, not copies.
func decodeReply(raw []byte, into any) error {
	rest, err := fastjson.Parse(raw, into, fastjson.DontCopyRawMessage)
	if err == nil && len(rest) > 0 {
		return errors.New("more follows the JSON")
	}
	return err
}

// unreadable returns the fault for a model API's success that lacks what was
// wanted. Gateways send the status first, and then nothing or half a reply if
// the model's server fails, so those are worth another attempt.
func unreadable(wanted string, raw []byte) error {
	err := httpcall.Unexpected(wanted, raw)
	raw = bytes.TrimSpace(raw)
	if !fault.Doubtful(err) || len(raw) > 0 && (raw[0] != '{' || json.Valid(raw)) {
		return err
	}
	// A whole reply was paid for, and would come the same way again.
	var first json.RawMessage
	if json.NewDecoder(bytes.NewReader(raw)).Decode(&first) == nil {
		return fault.Refusal("the reply is not valid JSON, as more follows its end: %s",
			httpcall.Excerpt(string(raw[len(first):])))
	}
	return &fault.Fault{Kind: fault.Transient, Err: err}
}

// tooLarge returns the error for an agent's reply that grew past the limit piece by piece.
func tooLarge(what string) error {
	return fmt.Errorf("the %s is larger than the limit of %d MiB; shorten the agent's answers",
		what, httpcall.MaxReply>>20)
}

// brokenOff returns the fault of a reply that says that it was not finished, and why.
func brokenOff(raw []byte, why string) error {
	if err := httpcall.BodyFault(raw); err != nil {
		return err
	}
	f := fault.New(fault.Transient, "the server broke off its reply: %s", httpcall.Excerpt(why))
	f.Status = http.StatusOK
	return f
}
