package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/conversation"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// A Session is a run that is ready to take its samples, with its log open.
type Session struct {
	*Run
	log *runlog.Writer
	// turns keeps the finished turns of the conversations under way.
	turns    conversation.Journal
	pipeline *pipeline
	// sources feed the pipeline in turn: a resumed log, replays, and live calls.
	sources []source
	// concluded is what a resumed log ends with.
	concluded []runlog.Concluded
}

// Start validates everything that can be, and opens the log. It calls no
// target. Unless it fails, Execute must follow. A resumed run needs no suites.
func Start(
	ctx context.Context, command Command, options settings.Options, suites []*suite.Suite,
) (_ *Session, err error) {
	b := newSetup(command, options)
	s := &Session{Run: b.Run}
	var resumed *runlog.Source
	s.log, resumed, err = b.buildOrResume(ctx, suites)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil && s.log != nil {
			_ = s.log.Close()
		}
	}()
	b.warnOfUnpricedScoring()
	drivesPromptfoo, err := b.drawsWithPromptfoo()
	if err != nil {
		return nil, err
	}
	targets, err := b.openTargets(ctx, &s.turns)
	if err != nil {
		return nil, err
	}
	s.pipeline, err = b.openPipeline(ctx)
	if err != nil {
		return nil, err
	}
	// replayed marks the replayed samples that a resumed log holds already.
	replayed := map[runlog.Key]bool{}
	if resumed != nil {
		s.concluded = resumed.Conclusion
		s.sources = append(s.sources, b.resumeSource(ctx, resumed, s.log, replayed))
	} else {
		s.Path = cmp.Or(b.Options.Log, runlog.NewPath(s.Header))
		s.log, err = runlog.Create(s.Path, s.Header)
		if err != nil {
			return nil, err
		}
	}
	s.turns.Open(s.Path, resumed != nil)
	for _, run := range s.Suites {
		if b.replays[run] != nil {
			s.sources = append(s.sources, b.replaySource(ctx, run, s.log, replayed))
		}
	}
	var live source = liveSource{targets: targets, controls: b.controls, log: s.log}
	if drivesPromptfoo {
		live = promptfooSource{log: s.log}
	}
	s.sources = append(s.sources, live)
	return s, nil
}

// Execute draws, logs and scores until every case is done. After an error the
// run holds what was measured so far, and its log can be resumed.
func (s *Session) Execute(ctx context.Context) error {
	var err error
	for _, source := range s.sources {
		err = source.feed(ctx, s.pipeline)
		if err != nil {
			break
		}
	}
	if errors.Is(err, health.ErrBudget) && !s.Unfinished() {
		err = nil
	}
	if err == nil {
		err = s.conclude(s.log, s.concluded)
	}
	s.turns.Close(err == nil)
	return cmp.Or(err, s.log.Close())
}

// openTargets returns a target for each suite, or nil for one that is replayed or that promptfoo draws.
func (b *Setup) openTargets(ctx context.Context, turns *conversation.Journal) (targets []sampler.Target, err error) {
	targets = make([]sampler.Target, len(b.Suites))
	for i, s := range b.Suites {
		if s.Replayed() || configOf(s) != nil {
			continue
		}
		if err := b.refuseUndrawable(s); err != nil {
			return nil, err
		}
		targets[i] = b.Options.Target
		if targets[i] == nil {
			targets[i], err = provider.OpenTarget(ctx, s.Suite)
		}
		if err != nil {
			return nil, err
		}
		targets[i] = sampling.CountOnce(conversation.Wrap(targets[i], s.Suite, turns, i))
	}
	return targets, nil
}
