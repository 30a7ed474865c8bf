package score

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A case's parts are named as "note" or "items[0].id" for a field of the last reply, as "turn 1: note"
// for one of an earlier reply, and as "turn 1: similarity" for an earlier reply as a whole.

// PartTexts returns the goldens from which a resolved case's [golden.Parts] are made, or nil if it has no use for any.
func PartTexts(c *suite.Case) (texts []string) {
	for i, turn := range earlierCases(c) {
		for _, g := range turn.Goldens {
			texts = append(texts, inTurn(i, g))
		}
	}
	if ComparesFields(c) {
		texts = append(texts, c.Goldens...)
	}
	return texts
}

// CalibrateParts finds which fields of a resolved case's JSON goldens vary among its good replies, and
// sets the thresholds of their prose and of its earlier turns. openEmbedder is called only if there are any.
func CalibrateParts(
	ctx context.Context, openEmbedder func() (embed.Embedder, error),
	c *suite.Case, replies []*sampler.Reply, epsilon float64,
) (*golden.Parts, error) {
	var varying []string
	var inputs []golden.Input
	addInput := func(name string, goldens, outputs []string) {
		in := golden.Input{Name: name, Goldens: goldens, Epsilon: epsilon}
		for i, output := range slices.DeleteFunc(outputs, text.Blank) {
			in.Outputs = append(in.Outputs, golden.Output{Index: i, Text: output})
		}
		if len(in.Outputs) > 0 {
			inputs = append(inputs, in)
		}
	}
	turns := append(earlierCases(c), c)
	for i, turn := range turns {
		prefix, outputs := partPrefix(c, i), outputsOfTurn(replies, i, len(turns))
		for _, spec := range slices.DeleteFunc(turn.Checks(), func(s check.Spec) bool { return !s.ComparesFields() }) {
			survey := check.SurveyFields(spec, turn.Goldens, outputs)
			for _, path := range survey.Varying {
				varying = append(varying, prefix+path)
			}
			for _, path := range slices.Sorted(maps.Keys(survey.Prose)) {
				addInput(prefix+path, survey.Prose[path].Goldens, survey.Prose[path].Outputs)
			}
		}
		if turn != c && len(turn.Goldens) > 0 && !ComparesFields(turn) {
			addInput(prefix+Similarity, turn.Goldens, outputs)
		}
	}
	var embedder embed.Embedder
	if len(inputs) > 0 {
		var err error
		if embedder, err = openEmbedder(); err != nil {
			return nil, fmt.Errorf("cannot calibrate %s: %w", text.Quote(c.Name), err)
		}
	}
	return golden.NewParts(ctx, embedder, PartTexts(c), varying, inputs)
}

func partPrefix(c *suite.Case, turn int) string {
	if turn >= len(c.Turns)-1 {
		return ""
	}
	return inTurn(turn, "")
}

// outputsOfTurn returns what the replies said at one of so many turns.
func outputsOfTurn(replies []*sampler.Reply, index, turns int) (outputs []string) {
	for _, reply := range replies {
		switch {
		case index == turns-1:
			outputs = append(outputs, reply.Output)
		case len(reply.Turns) == turns-1:
			earlier := reply.Turns[index]
			splitReasoning(&earlier)
			outputs = append(outputs, earlier.Output)
		}
	}
	return outputs
}

// applyParts gives the case what was calibrated for its present goldens. A typed similarity prevails.
// The case must own its turns and the lists of those that have a golden.
func applyParts(c *suite.Case, parts *golden.Parts) {
	if !parts.Made(PartTexts(c)) {
		return
	}
	for i := range len(c.Turns) - 1 {
		turn, prefix := &c.Turns[i], partPrefix(c, i)
		typed := turn.Threshold > 0 || c.ThresholdTyped()
		applyToFields(turn.Assert, parts, prefix, typed)
		applyToFields(turn.Require, parts, prefix, typed)
		if !typed {
			turn.Threshold = parts.Thresholds[prefix+Similarity]
		}
	}
	applyToFields(c.Assert, parts, "", c.ThresholdTyped())
	applyToFields(c.Require, parts, "", c.ThresholdTyped())
}

func applyToFields(specs []check.Spec, parts *golden.Parts, prefix string, typed bool) {
	for i := range specs {
		spec := &specs[i]
		if !spec.ComparesFields() {
			continue
		}
		spec.Varying, spec.Least = nil, map[string]float64{}
		for _, name := range parts.Varying {
			if path, ok := strings.CutPrefix(name, prefix); ok {
				spec.Varying = append(spec.Varying, path)
			}
		}
		for name, least := range parts.Thresholds {
			if path, ok := strings.CutPrefix(name, prefix); ok && !typed {
				spec.Least[path] = least
			}
		}
	}
}

// FreeFields holds a resolved case's JSON outputs only to their type, while it is not known which fields vary.
func FreeFields(c *suite.Case) {
	for _, turn := range append(earlierCases(c), c) {
		for _, specs := range [][]check.Spec{turn.Assert, turn.Require} {
			for i, spec := range specs {
				if spec.ComparesFields() {
					specs[i].Varying = []string{spec.Field}
				}
			}
		}
	}
}
