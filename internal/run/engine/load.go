package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// A loader builds the run that a file of stored samples describes.
type loader struct {
	*Setup
	// logged is the file's header, or one that stands for it.
	logged *runlog.Header
	// origins holds, for each of the run's suites, the index of the logged suite that feeds it.
	origins []int
}

// Read counts a file's samples as they were judged, calling nothing.
func Read(ctx context.Context, options settings.Options, file *runlog.Source) (*Run, error) {
	return Load(ctx, Command{}, options, file, nil)
}

// Load counts stored samples, calling no target. With a suite to rescore by,
// it holds their outputs to its checks; otherwise it takes their verdicts as
// they are. The command gives them rules, unless they keep those of their file.
func Load(
	ctx context.Context, command Command, options settings.Options, file *runlog.Source, rescore *suite.Suite,
) (*Run, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	l := &loader{Setup: newSetup(command, options), logged: file.Described()}
	l.Path = file.Path
	l.Origin = Origin{Source: file, Rescored: rescore != nil, Rejudged: rescore != nil || l.Given.ChangeRules()}
	// Rounds share one budget, so the cases that a filter leaves out must be counted too.
	filter := l.Given
	pooled := func(r plan.Rule) bool { return r.Drawing == plan.InRounds || r.Drawing == plan.Raced }
	inRounds := !l.Rejudged && slices.ContainsFunc(l.logged.Rules, pooled)
	if inRounds {
		l.Given = l.Given.Unfiltered()
	}
	if rescore != nil {
		listed, err := l.listCases(ctx, []*suite.Suite{rescore})
		if err != nil {
			return nil, err
		}
		rescore = listed[0]
	}
	if err := l.build(ctx, rescore); err != nil {
		return nil, err
	}
	p := &pipeline{run: l.Run, options: options}
	if l.Rescored {
		var err error
		p, err = l.openPipeline(ctx)
		if err != nil {
			return nil, err
		}
	}
	l.schedule()
	if err := l.source().feed(ctx, p); err != nil {
		return nil, err
	}
	if inRounds && filter.Filtered() {
		return l.Run, l.keepSelected(filter)
	}
	return l.Run, nil
}

// keepSelected drops the cases that the settings leave out.
func (l *loader) keepSelected(filter settings.Settings) error {
	takes, err := filter.Selector()
	if err != nil {
		return err
	}
	l.race = nil // its evidence is about all the cases
	kept := 0
	for _, s := range l.Suites {
		s.keepCases(func(c *CaseRun) bool { return takes(c.Case) })
		s.Suite.Cases = slices.DeleteFunc(s.Suite.Cases, func(c *suite.Case) bool { return !takes(c) })
		kept += len(s.Suite.Cases)
	}
	if kept == 0 {
		return settings.ErrNoCase
	}
	return nil
}

// build makes the run's header and cases from the logged ones, or from rescore.
func (l *loader) build(ctx context.Context, rescore *suite.Suite) error {
	l.Header = new(*l.logged)
	l.Header.Suites = nil
	l.Header.Approvals = nil
	l.Header.Options = l.logged.Options.With(l.Given)
	if l.logged.Provisional() {
		l.Header.Command = runlog.Eval
	}
	suites, err := l.suitesToJudgeBy(rescore)
	if err != nil {
		return err
	}
	if l.Rescored {
		l.Header.Tests = settings.TestsIn(suites[0])
	} else {
		l.Warn(l.logged.Warnings...)
	}
	var runs []*SuiteRun
	for i, s := range suites {
		run, err := l.loadSuite(ctx, i, s)
		if err != nil {
			return err
		}
		runs = append(runs, run)
		l.addToHeader(run)
	}
	for i, run := range runs {
		l.addSuite(run)
		l.giveRules(run, l.origins[i])
	}
	if err := l.expectSamples(ctx); err != nil {
		return err
	}
	if l.Rejudged || !l.Source.IsLog() {
		l.fitStored()
	} else {
		l.takeConclusion()
	}
	if l.Rescored || l.Given.Filtered() {
		l.dropUnsampled()
		return nil
	}
	return l.keepShard()
}

func (l *loader) suitesToJudgeBy(rescore *suite.Suite) ([]*suite.Suite, error) {
	switch {
	case rescore == nil:
		if err := refuseUnjudged(l.Source); err != nil {
			return nil, err
		}
		return l.Given.Select(l.logged.Suites...)
	case l.logged.HasSides():
		return l.Given.Select(slices.Repeat([]*suite.Suite{rescore}, len(l.logged.Suites))...)
	}
	return l.Given.Select(rescore)
}

