package drift

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

const (
	// mostPhrases are shown, of at most mostCandidates that are looked at.
	mostPhrases    = 6
	mostCandidates = 100
	longestPhrase  = 70
	// A habit is lengthened by the words that agreeingShare of mostUses answers put beside it.
	mostUses      = 60
	agreeingShare = 0.8
)

// A changedPhrase is a habit, lengthened by the words that go with it.
type changedPhrase struct {
	// hashes are those of its tokens and marks.
	hashes []uint64
	// direction is 1 if it became commoner, and otherwise -1.
	direction float64
	// example is one use of it.
	example use
	// then and now are the shares of the answers that have it.
	then, now float64
}

// A use is a phrase's place among an answer's tokens, from first to last.
type use struct {
	answer      string
	tokens      []token
	first, last int
}

// changedPhrases returns the habits that moved further than any does in 95% of shuffles, without overlaps.
func (t *trial) changedPhrases() (phrases []*changedPhrase) {
	shuffled := slices.Sorted(slices.Values(t.largest[1:]))
	bar := shuffled[len(shuffled)*95/100] + tie
	var candidates []int
	for i, z := range t.z {
		if z*z > bar {
			candidates = append(candidates, i)
		}
	}
	size := func(habit int) float64 { return measure.Round(math.Abs(t.z[habit])) }
	// Of two that moved as far, the new one says more than the one that it displaced.
	slices.SortStableFunc(candidates, func(a, b int) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(math.Copysign(1, t.z[b]), math.Copysign(1, t.z[a])))
	})
	for _, habit := range candidates[:min(len(candidates), mostCandidates)] {
		uses := t.usesOf(habit)
		core := uses[0].shape()
		p := &changedPhrase{direction: math.Copysign(1, t.z[habit]), example: lengthen(uses)}
		p.hashes = p.example.hashes()
		overlaps := func(shown *changedPhrase) bool {
			other := shown.example.shape()
			return shown.direction == p.direction && (holds(other, core) || holds(p.example.shape(), other))
		}
		if !slices.ContainsFunc(phrases, overlaps) {
			phrases = append(phrases, p)
		}
		if len(phrases) == mostPhrases {
			break
		}
	}
	return phrases
}

// usesOf finds a habit in one answer of each of the first cases, on the side where it is commoner.
func (t *trial) usesOf(habit int) (uses []use) {
	for _, c := range t.tables {
		side := c.of[:len(c.Then)]
		if t.z[habit] > 0 {
			side = c.of[len(c.Then):]
		}
		i := slices.IndexFunc(side, func(a int32) bool { return slices.Contains(c.answers[a].phrases, int32(habit)) })
		if i < 0 {
			continue
		}
		u := use{answer: c.answers[side[i]].text, first: -1}
		u.tokens = tokenize(u.answer, nil)
		eachPhrase(u.tokens, func(hash uint64, first, last int) {
			if hash == t.habits[habit].hash && u.first < 0 {
				u.first, u.last = first, last
			}
		})
		if uses = append(uses, u); len(uses) == mostUses {
			break
		}
	}
	return uses
}

// lengthen grows a phrase both ways while most of its uses agree, and returns one of those.
func lengthen(uses []use) use {
	needed := max(leastCases, int(math.Ceil(agreeingShare*float64(len(uses)))))
	for _, step := range [][2]int{{-1, 0}, {0, 1}} {
		for grown := uses; grown != nil; grown = grow(uses, step, needed) {
			uses = grown
		}
	}
	return uses[0]
}

// grow moves the uses' ends by a step. It returns those that then agree, or nil if they are too few.
func grow(uses []use, step [2]int, needed int) []use {
	byNeighbour := map[[2]uint64][]use{}
	for _, u := range uses {
		u.first += step[0]
		u.last += step[1]
		if u.first >= 0 && u.last < len(u.tokens) {
			ends := [2]uint64{u.tokens[u.first].hash, u.tokens[u.last].hash}
			byNeighbour[ends] = append(byNeighbour[ends], u)
		}
	}
	// More than half are needed, so at most one group has enough.
	for _, agreeing := range byNeighbour {
		if len(agreeing) >= needed {
			return agreeing
		}
	}
	return nil
}

func (u use) hashes() []uint64 { return hashesOf(u.tokens[u.first:u.last+1], nil) }

// shape is the phrase's hashes with all numbers alike, so that the items of a list count as one habit.
func (u use) shape() []uint64 {
	hashes := u.hashes()
	for i, t := range u.tokens[u.first : u.last+1] {
		if t.end > t.start && isNumber(u.answer[t.start:t.end]) {
			hashes[i] = hashOf("0")
		}
	}
	return hashes
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }

func hashesOf(tokens []token, buffer []uint64) []uint64 {
	hashes := buffer[:0]
	for _, t := range tokens {
		hashes = append(hashes, t.hash)
	}
	return hashes
}

// holds reports whether a phrase stands within a longer one.
func holds(whole, part []uint64) bool {
	for i := 0; i+len(part) <= len(whole); i++ {
		if whole[i] == part[0] && slices.Equal(whole[i:i+len(part)], part) {
			return true
		}
	}
	return false
}

// countPhrases gives the phrases their shares. It returns each answer's lean: how
// many of the phrases that became commoner it has, less those that became rarer.
func (t *trial) countPhrases(phrases []*changedPhrase) (leans map[string]float64) {
	leans = map[string]float64{}
	if len(phrases) == 0 {
		return leans
	}
	var tokens []token
	var hashes []uint64
	count := func(outputs []Output, shareOf func(*changedPhrase) *float64) {
		for _, output := range outputs {
			tokens = tokenize(t.remove(output.Text), tokens)
			hashes = hashesOf(tokens, hashes)
			var lean float64
			for _, p := range phrases {
				if holds(hashes, p.hashes) {
					*shareOf(p) += 1 / float64(len(outputs)*len(t.cases))
					lean += p.direction
				}
			}
			leans[output.Text] = lean
		}
	}
	for _, c := range t.cases {
		count(c.Then, func(p *changedPhrase) *float64 { return &p.then })
		count(c.Now, func(p *changedPhrase) *float64 { return &p.now })
	}
	return leans
}

// span returns where the phrase lies in its example, without any space around it.
func (u use) span() (start, end int) {
	return u.tokens[max(u.first, 1)].start, u.tokens[u.last].end
}

func (p *changedPhrase) result() result.DriftPhrase {
	start, end := p.example.span()
	out := result.DriftPhrase{
		Text: text.Clip(p.example.answer[start:end], longestPhrase), Place: result.Anywhere,
		Approved: measure.Round(p.then), Value: measure.Round(p.now),
	}
	switch opens, ends := p.hashes[0] == startMark, p.hashes[len(p.hashes)-1] == endMark; {
	case opens && ends:
		out.Place = result.Whole
	case opens:
		out.Place = result.AtStart
	case ends:
		out.Place = result.AtEnd
	}
	return out
}
