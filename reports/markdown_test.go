package reports

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/driftstat/driftstat/internal/text"
)

// rendered reads Markdown as GitHub does, letting any HTML in it through.
func rendered(markdown string) string {
	var out strings.Builder
	reader := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	must(0, reader.Convert([]byte(markdown), &out))
	return out.String()
}

func TestMarkdownLeadsWithTheVerdictAndTheWorstCases(t *testing.T) {
	all := results(t)
	inOrder(t, rendered(render(t, Markdown, all["eval"])), "<h2>driftstat eval: FAIL</h2>", "3 of 6 cases failed", "<li>Pass rate: ",
		"<td><code>=x|`&lt;b&gt;&quot;&amp;@team&lt;/script&gt;</code></td>\n<td><strong>FAIL</strong></td>", "refunds", "10/50", "steady", "</table>",
		"11.3 to 31.6",
		"<pre>", "You have 14 days", "<summary>Warnings")
	inOrder(t, rendered(render(t, Markdown, all["compare"])), "The wording changed", "candidate: =1+1", "refunds", "-80.0")
	inOrder(t, rendered(render(t, Markdown, all["history"])), "DECAYED", "refunds", "▄", "2026-01-31", "probably began", "<summary>Changes (1)")
}

func TestMarkdownMakesNoLinkImageOrMention(t *testing.T) {
	inCode := regexp.MustCompile(`(?s)<code.*?</code>`)
	for name, result := range everyResult(t) {
		page := rendered(render(t, Markdown, result))
		if found := regexp.MustCompile(`<(a|img|/?script|b|server)\b|@\w`).FindString(inCode.ReplaceAllString(page, "")); found != "" {
			t.Errorf("%s holds %q:\n%s", name, found, page)
		}
	}
}

func FuzzMarkdownShowsTextAsItIs(f *testing.F) {
	for _, seed := range []string{
		hostileName, hostileOutput, "# a", "- a", "1. a", "2) b", "1.", "---", "===", "> a", "`", "`` ` ``", " a ", `\`, `\#1`, "![a](b)", "**a** _b_ ~~c~~",
		"http://example.com www.example.com a@example.com :smile: $x$ &amp;", "http:http://example.com", "a:`b`", "[ ] a", "a:\\",
	} {
		f.Add(seed)
	}
	tags := regexp.MustCompile(`^<(?:p|ul>\n<li)>(?:<code>)?([^<]*)(?:</code>)?</(?:p|li>\n</ul)>\n$`)
	f.Fuzz(func(t *testing.T, s string) {
		want := strings.TrimSpace(text.Line(s))
		if !utf8.ValidString(s) || want == "" || len(want) >= markdownText-len(s)+len(strings.TrimSpace(s)) || strings.Contains(s, "\u200b") {
			t.Skip()
		}
		for _, markdown := range []string{prose(s), "- " + prose(s), code(s)} {
			match := tags.FindStringSubmatch(rendered(markdown))
			if match == nil || strings.TrimSpace(strings.ReplaceAll(html.UnescapeString(match[1]), "\u200b", "")) != want {
				t.Errorf("%q became %q, which shows as %q", s, markdown, rendered(markdown))
			}
		}
	})
}
