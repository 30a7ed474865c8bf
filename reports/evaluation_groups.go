package reports

import (
	"fmt"
	"math"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/result"
)

// sortedGroups puts first those that fell furthest, and then the lowest.
func (e evaluation) sortedGroups() []result.Group {
	return worstFirst(e.Groups, groupStatus, func(g result.Group) float64 {
		if g.ApprovedRate == nil {
			return g.PassRate.Value - 1
		}
		return g.PassRate.Value - *g.ApprovedRate
	})
}

// groupStatus is empty unless a case of the group failed, as no gate judges a group.
func groupStatus(g result.Group) status {
	if g.Failed > 0 {
		return statusOf(result.Fail)
	}
	return status{rank: math.MaxInt32}
}

func (e evaluation) groupListing() listing[result.Group] {
	type item = result.Group
	return listing[item]{
		noun:  "group",
		label: func(g item) string { return g.Kind + " " + g.Name },
		fields: []field[item]{
			{"cases", 2, func(g item) string { return fmt.Sprint(g.Cases) }},
			{"failed", 0, func(g item) string { return blankIfZero(g.Failed) }},
			{"approved", 0, func(g item) string { return orBlank(g.ApprovedRate, phrase.Percent) }},
			{"rate", 0, func(g item) string { return phrase.Percent(g.PassRate.Value) }},
			{intervalName(e.Summary.PassRate), 1, func(g item) string { return interval("%.1f", g.PassRate, 100) }},
		},
	}
}

// groupGrids puts the worst few groups that have a failed case before the list of cases, and the others after it.
func (e evaluation) groupGrids() (grids []grid) {
	groups := e.sortedGroups()
	leading := min(mostGroups, len(where(groups, func(g result.Group) bool { return g.Failed > 0 })))
	if leading > 0 {
		grids = append(grids, e.groupGrid("Tasks and tags with a failed case", groups[:leading]))
	}
	if leading < len(groups) {
		others := e.groupGrid(phrase.Capitalised(when(leading > 0, "other ")+"tasks and tags"), groups[leading:])
		others.AfterCases = true
		grids = append(grids, others)
	}
	return grids
}

func (e evaluation) groupGrid(title string, groups []result.Group) grid {
	g := e.groupListing().grid(title, groups)
	for i, group := range groups {
		g.Rows[i].Status.Tone = groupStatus(group).Tone
		g.Rows[i].Plot = newIntervalPlot(group.PassRate, orNaN(group.ApprovedRate))
	}
	return g
}

// printFallenGroups says such as "task billing: 100% → 20%" of each group that is clearly down.
func (e evaluation) printFallenGroups(p *page) {
	fallen := where(e.sortedGroups(), func(g result.Group) bool {
		return g.Cases > 1 && (g.Failed > 0 || g.PassRate.High < orNaN(g.ApprovedRate))
	})
	p.gap()
	for _, g := range shown(p, fallen, mostGroups) {
		rate := joined(" → ", orBlank(g.ApprovedRate, phrase.WholePercent), phrase.WholePercent(g.PassRate.Value))
		p.say("%s %s: %s (%s), %d of %d cases failed",
			g.Kind, g.Name, rate, rateInterval(g.PassRate), g.Failed, g.Cases)
	}
}
