// Package text prepares words, numbers and untrusted text for messages. It is pure.
package text

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"
	"golang.org/x/text/unicode/norm"
)

// Clip shortens s to at most limit characters, marking the cut.
func Clip(s string, limit int) string {
	count := 0
	for i := range s {
		count++
		if count == limit && utf8.RuneCountInString(s[i:]) > 1 {
			return s[:i] + "…"
		}
	}
	return s
}

// Differing cuts two texts down to where they differ, with so many characters on each side. It marks each cut.
func Differing(before, after string, around int) (string, string) {
	a, b := []rune(before), []rune(after)
	shorter := min(len(a), len(b))
	start, end := 0, 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	for end < shorter-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	start, end = max(0, start-around), max(0, end-around)
	cut := func(whole []rune) string {
		part := string(whole[start : len(whole)-end])
		if start > 0 {
			part = "…" + part
		}
		if end > 0 {
			part += "…"
		}
		return part
	}
	return cut(a), cut(b)
}

// Replaced returns what is left of two texts without the start and the end that they share.
func Replaced(before, after string) (removed, added string) {
	removed, added = Differing(before, after, 0)
	return strings.Trim(removed, "…"), strings.Trim(added, "…")
}

// Quote returns the start of s in quotes, on one line and with no control code.
func Quote(s string) string { return strconv.Quote(Clip(s, 80)) }

// Line makes s safe to show on one line of a terminal.
func Line(s string) string { return escape(s, false) }

// Lines is [Line] for text whose line breaks and tabs should stay.
func Lines(s string) string { return escape(s, true) }

// escape spells out whatever could move the cursor, recolour the screen or
// reorder the text around it.
func escape(s string, keepLayout bool) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case keepLayout && (r == '\n' || r == '\t'):
			b.WriteRune(r)
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Invisible reports whether r takes no room, as a zero-width space, a soft hyphen or a byte-order mark does.
func Invisible(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Unseen reports whether r is white space or invisible.
func Unseen(r rune) bool { return unicode.IsSpace(r) || Invisible(r) }

// Trim returns s without the white space and the invisible characters at its ends.
func Trim(s string) string { return strings.TrimFunc(s, Unseen) }

// Blank reports whether s shows nothing.
func Blank(s string) bool { return strings.TrimLeftFunc(s, Unseen) == "" }

// Name returns a case's name in the one form that every file gives it: no
// outer spaces, and accents composed.
func Name(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }

// Fold makes headings equal that differ only in case, width or the marks
// between words: "Min pass rate" and min_pass_rate. Leading underscores stay.
func Fold(heading string) string {
	heading = strings.TrimSpace(norm.NFKC.String(heading))
	words := strings.TrimLeft(heading, "_")
	return heading[:len(heading)-len(words)] + strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, words)
}

// Count returns "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names and counts the rest.
func Some(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Nearest returns the known word that word is probably a slip for, or "".
func Nearest(word string, known []string) string {
	if len(word) > 100 {
		return ""
	}
	best, fewest := "", 2+len(word)/5
	for _, k := range known {
		if len(k) >= len(word)+fewest {
			continue
		}
		if d := Edits(strings.ToLower(word), k); d < fewest {
			best, fewest = k, d
		}
	}
	return best
}

// Edits counts the insertions, deletions, replacements and swaps of neighbours
// that turn one word into the other. Of texts too long for words it gives a bound.
func Edits(a, b string) int {
	if longer := max(len(a), len(b)); longer > 200 {
		return longer
	}
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			replace := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			d[i][j] = min(replace, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// OfJSON returns a JSON string's text, "" for null, and any other value as it is written.
func OfJSON(value []byte) string {
	if n := len(value); n >= 2 && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
		return string(value[1 : n-1])
	}
	if len(value) > 0 && strings.IndexByte("0123456789-tf{[", value[0]) >= 0 {
		return string(value) // no string, and a failed decoding is slow
	}
	var s string
	if len(value) > 0 && fastjson.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}
