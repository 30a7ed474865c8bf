package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/reports/internal/wording"
	"github.com/driftstat/driftstat/sampler"
)

const (
	// mostEdits is how many the terminal and Markdown show.
	mostEdits = 3
	// An edit keeps so many characters of the text around each change.
	caseContext = 200
	lineContext = 40
	// wholeLength is the most characters of an output or a prompt that a pair shows.
	wholeLength = 20_000
	// leastShared is how much of either text a pair must have in common for its differences to be marked.
	leastShared = 0.4
)

// An edit is a text before and after a change, such as a prompt.
type edit struct {
	Title                   string
	BeforeLabel, AfterLabel string
	Before, After           string
}

// promptEdit holds the messages that only one side was sent. It reports false if there is none, or a side's are unknown.
func promptEdit(baseline, candidate []sampler.Message) (e edit, edited bool) {
	only := func(own, other []sampler.Message) string {
		own = where(own, func(m sampler.Message) bool { return !slices.Contains(other, m) })
		return strings.Join(mapped(own, func(m sampler.Message) string { return m.Role + ": " + m.Content }), "\n")
	}
	e = edit{
		BeforeLabel: "The baseline's prompt", Before: only(baseline, candidate),
		AfterLabel: "The candidate's prompt", After: only(candidate, baseline),
	}
	return e, len(baseline) > 0 && len(candidate) > 0 && e.Before != e.After
}

// edits gives each change of prompt once, however many cases it touches.
func (r comparison) edits() (edits []edit) {
	var names [][]string
	for _, c := range r.Cases {
		e, edited := promptEdit(orZero(detailOf(c, 0)).Messages, orZero(detailOf(c, 1)).Messages)
		if !edited {
			continue
		}
		i := slices.IndexFunc(edits, e.sameChange)
		if i < 0 && len(edits) < htmlChecks {
			edits = append(edits, e)
			names = append(names, []string{r.label(c)})
		} else if i >= 0 {
			names[i] = append(names[i], r.label(c))
		}
	}
	for i := range edits {
		edits[i].Title = "The prompt changed in " + someCases(names[i])
	}
	return edits
}

// someCases names one or two cases, and counts more.
func someCases(names []string) string {
	if len(names) > 2 {
		return text.Count(len(names), "case")
	}
	return strings.Join(names, " and ")
}

// sameChange reports whether two edits put the same words in place of the same words, as those of a template do.
func (e edit) sameChange(other edit) bool {
	removed, added := text.Replaced(e.Before, e.After)
	otherRemoved, otherAdded := text.Replaced(other.Before, other.After)
	return removed == otherRemoved && added == otherAdded
}

// lines shows the edit as two lines of a diff, of about that many characters each.
func (e edit) lines(length int) []string {
	pair := e.view(lineContext)
	line := func(sign string, spans []wording.Span) string {
		whole := strings.Join(mapped(spans, func(s wording.Span) string { return s.Text }), "")
		return sign + " " + text.Clip(strings.Join(strings.Fields(whole), " "), length)
	}
	return []string{line("-", pair.Before), line("+", pair.After)}
}

func (p *page) edits(edits []edit) {
	listed := shown(p, edits, mostEdits)
	for _, e := range listed {
		p.gap()
		p.say("%s:", e.Title)
		for _, line := range e.lines(p.quoteLength(e.After)) {
			p.wrap("  ", line)
		}
	}
	if more := len(edits) - len(listed); more > 0 {
		p.sayAny(fmt.Sprintf("… and %d more edits; --all shows them", more))
	}
}

// A pairView sets two texts side by side, with what differs marked.
type pairView struct {
	BeforeLabel, AfterLabel string
	Before, After           []wording.Span
}

type editView struct {
	Title string
	Pair  *pairView
}

func newPairView(beforeLabel, before, afterLabel, after string) *pairView {
	v := &pairView{BeforeLabel: beforeLabel, AfterLabel: afterLabel}
	before, after = wording.Excerpt(before, wholeLength, after), wording.Excerpt(after, wholeLength, before)
	v.Before, v.After = wording.Diff(before, after)
	// Texts that share next to nothing read better without marks.
	if wording.Shared(v.Before) < leastShared && wording.Shared(v.After) < leastShared {
		v.Before, v.After = []wording.Span{{Text: before}}, []wording.Span{{Text: after}}
	}
	return v
}

// view leaves out the unchanged text that is far from any change.
func (e edit) view(context int) *pairView {
	v := newPairView(e.BeforeLabel, e.Before, e.AfterLabel, e.After)
	v.Before, v.After = wording.Fold(v.Before, context), wording.Fold(v.After, context)
	return v
}
