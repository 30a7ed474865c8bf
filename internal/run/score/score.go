// Package score holds samples to their case's checks and goldens. It reads and writes
// snapshots, and calls the embedder, the judge and the contradiction model; never the target.
package score

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// Similarity is the name of the check that a golden adds.
const Similarity = "similarity"

// Config is what a Scorer needs beside its suite.
type Config struct {
	// Baseline may be nil.
	Baseline *golden.Baseline
	// Embedder is called only if a case has a golden.
	Embedder func() (embed.Embedder, error)
	// Stored says that the samples may be those that the baseline was made from.
	Stored bool
	// Judge is called only if a case has a judged check.
	Judge func() (sampler.Target, error)
	// Contradictions is called only if a check needs the model. If it is
	// nil, [OpenContradictions] is used.
	Contradictions func() (ContradictionChecker, error)
	// OneSample treats the calibrated threshold of a case that is not approved as a guess,
	// as among many cases some good sample would miss it on many commits.
	OneSample bool
	Snapshots Snapshots
	// Concurrency bounds the slow checks that run at once.
	Concurrency int
}

// A Scorer scores the samples of one suite. It is safe for concurrent use.
type Scorer struct {
	suite    *suite.Suite
	config   Config
	embedder embed.Embedder
	// contradictions opens the model at its first call.
	contradictions func() (ContradictionChecker, error)
	cases          map[string]*compiled
	// shared holds the first different checks that were compiled, by name.
	shared map[string]*namedCheck
	// unbilled is what embedding the goldens cost, until a record takes it over.
	unbilled atomic.Pointer[runlog.Spent]
}

// mostShared keeps a suite whose checks all differ from holding each twice.
const mostShared = 1000

// A compiled is a case that is ready to score samples.
type compiled struct {
	*suite.Case
	checks []namedCheck
	scores []namedScore
	// goldens holds the vectors that whole outputs are compared with, if they are.
	goldens [][]float32
	slow    bool
	// earlier holds a conversation's turns before the last, each of which has isEarlierTurn set.
	earlier       []*compiled
	isEarlierTurn bool
}

// New compiles the checks of a suite that has been through [Resolve]. It embeds the goldens and
// opens the other models, so that a broken one shows before any sample is paid for.
func New(ctx context.Context, s *suite.Suite, config Config) (*Scorer, error) {
	scorer := &Scorer{suite: s, config: config, cases: make(map[string]*compiled, len(s.Cases))}
	scorer.shared = map[string]*namedCheck{}
	if err := scorer.compile(ctx); err != nil {
		return nil, err
	}
	if err := scorer.prepareGoldens(ctx); err != nil {
		return nil, err
	}
	open := config.Contradictions
	if open == nil {
		open = func() (ContradictionChecker, error) { return OpenContradictions(ctx, nil) }
	}
	scorer.contradictions = sync.OnceValues(open)
	if !config.Stored && slices.ContainsFunc(s.Cases, NeedsContradictionModel) {
		if _, err := scorer.contradictions(); err != nil {
			return nil, err
		}
	}
	return scorer, nil
}

func (s *Scorer) compile(ctx context.Context) error {
	env := check.Env{Dir: s.suite.Resolve("."), Secrets: s.suite.Secrets, Model: s.suite.Target.Model}
	env.LoadFunction = functionLoader(ctx, s.suite)
	env.JudgeTimeout = provider.TraitsOf(s.suite.Judge).Timeout
	if s.suite.HasCheck(check.Spec.NeedsJudge) {
		judge, err := s.openJudge()
		if err != nil {
			return err
		}
		env.Judge = judge
	}
	for _, c := range s.suite.Cases {
		cc, err := s.compileCase(c, env)
		if err != nil {
			return err
		}
		cc.slow = cc.slow || s.config.Snapshots.On()
		s.cases[c.Name] = cc
	}
	return nil
}

// openJudge puts off opening the judge of stored samples, whose verdicts may all be settled.
func (s *Scorer) openJudge() (sampler.Target, error) {
	if !s.config.Stored {
		return s.config.Judge()
	}
	open := sync.OnceValues(s.config.Judge)
	return sampler.TargetFunc(func(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
		judge, err := open()
		if err != nil {
			return sampler.Reply{}, fault.New(fault.Fatal, "%w", err)
		}
		return judge.Draw(ctx, request)
	}), nil
}

