package approval

import (
	"context"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// ChecksStatus reports whether the case says which status it wants.
func ChecksStatus(c *suite.Case) bool {
	return slices.ContainsFunc(c.Checks(), func(spec check.Spec) bool { return spec.Kind == "status" })
}

// isStuck reports an agent that ran out of steps or time, which is no model to follow unless its case says so.
func isStuck(c *suite.Case, reply *sampler.Reply) bool {
	return !ChecksStatus(c) && strings.EqualFold(trajectory.Status(reply), trajectory.Timeout)
}

// leaveOutOfTrajectory also holds each sample that helped to set the case's
// trajectory to the one that the others give, as the scorer does for thresholds.
func (job rescoring) leaveOutOfTrajectory(ctx context.Context, s *suite.Suite) error {
	if len(job.Good) < 2 {
		return nil
	}
	type shape struct {
		status string
		steps  int
	}
	failures := map[shape][]runlog.Failure{}
	for i, good := range job.Good {
		key := shape{trajectory.Status(good.Reply), len(good.Reply.Steps)}
		if _, ok := failures[key]; !ok {
			others := repliesOf(slices.Concat(job.Good[:i], job.Good[i+1:]))
			missed, err := job.missedTrajectory(ctx, s, golden.NewTrajectory(others, Epsilon(s, job.Typed)), good.Reply)
			if err != nil {
				return err
			}
			failures[key] = missed
		}
		at, _ := slices.BinarySearchFunc(job.records, good.Index, func(r *runlog.Record, index int) int {
			return r.Sample - index
		})
		if r := job.records[at]; r.Outcome() == plan.Passed && len(failures[key]) > 0 {
			r.Failed = append(r.Failed, failures[key]...)
			r.Pass = new(false)
		}
	}
	return nil
}

// missedTrajectory returns the checks that a trajectory gives the case, and the reply misses.
func (job rescoring) missedTrajectory(
	ctx context.Context, s *suite.Suite, t *golden.Trajectory, reply *sampler.Reply,
) (missed []runlog.Failure, err error) {
	c := *job.Typed
	c.Goldens = job.Resolved.Goldens
	held, err := Resolved(s, &c, &golden.Baseline{Trajectories: map[string]*golden.Trajectory{c.Name: t}})
	if err != nil {
		return nil, err
	}
	for _, spec := range held.Assert {
		if !spec.Calibrated || !spec.NeedsTrajectory() {
			continue
		}
		test, err := check.Compile(spec, check.Env{})
		if err != nil {
			return nil, err
		}
		outcome, err := test(ctx, &check.Subject{Reply: *reply})
		if err != nil {
			return nil, err
		}
		if !outcome.OK {
			missed = append(missed, runlog.Failure{Check: spec.String(), Detail: outcome.Detail})
		}
	}
	return missed, nil
}
