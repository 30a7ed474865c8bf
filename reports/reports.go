// Package reports renders results as a table, JSON, CSV, Markdown, JUnit XML or
// HTML. Every format treats the text of cases and models as data, never as
// markup or commands. The package touches only the writer that it is given.
package reports

import (
	"fmt"

	"github.com/driftstat/driftstat/result"
)

// A Result is what a function of package driftstat returned, such as a
// *result.Result, *result.Calibration or *result.Comparison.
type Result interface {
	OK() bool
}

// A view presents one kind of result. Each kind has files named after it.
type view interface {
	// print lays the result out for a terminal.
	print(p *page)
	// records returns the CSV form, its header first.
	records() [][]string
	// outline returns what the Markdown, JUnit and HTML forms are made from.
	outline() *outline
}

// viewOf returns the view of r, or an error that says that r lacks the named format.
func viewOf(r Result, format string) (view, error) {
	switch r := r.(type) {
	case *result.Result:
		return newEvaluation(r), nil
	case *result.Comparison:
		return newComparison(r), nil
	case *result.Approval:
		return newApproval(r), nil
	case *result.Calibration:
		return newCalibration(r), nil
	case *result.History:
		return history{r}, nil
	}
	return nil, fmt.Errorf("reports: %T has no %s form", r, format)
}
