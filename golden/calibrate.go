package golden

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/stats"
)

// confidence is that of a threshold's full guarantee.
const confidence = 0.95

// Epsilon returns the share of good samples that a threshold may reject:
// half of the failures that the minimum pass rate allows, and at least 1%.
func Epsilon(minPassRate float64) float64 {
	return max(0.01, math.Round((1-minPassRate)/2*1e6)/1e6)
}

// SamplesNeeded returns the good samples that the full guarantee takes: 59 at 0.05.
func SamplesNeeded(epsilon float64) int { return stats.RunToShow(1-epsilon, 1-confidence) }

// An Input is a case to calibrate.
type Input struct {
	Name, Task string
	// Goldens may be empty. The case then keeps the golden that it adopted
	// before, or else adopts its most typical output.
	Goldens []string
	// Epsilon is in (0, 1).
	Epsilon float64
	// Outputs are good samples, none blank, by index; there is at least one.
	Outputs []Output
}

// Calibrate returns a baseline for the inputs, and their controls in order.
// The cases of previous, which may be nil, are carried over unless an input
// replaces them; with another embedder only their adopted goldens are.
// Its approvals, trajectories and contradiction thresholds are all kept. A case
// that is carried over keeps its very threshold, even one taken from its task's.
// embedder may be nil if there is no input.
func Calibrate(
	ctx context.Context, embedder embed.Embedder, previous *Baseline, inputs []Input,
) (*Baseline, []Controls, error) {
	b := previous.Clone()
	if embedder != nil {
		b.useEmbedder(embedder.Identity())
	}
	measured := make([]measurement, len(inputs))
	for i, in := range inputs {
		if len(in.Outputs) == 0 || in.Epsilon <= 0 || in.Epsilon >= 1 {
			return nil, nil, fmt.Errorf("the case %q needs an output, and an epsilon between 0 and 1", in.Name)
		}
		measured[i] = b.start(in)
	}
	var junk *nonAnswers
	if len(inputs) > 0 {
		junk = embedNonAnswers(ctx, embedder)
	}
	keep := max(1, maxNegatives/max(1, len(inputs)-1))
	for rest := measured; len(rest) > 0; {
		n := batchLength(rest)
		if err := measureBatch(ctx, embedder, rest[:n], keep, junk); err != nil {
			return nil, nil, err
		}
		rest = rest[n:]
	}
	b.poolTasks()
	for _, m := range measured {
		b.deriveThreshold(m.Case)
	}
	return b, tryThresholds(measured, junk), nil
}

// useEmbedder forgets what another embedder measured.
func (b *Baseline) useEmbedder(identity embed.Identity) {
	if b.Embedder.Fingerprint != "" && identity.Fingerprint != b.Embedder.Fingerprint {
		for _, name := range slices.Collect(maps.Keys(b.Cases)) {
			b.forgetSimilarities(name)
		}
	}
	b.Embedder = identity
}

// poolTasks sets each task's bound from its cases' similarities.
func (b *Baseline) poolTasks() {
	b.Tasks = map[string]*Bound{}
	for _, c := range b.Cases {
		if len(c.Similarities) == 0 {
			continue
		}
		if b.Tasks[c.Task] == nil {
			b.Tasks[c.Task] = &Bound{Epsilon: c.Epsilon}
		}
		pool := b.Tasks[c.Task]
		pool.Epsilon = min(pool.Epsilon, c.Epsilon)
		pool.Similarities = append(pool.Similarities, c.Similarities...)
	}
	for _, pool := range b.Tasks {
		slices.Sort(pool.Similarities)
		pool.derive()
	}
}

// deriveThreshold sets a case's threshold from its similarities, and its task's if they are very few.
func (b *Baseline) deriveThreshold(c *Case) {
	if len(c.Similarities) > 0 {
		c.derive()
		c.Threshold = c.choose(c.Threshold, b.Tasks[c.Task].Threshold)
	}
}

func (b *Bound) derive() {
	n := len(b.Similarities)
	b.Rank = stats.ToleranceRank(n, b.Epsilon, confidence)
	b.Threshold = b.Similarities[max(1, b.Rank)-1]
	b.Confidence = math.Floor(1e4*stats.ToleranceConfidence(n, max(1, b.Rank), b.Epsilon)+1e-6) / 1e4
}
