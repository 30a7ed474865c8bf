package reports

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/reports/internal/wording"
	"github.com/driftstat/driftstat/result"
)

// TableOptions describe the terminal. The zero value suits a CI log.
type TableOptions struct {
	// Width is in columns; 0 means 100.
	Width int
	Color bool
	// All lists every case and warning, rather than the worst few.
	All bool
}

// Table writes the result for a person at a terminal, the worst cases first
// and the verdict last. Under the adaptive and approved gates, it lists only
// the cases that are of note, unless All is set.
func Table(w io.Writer, result Result, options TableOptions) error {
	options.Width = max(40, cmp.Or(options.Width, 100))
	p := &page{TableOptions: options}
	p.result(result)
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, withoutLogCommands(p.out.String()))
	return err
}

// How much a page shows unless All is set.
const (
	mostRows            = 30
	mostWarningsOfAKind = 3
	mostExplained       = 8
	mostChecks          = 3
	mostDocuments       = 2
	mostChanges         = 10
)

// A page lays out text within a width. Whatever it is given is shown as text.
type page struct {
	TableOptions
	out strings.Builder
	err error
}

func (p *page) result(r Result) {
	// A forecast has no cases, and so no view.
	if forecast, ok := r.(*result.Forecast); ok {
		p.forecast(forecast)
		return
	}
	v, err := viewOf(r, "table")
	if err != nil {
		p.err = err
		return
	}
	v.print(p)
}

// shown returns the first few items, or all if there are hardly more.
func shown[T any](p *page, items []T, limit int) []T {
	if p.All || len(items) <= limit+1 {
		return items
	}
	return items[:limit]
}

// line writes s as it is, so it must be safe already.
func (p *page) line(s string) { p.out.WriteString(strings.TrimRight(s, " ") + "\n") }

// gap leaves one blank line.
func (p *page) gap() {
	if s := p.out.String(); s != "" && !strings.HasSuffix(s, "\n\n") {
		p.line("")
	}
}

// plain makes s safe before it is measured.
func plain(s string) string { return withoutLogCommands(text.Line(s)) }

// say writes a paragraph, wrapped with a hanging indent.
func (p *page) say(format string, args ...any) { p.wrap("", fmt.Sprintf(format, args...)) }

// sayAny writes a paragraph, unless it is empty.
func (p *page) sayAny(paragraph string) {
	if paragraph != "" {
		p.wrap("", paragraph)
	}
}

// commandInProse finds a command that names a file, and the punctuation that the sentence puts after it.
var commandInProse = lazy.Regexp(`(driftstat [a-z]+ (?:'[^']*'|\S*[./]\S*\w)` +
	`(?: --?(?:filter|target|replay|from|resume|[mp]) (?:'[^']*'|\S*\w|\.)| --[a-z-]+)*)[.;,]?`)

// wrap never breaks a command, and ends the line after it, so that it can be copied.
func (p *page) wrap(indent, paragraph string) {
	line, empty := indent, true
	add := func(word string) {
		if !empty && runewidth.StringWidth(line+" "+word) > p.Width {
			p.line(line)
			line = indent + "  "
			empty = true
		}
		line += when(!empty, " ") + word
		empty = false
	}
	addProse := func(prose string) {
		for word := range strings.SplitSeq(breakLongWords(prose, p.Width-len(indent)-2), " ") {
			add(word)
		}
	}
	rest := plain(paragraph)
	for found := commandInProse().FindStringSubmatchIndex(rest); found != nil; {
		if found[0] > 0 {
			addProse(strings.TrimSuffix(rest[:found[0]], " "))
		}
		add(rest[found[2]:found[3]])
		p.line(line)
		if rest = strings.TrimPrefix(rest[found[1]:], " "); rest == "" {
			return
		}
		line, empty = indent+"  ", true
		found = commandInProse().FindStringSubmatchIndex(rest)
	}
	addProse(rest)
	p.line(line)
}

// breakLongWords lets text without spaces, such as Chinese, be wrapped.
func breakLongWords(s string, width int) string {
	breakUp := func(word string) string { return strings.ReplaceAll(runewidth.Wrap(word, width), "\n", " ") }
	return strings.Join(mapped(strings.Split(s, " "), breakUp), " ")
}

// command writes one that the reader may copy, and so never breaks it.
func (p *page) command(purpose, command string) {
	command = plain(command)
	if whole := "  " + purpose + " " + command; runewidth.StringWidth(whole) <= p.Width {
		p.line(whole)
		return
	}
	p.wrap("  ", purpose)
	p.line("    " + command)
}

