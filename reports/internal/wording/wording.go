// Package wording compares texts by their words. It needs no model, so a
// report costs nothing and is the same wherever it is made.
package wording

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

// A token is a number, a word, one character of a script that has no spaces, or a sign.
var token = lazy.Regexp(`\p{Nd}+(?:[.,:]\p{Nd}+)*|[` + unspaced + `]|` + letter + `+(?:['’]` + letter + `+)*|\S`)

const (
	unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}`
	letter   = `[^` + unspaced + `\pN\pP\pS\pZ\pC]`
)

// A Span is a stretch of a text that the other text has too, or has not.
type Span struct {
	Text    string
	Changed bool
}

// Diff splits both texts into spans, sharing as many tokens as can be. Of long
// texts that differ throughout, it marks all but their shared start and end.
func Diff(a, b string) (inA, inB []Span) {
	placesA, placesB := token().FindAllStringIndex(a, -1), token().FindAllStringIndex(b, -1)
	ids := map[string]int{}
	number := func(s string, places [][]int) (tokens []int) {
		for _, p := range places {
			if ids[s[p[0]:p[1]]] == 0 {
				ids[s[p[0]:p[1]]] = len(ids) + 1
			}
			tokens = append(tokens, ids[s[p[0]:p[1]]])
		}
		return tokens
	}
	sharedA, sharedB := sharedTokens(number(a, placesA), number(b, placesB))
	return spans(a, placesA, sharedA), spans(b, placesB, sharedB)
}

// mostPairs bounds the time and space of a diff.
const mostPairs = 1 << 19

// sharedTokens marks the tokens that both have, in the same order.
func sharedTokens(a, b []int) (inA, inB []bool) {
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	a, b = a[start:len(a)-end], b[start:len(b)-end]
	inA, inB = make([]bool, len(a)), make([]bool, len(b))
	if len(a)*len(b) <= mostPairs {
		inA, inB = longestShared(a, b)
	}
	before, after := slices.Repeat([]bool{true}, start), slices.Repeat([]bool{true}, end)
	return slices.Concat(before, inA, after), slices.Concat(before, inB, after)
}

// longestShared marks a longest common subsequence.
func longestShared(a, b []int) (inA, inB []bool) {
	width := len(b) + 1
	longest := make([]int32, (len(a)+1)*width)
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if at := i*width + j; a[i] == b[j] {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+width], longest[at+1])
			}
		}
	}
	inA, inB = make([]bool, len(a)), make([]bool, len(b))
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case a[i] == b[j]:
			inA[i] = true
			inB[j] = true
			i++
			j++
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
	return inA, inB
}

// spans joins neighbouring changed tokens, with the space between them.
func spans(s string, places [][]int, shared []bool) (all []Span) {
	done := 0
	take := func(end int, changed bool) {
		if end > done {
			all = append(all, Span{s[done:end], changed})
			done = end
		}
	}
	for i, p := range places {
		if !shared[i] && (i == 0 || shared[i-1]) {
			take(p[0], false)
		}
		if !shared[i] && (i == len(places)-1 || shared[i+1]) {
			take(p[1], true)
		}
	}
	take(len(s), false)
	return all
}

// Shared returns the share of a text's bytes that the other text has too. It is 0 for an empty one.
func Shared(all []Span) float64 {
	var shared, whole int
	for _, span := range all {
		whole += len(span.Text)
		if !span.Changed {
			shared += len(span.Text)
		}
	}
	return float64(shared) / float64(max(1, whole))
}

// Fold shortens each unchanged span to about so many characters on either side of a change.
func Fold(all []Span, around int) []Span {
	folded := slices.Clone(all)
	for i, span := range folded {
		runes := []rune(span.Text)
		if span.Changed || len(runes) <= 3*around {
			continue
		}
		var head, tail string
		if i > 0 {
			head = string(runes[:wordStart(runes, around)])
		}
		if i < len(all)-1 {
			tail = string(runes[wordStart(runes, len(runes)-around):])
		}
		folded[i].Text = head + "…" + tail
	}
	return folded
}

// A Gist is a text's words, without their order, case or punctuation.
type Gist struct {
	// words and facts ascend. facts are its numbers, and "not" if it denies anything.
	words, facts []string
}

var (
	word   = lazy.Regexp(`^[\pL\pM\pN]`)
	number = lazy.Regexp(`^\pN`)
	denial = lazy.Regexp(`^(no|not|never|none|cannot)$|n['’]t$`)
)

// GistOf reads a text.
func GistOf(s string) (g Gist) {
	for _, t := range token().FindAllString(strings.ToLower(s), -1) {
		if number().MatchString(t) {
			g.facts = append(g.facts, t)
		} else if denial().MatchString(t) {
			g.facts = append(g.facts, "not")
		}
		if word().MatchString(t) {
			g.words = append(g.words, t)
		}
	}
	slices.Sort(g.words)
	slices.Sort(g.facts)
	return Gist{slices.Compact(g.words), slices.Compact(g.facts)}
}

// Overlap is the share of their words that two texts have in common (Dice's coefficient).
func (g Gist) Overlap(other Gist) float64 {
	if len(g.words)+len(other.words) == 0 {
		return 1
	}
	shared := 0
	for _, w := range g.words {
		if _, found := slices.BinarySearch(other.words, w); found {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(g.words)+len(other.words))
}

// enoughOverlap lets a sentence gain or swap a few words.
const enoughOverlap = 0.6

// Alike reports whether two texts seem to say the same: most of their words
// agree, and so do their numbers and whether they deny.
func (g Gist) Alike(other Gist) bool {
	return slices.Equal(g.facts, other.facts) && g.Overlap(other) >= enoughOverlap
}
