package provider

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// An application is the user's own HTTP API, which answers at once or in a stream.
type application struct {
	endpoint
	format replyFormat
	cases  map[string]*suite.Case
	// marksEnd says that one of its streams had a last event, so that another without one was cut short.
	marksEnd atomic.Bool
}

// prepare takes what the application needs from its opening, once its config is read.
func (a *application) prepare(o opening, addressVariable string) (err error) {
	if err := a.format.check(o); err != nil {
		return err
	}
	a.cases = o.cases
	if o.underTest() {
		a.client.WatchDrops()
	}
	a.url, err = o.address(a.url, addressVariable, "")
	return err
}

// call makes a request, and notes in issued, which may be nil, what the server issues with
// its reply. readWhole reads a body that is neither a stream nor to be taken as it is.
func (a *application) call(
	request *http.Request, issued *issued, readWhole func(raw []byte) (sampler.Reply, error),
) (sampler.Reply, error) {
	start := time.Now()
	response, err := a.client.Open(request)
	if err != nil {
		return sampler.Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	issued.noteResponse(response)

	var whole timedText
	body := bufio.NewReader(io.TeeReader(response.Body, &whole))
	if cut := framingOf(response, body); cut != nil {
		s := &streamed{format: a.format, needsEnd: a.marksEnd.Load(), seen: issued.noteDocument}
		reply, err := s.read(cut(body))
		if err != nil {
			return reply, err
		}
		if s.complete {
			a.marksEnd.Store(true)
		}
		reply.FirstTextMS = s.answer.firstTextMS(start)
		return reply, nil
	}
	if _, err := body.WriteTo(io.Discard); err != nil {
		return sampler.Reply{}, err
	}
	if issued != nil {
		issued.noteDocument(newDocument(whole.text))
	}
	isObject := bytes.HasPrefix(bytes.TrimSpace(whole.text), []byte("{"))
	isText := a.format == replyFormat{} && streamsText(response) && !isObject
	if a.format.answer != wholeReply && !isText {
		return readWhole(whole.text)
	}
	reply := sampler.Reply{Output: string(whole.text)}
	if streamsText(response) {
		reply.FirstTextMS = whole.firstTextMS(start)
	}
	return reply, nil
}
