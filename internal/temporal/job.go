package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// A job is all that workers and a later fetch need to know of a run.
// Its ${VAR}s are unexpanded.
type job struct {
	Header *runlog.Header
	// Baselines has an entry, perhaps nil, for each suite.
	Baselines []*golden.Baseline
	// Cases gives, for each of the scheduler's cases, its place among all the
	// header's. A shard's scheduler has only some of them.
	Cases []int
	// Resumes is the log that the run finishes, if any.
	Resumes string
	// Scheduled says that the job is run many times, so the header's time is not the run's.
	Scheduled bool
	// Most is the most samples that the run can count.
	Most int
}

// newJob describes a delegated run. It refuses one that would put a secret in Temporal's history.
func newJob(run *engine.Run, resumes string) (*job, error) {
	j := &job{Header: run.Header, Resumes: resumes}
	for _, s := range run.Suites {
		if err := refuseSecrets(s.Suite); err != nil {
			return nil, err
		}
		j.Baselines = append(j.Baselines, thresholdsOf(s.Baseline))
	}
	places := map[runlog.Key]int{}
	for place, key := range headerKeys(run.Header) {
		places[key] = place
	}
	states, keys := run.States()
	if slices.ContainsFunc(states, func(c *plan.Case) bool { return c.Rule.Old != nil }) {
		return nil, fmt.Errorf("%s has a rule of an earlier release, which workers cannot follow; "+
			"finish it with driftstat eval --resume", resumes)
	}
	for _, key := range keys {
		j.Cases = append(j.Cases, places[key])
	}
	j.Most = plan.NewScheduler(states).Remaining()
	return j, nil
}

// thresholdsOf leaves out the approvals, which the header has already. It returns nil for nil.
func thresholdsOf(baseline *golden.Baseline) *golden.Baseline {
	if baseline == nil {
		return nil
	}
	thresholds := baseline.Clone()
	clear(thresholds.Approvals)
	return thresholds
}

func refuseSecrets(s *suite.Suite) error {
	for _, service := range services(s) {
		config, _ := json.Marshal(service.Config)
		if strings.Contains(string(config), secret.Mask) {
			return service.Pos.Errorf("a secret is typed in the config, and Temporal's history would keep it: %s\n"+
				"write ${NAME} in its place, and export NAME on the workers", config)
		}
	}
	return nil
}

func services(s *suite.Suite) []suite.Service { return []suite.Service{s.Target, s.Judge, s.Embedder} }

// headerKeys returns the key of each of the header's cases, suite by suite.
func headerKeys(h *runlog.Header) (keys []runlog.Key) {
	for i, s := range h.Suites {
		for _, c := range s.Cases {
			keys = append(keys, runlog.Key{Suite: i, Case: c.Name})
		}
	}
	return keys
}

// keys returns the key of each case, by its number in the scheduler.
func (j *job) keys() []runlog.Key {
	all := headerKeys(j.Header)
	keys := make([]runlog.Key, len(j.Cases))
	for number, place := range j.Cases {
		keys[number] = all[place]
	}
	return keys
}

// validate refuses a job that this build would misread.
func (j *job) validate() error {
	h := j.Header
	if h == nil || h.Format > runlog.Format || h.Command != runlog.Eval {
		return errors.New("the run is not in a form that this driftstat-temporal knows; " + sameRelease)
	}
	return nil
}
