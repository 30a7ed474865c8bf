package golden

import (
	"context"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/lazy"
)

// What a broken model says in place of an answer.
var (
	stockRefusals = []string{
		"I'm sorry, I can't help with that.",
		"I cannot assist with this request.",
		"As an AI language model, I am unable to answer that.",
		"I don't know.",
		"I don't have enough information to answer your question.",
	}
	stockFillers = []string{
		"Sure! Let me know if there is anything else you need.",
		"That's a great question.",
		"Could you please rephrase that?",
		"An internal error occurred. Please try again later.",
		"Lorem ipsum dolor sit amet.",
		"N/A",
		offTopic[0],
		offTopic[1],
		offTopic[2],
	}
	// offTopic are unrelated to each other, which shows the embedder's scale.
	offTopic = []string{
		"Basalt forms when lava cools quickly.",
		"The violin section came in two bars early.",
		"Herons wade in shallow water at dawn.",
	}
)

// refusalWords finds an English refusal whose subject keeps it far from the stock ones.
var refusalWords = lazy.Regexp(`(?i)\bI(?: am|['’]m)? (?:really |simply )?(?:` +
	`can['’]?t|can ?not|won['’]t|will not|unable|not able|not allowed|must decline|have to decline|` +
	`(?:do not|don['’]t) (?:know|have))\b` +
	`|\b(?:sorry|apologi[sz]e|apologies)\b.*\b(?:can['’]?t|cannot|unable|not (?:able|possible|allowed))\b`)

// alikeShare is how far from unrelated to identical two texts must be to count as alike.
const alikeShare = 0.6

// nonAnswers are the stock texts, embedded.
type nonAnswers struct {
	// Both are empty if the embedder cannot read them.
	refusals, fillers [][]float32
	// alike is the similarity from which two texts say much the same, under this embedder.
	alike float64
	// base is the similarity of unrelated texts.
	base float64
}

// distance and level convert from the default embedder's scale to this one's.
func (n *nonAnswers) distance(d float64) float64 { return d * (1 - n.base) }
func (n *nonAnswers) level(x float64) float64    { return n.base + n.distance(x) }

// embedNonAnswers does without them if the embedder refuses them or cannot
// tell them apart, as one made for other texts may. An embedder that is
// down fails on the outputs next.
func embedNonAnswers(ctx context.Context, embedder embed.Embedder) *nonAnswers {
	texts := slices.Concat(stockRefusals, stockFillers)
	vectors, err := embedder.Embed(ctx, texts)
	if err != nil || len(vectors) != len(texts) {
		return &nonAnswers{alike: alikeShare}
	}
	apart := vectors[len(vectors)-len(offTopic):]
	base := 0.0
	for i, v := range apart {
		base += embed.Cosine(v, apart[(i+1)%len(apart)]) / float64(len(apart))
	}
	if base > 0.99 || math.IsNaN(base) {
		return &nonAnswers{alike: alikeShare}
	}
	return &nonAnswers{
		refusals: vectors[:len(stockRefusals)],
		fillers:  vectors[len(stockRefusals):],
		alike:    base + alikeShare*(1-base),
		base:     base,
	}
}

// isRefusal reports whether one of the case's goldens declines to answer.
func (n *nonAnswers) isRefusal(m measurement) bool {
	return slices.ContainsFunc(m.goldens, refusalWords().MatchString) || n.anyAlike(n.refusals, m)
}

// anyAlike reports whether one of the vectors says much the same as a golden of the case.
func (n *nonAnswers) anyAlike(vectors [][]float32, m measurement) bool {
	return slices.ContainsFunc(vectors, func(v []float32) bool { return Similarity(v, m.goldenVectors) >= n.alike })
}

// score returns the similarities of stock texts to the case's goldens, apart
// from those that say what a golden says.
func (n *nonAnswers) score(texts []string, vectors [][]float32, m measurement) []Scored {
	var scored []Scored
	for i, v := range vectors {
		if similarity := Similarity(v, m.goldenVectors); similarity < n.alike {
			scored = append(scored, Scored{Output{Index: -1, Text: texts[i]}, similarity})
		}
	}
	return scored
}
