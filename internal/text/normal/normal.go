// Package normal rewrites text so that what reads the same compares equal. The text and number
// checks apply it to the output and to the wanted text alike. Its functions are pure, and their
// results are for comparing only: outputs are stored and shown as they came.
package normal

import (
	"cmp"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/segmentio/encoding/ascii"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/driftstat/driftstat/internal/text"
)

// IsASCII reports whether s has no character beyond ASCII.
func IsASCII(s string) bool { return ascii.ValidString(s) }

// Composed gives each accented letter one encoding, and changes nothing else.
func Composed(s string) string {
	if IsASCII(s) {
		return s
	}
	return norm.NFC.String(s)
}

// Text drops invisible characters, composes accents, and gives the plain form of quotes, dashes,
// spaces, line ends, digits, ligatures, and wide or styled letters.
//
// It is narrower than Unicode's NFKC, which would also turn 10² into 102, 1½ into 11⁄2 and ™ into TM.
func Text(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if IsASCII(s) {
		return s
	}
	var plain strings.Builder
	plain.Grow(len(s))
	for inASCII, rest := range stretches(s) {
		plain.WriteString(inASCII)
		for _, r := range rest {
			writePlain(&plain, r)
		}
	}
	return Composed(plain.String())
}

func writePlain(plain *strings.Builder, r rune) {
	if r >= utf8.RuneSelf {
		r = cmp.Or(width.LookupRune(r).Folded(), r)
	}
	switch {
	case r < utf8.RuneSelf:
		plain.WriteRune(r)
	case punctuation[r] != "":
		plain.WriteString(punctuation[r])
	case text.Invisible(r), r == arabicStretch:
	case unicode.IsSpace(r):
		plain.WriteByte(' ')
	case unicode.IsDigit(r):
		plain.WriteRune('0' + digitValue(r))
	case unicode.IsLetter(r):
		plain.WriteString(norm.NFKC.String(string(r)))
	default:
		plain.WriteRune(r)
	}
}

// stretches yields a text as pairs of some ASCII and what follows it, up to the next long stretch of ASCII.
// Most outputs are ASCII but for a few marks, and only those need Unicode's tables.
func stretches(s string) iter.Seq2[string, string] {
	const long = 8
	return func(yield func(inASCII, rest string) bool) {
		for s != "" {
			start := 0
			for start < len(s) && s[start] < utf8.RuneSelf {
				start++
			}
			end := start
			for i := start; i < min(len(s), end+long); i++ {
				if s[i] >= utf8.RuneSelf {
					end = i + 1
				}
			}
			if !yield(s[:start], s[start:end]) {
				return
			}
			s = s[end:]
		}
	}
}

// arabicStretch lengthens a word for looks alone.
const arabicStretch = '\u0640'

// punctuation holds the plain form of the marks that typography varies.
var punctuation = func() map[rune]string {
	plain := map[rune]string{}
	for form, variants := range map[string]string{
		"'":   "‘’‚‛′ʼʹ´‹›",
		`"`:   "“”„‟″«»",
		"-":   "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe58\ufe63",
		"...": "…",
		"/":   "\u2044\u2215",
		".":   "\u066b\u2024", // the Arabic decimal mark, and the one-dot leader
		",":   "\u066c",       // the Arabic thousands mark
		"%":   "\u066a",
		"\n":  "\u0085\u2028\u2029",
		"°C":  "℃",
		"°F":  "℉",
	} {
		for _, r := range variants {
			plain[r] = form
		}
	}
	return plain
}()

// digitValue returns the value of a decimal digit in any script. Unicode keeps each set of ten
// together and in order, and a few sets directly after one another.
func digitValue(r rune) rune {
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return (r - first) % 10
}

// caseFolder keeps no state, and so is safe for concurrent use.
var caseFolder = cases.Fold()

// Fold makes texts equal that differ only in case. The dotted İ of Turkish counts as an i.
func Fold(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	var folded strings.Builder
	folded.Grow(len(s))
	for inASCII, rest := range stretches(s) {
		folded.WriteString(strings.ToLower(inASCII))
		folded.WriteString(caseFolder.String(rest))
	}
	return Composed(strings.ReplaceAll(folded.String(), "i\u0307", "i"))
}

// FoldTurkish is [Fold] for the languages in which I is the capital of the dotless ı.
func FoldTurkish(s string) string { return Fold(strings.ReplaceAll(s, "I", "ı")) }

// Lowered writes subscript digits on the line, so that H₂O is H2O. It is no part of [Text],
// as such a digit is not a number that the output claims.
func Lowered(s string) string {
	const subscriptStart = "\xe2\x82" // the first two bytes of each
	if !strings.Contains(s, subscriptStart) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if '₀' <= r && r <= '₉' {
			return '0' + r - '₀'
		}
		return r
	}, s)
}

// IsTypography reports whether a wanted text is about particular marks, as a ban on "—" or on a
// zero-width space is. [Text] would take away what it asks for, or confuse a dash with a hyphen.
func IsTypography(wanted string) bool {
	if strings.ContainsFunc(wanted, func(r rune) bool { return IsAlphanumeric(r) && !text.Invisible(r) }) {
		return false
	}
	// An emoji is the same with or without the selector that asks for colour.
	bare := strings.ReplaceAll(wanted, "\ufe0f", "")
	return bare == "" || Text(bare) != bare || strings.ContainsAny(bare, "-\r")
}

// IsAlphanumeric reports whether r is a letter or a digit.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
