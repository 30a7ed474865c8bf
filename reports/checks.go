package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/text"
)

// A failedCheck totals one check's failures over the cases that need attention.
type failedCheck struct {
	// name is the check's, or its kind's if it stands for several that no two cases share.
	name    string
	samples int
	cases   []string
}

// failedChecks returns the commonest first, or nil unless several cases have failures.
func failedChecks(rows []row) (checks []*failedCheck) {
	rows = where(rows, func(r row) bool {
		return (r.Status.needsAction() || r.Status.Tone == doubt) && explains(r.Failures...)
	})
	if len(rows) < 2 {
		return nil
	}
	uses := map[string]int{}
	for _, r := range rows {
		for _, f := range r.Failures {
			uses[checkLabel(f)]++
		}
	}
	byKey := map[string]*failedCheck{}
	for _, r := range rows {
		for _, f := range r.Failures {
			key := checkLabel(f)
			if uses[key] == 1 {
				key = when(f.Require, "require ") + detail.KindOf(f.Check) + " …"
			}
			c := byKey[key]
			if c == nil {
				c = &failedCheck{name: checkLabel(f)}
				byKey[key] = c
				checks = append(checks, c)
			} else {
				c.name = key
			}
			c.samples += f.Count
			if len(c.cases) == 0 || c.cases[len(c.cases)-1] != r.Label {
				c.cases = append(c.cases, r.Label)
			}
		}
	}
	slices.SortStableFunc(checks, func(a, b *failedCheck) int { return b.samples - a.samples })
	return checks
}

// checkGrids returns the table of failures by check, if there is one.
func checkGrids(rows []row) []grid {
	checks := first(failedChecks(rows), mostExplained)
	if len(checks) == 0 {
		return nil
	}
	type item = *failedCheck
	g := listing[item]{noun: "check", label: func(c item) string { return c.name }, fields: []field[item]{
		{"cases", 0, func(c item) string { return fmt.Sprint(len(c.cases)) }},
		{"failed samples", 0, func(c item) string { return fmt.Sprint(c.samples) }},
	}}.grid("Failures by check", checks)
	for i, c := range checks {
		g.Rows[i].Hint = text.Some(c.cases, 4)
	}
	return []grid{g}
}

func (p *page) failedChecks(rows []row) {
	counts := mapped(shown(p, failedChecks(rows), mostChecks), func(c *failedCheck) string {
		return fmt.Sprintf("%d × %s in %s", c.samples, text.Clip(c.name, 60), text.Count(len(c.cases), "case"))
	})
	if len(counts) > 0 {
		p.say("Commonest failures: %s.", strings.Join(counts, "; "))
	}
}
