package approval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/suite"
)

// The starts of the keys of criteria that have no bearing on a pass rate. A broken require fails a run by itself.
const (
	requireKey = "require:"
	scoreKey   = "score:"
)

// errorsKey starts the key of a case's rule for errors and timeouts, unless it has the default one.
const errorsKey = "errors:"

// A criterion is one thing that decides whether a sample passes, or gives it a score.
type criterion struct {
	// key stands for the criterion and all that it reads beside the sample. Baselines
	// store it, so one that changes makes every approval be scored again.
	key string
	// name is that of its failures, or of its settled result.
	name string
	// measure names the number that it gives, if any.
	measure string
	// spec is zero for similarity and for the rule for errors.
	spec check.Spec
	// calibrated says that it rests on a threshold or a trajectory, which good samples set.
	calibrated bool
}

// Criteria are all that a case holds its samples to. The prompt and the model
// are not among them, as they are what an approval is there to test.
type Criteria []criterion

// CriteriaOf returns those of a resolved case. A limit on a percentile fails no sample, and so is none.
func CriteriaOf(s *suite.Suite, c *suite.Case) (all Criteria) {
	for i := range len(c.Turns) - 1 {
		all = append(all, turnCriteria(s, c, c.Turns[i], i+1, 0)...)
	}
	last := suite.Turn{Goldens: c.Goldens, Assert: c.Assert, Require: c.Require, Threshold: c.Threshold}
	// A pooled threshold moves with the other cases. It is left only to a case
	// that had no good sample, whose rate no threshold could change.
	if c.ThresholdSource == suite.FromCalibratedTask {
		last.Threshold = 0
	}
	all = append(all, turnCriteria(s, c, last, len(c.Turns), c.ContradictionThreshold)...)
	if c.Grader != "" {
		all = append(all, criterion{key: keyOf("grader:", c.Grader), name: runlog.GradeName})
	}
	for _, taken := range c.Scores {
		all = append(all, criterion{
			key:  keyOf(scoreKey, taken.Name, taken.By, taken.Scale, inputsOf(s, c, c.Goldens, taken.By)),
			name: inTurn(c, len(c.Turns), score.ScoreKey(taken.Name)), measure: taken.Name, spec: taken.By,
		})
	}
	if c.TimeoutFails || c.OnError != "" {
		all = append(all, criterion{key: keyOf(errorsKey, c.TimeoutFails, c.OnError)})
	}
	return all
}

// turnCriteria returns those of one turn, whose number counts from 1.
func turnCriteria(s *suite.Suite, c *suite.Case, turn suite.Turn, number int, contradiction float64) (all Criteria) {
	similarity := []any{turn.Goldens, turn.Threshold, s.Embedder.Model}
	comparesWhole := len(turn.Goldens) > 0
	for i, spec := range slices.Concat(turn.Require, turn.Assert) {
		if spec.Percentile > 0 {
			continue
		}
		inputs := inputsOf(s, c, turn.Goldens, spec)
		switch {
		case spec.FindsContradictions():
			inputs = append(inputs, contradiction)
		case spec.Kind == "golden_fields":
			inputs = append(inputs, similarity)
		}
		comparesWhole = comparesWhole && !spec.ComparesFields()
		one := criterion{key: keyOf(spec.Kind+":", number, spec, inputs), name: spec.String(), spec: spec}
		one.calibrated = spec.Calibrated || spec.ComparesFields() || spec.FindsContradictions() && contradiction > 0
		if i < len(turn.Require) {
			one.key = requireKey + one.key
		}
		if !spec.NeedsLatency() && !spec.NeedsCost() {
			one.name = inTurn(c, number, one.name)
		}
		all = append(all, one)
	}
	if !comparesWhole {
		return all
	}
	whole := criterion{key: keyOf(score.Similarity+":", number, similarity), name: inTurn(c, number, score.Similarity)}
	whole.calibrated = true
	if number == len(c.Turns) {
		whole.measure = score.Similarity
	}
	return append(all, whole)
}

// inputsOf returns what a check or a score reads of its case and suite.
func inputsOf(s *suite.Suite, c *suite.Case, goldens []string, spec check.Spec) (inputs []any) {
	if len(goldens) > 0 && (spec.Slow() || spec.NeedsGolden()) {
		inputs = append(inputs, goldens)
	}
	if len(c.Context) > 0 && spec.SeesContext() {
		inputs = append(inputs, c.Context)
	}
	if spec.NeedsJudge() && !s.JudgeIsTarget && s.Judge.Model != "" {
		inputs = append(inputs, s.Judge.Model)
	}
	return inputs
}

func inTurn(c *suite.Case, number int, name string) string {
	if len(c.Turns) < 2 {
		return name
	}
	return fmt.Sprintf("turn %d: %s", number, name)
}

// keyOf hashes the parts, so that a baseline does not repeat a banned text.
func keyOf(start string, parts ...any) string {
	data, _ := json.Marshal(parts) // these types always encode
	return fmt.Sprintf("%s%.4x", start, sha256.Sum256(data))
}

// Keys returns the criteria's keys, in order. It is never nil.
func (cs Criteria) Keys() []string {
	keys := make([]string, len(cs))
	for i, c := range cs {
		keys[i] = c.key
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Digest stands for all the criteria.
func (cs Criteria) Digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(cs.Keys(), " "))))
}

// withKey returns the criterion that has the key, or nil.
func (cs Criteria) withKey(key string) *criterion {
	if i := slices.IndexFunc(cs, func(c criterion) bool { return c.key == key }); i >= 0 {
		return &cs[i]
	}
	return nil
}

// beyond returns the criteria that are not among the keys.
func (cs Criteria) beyond(keys []string) Criteria {
	return slices.DeleteFunc(slices.Clone(cs), func(c criterion) bool { return slices.Contains(keys, c.key) })
}

func (c criterion) isScore() bool { return strings.HasPrefix(c.key, scoreKey) }

func (c criterion) bans() bool { return !c.isScore() && c.spec.Bans() }

// keysWhere returns those of the keys of which is holds.
func keysWhere(keys []string, is func(key string) bool) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !is(key) })
}

// movesRate reports whether the criterion of that key bears on a case's pass rate.
func movesRate(key string) bool {
	return !strings.HasPrefix(key, requireKey) && !strings.HasPrefix(key, scoreKey)
}
