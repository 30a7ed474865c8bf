package golden

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftstat/driftstat/embed"
)

const (
	// batchTexts is about how many texts go to the embedder at once.
	batchTexts = 256
	// shownOutputs is how many outputs a list in a [Review] holds.
	shownOutputs = 4
)

// A measurement is a case while it is being calibrated.
type measurement struct {
	*Case
	// goldens is empty until the case has adopted one.
	goldens []string
	outputs []Output
	// controlVectors are a few of the outputs', to try on other cases.
	goldenVectors, controlVectors [][]float32
	// scored are the outputs by ascending similarity.
	scored []Scored
	review *Review
	// foreign says that a golden is in a language that the embedder was not made for.
	foreign bool
}

// start gives the case a fresh entry, and sets aside a sample that is the golden.
func (b *Baseline) start(in Input) measurement {
	c := &Case{Task: in.Task, Bound: Bound{Epsilon: in.Epsilon, Similarities: []float64{}}, Fingerprints: []string{}}
	m := measurement{Case: c, goldens: in.Goldens, review: &Review{}}
	c.Parts = b.PartsOf(in.Name)
	if old := b.Cases[in.Name]; len(in.Goldens) == 0 && old != nil && old.Adopted != "" {
		c.Adopted = old.Adopted
		c.AdoptedFrom = old.AdoptedFrom
		m.goldens = []string{c.Adopted}
	}
	m.outputs = slices.DeleteFunc(slices.Clone(in.Outputs), c.IsGolden)
	b.Cases[in.Name] = c
	return m
}

// batchLength returns how many cases fill one call to the embedder.
func batchLength(cases []measurement) (n int) {
	for texts := 0; n < len(cases) && texts < batchTexts; n++ {
		texts += len(cases[n].goldens) + len(cases[n].outputs)
	}
	return n
}

// measureBatch embeds the cases, and keeps up to keep vectors of each as controls.
func measureBatch(ctx context.Context, embedder embed.Embedder, cases []measurement, keep int, junk *nonAnswers) error {
	var texts []string
	for _, m := range cases {
		texts = append(texts, m.goldens...)
		for _, o := range m.outputs {
			texts = append(texts, o.Text)
		}
	}
	vectors, err := embedder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	take := func(n int) [][]float32 {
		taken := slices.Clone(vectors[:n])
		vectors = vectors[n:]
		return taken
	}
	for i := range cases {
		m := &cases[i]
		m.goldenVectors = take(len(m.goldens))
		outputs := take(len(m.outputs))
		if len(m.goldens) == 0 {
			outputs = m.adopt(outputs, junk.alike)
		}
		m.GoldenHashes = hashGoldens(m.goldens)
		m.foreign = m.hasForeignGolden(embedder)
		m.review.Refusal = junk.isRefusal(*m)
		m.record(outputs, junk)
		m.controlVectors = slices.Clone(outputs[:min(keep, len(outputs))])
	}
	return nil
}

func (m *measurement) record(vectors [][]float32, junk *nonAnswers) {
	for i, v := range vectors {
		m.scored = append(m.scored, Scored{m.outputs[i], Similarity(v, m.goldenVectors)})
	}
	slices.SortStableFunc(m.scored, byScore)
	m.setOutliersAside(junk)
	m.Outliers = len(m.review.Outliers)
	if len(m.scored) > 0 {
		m.Ceiling, m.Least = m.ceiling(junk), m.least(junk)
	}
	for _, s := range m.scored {
		m.Similarities = append(m.Similarities, s.Score)
		m.Fingerprints = append(m.Fingerprints, s.fingerprint())
	}
}

func byScore(a, b Scored) int { return cmp.Compare(a.Score, b.Score) }

func byScoreDescending(a, b Scored) int { return byScore(b, a) }

// firstDistinct returns the first few outputs whose texts differ.
func firstDistinct(all []Scored) []Scored {
	var distinct []Scored
	for _, s := range all {
		if len(distinct) == shownOutputs {
			break
		}
		if !slices.ContainsFunc(distinct, func(d Scored) bool { return d.Text == s.Text }) {
			distinct = append(distinct, s)
		}
	}
	return distinct
}
