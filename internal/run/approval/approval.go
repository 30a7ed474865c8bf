// Package approval finds the approval that each case of a suite is held to. It reads baselines, and writes nothing.
package approval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// ChecksChanged says what another [Digest] means.
const ChecksChanged = "its checks, golden, threshold, judge or context changed"

// Digest stands for all that decides whether a sample of a resolved
// case passes. It leaves out the prompt and the model, which are what an
// approval is there to test. Baselines store it, so its form must not change.
func Digest(s *suite.Suite, c *suite.Case) string {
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
		checks:        checks{c.Goldens, c.Assert, c.Require, c.Threshold},
		Contradiction: c.ContradictionThreshold,
		TimeoutFails:  c.TimeoutFails, OnError: c.OnError,
	}
	// A pooled threshold moves with the other cases. It is left only to a case
	// that had no good sample, whose rate no threshold could change.
	pooled := c.ThresholdSource == suite.FromCalibratedTask || c.ThresholdSource == suite.FromBuiltIn
	if pooled && !score.ComparesFields(c) {
		judged.Threshold = 0
	}
	for _, turn := range c.Turns {
		judged.Turns = append(judged.Turns, checks{turn.Goldens, turn.Assert, turn.Require, turn.Threshold})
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

// PromptDigest stands for what a case sends to its target.
func PromptDigest(c *suite.Case) string {
	sum := sha256.New()
	for _, m := range c.Messages {
		_, _ = fmt.Fprintf(sum, "%q %q\n", m.Role, m.Content)
	}
	for _, turn := range c.Turns {
		_, _ = fmt.Fprintf(sum, "%q\n", turn.Prompt)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))[:8]
}

// PromptChanged reports whether the case is known to send something else than when it was approved.
func PromptChanged(c *suite.Case, approval *golden.Approval) bool {
	return approval.Prompt != "" && approval.Prompt != PromptDigest(c)
}

// LoadBaseline reads the suite's baseline, or returns nil if it has none. A case
// that was renamed gets the entries of its former name.
func LoadBaseline(s *suite.Suite) (*golden.Baseline, error) {
	baseline, err := golden.Load(s.BaselinePath())
	if baseline == nil {
		return nil, err
	}
	FollowRenames(baseline, s)
	if !s.OwnsApprovals() {
		baseline.Approvals = nil
	}
	return baseline, nil
}

// FollowRenames moves the baseline's entries to the names that the suite's cases have now.
func FollowRenames(baseline *golden.Baseline, s *suite.Suite) {
	for _, c := range s.Cases {
		if c.Was != "" {
			baseline.Rename(c.Was, c.Name)
		}
	}
}

// Apply finds the approvals that the suite's resolved cases are held to.
func Apply(b *engine.Setup, s *engine.SuiteRun) {
	if s.Baseline == nil || len(s.Baseline.Approvals) == 0 {
		return
	}
	s.Approvals = map[string]*golden.Approval{}
	logs := &Logs{}
	for _, c := range s.Suite.Cases {
		if c.Gate != suite.Adaptive {
			continue
		}
		switch approval := s.Baseline.Approvals[c.Name]; {
		case approval == nil && c.Was != "":
			b.WarnOf(s, warn.About(c.Name, warn.NotApproved,
				"neither it nor %s is approved, so it is held to its minimum; check the name after was:",
				text.Quote(c.Was)))
		case approval == nil:
			b.WarnOf(s, warn.About(c.Name, warn.NotApproved,
				"it is new, so it is held to its minimum; approve it with %s --filter NAME",
				ApproveCommand(s.Suite)))
		case approval.Digest != Digest(s.Suite, c):
			b.WarnOf(s, warn.About(c.Name, warn.StaleApproval,
				ChecksChanged+" since it was approved, so it is held to its minimum; %s",
				logs.Renewal(s.Suite, c, approval)))
		default:
			s.Approvals[c.Name] = approval
		}
	}
}

// Reference returns what a case is held to: the approval, unless that is nil, or else its minimum.
func Reference(c *suite.Case, approval *golden.Approval) plan.Reference {
	reference := plan.Reference{MinRate: c.MinPassRate}
	if approval != nil {
		reference.Approved = approval.Count()
	}
	return reference
}

// RefuseChangedGoldens refuses a suite whose approved cases have thresholds
// that were made for other goldens, and says how to renew both at once.
func RefuseChangedGoldens(s *engine.SuiteRun) error {
	if s.Baseline == nil {
		return nil
	}
	logs := &Logs{}
	return engine.Refuse(s.Suite.Cases, func(c *suite.Case) string {
		approval, calibrated := s.Baseline.Approvals[c.Name], s.Baseline.Cases[c.Name]
		if approval == nil || calibrated == nil || len(c.Goldens) == 0 || score.ComparesFields(c) {
			return ""
		}
		if calibrated.Made(c.Goldens) {
			return ""
		}
		return "was approved with another golden; " + logs.Renewal(s.Suite, c, approval)
	})
}
