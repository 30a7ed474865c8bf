package golden

import (
	"context"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
)

// Parts is the calibration of a case's goldens other than as one last reply: the fields of a
// JSON golden, and the earlier turns of a conversation. Its user names the parts.
type Parts struct {
	// TextHashes identifies the goldens of all the turns.
	TextHashes []string `json:"text_hashes"`
	// Varying names the fields whose values vary from sample to sample, as ids do.
	Varying []string `json:"varying,omitempty"`
	// Thresholds holds the least similarity of each part that is prose.
	Thresholds map[string]float64 `json:"thresholds,omitempty"`
}

// NewParts calibrates a threshold for each input, whose Name is its part's. texts are
// all the case's goldens. embedder may be nil if there is no input.
func NewParts(ctx context.Context, embedder embed.Embedder, texts, varying []string, prose []Input) (*Parts, error) {
	parts := &Parts{TextHashes: hashGoldens(texts), Varying: varying, Thresholds: map[string]float64{}}
	for _, in := range prose {
		b, _, err := Calibrate(ctx, embedder, nil, []Input{in})
		if err != nil {
			return nil, err
		}
		// The samples that set this threshold are judged by it too, and fresh ones should fare as well.
		c := b.Cases[in.Name]
		threshold := min(c.Threshold, c.Similarities[0]-0.02)
		// Outputs that are no answer to this golden must not become its standard.
		parts.Thresholds[in.Name] = max(FarMiss, math.Floor(threshold*1e3)/1e3)
	}
	return parts, nil
}

// Made reports whether the parts were calibrated with these goldens. It is false for nil.
func (p *Parts) Made(texts []string) bool {
	return p != nil && slices.Equal(p.TextHashes, hashGoldens(texts))
}

// PartsOf returns the named case's parts, or nil.
func (b *Baseline) PartsOf(name string) *Parts {
	if c := b.Cases[name]; c != nil {
		return c.Parts
	}
	return nil
}

// SetParts gives a case its parts. goldens are those of its last turn, and may be empty.
func (b *Baseline) SetParts(name string, goldens []string, parts *Parts) {
	c := &Case{
		GoldenHashes: hashGoldens(goldens), Fingerprints: []string{},
		Bound: Bound{Epsilon: Epsilon(1), Similarities: []float64{}},
	}
	if old := b.Cases[name]; old != nil && old.Made(goldens) {
		*c = *old // other baselines may share the entry
	}
	c.Parts = parts
	b.Cases[name] = c
}
