package forecast

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// A run takes some kilobytes for each case. The cases of a large suite are mostly alike in all that
// a forecast looks at, so one of each kind is previewed, and then stands in the run as often as its kind.

// neverFolded is the number of a suite's first cases that are kept as they are, so that warnings can name them.
const neverFolded = 2000

// A likeness is all that a forecast depends on in a case that has no approval.
type likeness struct {
	settings               suite.Settings
	checks                 string
	tokens, calls, goldens int
	selected, required     bool
}

func likenessOf(c *suite.Case, selected bool) likeness {
	var checks strings.Builder
	for _, spec := range c.AllChecks() {
		fmt.Fprint(&checks, spec.Kind, spec.Percentile, " ")
	}
	for _, score := range c.Scores {
		checks.WriteString(score.Name + score.By.Kind + " ")
	}
	l := likeness{
		settings: c.Settings, checks: checks.String(), selected: selected, required: settings.HasRequire(c),
		tokens: promptTokens(c), calls: c.Calls(), goldens: len(c.Goldens),
	}
	l.settings.Temperature, l.settings.Seed, l.settings.SnapshotTolerance = nil, nil, nil
	return l
}

// newSieve returns one that keeps a suite's first cases, and after those one of each kind, which counts
// the others as its copies. It keeps all those of a suite whose baseline pairs each with its own past.
func newSieve(options settings.Options, first int) (suite.Sieve, error) {
	takes, err := options.Settings().Selector()
	if err != nil {
		return nil, err
	}
	var current *suite.Suite
	var kinds map[likeness]*suite.Case
	var foldable bool
	return func(s *suite.Suite, c *suite.Case) bool {
		if s != current {
			_, err := os.Stat(s.BaselinePath())
			current, kinds, foldable = s, map[likeness]*suite.Case{}, err != nil && options.Shard == ""
		}
		if !foldable || len(s.Cases) < first || c.Skip != "" {
			return true
		}
		l := likenessOf(c, takes(c))
		if alike := kinds[l]; alike != nil {
			alike.Copies += 1 + c.Copies
			return false
		}
		kinds[l] = c
		return true
	}, nil
}

// Load reads suites for [Plan] with the same options, and for nothing else. It never holds a large one whole.
func Load(options settings.Options, paths []string) (suites []*suite.Suite, err error) {
	keep, err := newSieve(options, neverFolded)
	for i := 0; err == nil && i < len(paths); i++ {
		var s *suite.Suite
		s, err = suite.LoadSome(paths[i], keep)
		suites = append(suites, s)
	}
	return suites, err
}

// fold returns copies of the suites, with the cases that the sieve keeps.
func fold(suites []*suite.Suite, keep suite.Sieve) (all []*suite.Suite) {
	foldOne := func(s *suite.Suite) *suite.Suite {
		folded := new(*s)
		folded.Cases = nil
		for _, c := range s.Cases {
			if own := new(*c); keep(folded, own) {
				folded.Cases = append(folded.Cases, own)
			}
		}
		return folded
	}
	for _, s := range suites {
		folded := foldOne(s)
		folded.Variants = slices.Clone(s.Variants)
		for i, variant := range s.Variants {
			if folded.Variants[i] = folded; variant != s {
				folded.Variants[i] = foldOne(variant)
				folded.Variants[i].Variants = folded.Variants
			}
		}
		all = append(all, folded)
	}
	return all
}

// preview is engine.Preview of the whole suites, except that cases which are alike share one CaseRun.
func preview(command engine.Command, options settings.Options, folded []*suite.Suite) (*engine.Run, error) {
	resolve := command.Resolve
	copies := 0
	command.Resolve = func(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
		err := resolve(ctx, setup, s)
		for _, c := range s.Suite.Cases {
			copies += c.Copies
			setup.Header.Tests += c.Copies * (1 + len(c.Percentiles()))
		}
		return err
	}
	run, err := engine.Preview(context.Background(), command, options, folded)
	if err != nil || copies == 0 {
		return run, err
	}
	var rules []*plan.Rule
	for _, s := range run.Suites {
		var all []*engine.CaseRun
		for _, c := range s.Cases {
			all, rules = append(all, c), append(rules, &c.Rule)
			for range c.Case.Copies {
				all, rules = append(all, c), append(rules, new(c.Rule))
			}
		}
		s.Cases = all
	}
	plan.Fit(rules)
	return run, nil
}
