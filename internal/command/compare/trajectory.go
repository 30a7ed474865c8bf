package compare

import (
	"slices"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// listedPaths bounds each list of a TrajectoryChange.
const listedPaths = 10

func stepsOf(m match) (baseline, candidate measure.Summary) {
	before, after := &m.baseline().Digest.Trajectories, &m.candidate().Digest.Trajectories
	if !before.Told && !after.Told {
		return baseline, candidate
	}
	return before.Steps, after.Steps
}

func trajectoryChange(m match) *result.TrajectoryChange {
	steps := meanChange([]match{m}, false, plan.Confidence, stepsOf)
	if steps == nil {
		return nil
	}
	before, after := &m.baseline().Digest.Trajectories, &m.candidate().Digest.Trajectories
	return &result.TrajectoryChange{
		Steps: *steps, Appeared: pathsOnlyIn(after, before), Vanished: pathsOnlyIn(before, after),
	}
}

// pathsOnlyIn lists the commonest of own's paths that other is certain never to have taken.
func pathsOnlyIn(own, other *digest.Trajectories) []result.PathChange {
	changes := []result.PathChange{}
	if other.All.Incomplete {
		return changes
	}
	theirs := other.All.Commonest()
	for _, path := range own.All.Commonest() {
		same := func(their trajectory.Count) bool { return slices.Equal(their.Actions, path.Actions) }
		if len(changes) < listedPaths && !slices.ContainsFunc(theirs, same) {
			taken := stats.Count{Passes: path.Count, N: own.Steps.N}
			test := stats.CompareCase(stats.Count{N: other.Steps.N}, taken, plan.Confidence)
			changes = append(changes, result.PathChange{Actions: path.Actions, Count: path.Count, PValue: test.PRise})
		}
	}
	return changes
}
