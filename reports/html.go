package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/version"
	"github.com/driftstat/driftstat/reports/internal/assets"
	"github.com/driftstat/driftstat/reports/internal/wording"
)

// The bytes that a report gives to its cases. With the limits on all else,
// they keep it under 5 MB.
const (
	htmlRowBytes    = 2_000_000
	htmlDetailBytes = 2_000_000
	// htmlListed bounds each list of warnings and of changes, and each table other than that of the cases.
	htmlListed = 30
	// htmlText is about the most characters of a prompt or a golden. A longer one loses its middle.
	htmlText = 4000
	// htmlOpened is the most cases that may need action for all of them to start open.
	htmlOpened = 2
)

// HTML writes a report as one file that needs no network. It is under 5 MB
// whatever the result: the best cases give up their details, and then their rows.
func HTML(w io.Writer, result Result) error {
	v, err := viewOf(result, "HTML")
	if err != nil {
		return err
	}
	// A browser hashes the script as it reads it, with plain line ends.
	script := strings.ReplaceAll(assets.Script, "\r", "")
	hash := sha256.Sum256([]byte(script))
	document := htmlDocument{
		Version: version.String(),
		Style:   template.CSS(strings.ReplaceAll(assets.Style, "\r", "")),
		Script:  template.JS(script),
		Policy: "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
			base64.StdEncoding.EncodeToString(hash[:]) + "'",
	}
	r := renderer{ids: map[string]bool{}}
	document.Main = r.section(v.outline())
	page := r.render("document", document)
	if r.err != nil {
		return r.err
	}
	_, err = io.WriteString(w, string(page))
	return err
}

type htmlDocument struct {
	Version, Policy string
	Style           template.CSS
	Script          template.JS
	Main            *htmlSection
}

// An htmlSection shows one outline.
type htmlSection struct {
	*outline
	// Axis is that of the cases' plots, Trend a history's chart of the whole
	// suite, and Scatter a ranking's. Each may be nil.
	Axis    *axis
	Trend   *trendChart
	Scatter *scatterChart
	// Order says how the cases are sorted.
	Order    string
	Measured []measureChart
	// MeasuresFirst puts a history's measures before its pass rate, as one of them is the news.
	MeasuresFirst bool
	Moved         []movedView
	Diffs         []editView
	Tables        []htmlGrid
	Filters       []tally
	// Titles head the cases' cells, and Widths are their columns' in CSS.
	Titles []string
	Widths template.CSS
	Cases  []htmlCase
	// Unlisted counts the cases that there was no room for, by status, and
	// Undetailed those that had room for only their row.
	Unlisted   string
	Undetailed int
}

type htmlCase struct {
	// Filters holds the keys of those that list it.
	ID, Filters string
	Tone        tone
	Open        bool
	Row, Detail template.HTML
}

// An htmlRow is a case's line in the list.
type htmlRow struct {
	row
	Values   []htmlCell
	Interval *intervalPlot
	Spark    *trendChart
}

// Words returns the keywords that the row does not show.
func (r htmlRow) Words() string {
	return joined(" ", where(r.Keywords, func(word string) bool { return word != r.Label })...)
}

// An htmlCell carries its column's title, which a narrow screen shows beside it.
type htmlCell struct{ Title, Value string }

func htmlCells(titles, values []string) []htmlCell {
	cells := make([]htmlCell, len(titles))
	for i, title := range titles {
		cells[i] = htmlCell{title, values[i]}
	}
	return cells
}

// An htmlGrid is the first rows of a grid, with their plots placed on its axis.
type htmlGrid struct {
	grid
	Axis *axis
	More int
}

func newHTMLGrid(g grid) htmlGrid {
	h := htmlGrid{grid: g, More: max(0, len(g.Rows)-htmlListed)}
	h.Rows = slices.Clone(first(g.Rows, htmlListed))
	plots := mapped(h.Rows, func(r gridRow) *intervalPlot { return r.Plot })
	if slices.ContainsFunc(plots, func(p *intervalPlot) bool { return p != nil }) {
		h.Axis = axisToOne(lowestOf(plots), percentLabel)
	}
	for i, p := range plots {
		h.Rows[i].Plot = h.Axis.plot(p)
	}
	return h
}

// A renderer keeps its first error, and the ids that it has given to cases.
type renderer struct {
	err error
	ids map[string]bool
}

