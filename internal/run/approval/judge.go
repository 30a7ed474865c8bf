package approval

import (
	"context"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

const (
	// MostRegraded is about how many outputs of a suite the judge grades again.
	MostRegraded = 60
	// regradeLevel is the chance that an unchanged judge is blamed for a failure.
	regradeLevel = 0.01
)

// Regrade has the judge grade some approved outputs of the suite's cases again, and tests whether it
// finds them worse than it did. The cases must be resolved, and stored gives each one's samples.
// It returns no grade if no output is stored. What it spends goes to the account, also after an error.
func Regrade(
	ctx context.Context, options settings.Options, s *suite.Suite, baseline *golden.Baseline,
	stored map[string]golden.Samples, account *digest.Account,
) ([]result.Regrade, error) {
	outputs := chooseOutputs(s, stored)
	if len(outputs) == 0 {
		return nil, nil
	}
	scorer, err := OpenScorer(ctx, options, s, baseline)
	if err != nil {
		return nil, err
	}
	records := make([]*runlog.Record, len(outputs))
	for i, o := range outputs {
		records[i] = o.record
	}
	err = scorer.Score(ctx, records...)
	for _, r := range records {
		account.Add(&runlog.Record{Score: runlog.Score{Judge: r.Judge}})
	}
	if err != nil {
		return nil, err
	}
	pairs := map[string][]stats.Sides{}
	for _, o := range outputs {
		if outcome := o.record.Outcome(); outcome == plan.Errored || outcome == plan.LeftOut {
			continue
		}
		now := o.criteria.grades(o.criteria.Sample(o.record))
		for name, then := range o.grades {
			if _, ok := now[name]; ok {
				pairs[name] = append(pairs[name], stats.Sides{Before: []float64{then}, After: []float64{now[name]}})
			}
		}
	}
	var grades []result.Regrade
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		grades = append(grades, testGrades(s, name, pairs[name], regradeLevel/float64(len(pairs))))
	}
	return grades, nil
}

// A regrading is an approved output on its way to the judge, and the grades that it was approved with.
type regrading struct {
	criteria Criteria
	grades   measure.Values
	record   *runlog.Record
}

// chooseOutputs takes each case's first outputs, whatever their grades: a choice of the best would fall by chance.
func chooseOutputs(s *suite.Suite, stored map[string]golden.Samples) (outputs []regrading) {
	each := max(1, MostRegraded/len(s.Cases))
	for _, c := range s.Cases {
		criteria := CriteriaOf(s, c)
		// The other criteria keep their results, so only the judge is called.
		kept := slices.DeleteFunc(slices.Clone(criteria), criterion.isJudged).Keys()
		samples := slices.DeleteFunc(stored[c.Name].All(), func(sample golden.Sample) bool { return sample.Reply == nil })
		for _, sample := range samples[:min(each, len(samples))] {
			grades := criteria.grades(sample)
			outputs = append(outputs, regrading{criteria, grades, criteria.record(c.Name, sample, kept)})
		}
	}
	return outputs
}

func (c criterion) isJudged() bool { return c.spec.NeedsJudge() }

// grades returns a sample's judged scores and, under "", 1 if it passed all its judged checks, or else 0.
func (cs Criteria) grades(sample golden.Sample) measure.Values {
	grades := measure.Values{}
	for _, c := range cs {
		value, scored := sample.Measures[c.measure]
		_, checked := grades[""]
		switch {
		case !c.isJudged():
		case c.isScore() && scored:
			grades[c.measure] = value
		case c.isScore():
		case slices.Contains(sample.Failed, c.key):
			grades[""] = 0
		case !checked:
			grades[""] = 1
		}
	}
	return grades
}

// testGrades pairs each output's two grades, so that only the judge's own noise is in the test.
func testGrades(s *suite.Suite, score string, pairs []stats.Sides, level float64) result.Regrade {
	var then, now measure.Summary
	for i, pair := range pairs {
		then.Add(pair.Before[0])
		now.Add(pair.After[0])
		// The test looks for a rise.
		if s.Measures.Named(score).Better == measure.Higher {
			pairs[i] = stats.Sides{Before: pair.After, After: pair.Before}
		}
	}
	p := measure.Round(stats.PermuteMeans(pairs, stats.ShufflesFor(level)))
	return result.Regrade{
		Suite: s.Name, Score: score, Outputs: len(pairs), Approved: then.Mean(), Value: now.Mean(),
		PValue: p, Changed: p <= level,
	}
}
