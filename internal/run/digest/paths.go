package digest

import (
	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// Trajectories describes what an agent did in a case's counted samples.
type Trajectories struct {
	// Told says that some sample gave a step or a status. Otherwise the rest means nothing.
	Told  bool
	Steps measure.Summary
	// Statuses counts the first few that were given.
	Statuses     map[string]int
	All, Passing trajectory.Paths
}

const (
	mostStatuses = 20
	statusLength = 60
)

func (t *Trajectories) add(reply *sampler.Reply, passed bool) {
	t.Told = t.Told || trajectory.Told(reply)
	t.Steps.Add(float64(len(reply.Steps)))
	t.All.Add(reply.Steps)
	if passed {
		t.Passing.Add(reply.Steps)
	}
	if t.Statuses == nil {
		t.Statuses = map[string]int{}
	}
	status := text.Clip(trajectory.Status(reply), statusLength)
	if t.Statuses[status] > 0 || len(t.Statuses) < mostStatuses {
		t.Statuses[status]++
	}
}
