package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/result"
)

// groupsOf rolls the cases up by task, and then by tag, each in order of name. judged holds their results.
func groupsOf(cases []*engine.CaseRun, judged []result.CaseResult) []result.Group {
	failed := map[*engine.CaseRun]bool{}
	byTask := map[string][]*engine.CaseRun{}
	byTag := map[string][]*engine.CaseRun{}
	for place, c := range cases {
		failed[c] = judged[place].Verdict == result.Fail
		if c.Case.Task != "" {
			byTask[c.Case.Task] = append(byTask[c.Case.Task], c)
		}
		for i, tag := range c.Case.Tags {
			if !slices.Contains(c.Case.Tags[:i], tag) {
				byTag[tag] = append(byTag[tag], c)
			}
		}
	}
	groups := []result.Group{}
	for _, name := range slices.Sorted(maps.Keys(byTask)) {
		groups = append(groups, newGroup("task", name, byTask[name], failed))
	}
	for _, name := range slices.Sorted(maps.Keys(byTag)) {
		groups = append(groups, newGroup("tag", name, byTag[name], failed))
	}
	return groups
}

func newGroup(kind, name string, cases []*engine.CaseRun, failed map[*engine.CaseRun]bool) result.Group {
	group := result.Group{Kind: kind, Name: name, Cases: len(cases), PassRate: meanRate(cases)}
	approved := 0
	var rates float64
	for _, c := range cases {
		if failed[c] {
			group.Failed++
		}
		if c.Rule.IsApproved() {
			approved++
			rates += cmp.Or(c.Rule.ApprovedFirst, c.Rule.Approved).Rate() // a top-up would flatter the mean
		}
	}
	if approved == len(cases) {
		group.ApprovedRate = new(rates / float64(approved))
	}
	return group
}
