package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// embedBatch is about the number of texts whose vectors are held at once.
const embedBatch = 256

// addShift looks for a shift. Any fault but an interruption is only a warning.
func (c *comparer) addShift(ctx context.Context, options settings.Options) error {
	tooFew := func(p pair) bool { return min(p.baseline.Samples, p.candidate.Samples) < 2 }
	pairs := slices.DeleteFunc(slices.Clone(c.measured), tooFew)
	if options.NoShift || len(pairs) == 0 {
		return nil
	}
	d := &shiftDetector{embedder: options.Embedder, suite: c.candidate.embeddingSuite(), progress: options.Report}
	var err error
	d.reader, err = newOutputReader(c.baseline, c.candidate)
	if err == nil {
		c.Shift, err = d.detect(ctx, pairs)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		d.warnings = []warn.Warning{warn.New(warn.ShiftSkipped,
			"the outputs were not tested for a shift in meaning (%s); "+
				"the verdict does not depend on that, and --no-shift leaves it out", text.Clip(err.Error(), 400))}
	}
	c.Warnings = append(c.Warnings, d.warnings...)
	return nil
}

// embeddingSuite returns the suite that names the embedder. A log's own counts
// only if it is local: a file must not be able to spend money, or say where a key is sent.
func (s *side) embeddingSuite() *suite.Suite {
	named := s.suites[0].Suite
	givenByUser := s.run.Source == nil || s.run.Rescored
	if givenByUser || cmp.Or(named.Embedder.Provider, "local") == "local" {
		return named
	}
	return &suite.Suite{}
}

type shiftDetector struct {
	reader *outputReader
	// embedder, if nil, is opened from suite once there is something to embed.
	embedder embed.Embedder
	suite    *suite.Suite
	progress func(stage string, done, total int64)
	warnings []warn.Warning
}

// A shiftTrial is one case, cut down to the outputs that are tested.
type shiftTrial struct {
	name string
	// goldens are the candidate's, or else the baseline's. Both sides are measured against the same.
	goldens  []string
	distinct []uint64
	sides    [2][]int
	outputs  *stats.Outputs
}

func (d *shiftDetector) detect(ctx context.Context, pairs []pair) (*result.Shift, error) {
	all, capped, err := d.reader.cases(ctx, pairs)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	if !slices.ContainsFunc(all, (*shiftCase).differs) {
		return d.describe(trialsOf(all, shiftSamples), stats.Shift{}, nil), nil
	}
	cases, n := fitBounds(all)
	hasMore := func(c *shiftCase) bool { return max(len(c.sides[0]), len(c.sides[1])) > n }
	if capped || len(cases) < len(all) || slices.ContainsFunc(cases, hasMore) {
		d.warnOfCap(len(cases), len(all), n)
	}
	if err := d.reader.keepOnly(ctx, textsToEmbed(cases, n)); err != nil {
		return nil, err
	}
	trials := trialsOf(cases, n)
	oneText := func(t *shiftTrial) bool { return len(t.distinct) == 1 }
	tested, err := d.embedAll(ctx, slices.DeleteFunc(slices.Clone(trials), oneText))
	if err != nil {
		return nil, err
	}
	whole, each, err := stats.Shifts(ctx, tested, plan.Alpha)
	if err != nil {
		return nil, err
	}
	return d.describe(trials, whole, each), nil
}

// differs reports whether the sides differ in their texts, or in how often they give them.
func (c *shiftCase) differs() bool {
	distinct, sides := c.texts(shiftSamples)
	slices.Sort(sides[0])
	slices.Sort(sides[1])
	return len(distinct) > 1 && !slices.Equal(sides[0], sides[1])
}

func (d *shiftDetector) warnOfCap(cases, all, n int) {
	taken := "each case"
	if cases < all {
		taken = fmt.Sprintf("%d of the %d cases", cases, all)
	}
	remedy := "that is its limit"
	if n < shiftSamples {
		remedy = "narrow the comparison with --filter to test more"
	}
	d.warnings = append(d.warnings, warn.New(warn.ShiftCapped,
		"the test for a shift in meaning took the first %d outputs a side of %s; %s", n, taken, remedy))
}

func trialsOf(cases []*shiftCase, n int) (trials []*shiftTrial) {
	for _, c := range cases {
		trial := &shiftTrial{name: c.name, goldens: c.candidate.run.Case.Goldens}
		if len(trial.goldens) == 0 {
			trial.goldens = c.baseline.run.Case.Goldens
		}
		trial.distinct, trial.sides = c.texts(n)
		trials = append(trials, trial)
	}
	return trials
}

// embedAll gives each trial its outputs, and returns them.
func (d *shiftDetector) embedAll(ctx context.Context, trials []*shiftTrial) (outputs []*stats.Outputs, err error) {
	if d.embedder == nil && len(trials) > 0 {
		d.embedder, err = provider.OpenEmbedder(ctx, d.suite, d.progress)
		if err != nil {
			return nil, err
		}
	}
	var texts []string
	for i, trial := range trials {
		texts = append(texts, trial.goldens...)
		for _, hash := range trial.distinct {
			texts = append(texts, d.reader.texts[hash])
		}
		if len(texts) < embedBatch && i < len(trials)-1 {
			continue
		}
		vectors, err := d.embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, embedded := range trials[len(outputs) : i+1] {
			vectors = embedded.takeVectors(vectors)
			outputs = append(outputs, embedded.outputs)
		}
		texts = texts[:0]
		d.progress("looking for a shift", int64(i+1), int64(len(trials)))
	}
	return outputs, nil
}

// takeVectors takes those of the trial's goldens and then of its texts, and returns the rest.
func (t *shiftTrial) takeVectors(vectors [][]float32) (rest [][]float32) {
	goldens := vectors[:len(t.goldens)]
	own := vectors[len(goldens):][:len(t.distinct)]
	t.outputs = stats.NewOutputs(own, similarities(own, goldens), t.sides[0], t.sides[1])
	return vectors[len(goldens)+len(own):]
}

// embed gives a blank text the zero vector, which is equally far from every meaning.
func (d *shiftDetector) embed(ctx context.Context, texts []string) ([][]float32, error) {
	asked := slices.DeleteFunc(slices.Clone(texts), text.Blank)
	slices.Sort(asked)
	asked = slices.Compact(asked)
	var found [][]float32
	var zero []float32
	if len(asked) > 0 {
		var err error
		found, err = d.embedder.Embed(ctx, asked)
		if err != nil {
			return nil, err
		}
		unusable := func(v []float32) bool { return math.IsNaN(embed.Cosine(v, found[0])) }
		if len(found) != len(asked) || slices.ContainsFunc(found, unusable) {
			return nil, fmt.Errorf("the embedder did not return %s of one length",
				text.Count(len(asked), "usable vector"))
		}
		zero = make([]float32, len(found[0]))
	}
	vectors := make([][]float32, len(texts))
	for i, content := range texts {
		vectors[i] = zero
		if place, ok := slices.BinarySearch(asked, content); ok {
			vectors[i] = found[place]
		}
	}
	return vectors, nil
}

// similarities returns nil without a golden. A blank output's is 0.
func similarities(vectors, goldens [][]float32) (scores []float64) {
	if len(goldens) == 0 {
		return nil
	}
	for _, vector := range vectors {
		score := golden.Similarity(vector, goldens)
		if math.IsNaN(score) {
			score = 0
		}
		scores = append(scores, score)
	}
	return scores
}
