package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/version"
	"github.com/driftstat/driftstat/sampler"
)

// A Setup is a run while its header and cases are being made. It reads baselines
// and recorded samples, and calls no target.
type Setup struct {
	*Run
	// Given holds the command's settings. Where a log is read, the header has those that it was written under.
	Given   settings.Settings
	Options settings.Options
	// Previewing says that the run will not be made, and Delegating that workers elsewhere will make it.
	Previewing, Delegating bool
	// replays holds the recorded samples of the suites that have them.
	replays map[*SuiteRun]*runlog.Source
	// controls holds, by suite, a request that a resumed log shows was answered.
	controls map[int]*sampler.Request
	// storedVerdicts says that the warning about them has been given.
	storedVerdicts bool
}

func newSetup(command Command, options settings.Options) *Setup {
	return &Setup{
		Run: &Run{command: command}, Given: options.Settings(), Options: options,
		replays: map[*SuiteRun]*runlog.Source{}, controls: map[int]*sampler.Request{},
	}
}

// Preview returns the run that Start would make of the suites if they were
// sampled live. It opens no log and no service.
func Preview(ctx context.Context, command Command, options settings.Options, suites []*suite.Suite) (*Run, error) {
	suites, err := ListCases(ctx, options, suites)
	if err != nil {
		return nil, err
	}
	live := make([]*suite.Suite, len(suites))
	for i, s := range suites {
		live[i] = s.Clone()
		if provider.TraitsOf(s.Target).Stored {
			live[i].Target.Provider = ""
		}
	}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	b := newSetup(command, options)
	b.Previewing = true
	if err := b.build(ctx, live); err != nil {
		return nil, err
	}
	return b.Run, b.ready()
}

// build makes a new run of the suites, up to its rules.
func (b *Setup) build(ctx context.Context, suites []*suite.Suite) error {
	b.Header = &runlog.Header{
		Format: runlog.Format, Command: b.command.Name, Version: version.String(), Started: time.Now().UTC(),
		Options: b.Given, Variables: map[string]string{},
	}
	if len(suites) == 0 {
		return errors.New("no suite was given; name one")
	}
	selectSuites := b.command.Select
	if selectSuites == nil {
		selectSuites = (*Setup).SelectEach
	}
	runs, err := selectSuites(b, suites)
	if err != nil {
		return err
	}
	for _, s := range runs {
		b.WarnOf(s, s.Suite.Warnings...)
		if err := b.command.Resolve(ctx, b, s); err != nil {
			return err
		}
		if err := b.openReplay(s); err != nil {
			return err
		}
		b.addToHeader(s)
		b.Header.Tests += settings.TestsIn(s.Suite)
		maps.Copy(b.Header.Variables, s.Suite.Target.Config.Variables())
	}
	if b.Header.HasSides() {
		// The sides answer the same cases, which are judged once.
		b.Header.Tests = settings.TestsIn(runs[len(runs)-1].Suite)
	}
	for _, s := range runs {
		b.addSuite(s)
		warmUp := provider.CachesPrompts(s.Suite.Target)
		for _, c := range s.Cases {
			c.Rule = b.command.Rule(b, s, c)
			c.Rule.WarmUp = warmUp
		}
		if err := b.expectReplay(s); err != nil {
			return err
		}
	}
	b.fitRules()
	b.Header.Warnings = slices.Clone(b.Warnings)
	return nil
}

// addToHeader appends the suite, and its approvals, to the header.
func (b *Setup) addToHeader(s *SuiteRun) {
	if len(s.Approvals) > 0 {
		for len(b.Header.Approvals) < len(b.Header.Suites) {
			b.Header.Approvals = append(b.Header.Approvals, nil)
		}
		b.Header.Approvals = append(b.Header.Approvals, b.forHeader(s.Approvals))
	}
	b.Header.Suites = append(b.Header.Suites, s.Suite)
}

// forHeader leaves the approved outputs out of a log, which would otherwise grow by the whole baseline.
// A shard's log and a delegated run keep them, as their verdict is reached where the baseline may not be.
func (b *Setup) forHeader(approvals map[string]*golden.Approval) map[string]*golden.Approval {
	if b.Given.Shard != "" || b.Delegating || b.Source != nil {
		return approvals
	}
	bare := make(map[string]*golden.Approval, len(approvals))
	for name, approval := range approvals {
		bare[name] = approval.WithoutTexts()
	}
	return bare
}

// fitRules completes the rules, once every case has one, and puts them in the header.
func (b *Setup) fitRules() {
	var rules []*plan.Rule
	for _, s := range b.Suites {
		for _, c := range s.Cases {
			rules = append(rules, &c.Rule)
		}
	}
	plan.Fit(rules)
	b.Header.SetRules(func(i, j int) plan.Rule { return b.Suites[i].Cases[j].Rule })
}

// ready keeps this shard's cases, and schedules them.
func (b *Setup) ready() error {
	if err := b.keepShard(); err != nil {
		return err
	}
	b.schedule()
	return nil
}

// mostRefusals bounds the cases that one error names.
const mostRefusals = 5

// Refuse returns an error for the first few cases of which fault says anything.
func Refuse(cases []*suite.Case, fault func(*suite.Case) string) error {
	var faults []error
	for _, c := range cases {
		problem := fault(c)
		if problem == "" {
			continue
		}
		if len(faults) == mostRefusals {
			faults = append(faults, errors.New("there are more like these"))
			break
		}
		faults = append(faults, c.Pos.Errorf("the test %s %s", text.Quote(c.Name), problem))
	}
	return errors.Join(faults...)
}

// refuseUndrawable refuses a live suite whose calls would be wasted.
func (b *Setup) refuseUndrawable(s *SuiteRun) error {
	// A run of the checks is still a use of a stand-in, as a trial. An approval or a comparison is none.
	if s.Suite.Target.StandIn && b.command.Name != runlog.Eval && b.command.Name != runlog.Run {
		return errors.New(suite.StandInCause)
	}
	needsPrompt := !provider.TraitsOf(s.Suite.Target).TakesVars
	err := Refuse(s.Suite.Cases, func(c *suite.Case) string {
		if len(c.Messages) == 0 && needsPrompt {
			return "has nothing to send; add prompt or messages"
		}
		return ""
	})
	if err != nil {
		return err
	}
	return refuseUnpriced(s.Suite, b.Options.MaxCost)
}

// rulesByName returns the rules of the cases of one of a header's suites. h may be nil.
func rulesByName(h *runlog.Header, suiteIndex int) map[string]plan.Rule {
	if h == nil {
		return nil
	}
	rules := map[string]plan.Rule{}
	for i, c := range h.Suites[suiteIndex].Cases {
		rules[c.Name] = h.Rule(suiteIndex, i)
	}
	return rules
}
