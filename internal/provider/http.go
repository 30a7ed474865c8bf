package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

// An httpTarget calls any API that takes JSON. Its URL, header and body are templates.
type httpTarget struct {
	application
	method, model string
	// body is nil for the default: every value that is set.
	body any
	used placeholders
	// sessionPath, if set, is where a reply has the id of its conversation.
	sessionPath responsePath
	// promptOnly marks a request with no place for earlier messages.
	promptOnly bool
	// sessions holds what is *issued in each conversation under way, by its request's Session.
	sessions sync.Map
}

func newHTTPConfig() config {
	t := &httpTarget{method: http.MethodPost}
	t.endpoint = newEndpoint("", http.Header{})
	return t
}

func (t *httpTarget) fields() node.Fields {
	return t.format.fields().With(node.Fields{
		"url": func(n *node.Node) error {
			t.used.addURL(n)
			return urlField(&t.url)(n)
		},
		"method": node.Choice(&t.method, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodGet),
		"headers": func(n *node.Node) error {
			return errors.Join(headersField(t.header)(n), t.addHeaderPlaceholders(n))
		},
		"body": func(n *node.Node) error {
			tree, err := bodyTree(n)
			if err != nil {
				return err
			}
			t.body = tree.RequestValue()
			t.used.add(tree, "")
			return nil
		},
		"session_path": responsePathField(&t.sessionPath),
	})
}

func (t *httpTarget) addHeaderPlaceholders(n *node.Node) error {
	var inHeaders placeholders
	inHeaders.add(n, "\r\n\x00")
	if inHeaders.has("prompt", "messages", "ui_messages") {
		return n.Errorf("a header cannot hold the prompt; put it in the body or the url")
	}
	t.used = append(t.used, inHeaders...)
	return nil
}

func (t *httpTarget) open(o opening) (sampler.Target, error) {
	if err := cmp.Or(t.used.check(o), t.prepare(o, httpKey.addressVariable)); err != nil {
		return nil, err
	}
	t.model = o.model
	setDefault(t.header, "Authorization", bearer(o.credential("", httpKey, t.url)))

	sendsAll := t.body == nil && t.method != http.MethodGet
	t.promptOnly = !sendsAll && !t.used.has("messages", "ui_messages")
	switch {
	case t.method == http.MethodGet && t.body != nil:
		return nil, o.errorf("a GET has no body; put {{prompt}} in the url, or use POST")
	case t.sessionPath != "" && !sendsAll && !t.used.has("session_id"):
		return nil, o.errorf(`session_path finds an id that the request never sends back; ` +
			`put "{{session_id}}" in its body, url or headers`)
	case t.promptOnly && !t.used.has("prompt") && (!t.used.hasVars() || o.someCaseHasTurns()):
		return nil, o.errorf(`the request never sends the prompt; ` +
			`put "{{prompt}}" or "{{messages}}" in its body or url`)
	case !sendsAll && !t.used.hasVars():
		return t, o.refuseCasesWithoutPrompt("the request's body or url")
	}
	return t, nil
}

func (t *httpTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	issued := t.issuedIn(r.Session)
	request, err := t.request(ctx, r, issued)
	if err != nil {
		return sampler.Reply{}, err
	}
	c := t.cases[r.Case]
	reply, err := t.call(request, issued, func(raw []byte) (sampler.Reply, error) { return t.format.read(raw, c) })
	if err == nil && c != nil && len(r.Messages) >= len(c.Messages)+2*(len(c.Turns)-1) {
		t.sessions.Delete(r.Session)
	}
	return reply, err
}

// issuedIn returns what the server has issued in the conversation, or nil for a request that is in none.
func (t *httpTarget) issuedIn(session string) *issued {
	if session == "" {
		return nil
	}
	names := t.used.namesFor("session_id")
	if t.body == nil {
		names = append(names, idName("session_id"))
	}
	kept, _ := t.sessions.LoadOrStore(session, newIssued(t.sessionPath, names))
	return kept.(*issued)
}

func (t *httpTarget) request(ctx context.Context, r sampler.Request, issued *issued) (*http.Request, error) {
	values := requestValues(r, t.model)
	if issued != nil && issued.id != nil {
		values["session_id"] = issued.id
	} else if t.sessionPath != "" {
		// Such a server may refuse an id that it did not issue.
		delete(values, "session_id")
	}
	if t.used.has("ui_messages") {
		values["ui_messages"] = uiMessages(r.Messages)
	}
	if t.promptOnly && r.Session != "" && (t.used.has("session_id") || issued.hasSessionCookie()) {
		// The server knows the earlier turns.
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
		setDefault(header, name, fillText(t.header.Get(name), values, strings.TrimSpace))
	}
	request, err := httpcall.NewRequest(ctx, t.method, fillText(t.url, values, escapeInURL), header, body)
	if err == nil {
		issued.addCookies(request)
	}
	return request, err
}

// escapeInURL suits both a path and a query.
func escapeInURL(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
