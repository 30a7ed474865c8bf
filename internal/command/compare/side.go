package compare

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// A side is one of the things that are compared: a model, a target, or a stored run.
type side struct {
	// names are the ways to call it, the most telling first. Some may be "".
	names []string
	// cases are those that it has, or was to have, samples of.
	cases    []*sideCase
	warnings []warn.Warning
	// run holds suites, and perhaps other sides too.
	run    *engine.Run
	suites []*engine.SuiteRun
}

// A sideCase is one case on one side.
type sideCase struct {
	*engine.CaseRun
	suite *suite.Suite
	// name is the one that it is matched by.
	name string
	// checks are the keys of all that its samples were held to. They are nil if that is unknown.
	checks []string
}

func newSide(run *engine.Run, suites []*engine.SuiteRun) *side {
	s := &side{names: namesOf(run, suites[0]), run: run, suites: suites}
	if len(suites) == len(run.Suites) {
		s.warnings = slices.Clone(run.Warnings)
	}
	knowsChecks := run.Source == nil || run.Source.IsLog() || run.Rescored
	for _, part := range suites {
		part.RecallBaseline()
		for _, c := range part.Cases {
			if c.Tally.Next() == 0 && !c.Unfinished() {
				continue
			}
			own := &sideCase{CaseRun: c, suite: part.Suite, name: c.Case.Name}
			if knowsChecks {
				own.checks = approval.CriteriaOf(part.Suite, c.Case).Keys()
			}
			s.cases = append(s.cases, own)
		}
		s.warnings = append(s.warnings, summary.SampleWarnings(run, part)...)
		if part.StoppedEarly && run.Race() == nil {
			s.warnings = append(s.warnings, summary.Approximate(run))
		}
	}
	return s
}

// sidesOf returns a side for each suite of a comparison's run.
func sidesOf(run *engine.Run) []*side {
	sides := make([]*side, len(run.Suites))
	for i := range run.Suites {
		sides[i] = newSide(run, run.Suites[i:i+1])
	}
	return sides
}

// followRenames gives an older side's cases the names that a newer one says they have now.
func followRenames(older, newer *side) {
	now := map[string]string{}
	for _, c := range newer.cases {
		if was := c.Case.Was; was != "" {
			now[was] = c.name
		}
	}
	has := map[string]bool{}
	for _, c := range older.cases {
		has[c.name] = true
	}
	for _, c := range older.cases {
		if name := now[c.name]; name != "" && !has[name] {
			c.name = name
		}
	}
}

func runsOf(cases []*sideCase) []*engine.CaseRun {
	runs := make([]*engine.CaseRun, len(cases))
	for i, c := range cases {
		runs[i] = c.CaseRun
	}
	return runs
}

// namesOf returns a side's names.
func namesOf(run *engine.Run, first *engine.SuiteRun) []string {
	_, choice := runlog.SplitChoice(run.Path)
	s := first.Suite
	both := ""
	if s.TargetName != "" && s.Target.Model != "" {
		both = s.TargetName + "/" + s.Target.Model
	}
	file := strings.TrimSuffix(filepath.Base(run.Path), ".jsonl")
	return []string{choice, s.TargetName, s.Target.Model, file, run.Path, s.Name, s.Path, both}
}

// sideNames returns the most telling names that tell all the sides apart.
func sideNames(sides []*side) []string {
	names := make([]string, len(sides))
	for kind := range sides[0].names {
		for i, s := range sides {
			names[i] = s.names[kind]
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(names)))
		if len(distinct) == len(sides) && distinct[0] != "" {
			return names
		}
	}
	if len(sides) == 2 {
		return []string{"baseline", "candidate"}
	}
	for i, s := range sides {
		first := slices.IndexFunc(s.names, func(name string) bool { return name != "" })
		names[i] = fmt.Sprintf("%s (%d)", s.names[first], i+1)
	}
	return names
}

// sideWarnings lists what is amiss with each side's samples, under its label.
// A warning that every side raises is given once, for none of them.
func sideWarnings(sides []*side, labels []string, cases int) []result.Warning {
	warnings := []result.Warning{}
	if run := sides[0].run; run == sides[1].run {
		warnings = summary.Publish(run.Warnings, cases)
	}
	each := make([][]result.Warning, len(sides))
	raisedBy := map[result.Warning]int{}
	for i, s := range sides {
		each[i] = summary.Publish(s.warnings, cases)
		for _, w := range each[i] {
			raisedBy[w]++
		}
	}
	for i := range sides {
		for _, w := range each[i] {
			switch {
			case raisedBy[w] < len(sides):
				w.Side = labels[i]
				warnings = append(warnings, w)
			case i == 0:
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}
