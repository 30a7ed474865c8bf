package eval

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// checkJudge returns a finished run's final result. If a judge's grades have failed it, it asks whether
// it was the judge that changed, and logs the answer, so that a report on the log need not ask again.
func checkJudge(
	ctx context.Context, options settings.Options, run *engine.Run, r *result.Result,
) (*result.Result, error) {
	suspects := summary.JudgeSuspects(r, run)
	if len(suspects) == 0 || run.Unfinished() || r.Judge != nil && r.Judge.Skipped == "" {
		return r, nil
	}
	checked := &result.JudgeCheck{RunSamples: r.Summary.Samples}
	var account digest.Account
	var fault error
	for _, s := range run.Suites {
		if len(suspects[s]) == 0 {
			continue
		}
		if wouldOverspend(options, r) {
			fault = errors.New("that could take the run past --max-cost")
			break
		}
		grades, err := regrade(ctx, options, s, suspects[s], &account)
		checked.Grades = append(checked.Grades, grades...)
		fault = cmp.Or(fault, err)
	}
	checked.Changed = slices.ContainsFunc(checked.Grades, func(g result.Regrade) bool { return g.Changed })
	checked.Spend = digest.Spend(&account).Judge
	if len(checked.Grades) == 0 {
		checked.Skipped = text.Clip(cmp.Or(fault, errors.New("no approved output could be graded")).Error(), 300)
	}
	run.Header.JudgeCheck = checked
	return summary.Of(run), logJudgeCheck(run.Path, checked)
}

// wouldOverspend takes each further grading to cost what one of the run's samples did.
func wouldOverspend(options settings.Options, r *result.Result) bool {
	if options.MaxCost == 0 || r.Spend.Judge == nil || r.Spend.Judge.CostUSD == nil {
		return false
	}
	grading := *r.Spend.Judge.CostUSD
	spent := grading + *cmp.Or(r.Spend.CostUSD, new(0.0))
	return spent+approval.MostRegraded*grading/float64(r.Summary.Samples) > options.MaxCost
}

// regrade has the judge grade approved outputs of the suspects again.
func regrade(
	ctx context.Context, options settings.Options, s *engine.SuiteRun, suspects []*engine.CaseRun,
	account *digest.Account,
) ([]result.Regrade, error) {
	part, baseline := *s.Suite, s.Baseline
	// A log holds neither the judge's key nor the approved outputs, so merge and fetch read the suite for them.
	if s.Whole == nil {
		file, err := suite.Load(s.Suite.Path)
		if err != nil {
			return nil, err
		}
		if baseline, err = approval.LoadBaseline(file); err != nil {
			return nil, err
		}
		engine.DefaultJudge(file, file.Target)
		if file.Judge.Provider != part.Judge.Provider {
			return nil, errors.New("the suite no longer names the judge that the run had")
		}
		part.Judge.Config, part.Embedder = file.Judge.Config, file.Embedder
	}
	part.Cases = nil
	stored := map[string]golden.Samples{}
	for _, c := range suspects[:min(len(suspects), approval.MostRegraded)] {
		part.Cases = append(part.Cases, c.Case)
		stored[c.Case.Name] = outputsOf(c, baseline)
	}
	return approval.Regrade(ctx, options, &part, baseline, stored, account)
}

// outputsOf returns a case's approved samples with their text, as far as that is stored. baseline may be nil.
func outputsOf(c *engine.CaseRun, baseline *golden.Baseline) golden.Samples {
	if c.Approval.Outputs.HasReplies() || baseline == nil {
		return c.Approval.Outputs
	}
	if filed := baseline.Approvals[c.Case.Name]; filed != nil && filed.Digest == c.Approval.Digest {
		return filed.Outputs
	}
	return c.Approval.Outputs
}

// logJudgeCheck passes over a log that is not kept, such as /dev/null.
func logJudgeCheck(path string, checked *result.JudgeCheck) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	log, _, err := runlog.Reopen(path)
	if err != nil {
		return err
	}
	return cmp.Or(log.Amend(runlog.Amendment{JudgeCheck: checked}), log.Close())
}
