package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/result"
)

// ErrManySides says that a comparison was given what only a ranking takes. No sample has been drawn.
var ErrManySides = errors.New("a comparison has two sides; use Rank or RankFiles for more")

var errFewSides = errors.New("a ranking needs three sides or more; use Compare or CompareFiles for two")

// Compare samples two sides, and compares them.
func Compare(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Comparison, error) {
	if countSides(options, suites) > 2 {
		return nil, ErrManySides
	}
	session, err := engine.Start(ctx, newCommand(), options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	options.NoShift = options.NoShift || stopped != nil
	c, err := compare(ctx, options, sidesOf(session.Run), session.Header.Options)
	c.Reason = summary.Blame(stopped, c.Verdict, c.Reason)
	return c, cmp.Or(stopped, err)
}

// Rank samples three sides or more, and ranks them.
func Rank(ctx context.Context, options settings.Options, suites []*suite.Suite) (*result.Ranking, error) {
	if countSides(options, suites) == 2 {
		return nil, errFewSides
	}
	session, err := engine.Start(ctx, newCommand(), options, suites)
	if err != nil {
		return nil, err
	}
	stopped := session.Execute(ctx)
	r := rank(sidesOf(session.Run), session.Header.Options)
	r.Reason = summary.Blame(stopped, r.Verdict, r.Reason)
	return r, stopped
}

// CompareFiles compares two sides' stored samples. rescore may be nil.
func CompareFiles(
	ctx context.Context, options settings.Options, rescore *suite.Suite, paths []string,
) (*result.Comparison, error) {
	if len(paths) > 2 {
		return nil, ErrManySides
	}
	sources, err := openSides(paths)
	if err != nil {
		return nil, err
	}
	if sidesIn(sources) > 2 {
		return nil, ErrManySides
	}
	sides, given, err := loadSides(ctx, options, sources, rescore)
	if err != nil {
		return nil, err
	}
	c, err := compare(ctx, options, sides, given)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// RankFiles ranks the stored samples of three sides or more. rescore may be nil.
func RankFiles(
	ctx context.Context, options settings.Options, rescore *suite.Suite, paths []string,
) (*result.Ranking, error) {
	sources, err := openSides(paths)
	if err != nil {
		return nil, err
	}
	if sidesIn(sources) < 3 {
		return nil, errFewSides
	}
	sides, given, err := loadSides(ctx, options, sources, rescore)
	if err != nil {
		return nil, err
	}
	return rank(sides, given), nil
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

func sidesIn(sources []*runlog.Source) int {
	if len(sources) == 1 {
		return len(sources[0].Header.Suites)
	}
	return len(sources)
}

func holdsComparison(source *runlog.Source) bool {
	return source.Header != nil && source.Header.HasSides()
}

func refuseSeveralSides(source *runlog.Source) error {
	if holdsComparison(source) {
		return fmt.Errorf("%s holds both sides of a comparison; give it alone to driftstat compare", source.Path)
	}
	return source.RefuseSeveralProviders()
}

// loadSides returns the sides that the sources hold, and the settings to compare them under.
func loadSides(
	ctx context.Context, options settings.Options, sources []*runlog.Source, rescore *suite.Suite,
) (sides []*side, given settings.Settings, err error) {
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
