package history

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// A suiteTrail follows one suite over the nights, and notes what changes.
type suiteTrail struct {
	label string
	// path is the suite's file in its latest log.
	path  string
	cases map[string]*caseTrail
	// settings is the suite as it last was, without its cases. Those are in
	// known, which is complete once a run has taken them all.
	settings *suite.Suite
	known    map[string]*suite.Case
	complete bool
	// changes are in order of night. models holds each night's served versions.
	changes []change
	models  map[int][]string
	// approvals holds the id of each case's latest.
	approvals map[string]string
	// verdict is that of the suite's floor, or its cases together, on the latest
	// night that showed one. reason explains it unless it is green.
	verdict result.Verdict
	reason  string
	// streak counts the nights in a row that have had that verdict, from streakStart.
	streak, streakStart int
	// unfinished is the log of its latest run, if that stopped before its end.
	unfinished string
}

// A change touches one case, or all if name is "".
type change struct {
	night int
	name  string
	result.Mark
}

// noteVerdict takes the suite's verdict on a night.
func (s *suiteTrail) noteVerdict(night int, verdict result.Verdict, reason string) {
	if verdict != s.verdict || s.streak == 0 {
		s.streak, s.streakStart = 0, night
	}
	s.streak++
	s.verdict, s.reason = verdict, reason
}

func newSuiteTrail(label string) *suiteTrail {
	return &suiteTrail{
		label: label, cases: map[string]*caseTrail{}, known: map[string]*suite.Case{},
		models: map[int][]string{}, approvals: map[string]string{},
	}
}

// isNamesakeOf reports whether the trail is of another file that has none of the suite's cases.
func (s *suiteTrail) isNamesakeOf(other *suite.Suite) bool {
	shared := func(c *suite.Case) bool { return s.cases[c.Name] != nil || s.cases[c.Was] != nil }
	return runlog.OtherFiles(s.path, other.Path) && !slices.ContainsFunc(other.Cases, shared)
}

// followRenames gives each renamed case the trail of its former name.
func (s *suiteTrail) followRenames(now *suite.Suite) {
	for _, c := range now.Cases {
		trail := s.cases[c.Was]
		if trail == nil || s.cases[c.Name] != nil {
			continue
		}
		trail.name = c.Name
		s.cases[c.Name] = trail
		delete(s.cases, c.Was)
		s.approvals[c.Name] = s.approvals[c.Was]
		if known := s.known[c.Was]; known != nil {
			known.Name = c.Name
			s.known[c.Name] = known
			delete(s.known, c.Was)
		}
		for i := range s.changes {
			if s.changes[i].name == c.Was {
				s.changes[i].name = c.Name
			}
		}
	}
}

func (s *suiteTrail) add(night int, name, kind string, messages ...string) {
	for _, message := range messages {
		s.changes = append(s.changes, change{night, name, result.Mark{Kind: kind, Message: message}})
	}
}

// note compares the suite with its last state. A filtered run says nothing of the cases that it left out.
func (s *suiteTrail) note(night int, run *suiteSummary, filtered bool) {
	s.models[night] = summary.Union(s.models[night], run.Models)
	s.noteApprovals(night, run)
	if run.JudgeChanged {
		s.add(night, "", result.JudgeMark, judgeChanged)
	}
	now := run.Suite.Clone()
	cases := now.Cases
	now.Cases = nil
	if before := s.settings; before != nil {
		if before.Target.Model != now.Target.Model {
			s.add(night, "", result.ModelMark, fmt.Sprintf("the model asked for was %s and is now %s",
				cmp.Or(before.Target.Model, "unset"), cmp.Or(now.Target.Model, "unset")))
			before.Target.Model = now.Target.Model
		}
		s.add(night, "", result.SuiteMark, engine.SuiteChanges(before, now)...)
	}
	s.settings = now

	only := func(cases ...*suite.Case) *suite.Suite { return &suite.Suite{Cases: cases} }
	gone := maps.Clone(s.known)
	for _, c := range cases {
		// None of these changes the rate, and a good seed is new every night.
		c.Samples = 0
		c.Seed = nil
		c.Gate = ""
		if before := s.known[c.Name]; before == nil && s.complete {
			s.add(night, c.Name, result.SuiteMark, engine.SuiteChanges(only(), only(c))...)
		} else if before != nil && !reflect.DeepEqual(before, c) {
			s.notePrompt(night, before, c)
			before.Messages = c.Messages
			s.add(night, c.Name, result.SuiteMark, engine.SuiteChanges(only(before), only(c))...)
		}
		s.known[c.Name] = c
		delete(gone, c.Name)
	}
	if filtered {
		return
	}
	s.complete = true
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if slices.Contains(run.Skipped, name) {
			s.add(night, name, result.SuiteMark, "the test "+text.Quote(name)+" is skipped")
		} else {
			s.add(night, name, result.SuiteMark, engine.SuiteChanges(only(gone[name]), only())...)
		}
		delete(s.known, name)
	}
}

