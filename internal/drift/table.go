package drift

import (
	"math"
	"math/bits"
	"slices"

	"github.com/driftstat/driftstat/stats"
)

// leastCases is the number of cases in which a phrase must vary to count as a habit.
const leastCases = 3

// A table holds one case's answers as sets of phrases.
type table struct {
	Case
	// answers are the different ones. of gives each output's place among them, the earlier outputs first.
	answers []answer
	of      []int32
	// cosines has that of each two answers, row by row. total sums it over all pairs of outputs.
	cosines []float32
	total   float64

	// The hand is the smaller side, whose outputs a shuffle deals. sign is 1 if that is this run's.
	hand     []int32
	sign     float64
	shuffler *stats.Shuffler
	// distances holds the one between the sides for each labelling, the true one first.
	distances []float64
	// changed says that the case's own test showed a change.
	changed bool
}

// An answer is one of a case's different texts.
type answer struct {
	// text lacks what the suite ignores, and shown is as it was given.
	text, shown string
	// count is of the outputs that have it, and size of all its phrases.
	count, size int
	// phrases are the numbers of its habits that vary within the case.
	phrases []int32
	// likeness sums its cosines to all the case's outputs.
	likeness float64
}

// A habit is a token or a pair of tokens, with what shuffling would do to its change in share.
type habit struct {
	hash uint64
	// offset is its change in share, summed over the cases, if no hand held it.
	offset, variance float64
}

// A builder makes the tables of a suite, and numbers the phrases that vary in them.
type builder struct {
	remove  func(string) string
	numbers index
	// cases counts those in which each phrase varies, up to leastCases.
	cases []uint8

	// These are reused from case to case.
	tokens []token
	places index
	found  []foundPhrase
}

// A foundPhrase is one of a single case's.
type foundPhrase struct {
	// outputs counts those that have it, and answer is the last that did.
	outputs, answer int32
	// number is -1 if every output has it.
	number int32
}

// table returns nil for a case whose outputs are all the same, as it can show nothing.
func (b *builder) table(c Case) *table {
	t := &table{Case: c, sign: 1}
	places := map[string]int32{}
	for _, output := range slices.Concat(c.Then, c.Now) {
		kept := b.remove(output.Text)
		place, known := places[kept]
		if !known {
			place = int32(len(t.answers))
			places[kept] = place
			t.answers = append(t.answers, answer{text: kept, shown: output.Text})
		}
		t.answers[place].count++
		t.of = append(t.of, place)
	}
	if len(t.answers) == 1 {
		return nil
	}
	from, to := len(c.Then), len(t.of)
	if len(c.Then) < len(c.Now) {
		from, to, t.sign = 0, len(c.Then), -1
	}
	for i := from; i < to; i++ {
		t.hand = append(t.hand, int32(i))
	}
	b.findPhrases(t)
	t.measureCosines(len(b.found))
	// The same shuffles for all data would err the same way on every run.
	seed := hashOf(c.Name)
	for _, hash := range b.places.hashes {
		seed = pairHash(seed, hash)
	}
	t.shuffler = stats.NewShuffler(len(t.of), seed)
	b.numberPhrases(t)
	return t
}

// findPhrases gives each answer its phrases, as places in b.found.
func (b *builder) findPhrases(t *table) {
	b.places.reset()
	b.found = b.found[:0]
	for i := range t.answers {
		a := &t.answers[i]
		b.tokens = tokenize(a.text, b.tokens)
		a.phrases = make([]int32, 0, 2*len(b.tokens))
		eachPhrase(b.tokens, func(hash uint64, _, _ int) {
			place, isNew := b.places.number(hash)
			if isNew {
				b.found = append(b.found, foundPhrase{answer: -1, number: -1})
			}
			if found := &b.found[place]; found.answer != int32(i) {
				found.answer = int32(i)
				found.outputs += int32(a.count)
				a.phrases = append(a.phrases, place)
			}
		})
	}
}

