package engine

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// A Run is a set of suites and what is known of their samples.
type Run struct {
	Header *runlog.Header
	// Path is the log, or the file that the samples were read from.
	Path string
	// Suites are in the header's order. In a comparison each is a side.
	Suites   []*SuiteRun
	Warnings []warn.Warning
	// Drift is what the command found of the wording when the run ended, or nil.
	Drift *result.Drift
	Origin

	command   Command
	scheduler *plan.Scheduler
	// scheduled holds the cases by their number in the scheduler.
	scheduled []*CaseRun
	// race is nil unless a comparison is drawn in rounds.
	race *plan.Race
}

// An Origin says where a run's samples came from, which bears on what they can
// show. It is zero for samples that were drawn just now.
type Origin struct {
	// Source is the file that the run was loaded from.
	Source *runlog.Source
	// Rejudged says that the samples are held to other rules than when they
	// were drawn, and Rescored that they are held to other checks too.
	Rejudged, Rescored bool
	// CutShort says that the run which drew them was unfinished.
	CutShort bool
}

// A SuiteRun is one suite of a run.
type SuiteRun struct {
	// Suite is as it is sampled and scored.
	Suite *suite.Suite
	// Selected has the same cases, before the command changed their checks.
	Selected *suite.Suite
	// Whole has the cases that were not selected too. It is nil for a run that was read from a file.
	Whole *suite.Suite
	// Baseline is the suite's calibration, or nil.
	Baseline *golden.Baseline
	// Approvals are those that its cases are held to, by name.
	Approvals map[string]*golden.Approval
	Cases     []*CaseRun
	// StoppedEarly says that how many samples were drawn depended on their outcomes.
	StoppedEarly bool
	Account      digest.Account

	index  int
	byName map[string]*CaseRun
	// formerly holds the present name of each case that was renamed, by its old one.
	formerly map[string]string
}

// Replayed reports whether the suite's samples were recorded before its run.
func (s *SuiteRun) Replayed() bool { return settings.Replays(s.Suite) }

// find returns the case that has the name, or had it before it was renamed, or nil.
func (s *SuiteRun) find(name string) *CaseRun {
	if c := s.byName[name]; c != nil {
		return c
	}
	return s.byName[s.formerly[name]]
}

// skips reports whether the named case is marked to be skipped.
func (s *SuiteRun) skips(name string) bool {
	return slices.ContainsFunc(s.Suite.Warnings, func(w warn.Warning) bool {
		return w.Code == warn.Skipped && w.Case == name
	})
}

// keepCases drops the suite's other cases from the run. The header keeps them.
func (s *SuiteRun) keepCases(keep func(*CaseRun) bool) {
	s.Cases = slices.DeleteFunc(s.Cases, func(c *CaseRun) bool {
		if keep(c) {
			return false
		}
		delete(s.byName, c.Case.Name)
		return true
	})
}

// addSuite adds a suite of the header. Its cases have no rules yet.
func (r *Run) addSuite(s *SuiteRun) {
	s.index = len(r.Suites)
	s.byName = make(map[string]*CaseRun, len(s.Suite.Cases))
	s.formerly = map[string]string{}
	for _, c := range s.Suite.Cases {
		run := &CaseRun{Case: c, suite: s}
		run.Approval = s.Approvals[c.Name]
		if c.Was != "" {
			s.formerly[c.Was] = c.Name
		}
		s.Cases = append(s.Cases, run)
		s.byName[c.Name] = run
	}
	r.Suites = append(r.Suites, s)
}

// schedule hands the cases to a new scheduler, once they and their rules are
// final. The suites take turns, so that the sides of a comparison are sampled
// at the same times.
func (r *Run) schedule() {
	longest := 0
	for _, s := range r.Suites {
		longest = max(longest, len(s.Cases))
	}
	for i := range longest {
		for _, s := range r.Suites {
			if i < len(s.Cases) {
				s.Cases[i].number = len(r.scheduled)
				r.scheduled = append(r.scheduled, s.Cases[i])
				s.StoppedEarly = s.StoppedEarly || stopsEarly(s.Cases[i].Rule)
			}
		}
	}
	r.keepFirstSamples()
	if r.Header.Shards > 0 {
		shards := Deal(r.Header.Suites, r.Header.Shards)
		for _, c := range r.scheduled {
			c.Shard = shards[c.Case]
		}
	}
	states, _ := r.States()
	r.scheduler = plan.NewScheduler(states, r.racePools()...)
}

// keepFirstSamples tells the digests how many samples will be tested against approved ones, or another side's.
func (r *Run) keepFirstSamples() {
	// A sample's measures take far less room than its answer.
	const measuresPerOutput = 5
	outputs := drift.MostOutputs(len(r.scheduled))
	for _, c := range r.scheduled {
		c.Digest.KeepOutputs = outputs
		if r.command.Name == runlog.Compare {
			c.Digest.Keep = min(cmp.Or(c.Rule.FirstRound(), outputs), measuresPerOutput*outputs)
		} else if c.Approval != nil {
			c.Digest.Keep = c.Rule.FirstRound()
		}
	}
}

// States returns the cases' states in the scheduler's order, and the key of
// each. Another scheduler that is given copies in that order decides alike.
func (r *Run) States() (states []*plan.Case, keys []runlog.Key) {
	for _, c := range r.scheduled {
		states = append(states, &c.State)
		keys = append(keys, c.key(0))
	}
	return states, keys
}

// caseOf returns the record's case, or nil if its suite has no such case.
func (r *Run) caseOf(record *runlog.Record) *CaseRun {
	return r.Suites[record.Suite].byName[record.Case]
}

// take gives a scored record to the scheduler, and digests those whose turn has come.
func (r *Run) take(record *runlog.Record) {
	c := r.caseOf(record)
	c.suite.Account.Add(record)
	r.tellRace(record)
	arrived := plan.Draw{Case: c.number, Index: record.Sample}
	counts := false
	for _, draw := range r.scheduler.Record(arrived, record.Outcome()) {
		if draw == arrived {
			counts = true
			r.count(c, record)
		} else {
			other := r.scheduled[draw.Case]
			r.count(other, other.stopWaiting(draw.Index))
		}
	}
	if c.Done() {
		c.waiting = nil
	} else if !counts {
		c.wait(record)
	}
}

func (r *Run) count(c *CaseRun, record *runlog.Record) {
	c.count(record)
	if r.command.Counted != nil {
		r.command.Counted(c, record)
	}
}

func stopsEarly(rule plan.Rule) bool { return rule.Stopping.Early() || rule.Drawing == plan.Raced }

// Unfinished reports whether any case still lacks samples.
func (r *Run) Unfinished() bool {
	return slices.ContainsFunc(r.Suites, func(s *SuiteRun) bool {
		return slices.ContainsFunc(s.Cases, (*CaseRun).Unfinished)
	})
}

// Warn raises warnings for the run.
func (r *Run) Warn(warnings ...warn.Warning) {
	for _, w := range warnings {
		// The sides of a comparison may raise the same one.
		if w.Case != "" || !slices.Contains(r.Warnings, w) {
			r.Warnings = append(r.Warnings, w)
		}
	}
}

// WarnOf raises warnings for one suite, whose name those about a case carry.
func (r *Run) WarnOf(s *SuiteRun, warnings ...warn.Warning) {
	for _, w := range warnings {
		if w.Case != "" {
			w.Suite = s.Suite.Name
		}
		r.Warn(w)
	}
}
