package suite

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/sampler"
)

// The providers whose suites need no tests of their own.
const (
	replay = "replay"
	// Promptfoo is the provider of a suite that is a promptfoo config.
	Promptfoo = "promptfoo"
)

// AnyGrader is [Case.Grader] where nothing says how the verdicts were reached.
const AnyGrader = "file"

// A Listing is what another tool, or its file of results, has for one target.
type Listing struct {
	// Name is "" if the target is the only one.
	Name string
	// Target, unless nil, replaces the suite's.
	Target *Service
	// Recording is as in a [Suite].
	Recording string
	Cases     []ListedCase
	// Scores names those that the samples bring, and LowerIsBetter those of which that is true.
	Scores, LowerIsBetter []string
}

// A ListedCase is the part of a [Case] that another tool decides.
type ListedCase struct {
	Name, Grader string
	// Prompt is a template that the tool fills in, or "".
	Prompt string
}

// Unlisted reports whether the suite has no cases until [Suite.WithListings] gives it some.
func (s *Suite) Unlisted() bool { return s.pattern != nil }

// WithListings returns a copy of an unlisted suite that has the first listing's cases. Several
// listings become named targets.
func (s *Suite) WithListings(listings []Listing) (*Suite, error) {
	variants := make([]*Suite, len(listings))
	for i, listing := range listings {
		if len(listing.Cases) > MaxCases {
			return nil, tooManyTests(node.Pos{File: s.Path})
		}
		listed := *s
		listed.pattern = nil
		listed.Listed = true
		listed.Recording = listing.Recording
		listed.Target = *cmp.Or(listing.Target, &s.Target)
		listed.TargetName = cmp.Or(listing.Name, s.TargetName)
		listed.Measures.LowerIsBetter = slices.Concat(s.Measures.LowerIsBetter, listing.LowerIsBetter)
		for _, c := range listing.Cases {
			listed.Cases = append(listed.Cases, s.pattern.listed(c))
		}
		if len(listings) > 1 {
			listed.Variants = variants
		}
		variants[i] = &listed
	}
	return variants[0], s.refuseUnknownHolds(listings)
}

func (c *Case) listed(as ListedCase) *Case {
	listed := *c
	listed.Name = as.Name
	listed.Grader = as.Grader
	if as.Prompt != "" {
		listed.Messages = []sampler.Message{{Role: "user", Content: as.Prompt}}
	}
	return &listed
}

// refuseUnknownHolds looks at the names under hold that only the listings can tell.
func (s *Suite) refuseUnknownHolds(listings []Listing) error {
	brought := measure.BuiltInNames()
	for _, listing := range listings {
		brought = append(brought, listing.Scores...)
	}
	var faults []error
	for _, entry := range s.unknownHolds {
		if !slices.Contains(brought, entry.Key) {
			faults = append(faults, errUnknownMeasure(entry, brought))
		}
	}
	return errors.Join(faults...)
}

// addPattern makes the case that all those of a file of results will be copies of.
func (l *loader) addPattern() error {
	at := node.Pos{File: l.suite.Path, Line: 1}
	if err := l.addTest(test{node: mapOf(at, "", scalar(at, "name", "pattern"))}); err != nil || l.faults != nil {
		return errors.Join(l.faults...)
	}
	l.suite.pattern = l.suite.Cases[0]
	l.suite.Cases = nil
	return nil
}

// isPromptfooFile tells a promptfoo config by its name. One that is a program can be told in no other way.
func isPromptfooFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"}, extension)
}

// isPromptfooConfig tells one by keys that no suite has.
func isPromptfooConfig(root *node.Node) bool {
	targets := root.Get("targets")
	hasProviders := root.Get("providers") != nil || targets != nil && targets.Kind == node.List
	return root.Get("prompts") != nil && (hasProviders || root.Get("defaultTest") != nil)
}

// promptfooSuite returns the suite of a config, which only promptfoo reads.
func promptfooSuite(path string) *Suite {
	name := filepath.Base(path)
	at := node.Pos{File: path}
	return &Suite{
		Name: strings.TrimSuffix(name, filepath.Ext(name)), Path: path,
		Target:  Service{Pos: at, Provider: Promptfoo},
		pattern: &Case{Pos: at, Settings: Defaults()},
	}
}
