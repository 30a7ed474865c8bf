package provider

import (
	"encoding/json"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
)

// The fields of a retrieved document, as the common retrieval libraries name them.
var (
	documentTexts  = []responsePath{"text", "content", "page_content", "pageContent", "chunk", "content.text"}
	documentLabels = []responsePath{"id", "title", "source", "url", "metadata.title", "metadata.source"}
)

// readContext reads a text, a document, or a list of either. It returns false for any other shape.
// An empty list gives an empty slice, and null a nil one: only the first says that nothing was found.
func readContext(raw json.RawMessage) (texts []string, ok bool) {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	if items != nil {
		texts = make([]string, 0, len(items))
	}
	for _, item := range items {
		switch item[0] {
		case '"':
			texts = append(texts, text.OfJSON(item))
		case '{':
			texts = append(texts, documentText(newDocument(item)))
		default:
			return nil, false
		}
	}
	return texts, true
}

// documentText returns a document's text, under a line with its id, title and
// source if it has any. Scores and other fields are left out, as they differ
// between calls. A document with no known text field is kept whole, as JSON.
func documentText(d document) string {
	texts := stringsAt(d, documentTexts)
	if len(texts) == 0 {
		return text.OfJSON(d.raw)
	}
	if labels := stringsAt(d, documentLabels); len(labels) > 0 {
		return "[" + strings.Join(labels, " | ") + "]\n" + texts[0]
	}
	return texts[0]
}

// stringsAt returns the strings, other than empty ones, that the paths lead to.
func stringsAt(d document, paths []responsePath) (found []string) {
	for _, path := range paths {
		var s string
		if json.Unmarshal(d.at(path), &s) == nil && s != "" {
			found = append(found, s)
		}
	}
	return found
}