// measureCosines takes answers whose phrases are numbered below a limit.
func (t *table) measureCosines(limit int) {
	n, words := len(t.answers), (limit+63)/64
	sets := make([]uint64, n*words)
	t.cosines = make([]float32, n*n)
	for i, a := range t.answers {
		t.answers[i].size = len(a.phrases)
		own := sets[i*words:][:words]
		for _, phrase := range a.phrases {
			own[phrase/64] |= 1 << (phrase % 64)
		}
		for j, other := range t.answers[:i+1] {
			shared := 0
			for w, word := range sets[j*words:][:words] {
				shared += bits.OnesCount64(word & own[w])
			}
			cosine := float32(float64(shared) / math.Sqrt(float64(len(a.phrases)*len(other.phrases))))
			t.cosines[i*n+j], t.cosines[j*n+i] = cosine, cosine
		}
	}
	for i := range t.answers {
		a := &t.answers[i]
		for j, other := range t.answers {
			a.likeness += float64(other.count) * float64(t.cosines[i*n+j])
		}
		t.total += float64(a.count) * a.likeness
	}
}

// numberPhrases leaves each answer with the phrases that vary in its case, by their numbers in the suite.
func (b *builder) numberPhrases(t *table) {
	for i, hash := range b.places.hashes {
		found := &b.found[i]
		if int(found.outputs) == len(t.of) {
			continue
		}
		number, isNew := b.numbers.number(hash)
		if isNew {
			b.cases = append(b.cases, 0)
		}
		b.cases[number] = min(b.cases[number]+1, leastCases)
		found.number = number
	}
	t.renumber(func(place int32) int32 { return b.found[place].number })
}

// keepHabits drops the phrases that vary in too few cases, and returns the others.
func (b *builder) keepHabits(tables []*table) (kept []habit) {
	numbers := make([]int32, len(b.cases))
	for i, cases := range b.cases {
		numbers[i] = -1
		if cases == leastCases {
			numbers[i] = int32(len(kept))
			kept = append(kept, habit{hash: b.numbers.hashes[i]})
		}
	}
	counts := make([]int32, len(kept))
	for _, t := range tables {
		t.renumber(func(number int32) int32 { return numbers[number] })
		t.addTo(kept, counts)
	}
	return kept
}

// addTo adds the case's part to each of its habits. counts is all 0, and is left so.
func (t *table) addTo(habits []habit, counts []int32) {
	for _, a := range t.answers {
		for _, phrase := range a.phrases {
			counts[phrase] += int32(a.count)
		}
	}
	n := float64(len(t.of))
	perOutput, perPair := t.sign/t.rest(), t.weight()/(n*(n-1))
	for _, a := range t.answers {
		for _, phrase := range a.phrases {
			count := float64(counts[phrase])
			counts[phrase] = 0
			habits[phrase].offset -= perOutput * count
			habits[phrase].variance += perPair * count * (n - count)
		}
	}
}

// renumber drops the phrases whose new number is -1.
func (t *table) renumber(to func(int32) int32) {
	for i, a := range t.answers {
		kept := a.phrases[:0]
		for _, phrase := range a.phrases {
			if number := to(phrase); number >= 0 {
				kept = append(kept, number)
			}
		}
		t.answers[i].phrases = kept
	}
}

// rest is the number of outputs that are not in the hand.
func (t *table) rest() float64 { return float64(len(t.of) - len(t.hand)) }

// weight is how far the two sides' difference of means moves when an output joins the hand.
func (t *table) weight() float64 { return 1/float64(len(t.hand)) + 1/t.rest() }

// cosine is that of two outputs.
func (t *table) cosine(a, b int32) float64 {
	return float64(t.cosines[int(t.of[a])*len(t.answers)+int(t.of[b])])
}

// distance is the squared one between the mean unit vectors of a hand and of the other outputs.
func (t *table) distance(hand []int32) float64 {
	var within, toAll float64
	for i, a := range hand {
		toAll += t.answers[t.of[a]].likeness
		for _, b := range hand[:i] {
			within += t.cosine(a, b)
		}
	}
	within = 2*within + float64(len(hand))
	weight, rest := t.weight(), t.rest()
	return weight*weight*within - 2*weight*toAll/rest + t.total/(rest*rest)
}
