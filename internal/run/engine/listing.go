package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// ListCases returns the suites with cases in those that have no tests of their own. A command
// needs it only if it looks at cases or targets before it starts a run.
func ListCases(ctx context.Context, options settings.Options, suites []*suite.Suite) ([]*suite.Suite, error) {
	return newSetup(Command{}, options).listCases(ctx, suites)
}

func (b *Setup) listAndBuild(ctx context.Context, suites []*suite.Suite) error {
	listed, err := b.listCases(ctx, suites)
	if err != nil {
		return err
	}
	return b.build(ctx, listed)
}

func (b *Setup) listCases(ctx context.Context, suites []*suite.Suite) ([]*suite.Suite, error) {
	listed := slices.Clone(suites)
	// A resumed comparison names its one file again for each side.
	byPath := map[string]*suite.Suite{}
	for i, s := range suites {
		if !s.Unlisted() {
			continue
		}
		if byPath[s.Path] == nil {
			withCases, err := b.listVariants(ctx, s)
			if err != nil {
				return nil, err
			}
			byPath[s.Path] = withCases
		}
		listed[i] = byPath[s.Path]
	}
	return listed, nil
}

// listVariants lists the cases of each target that the suite names, or else of the suite.
func (b *Setup) listVariants(ctx context.Context, s *suite.Suite) (*suite.Suite, error) {
	if b.Options.Target != nil || cmp.Or(b.Given.Provider, s.Target.Provider) != s.Target.Provider {
		return nil, fmt.Errorf("%s has no tests of its own that another provider could answer; leave out --provider",
			s.Path)
	}
	if s.Target.Provider == suite.Promptfoo {
		return b.listPromptfoo(ctx, s)
	}
	if len(s.Variants) == 0 {
		return b.list(ctx, s)
	}
	variants := make([]*suite.Suite, len(s.Variants))
	for i, variant := range s.Variants {
		listed, err := b.list(ctx, variant)
		if err != nil {
			return nil, err
		}
		listed.Variants = variants
		variants[i] = listed
	}
	return variants[0], nil
}

func (b *Setup) list(ctx context.Context, s *suite.Suite) (*suite.Suite, error) {
	lookup := *s
	lookup.Target = s.Target.Override("", forSide(b.Given.Models, 0))
	file, err := b.openRecording(&lookup)
	if err != nil {
		return nil, err
	}
	files := []*runlog.Source{file}
	if file.Providers() != nil {
		if len(s.Variants) > 0 {
			return nil, file.RefuseSeveralProviders()
		}
		if files, err = file.Split(); err != nil {
			return nil, err
		}
	}
	listings := make([]suite.Listing, len(files))
	for i, one := range files {
		if listings[i], err = listingOf(ctx, one, &lookup); err != nil {
			return nil, err
		}
		if len(files) > 1 {
			listings[i].Name = file.Providers()[i]
		}
	}
	lookup = *s
	lookup.Tool = file
	return lookup.WithListings(listings)
}

// openRecording returns the file that a suite replays.
func (b *Setup) openRecording(s *suite.Suite) (_ *runlog.Source, err error) {
	// The file that listed the cases may have been a pipe, which cannot be read again.
	if listed, _ := s.Tool.(*runlog.Source); listed != nil || b.Source != nil {
		return cmp.Or(listed, b.Source), nil
	}
	path := b.Given.Replay
	if path == "" {
		path, err = provider.ReplayFile(s)
	}
	if err != nil {
		return nil, err
	}
	return runlog.Open(path)
}

// listingOf returns the cases and scores that a file has for the suite.
func listingOf(ctx context.Context, file *runlog.Source, s *suite.Suite) (listing suite.Listing, err error) {
	index, err := SuiteIn(file, s)
	if err != nil {
		return listing, err
	}
	grader := ""
	scores := map[string]bool{}
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	err = file.Each(func(r *runlog.Record) error {
		if r.Suite != index {
			return nil
		}
		if r.Pass != nil {
			grader = suite.AnyGrader
		}
		for name := range r.Measures {
			scores[name] = true
		}
		return cmp.Or(encoder.Encode(r), context.Cause(ctx))
	})
	logged := file.Described().Suites[index]
	for _, c := range logged.Cases {
		listing.Cases = append(listing.Cases, suite.ListedCase{Name: c.Name, Grader: grader})
	}
	if logged.Listed {
		listing.Name = logged.TargetName
	}
	listing.Recording = fmt.Sprintf("%.6x", sum.Sum(nil))
	listing.Scores = slices.Sorted(maps.Keys(scores))
	listing.LowerIsBetter = logged.Measures.LowerIsBetter
	if s.Target.Model == "" {
		listing.Target = new(s.Target.Override("", logged.Target.Model))
	}
	return listing, err
}
