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

// leastFolded is the number of cases from which a suite is folded. Below it, warnings name every case.
const leastFolded = 2000

// A folding is suites that have one case of each kind.
type folding struct {
	suites []*suite.Suite
	// copies holds how many more cases each one stands for.
	copies map[place]int
}

type place struct{ path, target, name string }

func placeOf(s *suite.Suite, c *suite.Case) place { return place{s.Path, s.TargetName, c.Name} }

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

// fold leaves a suite as it is if it has fewer cases than least,
// or a baseline, which pairs each case with its own past.
func fold(options settings.Options, suites []*suite.Suite, least int) (*folding, error) {
	takes, err := options.Settings().Selector()
	if err != nil {
		return nil, err
	}
	f := &folding{copies: map[place]int{}}
	foldOne := func(s *suite.Suite) *suite.Suite {
		folded := new(*s)
		if _, err := os.Stat(s.BaselinePath()); err == nil || len(s.Cases) < least || options.Shard != "" {
			return folded
		}
		first := map[likeness]*suite.Case{}
		folded.Cases = nil
		for _, c := range s.Cases {
			l := likenessOf(c, takes(c))
			if c.Skip == "" && first[l] != nil {
				f.copies[placeOf(s, first[l])]++
				continue
			} else if c.Skip == "" {
				first[l] = c
			}
			folded.Cases = append(folded.Cases, c)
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
		f.suites = append(f.suites, folded)
	}
	return f, nil
}

// preview is engine.Preview of the whole suites, except that cases which are alike share one CaseRun.
func (f *folding) preview(command engine.Command, options settings.Options) (*engine.Run, error) {
	resolve := command.Resolve
	command.Resolve = func(ctx context.Context, setup *engine.Setup, s *engine.SuiteRun) error {
		err := resolve(ctx, setup, s)
		for _, c := range s.Suite.Cases {
			setup.Header.Tests += f.copies[placeOf(s.Suite, c)] * (1 + len(c.Percentiles()))
		}
		return err
	}
	run, err := engine.Preview(context.Background(), command, options, f.suites)
	if err != nil || len(f.copies) == 0 {
		return run, err
	}
	var rules []*plan.Rule
	for _, s := range run.Suites {
		var all []*engine.CaseRun
		for _, c := range s.Cases {
			all, rules = append(all, c), append(rules, &c.Rule)
			for range f.copies[placeOf(s.Suite, c.Case)] {
				all, rules = append(all, c), append(rules, new(c.Rule))
			}
		}
		s.Cases = all
	}
	plan.Fit(rules)
	return run, nil
}
