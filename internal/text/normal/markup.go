package normal

import (
	"encoding/json"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// emphasis lists Markdown's pairs of marks. Each pattern has three groups: what stands before the
// pair, inside it and after it. The single marks do not count inside a word, as in 2*3*4 or a_b_c.
var emphasis = []struct {
	mark string
	pair lazy.Pattern
}{
	{"`", lazy.Regexp("()`{1,2}([^`\n]+)`{1,2}()")},
	{"**", lazy.Regexp(`()\*\*(\S|\S.*?\S)\*\*()`)},
	{"~~", lazy.Regexp(`()~~(\S|\S.*?\S)~~()`)},
	{"*", lazy.Regexp(`(^|[^\w*\\])\*([^\s*]|[^\s*][^*\n]*[^\s*\\])\*()`)},
	{"_", lazy.Regexp(`(^|[^\pL\pN_\\])_{1,3}([^\s_]|[^\s_].*?[^\s_\\])_{1,3}($|[^\pL\pN_])`)},
}

var markdownEscape = lazy.Regexp("\\\\([*_`~$#.!\\-])")

// Unemphasized drops Markdown's marks for bold, italic, struck-out text and inline code, and the
// backslashes that escape such marks.
func Unemphasized(s string) string {
	for _, e := range emphasis {
		// Two pairs may share the character between them, which takes a second pass.
		for pass := 0; pass < 2 && strings.Contains(s, e.mark); pass++ {
			s = e.pair().ReplaceAllString(s, "${1}${2}${3}")
		}
	}
	if strings.Contains(s, `\`) {
		s = markdownEscape().ReplaceAllString(s, "${1}")
	}
	return s
}

// Plain drops Markdown emphasis, outer space and a final stop, so that "**Yes**." is "Yes".
func Plain(s string) string {
	s = text.Trim(Unemphasized(s))
	for _, stop := range []string{".", "。", "．", "।", "۔"} {
		if rest, ok := strings.CutSuffix(s, stop); ok {
			return text.Trim(rest)
		}
	}
	return s
}

var jsonEscape = lazy.Regexp(`(?:\\u[0-9a-fA-F]{4})+|\\.`)

// Unescaped spells out the escapes in JSON text, such as \u00e9, where they stand. An escaped line
// break or tab becomes a space, so that the lines stay as they are.
func Unescaped(jsonText string) string {
	return jsonEscape().ReplaceAllStringFunc(jsonText, func(escape string) string {
		if escape == `\n` || escape == `\r` || escape == `\t` {
			return " "
		}
		var decoded string
		if err := json.Unmarshal([]byte(`"`+escape+`"`), &decoded); err != nil {
			return escape
		}
		return decoded
	})
}

// OneLine makes each run of spaces and line breaks a single space.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
