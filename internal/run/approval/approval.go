// Package approval finds the approval that each case of a suite is held to. Where a case's checks have changed, it
// scores the approved outputs again. It reads baselines and writes nothing, and it never calls a target.
package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// Hold gives a suite's cases their thresholds and approvals. It loads the baseline, unless the suite has been
// given one. It refuses a run in which a case would silently lose its approval.
func Hold(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) (err error) {
	// A comparison holds its sides to each other, and needs only their thresholds.
	gates := setup.Header.Command != runlog.Compare
	if s.Baseline == nil {
		s.Baseline, err = LoadBaseline(s.Whole, s.Suite, s.Selected)
		if err != nil {
			return err
		}
	}
	if gates && s.Whole != nil {
		if err := refuseOrphans(setup.Given, s.Whole, s.Baseline); err != nil {
			return err
		}
	}
	KeepOldRules(setup, s.Suite)
	isApproved := s.Baseline != nil && len(s.Baseline.Approvals) > 0
	if isApproved {
		if err := renew(ctx, setup, s, gates); err != nil {
			return err
		}
	}
	if err := score.Resolve(s.Suite, s.Baseline); err != nil {
		return err
	}
	for _, c := range s.Suite.Cases {
		// A guessed threshold is as fair to one side of a comparison as to another.
		c.Provisional = c.Provisional && gates
	}
	if isApproved {
		assign(setup, s, gates)
	}
	return nil
}

// renew brings the approvals of the suite's changed cases up to date, in memory.
func renew(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun, gates bool) error {
	r := NewRenewal(s.Suite, s.Baseline)
	store := Command(setup.Given, s.Suite, "--from", FromApproved)
	switch {
	case setup.Previewing:
		r.Batches = nil
	case !slices.ContainsFunc(r.Batches, r.NeedsJudge):
	case !gates:
		r.Batches = slices.DeleteFunc(r.Batches, func(b *Batch) bool {
			if r.NeedsJudge(b) {
				r.Outdated[b.Typed.Name] = "it needs a judge"
			}
			return r.NeedsJudge(b)
		})
	case setup.Given.Shard != "" || setup.Options.MaxCost > 0 || setup.Delegating:
		return fmt.Errorf("%s has a changed rubric or judge, so the approved outputs must be judged again, "+
			"which is not done under --shard, --max-cost or Temporal; do it once, and commit the baseline: %s",
			s.Suite.Path, store)
	}
	if err := r.Run(ctx, setup.Options, nil); err != nil {
		return err
	}
	if calls := r.Judged(); calls > 0 {
		setup.Warn(warn.New(warn.StaleApproval, "judging the approved outputs again took %s, beside this run's own; "+
			"pay for that once, and commit the baseline: %s", text.Count(calls, "call"), store))
		keepResumedCounts(setup.Options.Resume, len(setup.Header.Suites), r)
	}
	s.Baseline = r.Baseline
	logs := &Logs{}
	return engine.Refuse(s.Suite.Cases, func(c *suite.Case) string {
		why, outdated := r.Outdated[c.Name]
		old := r.Baseline.Approvals[c.Name]
		switch {
		case !outdated:
			return ""
		case !gates || c.Gate == suite.Observed:
			delete(r.Baseline.Approvals, c.Name)
			return ""
		case why == NothingStored && logs.Of(old) != "":
			return fmt.Sprintf("has changed, and %s; renew it from its log, with no model call: %s", why, store)
		}
		return fmt.Sprintf("has changed, and %s; if the change is meant, approve it again: %s",
			why, Command(setup.Given, s.Suite, "--new"))
	})
}

// keepResumedCounts gives the renewed approvals the counts that a resumed log has
// for them, as a judge seldom gives all the same verdicts twice.
func keepResumedCounts(log string, suiteIndex int, r *Renewal) {
	if log == "" {
		return
	}
	logged, _ := runlog.ReadHeader(log) // resuming has read it before
	for _, b := range r.Batches {
		then, now := logged.Approval(suiteIndex, b.Typed.Name), r.Baseline.Approvals[b.Typed.Name]
		if then != nil && then.Digest == now.Digest && slices.Equal(then.Runs, now.Runs) {
			same := *then
			same.Outputs = now.Outputs
			r.Baseline.Approvals[b.Typed.Name] = &same
		}
	}
}

// assign gives each case its approval, and names those that have none.
func assign(setup *engine.Setup, s *engine.SuiteRun, gates bool) {
	s.Approvals = map[string]*golden.Approval{}
	for _, c := range s.Suite.Cases {
		switch approval := s.Baseline.Approvals[c.Name]; {
		case c.Gate == suite.Observed:
		case approval != nil:
			held := *approval
			held.Typical = cmp.Or(held.Typical, held.Outputs.Typical())
			s.Approvals[c.Name] = &held
			if c.HasCheck() && CriteriaOf(s.Suite, c).lacksTexts(held.Outputs) {
				s.Approvals[c.Name] = held.WithoutTexts()
			}
		case !gates:
		case c.Was != "":
			setup.WarnOf(s, warn.About(c.Name, warn.NotApproved,
				"neither it nor %s is approved, so it is held to its minimum; check the name after was:",
				text.Quote(c.Was)))
		default:
			setup.WarnOf(s, warn.About(c.Name, warn.NotApproved,
				"it is new, so it is held to its minimum; approve it: %s", Command(setup.Given, s.Suite, "--new")))
		}
	}
}

// Reference returns what a case is held to: the approval, unless that is nil, or else its minimum.
func Reference(c *suite.Case, approval *golden.Approval) plan.Reference {
	reference := plan.Reference{MinRate: c.MinPassRate}
	if approval != nil {
		reference.Approved = approval.Count()
		reference.ApprovedFirst = approval.First
		reference.ApprovedErrors = approval.Errors
	}
	return reference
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
	if len(c.Messages) == 0 && len(c.Vars) > 0 {
		_ = json.NewEncoder(sum).Encode(c.Vars) // they are JSON values
	}
	return fmt.Sprintf("%x", sum.Sum(nil))[:8]
}

// PromptChanged reports whether the case is known to send something else than when it was approved.
func PromptChanged(c *suite.Case, approval *golden.Approval) bool {
	return approval.Prompt != "" && approval.Prompt != PromptDigest(c)
}

// FilterFor returns a --filter that takes only the named case.
func FilterFor(s *suite.Suite, name string) string {
	filter := "^" + regexp.QuoteMeta(name) + "$"
	namesake := func(c *suite.Case) bool { return c.Name != name && strings.EqualFold(c.Name, name) }
	if slices.ContainsFunc(s.Cases, namesake) {
		return "(?-i)" + filter
	}
	return filter
}

// Command returns the command that approves the suite with the flags. Unless they make
// it draw nothing, it draws from the target that a run with the given settings did.
func Command(given settings.Settings, s *suite.Suite, flags ...string) string {
	words := append([]string{"driftstat", "approve", s.Path}, flags...)
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	if len(given.Targets) > 0 {
		add("--target", s.TargetName)
	}
	if !slices.Contains(flags, "--from") && !slices.Contains(flags, "--prune") {
		add("-p", given.Provider)
		add("-m", strings.Join(given.Models, ""))
		add("--replay", given.Replay)
	} else if s.Recording != "" && (slices.Contains(flags, "--prune") || slices.Contains(flags, FromApproved)) {
		add("--replay", given.Replay) // only that file names the suite's cases
	}
	return shellescape.QuoteCommand(words)
}
