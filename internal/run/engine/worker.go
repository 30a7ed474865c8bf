package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/conversation"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// Delegate is Start for an evaluation whose samples are drawn on other
// machines. It opens no service, so it needs no credentials, and it starts no
// log. The run only describes the work.
func Delegate(ctx context.Context, command Command, options settings.Options, suites []*suite.Suite) (*Run, error) {
	b := newSetup(command, options)
	b.Delegating = true
	log, _, err := b.buildOrResume(ctx, suites)
	if err != nil {
		return nil, err
	}
	if log != nil {
		_ = log.Close()
	}
	if slices.ContainsFunc(b.Header.Rules, func(r plan.Rule) bool { return r.Kind == plan.Retired }) {
		return nil, fmt.Errorf("%s has the rules of an earlier release, which workers cannot follow; "+
			"resume it with driftstat eval", b.Path)
	}
	for _, s := range b.Suites {
		if s.Replayed() {
			return nil, fmt.Errorf("%s replays recorded samples, so there is nothing for workers to draw; "+
				"use driftstat eval", s.Suite.Path)
		}
		if err := b.refuseUndrawable(s); err != nil {
			return nil, err
		}
	}
	// The submitter reports from the log, so the header must carry this warning.
	b.warnOfUnpricedScoring()
	b.Header.Warnings = slices.Clone(b.Warnings)
	return b.Run, nil
}

// A Worker draws and scores the samples of a run that is scheduled elsewhere.
// It is safe for concurrent use.
type Worker struct {
	pipeline *pipeline
	targets  []sampler.Target
}

// OpenWorker opens the targets and scorers of a delegated run. baselines has
// an entry, perhaps nil, for each suite.
func OpenWorker(ctx context.Context, header *runlog.Header, baselines []*golden.Baseline) (*Worker, error) {
	b := newSetup(Command{}, settings.Options{Concurrency: 1})
	b.Header = header
	b.Given = header.Options
	for i, s := range header.Suites {
		b.addSuite(&SuiteRun{Suite: s, Selected: s, Baseline: baselines[i]})
	}
	targets, err := b.openTargets(ctx, &conversation.Journal{})
	if err != nil {
		return nil, err
	}
	p, err := b.openPipeline(ctx)
	if err != nil {
		return nil, err
	}
	return &Worker{pipeline: p, targets: targets}, nil
}

// Call returns what it takes to draw a sample. The target's replies are priced.
func (w *Worker) Call(key runlog.Key) (target sampler.Target, request sampler.Request, timeout time.Duration) {
	s := w.pipeline.run.Suites[key.Suite]
	c := s.byName[key.Case].Case
	return new(budget).meter(s.Suite, w.targets[key.Suite]), c.Request(key.Sample), c.Timeout()
}

// Slow reports whether the record should be stored before it is scored.
func (w *Worker) Slow(record *runlog.Record) bool {
	return w.pipeline.scorers[record.Suite].Slow(record)
}

// Score scores the records. After an error their scores mean nothing.
func (w *Worker) Score(ctx context.Context, records ...*runlog.Record) error {
	return w.pipeline.score(ctx, records)
}
