package httpcall

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/lazy"
)

// A complaint is what a server says of a failed call.
type complaint struct {
	// status is 200 for a complaint inside a success.
	status  int
	message string
	// labels holds its type, code and details, as any of them may carry the meaning.
	labels string
	// generation is the model's text that the server rejected, if it says.
	generation string
}

// parseComplaint reads {"error": "text"} and {"error": {"message", "type", "code"}},
// also as the first item of a list. It reports whether the body holds either.
func parseComplaint(status int, body []byte) (complaint, bool) {
	var list []json.RawMessage
	if status != http.StatusOK && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var reply struct{ Error any }
	_ = json.Unmarshal(body, &reply)
	switch e := reply.Error.(type) {
	case string:
		return complaint{status: status, message: e}, e != ""
	case map[string]any:
		message, _ := e["message"].(string)
		// Anthropic and Gemini name a spent quota only in the details, and OpenRouter a flagged prompt in the metadata.
		metadata, _ := e["metadata"].(map[string]any)
		labels := fmt.Sprint(e["type"], " ", e["code"], " ", e["status"], " ", labelsIn(e["details"]))
		if _, flagged := metadata["flagged_input"]; flagged {
			labels += " flagged_input"
		}
		generation, _ := e["failed_generation"].(string)
		if generation != "" {
			labels += " failed_generation"
		}
		return complaint{status, cmp.Or(message, string(body)), labels, generation}, len(e) > 0
	}
	return complaint{status: status, message: string(body)}, false
}

// labelsIn returns the codes among an error's details, and none of their free text.
func labelsIn(details any) string {
	var labels string
	switch d := details.(type) {
	case []any:
		for _, item := range d {
			labels += labelsIn(item)
		}
	case map[string]any:
		labels = fmt.Sprint(d["error_code"], " ", d["reason"], " ", d["quotaId"], " ", labelsIn(d["violations"]))
	}
	return labels
}

// A Rejection is a server's refusal of what its model wrote. It is an error
// to the server, but a result to us: drawing again would hide it.
type Rejection struct {
	// Reason is the server's message, and Output the model's text, if it was given.
	Reason, Output string
	// Finish, if set, makes this an ordinary reply that ended so, and not a failure by itself.
	Finish string
}

func (r *Rejection) Error() string { return r.Reason }

// errorFor returns the fault or the rejection that the table makes of a complaint.
func errorFor(c complaint, lead string) error {
	r := classify(c)
	message := lead + cmp.Or(Excerpt(c.message), http.StatusText(c.status))
	if r.rejection {
		return &Rejection{Reason: message, Output: c.generation, Finish: r.finish}
	}
	if r.remedy != "" {
		message += "; " + r.remedy
	}
	f := fault.New(r.kind, "%s", message)
	f.Doubtful = r.doubtful
	f.Status = c.status
	return f
}

// statusFault classifies a response that is no success. admitted says whether
// the server has accepted another call with the same credentials.
func statusFault(response *http.Response, body []byte, admitted bool) error {
	c, _ := parseComplaint(response.StatusCode, body)
	err := errorFor(c, fmt.Sprintf("HTTP %d: ", response.StatusCode))
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok {
		return err
	}
	advice := response.Header.Get("X-Should-Retry")
	switch {
	case f.Kind == fault.Fatal && f.Doubtful && admitted:
		f.Kind = fault.Permanent
	case advice == "true" && f.Kind == fault.Permanent:
		f.Kind = fault.Transient
		f.Doubtful = false
	case advice == "false" && f.Kind != fault.Fatal && f.Kind != fault.Permanent:
		f.Kind = fault.Permanent
		f.Doubtful = true
	}
	f.RetryAfter = RetryAfter(response.Header)
	return f
}

// BodyFault returns the error that a 200 reply carries in its body, or nil.
func BodyFault(body []byte) error {
	c, ok := parseComplaint(http.StatusOK, body)
	if !ok {
		return nil
	}
	return errorFor(c, "the server answered with an error: ")
}

var (
	webPage   = lazy.Regexp(`(?i)^\W*(<!--.*?-->\s*)?<(!doctype html|html|head|body|h1|title)\b`)
	downWords = lazy.Regexp(`(?i)maintenance|temporarily unavailable|service unavailable`)
)

// Unexpected returns the fault for a 200 reply that lacks what was wanted:
// the error in its body, or else one that shows the body.
func Unexpected(wanted string, body []byte) error {
	if err := BodyFault(body); err != nil {
		return err
	}
	shown := cmp.Or(Excerpt(string(body)), "it is empty")
	if webPage().MatchString(shown) || downWords().MatchString(shown) {
		return fault.New(fault.Unavailable, "the reply holds no %s, but a notice or a web page: %s", wanted, shown)
	}
	return fault.Refusal("the reply holds no %s: %s", wanted, shown)
}

// Excerpt returns the start of a server's message, on one line. It never cuts
// a key in two, which would hide the key from masking.
func Excerpt(message string) string {
	const wanted, longest = 300, 1000
	words := strings.Fields(message)
	length := 0
	for i, word := range words {
		length += len(word) + 1
		if length > wanted {
			words = append(words[:i+1], "…")
			break
		}
	}
	excerpt := strings.Join(words, " ")
	if len(excerpt) > longest {
		return excerpt[:strings.LastIndexAny(excerpt[:longest], ` ",<>`)+1] + "…"
	}
	return excerpt
}

// RetryAfter returns the wait that a response asks for, or nil.
func RetryAfter(header http.Header) *time.Duration {
	const year = 365 * 24 * 3600
	for _, h := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if amount, err := strconv.ParseFloat(header.Get(h.name), 64); err == nil && amount >= 0 {
			return new(time.Duration(min(amount, year) * float64(h.unit)))
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return new(max(0, time.Until(date)))
	}
	return nil
}
