package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A notice's limits, in items and in characters. With every character escaped,
// it still fits Slack's 3,000 a section and Teams' 28 KB.
const (
	noticeCases    = 5
	noticeFindings = 3
	noticeName     = 80
	noticeFact     = 160
	noticeNote     = 200
	noticeQuote    = 240
)

// A notice is an outline in brief, for a chat. Only its title is free of others' text.
type notice struct {
	title                    string
	tone                     tone
	subject, reason, figures string
	findings                 []string
	// cases are the worst of those that need attention, and more counts the rest.
	cases []noticeCase
	more  int
	// notes names the other cases that are of note, and run says which run it is.
	notes, run string
	// link leads to the CI job, if there is one.
	link string
}

type noticeCase struct{ name, fact, example string }

// An object is a part of a chat service's JSON.
type object = map[string]any

func writeNotice(w io.Writer, r Result, link string, payload func(notice) object) error {
	v, err := viewOf(r, "chat")
	if err != nil {
		return err
	}
	n := newNotice(v.outline())
	n.link = link
	return json.NewEncoder(w).Encode(payload(n))
}

func newNotice(o *outline) notice {
	n := notice{
		title: "driftstat " + o.Command + ": " + strings.ToUpper(o.Status().Word), tone: o.Status().Tone,
		subject: oneLine(o.Subject, noticeName), reason: oneLine(o.Reason, noticeQuote),
		figures: oneLine(strings.Join(mapped(o.Figures, figure.String), ". "), noticeQuote),
		run:     oneLine(strings.Join(mapped(o.Run, fact.String), " · "), noticeQuote),
		notes:   oneLine(strings.Join(otherCases(o), " "), noticeNote),
	}
	for _, finding := range first(o.allFindings(), noticeFindings) {
		n.findings = append(n.findings, oneLine(finding, noticeFact))
	}
	// A command that is cut would not work.
	if command := text.Line(o.Approve); command != "" && len(command) <= noticeFact {
		n.findings = append(n.findings, approvePurpose+" "+command)
	}
	rows := o.Tests
	if rows == nil {
		rows = where(o.Rows, row.needsTelling)
	}
	n.cases = mapped(first(rows, noticeCases), newNoticeCase)
	n.more = len(rows) - len(n.cases)
	if d := o.Drift; d.Shows() && len(rows) == 0 {
		n.cases = mapped(first(d.Cases, mostDrifted), func(c result.DriftCase) noticeCase {
			example := text.Clip(text.Lines(d.thenAndNow(c, noticeQuote/3)), noticeQuote)
			return noticeCase{oneLine(d.label(c.Suite, c.Name), noticeName), "changed", example}
		})
	}
	return n
}

// needsTelling leaves out a case that a run stopped before, as the reason says so.
func (r row) needsTelling() bool {
	unreached := r.Verdict == result.Error && r.Error == "" && len(r.Failures) == 0 && r.Summary == ""
	return r.Explain || r.Status.needsAction() && !unreached
}

func newNoticeCase(r row) noticeCase {
	said := cmp.Or(r.Summary, r.Sentence)
	if word := strings.ToLower(r.Status.Word); !strings.HasPrefix(strings.ToLower(said), word) {
		said = word + ": " + said
	}
	example := when(r.Verdict == result.Error, r.Error)
	if example == "" && len(r.Failures) > 0 {
		f := r.Failures[0]
		example = text.Clip(countedCheck(f), noticeName)
		if f.Example.Output != nil {
			example += "\n" + excerpt(f.Example, r, noticeQuote/2)
		}
	}
	return noticeCase{
		name: oneLine(cmp.Or(r.Label, r.Name), noticeName), fact: oneLine(said, noticeFact),
		example: text.Clip(text.Lines(example), noticeQuote),
	}
}

// otherCases returns such as "Still weak (2): a, b." for the cases that need no action, and are not simply fine.
func otherCases(o *outline) (sentences []string) {
	add := func(title string, names []string) {
		if len(names) > 0 {
			names = mapped(names, func(name string) string { return text.Clip(name, noticeName/2) })
			sentences = append(sentences, fmt.Sprintf("%s (%d): %s.", title, len(names), text.Some(names, 3)))
		}
	}
	rows := where(o.Rows, func(r row) bool {
		return r.Verdict != "" && !r.needsTelling() && (r.Status.Tone != good || r.Status == fixed)
	})
	for _, t := range tallies(rows, rowStatus) {
		alike := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Status != t.status })
		add(phrase.Capitalised(strings.ToLower(t.Word)), mapped(alike, func(r row) string { return r.Label }))
	}
	add("Skipped", mapped(o.Warnings.Skipped, func(c skippedCase) string { return c.Label }))
	return sentences
}

func oneLine(s string, length int) string { return text.Clip(text.Line(s), length) }
