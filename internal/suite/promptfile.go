package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

// Prompty, Dotprompt and GitHub Models keep a prompt's messages in one file with its settings and
// its test data. Only the messages are sent.

// roleMark and endMark stand around a role until the template is filled in. A loop may then make
// messages, while a variable's line that reads "system:" cannot.
const roleMark = "\ufdd2"

var (
	frontMatter = lazy.Regexp(`^\s*--- *\n((?s:.*?)\n)?---+ *(\n|$)`)
	// Prompty's role has a line of its own. Dotprompt has a helper, and Humanloop and Semantic Kernel have tags.
	roleLine = lazy.Regexp(`(?im)^[ \t]*#?[ \t]*(system|developer|user|assistant|\{\{[^{}\n]*role[^{}\n]*\}\})` +
		`(?:\[[^\]\n]*\])?[ \t]*:[ \t]*$`)
	roleTag = lazy.Regexp(`\{\{ *role +["'](\w+)["'] *\}\}|<message +role=["']([^"'\n]+)["'] *>|` +
		`(?m:^)<(system|user|assistant)>`)
	roleEnd = lazy.Regexp(`</(message|system|user|assistant)>`)
)

// textPrompt returns a file of text as a prompt. One of such a format has its roles marked, and loses its settings.
func textPrompt(content *node.Node) (*node.Node, error) {
	name := strings.ToLower(content.File)
	header := frontMatter().FindString(content.Text)
	hasSettings := header != "" && (settingLine().MatchString(header) || strings.HasSuffix(name, ".prompt.md"))
	if !hasSettings && !slices.Contains([]string{".prompty", ".prompt"}, extension(name)) {
		return content, nil
	}
	if header == "" && strings.HasPrefix(content.Text, "---") {
		return nil, content.Errorf("the settings that start here never end; close them with a line of ---")
	}
	body := withText(content, content.Text[len(header):])
	body.TextLine += int32(strings.Count(header, "\n"))
	if extension(name) != ".prompt" {
		body.Text = roleLine().ReplaceAllString(body.Text, roleMark+"$1"+endMark)
	}
	body = withRoleTags(body)
	// The blank line after a header is no part of the prompt, and a role's text is trimmed.
	if header != "" && !strings.Contains(body.Text, roleMark) {
		body.Text = roleMark + "user" + endMark + body.Text
	}
	return body, nil
}

// settingLine matches a key that makes a header the settings of a prompt, and no part of a document.
var settingLine = lazy.Regexp(`(?m)^model *:`)

func withRoleTags(body *node.Node) *node.Node {
	if !roleTag().MatchString(body.Text) {
		return body
	}
	marked := roleTag().ReplaceAllString(body.Text, roleMark+"$1$2$3"+endMark)
	return withText(body, roleEnd().ReplaceAllString(marked, ""))
}

// splitAtRoles returns a filled-in prompt whose roles are marked as a list of messages, and any other as it is.
func splitAtRoles(prompt *node.Node) *node.Node {
	if prompt == nil || !strings.Contains(prompt.Text, roleMark) {
		return prompt
	}
	list := listOf(prompt.Pos, prompt.Key)
	for i, piece := range strings.Split(prompt.Text, roleMark) {
		role, content, _ := strings.Cut(piece, endMark)
		if i == 0 {
			// Prompty gives what stands before the first role to the system, and Dotprompt to the user.
			role, content = "user", piece
			if extension(prompt.File) == ".prompty" {
				role = "system"
			}
		}
		if content = strings.TrimSpace(content); content != "" {
			list.Items = append(list.Items,
				mapOf(prompt.Pos, "", dataText(prompt.Pos, "role", role), dataText(prompt.Pos, "content", content)))
		}
	}
	if len(list.Items) == 1 && textAt(list.Items[0], "role") == "user" {
		return list.Items[0].Get("content").Under(prompt.Key)
	}
	return list
}

// dataPrompt returns the messages or the template in a file of JSON or YAML. It returns nil for a file
// that holds other data, which is sent as the text that it is.
func dataPrompt(tree *node.Node) (*node.Node, error) {
	if messages := messagesIn(tree); messages != nil && tree.Kind != node.Scalar {
		return messages, nil
	}
	isText := func(n *node.Node) bool { return n != nil && n.Kind == node.Scalar }
	message := func(role string, content *node.Node) *node.Node {
		return mapOf(content.Pos, "", scalar(content.Pos, "role", role), content.Under("content"))
	}
	system, user := firstOf(tree, "system", "system_prompt"), firstOf(tree, "user", "user_prompt", "prompt", "template")
	hasSettings := firstOf(tree, "model", "_type", "template_format", "input_variables", "execution_settings") != nil
	switch name := strings.TrimSuffix(strings.ToLower(tree.File), extension(tree.File)); {
	case isText(system) && isText(user):
		return listOf(tree.Pos, "", message("system", system), message("user", user)), nil
	case isText(user) && (hasSettings || extension(name) == ".prompt"):
		return withRoleTags(user), nil
	case extension(name) == ".prompt" || tree.Get("messages") != nil && hasSettings:
		return nil, cmp.Or(tree.Get("messages"), tree).Errorf("this file of a prompt's settings has no messages " +
			"that can be read; list them under messages, each with a role and content")
	}
	return nil, nil
}
