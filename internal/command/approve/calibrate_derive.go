package approve

import (
	"context"
	"math"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A calibrating is a case whose good samples are to set some of its thresholds.
type calibrating struct {
	// typed is the case as its suite gives it.
	typed *suite.Case
	// good passed the case's other checks.
	good []*runlog.Record
	// These say what is to be set. A case that has no use for a contradiction
	// threshold or a trajectory gets none.
	similarity, contradiction, trajectory bool
	// approved says that the case will be held to the rate that its threshold
	// leaves it, so the threshold may reject more than its minimum allows for.
	approved bool
	// controls is nil until the similarity has been measured.
	controls *golden.Controls
}

func (c *calibrating) outputs() []golden.Output {
	outputs := make([]golden.Output, len(c.good))
	for i, record := range c.good {
		outputs[i] = golden.Output{Index: record.Sample, Text: record.Output}
	}
	return outputs
}

// loosestEpsilon is the most that is rejected to give an approved case a threshold of its own.
const loosestEpsilon = 0.1

// epsilon returns the share of good outputs that the case's similarity threshold may reject.
func (c *calibrating) epsilon(s *suite.Suite) float64 {
	wanted := Epsilon(s, c.typed)
	measured := len(c.good)
	if len(c.typed.Goldens) == 0 {
		measured-- // one may be the golden
	}
	if !c.approved || measured < golden.SamplesNeeded(loosestEpsilon) {
		return wanted
	}
	// A few samples short, the threshold would be the task's, which may be far too loose for the case.
	for golden.SamplesNeeded(wanted) > measured {
		wanted = math.Floor(1000*wanted+1.5) / 1000
	}
	return wanted
}

func repliesOf(records []*runlog.Record) []*sampler.Reply {
	replies := make([]*sampler.Reply, len(records))
	for i, record := range records {
		replies[i] = record.Reply
	}
	return replies
}

// deriveThresholds returns a copy of previous with what the cases' good samples
// give. It passes over a case that has none. embedder may be nil if no
// similarity is wanted.
func deriveThresholds(
	ctx context.Context, options settings.Options, embedder embed.Embedder,
	s *suite.Suite, previous *golden.Baseline, cases []*calibrating,
) (*golden.Baseline, error) {
	var inputs []golden.Input
	var measured []*calibrating
	counting := &countingEmbedder{Embedder: embedder, progress: options.Report}
	for _, c := range cases {
		if !c.similarity {
			continue
		}
		c.good = slices.DeleteFunc(c.good, func(record *runlog.Record) bool {
			return text.Blank(record.Output) || embed.CoverageOf(embedder, record.Output).Unreadable
		})
		if len(c.good) == 0 {
			continue
		}
		inputs = append(inputs, golden.Input{
			Name: c.typed.Name, Task: c.typed.Task, Goldens: c.typed.Goldens,
			Epsilon: c.epsilon(s), Outputs: c.outputs(),
		})
		measured = append(measured, c)
		counting.total += int64(len(c.good) + len(c.typed.Goldens))
	}
	if embedder != nil {
		embedder = counting
	}
	baseline, controls, err := golden.Calibrate(ctx, embedder, previous, inputs)
	if err != nil {
		return nil, err
	}
	for i, c := range measured {
		c.controls = &controls[i]
	}
	for i, c := range cases {
		if len(c.good) == 0 {
			continue
		}
		if c.trajectory {
			recorded := golden.NewTrajectory(repliesOf(c.good), Epsilon(s, c.typed))
			setEntry(baseline.Trajectories, c.typed.Name, recorded)
		}
		texts := contradictionTexts(c.typed, baseline)
		if !c.contradiction || len(texts) == 0 {
			continue
		}
		options.Report("finding contradictions", int64(i), int64(len(cases)))
		scores, err := scoreContradictions(ctx, options, texts, c.outputs())
		if err != nil {
			return nil, err
		}
		baseline.Contradictions[c.typed.Name] = score.CalibrateContradiction(texts, scores, Epsilon(s, c.typed))
	}
	return baseline, nil
}

// contradictionTexts returns what the case's no_contradiction holds outputs to, an adopted golden included.
func contradictionTexts(c *suite.Case, baseline *golden.Baseline) []string {
	withGolden := *c
	withGolden.Goldens = Goldens(c, baseline)
	return score.ContradictionTexts(&withGolden)
}

func scoreContradictions(
	ctx context.Context, options settings.Options, texts []string, outputs []golden.Output,
) ([]golden.Scored, error) {
	checker, err := score.OpenContradictions(ctx, options.Report)
	if err != nil {
		return nil, err
	}
	return score.ContradictionScores(ctx, checker, texts, outputs)
}

// setEntry sets a case's entry in one of a baseline's maps, or removes it for nil.
func setEntry[Entry any](entries map[string]*Entry, name string, entry *Entry) {
	if entry == nil {
		delete(entries, name)
	} else {
		entries[name] = entry
	}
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
