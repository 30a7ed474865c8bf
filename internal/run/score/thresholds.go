package score

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// Resolve gives each of the suite's cases its adopted golden, its thresholds, and the checks that its
// goldens and its trajectory imply. It refuses a baseline made with other goldens, and a golden that its checks cannot
// use. b may be nil.
func Resolve(s *suite.Suite, b *golden.Baseline) error {
	if b == nil {
		b = &golden.Baseline{}
	}
	var stale []string
	for _, c := range s.Cases {
		holdToTrajectory(c, b.Trajectories[c.Name])
		calibrated := b.Cases[c.Name]
		if calibrated != nil && calibrated.Adopted != "" && len(c.Goldens) == 0 {
			c.Goldens = []string{calibrated.Adopted}
		}
		if err := refuseUnusableGoldens(c); err != nil {
			return err
		}
		c.Turns = slices.Clone(c.Turns) // other copies of the suite share them
		if !hasOldRules(c, b) {
			c.Provisional = len(c.Goldens)+len(PartTexts(c)) > 0 && b.Approvals[c.Name] == nil
			imply(c)
			applyParts(c, b.PartsOf(c.Name))
		}
		if err := resolveTurns(c); err != nil {
			return err
		}
		switch {
		case len(embeddedGoldens(c)) == 0:
			c.Threshold, c.ThresholdSource = 0, ""
		case ComparesFields(c):
			resolveProse(c)
		case calibrated != nil && !calibrated.Made(c.Goldens):
			stale = append(stale, text.Quote(c.Name))
		default:
			resolveSimilarity(c, b)
		}
		resolveContradiction(c, b.Contradictions[c.Name])
	}
	if len(stale) > 0 {
		return fmt.Errorf("%s was made with another golden for %s; %s",
			s.BaselinePath(), text.Some(stale, 5), calibrateAgain(s))
	}
	return nil
}

// refuseUnusableGoldens refuses a case whose checks could not be made on any output.
func refuseUnusableGoldens(c *suite.Case) error {
	const addOne = "add one, or run driftstat calibrate --adopt"
	name := text.Quote(c.Name)
	turnHasGolden := slices.ContainsFunc(c.Turns, func(t suite.Turn) bool { return len(t.Goldens) > 0 })
	if len(c.Goldens) == 0 && !turnHasGolden && c.ThresholdSource == suite.FromTest {
		return c.Pos.Errorf("the test %s sets a similarity but has no golden; %s", name, addOne)
	}
	for _, spec := range c.Checks() {
		switch {
		case spec.NeedsGolden() && len(c.Goldens) == 0:
			return c.Pos.Errorf("the test %s has a check that needs a golden; %s", name, addOne)
		case spec.FindsContradictions() && !spec.Implied:
			for _, reference := range spec.References(c.Goldens) {
				if !contradiction.English(reference) {
					return c.Pos.Errorf("no_contradiction reads only English, and the test %s holds outputs to %s; "+
						"use a rubric or golden_numbers instead", name, text.Quote(reference))
				}
			}
		case spec.Kind == "golden_fields":
			for _, g := range c.Goldens {
				if _, err := check.GoldenValue(spec, g); err != nil {
					return c.Pos.Errorf("the test %s has golden_fields, but %w; correct the golden, "+
						"or remove the check", name, err)
				}
			}
		}
	}
	return nil
}

// resolveTurns gives a conversation's earlier goldens the case's typed threshold, unless they have their own.
func resolveTurns(c *suite.Case) error {
	for i, turn := range earlierCases(c) {
		if err := refuseUnusableGoldens(turn); err != nil {
			return err
		}
		if len(embeddedGoldens(turn)) > 0 && c.Turns[i].Threshold == 0 && c.ThresholdTyped() {
			c.Turns[i].Threshold = c.Threshold
		}
	}
	return nil
}

// resolveSimilarity gives a case with goldens the first threshold that applies.
func resolveSimilarity(c *suite.Case, b *golden.Baseline) {
	calibrated, pooled := b.Cases[c.Name], b.Tasks[c.Task]
	switch {
	case c.ThresholdTyped():
	case calibrated != nil && len(calibrated.Similarities) > 0:
		c.Threshold, c.ThresholdSource = calibrated.Threshold, suite.FromCalibratedCase
		c.BluntThreshold = calibrated.WhyBlunt()
	case pooled != nil && hasOldRules(c, b):
		c.Threshold, c.ThresholdSource = pooled.Threshold, suite.FromCalibratedTask
		c.BluntThreshold = (&golden.Case{Bound: *pooled}).WhyBlunt()
	default:
		c.Threshold, c.ThresholdSource = golden.BuiltIn(c.Task), suite.FromBuiltIn
	}
}

// resolveProse gives a case with golden_fields the threshold for the prose that has no calibrated one.
// That of whole outputs will not do: their shared keys make them far more alike than their fields.
func resolveProse(c *suite.Case) {
	if !c.ThresholdTyped() {
		c.Threshold, c.ThresholdSource = golden.BuiltIn(c.Task), suite.FromBuiltIn
	}
}

// resolveContradiction gives the case its calibrated threshold, if that was made for its present texts.
func resolveContradiction(c *suite.Case, calibrated *golden.Contradiction) {
	spec, ok := calibratedCheck(c)
	switch {
	case !ok || calibrated == nil || !calibrated.Made(ContradictionTexts(c)):
	case calibrated.Off && spec.Implied:
		c.ContradictionThreshold = contradictionOff
	default:
		c.ContradictionThreshold = calibrated.Threshold
	}
}

// calibrateAgain says how to renew a baseline. The samples of the last calibration cost nothing, and
// are known to be good, which those of a later run are not.
func calibrateAgain(s *suite.Suite) string {
	command := "driftstat calibrate " + s.Path
	for _, log := range runlog.Newest(runlog.Folder) {
		measured := log.Command == "calibrate" || log.Command == "approve"
		whole := !log.Options.Filtered() && log.Options.Shard == ""
		if measured && whole && slices.Contains(log.Suites, runlog.SuiteLabel(s)) {
			return fmt.Sprintf("to use the stored samples, with no new call, run: %s --replay %s", command, log.Path)
		}
	}
	return fmt.Sprintf("run: %s; if the prompts are unchanged, add --replay with the log of a good run, "+
		"which makes no new call", command)
}
