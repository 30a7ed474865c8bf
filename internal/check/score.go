package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
)

// The top of a rubric's scale, which starts at 1.
const (
	defaultScale = 5
	largestScale = 100
)

// A Score is a named number that each sample is given, as a suite states it and a run log stores it.
type Score struct {
	Name string `json:"name"`
	// By says where the number comes from. Its traits are those of the check of the same kind.
	By Spec `json:"by"`
	// Scale is the top of a judge's scale, and 0 for any other score.
	Scale         int  `json:"scale,omitempty"`
	LowerIsBetter bool `json:"lower_is_better,omitempty"`
}

// A Reading is one sample's score.
type Reading struct {
	// Value is finite.
	Value float64
	// Judgement is a judge's grade and reason.
	Judgement string
}

// A Meter gives a sample its score, or an error that says why it has none. It is safe for concurrent use.
type Meter func(context.Context, *Subject) (Reading, error)

// A meter is a Meter after the choice of a field. Its value may not be finite.
type meter func(context.Context, *view) (Reading, error)

// scoreKinds returns the kinds that can give a score, in order.
func scoreKinds() []string {
	return slices.DeleteFunc(Kinds(), func(name string) bool { return kinds[name].measure == nil })
}

// CompileScore prepares a score, or says why it could not work.
func CompileScore(score Score, env Env) (Meter, error) {
	spec := score.By
	k := kinds[spec.Kind]
	if k.measure == nil {
		return nil, fmt.Errorf("unknown kind of score %s; a newer driftstat may know it", text.Quote(spec.Kind))
	}
	if err := cmp.Or(k.value.validate(spec), k.refuseModifiers(spec)); err != nil {
		return nil, err
	}
	if spec.NeedsJudge() != (score.Scale > 0) {
		return nil, errors.New("a scale is for a rubric, and only for that; remove it")
	}
	field, err := parsePath(spec.Field)
	if err != nil {
		return nil, err
	}
	read, err := k.measure(score, env)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, s *Subject) (Reading, error) {
		v := &view{Subject: s, text: s.Reply.Output}
		if spec.has(readsJSON) || spec.Field != "" {
			if problem := v.focus(field, spec.Strict); problem != "" {
				return Reading{}, fmt.Errorf("wanted JSON to score, got %s", problem)
			}
		}
		reading, err := read(ctx, v)
		if err == nil && (math.IsNaN(reading.Value) || math.IsInf(reading.Value, 0)) {
			return Reading{}, fmt.Errorf("it came to %v for %s, and must be a finite number", reading.Value, v.shown())
		}
		return reading, err
	}, nil
}

// scoreModifiers are the modifiers of a check that a score takes too.
var scoreModifiers = []string{"field", "timeout"}

// ParseScore reads one entry of scores, whose key is the score's name.
func ParseScore(n *node.Node, env Env) (Score, error) {
	if err := measure.CheckName(n.Key); err != nil {
		return Score{}, n.Errorf("%w", err)
	}
	score := Score{Name: n.Key}
	fields := node.Fields{
		"scale":           node.Int(&score.Scale, 2, largestScale),
		"lower_is_better": node.Bool(&score.LowerIsBetter),
	}
	for _, name := range scoreModifiers {
		fields[name] = modifiers[name].set(&score.By)
	}
	var sources []*node.Node
	for _, kind := range scoreKinds() {
		fields[kind] = func(source *node.Node) error {
			sources = append(sources, source)
			return nil
		}
	}
	if n.Kind == node.Map {
		if err := n.Decode("the score "+n.Key, fields); err != nil {
			return Score{}, err
		}
	}
	if len(sources) != 1 {
		return Score{}, n.Errorf("the score %s needs exactly one of %s, as in {jq: .confidence}",
			n.Key, strings.Join(scoreKinds(), ", "))
	}
	score.By.Kind = sources[0].Key
	specs, err := kinds[score.By.Kind].value.read(sources[0], score.By, env)
	if err != nil {
		return Score{}, err
	}
	score.By = specs[0].withScript(env)
	if score.By.NeedsJudge() {
		score.Scale = cmp.Or(score.Scale, defaultScale)
	}
	if _, err := CompileScore(score, env); err != nil {
		return Score{}, n.Errorf("the score %s: %w", n.Key, err)
	}
	return score, nil
}

// ScoresSchema returns the JSON Schema of the value of scores. Like [Schema], it holds no reference.
func ScoresSchema() map[string]any {
	keys := object{
		"scale": described(object{"type": "integer", "minimum": 2, "maximum": largestScale},
			"A rubric is graded from 1 to this, which is 5 if left out."),
		"lower_is_better": described(typed("boolean"), "Makes a rise of the score count as worse."),
	}
	for _, name := range scoreModifiers {
		keys[name] = described(modifiers[name].schema, modifiers[name].about)
	}
	var sources []any
	for _, kind := range scoreKinds() {
		keys[kind] = described(kinds[kind].value.schema, "Takes the number from this "+kind+".")
		sources = append(sources, object{"required": []any{kind}})
	}
	one := closed(keys)
	one["oneOf"] = sources
	return object{"type": "object", "additionalProperties": one}
}