var toneColors = map[tone]string{bad: "1;31", broken: "1;35", doubt: "33", good: "32"}

func (p *page) paint(t tone, word string) string {
	if !p.Color || toneColors[t] == "" {
		return word
	}
	return "\x1b[" + toneColors[t] + "m" + word + "\x1b[0m"
}

func (p *page) verdict(v result.Verdict, reason string) {
	s := statusOf(v)
	word := strings.ToUpper(s.Word)
	unpainted := page{TableOptions: p.TableOptions}
	unpainted.say("%s: %s", word, reason)
	p.gap()
	p.out.WriteString(p.paint(s.Tone, word) + strings.TrimPrefix(unpainted.out.String(), word))
}

// failures shows which checks a case failed, with an example of each.
func (p *page) failures(r row) {
	if !explains(r.Failures...) {
		return
	}
	if fault := faultSentence(r.Detail); fault != "" {
		p.wrap("  ", fault)
	}
	listed := shown(p, r.Failures, mostChecks)
	lastShown := -1
	for _, f := range listed {
		said, diff, _ := strings.Cut(f.Example.Detail, "\n")
		p.wrap("  ", failureHeading(f, said))
		if diff != "" {
			p.verbatim("    ", diff)
		} else if f.Example.Output != nil && f.Example.Sample != lastShown {
			p.example(f.Example, r)
			lastShown = f.Example.Sample
		}
	}
	if more := len(r.Failures) - len(listed); more > 0 {
		p.wrap("  ", fmt.Sprintf("… and %d more checks", more))
	}
}

// example shows a failing sample: its output, an agent's path, and what was retrieved for it.
func (p *page) example(e result.Example, r row) {
	p.wrap("    ", fmt.Sprintf("sample %d: %q", e.Sample, excerpt(e, r, p.quoteLength(*e.Output))))
	for _, line := range forkOf(e).lines() {
		words := strings.TrimLeft(line, " ")
		p.wrap("    "+strings.TrimSuffix(line, words), words)
	}
	for _, document := range shown(p, e.Context, mostDocuments) {
		p.quote("    ", "retrieved", document)
	}
}

// before quotes what a failing case used to say, if that is known.
func (p *page) before(label string, r row) {
	if r.Before != "" {
		_, now := firstFailure(r.Failures)
		p.quote("  ", label, r.Before, now)
	}
}

// quote shows an output in about two lines, keeping the part that differs from the others.
func (p *page) quote(indent, label, output string, others ...string) {
	p.wrap(indent, fmt.Sprintf("%s: %q", label, wording.Excerpt(output, p.quoteLength(output), others...)))
}

// quoteLength returns how many characters of an output fill about two lines.
func (p *page) quoteLength(output string) int {
	if p.All {
		return math.MaxInt32
	}
	columns := 2*p.Width - 44
	return columns * max(1, utf8.RuneCountInString(output)) / max(1, runewidth.StringWidth(plain(output)))
}

// verbatim writes lines whose breaks matter, such as a diff's.
func (p *page) verbatim(indent, lines string) {
	all := strings.Split(strings.TrimRight(lines, "\n"), "\n")
	listed := shown(p, all, mostRows)
	for _, line := range listed {
		line = indent + plain(line)
		if !p.All {
			line = runewidth.Truncate(line, p.Width, "…")
		}
		p.out.WriteString(line + "\n")
	}
	if more := len(all) - len(listed); more > 0 {
		p.wrap(indent, fmt.Sprintf("… and %d more lines; --all shows them", more))
	}
}

func (p *page) warnings(set *warningSet) {
	p.gap()
	if skipped := set.Skipped; len(skipped) > 0 {
		named := mapped(skipped, func(c skippedCase) string { return c.Label + " (" + c.Reason + ")" })
		p.say("Skipped (%d): %s.", len(skipped), text.Some(named, len(shown(p, named, mostWarningsOfAKind))))
	}
	ofKind := map[string]int{}
	hidden := 0
	for _, g := range set.Groups {
		ofKind[g.Code]++
		if ofKind[g.Code] > mostWarningsOfAKind && !p.All {
			hidden++
			continue
		}
		p.sayAny(g.Line(len(shown(p, g.Subjects, 3))))
	}
	if hidden > 0 {
		p.say("… and %d more like these; --all lists them", hidden)
	}
}
