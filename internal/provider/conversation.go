package provider

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/sampler"
)

// newSessionID returns a random UUID, the form that most services accept.
func newSessionID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// sessionOf returns the id of the request's conversation, which is new unless the request continues one.
func sessionOf(r sampler.Request) string {
	if r.Session != "" {
		return r.Session
	}
	return newSessionID()
}

// transcript returns all of a request as one text, for a target that takes
// no more: the prompt, or a "role: content" paragraph for each of several messages.
func transcript(r sampler.Request) string {
	if len(r.Messages) == 1 {
		return r.Messages[0].Content
	}
	turns := make([]string, len(r.Messages))
	for i, m := range r.Messages {
		turns[i] = m.Role + ": " + m.Content
	}
	return paragraphs(turns...)
}

// userTurns returns what to say, turn by turn, to an agent that keeps its own
// history and so gives its own earlier answers. System text leads the first turn.
// A session that has had an answer gets only the last turn.
func userTurns(r sampler.Request) (turns []string) {
	isAnswer := func(m sampler.Message) bool { return m.Role == "assistant" }
	if r.Session != "" && slices.ContainsFunc(r.Messages, isAnswer) {
		return []string{r.Prompt()}
	}
	var system string
	for _, m := range r.Messages {
		switch m.Role {
		case "system":
			system = paragraphs(system, m.Content)
		case "user":
			turns = append(turns, m.Content)
		}
	}
	if len(turns) == 0 {
		return []string{system}
	}
	turns[0] = paragraphs(system, turns[0])
	return turns
}

// requestValues returns a sample's settings by name.
// What the suite does not set is absent.
func requestValues(r sampler.Request, model string) map[string]any {
	values := map[string]any{"prompt": r.Prompt(), "messages": r.Messages, "session_id": sessionOf(r)}
	if len(r.Vars) > 0 {
		values["vars"] = r.Vars
	}
	if model != "" {
		values["model"] = model
	}
	if r.Temperature != nil {
		values["temperature"] = *r.Temperature
	}
	if r.Seed != nil {
		values["seed"] = *r.Seed
	}
	if r.MaxTokens > 0 {
		values["max_tokens"] = r.MaxTokens
	}
	return values
}

// uiMessages returns messages as the client of the Vercel AI SDK posts them.
func uiMessages(messages []sampler.Message) []any {
	list := make([]any, len(messages))
	for i, m := range messages {
		parts := []any{map[string]any{"type": "text", "text": m.Content}}
		list[i] = map[string]any{"id": fmt.Sprint("message-", i), "role": m.Role, "parts": parts}
	}
	return list
}
