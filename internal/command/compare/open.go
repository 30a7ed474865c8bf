package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// Compare samples the sides, and compares them. It returns what was measured, along with what stopped it early.
func Compare(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Comparison, error) {
	session, err := engine.Start(ctx, newCommand(), options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	c := compare(sidesOf(session.Run), session.Header.Options)
	c.Reason = summary.Blame(stopped, c.Verdict, c.Reason)
	return c, stopped
}

// Files compares the sides' stored samples. rescore may be nil.
func Files(
	ctx context.Context, options settings.Options, rescore *suite.Suite, paths []string,
) (*result.Comparison, error) {
	sources, err := openSides(paths)
	if err != nil {
		return nil, err
	}
	sides, given, err := loadSides(ctx, options, sources, rescore)
	if err != nil {
		return nil, err
	}
	return compare(sides, given), nil
}

// openSides returns a source for each side, or the one log of a comparison.
func openSides(paths []string) (sources []*runlog.Source, err error) {
	if len(paths) == 0 {
		return nil, errors.New("a comparison needs two sides; give the baseline's file, then the candidate's")
	}
	for _, path := range paths {
		source, err := runlog.Open(path)
		if err == nil && len(paths) > 1 {
			err = refuseSeveralSides(source)
		}
		if err != nil {
			return nil, err
		}
		source.TakeScoresAlone()
		sources = append(sources, source)
	}
	switch first := sources[0]; {
	case len(sources) > 1 || holdsComparison(first):
		return sources, nil
	case first.Providers() != nil:
		return first.Split()
	}
	return nil, fmt.Errorf("%s holds only one side; give the baseline's file, then the candidate's", paths[0])
}

func holdsComparison(source *runlog.Source) bool {
	return source.Header != nil && source.Header.HasSides()
}

func hasVerdicts(source *runlog.Source) bool {
	return source.Header != nil || slices.ContainsFunc(source.Cases, func(c *runlog.Case) bool { return c.Unjudged == 0 })
}

func refuseSeveralSides(source *runlog.Source) error {
	if holdsComparison(source) {
		return fmt.Errorf("%s holds the sides of a comparison; give it alone to driftstat compare", source.Path)
	}
	return source.RefuseSeveralProviders()
}

// loadSides returns the sides that the sources hold, and the settings to compare them under.
func loadSides(
	ctx context.Context, options settings.Options, sources []*runlog.Source, rescore *suite.Suite,
) (sides []*side, given settings.Settings, err error) {
	if rescore == nil && !slices.ContainsFunc(sources, hasVerdicts) {
		// Bare outputs are compared as those of a suite with no check.
		rescore = sources[0].Described().Suites[0]
	}
	for _, source := range sources {
		run, err := engine.Load(ctx, newCommand(), options, source, rescore)
		if err != nil {
			return nil, given, err
		}
		if len(sources) == 1 {
			return sidesOf(run), run.Header.Options, nil
		}
		sides = append(sides, newSide(run, run.Suites))
	}
	for _, older := range sides[:len(sides)-1] {
		followRenames(older, sides[len(sides)-1])
	}
	return sides, options.Settings(), nil
}
