package promptfoo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/process"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// A Case names a test with a prompt, for one provider. Target is "" if the config has only one.
type Case struct{ Target, Name string }

// A step is what promptfoo runs for one sample of a case.
type step struct {
	// Test is a digest of the test as it is typed. Provider and Prompt are places in the config's lists.
	Test     string `json:"test"`
	Provider int    `json:"provider"`
	Prompt   int    `json:"prompt"`
	// Vars holds the value that the step takes from each of the test's lists.
	Vars map[string]any `json:"vars"`
}

// A listedStep has all its variables.
type listedStep struct {
	step
	Grader string
}

type listedConfig struct {
	Providers []struct{ ID, Label, Config string }
	Prompts   []listedPrompt
	Tests     map[string]listedTest
	// Compares says that an assertion compares outputs, and KeepsSession that a provider keeps a session.
	Compares, KeepsSession bool
}

type listedPrompt struct{ Label, Raw string }

type listedTest struct {
	Description any
	Vars        map[string]any
	// InOrder says that other tests may depend on this one.
	InOrder bool
}

// List starts promptfoo to learn the config's providers and cases. No provider or grader is called.
func (c *Config) List(ctx context.Context) ([]suite.Listing, error) {
	var config *listedConfig
	var steps []listedStep
	finished := false
	printed, err := c.start(ctx, order{Listing: true}, func(e event) error {
		config = cmp.Or(config, e.Config)
		finished = finished || e.Finished
		if e.Step != nil {
			steps = append(steps, *e.Step)
		}
		if e.Unsent != "" {
			return fmt.Errorf("promptfoo cannot make a test's prompt: %s; fix the prompt or the test's variables",
				c.secrets.Text(text.Clip(e.Unsent, 300)))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", c.path, err)
	case !finished:
		return nil, fmt.Errorf("%s: %w", c.path, c.explain(ctx, printed))
	case len(steps) == 0:
		return nil, fmt.Errorf("%s: promptfoo finds no test to run; add one under \"tests\"", c.path)
	}
	c.compares = config.Compares
	if config.mustRunWhole() {
		c.whole = len(steps)
	}
	return c.listings(config, steps), nil
}

// explain says why promptfoo did not list its tests. An old one does not know the flags.
func (c *Config) explain(ctx context.Context, printed string) error {
	version, _ := process.Run(ctx, process.Command{Args: []string{c.program, "--version"}, Env: environment})
	return cmp.Or(refuseOld(version.Stdout),
		fmt.Errorf("promptfoo cannot run this config; fix what it reports:\n%s", printed))
}

// mustRunWhole reports whether a test's request or verdict may depend on which others are run.
func (config *listedConfig) mustRunWhole() bool {
	converses := func(p listedPrompt) bool { return strings.Contains(p.Raw, "_conversation") }
	inOrder := func(t listedTest) bool { return t.InOrder }
	return config.Compares || config.KeepsSession || slices.ContainsFunc(config.Prompts, converses) ||
		slices.ContainsFunc(slices.Collect(maps.Values(config.Tests)), inOrder)
}

// A variation is a test with one value from each of its lists.
type variation struct{ test, values string }

// listings gives each provider that has a step its cases, and notes what they stand for.
func (c *Config) listings(config *listedConfig, steps []listedStep) []suite.Listing {
	keepChosenVars(steps)
	names := config.testNames(steps)
	prompts := config.promptNames()
	listings := c.targets(config)
	c.steps = map[Case]step{}
	for _, s := range steps {
		name := names[s.variation()]
		if len(prompts) > 1 {
			name += " [" + prompts[s.Prompt] + "]"
		}
		listing := &listings[s.Provider]
		named := Case{listing.Name, text.Name(c.secrets.Output(name))}
		if _, repeated := c.steps[named]; repeated {
			continue // a list has one value twice
		}
		c.steps[named] = s.step
		listed := suite.ListedCase{
			Name: named.Name, Grader: s.Grader, Prompt: c.secrets.Output(config.Prompts[s.Prompt].Raw),
		}
		listing.Cases = append(listing.Cases, listed)
	}
	for _, listing := range listings {
		slices.SortFunc(listing.Cases, func(a, b suite.ListedCase) int { return strings.Compare(a.Name, b.Name) })
	}
	return slices.DeleteFunc(listings, func(l suite.Listing) bool { return len(l.Cases) == 0 })
}

// keepChosenVars leaves each step only the texts that differ among its test's steps.
func keepChosenVars(steps []listedStep) {
	first := map[string]map[string]any{}
	differs := map[[2]string]bool{}
	for _, s := range steps {
		if first[s.Test] == nil {
			first[s.Test] = s.Vars
		}
		for name, value := range s.Vars {
			if chosen, isText := value.(string); isText && first[s.Test][name] != any(chosen) {
				differs[[2]string{s.Test, name}] = true
			}
		}
	}
	for _, s := range steps {
		maps.DeleteFunc(s.Vars, func(name string, _ any) bool { return !differs[[2]string{s.Test, name}] })
	}
}

func (s listedStep) variation() variation {
	values, _ := json.Marshal(s.Vars) // they came from JSON
	return variation{s.Test, string(values)}
}

// testNames names the tests as their stored results would be. Those that differ only in their
// assertions are numbered in the order of their digests, so that moving them renames none.
func (config *listedConfig) testNames(steps []listedStep) map[variation]string {
	byVariation := map[variation]listedStep{}
	for _, s := range steps {
		byVariation[s.variation()] = s
	}
	variations := slices.SortedFunc(maps.Keys(byVariation), func(a, b variation) int {
		return cmp.Or(strings.Compare(a.test, b.test), strings.Compare(a.values, b.values))
	})
	tests := make([]importer.PromptfooTest, len(variations))
	for i, v := range variations {
		typed := config.Tests[v.test]
		tests[i].Vars = map[string]any{}
		maps.Copy(tests[i].Vars, typed.Vars)
		maps.Copy(tests[i].Vars, byVariation[v].Vars)
		tests[i].Description, _ = json.Marshal(typed.Description)
	}
	names := map[variation]string{}
	for i, name := range importer.NamePromptfooTests(tests) {
		names[variations[i]] = name
	}
	return names
}

// numbered matches the label that promptfoo makes of a prompt's place and text.
var numbered = lazy.Regexp(`^Prompt \d+ - `)

// promptNames returns names that outlast an edit of the text: a prompt's label, its file, or else its place.
func (config *listedConfig) promptNames() []string {
	names := make([]string, len(config.Prompts))
	for i, prompt := range config.Prompts {
		name, _, _ := strings.Cut(prompt.Label, ": ") // the rest is the text of a file
		if prompt.Label == prompt.Raw || numbered().MatchString(name) {
			name = fmt.Sprint("prompt ", i+1)
		}
		names[i] = text.Clip(strings.ReplaceAll(name, `\`, "/"), 80)
	}
	return importer.Distinguish(names, make([]string, len(names)))
}

// targets returns a listing without cases for each provider.
func (c *Config) targets(config *listedConfig) []suite.Listing {
	listings := make([]suite.Listing, len(config.Providers))
	names := make([]string, len(listings))
	for i, p := range config.Providers {
		c.secrets.AddURL(p.ID)
		c.secrets.AddFound(p.ID)
		target := &suite.Service{Pos: node.Pos{File: c.path}, Provider: suite.Promptfoo, Model: c.secrets.Text(p.ID)}
		// The digest lets a resumed run and a history notice another temperature.
		_ = target.Config.UnmarshalJSON(fmt.Appendf(nil, `{"digest": %q}`, p.Config))
		listings[i].Target = target
		names[i] = cmp.Or(p.Label, target.Model)
	}
	for i, name := range importer.Distinguish(names, make([]string, len(names))) {
		if len(names) > 1 {
			listings[i].Name = name
		}
	}
	return listings
}
