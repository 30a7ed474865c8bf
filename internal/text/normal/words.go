package normal

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// UnspacedScripts are those in which no space need end a word: Korean attaches its particles, and
// the others use no spaces. A word may start or end beside any of their characters.
var UnspacedScripts = []string{"Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"}

// IsUnspaced reports whether r belongs to one of the [UnspacedScripts].
func IsUnspaced(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	for _, script := range UnspacedScripts {
		if unicode.Is(unicode.Scripts[script], r) {
			return true
		}
	}
	return r == 'ー' // Japanese's long vowel, which Unicode gives to no script
}

// inWord reports whether r continues a word that it touches.
func inWord(r rune) bool { return (IsAlphanumeric(r) || unicode.IsMark(r)) && !IsUnspaced(r) }

// SplitsWord reports whether cutting s at an offset would split a run of letters and digits.
func SplitsWord(s string, at int) bool {
	before, after := s[:at], s[at:]
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	switch {
	case inWord(left) && inWord(right):
		return true
	case left == '_' || right == '_':
		// An underscore joins the parts of a name, but beside a space it is emphasis.
		left, _ = utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "_"))
		right, _ = utf8.DecodeRuneInString(strings.TrimPrefix(after, "_"))
		return inWord(left) && inWord(right)
	}
	return false
}
