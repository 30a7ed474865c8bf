package engine

import (
	"context"
	"fmt"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// batchSize is the most outputs scored at once.
const batchSize = 128

// A source supplies samples: a [liveSource] calls targets, and a [storedSource] reads a file.
type source interface {
	// feed passes samples through the pipeline until it has no more that are wanted.
	feed(context.Context, *pipeline) error
}

// A pipeline scores samples and counts them in a run, wherever they come from.
type pipeline struct {
	run *Run
	// scorers has one for each suite, unless stored verdicts are taken as they are.
	scorers []*score.Scorer
	options settings.Options
}

// score scores each record with its suite's scorer.
func (p *pipeline) score(ctx context.Context, batch []*runlog.Record) error {
	bySuite := make([][]*runlog.Record, len(p.scorers))
	for _, record := range batch {
		bySuite[record.Suite] = append(bySuite[record.Suite], record)
	}
	for i, records := range bySuite {
		if err := p.scorers[i].Score(ctx, records...); err != nil {
			return err
		}
	}
	return nil
}

// openPipeline opens the embedders and judges that scoring needs.
func (b *Setup) openPipeline(ctx context.Context) (*pipeline, error) {
	p := &pipeline{run: b.Run, options: b.Options}
	for _, s := range b.Suites {
		scorer, err := b.openScorer(ctx, s)
		if err != nil {
			return nil, err
		}
		p.scorers = append(p.scorers, scorer)
	}
	return p, nil
}

func (b *Setup) openScorer(ctx context.Context, s *SuiteRun) (*score.Scorer, error) {
	config := score.Config{
		Baseline:    s.Baseline,
		Stored:      b.Source != nil || b.replays[s] != nil,
		Concurrency: b.Options.Limits().Concurrency,
		Judge:       func() (sampler.Target, error) { return OpenJudge(ctx, s.Suite) },
		Embedder:    func() (embed.Embedder, error) { return OpenEmbedder(ctx, b.Options, s.Suite) },
	}
	if b.command.Scoring != nil {
		if err := b.command.Scoring(ctx, b, s, &config); err != nil {
			return nil, err
		}
	}
	return score.New(ctx, s.Suite, config)
}

// OpenEmbedder returns the caller's embedder, or else the one that the suite names.
func OpenEmbedder(ctx context.Context, options settings.Options, s *suite.Suite) (embed.Embedder, error) {
	if options.Embedder != nil {
		return options.Embedder, nil
	}
	return provider.OpenEmbedder(ctx, s, options.Report)
}

// OpenJudge returns the model that judges the suite's rubrics.
func OpenJudge(ctx context.Context, s *suite.Suite) (sampler.Target, error) {
	if s.Judge.Provider == "" || provider.TraitsOf(s.Judge).Stored {
		return nil, fmt.Errorf("%s: a rubric needs a model to judge it; add judge: with a provider and a model", s.Path)
	}
	return provider.Open(ctx, s, s.Judge)
}
