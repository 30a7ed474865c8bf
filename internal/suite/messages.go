package suite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

var roles = []string{"system", "developer", "user", "assistant", "tool"}

// A conversation gathers the messages of one test.
type conversation struct {
	*loader
	messages []sampler.Message
	// last is what the last message was read from.
	last *node.Node
	// open holds the ids of the tool calls that have no answer yet, and calls counts them all.
	open  []string
	calls int
}

// parseMessages reads the filled-in value of prompt or messages.
func (l *loader) parseMessages(input *node.Node) (*conversation, error) {
	c := &conversation{loader: l}
	const wanted = "a list of messages, each with a role and content"
	list := messagesIn(input)
	switch {
	case list != nil:
	case input.Key == "prompt" && input.Kind == node.Scalar && startsLikeMessages().MatchString(input.Text):
		return nil, input.Errorf("this looks like a list of messages, but is not valid JSON; fix it, " +
			"or write the messages as YAML, where a variable's quotes need no escaping")
	case input.Key == "prompt":
		return c, c.add(mapOf(input.Pos, "", scalar(input.Pos, "role", "user"), input), "prompt")
	case input.Kind != node.List:
		return nil, input.Want(wanted)
	default:
		list = input
	}
	for _, item := range list.Items {
		// A file or a variable may put a list in place of one message.
		entries := item.OneOrMany()
		if isPair(item) {
			entries = []*node.Node{item}
		}
		for _, entry := range entries {
			if err := c.read(entry); err != nil {
				return nil, err
			}
		}
	}
	if len(c.messages) == 0 {
		return nil, input.Want(wanted)
	}
	return c, nil
}

var (
	messageKeys = []string{"role", "content", "name", "tool_calls", "tool_call_id", "function_call", "prefix"}
	// lostKeys hold something that the model was shown, in a form that is not read.
	lostKeys = []string{"images", "files", "attachments", "experimental_attachments", "audio", "toolInvocations"}
)

func (c *conversation) read(entry *node.Node) error {
	item := inChatShape(entry)
	if item == nil {
		return nil
	}
	// A log has keys of its own, such as ids and times, while an unknown key in the suite is a slip.
	fields := node.Fields{}
	for _, key := range messageKeys {
		fields[key] = node.Keep(new(*node.Node))
	}
	if item.Kind != node.Map || item == entry && !item.Data && item.File == c.suite.Path && !isHarness(item.File) {
		if err := item.DecodeWithHints("a message", fields, home); err != nil {
			return err
		}
	}
	for _, key := range lostKeys {
		if lost := item.Get(key); lost != nil && isFilled(lost) {
			return lost.Errorf("a message's %s is not read; give it as a part of the content", key)
		}
	}
	if item.Get("role") == nil || !slices.ContainsFunc(item.Items, func(n *node.Node) bool {
		return n.Key == "content" || n.Key == "tool_calls" || n.Key == "function_call"
	}) {
		return item.Errorf("a message needs a role and content; add the missing one")
	}
	return c.add(item, "content")
}

// exampleRoles gives the role of the messages that OpenAI evals uses for worked examples.
var exampleRoles = map[string]string{"example_user": "user", "example_assistant": "assistant"}

