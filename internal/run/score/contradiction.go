package score

import (
	"context"
	"slices"
	"sync"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
)

// A ContradictionChecker finds the worst clash in each pair. [contradiction.Checker] is one.
type ContradictionChecker interface {
	Check(context.Context, []contradiction.Pair) ([]contradiction.Finding, error)
}

// shared is the process's one default checker, as each holds a model in memory.
var shared struct {
	sync.Mutex
	checker ContradictionChecker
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
			return nil, fault.New(fault.Fatal, "%w\nA golden needs this model to catch a changed fact. "+
				"To do without it, set no_contradiction: false under defaults", err)
		}
		shared.checker = checker
	}
	return shared.checker, nil
}

// ReplaceContradictions makes a checker the process's default, and returns the one before. Nil
// stands for the real model. It lets tests of other things run without a 328 MB download.
func ReplaceContradictions(checker ContradictionChecker) (before ContradictionChecker) {
	shared.Lock()
	defer shared.Unlock()
	before, shared.checker = shared.checker, checker
	return before
}

// contradictionOff is the threshold of an implied check that its calibration has turned off.
const contradictionOff = 2

// NeedsContradictionModel reports whether a check of a resolved case may run the model.
func NeedsContradictionModel(c *suite.Case) bool {
	return slices.ContainsFunc(append(earlierCases(c), c), func(c *suite.Case) bool {
		return slices.ContainsFunc(c.Checks(), func(spec check.Spec) bool {
			return spec.Consistent || spec.FindsContradictions() && !isOff(c, spec) &&
				slices.ContainsFunc(spec.References(c.Goldens), contradiction.English)
		})
	})
}

func isOff(c *suite.Case, spec check.Spec) bool {
	return spec.Implied && c.ContradictionThreshold == contradictionOff
}

// clashes holds the findings for one batch of records.
type clashes struct {
	found map[contradiction.Pair]contradiction.Finding
	// err is why the batch could not be checked.
	err error
}

// dueContradictions returns the answer's no_contradiction checks that could change its outcome.
// An output that has failed already is held only to those that are invariants.
func (a *answer) dueContradictions() []namedCheck {
	if a.ModelFailure != "" {
		return nil
	}
	var due []namedCheck
	for _, named := range a.of.checks {
		if named.FindsContradictions() && !isOff(a.of.Case, named.Spec) && (named.require || !fails(a.Record)) {
			due = append(due, named)
		}
	}
	return due
}

// goldensFor returns the goldens that a check holds the answer to. The implied one takes
// those that the output resembles, as any output agrees with a golden on another subject.
func (a *answer) goldensFor(spec check.Spec) []string {
	if spec.Implied && len(a.resembled) > 0 {
		return a.resembled
	}
	return a.of.Goldens
}

// findContradictions runs the no_contradiction checks. The model reads the answers at once, which is quicker.
func (s *Scorer) findContradictions(ctx context.Context, answers []*answer) error {
	var pairs []contradiction.Pair
	for _, a := range answers {
		for _, named := range a.dueContradictions() {
			if _, settled := a.recall(named.name, named.basis); settled || named.Field != "" {
				continue
			}
			for _, reference := range named.References(a.goldensFor(named.Spec)) {
				pairs = append(pairs, contradiction.Pair{Reference: reference, Output: a.Output})
			}
		}
	}
	var known clashes
	known.found, known.err = findingsFor(ctx, s.contradictions, pairs)
	for _, a := range answers {
		for _, named := range a.dueContradictions() {
			subject := s.subject(a, &known)
			subject.Goldens = a.goldensFor(named.Spec)
			if err := named.run(ctx, subject, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// findingsFor opens the model only for a reference in English. Any other is held to its numbers.
func findingsFor(
	ctx context.Context, open func() (ContradictionChecker, error), pairs []contradiction.Pair,
) (map[contradiction.Pair]contradiction.Finding, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	found := map[contradiction.Pair]contradiction.Finding{}
	var english []contradiction.Pair
	for _, pair := range pairs {
		switch _, seen := found[pair]; {
		case seen:
		case contradiction.English(pair.Reference):
			found[pair] = contradiction.Finding{}
			english = append(english, pair)
		default:
			found[pair] = contradiction.CompareNumbers(pair)
		}
	}
	if len(english) == 0 {
		return found, nil
	}
	checker, err := open()
	if err != nil {
		return nil, err
	}
	findings, err := checker.Check(ctx, english)
	for i, finding := range findings {
		found[english[i]] = finding
	}
	return found, err
}

// findClash judges one pair. One that known lacks, such as a field's text, is checked now. known may be nil.
func (s *Scorer) findClash(
	ctx context.Context, known *clashes, reference, output string, threshold float64,
) (check.Clash, error) {
	pair := contradiction.Pair{Reference: reference, Output: output}
	var batch clashes
	if known != nil {
		batch = *known
	}
	if _, ok := batch.found[pair]; !ok && batch.err == nil {
		batch.found, batch.err = findingsFor(ctx, s.contradictions, []contradiction.Pair{pair})
	}
	finding := batch.found[pair]
	return check.Clash{
		Score:      finding.Score,
		Fails:      finding.Fails(threshold),
		NotEnglish: finding.NotEnglish,
		Partial:    finding.Partial,
		Detail:     finding.String(),
	}, batch.err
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

// CalibrateContradiction sets the threshold of a resolved case that has [ContradictionTexts] from its
// good outputs. adopted says that its golden is one of them. open is called only if the model is needed.
func CalibrateContradiction(
	ctx context.Context, open func() (ContradictionChecker, error),
	c *suite.Case, adopted bool, outputs []golden.Output, epsilon float64,
) (*golden.Contradiction, error) {
	texts := ContradictionTexts(c)
	var pairs []contradiction.Pair
	for _, output := range outputs {
		for _, reference := range texts {
			pairs = append(pairs, contradiction.Pair{Reference: reference, Output: output.Text})
		}
	}
	found, err := findingsFor(ctx, open, pairs)
	if err != nil {
		return nil, err
	}
	scores := make([]golden.Scored, len(outputs))
	for i, output := range outputs {
		scores[i] = golden.Scored{Output: output, Score: 1}
		for _, reference := range texts {
			finding := found[contradiction.Pair{Reference: reference, Output: output.Text}]
			scores[i].Score = min(scores[i].Score, finding.Score)
		}
	}
	calibrated := golden.NewContradiction(texts, scores, epsilon)
	spec, _ := calibratedCheck(c)
	calibrated.Off = adopted && spec.Implied && golden.Contradicted(scores)
	return calibrated, nil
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
