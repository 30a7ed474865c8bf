package check

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

var (
	errNoMinimum = errors.New("every output has at least 0, so this checks nothing; raise the minimum")
	errNoInput   = errors.New("the case has no input to compare with; give the test a prompt")
)

// characters counts code points, with accents composed and without outer spaces.
func characters(s string) int { return utf8.RuneCountInString(normal.Composed(text.Trim(s))) }

// words counts what stands between spaces and has a letter or a digit, so that
// a dash or a bullet is no word.
func words(s string) (count int) {
	for word := range strings.FieldsSeq(s) {
		if strings.ContainsFunc(word, normal.IsAlphanumeric) {
			count++
		}
	}
	return count
}

func counted(spec Spec, count int, noun string) finding {
	return finding{holds: spec.admits(float64(count)), got: text.Count(count, noun)}
}

func countInWords(spec Spec, noun string) string {
	return spec.boundsInWords(func(x float64) string { return text.Count(int(x), noun) })
}

func compileLength(spec Spec, _ Env) (test, error) {
	if spec.Min != nil && *spec.Min <= 0 {
		return test{}, errNoMinimum
	}
	return simple("have a length of "+spec.boundsInWords(formatNumber), func(v *view) finding {
		switch value := v.value.(type) {
		case []any:
			return counted(spec, len(value), "item")
		case object:
			return counted(spec, len(value), "key")
		}
		return counted(spec, characters(v.text), "character")
	})
}

func compileWords(spec Spec, _ Env) (test, error) {
	if spec.Min != nil && *spec.Min <= 0 {
		return test{}, errNoMinimum
	}
	return simple("have "+countInWords(spec, "word"), func(v *view) finding {
		if v.decoded {
			return counted(spec, words(leaves(v.value, false)), "word")
		}
		return counted(spec, words(v.text), "word")
	})
}

func compileShorterThanInput(Spec, Env) (test, error) {
	return test{"be shorter than the input", func(_ context.Context, v *view) (finding, error) {
		in, out := characters(v.Request.Prompt()), characters(v.text)
		if in == 0 {
			return finding{}, errNoInput
		}
		got := text.Count(out, "character") + " for an input of " + text.Count(in, "character")
		return finding{holds: out < in, got: got}, nil
	}}, nil
}