// loadSuite pairs the suite at that place with the logged one that feeds it.
func (l *loader) loadSuite(ctx context.Context, place int, s *suite.Suite) (_ *SuiteRun, err error) {
	run := &SuiteRun{Selected: s, Suite: s.Clone()}
	origin := place
	if l.Rescored && !l.logged.HasSides() {
		origin, err = SuiteIn(l.Source, s)
	}
	if err == nil && l.Rescored {
		l.WarnOf(run, run.Suite.Warnings...)
		err = l.command.Resolve(ctx, l.Setup, run)
	}
	if err != nil {
		return nil, err
	}
	if !l.Rescored && origin < len(l.logged.Approvals) {
		run.Approvals = l.logged.Approvals[origin]
	}
	DefaultJudge(run.Suite, run.Suite.Target)
	run.Suite.Target = l.logged.Suites[origin].Target
	run.Suite.TargetName = l.logged.Suites[origin].TargetName
	l.origins = append(l.origins, origin)
	return run, nil
}

// giveRules decides how the suite's samples are counted. A file that is read as
// it was run keeps its rules. Under other rules all its samples count, and are
// judged with allowance for how they were stopped.
func (l *loader) giveRules(s *SuiteRun, origin int) {
	s.StoppedEarly = stoppedEarly(l.logged, origin)
	logged := rulesByName(l.logged, origin)
	for _, c := range s.Cases {
		drawn := drawnRule(logged, c.Case)
		c.Rule = drawn
		if l.Rejudged {
			c.Rule = l.asStored(l.command.Rule(l.Setup, s, c), drawn, c.Case.Samples)
		}
	}
}

// fitStored fits new rules to the number of samples that each case has.
func (l *loader) fitStored() {
	for _, s := range l.Suites {
		for _, c := range s.Cases {
			c.Rule = c.Rule.AsStored(c.Rule.Stopping, c.expected)
		}
	}
	l.fitRules()
}

// dropUnsampled keeps a shard's log to its own cases, where they cannot be dealt again.
func (l *loader) dropUnsampled() {
	if l.Header.Options.Shard == "" {
		return
	}
	sampled := map[runlog.Key]bool{}
	for _, c := range l.Source.Cases {
		sampled[runlog.Key{Suite: c.Suite, Case: c.Name}] = true
	}
	for i, s := range l.Suites {
		s.keepCases(func(c *CaseRun) bool { return sampled[runlog.Key{Suite: l.origins[i], Case: c.Case.Name}] })
	}
}

// expectSamples tells the cases what the file holds for them, and what it should.
func (l *loader) expectSamples(ctx context.Context) error {
	var unfinished map[runlog.Key]bool
	if l.Rejudged {
		unfinished = casesAsLogged(ctx, l.Source, (*CaseRun).Unfinished)
	}
	for i, s := range l.Suites {
		if err := l.expect(s, l.Source, l.origins[i]); err != nil {
			return err
		}
		l.noteCutShort(l.Source, unfinished, s, l.origins[i])
		if l.Rescored || l.Source.Header == nil || !s.Replayed() || l.Given.Samples != 0 {
			continue
		}
		// A replay's header gives the number of each case's records, which shows a log that
		// was cut short. A case with no record is given 1 there too, so 1 shows nothing.
		for _, c := range s.Cases {
			if c.Case.Samples > 1 {
				c.expected = c.Case.Samples
			}
		}
	}
	return nil
}

func (l *loader) source() source {
	suites := map[int]*SuiteRun{}
	for i, s := range l.Suites {
		suites[l.origins[i]] = s
	}
	return storedSource{file: l.Source, route: func(record *runlog.Record) treatment {
		s := suites[record.Suite]
		if s == nil {
			return passOver
		}
		c := s.find(record.Case)
		if c == nil || record.Sample > c.lastIndex {
			return passOver
		}
		record.Key = c.key(record.Sample)
		switch {
		case l.Rescored:
			l.noteStoredVerdict(l.Source, record)
			return scoreAgain
		case record.Unscored():
			return passOver
		}
		return takeAsScored
	}}
}

func refuseUnjudged(file *runlog.Source) error {
	if h := file.Header; h != nil && h.Provisional() {
		return fmt.Errorf("%s is a log of driftstat %s, whose outputs were not held to a threshold; add --suite %s",
			file.Path, h.Command, h.Suites[0].Path)
	}
	if i := slices.IndexFunc(file.Cases, func(c *runlog.Case) bool { return c.Unjudged > 0 }); i >= 0 {
		return fmt.Errorf(`%s has outputs with no "pass", as for the case %s; add --suite FILE to check them`,
			file.Path, text.Quote(file.Cases[i].Name))
	}
	return nil
}

// casesAsLogged marks the cases of which is holds, with a log judged as it was
// run. It finds none in a file that has no verdicts of its own.
func casesAsLogged(ctx context.Context, file *runlog.Source, is func(*CaseRun) bool) map[runlog.Key]bool {
	if file.Header == nil {
		return nil
	}
	run, err := Read(ctx, settings.Options{}, file)
	if err != nil {
		return nil // what is wrong with the file shows when it is read for its real purpose
	}
	found := map[runlog.Key]bool{}
	for _, c := range run.scheduled {
		if is(c) {
			found[c.key(0)] = true
		}
	}
	return found
}

// LacksSamples reports whether a log that has verdicts of its own is unfinished.
func LacksSamples(ctx context.Context, file *runlog.Source) bool {
	return len(casesAsLogged(ctx, file, (*CaseRun).Unfinished)) > 0
}
