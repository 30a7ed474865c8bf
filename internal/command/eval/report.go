package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// Report judges stored samples. rescore may be nil.
func Report(ctx context.Context, options settings.Options, path string, rescore *suite.Suite) (*result.Result, error) {
	source, err := runlog.Open(path)
	if err != nil {
		return nil, err
	}
	if source.Described().HasSides() {
		return nil, fmt.Errorf("%s holds a comparison; give it to driftstat compare", path)
	}
	if rescore != nil && source.Providers() != nil {
		return rescoreProviders(ctx, options, source, rescore)
	}
	if rescore == nil {
		rescore = suiteOfApproval(source)
	}
	run, err := engine.Load(ctx, commandOf(source), options, source, rescore)
	if err != nil {
		return nil, err
	}
	return summary.Of(run), nil
}

// rescoreProviders holds each of a file's providers to the suite. They share
// one chance of a false alarm.
func rescoreProviders(
	ctx context.Context, options settings.Options, source *runlog.Source, rescore *suite.Suite,
) (*result.Result, error) {
	sources, err := source.Split()
	if err != nil {
		return nil, err
	}
	all := &engine.Run{Path: source.Path, Origin: engine.Origin{Rescored: true, Rejudged: true}}
	for i, one := range sources {
		run, err := engine.Load(ctx, Nightly, options, one, rescore)
		if err != nil {
			return nil, err
		}
		s := run.Suites[0]
		s.Suite.Name = source.Providers()[i]
		for _, c := range s.Cases {
			c.Rule.Tests *= len(sources)
		}
		all.Header = run.Header
		all.Suites = append(all.Suites, s)
		all.Warnings = append(all.Warnings, run.Warnings...)
	}
	return summary.Of(all), nil
}

// commandOf returns the command whose rules apply when a file's samples are judged again.
func commandOf(source *runlog.Source) engine.Command {
	if source.Described().Command == runlog.Run {
		return Quick
	}
	return Nightly
}

// suiteOfApproval returns the suite that an approval's log is to be reported
// under, as its samples were logged before their thresholds were known. It is
// nil for other files, and where there is no one such suite or it would call a judge.
func suiteOfApproval(file *runlog.Source) *suite.Suite {
	header := file.Header
	if header == nil || header.Command != runlog.Approve || len(header.Suites) != 1 {
		return nil
	}
	s, err := suite.Load(header.Suites[0].Path)
	if err != nil || s.HasCheck(check.Spec.NeedsJudge) {
		return nil
	}
	drawn := map[string]bool{}
	for _, c := range header.Suites[0].Cases {
		drawn[c.Name] = true
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c *suite.Case) bool { return !drawn[c.Name] && !drawn[c.Was] })
	return s
}
