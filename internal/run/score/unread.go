package score

import (
	"strings"
	"unicode"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/text/normal"
)

const (
	unreadableOutput = "the embedder cannot read most of the output, so its similarity means nothing"
	unreadDifference = "the embedder cannot read where the output differs from the golden, so its similarity " +
		"means nothing; set embedder: {model: " + embed.MultilingualModel + "}"
)

// unreadShare is the share of two texts' letters from which a difference that
// the embedder cannot see voids their similarity. It is one letter in a sentence of six.
const unreadShare = 0.15

// unreadable reports whether most of an output is unknown to the embedder. Every vocabulary can spell ASCII.
func (s *Scorer) unreadable(output string) bool {
	return !normal.IsASCII(output) && embed.CoverageOf(s.embedder, output).Unreadable
}

// passesUnread reports whether an output reaches the threshold only for goldens
// from which it differs in what the embedder cannot read.
func (s *Scorer) passesUnread(c *compiled, output string, vector []float32, threshold float64) bool {
	for i, goldenText := range c.Goldens {
		isNear := golden.Accepts(golden.Similarity(vector, c.goldens[i:i+1]), threshold)
		if isNear && !s.differUnread(goldenText, output) {
			return false
		}
	}
	return true
}

// differUnread reports whether two texts, not both English, differ much in letters that an English
// embedder lacks. It takes all those for one, so that "my cat" in Chinese is the same as "my dog".
func (s *Scorer) differUnread(a, b string) bool {
	if normal.IsASCII(a) && normal.IsASCII(b) {
		return false
	}
	if !embed.CoverageOf(s.embedder, a).Foreign && !embed.CoverageOf(s.embedder, b).Foreign {
		return false
	}
	letters := 0
	surplus := map[rune]int{}
	for sign, text := range map[int]string{1: a, -1: b} {
		for _, r := range strings.ToLower(text) {
			if unicode.IsLetter(r) {
				letters++
				surplus[r] += sign
			}
		}
	}
	unread := 0
	for r, count := range surplus {
		if count != 0 && s.unreadable(string(r)) {
			unread += max(count, -count)
		}
	}
	return unread > 0 && float64(unread) >= unreadShare*float64(letters)
}
