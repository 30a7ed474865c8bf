package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// How much the Markdown form shows.
const (
	markdownRows     = 20
	markdownExamples = 5
	markdownListed   = 10
	markdownName     = 80
	markdownText     = 400
)

// Markdown writes the verdict and the worst cases in GitHub's Markdown, short
// enough for a comment on a pull request. No text of a case or a model can
// become a link, an image or a mention.
func Markdown(w io.Writer, result Result) error {
	v, err := viewOf(result, "Markdown")
	if err != nil {
		return err
	}
	var m markdown
	m.outline(v.outline())
	_, err = io.WriteString(w, withoutLogCommands(strings.TrimSuffix(m.String(), "\n")))
	return err
}

type markdown struct{ strings.Builder }

func (m *markdown) line(format string, args ...any) { fmt.Fprintf(&m.Builder, format+"\n", args...) }

func (m *markdown) paragraph(format string, args ...any) { m.line(format+"\n", args...) }

func (m *markdown) outline(o *outline) {
	m.paragraph("## driftstat %s: %s", o.Command, strings.ToUpper(o.Status().Word))
	m.paragraph("%s", joined(" ", "**"+prose(o.Reason)+"**", prose(o.Advice)))
	if o.Approve != "" {
		m.paragraph("%s %s", approvePurpose, code(o.Approve))
	}
	run := mapped(o.Run, func(f fact) string { return f.Label + " " + code(text.Clip(f.Value, markdownText)) })
	if o.Subject != "" {
		run = append([]string{code(text.Clip(o.Subject, markdownText))}, run...)
	}
	if len(run) > 0 {
		m.paragraph("%s", strings.Join(run, " · "))
	}
	for _, f := range first(o.Figures, markdownListed) {
		m.line("- %s: **%s**%s", prose(f.Label), prose(f.Value), when(f.Note != "", " ("+prose(f.Note)+")"))
	}
	for _, finding := range first(o.allFindings(), markdownListed) {
		m.line("- %s", prose(finding))
	}
	m.line("")
	if !o.CasesFirst {
		m.drift(o.Drift)
	}
	for _, g := range where(o.Grids, func(g grid) bool { return !g.AfterCases }) {
		m.grid(g)
	}
	m.cases(o)
	for _, g := range where(o.Grids, func(g grid) bool { return g.AfterCases }) {
		m.grid(g)
	}
	for _, e := range first(o.Edits, mostEdits) {
		m.paragraph("%s", prose(e.Title))
		m.block(strings.Join(e.lines(markdownText), "\n"))
	}
	if o.Bound != "" {
		m.paragraph("<details><summary>How sure is this?</summary>\n\n%s\n\n</details>", prose(o.Bound))
	}
	m.list("Changes", o.Changes, mostChanges)
	m.list("Skipped", mapped(o.Warnings.Skipped, skippedCase.String), markdownListed)
	warning := func(g *warningGroup) string { return joined(": ", g.Heading(3), g.Message) }
	m.list("Warnings", mapped(o.Warnings.Groups, warning), markdownListed)
}

// grid writes the first rows of a table, and counts the rest.
func (m *markdown) grid(g grid) {
	if len(g.Rows) == 0 {
		return
	}
	titles := []string{g.Noun}
	rules := " --- |"
	hasStatus := g.HasStatus()
	if hasStatus {
		titles = append(titles, "verdict")
		rules += " --- |"
	}
	m.cells(append(titles, mapped(g.Columns, prose)...))
	m.line("|%s%s", rules, strings.Repeat(" ---: |", len(g.Columns)))
	listed := first(g.Rows, markdownRows)
	for _, r := range listed {
		label := name(r.Label)
		if r.Hint != "" {
			label += " in " + name(r.Hint)
		}
		cells := []string{strings.ReplaceAll(label, "|", `\|`)}
		if hasStatus {
			emphasis := when(r.Status.needsAction(), "**")
			cells = append(cells, joined(", ", emphasis+r.Status.Word+emphasis, r.Flag))
		}
		m.cells(append(cells, r.Cells...))
	}
	m.line("")
	if hidden := g.Rows[len(listed):]; len(hidden) > 0 {
		kinds := byStatus(hidden, func(r gridRow) status { return r.Status })
		m.paragraph("… and %d more%s.", len(hidden), when(hasStatus, " ("+kinds+")"))
	}
	if g.Note != "" {
		m.paragraph("%s", prose(g.Note))
	}
}

func (m *markdown) cells(cells []string) { m.line("| %s |", strings.Join(cells, " | ")) }

func (m *markdown) cases(o *outline) {
	rows := mapped(o.Rows, func(r row) gridRow {
		return gridRow{Label: r.Label, Status: r.Status, Flag: r.Flag, Cells: r.Cells}
	})
	m.grid(grid{Noun: "case", Columns: o.Columns, Rows: rows})
	explained := where(o.Rows, func(r row) bool { return r.Status.needsAction() || r.Explain })
	for _, r := range first(explained, markdownExamples) {
		m.explain(r)
	}
}

func (m *markdown) explain(r row) {
	m.paragraph("%s: %s", name(r.Label), strings.Join(mapped(append([]string{r.Sentence}, r.Notes...), prose), " "))
	if explains(r.Failures...) {
		m.block(describeFailures(first(r.Failures, 2), r, markdownText))
	}
	if r.Verdict == result.Error && r.Error != "" {
		m.block(r.Error)
	}
	if r.Command != "" {
		m.paragraph("%s %s", r.Purpose, code(r.Command))
	}
}

func (m *markdown) list(title string, items []string, most int) {
	if len(items) == 0 {
		return
	}
	m.paragraph("<details><summary>%s (%d)</summary>", title, len(items))
	for _, item := range first(items, most) {
		m.line("- %s", prose(item))
	}
	if len(items) > most {
		m.line("- … and %d more", len(items)-most)
	}
	m.paragraph("\n</details>")
}

func (m *markdown) block(s string) {
	s = text.Clip(text.Lines(s), 6*markdownText)
	fence := "``" + fenceFor(s)
	m.paragraph("%stext\n%s\n%s", fence, s, fence)
}

var backticks = lazy.Regexp("`+")

// fenceFor returns more backticks than s has in a row.
func fenceFor(s string) string {
	return "`" + slices.Max(append(backticks().FindAllString(s, -1), ""))
}

func code(s string) string {
	s = text.Line(s)
	fence := fenceFor(s)
	if fence != "`" || text.Blank(s) {
		return fence + " " + s + " " + fence
	}
	return "`" + s + "`"
}

func name(s string) string { return code(text.Clip(text.Line(s), markdownName)) }

var (
	// markup finds what could open a span, a link or an emoji, or a block at the start of a line.
	markup = lazy.Regexp("[\\\\`*_~\\[\\]<>&|$#]|:\\S|(?i:www)\\.|^[-+=]|^\\d+[.)](?: |$)")
	// GitHub finds mentions and references after it has read the escapes, so an invisible space parts them.
	mentions = strings.NewReplacer("@", "@&#8203;", `\#`, `\#&#8203;`)
	signs    = lazy.Regexp(`[^\pL\pN\s]`)
)

// prose returns Markdown that shows s as it is, on one line.
func prose(s string) string {
	s = strings.TrimSpace(text.Clip(text.Line(s), markdownText))
	return mentions.Replace(markup().ReplaceAllStringFunc(s, func(found string) string {
		return signs().ReplaceAllStringFunc(found, func(sign string) string {
			if len(sign) > 1 {
				return sign
			}
			return `\` + sign
		})
	}))
}
