package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// buildOrResume builds the run. If it resumes a log, that is returned open,
// along with what it holds.
func (b *Setup) buildOrResume(ctx context.Context, suites []*suite.Suite) (*runlog.Writer, *runlog.Source, error) {
	if err := b.Options.Validate(); err != nil {
		return nil, nil, err
	}
	b.Path = b.Options.Resume
	switch {
	case b.Path == "":
		if err := b.listAndBuild(ctx, suites); err != nil {
			return nil, nil, err
		}
		if b.Options.Log != os.DevNull {
			b.Header.Commit = commitAt(filepath.Dir(b.Header.Suites[0].Path))
		}
		return nil, nil, b.ready()
	case runlog.IsForeign(b.Path):
		return nil, nil, fmt.Errorf("%s is another tool's file, so there is no run to resume; "+
			"give it to --replay", b.Path)
	case b.Options.Log != "" && b.Options.Log != b.Path:
		return nil, nil, errors.New("--resume adds to the log that it is given; leave out --out")
	}
	log, resumed, err := runlog.Reopen(b.Path)
	if err != nil {
		return nil, nil, err
	}
	err = b.rebuild(ctx, resumed.Header, suites)
	if err == nil {
		err = b.amend(log, resumed.Header.Options)
	}
	if err != nil {
		_ = log.Close()
		return nil, nil, err
	}
	return log, resumed, nil
}

// amend logs the flags that may be added on resuming, so that a report concludes what this run does.
func (b *Setup) amend(log *runlog.Writer, logged settings.Settings) error {
	added := runlog.Amendment{Strict: b.Options.Strict && !logged.Strict, NoShift: b.Options.NoShift && !logged.NoShift}
	added.ApplyTo(b.Header)
	return log.Amend(added)
}

// rebuild makes the run that a log describes, under the log's settings. If no
// suite is given, it loads those that the log names.
func (b *Setup) rebuild(ctx context.Context, logged *runlog.Header, suites []*suite.Suite) error {
	if logged.Command != b.command.Name {
		return fmt.Errorf("%s was started by driftstat %s; resume it with that command", b.Path, logged.Command)
	}
	given, before := fieldsOf(b.Given), fieldsOf(logged.Options)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "strict" && name != "no_shift" && given[name] != before[name] {
			return fmt.Errorf("cannot resume %s: %s; leave that flag out, or start a new run",
				b.Path, changed(name, before, given))
		}
	}
	b.Given = logged.Options.With(b.Given)
	if len(suites) == 0 {
		for _, s := range logged.Suites {
			loaded, err := suite.Load(s.Path)
			if err != nil {
				return fmt.Errorf("%w\nresume from the folder where the run was started, or name its suites", err)
			}
			suites = append(suites, loaded)
		}
	}
	if err := b.listAndBuild(ctx, suites); err != nil {
		return err
	}
	b.Header.Format = logged.Format
	b.Header.Started = logged.Started
	b.Header.Commit = logged.Commit
	b.Header.Against = logged.Against
	if err := b.refuseChanges(logged); err != nil {
		return err
	}
	// The run is finished under the rules that it began with, even those of an earlier release.
	for i, s := range b.Suites {
		rules := rulesByName(logged, i)
		for _, c := range s.Cases {
			c.Rule = rules[c.Case.Name]
		}
	}
	b.Header.SetRules(func(i, j int) plan.Rule { return b.Suites[i].Cases[j].Rule })
	return b.ready()
}

// refuseChanges keeps samples of two different things out of one verdict.
func (b *Setup) refuseChanges(logged *runlog.Header) error {
	if len(logged.Suites) != len(b.Suites) {
		return fmt.Errorf("cannot resume %s: it has %s, not %d; name the same ones, or none",
			b.Path, text.Count(len(logged.Suites), "suite"), len(b.Suites))
	}
	var changes []string
	for i, s := range b.Suites {
		changes = append(changes, SuiteChanges(logged.Suites[i], s.Suite)...)
		for _, c := range s.Cases {
			before := logged.Approval(i, c.Case.Name)
			if (before == nil) != (c.Approval == nil) || before != nil && before.Count() != c.Approval.Count() {
				changes = append(changes, "the test "+text.Quote(c.Case.Name)+" has another approval")
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(logged.Variables)) {
		if now := b.Header.Variables[name]; now != "" && now != logged.Variables[name] {
			changes = append(changes, "${"+name+"} has another value")
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if more := len(changes) - mostRefusals; more > 0 {
		changes = append(changes[:mostRefusals], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("cannot resume %s, as the suite has changed:\n  %s\n"+
		"undo that, or start a new run; driftstat report --suite can still score the logged samples",
		b.Path, strings.Join(changes, "\n  "))
}

// resumeSource counts what a log holds, and scores the outputs that it could
// not. It marks the replayed samples among them in replayed.
func (b *Setup) resumeSource(
	ctx context.Context, file *runlog.Source, log *runlog.Writer, replayed map[runlog.Key]bool,
) source {
	b.Warn(file.Warnings()...)
	redraw := RedrawsOf(ctx, b.Options, file)
	route := func(record *runlog.Record) treatment {
		c := b.caseOf(record)
		if c == nil {
			return passOver
		}
		if redraw(record) {
			return drawAgain
		}
		if record.Reply != nil && b.controls[record.Suite] == nil {
			b.controls[record.Suite] = new(c.Case.Request(record.Sample))
		}
		if c.Rule.IsStored() {
			replayed[record.Key] = true
		}
		if record.Unscored() || record.ScoreError != "" {
			return scoreAgain
		}
		return takeAsScored
	}
	return storedSource{file: file, route: route, keep: log.AppendScores}
}

// RedrawsOf returns whether an errored record of the log is to be drawn again.
// A failed case keeps its errors: new samples in their place would push out
// the later ones that failed it.
func RedrawsOf(ctx context.Context, options settings.Options, file *runlog.Source) func(*runlog.Record) bool {
	if !options.RetryErrors {
		return func(*runlog.Record) bool { return false }
	}
	failed := casesAsLogged(ctx, file, func(c *CaseRun) bool {
		return c.Tally.Violations > 0 || !file.Header.HasSides() && c.Verdict() == result.Fail
	})
	return func(r *runlog.Record) bool {
		return r.Error != "" && r.Pass == nil && !failed[runlog.Key{Suite: r.Suite, Case: r.Case}]
	}
}
