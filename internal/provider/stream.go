package provider

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/check/reasoning"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// An event is one piece of a stream. Only a server-sent event can have a name.
type event struct{ name, data string }

// A framing cuts a body into events. After an error it yields no more.
type framing func(body io.Reader) iter.Seq2[event, error]

var (
	sseStart = lazy.Regexp(`^\x{FEFF}?[\r\n]*(data:|event:|: )`)
	// dataStreamStart matches a line of the Vercel AI SDK's version 4.
	dataStreamStart = lazy.Regexp(`^(0:"|f:\{)`)
)

// sniffedBytes is enough for sseStart and dataStreamStart.
const sniffedBytes = 8

// framingOf returns how a response's body is cut into events, or nil if it is not.
// An application often leaves the type of its stream unset, or calls it text.
func framingOf(response *http.Response, body *bufio.Reader) framing {
	kind := mediaType(response)
	switch {
	case kind == "text/event-stream":
		return serverSentEvents
	case strings.HasSuffix(kind, "ndjson") || strings.HasSuffix(kind, "jsonl") || strings.HasSuffix(kind, "jsonlines"):
		return lines
	case response.Header.Get("X-Vercel-Ai-Data-Stream") != "":
		return dataStreamLines
	}
	start, _ := body.Peek(sniffedBytes)
	switch {
	case sseStart().Match(start):
		return serverSentEvents
	case dataStreamStart().Match(start):
		return dataStreamLines
	}
	return nil
}

func mediaType(response *http.Response) string {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind
}

// streamsText reports whether the response is plain text that was sent as it came.
func streamsText(response *http.Response) bool {
	kind := mediaType(response)
	return response.ContentLength < 0 && (kind == "" || kind == "text/plain" || kind == "text/markdown")
}

func serverSentEvents(body io.Reader) iter.Seq2[event, error] {
	// The standard drops a last event that lacks its blank line, which would shorten the answer in silence.
	closed := io.MultiReader(body, strings.NewReader("\n\n"))
	return func(yield func(event, error) bool) {
		for e, err := range sse.Read(closed, &sse.ReadConfig{MaxEventSize: 2 * httpcall.MaxReply}) {
			if !yield(event{e.Type, e.Data}, err) {
				return
			}
		}
	}
}

func lines(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		scanner := bufio.NewScanner(body)
		scanner.Buffer(nil, 2*httpcall.MaxReply)
		// After an error the scanner still hands out the line that it cut short.
		for scanner.Scan() && scanner.Err() == nil {
			if !yield(event{data: scanner.Text()}, nil) {
				return
			}
		}
		if scanner.Err() != nil {
			yield(event{}, scanner.Err())
		}
	}
}

// dataStreamParts holds, for a line's code in version 4 of the Vercel AI SDK, the
// event of the later versions that means the same, with % for the line's value.
var dataStreamParts = map[string]string{
	"f": `{"type": "start-step"}`,
	"0": `{"type": "text-delta", "id": "0", "delta": %}`,
	"g": `{"type": "reasoning-delta", "delta": %}`,
	"3": `{"type": "error", "errorText": %}`,
	"9": `{"type": "tool-input-available", "v4": %}`,
	"a": `{"type": "tool-output-available", "v4": %}`,
	"d": `{"type": "finish", "v4": %}`,
}

func dataStreamLines(body io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		for line, err := range lines(body) {
			code, value, _ := strings.Cut(line.data, ":")
			if !yield(event{data: strings.Replace(dataStreamParts[code], "%", value, 1)}, err) {
				return
			}
		}
	}
}

// A timedText is text that came in pieces, with the time at which each did.
type timedText struct {
	text   []byte
	pieces []piece
}

// A piece ends at an offset in the text.
type piece struct {
	end  int
	came time.Time
}

// Write implements [io.Writer], and never fails.
func (t *timedText) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.pieces = append(t.pieces, piece{len(t.text), time.Now()})
	return len(p), nil
}

func (t *timedText) add(s string) { _, _ = t.Write([]byte(s)) }

// addAfterBreak adds text that does not continue a word or a number.
func (t *timedText) addAfterBreak(s string) {
	last := string(t.text[max(0, len(t.text)-1):])
	t.add(afterBreak(last, s)[len(last):])
}

// cut withdraws all but the first n bytes.
func (t *timedText) cut(n int) {
	t.text = t.text[:n]
	for len(t.pieces) > 0 && t.pieces[len(t.pieces)-1].end > n {
		t.pieces = t.pieces[:len(t.pieces)-1]
	}
}

// firstTextMS returns how long after start the answer began, or 0 if there is none.
// White space is no answer, and nor is the reasoning that a model writes before it.
func (t *timedText) firstTextMS(start time.Time) float64 {
	answer, _ := reasoning.Split(string(t.text))
	if text.Blank(answer) {
		return 0
	}
	offset := bytes.LastIndex(t.text, []byte(strings.TrimSpace(answer)))
	for _, p := range t.pieces {
		if p.end > offset {
			return float64(max(1, p.came.Sub(start).Microseconds())) / 1000
		}
	}
	return 0
}
