package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// A side is one of the things that are compared: a model, a target, or a
// stored run.
type side struct {
	// Names are the ways to call it, the most telling first. Some may be "".
	Names []string
	// Cases are those that it has, or was to have, samples of.
	Cases    []*sideCase
	CutShort bool
	Warnings []warn.Warning

	// run holds suites, and perhaps other sides too.
	run    *engine.Run
	suites []*engine.SuiteRun
}

// A sideCase is one case on one side.
type sideCase struct {
	Suite string
	Name  string
	// Samples counts its passes and failures.
	Samples int
	// HiddenErrors counts the faults that may have stood in for bad answers.
	HiddenErrors int
	// Checks is a hash of all that the samples were held to, and Goldens of the
	// goldens alone. Each is "" if there are none, or they are unknown.
	Checks  string
	Goldens string
	// Missed names the checks that any sample missed.
	Missed     []string
	Similarity moments
	Agent      agentFacts
	Documents  *digest.Documents
	// DocumentsUnknown says that they were too many to store. Otherwise nil means that there were none.
	DocumentsUnknown bool

	run *engine.CaseRun
}

func newSide(run *engine.Run, suites []*engine.SuiteRun) *side {
	s := &side{Names: namesOf(run, suites[0]), CutShort: run.CutShort, run: run, suites: suites}
	if len(suites) == len(run.Suites) {
		s.Warnings = slices.Clone(run.Warnings)
	}
	for _, part := range suites {
		part.RecallBaseline()
		for _, c := range part.Cases {
			if c.Tally.Next() > 0 || c.Unfinished() {
				s.Cases = append(s.Cases, newSideCase(part.Suite.Name, c))
			}
		}
		s.Warnings = append(s.Warnings, summary.SampleWarnings(run, part)...)
		if part.StoppedEarly && run.Race() == nil {
			s.Warnings = append(s.Warnings, summary.Approximate(run))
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

func newSideCase(suiteName string, c *engine.CaseRun) *sideCase {
	s := &sideCase{
		Suite: suiteName, Name: c.Case.Name, Samples: c.Tally.N, HiddenErrors: c.HiddenErrors(),
		Similarity: momentsOf(c.Digest.Measures.Of(measure.Similarity)), Agent: agentFactsOf(&c.Digest.Trajectories), run: c,
	}
	if len(c.Case.Goldens) > 0 {
		s.Goldens = hashOf(c.Case.Goldens)
	}
	if c.Case.HasCheck() {
		// Concat makes an empty list and a missing one alike.
		s.Checks = hashOf(s.Goldens, c.Case.Threshold, slices.Concat(c.Case.Assert), slices.Concat(c.Case.Require),
			turnChecks(c.Case))
	}
	for _, group := range c.Digest.Failures {
		s.Missed = append(s.Missed, group.Check)
	}
	slices.Sort(s.Missed)
	if len(c.Digest.Documents.Seen) > 0 {
		s.Documents = &c.Digest.Documents
	}
	return s
}

func turnChecks(c *suite.Case) (checks []any) {
	for _, turn := range c.Turns {
		checks = append(checks, slices.Concat(turn.Goldens), slices.Concat(turn.Assert), slices.Concat(turn.Require))
	}
	return checks
}

func hashOf(values ...any) string {
	encoded, _ := json.Marshal(values) // parts of a log's header, which is JSON too
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// followRenames gives an older side's cases the names that a newer one says they have now.
func followRenames(older, newer *side) {
	now := map[string]string{}
	for _, c := range newer.Cases {
		if was := c.run.Case.Was; was != "" {
			now[was] = c.Name
		}
	}
	has := map[string]bool{}
	for _, c := range older.Cases {
		has[c.Name] = true
	}
	for _, c := range older.Cases {
		if name := now[c.Name]; name != "" && !has[name] {
			c.Name = name
		}
	}
}

func runsOf(cases []*sideCase) []*engine.CaseRun {
	runs := make([]*engine.CaseRun, len(cases))
	for i, c := range cases {
		runs[i] = c.run
	}
	return runs
}

// namesOf returns a side's Names.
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
	for kind := range sides[0].Names {
		for i, s := range sides {
			names[i] = ""
			if kind < len(s.Names) {
				names[i] = s.Names[kind]
			}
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
		first := slices.IndexFunc(s.Names, func(name string) bool { return name != "" })
		names[i] = fmt.Sprintf("%s (%d)", s.Names[first], i+1)
	}
	return names
}

// sideWarnings lists what is amiss with each side's samples, under its label.
// A warning that every side raises is given once, for none of them.
func sideWarnings(sides []*side, labels []string, cases int) []result.Warning {
	warnings := []result.Warning{}
	if run := sides[0].run; run != nil && run == sides[1].run {
		warnings = summary.Publish(run.Warnings, cases)
	}
	each := make([][]result.Warning, len(sides))
	raisedBy := map[result.Warning]int{}
	for i, s := range sides {
		each[i] = summary.Publish(s.Warnings, cases)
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
