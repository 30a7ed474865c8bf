package normal

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/width"
)

func TestEachCharactersWidthIsFoldedAsInAWholeText(t *testing.T) {
	for r := range rune(0x20000) {
		if got := cmp.Or(width.LookupRune(r).Folded(), r); string(got) != width.Fold.String(string(r)) {
			t.Errorf("%U becomes %U", r, got)
		}
	}
}

func TestATextInStretchesIsNormalisedAsItIsWhole(t *testing.T) {
	pieces := []string{
		"I", "e", " ", "A long stretch", "\u0301", "\u0307", "İ", "ß", "Σ", "É", "’", "—", "Ａ", "ｶ", "ﾞ", "ﬁ", "٣", "\u200b", "😀",
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		var s string
		for range random.IntN(12) {
			s += pieces[random.IntN(len(pieces))]
		}
		var plain strings.Builder
		for _, r := range width.Fold.String(s) {
			writePlain(&plain, r)
		}
		if got, want := Text(s), Composed(plain.String()); got != want {
			t.Fatalf("Text(%q) = %q, want %q", s, got, want)
		}
		want := Composed(strings.ReplaceAll(cases.Fold().String(s), "i\u0307", "i"))
		if got := Fold(s); got != want || strings.ContainsFunc(got, unicode.IsUpper) {
			t.Fatalf("Fold(%q) = %q, want %q", s, got, want)
		}
	}
}
