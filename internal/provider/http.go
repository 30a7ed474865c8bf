package provider

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// An httpTarget calls any JSON API. Its URL, header and body are templates.
type httpTarget struct {
	cases map[string]*suite.Case
	endpoint
	method, model string
	// body is nil for the default: every value that is set.
	body   any
	format replyFormat
	// promptOnly marks a request with no place for earlier messages.
	promptOnly bool
	// keepsHistory marks a request that names its session, so that the server knows the earlier turns.
	keepsHistory bool
	// used holds the names of the request's placeholders.
	used map[string]bool
}

func newHTTPConfig() config {
	return &httpTarget{endpoint: newEndpoint("", http.Header{}), method: http.MethodPost, used: map[string]bool{}}
}

func (t *httpTarget) fields() node.Fields {
	used := t.used
	return t.format.fields().With(node.Fields{
		"url": func(n *node.Node) error {
			return errors.Join(urlField(&t.url)(n), placeholdersIn(n, used))
		},
		"method":  node.Choice(&t.method, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodGet),
		"headers": headerTemplatesField(t.header, used),
		"body": func(n *node.Node) error {
			tree, err := bodyTree(n)
			if err != nil {
				return err
			}
			t.body = tree.Value()
			return placeholdersIn(tree, used)
		},
	})
}

func (t *httpTarget) open(o opening) (_ sampler.Target, err error) {
	t.cases = o.cases
	t.model = o.model
	used := t.used
	if err := t.format.check(o); err != nil {
		return nil, err
	}
	t.url, err = o.address(t.url, "AGENT_HTTP_URL", "")
	if err != nil {
		return nil, err
	}
	setDefault(t.header, "Authorization", bearer(o.credential("", httpKey, t.url)))
	if o.underTest() {
		t.client.WatchDrops()
	}

	t.promptOnly = (t.body != nil || t.method == http.MethodGet) && !used["messages"]
	t.keepsHistory = used["session_id"]
	switch {
	case t.method == http.MethodGet && t.body != nil:
		return nil, o.errorf("a GET has no body; put {{prompt}} in the url, or use POST")
	case t.promptOnly && !used["prompt"]:
		return nil, o.errorf(`the request never sends the prompt; ` +
			`put "{{prompt}}" or "{{messages}}" in its body or url`)
	case used["model"] && o.model == "":
		return nil, o.errorf("the request uses {{model}}, but none is set; add model: beside the provider")
	}
	return t, nil
}

// headerTemplatesField also notes in request whether a header names the session.
func headerTemplatesField(into http.Header, request map[string]bool) node.Setter {
	return func(n *node.Node) error {
		used := map[string]bool{}
		if err := errors.Join(headersField(into)(n), placeholdersIn(n, used)); err != nil {
			return err
		}
		if used["prompt"] || used["messages"] {
			return n.Errorf("a header cannot hold the prompt; put it in the body or the url")
		}
		if used["session_id"] {
			request["session_id"] = true
		}
		return nil
	}
}

func (t *httpTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	values := requestValues(r, t.model)
	if t.promptOnly && t.keepsHistory && r.Session != "" {
		values["prompt"] = paragraphs(userTurns(r)...)
	} else if t.promptOnly {
		values["prompt"] = transcript(r)
	}
	var body any
	if t.body != nil {
		body, _ = fillBody(t.body, values)
	} else if t.method != http.MethodGet {
		body = values
	}
	header := http.Header{}
	for name := range t.header {
		header.Set(name, fillText(t.header.Get(name), values, strings.TrimSpace))
	}
	raw, err := t.client.JSON(ctx, t.method, fillText(t.url, values, escapeInURL), header, body)
	if err != nil || t.format.answer == wholeReply {
		return sampler.Reply{Output: string(raw)}, err
	}
	return t.format.read(raw, t.cases[r.Case])
}

// escapeInURL suits both a path and a query.
func escapeInURL(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
