package history

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// shardSpan is how long after a night's first shard another may start.
const shardSpan = 12 * time.Hour

// A historyReader takes runs oldest first, and keeps only counts and the places of failures.
type historyReader struct {
	options settings.Options
	takes   func(*suite.Case) bool
	// unselected says that the options left a case out.
	unselected bool
	// unread says that a file which may be of the latest night could not be read.
	unread bool
	nights []*night
	cases  []*caseTrail
	suites map[string]*suiteTrail
	// merged holds a hash of each case's samples in every log that is not a shard's.
	merged map[uint64]bool
	// gated marks the files of other tools' results that have been met, each with its shard.
	gated    map[[2]string]bool
	warnings []warn.Warning
}

type night struct {
	result.Night
	logs  []runlog.Listing
	rates []stats.CaseRate
}

// A caseTrail is one case over the nights.
type caseTrail struct {
	suite  *suiteTrail
	name   string
	nights []*observation
}

func newHistoryReader(options settings.Options) (*historyReader, error) {
	takes, err := options.Settings().Selector()
	return &historyReader{
		options: options, takes: takes,
		suites: map[string]*suiteTrail{}, merged: map[uint64]bool{},
		gated: map[[2]string]bool{},
	}, err
}

func (r *historyReader) take(log runlog.Listing, run *runSummary) {
	for _, s := range run.Suites {
		// Another tool's results are new evidence the first time that they are gated.
		if key := [2]string{s.Suite.Recording, log.Options.Shard}; s.Suite.Recording != "" {
			s.Replayed = r.gated[key]
			r.gated[key] = true
		}
	}
	observed := r.observe(run)
	index := r.nightOf(log)
	added := false
	trails := r.trailsOf(run)
	for i, s := range run.Suites {
		trail := trails[i]
		trail.followRenames(s.Suite)
		// A shard adds nothing to the merged log that holds its samples.
		fresh := slices.DeleteFunc(slices.Clone(s.Cases), func(c *caseSummary) bool {
			return observed[c] == nil || log.Options.Shard != "" && r.merged[c.Hash] || trail.cases[c.of.Name].has(index)
		})
		if len(fresh) == 0 {
			continue
		}
		if index == len(r.nights) {
			r.nights = append(r.nights, newNight(log, run))
		}
		trail.note(index, s, log.Options.Filtered())
		r.nights[index].addSuite(trail.label, s)
		for _, c := range fresh {
			r.add(trail, index, c, observed[c])
			if log.Options.Shard == "" {
				r.merged[c.Hash] = true
			}
		}
		added = true
	}
	// A run that stopped before any sample is a night of outage. A copy of a finished one says nothing.
	if run.Unfinished && index == len(r.nights) && !r.unselected {
		r.nights = append(r.nights, newNight(log, run))
		for i, s := range run.Suites {
			r.nights[index].addSuite(trails[i].label, s)
		}
		added = true
	}
	stopped := run.Unfinished && (added || index == len(r.nights))
	if stopped || added {
		noteEnding(trails, run, stopped)
	}
	if index == len(r.nights) {
		return
	}
	n := r.nights[index]
	n.logs = append(n.logs, log)
	if added {
		n.Logs = append(n.Logs, run.Log)
		r.warnings = append(r.warnings, run.warnings...)
		if stopped {
			n.heed(result.Error)
		} else {
			r.judgeSuites(index, log, run, trails)
		}
	}
}

// noteEnding keeps whether the latest run of each suite was finished.
func noteEnding(trails []*suiteTrail, run *runSummary, stopped bool) {
	for _, trail := range trails {
		trail.unfinished = ""
		if stopped {
			trail.unfinished = run.Log
		}
	}
}

func newNight(log runlog.Listing, run *runSummary) *night {
	return &night{Night: result.Night{
		Started: log.Started, Commit: run.Commit, Verdict: result.Pass,
		Logs: []string{}, Suites: []string{}, Models: []string{}, Marks: []result.Mark{},
	}}
}

// trailsOf returns the trail of each of the run's suites.
func (r *historyReader) trailsOf(run *runSummary) (trails []*suiteTrail) {
	for _, s := range run.Suites {
		trails = append(trails, r.trailOf(s.Suite, trails))
	}
	return trails
}

