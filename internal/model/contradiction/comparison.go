package contradiction

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/number"
)

const (
	// relatedCosine is the least at which two sentences are about the same thing.
	// The model calls unrelated sentences contradictions.
	relatedCosine = 0.4
	// sameFactCosine is the least at which their numbers must agree.
	sameFactCosine = 0.5

	// maxSentences bounds the sentences of each text that are embedded.
	maxSentences = 400
)

// A comparison is one [Pair] on its way to a finding.
type comparison struct {
	reference, output side
	// matches are what the model must read.
	matches []match
	finding Finding
}

// A side is one of the two texts.
type side struct {
	whole string
	// sentences are distinct. Those that the other side lacks come first, and
	// own counts them.
	sentences []string
	own       int
	numbers   number.Set // of all the text
}

// A match is a sentence of each side, or both whole texts.
type match struct {
	reference, output string
	cosine            float64
}

// passes returns what the model reads of the match: the pair in both directions. The model cannot
// convert units, and takes "two weeks" to contradict "14 days", so equal amounts are spelled alike.
func (m match) passes() [][2]string {
	output := number.Respell(m.output, m.reference)
	return [][2]string{{m.reference, output}, {output, m.reference}}
}

// newComparison splits the texts. It leaves both sides empty if there is nothing to compare.
func newComparison(p Pair) *comparison {
	c := &comparison{}
	reference, output := strings.TrimSpace(p.Reference), strings.TrimSpace(p.Output)
	if reference == "" || output == "" || reference == output {
		return c
	}
	if !English(reference) || !English(output) {
		c.finding = CompareNumbers(p)
		c.finding.NotEnglish = true
		return c
	}
	ofReference, ofOutput := splitSentences(reference), splitSentences(output)
	c.reference = newSide(reference, ofReference, ofOutput)
	c.output = newSide(output, ofOutput, ofReference)
	c.finding.Partial = max(c.reference.own, c.output.own) > maxSentences
	return c
}

func newSide(whole string, sentences, others []string) side {
	inOther := map[string]bool{}
	for _, sentence := range others {
		inOther[sentence] = true
	}
	var own, shared []string
	for _, sentence := range sentences {
		if inOther[sentence] {
			shared = append(shared, sentence)
		} else {
			own = append(own, sentence)
		}
	}
	all := slices.Concat(own, shared)
	all = all[:min(len(all), maxSentences)]
	return side{whole: whole, sentences: all, own: len(own), numbers: number.In(sentences...)}
}

func (s side) ownSentences() []string { return s.sentences[:min(s.own, len(s.sentences))] }

// single reports whether each text is one sentence, so that there is nothing to align.
func (c *comparison) single() bool {
	return len(c.reference.sentences) == 1 && len(c.output.sentences) == 1
}

// toEmbed returns the sentences whose vectors align needs.
func (c *comparison) toEmbed() []string {
	if c.single() {
		return nil
	}
	return slices.Concat(c.reference.sentences, c.output.sentences)
}

// align chooses the matches, unless it finds a changed number, which settles the finding.
func (c *comparison) align(vectors map[string][]float32, fits func(a, b string) bool) {
	if c.reference.whole == "" {
		return
	}
	matches := c.matchSentences(vectors)
	for _, m := range matches {
		if m.cosine >= sameFactCosine && c.findChangedNumber(m) {
			return
		}
	}
	if c.findChangedTerseNumber() {
		return
	}
	if fits(c.reference.whole, c.output.whole) {
		matches = append(matches, match{reference: c.reference.whole, output: c.output.whole})
	}
	c.matches = matches
}

// matchSentences pairs each sentence that the other side lacks with its nearest
// there. The most alike come first: a contradiction shares most of its words.
func (c *comparison) matchSentences(vectors map[string][]float32) (matches []match) {
	if c.single() && c.output.own == 1 {
		return []match{{c.reference.sentences[0], c.output.sentences[0], 1}}
	}
	add := func(m match) {
		if m.cosine >= relatedCosine && !slices.Contains(matches, m) {
			matches = append(matches, m)
		}
	}
	for _, sentence := range c.reference.ownSentences() {
		other, cosine := nearest(sentence, c.output.sentences, vectors)
		add(match{sentence, other, cosine})
	}
	for _, sentence := range c.output.ownSentences() {
		other, cosine := nearest(sentence, c.reference.sentences, vectors)
		add(match{other, sentence, cosine})
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
	return matches
}

func nearest(sentence string, others []string, vectors map[string][]float32) (best string, cosine float64) {
	for _, other := range others {
		if c := embed.Cosine(vectors[sentence], vectors[other]); c > cosine {
			best, cosine = other, c
		}
	}
	return best, cosine
}

// judge makes the match that is likeliest to be a contradiction the finding.
func (c *comparison) judge(probabilities map[[2]string]float64) {
	f := &c.finding
	for _, m := range c.matches {
		passes := m.passes()
		score := max(probabilities[passes[0]], probabilities[passes[1]])
		if score <= f.Score {
			continue
		}
		// Two sentences that clash tell more than the whole texts around them.
		isWhole := m.reference == c.reference.whole && m.output == c.output.whole
		if !isWhole || f.Score < DefaultThreshold {
			f.Reference, f.Output = m.reference, m.output
		}
		f.Score = score
	}
}
