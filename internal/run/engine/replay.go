package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
)

// openReplay reads the recorded samples of a suite that replays them.
func (b *Setup) openReplay(s *SuiteRun) error {
	if !s.Replayed() {
		return nil
	}
	file, err := b.openRecording(s.Suite)
	if err == nil && s.Suite.Listed {
		file, err = file.Of(s.Suite.TargetName)
	}
	if err != nil {
		return err
	}
	for _, other := range b.replays {
		if b.Header.HasSides() && other.Path == file.Path {
			return fmt.Errorf("both sides would replay %s; "+
				"make config.path a folder with a MODEL.jsonl for each model", file.Path)
		}
	}
	b.replays[s] = file
	return nil
}

// expectReplay tells the cases of a suite that replays samples which they will get.
func (b *Setup) expectReplay(s *SuiteRun) error {
	file := b.replays[s]
	if file == nil {
		return nil
	}
	index, err := SuiteIn(file, s.Suite)
	if err != nil {
		return err
	}
	if err := b.expect(s, file, index); err != nil {
		return err
	}
	drawn := rulesByName(file.Header, index)
	for _, c := range s.Cases {
		c.Rule = b.asStored(c.Rule, drawnRule(drawn, c.Case), c.expected)
		// The header then tells whether the log is whole.
		c.Case.Samples = max(1, c.expected)
	}
	s.StoppedEarly = stoppedEarly(file.Header, index)
	return nil
}

// replaySource scores a suite's recorded samples, and logs them as its own.
// It passes over those that are marked in logged.
func (b *Setup) replaySource(
	ctx context.Context, s *SuiteRun, log *runlog.Writer, logged map[runlog.Key]bool,
) source {
	file := b.replays[s]
	index, _ := SuiteIn(file, s.Suite) // expectReplay has found it before
	b.noteCutShort(file, casesAsLogged(ctx, file, (*CaseRun).Unfinished), s, index)
	route := func(record *runlog.Record) treatment {
		c := s.find(record.Case)
		if record.Suite != index || c == nil || record.Sample > c.lastIndex || logged[c.key(record.Sample)] {
			return passOver
		}
		record.Key = c.key(record.Sample)
		// A recording says nothing of how fast the target is now.
		record.LatencyMS = nil
		record.Retries = 0
		record.ServiceRetries = 0
		record.Discarded = nil
		if b.command.Replayed != nil {
			b.command.Replayed(file, record)
		}
		b.noteStoredVerdict(file, record)
		return scoreAgain
	}
	keep := func(batch []*runlog.Record) error {
		for _, record := range batch {
			if err := log.Append(record); err != nil {
				return err
			}
		}
		return nil
	}
	return storedSource{file: file, route: route, keep: keep, replays: true}
}

// SuiteIn returns the index of the file's suite whose samples belong to s.
func SuiteIn(file *runlog.Source, s *suite.Suite) (int, error) {
	if file.Header == nil || len(file.Header.Suites) == 1 {
		return 0, nil
	}
	// A suite is named after its file unless it says otherwise, so several may share a name.
	sameFile := func(l *suite.Suite) bool { return runlog.SameFile(l.Path, s.Path) }
	sameName := func(l *suite.Suite) bool { return l.Name == s.Name }
	sameModel := func(l *suite.Suite) bool { return l.Target.Model == s.Target.Model }
	logged := file.Header.Suites
	same := sameName
	if slices.ContainsFunc(logged, sameFile) {
		same = sameFile
	}
	var found, exact []int
	for i, l := range logged {
		if same(l) {
			found = append(found, i)
		}
		if same(l) && sameModel(l) {
			exact = append(exact, i)
		}
	}
	if len(exact) > 0 || file.Header.HasSides() {
		found = exact
	}
	switch {
	case len(found) == 0:
		return 0, fmt.Errorf("%s holds several suites, and none is %q with the model %q; "+
			"check the suite's name and model", file.Path, s.Name, s.Target.Model)
	case logged[found[0]].Path != logged[found[len(found)-1]].Path:
		return 0, fmt.Errorf("%s holds several suites called %q, and none is the file %s; "+
			"run this from the folder where that run was made", file.Path, s.Name, s.Path)
	}
	return found[0], nil
}

