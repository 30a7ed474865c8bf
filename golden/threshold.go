package golden

import (
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
)

// Similarity returns the cosine to the nearest golden, to six decimals.
func Similarity(output []float32, goldens [][]float32) float64 {
	nearest := -1.0
	for _, g := range goldens {
		nearest = max(nearest, embed.Cosine(output, g))
	}
	return math.Round(nearest*1e6) / 1e6
}

// Accepts reports whether a similarity meets a threshold. It allows one step
// in the sixth decimal, as processors round differently.
func Accepts(similarity, threshold float64) bool { return similarity >= threshold-1.000001e-6 }

// StoredSlack is taken off a calibrated threshold. Such a threshold is a similarity that was
// observed, so good outputs sit exactly on it, and another arithmetic moves them by up to 0.0003.
const StoredSlack = 0.001

// BuiltIn returns the threshold for a task that has no other.
func BuiltIn(task string) float64 {
	if task == "extraction" {
		return 0.92
	}
	return 0.85
}

// FarMiss is the similarity below which an output fails even a guessed threshold. Refusals
// and answers to other questions lie below it, and no good answer in the test data does.
const FarMiss = 0.4

// unrelated is about the similarity of two texts that have nothing in common,
// under the embedders that set them furthest apart.
const unrelated = 0.05

// WhyBlunt says why the case's threshold cannot tell a good output from a bad
// one, as in "it accepts most refusals", or returns "" if it can. It also
// knows the plainest cases in a baseline from before thresholds were tried.
func (c *Case) WhyBlunt() string {
	if c.Blunt == "" && len(c.Similarities) > 0 && c.Threshold < unrelated {
		return "it accepts unrelated texts"
	}
	return c.Blunt
}

// Made reports whether the case was calibrated with these goldens.
func (c *Case) Made(goldens []string) bool {
	return slices.Equal(c.GoldenHashes, hashGoldens(goldens))
}

// IsGolden reports whether o is the very sample that was adopted. It says
// nothing about the model, and is best left out.
func (c *Case) IsGolden(o Output) bool {
	return c.AdoptedFrom != "" && c.AdoptedFrom == o.fingerprint()
}

// ThresholdFor returns the named case's threshold for an output that may have
// helped to set it; if it did, the threshold is worked out again without it.
// Otherwise the calibration samples would always pass, and an equally good
// model would seem worse. ok is false if no other sample is left.
func (b *Baseline) ThresholdFor(name string, o Output) (threshold float64, ok bool) {
	c := b.Cases[name]
	i := slices.Index(c.Fingerprints, o.fingerprint())
	if i < 0 {
		return c.Threshold, true
	}
	own, pooled := c.without(c.Similarities[i]), math.Inf(1)
	if task := b.Tasks[c.Task]; task != nil {
		pooled = task.without(c.Similarities[i])
	}
	threshold = c.choose(own, pooled)
	return threshold, !math.IsInf(threshold, 1)
}

// choose returns the threshold that the case's own bound and its task's give. It is +Inf if there is neither.
func (c *Case) choose(own, pooled float64) float64 {
	isOldFormat := c.Ceiling == 0
	if c.Least != 0 || isOldFormat && c.Rank == 0 {
		own = min(own, pooled)
	}
	if isOldFormat || math.IsInf(own, 1) {
		return own
	}
	if c.Least != 0 {
		return max(c.Least, min(own, c.Ceiling))
	}
	return min(own, c.Ceiling)
}

// without returns the similarity at the bound's rank once one is taken away,
// or +Inf if none is left.
func (b *Bound) without(similarity float64) float64 {
	i := max(1, b.Rank) - 1
	if i < len(b.Similarities) && similarity <= b.Similarities[i] {
		i++
	}
	if i >= len(b.Similarities) {
		return math.Inf(1)
	}
	return b.Similarities[i]
}