// editContext is how many characters of a prompt are kept on each side of its edit.
const editContext = 120

// notePrompt marks an edit of a case's messages, if there is one.
func (s *suiteTrail) notePrompt(night int, before, now *suite.Case) {
	if reflect.DeepEqual(before.Messages, now.Messages) {
		return
	}
	whole := func(c *suite.Case) string {
		var lines []string
		for _, m := range c.Messages {
			lines = append(lines, m.Role+": "+m.Content)
		}
		return strings.Join(lines, "\n")
	}
	mark := result.Mark{Kind: result.SuiteMark, Message: "in the test " + text.Quote(now.Name) + ", the prompt changed"}
	if whole(before) != whole(now) {
		mark.Before, mark.After = text.Differing(whole(before), whole(now), editContext)
	}
	s.changes = append(s.changes, change{night, now.Name, mark})
}

// noteApprovals marks the cases that have been seen before, and are held to a new approval.
func (s *suiteTrail) noteApprovals(night int, run *suiteSummary) {
	for _, c := range run.Cases {
		id, now := c.ApprovalID, c.Approved
		if id != "" && id != s.approvals[c.of.Name] && s.cases[c.of.Name] != nil {
			s.add(night, c.of.Name, result.ApprovalMark,
				fmt.Sprintf("the test %s was approved at %d of %d", text.Quote(c.of.Name), now.Passes, now.N))
		}
		s.approvals[c.of.Name] = id
	}
}

// allChanges adds those of the served model. A night that named none is passed over.
func (s *suiteTrail) allChanges() (changes []change) {
	var before []string
	for _, night := range slices.Sorted(maps.Keys(s.models)) {
		now := s.models[night]
		if len(now) == 0 {
			continue
		}
		if before != nil && !slices.Equal(before, now) {
			message := fmt.Sprintf("the served model was %s and is now %s",
				strings.Join(before, ", "), strings.Join(now, ", "))
			changes = append(changes, change{night, "", result.Mark{Kind: result.ModelMark, Message: message}})
		}
		before = now
	}
	return append(changes, s.changes...)
}

// joinShared gives once a change that one night made to several tests alike, as an edit of a shared prompt does.
func joinShared(changes []change) (joined []change) {
	// ofAny is the change without the name of its test, or the text around its edit.
	ofAny := func(c change) change {
		c.Message = strings.TrimPrefix(c.Message, "in the test "+text.Quote(c.name)+", ")
		c.name = ""
		c.Before, c.After = text.Replaced(c.Before, c.After)
		return c
	}
	tests := map[change]int{}
	for _, c := range changes {
		tests[ofAny(c)]++
	}
	for _, c := range changes {
		shared := ofAny(c)
		switch n := tests[shared]; {
		case n == 1:
			joined = append(joined, c)
		case n > 1:
			delete(tests, shared)
			shared.Before, shared.After = c.Before, c.After
			if c.name != "" {
				shared.Message = fmt.Sprintf("in %d tests, %s", n, shared.Message)
			}
			joined = append(joined, shared)
		}
	}
	return joined
}

// placeMarks gives each change to its night, and to the first night from then on of each case that it touches.
func (r *historyReader) placeMarks() {
	for _, label := range slices.Sorted(maps.Keys(r.suites)) {
		s := r.suites[label]
		changes := s.allChanges()
		for _, c := range joinShared(changes) {
			if len(r.suites) > 1 {
				c.Message = label + ": " + c.Message
			}
			r.nights[c.night].Marks = append(r.nights[c.night].Marks, c.Mark)
		}
		for _, c := range changes {
			if c.name != "" {
				s.cases[c.name].mark(c)
				continue
			}
			for _, trail := range s.cases {
				if trail.nights[0].Night < c.night {
					trail.mark(c)
				}
			}
		}
	}
	for _, n := range r.nights {
		const most = 10
		if more := len(n.Marks) - most; more > 1 {
			rest := result.Mark{Kind: result.SuiteMark, Message: "and " + text.Count(more, "more change")}
			n.Marks = append(n.Marks[:most:most], rest)
		}
	}
}

// mark accepts a nil trail, that of a case that was not selected.
func (c *caseTrail) mark(change change) {
	if c == nil {
		return
	}
	if place, _ := c.place(change.night); place < len(c.nights) {
		c.nights[place].Marks = append(c.nights[place].Marks, change.Mark)
	}
}
