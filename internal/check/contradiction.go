package check

import (
	"context"
	"errors"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A Clash is the worst disagreement between an output and a text that it is held to.
type Clash struct {
	// Score is from 0 to 1, and Fails says that it has reached the check's threshold.
	Score float64
	Fails bool
	// NotEnglish means that only numbers could be compared, and Partial that only some sentences were.
	NotEnglish, Partial bool
	// Detail shows the two sentences, on one line.
	Detail string
}

// trueOrText is the shape of a check on the golden, or on a text given in its place.
var trueOrText = shape{
	read: into(func(s *Spec) node.Setter {
		return func(n *node.Node) error {
			if node.Bool(new(bool))(n) == nil {
				return wantTrue(n)
			}
			s.Texts = make([]string, 1)
			return node.Text(&s.Texts[0])(n)
		}
	}),
	complete: func(s Spec) bool { return len(s.Texts) <= 1 },
	schema:   anyOf(onlyTrue.schema, typed("string")),
}

// References returns the texts that a no_contradiction check holds an output to. Agreeing with one is enough.
func (s Spec) References(goldens []string) []string {
	if len(s.Texts) > 0 {
		return s.Texts
	}
	field, _ := parsePath(s.Field) // Compile has refused a bad one
	references := make([]string, len(goldens))
	for i, golden := range goldens {
		references[i] = goldenPart(golden, field)
	}
	return references
}

var errTooLong = errors.New("the texts differ in too many sentences for all to be read; " +
	"aim the check at a field, or set no_contradiction: false")

func compileNoContradiction(spec Spec, _ Env) (test, error) {
	want := "agree with the golden"
	if len(spec.Texts) > 0 {
		if text.Blank(spec.Texts[0]) {
			return test{}, errors.New("nothing contradicts an empty text; give the facts, or true for the golden")
		}
		want = "agree with the given text"
	}
	return test{want, func(ctx context.Context, v *view) (finding, error) {
		references := spec.References(v.Goldens)
		if len(references) == 0 {
			return finding{}, errNoGolden
		}
		if v.Clash == nil {
			return finding{}, errors.New("no model is there to find contradictions")
		}
		var least *Clash
		for _, reference := range references {
			clash, err := v.Clash(ctx, spec, reference, v.text)
			if err != nil {
				return finding{}, err
			}
			if least == nil || clash.Score < least.Score {
				least = &clash
			}
		}
		switch {
		case least.Fails:
			return finding{got: "a contradiction: " + least.Detail, clash: least}, nil
		case least.Partial:
			return finding{}, errTooLong
		case least.NotEnglish && !spec.Implied:
			// As an error it would be drawn again, and a model that strays from English would go unseen.
			return unfit("%s, which is not English and so cannot be compared", v.shown()), nil
		}
		return finding{holds: true, clash: least}, nil
	}}, nil
}
