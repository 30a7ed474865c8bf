package reports

import (
	"cmp"
	"fmt"
	"io"
)

// Teams writes the result as an Adaptive Card, for a Workflows webhook. link, unless "", leads to the CI job.
func Teams(w io.Writer, result Result, link string) error {
	return writeNotice(w, result, link, notice.teams)
}

var cardColors = map[tone]string{bad: "Attention", broken: "Attention", good: "Good"}

// teams puts all text in text runs, which Teams reads as neither Markdown nor a mention.
func (m notice) teams() object {
	run := func(text string, style object) object {
		style["type"] = "TextRun"
		style["text"] = text
		return style
	}
	var body []object
	paragraph := func(runs ...object) {
		if runs[0]["text"] != "" {
			body = append(body, object{"type": "RichTextBlock", "inlines": runs})
		}
	}
	paragraph(run(m.title, object{"size": "Large", "weight": "Bolder", "color": cmp.Or(cardColors[m.tone], "Warning")}))
	paragraph(run(m.subject, object{"isSubtle": true}))
	paragraph(run(m.reason, object{"weight": "Bolder"}))
	paragraph(run(m.figures, object{}))
	for _, finding := range m.findings {
		paragraph(run(finding, object{}))
	}
	for _, c := range m.cases {
		paragraph(run(c.name+" ", object{"weight": "Bolder"}), run(c.fact, object{}))
		paragraph(run(c.example, object{"fontType": "Monospace", "size": "Small"}))
	}
	if m.more > 0 {
		paragraph(run(fmt.Sprintf("… and %d more", m.more), object{}))
	}
	paragraph(run(m.notes, object{}))
	paragraph(run(m.run, object{"isSubtle": true, "size": "Small"}))
	card := object{
		"type": "AdaptiveCard", "version": "1.4", "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
		"msteams": object{"width": "Full"}, "body": body,
	}
	if m.link != "" {
		card["actions"] = []object{{"type": "Action.OpenUrl", "title": "Open the job", "url": m.link}}
	}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
	return object{"type": "message", "attachments": []object{attachment}}
}
