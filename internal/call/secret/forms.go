package secret

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapedForms returns a value as it is, and as the common libraries of Go, Python,
// JavaScript and PHP write it into JSON, a URL or HTML. Forms may repeat.
func escapedForms(value string) []string {
	forms := []string{value}
	for _, inJSON := range jsonForms(value) {
		// JSON is often a string inside other JSON, as a tool call's arguments are.
		forms = append(append(forms, inJSON), jsonForms(inJSON)...)
	}
	query := url.QueryEscape(value)
	for _, inURL := range []string{query, strings.ReplaceAll(query, "+", "%20")} {
		forms = append(forms, inURL, sparedByQuote.Replace(inURL), sparedByJavaScript.Replace(inURL))
	}
	inHTML := html.EscapeString(value)
	return append(forms, inHTML, pythonEntities.Replace(inHTML))
}

var (
	sparedByQuote      = strings.NewReplacer("%2F", "/")
	sparedByJavaScript = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
	pythonEntities     = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")
)

// jsonForms returns the ways in which a value stands between the quotes of a JSON string.
func jsonForms(value string) (forms []string) {
	for _, escapesHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapesHTML)
		_ = encoder.Encode(value)
		inner := quoted.String()[1 : quoted.Len()-len("\"\n")]
		for _, form := range []string{inner, inASCII(inner)} {
			forms = append(forms, form, strings.ReplaceAll(form, "/", `\/`))
		}
	}
	return forms
}

// inASCII escapes all other characters, as Python's json.dumps does.
func inASCII(s string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