// expect tells a suite's cases which of the file's samples they will get.
func (b *Setup) expect(s *SuiteRun, file *runlog.Source, suiteIndex int) error {
	b.Warn(file.Warnings()...)
	drawn := rulesByName(file.Header, suiteIndex)
	var unknown []string
	matched := false
	for _, stored := range file.Cases {
		if stored.Suite != suiteIndex {
			continue
		}
		c := s.find(stored.Name)
		if c == nil && s.skips(stored.Name) {
			continue
		}
		if c == nil {
			unknown = append(unknown, text.Quote(stored.Name))
			continue
		}
		matched = true
		limit := b.capOn(drawnRule(drawn, c.Case))
		if c.Rule.Kind == plan.AnyPass && b.replays[s] != nil {
			limit = 1
			if c.Approval != nil {
				limit = c.Rule.Samples
			}
		}
		lastIndex, records := stored.First(limit)
		c.lastIndex = lastIndex
		if c.Rule.IsStored() || b.replays[s] != nil {
			c.expected = records
		}
	}
	switch {
	case len(unknown) == 0:
	case !matched && s.Suite.Path != "" && (b.Rescored || b.replays[s] != nil):
		return fmt.Errorf("%s has no sample of any test in %s: its cases are %s; make the names match",
			file.Path, s.Suite.Path, text.Some(unknown, 3))
	case !b.Given.Filtered() && b.Header.Options.Shard == "" && !b.Header.Provisional():
		b.Warn(warn.New(warn.UnknownCases,
			"%s has samples of %s that the suite lacks (%s); add tests of those names to count them",
			file.Path, text.Count(len(unknown), "case"), text.Some(unknown, 5)))
	}
	return nil
}

// capOn returns how many are taken of samples that were drawn under a rule, or 0 for all. Where they were
// drawn in rounds, --samples was their mean, and the same again must not cut off a suspect's follow-up.
func (b *Setup) capOn(drawn plan.Rule) int {
	if drawn.Drawing == plan.InRounds && b.Given.Samples >= drawn.Samples {
		return 0
	}
	return b.Given.Samples
}

// asStored fits a rule to so many samples that were drawn under another. Those that ended where
// the gate decided keep that gate's size, as a larger one would leave nearly all of them in doubt.
func (b *Setup) asStored(rule, drawn plan.Rule, samples int) plan.Rule {
	if drawn.Drawing == plan.InRounds && b.capOn(drawn) == 0 {
		rule.Samples = drawn.Samples
	}
	return rule.AsStored(drawn.Stopping, samples)
}

// drawnRule returns the rule that a case had in a log, under its name or its former one.
func drawnRule(logged map[string]plan.Rule, c *suite.Case) plan.Rule {
	if rule, ok := logged[c.Name]; ok {
		return rule
	}
	return logged[c.Was]
}

// stoppedEarly reports whether a logged suite was drawn under a stopping rule. h may be nil.
func stoppedEarly(h *runlog.Header, suiteIndex int) bool {
	return h != nil && slices.ContainsFunc(h.CaseRules[suiteIndex], func(i int) bool {
		return stopsEarly(h.Rules[i])
	})
}

// noteStoredVerdict warns, once, if a sample that is to be checked has only a verdict.
func (b *Setup) noteStoredVerdict(file *runlog.Source, record *runlog.Record) {
	if record.Reply != nil || record.Pass == nil || record.TimedOut || b.Header.Provisional() || b.storedVerdicts {
		return
	}
	b.storedVerdicts = true
	b.Warn(warn.New(warn.StoredVerdicts, `%s has samples with no "output", so their own "pass" is used `+
		`instead of the suite's checks; store the outputs to check them`, file.Path))
}

// noteCutShort warns if a log whose samples are judged anew never got all
// those of the suite's cases. unfinished marks the log's cases that lack some.
func (b *Setup) noteCutShort(file *runlog.Source, unfinished map[runlog.Key]bool, s *SuiteRun, suiteIndex int) {
	for _, c := range s.Cases {
		enough := b.Given.Samples > 0 && c.expected >= b.Given.Samples
		if unfinished[runlog.Key{Suite: suiteIndex, Case: c.Case.Name}] && !enough {
			b.CutShort = true
			b.Warn(warn.New(warn.Unfinished,
				"the run in %s stopped before it had all its samples; finish it with --resume", file.Path))
			return
		}
	}
}