// section fits an outline into the report's bytes.
func (r *renderer) section(o *outline) *htmlSection {
	s := &htmlSection{
		outline: o, Order: "worst first", Titles: o.Columns,
		Tables: mapped(o.Grids, newHTMLGrid), Filters: filtersOf(o.Rows),
	}
	if o.charts != nil {
		o.charts(s)
	}
	s.Widths = s.widths()
	s.Diffs = mapped(first(o.Edits, htmlChecks), func(e edit) editView { return editView{e.Title, e.view(caseContext)} })
	room := r.addRows(s, htmlRowBytes)
	ids := map[string]string{}
	for i, c := range s.Cases {
		ids[o.Rows[i].Label] = c.ID
	}
	s.Moved = o.Measures.movedViews(ids)
	room = max(0, room) + htmlDetailBytes
	for i := range s.Cases {
		rw := o.Rows[i]
		detail := r.render("detail", newCaseView(rw, s.Cases[i].ID, o.Warnings.messages(rw.Suite, rw.Name)))
		room -= len(detail)
		if room < 0 {
			s.Undetailed = len(s.Cases) - i
			break
		}
		s.Cases[i].Detail = detail
	}
	return s
}

// addRows lists as many cases as fit in that many bytes, and returns the bytes that are left.
func (r *renderer) addRows(s *htmlSection, room int) int {
	// wrapping is the markup around a row.
	const wrapping = 130
	few := len(where(s.Rows, func(r row) bool { return r.Status.needsAction() })) <= htmlOpened
	for i, rw := range s.Rows {
		if room < 0 {
			s.Unlisted = fmt.Sprintf("%d more (%s)", len(s.Rows)-i, byStatus(s.Rows[i:], rowStatus))
			break
		}
		line := htmlRow{row: rw, Values: htmlCells(s.Titles, s.cellsOf(rw)), Interval: s.Axis.plot(rw.plot)}
		if rw.spark != nil {
			line.Spark = rw.spark()
		}
		c := htmlCase{
			ID: r.idFor(rw), Filters: strings.Join(mapped(statusesOf(rw), status.Key), " "), Tone: rw.Status.Tone,
			Open: few && rw.Status.needsAction(), Row: r.render("row", line),
		}
		s.Cases = append(s.Cases, c)
		room -= len(c.Row) + len(c.ID) + len(c.Filters) + wrapping
	}
	return room
}

// cellsOf returns the cells that have Titles: the last ones, as a chart may stand for the first.
func (s *htmlSection) cellsOf(r row) []string { return r.Cells[len(r.Cells)-len(s.Titles):] }

// widths makes each column as wide as its widest cell.
func (s *htmlSection) widths() template.CSS {
	widest := mapped(s.Titles, runewidth.StringWidth)
	for _, r := range s.Rows {
		for i, cell := range s.cellsOf(r) {
			widest[i] = max(widest[i], len(cell))
		}
	}
	track := func(characters int) string { return fmt.Sprintf("minmax(0,%dpx)", 8*characters) }
	return template.CSS(cmp.Or(strings.Join(mapped(widest, track), " "), "0"))
}

// statusesOf returns those under which a row is listed.
func statusesOf(r row) []status { return slices.Compact(append([]status{r.Status}, r.Filters...)) }

func filtersOf(rows []row) []tally {
	all := slices.Concat(mapped(rows, statusesOf)...)
	filters := tallies(all, func(s status) status { return s })
	slices.SortStableFunc(filters, func(a, b tally) int { return a.rank - b.rank })
	return filters
}

// idFor names a case in a link. A case keeps its id from one run's report to the next.
func (r *renderer) idFor(rw row) string {
	isSeparator := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	base := "case-" + strings.Join(strings.FieldsFunc(text.Clip(rw.Name, 80), isSeparator), "-")
	id := base
	if r.ids[id] {
		sum := sha256.Sum256([]byte(rw.Suite + "/" + rw.Name))
		id = fmt.Sprintf("%s-%x", base, sum[:4])
	}
	r.ids[id] = true
	return id
}

// render spells out the control codes, which html/template lets through.
func (r *renderer) render(name string, data any) template.HTML {
	var out strings.Builder
	r.err = cmp.Or(r.err, templates().ExecuteTemplate(&out, name, data))
	return template.HTML(text.Lines(out.String()))
}

var templates = sync.OnceValue(func() *template.Template {
	// The templates' own line breaks and indents are only for their reader.
	var source strings.Builder
	for line := range strings.Lines(assets.PageTemplate + assets.CaseTemplate + assets.ChartTemplate) {
		source.WriteString(strings.TrimSpace(line))
	}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"clip":    func(length int, s string) string { return text.Clip(s, length) },
		"excerpt": func(s string) string { return wording.Excerpt(s, htmlText) },
		"count":   text.Count,
		"cells":   htmlCells,
		"listed":  func() int { return htmlListed },
		"beyond":  func(length int) int { return max(0, length-htmlListed) },
	}).Parse(source.String()))
})
