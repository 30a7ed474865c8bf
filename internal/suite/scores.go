package suite

import (
	"errors"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
)

// addScores layers a map of scores over those of the defaults and the task. A nearer one
// replaces one of the same name, and an empty one removes it.
func (d *draft) addScores(scores *node.Node) error {
	if scores.Kind != node.Map && scores.Kind != node.Null {
		return scores.Want("a map from names to scores, such as {f1: {jq: .f1}}")
	}
	d.scores = slices.Clone(d.scores) // other drafts share it
	for _, entry := range scores.Items {
		d.scores = slices.DeleteFunc(d.scores, func(farther *node.Node) bool { return farther.Key == entry.Key })
		if entry.Kind != node.Null {
			d.scores = append(d.scores, entry)
		}
	}
	return nil
}

func (f *finisher) finishScores() error {
	var faults []error
	for _, entry := range f.d.scores {
		score, err := f.parseScore(entry)
		if err == nil {
			err = f.noteDirection(score, entry)
		}
		f.d.Scores, faults = append(f.d.Scores, score), append(faults, err)
	}
	return errors.Join(faults...)
}

// parseScore parses a score without variables once, however many tests share it.
func (f *finisher) parseScore(entry *node.Node) (check.Score, error) {
	if score, ok := f.scoring.fixed[entry]; ok {
		return score, nil
	}
	loaded, err := f.inline(entry)
	if err != nil {
		return check.Score{}, err
	}
	filled, err := f.checks.fill(loaded)
	if err != nil {
		return check.Score{}, err
	}
	score, err := check.ParseScore(filled, f.checkEnv())
	if err == nil && len(usesIn(loaded)) == 0 && slices.Contains(f.d.base.scores, entry) {
		if f.scoring.fixed == nil {
			f.scoring.fixed = map[*node.Node]check.Score{}
		}
		f.scoring.fixed[entry] = score
	}
	return score, err
}

// scoring is what a loader knows of its suite's scores.
type scoring struct {
	// hold is the suite's hold key, or nil.
	hold *node.Node
	// fixed holds the shared scores that have no variables.
	fixed map[*node.Node]check.Score
	// first says where each name was first given.
	first map[string]node.Pos
}

// noteDirection refuses a name that is better one way in some tests and the other way in others,
// as its values are judged together.
func (l *loader) noteDirection(score check.Score, entry *node.Node) error {
	lower := &l.suite.Measures.LowerIsBetter
	if first, seen := l.scoring.first[score.Name]; seen {
		if score.LowerIsBetter != slices.Contains(*lower, score.Name) {
			return entry.Errorf("the score %s has another lower_is_better at %s; make them agree, or rename one",
				score.Name, first)
		}
		return nil
	}
	if l.scoring.first == nil {
		l.scoring.first = map[string]node.Pos{}
	}
	l.scoring.first[score.Name] = entry.Pos
	if score.LowerIsBetter {
		*lower = append(*lower, score.Name)
	}
	return nil
}

// readHolds reads the suite's hold key, once its scores are known.
func (l *loader) readHolds() error {
	hold := l.scoring.hold
	if hold == nil || hold.Kind == node.Null {
		return nil
	}
	if hold.Kind != node.Map {
		return hold.Want("a map from measures to how much worse each may be, such as {cost: 10%}")
	}
	known := append(slices.Sorted(maps.Keys(l.scoring.first)), measure.BuiltInNames()...)
	l.suite.Measures.Holds = map[string]measure.Hold{}
	var faults []error
	for _, entry := range hold.Items {
		parsed, err := measure.ParseHold(entry.Key, entry.Text)
		isKnown := slices.Contains(known, entry.Key)
		if !isKnown && l.suite.Unlisted() {
			l.suite.unknownHolds = append(l.suite.unknownHolds, entry)
		}
		switch {
		case !isKnown && !l.suite.Unlisted():
			faults = append(faults, errUnknownMeasure(entry, known))
		case err != nil:
			faults = append(faults, entry.Errorf("%w", err))
		}
		l.suite.Measures.Holds[entry.Key] = parsed
	}
	return errors.Join(faults...)
}

func errUnknownMeasure(entry *node.Node, known []string) error {
	return entry.Errorf("no score or measure is named %s; %s", text.Quote(entry.Key), node.Suggest(entry.Key, known))
}
