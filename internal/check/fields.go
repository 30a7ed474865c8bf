package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/number"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// A string in a golden is prose from so many words, or so many characters of a script without
// spaces. A shorter one is a label.
const (
	proseWords      = 5
	proseCharacters = 12
)

func isProse(s string) bool {
	unspaced := 0
	for _, r := range s {
		if normal.IsUnspaced(r) {
			unspaced++
		}
	}
	return words(s) >= proseWords || unspaced >= proseCharacters
}

// A ProsePair is a prose field of a golden and what the output has in its place.
type ProsePair struct {
	// Path names the field, such as items[0].note.
	Path           string
	Golden, Output string
}

// A fieldComparison is what a walk through a golden and an output found.
type fieldComparison struct {
	spec Spec
	// differences says how each field that must be the same is not.
	differences []string
	// prose holds the prose fields that are worded differently.
	prose []ProsePair
	// nearMiss says that one of them came only near a threshold that is a guess.
	nearMiss bool
}

func (c *fieldComparison) differs(path, format string, args ...any) {
	field := "the whole value"
	if path != "" {
		field = "the field " + text.Quote(path)
	}
	c.differences = append(c.differences, field+" "+fmt.Sprintf(format, args...))
}

func (c *fieldComparison) compare(path string, wanted, got any) {
	if slices.Contains(c.spec.Varying, path) {
		if typeOf(got) != typeOf(wanted) {
			c.differs(path, "as %s, which is not %s", showJSON(got), typeOf(wanted))
		}
		return
	}
	switch wanted := wanted.(type) {
	case object:
		if got, ok := got.(object); ok {
			c.compareObjects(path, wanted, got)
			return
		}
	case []any:
		if got, ok := got.([]any); ok {
			c.compareLists(path, wanted, got)
			return
		}
	case string:
		if got, ok := got.(string); ok && c.compareTexts(path, wanted, got) {
			return
		}
	}
	if canonicalJSON(wanted) != canonicalJSON(got) {
		c.differs(path, "as %s, not %s", showJSON(got), showJSON(wanted))
	}
}

func (c *fieldComparison) compareObjects(path string, wanted, got object) {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, ok := got[key]; ok {
			c.compare(keyPath(path, key), wanted[key], value)
		} else {
			c.differs(keyPath(path, key), "missing")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(got)) {
		if _, ok := wanted[key]; !ok {
			c.differs(keyPath(path, key), "that the golden lacks")
		}
	}
}

func (c *fieldComparison) compareLists(path string, wanted, got []any) {
	if len(got) != len(wanted) {
		c.differs(path, "with %s, not %d", text.Count(len(got), "item"), len(wanted))
		return
	}
	for i := range wanted {
		c.compare(fmt.Sprintf("%s[%d]", path, i), wanted[i], got[i])
	}
}

// compareTexts reports whether it has dealt with the pair. It leaves a changed label to its caller.
func (c *fieldComparison) compareTexts(path, wanted, got string) bool {
	if normal.Text(wanted) == normal.Text(got) {
		return true
	}
	if !isProse(wanted) || text.Blank(got) {
		return false
	}
	// Similarity barely sees one number in the place of another.
	if was, now := replacedNumber(wanted, got); was != "" {
		c.differs(path, "with %s in place of %s", now, was)
	} else {
		c.prose = append(c.prose, ProsePair{Path: path, Golden: wanted, Output: got})
	}
	return true
}

// replacedNumber returns a number that only the wanted text has, and one that only the other has.
// Both are "" unless there are two such.
func replacedNumber(wanted, got string) (was, now string) {
	lost, gained := number.In(got).Lacks(wanted), number.In(wanted).Lacks(got)
	if len(lost) == 0 || len(gained) == 0 {
		return "", ""
	}
	return text.Clip(lost[0].Written, 40), text.Clip(gained[0].Written, 40)
}

// GoldenValue returns the JSON in a golden that a golden_fields check compares with.
func GoldenValue(spec Spec, goldenText string) (any, error) {
	root, err := DecodeJSON(goldenText, false)
	if err != nil {
		return nil, fmt.Errorf("the golden is %s", notJSON(goldenText, err))
	}
	field, err := parsePath(spec.Field)
	if err != nil {
		return nil, err
	}
	value, problem := field.follow(root)
	if problem != "" {
		return nil, fmt.Errorf("the golden has %s", problem)
	}
	return value, nil
}

// ProseIn returns the strings of a golden's value that golden_fields compares by similarity.
func ProseIn(value any) (prose []string) {
	switch value := value.(type) {
	case string:
		if isProse(value) {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			prose = append(prose, ProseIn(item)...)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			prose = append(prose, ProseIn(value[key])...)
		}
	}
	return prose
}

func compileGoldenFields(spec Spec, _ Env) (test, error) {
	return test{"have the golden's fields", func(ctx context.Context, v *view) (finding, error) {
		if len(v.Goldens) == 0 {
			return finding{}, errNoGolden
		}
		var nearest []string
		nearMiss := false
		for _, goldenText := range v.Goldens {
			wanted, err := GoldenValue(spec, goldenText)
			if err != nil {
				return finding{}, err
			}
			c := fieldComparison{spec: spec}
			c.compare(spec.Field, wanted, v.value)
			if err := c.judgeProse(ctx, v.Subject); err != nil {
				return finding{}, err
			}
			switch {
			case len(c.differences) == 0 && !c.nearMiss:
				return finding{holds: true}, nil
			case len(c.differences) == 0:
				nearMiss = true
			case nearest == nil || len(c.differences) < len(nearest):
				nearest = c.differences
			}
		}
		if nearMiss {
			return finding{holds: true, nearMiss: true}, nil
		}
		return finding{got: text.Some(nearest, 3)}, nil
	}}, nil
}

// judgeProse adds the prose that is too unlike the golden's, or contradicts it, to the differences.
// It runs no model for an output that has failed already.
func (c *fieldComparison) judgeProse(ctx context.Context, s *Subject) error {
	if len(c.differences) > 0 || len(c.prose) == 0 {
		return nil
	}
	if s.Similarities == nil {
		return errors.New("no embedder is there to compare its prose")
	}
	similarities, err := s.Similarities(ctx, c.prose)
	if err != nil {
		return err
	}
	for i, pair := range c.prose {
		least, calibrated := c.spec.Least[pair.Path]
		if !calibrated {
			least = s.SimilarityThreshold
		}
		switch {
		case golden.Accepts(similarities[i], least):
		case !calibrated && s.Guessed && similarities[i] >= golden.FarMiss:
			c.nearMiss = true
		default:
			c.differs(pair.Path, "as %s, whose similarity of %.3f is below the threshold of %.3f",
				text.Quote(pair.Output), similarities[i], least)
		}
	}
	for _, pair := range c.prose {
		if !c.spec.Consistent || len(c.differences) > 0 {
			break
		}
		clash, err := s.Clash(ctx, c.spec, pair.Golden, pair.Output)
		if err != nil {
			return err
		}
		if clash.Fails {
			c.differs(pair.Path, "with a contradiction: %s", clash.Detail)
		}
	}
	return nil
}
