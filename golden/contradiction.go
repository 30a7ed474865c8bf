package golden

import (
	"maps"
	"math"
	"slices"

	"github.com/driftstat/driftstat/stats"
)

// A contradiction threshold lies between these.
const (
	// contradictionFloor keeps a run of near-identical good samples from ruling out rewordings.
	contradictionFloor = 0.5
	// plainContradiction is the score from which an output is probably wrong,
	// even one that passed its other checks.
	plainContradiction = 0.9
)

// A Contradiction is the calibration of a case's contradiction check. An
// output fails if its score is at or above the threshold.
type Contradiction struct {
	Threshold float64 `json:"threshold"`
	// TextHashes identifies the texts that the outputs were held to.
	TextHashes []string `json:"text_hashes"`
	Epsilon    float64  `json:"epsilon"`
	// Samples counts the good samples. High has the scores of those that
	// reached 0.5, by fingerprint; lower ones have no bearing on the threshold.
	Samples int                `json:"samples"`
	High    map[string]float64 `json:"high,omitempty"`
	// Untried says that the texts are long, and the samples too alike to show how a rewording scores.
	Untried bool `json:"untried,omitempty"`
	// Off says that most samples contradict a golden that was adopted from among them. It then states
	// no fact, as one story among many does not, and implies no check.
	Off bool `json:"off,omitempty"`
}

// NewContradiction calibrates the check from the scores of a case's good outputs against the texts.
// The threshold lies just above their upper tolerance bound for epsilon, from 0.5 to 0.9. Outputs
// that score more fail whatever it is, so they have no say in it.
func NewContradiction(texts []string, outputs []Scored, epsilon float64) *Contradiction {
	c := &Contradiction{TextHashes: hashGoldens(texts), Epsilon: epsilon, High: map[string]float64{}}
	wordings := map[string]bool{}
	for _, o := range outputs {
		if o.Score >= plainContradiction {
			continue
		}
		c.Samples++
		wordings[o.Text] = true
		if o.Score >= contradictionFloor {
			c.High[o.fingerprint()] = math.Round(o.Score*1e6) / 1e6
		}
	}
	// Each sentence is a chance of a false alarm: at 0.5, one good paragraph in six has one.
	const paragraphBytes, enoughWordings = 200, 10
	isLong := func(text string) bool { return len(text) > paragraphBytes }
	c.Untried = slices.ContainsFunc(texts, isLong) && len(wordings) < enoughWordings
	c.Threshold = c.derive(c.High)
	return c
}

// Contradicted reports whether most of the outputs plainly contradict what they were scored against.
func Contradicted(outputs []Scored) bool {
	plain := 0
	for _, o := range outputs {
		if o.Score >= plainContradiction {
			plain++
		}
	}
	return 2*plain > len(outputs)
}

// WithContradictionSlack raises a threshold that lies just above an observed score. Another
// arithmetic moves a probability p by a few hundredths of p(1-p).
func WithContradictionSlack(threshold float64) float64 {
	if threshold == contradictionFloor || threshold >= plainContradiction {
		return threshold
	}
	return threshold + 0.04*threshold*(1-threshold)
}

// Made reports whether the check was calibrated against these texts.
func (c *Contradiction) Made(texts []string) bool {
	return slices.Equal(c.TextHashes, hashGoldens(texts))
}

// ThresholdFor returns the threshold for an output that may have helped to set
// it; if it did, the threshold is worked out again without it.
func (c *Contradiction) ThresholdFor(o Output) float64 {
	if _, helped := c.High[o.fingerprint()]; !helped {
		return c.Threshold
	}
	others := maps.Clone(c.High)
	delete(others, o.fingerprint())
	return c.derive(others)
}

func (c *Contradiction) derive(high map[string]float64) float64 {
	if c.Untried {
		return plainContradiction
	}
	scores := slices.Sorted(maps.Values(high))
	rank := max(1, stats.ToleranceRank(c.Samples, c.Epsilon, confidence))
	if rank > len(scores) {
		return contradictionFloor
	}
	// A step of 0.001 is far more than processors differ by.
	threshold := math.Ceil(1000*scores[len(scores)-rank]+1) / 1000
	return min(threshold, plainContradiction)
}

func (c *Contradiction) consistent() bool {
	return c.Threshold > 0 && c.Threshold <= 1 && c.Epsilon > 0 && c.Epsilon < 1 && c.Samples >= len(c.High)
}
