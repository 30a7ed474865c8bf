package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// An activity is a message or an event in a Direct Line conversation.
type activity struct {
	Type, ID, ReplyToID, Timestamp string
	From                           struct{ ID, Role string }
	Text, Name, ValueType          string
	Value                          json.RawMessage
	Attachments                    []struct{ Content json.RawMessage }
	// seen is when a poll first returned it.
	seen time.Time
}

func (a activity) field(path responsePath) string { return text.OfJSON(newDocument(a.Value).at(path)) }

// words returns a message's text, or its cards as JSON if it has none.
func (a activity) words() string {
	var cards []string
	for _, card := range a.Attachments {
		cards = append(cards, text.OfJSON(card.Content))
	}
	return cmp.Or(a.Text, paragraphs(cards...))
}

// An agent's error message ends with its code and the conversation's id.
var errorMessage = lazy.Regexp(`(?i)error code: ?(\w+)\W+conversation id:`)

// problem returns the code and the detail of an error that the activity reports.
func (a activity) problem() (code, detail string) {
	label := cmp.Or(a.Name, a.ValueType)
	if match := errorMessage().FindStringSubmatch(a.Text); a.Type == "message" && match != nil {
		return match[1], a.Text
	}
	if (a.Type == "event" || a.Type == "trace") && strings.Contains(strings.ToLower(label+a.ValueType), "error") {
		code = cmp.Or(a.field("errorCode"), a.field("ErrorCode"), label)
		return code, cmp.Or(a.field("errorMessage"), text.OfJSON(a.Value), a.Text)
	}
	return "", ""
}

// A copilotTurn is one message of ours, and all that the conversation held after it.
type copilotTurn struct {
	id, user string
	sent     time.Time
	all      []activity
}

// add reports whether the page held anything new.
func (t *copilotTurn) add(page []activity) (news bool) {
	for _, a := range page {
		if a.ID == "" || !slices.ContainsFunc(t.all, func(old activity) bool { return old.ID == a.ID }) {
			a.seen = time.Now()
			t.all = append(t.all, a)
			news = true
		}
	}
	return news
}

// own returns the index of our message, or -1. The service may have changed its sender.
func (t *copilotTurn) own() int {
	return slices.IndexFunc(t.all, func(a activity) bool { return a.ID == t.id })
}

// replies returns the activities that answer our message. One that names no
// message counts only from the first that names ours, as it may be a greeting;
// if none does, from ours.
func (t *copilotTurn) replies() []activity {
	first := slices.IndexFunc(t.all, func(a activity) bool { return a.ReplyToID == t.id })
	if first < 0 {
		first = t.own() + 1
	}
	return slices.DeleteFunc(slices.Clone(t.all[first:]), func(a activity) bool {
		return a.ID == t.id || a.From.ID == t.user || a.From.Role == "user" || a.ReplyToID != "" && a.ReplyToID != t.id
	})
}

func (t *copilotTurn) answered() bool {
	return slices.ContainsFunc(t.replies(), func(a activity) bool {
		code, _ := a.problem()
		return a.Type == "message" || a.Type == "endOfConversation" || code != ""
	})
}

// latency is the time until an answer by the service's own clock, or else
// until the poll that brought it.
func (t *copilotTurn) latency(answer activity) time.Duration {
	if own := t.own(); own >= 0 {
		asked, err1 := time.Parse(time.RFC3339, t.all[own].Timestamp)
		answered, err2 := time.Parse(time.RFC3339, answer.Timestamp)
		if err1 == nil && err2 == nil && answered.After(asked) {
			return answered.Sub(asked)
		}
	}
	return answer.seen.Sub(t.sent)
}

// addTo makes the turn's messages the reply's output, and adds its steps,
// errors and latency to those of earlier turns.
func (t *copilotTurn) addTo(reply *sampler.Reply) error {
	var messages []string
	var last activity
	stepAt := map[string]int{}
	for _, a := range t.replies() {
		if code, detail := a.problem(); code != "" {
			if err := serviceFault(code, detail); err != nil {
				return err
			}
			reply.Status = statusError
			reply.Logs = append(reply.Logs, code+": "+detail)
		}
		if a.Type == "message" {
			messages = append(messages, a.words())
		}
		if a.Type == "message" || messages == nil {
			last = a
		}
		if strings.HasPrefix(a.Name, "DynamicPlanStep") {
			id := cmp.Or(a.field("stepId"), a.field("taskDialogId"))
			if _, begun := stepAt[id]; !begun {
				stepAt[id] = len(reply.Steps)
				reply.Steps = append(reply.Steps, sampler.Step{})
			}
			step := &reply.Steps[stepAt[id]]
			step.Action = cmp.Or(step.Action, a.field("taskDialogId"))
			step.Arguments = cmp.Or(a.field("arguments"), step.Arguments)
			step.Result = cmp.Or(a.field("observation"), step.Result)
		}
	}
	reply.Output = paragraphs(messages...)
	reply.Latency += t.latency(last)
	return nil
}

// serviceFault returns the fault for an error of the service's own. It is nil
// for one of the agent's, such as a failed flow: that is a reply to be checked.
func serviceFault(code, detail string) error {
	var kind fault.Kind
	switch {
	case strings.HasSuffix(code, "RateLimitReached"):
		kind = fault.Throttled
	case code == "SystemError":
		kind = fault.Transient
	case strings.HasPrefix(code, "EnforcementMessage") || code == "LatestPublishedVersionNotFound":
		kind = fault.Fatal
	default:
		return nil
	}
	return fault.New(kind, "Copilot Studio answered with %s: %s", code, httpcall.Excerpt(detail))
}
