package suite

import (
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/input/node"
)

// targetKeys are those that a named target may set in place of the suite's.
var targetKeys = []string{"provider", "model", "config", "prompt", "messages", "temperature", "prompt_cache"}

// buildTargets makes the suite once for each of its named targets. The first
// stands for the suite where none is chosen.
func buildTargets(path string, root, targets *node.Node, keep Sieve) (*Suite, error) {
	if targets.Kind != node.Map || len(targets.Items) == 0 {
		return nil, targets.Want("a map from names to targets")
	}
	fields := node.Fields{}
	for _, key := range targetKeys {
		fields[key] = node.Keep(new(*node.Node))
	}
	variants := make([]*Suite, len(targets.Items))
	for i, target := range targets.Items {
		err := target.DecodeWithHints("a target", fields, home)
		if err == nil {
			hasPrompt := target.Get("prompt") != nil || target.Get("messages") != nil
			variants[i], err = buildVariant(path, overlay(root, target), hasPrompt, keep)
		}
		if err != nil {
			return nil, err
		}
		variants[i].TargetName = target.Key
		variants[i].Variants = variants
	}
	return variants[0], nil
}

// overlay returns the suite's tree with the target's keys in place of its own.
func overlay(root, target *node.Node) *node.Node {
	merged := without(root, "targets")
	// Building a suite empties its list of tests.
	if tests := root.Get("tests"); tests != nil && tests.Kind == node.List {
		merged = without(merged, "tests")
		merged.Items = append(merged.Items, listOf(tests.Pos, tests.Key, slices.Clone(tests.Items)...))
	}
	now, before := target.Get("provider"), root.Get("provider")
	if now != nil && before != nil && now.Text != before.Text {
		merged = without(merged, "config")
	}
	for _, entry := range target.Items {
		switch entry.Key {
		case "prompt", "messages":
			merged = without(merged, "prompt", "messages")
		case "temperature":
			defaults := &node.Node{Pos: entry.Pos, Kind: node.Map, Key: "defaults"}
			if own := root.Get("defaults"); own != nil && own.Kind != node.Null {
				defaults = without(own, entry.Key)
			}
			defaults.Items = append(defaults.Items, entry)
			entry = defaults
		}
		merged = without(merged, entry.Key)
		merged.Items = append(merged.Items, entry)
	}
	return merged
}

// ForTarget returns the suite as the named target has it.
func (s *Suite) ForTarget(name string) (*Suite, error) {
	var names []string
	for _, variant := range s.Variants {
		if variant.TargetName == name {
			return variant, nil
		}
		names = append(names, variant.TargetName)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s names no targets; list them under targets:, or leave out --target", s.Path)
	}
	return nil, fmt.Errorf("%s has no target %q; %s", s.Path, name, node.Suggest(name, names))
}