func (s *Scorer) compileCase(c *suite.Case, env check.Env) (*compiled, error) {
	specs := c.Checks()
	cc := &compiled{Case: c, slow: len(c.Goldens) > 0 || slices.ContainsFunc(specs, check.Spec.Slow)}
	calibrated, hasCalibrated := calibratedCheck(c)
	env.Request = c.Request(0)
	cc.checks = make([]namedCheck, 0, len(specs))
	for i, spec := range specs {
		named, err := s.compileCheck(spec, env)
		if err != nil {
			return nil, c.Pos.Errorf("%s: %w", spec.Kind, err)
		}
		named.require = i < len(c.Require)
		named.keepsScore = hasCalibrated && spec.Equal(calibrated)
		named.basis = sync.OnceValue(func() string { return basisOf(s.suite, c, cc.checks[i].Spec, 0) })
		cc.checks = append(cc.checks, named)
	}
	for _, score := range c.Scores {
		read, err := check.CompileScore(score, env)
		if err != nil {
			return nil, c.Pos.Errorf("the score %s: %w", score.Name, err)
		}
		basis := sync.OnceValue(func() string { return basisOf(s.suite, c, score.By, score.Scale) })
		cc.scores = append(cc.scores, namedScore{score, read, basis})
		cc.slow = cc.slow || score.By.Slow()
	}
	for _, earlier := range earlierCases(c) {
		turn, err := s.compileCase(earlier, env)
		if err != nil {
			return nil, err
		}
		turn.isEarlierTurn = true
		cc.earlier = append(cc.earlier, turn)
		cc.slow = cc.slow || turn.slow
	}
	return cc, nil
}

// compileCheck compiles a check once for all the cases that have it, unless it is one that may depend on the case.
func (s *Scorer) compileCheck(spec check.Spec, env check.Env) (_ namedCheck, err error) {
	named := namedCheck{Spec: spec, name: spec.String()}
	if known := s.shared[named.name]; known != nil && reflect.DeepEqual(known.Spec, spec) {
		return *known, nil
	}
	named.test, err = check.Compile(spec, env)
	if err == nil && !spec.Slow() && len(s.shared) < mostShared {
		s.shared[named.name] = new(named)
	}
	return named, err
}

// Slow reports whether scoring the record takes long enough that it should be
// logged first, and scored in a batch.
func (s *Scorer) Slow(r *runlog.Record) bool {
	return r.Reply != nil && s.cases[r.Case].slow
}

// Score replaces the score of each record that has an output or an error. After an
// error of its own, which is a reason to stop the run, their scores mean nothing.
func (s *Scorer) Score(ctx context.Context, records ...*runlog.Record) error {
	var answers []*answer
	var conversations [][]*answer
	for _, r := range records {
		c := s.cases[r.Case]
		c.keepGrade(r)
		if r.Reply == nil {
			c.scoreError(ctx, r)
			continue
		}
		own := s.answersIn(r)
		answers = append(answers, own...)
		if len(c.earlier) > 0 && len(own) > 0 {
			conversations = append(conversations, own)
		}
	}
	if err := s.checkAll(ctx, answers); err != nil {
		return err
	}
	if err := s.compareWithGoldens(ctx, answers); err != nil {
		return err
	}
	if err := s.findContradictions(ctx, answers); err != nil {
		return err
	}
	for _, turns := range conversations {
		joinTurns(turns)
	}
	for _, r := range records {
		s.cases[r.Case].applyGrade(r)
	}
	for _, a := range answers {
		a.noteMissingScore()
	}
	for _, r := range records {
		conclude(r)
	}
	return nil
}

// checkAll runs the answers' checks but no_contradiction, the slow ones several at once.
func (s *Scorer) checkAll(ctx context.Context, answers []*answer) error {
	if len(answers) == 1 {
		return s.runChecks(ctx, answers[0])
	}
	var slow errgroup.Group
	slow.SetLimit(max(1, s.config.Concurrency))
	var err error
	for _, a := range answers {
		if a.of.slow {
			slow.Go(func() error { return s.runChecks(ctx, a) })
		} else {
			err = cmp.Or(err, s.runChecks(ctx, a))
		}
	}
	return cmp.Or(slow.Wait(), err)
}

// conclude gives a verdict unless a check could not be made. Counting the
// failures of such samples but not their passes would lower the rate, so only
// a broken invariant stands.
func conclude(r *runlog.Record) {
	if r.Reply == nil {
		return
	}
	if slices.ContainsFunc(r.Failed, func(f runlog.Failure) bool { return f.Require }) {
		r.ScoreError, r.Unjudged, r.LeftOut = "", false, false
	}
	if r.ScoreError != "" || r.LeftOut {
		r.Failed = nil
		return
	}
	r.Pass = new(!fails(r))
	if !*r.Pass {
		r.Failed = slices.DeleteFunc(r.Failed, func(f runlog.Failure) bool { return f.Check == NearMiss })
	}
}

// fails reports whether the record has missed a check that counts.
func fails(r *runlog.Record) bool {
	return slices.ContainsFunc(r.Failed, func(f runlog.Failure) bool { return f.Advisory == "" })
}
