package reports

import (
	"fmt"
	"io"
	"strings"
)

// Slack writes the result as a message for an incoming webhook, in Block Kit. link, unless "", leads to the CI job.
func Slack(w io.Writer, result Result, link string) error {
	return writeNotice(w, result, link, notice.slack)
}

// slackText escapes what Slack reads as a mention or a link. An invisible
// space parts a bare @name, and a backtick cannot end a quotation.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "`", "ˋ").Replace

func (m notice) slack() object {
	section := func(format string, args ...any) object {
		content := object{"type": "mrkdwn", "verbatim": true, "text": fmt.Sprintf(format, args...)}
		return object{"type": "section", "text": content}
	}
	subject := ""
	if m.subject != "" {
		subject = "`" + slackText(m.subject) + "`\n"
	}
	blocks := []object{
		{"type": "header", "text": object{"type": "plain_text", "text": m.title}},
		section("%s%s\n%s", subject, slackText(m.reason), slackText(m.figures)),
	}
	for _, finding := range m.findings {
		blocks = append(blocks, section("%s", slackText(finding)))
	}
	for _, c := range m.cases {
		example := ""
		if c.example != "" {
			example = "\n```" + slackText(c.example) + "```"
		}
		blocks = append(blocks, section("`%s` %s%s", slackText(c.name), slackText(c.fact), example))
	}
	if m.more > 0 {
		blocks = append(blocks, section("… and %d more", m.more))
	}
	for _, line := range []string{m.notes, m.run} {
		if line != "" {
			blocks = append(blocks, section("%s", slackText(line)))
		}
	}
	if m.link != "" {
		blocks = append(blocks, section("<%s|Open the job>", slackText(m.link)))
	}
	return object{
		"text": m.title + ". " + slackText(m.reason), "blocks": blocks,
		"unfurl_links": false, "unfurl_media": false,
	}
}
