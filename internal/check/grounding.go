package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/number"
	"github.com/driftstat/driftstat/internal/text"
)

var errNoGolden = errors.New("the case has no golden; give it one, or run driftstat calibrate --adopt")

// leaves returns the strings and numbers in a JSON value, one to a line.
func leaves(value any, withKeys bool) string {
	var lines strings.Builder
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case nil:
		case []any:
			for _, item := range value {
				walk(item)
			}
		case object:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if withKeys {
					walk(key)
				}
				walk(value[key])
			}
		default:
			fmt.Fprintln(&lines, value)
		}
	}
	walk(value)
	return lines.String()
}

// prose returns a text itself, or its leaves if it is JSON, in which [1,200]
// is two numbers and \u00e9 none.
func prose(s string, withKeys bool) string {
	if value, err := DecodeJSON(s, false); err == nil {
		return leaves(value, withKeys)
	}
	return s
}

// unsupported returns the numbers that claim writes in digits, and that no
// source has in digits or in words.
func unsupported(claim string, sources ...string) (missing []string) {
	texts := make([]string, len(sources))
	for i, source := range sources {
		texts[i] = prose(source, true)
	}
	for _, typed := range number.Unsupported(prose(claim, false), texts...) {
		missing = append(missing, text.Clip(typed, 40))
	}
	return missing
}

func compileNumbersGrounded(Spec, Env) (test, error) {
	return test{"take all its numbers from the input", func(_ context.Context, v *view) (finding, error) {
		if len(v.Request.Messages) == 0 && len(v.context()) == 0 {
			return finding{}, errNoInput
		}
		sources := v.evidence()
		for _, message := range v.Request.Messages {
			sources = append(sources, message.Content)
		}
		claim := withoutCitations(v.text, len(v.context()))
		if invented := unsupported(claim, sources...); len(invented) > 0 {
			return finding{got: text.Some(invented, mostShown) + ", which the input lacks"}, nil
		}
		return finding{holds: true}, nil
	}}, nil
}

func compileGoldenNumbers(spec Spec, _ Env) (test, error) {
	field, err := parsePath(spec.Field)
	return test{"keep the golden's numbers", func(_ context.Context, v *view) (finding, error) {
		if len(v.Goldens) == 0 {
			return finding{}, errNoGolden
		}
		var fewest []string
		for _, golden := range v.Goldens {
			lost := unsupported(goldenPart(golden, field), v.text)
			if len(lost) == 0 {
				return finding{holds: true}, nil
			}
			if fewest == nil || len(lost) < len(fewest) {
				fewest = lost
			}
		}
		return finding{got: v.shown() + ", which lacks " + text.Some(fewest, mostShown)}, nil
	}}, err
}

// goldenPart returns a field of a golden. A golden that lacks the field stands for the field as a whole.
func goldenPart(golden string, field path) string {
	part := view{text: golden}
	if len(field) > 0 && part.focus(field, false) == "" {
		return part.text
	}
	return golden
}
