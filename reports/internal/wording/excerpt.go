package wording

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestWord bounds the search for a word's start, as some scripts have no spaces.
const longestWord = 20

// SharedStart returns how many characters two texts share before they differ.
// It stops before the word in which they do, unless that is a very long one.
// It is 0 if one was cut short before they differ, as the place is then unknown.
func SharedStart(a, b string) int {
	shared, wholeWords := 0, 0
	for a != "" && b != "" {
		x, size := utf8.DecodeRuneInString(a)
		y, otherSize := utf8.DecodeRuneInString(b)
		if x != y {
			break
		}
		a = a[size:]
		b = b[otherSize:]
		shared++
		if unicode.IsSpace(x) {
			wholeWords = shared
		}
	}
	if a == "…" || b == "…" {
		return 0
	}
	if a == "" && b == "" || shared-wholeWords > longestWord {
		return shared
	}
	return wholeWords
}

// Excerpt cuts s to about length characters, and marks each cut with "…". If
// s shares a long start with one of the others, it keeps the place where they
// part. Otherwise it keeps both ends. A text that is hardly longer stays whole.
func Excerpt(s string, length int, others ...string) string {
	if utf8.RuneCountInString(s)-length <= length/4 {
		return s
	}
	runes := []rune(s)
	parting := 0
	for _, other := range others {
		if other != s {
			parting = max(parting, SharedStart(s, other))
		}
	}
	switch {
	case parting <= length/2:
		head := runes[:wordStart(runes, length*2/3)]
		tail := runes[wordStart(runes, len(runes)-length/3):]
		return strings.TrimSpace(string(head)) + " … " + string(tail)
	case parting <= length*3/4:
		return strings.TrimSpace(string(runes[:wordStart(runes, length)])) + "…"
	}
	start := wordStart(runes, min(parting-length/4, len(runes)-length))
	if len(runes)-start <= length+longestWord {
		return "…" + string(runes[start:])
	}
	return "…" + strings.TrimSpace(string(runes[start:wordStart(runes, start+length)])) + "…"
}

// wordStart moves a place back to the start of its word, unless that is far.
func wordStart(runes []rune, place int) int {
	for i := place; i > max(0, place-longestWord/2); i-- {
		if unicode.IsSpace(runes[i-1]) {
			return i
		}
	}
	return place
}
