package score

import (
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/suite"
)

// The checks that a golden implies. Similarity alone cannot tell "can" from "cannot", or 20 from 900.
var (
	impliedFields        = check.Spec{Kind: "golden_fields", Implied: true}
	impliedContradiction = check.Spec{Kind: "no_contradiction", Implied: true}
)

// imply adds the checks that the goldens of each turn imply. The case must own its turns.
func imply(c *suite.Case) {
	for i := range len(c.Turns) - 1 {
		turn := &c.Turns[i]
		turn.Assert, turn.Require = withImplied(c.Off, turn.Goldens, turn.Assert, turn.Require)
	}
	c.Assert, c.Require = withImplied(c.Off, c.Goldens, c.Assert, c.Require)
}

// hasOldRules reports whether the case has an approval or a log of format 1 or 2 to be consistent with. Their
// samples were counted with no implied check and perhaps a pooled threshold, and cannot be scored again.
func hasOldRules(c *suite.Case, b *golden.Baseline) bool {
	approval := b.Approvals[c.Name]
	return c.OldRules || approval != nil && approval.Checks == nil
}

// withImplied returns copies of one turn's lists, with what its goldens imply.
func withImplied(off, goldens []string, assert, require []check.Spec) (_, _ []check.Spec) {
	if len(goldens) == 0 {
		return assert, require
	}
	assert, require = slices.Clone(assert), slices.Clone(require)
	own := slices.Concat(assert, require)
	findsContradictions := !slices.Contains(off, impliedContradiction.Kind)
	holdsWholeOutput := func(spec check.Spec) bool {
		return spec.FindsContradictions() && spec.NeedsGolden() && spec.Field == ""
	}
	switch {
	case slices.ContainsFunc(own, func(spec check.Spec) bool { return spec.Kind == impliedFields.Kind }):
	case allJSONRecords(goldens):
		if !slices.Contains(off, impliedFields.Kind) {
			assert = append(assert, impliedFields)
		}
	case findsContradictions && !slices.ContainsFunc(own, holdsWholeOutput):
		assert = append(assert, impliedContradiction)
	}
	for _, specs := range [][]check.Spec{assert, require} {
		for i, spec := range specs {
			hasEnglishProse := slices.ContainsFunc(proseOf(spec, goldens), contradiction.English)
			specs[i].Consistent = findsContradictions && hasEnglishProse
		}
	}
	return assert, require
}

func allJSONRecords(goldens []string) bool {
	return !slices.ContainsFunc(goldens, func(g string) bool {
		switch value, _ := check.DecodeJSON(g, false); value.(type) {
		case map[string]any, []any:
			return false
		}
		return true
	})
}

// proseOf returns the texts in the goldens that a check compares by similarity, if it compares fields.
func proseOf(spec check.Spec, goldens []string) (texts []string) {
	if !spec.ComparesFields() {
		return nil
	}
	for _, g := range goldens {
		value, _ := check.GoldenValue(spec, g) // Resolve refuses a golden that has none
		texts = append(texts, check.ProseIn(value)...)
	}
	return texts
}
