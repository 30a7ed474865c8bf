package check

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// RE2 knows only ASCII letters and spaces in \w, \s and \b. This file rewrites a pattern so that
// they mean in other text what they mean in English.

// A patternToken is an escape, a stretch of \Q…\E, or one other character of a pattern.
type patternToken struct {
	text string
	// inClass is set between the brackets of a character class.
	inClass bool
}

func (t patternToken) isLiteralLetter() bool {
	r, _ := utf8.DecodeRuneInString(t.text)
	return !t.inClass && normal.IsAlphanumeric(r)
}

var nextPatternToken = lazy.Regexp(`(?s)^(?:\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[:\^?[a-z]+:\]|.)`)

func patternTokens(pattern string) (tokens []patternToken) {
	inClass := false
	members := 0 // of the open class, whose first may be a closing bracket
	for pattern != "" {
		size := 1
		if c := pattern[0]; c == '\\' || c == '[' && inClass || c >= utf8.RuneSelf {
			size = len(nextPatternToken().FindString(pattern))
		}
		token := pattern[:size]
		pattern = pattern[size:]
		switch {
		case !inClass && token == "[":
			inClass, members = true, 0
		case inClass && token == "]" && members > 0:
			inClass = false
		case inClass && (token != "^" || tokens[len(tokens)-1].text != "["):
			members++
		}
		tokens = append(tokens, patternToken{token, inClass})
	}
	return tokens
}

const (
	wordMembers  = `\pL\pM\p{Nd}_`
	spaceMembers = `\s\pZ\x{85}`
)

// classRanges holds, for each escape that stands for a class, its members as ranges. Unlike
// \pL and its kin, ranges can be negated inside another class, and both engines read them.
var classRanges = sync.OnceValue(func() map[string]string {
	return map[string]string{
		`\w`: rangesOf(wordMembers),
		`\W`: rangesOf("^" + wordMembers),
		`\s`: rangesOf(spaceMembers),
		`\S`: rangesOf("^" + spaceMembers),
	}
})

// rangesOf spells out the members of a class that is known to be valid.
func rangesOf(members string) string {
	class, _ := syntax.Parse("["+members+"]", syntax.Perl)
	var ranges strings.Builder
	for i := 0; i < len(class.Rune); i += 2 {
		fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, class.Rune[i], class.Rune[i+1])
	}
	return ranges.String()
}

// withUnicodeClasses makes \w, \s and their opposites cover every script.
func withUnicodeClasses(pattern string) string {
	var rewritten strings.Builder
	for _, token := range patternTokens(pattern) {
		ranges, isClass := classRanges()[token.text]
		switch {
		case !isClass:
			rewritten.WriteString(token.text)
		case token.inClass:
			rewritten.WriteString(ranges)
		default:
			rewritten.WriteString("[" + ranges + "]")
		}
	}
	return rewritten.String()
}

// wordBoundary is \b in lookarounds. A word may also end beside any character of a script without spaces.
var wordBoundary = sync.OnceValue(func() string {
	word := "[" + classRanges()[`\w`] + "]"
	unspaced := "[" + rangesOf(`\p{`+strings.Join(normal.UnspacedScripts, `}\p{`)+`}ー`) + "]"
	return fmt.Sprintf(`(?-i:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s)|(?<=%[2]s)|(?=%[2]s))`, word, unspaced)
})

// withUnicodeBoundaries rewrites \b and \B, which only the backtracking engine can then match.
func withUnicodeBoundaries(pattern string) string {
	var rewritten strings.Builder
	for _, token := range patternTokens(pattern) {
		switch {
		case token.text == `\b` && !token.inClass:
			rewritten.WriteString(wordBoundary())
		case token.text == `\B` && !token.inClass:
			rewritten.WriteString("(?!" + wordBoundary() + ")")
		default:
			rewritten.WriteString(token.text)
		}
	}
	return rewritten.String()
}

// hasForeignLetter reports whether RE2's own \b could be wrong in s.
func hasForeignLetter(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return r >= utf8.RuneSelf && (normal.IsAlphanumeric(r) || unicode.IsMark(r))
	})
}

// namesCodePoints finds the ways to ask for characters by number or category, or for ASCII alone.
var namesCodePoints = lazy.Regexp(`\\[xur]|\\[01]\d\d|\\[pP]\{?[CPZ]|\[:\^?(?:ascii|print|graph):\]|[ !]-~`)

// normalizePattern normalises the words of a pattern, as the output will be. typography reports
// that the pattern is about particular marks, as [—–] and [^\x00-\x7f] are, so that it must see
// the output as it came.
func normalizePattern(pattern string) (normalized string, typography bool) {
	pattern = normal.Composed(pattern)
	typography = namesCodePoints().MatchString(pattern) || normal.IsTypography(pattern)
	if normal.IsASCII(pattern) {
		return pattern, typography
	}
	tokens := patternTokens(pattern)
	isLetter := func(i int) bool { return i >= 0 && i < len(tokens) && tokens[i].isLiteralLetter() }
	var rewritten strings.Builder
	for i, token := range tokens {
		plain := normal.Text(token.text)
		switch {
		case plain == token.text, strings.HasPrefix(token.text, `\Q`):
			rewritten.WriteString(plain)
		case !token.inClass && (isLetter(i-1) || isLetter(i) || isLetter(i+1)):
			rewritten.WriteString("(?:" + regexp.QuoteMeta(plain) + ")")
		default:
			typography = true
		}
	}
	if typography {
		return pattern, true
	}
	return rewritten.String(), false
}