// trailOf returns a trail that is not taken. Suites that only share a name, such
// as a/suite.yaml and b/suite.yaml, are numbered: in one trail each would retire the other's cases.
func (r *historyReader) trailOf(s *suite.Suite, taken []*suiteTrail) *suiteTrail {
	for n := 1; ; n++ {
		label := runlog.SuiteLabel(s)
		if n > 1 {
			label += " (" + strconv.Itoa(n) + ")"
		}
		if r.suites[label] == nil {
			r.suites[label] = newSuiteTrail(label)
		}
		trail := r.suites[label]
		if !slices.Contains(taken, trail) && !trail.isNamesakeOf(s) {
			trail.path = s.Path
			return trail
		}
	}
}

// judgeSuites notes what failed on a night beyond its single cases. That takes
// a run of whole suites, and a history of all their cases.
func (r *historyReader) judgeSuites(night int, log runlog.Listing, run *runSummary, trails []*suiteTrail) {
	if log.Options.Shard != "" || log.Options.Filtered() || r.options.Settings().Filtered() {
		return
	}
	for i, s := range run.Suites {
		trails[i].noteVerdict(night, s.Verdict, s.Reason)
		r.nights[night].heed(s.Verdict)
	}
}

// heed makes the night's verdict no better than this one.
func (n *night) heed(verdict result.Verdict) {
	gravity := []result.Verdict{result.Pass, result.Changed, result.Inconclusive, result.Error, result.Fail}
	if slices.Index(gravity, verdict) > slices.Index(gravity, n.Verdict) {
		n.Verdict = verdict
	}
}

// nightOf returns the night that a log is a copy or a shard of, or else the next.
func (r *historyReader) nightOf(log runlog.Listing) int {
	sameStart := func(l runlog.Listing) bool { return l.Started.Equal(log.Started) }
	sameShard := func(l runlog.Listing) bool { return l.Options.Shard == log.Options.Shard }
	for i, n := range slices.Backward(r.nights) {
		first := n.logs[0]
		if log.Started.Sub(first.Started) > shardSpan {
			break
		}
		lacksShard := shardsIn(log) > 0 && shardsIn(log) == shardsIn(first) && !slices.ContainsFunc(n.logs, sameShard)
		if slices.Equal(first.Suites, log.Suites) && (lacksShard || slices.ContainsFunc(n.logs, sameStart)) {
			return i
		}
	}
	return len(r.nights)
}

// shardsIn returns 0 for a log that is no shard.
func shardsIn(log runlog.Listing) int {
	_, count, _ := engine.ParseShard(log.Options.Shard)
	return count
}

func (n *night) addSuite(label string, s *suiteSummary) {
	if !slices.Contains(n.Suites, label) {
		n.Suites = append(n.Suites, label)
	}
	n.Models = summary.Union(n.Models, s.Models)
}

// has accepts a nil trail.
func (c *caseTrail) has(night int) bool {
	if c == nil {
		return false
	}
	_, found := c.place(night)
	return found
}

func (c *caseTrail) place(night int) (int, bool) {
	return slices.BinarySearchFunc(c.nights, night, func(o *observation, night int) int { return o.Night - night })
}

func (r *historyReader) add(s *suiteTrail, night int, c *caseSummary, o *observation) {
	trail := s.cases[c.of.Name]
	if trail == nil {
		trail = &caseTrail{suite: s, name: c.of.Name}
		s.cases[trail.name] = trail
		r.cases = append(r.cases, trail)
	}
	o.Night = night
	place, _ := trail.place(night)
	// An approval lasts many nights, which can share its means.
	if place > 0 && maps.Equal(o.approvedMeasures, trail.nights[place-1].approvedMeasures) {
		o.approvedMeasures = trail.nights[place-1].approvedMeasures
	}
	trail.nights = slices.Insert(trail.nights, place, o)
	n := r.nights[night]
	n.heed(o.Verdict)
	if c.Samples > 0 {
		n.rates = append(n.rates, c.Unbiased.Rate())
	}
}
