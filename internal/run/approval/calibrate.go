package approval

import (
	"context"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A Calibrating is a case whose good samples are to set some of its thresholds.
type Calibrating struct {
	// Typed is the case as its suite gives it.
	Typed *suite.Case
	// Good passed the case's other checks, and have their replies. GoodCount outlasts them.
	Good      []golden.Sample
	GoodCount int
	// These say what is to be set. A case that has no use for a contradiction
	// threshold, a trajectory or [golden.Parts] gets none.
	Similarity, Contradiction, Trajectory, Parts bool
	// Controls is nil until the similarity has been measured.
	Controls *golden.Controls
	// ByFields says, once it is calibrated, that the case compares fields and not whole outputs.
	ByFields bool
}

// Lacks reports whether anything is to be set.
func (c *Calibrating) Lacks() bool { return c.Similarity || c.Contradiction || c.Trajectory || c.Parts }

// Release frees the good samples, once they have been used.
func (c *Calibrating) Release() { c.Good = nil }

func (c *Calibrating) outputs() []golden.Output {
	outputs := make([]golden.Output, len(c.Good))
	for i, sample := range c.Good {
		outputs[i] = golden.Output{Index: sample.Index, Text: sample.Reply.Output}
	}
	return outputs
}

// Epsilon returns the share of a case's good samples that its threshold may reject.
func Epsilon(s *suite.Suite, c *suite.Case) float64 {
	for _, rate := range []float64{c.MinPassRate, s.Floor} {
		if rate > 0 {
			return golden.Epsilon(rate)
		}
	}
	return golden.Epsilon(suite.Defaults().MinPassRate)
}

func repliesOf(samples []golden.Sample) []*sampler.Reply {
	replies := make([]*sampler.Reply, len(samples))
	for i, sample := range samples {
		replies[i] = sample.Reply
	}
	return replies
}

// Calibrate returns a copy of previous with what the cases' good samples give. It passes over a case that has none.
func Calibrate(
	ctx context.Context, options settings.Options, s *suite.Suite, previous *golden.Baseline, cases []*Calibrating,
) (*golden.Baseline, error) {
	baseline, err := calibrateSimilarities(ctx, options, s, previous, cases)
	if err != nil {
		return nil, err
	}
	for i, c := range cases {
		c.GoodCount = len(c.Good)
		if len(c.Good) == 0 {
			continue
		}
		name := c.Typed.Name
		if c.Trajectory {
			delete(baseline.Trajectories, name)
			if recorded := golden.NewTrajectory(repliesOf(c.Good), Epsilon(s, c.Typed)); recorded != nil {
				baseline.Trajectories[name] = recorded
			}
		}
		options.Report("calibrating", int64(i), int64(len(cases)))
		if err := c.calibrateMeaning(ctx, options, s, baseline); err != nil {
			return nil, err
		}
	}
	return baseline, nil
}

// calibrateMeaning adds the case's parts and its contradiction threshold to the baseline,
// which has its adopted golden by now.
func (c *Calibrating) calibrateMeaning(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
) error {
	resolved, _ := Resolved(s, c.Typed, baseline) // what is wrong shows when the case is scored
	name, epsilon := c.Typed.Name, Epsilon(s, c.Typed)
	c.ByFields = score.ComparesFields(resolved)
	if c.Parts && len(score.PartTexts(resolved)) > 0 {
		openEmbedder := func() (embed.Embedder, error) {
			embedder, err := engine.OpenEmbedder(ctx, options, s)
			if err == nil {
				baseline.UseEmbedder(embedder.Identity())
			}
			return embedder, err
		}
		parts, err := score.CalibrateParts(ctx, openEmbedder, resolved, repliesOf(c.Good), epsilon)
		if err != nil {
			return err
		}
		baseline.SetParts(name, resolved.Goldens, parts)
	}
	if !c.Contradiction || len(score.ContradictionTexts(resolved)) == 0 {
		return nil
	}
	outputs := c.outputs()
	if c.Controls != nil {
		// An outlier fails for its similarity, and must not loosen this threshold either.
		outputs = slices.DeleteFunc(outputs, func(o golden.Output) bool {
			return slices.ContainsFunc(c.Controls.Review.Outliers, func(s golden.Scored) bool { return s.Output == o })
		})
	}
	open := func() (score.ContradictionChecker, error) { return score.OpenContradictions(ctx, options.Report) }
	calibrated, err := score.CalibrateContradiction(ctx, open, resolved, len(c.Typed.Goldens) == 0, outputs, epsilon)
	if err == nil {
		baseline.Contradictions[name] = calibrated
	}
	return err
}

// calibrateSimilarities returns a copy of previous with the cases' similarity thresholds.
// It takes the outputs that the embedder cannot read out of their good samples.
func calibrateSimilarities(
	ctx context.Context, options settings.Options, s *suite.Suite, previous *golden.Baseline, cases []*Calibrating,
) (*golden.Baseline, error) {
	isIdle := func(c *Calibrating) bool { return !c.Similarity || len(c.Good) == 0 }
	cases = slices.DeleteFunc(slices.Clone(cases), isIdle)
	if len(cases) == 0 {
		return previous.Clone(), nil
	}
	embedder, err := engine.OpenEmbedder(ctx, options, s)
	if err != nil {
		return nil, err
	}
	var inputs []golden.Input
	var measured []*Calibrating
	counting := &countingEmbedder{Embedder: embedder, progress: options.Report}
	for _, c := range cases {
		c.Good = slices.DeleteFunc(c.Good, func(sample golden.Sample) bool {
			return text.Blank(sample.Reply.Output) || embed.CoverageOf(embedder, sample.Reply.Output).Unreadable
		})
		if len(c.Good) == 0 {
			continue
		}
		inputs = append(inputs, golden.Input{
			Name: c.Typed.Name, Task: c.Typed.Task, Goldens: c.Typed.Goldens,
			Epsilon: Epsilon(s, c.Typed), Outputs: c.outputs(),
		})
		measured = append(measured, c)
		counting.total += int64(len(c.Good) + len(c.Typed.Goldens))
	}
	baseline, controls, err := golden.Calibrate(ctx, counting, previous, inputs)
	if err != nil {
		return nil, err
	}
	for i, c := range measured {
		c.Controls = &controls[i]
	}
	return baseline, nil
}

// ContradictionTexts returns what the case's no_contradiction holds outputs to, an adopted golden included.
func ContradictionTexts(s *suite.Suite, c *suite.Case, baseline *golden.Baseline) []string {
	resolved, _ := Resolved(s, c, baseline) // what is wrong shows when the case is scored
	return score.ContradictionTexts(resolved)
}

// A countingEmbedder reports how far it has come. It serves one goroutine.
type countingEmbedder struct {
	embed.Embedder
	progress    func(stage string, done, total int64)
	done, total int64
}

func (c *countingEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	c.progress("embedding", min(c.done, c.total), c.total)
	c.done += int64(len(texts))
	return c.Embedder.Embed(ctx, texts)
}
