package score

import (
	"context"
	"slices"
	"sync"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
)

// A ContradictionChecker finds the worst clash in each pair. [contradiction.Checker] is one.
type ContradictionChecker interface {
	Check(context.Context, []contradiction.Pair) ([]contradiction.Finding, error)
}

// shared is the process's one default checker, as each holds a model in memory.
var shared struct {
	sync.Mutex
	checker *contradiction.Checker
}

// OpenContradictions returns the checker that scorers use unless they are given another.
// The first call downloads its models if need be; progress may be nil.
func OpenContradictions(
	ctx context.Context, progress func(file string, done, total int64),
) (ContradictionChecker, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.checker == nil {
		checker, err := contradiction.Open(ctx, contradiction.Config{Progress: progress})
		if err != nil {
			return nil, err
		}
		shared.checker = checker
	}
	return shared.checker, nil
}

// clashes holds the findings for one batch of records. It is read-only once made.
type clashes struct {
	checker ContradictionChecker
	found   map[contradiction.Pair]contradiction.Finding
	// err is why the batch could not be checked.
	err error
}

// findClashes checks the answers at once, which takes the model less time than one by one.
// It returns nil for a suite that has no use for it.
func (s *Scorer) findClashes(ctx context.Context, answers []*answer) *clashes {
	if s.contradictions == nil {
		return nil
	}
	var pairs []contradiction.Pair
	for _, a := range answers {
		if a.ModelFailure != "" {
			continue
		}
		for _, named := range a.of.checks {
			if !named.FindsContradictions() || named.Field != "" {
				continue
			}
			for _, reference := range named.References(a.of.Goldens) {
				pairs = append(pairs, contradiction.Pair{Reference: reference, Output: a.Output})
			}
		}
	}
	known := &clashes{checker: s.contradictions, found: make(map[contradiction.Pair]contradiction.Finding, len(pairs))}
	if len(pairs) == 0 {
		return known
	}
	findings, err := s.contradictions.Check(ctx, pairs)
	known.err = err
	for i, finding := range findings {
		known.found[pairs[i]] = finding
	}
	return known
}

// find judges one pair. One that the batch lacks, such as a field's text, is checked now.
func (c *clashes) find(ctx context.Context, reference, output string, threshold float64) (check.Clash, error) {
	if c.err != nil {
		return check.Clash{}, c.err
	}
	pair := contradiction.Pair{Reference: reference, Output: output}
	finding, ok := c.found[pair]
	if !ok {
		findings, err := c.checker.Check(ctx, []contradiction.Pair{pair})
		if err != nil {
			return check.Clash{}, err
		}
		finding = findings[0]
	}
	return check.Clash{
		Score:      finding.Score,
		Fails:      finding.Fails(threshold),
		NotEnglish: finding.NotEnglish,
		Partial:    finding.Partial,
		Detail:     finding.String(),
	}, nil
}

// calibratedCheck returns the check whose score a record keeps, and whose threshold
// a calibration sets: the case's first no_contradiction on the whole output.
func calibratedCheck(c *suite.Case) (_ check.Spec, ok bool) {
	for _, spec := range c.Checks() {
		if spec.FindsContradictions() && !spec.Not && spec.Field == "" {
			return spec, true
		}
	}
	return check.Spec{}, false
}

// ContradictionTexts returns the texts against which the case's no_contradiction is
// calibrated: its goldens, or the check's own text. It is empty if there is no such check.
func ContradictionTexts(c *suite.Case) []string {
	spec, ok := calibratedCheck(c)
	if !ok {
		return nil
	}
	return spec.References(c.Goldens)
}

// ContradictionScores scores outputs against a case's [ContradictionTexts] as its check would,
// for a calibration. One that changes a number, or is not English, scores 1: it fails at any threshold.
func ContradictionScores(
	ctx context.Context, checker ContradictionChecker, texts []string, outputs []golden.Output,
) ([]golden.Scored, error) {
	var pairs []contradiction.Pair
	for _, output := range outputs {
		for _, reference := range texts {
			pairs = append(pairs, contradiction.Pair{Reference: reference, Output: output.Text})
		}
	}
	findings, err := checker.Check(ctx, pairs)
	if err != nil {
		return nil, err
	}
	scores := make([]golden.Scored, len(outputs))
	for i, output := range outputs {
		scores[i] = golden.Scored{Output: output, Score: 1}
		for _, finding := range findings[i*len(texts) : (i+1)*len(texts)] {
			if !finding.NotEnglish {
				scores[i].Score = min(scores[i].Score, finding.Score)
			}
		}
	}
	return scores, nil
}

// CalibrateContradiction sets a case's threshold from its good outputs' [ContradictionScores].
// Those that fail at any threshold are left out, so that they loosen nothing.
func CalibrateContradiction(texts []string, scores []golden.Scored, epsilon float64) *golden.Contradiction {
	telling := slices.DeleteFunc(slices.Clone(scores), func(s golden.Scored) bool { return s.Score >= 1 })
	return golden.NewContradiction(texts, telling, epsilon)
}

// contradictionThreshold returns the score at which the record fails a check. A sample
// that may have helped to set the threshold is judged by the one that the others give.
func (s *Scorer) contradictionThreshold(c *compiled, spec check.Spec, r *runlog.Record) float64 {
	calibrated, _ := calibratedCheck(c.Case)
	if c.ContradictionThreshold == 0 || !spec.Equal(calibrated) {
		return contradiction.DefaultThreshold
	}
	threshold, b := c.ContradictionThreshold, s.config.Baseline
	if b != nil && b.Contradictions[c.Name] != nil && (s.config.Stored || c.Seed != nil) {
		threshold = b.Contradictions[c.Name].ThresholdFor(golden.Output{Index: r.Sample, Text: r.Output})
	}
	return golden.WithContradictionSlack(threshold)
}

func (named namedCheck) noteClash(r *runlog.Record, clash check.Clash) {
	if named.keepsScore {
		r.Contradiction = new(clash.Score)
	}
	if clash.Partial && !clash.Fails {
		advise(r, "long output", warn.PartlyChecked, "some outputs are too long for no_contradiction to read "+
			"every sentence; aim it at a field, or add a rubric")
	}
}