// add takes a message in the shape of OpenAI's chat API, whose content stands under the given key.
func (c *conversation) add(item *node.Node, contentKey string) error {
	role := roleOf(item.Get("role"))
	if role == "" {
		return item.Get("role").Want("one of " + strings.Join(roles, ", "))
	}
	body := sampler.Body{Name: textAt(item, "name")}
	if example := exampleRoles[body.Name]; example != "" {
		role, body.Name = example, ""
	}
	before := len(c.messages)
	if err := c.addContent(&body, item.Get(contentKey)); err != nil {
		return err
	}
	for _, call := range slices.Concat(itemsAt(item, "tool_calls"), itemsAt(item, "function_call")) {
		if err := c.addCall(&body, cmp.Or(call.Get("function"), call), textAt(call, "id")); err != nil {
			return err
		}
	}
	if len(body.ToolCalls) > 0 && len(body.Parts) == 1 && body.Parts[0] == (sampler.Part{Kind: sampler.TextPart}) {
		body.Parts = nil
	}
	isFile := func(p sampler.Part) bool { return p.Kind != sampler.TextPart }
	switch {
	case role == "tool":
		return c.addResult(item, textAt(item, "tool_call_id"), body)
	case len(body.ToolCalls) > 0 && role != "assistant":
		return item.Errorf("only an assistant's message can call a tool; correct its role")
	case slices.ContainsFunc(body.Parts, isFile) && role != "user":
		return item.Errorf("a %s message cannot hold an image or a file; move it to a user's message", role)
	case len(body.Parts)+len(body.ToolCalls) == 0 && len(c.messages) > before:
		return nil // it held only the results of tools
	}
	// The Responses API logs each call of a turn as an item of its own.
	onlyCalls := len(body.Parts) == 0 && len(body.ToolCalls) > 0
	if n := len(c.messages) - 1; n >= 0 && onlyCalls && c.messages[n].Role == role {
		body.Parts = c.messages[n].Parts()
		body.ToolCalls = slices.Concat(cmp.Or(c.messages[n].Body, new(sampler.Body)).ToolCalls, body.ToolCalls)
		c.messages = c.messages[:n]
	}
	c.messages, c.last = append(c.messages, sampler.NewMessage(role, body)), item
	return nil
}

// addCall takes a call's name and arguments. One without an id is given one.
func (c *conversation) addCall(body *sampler.Body, call *node.Node, id string) error {
	c.calls++
	arguments := "{}"
	if given := firstOf(call, "arguments", "args", "input"); given != nil && isFilled(given) {
		arguments = variableText(given)
	}
	name := textAt(call, "name")
	if name == "" || !json.Valid([]byte(arguments)) {
		return call.Errorf("a tool call needs a name, and arguments that are JSON; this has %s and %s",
			text.Quote(name), text.Quote(arguments))
	}
	id = cmp.Or(id, fmt.Sprint("call_", c.calls))
	c.open = append(c.open, id)
	body.ToolCalls = append(body.ToolCalls, sampler.ToolCall{ID: id, Name: name, Arguments: arguments})
	return nil
}

// addResult adds a tool's message. One without an id answers the oldest open call.
func (c *conversation) addResult(at *node.Node, id string, body sampler.Body) error {
	i := slices.IndexFunc(c.open, func(open string) bool { return id == "" || open == id })
	if i < 0 {
		return at.Errorf("this tool's result answers no call before it; add the assistant's message with its " +
			"tool_calls, or correct tool_call_id")
	}
	body.ToolCallID, body.Name = c.open[i], ""
	c.open = slices.Delete(c.open, i, i+1)
	c.messages, c.last = append(c.messages, sampler.NewMessage("tool", body)), at
	return nil
}

// holdBackAnswer takes the answer off a row's conversation, as in a file for fine-tuning, and makes the case
// expect it. A last message of the suite's own, or one that says prefix: true, is there to be continued.
func (c *conversation) holdBackAnswer(f *finisher) {
	d := f.d
	n := len(c.messages) - 1
	if n < 1 || c.messages[n].Role != "assistant" || !d.fromFile || c.last.File != d.Pos.File ||
		textAt(c.last, "prefix") == "true" {
		return
	}
	f.answer = new(c.messages[n])
	c.messages = c.messages[:n]
}

// expectAnswer gives the case the answer that was held back: its calls as a check, or else its text as the golden.
func (f *finisher) expectAnswer() error {
	d := f.d
	if f.answer == nil || d.Goldens != nil {
		return nil
	}
	if f.answer.Body == nil || len(f.answer.Body.ToolCalls) == 0 {
		if !text.Blank(f.answer.Content) {
			d.Goldens = []string{f.answer.Content}
		}
		return nil
	}
	names := listOf(d.Pos, "uses_tool")
	for _, call := range f.answer.Body.ToolCalls {
		names.Items = append(names.Items, dataText(d.Pos, "", call.Name))
	}
	specs, err := f.parseCheck(mapOf(d.Pos, "", names), f.checks, false)
	d.Assert = append(d.Assert, specs...)
	return err
}
