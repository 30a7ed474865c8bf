package approval

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

const (
	// BatchSize is about how many outputs are scored at once.
	BatchSize = 128
	// casesAtOnce bounds the cases whose outputs are unpacked together to set their thresholds.
	casesAtOnce = 500
)

// A Batch is one case's samples while they are being held to its criteria.
type Batch struct {
	Calibrating
	// Samples passed or failed the criteria whose keys are in Checks.
	Samples golden.Samples
	Checks  []string
	// Disowned marks, by index, the outputs that their sample file calls bad. They set no threshold.
	Disowned map[int]bool
	// Resolved is the case as the samples are held to it, once [Settle] has run.
	// It stays nil for a case that found no golden to adopt.
	Resolved *suite.Case

	// unscored counts the samples that were dropped as they could not be scored, and fault says why one could not.
	unscored int
	fault    string
	// judged counts the calls that a judge took.
	judged int
}

// A Visitor sees each sample of a batch as it has been scored in the end, by ascending index.
type Visitor func(*Batch, *runlog.Record)

// OpenScorer returns what scores stored samples of a resolved suite. It opens a judge only if one is asked.
func OpenScorer(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
) (*score.Scorer, error) {
	judged := *s
	engine.DefaultJudge(&judged, s.Target)
	return score.New(ctx, &judged, score.Config{
		Baseline:    baseline,
		Stored:      true,
		Concurrency: options.Limits().Concurrency,
		Judge:       func() (sampler.Target, error) { return engine.OpenJudge(ctx, &judged) },
		Embedder:    func() (embed.Embedder, error) { return engine.OpenEmbedder(ctx, options, s) },
	})
}

// Settle sets the thresholds that the batches lack from their own samples, and holds the samples to
// their cases as eval would. It returns a copy of the baseline with those thresholds. A sample
// meets no criterion twice, and one that helped to set a threshold is held to what the others give.
func Settle(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
	batches []*Batch, visit Visitor,
) (*golden.Baseline, error) {
	for some := range slices.Chunk(batches, casesAtOnce) {
		var err error
		baseline, err = calibrateLacking(ctx, options, s, baseline, some)
		if err != nil {
			return nil, err
		}
		var resolved []*Batch
		for _, b := range some {
			b.Resolved, err = Resolved(s, b.Typed, baseline)
			switch {
			case err != nil && b.Similarity && len(b.Resolved.Goldens) == 0:
				b.Resolved = nil
			case err != nil:
				return nil, err
			default:
				resolved = append(resolved, b)
			}
		}
		if err := rescore(ctx, options, s, baseline, resolved, visit); err != nil {
			return nil, err
		}
		for _, b := range some {
			b.Release()
		}
	}
	return baseline, nil
}

// calibrateLacking finds the batches' good samples, and returns the baseline with what they set.
func calibrateLacking(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline, batches []*Batch,
) (_ *golden.Baseline, err error) {
	var lacking, unscored []*Batch
	for _, b := range batches {
		if !b.Lacks() {
			continue
		}
		lacking = append(lacking, b)
		b.Resolved, err = Lenient(s, b.Typed, baseline)
		if err != nil {
			return nil, err
		}
		isNew := func(c criterion) bool { return !c.calibrated }
		if slices.ContainsFunc(CriteriaOf(s, b.Resolved).beyond(b.Checks), isNew) || b.failedWhatIsGone(s) {
			unscored = append(unscored, b)
		}
	}
	if err := rescore(ctx, options, s, nil, unscored, nil); err != nil || len(lacking) == 0 {
		return baseline, err
	}
	cases := make([]*Calibrating, len(lacking))
	for i, b := range lacking {
		b.findGood(s)
		cases[i] = &b.Calibrating
	}
	return Calibrate(ctx, options, s, baseline, cases)
}

// failedWhatIsGone reports whether some sample may have failed a criterion that its case no longer has.
func (b *Batch) failedWhatIsGone(s *suite.Suite) bool {
	return b.Samples.Passes() < b.Samples.Len() && !slices.Equal(b.Checks, CriteriaOf(s, b.Resolved).Keys())
}

// findGood takes the samples that failed nothing but what a calibration sets.
func (b *Batch) findGood(s *suite.Suite) {
	criteria := CriteriaOf(s, b.Resolved)
	isOwn := func(key string) bool { return criteria.withKey(key) == nil || !criteria.withKey(key).calibrated }
	for _, sample := range b.Samples.All() {
		isBad := sample.Reply == nil || b.Disowned[sample.Index] || slices.ContainsFunc(sample.Failed, isOwn)
		if !isBad && !isStuck(b.Typed, sample.Reply) {
			b.Good = append(b.Good, sample)
		}
	}
}

// rescore holds the batches' samples to their resolved cases. visit may be nil, and so may baseline.
func rescore(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
	batches []*Batch, visit Visitor,
) error {
	if len(batches) == 0 {
		return nil
	}
	part := *s
	part.Cases = nil
	for _, b := range batches {
		part.Cases = append(part.Cases, b.Resolved)
	}
	scorer, err := OpenScorer(ctx, options, &part, baseline)
	if err != nil {
		return err
	}
	for done := 0; done < len(batches); {
		options.Report("scoring", int64(done), int64(len(batches)))
		var jobs []rescoring
		var unread []*runlog.Record
		for ; done < len(batches) && len(unread) < BatchSize; done++ {
			job := newRescoring(s, batches[done])
			jobs = append(jobs, job)
			unread = append(unread, slices.DeleteFunc(slices.Clone(job.records), lacksText)...)
		}
		for chunk := range slices.Chunk(unread, BatchSize) {
			if err := cmp.Or(context.Cause(ctx), scorer.Score(ctx, chunk...)); err != nil {
				return err
			}
		}
		for _, job := range jobs {
			if err := job.finish(ctx, s, baseline != nil, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func lacksText(r *runlog.Record) bool { return r.Reply == nil }

// A rescoring is a batch whose samples are unpacked to be scored.
type rescoring struct {
	*Batch
	criteria Criteria
	records  []*runlog.Record
}

func newRescoring(s *suite.Suite, b *Batch) rescoring {
	job := rescoring{Batch: b, criteria: CriteriaOf(s, b.Resolved)}
	for _, sample := range b.Samples.All() {
		job.records = append(job.records, job.criteria.record(b.Typed.Name, sample, b.Checks))
	}
	return job
}

// finish puts the scored records back into the batch. calibrated says that they were held to its thresholds.
func (job rescoring) finish(ctx context.Context, s *suite.Suite, calibrated bool, visit Visitor) error {
	if calibrated && job.Trajectory {
		if err := job.leaveOutOfTrajectory(ctx, s); err != nil {
			return err
		}
	}
	job.Samples = golden.Samples{}
	job.Checks = job.criteria.Keys()
	for _, r := range job.records {
		if r.Judge != nil {
			job.judged += r.Judge.Calls
		}
		switch r.Outcome() {
		case plan.Errored:
			job.unscored++
			job.fault = cmp.Or(job.fault, r.ScoreError)
		case plan.LeftOut:
		default:
			job.Samples.Add(job.criteria.Sample(r))
		}
		if visit != nil {
			visit(job.Batch, r)
		}
	}
	return nil
}
