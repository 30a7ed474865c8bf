package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/result"
)

// An outline is what a result of any kind has to say, in plain text. The
// Markdown, JUnit, HTML and chat forms are all made from it.
type outline struct {
	Command, Subject string
	Verdict          result.Verdict
	Reason           string
	// Advice says what to do next, or that nothing need be done.
	Advice string
	// Approve is the command that accepts the result as a whole, or "".
	Approve string
	// Run says which run it is.
	Run []fact
	// Findings are sentences about a whole suite, which no one case shows.
	Findings []string
	Figures  []figure
	Measures measureSet
	Drift    driftView
	// CasesFirst says that some cases have failures of their own, which matter more than Measures and Drift.
	CasesFirst bool
	// Bound says in the words of statistics what a pass rules out. No reader needs it to act.
	Bound string
	// Grids are tables of other things than cases, such as models.
	Grids []grid
	// Columns name each row's cells.
	Columns []string
	// Rows are worst first.
	Rows []row
	// Tests are what JUnit lists, if not the Rows.
	Tests    []row
	Warnings *warningSet
	// Edits are the changes of prompt, each given once.
	Edits []edit
	// Changes are a history's marks, the latest first.
	Changes []string
	// charts adds what only the HTML report draws of the whole result. It may be nil.
	charts func(*htmlSection)
}

// Status is that of the whole result.
func (o *outline) Status() status { return statusOf(o.Verdict) }

// A figure is one headline number, such as "Pass rate", "93.0%", "90% interval 91.2 to 94.6".
type figure struct{ Label, Value, Note string }

func (f figure) String() string {
	return f.Label + ": " + f.Value + when(f.Note != "", " ("+f.Note+")")
}

// allFindings starts with the measures and phrases that have moved, for a format that has no other place for them.
func (o *outline) allFindings() []string {
	return slices.Concat(o.Measures.sentences(), first(o.Drift.sentences(), mostPhrases), o.Findings)
}

// A row is one case.
type row struct {
	// Label is the name to show, after the Suite if there are several.
	Suite, Name, Label string
	// Verdict decides the row's outcome in JUnit. A row without one passes.
	Verdict result.Verdict
	Status  status
	// Flag is a word for what the status does not show, such as "flaky".
	Flag string
	// Filters are other statuses under which the HTML report lists it.
	Filters []status
	// Keywords are other words by which a search finds it, such as its tags.
	Keywords []string
	// Cells hold only figures and this package's own words.
	Cells []string
	// Sentence gives its figures in words, and Notes add to that.
	Sentence string
	Notes    []string
	// Summary, unless "", says more of it than Sentence does, in about as few words.
	Summary string
	// Hint says in a few words what is wrong.
	Hint string
	// Command approves the case as it is now, and Purpose says when to run it.
	Command, Purpose string
	// Explain says that Markdown gives its failures, though it needs no action.
	Explain  bool
	Failures []result.Failure
	Error    string
	Detail   *result.Detail
	// Before is a passing output of the baseline, or the approved one.
	Before string

	// The rest is for the HTML report, and may be nil. open fills in what opening the case shows.
	plot  *intervalPlot
	spark func() *trendChart
	open  func(*caseView)
}

func rowStatus(r row) status { return r.Status }

// A field is a column of a table of Ts.
type field[T any] struct {
	title string
	// optional is 0 for a column that must stay. A narrow table drops the highest first.
	optional int
	cell     func(T) string
}

// tabulate returns the fields' titles and each item's cells, leaving out the columns that are blank.
func tabulate[T any](items []T, fields []field[T]) (columns []string, cells [][]string) {
	cells = make([][]string, len(items))
	for _, f := range fields {
		column := mapped(items, f.cell)
		if allBlank(column) {
			continue
		}
		columns = append(columns, f.title)
		for i, cell := range column {
			cells[i] = append(cells[i], cell)
		}
	}
	return columns, cells
}

func allBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(s string) bool { return s != "" })
}

// setRows gives the outline a row for each item, with a cell for each field.
func setRows[T any](o *outline, items []T, rowOf func(T) row, fields []field[T]) {
	columns, cells := tabulate(items, fields)
	o.Columns = columns
	o.Rows = mapped(items, rowOf)
	for i := range o.Rows {
		o.Rows[i].Cells = cells[i]
	}
}

// A grid is a table whose rows cannot be opened.
type grid struct {
	// Noun says what a row is, and Note explains the table.
	Title, Noun, Note string
	Columns           []string
	Rows              []gridRow
	// AfterCases is set for a table that matters less than the list of cases.
	AfterCases bool
}

type gridRow struct {
	// Hint, unless "", is shown under the Label.
	Label, Hint string
	Status      status
	Flag        string
	Cells       []string
	// Plot is for the HTML report, and may be nil.
	Plot *intervalPlot
}

// HasStatus reports whether any row has a status.
func (g grid) HasStatus() bool {
	return slices.ContainsFunc(g.Rows, func(r gridRow) bool { return r.Status.Word != "" })
}

// A listing says how the items of a table are named and labelled.
type listing[T any] struct {
	noun  string
	label func(T) string
	// status may be nil.
	status func(T) status
	fields []field[T]
}

func (l listing[T]) grid(title string, items []T) grid {
	columns, cells := tabulate(items, l.fields)
	g := grid{Title: title, Noun: l.noun, Columns: columns}
	for i, item := range items {
		g.Rows = append(g.Rows, gridRow{Label: l.label(item), Cells: cells[i]})
		if l.status != nil {
			g.Rows[i].Status = l.status(item)
		}
	}
	return g
}

func (o *outline) casesFigure() figure {
	return figure{"Cases", fmt.Sprint(len(o.Rows)), strings.ToLower(byStatus(o.Rows, rowStatus))}
}
