package approval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
)

// oldDigest is what a baseline of format 2 has in place of a resolved case's [Criteria]. Its form must not change.
func oldDigest(s *suite.Suite, c *suite.Case) string {
	type checks struct {
		Goldens   []string     `json:"goldens,omitempty"`
		Assert    []check.Spec `json:"assert,omitempty"`
		Require   []check.Spec `json:"require,omitempty"`
		Threshold float64      `json:"threshold,omitempty"`
	}
	judged := struct {
		checks
		Turns         []checks          `json:"turns,omitempty"`
		Contradiction float64           `json:"contradiction,omitempty"`
		Embedder      string            `json:"embedder,omitempty"`
		TimeoutFails  bool              `json:"timeout_fails,omitempty"`
		OnError       suite.ErrorPolicy `json:"on_error,omitempty"`
		Judge         string            `json:"judge,omitempty"`
		Context       []string          `json:"context,omitempty"`
	}{
		checks:        checks{c.Goldens, oldSpecs(c.Assert), oldSpecs(c.Require), c.Threshold},
		Contradiction: c.ContradictionThreshold,
		TimeoutFails:  c.TimeoutFails, OnError: c.OnError,
	}
	pooled := c.ThresholdSource == suite.FromCalibratedTask || c.ThresholdSource == suite.FromBuiltIn
	if pooled && !score.ComparesFields(c) {
		judged.Threshold = 0
	}
	for _, turn := range c.Turns {
		before := checks{turn.Goldens, oldSpecs(turn.Assert), oldSpecs(turn.Require), turn.Threshold}
		judged.Turns = append(judged.Turns, before)
	}
	if len(c.Goldens) > 0 {
		judged.Embedder = s.Embedder.Model
	}
	if !s.JudgeIsTarget && slices.ContainsFunc(c.AllChecks(), check.Spec.NeedsJudge) {
		judged.Judge = s.Judge.Model
	}
	if slices.ContainsFunc(c.AllChecks(), check.Spec.SeesContext) {
		judged.Context = c.Context
	}
	data, _ := json.Marshal(judged) // these types always encode
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}

// oldSpecs returns the checks without what format 2 did not know of them.
func oldSpecs(specs []check.Spec) []check.Spec {
	old := slices.Clone(specs)
	for i := range old {
		old[i].Script = ""
		if old[i].WholeWord != nil && !*old[i].WholeWord {
			old[i].WholeWord = nil
		}
	}
	return old
}

// KeepOldRules readies the suites' cases to finish a log of format 1 or 2, if the run resumes one.
func KeepOldRules(setup *engine.Setup, suites ...*suite.Suite) {
	if setup.Options.Resume == "" {
		return
	}
	if logged, _ := runlog.ReadHeader(setup.Options.Resume); logged == nil || logged.Format >= runlog.Format {
		return
	}
	for _, s := range suites {
		for _, c := range s.Cases {
			c.OldRules = true
			c.Assert, c.Require = oldSpecs(c.Assert), oldSpecs(c.Require)
			c.Turns = slices.Clone(c.Turns)
			for i, turn := range c.Turns {
				c.Turns[i].Assert, c.Turns[i].Require = oldSpecs(turn.Assert), oldSpecs(turn.Require)
			}
		}
	}
}
