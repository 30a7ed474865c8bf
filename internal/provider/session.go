package provider

import (
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

// issued holds what a server has issued in one conversation, to be sent back with its
// next turn. Its methods do nothing on nil, which stands for a case of one turn.
type issued struct {
	// idPath is where the suite says that a reply has the id. Without it, the id
	// is under one of idNames, which the request itself uses for it.
	idPath  responsePath
	idNames []string

	// id keeps its JSON type, and is nil until one is issued.
	id            any
	cookies       *cookiejar.Jar
	sessionCookie bool
}

func newIssued(idPath responsePath, idNames []string) *issued {
	// Each jar meets one server, so it needs no list of public suffixes.
	jar, _ := cookiejar.New(nil)
	return &issued{idPath: idPath, idNames: idNames, cookies: jar}
}

// idName evens out the spellings of one name, such as X-Session-Id, sessionId and session_id.
func idName(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.TrimPrefix(strings.ToLower(name), "x-"))
}

// namesID reports whether a reply's key or header holds the conversation's id. A plain "id" is the reply's own.
func (i *issued) namesID(name string) bool {
	return i.idPath == "" && idName(name) != "id" && slices.Contains(i.idNames, idName(name))
}

func (i *issued) noteResponse(response *http.Response) {
	if i == nil {
		return
	}
	i.cookies.SetCookies(response.Request.URL, response.Cookies())
	isSession := func(c *http.Cookie) bool { return sessionCookieName().MatchString(c.Name) }
	i.sessionCookie = i.sessionCookie || slices.ContainsFunc(response.Cookies(), isSession)
	for name, values := range response.Header {
		if (i.namesID(name) || strings.EqualFold(name, string(i.idPath))) && values[0] != "" {
			i.id = values[0]
		}
	}
}

// noteDocument takes a reply, or an event of one.
func (i *issued) noteDocument(d document) {
	if i == nil {
		return
	}
	if i.idPath != "" && d.text(i.idPath) != "" {
		i.id = newDocument(d.at(i.idPath)).value
	}
	fields, _ := d.value.(map[string]any)
	for name, value := range fields {
		if i.namesID(name) && valueText(value) != "" {
			i.id = value
		}
	}
}

// sessionCookieName tells a cookie that names a conversation from one of a load balancer.
var sessionCookieName = lazy.Regexp(`(?i)sess|conv|thread|chat|(^|[^a-z])sid$`)

// hasSessionCookie reports whether the server keeps the conversation's history by a cookie.
func (i *issued) hasSessionCookie() bool { return i != nil && i.sessionCookie }

func (i *issued) addCookies(request *http.Request) {
	if i == nil {
		return
	}
	for _, cookie := range i.cookies.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
}
