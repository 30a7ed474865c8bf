package compare

import (
	"math"
	"slices"

	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// listedPaths bounds each list of a TrajectoryChange.
const listedPaths = 10

// agentFacts describe what an agent did in one side's samples of a case.
type agentFacts struct {
	// Told says that some sample gave a step or a status.
	Told  bool    `json:"told,omitempty"`
	Steps moments `json:"steps"`
	// Paths has the commonest first. Incomplete says that some did not fit.
	Paths      []takenPath `json:"paths"`
	Incomplete bool        `json:"incomplete,omitempty"`
	// Usual is the commonest path of the passing samples.
	Usual []string `json:"usual"`
}

type takenPath struct {
	Actions []string `json:"actions"`
	Count   int      `json:"count"`
}

func agentFactsOf(seen *digest.Trajectories) agentFacts {
	facts := agentFacts{
		Told: seen.Told, Steps: momentsOf(seen.Steps), Incomplete: seen.All.Incomplete, Usual: seen.Passing.Usual(),
	}
	for _, path := range seen.All.Commonest() {
		facts.Paths = append(facts.Paths, takenPath{path.Actions, path.Count})
	}
	return facts
}

func (a agentFacts) valid() bool {
	impossible := func(path takenPath) bool { return path.Count < 1 || path.Count > a.Steps.N }
	return a.Steps.N >= 0 && a.Steps.N <= math.MaxInt32 && !slices.ContainsFunc(a.Paths, impossible)
}

// lacks reports whether it is certain that no sample took the path.
func (a agentFacts) lacks(actions []string) bool {
	same := func(path takenPath) bool { return slices.Equal(path.Actions, actions) }
	return !a.Incomplete && !slices.ContainsFunc(a.Paths, same)
}

func stepsOf(p pair) (baseline, candidate moments) {
	if !p.baseline.Agent.Told && !p.candidate.Agent.Told {
		return moments{}, moments{}
	}
	return p.baseline.Agent.Steps, p.candidate.Agent.Steps
}

func trajectoryChange(p pair) *result.TrajectoryChange {
	steps := meanChange([]pair{p}, false, stepsOf)
	if steps == nil {
		return nil
	}
	return &result.TrajectoryChange{
		Steps:    *steps,
		Appeared: pathsOnlyIn(p.candidate.Agent, p.baseline.Agent),
		Vanished: pathsOnlyIn(p.baseline.Agent, p.candidate.Agent),
	}
}

func pathsOnlyIn(own, other agentFacts) []result.PathChange {
	changes := []result.PathChange{}
	for _, path := range own.Paths {
		if len(changes) < listedPaths && other.lacks(path.Actions) {
			taken := stats.Count{Passes: path.Count, N: own.Steps.N}
			test := stats.CompareCase(stats.Count{N: other.Steps.N}, taken, plan.Confidence)
			changes = append(changes, result.PathChange{Actions: path.Actions, Count: path.Count, PValue: test.PRise})
		}
	}
	return changes
}
