package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

// Each library logs a conversation in a shape of its own. This file tells them from other data,
// and gives a message the shape of OpenAI's chat API.

// otherRoles are those of LangChain, Gemini, ShareGPT and OpenAI's older API.
var otherRoles = map[string]string{
	"human": "user", "ai": "assistant", "model": "assistant", "gpt": "assistant", "function": "tool",
}

// roleOf returns "" unless n names a role. n may be nil.
func roleOf(n *node.Node) string {
	if n == nil {
		return ""
	}
	const longest = 20
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(n.Text[:min(len(n.Text), longest)])), "message")
	if slices.Contains(roles, name) {
		return name
	}
	return otherRoles[name]
}

// isMessage reports whether n is a map with a role and content.
func isMessage(n *node.Node) bool { return n.Get("role") != nil && n.Get("content") != nil }

// isPair reports whether n is a role and a text, as LangChain lets a message be written.
func isPair(n *node.Node) bool {
	return len(n.Items) == 2 && isTexts(n) && roleOf(n.Items[0]) != ""
}

func looksLikeMessage(n *node.Node) bool {
	kind := textAt(n, "type")
	return isMessage(n) || classOf(n) != nil || kind == "function_call" || kind == "function_call_output" ||
		roleOf(n.Get("role")) != "" && firstOf(n, "parts", "tool_calls", "function_call", "text", "message") != nil ||
		roleOf(n.Get("type")) != "" && firstOf(cmp.Or(n.Get("data"), n), "content") != nil ||
		roleOf(n.Get("from")) != "" && n.Get("value") != nil
}

// classOf returns the class of a message that LangChain serialised, such as HumanMessage, or nil.
func classOf(n *node.Node) *node.Node {
	if path := itemsAt(n, "id"); n.Get("kwargs") != nil && path != nil && roleOf(path[len(path)-1]) != "" {
		return path[len(path)-1]
	}
	return nil
}

// startsLikeMessages matches a text that begins as a list of messages in JSON does, or in Python.
var startsLikeMessages = lazy.Regexp(`^\s*\[\s*(\{\s*["']?role["']?\s*:|(Human|System|AI)Message\()`)

// messagesIn returns the list of messages that a value is or holds as text, or nil. One message among
// other items is enough, so that the rest are refused and the whole is never sent as text.
func messagesIn(value *node.Node) *node.Node {
	n := structureIn(value)
	if n == nil {
		return nil
	}
	if inner := n.Get("messages"); inner != nil {
		n = inner
	} else if isMessage(n) && roleOf(n.Get("role")) != "" {
		return listOf(n.Pos, value.Key, n)
	}
	isNoPair := func(item *node.Node) bool { return !isPair(item) }
	if n.Kind != node.List || len(n.Items) == 0 ||
		!slices.ContainsFunc(n.Items, looksLikeMessage) && slices.ContainsFunc(n.Items, isNoPair) {
		return nil
	}
	return n
}

// parsedIfMessages returns a template that is a list of messages in JSON as that list, so that
// no variable's quotes can break it. It returns any other tree as it is.
func parsedIfMessages(tree *node.Node) *node.Node {
	if tree == nil || tree.Kind != node.Scalar || tree.Data || !startsLikeMessages().MatchString(tree.Text) {
		return tree
	}
	if list, err := node.ParseJSON(tree.PosAt(0), []byte(tree.Text)); err == nil {
		return list.Under(tree.Key)
	}
	return tree
}

// inChatShape returns a message with role and content, or what it was given if that has them or is no message.
// It returns nil for the model's own reasoning, which is not sent back.
func inChatShape(n *node.Node) *node.Node {
	with := func(rest *node.Node, role *node.Node, more ...*node.Node) *node.Node {
		return mapOf(n.Pos, "", slices.Concat([]*node.Node{role.Under("role")}, more, rest.Items)...)
	}
	named := func(role string) *node.Node { return scalar(n.Pos, "", role) }
	switch kind := textAt(n, "type"); {
	case isPair(n):
		return with(new(node.Node), n.Items[0], n.Items[1].Under("content"))
	case n.Get("role") != nil:
		if content := firstOf(n, "parts", "text", "message"); content != nil && textAt(n, "content") == "" &&
			len(itemsAt(n, "content")) == 0 {
			return with(n, n.Get("role"), content.Under("content"))
		}
	case kind == "reasoning":
		return nil
	case kind == "function_call":
		call := mapOf(n.Pos, "tool_calls", n.Under("function"), scalar(n.Pos, "id", textAt(n, "call_id")))
		return with(new(node.Node), named("assistant"), call)
	case kind == "function_call_output" && n.Get("output") != nil:
		id := scalar(n.Pos, "tool_call_id", textAt(n, "call_id"))
		return with(new(node.Node), named("tool"), id, n.Get("output").Under("content"))
	case classOf(n) != nil:
		return with(withLoggedCalls(n.Get("kwargs")), classOf(n))
	case roleOf(n.Get("type")) != "":
		return with(withLoggedCalls(cmp.Or(n.Get("data"), n)), n.Get("type"))
	case n.Get("from") != nil && n.Get("value") != nil:
		return with(new(node.Node), n.Get("from"), n.Get("value").Under("content"))
	}
	return n
}

// withLoggedCalls brings out the tool calls that older versions of LangChain keep among a message's extras.
func withLoggedCalls(n *node.Node) *node.Node {
	calls := firstOf(n.Get("additional_kwargs"), "tool_calls", "function_call")
	if calls == nil || len(itemsAt(n, "tool_calls")) > 0 {
		return n
	}
	return mapOf(n.Pos, "", slices.Concat([]*node.Node{calls}, n.Items)...)
}
